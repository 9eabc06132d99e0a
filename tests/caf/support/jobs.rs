//! The workflow's two jobs, run as Actions would: each in a fresh shallow clone, with its own token.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{Project, Run};

const STEPS: [&str; 6] = [
    "plan",
    "gate",
    "implement",
    "validate",
    "review",
    "run --until open-pr",
];

#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub payload: Value,
}

/// A repository on a forge, whose git remote is `SERVER_URL/REPOSITORY.git`.
pub struct Actions<'a> {
    /// Gives the machine, the agent and further variables.
    pub project: &'a Project,
    pub server_url: String,
    pub api_url: String,
    pub repository: String,
    pub read_token: String,
    pub write_token: String,
    /// A tracker's login, for the steps that run no agent and no proof.
    pub login: &'static [(&'static str, &'static str)],
}

pub struct AgentJob {
    pub checkout: Project,
    /// `caf event`, then each step that ran, all with `--json`.
    pub runs: Vec<Run>,
    /// No file if there was no new commit.
    pub bundle: PathBuf,
}

pub struct Jobs {
    pub agent: AgentJob,
    /// `caf open-pr`, with `--json`.
    pub publishing: Run,
}

impl AgentJob {
    /// Whether `caf event` let the steps run.
    pub fn armed(&self) -> bool {
        self.runs.len() > 1
    }
}

impl Actions<'_> {
    /// Both jobs, which must end green.
    #[track_caller]
    pub fn run(&self, event: &Event) -> Jobs {
        let agent = self.agent_job(event);
        let publishing = self.publishing_job(event, &agent.bundle);
        let jobs = Jobs { agent, publishing };
        assert!(
            jobs.agent
                .runs
                .iter()
                .chain([&jobs.publishing])
                .all(|run| run.code == Some(0)),
            "a job is red\n{jobs}"
        );
        jobs
    }

    /// Ends at the first command that fails.
    pub fn agent_job(&self, event: &Event) -> AgentJob {
        let bundle = self.runner_temp().join("caf/work.bundle");
        let checkout = self
            .checkout(event, &self.read_token)
            .with_variable("CAF_BUNDLE", text(&bundle));
        let logged_in = self.logged_in(checkout.in_folder(checkout.root().into()));
        let mut runs = vec![logged_in.json("event")];
        if runs[0].code == Some(0) && runs[0].json()["armed"] == true {
            for step in STEPS {
                if runs.iter().all(|run| run.code == Some(0)) {
                    runs.push(
                        if step == "gate" {
                            &logged_in
                        } else {
                            &checkout
                        }
                        .json(&format!("--chain {step}")),
                    );
                }
            }
        }
        AgentJob {
            checkout,
            runs,
            bundle,
        }
    }

    pub fn publishing_job(&self, event: &Event, bundle: &Path) -> Run {
        let checkout = self.logged_in(self.checkout(event, &self.write_token));
        checkout.json(&format!("--chain open-pr --bundle '{}'", text(bundle)))
    }

    pub fn logged_in(&self, checkout: Project) -> Project {
        self.login.iter().fold(checkout, |checkout, (name, value)| {
            checkout.with_variable(name, value)
        })
    }

    /// What a job starts with: the default branch at depth 1, no stored credentials, and the runner's variables.
    pub fn checkout(&self, event: &Event, token: &str) -> Project {
        let login = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
        let header = format!("http.extraHeader=Authorization: Basic {login}");
        let remote = format!("{}/{}.git", self.server_url, self.repository);
        let checkout = self
            .project
            .cloned_by(&["-c", &header, "clone", "--depth=1", &remote]);

        let temp = self.runner_temp();
        let [payload, output, summary] =
            ["event.json", "output", "summary"].map(|name| temp.join(name));
        fs::write(&payload, event.payload.to_string()).unwrap();
        let variables = [
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_SERVER_URL", &self.server_url),
            ("GITHUB_API_URL", &self.api_url),
            ("GITHUB_REPOSITORY", &self.repository),
            ("GITHUB_RUN_ID", "7"),
            ("GITHUB_EVENT_NAME", &event.name),
            ("GITHUB_EVENT_PATH", text(&payload)),
            ("GITHUB_OUTPUT", text(&output)),
            ("GITHUB_STEP_SUMMARY", text(&summary)),
            ("GITHUB_TOKEN", token),
        ];
        variables
            .into_iter()
            .fold(checkout, |checkout, (name, value)| {
                checkout.with_variable(name, value)
            })
    }

    fn runner_temp(&self) -> PathBuf {
        tempfile::Builder::new()
            .prefix("runner-")
            .tempdir_in(self.project.machine.path(""))
            .unwrap()
            .keep()
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

impl fmt::Display for Jobs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.agent
            .runs
            .iter()
            .chain([&self.publishing])
            .try_for_each(|run| writeln!(f, "{run}"))
    }
}
