//! Joins lines into records: a stack trace, or a message with indented lines under it, is one.

use jiff::{SignedDuration, Timestamp};

use super::{Severity, head, trace};
use crate::evidence::Redactor;
use crate::evidence::redact::scan::{is_blank, is_name, skip, take};
use crate::limits::LOG_RECORD_LINES;

/// The lines of one record are written at once.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_secs(2);

/// The record that the next line may still belong to.
#[derive(Default)]
pub struct OpenRecord {
    pub text: String,
    /// The collector's time.
    pub at: Option<Timestamp>,
    lines: usize,
    state: State,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Message,
    /// The next line is the message.
    Heading,
    Frames,
    /// Among Python's frames, where lines of source stand too. Counts the lines since the last frame.
    Python(usize),
    /// Among the fields that an exception prints after itself.
    Details,
}

impl OpenRecord {
    pub fn is_empty(&self) -> bool {
        self.lines == 0
    }

    pub fn start(&mut self, at: Option<Timestamp>, line: &str) {
        self.text.clear();
        self.text.push_str(line);
        (self.at, self.lines) = (at, 1);
        self.state = if line.ends_with("call last):") {
            State::Python(0)
        } else if head::is_dotnet(line) || line.ends_with(':') && line.contains("panicked at ") {
            State::Heading
        } else {
            State::Message
        };
    }

    /// Adds the line if it belongs here.
    pub fn extend(&mut self, at: Option<Timestamp>, line: &str, redactor: &Redactor) -> bool {
        let Some(state) = self.state_after(line).filter(|_| !self.is_empty()) else { return false };
        if at.zip(self.at).is_some_and(|(at, start)| at.duration_since(start) > LONGEST_PAUSE) {
            return false;
        }
        self.text.extend(["\n", line]);
        self.lines += 1;
        self.state = state;
        if self.lines >= 4 * LOG_RECORD_LINES {
            self.shorten(redactor);
        }
        true
    }

    pub fn shorten(&mut self, redactor: &Redactor) {
        if self.lines > LOG_RECORD_LINES {
            self.text = trace::shortened(&redactor.mask(&self.text));
            self.lines = self.text.lines().count();
        }
    }

    /// `None` if the line starts a new record.
    fn state_after(&self, line: &str) -> Option<State> {
        let (indent, line) = take(line, is_blank);
        if line.starts_with("{\"") {
            return None;
        }
        if trace::is_frame(line) || trace::cause(line).is_some() {
            let is_python = line.starts_with("File \"")
                || matches!(self.state, State::Python(_))
                || line == trace::OMITTED.trim_ascii() && trace::is_python(&self.text);
            let state = if is_python {
                State::Python(0)
            } else if line.ends_with('{') {
                State::Details
            } else {
                State::Frames
            };
            return Some(state).filter(|_| !self.is_json());
        }
        if line.starts_with(trace::PYTHON_START) {
            let is_chained =
                self.last_line().ends_with("exception occurred:") || self.last_line().ends_with("following exception:");
            return (is_chained || self.announces_trace()).then_some(State::Python(0));
        }
        let after_exception = if line.ends_with([':', '{']) { State::Details } else { State::Frames };
        match self.state {
            State::Python(_) if trace::ends_python(line) && indent.is_empty() => return Some(after_exception),
            State::Python(since) if since < 8 && !trace::is_logged(line) => return Some(State::Python(since + 1)),
            State::Heading if !head::is_dotnet(line) => return Some(State::Message),
            State::Details if matches!(line, "}" | ">") => return Some(State::Frames),
            State::Details if is_detail(line) => return Some(State::Details),
            State::Frames | State::Details if trace::is_later_frame(line) || line == "}" => return Some(State::Frames),
            _ => {}
        }
        if trace::is_exception(line)
            && (self.last_line().ends_with('^') || !line.starts_with("Error") && self.announces_trace())
        {
            return Some(after_exception);
        }
        // The redactor knows these for secrets only by the name or flag on the line before.
        let is_value = line.starts_with("value:")
            || line.starts_with("\"value\":")
            || line.starts_with("- ") && self.last_line().trim_ascii_start().starts_with("- -");
        let is_under = indent.len() > take(&self.text, is_blank).0.len()
            && !self.is_json()
            && (self.state != State::Message || self.lines < LOG_RECORD_LINES && !trace::is_logged(line));
        (is_value || is_under).then_some(self.state)
    }

    fn is_json(&self) -> bool {
        self.text.starts_with("{\"")
    }

    fn last_line(&self) -> &str {
        self.text.rsplit('\n').next().unwrap_or_default()
    }

    /// Whether this is the line that a logger writes before an exception.
    fn announces_trace(&self) -> bool {
        let is_severe = || head::read(&self.text).level.is_some_and(|level| level > Severity::Info);
        self.state == State::Message && !self.is_json() && (self.text.starts_with("Exception in thread") || is_severe())
    }
}

/// `code: 400`, `status = UNAVAILABLE`
fn is_detail(line: &str) -> bool {
    let rest = skip(line, is_name);
    (rest.starts_with(": ") || rest.starts_with(" = ")) && !trace::is_logged(line)
}
