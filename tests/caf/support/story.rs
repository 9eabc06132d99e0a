//! One ticket's whole life in CI, told once for every hosted forge.

use super::jobs::{Actions, Event, Jobs};
use super::*;

/// Neither of them wrote the issue of the story.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Person {
    Maintainer,
    Outsider,
}

/// What people do and see on a forge. What they do gives the event that the forge then sends.
pub trait People {
    /// Someone without write access, who is not the outsider, opens an issue titled `TITLE`.
    fn open_issue(&self) -> u64;
    fn label(&self, who: Person, issue: u64, label: &str) -> Event;
    /// On an issue or a pull request.
    fn comment(&self, who: Person, number: u64, body: &str) -> Event;
    /// The bodies, oldest first.
    fn comments(&self, number: u64) -> Vec<String>;
    /// Every pull request, in any state.
    fn pulls(&self) -> Vec<Pull>;
    /// The commit that the branch is at on the forge.
    fn tip(&self, branch: &str) -> Option<String>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pull {
    pub number: u64,
    pub draft: bool,
    /// Neither closed nor merged.
    pub open: bool,
    pub body: String,
}

/// Scripts the agents for [`tell`].
pub fn cast(project: Project) -> Project {
    project
        .with_config("spec.approval", "always")
        .with_call(Planner, 1, ASK_QUESTION)
        .with_call(Planner, 2, "set_status DRAFT")
        .with_call(
            Planner,
            3,
            "write_spec '- AC-2: It is polite. Verify: manual: ask a friend'",
        )
        .with_call(Implementer, 1, WRONG_CODE)
        .with_call(Implementer, 2, WRONG_CODE)
}

pub struct Story<'a> {
    pub forge: &'a dyn People,
    pub actions: &'a Actions<'a>,
    pub issue: u64,
}

/// From an issue to a ready pull request. `actions.project` must come from [`cast`].
pub fn tell<'a>(forge: &'a dyn People, actions: &'a Actions<'a>) -> Story<'a> {
    let story = Story {
        forge,
        actions,
        issue: forge.open_issue(),
    };
    let (issue, project, main) = (story.issue, actions.project, forge.tip("main"));

    let labelled = forge.label(Person::Maintainer, issue, "ready-for-ai");
    let jobs = actions.run(&labelled);
    let asked = forge.comments(issue);
    assert!(
        asked.len() == 1 && asked[0].contains("Which language?"),
        "{asked:#?}\n{jobs}"
    );
    assert_eq!((project.calls(), forge.pulls()), (vec![Planner], vec![]));
    story.changes_nothing(&labelled);
    assert_eq!(forge.comments(issue), asked);

    story.refuses_the_outsider(issue, "/caf-answer Q-1: Klingon");
    story.obeys(issue, "/caf-answer Q-1: English");
    let pull = story.pull();
    assert!(
        pull.draft && pull.body.contains("English") && !pull.body.contains("Klingon"),
        "{pull:#?}"
    );

    story.refuses_the_outsider(pull.number, "/caf-reject-spec Make it rude");
    story.obeys(pull.number, "/caf-reject-spec Make it polite");
    assert_contains(&project.prompt(Planner, 3), "Make it polite");
    assert_lacks(&project.prompt(Planner, 3), "Make it rude");
    let pull = story.pull();
    assert!(
        pull.draft && pull.body.contains("It is polite"),
        "{pull:#?}"
    );
    assert_eq!(project.calls(), [Planner; 3]);

    story.refuses_the_outsider(pull.number, "/caf-approve-spec");
    story.obeys(pull.number, "/caf-approve-spec");
    let pull = story.pull();
    assert!(
        pull.draft && pull.body.contains("wrong greeting: goodbye"),
        "{pull:#?}"
    );
    assert_eq!(project.calls()[3..], [Implementer; 2]);

    story.refuses_the_outsider(pull.number, "/caf-retry-pipeline");
    let retried = story.obeys(issue, "/caf-retry-pipeline");
    let pull = story.pull();
    assert!(
        !pull.draft && pull.body.contains("PASS: 1 · FAIL: 0 · UNVERIFIED: 1"),
        "{pull:#?}"
    );
    assert_eq!(project.calls()[5..], [Implementer, Reviewer]);

    story.refuses_the_outsider(pull.number, "/caf-fix-review Make it rude");
    story.changes_nothing(&retried);
    story.assert_one_reply_each();
    assert_eq!(forge.tip("main"), main);
    story
}

impl Story<'_> {
    /// The one pull request, which must be open.
    #[track_caller]
    pub fn pull(&self) -> Pull {
        let pulls = self.forge.pulls();
        assert!(pulls.len() == 1 && pulls[0].open, "{pulls:#?}");
        pulls[0].clone()
    }

    #[track_caller]
    pub fn obeys(&self, number: u64, command: &str) -> Event {
        let event = self.forge.comment(Person::Maintainer, number, command);
        let jobs = self.actions.run(&event);
        self.assert_reply(number, &event, "✅", &jobs);
        event
    }

    #[track_caller]
    pub fn refuses_the_outsider(&self, number: u64, command: &str) {
        let event = self.forge.comment(Person::Outsider, number, command);
        let jobs = self.changes_nothing(&event);
        self.assert_reply(number, &event, "⛔", &jobs);
    }

    /// No agent runs, and the branch and the pull request stay as they are.
    #[track_caller]
    pub fn changes_nothing(&self, event: &Event) -> Jobs {
        let branch = format!("ai-agent/GH-{}", self.issue);
        let standing = || {
            (
                self.actions.project.calls(),
                self.forge.tip(&branch),
                self.forge.pulls(),
            )
        };
        let before = standing();
        let jobs = self.actions.run(event);
        assert_eq!(standing(), before, "{jobs}");
        jobs
    }

    #[track_caller]
    fn assert_reply(&self, number: u64, event: &Event, sign: &str, jobs: &Jobs) {
        let marker = format!("<!-- caf:reply-{} -->", event.payload["comment"]["id"]);
        let comments = self.forge.comments(number);
        let replies: Vec<_> = comments
            .iter()
            .filter(|body| body.contains(&marker))
            .collect();
        assert!(
            replies.len() == 1 && replies[0].starts_with(sign),
            "expected one {sign} in {comments:#?}\n{jobs}"
        );
    }

    /// No later run has replied again.
    #[track_caller]
    pub fn assert_one_reply_each(&self) {
        let comments = [self.issue, self.pull().number]
            .map(|number| self.forge.comments(number))
            .concat();
        let commands = comments
            .iter()
            .filter(|body| body.starts_with("/caf-"))
            .count();
        let replies = comments
            .iter()
            .filter(|body| body.contains("<!-- caf:reply-"))
            .count();
        assert_eq!(replies, commands, "{comments:#?}");
    }
}
