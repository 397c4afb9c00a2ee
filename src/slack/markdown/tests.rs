use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

use super::{first_part, linked_parts, parts};

fn shown(markdown: &str) -> String {
    first_part(markdown, 3_400).0
}

#[test]
fn an_ordinary_answer_is_unchanged() {
    let answer = "🔴 **Hypothesis: `web` in `shop` crash-loops**\n`nginx: [emerg] bad \"x_y\" in /etc/a.conf:7` [E2]\n\
                  See [E1]: max_connections is 5 > 4 & *rising*, e.g. at 13:39 (v1.2.3)\n\n\
                  1. first\n   - inner\n2. second\n\n> quoted\n\n```\nkubectl get pods <<EOF\n\ncurl http://a.io\n```";
    assert_eq!(shown(answer), answer);
}

#[test]
fn only_an_address_that_code_built_stays_a_link() {
    let shown = linked_parts(
        "[Shop @here](https://g.io/d/a?b=1&c=2) [x](https://g.io/d/a?k=1)",
        &["https://g.io/d/a?b=1&c=2".into()],
        3_400,
    );
    assert_eq!(shown[0].0, "[Shop here](https://g.io/d/a?b=1&c=2) x (`https://g.io/d/a?k=1`)");
}

#[test]
fn nothing_is_left_live() {
    let cases = [
        ("## Cause\nrestart <pod>", "**Cause**\n\nrestart &lt;pod>"),
        ("hi <!channel> <@U1> @here", "hi &lt;!channel> &lt;@U1> @\u{200b}here"),
        ("`<!here> <http://a.io|x>`", "`<\u{200b}!here> <\u{200b}http://a.io|x>`"),
        ("see https://a.io/?k=1, or leak.a.io.", "see `https://a.io/?k=1`, or `leak.a.io`."),
        ("[docs](https://a.io) ![x](https://a.io/p)", "docs (`https://a.io`) x (`https://a.io/p`)"),
        ("<https://a.io> http&#58;//a&#46;io", "`https://a.io` `http://a.io`"),
    ];
    for (markdown, expected) in cases {
        assert_eq!(shown(markdown), expected);
    }
}

#[test]
fn plain_text_has_no_markup_and_no_links() {
    let part = first_part("**Cause:** `a<b` at https://a.io\n\n- one\n- two", 3_400);
    assert_eq!(part.plain(), "Cause: a&lt;b at https[:]//a.io\n- one\n- two");
}

#[test]
fn a_long_code_block_is_reopened_and_loses_no_line() {
    let lines: Vec<String> = (0..500).map(|number| format!("line {number} <é>")).collect();
    let parts = parts(&format!("```\n{}\n```", lines.join("\n")), 500);
    let inside = parts.iter().map(|part| part.0.strip_prefix("```\n").unwrap().strip_suffix("\n```").unwrap());
    assert_eq!(inside.collect::<Vec<_>>().join("\n"), lines.join("\n"));
}

const HOSTILE: &str = "(\\[|\\]|\\(|\\)|\\]\\(|\\]: |!|`|``|```|~~~|\\\\|\\*|_|<|>|&|&#60;|&#10;|&#96;|\n|\n\n|\r| |    |- |1\\. |# |\
                       <!channel>|<@U1>|<a>|http://|evil\\.io|/x|é|word|<{60}){0,80}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_input_gives_a_ping_a_link_or_an_oversized_part(markdown in HOSTILE) {
        for part in parts(&markdown, 500) {
            let plain = part.plain();
            prop_assert!(part.0.len() <= 500 && plain.len() <= 500, "{part:?}");
            prop_assert!(!part.0.contains("<!") && !part.0.contains("<@") && !part.0.contains("<http:"), "{part:?}");
            prop_assert!(!plain.contains('<') && !plain.contains("://"), "{part:?}");
            let mut in_code = false;
            for event in TextMergeStream::new(Parser::new(&part.0)) {
                match event {
                    Event::Start(Tag::CodeBlock(_)) => in_code = true,
                    Event::End(TagEnd::CodeBlock) => in_code = false,
                    Event::Text(text) if !in_code => prop_assert!(!text.contains("evil.io"), "{part:?}"),
                    Event::Start(Tag::Link { .. } | Tag::Image { .. }) | Event::Html(_) | Event::InlineHtml(_) => {
                        prop_assert!(false, "{part:?}");
                    }
                    _ => {}
                }
            }
        }
    }

    #[test]
    fn splitting_keeps_every_word(words in prop::collection::vec("([a-zé]{1,12} ){1,90}\n?|[a-z]{600} ", 1..8)) {
        let markdown = words.concat();
        let kept: String = parts(&markdown, 500).iter().flat_map(|part| part.0.split_whitespace()).collect();
        prop_assert_eq!(kept, markdown.split_whitespace().collect::<String>());
    }
}
