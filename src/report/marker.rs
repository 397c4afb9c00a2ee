//! The line that divides an answer into the message and the postmortem.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

pub const MARKER: &str = "===DRAFT POSTMORTEM===";

/// The marker as models write it: in any case, spaced out, emphasised or escaped.
static WRITTEN: LazyLock<Regex> = LazyLock::new(|| {
    let letters: Vec<String> = MARKER.chars().filter(char::is_ascii_alphabetic).map(String::from).collect();
    let rule = r"(?:\\?= ?){2,}";
    Regex::new(&format!(r"(?i-u)[*_]*{rule}[*_ \t]*{}[*_ \t]*{rule}[*_]*", letters.join("[ \t_-]*")))
        .expect("the pattern is valid")
});

/// The message, and the postmortem if there is one. The message is empty if the marker comes first.
pub(crate) fn split(answer: &str) -> (String, Option<String>) {
    let lines: Vec<&str> = answer.trim().lines().collect();
    let lines = unwrap_fences(&lines);
    let code = fenced_blocks(&lines);
    let mut code = code.iter().filter(|block| block.closed).peekable();

    let mut parts = Vec::new();
    let mut part = String::new();
    for (index, line) in lines.iter().enumerate() {
        while code.next_if(|block| block.lines.end <= index).is_some() {}
        let quoted = code.peek().is_some_and(|block| block.lines.contains(&index));
        let mut rest = *line;
        while let Some((before, after)) = divide(rest).filter(|_| !quoted) {
            parts.push(std::mem::take(&mut part) + before);
            rest = after;
        }
        part.extend([rest, "\n"]);
    }
    parts.push(part);

    let mut parts: Vec<&str> = parts.iter().map(|part| part.trim()).collect();
    // A model that opens with the marker and repeats it later has used the first as a frame.
    if parts.iter().filter(|part| !part.is_empty()).count() > 1 {
        parts.retain(|part| !part.is_empty());
    }
    let Some((message, rest)) = parts.split_first() else { return (String::new(), None) };
    let postmortem = rest.join("\n\n").trim().to_owned();
    ((*message).to_owned(), Some(postmortem).filter(|text| !text.is_empty()))
}

/// What stands before and after the marker, unless the line only quotes it or speaks of it.
fn divide(line: &str) -> Option<(&str, &str)> {
    let found = WRITTEN.find(line)?;
    let (before, after) = (line.get(..found.start())?, line.get(found.end()..)?);
    let is_decoration = |text: &str| text.chars().all(|each| each.is_whitespace() || "#*_`>-:".contains(each));
    if is_decoration(before) && is_decoration(after) {
        return Some(("", ""));
    }
    let is_quoted =
        before.trim_start().starts_with('>') || ['`', '"'].iter().any(|mark| before.matches(*mark).count() % 2 == 1);
    let is_mid_sentence = before.trim_end().ends_with(|last: char| last.is_alphanumeric() || "(,'“«".contains(last))
        && after.trim_start().starts_with(|next: char| next.is_lowercase() || ".,;?!)'”»".contains(next));
    (!is_quoted && !is_mid_sentence).then_some((if is_decoration(before) { "" } else { before }, after))
}

struct Block<'a> {
    /// Fences included.
    lines: Range<usize>,
    language: &'a str,
    closed: bool,
}

/// Takes away fences that wrap the answer, the marker or the postmortem, as opposed to quoting something.
fn unwrap_fences<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let is_markdown = |language: &str| ["markdown", "md"].contains(&language.to_ascii_lowercase().as_str());
    if let [first, inner @ .., last] = lines
        && let (Some((_, language)), Some((_, ""))) = (fence(first), fence(last))
    {
        let is_one_block = fenced_blocks(lines).first().is_some_and(|block| block.lines.end == lines.len());
        // A fence that names a language cannot close a block, so it opens one inside the wrapper.
        let nests = inner.iter().find_map(|line| fence(line)).is_some_and(|(_, language)| !language.is_empty());
        if is_markdown(language) || (is_one_block || nests) && inner.iter().any(|line| is_marker(line)) {
            return inner.to_vec();
        }
    }
    let mut kept: Vec<Option<&str>> = lines.iter().copied().map(Some).collect();
    for Block { lines: range, language, .. } in fenced_blocks(lines).into_iter().filter(|block| block.closed) {
        let mut inner = lines[range.start + 1..range.end - 1].iter().filter(|line| !line.trim().is_empty());
        let opens_with_marker = inner.next().is_some_and(|line| is_marker(line));
        let holds_the_draft =
            |next: &&str| range.end == lines.len() && (is_markdown(language) || next.starts_with('#'));
        if opens_with_marker && inner.next().is_none_or(holds_the_draft) {
            (kept[range.start], kept[range.end - 1]) = (None, None);
        }
    }
    kept.into_iter().flatten().collect()
}

fn is_marker(line: &str) -> bool {
    divide(line) == Some(("", ""))
}

fn fenced_blocks<'a>(lines: &[&'a str]) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    let mut fences = lines.iter().enumerate().filter_map(|(index, line)| Some((index, fence(line)?)));
    while let Some((start, (opening, language))) = fences.next() {
        let end = fences.find(|(_, (marks, language))| marks.starts_with(opening) && language.is_empty());
        blocks.push(Block {
            lines: start..end.map_or(lines.len(), |(end, _)| end + 1),
            language,
            closed: end.is_some(),
        });
    }
    blocks
}

/// A fence's marks, and the language it names.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| "`~".contains(*mark))?;
    let language = line.trim_start_matches(mark);
    let marks = line.strip_suffix(language)?;
    (marks.len() >= 3 && !language.contains('`')).then_some((marks, language.trim()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[track_caller]
    fn check(answer: &str, message: &str, postmortem: Option<&str>) {
        let written = |text: &str| text.replace('@', MARKER);
        assert_eq!(split(&written(answer)), (written(message), postmortem.map(written)));
    }

    const DECORATED: [&str; 11] = [
        MARKER,
        "**===DRAFT POSTMORTEM===**",
        "## ===DRAFT POSTMORTEM===",
        "  === DRAFT POSTMORTEM ===  ",
        "===draft postmortem===",
        "=====Draft Post-Mortem=====",
        "`===DRAFT POSTMORTEM===`",
        "=== **DRAFT POSTMORTEM** ===",
        r"\=\=\=DRAFT POSTMORTEM\=\=\=",
        "```===DRAFT POSTMORTEM===```",
        "```\n===DRAFT POSTMORTEM===\n```",
    ];

    #[test]
    fn no_marker_or_nothing_below_it_gives_no_postmortem() {
        check("cause\n## Draft postmortem\nlater", "cause\n## Draft postmortem\nlater", None);
        check("cause\n@\n", "cause", None);
        check("", "", None);
    }

    #[test]
    fn only_the_first_of_repeated_markers_divides() {
        check("cause\n@\n@\none\n@\ntwo\n@", "cause", Some("one\n\ntwo"));
        check("@\ncause\n@\ndraft", "cause", Some("draft"));
        check("@\ndraft", "", Some("draft"));
    }

    #[test]
    fn a_marker_may_share_its_line() {
        check("cause @ # Title\r\ndraft", "cause", Some("# Title\ndraft"));
    }

    #[test]
    fn a_wrapped_answer_or_draft_still_splits() {
        check("```\ncause\n@\ndraft\n```", "cause", Some("draft"));
        check("```markdown\ncause\n```\nlog\n```\n@\ndraft\n```", "cause\n```\nlog\n```", Some("draft"));
        check("```\ncause\n```sh\nls\n```\n@\ndraft\n```", "cause\n```sh\nls\n```", Some("draft"));
        check("cause\n```\n@\n# Draft\n```", "cause", Some("# Draft"));
        check("cause\n```\nnever closed\n@\ndraft", "cause\n```\nnever closed", Some("draft"));
    }

    #[test]
    fn a_quoted_marker_does_not_split() {
        for quoted in [
            "log:\n```\nbefore\n@\nafter\n```",
            "it logged `GET /@ 404`",
            "> GET /@ 404",
            "I will add the @ section if you ask. Next: fix it.",
            "A draft would follow the line @.",
            "```\nx\n@\n```\nso\n```\nls\n```",
        ] {
            check(quoted, quoted, None);
            check(&format!("{quoted}\n@\ndraft"), quoted, Some("draft"));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_decoration_gives_back_both_parts(
            message in "[a-zé][a-zé *#>\n]{0,60}[.]",
            draft in "[a-z#][a-zé *#>\n]{0,60}[.]",
            marker in prop::sample::select(&DECORATED[..]),
        ) {
            prop_assert_eq!(split(&format!("{message}\n{marker}\n{draft}")), (message, Some(draft)));
        }

        #[test]
        fn no_text_is_lost(pieces in prop::collection::vec(
            prop::sample::select(&["\n", "\n", "```", "~~~", "`", "> ", "**", "=", " ", "é", "1", "2", MARKER][..]), 0..40,
        )) {
            let answer = pieces.concat();
            let (message, postmortem) = split(&answer);
            let kept = |text: &str| text.lines().filter(|line| fence(line).is_none()).flat_map(str::chars)
                .filter(|each| "é12".contains(*each)).count();
            let all = message + &postmortem.unwrap_or_default();
            prop_assert!(all.chars().filter(|each| "é12".contains(*each)).count() >= kept(&answer));
        }
    }
}
