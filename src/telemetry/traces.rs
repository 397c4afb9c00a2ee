//! Spans sent over OTLP/HTTP. Without an endpoint, nothing here is built or started.

use anyhow::{Context, ensure};
use async_trait::async_trait;
use opentelemetry::trace::TracerProvider;
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_otlp::{SpanExporter, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tokio::runtime::Handle;
use tracing::{Level, Metadata, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::registry::LookupSpan;

use crate::env::Env;
use crate::limits;

pub struct Traces(SdkTracerProvider);

impl Traces {
    /// The exporter reads the endpoint, headers and sampler from OpenTelemetry's usual variables by itself.
    pub(super) fn configured(env: &Env, runtime: &Handle) -> anyhow::Result<Option<Self>> {
        let endpoint = env.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").or(env.get("OTEL_EXPORTER_OTLP_ENDPOINT"));
        let Some(endpoint) = endpoint else { return Ok(None) };
        let protocol = env.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL").or(env.get("OTEL_EXPORTER_OTLP_PROTOCOL"));
        ensure!(
            endpoint.starts_with("http") && protocol.is_none_or(|protocol| protocol == "http/protobuf"),
            "traces are sent as http/protobuf: set OTEL_EXPORTER_OTLP_ENDPOINT to an address like http://collector:4318, \
             and unset OTEL_EXPORTER_OTLP_PROTOCOL"
        );
        let http = reqwest::Client::builder().timeout(limits::TRACE_EXPORT_TIMEOUT).build()?;
        let exporter = SpanExporter::builder().with_http().with_http_client(Client { http, runtime: runtime.clone() });
        let exporter = exporter.build().context("cannot use OTEL_EXPORTER_OTLP_ENDPOINT")?;
        let name = env.get("OTEL_SERVICE_NAME").unwrap_or("inquest").to_owned();
        let resource = Resource::builder().with_service_name(name).build();
        Ok(Some(Self(SdkTracerProvider::builder().with_resource(resource).with_batch_exporter(exporter).build())))
    }

    pub(super) fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        // An export's own failure must not become something more to export.
        let is_wanted = |each: &Metadata| {
            each.target().starts_with("inquest")
                && each.target() != module_path!()
                && (each.is_span() || *each.level() <= Level::INFO)
        };
        let layer = tracing_opentelemetry::layer().with_tracer(self.0.tracer("inquest"));
        layer.with_location(false).with_threads(false).with_filter(filter_fn(is_wanted))
    }

    /// Sends what is left. The runtime must still be running.
    pub fn finish(self) {
        if self.0.shutdown_with_timeout(limits::TRACE_FLUSH_TIMEOUT).is_err() {
            tracing::warn!("the last traces were not sent");
        }
    }
}

/// Lends the program's runtime to the exporter's thread, which spares a second HTTP stack.
#[derive(Debug)]
struct Client {
    http: reqwest::Client,
    runtime: Handle,
}

#[async_trait]
impl HttpClient for Client {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let (http, request) = (self.http.clone(), request.try_into()?);
        let sent = self.runtime.spawn(async move { http.execute(request).await?.error_for_status() }).await?;
        let reply = sent.map_err(reqwest::Error::without_url);
        let reply = reply.inspect_err(|error| tracing::warn!("could not send traces: {error}"))?;
        Ok(Response::builder().status(reply.status()).body(Bytes::new())?)
    }
}
