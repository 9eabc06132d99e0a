//! Errors state a fact; a hint names what to type or change next.

use std::fmt;

#[derive(Debug)]
struct Hinted {
    message: String,
    hint: String,
    /// It names a command, which is no help to someone who writes a comment.
    for_terminal: bool,
}

impl fmt::Display for Hinted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Hinted {}

pub fn hinted(message: impl fmt::Display, hint: impl fmt::Display) -> anyhow::Error {
    anyhow::Error::new(Hinted {
        message: message.to_string(),
        hint: hint.to_string(),
        for_terminal: false,
    })
}

pub fn hinted_for_terminal(message: impl fmt::Display, hint: impl fmt::Display) -> anyhow::Error {
    anyhow::Error::new(Hinted {
        message: message.to_string(),
        hint: hint.to_string(),
        for_terminal: true,
    })
}

pub fn hint_for_comment(error: &anyhow::Error) -> Option<&str> {
    error
        .downcast_ref::<Hinted>()
        .filter(|found| !found.for_terminal)
        .map(|found| found.hint.as_str())
}

pub fn hint_of(error: &anyhow::Error) -> Option<&str> {
    error
        .chain()
        .find_map(|cause| cause.downcast_ref::<Hinted>())
        .map(|found| found.hint.as_str())
}

pub trait WithHint<T> {
    /// Adds a hint, unless the error already has a more specific one.
    fn hint(self, hint: impl fmt::Display) -> anyhow::Result<T>;
}

impl<T, E: Into<anyhow::Error>> WithHint<T> for Result<T, E> {
    fn hint(self, hint: impl fmt::Display) -> anyhow::Result<T> {
        self.map_err(Into::into)
            .map_err(|error| match hint_of(&error) {
                Some(_) => error,
                None => hinted(format!("{error:#}"), hint),
            })
    }
}
