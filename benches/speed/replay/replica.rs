//! The benchmark's own copy of a clone, and the environment of all that runs there.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use crate::support::Machine;

pub struct Replica {
    machine: Machine,
    search_path: String,
    passed_on: Vec<(String, String)>,
}

impl Replica {
    pub fn of(clone: &str, search_path: String, passed_on: Vec<(String, String)>) -> Self {
        let clone = fs::canonicalize(clone).expect("CAF_REPLAY is a folder");
        let replica = Self {
            machine: Machine::with_only(&["git", "sh"]),
            search_path,
            passed_on,
        };
        fs::create_dir_all(replica.root()).unwrap();
        replica.git(&["config", "--global", "maintenance.auto", "false"]);
        replica.git(&[
            "clone",
            "--quiet",
            "--no-hardlinks",
            clone.to_str().unwrap(),
            ".",
        ]);
        // From here on nothing leads back to the clone.
        replica.git(&[
            "remote",
            "set-url",
            "origin",
            replica.root().join(".git").to_str().unwrap(),
        ]);
        replica
    }

    pub fn root(&self) -> PathBuf {
        self.machine.path("projects/work")
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = self.machine.command(program);
        command
            .current_dir(self.root())
            .envs(self.passed_on.clone())
            .env("PATH", &self.search_path);
        command
    }

    pub fn caf(&self, arguments: &[&str]) -> Output {
        self.command(env!("CARGO_BIN_EXE_caf"))
            .args(arguments)
            .output()
            .unwrap()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let output = self.command("git").args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {output:?}");
        String::from_utf8_lossy(&output.stdout).into()
    }
}
