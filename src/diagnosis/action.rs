//! The commands we suggest. Each is built here from typed parts, with its cluster and namespace spelled out.

use crate::evidence::{Kind, ObjectRef};

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Describe(ObjectRef),
    /// Every object of that one's kind and namespace.
    ListBeside(ObjectRef),
    Logs {
        pod: ObjectRef,
        container: String,
        previous: bool,
    },
    Edit(ObjectRef),
    Create(ObjectRef),
    Delete(ObjectRef),
    RollBack {
        workload: ObjectRef,
        revision: u64,
    },
    Restart(ObjectRef),
    Resume(ObjectRef),
    Scale {
        workload: ObjectRef,
        replicas: u32,
    },
    SetLimit {
        workload: ObjectRef,
        container: String,
        resource: &'static str,
        limit: String,
    },
    Uncordon(ObjectRef),
    Drain(ObjectRef),
    Then(Box<Action>, Box<Action>),
}

impl Action {
    pub fn then(self, next: Self) -> Self {
        Self::Then(Box::new(self), Box::new(next))
    }

    /// The object whose desired state it changes, which a GitOps controller would change back.
    pub fn rewrites(&self) -> Option<&ObjectRef> {
        match self {
            Self::Edit(object)
            | Self::Resume(object)
            | Self::RollBack { workload: object, .. }
            | Self::Scale { workload: object, .. }
            | Self::SetLimit { workload: object, .. } => Some(object),
            Self::Then(first, _) => first.rewrites(),
            _ => None,
        }
    }

    pub fn command(&self) -> String {
        let path = |object: &ObjectRef| format!("{}/{}", kind(object), object.name);
        match self {
            Self::Describe(object) => kubectl(object, &["describe", &path(object)]),
            Self::ListBeside(object) => kubectl(object, &["get", &object.kind.plural().to_lowercase()]),
            Self::Logs { pod, container, previous: false } => kubectl(pod, &["logs", &path(pod), "-c", container]),
            Self::Logs { pod, container, previous: true } => {
                kubectl(pod, &["logs", &path(pod), "-c", container, "--previous"])
            }
            Self::Edit(object) => kubectl(object, &["edit", &path(object)]),
            Self::Create(object) => kubectl(object, &["create", &kind(object), &object.name]),
            Self::Delete(object) => kubectl(object, &["delete", &path(object)]),
            Self::RollBack { workload, revision } => {
                kubectl(workload, &["rollout", "undo", &path(workload), &format!("--to-revision={revision}")])
            }
            Self::Restart(workload) => kubectl(workload, &["rollout", "restart", &path(workload)]),
            Self::Resume(workload) => kubectl(workload, &["rollout", "resume", &path(workload)]),
            Self::Scale { workload, replicas } => {
                kubectl(workload, &["scale", &path(workload), &format!("--replicas={replicas}")])
            }
            Self::SetLimit { workload, container, resource, limit } => kubectl(
                workload,
                &["set", "resources", &path(workload), "-c", container, &format!("--limits={resource}={limit}")],
            ),
            Self::Uncordon(node) => kubectl(node, &["uncordon", &node.name]),
            Self::Drain(node) => kubectl(node, &["drain", &node.name, "--ignore-daemonsets"]),
            Self::Then(first, second) => format!("{} && {}", first.command(), second.command()),
        }
    }

    /// Edits what holds a workload's setting. Editing the workload itself replaces its pods; editing its config does not.
    pub fn edit_setting(holder: &ObjectRef, workload: &ObjectRef) -> Self {
        let edit = Self::Edit(holder.clone());
        match Self::restart(workload).filter(|_| holder != workload) {
            Some(restart) => edit.then(restart),
            None => edit,
        }
    }

    /// Only controllers that replace their pods can be restarted; the others' pods are run afresh anyway.
    pub fn restart(workload: &ObjectRef) -> Option<Self> {
        matches!(workload.kind, Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet)
            .then(|| Self::Restart(workload.clone()))
    }
}

fn kind(object: &ObjectRef) -> String {
    object.kind.as_str().to_lowercase()
}

fn kubectl(object: &ObjectRef, arguments: &[&str]) -> String {
    let context = object.cluster.context().into_iter().flat_map(|name| ["--context", name]);
    let namespace = object.namespace.iter().flat_map(|namespace| ["-n", namespace]);
    let words = ["kubectl"].into_iter().chain(context).chain(namespace).chain(arguments.iter().copied());
    words.map(shell_word).collect::<Vec<_>>().join(" ")
}

/// Real names need no quoting. One from a hand-made snapshot or a log line may.
fn shell_word(word: &str) -> String {
    if word.chars().all(|each| each.is_ascii_alphanumeric() || "-_./=:@".contains(each)) && !word.is_empty() {
        return word.into();
    }
    // Backticks and line breaks would end the code span that the command is shown in.
    format!("'{}'", word.replace(|each: char| each.is_control() || "'`".contains(each), "?"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::evidence::Cluster;

    const SHELL_SYNTAX: &str = "$`\"'\\;&|<>()*?~#!{}[]";

    #[test]
    fn a_command_names_its_cluster_and_namespace() {
        let workload = ObjectRef::new(&Cluster::new("prod"), Kind::Deployment, Some("shop"), "web");
        assert_eq!(
            Action::RollBack { workload, revision: 3 }.command(),
            "kubectl --context prod -n shop rollout undo deployment/web --to-revision=3"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_stays_one_inert_word(text in "(?s).{0,30}") {
            let word = shell_word(&text);
            match word.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
                Some(quoted) => prop_assert!(!quoted.contains(['\'', '`', '\n'])),
                None => prop_assert!(!word.contains(|each: char| each.is_whitespace() || SHELL_SYNTAX.contains(each))),
            }
        }
    }
}
