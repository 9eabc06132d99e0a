//! Accounts on a hosted forge, and what has been learnt about them.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use anyhow::Result;
use reqwest::StatusCode;
use serde::Deserialize;

use crate::tickets::remote::http::{Failure, Http};

/// Gitea's stand-in for a deleted account.
const GHOST_ID: i64 = -1;
/// The account that the job token of Gitea's Actions writes as.
const ACTIONS_ID: i64 = -2;

#[derive(Deserialize)]
pub struct User {
    pub login: String,
    id: Option<i64>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind.as_deref() == Some("Bot") || self.id == Some(ACTIONS_ID)
    }

    /// `None` for a deleted account.
    pub fn name(user: &Option<Self>) -> Option<String> {
        user.as_ref()
            .filter(|user| user.id != Some(GHOST_ID))
            .map(|user| user.login.clone())
    }
}

#[derive(Deserialize)]
pub struct Access {
    permission: String,
}

impl Access {
    pub fn allows_pushing(&self) -> bool {
        allows_pushing(&self.permission)
    }
}

pub fn allows_pushing(permission: &str) -> bool {
    matches!(permission, "write" | "admin" | "owner")
}

#[derive(Default)]
pub struct Accounts {
    writers: RefCell<HashMap<String, bool>>,
    own_login: OnceCell<Option<String>>,
}

impl Accounts {
    /// Calls `ask` once for each user. If that fails, the answer is no.
    pub fn is_writer(&self, user: &str, ask: impl FnOnce() -> Result<bool>) -> bool {
        *self
            .writers
            .borrow_mut()
            .entry(user.to_owned())
            .or_insert_with(|| ask().unwrap_or(false))
    }

    /// `None` without a token, and for that of an App or of Actions, which may not ask for its name.
    pub fn own_login(&self, http: &Http) -> Result<Option<&str>> {
        if self.own_login.get().is_none() && http.token().is_some() {
            let login = match http.get::<User>(&http.url("user")) {
                Ok(user) => Some(user.login),
                Err(error) if Failure::is_refusal(&error, StatusCode::FORBIDDEN, "") => None,
                Err(error) => return Err(error),
            };
            self.own_login.get_or_init(|| login);
        }
        Ok(self.own_login.get().and_then(Option::as_deref))
    }
}
