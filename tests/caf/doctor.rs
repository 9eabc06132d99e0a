//! `caf doctor`.

use crate::support::github::*;
use crate::support::*;

impl Run {
    /// `caf doctor --json` has a finding on `topic` with this status, whose message or fix holds `text`.
    #[track_caller]
    pub fn finds(self, topic: &str, status: &str, text: &str) -> Self {
        let fits = |finding: &Value| {
            let words = format!("{} {}", finding["message"], finding["fix"]);
            finding["topic"] == topic && finding["status"] == status && words.contains(text)
        };
        let findings = self.json()["findings"].as_array().unwrap().clone();
        assert!(
            findings.iter().any(fits),
            "expected {topic}, {status}: {text:?}\n{self}"
        );
        assert!(
            findings
                .iter()
                .all(|finding| finding["fix"].is_null() == (finding["status"] == "ok")),
            "{self}"
        );
        self
    }
}

/// Fails on any Markdown list with `*`, unless an ignore file names the task folders.
const FORMATTER: &str = "grep -qs .caf/tasks .fmtignore || ! grep -rl '^[*] ' --include='*.md' .";

#[test]
fn a_sound_project_is_clean_and_is_left_as_it_was() {
    let project = Project::new().with_config("setup", json!(["touch installed"]));
    let project = project.with_config(
        "checks",
        json!(["test -f installed", "git diff --quiet HEAD"]),
    );
    let project = project.with_variable("NPM_TOKEN", "dummy-npm-token");
    let before = project.snapshot();
    let run = project
        .json("doctor")
        .exits(0)
        .finds("checks", "ok", "test -f installed");
    let run = run
        .finds("remote", "ok", "push")
        .finds("forge", "ok", "local")
        .finds("variables", "ok", "NPM_TOKEN");
    assert_lacks(&run.stdout, "dummy-npm-token");
    assert_eq!(project.snapshot(), before);

    project.git(&["remote", "remove", "origin"]);
    let run = project
        .json("doctor")
        .exits(0)
        .finds("remote", "ok", "no remote");
    let findings = run.json()["findings"].as_array().unwrap().clone();
    assert!(
        findings
            .iter()
            .all(|finding| finding["status"] == "ok" || finding["topic"] == "sandbox"),
        "{run}"
    );
}

#[test]
fn a_check_that_trips_over_the_task_folder_is_told_from_one_that_fails_anyway() {
    let project =
        Project::new().with_config("checks", json!([FORMATTER, "echo out of cheese; false"]));
    let run = project
        .json("doctor")
        .exits(1)
        .finds("checks", "error", "trips over a task folder");
    run.finds(
        "checks",
        "error",
        "with or without a task folder (exit 1)\\nout of cheese",
    );

    let project = project.with_config("checks", json!([FORMATTER]));
    project.git(&["rm", "--cached", "caf.yaml"]);
    project.git(&["commit", "--message", "Start without caf"]);
    project.write(".fmtignore", ".caf/tasks\n");
    project.write(".caf/biome.json", "{}\n");
    let run = project
        .json("doctor")
        .exits(0)
        .finds("checks", "ok", "passes on main");
    run.finds(
        "repository",
        "warning",
        "not committed: .caf/biome.json, .fmtignore, caf.yaml",
    )
    .finds("base", "warning", "not pushed");
}

#[test]
fn one_failure_hides_no_other() {
    let project = Project::new()
        .with_config("agents.reviewer.runner", "claude")
        .with_config("sandbox.mode", "off");
    let project = project
        .with_config("setup", json!(["false"]))
        .with_config("checks", json!(["true"]));
    let claude = |script: &str| json!({"runner": "claude", "command": ["sh", "-c", script]});
    let project = project.with_config("agents.planner", claude("echo 0.1.2"));
    let project = project.with_config("agents.implementer", claude("exit 9"));
    project.write("greeting.txt", "edited\n");
    project.git(&["config", "commit.gpgsign", "true"]);
    project.git(&["remote", "set-url", "origin", "../gone.git"]);
    let expected = [
        ("repository", "warning", "greeting.txt"),
        ("commits", "error", "gpg"),
        ("planner", "ok", "version 0.1.2"),
        ("implementer", "error", "gave no version"),
        ("reviewer", "error", "`claude` is not installed"),
        ("sandbox", "warning", "`off`"),
        ("setup", "error", "`false` fails on main"),
        ("checks", "warning", "not tried"),
        ("remote", "error", "gone.git"),
    ];
    expected.into_iter().fold(
        project.json("doctor").exits(1),
        |run, (topic, status, text)| run.finds(topic, status, text),
    );
    project
        .caf("doctor")
        .exits(1)
        .says("error    reviewer")
        .says("fix: ");

    project.write("caf.yaml", "chekcs: []\n");
    project
        .json("doctor")
        .exits(1)
        .finds("configuration", "error", "line 1")
        .finds("commits", "error", "gpg");
    let outside = project.json("-C ../home doctor").exits(1).finds(
        "repository",
        "error",
        "not in a git repository",
    );
    outside
        .finds("git", "ok", "git version")
        .finds("planner", "error", "not installed");
}

#[test]
fn the_token_is_tried_without_a_write() {
    let project = Project::new();
    let github = FakeGitHub::start(&project);
    let mut project = github.configure(project);
    project.git(&[
        "remote",
        "set-url",
        "origin",
        &format!("{}/{REPOSITORY}.git", github.url),
    ]);
    for (token, code, topic, status, text) in [
        ("", 1, "token", "error", "GITHUB_TOKEN"),
        ("dummy-expired-token", 1, "token", "error", "expired"),
        (READ_TOKEN, 1, "remote", "error", "403"),
        (TOKEN, 0, "token", "ok", "may read"),
    ] {
        project = project.with_variable("GITHUB_TOKEN", token);
        project
            .json("doctor")
            .exits(code)
            .finds(topic, status, text);
    }
    assert_eq!(github.writes(), 0);
}

#[test]
fn protection_that_cannot_be_read_is_not_called_missing() {
    let project = Project::new().with_variable("GITHUB_TOKEN", TOKEN);
    let github = FakeGitHub::start(&project);
    let project = github.configure(project);
    let (open, unknown, guarded) = (
        ("warning", "without a review"),
        ("warning", "could not be read"),
        ("ok", "needs an approving review"),
    );
    let free_plan = "Upgrade to GitHub Pro or make this repository public to enable this feature.";
    for (ruleset, protection, permission, rules_refusal, (status, text)) in [
        (None, None, "write", None, open),
        (Some(1), None, "write", None, guarded),
        (Some(0), None, "admin", None, open),
        (None, Some(1), "admin", None, guarded),
        (None, Some(0), "admin", None, open),
        (None, Some(1), "write", None, unknown),
        (None, None, "admin", Some(free_plan), open),
        (None, None, "admin", Some("Forbidden"), unknown),
        (None, Some(1), "admin", Some("Forbidden"), guarded),
    ] {
        github.hub().reviews_needed = ReviewsNeeded {
            ruleset,
            protection,
        };
        github.hub().permissions.insert(BOT, permission);
        if let Some(message) = rules_refusal {
            github.inject(
                "GET /rules/branches/main",
                Fault::Instead(Reply::error(403, message)),
            );
        }
        project
            .json("doctor")
            .exits(0)
            .finds("protection", status, text);
    }
}

#[test]
fn one_fix_for_several_roles_is_given_once() {
    let project = Project::new().with_config("agents", json!({"runner": "claude"}));
    let run = project
        .caf("doctor")
        .exits(1)
        .says("error    planner")
        .says("error    reviewer");
    assert_eq!(
        run.stdout.matches("fix: install Claude Code").count(),
        1,
        "{run}"
    );
}
