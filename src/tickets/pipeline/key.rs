//! A ticket's name, which is also safe as a folder and in a branch name.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::sys::config::{BRANCH_PREFIX, LONGEST_KEY, TASKS_DIR, is_key};
use crate::sys::error::hinted;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Key(String);

impl Key {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        if is_key(text) {
            return Ok(Self(text.to_owned()));
        }
        let shown: String = text.chars().take(2 * LONGEST_KEY).collect();
        Err(hinted(
            format!("{shown:?} is not a ticket key"),
            format!(
                "use up to {LONGEST_KEY} letters, digits, `-` and `_`, such as SHOP-12 or fix-login"
            ),
        ))
    }

    pub fn of_branch(branch: &str) -> Option<Self> {
        Self::parse(branch.strip_prefix(BRANCH_PREFIX)?).ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn branch(&self) -> String {
        format!("{}{self}", BRANCH_PREFIX)
    }

    /// The task folder, from the repository root.
    pub fn dir(&self) -> String {
        format!("{}/{self}", TASKS_DIR)
    }

    pub fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.dir())
    }
}

impl TryFrom<String> for Key {
    type Error = anyhow::Error;

    fn try_from(text: String) -> anyhow::Result<Self> {
        Self::parse(&text)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}
