//! One ticket in three commands: a rework and a stop, a resume that stops again, and a resume that finishes.

use regex::Regex;

use super::trap::{self, MOMENT};
use crate::support::github::{MAINTAINER, TOKEN};
use crate::support::hosted::{Hosted, ISSUE_BRANCH, PULL};
use crate::support::*;

const STATE_FILE: &str = ".caf/tasks/GH-42/orchestration-state.json";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Checkout,
    WorkTree,
}

impl Place {
    /// Each command, with its exit code.
    pub fn commands(self) -> [(&'static str, i32); 3] {
        let first = if self == Self::WorkTree {
            "run --issue 42 --worktree"
        } else {
            "run --issue 42"
        };
        [
            (first, 5),
            ("resume GH-42 --run", 5),
            ("resume GH-42 --run", 0),
        ]
    }
}

/// The agents go by the state that they see, so a repeated call does the same again.
pub fn begin() -> Hosted {
    let resumed = |times| format!(r#"grep -q '"resumes":{times}' {STATE_FILE}"#);
    let planner = format!("write_spec; set_status APPROVED\n{MOMENT}\nwrite_tasks '- T2: Say so.'");
    let implementer = format!(
        "echo half >greeting.txt\n{MOMENT}\nif {}; then {WRONG_CODE}; else write_code; fi\n\
         sed -i '1i . ./check.sh' tests/greeting.sh",
        resumed(0)
    );
    let reviewer = format!(
        "{MOMENT}\nif {}; then write_review DEFER; else write_review APPROVE; fi",
        resumed(1)
    );
    let check = format!("echo scrap >scrap.txt\n{MOMENT}\nrm scrap.txt\n");
    // Task files that need converting are checked out by git, and the others by caf.
    let attributes = "greeting.txt filter=moment\ntasks.md eol=crlf\nreview-notes.md eol=crlf\n";
    let project = Project::new()
        .with_files(&[(".gitattributes", attributes), ("check.sh", &check)])
        .with_config("checks", json!(["sh check.sh"]))
        .with_variable("GITHUB_TOKEN", TOKEN)
        .with_agent(Planner, &planner)
        .with_agent(Implementer, &implementer)
        .with_agent(Reviewer, &reviewer);
    project.machine.add_system_program("find");
    trap::install(&project);
    Hosted::new(project)
}

/// A person goes back to `main`, so that the next command has files to switch. The first resume is also asked for in a
/// comment, which must get one reply and cost no second resume.
pub fn leave(hosted: &Hosted) {
    hosted.project.git(&["switch", "main"]);
    if hosted.replies().is_empty() {
        hosted
            .github
            .comment(MAINTAINER, PULL, "/caf-retry-pipeline");
    }
}

/// All that a command has brought about, but for times, commit ids and notes of an interruption.
pub fn outcome(hosted: &Hosted, place: Place) -> String {
    let Hosted { project, github } = hosted;
    let home = if place == Place::WorkTree {
        "../work.worktrees/GH-42"
    } else {
        "."
    };
    let git = |arguments: &[&str]| project.git(&[&["-C", home], arguments].concat());
    let mut state: Value =
        serde_json::from_str(&project.read(&format!("{home}/{STATE_FILE}"))).unwrap();
    let history = state["history"].as_array_mut().unwrap();
    history.retain(|decision| {
        !decision["reason"]
            .as_str()
            .unwrap()
            .contains("was interrupted")
    });
    assert_eq!(
        project.remote_git(&["rev-parse", ISSUE_BRANCH]),
        git(&["rev-parse", "HEAD"]),
        "all is pushed"
    );
    let mut locks = project.machine.command("find");
    locks
        .arg(project.root().join(".git"))
        .args(["-name", "*.lock", "-o", "-name", "locked"]);
    let all = [
        serde_json::to_string_pretty(&state).unwrap(),
        git(&[
            "grep",
            "",
            "HEAD",
            "--",
            ":!caf.yaml",
            &format!(":!{STATE_FILE}"),
        ]),
        git(&["status", "--porcelain", "--branch", "--untracked-files=all"]),
        git(&["worktree", "list", "--porcelain"]).replace(project.root().to_str().unwrap(), ""),
        project.remote_git(&["for-each-ref", "--format=%(refname)"]),
        Run::of(locks, "").exits(0).stdout,
        format!(
            "draft: {}\n{}\n{:?}",
            github.pull()["draft"],
            hosted.body(),
            hosted.replies()
        ),
    ];
    let varying = r#""(at|seconds)": .*|decision \d+|\b[0-9a-f]{7,40}\b|127\.0\.0\.1:\d+|\b(\d+m )?[\d.]+ ?m?s\b|caf-test-\w+"#;
    Regex::new(varying)
        .unwrap()
        .replace_all(&all.join("\n"), "…")
        .into_owned()
}
