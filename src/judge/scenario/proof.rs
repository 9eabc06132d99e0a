//! What the judge is asked to prove.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::judge::languages::{of_file, split_titles};

/// By criterion id, the tests that the change's author names for proofs that name none.
pub type ChosenTests = BTreeMap<String, Vec<TestRef>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Criterion {
    /// Normalised: `AC-1`, `AC-7b`.
    pub id: String,
    pub line: usize,
    /// Without the id and the proof.
    pub text: String,
    /// Empty if there is no `Verify:`.
    pub proofs: Vec<Proof>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    /// `None` if the spec names no file.
    Test(Option<TestRef>),
    Command {
        line: String,
        expect: Expectation,
    },
    Manual(String),
    /// Prose, or a command with a placeholder.
    Prose(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestRef {
    pub path: String,
    pub name: Option<String>,
}

impl TestRef {
    pub fn file(path: &str) -> Self {
        Self {
            path: path.into(),
            name: None,
        }
    }

    /// Empty for a whole file.
    pub fn titles(&self) -> Vec<String> {
        let Some(name) = &self.name else {
            return Vec::new();
        };
        of_file(&self.path)
            .map_or_else(|| split_titles(name), |language| language.test_titles(name))
    }

    /// The path from the repository root, with no `.` or `..`. Refuses what could be an option or lead outside.
    pub fn checked_path(&self) -> Result<String, String> {
        let refused = |why: &str| {
            Err(format!(
                "not allowed: the test path `{}` {why}",
                self.path.escape_debug()
            ))
        };
        let parts: Vec<_> = self
            .path
            .split('/')
            .filter(|part| !matches!(*part, "" | "."))
            .collect();
        if self.path.starts_with(['/', '~']) || parts.contains(&"..") {
            return refused("must stay inside the repository, counted from its root");
        }
        if parts.is_empty() || self.path.contains(char::is_control) {
            return refused("is not a file name");
        }
        // A runner may be started in any folder along the path. To pytest, `@file` is a list of options.
        if parts.iter().any(|part| part.starts_with('-')) || parts[0].starts_with('@') {
            return refused("could be read as an option");
        }
        match &self.name {
            Some(name) if name.starts_with(['-', '@']) || name.contains(char::is_control) => {
                Err(format!(
                    "not allowed: the test name `{}` could be read as an option",
                    name.escape_debug()
                ))
            }
            _ => Ok(parts.join("/")),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expectation {
    /// As stated. `None` means 0.
    pub exit: Option<i32>,
    pub output: Vec<OutputCheck>,
    /// What is left over, which caf cannot check.
    pub prose: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OutputCheck {
    Contains(String),
    /// A valid regular expression.
    Matches(String),
    Equals(String),
    Empty,
}
