//! Tools that act rather than look up: a connection check, and the operator's own.

use super::{BadCall, Found, Query, Toolbox};
use crate::agent::model::{Call, ToolSpec};
use crate::evidence::object::{Protocol, Service};
use crate::evidence::{Data, Endpoint, Facts, Kind, Name, Permitted, Read, Witness};
use crate::limits;

impl Toolbox<'_> {
    pub(super) async fn connection(&self, query: &Query) -> Result<Found, BadCall> {
        let host = query.required_name("host")?.clone();
        let port = query.number("port").and_then(|port| u16::try_from(port).ok());
        let Some(namespace) = query.name("namespace").cloned() else {
            let port = port.ok_or_else(|| BadCall("give a port for a host, or a namespace for a Service".into()))?;
            return Ok(outputs(
                &self.read(query, vec![Read::Connection { endpoint: Endpoint::Host(host), port }]).await,
            ));
        };
        let read = Read::Objects { kind: Kind::Service, namespace: Some(namespace.clone()), name: Some(host.clone()) };
        let facts = self.read(query, vec![read]).await;
        let Some(service) = facts.objects.values().find_map(|object| object.view::<Service>()) else {
            return Ok(Found::of(&facts));
        };
        let read = service_connection(&service, namespace, host, port)?;
        Ok(outputs(&self.read(query, vec![read]).await))
    }

    /// Those of servers that do not answer are left out.
    pub(super) async fn own_specs(&self) -> Vec<ToolSpec> {
        let mut specs = Vec::new();
        for reading in self.sources.read(&Read::OwnTools, self.context).await {
            let outcome = &reading.coverage.outcome;
            if !outcome.is_complete() && self.context.permitted == Permitted::Everything {
                tracing::warn!(source = reading.coverage.source, "tools are missing: {}", outcome.detail());
            }
            if let Some(Data::OwnTools(tools)) = reading.data {
                specs.extend(tools.into_iter().map(|tool| ToolSpec {
                    name: tool.name,
                    description: tool.description.to_string(),
                    parameters: tool.parameters,
                }));
            }
        }
        specs
    }

    /// `None` if the call is not to one of the operator's tools. Their sources check the arguments.
    pub(super) fn own_call(&self, call: &Call) -> Option<Result<Read, BadCall>> {
        let read = |arguments| Read::OwnToolCall { name: call.name.clone(), arguments };
        self.sources.offers(&self.context.cluster, &read(String::new())).then(|| {
            let most = limits::OWN_ARGUMENTS_BYTES;
            if call.arguments.len() > most {
                return Err(BadCall(format!("give at most {most} bytes of arguments")));
            }
            Ok(read(serde_json::Value::from(super::query::object(&call.arguments)?).to_string()))
        })
    }

    pub(super) async fn run_own(&self, read: &Read) -> Found {
        let mut facts = Facts::default();
        self.sources.sweep(vec![read.clone()], self.context, &mut facts).await;
        outputs(&facts)
    }
}

/// Whoever can write a Service could otherwise point the check at any host or port.
fn service_connection(service: &Service, namespace: Name, name: Name, port: Option<u16>) -> Result<Read, BadCall> {
    let spec = &service.spec;
    if let Some(alias) = &spec.external_name {
        return Err(BadCall(format!("that Service is a name for {alias}; give that as host, with no namespace")));
    } else if spec.selector.is_empty() {
        return Err(BadCall("only Services that select pods are tried".into()));
    }
    let ports: Vec<_> = spec.ports.iter().filter(|each| each.protocol == Protocol::Tcp).map(|each| each.port).collect();
    let port = port.or(ports.first().copied()).filter(|port| ports.contains(port));
    let port = port.ok_or_else(|| BadCall(format!("that Service's TCP ports are {ports:?}")))?;
    Ok(Read::Connection {
        endpoint: Endpoint::Service { namespace, name, address: spec.cluster_ip.parse().ok() },
        port,
    })
}

fn outputs(facts: &Facts) -> Found {
    let mut found = Found::of(facts);
    for output in &facts.outputs {
        let lines = output.text.lines().map(str::to_owned).collect();
        found.add_lines(Witness::Status, output.origin.clone(), lines, limits::TOOL_RESULT_BYTES);
    }
    found
}
