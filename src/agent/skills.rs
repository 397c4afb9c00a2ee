//! What the operator has written for the model: `SKILL.md` folders, in the format that HolmesGPT reads.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;

use super::tools::Query;
use crate::diagnosis::Diagnosis;
use crate::evidence::{Facts, Name, Redacted, Redactor, Scope};
use crate::limits;

const FILE_NAME: &str = "SKILL.md";
const PASSPORT_NAMES: [&str; 2] = ["passport", "cluster-passport"];
/// How many folders down a misplaced file is still noticed.
const SEARCH_DEPTH: usize = 4;

#[derive(Default)]
pub struct Skills {
    /// In order of name.
    skills: Vec<Skill>,
    skipped: Vec<String>,
}

pub struct Skill {
    pub name: String,
    pub description: Redacted,
    pub body: Redacted,
    /// Tool calls that join the sweep whenever the skill applies.
    pub queries: Vec<Query>,
    alerts: Vec<String>,
    workloads: Vec<String>,
    namespaces: Vec<String>,
}

/// Other keys are ignored, because other programs read the same files.
#[derive(Deserialize)]
struct FrontMatter {
    name: Option<String>,
    description: String,
    alerts: Option<Names>,
    workloads: Option<Names>,
    namespaces: Option<Names>,
    /// Each maps a tool's name to its arguments.
    queries: Option<Vec<BTreeMap<String, serde_json::Value>>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a name or a list of names")]
enum Names {
    One(String),
    Many(Vec<String>),
}

impl Skills {
    /// A path that cannot be read is an error. A bad file is skipped, so that one typo does not take the bot down.
    pub fn load(paths: &[PathBuf], redactor: &Redactor) -> anyhow::Result<Self> {
        let (mut by_name, mut skipped) = (BTreeMap::new(), Vec::new());
        let (mut seen, mut misplaced) = (BTreeSet::new(), Vec::new());
        for path in paths {
            let files = skill_files(path, SEARCH_DEPTH)
                .with_context(|| format!("cannot read the skills in {}", path.display()))?;
            let (files, too_deep): (Vec<_>, Vec<_>) =
                files.into_iter().partition(|file| file.ancestors().take(3).any(|folder| folder == path));
            if files.is_empty() {
                skipped.push(format!("{} holds no {FILE_NAME} or NAME/{FILE_NAME}", path.display()));
            }
            for file in files.into_iter().filter(|file| seen.insert(file.canonicalize().unwrap_or(file.clone()))) {
                match Skill::read(&file, redactor) {
                    Ok(skill) => {
                        if let Some(earlier) = by_name.insert(skill.name.clone(), skill) {
                            skipped.push(format!("{} replaces another skill named {}", file.display(), earlier.name));
                        }
                    }
                    Err(error) => {
                        skipped.push(format!("{}: {}", file.display(), redactor.redact(&format!("{error:#}"))))
                    }
                }
            }
            misplaced.extend(too_deep);
        }
        for file in misplaced.iter().filter(|file| seen.insert(file.canonicalize().unwrap_or(file.to_path_buf()))) {
            skipped
                .push(format!("{}: it is nested too deep. Move its folder up, or add it to the paths", file.display()));
        }
        skipped.iter().for_each(|reason| tracing::warn!("skill skipped: {reason}"));
        Ok(Self { skills: by_name.into_values().collect(), skipped })
    }

    pub fn all(&self) -> &[Skill] {
        &self.skills
    }

    /// Each file or folder that gave no skill, and why.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }

    pub fn get(&self, name: &str) -> Option<&Skill> {
        let name = normalize(name);
        self.skills.iter().find(|skill| skill.name == name)
    }

    pub fn passport(&self) -> Option<&Skill> {
        self.skills.iter().find(|skill| skill.is_passport())
    }

    /// The passport, and the skills whose alert, workload or namespace is involved. `said` is the question and thread.
    pub fn matching(&self, said: &str, scope: &Scope, facts: &Facts, diagnosis: &Diagnosis) -> Vec<&Skill> {
        let blamed = diagnosis.causes.iter().flat_map(|cause| [Some(&cause.object), cause.workload.as_ref()]).flatten();
        let involved: Vec<_> = scope.subjects.iter().chain(blamed).collect();
        let is_firing = |name: &String| {
            let mut in_scope =
                facts.alerts.iter().filter(|alert| alert.label("namespace").is_none_or(|each| scope.covers(each)));
            mentions(said, name) || in_scope.any(|alert| alert.name.eq_ignore_ascii_case(name))
        };
        let is_involved = |name: &String| {
            let (namespace, name) =
                name.split_once('/').map_or((None, &**name), |(namespace, name)| (Some(namespace), name));
            involved
                .iter()
                .any(|each| each.name == name && (namespace.is_none() || each.namespace.as_deref() == namespace))
        };
        let is_in_scope = |name: &String| {
            scope.namespaces.iter().any(|each: &Name| **each == **name)
                || involved.iter().any(|each| each.namespace.as_ref() == Some(name))
        };
        let applies = |skill: &&Skill| {
            skill.is_passport()
                || skill.alerts.iter().any(is_firing)
                || skill.workloads.iter().any(is_involved)
                || skill.namespaces.iter().any(is_in_scope)
        };
        self.skills.iter().filter(applies).collect()
    }

    /// The queries of the matching skills, and of those that name nothing to match.
    pub fn queries<'a>(&'a self, matching: &[&'a Skill]) -> Vec<&'a Query> {
        let unconditional = self.skills.iter().filter(|skill| {
            !skill.is_passport()
                && [&skill.alerts, &skill.workloads, &skill.namespaces].iter().all(|names| names.is_empty())
        });
        matching.iter().copied().chain(unconditional).flat_map(|skill| &skill.queries).collect()
    }
}

impl Skill {
    pub fn is_passport(&self) -> bool {
        PASSPORT_NAMES.contains(&&*self.name)
    }

    fn read(file: &Path, redactor: &Redactor) -> anyhow::Result<Self> {
        ensure!(fs::metadata(file)?.len() <= limits::SKILL_FILE_BYTES, "it is over {} bytes", limits::SKILL_FILE_BYTES);
        let mut text = crate::file::read_text(file)?.replace("\r\n", "\n").replace('\r', "\n");
        let folder = || std::path::absolute(file).ok()?.parent()?.file_name()?.to_str().map(str::to_owned);
        let is_rule = |line: &str| line.trim_end() == "---";
        if !text.trim_start().lines().next().is_some_and(is_rule) {
            ensure!(
                folder().is_some_and(|name| PASSPORT_NAMES.contains(&&*normalize(&name))),
                "it must start with three lines: `---`, `description: WHEN TO USE IT` and `---`"
            );
            text.insert_str(0, "---\ndescription: About this cluster\n---\n");
        }
        let lines: Vec<&str> = text.trim_start().lines().skip(1).collect();
        let Some(end) = lines.iter().position(|line| is_rule(line)) else {
            bail!("its front matter has no closing `---`")
        };
        // The blank line stands for the opening rule, so that errors give the file's own line numbers.
        let yaml: Vec<String> = lines[..end].iter().map(|line| quote_description(line)).collect();
        let front: FrontMatter =
            serde_saphyr::from_str(&format!("\n{}\n", yaml.join("\n"))).context("its front matter is not valid")?;
        ensure!(!front.description.trim().is_empty(), "its description is empty");

        let name = front.name.filter(|name| !name.trim().is_empty()).or_else(folder).context("it needs a name")?;
        let queries = front.queries.into_iter().flatten().flatten();
        let queries = queries.map(|(tool, arguments)| {
            Query::new(&tool, &arguments.to_string()).map_err(|error| anyhow!("its query {tool} is not valid: {error}"))
        });
        let names = |names| match names {
            None => Vec::new(),
            Some(Names::One(name)) => vec![name],
            Some(Names::Many(names)) => names,
        };
        Ok(Self {
            name: normalize(&name),
            description: redactor.redact(front.description.trim()),
            body: redactor.redact(lines[end + 1..].join("\n").trim()),
            queries: queries.collect::<anyhow::Result<_>>()?,
            alerts: names(front.alerts),
            workloads: names(front.workloads),
            namespaces: names(front.namespaces),
        })
    }
}

/// People write `description: Use when: …`, which YAML takes only in quotes.
fn quote_description(line: &str) -> String {
    match line.strip_prefix("description:").map(str::trim) {
        Some(text) if text.contains(": ") && !text.starts_with(['"', '\'', '|', '>']) => {
            format!("description: '{}'", text.replace('\'', "''"))
        }
        _ => line.into(),
    }
}

/// The file itself, or each `SKILL.md` down to `depth` folders under a folder.
fn skill_files(path: &Path, depth: usize) -> std::io::Result<Vec<PathBuf>> {
    if path.is_file() {
        return Ok(vec![path.into()]);
    }
    let mut folders = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    // A mounted ConfigMap keeps its real files in folders named like `..data`.
    folders.retain(|folder| !folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"..")));
    folders.sort();
    let below = folders.iter().filter(|folder| depth > 0 && folder.is_dir());
    let below = below.flat_map(|folder| skill_files(folder, depth - 1).unwrap_or_default());
    Ok(Some(path.join(FILE_NAME)).filter(|file| file.is_file()).into_iter().chain(below).collect())
}

fn normalize(name: &str) -> String {
    name.to_lowercase().replace('_', " ").split_whitespace().collect::<Vec<_>>().join("-")
}

/// Whether the text holds the name whole, in any case, and not as part of a longer name.
pub(super) fn mentions(text: &str, name: &str) -> bool {
    let (text, name) = (text.to_lowercase(), name.to_lowercase());
    let continues = |next: Option<char>| next.is_some_and(|next| next.is_ascii_alphanumeric() || next == '-');
    !name.is_empty()
        && text.match_indices(&name).any(|(start, _)| {
            !continues(text[..start].chars().next_back()) && !continues(text[start + name.len()..].chars().next())
        })
}
