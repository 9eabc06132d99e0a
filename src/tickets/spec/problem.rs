//! What makes a spec unreadable.

use std::fmt;

use super::document::{Document, Place};

/// Displays as `line N: message`.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub line: usize,
    pub message: String,
}

impl Problem {
    pub(super) fn at(index: usize, message: impl Into<String>) -> Self {
        Self {
            line: index + 1,
            message: message.into(),
        }
    }

    /// For a line that looks like `what` but was not read as one.
    pub(super) fn unread(document: &Document, index: usize, what: &str, form: &str) -> Self {
        let fix = match document.lines[index].place {
            _ if index >= document.end => format!(
                "close the code fence or comment of line {}",
                document.end + 1
            ),
            Place::Text => format!("write it as `{form}`"),
            Place::Wrapped => "close the backtick or `<` before it".to_owned(),
            _ => format!("write it as `{form}`, outside any table, quote, HTML or indented code"),
        };
        Self::at(
            index,
            format!("this looks like {what} but cannot be read as one; {fix}"),
        )
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}
