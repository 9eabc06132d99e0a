//! A spec that no planner wrote: `validate` judges it on its own, and `gate` and `run` adopt it.

use crate::support::*;

const TESTED: &str = "- AC-1: It greets the world. Verify: automated test `tests/greeting.sh`";
const MANUAL: &str = "- AC-1: It sounds friendly. Verify: manual: read it aloud";

fn with_spec(project: Project, criteria: &str) -> Project {
    project.write(
        SPEC,
        &format!("# Say hello to all\n\n## Acceptance Criteria\n{criteria}\n"),
    );
    project
}

#[test]
fn validate_judges_the_work_tree_as_it_is_and_writes_only_its_report() {
    for (criterion, greeting, code, report, status) in [
        (TESTED, "hello, world\n", 0, "PASS", "PASS"),
        (TESTED, "goodbye\n", 3, "FAIL", "FAIL"),
        (MANUAL, "hello, world\n", 5, "NEEDS_HUMAN", "UNVERIFIED"),
    ] {
        let project = with_spec(
            Project::new().with_config("agents.command", json!(["not-installed"])),
            criterion,
        );
        project.write("greeting.txt", greeting);
        project.write(
            "tests/greeting.sh",
            "grep -qx 'hello, world' greeting.txt\n",
        );
        let before = project.snapshot();
        let expected =
            json!({"ticket": KEY, "status": null, "next": null, "criteria": [{"status": status}]});

        project
            .json("validate T-1 --dry-run")
            .exits(code)
            .has(expected.clone());
        assert_eq!(project.snapshot(), before);

        project.json("validate T-1").exits(code).has(expected);
        assert_contains(
            &project.read(&task_file("validate-report.md")),
            &format!("Status: {report}"),
        );
        std::fs::remove_file(project.root().join(task_file("validate-report.md"))).unwrap();
        assert_eq!(project.snapshot(), before);
    }
}

#[test]
fn a_dry_run_judges_a_ticket_out_of_turn_and_writes_nothing() {
    let project = Project::new().failed_validation();
    for (greeting, code) in [("still wrong\n", 3), ("hello, world\n", 0)] {
        project.write("greeting.txt", greeting);
        let before = project.snapshot();
        project.caf("validate --dry-run").exits(code).says("AC-1");
        assert_eq!(project.snapshot(), before);
    }
}

#[test]
fn run_adopts_the_spec_and_takes_its_heading_as_the_title() {
    let project = with_spec(Project::new(), TESTED);
    project
        .carry_on()
        .exits(0)
        .stands("done", None)
        .has(json!({"pullRequest": {"title": "T-1: Say hello to all"}}));
    assert_eq!(project.calls(), [Implementer, Reviewer]);
}

#[test]
fn gate_commits_the_folder_on_a_new_branch() {
    let project = with_spec(Project::new(), TESTED);
    let main = project.head();
    project
        .json("gate T-1")
        .exits(0)
        .stands("running", "implement");
    assert_eq!(
        (project.branch().as_str(), project.uncommitted().as_str()),
        (BRANCH, "")
    );
    assert_eq!(project.git(&["rev-parse", "main"]), main);
}

#[test]
fn a_spec_that_was_committed_on_the_base_is_adopted_too() {
    let project = with_spec(Project::new(), TESTED).with_files(&[]);
    project.carry_on().exits(0).stands("done", None);
}

#[test]
fn answers_in_an_adopted_spec_count_as_seen() {
    let spec = format!(
        "{TESTED}\n\n## Open Questions\n- Q-1 [BLOCKING] Which language? — Answer: English"
    );
    with_spec(Project::new(), &spec)
        .json("gate T-1")
        .exits(0)
        .stands("running", "implement");
}

#[test]
fn code_that_is_already_written_goes_straight_to_validation() {
    let project = Project::new().fresh_clone();
    project.git(&["switch", "--create", "my-work"]);
    project.implement_by_hand();
    let project = with_spec(project, TESTED);
    project
        .json("gate T-1")
        .exits(0)
        .stands("running", "validate");
    project.carry_on().exits(0).stands("done", None);
    assert_eq!(project.calls(), [Reviewer]);
}
