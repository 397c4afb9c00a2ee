//! What an answer presents as quoted evidence, and whether the evidence holds it.

use super::lead::{self, Lead};
use super::passages::{Form, Passage};
use super::{citations, commands};

/// Texts to look quotes up in, whatever their spacing, case, quotation marks and escapes.
pub struct Corpus(Vec<String>);

impl Corpus {
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(texts.into_iter().filter(|text| !text.as_ref().is_empty()).map(|text| normalize(text.as_ref())).collect())
    }

    /// The pieces between elisions must all be in one text, in order.
    pub fn holds(&self, quote: &str) -> bool {
        let quote = normalize(quote).replace("...", "…");
        let pieces: Vec<&str> =
            quote.split('…').map(|piece| piece.trim_matches(|each: char| each.is_ascii_punctuation())).collect();
        let holds_all =
            |text: &String| pieces.iter().try_fold(&**text, |rest, piece| Some(rest.split_once(piece)?.1)).is_some();
        self.0.iter().any(holds_all)
    }

    /// A short reading such as `0/1 ready` may leave words out without saying so.
    pub fn holds_reading(&self, quote: &str) -> bool {
        let words: Vec<&str> = quote.split_whitespace().collect();
        words.len() <= 3 && quote.contains(|each: char| each.is_ascii_digit()) && self.holds(&words.join("…"))
    }
}

fn normalize(text: &str) -> String {
    let kept = |each: &char| !each.is_whitespace() && !"\"'`‘’“”\\*".contains(*each);
    text.replace("\\n", "").replace("\\t", "").chars().filter(kept).flat_map(char::to_lowercase).collect()
}

/// The lines of the passage that claim to be evidence. Names, settings, advice and turns of phrase do not.
pub fn claimed<'a>(answer: &str, passage: &'a Passage, lead: &Lead) -> impl Iterator<Item = &'a str> {
    const PLAIN: [&str; 6] = ["", "text", "txt", "log", "logs", "plaintext"];
    const OUTPUT: [&str; 6] = ["json", "jsonl", "console", "shell-session", "output", "logfmt"];
    let (is_cited, is_reported, applies) = (is_cited(answer, passage), lead.reports(), !lead.claims_nothing());
    let is_phrase =
        lead.coins_a_phrase() && !lead::is_named_as_output(answer.get(passage.range.end..).unwrap_or_default());
    let is_introduced = is_cited && lead.introduces();
    passage.text.lines().filter(move |line| {
        let (words, is_error) = (count_words(line), reads_as_error(line));
        let is_output = words >= 2 && (is_reported || is_error && is_cited);
        let is_quote = match &passage.form {
            Form::Prose => false,
            Form::CodeBlock { language } if OUTPUT.contains(&&**language) => is_output,
            Form::CodeBlock { language } if !PLAIN.contains(&&**language) => is_reported && is_error,
            Form::CodeBlock { .. } | Form::CodeSpan => {
                is_output
                    || words >= 3 && (is_error || is_cited && !has_flags(line))
                    || (is_cited || is_reported) && is_failure_reason(line)
            }
            Form::BlockQuote => is_output || words >= 4 && (is_cited || is_error && line.contains(':')),
            Form::QuotationMarks => {
                (is_output || words >= 3 && is_introduced) && !is_phrase || words >= 4 && is_error && line.contains(':')
            }
        };
        applies && is_quote && !commands::is_command(line)
    })
}

/// The lines that say enough to count as a citation, if the evidence holds them.
pub fn telling(passage: &Passage) -> impl Iterator<Item = &str> {
    let lines = passage.text.lines().filter(|_| passage.form != Form::Prose);
    lines.filter(|line| count_words(line) >= if reads_as_error(line) { 2 } else { 3 } && !commands::is_command(line))
}

fn count_words(line: &str) -> usize {
    line.split([' ', '\t', '"']).filter(|word| word.chars().any(char::is_alphanumeric)).count()
}

/// As any program's command line has.
fn has_flags(line: &str) -> bool {
    line.split(' ').skip(1).any(|word| word.len() > 1 && word.starts_with('-'))
}

/// One word such as `OOMKilled` or `ImagePullBackOff`.
fn is_failure_reason(word: &str) -> bool {
    const PARTS: [&str; 9] =
        ["Killed", "BackOff", "Err", "Evicted", "Failed", "Exceeded", "Exception", "Unschedulable", "NotReady"];
    word.starts_with(char::is_uppercase)
        && word.chars().all(char::is_alphabetic)
        && PARTS.iter().any(|part| word.contains(part))
}

/// Whether a citation stands in the passage's sentence, or beside its block.
pub fn is_cited(answer: &str, passage: &Passage) -> bool {
    let (before, after) =
        (answer.get(..passage.range.start).unwrap_or_default(), answer.get(passage.range.end..).unwrap_or_default());
    let beside = match passage.form {
        Form::CodeBlock { .. } | Form::BlockQuote => {
            let own = answer.get(passage.range.clone()).filter(|_| !passage.is_code());
            let next = after.trim_start().lines().next().filter(|line| line.starts_with(['[', '(', '—']));
            [before.trim_end().lines().next_back(), own, next]
        }
        _ => [
            before.rsplit('\n').next().and_then(|line| line.rsplit(". ").next()),
            after.split('\n').next().and_then(|line| line.split(". ").next()),
            after.strip_prefix(". [").and_then(|_| after.split_inclusive(']').next()),
        ],
    };
    beside.into_iter().flatten().any(citations::has_any)
}

fn reads_as_error(text: &str) -> bool {
    const SIGNS: [&str; 12] = [
        "error",
        "fatal",
        "panic",
        "exception",
        "failed",
        "emerg",
        "refused",
        "denied",
        "timed out",
        "killed",
        "not found",
        "out of memory",
    ];
    let text = text.to_lowercase();
    SIGNS.iter().any(|sign| text.contains(sign))
}
