//! Turns alerts into Slack threads: one for each cause, however many alerts it sets off.
//!
//! A webhook or an alert bot's message becomes a [`notice::Notice`], which [`Intake`] stores before it is acked. The
//! notices of a channel go through [`Triage`] one at a time, so replicas agree on which belong together. Triage hands
//! the investigation to the thread's own queue, where it is answered like a person's question.

mod card;
mod incident;
mod intake;
mod notice;
mod payload;
mod placement;
mod settings;
mod throttle;
mod triage;
mod webhooks;
mod wording;

pub use card::Cards;
pub use intake::Intake;
pub use settings::Settings;
pub use triage::Triage;
pub use webhooks::Webhooks;
