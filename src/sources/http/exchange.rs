//! Retries, size caps and the meaning of a status, for any HTTP client.

use std::error::Error;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use http::{Response, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::evidence::FailureKind;
use crate::sources::ReadError;
use crate::{limits, retry_after};

const ERROR_BODY_BYTES: usize = 64 << 10;

/// Why a request got no response.
pub enum NoResponse {
    /// As when the server closes an idle connection just as it is reused.
    Dropped(ReadError),
    Final(ReadError),
}

/// Gives the last response, whatever its status.
pub async fn with_retries<B, F>(send: impl Fn() -> F) -> Result<Response<B>, ReadError>
where
    F: Future<Output = Result<Response<B>, NoResponse>>,
{
    let backoff = ExponentialBuilder::new().with_min_delay(limits::FIRST_RETRY_DELAY).with_jitter();
    let mut delays = backoff.with_max_times(limits::READ_RETRIES).build();
    loop {
        let (outcome, asked_for) = match send().await {
            Ok(response) if is_transient(response.status()) => {
                let asked_for = retry_after::of(response.headers()).unwrap_or_default();
                (Ok(response), asked_for)
            }
            Ok(response) => return Ok(response),
            Err(NoResponse::Dropped(error)) => (Err(error), Duration::ZERO),
            Err(NoResponse::Final(error)) => return Err(error),
        };
        match delays.next().map(|delay| delay.max(asked_for)) {
            Some(delay) if delay <= limits::LONGEST_RETRY_DELAY => tokio::time::sleep(delay).await,
            _ => return outcome,
        }
    }
}

fn is_transient(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED)
}

pub async fn collect<B>(body: B, most_bytes: usize) -> Result<Vec<u8>, ReadError>
where
    B: BodyExt<Error: Into<Box<dyn Error + Send + Sync>>>,
{
    match Limited::new(body, most_bytes).collect().await {
        Ok(collected) => Ok(collected.to_bytes().into()),
        Err(error) if error.is::<LengthLimitError>() => {
            Err(ReadError::rejected(format!("the reply is larger than {} MiB; ask for less", most_bytes >> 20)))
        }
        Err(error) => Err(ReadError::rejected(format!("the reply broke off: {}", root_cause(&*error)))),
    }
}

/// What a refusal says: its JSON's message, or its text. A proxy's HTML page says nothing worth showing.
pub async fn complaint<B>(body: B) -> String
where
    B: BodyExt<Error: Into<Box<dyn Error + Send + Sync>>>,
{
    let body = collect(body, ERROR_BODY_BYTES).await.unwrap_or_default();
    let json: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
    let message = ["/message", "/error", "/error/message", "/messages/0/text", ""]
        .iter()
        .find_map(|path| json.pointer(path)?.as_str());
    // Written afresh, JSON loses optional escapes that would keep a credential in it from being recognised.
    let whole = || if json.is_null() { String::from_utf8_lossy(&body) } else { json.to_string().into() };
    let text = message.map_or_else(whole, Into::into);
    if text.trim_start().starts_with('<') { String::new() } else { text.trim().to_owned() }
}

pub fn refusal(status: StatusCode, complaint: &str) -> ReadError {
    let kind = match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => FailureKind::Forbidden,
        StatusCode::GATEWAY_TIMEOUT | StatusCode::REQUEST_TIMEOUT => FailureKind::TimedOut,
        _ => FailureKind::Rejected,
    };
    ReadError::new(kind, if complaint.is_empty() { status.to_string() } else { format!("{status}: {complaint}") })
}

/// The outer errors of a chain name libraries, and may hold the URL with its credentials.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
