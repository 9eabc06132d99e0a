//! Tickets and checks on a fake GitLab.

mod on_a_laptop;
mod pipeline;
mod polling;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::github::{READ_TOKEN, TOKEN};
use crate::support::gitlab::*;
use crate::support::*;

const READY: &str = "ready-for-ai";
const GL_BRANCH: &str = "ai-agent/GL-1";

struct Team {
    gitlab: FakeGitLab,
    project: Project,
}

impl Team {
    fn new(project: Project) -> Self {
        let project = project
            .with_config("ticketPrefix", "GL")
            .with_config("forge.kind", "gitlab");
        Self {
            gitlab: FakeGitLab::start(&project),
            project,
        }
    }

    /// A clone over HTTP, which keeps no login.
    fn clone_with(&self, token: &str) -> Project {
        let login = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
        let header = format!("http.extraHeader=Authorization: Basic {login}");
        let clone = self.project.cloned_by(&[
            "-c",
            &header,
            "clone",
            &format!("{}.git", self.gitlab.project_url()),
        ]);
        clone.with_variable("GITLAB_TOKEN", token)
    }

    fn comment(&self, by: &str, on: &str, body: &str) {
        self.gitlab.site().note(by, on, body);
    }

    #[track_caller]
    fn last_said(&self, on: &str) -> String {
        self.gitlab.said(on).pop().expect("a note of caf's")
    }

    fn description(&self) -> String {
        self.gitlab.merge_request()["description"]
            .as_str()
            .unwrap()
            .into()
    }
}
