//! What is shipped under deploy/ and said in the manual stays in step with the code.

use std::collections::BTreeSet;

use inquest::config::Config;
use inquest::env::Env;
use inquest::evidence::Kind;
use inquest::telemetry::{Health, METRICS};
use regex::Regex;

use crate::support::{project_file, project_yaml};

/// Of a file, or of all that are under a folder.
fn text(path: &str) -> String {
    match std::fs::read_dir(project_file(path)) {
        Ok(entries) => entries.map(|entry| text(entry.unwrap().path().to_str().unwrap())).collect(),
        Err(_) => String::from_utf8_lossy(&std::fs::read(project_file(path)).unwrap()).into_owned(),
    }
}

fn captures(pattern: &str, text: &str) -> BTreeSet<String> {
    let found: BTreeSet<_> = Regex::new(pattern).unwrap().captures_iter(text).map(|each| each[1].to_owned()).collect();
    assert!(!found.is_empty(), "nothing matches {pattern}");
    found
}

#[test]
fn the_chart_grants_a_list_of_every_known_kind_but_secrets_and_a_get_of_logs() {
    let rules = project_yaml("deploy/helm/inquest/files/rules.yaml");
    let mut granted = BTreeSet::new();
    for (reach, rules) in rules.as_object().unwrap() {
        for rule in rules.as_array().unwrap() {
            let items = |key: &str| rule[key].as_array().unwrap().iter().map(|item| item.as_str().unwrap());
            for (group, verb) in items("apiGroups").flat_map(|group| items("verbs").map(move |verb| (group, verb))) {
                granted.extend(items("resources").map(|resource| format!("{reach}: {verb} {group}/{resource}")));
            }
        }
    }
    let lists = Kind::built_in().filter(|kind| **kind != Kind::Secret).filter_map(Kind::resource).map(|resource| {
        let group = resource.api_version.split_once('/').map_or("", |(group, _)| group);
        format!("{}: list {group}/{}", if resource.namespaced { "namespaced" } else { "clusterWide" }, resource.plural)
    });
    assert_eq!(granted, lists.chain(["namespaced: get /pods".into(), "namespaced: get /pods/log".into()]).collect());
}

#[test]
fn the_chart_has_the_crates_version_and_a_schema_for_each_value() {
    let chart = project_yaml("deploy/helm/inquest/Chart.yaml");
    assert_eq!([&chart["version"], &chart["appVersion"]], [env!("CARGO_PKG_VERSION"); 2]);
    assert!(text("Dockerfile").starts_with(concat!("FROM rust:", env!("CARGO_PKG_RUST_VERSION"))));

    let (values, schema) =
        (project_yaml("deploy/helm/inquest/values.yaml"), project_yaml("deploy/helm/inquest/values.schema.json"));
    for path in captures(r"\.Values((?:\.\w+)+)", &text("deploy/helm/inquest/templates")) {
        assert!(values.pointer(&path.replace('.', "/")).is_some(), "values.yaml lacks {path}");
        assert!(schema.pointer(&path.replace('.', "/properties/")).is_some(), "the schema lacks {path}");
    }
}

#[test]
fn deployments_use_only_variables_and_probes_that_exist() {
    let (shipped, code) = (text("deploy/helm") + &text("deploy/compose.yaml") + &text("Dockerfile"), text("src"));
    let service = text("deploy/cloud-run/service.yaml");
    let variables = captures(r"[^{]\b((?:INQUEST|SLACK|REDIS)_[A-Z_]+)", &(shipped.clone() + &service));
    for name in variables.into_iter().chain(captures(r"httpGet: \{path: (/\w+)", &(shipped + &service))) {
        assert!(code.contains(&format!("\"{name}\"")), "the code knows no {name}");
    }
    let script = text("deploy/cloud-run/deploy.sh");
    let exported = captures(r"([A-Z_]+)", captures(r"(?s)\nexport (.*)\nenvsubst", &script).first().unwrap());
    assert_eq!(captures(r"\$\{(\w+)\}", &service), exported);
}

#[test]
fn the_alert_rules_and_the_manual_name_metrics_that_exist() {
    let health = Health { queue_depth: Some(0), link_is_open: Some(true) };
    let reads = inquest::evidence::Coverage {
        source: "kubernetes",
        read: inquest::evidence::Read::FiringAlerts,
        outcome: inquest::evidence::Outcome::Empty,
    };
    METRICS.read(&reads);
    let served = captures(r"# TYPE (\w+)", &METRICS.render(&health).unwrap());
    let named = |path| captures(r"\b(inquest_\w+?)(?:_total)?\b", &text(path));
    assert!(named("deploy/helm/inquest/files/alerts.yaml").is_subset(&served), "{served:?}");
    assert_eq!(named("docs/operations.md"), served);
}

#[test]
fn the_example_config_is_valid() {
    let example = text("deploy/config.example.yaml");
    let env = Env::from_iter(captures(r"\$\{(\w+)\}", &example).into_iter().map(|name| (name, "example")));
    assert_eq!(Config::parse(&example, &env).unwrap().slack.access.len(), 3);
}

#[test]
fn the_manual_lists_every_variable_and_every_key_of_each_section() {
    let page = text("docs/configuration.md");
    // The parser lists the keys that it knows when it meets one that it does not.
    let keys = |yaml: &str| {
        let error = Config::parse(yaml, &Env::default()).unwrap_err().to_string();
        let known = error.split_once("expected").unwrap().1.split(" at line").next().unwrap();
        captures(r"(\w+)", known.trim().trim_start_matches("one of"))
    };
    let mut missing = Vec::new();
    for section in keys("unknown: 1") {
        let rows: String = page.lines().filter(|row| row.starts_with(&format!("| `{section}`"))).collect();
        let absent =
            keys(&format!("{section}: {{unknown: 1}}")).into_iter().filter(|key| !rows.contains(&format!("`{key}`")));
        missing.extend(absent.map(|key| format!("{section}.{key}")));
    }
    let variables = captures(r#""((?:INQUEST|SLACK|PAGERDUTY)_[A-Z_]+)""#, &text("src"));
    missing.extend(variables.into_iter().filter(|name| !page.contains(&format!("`{name}`"))));
    assert!(missing.is_empty(), "docs/configuration.md lacks {missing:?}");
}
