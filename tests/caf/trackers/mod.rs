//! Tickets in Linear and Jira, with the pull request on GitHub.

mod conformance;
mod faults;
mod on_a_laptop;
mod polling;
mod rich_text;

use crate::support::github::{FakeGitHub, READ_TOKEN, TOKEN};
use crate::support::jobs::{Actions, Event};
use crate::support::tracker::*;
use crate::support::*;

struct Team {
    tracker: FakeTracker,
    github: FakeGitHub,
    project: Project,
}

fn with_each_tracker(project: impl Fn() -> Project, test: impl Fn(Team)) {
    for kind in [Kind::Linear, Kind::Jira] {
        println!("with {kind:?}");
        test(Team::new(kind, project()));
    }
}

fn schedule() -> Event {
    Event {
        name: "schedule".into(),
        payload: json!({"schedule": "7 * * * *"}),
    }
}

fn dispatch(ticket: &str) -> Event {
    Event {
        name: "workflow_dispatch".into(),
        payload: json!({"inputs": {"ticket": ticket}}),
    }
}

impl Team {
    fn new(kind: Kind, project: Project) -> Self {
        let (tracker, github) = (FakeTracker::start(kind), FakeGitHub::start(&project));
        Self {
            project: tracker.configure(github.configure(project)),
            tracker,
            github,
        }
    }

    /// The project's own checkout, with both tokens.
    fn laptop(&self) -> Project {
        self.tracker
            .logged_in(self.project.in_folder(self.project.root().into()))
            .with_variable("GITHUB_TOKEN", TOKEN)
    }

    fn actions<'a>(&'a self, project: &'a Project) -> Actions<'a> {
        Actions {
            login: self.tracker.login(),
            ..self.github.actions(project)
        }
    }

    /// What the workflow's first job finds.
    #[track_caller]
    fn find(&self, event: &Event) -> Run {
        let actions = self.actions(&self.project);
        actions
            .logged_in(actions.checkout(event, READ_TOKEN))
            .json("event --dry-run")
    }

    fn given(&self, ticket: &str) -> Project {
        self.project
            .in_folder(self.project.root().into())
            .with_variable("CAF_TICKET", ticket)
    }

    /// The whole workflow, which must find just these tickets.
    #[track_caller]
    fn run(&self, event: &Event, tickets: &[&str]) {
        self.find(event).exits(0).has(json!({"tickets": tickets}));
        for ticket in tickets {
            self.actions(&self.given(ticket)).run(event);
        }
    }

    #[track_caller]
    fn poll(&self, tickets: &[&str]) {
        self.run(&schedule(), tickets);
    }
}
