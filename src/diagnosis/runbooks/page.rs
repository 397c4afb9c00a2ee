//! A runbook's Markdown as steps, each with the headings above it and the code below it.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

#[derive(Debug, Default, PartialEq)]
pub struct Step {
    pub headings: Vec<String>,
    /// The paragraph that leads into its list, such as "If the disk is full:".
    pub lead: String,
    pub text: String,
    pub code: String,
}

pub fn steps(markdown: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut headings: Vec<(usize, String)> = Vec::new();
    let (mut text, mut lead, mut depth) = (String::new(), String::new(), 0_usize);
    for event in Parser::new(markdown) {
        let above = || headings.iter().map(|(_, heading)| heading.clone()).collect::<Vec<_>>();
        match event {
            Event::Text(part) | Event::Code(part) | Event::InlineHtml(part) => text.push_str(&part),
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            Event::End(TagEnd::Heading(level)) => {
                headings.retain(|(other, _)| *other < level as usize);
                headings.push((level as usize, std::mem::take(&mut text)));
            }
            Event::End(TagEnd::CodeBlock) => {
                let code = std::mem::take(&mut text);
                match steps.last_mut().filter(|step| step.headings == above()) {
                    Some(step) => step.code += &code,
                    None => steps.push(Step { headings: above(), code, ..Step::default() }),
                }
            }
            Event::Start(Tag::List(_) | Tag::CodeBlock(_))
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::List(_)) => {
                let text = std::mem::take(&mut text).trim().to_owned();
                if !text.is_empty() {
                    steps.push(Step { headings: above(), lead: lead.clone(), text, code: String::new() });
                }
                if matches!(event, Event::Start(Tag::List(_))) {
                    depth += 1;
                    let before = steps.last().filter(|step| step.text.ends_with(':') && step.headings == above());
                    lead = before.map_or(lead, |step| step.text.clone());
                } else if matches!(event, Event::End(TagEnd::List(_))) {
                    depth = depth.saturating_sub(1);
                    lead = if depth == 0 { String::new() } else { lead };
                }
            }
            _ => {}
        }
    }
    steps
}
