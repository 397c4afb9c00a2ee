//! Confluence's storage format as Markdown. It is read as XML, because an HTML parser drops the CDATA that holds code.

use quick_xml::Reader;
use quick_xml::escape::resolve_html5_entity;
use quick_xml::events::Event;

/// Deeper lists are indented no further.
const DEEPEST_LIST: usize = 6;

#[derive(Default)]
struct Page {
    text: String,
    lists: usize,
    /// Inside a macro's settings, or text that is struck out.
    hidden: usize,
    in_row: bool,
    code: Option<String>,
}

/// What comes before broken markup is kept.
pub fn markdown(storage: &str) -> String {
    let mut reader = Reader::from_str(storage);
    let config = reader.config_mut();
    (config.check_end_names, config.allow_unmatched_ends, config.allow_dangling_amp) = (false, true, true);
    let mut page = Page::default();
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => page.open(tag.name().0),
            Ok(Event::End(tag)) => page.close(tag.name().0),
            Ok(Event::Empty(tag)) if tag.name().0 == "br" => page.write("\n"),
            // A link to a page or a file holds its name only in an attribute.
            Ok(Event::Empty(tag)) => {
                let title = tag.try_get_attribute("ri:content-title").ok().flatten();
                title.iter().for_each(|title| page.write(&format!("{} ", title.value)));
            }
            Ok(Event::Text(text)) => page.write(&text),
            Ok(Event::CData(text)) => page.write(&text),
            Ok(Event::GeneralRef(entity)) => match entity.resolve_char_ref() {
                Ok(Some(character)) => page.write(character.encode_utf8(&mut [0; 4])),
                _ => page.write(resolve_html5_entity(&entity).unwrap_or(" ")),
            },
            Ok(Event::Eof) | Err(_) => return page.text.trim().into(),
            Ok(_) => {}
        }
    }
}

fn is_hidden(tag: &str) -> bool {
    matches!(tag, "ac:parameter" | "ac:task-id" | "ac:task-uuid" | "ac:task-status" | "ac:placeholder" | "s" | "del")
}

impl Page {
    fn open(&mut self, tag: &str) {
        match tag {
            _ if is_hidden(tag) => self.hidden += 1,
            "ac:plain-text-body" | "pre" => self.code = Some(String::new()),
            "ul" | "ol" | "ac:task-list" => self.lists += 1,
            "li" | "ac:task" => self.text += &format!("\n{}- ", indent(self.lists.saturating_sub(1))),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                let level = tag.trim_start_matches('h').parse().unwrap_or(1);
                self.text += &format!("\n\n{} ", "#".repeat(level));
            }
            "tr" => {
                self.text += "\n\n";
                self.in_row = true;
            }
            "p" if self.lists == 0 && !self.in_row => self.text += "\n\n",
            "code" if self.code.is_none() => self.write("`"),
            _ => {}
        }
    }

    fn close(&mut self, tag: &str) {
        match tag {
            _ if is_hidden(tag) => self.hidden = self.hidden.saturating_sub(1),
            "ac:plain-text-body" | "pre" => {
                let (code, indent) = (self.code.take().unwrap_or_default(), indent(self.lists));
                let fence = if code.contains("```") { "~~~~" } else { "```" };
                for line in [fence].into_iter().chain(code.trim_matches(['\n', '\r']).lines()).chain([fence, ""]) {
                    self.text += &format!("\n{indent}{line}");
                }
            }
            "ul" | "ol" | "ac:task-list" => {
                self.lists = self.lists.saturating_sub(1);
                self.text += "\n\n";
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => self.text += "\n",
            "td" | "th" => self.text += "; ",
            "tr" => self.in_row = false,
            "p" => self.write(" "),
            "code" if self.code.is_none() => self.write("`"),
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        match &mut self.code {
            _ if self.hidden > 0 => {}
            Some(code) => code.push_str(text),
            None => {
                for character in text.chars() {
                    if !character.is_whitespace() {
                        self.text.push(character);
                    } else if !self.text.ends_with([' ', '\n']) {
                        self.text.push(' ');
                    }
                }
            }
        }
    }
}

fn indent(lists: usize) -> String {
    "  ".repeat(lists.min(DEEPEST_LIST))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn code_macro(code: &str) -> String {
        let code = code.replace("]]>", "]]]]><![CDATA[>");
        format!(
            "<ac:structured-macro ac:name=\"code\"><ac:parameter ac:name=\"language\">bash</ac:parameter>\
             <ac:plain-text-body><![CDATA[{code}]]></ac:plain-text-body></ac:structured-macro>"
        )
    }

    #[test]
    fn structure_entities_and_commands_are_kept() {
        let storage = format!(
            "<h2>Fix &amp; verify</h2><ol><li><p>Don&rsquo;t&nbsp;wait, <s>reboot</s>run <code>a&lt;b</code>:</p>{}</li></ol>",
            code_macro("test [[ 1 ]]> out")
        );
        assert_eq!(
            markdown(&storage),
            "## Fix & verify\n\n- Don’t wait, run `a<b`: \n  ```\n  test [[ 1 ]]> out\n  ```"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_command_survives_whatever_markup_follows(code in r"([!-~é]|\]\]>){1,30}", after in "(<|>|/|&|;|ul|li|s|p|#x| ){0,20}") {
            let line = format!("\n{code}\n");
            prop_assert!(markdown(&(code_macro(&code) + &after)).contains(&line));
        }
    }
}
