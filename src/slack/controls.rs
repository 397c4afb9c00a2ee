//! The buttons under an answer, and the box that takes the real cause.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::diagnosis::Verdict;
use crate::limits;
use crate::report::Answer;

/// Its name is the `action_id` in messages that are already posted, so it cannot change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Right,
    Wrong,
    RealCause,
    DigDeeper,
    Postmortem,
    Page,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Controls {
    /// The id of the answer's audit record, which comes back with a click.
    answer: String,
    actions: Vec<Action>,
}

impl Controls {
    pub fn under(answer: &Answer, id: String, can_page: bool) -> Self {
        let mut actions = if answer.incident.is_some() { vec![Action::Right, Action::Wrong] } else { Vec::new() };
        actions.extend([Action::DigDeeper, Action::Postmortem]);
        actions.extend(
            (can_page && matches!(answer.verdict, Verdict::Incident | Verdict::Inconclusive)).then_some(Action::Page),
        );
        Self { answer: id, actions }
    }

    pub fn real_cause(answer: String) -> Self {
        Self { answer, actions: vec![Action::RealCause] }
    }

    /// A box in the thread, unlike a dialog, need not open within three seconds of the click.
    pub fn block(&self) -> Value {
        if self.actions == [Action::RealCause] {
            let element = json!({
                "type": "plain_text_input",
                "action_id": Action::RealCause,
                "max_length": limits::REAL_CAUSE_CHARS,
                "placeholder": plain("Deployment/cart ran out of connections"),
            });
            let label = plain(Action::RealCause.label());
            return json!({ "type": "input", "block_id": self.answer, "dispatch_action": true, "label": label, "element": element });
        }
        let buttons: Vec<_> = self.actions.iter().map(|action| action.button(&self.answer)).collect();
        json!({ "type": "actions", "block_id": self.answer, "elements": buttons })
    }
}

impl Action {
    fn label(self) -> &'static str {
        match self {
            Self::Right => "Right",
            Self::Wrong => "Wrong",
            Self::RealCause => "The real cause",
            Self::DigDeeper => "Dig deeper",
            Self::Postmortem => "Postmortem",
            Self::Page => "Page",
        }
    }

    fn button(self, answer: &str) -> Value {
        let mut button = json!({ "type": "button", "action_id": self, "text": plain(self.label()), "value": answer });
        if self == Self::Page {
            button["style"] = "danger".into();
            button["confirm"] = json!({
                "title": plain("Page the on-call?"),
                "text": plain("This triggers a PagerDuty alert in your name."),
                "confirm": plain("Page"),
                "deny": plain("Cancel"),
            });
        }
        button
    }
}

fn plain(text: &str) -> Value {
    json!({ "type": "plain_text", "text": text })
}
