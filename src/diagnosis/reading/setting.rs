//! Whether a changed setting bears on a kind of failure, judged by its name and by which way its value went.

use std::cmp::Ordering;

use super::failure::Failure;
use crate::evidence::FieldChange;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bearing {
    /// It has to do with the failure, in a way that its values do not show.
    Touches,
    /// It cannot bring the failure about, but adds to its harm.
    Worsens,
    /// It could bring the failure about.
    Provokes,
}

#[derive(Clone, Copy, PartialEq)]
enum Knob {
    Timeout,
    Retries,
    Pool,
    Safeguard,
    Heap,
}

const KNOBS: [(Knob, &[&str]); 5] = [
    (Knob::Safeguard, &["backoff", "breaker", "fallback", "failover", "retrydelay", "retryinterval", "retrywait"]),
    (Knob::Timeout, &["timeout", "deadline"]),
    (Knob::Retries, &["retry", "retries", "attempts"]),
    (Knob::Pool, &["pool", "maxconn", "maxopenconn", "connectionlimit", "concurrency"]),
    (Knob::Heap, &["heap", "xmx", "cachesize", "batchsize"]),
];

/// A setting with one of these in its name is about that, and bears only on a failure that names it too.
const OTHER_MATTERS: &str = "probe shutdown startup idle keepalive session login token lock build test progress \
    db database sql postgres mysql mongo redis cache kafka rabbit queue smtp mail ldap";

/// `line` is the failure as it was logged, and `host` whom it was calling.
pub fn bearing(change: &FieldChange, failure: Failure, line: &str, host: Option<&str>) -> Option<Bearing> {
    let holds = |value: &Option<String>| host.zip(value.as_ref()).is_some_and(|(host, value)| value.contains(host));
    if holds(&change.after) && !holds(&change.before) && change.before.is_some() {
        return Some(Bearing::Provokes);
    }
    let line = line.to_lowercase();
    let is_elsewhere = |word: &String| OTHER_MATTERS.split(' ').any(|each| each == word) && !line.contains(word);
    let knob = knob(change).filter(|knob| *knob == Knob::Heap || !words(&change.field).iter().any(is_elsewhere));
    let Some(knob) = knob else { return holds(&change.after).then_some(Bearing::Touches) };

    use {Failure::*, Ordering::*};
    let is_call = matches!(failure, TimedOut | Refused | Unreachable | ServerError | RateLimited);
    let is_crowded = matches!(failure, PoolExhausted | ConnectionsExhausted);
    match (knob, failure, direction(change)) {
        (.., Some(Equal)) => None,
        (Knob::Timeout, TimedOut, Some(Less)) | (Knob::Pool, PoolExhausted, Some(Less)) => Some(Bearing::Provokes),
        (Knob::Pool, ConnectionsExhausted | RateLimited, Some(Greater)) => Some(Bearing::Provokes),
        (Knob::Heap, OutOfMemory, _) => Some(Bearing::Touches),
        (Knob::Timeout, TimedOut | PoolExhausted, Some(Greater)) => Some(Bearing::Worsens),
        (Knob::Retries, _, Some(Greater)) if is_call || is_crowded => Some(Bearing::Worsens),
        (Knob::Pool, TimedOut, Some(Less)) => Some(Bearing::Worsens),
        (Knob::Timeout, TimedOut, None) => Some(Bearing::Touches),
        (Knob::Pool, _, None) if is_crowded => Some(Bearing::Touches),
        (Knob::Retries, _, None) | (Knob::Safeguard, ..) if is_call => Some(Bearing::Touches),
        _ => None,
    }
}

/// Waiting longer makes no call time out.
pub fn is_raised_timeout(change: &FieldChange) -> bool {
    knob(change) == Some(Knob::Timeout) && direction(change) == Some(Ordering::Greater)
}

/// The last part of a name says most: `pool.timeout` is a timeout, and `timeouts.read` is one too.
fn knob(change: &FieldChange) -> Option<Knob> {
    change.field.rsplit('.').find_map(|part| {
        let name = words(part).concat();
        KNOBS.iter().find(|(_, signs)| signs.iter().any(|sign| name.contains(sign))).map(|(knob, _)| *knob)
    })
}

/// In lower case, whether they were joined by signs or by capitals.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower = false;
    for character in name.chars() {
        spaced.extend((character.is_uppercase() && follows_lower).then_some(' '));
        follows_lower = character.is_lowercase();
        spaced.extend(character.to_lowercase());
    }
    spaced.split(|each: char| !each.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
}

fn direction(change: &FieldChange) -> Option<Ordering> {
    let (before, after) = (amount(change.before.as_ref()?)?, amount(change.after.as_ref()?)?);
    // Zero often means no limit at all.
    if before.0 == 0.0 && knob(change) != Some(Knob::Retries) || after.0 == 0.0 {
        return None;
    }
    match (seconds_in(&before.1), seconds_in(&after.1)) {
        _ if before.1 == after.1 => after.0.partial_cmp(&before.0),
        (Some(old), Some(new)) => (after.0 * new).partial_cmp(&(before.0 * old)),
        _ => None,
    }
}

/// A value's only number, and the text around it.
fn amount(value: &str) -> Option<(f64, String)> {
    let (lead, rest) = value.split_at_checked(value.find(|each: char| each.is_ascii_digit())?)?;
    let end = rest.find(|each: char| !each.is_ascii_digit() && !"._".contains(each)).unwrap_or(rest.len());
    let (number, unit) = rest.split_at_checked(end)?;
    let is_plain = !lead.ends_with('-') && !unit.contains(|each: char| each.is_ascii_digit());
    let around = format!("{lead}{unit}").replace(|each: char| !each.is_alphabetic(), "").to_lowercase();
    Some((number.replace('_', "").parse().ok().filter(|_| is_plain)?, around))
}

fn seconds_in(unit: &str) -> Option<f64> {
    match unit {
        "ms" | "timemillisecond" | "durationofmillis" => Some(0.001),
        "s" | "sec" | "seconds" | "timesecond" | "durationofseconds" => Some(1.0),
        "m" | "min" | "minutes" | "timeminute" | "durationofminutes" => Some(60.0),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Bearing::*;
    use super::*;

    #[test]
    fn a_setting_bears_on_a_failure_by_its_name_and_direction() {
        for (field, before, after, failure, expected) in [
            ("env CARRIER_TIMEOUT_MS", "2000", "30000", Failure::TimedOut, Some(Worsens)),
            ("carrier.readTimeout", "500ms", "2s", Failure::TimedOut, Some(Worsens)),
            ("Timeout", "5 * time.Second", "500 * time.Millisecond", Failure::TimedOut, Some(Provokes)),
            ("timeouts.read", "1m", "60s", Failure::TimedOut, None),
            ("timeout", "30", "0", Failure::TimedOut, Some(Touches)),
            ("timeout", "2", "30", Failure::BadCredentials, None),
            ("REDIS_TIMEOUT", "2", "30", Failure::TimedOut, None),
            ("readiness probe timeoutSeconds", "1", "5", Failure::TimedOut, None),
            ("max_retries", "0", "9", Failure::RateLimited, Some(Worsens)),
            ("max_retries", "9", "1", Failure::RateLimited, None),
            ("maximumPoolSize", "50", "5", Failure::PoolExhausted, Some(Provokes)),
            ("url", "https://old.example", "https://api.carrier.example", Failure::Tls, Some(Provokes)),
            ("color", "1", "2", Failure::TimedOut, None),
        ] {
            let (before, after) = (Some(before.into()), Some(after.into()));
            let change = FieldChange { field: field.into(), container: None, before, after };
            assert_eq!(bearing(&change, failure, "call failed", Some("api.carrier.example")), expected, "{change:?}");
        }
    }
}
