//! GitLab. Its issues and merge requests are numbered apart, so each has a type of its own.

mod commits;
mod issues;
mod merge_requests;
mod notes;
mod quick_actions;

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::accounts::Accounts;
use super::advice::Advice;
use super::remote::Remote;
use crate::tickets::remote::http::{self, Http};

pub use issues::Issues;
pub use merge_requests::MergeRequests;

pub const PUBLIC_SITE: &str = "https://gitlab.com";
pub const API_PATH: &str = "/api/v4";
const SET_TOKEN: &str = "set GITLAB_TOKEN to an access token of a Developer, with the scope `api`";
const DEVELOPER: u32 = 30;
const IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub fn is_api(address: &str) -> bool {
    address.trim_end_matches('/').ends_with(API_PATH)
}

/// The project's path with all its groups. The server may be in a folder of its host.
pub fn project_of(remote: &Remote, api: &Url) -> String {
    let folder = api.path().trim_end_matches('/').trim_end_matches(API_PATH);
    let path = remote.path();
    let below = path
        .strip_prefix(&format!("{folder}/"))
        .filter(|_| remote.is_http());
    below.unwrap_or(path).trim_start_matches('/').into()
}

pub struct GitLab {
    http: Http,
    project: String,
    remote: Option<Remote>,
    accounts: Accounts,
}

#[derive(Serialize, Deserialize)]
struct User {
    id: u64,
    username: String,
}

impl User {
    /// The account of a project's or a group's token.
    fn is_bot(&self) -> bool {
        regex!(r"^(project|group)_\d+_bot").is_match(&self.username)
    }

    /// `None` for a deleted account, whose work goes to a stand-in.
    fn name(user: &Option<Self>) -> Option<String> {
        let name = user.as_ref().map(|user| user.username.clone());
        name.filter(|name| name != "ghost")
    }
}

#[derive(Deserialize)]
struct Member {
    access_level: u32,
    state: String,
}

impl GitLab {
    pub fn new(api: Url, project: String, remote: Option<Remote>) -> Self {
        Self {
            http: Http::of_forge(api, http::token(&["GITLAB_TOKEN"])),
            project,
            remote,
            accounts: Accounts::default(),
        }
    }

    fn url(&self, path: &str) -> Url {
        self.http
            .url(&format!("projects/{}/{path}", encoded(&self.project)))
    }

    fn list_url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.url(path);
        url.query_pairs_mut()
            .extend_pairs(query)
            .append_pair("per_page", "100");
        url
    }

    fn site(&self) -> &str {
        self.http
            .root()
            .as_str()
            .trim_end_matches('/')
            .trim_end_matches(API_PATH)
    }

    fn advice(&self) -> Advice<'_> {
        Advice {
            forge: "GitLab",
            set_token: SET_TOKEN,
            token: self.http.token(),
            repository: &self.project,
        }
    }

    fn read<T>(&self, result: Result<T>) -> Result<T> {
        self.advice().explained("read_api", result)
    }

    fn written<T>(&self, result: Result<T>) -> Result<T> {
        self.advice().explained("api", result)
    }

    /// A membership of a group above the project counts too.
    fn can_write(&self, name: &str) -> bool {
        self.accounts.is_writer(name, || {
            let mut url = self.http.url("users");
            url.query_pairs_mut().append_pair("username", name);
            let users: Vec<User> = self.http.get(&url)?;
            let Some(user) = users.iter().find(|user| user.username == name) else {
                return Ok(false);
            };
            let member: Member = self
                .http
                .get(&self.url(&format!("members/all/{}", user.id)))?;
            Ok(member.access_level >= DEVELOPER && member.state == "active")
        })
    }
}

fn encoded(name: &str) -> String {
    utf8_percent_encode(name, IN_A_NAME).to_string()
}

#[test]
fn a_project_keeps_its_groups_and_loses_the_servers_folder() {
    for (remote, api) in [
        ("git@gitlab.com:a/b/c.git", "https://gitlab.com/api/v4"),
        ("https://example.com/a/b/c", "https://example.com/api/v4/"),
        (
            "https://example.com/git/a/b/c.git",
            "https://example.com/git/api/v4",
        ),
        (
            "ssh://git@example.com:2222/a/b/c.git",
            "https://example.com/a/api/v4",
        ),
    ] {
        assert_eq!(
            project_of(&Remote::parse(remote).unwrap(), &api.parse().unwrap()),
            "a/b/c"
        );
    }
}
