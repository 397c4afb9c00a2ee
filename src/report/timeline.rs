//! Takes a draft's own timeline out, so that the recorded one can stand in its place.

use std::sync::LazyLock;

use regex::Regex;

/// A draft is in the asker's language.
const NAMES: [&str; 11] = [
    "timeline",
    "chronolog",
    "cronolog",
    "línea de tiempo",
    "linha do tempo",
    "zeitlinie",
    "zeitleiste",
    "zeitlich",
    "хронолог",
    "时间线",
    "タイムライン",
];

/// What the lines under a timeline's title have been so far.
#[derive(Clone, Copy, PartialEq)]
enum Under {
    Entries,
    /// Other matter has begun, of which only what starts with a time is an entry.
    Prose,
}

/// What stands before and after the draft's timeline. Only its title and its entries are lost.
pub fn around_timeline(draft: &str) -> (String, String) {
    let (mut before, mut after) = (String::new(), None::<String>);
    let mut section: Option<(usize, Under)> = None;
    let (mut in_fence, mut was_dropped) = (false, false);
    for (index, line) in draft.split_inclusive('\n').enumerate() {
        let text = line.trim();
        in_fence ^= text.starts_with("```");
        let title = title(text).filter(|_| !in_fence);
        let own = title.filter(|(level, title)| {
            // The draft's own title may hold the word too.
            NAMES.iter().any(|name| title.to_lowercase().contains(name))
                && (*level > 1 || index > 0 || !title.contains(' '))
        });
        let is_dropped = match (own, section) {
            (Some((level, title)), _) => {
                let is_only_that = title.split(' ').count() <= 4
                    && !title.split(' ').any(|word| ["and", "&", "et", "und", "y"].contains(&word));
                section = Some((level, if is_only_that { Under::Entries } else { Under::Prose }));
                if is_only_that {
                    after.get_or_insert_default();
                }
                is_only_that
            }
            (None, None) => false,
            (None, Some((level, _))) if title.is_some_and(|(other, _)| other <= level) => {
                section = None;
                false
            }
            (None, Some(_)) if text.is_empty() => was_dropped,
            (None, Some((level, under))) => {
                let is_listed = ["- ", "* ", "+ ", "|"].iter().any(|mark| text.starts_with(mark))
                    || text.split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok());
                let is_entry = starts_with_time(text)
                    || under == Under::Entries && is_listed
                    || was_dropped && line.starts_with("  ") && !text.starts_with("```");
                section = Some((level, if is_entry { under } else { Under::Prose }));
                is_entry
            }
        };
        was_dropped = is_dropped;
        if !is_dropped {
            after.as_mut().unwrap_or(&mut before).push_str(line);
        }
    }
    (before, after.unwrap_or_default())
}

/// A heading with its level, or a label on a line of its own, which ranks below all headings.
fn title(line: &str) -> Option<(usize, &str)> {
    const LABEL: usize = 7;
    let text = line.trim_start_matches('#');
    let is_bold =
        line.strip_prefix("**").and_then(|rest| rest.split_once("**")).is_some_and(|(_, rest)| rest.len() <= 1);
    let level = match line.len() - text.len() {
        0 if (is_bold || line.ends_with(':') && line.starts_with(char::is_alphabetic)) && !starts_with_time(line) => {
            LABEL
        }
        0 => return None,
        level => level,
    };
    Some((level, text.trim_matches([' ', '*', ':'])))
}

fn starts_with_time(line: &str) -> bool {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:[0-9]+\. )?[-*+|`~\[ ]*(?:\p{L}{1,6} )?(?:[0-9-]{10}[ T])?[0-9]{1,2}[:h][0-9]{2}")
            .expect("the pattern is valid")
    });
    TIME.is_match(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_timelines_title_and_entries_are_lost() {
        for (draft, before, after) in [
            ("# PM: timeline and cause\n## Summary\n- a", "# PM: timeline and cause\n## Summary\n- a", ""),
            ("# PM\n## Timeline\n- 03:00 x\n  y\n- Later z\n\nActions:\n- fix", "# PM\n", "Actions:\n- fix"),
            ("# PM\n**Timeline**\n- 03:00 x\n\n**Root cause:** bad", "# PM\n", "**Root cause:** bad"),
            ("## Chronologie\n| Heure | Fait |\n|-|-|\nÀ 3h00, x\n## Suite\n- 04:00 y", "", "## Suite\n- 04:00 y"),
            ("## Summary and timeline\nIt broke.\n- **03:00** x\n", "## Summary and timeline\nIt broke.\n", ""),
        ] {
            assert_eq!(around_timeline(draft), (before.into(), after.into()));
        }
    }
}
