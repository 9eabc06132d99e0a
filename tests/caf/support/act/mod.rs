//! Runs the shipped workflows and `action.yml` with `act`, on this host. Use it inside [`super::offline`].

mod releases;

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::github::{FakeGitHub, MAINTAINER, READ_TOKEN, REPOSITORY, TOKEN, account};
use super::jobs::Event;
use super::{Project, Run};
pub use releases::{Release, Releases, write_script};

pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");
pub const CALLER: &str = include_str!("../../../../src/cli/setup/init/workflows/caf.yml");
pub const CALLED: &str = include_str!("../../../../src/cli/setup/init/workflows/caf-ticket.yml");
pub const MODEL_KEY: &str = "dummy-model-key-0123456789";

const CAF: &str = "__OWNER__/caf";
const STAND_INS: &[&str] = &[
    "checkout@v6",
    "upload-artifact@v6",
    "download-artifact@v7",
    "create-github-app-token@v3.1.1",
    "cache@v5",
];

pub struct Act {
    pub project: Project,
    pub github: FakeGitHub,
    releases: Releases,
    tokens: &'static [(&'static str, &'static str)],
    /// A tracker's.
    pub login: &'static [(&'static str, &'static str)],
}

impl Act {
    /// Adds the workflows, unchanged, to `project`.
    pub fn start(project: Project) -> Self {
        let workflows = [
            (".github/workflows/caf.yml", CALLER),
            (".github/workflows/caf-ticket.yml", CALLED),
        ];
        let project = project.with_files(&workflows).with_tool("act");
        let machine = &project.machine;
        ["bash", "find"]
            .iter()
            .for_each(|program| machine.add_system_program(program));
        // The agent is scripted, so there is none to install.
        write_script(machine, "bin/npm", "");
        // act copies an action's whole folder, so it gets one without `target`.
        fs::create_dir_all(machine.path("action/.github")).unwrap();
        for file in ["action.yml", ".github/install.sh", "Cargo.toml"] {
            fs::copy(
                Path::new(SOURCE).join(file),
                machine.path("action").join(file),
            )
            .unwrap();
        }
        let releases =
            Release::pack(machine).serve(CAF, &format!("{}-unknown-linux-gnu", env::consts::ARCH));
        Self {
            github: FakeGitHub::start(&project),
            project,
            releases,
            tokens: &[("GITHUB_TOKEN", TOKEN)],
            login: &[],
        }
    }

    /// Now caf has to be built, and each build adds a line to the machine's file `builds`.
    pub fn without_release(self) -> Self {
        let machine = &self.project.machine;
        let (builds, caf) = (machine.path("builds"), machine.path("caf"));
        let cargo = format!(
            r#"echo >>'{}'; mkdir "$6/bin"; cp '{}' "$6/bin""#,
            builds.display(),
            caf.display()
        );
        write_script(machine, "bin/cargo", &cargo);
        fs::create_dir(machine.path("action/src")).unwrap();
        Self {
            releases: Release::pack(machine).serve(CAF, "another-system"),
            ..self
        }
    }

    /// Now the workflow's own token cannot write, and caf's comments are the maintainer's.
    pub fn with_personal_token(self) -> Self {
        self.github.hub().user = account(MAINTAINER);
        Self {
            tokens: &[("GITHUB_TOKEN", READ_TOKEN), ("CAF_TOKEN", TOKEN)],
            ..self
        }
    }

    /// As for a fork's pull request.
    pub fn without_tokens(self) -> Self {
        Self {
            tokens: &[],
            ..self
        }
    }

    /// A path among the artifacts of the last run.
    pub fn artifact(&self, path: &str) -> PathBuf {
        self.project.machine.path("artifacts").join(path)
    }

    /// One run, with a fresh checkout for each job. Exit 0 is green.
    pub fn fire(&self, event: &Event) -> Run {
        let (project, machine) = (&self.project, &self.project.machine);
        fs::write(machine.path("event.json"), event.payload.to_string()).unwrap();
        if self.artifact("").exists() {
            fs::remove_dir_all(self.artifact("")).unwrap();
        }

        let mut act = machine.command("act");
        act.current_dir(project.root())
            .env("ACT_DISABLE_VERSION_CHECK", "1");
        act.args([
            &event.name,
            "--platform=ubuntu-latest=-self-hosted",
            "--container-daemon-socket=-",
            "--no-skip-checkout",
        ]);
        act.args([
            "--no-cache-server",
            "--artifact-server-addr=127.0.0.1",
            "--cache-server-addr=127.0.0.1",
        ]);
        act.arg("--eventpath").arg(machine.path("event.json"));
        // Its default lies in ~/.cache, where an agent may write.
        act.arg("--action-cache-path").arg(machine.path("runner"));
        for (name, value) in self
            .tokens
            .iter()
            .chain(self.login)
            .chain(&[("ANTHROPIC_API_KEY", MODEL_KEY)])
        {
            act.arg(format!("--secret={name}={value}"));
        }
        act.arg(format!(
            "--local-repository={CAF}@v{}={}",
            env!("CARGO_PKG_VERSION"),
            machine.path("action").display()
        ));
        for action in STAND_INS {
            let (name, _) = action.split_once('@').unwrap();
            act.arg(format!("--local-repository=actions/{action}={SOURCE}/tests/caf/support/act/stand-ins/{name}"));
        }
        for (name, value) in [
            ("GITHUB_SERVER_URL", self.releases.url.clone()),
            ("GITHUB_API_URL", self.github.api_url()),
            ("GITHUB_REPOSITORY", REPOSITORY.into()),
            (
                "TEST_ORIGIN",
                format!("{}/{REPOSITORY}.git", self.github.url),
            ),
            ("TEST_REMOTE", project.remote().display().to_string()),
            ("TEST_CACHE", machine.path("cache").display().to_string()),
            ("TEST_ARTIFACTS", self.artifact("").display().to_string()),
        ] {
            act.arg(format!("--env={name}={value}"));
        }
        Run::of(act, "")
    }
}
