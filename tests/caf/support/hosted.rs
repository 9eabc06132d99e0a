//! Issue 42 on the fake GitHub, driven through the workflow's two jobs.

use super::github::{FakeGitHub, MAINTAINER, TOKEN};
use super::jobs::{Actions, Event, Jobs};
use super::*;

pub const ISSUE: u64 = 42;
pub const PULL: u64 = 100;
pub const READY: &str = "ready-for-ai";
pub const APPROVE: &str = "/caf-approve-spec";
pub const ISSUE_BRANCH: &str = "ai-agent/GH-42";
pub const ISSUE_SPEC: &str = ".caf/tasks/GH-42/requirements.md";

pub struct Hosted {
    pub github: FakeGitHub,
    pub project: Project,
}

impl Hosted {
    pub fn new(project: Project) -> Self {
        let github = FakeGitHub::start(&project);
        Self {
            project: github.configure(project),
            github,
        }
    }

    /// A maintainer has put the label on, and the workflow has run.
    #[track_caller]
    pub fn started(project: Project, status: &str) -> Self {
        let hosted = Self::new(project);
        hosted
            .run(&hosted.label())
            .publishing
            .has(json!({"status": status}));
        hosted
    }

    #[track_caller]
    pub fn waiting_for_approval(project: Project) -> Self {
        Self::started(project.with_config("spec.approval", "always"), "waiting")
    }

    pub fn label(&self) -> Event {
        self.github.label(MAINTAINER, ISSUE, READY)
    }

    pub fn actions(&self) -> Actions<'_> {
        self.github.actions(&self.project)
    }

    #[track_caller]
    pub fn run(&self, event: &Event) -> Jobs {
        self.actions().run(event)
    }

    /// A maintainer's own clone.
    pub fn local(&self) -> Project {
        self.project
            .fresh_clone()
            .with_variable("GITHUB_TOKEN", TOKEN)
    }

    /// A person pushes one file to the ticket's branch. Gives the commit.
    pub fn push(&self, path: &str, text: &str) -> String {
        let clone = self.project.fresh_clone();
        clone.git(&["switch", ISSUE_BRANCH]);
        clone.commit_file(path, text);
        clone.push();
        clone.head()
    }

    /// A file on the remote's ticket branch.
    #[track_caller]
    pub fn file(&self, path: &str) -> String {
        self.project
            .remote_git(&["show", &format!("{ISSUE_BRANCH}:{path}")])
    }

    pub fn branches(&self) -> String {
        self.project.remote_git(&["for-each-ref"])
    }

    /// Without the hidden line by which caf knows its own text.
    pub fn body(&self) -> String {
        without_digests(&self.whole_body())
    }

    pub fn whole_body(&self) -> String {
        self.github.pull()["body"].as_str().unwrap().to_owned()
    }

    /// All that caf said, on the issue and then on the pull request.
    pub fn replies(&self) -> Vec<String> {
        [ISSUE, PULL]
            .into_iter()
            .flat_map(|number| self.github.replies(number))
            .collect()
    }

    /// The comment has one reply, beside it, which starts with `sign`.
    #[track_caller]
    pub fn assert_reply(&self, comment: &Event, sign: &str) -> String {
        let marker = format!("<!-- caf:reply-{} -->", comment.payload["comment"]["id"]);
        let mut replies = self
            .github
            .replies(comment.payload["issue"]["number"].as_u64().unwrap());
        replies.retain(|reply| reply.trim_end().ends_with(&marker));
        let command = &comment.payload["comment"]["body"];
        assert!(
            replies.len() == 1 && replies[0].starts_with(sign),
            "{command}: no {sign} in {:#?}",
            self.replies()
        );
        replies.remove(0)
    }

    /// Comments, and caf acts.
    #[track_caller]
    pub fn obeys(&self, user: &str, number: u64, command: &str) -> Run {
        let comment = self.github.comment(user, number, command);
        let jobs = self.run(&comment);
        self.assert_reply(&comment, "✅");
        jobs.publishing
    }

    /// Comments, and caf only replies why it does nothing.
    #[track_caller]
    pub fn declines(&self, user: &str, number: u64, command: &str) -> String {
        let (calls, comment) = (
            self.project.calls(),
            self.github.comment(user, number, command),
        );
        let jobs = self.run(&comment);
        assert_eq!(self.project.calls(), calls, "{command}\n{jobs}");
        self.assert_reply(&comment, "⛔")
    }

    /// The workflow runs, and calls no agent and writes nothing.
    #[track_caller]
    pub fn ignores(&self, event: &Event) {
        let seen = || {
            let pulls = self.github.hub().pulls.clone();
            format!(
                "{:#?}",
                (self.branches(), self.project.calls(), self.replies(), pulls)
            )
        };
        let (before, jobs) = (seen(), self.run(event));
        assert!(
            !jobs.agent.armed() && seen() == before,
            "{event:?}\n{jobs}\nfrom {before}\nto {}",
            seen()
        );
    }
}

pub fn without_digests(body: &str) -> String {
    regex::Regex::new(r"\n<!-- caf:lines \w+ -->")
        .unwrap()
        .replace(body, "")
        .into_owned()
}
