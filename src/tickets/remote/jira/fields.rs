//! Which of an issue's fields say what is wanted. Each site has its own. Pure.

use serde_json::Value;

use super::replies::{IssueReply, Parent};
use super::to_markdown;
use crate::tickets::pipeline::Id;

impl IssueReply {
    /// The description, and each further field under its name.
    pub fn text(&self) -> String {
        let mut text = to_markdown::of(&self.fields.description);
        for (name, more) in self.further_texts() {
            text += &format!("\n\n## {name}\n\n{more}");
        }
        text.trim().into()
    }

    /// Whether a change to the field of this name changes the ticket's text.
    pub fn is_read(&self, field: &str) -> bool {
        matches!(
            field,
            "summary" | "description" | "Parent" | "IssueParentAssociation"
        ) || self
            .further_texts()
            .any(|(name, _)| name.eq_ignore_ascii_case(field))
    }

    /// An epic is no part of its stories' text.
    pub fn parent_of_subtask(&self) -> Option<&Id> {
        let Parent { key } = self.fields.parent.as_ref()?;
        (self.fields.issuetype["subtask"] == true).then_some(key)
    }

    fn further_texts(&self) -> impl Iterator<Item = (&String, String)> {
        self.fields.others.iter().filter_map(|(id, value)| {
            let name = self
                .names
                .get(id)
                .filter(|_| id.starts_with("customfield_") || id == "environment")?;
            Some((
                name,
                text_of(name, value).filter(|text| !text.trim().is_empty())?,
            ))
        })
    }
}

/// Rich text is written for people. Of the short fields, most are ranks, addresses and other programs' data.
fn text_of(name: &str, value: &Value) -> Option<String> {
    let is_criteria =
        regex!(r"(?i)criteri|kriteri|critère|definition of done|checklist|expected|reproduce")
            .is_match(name);
    match value {
        // The text is committed.
        _ if regex!(r"(?i)internal|private|confidential|secret|password|credential")
            .is_match(name) =>
        {
            None
        }
        Value::Object(document) if document.get("type") == Some(&"doc".into()) => {
            Some(to_markdown::of(value))
        }
        Value::String(text) if is_criteria => Some(text.clone()),
        Value::Array(items) if is_criteria => {
            let texts = items.iter().filter_map(|item| {
                [item, &item["value"], &item["name"]]
                    .into_iter()
                    .find_map(Value::as_str)
            });
            Some(Vec::from_iter(texts.map(|text| format!("- {text}"))).join("\n"))
        }
        _ => None,
    }
}
