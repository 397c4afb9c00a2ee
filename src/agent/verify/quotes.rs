//! What an answer presents as quoted evidence, and whether the evidence holds it.

use super::passages::{Form, Passage};
use super::{citations, commands};

/// Texts to look quotes up in, whatever their spacing, case, quotation marks and escapes.
pub struct Corpus(Vec<String>);

impl Corpus {
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self(texts.into_iter().filter(|text| !text.is_empty()).map(normalize).collect())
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
}

fn normalize(text: &str) -> String {
    let kept = |each: &char| !each.is_whitespace() && !"\"'`‘’“”\\*".contains(*each);
    text.replace("\\n", "").replace("\\t", "").chars().filter(kept).flat_map(char::to_lowercase).collect()
}

/// The lines of the passage that claim to be evidence. Names, settings, advice and turns of phrase do not.
pub fn claimed<'a>(answer: &str, passage: &'a Passage) -> impl Iterator<Item = &'a str> {
    let is_cited = is_cited(answer, passage);
    let (applies, least_words) = match &passage.form {
        Form::Prose => (false, 0),
        Form::CodeBlock { language } => (["", "text", "txt", "log", "logs", "plaintext"].contains(&&**language), 3),
        Form::CodeSpan => (true, 3),
        Form::BlockQuote | Form::QuotationMarks => (true, 4),
    };
    let applies = applies && !is_advice_or_denial(answer.get(..passage.range.start).unwrap_or_default());
    let is_prose = !passage.is_code();
    passage.text.lines().filter(move |line| {
        let words = line.split_whitespace().filter(|word| word.chars().any(char::is_alphanumeric)).count();
        let is_quote = if reads_as_error(line) {
            words >= if is_cited { 2 } else { least_words } && (is_cited || !is_prose || line.contains(':'))
        } else {
            is_cited && words >= least_words
        };
        applies && is_quote && !commands::is_command(line)
    })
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

/// "Set it to `…`" and "there is no `…`" do not say that the evidence holds it.
fn is_advice_or_denial(before: &str) -> bool {
    const LAST: [&str; 22] = [
        "to", "set", "add", "use", "try", "for", "e.g", "like", "no", "not", "any", "nor", "without", "par", "ajouter",
        "ajoutez", "aucun", "aucune", "sans", "kein", "keine", "sin",
    ];
    const OPENING: [&str; 9] =
        ["next", "fix", "action", "actions", "mitigation", "correctif", "ensuite", "solution", "suggested"];
    let line = before.trim_end().lines().next_back().unwrap_or_default().to_lowercase();
    let mut words = line
        .split_whitespace()
        .map(|word| word.trim_matches(|each: char| !each.is_alphanumeric()))
        .filter(|word| !word.is_empty());
    let same_line = !before.trim_end_matches(' ').ends_with('\n') || line.ends_with(':');
    same_line
        && (words.clone().next_back().is_some_and(|word| LAST.contains(&word))
            || words.next().is_some_and(|word| OPENING.contains(&word)))
}
