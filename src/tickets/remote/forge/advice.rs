//! What to tell a person when a hosted forge says no.

use anyhow::Result;
use reqwest::StatusCode;

use crate::sys::error::{WithHint, hinted};
use crate::tickets::remote::http::Failure;

pub struct Advice<'a> {
    pub forge: &'a str,
    /// How to give caf a token.
    pub set_token: &'a str,
    pub token: Option<&'a str>,
    pub repository: &'a str,
}

impl Advice<'_> {
    pub fn require_token(&self) -> Result<()> {
        let Self {
            forge,
            set_token,
            token,
            repository,
        } = *self;
        match token {
            Some(token) if token.chars().all(|c| c.is_ascii_graphic()) => Ok(()),
            Some(_) => Err(hinted(
                format!("the {forge} token has characters in it that no token has"),
                set_token,
            )),
            None => Err(hinted(
                format!("there is no token to publish to {repository} on {forge} with"),
                format!(
                    "{set_token}; or set `forge.kind: local` in caf.yaml to print the pull request instead"
                ),
            )),
        }
    }

    /// Adds what to do about a refusal. `needs` is the permission that the request takes.
    pub fn explained<T>(&self, needs: &str, result: Result<T>) -> Result<T> {
        let Self {
            forge,
            set_token,
            token,
            repository,
        } = *self;
        let status = result
            .as_ref()
            .err()
            .and_then(|error| error.downcast_ref::<Failure>()?.status);
        let hint = match status {
            None => return result,
            Some(status) if status.is_redirection() => {
                "set `forge.apiUrl` in caf.yaml to the new address".to_owned()
            }
            Some(StatusCode::UNAUTHORIZED) => {
                format!("the token is wrong or has expired; {set_token}")
            }
            Some(_) if token.is_none() => format!("if {repository} is private, {set_token}"),
            Some(StatusCode::FORBIDDEN) => format!("give the token `{needs}` on {repository}"),
            Some(StatusCode::NOT_FOUND | StatusCode::GONE) => {
                format!(
                    "check that it exists in {repository}, and that the token has `{needs}` there"
                )
            }
            Some(_) => format!("put that right on {forge}, then repeat the command"),
        };
        result.hint(hint)
    }
}

pub fn left_closed(pull_url: &str) -> anyhow::Error {
    hinted(
        format!("{pull_url} is closed, so caf leaves it as it is"),
        "reopen it, or start the issue again with `caf run --issue N`",
    )
}
