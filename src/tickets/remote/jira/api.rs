//! Jira Cloud's REST API: the login, paging, and what to do about a refusal.

use std::cell::OnceCell;

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::{Method, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::sys::error::{WithHint, hinted};
use crate::tickets::remote::http::{self, Failure, Http, MAX_PAGES};

const SET_LOGIN: &str =
    "set JIRA_EMAIL to the account's address, and JIRA_API_TOKEN to its API token";
/// A token with scopes works only through this host, which has no pages.
const GATEWAY: &str = "api.atlassian.com";

pub struct Api {
    http: Http,
    own_account: OnceCell<String>,
}

impl Api {
    pub fn new(site: Option<&str>) -> Result<Self> {
        let site = site.ok_or_else(|| {
            hinted(
                "caf does not know where Jira is",
                "set `tracker.apiUrl` to the site, as in https://acme.atlassian.net",
            )
        })?;
        let login = http::token(&["JIRA_EMAIL"]).zip(http::token(&["JIRA_API_TOKEN"]));
        let login = login.map(|(email, token)| BASE64_STANDARD.encode(format!("{email}:{token}")));
        let site =
            regex!(r"/(rest/api(/\d)?|browse|jira/software|jira/core)(/.*)?$").replace(site, "");
        Ok(Self {
            http: Http::of_tracker(&site, "Basic ", login)?,
            own_account: OnceCell::new(),
        })
    }

    pub fn site(&self) -> &Url {
        self.http.root()
    }

    pub fn page_of(&self, issue: &str) -> Option<String> {
        (self.site().host_str() != Some(GATEWAY))
            .then(|| self.http.url(&format!("browse/{issue}")).into())
    }

    pub fn require_login(&self) -> Result<()> {
        self.http
            .token()
            .map(drop)
            .ok_or_else(|| hinted("there is no login for Jira", SET_LOGIN))
    }

    /// Comes before any other request: Jira can take a wrong login for a visitor's, who sees no issues.
    pub fn own_account(&self) -> Result<&str> {
        if self.own_account.get().is_none() {
            self.require_login()?;
            let url = self.url("myself", &[]);
            let me: Value = explained(self.http.get(&url), None)?;
            let account = self.http.read(&url, me["accountId"].clone())?;
            self.own_account.get_or_init(|| account);
        }
        Ok(self.own_account.get().map_or("", String::as_str))
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        self.own_account()?;
        explained(self.http.get(&self.url(path, query)), Some(path))
    }

    /// Every item under `field` of a list that is paged by `startAt`.
    pub fn list<T: DeserializeOwned>(&self, path: &str, field: &str) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..MAX_PAGES {
            let mut page: Value = self.get(
                path,
                &[("startAt", &items.len().to_string()), ("maxResults", "100")],
            )?;
            let more: Vec<T> = self.http.read(&self.url(path, &[]), page[field].take())?;
            let is_empty = more.is_empty();
            items.extend(more);
            if is_empty
                || page["total"]
                    .as_u64()
                    .is_some_and(|total| items.len() as u64 >= total)
            {
                return Ok(items);
            }
        }
        bail!("Jira's {path} has more than {MAX_PAGES} pages")
    }

    /// The keys of the issues that `jql` finds.
    pub fn search<T: DeserializeOwned>(&self, jql: &str) -> Result<Vec<T>> {
        let (mut keys, mut next) = (Vec::new(), None::<String>);
        for _ in 0..MAX_PAGES {
            let mut query = vec![("jql", jql), ("fields", "status"), ("maxResults", "100")];
            query.extend(next.as_deref().map(|token| ("nextPageToken", token)));
            let page: Value = self.get("search/jql", &query)?;
            keys.extend(
                page["issues"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|issue| issue["key"].clone()),
            );
            next = page["nextPageToken"].as_str().map(str::to_owned);
            if next.is_none() {
                return self.http.read(&self.url("search/jql", &[]), keys.into());
            }
        }
        bail!("Jira's search has more than {MAX_PAGES} pages")
    }

    /// A write that does no harm if it arrives twice.
    pub fn update(&self, path: &str, body: &Value) -> Result<()> {
        self.own_account()?;
        explained(
            self.http.update(Method::POST, &self.url(path, &[]), body),
            Some(path),
        )
        .map(drop)
    }

    /// For something that must exist only once. `is_there` is asked after a lost reply.
    pub fn create(
        &self,
        path: &str,
        body: &Value,
        is_there: impl Fn() -> Result<bool>,
    ) -> Result<()> {
        self.own_account()?;
        let find = || Ok(is_there()?.then_some(Value::Null));
        explained(
            self.http.create(&self.url(path, &[]), body, find),
            Some(path),
        )
        .map(drop)
    }

    fn url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.http.url(&format!("rest/api/3/{path}"));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }
}

/// `path` is `None` for the request that tries the login.
fn explained<T>(result: Result<T>, path: Option<&str>) -> Result<T> {
    let Some(status) = result
        .as_ref()
        .err()
        .and_then(|error| error.downcast_ref::<Failure>()?.status)
    else {
        return result;
    };
    let subject = path.map(|path| path.split('/').collect::<Vec<_>>());
    let lacks_scope = result
        .as_ref()
        .is_err_and(|error| Failure::is_refusal(error, StatusCode::UNAUTHORIZED, "scope"));
    match (status, subject.as_deref()) {
        _ if lacks_scope => result.hint(
            "make a token with the scopes read:jira-work, write:jira-work and read:jira-user",
        ),
        (StatusCode::UNAUTHORIZED, _) | (StatusCode::FORBIDDEN, None) => result.hint(format!(
            "the token is wrong or has expired; {SET_LOGIN}. \
             For a token with scopes, set `tracker.apiUrl` to https://{GATEWAY}/ex/jira/CLOUD_ID"
        )),
        (_, None) => result.hint("set `tracker.apiUrl` in caf.yaml to a Jira Cloud site"),
        (StatusCode::NOT_FOUND, Some(["issue", key, ..])) => Err(hinted(
            format!("Jira has no issue {key}, or the account may not see it"),
            "check the issue's key and the account's permissions; Jira cannot bring a deleted issue back",
        )),
        (StatusCode::NOT_FOUND, Some(["project", key, ..])) => Err(hinted(
            format!("Jira has no project {key}, or the account may not see it"),
            "correct `tracker.projects` in caf.yaml",
        )),
        (StatusCode::FORBIDDEN, _) => result
            .hint("let the account browse the project and its users, add comments and link issues"),
        _ => result.hint("check `tracker` in caf.yaml with `caf doctor`, then repeat the command"),
    }
}
