//! Structured records, in JSON or logfmt: which fields matter, and how they read as a sentence.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

use super::{Severity, head, trace};
use crate::evidence::redact::scan::{is_among, is_blank, is_name, is_number, last_word, lower_case, skip, split, take};

const DEEPEST: usize = 3;
const MOST_FIELDS: usize = 24;

#[derive(Default)]
pub struct Fields<'a> {
    pub level: Option<Severity>,
    pub time: Option<&'a str>,
    pub status: Option<u16>,
    message: Option<Field<'a>>,
    /// The error's type, message and cause, in the order written.
    errors: Vec<Field<'a>>,
    stack: Option<Field<'a>>,
    /// Fields that name a host, URL or status.
    places: Vec<Field<'a>>,
    /// The rest, which are read only when there is no message.
    others: Vec<Field<'a>>,
}

#[derive(Clone, Copy)]
struct Field<'a> {
    name: &'a str,
    /// With its quotes and escapes, if it has any.
    written: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Level,
    Time,
    Message,
    Error,
    Stack,
    Status,
    Place,
    Other,
}

#[derive(Clone, Copy)]
struct Nesting {
    depth: usize,
    in_error: bool,
}

impl<'a> Fields<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        let mut fields = Self::default();
        let top = Nesting { depth: 0, in_error: false };
        let is_structured = if line.starts_with('{') {
            match fields.read_object(line, top) {
                // Words after the object are the message, and the object only its context.
                Some(rest) => rest.starts_with('{') || !rest.contains(char::is_alphanumeric),
                // A line that was cut short still counts for the fields before the cut.
                None => fields.message.is_some(),
            }
        } else {
            fields.read_logfmt(line, top) && (fields.level.is_some() || fields.message.is_some())
        };
        is_structured.then_some(fields)
    }

    pub fn has_error(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Writes the message, then the error, then the fields that say where. Returns how much of that tells templates
    /// apart: one error is the same whichever request met it.
    pub fn describe(&self, gist: &mut String) -> usize {
        for field in self.message.iter().chain(&self.errors) {
            let text = field.text();
            if memchr(b'\n', text.as_bytes()).is_some() {
                trace::push_part(gist, ": ", &trace::summary(&text));
            } else {
                trace::push_part(gist, ": ", &text);
            }
        }
        if let Some(stack) = self.stack {
            trace::push_exceptions(gist, &stack.text());
        }
        let others = if gist.is_empty() && self.status.is_none() { self.others.as_slice() } else { &[] };
        let is_aside = |field: &&Field| self.has_error() && field.is_of_request();
        self.places.iter().filter(|field| !is_aside(field)).chain(others).for_each(|field| field.write(gist));
        let telling = gist.len();
        self.places.iter().filter(is_aside).for_each(|field| field.write(gist));
        telling
    }

    /// Gives what follows it, or `None` if it is no whole object.
    fn read_object(&mut self, json: &'a str, nesting: Nesting) -> Option<&'a str> {
        let after = |text: &'a str, sign: char| Some(text.trim_ascii_start().strip_prefix(sign)?.trim_ascii_start());
        let mut rest = after(json, '{')?;
        while rest.starts_with('"') {
            let (name, after_name) = split(rest, quoted_length(rest));
            let (written, after_value) = json_value(after(after_name, ':')?)?;
            self.add(Field { name: unquoted(name), written }, nesting);
            rest = after(after_value, ',').unwrap_or(after_value.trim_ascii_start());
        }
        after(rest, '}')
    }

    fn read_logfmt(&mut self, line: &'a str, nesting: Nesting) -> bool {
        let mut rest = line;
        while !rest.is_empty() {
            let (name, after) = take(rest, |byte| is_name(byte) || byte == b'@' || byte == b'/');
            let Some(value) = after.strip_prefix('=') else {
                // Loose words among the fields: the level holds, and the whole line is the message.
                *self = Self {
                    level: self.level,
                    time: self.time,
                    message: Some(Field { name, written: line }),
                    ..Self::default()
                };
                return self.level.is_some();
            };
            let (written, after) = if value.starts_with('"') {
                split(value, quoted_length(value))
            } else {
                take(value, |byte| !is_blank(byte))
            };
            self.add(Field { name, written }, nesting);
            rest = skip(after, is_blank);
        }
        true
    }

    fn add(&mut self, field: Field<'a>, nesting: Nesting) {
        let value = unquoted(field.written);
        if matches!(value, "" | "null" | "<nil>" | "nil" | "None" | "-" | "{}" | "[]") {
            return;
        }
        let role = role(field.name, nesting.in_error);
        if field.written.starts_with('{') && nesting.depth < DEEPEST {
            let in_error = nesting.in_error || matches!(role, Role::Error | Role::Stack);
            if !is_among(field.name, &["headers", "kubernetes", "labels"]) {
                self.read_object(field.written, Nesting { depth: nesting.depth + 1, in_error });
            }
            return;
        }
        let list = match role {
            Role::Level if self.level.is_none() => return self.level = level(field.name, value),
            Role::Time if self.time.is_none() => return self.time = Some(value),
            Role::Message if self.message.is_none() => return self.message = Some(field),
            // `event` and `log` hold the message only where nothing better named does.
            Role::Message if matches!(field.name, "msg" | "message") && nesting.depth == 0 => {
                return self.message = Some(field);
            }
            Role::Stack => return self.stack = Some(field),
            Role::Error if !matches!(value, "false" | "0") => &mut self.errors,
            Role::Status => {
                self.status = self.status.or(value.parse().ok().filter(|status| (100..600).contains(status)));
                &mut self.places
            }
            Role::Place => &mut self.places,
            Role::Other if self.message.is_none() => &mut self.others,
            _ => return,
        };
        if list.len() < MOST_FIELDS {
            list.push(field);
        }
    }
}

impl<'a> Field<'a> {
    fn write(&self, gist: &mut String) {
        gist.extend([if gist.is_empty() { "" } else { " " }, self.name, "=", &self.text()]);
    }

    fn is_of_request(&self) -> bool {
        let is_route =
            is_among(last_word(self.name).1, &["path", "uri", "url"]) && unquoted(self.written).starts_with('/');
        self.name == "method" || is_route && self.name != "path"
    }

    fn text(&self) -> Cow<'a, str> {
        let escape = memchr(b'\\', self.written.as_bytes());
        escape.and_then(|_| serde_json::from_str(self.written).ok()).map_or(unquoted(self.written).into(), Cow::Owned)
    }
}

fn role(name: &str, in_error: bool) -> Role {
    match name {
        "message" | "msg" | "Message" | "type" | "name" | "kind" | "class" | "code" | "reason" if in_error => {
            Role::Error
        }
        "level" | "severity" | "lvl" | "levelname" | "loglevel" | "log_level" | "logLevel" | "LogLevel"
        | "log.level" | "Level" | "level_name" | "severity_text" | "severityText" | "SeverityText" | "@l"
        | "@level" | "s" | "PRIORITY" => Role::Level,
        "time" | "timestamp" | "ts" | "t" | "@timestamp" | "@t" | "Timestamp" | "asctime" | "datetime" | "date"
        | "$date" | "epochSecond" | "timeMillis" | "start_time" | "time_local" => Role::Time,
        "message" | "msg" | "Message" | "MESSAGE" | "@m" | "@mt" | "@message" | "event" | "log" | "textPayload"
        | "short_message" | "RenderedMessage" | "Body" => Role::Message,
        "error" | "err" | "Error" | "errmsg" | "error.message" | "error.type" | "error_message" | "errorMessage"
        | "cause" | "exception" | "Exception" | "exception.message" | "exception.type" | "thrown" | "@x" => Role::Error,
        "stack"
        | "stacktrace"
        | "stack_trace"
        | "stackTrace"
        | "error.stack"
        | "error.stack_trace"
        | "exc_info"
        | "exception.stacktrace"
        | "traceback" => Role::Stack,
        "response_code" | "http_code" | "grpc.code" | "code" => Role::Status,
        // The writer's own name, and its callers'.
        "hostname" | "remote_addr" | "remoteAddress" | "remotePort" | "remote_port" | "client_addr" => Role::Other,
        "method" | "request" | "response_flags" | "upstream_cluster" | "reason" => Role::Place,
        _ => {
            let (before, word) = last_word(name);
            match lower_case(word, &mut [0; 9]) {
                b"status" => Role::Status,
                b"code" if is_among(last_word(before).1, &["status"]) => Role::Status,
                b"host" | b"addr" | b"address" | b"port" | b"url" | b"uri" | b"path" | b"endpoint" | b"upstream"
                | b"peer" | b"server" | b"target" | b"backend" | b"broker" | b"authority" | b"dsn" => Role::Place,
                _ => Role::Other,
            }
        }
    }
}

fn level(name: &str, value: &str) -> Option<Severity> {
    match value {
        // MongoDB's letters.
        "I" | "D" => return Some(Severity::Info),
        "W" => return Some(Severity::Warning),
        "E" => return Some(Severity::Error),
        "F" => return Some(Severity::Fatal),
        _ if name == "s" => return None,
        _ if !is_number(value) => return head::level(value),
        _ => {}
    }
    Some(match value.parse::<u16>().ok()? {
        // A small `level` is as often a verbosity, where 0 is the ordinary one.
        0..=2 if name == "level" => return None,
        number @ 0..=7 => head::syslog_level(u8::try_from(number).ok()?),
        // pino and bunyan count in tens; Monolog and Cloud Logging in hundreds.
        40..50 => Severity::Warning,
        50..60 => Severity::Error,
        60..100 | 600.. => Severity::Fatal,
        300..400 if name == "level" => Severity::Warning,
        400..500 if name != "level" => Severity::Warning,
        400..600 => Severity::Error,
        _ => Severity::Info,
    })
}

fn unquoted(written: &str) -> &str {
    written.strip_prefix('"').map_or(written, |rest| rest.strip_suffix('"').unwrap_or(rest))
}

/// The length of the string that the text starts with, quotes included.
fn quoted_length(text: &str) -> usize {
    let mut at = 1;
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        at += found + 1;
        if text.as_bytes()[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    text.len()
}

/// The JSON value that the text starts with, and the rest. Only its bounds are checked, which is all that a log needs
/// and much faster than parsing.
fn json_value(text: &str) -> Option<(&str, &str)> {
    let (mut rest, mut depth) = (text, 0_usize);
    loop {
        (rest, depth) = match rest.bytes().next()? {
            b'"' => (split(rest, quoted_length(rest)).1, depth),
            b'{' | b'[' => (rest.get(1..)?, depth + 1),
            b'}' | b']' => (rest.get(1..)?, depth.checked_sub(1)?),
            _ if depth == 0 => (skip(rest, |byte| is_name(byte) || byte == b'+'), 0),
            _ => (skip(rest, |byte| !matches!(byte, b'"' | b'{' | b'[' | b'}' | b']')), depth),
        };
        if depth == 0 {
            return text.split_at_checked(text.len() - rest.len());
        }
    }
}
