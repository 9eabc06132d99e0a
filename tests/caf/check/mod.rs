//! `caf check`: a change with no spec.

mod asking;
mod bases;
mod budget;
mod formats;
mod guessing;
mod hook;
mod old_tests;
mod other_runners;
mod paths;
mod pull_requests;
mod reach;
pub mod runners;
mod verdicts;

use crate::support::*;

const TEST: &str = "tests/greeting.sh";
const WANTS_THE_WORLD: &str = "grep -qx 'hello, world' greeting.txt\n";

impl Project {
    /// On the branch `feature`, with nothing committed there yet.
    fn on_feature(self) -> Self {
        self.git(&["switch", "--create", "feature"]);
        self
    }

    /// With a change that its test proves.
    pub fn with_proved_change(self) -> Self {
        let project = self.on_feature();
        project.write(TEST, WANTS_THE_WORLD);
        project.commit_file("greeting.txt", "hello, world\n");
        project
    }

    #[track_caller]
    pub fn concludes(&self, arguments: &str, verdict: &str, reason: &str) -> Run {
        let run = self
            .json(&format!("check {arguments}"))
            .has(json!({"verdict": verdict}));
        assert!(
            run.json()["reason"].as_str().unwrap().contains(reason),
            "expected the reason {reason:?}\n{run}"
        );
        run.exits(if verdict == "FAIL" { 3 } else { 0 })
    }

    /// `files` has the path, evidence and unrun lines of each file that has evidence.
    #[track_caller]
    pub fn finds_files(&self, verdict: &str, files: &[&str]) -> Run {
        let run = self.concludes("", verdict, "");
        let json = run.json();
        let rows = json["files"].as_array().unwrap().iter().filter_map(|file| {
            Some(format!(
                "{} {} {}",
                file["path"].as_str()?,
                file["evidence"].as_str()?,
                file["neverRun"]
            ))
        });
        assert_eq!(Vec::from_iter(rows), files, "{run}");
        run
    }

    /// `tests` has each test's name, status and result without the change, in caf's order.
    #[track_caller]
    pub fn finds_tests(&self, verdict: &str, tests: &[&str]) -> Run {
        let run = self.concludes("", verdict, "");
        let row = |test: &Value| {
            ["name", "status", "withoutChange"]
                .map(|key| test[key].as_str().unwrap_or("-"))
                .join(" | ")
        };
        assert_eq!(
            Vec::from_iter(run.json()["tests"].as_array().unwrap().iter().map(row)),
            tests,
            "{run}"
        );
        run
    }
}
