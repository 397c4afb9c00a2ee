//! A filter in LogsQL.

use crate::sources::http::escape::{go_string, regex_of};
use crate::sources::log_store::{Condition, Filter, Role, SEVERE_LEVELS, trouble_regex};

pub fn filters(filter: &Filter) -> String {
    let message = go_string(filter.fields.messages.first().map_or("_msg", String::as_str));
    // A plain phrase would match only whole words, in the same case.
    let matches = |field: &str, regex: &str| format!("{field}:~{}", go_string(&format!("(?i){regex}")));
    let all = |words: &[String]| words.iter().map(|word| format!("{message}:{}", go_string(word))).collect::<Vec<_>>();
    let of_role = |role| filter.fields.name(role).map(go_string);
    let either =
        |signs: &[Option<String>]| format!("({})", signs.iter().flatten().cloned().collect::<Vec<_>>().join(" OR "));

    let mut filters: Vec<_> = filter.conditions.iter().map(condition).collect();
    if let Some(regex) = filter.containing.as_deref().map(regex_of) {
        filters.push(either(&[
            Some(matches(&message, &regex)),
            of_role(Role::Error).map(|error| matches(&error, &regex)),
        ]));
    }
    if filter.only_trouble {
        let level = of_role(Role::Level).map(|level| matches(&level, &format!("^{SEVERE_LEVELS}")));
        filters.push(either(&[Some(matches(&message, &trouble_regex())), level]));
    }
    filters.extend(all(&filter.with_words));
    filters.extend(filter.without.iter().map(|words| format!("NOT ({})", all(words).join(" "))));
    filters.join(" ")
}

/// A field that is missing counts as empty.
fn condition(condition: &Condition) -> String {
    let is = |field: &str, value: &str| format!("{}:={}", go_string(field), go_string(value));
    match condition {
        Condition::Is(field, value) => is(field, value),
        Condition::IsOrLacks(field, value) => format!("({} OR {})", is(field, value), is(field, "")),
        Condition::Has(field) => format!("{}:*", go_string(field)),
        Condition::Lacks(field) => is(field, ""),
    }
}

pub fn names<'a>(fields: impl IntoIterator<Item = &'a str>) -> String {
    fields.into_iter().map(go_string).collect::<Vec<_>>().join(", ")
}
