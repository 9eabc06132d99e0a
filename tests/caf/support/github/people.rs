//! What people do on the fake GitHub. An act that starts a workflow gives its event.

use serde_json::{Value, json};

use super::{FakeGitHub, READ_TOKEN, REPOSITORY, TOKEN};
use crate::support::Project;
use crate::support::jobs::{Actions, Event};

/// May push. `Hub::permissions` can name others.
pub const MAINTAINER: &str = "maintainer";
/// Opened issue 42, and may not push.
pub const AUTHOR: &str = "author";
pub const OUTSIDER: &str = "outsider";
pub const BOT: &str = "github-actions[bot]";

pub fn account(login: &str) -> Value {
    json!({"login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" }})
}

/// An account as GraphQL shows it.
fn actor(login: &str) -> Value {
    json!({"__typename": account(login)["type"], "login": login.trim_end_matches("[bot]")})
}

impl FakeGitHub {
    pub fn actions<'a>(&self, project: &'a Project) -> Actions<'a> {
        Actions {
            project,
            server_url: self.url.clone(),
            api_url: self.api_url(),
            repository: REPOSITORY.into(),
            read_token: READ_TOKEN.into(),
            write_token: TOKEN.into(),
            login: &[],
        }
    }

    /// Puts the label on, or takes it off and puts it on again.
    pub fn label(&self, user: &str, issue: u64, name: &str) -> Event {
        let label = json!({"name": name});
        {
            let mut hub = self.hub();
            let labels = hub.issues.get_mut(&issue).unwrap()["labels"]
                .as_array_mut()
                .unwrap();
            labels.retain(|other| *other != label);
            labels.push(label.clone());
            hub.add_event(issue, user, json!({"event": "labeled", "label": label}));
        }
        self.event(
            "issues",
            user,
            json!({"action": "labeled", "label": label, "issue": self.subject(issue)}),
        )
    }

    /// On an issue or a pull request. The id is at `payload["comment"]["id"]`.
    pub fn comment(&self, user: &str, number: u64, body: &str) -> Event {
        let comment = self.hub().add_comment(number, account(user), body);
        self.event(
            "issue_comment",
            user,
            json!({"action": "created", "comment": comment, "issue": self.subject(number)}),
        )
    }

    /// `created` is what `comment` gave.
    pub fn edit_comment(&self, created: &Event, body: &str) {
        let mut hub = self.hub();
        let now = hub.tick();
        let is_it = |comment: &&mut Value| comment["id"] == created.payload["comment"]["id"];
        let comment = hub.comments.values_mut().flatten().find(is_it).unwrap();
        (comment["body"], comment["updated_at"]) = (body.into(), now.clone());
        let node = comment["node_id"].to_string();
        hub.last_edits.insert(node, now);
    }

    pub fn edit_title(&self, user: &str, issue: u64, title: &str) {
        let mut hub = self.hub();
        let from = std::mem::replace(
            &mut hub.issues.get_mut(&issue).unwrap()["title"],
            title.into(),
        );
        hub.add_event(
            issue,
            user,
            json!({"event": "renamed", "rename": {"from": from, "to": title}}),
        );
    }

    pub fn edit_body(&self, user: &str, issue: u64, body: &str) {
        let mut hub = self.hub();
        hub.issues.get_mut(&issue).unwrap()["body"] = body.into();
        let edit = json!({"editedAt": hub.tick(), "editor": actor(user)});
        hub.edits.entry(issue).or_default().insert(0, edit);
    }

    /// Comments on a line of a pull request's code, in that line's thread.
    pub fn review(&self, user: &str, pull: u64, (path, line): (&str, u64), body: &str) {
        let mut hub = self.hub();
        let remark = json!({
            "author": actor(user), "path": path, "line": line, "body": body, "state": "SUBMITTED", "createdAt": hub.tick(),
        });
        hub.threads
            .entry((pull, path.into(), line))
            .or_default()
            .remarks
            .push(remark);
    }

    /// Sends a review with only a summary.
    pub fn summarise(&self, user: &str, pull: u64, body: &str) -> Event {
        let mut hub = self.hub();
        let (now, reviews) = (hub.tick(), hub.reviews.entry(pull).or_default());
        reviews.push(json!({
            "url": format!("{}/pull/{pull}#pullrequestreview-{}", self.url, reviews.len() + 1), "author": actor(user), "body": body,
            "state": "CHANGES_REQUESTED", "submittedAt": now, "lastEditedAt": null,
        }));
        let payload = json!({"action": "submitted", "review": {"body": body}, "pull_request": {"number": pull}});
        self.event("pull_request_review", user, payload)
    }

    /// As `review`, in a review that is not sent yet.
    pub fn review_unsent(&self, user: &str, pull: u64, (path, line): (&str, u64), body: &str) {
        self.review(user, pull, (path, line), body);
        let mut hub = self.hub();
        hub.threads
            .get_mut(&(pull, path.into(), line))
            .unwrap()
            .remarks
            .last_mut()
            .unwrap()["state"] = "PENDING".into();
    }

    pub fn resolve(&self, pull: u64, (path, line): (&str, u64)) {
        self.hub()
            .threads
            .get_mut(&(pull, path.into(), line))
            .unwrap()
            .resolved = true;
    }

    /// An issue or a pull request.
    pub fn close(&self, number: u64) {
        let hub = &mut *self.hub();
        let now = hub.tick();
        let subject = hub
            .issues
            .values_mut()
            .chain(&mut hub.pulls)
            .find(|it| it["number"] == number)
            .unwrap();
        (subject["state"], subject["closed_at"]) = ("closed".into(), now);
    }

    /// The event for a push that the test has made.
    pub fn pushed(&self, user: &str, branch: &str) -> Event {
        self.event(
            "push",
            user,
            json!({"ref": format!("refs/heads/{branch}"), "deleted": false}),
        )
    }

    /// The bodies of the comments that caf wrote on an issue or a pull request, oldest first.
    pub fn replies(&self, number: u64) -> Vec<String> {
        let hub = self.hub();
        let own = hub
            .comments
            .get(&number)
            .into_iter()
            .flatten()
            .filter(|comment| comment["user"] == hub.user);
        own.map(|comment| comment["body"].as_str().unwrap().to_owned())
            .collect()
    }

    fn subject(&self, number: u64) -> Value {
        self.hub()
            .issue(number)
            .expect("an issue or a pull request")
    }

    fn event(&self, name: &str, user: &str, mut payload: Value) -> Event {
        payload["sender"] = account(user);
        payload["repository"] = json!({"full_name": REPOSITORY, "default_branch": "main"});
        Event {
            name: name.into(),
            payload,
        }
    }
}
