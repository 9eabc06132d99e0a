//! A ticket's whole life in CI, on a fake GitHub that pages every list and keeps failing.

use std::cell::Cell;

use crate::support::github::*;
use crate::support::jobs::Event;
use crate::support::story::{self, People, Person, Pull};
use crate::support::*;

/// Each act of a person is followed by trouble for caf. The fake checks that caf met all of it.
struct Troubled<'a> {
    github: &'a FakeGitHub,
    project: &'a Project,
    acts: Cell<usize>,
}

fn rate_limit(status: u16) -> Fault {
    Fault::Instead(Reply::error(status, "Secondary rate limit").with("Retry-After", "0"))
}

fn bad_gateway() -> Reply {
    Reply::error(502, "Bad Gateway")
}

impl Troubled<'_> {
    fn act(&self, who: Person) -> &'static str {
        let writes = [
            Fault::LostReply,
            rate_limit(403),
            Fault::After(bad_gateway()),
            rate_limit(429),
            Fault::Instead(bad_gateway()),
        ];
        let act = self.acts.replace(self.acts.get() + 1);
        self.github
            .inject("POST /comments", writes[act % writes.len()].clone());
        self.github.inject(
            ["GET /comments", "GET /permission", "GET /pulls"][act % 3],
            rate_limit(429),
        );
        if who == Person::Maintainer {
            MAINTAINER
        } else {
            OUTSIDER
        }
    }
}

impl People for Troubled<'_> {
    fn open_issue(&self) -> u64 {
        42
    }

    fn label(&self, who: Person, issue: u64, label: &str) -> Event {
        self.github.label(self.act(who), issue, label)
    }

    fn comment(&self, who: Person, number: u64, body: &str) -> Event {
        self.github.comment(self.act(who), number, body)
    }

    fn comments(&self, number: u64) -> Vec<String> {
        let comments = self
            .github
            .hub()
            .comments
            .get(&number)
            .cloned()
            .unwrap_or_default();
        comments
            .iter()
            .map(|comment| comment["body"].as_str().unwrap().into())
            .collect()
    }

    fn pulls(&self) -> Vec<Pull> {
        let pull = |pull: &Value| Pull {
            number: pull["number"].as_u64().unwrap(),
            draft: pull["draft"] == true,
            open: pull["state"] == "open",
            body: pull["body"].as_str().unwrap().into(),
        };
        self.github.hub().pulls.iter().map(pull).collect()
    }

    fn tip(&self, branch: &str) -> Option<String> {
        let tip = self.project.remote_git(&[
            "for-each-ref",
            "--format=%(objectname)",
            &format!("refs/heads/{branch}"),
        ]);
        Some(tip).filter(|tip| !tip.is_empty())
    }
}

#[test]
#[ignore = "slow"]
fn an_issue_becomes_one_ready_pull_request_with_each_comment_once() {
    let project = story::cast(Project::new());
    let github = FakeGitHub::start(&project);
    github.inject("GET /events", Fault::Instead(bad_gateway()));
    github.inject("POST /graphql", rate_limit(403));
    github.inject("POST /pulls", Fault::LostReply);
    github.inject("PATCH /pulls/100", Fault::After(bad_gateway()));
    story::tell(
        &Troubled {
            github: &github,
            project: &project,
            acts: Cell::new(0),
        },
        &github.actions(&project),
    );

    let hub = github.hub();
    let by_reader =
        |request: &&Request| request.header("Authorization") == [format!("Bearer {READ_TOKEN}")];
    assert!(
        !hub.requests.iter().filter(by_reader).any(Request::is_write),
        "the agent job tried to write"
    );
    assert!(
        hub.requests
            .iter()
            .any(|request| request.url.contains("/comments") && request.url.ends_with("page=3"))
    );
}
