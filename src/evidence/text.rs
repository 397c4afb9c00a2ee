//! Small pieces of wording shared by everything that writes for people.

use jiff::{SignedDuration, Timestamp};

/// Outside text as a Markdown code span on one line, so that it stays text.
pub fn code(text: &str) -> String {
    format!("`{}`", one_line(text).replace('`', "'"))
}

/// Runs of white space and control characters become one space.
pub fn one_line(text: &str) -> String {
    let words = text.split(|each: char| each.is_whitespace() || each.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters, ending in an ellipsis if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let kept: String = text.chars().take(limit.saturating_sub(1)).collect();
    format!("{}…", kept.trim_end())
}

/// Like [`clip`], for text with code spans: one that is cut is closed again.
pub fn clip_markdown(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let kept = clip(text, limit.saturating_sub(1));
    if kept.matches('`').count() % 2 == 1 { kept + "`" } else { kept }
}

/// "1 pod", "3 pods".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b and c", "a, b, c and 2 more".
pub fn list(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > most {
        let more = items.len() - most;
        items.truncate(most);
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        None => String::new(),
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
    }
}

/// "20 s", "4 min", "3 h", "2 days".
pub fn duration(length: SignedDuration) -> String {
    match length.as_secs().unsigned_abs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7_200 => format!("{} min", (seconds + 30) / 60),
        seconds @ ..172_800 => format!("{} h", (seconds + 1_800) / 3_600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

/// "13:39 UTC", with the date if it is not the day of `now`.
pub fn clock(at: Timestamp, now: Timestamp) -> String {
    let same_day = at.as_second().div_euclid(86_400) == now.as_second().div_euclid(86_400);
    at.strftime(if same_day { "%H:%M UTC" } else { "%b %-d %H:%M UTC" }).to_string()
}
