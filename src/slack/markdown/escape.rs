//! Makes words, code and plain text inert.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// What Slack might turn into a link: anything with a scheme, and anything shaped like a host name.
pub static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[a-zA-Z0-9+.-]*://\S*[^\s.,;:!?)'\x22]|(?:[a-zA-Z0-9_@-]+\.)+[a-zA-Z]{2,}(?:[a-zA-Z0-9/:?#-]\S*[^\s.,;:!?)'\x22]|[0-9])?",
    )
});
/// The start of a mention or link token, or a bare broadcast.
static LIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(<)([!@#]|[a-zA-Z]+:)|(@)(channel|here|everyone)"));
/// What Markdown would act on in running text. An underscore inside a word is safe, and stays readable unescaped.
static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[a-zA-Z0-9](?:_+[a-zA-Z0-9]+)+|[\\*`_<]|\]\(|~~~|&[#a-zA-Z0-9]+;"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Slack acts on its tokens even inside code, where entities would show. A zero-width space breaks them.
pub fn code(text: &str) -> Cow<'_, str> {
    LIVE.replace_all(text, "$1$3\u{200b}$2$4")
}

pub fn prose(text: &str) -> String {
    if text.chars().all(|each| each.is_alphanumeric() || each == ' ') {
        return text.into();
    }
    let escaped = MARKUP.replace_all(text, |found: &Captures| match &found[0] {
        "<" => "&lt;".into(),
        "](" => r"]\(".into(),
        "~~~" => "~\u{200b}~\u{200b}~\u{200b}".into(),
        word if word.starts_with(char::is_alphanumeric) => word.into(),
        markup => format!(r"\{markup}"),
    });
    code(&escaped).into_owned()
}

pub fn plain(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace("://", "[:]//")
}

/// The most bytes that this Markdown can take up in either of a message's two forms.
pub fn sent_size(markdown: &str) -> usize {
    markdown.len() + 4 * markdown.matches(['&', '<', '>']).count() + 2 * markdown.matches("://").count()
}
