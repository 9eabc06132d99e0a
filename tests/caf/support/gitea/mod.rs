//! A repository on a real Gitea. Every event is the payload that Gitea sent to a webhook.

mod runner;
mod server;

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, COOKIE, SET_COOKIE};
use serde_json::{Value, json};
use tiny_http::{Response, Server};

use super::jobs::{Actions, Event};
use super::story::{People, Person, Pull};
use super::{Project, TITLE};
pub use server::Gitea;
use server::PASSWORD;

pub const MAINTAINER: &str = "maintainer";
pub const OUTSIDER: &str = "outsider";
/// Opens the issues, and may only read.
pub const AUTHOR: &str = "author";
pub const CAF: &str = "caf";
pub const USERS: [&str; 4] = [MAINTAINER, OUTSIDER, AUTHOR, CAF];

/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Repository<'a> {
    gitea: &'a Gitea,
    pub actions: Actions<'a>,
    webhook: Server,
}

impl<'a> Repository<'a> {
    /// `name` is `owner/name`, where the owner is the maintainer or an organisation of theirs.
    /// It is public, holds `project`'s `main`, and lets `CAF` write.
    pub fn create(gitea: &'a Gitea, project: &'a Project, name: &str) -> Self {
        let (owner, short_name) = name.split_once('/').unwrap();
        let home = if owner == MAINTAINER {
            "user".to_owned()
        } else {
            format!("orgs/{owner}")
        };
        gitea.call(
            MAINTAINER,
            &format!("POST {home}/repos"),
            json!({"name": short_name, "default_branch": "main"}),
        );
        let token = |level: &str| {
            let scopes = [
                &format!("{level}:issue"),
                &format!("{level}:repository"),
                "read:organization",
                "read:user",
            ];
            gitea.token(CAF, &format!("{level} {name}"), &scopes)
        };
        let actions = Actions {
            project,
            server_url: gitea.url.clone(),
            api_url: format!("{}/api/v1", gitea.url),
            repository: name.to_owned(),
            read_token: token("read"),
            write_token: token("write"),
            login: &[],
        };
        let repository = Self {
            gitea,
            actions,
            webhook: Server::http("127.0.0.1:0").unwrap(),
        };
        project.git(&["push", &repository.maintainers_remote(), "main"]);
        repository.call(
            MAINTAINER,
            &format!("PUT /collaborators/{CAF}"),
            json!({"permission": "write"}),
        );
        repository.call(
            MAINTAINER,
            "POST /labels",
            json!({"name": "ready-for-ai", "color": "#00aa00"}),
        );
        let config = json!({"url": format!("http://{}", repository.webhook.server_addr()), "content_type": "json"});
        let events = [
            "issue_label",
            "issue_comment",
            "pull_request_comment",
            "pull_request_review",
            "pull_request_sync",
            "push",
        ];
        let hook = json!({"type": "gitea", "active": true, "events": events, "config": config});
        repository.call(MAINTAINER, "POST /hooks", hook);
        repository
    }

    pub fn maintainers_remote(&self) -> String {
        let site = self
            .gitea
            .url
            .replace("://", &format!("://{MAINTAINER}:{PASSWORD}@"));
        format!("{site}/{}.git", self.actions.repository)
    }

    /// `request` is a method and a path below the repository: `POST /labels`.
    #[track_caller]
    pub fn call(&self, user: &str, request: &str, body: Value) -> Value {
        self.gitea.call(
            user,
            &request.replacen(' ', &format!(" repos/{}", self.actions.repository), 1),
            body,
        )
    }

    fn list(&self, path: &str) -> Vec<Value> {
        serde_json::from_value(self.call(MAINTAINER, &format!("GET {path}"), Value::Null)).unwrap()
    }

    /// The next event of this name whose payload is `wanted`. Earlier ones are dropped.
    pub fn event(&self, name: &str, wanted: impl Fn(&Value) -> bool) -> Event {
        loop {
            let mut request = self
                .webhook
                .recv_timeout(PATIENCE)
                .unwrap()
                .expect("Gitea sent no such event");
            let payload: Value = serde_json::from_reader(request.as_reader()).unwrap();
            let named = request
                .headers()
                .iter()
                .any(|line| line.field.equiv("X-Gitea-Event") && line.value == name);
            request.respond(Response::empty(204)).unwrap();
            if named && wanted(&payload) {
                return Event {
                    name: name.to_owned(),
                    payload,
                };
            }
        }
    }

    pub fn label_as(&self, user: &str, issue: u64, label: &str) -> Event {
        self.call(
            user,
            &format!("POST /issues/{issue}/labels"),
            json!({"labels": [label]}),
        );
        self.event("issues", |payload| {
            payload["number"] == issue && payload["sender"]["login"] == user
        })
    }

    pub fn comment_as(&self, user: &str, number: u64, body: &str) -> Event {
        let comment = self.call(
            user,
            &format!("POST /issues/{number}/comments"),
            json!({"body": body}),
        );
        self.event("issue_comment", |payload| {
            payload["comment"]["id"] == comment["id"]
        })
    }

    /// A review with one comment on the first line of `path`. Gives the comment's id.
    pub fn review(&self, user: &str, pull: u64, path: &str, body: &str) -> u64 {
        let review = json!({"event": "COMMENT", "comments": [{"path": path, "new_position": 1, "body": body}]});
        let review = self.call(user, &format!("POST /pulls/{pull}/reviews"), review);
        self.list(&format!("/pulls/{pull}/reviews/{}/comments", review["id"]))[0]["id"]
            .as_u64()
            .unwrap()
    }

    /// As the maintainer does in a browser. The API cannot.
    pub fn resolve(&self, comment: u64) {
        let post = |path: &str, cookies: &str, form: String| {
            let request = self
                .gitea
                .client
                .post(format!("{}/{path}", self.gitea.url))
                .header(COOKIE, cookies);
            request
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body(form)
                .send()
                .unwrap()
        };
        let login = post(
            "user/login",
            "",
            format!("user_name={MAINTAINER}&password={PASSWORD}"),
        );
        let cookies = login
            .headers()
            .get_all(SET_COOKIE)
            .iter()
            .map(|cookie| cookie.to_str().unwrap());
        let mut cookies: Vec<_> = cookies
            .map(|cookie| cookie.split(';').next().unwrap())
            .collect();
        // The last value of a cookie is the one that counts.
        cookies.reverse();
        let csrf = cookies
            .iter()
            .find(|cookie| cookie.starts_with("_csrf="))
            .unwrap();
        let path = format!("{}/issues/resolve_conversation", self.actions.repository);
        let form = format!("{csrf}&origin=timeline&action=Resolve&comment_id={comment}");
        assert_eq!(post(&path, &cookies.join("; "), form).status(), 200);
    }
}

fn login(who: Person) -> &'static str {
    match who {
        Person::Maintainer => MAINTAINER,
        Person::Outsider => OUTSIDER,
    }
}

impl People for Repository<'_> {
    fn open_issue(&self) -> u64 {
        let issue = self.call(
            AUTHOR,
            "POST /issues",
            json!({"title": TITLE, "body": "Say hello to everyone."}),
        );
        issue["number"].as_u64().unwrap()
    }

    fn label(&self, who: Person, issue: u64, label: &str) -> Event {
        self.label_as(login(who), issue, label)
    }

    fn comment(&self, who: Person, number: u64, body: &str) -> Event {
        self.comment_as(login(who), number, body)
    }

    fn comments(&self, number: u64) -> Vec<String> {
        let comments = self.list(&format!("/issues/{number}/comments"));
        comments
            .iter()
            .map(|comment| comment["body"].as_str().unwrap().to_owned())
            .collect()
    }

    fn pulls(&self) -> Vec<Pull> {
        let pull = |pull: &Value| Pull {
            number: pull["number"].as_u64().unwrap(),
            draft: pull["draft"] == true,
            open: pull["state"] == "open",
            body: pull["body"].as_str().unwrap().to_owned(),
        };
        self.list("/pulls?state=all").iter().map(pull).collect()
    }

    fn tip(&self, branch: &str) -> Option<String> {
        let line = self.actions.project.git(&[
            "ls-remote",
            &self.maintainers_remote(),
            &format!("refs/heads/{branch}"),
        ]);
        line.split_whitespace().next().map(str::to_owned)
    }
}
