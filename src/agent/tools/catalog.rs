//! The tools as the model sees them.

use serde_json::json;

use crate::agent::model::ToolSpec;
use crate::evidence::Signal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Alerts,
    PodLogs,
    Events,
    Changes,
    List,
    Inspect,
    SearchLogs,
    Metrics,
    Runbooks,
    Connection,
    Skill,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Name,
    Text,
    Number,
    Port,
    Flag,
    Signal,
}

pub struct Parameter {
    pub name: &'static str,
    pub kind: Type,
    pub required: bool,
    about: &'static str,
}

pub struct Entry {
    pub tool: Tool,
    pub name: &'static str,
    /// What a person waiting is told.
    pub activity: &'static str,
    about: &'static str,
    pub parameters: &'static [Parameter],
}

const fn required(name: &'static str, kind: Type, about: &'static str) -> Parameter {
    Parameter { name, kind, required: true, about }
}

const fn optional(name: &'static str, kind: Type, about: &'static str) -> Parameter {
    Parameter { name, kind, required: false, about }
}

const NAMESPACE: Parameter = required("namespace", Type::Name, "");
const ANY_NAMESPACE: Parameter = optional("namespace", Type::Name, "");
const CONTAINING: Parameter = optional("containing", Type::Text, "Plain text to filter by");
const MINUTES: Parameter = optional("minutes", Type::Number, "How far back from now");

pub const CATALOG: &[Entry] = &[
    Entry { tool: Tool::Alerts, name: "get_alerts", activity: "alerts", about: "Alerts firing now.", parameters: &[] },
    Entry {
        tool: Tool::PodLogs,
        name: "get_pod_logs",
        activity: "logs",
        about: "Errors, patterns and last lines of a pod's logs, crashed runs included.",
        parameters: &[
            NAMESPACE,
            required("pod", Type::Name, "Pod or workload"),
            optional("container", Type::Name, ""),
            optional("previous", Type::Flag, "Only the run before"),
            CONTAINING,
            MINUTES,
        ],
    },
    Entry {
        tool: Tool::Events,
        name: "get_k8s_events",
        activity: "events",
        about: "Kubernetes events, warnings and newest first.",
        parameters: &[NAMESPACE, CONTAINING],
    },
    Entry {
        tool: Tool::Changes,
        name: "get_recent_deploys",
        activity: "changes",
        about: "Rollouts with their diffs, scaling, config edits, syncs and commits of the last day.",
        parameters: &[NAMESPACE, optional("name", Type::Name, "Workload, for its commits")],
    },
    Entry {
        tool: Tool::List,
        name: "list_objects",
        activity: "objects",
        about: "One status line for each object of any kind but Secret. The filter also searches manifests.",
        parameters: &[required("kind", Type::Name, ""), ANY_NAMESPACE, CONTAINING],
    },
    Entry {
        tool: Tool::Inspect,
        name: "get_object",
        activity: "the manifest",
        about: "Spec and status of one object of any kind but Secret.",
        parameters: &[
            required("kind", Type::Name, ""),
            required("name", Type::Name, ""),
            ANY_NAMESPACE,
            optional("field", Type::Text, "Dotted path, for only that part"),
        ],
    },
    Entry {
        tool: Tool::SearchLogs,
        name: "search_logs",
        activity: "logs",
        about: "Searches the logs of a whole namespace, or of a host's own services.",
        parameters: &[ANY_NAMESPACE, optional("host", Type::Name, ""), CONTAINING, MINUTES],
    },
    Entry {
        tool: Tool::Metrics,
        name: "query_metrics",
        activity: "metrics",
        about: "Time series, highest first. Give a signal or promql.",
        parameters: &[
            optional("signal", Type::Signal, ""),
            optional("promql", Type::Text, ""),
            ANY_NAMESPACE,
            CONTAINING,
            MINUTES,
            optional("past_week", Type::Flag, "The week before, to see what is normal"),
        ],
    },
    Entry {
        tool: Tool::Runbooks,
        name: "search_runbooks",
        activity: "runbooks",
        about: "Searches the team's runbooks.",
        parameters: &[required("about", Type::Text, "")],
    },
    Entry {
        tool: Tool::Connection,
        name: "check_connection",
        activity: "the DNS and TCP",
        about: "Tries DNS and TCP to a Service, or to a host that the operator lists.",
        parameters: &[
            required("host", Type::Name, "With a namespace, a Service's name"),
            ANY_NAMESPACE,
            optional("port", Type::Port, ""),
        ],
    },
    Entry {
        tool: Tool::Skill,
        name: "fetch_skill",
        activity: "a skill",
        about: "The full text of a skill that the briefing lists.",
        parameters: &[required("skill_id", Type::Text, "")],
    },
];

impl Entry {
    /// `left_out` names a parameter that no source could serve.
    pub fn spec(&self, left_out: &[&str]) -> ToolSpec {
        let offered = || self.parameters.iter().filter(|parameter| !left_out.contains(&parameter.name));
        let properties: serde_json::Map<_, _> = offered().map(|each| (each.name.to_owned(), each.schema())).collect();
        let required: Vec<_> = offered().filter(|each| each.required).map(|each| each.name).collect();
        ToolSpec {
            name: self.name.into(),
            description: self.about.into(),
            parameters: schemars::json_schema!({"type": "object", "properties": properties, "required": required}),
        }
    }
}

impl Parameter {
    fn schema(&self) -> serde_json::Value {
        let mut schema = match self.kind {
            Type::Name | Type::Text => json!({"type": "string"}),
            Type::Number | Type::Port => json!({"type": "integer"}),
            Type::Flag => json!({"type": "boolean"}),
            Type::Signal => json!({"type": "string", "enum": Signal::ALL.map(Signal::name)}),
        };
        if !self.about.is_empty() {
            schema["description"] = self.about.into();
        }
        schema
    }
}
