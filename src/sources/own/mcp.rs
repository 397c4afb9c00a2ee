//! An MCP server, over stdio or Streamable HTTP. Only the tools that the operator lists are offered or called.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::Stdio;
use std::sync::Arc;

use anyhow::{bail, ensure};
use async_trait::async_trait;
use rmcp::model::{CallToolRequestParams, ContentBlock, ProtocolVersion, ResourceContents, Tool};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{RoleClient, ServiceError};
use secrecy::SecretString;
use tokio::sync::Mutex;

use super::{Environment, arguments, output, tool_name};
use crate::env::Env;
use crate::evidence::text::{clip, count, list};
use crate::evidence::{Data, FailureKind, Origin, OwnTool, Read};
use crate::limits;
use crate::sources::http::{HttpClient, Secrets, exchange, http_settings};
use crate::sources::{Found, ReadContext, ReadError, Source};

http_settings! {
    /// For stdio: the program and its arguments.
    run: Vec<String>,
    env: BTreeMap<String, SecretString>,
    /// A server's own claim that a tool only reads is not enough.
    tools: Vec<String>,
}

pub struct Server {
    source: &'static str,
    transport: Transport,
    /// The server's name for each, by ours.
    allowed: BTreeMap<String, String>,
    session: Mutex<Option<Arc<Session>>>,
}

enum Transport {
    Stdio { program: String, arguments: Vec<String>, environment: Environment },
    Http(HttpClient),
}

struct Session {
    client: RunningService<RoleClient, ()>,
    tools: Vec<Tool>,
}

impl Server {
    pub fn new(source: &'static str, name: &str, settings: &Settings, env: &Env) -> anyhow::Result<Self> {
        ensure!(!settings.tools.is_empty(), "list the tools that may be called, under tools");
        let transport = match (settings.run.split_first(), HttpClient::configured(source, &settings.access(), env)?) {
            (None, Some(http)) if settings.env.is_empty() => Transport::Http(http),
            (Some((program, arguments)), None) => {
                let environment = Environment::new(&settings.env, env);
                Transport::Stdio { program: program.clone(), arguments: arguments.into(), environment }
            }
            _ => bail!("give either url, or run with its env"),
        };
        let named = |tool: &String| Ok((tool_name(&format!("mcp_{name}"), tool)?, tool.clone()));
        let allowed = settings.tools.iter().map(named).collect::<anyhow::Result<_>>()?;
        Ok(Self { source, transport, allowed, session: Mutex::new(None) })
    }

    /// Starts when it is first needed, and again after it has ended.
    async fn session(&self) -> Result<Arc<Session>, ReadError> {
        let mut known = self.session.lock().await;
        if let Some(session) = known.as_ref().filter(|session| !session.client.is_transport_closed()) {
            return Ok(session.clone());
        }
        let client = self.connect().await?;
        let tools = client.list_all_tools_with_max_pages(limits::MCP_LIST_PAGES).await;
        let tools = tools.map_err(|error| self.failure(&error))?.items;
        Ok(known.insert(Arc::new(Session { client, tools })).clone())
    }

    async fn connect(&self) -> Result<RunningService<RoleClient, ()>, ReadError> {
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let (started, place) = match &self.transport {
            Transport::Stdio { program, arguments, environment } => {
                // What it prints beside the protocol has not passed redaction, so it stays out of our log.
                let child =
                    TokioChildProcess::builder(environment.command(program, arguments)).stderr(Stdio::null()).spawn();
                let child = child.map_err(|error| ReadError::rejected(format!("cannot run {program}: {error}")))?.0;
                (().serve_with_lifecycle(child, lifecycle).await, program.clone())
            }
            Transport::Http(http) => {
                let config = StreamableHttpClientTransportConfig::with_uri(http.base().as_str());
                let config = config.max_sse_event_size(limits::REPLY_BYTES).max_json_response_size(limits::REPLY_BYTES);
                let transport = StreamableHttpClientTransport::with_client(http.get(&[]).build_split().0, config);
                (().serve_with_lifecycle(transport, lifecycle).await, http.base().origin().ascii_serialization())
            }
        };
        started.map_err(|error| {
            let why = match &error {
                ClientInitializeError::LegacyFallbackFailed { fallback, .. } => fallback,
                other => other,
            };
            let cause = match why {
                ClientInitializeError::TransportError { error, .. } => self.failure(&*error.error),
                other => self.failure(other),
            };
            let kind =
                if error.is_authorization_required() { FailureKind::Forbidden } else { FailureKind::Unreachable };
            ReadError::new(kind, format!("cannot start a session with {place}: {cause}; check sources.{}", self.source))
        })
    }

    async fn call(&self, tool: &str, json: &str, context: &ReadContext) -> Result<Found, ReadError> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments(json)?);
        let result = match self.session().await?.client.call_tool(request).await {
            Ok(result) => result,
            Err(error) => {
                if !matches!(error, ServiceError::McpError(_)) {
                    self.session.lock().await.take();
                }
                return Err(self.failure(&error));
            }
        };
        let texts = result.content.iter().map(|block| match block {
            ContentBlock::Text(block) => &block.text,
            ContentBlock::Resource(block)
                if let ResourceContents::TextResourceContents { text, .. } = &block.resource =>
            {
                text
            }
            _ => "(content that is not text)",
        });
        let mut text = texts.collect::<Vec<_>>().join("\n");
        text.extend(result.structured_content.filter(|_| result.content.is_empty()).map(|json| format!("{json:#}")));
        let text = self.secrets().hide_in(&text);
        match result.is_error {
            Some(true) => Err(ReadError::rejected(text)),
            _ => Ok(output(Origin::new(self.source, format!("{tool} {json}")), &text, context)),
        }
    }

    async fn tools(&self, context: &ReadContext) -> Result<Found, ReadError> {
        let session = self.session().await?;
        let (mut tools, mut lacking) = (Vec::new(), Vec::new());
        for (name, theirs) in &self.allowed {
            let Some(tool) = session.tools.iter().find(|tool| tool.name == *theirs) else {
                lacking.push(theirs.clone());
                continue;
            };
            let description =
                context.redactor.redact(&self.secrets().hide_in(tool.description.as_deref().unwrap_or(theirs)));
            let description = context.redactor.redact(&clip(&description, limits::OWN_DESCRIPTION_CHARS));
            tools.push(OwnTool { name: name.clone(), description, parameters: (*tool.input_schema).clone().into() });
        }
        let has = || list(session.tools.iter().map(|tool| tool.name.to_string()), 12);
        let left_out =
            (!lacking.is_empty()).then(|| format!("the server has no tool {}; it has {}", lacking.join(" or "), has()));
        Ok(Found { data: Data::OwnTools(tools), left_out })
    }

    fn secrets(&self) -> &Secrets {
        match &self.transport {
            Transport::Stdio { environment, .. } => &environment.secrets,
            Transport::Http(http) => &http.secrets,
        }
    }

    fn failure(&self, error: &(dyn Error + 'static)) -> ReadError {
        ReadError::rejected(self.secrets().hide_in(&exchange::root_cause(error)))
    }
}

#[async_trait]
impl Source for Server {
    fn name(&self) -> &'static str {
        self.source
    }

    fn offers(&self, read: &Read) -> bool {
        *read == Read::OwnTools || matches!(read, Read::OwnToolCall { name, .. } if self.allowed.contains_key(name))
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        match read {
            Read::OwnTools => self.tools(context).await,
            Read::OwnToolCall { name, arguments } if let Some(tool) = self.allowed.get(name) => {
                self.call(tool, arguments, context).await
            }
            _ => Err(ReadError::not_offered(read)),
        }
    }

    async fn check(&self, context: &ReadContext) -> Result<String, ReadError> {
        let lacking = self.tools(context).await?.left_out;
        lacking.map_or(Ok(format!("offers its {}", count(self.allowed.len(), "allowed tool"))), |why| {
            Err(ReadError::rejected(why))
        })
    }
}
