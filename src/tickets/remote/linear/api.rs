//! Linear's GraphQL API: one request, a paged list, and what to do about a refusal.

use anyhow::Result;
use reqwest::{Method, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::sys::error::hinted;
use crate::tickets::remote::http::graphql::all_nodes;
use crate::tickets::remote::http::{self, Failure, Http};

const ADDRESS: &str = "https://api.linear.app/graphql";
const SET_KEY: &str = "set LINEAR_API_KEY to an API key from Linear's Settings > Security & access";

pub struct Api(Http);

impl Api {
    pub fn new(address: Option<&str>) -> Result<Self> {
        Http::of_tracker(
            address.unwrap_or(ADDRESS),
            "",
            http::token(&["LINEAR_API_KEY"]),
        )
        .map(Self)
    }

    pub fn url(&self) -> Url {
        if self.0.root().path() == "/" {
            self.0.url("graphql")
        } else {
            self.0.root().clone()
        }
    }

    pub fn require_key(&self) -> Result<()> {
        match self.0.token() {
            Some(key) if key.chars().all(|c| matches!(c, ' '..='~')) => Ok(()),
            Some(_) => Err(hinted(
                "the Linear key has characters in it that no key has",
                SET_KEY,
            )),
            None => Err(hinted("there is no key for Linear", SET_KEY)),
        }
    }

    /// The data at `pointer`. The request must do no harm if it arrives twice.
    pub fn ask<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: &Value,
        pointer: &str,
    ) -> Result<T> {
        self.require_key()?;
        let reply = self.0.update(
            Method::POST,
            &self.url(),
            &json!({"query": query, "variables": variables}),
        );
        self.0.read(
            &self.url(),
            self.data(reply, variables)?
                .pointer(pointer)
                .cloned()
                .unwrap_or_default(),
        )
    }

    /// Every node of the list at `pointer`. The query pages by `$after`.
    pub fn nodes<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: Value,
        pointer: &str,
    ) -> Result<Vec<T>> {
        all_nodes(&format!("Linear's {pointer}"), variables, |variables| {
            self.ask(query, variables, pointer)
        })
    }

    /// For something that must exist only once. `is_there` is asked after a lost reply.
    pub fn create(
        &self,
        mutation: &str,
        variables: &Value,
        is_there: impl Fn() -> Result<bool>,
    ) -> Result<()> {
        self.require_key()?;
        let request = json!({"query": mutation, "variables": variables});
        let reply = self.0.create(&self.url(), &request, || {
            Ok(is_there()?.then_some(Value::Null))
        });
        match self.data(reply, variables) {
            // A slow first request can land after the look, and Linear then refuses the second.
            Err(error) if !is_there().unwrap_or(false) => Err(error),
            _ => Ok(()),
        }
    }

    /// A refusal comes with status 200 or 400.
    fn data(&self, reply: Result<Value>, variables: &Value) -> Result<Value> {
        let (status, message) = match reply {
            Ok(reply) if reply["errors"].is_array() => (None, self.0.message(&reply.to_string())),
            Ok(reply) => return Ok(reply["data"].clone()),
            Err(error) => {
                error
                    .downcast::<Failure>()
                    .map(|failure| match failure.message.is_empty() {
                        true => (failure.status, failure.to_string()),
                        false => (failure.status, failure.message),
                    })?
            }
        };
        let says = |words| message.to_lowercase().contains(words);
        Err(match variables["issue"].as_str() {
            _ if status == Some(StatusCode::UNAUTHORIZED) || says("authenticat") => hinted(
                format!("Linear does not take the key: {message}"),
                format!("it is wrong or revoked; {SET_KEY}"),
            ),
            Some(issue) if says("entity not found") => hinted(
                format!("Linear has no issue {issue}, or the key may not see it"),
                "check the issue's key; if it was deleted, restore it and repeat the command",
            ),
            _ => hinted(
                format!("Linear refused a request: {message}"),
                "check `tracker.apiUrl`, and that the key may read and write in that team",
            ),
        })
    }
}
