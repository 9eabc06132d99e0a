//! The JSON events that agent programs print, and what they say to a person.

use serde_json::Value;

const FAILURE_LINES: usize = 10;

#[derive(Debug, PartialEq)]
pub enum Entry {
    Said(String),
    /// More of what was last said.
    SaidOn(String),
    /// A tool's name, and its command or path.
    Tool(String),
    ToolFailed(String),
    Error(String),
    Finished,
}

pub fn event(line: &str) -> Option<Value> {
    serde_json::from_str(line)
        .ok()
        .filter(|event: &Value| event["type"].is_string())
}

impl Entry {
    pub fn shown(&self) -> String {
        let indented = |text: &str, most| {
            text.trim()
                .lines()
                .take(most)
                .collect::<Vec<_>>()
                .join("\n    ")
        };
        match self {
            Self::Said(text) | Self::SaidOn(text) => text.trim_end().into(),
            Self::Tool(call) => format!("> {}", indented(call, usize::MAX)),
            Self::ToolFailed(output) => format!("  failed: {}", indented(output, FAILURE_LINES)),
            Self::Error(message) => format!("error: {}", indented(message, usize::MAX)),
            Self::Finished => "finished".into(),
        }
    }
}

/// The first of `places` that holds text.
pub fn text(value: &Value, places: &[&str]) -> String {
    places
        .iter()
        .find_map(|place| value.pointer(place)?.as_str())
        .unwrap_or_default()
        .into()
}

pub fn tool(name: &Value, input: &Value) -> Entry {
    let subject = text(
        input,
        &[
            "/file_path",
            "/filePath",
            "/command",
            "/pattern",
            "/dir_path",
            "/path",
            "/query",
        ],
    );
    Entry::Tool(format!("{} {subject}", text(name, &[""])))
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
