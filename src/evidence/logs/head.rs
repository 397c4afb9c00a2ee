//! What a logger puts before a plain-text message: time, level, process and source.

use super::Severity::{self, Error, Fatal, Info, Warning};
use super::time::{self, Written};
use crate::evidence::redact::scan::{is_blank, is_name, is_number, lower_case, skip, split, take};

/// How many words and brackets may stand between the time and the level.
const MOST_PARTS: usize = 5;

#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub time: Option<Written>,
    pub level: Option<Severity>,
    pub message: &'a str,
}

pub fn level(name: &str) -> Option<Severity> {
    match lower_case(name, &mut [0; 13]) {
        b"info" | b"inf" | b"information" | b"informational" | b"debug" | b"dbg" | b"dbug" | b"trace" | b"trc"
        | b"trce" | b"notice" | b"note" | b"verbose" | b"fine" | b"log" | b"system" | b"detail" | b"hint"
        | b"statement" => Some(Info),
        b"warn" | b"warning" | b"wrn" => Some(Warning),
        // Java's own logger translates its levels.
        b"warnung" | b"avertissement" | b"advertencia" | b"avvertenza" | b"aviso" => Some(Warning),
        b"schwerwiegend" | b"fehler" | b"grave" | b"erreur" | b"errore" => Some(Error),
        b"error" | b"err" | b"erro" | b"eror" | b"fail" | b"severe" => Some(Error),
        b"fatal" | b"ftl" | b"fata" | b"crit" | b"critical" | b"panic" | b"dpanic" | b"emerg" | b"emergency"
        | b"alert" => Some(Fatal),
        _ => None,
    }
}

pub fn read(line: &str) -> Head<'_> {
    let line = line.trim_ascii_start();
    klog(line).or_else(|| redis(line)).or_else(|| access(line)).unwrap_or_else(|| general(line))
}

/// Whether it is .NET's `fail: Category[7]`, whose message is on the next line.
pub fn is_dotnet(line: &str) -> bool {
    let Some((start, id)) = line.strip_suffix(']').and_then(|line| line.rsplit_once('[')) else { return false };
    let Some((start, category)) = start.rsplit_once(": ").filter(|_| is_number(id)) else { return false };
    !category.contains(' ')
        && ["info", "warn", "fail", "crit", "dbug", "trce"].iter().any(|level| start.ends_with(level))
}

/// `E0102 15:04:05.000000 7 file.go:12] message`
fn klog(line: &str) -> Option<Head<'_>> {
    let level = match line.bytes().next()? {
        b'I' => Info,
        b'W' => Warning,
        b'E' => Error,
        b'F' => Fatal,
        _ => return None,
    };
    let (time, rest) = time::klog(split(line, 1).1)?;
    Some(Head { time: Some(time), level: Some(level), message: rest.split_once(']')?.1.trim_ascii_start() })
}

/// `1:M 02 Jan 2027 15:04:05.000 * message`
fn redis(line: &str) -> Option<Head<'_>> {
    let role = skip(line, |byte| byte.is_ascii_digit()).strip_prefix(':')?;
    let (time, rest) = time::leading(role.strip_prefix(['M', 'S', 'C', 'X'])?.strip_prefix(' ')?)?;
    let (mark, message) = rest.split_at_checked(3)?;
    // `#` marks the banner as well as failures, so there the wording decides.
    let level = if mark != " # " { Some(Info) } else { message.starts_with("WARNING").then_some(Warning) };
    Some(Head { time: Some(time), level, message })
}

/// `10.0.0.1 - user [02/Jan/2027:15:04:05 +0000] "GET / HTTP/1.1" 200 12 "referrer" "agent"`
fn access(line: &str) -> Option<Head<'_>> {
    let user = skip(line, |byte| byte != b' ').strip_prefix(" - ")?;
    let (time, rest) = time::leading(skip(user, |byte| byte != b' ').strip_prefix(" [")?)?;
    let request = rest.strip_prefix("] ")?;
    let after_request = request.split_once("\" ")?.1;
    let after_status = skip(after_request, |byte| byte.is_ascii_digit());
    // Proxies name their upstream after the user agent, which matters only when the request failed.
    let message =
        if after_request.starts_with('5') { request } else { split(request, request.len() - after_status.len()).0 };
    Some(Head { time: Some(time), level: None, message })
}

fn general(line: &str) -> Head<'_> {
    let mut head = Head { time: None, level: None, message: line };
    if let Some((priority, rest)) = line.strip_prefix('<').and_then(|rest| rest.split_once('>'))
        && let Ok(priority) = priority.parse::<u8>()
    {
        (head.level, head.message) = (Some(syslog_level(priority % 8)), rest.strip_prefix("1 ").unwrap_or(rest));
    }
    head.skip_time();
    if head.time.is_some() {
        head.skip_syslog_tag();
    }
    let (mut rest, mut words) = (head.message, 0);
    for position in 0..MOST_PARTS {
        let (part, after) = next_part(rest);
        if let Some((level, message)) = leveled(rest, part, after, position == 0) {
            head.level = Some(level);
            head.message = message;
            head.skip_time();
            head.message = without_source(head.message);
            break;
        }
        // One bare word may be a logger's name. More are the message.
        words += usize::from(part.bytes().all(|byte| byte.is_ascii_alphabetic()));
        rest = skip(after, is_blank);
        if words > 1 || rest.is_empty() {
            break;
        }
    }
    head
}

pub fn syslog_level(number: u8) -> Severity {
    match number {
        0..=2 => Fatal,
        3 => Error,
        4 => Warning,
        _ => Info,
    }
}

impl Head<'_> {
    fn skip_time(&mut self) {
        let text = self.message.strip_prefix('[').unwrap_or(self.message);
        let dated = time::leading(text).map(|(time, rest)| (Some(time), rest));
        if let Some((time, rest)) = dated.or_else(|| time::clock(text).map(|(_, rest)| (None, rest))) {
            self.time = self.time.or(time);
            self.message = skip(rest, |byte| is_blank(byte) || matches!(byte, b']' | b':' | b'|'));
        }
    }

    /// `host program[12]: `
    fn skip_syslog_tag(&mut self) {
        let (host, rest) = take(self.message, is_name);
        let Some(rest) = rest.strip_prefix(' ').filter(|_| level(host).is_none()) else { return };
        let (program, rest) = take(rest, |byte| is_name(byte) || byte == b'/');
        let after_pid =
            rest.strip_prefix('[').and_then(|pid| skip(pid, |byte| byte.is_ascii_digit()).strip_prefix("]: "));
        if let Some(message) = after_pid.or(rest.strip_prefix(": ").filter(|_| program == "kernel")) {
            let inner = klog(message);
            (self.level, self.message) =
                (inner.and_then(|inner| inner.level).or(self.level), inner.map_or(message, |inner| inner.message));
        }
    }
}

/// A word, or a bracket with all that is in it.
fn next_part(text: &str) -> (&str, &str) {
    let closing = if text.starts_with('[') { split(text, 80).0.find(']') } else { None };
    closing.map_or_else(|| take(text, |byte| !is_blank(byte)), |at| split(text, at + 1))
}

/// The level that `part` gives, and the message. `text` is the part and what comes `after` it.
fn leveled<'a>(text: &'a str, part: &'a str, after: &'a str, is_first: bool) -> Option<(Severity, &'a str)> {
    if let Some(inside) = part.strip_prefix(['[', '<']).and_then(|part| part.strip_suffix([']', '>'])) {
        // Apache writes `[module:level]`.
        return Some((level(inside.rsplit(':').next()?.trim_ascii())?, after));
    }
    let (name, rest) = take(text, |byte| byte.is_ascii_alphabetic());
    if name.bytes().all(|byte| byte.is_ascii_uppercase()) {
        // Redis answers `ERR ...`, and that word belongs to the message.
        let message = if name == "ERR" && is_first && rest.starts_with(' ') { text } else { rest };
        return (rest.is_empty() || rest.starts_with([' ', '\t', ':', '[', '|', ']']))
            .then_some((level(name)?, message));
    }
    let is_label =
        is_first && rest.starts_with(": ") && !matches!(name, "system" | "System" | "alert" | "Alert" | "log");
    let level = (is_label || rest.starts_with('\t')).then(|| level(name))??;
    // `panic: ...` and `Error: ...` read better whole.
    Some((level, if is_label && level >= Error && name != "fail" { text } else { rest }))
}

/// Without the separators, process ids, thread and logger between the level and the message.
fn without_source(text: &str) -> &str {
    let gap = |text| skip(text, |byte| is_blank(byte) || matches!(byte, b':' | b'|' | b']'));
    let mut message = gap(text);
    let mut rest = message;
    for _ in 0..=MOST_PARTS {
        let (part, after) = next_part(rest);
        let after = skip(after, is_blank);
        let is_pid = part.starts_with(['[', '*']) && is_number(part.trim_matches(['[', ']', '*']))
            || part.strip_suffix(':').and_then(|part| part.split_once('#')).is_some_and(|(pid, _)| is_number(pid));
        if matches!(part, "-" | ":" | "--" | "---" | "|") || is_pid && rest.len() == message.len() {
            message = after;
        } else if !(part.starts_with('[')
            || is_number(part)
            || part.contains('.') && part.bytes().all(|byte| is_name(byte) || b"$[]/".contains(&byte)))
        {
            break;
        }
        rest = after;
    }
    if message.is_empty() { gap(text) } else { message }
}
