//! The Markdown of caf's own comments, as blocks of Atlassian's document format. Pure.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde_json::{Value, json};

pub fn of(markdown: &str) -> Vec<Value> {
    let mut writer = Writer::default();
    Parser::new(markdown).for_each(|event| writer.take(event));
    writer.blocks
}

#[derive(Default)]
struct Writer {
    blocks: Vec<Value>,
    /// Of the paragraph or code block that is being read.
    texts: Vec<Value>,
    marks: Vec<Value>,
    /// For each open list and item, the blocks that came before it.
    outer: Vec<Vec<Value>>,
}

impl Writer {
    fn take(&mut self, event: Event) {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.text(&text, self.marks.clone())
            }
            // Code may have no other style.
            Event::Code(code) => self.text(&code, vec![json!({"type": "code"})]),
            Event::SoftBreak | Event::HardBreak => self.texts.push(json!({"type": "hardBreak"})),
            Event::Start(Tag::Strong) => self.marks.push(json!({"type": "strong"})),
            Event::Start(Tag::Link { dest_url, .. }) => self
                .marks
                .push(json!({"type": "link", "attrs": {"href": &*dest_url}})),
            Event::End(TagEnd::Strong | TagEnd::Link) => drop(self.marks.pop()),
            Event::Start(Tag::List(_) | Tag::Item) => {
                self.end_text("paragraph");
                self.outer.push(std::mem::take(&mut self.blocks));
            }
            Event::End(end @ (TagEnd::List(_) | TagEnd::Item)) => {
                self.end_text("paragraph");
                let mut content =
                    std::mem::replace(&mut self.blocks, self.outer.pop().unwrap_or_default());
                if content.is_empty() {
                    content.push(json!({"type": "paragraph"}));
                }
                let kind = if end == TagEnd::Item {
                    "listItem"
                } else {
                    "bulletList"
                };
                self.blocks.push(json!({"type": kind, "content": content}));
            }
            Event::End(TagEnd::CodeBlock) => self.end_text("codeBlock"),
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock) => {
                self.end_text("paragraph")
            }
            _ => {}
        }
    }

    /// Jira refuses an empty text.
    fn text(&mut self, text: &str, marks: Vec<Value>) {
        self.texts.extend(match (text, marks.is_empty()) {
            ("", _) => None,
            (_, true) => Some(json!({"type": "text", "text": text})),
            (_, false) => Some(json!({"type": "text", "text": text, "marks": marks})),
        });
    }

    fn end_text(&mut self, kind: &str) {
        if !self.texts.is_empty() {
            self.blocks
                .push(json!({"type": kind, "content": std::mem::take(&mut self.texts)}));
        }
    }
}
