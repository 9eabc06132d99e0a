//! What a person sees in the main stories, word for word. Each story is one file in `snapshots/`.
//! After changing the output on purpose, run `INSTA_UPDATE=always cargo test stories` and read the diff.

// Elsewhere, every story would carry the warning that there is no sandbox.
#![cfg(target_os = "linux")]

use insta::assert_snapshot;
use regex::Regex;

use crate::support::github::{FakeGitHub, TOKEN};
use crate::support::*;

const START: &str = "run T-1 --title 'Greet the world'";
const TESTED: &str = "- AC-1: It greets the world. Verify: automated test `tests/greeting.sh`";
const MANUAL: &str = "- AC-2: It sounds friendly. Verify: manual: read it aloud";

/// What differs from one run to the next.
const VARYING: [(&str, &str); 3] = [
    (r"\b(\d+\.\ds|\d+m \d\ds)\b", "[duration]"),
    (r"\b([0-9a-f]{40}|[0-9a-f]{12})\b", "[commit]"),
    (r"127\.0\.0\.1:\d+", "127.0.0.1:[port]"),
];

/// A project, and the transcript of what a person did and saw in it.
struct Transcript {
    project: Project,
    text: String,
}

impl Transcript {
    fn of(project: Project) -> Self {
        Self {
            project,
            text: String::new(),
        }
    }

    /// The exit code is asserted too, so that renewing a snapshot cannot turn it into another story.
    #[track_caller]
    fn caf(mut self, line: &str, code: i32) -> Self {
        let run = self.project.caf(line).exits(code);
        self.text += &format!("$ caf {line}\n--- exit {code}\n");
        self.section("stderr", &run.stderr)
            .section("stdout", &run.stdout)
    }

    #[track_caller]
    fn file(self, path: &str) -> Self {
        let text = self.project.read(path);
        self.section(path, &text)
    }

    #[track_caller]
    fn pull_request(self, github: &FakeGitHub) -> Self {
        let pull = github.pull();
        let heading = format!("pull request {}, draft: {}", pull["title"], pull["draft"]);
        self.section(
            &heading,
            &hosted::without_digests(pull["body"].as_str().unwrap()),
        )
    }

    fn section(mut self, heading: &str, text: &str) -> Self {
        if !text.is_empty() {
            self.text += &format!("--- {heading}\n{text}\n");
        }
        self
    }

    fn normalised(self) -> String {
        let text = with_steady_tables(&self.text);
        VARYING.iter().fold(text, |text, (pattern, name)| {
            Regex::new(pattern)
                .unwrap()
                .replace_all(&text, *name)
                .into()
        })
    }
}

/// Gives the columns from AGE up to COST a fixed content and width, since a slow run widens them.
fn with_steady_tables(text: &str) -> String {
    let mut columns = None;
    let steady = |line: &str| {
        let header = line.find("AGE ").zip(line.find("COST "));
        columns = header.or(columns).filter(|_| !line.is_empty());
        let Some((age, cost)) = columns.filter(|_| !line.starts_with('│')) else {
            return format!("{line}\n");
        };
        let part = |start, length| line.chars().skip(start).take(length).collect::<String>();
        let cells = part(age, cost - age);
        let cells = cells
            .split("  ")
            .map(str::trim)
            .filter(|cell| !cell.is_empty());
        let cells = cells.map(|cell| match cell {
            "AGE" | "TIME" => cell,
            _ if cell.ends_with('s') => "[duration]",
            _ => "[age]",
        });
        let cells = cells.collect::<Vec<_>>().join(" ");
        format!("{}{cells:18}{}", part(0, age), part(cost, usize::MAX))
            .trim_end()
            .to_owned()
            + "\n"
    };
    text.lines().map(steady).collect()
}

fn on_github(project: Project) -> (Transcript, FakeGitHub) {
    let github = FakeGitHub::start(&project);
    (
        Transcript::of(
            github
                .configure(project)
                .with_variable("GITHUB_TOKEN", TOKEN),
        ),
        github,
    )
}

/// An uncommitted change with a hand-written spec, and no ticket.
fn by_hand(greeting: &str, criteria: &[&str]) -> Transcript {
    let project = Project::new();
    project.write("greeting.txt", greeting);
    project.write(
        "tests/greeting.sh",
        "cat greeting.txt; grep -qx 'hello, world' greeting.txt\n",
    );
    project.write(
        SPEC,
        &format!(
            "# Greet the world\n\n## Acceptance Criteria\n{}\n",
            criteria.join("\n")
        ),
    );
    Transcript::of(project)
}

#[test]
fn straight_to_a_pull_request() {
    assert_snapshot!(Transcript::of(Project::new()).caf(START, 0).normalised());
}

#[test]
fn straight_to_a_pull_request_as_json() {
    assert_snapshot!(
        Transcript::of(Project::new())
            .caf(&format!("--json {START}"), 0)
            .normalised()
    );
}

#[test]
fn straight_to_a_pull_request_on_github() {
    let (story, github) = on_github(Project::new());
    assert_snapshot!(
        story
            .caf("run --issue 42", 0)
            .pull_request(&github)
            .normalised()
    );
}

#[test]
fn step_by_step() {
    let steps = [
        "plan T-1 --title 'Greet the world'",
        "gate",
        "implement",
        "validate",
        "review",
        "open-pr",
    ];
    let story = steps
        .iter()
        .fold(Transcript::of(Project::new()), |story, step| {
            story.caf(step, 0).caf("status", 0)
        });
    assert_snapshot!(story.normalised());
}

#[test]
fn a_question_is_answered() {
    let project = Project::new()
        .with_call(Planner, 1, ASK_QUESTION)
        .with_call(Planner, 2, "set_status DRAFT");
    let story = Transcript::of(project)
        .caf(START, 4)
        .caf("status", 0)
        .caf("answer Q-1 English", 0)
        .caf("run", 0);
    assert_snapshot!(story.normalised());
}

#[test]
fn a_spec_is_rejected_and_then_approved() {
    let project = Project::new().with_call(Planner, 2, &format!("write_spec '{MANUAL}'"));
    let story = Transcript::of(project)
        .caf(&format!("{START} --label spec-approval"), 4)
        .caf("reject -m 'Say how it should sound'", 0)
        .caf("run", 4)
        .caf("approve", 0)
        .caf("run", 0);
    assert_snapshot!(story.normalised());
}

fn wrong_twice() -> Project {
    Project::new()
        .with_call(Implementer, 1, WRONG_CODE)
        .with_call(Implementer, 2, WRONG_CODE)
}

#[test]
fn failed_validation_ends_in_a_draft_and_is_resumed() {
    let story = Transcript::of(wrong_twice())
        .caf(START, 5)
        .caf("status", 0)
        .caf("resume --run", 0);
    assert_snapshot!(story.normalised());
}

#[test]
fn a_draft_on_github_becomes_ready() {
    let (story, github) = on_github(wrong_twice());
    let story = story
        .caf("run --issue 42", 5)
        .pull_request(&github)
        .caf("resume --run", 0)
        .pull_request(&github);
    assert_snapshot!(story.normalised());
}

#[test]
fn the_reviewer_asks_for_changes() {
    let project = Project::new()
        .with_call(Reviewer, 1, ASK_FOR_CHANGES)
        .with_call(
            Implementer,
            2,
            "echo 'The comma is a pause.' >notes.txt; write_report SUCCESS",
        )
        .at("review");
    assert_snapshot!(
        Transcript::of(project)
            .caf("review", 3)
            .caf("run", 0)
            .normalised()
    );
}

#[test]
fn an_agent_crashes() {
    let story = Transcript::of(Project::new().with_agent(Implementer, CRASH));
    assert_snapshot!(
        story
            .caf(START, 6)
            .caf("status", 0)
            .caf("log", 0)
            .normalised()
    );
}

#[test]
fn a_forbidden_write_is_undone() {
    let project =
        Project::new().with_agent(Reviewer, "write_review APPROVE; echo howdy >greeting.txt");
    assert_snapshot!(
        Transcript::of(project)
            .caf(START, 0)
            .file("greeting.txt")
            .normalised()
    );
}

#[test]
fn a_test_is_weakened() {
    let project = Project::new()
        .with_file("tests/test_cart.py", "def test_total():\n    assert total([1, 2]) == 3\n")
        .with_agent(
            Implementer,
            r"write_code; printf 'def test_total():\n    assert total([1, 2])\n' >tests/test_cart.py",
        );
    assert_snapshot!(
        Transcript::of(project)
            .caf(START, 0)
            .caf("status", 0)
            .normalised()
    );
}

#[test]
fn validate_alone_passes() {
    let story = by_hand("hello, world\n", &[TESTED, MANUAL]).caf("validate T-1", 0);
    assert_snapshot!(story.file(&task_file("validate-report.md")).normalised());
}

#[test]
fn validate_alone_fails() {
    let story = by_hand("goodbye\n", &[TESTED, MANUAL]).caf("validate T-1", 3);
    assert_snapshot!(story.file(&task_file("validate-report.md")).normalised());
}

#[test]
fn validate_alone_proves_nothing() {
    let story = by_hand("hello, world\n", &[MANUAL]).caf("validate T-1", 5);
    assert_snapshot!(story.file(&task_file("validate-report.md")).normalised());
}

#[test]
fn a_dry_run_of_the_spec_gate() {
    let story = by_hand("hello\n", &[TESTED, MANUAL, "- AC-3: It has no proof."]);
    assert_snapshot!(story.caf("gate T-1 --dry-run", 0).normalised());
}

#[test]
fn a_step_out_of_turn() {
    let story = Transcript::of(Project::new().waiting_for_approval())
        .caf("implement", 1)
        .caf("approve", 0);
    assert_snapshot!(story.caf("review", 1).caf("--json review", 1).normalised());
}

#[test]
fn every_ticket_at_a_glance() {
    let project = Project::new()
        .with_call(Planner, 2, ASK_QUESTION)
        .with_agent(Implementer, CRASH);
    // Tickets of one rank would be in the order of their commits' seconds, which may or may not differ.
    for (line, code) in [
        ("plan T-1 --title 'Greet the world'", 0),
        ("run T-2 --title 'Greet in their language'", 4),
        ("run T-3 --title 'Greet twice'", 6),
    ] {
        project.caf(line).exits(code);
        project.git(&["switch", "main"]);
    }
    assert_snapshot!(Transcript::of(project).caf("status --all", 0).normalised());
}
