//! The ways logs write a time. One without a zone is taken as UTC.

use jiff::civil::{Date, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use crate::evidence::redact::scan::{is_blank, skip, split, take};

const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// A time as written. Most are only skipped, since the collector gave one too.
#[derive(Clone, Copy)]
pub struct Written {
    year: Option<i16>,
    month: i8,
    day: i8,
    time: Time,
    offset: Offset,
}

impl Written {
    pub fn resolve(self) -> Option<Timestamp> {
        let in_year =
            |year| self.offset.to_timestamp(Date::new(year, self.month, self.day).ok()?.to_datetime(self.time)).ok();
        if let Some(year) = self.year {
            return in_year(year);
        }
        let tomorrow = Timestamp::now() + SignedDuration::from_hours(24);
        let year = Offset::UTC.to_datetime(tomorrow).year();
        in_year(year).filter(|at| *at <= tomorrow).or_else(|| in_year(year - 1))
    }
}

pub fn is_calendar_name(word: &str) -> bool {
    word.len() == 3 && (MONTHS.contains(&word) || WEEKDAYS.contains(&word))
}

/// The RFC 3339 time that a collector puts before a line, and the line.
pub fn collected(line: &str) -> Option<(Timestamp, &str)> {
    if line.as_bytes().get(10) != Some(&b'T') {
        return None;
    }
    let (written, rest) = numeric(line)?;
    let stamp = split(line, line.len() - rest.len()).0;
    let has_zone = stamp.ends_with('Z') || split(stamp, 19).1.contains(['+', '-']);
    let rest = rest.strip_prefix([' ', '\t']).or(rest.trim_ascii().is_empty().then_some(""))?;
    Some((written.resolve().filter(|_| has_zone)?, rest))
}

/// The time that the text starts with, and what follows it.
pub fn leading(text: &str) -> Option<(Written, &str)> {
    match text.bytes().next()? {
        b'0'..=b'9' => numeric(text).or_else(|| day_first(text)),
        b'A'..=b'W' => month_first(text),
        _ => None,
    }
}

/// Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by size, or a written time.
pub fn of_field(value: &str) -> Option<Timestamp> {
    let (whole, rest) = take(value, |byte| byte.is_ascii_digit());
    let scale = match whole.len() {
        10 => 1_000_000_000,
        13 => 1_000_000,
        16 => 1_000,
        19 => 1,
        _ => return leading(value)?.0.resolve(),
    };
    let fraction = i128::from(fraction(rest).0) * scale / 1_000_000_000;
    Timestamp::from_nanosecond(whole.parse::<i128>().ok()? * scale + fraction).ok()
}

/// klog's `0102 15:04:05.000000`.
pub fn klog(text: &str) -> Option<(Written, &str)> {
    let (month, rest) = two_digits(text)?;
    let (day, rest) = two_digits(rest)?;
    on(None, month, day, rest.strip_prefix(' ')?)
}

/// `2027-01-02T15:04:05Z`, also with slashes, a space or no zone.
fn numeric(text: &str) -> Option<(Written, &str)> {
    let (year, rest) = year(text)?;
    let (month, rest) = two_digits(rest.strip_prefix(['-', '/'])?)?;
    let (day, rest) = two_digits(rest.strip_prefix(['-', '/'])?)?;
    on(Some(year), month, day, rest.strip_prefix(" - ").or(rest.strip_prefix(['T', ' ']))?)
}

/// `02 Jan 2027 15:04:05`, and `02/Jan/2027:15:04:05 +0000` as in access logs.
fn day_first(text: &str) -> Option<(Written, &str)> {
    let (day, rest) = two_digits(text)?;
    let (month, rest) = month(rest.strip_prefix([' ', '/', '-'])?)?;
    let (year, rest) = year(rest.strip_prefix([' ', '/', '-'])?)?;
    on(Some(year), month, day, rest.strip_prefix([' ', ':'])?)
}

/// syslog's `Jan  2 15:04:05`, and `Sat Jan 02 15:04:05 2027`.
fn month_first(text: &str) -> Option<(Written, &str)> {
    let after_weekday = text.split_at_checked(3).filter(|(name, _)| WEEKDAYS.contains(name));
    let (month, rest) = month(after_weekday.map_or(text, |(_, rest)| skip(rest, is_blank)))?;
    let (day, rest) = take(skip(rest, is_blank), |byte| byte.is_ascii_digit());
    let (written, rest) = on(None, month, day.parse().ok()?, rest.strip_prefix(' ')?)?;
    match rest.strip_prefix(' ').and_then(year).filter(|_| after_weekday.is_some()) {
        Some((year, rest)) => Some((Written { year: Some(year), ..written }, rest)),
        None => Some((written, rest)),
    }
}

fn on(year: Option<i16>, month: i8, day: i8, text: &str) -> Option<(Written, &str)> {
    let (time, rest) = clock(text)?;
    let (offset, rest) = zone(rest).unwrap_or((Offset::UTC, rest));
    Some((Written { year, month, day, time, offset }, rest))
}

pub fn clock(text: &str) -> Option<(Time, &str)> {
    let (hour, rest) = two_digits(text)?;
    let (minute, rest) = two_digits(rest.strip_prefix(':')?)?;
    let (second, rest) = two_digits(rest.strip_prefix(':')?)?;
    let (nanoseconds, rest) = fraction(rest);
    Some((Time::new(hour, minute, second, nanoseconds).ok()?, rest))
}

/// In nanoseconds.
fn fraction(text: &str) -> (i32, &str) {
    let (digits, rest) = take(text.strip_prefix(['.', ',']).unwrap_or_default(), |byte| byte.is_ascii_digit());
    let padded = digits.bytes().chain(std::iter::repeat(b'0')).take(9);
    (padded.fold(0, |number, digit| number * 10 + i32::from(digit - b'0')), if digits.is_empty() { text } else { rest })
}

fn zone(text: &str) -> Option<(Offset, &str)> {
    if let Some(rest) =
        text.strip_prefix('Z').or_else(|| text.strip_prefix(" UTC")).or_else(|| text.strip_prefix(" GMT"))
    {
        return Some((Offset::UTC, rest));
    }
    let signed = text.strip_prefix(' ').unwrap_or(text);
    let (hours, rest) = two_digits(signed.strip_prefix(['+', '-'])?)?;
    let (minutes, rest) = two_digits(rest.strip_prefix(':').unwrap_or(rest))?;
    let seconds = (i32::from(hours) * 60 + i32::from(minutes)) * if signed.starts_with('-') { -60 } else { 60 };
    Some((Offset::from_seconds(seconds).ok()?, rest))
}

fn two_digits(text: &str) -> Option<(i8, &str)> {
    let [tens @ b'0'..=b'9', ones @ b'0'..=b'9', ..] = text.as_bytes() else { return None };
    Some((((tens - b'0') * 10 + (ones - b'0')).cast_signed(), text.get(2..)?))
}

fn year(text: &str) -> Option<(i16, &str)> {
    let (century, rest) = two_digits(text)?;
    let (year, rest) = two_digits(rest)?;
    Some((i16::from(century) * 100 + i16::from(year), rest))
}

fn month(text: &str) -> Option<(i8, &str)> {
    let (name, rest) = text.split_at_checked(3)?;
    (1..).zip(MONTHS).find(|(_, month)| *month == name).map(|(number, _)| (number, rest))
}
