//! The providers: how each is named, where it is, how it is authorised and which format it speaks.

use anyhow::{Context, bail, ensure};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::settings::{ExtraBody, Settings};
use crate::env::Env;
use crate::google;

const CONTEXT_TOKENS: u64 = 128_000;
/// Ollama sets memory aside for the whole window.
const OLLAMA_CONTEXT_TOKENS: u64 = 32_768;
const MAX_OUTPUT_TOKENS: u32 = 8_192;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Provider {
    Anthropic,
    Azure,
    Bedrock,
    Compatible,
    DeepSeek,
    Gemini,
    Ollama,
    OpenAi,
    OpenRouter,
    Vertex,
}

/// Each provider with its name and its usual key variables.
const PROVIDERS: [(Provider, &str, &[&str]); 10] = [
    (Provider::Anthropic, "anthropic", &["ANTHROPIC_API_KEY"]),
    (Provider::Azure, "azure", &["AZURE_OPENAI_API_KEY", "AZURE_API_KEY"]),
    (Provider::Bedrock, "bedrock", &["AWS_BEARER_TOKEN_BEDROCK"]),
    (Provider::DeepSeek, "deepseek", &["DEEPSEEK_API_KEY"]),
    (Provider::Gemini, "gemini", &["GEMINI_API_KEY", "GOOGLE_API_KEY"]),
    (Provider::Ollama, "ollama", &[]),
    (Provider::OpenAi, "openai", &["OPENAI_API_KEY"]),
    (Provider::Compatible, "openai-compatible", &[]),
    (Provider::OpenRouter, "openrouter", &["OPENROUTER_API_KEY"]),
    (Provider::Vertex, "vertex", &[]),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dialect {
    ChatCompletions,
    Claude,
    Converse,
    Gemini,
    Ollama,
    Responses,
}

/// One model at one provider, with settings that have been checked.
pub(super) struct Target {
    /// "provider/model".
    pub name: String,
    pub model: String,
    pub provider: Provider,
    pub dialect: Dialect,
    pub context_tokens: u64,
    pub max_output_tokens: u32,
    pub extra_body: ExtraBody,
    base: Url,
    auth: Auth,
}

enum Auth {
    Open,
    Key(SecretString),
    Google { credentials: google::Credentials, project: Option<String>, region: String },
}

/// Where one request goes, with the credentials that are valid now.
pub(super) struct Address {
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    key: Option<SecretString>,
}

impl Target {
    pub fn new(settings: &Settings, env: &Env) -> anyhow::Result<Self> {
        let name = settings.name.as_deref().unwrap_or_default().trim();
        let (provider, key_variables, model) = parse_name(name)?;
        let dialect = provider.dialect(model)?;
        let region = provider.region(settings, env)?;
        let window = if provider == Provider::Ollama { OLLAMA_CONTEXT_TOKENS } else { CONTEXT_TOKENS };
        let context_tokens = settings.context_tokens.unwrap_or(window);
        let quarter = u32::try_from(context_tokens / 4).unwrap_or(u32::MAX);
        let max_output_tokens = settings.max_output_tokens.unwrap_or(MAX_OUTPUT_TOKENS.min(quarter));
        ensure!(
            (1..context_tokens).contains(&max_output_tokens.into()),
            "model.max_output_tokens ({max_output_tokens}) must be above 0 and below model.context_tokens ({context_tokens})"
        );
        let closed_body = dialect == Dialect::Converse || (provider, dialect) == (Provider::Vertex, Dialect::Claude);
        ensure!(!closed_body || settings.extra_body.is_empty(), "model.extra_body cannot be sent to {name}: remove it");

        let base = provider.base_url(settings, env, &region)?;
        let auth = match (provider, find_key(settings, env, key_variables)?, key_variables) {
            (Provider::Vertex, ..) => {
                Auth::Google { credentials: google::Credentials::new(env), project: settings.project.clone(), region }
            }
            (_, Some(key), _) => Auth::Key(key),
            (_, None, []) => Auth::Open,
            (_, None, [variable, ..]) => bail!("{name} needs an API key: set {variable}"),
        };
        Ok(Self {
            name: name.to_owned(),
            model: model.to_owned(),
            provider,
            dialect,
            context_tokens,
            max_output_tokens,
            extra_body: settings.extra_body.clone(),
            base,
            auth,
        })
    }

    /// Ollama's hosted models are the ones that take a key.
    pub fn is_free(&self) -> bool {
        self.provider == Provider::Ollama && matches!(self.auth, Auth::Open)
    }

    pub async fn address(&self) -> anyhow::Result<Address> {
        let model = self.model.as_str();
        let generate = format!("{model}:generateContent");
        let (url, key) = match &self.auth {
            Auth::Google { credentials, project, region } => {
                let token = credentials.token().await?;
                let project = match project {
                    Some(project) => project.clone(),
                    None => credentials.project().await?,
                };
                let (publisher, call) = match self.dialect {
                    Dialect::Claude => ("anthropic", format!("{model}:rawPredict")),
                    _ => ("google", generate),
                };
                let path = ["projects", &project, "locations", region, "publishers", publisher, "models", &call];
                (self.url("v1", &path), Some(token))
            }
            auth => {
                let url = match (self.provider, self.dialect) {
                    (Provider::Azure, _) => self.url("openai/v1", &["responses"]),
                    (_, Dialect::Responses) => self.url("v1", &["responses"]),
                    (_, Dialect::ChatCompletions) => self.url("", &["chat", "completions"]),
                    (_, Dialect::Claude) => self.url("v1", &["messages"]),
                    (_, Dialect::Converse) => self.url("", &["model", model, "converse"]),
                    (_, Dialect::Gemini) => self.url("v1beta", &["models", &generate]),
                    (_, Dialect::Ollama) => self.url("", &["api", "chat"]),
                };
                (url, if let Auth::Key(key) = auth { Some(key.clone()) } else { None })
            }
        };
        let headers = key.as_ref().map(|key| self.provider.headers(key.expose_secret())).unwrap_or_default();
        Ok(Address { url, headers, key })
    }

    /// `version` is the path that a base URL without one stands for.
    fn url(&self, version: &str, path: &[&str]) -> Url {
        let mut url = self.base.clone();
        if url.path() == "/" {
            url.set_path(version);
        }
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        url
    }
}

impl Address {
    /// Everything here that an error message must not repeat.
    pub fn secrets(&self) -> Vec<String> {
        let key = self.key.as_ref().map(ExposeSecret::expose_secret);
        let in_query = self.url.query_pairs().map(|(_, value)| value.into_owned());
        key.into_iter().chain(self.url.password()).map(str::to_owned).chain(in_query).collect()
    }
}

impl Provider {
    fn dialect(self, model: &str) -> anyhow::Result<Dialect> {
        Ok(match self {
            Self::Anthropic => Dialect::Claude,
            // Current OpenAI models refuse tools on chat completions unless reasoning is off.
            Self::Azure | Self::OpenAi => Dialect::Responses,
            Self::Bedrock => Dialect::Converse,
            Self::Compatible | Self::DeepSeek | Self::OpenRouter => Dialect::ChatCompletions,
            Self::Gemini => Dialect::Gemini,
            Self::Ollama => Dialect::Ollama,
            Self::Vertex if model.starts_with("claude") => Dialect::Claude,
            Self::Vertex if model.starts_with("gemini") => Dialect::Gemini,
            Self::Vertex => bail!("on vertex, the model's name must start with \"gemini\" or \"claude\""),
        })
    }

    fn region(self, settings: &Settings, env: &Env) -> anyhow::Result<String> {
        let region = settings.region.as_deref();
        let region = match self {
            Self::Vertex => region.or(env.get("GOOGLE_CLOUD_LOCATION")).unwrap_or("global"),
            Self::Bedrock if settings.url.is_none() => region
                .or(env.get("AWS_REGION"))
                .or(env.get("AWS_DEFAULT_REGION"))
                .context("bedrock needs a region: set AWS_REGION")?,
            _ => return Ok(String::new()),
        };
        // It becomes part of the host that receives the credentials.
        let plain = region.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        ensure!(plain, "the model's region {region:?} is not a name such as us-east1 or us-east-1");
        Ok(region.to_owned())
    }

    fn base_url(self, settings: &Settings, env: &Env, region: &str) -> anyhow::Result<Url> {
        let text = match (&settings.url, self) {
            (Some(url), _) => url.expose_secret().trim().to_owned(),
            (None, Self::Anthropic) => "https://api.anthropic.com".into(),
            (None, Self::Azure) => env
                .get("AZURE_OPENAI_ENDPOINT")
                .or(env.get("AZURE_API_BASE"))
                .context("azure needs an endpoint: set AZURE_OPENAI_ENDPOINT to https://RESOURCE.openai.azure.com")?
                .into(),
            (None, Self::Bedrock) => format!("https://bedrock-runtime.{region}.amazonaws.com"),
            (None, Self::Compatible) => {
                bail!(
                    "openai-compatible needs the server's address: set INQUEST_MODEL_URL, such as http://host:8000/v1"
                )
            }
            (None, Self::DeepSeek) => "https://api.deepseek.com".into(),
            (None, Self::Gemini) => "https://generativelanguage.googleapis.com".into(),
            (None, Self::Ollama) => "http://localhost:11434".into(),
            (None, Self::OpenAi) => "https://api.openai.com".into(),
            (None, Self::OpenRouter) => "https://openrouter.ai/api/v1".into(),
            (None, Self::Vertex) => match region {
                "global" => "https://aiplatform.googleapis.com".into(),
                "us" | "eu" => format!("https://aiplatform.{region}.rep.googleapis.com"),
                _ => format!("https://{region}-aiplatform.googleapis.com"),
            },
        };
        let mut url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).context(
            "the model's address (INQUEST_MODEL_URL or model.url) must be a URL that starts with http:// or https://",
        )?;
        // People paste the address of the call as often as the base.
        let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        let path = if self == Self::Ollama { path.trim_end_matches("/v1") } else { path }.to_owned();
        url.set_path(&path);
        Ok(url)
    }

    fn headers(self, key: &str) -> Vec<(&'static str, String)> {
        match self {
            Self::Anthropic => vec![("x-api-key", key.into()), ("anthropic-version", "2023-06-01".into())],
            Self::Azure => vec![("api-key", key.into())],
            Self::Gemini => vec![("x-goog-api-key", key.into())],
            _ => vec![("authorization", format!("Bearer {key}"))],
        }
    }
}

/// The text is not repeated in errors, in case a key was put in the wrong variable.
fn parse_name(name: &str) -> anyhow::Result<(Provider, &'static [&'static str], &str)> {
    let known = || PROVIDERS.map(|(_, name, _)| name).join(", ");
    let Some((prefix, model)) = name.split_once('/').filter(|(_, model)| !model.is_empty()) else {
        bail!("INQUEST_MODEL (or model.name) must be PROVIDER/MODEL, where PROVIDER is one of: {}", known());
    };
    let Some((provider, _, variables)) = PROVIDERS.iter().find(|(_, name, _)| name.eq_ignore_ascii_case(prefix)) else {
        let closeness = |name: &str| strsim::jaro_winkler(name, prefix);
        let nearest = PROVIDERS.iter().map(|(_, name, _)| *name).max_by(|a, b| closeness(a).total_cmp(&closeness(b)));
        let hint = nearest.filter(|name| closeness(name) > 0.85).map(|name| format!(" Did you mean {name}?"));
        bail!(
            "INQUEST_MODEL (or model.name) names an unknown provider.{} The providers are: {}",
            hint.unwrap_or_default(),
            known()
        );
    };
    Ok((*provider, variables, model))
}

fn find_key(settings: &Settings, env: &Env, variables: &[&str]) -> anyhow::Result<Option<SecretString>> {
    let given = settings.key.as_ref().map(|key| key.expose_secret().trim()).filter(|key| !key.is_empty());
    let key = given.or_else(|| variables.iter().find_map(|variable| env.get(variable)));
    ensure!(
        key.is_none_or(|key| key.bytes().all(|byte| byte.is_ascii_graphic())),
        "the model's API key holds a space, a line break or a character outside ASCII: copy it again"
    );
    Ok(key.map(SecretString::from))
}
