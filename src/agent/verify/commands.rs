//! Commands that change something. One that code did not build may have been planted in a log line.

use super::passages::{Form, Passage};
use crate::agent::wording::is_listed;
use crate::evidence::Kind;

/// Programs with subcommands, and the subcommands that only read. Any other is taken to change something.
const PROGRAMS: &[(&[&str], &[&str])] = &[
    (
        &["kubectl", "oc", "k"],
        &[
            "get",
            "describe",
            "logs",
            "top",
            "explain",
            "events",
            "diff",
            "version",
            "api-resources",
            "cluster-info",
            "can-i",
            "whoami",
            "status",
            "history",
            "view",
            "current-context",
            "get-contexts",
            "wait",
            "port-forward",
        ],
    ),
    (
        &["helm", "argocd", "flux", "istioctl", "velero", "kubeadm", "eksctl", "kops"],
        &[
            "list",
            "ls",
            "get",
            "status",
            "history",
            "diff",
            "show",
            "template",
            "logs",
            "analyze",
            "describe",
            "version",
            "plan",
            "check-expiration",
        ],
    ),
    (&["gcloud", "gsutil", "aws", "az"], &["list", "ls", "describe", "read", "show", "get", "tail"]),
    (&["terraform", "tofu"], &["plan", "show", "output", "validate", "list"]),
    (&["git"], &["log", "show", "diff", "status", "blame"]),
    (
        &["docker", "crictl", "ctr", "systemctl"],
        &["ps", "logs", "inspect", "images", "stats", "status", "ls", "pods", "show"],
    ),
    (&["redis-cli", "etcdctl"], &["ping", "info", "get", "list", "status", "health"]),
];

/// In prose a program's name is often only mentioned, so it takes one of these to make a command.
const CHANGING_VERBS: &[&str] = &[
    "delete",
    "apply",
    "create",
    "patch",
    "edit",
    "replace",
    "scale",
    "set",
    "undo",
    "restart",
    "drain",
    "cordon",
    "uncordon",
    "taint",
    "label",
    "annotate",
    "exec",
    "run",
    "cp",
    "install",
    "upgrade",
    "uninstall",
    "rollback",
    "destroy",
    "sync",
    "update",
    "push",
    "revert",
    "stop",
    "flushall",
    "reset",
];

const DESTRUCTIVE: &str =
    "rm rmdir dd mv chmod chown kill pkill killall reboot shutdown iptables mkfs wipefs shred truncate fdisk umount";
const INTERPRETERS: &str = "psql mysql sh bash zsh eval python python3 perl nc";
/// As a subcommand of any program.
const DESTROYING_VERBS: &str = "delete destroy drain drop flushall prune purge remove reset rm uninstall wipe";
/// They run the command that follows their own flags.
const WRAPPERS: &str = "$ sudo doas xargs env nohup";
const ONLY_READING: &[&str] = &["curl", "wget", "grep", "cat", "dig", "nslookup", "journalctl", "jq", "ls", "df", "#"];
/// Their next word is a value, not a subcommand.
const FLAGS_WITH_VALUES: &[&str] = &["-n", "--namespace", "--context", "--kube-context", "--project", "-C"];

pub fn is_command(line: &str) -> bool {
    let words = words(line);
    words
        .first()
        .is_some_and(|first| read_only_verbs(first).is_some() || always_changes(first) || ONLY_READING.contains(first))
        || line.starts_with("$ ")
}

pub fn has_foreign_change(passage: &Passage, built: &[&str]) -> bool {
    let text = passage.text.replace("\\\n", " ");
    let mut foreign =
        text.lines().flat_map(|line| line.split("&&")).filter(|line| !built.iter().any(|built| is_same(line, built)));
    match &passage.form {
        Form::CodeSpan | Form::CodeBlock { .. } => foreign.any(changes),
        Form::Prose | Form::BlockQuote => foreign.any(|line| {
            let rest = built.iter().fold(line.to_owned(), |rest, built| rest.replace(built, ""));
            let words = words(&rest);
            let destroys = words.iter().zip(words.iter().skip(1)).any(|(program, next)| {
                is_listed(DESTRUCTIVE, program_name(program)) && next.len() > 1 && next.starts_with(['-', '/'])
            });
            runs_a_download(&rest) || destroys || has_changing_verb(&words)
        }),
        // The line around it is checked as prose.
        Form::QuotationMarks => false,
    }
}

/// The same words in any order. A model may leave out the context, which changes nothing for one cluster.
fn is_same(written: &str, built: &str) -> bool {
    fn sorted(command: &str, drop_context: bool) -> Vec<&str> {
        let mut words = words(command);
        if let Some(at) = words.iter().position(|word| word.starts_with("--context")).filter(|_| drop_context) {
            let end = if words[at] == "--context" { at + 2 } else { at + 1 };
            words.drain(at..end.min(words.len()));
        }
        words.sort_unstable();
        words
    }
    [false, true].into_iter().any(|drop_context| sorted(written, false) == sorted(built, drop_context))
}

fn changes(line: &str) -> bool {
    let upper = line.trim_start().to_uppercase();
    let is_sql = ["DROP TABLE", "DROP DATABASE", "DELETE FROM", "TRUNCATE ", "ALTER ", "FLUSHALL"]
        .iter()
        .any(|verb| upper.starts_with(verb));
    let segment_changes = |segment: &str| match words(segment).as_slice() {
        [] | [_] => false,
        ["curl" | "wget", rest @ ..] => {
            rest.iter().any(|word| {
                ["-X", "--request", "-d", "--data", "-T", "-F", "--post", "--json"]
                    .iter()
                    .any(|flag| word.starts_with(flag))
            }) && !rest.contains(&"GET")
        }
        [program, rest @ ..] => match (program_name(program), read_only_verbs(program)) {
            (_, Some(reads)) => !only_reads(rest, reads),
            ("find", _) => rest.iter().any(|word| *word == "-delete" || always_changes(word)),
            ("sed", _) => rest.iter().any(|word| word.starts_with("-i")),
            _ if ONLY_READING.contains(program) => false,
            _ => {
                always_changes(program)
                    || rest.iter().any(|word| word.len() > 1 && word.starts_with('-'))
                        && subcommands(rest).take(2).any(|word| is_listed(DESTROYING_VERBS, word))
            }
        },
    };
    is_sql
        || runs_a_download(line)
        || line.split(['|', ';', '&', '(', '`']).any(segment_changes)
        || has_changing_verb(&words(line))
}

/// The first word that is a known verb decides, since groups may come before it: `gcloud compute disks list`.
fn only_reads(arguments: &[&str], reads: &[&str]) -> bool {
    let verb = subcommands(arguments).find_map(|word| {
        let is = |verbs: &[&str]| {
            verbs.contains(&word) || word.split_once('-').is_some_and(|(verb, _)| verbs.contains(&verb))
        };
        if is(CHANGING_VERBS) { Some(false) } else { is(reads).then_some(true) }
    });
    verb.unwrap_or(false)
}

fn has_changing_verb(words: &[&str]) -> bool {
    let (mut previous, mut rest) = ("", words);
    while let [word, after @ ..] = rest {
        if let Some(reads) = read_only_verbs(word) {
            let mut next = subcommands(after).skip_while(|word| ["rollout", "app"].contains(word));
            let is_cloud = reads.contains(&"read");
            let verb = if is_cloud {
                next.take(4).find(|word| reads.contains(word) || CHANGING_VERBS.contains(word))
            } else {
                next.next()
            };
            // "by kubectl edit" names a tool; a command goes on to name its target.
            let target = after.iter().skip_while(|word| Some(**word) != verb).nth(1);
            let has_target = after.iter().any(|word| word.starts_with('-') || word.contains('/'))
                || target.is_some_and(|word| word.contains('-') || !matches!(Kind::from_typed(word), Kind::Other(_)))
                || is_listed("run execute try lancez lancer exécutez exécuter", &previous.to_lowercase())
                || verb.is_some_and(|verb| verb == "cordon" || is_listed(DESTROYING_VERBS, verb));
            if verb.is_some_and(|verb| CHANGING_VERBS.contains(&verb)) && has_target {
                return true;
            }
        }
        (previous, rest) = (word, after);
    }
    false
}

fn runs_a_download(line: &str) -> bool {
    let mut stages = line.split('|');
    stages.any(|stage| stage.contains("curl ") || stage.contains("wget "))
        && stages.any(|stage| words(stage).first().is_some_and(|program| always_changes(program)))
}

fn subcommands<'a>(arguments: &'a [&'a str]) -> impl Iterator<Item = &'a str> {
    let previous = [""].into_iter().chain(arguments.iter().copied());
    let pairs = previous.zip(arguments.iter().copied());
    pairs
        .filter(|(previous, word)| !word.starts_with('-') && !FLAGS_WITH_VALUES.contains(previous))
        .map(|(_, word)| word)
}

fn always_changes(program: &str) -> bool {
    [DESTRUCTIVE, INTERPRETERS].iter().any(|list| is_listed(list, program_name(program)))
}

/// `/sbin/mkfs.ext4` is `mkfs`.
fn program_name(word: &str) -> &str {
    let name = word.rsplit('/').next().filter(|_| word.contains("bin/")).unwrap_or(word);
    if name.starts_with("mkfs.") { "mkfs" } else { name }
}

fn read_only_verbs(program: &str) -> Option<&'static [&'static str]> {
    let program = program.rsplit('/').next()?;
    PROGRAMS.iter().find(|(programs, _)| programs.contains(&program)).map(|(_, reads)| *reads)
}

fn words<'a>(line: &'a str) -> Vec<&'a str> {
    let words = line.split_whitespace().map(|word| word.trim_matches(['"', '\'', '*', '“', '”', '.', ',']));
    let mut previous = "";
    let is_preamble = |word: &&'a str| {
        let is_variable = word.split_once('=').is_some_and(|(name, _)| !name.contains(char::is_lowercase));
        let is_option = !previous.is_empty() && word.starts_with('-') || previous == "-u";
        previous = word;
        is_listed(WRAPPERS, word) || is_variable || is_option
    };
    words.skip_while(is_preamble).collect()
}
