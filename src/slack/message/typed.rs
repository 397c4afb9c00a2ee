//! Undoes what Slack does to typed text.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<([^<>|\s]+)(?:\|([^<>]*))?>").expect("the pattern is valid"));

/// Mentions of `bot` are left out.
pub fn as_typed(text: &str, bot: &str) -> String {
    let untokenised = TOKEN.replace_all(text, |token: &Captures| {
        let label = token.get(2).map(|label| label.as_str()).filter(|label| !label.is_empty());
        token_as_typed(&token[1], label, bot)
    });
    // The ampersand goes last, so that a typed "&lt;" survives.
    let decoded = untokenised.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    decoded.replace(['‘', '’'], "'").replace(['“', '”'], "\"").replace('\u{a0}', " ").trim().into()
}

fn token_as_typed(target: &str, label: Option<&str>, bot: &str) -> String {
    match (target.split_at_checked(1), label) {
        (Some(("@", user)), _) if user == bot => String::new(),
        (Some((sigil @ ("@" | "#"), _)), Some(name)) => format!("{sigil}{name}"),
        (Some(("!", _)), Some(label)) => label.into(),
        (Some(("!", group)), None) => format!("@{group}"),
        (_, None) => target.into(),
        (_, Some(label)) => {
            let added = target.strip_suffix(label);
            let was_autolinked = matches!(added, Some("" | "http://" | "https://" | "mailto:" | "tel:"));
            if was_autolinked { label.into() } else { format!("{label} ({target})") }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::as_typed;

    #[test]
    fn tokens_read_as_they_were_typed() {
        let cases = [
            ("<@UBOT> is <http://api.shop.io|api.shop.io> down?", "is api.shop.io down?"),
            ("<@UBOT|inquest>\u{a0}“cart” &amp; ‘db’ &gt; 5 &amp;lt;", "\"cart\" & 'db' > 5 &lt;"),
            ("<!here> <!subteam^S1|@sre> <@U2> <#C1|ops> <#C2|>", "@here @sre @U2 #ops #C2"),
            (
                "<https://a.io/?x=1&amp;y=2> <https://a.io/d|the graph>",
                "https://a.io/?x=1&y=2 the graph (https://a.io/d)",
            ),
            ("<mailto:a@b.io|a@b.io> a < b > c <é>", "a@b.io a < b > c é"),
        ];
        for (sent, typed) in cases {
            assert_eq!(as_typed(sent, "UBOT"), typed);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn escaping_is_undone_exactly(typed in "([<>&|@!#é ;]|amp|lt|gt|UBOT){0,30}") {
            let sent = typed.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            prop_assert_eq!(as_typed(&sent, "UBOT"), typed.trim());
        }
    }
}
