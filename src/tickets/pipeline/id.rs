//! The name that a tracker or a code host gives an issue, a pull request or a comment: `42`, or `ENG-12`.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::sys::config::is_key;

/// Only its own service knows what it means. It is safe in a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct Id(Spelling);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
enum Spelling {
    Number(u64),
    Text(String),
}

impl Id {
    /// A forge counts reviews apart from comments.
    pub fn of_review(number: u64) -> Self {
        Self(Spelling::Text(format!("review-{number}")))
    }

    /// An issue as a person names it: `42`, `#42` or `eng-12`.
    pub fn of_issue(text: &str) -> Result<Self, String> {
        match text.trim_start_matches('#').parse::<u64>() {
            Ok(number) => Ok(number.into()),
            Err(_) if is_key(text) && regex!(r"^\w+-[0-9]+$").is_match(text) => {
                Ok(Self(Spelling::Text(text.to_uppercase())))
            }
            Err(_) => Err("it is neither a number such as 42 nor a key such as ENG-12".into()),
        }
    }

    /// `ENG` for the issue `ENG-12`, which is in Linear or Jira. `None` for the forge's issues.
    pub fn project(&self) -> Option<&str> {
        match &self.0 {
            Spelling::Text(key) => Some(key.rsplit_once('-').map_or(key, |(project, _)| project)),
            Spelling::Number(_) => None,
        }
    }

    pub fn is_in_tracker(&self) -> bool {
        self.project().is_some()
    }
}

impl From<u64> for Id {
    fn from(number: u64) -> Self {
        Self(Spelling::Number(number))
    }
}

impl TryFrom<serde_json::Value> for Id {
    type Error = String;

    /// As the key of a map, a number is stored as text.
    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        match (
            value.as_u64().or_else(|| value.as_str()?.parse().ok()),
            value.as_str(),
        ) {
            (Some(number), _) => Ok(number.into()),
            (None, Some(text)) if is_key(text) => Ok(Self(Spelling::Text(text.to_owned()))),
            _ => Err(format!("{value} is not an id")),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Spelling::Number(number) => number.fmt(f),
            Spelling::Text(text) => text.fmt(f),
        }
    }
}

#[test]
fn an_id_is_stored_as_its_service_spells_it_and_cannot_leave_a_path() {
    let stored = r#"{"7":42,"a1-b2":"ENG-12"}"#;
    let ids: std::collections::BTreeMap<Id, Id> = serde_json::from_str(stored).unwrap();
    assert_eq!(
        (
            &ids[&7.into()],
            serde_json::to_string(&ids).unwrap().as_str()
        ),
        (&42.into(), stored)
    );
    assert!(serde_json::from_str::<Id>(r#""../pulls/1""#).is_err());
}
