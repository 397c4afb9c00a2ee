//! What a test can make the model do.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::Seen;
use super::wire::Problem;

const ARRIVAL_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Reply(pub(super) Step);

#[derive(Clone)]
pub(super) enum Step {
    Say(Speech),
    Fail(Problem),
    FailInside200(Problem),
    Raw(u16, String),
    Drop,
    Held(Box<Reply>, Gate),
    Computed(Arc<dyn Fn(&Seen) -> Reply + Send + Sync>),
}

#[derive(Clone, Default)]
pub(super) struct Speech {
    pub text: String,
    /// Names and raw arguments.
    pub calls: Vec<(String, String)>,
    pub cut_off: bool,
}

/// Holds a reply back until the test releases it.
#[derive(Clone, Default)]
pub struct Gate {
    arrived: CancellationToken,
    released: CancellationToken,
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self(Step::Say(Speech { text: text.into(), ..Speech::default() }))
    }

    /// No text and no calls.
    pub fn empty() -> Self {
        Self::text("")
    }

    /// Text that ends at the output limit.
    pub fn cut_off(text: impl Into<String>) -> Self {
        Self(Step::Say(Speech { text: text.into(), cut_off: true, ..Speech::default() }))
    }

    /// The arguments need not be valid JSON. Where a format cannot carry them, the provider's own failure is sent.
    pub fn call(name: &str, arguments: impl ToString) -> Self {
        Self::empty().and_call(name, arguments)
    }

    /// Adds a call to text or to other calls.
    pub fn and_call(mut self, name: &str, arguments: impl ToString) -> Self {
        let Step::Say(speech) = &mut self.0 else { panic!("only text and calls can take another call") };
        speech.calls.push((name.into(), arguments.to_string()));
        self
    }

    /// An error in the provider's format. It asks for a retry without a pause, which keeps tests quick.
    pub fn http_error(status: u16, message: impl Into<String>) -> Self {
        Self(Step::Fail(Problem { retry_after: Some(0), ..Problem::new(status, message) }))
    }

    pub fn rate_limited(retry_after_seconds: u64) -> Self {
        Self(Step::Fail(Problem { retry_after: Some(retry_after_seconds), ..Problem::new(429, "Too many tokens") }))
    }

    pub fn error_inside_200(message: impl Into<String>) -> Self {
        Self(Step::FailInside200(Problem::new(502, message)))
    }

    /// Exactly this body.
    pub fn raw(status: u16, body: impl ToString) -> Self {
        Self(Step::Raw(status, body.to_string()))
    }

    /// The connection breaks in the middle of the reply.
    pub fn dropped() -> Self {
        Self(Step::Drop)
    }

    pub fn computed(compute: impl Fn(&Seen) -> Self + Send + Sync + 'static) -> Self {
        Self(Step::Computed(Arc::new(compute)))
    }

    pub fn held(self) -> (Self, Gate) {
        let gate = Gate::default();
        (Self(Step::Held(Box::new(self), gate.clone())), gate)
    }
}

impl Gate {
    /// Waits until the request that the reply answers has come in.
    pub async fn arrived(&self) {
        tokio::time::timeout(ARRIVAL_TIMEOUT, self.arrived.cancelled()).await.expect("the model was never asked");
    }

    pub fn release(&self) {
        self.released.cancel();
    }

    pub(super) async fn pass(&self) {
        self.arrived.cancel();
        self.released.cancelled().await;
    }
}
