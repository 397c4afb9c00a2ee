//! A filter in LogQL.

use crate::sources::http::escape::{go_string, regex_of};
use crate::sources::log_store::{Condition, Filter, trouble_regex};

pub fn lines(filter: &Filter) -> String {
    let in_any_case = |regex: &str| format!("|~ {}", go_string(&format!("(?i){regex}")));
    let matchers: Vec<_> = filter.conditions.iter().map(matcher).collect();
    let mut stages = vec![format!("{{{}}}", matchers.join(", "))];
    stages.extend(filter.containing.as_deref().map(|text| in_any_case(&regex_of(text))));
    stages.extend(filter.with_words.iter().map(|word| format!("|= {}", go_string(word))));
    stages.extend(filter.only_trouble.then(|| in_any_case(&trouble_regex())));
    stages.extend(filter.without.iter().map(|words| format!("!~ {}", go_string(&format!("(?s){}", words.join(".*"))))));
    stages.join(" ")
}

fn matcher(condition: &Condition) -> String {
    match condition {
        Condition::Is(label, value) => format!("{label}={}", go_string(value)),
        Condition::IsOrLacks(label, value) => format!("{label}=~{}", go_string(&format!("{}|", regex_of(value)))),
        Condition::Has(label) => format!(r#"{label}=~".+""#),
        Condition::Lacks(label) => format!(r#"{label}="""#),
    }
}
