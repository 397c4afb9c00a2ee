//! What an analyzer reports: one thing that is wrong, what it breaks, and what else could be behind it.

use jiff::Timestamp;

use super::action::Action;
use super::world::Workload;
use crate::evidence::object::{Event, View};
use crate::evidence::{Kind, ObjectRef, Observation, Read, Signal, Span};

#[derive(Clone, Debug)]
pub struct Finding {
    /// The thing to fix, if nothing deeper explains it.
    pub object: ObjectRef,
    /// Where it shows.
    pub workload: Option<ObjectRef>,
    pub depth: Depth,
    pub standing: Standing,
    pub summary: String,
    pub evidence: Vec<Observation>,
    pub quote: Option<Quote>,
    pub onset: Option<Timestamp>,
    /// The pods have been like this since they were created, however long ago that was.
    pub congenital: bool,
    /// The blame is inferred rather than shown.
    pub tentative: bool,
    pub breaks: Vec<Site>,
    /// A finding that breaks one of these explains this one.
    pub suspects: Vec<Site>,
    pub stems_from: Fields,
    pub advice: String,
    pub action: Option<Action>,
    /// Reads that would tell more about it.
    pub wants: Vec<Read>,
}

/// On one workload, a deeper finding explains a shallower one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Something may be off: an alert says so, or a log has gone quiet.
    Hint,
    /// Something is off: pods are missing, requests are slow.
    Symptom,
    /// How it fails: this crash, that refused connection.
    Failure,
    /// Why it fails: this setting, that missing object.
    Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Odd, and often meant. It counts only if it explains a finding that suspects it.
    Latent,
    Recovered,
    AtRisk,
    Active,
}

/// What can be broken, and so suspected.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    Object(ObjectRef),
    /// A workload's outgoing connections.
    NetworkOf(ObjectRef),
    /// How fast a workload works.
    SpeedOf(ObjectRef),
    /// The space on nodes that a workload's pods need.
    RoomFor(ObjectRef),
    /// Making objects of a kind in a namespace.
    Creating(Kind, Option<String>),
}

/// The changes to a workload that could bring a finding about.
#[derive(Clone, Debug, PartialEq)]
pub enum Fields {
    /// Any, its config included, if the timing fits.
    Any,
    /// Those whose field name or new value holds one of these, in lower case.
    Named(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Quote {
    pub text: String,
    pub evidence: Observation,
}

impl Quote {
    pub fn of_event(event: View<Event>) -> Self {
        Self { text: event.message.trim().into(), evidence: event.observation() }
    }
}

impl Finding {
    /// A finding that breaks its object.
    pub fn new(depth: Depth, object: &ObjectRef, summary: String) -> Self {
        Self {
            object: object.clone(),
            workload: None,
            depth,
            standing: Standing::Active,
            summary,
            evidence: Vec::new(),
            quote: None,
            onset: None,
            congenital: false,
            tentative: false,
            breaks: vec![Site::Object(object.clone())],
            suspects: Vec::new(),
            stems_from: Fields::Named(Vec::new()),
            advice: "look at it and its events".into(),
            action: Some(Action::Describe(object.clone())),
            wants: Vec::new(),
        }
    }

    /// A finding about a workload, which is also the thing to fix unless [`Self::blaming`] says otherwise.
    pub fn on(depth: Depth, workload: &Workload, summary: String) -> Self {
        Self { workload: Some(workload.id.clone()), ..Self::new(depth, &workload.id, summary) }
    }

    /// It takes credit only for what nothing surer explains.
    pub fn is_long_shot(&self) -> bool {
        self.tentative && self.standing != Standing::Active
    }

    pub fn blaming(self, object: ObjectRef) -> Self {
        Self { object, ..self }
    }

    pub fn standing(self, standing: Standing) -> Self {
        Self { standing, ..self }
    }

    pub fn tentative(self) -> Self {
        Self { tentative: true, ..self }
    }

    pub fn seen(mut self, evidence: impl IntoIterator<Item = Observation>) -> Self {
        self.evidence.extend(evidence);
        self
    }

    pub fn quoting(mut self, quote: Option<Quote>) -> Self {
        self.evidence.extend(quote.iter().map(|quote| quote.evidence.clone()));
        self.quote = quote.or(self.quote);
        self
    }

    pub fn since(self, onset: Option<Timestamp>) -> Self {
        Self { onset, ..self }
    }

    pub fn breaking(mut self, sites: impl IntoIterator<Item = Site>) -> Self {
        self.breaks.extend(sites);
        self
    }

    pub fn suspecting(mut self, objects: impl IntoIterator<Item = ObjectRef>) -> Self {
        self.suspects.extend(objects.into_iter().map(Site::Object));
        self
    }

    pub fn suspecting_site(mut self, site: Site) -> Self {
        self.suspects.push(site);
        self
    }

    pub fn wanting(mut self, kinds: impl IntoIterator<Item = Kind>, namespace: Option<&str>) -> Self {
        let namespace = namespace.and_then(|namespace| namespace.parse().ok());
        self.wants.extend(kinds.into_iter().map(|kind| Read::list(kind, namespace.clone())));
        self
    }

    pub fn wanting_past_week(mut self, signal: Signal) -> Self {
        let namespace = self.object.namespace.as_ref().and_then(|namespace| namespace.parse().ok());
        self.wants.push(Read::Metrics { signal, namespace, span: Span::PastWeek });
        self
    }

    pub fn stemming_from(self, fields: &[&str]) -> Self {
        Self { stems_from: Fields::Named(fields.iter().map(|field| field.to_lowercase()).collect()), ..self }
    }

    pub fn stemming_from_any_change(self) -> Self {
        Self { stems_from: Fields::Any, ..self }
    }

    /// The advice is an imperative clause, in lower case and with no full stop.
    pub fn advising(self, advice: impl Into<String>, action: impl Into<Option<Action>>) -> Self {
        Self { advice: advice.into(), action: action.into(), ..self }
    }

    /// Advice that is carried out by editing the object.
    pub fn advising_edit(self, advice: impl Into<String>) -> Self {
        let action = Action::Edit(self.object.clone());
        self.advising(advice, action)
    }
}
