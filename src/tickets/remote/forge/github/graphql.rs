//! GitHub's GraphQL API, for what REST cannot do.

use anyhow::{Context, Result};
use reqwest::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{GitHub, SERVER_API_PATH};
use crate::sys::error::hinted;
use crate::tickets::pipeline::Id;
use crate::tickets::remote::http::graphql::{Page, all_nodes};

/// Selected as `{ __typename login }`.
#[derive(Deserialize)]
pub(super) struct Actor {
    #[serde(rename = "__typename")]
    kind: String,
    login: String,
}

impl Actor {
    /// As REST spells it. Without the suffix, an App could pass for the person of the same name.
    pub(super) fn login(self) -> String {
        if self.kind == "Bot" {
            format!("{}[bot]", self.login)
        } else {
            self.login
        }
    }
}

impl GitHub {
    /// Gives the data, or GraphQL's refusal, which comes with status 200.
    pub(super) fn graphql(&self, query: &str, variables: &Value) -> Result<Result<Value, String>> {
        let mut url = self.http.url("graphql");
        url.set_path(
            &url.path()
                .replace(&format!("{SERVER_API_PATH}/graphql"), "/api/graphql"),
        );
        let reply = self.http.update(
            Method::POST,
            &url,
            &json!({"query": query, "variables": variables}),
        )?;
        Ok(if reply["errors"].is_array() {
            Err(self.http.message(&reply.to_string()))
        } else {
            Ok(reply["data"].clone())
        })
    }

    /// Every node of the list at `pointer` in the data. The query pages by `$after`.
    pub(super) fn nodes<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: Value,
        pointer: &str,
    ) -> Result<Vec<T>> {
        all_nodes(&format!("GitHub's {pointer}"), variables, |variables| {
            let data = self.graphql(query, variables)?.map_err(|refusal| {
                hinted(
                    format!("GitHub refused a query about {}: {refusal}", self.repository),
                    "check that the token has `issues: read` and `pull-requests: read`, then repeat the command",
                )
            })?;
            Page::deserialize(data.pointer(pointer).unwrap_or(&Value::Null))
                .with_context(|| format!("GitHub's {pointer} is not what caf expects"))
        })
    }

    /// The variables that name an issue or a pull request.
    pub(super) fn numbered(&self, number: &Id) -> Value {
        let (owner, name) = self.repository.split_once('/').unwrap_or_default();
        json!({"owner": owner, "name": name, "number": number})
    }
}
