//! A unified diff as changed settings: "timeout 2 → 30".

use crate::evidence::text::clip;
use crate::evidence::{Edit, FieldChange, Redactor};
use crate::limits;

const LINE_CHARS: usize = 200;

pub struct FileDiff {
    pub path: String,
    pub patch: String,
}

pub fn edits(file: &FileDiff, redactor: &Redactor) -> Vec<Edit> {
    let path = file.path.to_lowercase();
    // Under a harmless key, or with no key in the hunk, nothing would mark their values as secrets.
    let holds_secrets = ["secret", "credential", ".pem", ".key", "id_rsa"].iter().any(|sign| path.contains(sign))
        || file.patch.contains("kind: Secret");
    let mut changes = Vec::new();
    if !holds_secrets && file.patch.len() <= limits::DIFF_BYTES {
        for hunk in format!("\n{}", file.patch).split("\n@@").skip(1) {
            changes.extend(compare(settings(hunk, '-', redactor), settings(hunk, '+', redactor)));
        }
    }
    if changes.is_empty() {
        changes.push(FieldChange { field: "changed".into(), container: None, before: None, after: None });
    }
    let file = redactor.redact(&file.path);
    changes.into_iter().map(|change| Edit { file: file.clone(), change }).collect()
}

/// One side of a hunk as names and values. It is redacted whole, because a secret may be known only by the line above.
fn settings(hunk: &str, side: char, redactor: &Redactor) -> Vec<(String, String)> {
    let mut text = String::new();
    for line in hunk.lines().skip(1).filter_map(|line| line.strip_prefix([side, ' '])) {
        // A container's variable has its name on one line and its value on the next.
        let last_starts = text.rfind('\n').map_or(0, |at| at + 1);
        let name = text.get(last_starts..).and_then(|last| last.split_once("- name:"));
        match name.zip(line.trim_start().strip_prefix("value:")) {
            Some(((indent, name), value)) => {
                let joined = format!("{indent}{}:{value}", name.trim().trim_matches(['"', '\'']));
                text.replace_range(last_starts.., &joined);
            }
            None => text.extend(["\n", line]),
        }
    }
    let text = redactor.redact(&text);
    let mut parents: Vec<(usize, &str)> = Vec::new();
    let mut settings = Vec::new();
    for line in text.lines() {
        let content = line.trim();
        if !content.contains(char::is_alphanumeric)
            || ["#", "//", "/*", "*", "<!--"].iter().any(|sign| content.starts_with(sign))
        {
            continue;
        }
        let indent = line.len() - line.trim_start().len();
        parents.retain(|(other, _)| *other < indent);
        let (name, value) = split(content);
        if matches!(value, "" | "{" | "|") && !name.is_empty() {
            parents.push((indent, name));
            continue;
        }
        let parent = parents.last().map(|(_, parent)| *parent).filter(|parent| !["env", "data"].contains(parent));
        let name = parent.into_iter().chain([name]).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".");
        settings.push((clip(&name, LINE_CHARS), clip(value, LINE_CHARS)));
    }
    settings
}

/// `a: 1`, `const a = 1;`, `a(1)` and `a 1;` all set `a` to 1.
fn split(line: &str) -> (&str, &str) {
    fn bare(text: &str) -> &str {
        text.trim_matches(|each: char| each.is_whitespace() || "\"',;".contains(each))
    }
    let line = line.trim_start_matches(['-', ' ', '.']);
    let (name, value) = line.split_once([':', '=', '(']).or(line.split_once(' ')).unwrap_or(("", line));
    let value = bare(value.trim_start_matches('='));
    let value =
        value.strip_suffix(')').filter(|_| value.matches(')').count() > value.matches('(').count()).unwrap_or(value);
    (bare(name).rsplit(' ').next().unwrap_or_default(), value)
}

fn compare(mut old: Vec<(String, String)>, mut new: Vec<(String, String)>) -> Vec<FieldChange> {
    new.retain(|setting| old.iter().position(|other| other == setting).map(|at| old.remove(at)).is_none());
    let change = |field, before, after| FieldChange { field, container: None, before, after };
    let mut changes = Vec::new();
    for (name, after) in new {
        let before = old.iter().position(|(other, _)| *other == name).map(|at| old.remove(at).1);
        changes.push(change(name, before, Some(after)));
    }
    changes.extend(old.into_iter().map(|(name, before)| change(name, Some(before), None)));
    changes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(path: &str, lines: &str) -> Vec<String> {
        let file = FileDiff { path: path.into(), patch: format!("--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@ above\n{lines}") };
        let told = |Edit { change, .. }: Edit| {
            format!("{} {}>{}", change.field, change.before.unwrap_or_default(), change.after.unwrap_or_default())
        };
        edits(&file, &Redactor::default()).into_iter().map(told).collect()
    }

    #[test]
    fn settings_are_read_as_people_write_them() {
        for (lines, expected) in [
            (" carrier:\r\n-  timeout: 2s\r\n+  timeout: 30s\r\n   retries: 1\r\n", "carrier.timeout 2s>30s"),
            (" env:\n - name: WAIT_MS\n-  value: \"2\"\n+  value: \"30\"\n", "WAIT_MS 2>30"),
            ("-const waitMs = 2_000;\n+// Longer.\n+const waitMs = 30_000;\n", "waitMs 2_000>30_000"),
            ("-  .readTimeout(ofSeconds(2))\n+  .readTimeout(ofSeconds(9))\n", "readTimeout ofSeconds(2)>ofSeconds(9)"),
            (
                "-proxy_read_timeout 5s;\n+proxy_read_timeout 60s;\n\\ No newline at end of file",
                "proxy_read_timeout 5s>60s",
            ),
        ] {
            assert_eq!(read("app.conf", lines), [expected]);
        }
    }

    #[test]
    fn secrets_stay_out() {
        for (path, lines) in [
            ("web.yaml", " - name: DB_PASSWORD\n-  value: wombat-one\n+  value: wombat-two\n"),
            ("web.yaml", " kind: Secret\n data:\n-  a: wombat-one\n+  a: wombat-two\n"),
            ("secrets/web.yaml", "-  a: wombat-one\n+  a: wombat-two\n"),
            (".env", "+API_TOKEN=wombat-two\n"),
        ] {
            let edits = read(path, lines);
            assert!(edits.len() == 1 && !edits[0].contains("wombat"), "{edits:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn lines_that_stay_are_no_edits(lines in prop::collection::vec("(- name:|value:|[ a-cé:=()#0-9]){0,12}", 0..8)) {
            let kept: String = lines.iter().map(|line| format!(" {line}\n")).collect();
            prop_assert_eq!(read("app.conf", &kept), ["changed >"]);
        }
    }
}
