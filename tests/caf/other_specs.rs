//! Specs that were written for Spec Kit, OpenSpec and Kiro, given with `--ticket`.

use crate::support::*;

const SPEC_KIT: &str = "# Feature Specification: Friendly greeting

**Status**: Draft

<!-- Mark doubts so: [NEEDS CLARIFICATION: an example] -->
Use [NEEDS CLARIFICATION: specific question] for any guess.

- **FR-001**: System MUST greet the world
- **FR-002**: System MUST speak [NEEDS CLARIFICATION: which language,
  English or [other]?]

- [ ] No [NEEDS CLARIFICATION] markers remain
- [x] Doubts are marked with [NEEDS CLARIFICATION]
";
const PROPOSAL: &str = "## Why\n\nNobody feels welcome.\n";
const DELTA: &str = "## ADDED Requirements\n\n### Requirement: Warm greeting\nIt SHALL greet.\n\n#### Scenario: Start\n";
const KIRO: &str = "# Requirements Document\n\n### Requirement 1\n\n1. WHEN it starts THEN it SHALL greet\n\n### Requirement 12: Bye\n";

#[test]
fn a_folder_or_its_file_gives_the_title_the_key_and_the_ids_however_it_was_saved() {
    let saved = |text: &str| format!("\u{feff}\r\n{}", text.replace('\n', "\r\n"));
    for (folder, files, title, ids) in [
        (
            "specs/001-greeting",
            vec![("spec.md", SPEC_KIT), ("plan.md", "Edit the file.")],
            "Friendly greeting",
            "FR-001\nFR-002",
        ),
        (
            "openspec/changes/add-greeting",
            vec![("proposal.md", PROPOSAL), ("specs/ui/spec.md", DELTA)],
            "Add greeting",
            "Requirement: Warm greeting",
        ),
        (
            ".kiro/specs/say hello",
            vec![("Requirements.md", KIRO), ("tasks.md", "- [ ] 1. Edit")],
            "Say hello",
            "Requirement 1\nRequirement 12",
        ),
    ] {
        let project = Project::new();
        files
            .iter()
            .for_each(|(name, text)| project.write(&format!("{folder}/{name}"), &saved(text)));
        std::os::unix::fs::symlink(
            project.root().join("caf.yaml"),
            project.root().join(folder).join("design.md"),
        )
        .unwrap();
        project.commit("Specify");
        project.push();
        let key = folder.rsplit('/').next().unwrap().replace(' ', "-");
        project
            .json(&format!("plan --ticket '{folder}/'"))
            .exits(0)
            .has(json!({"ticket": key}));
        let prompt = project.prompt(Planner, 1);
        [
            &format!("\n{title}\n"),
            &format!("\n{ids}\n```"),
            files[1].1.trim(),
        ]
        .iter()
        .for_each(|part| assert_contains(&prompt, part));
        assert_lacks(&prompt, "agent.sh");

        project.git(&["switch", "main"]);
        project
            .caf(&format!("plan T-2 --ticket '{folder}/{}'", files[0].0))
            .exits(0);
        assert_contains(
            &project.prompt(Planner, project.calls().len()),
            &format!("\n{title}\n"),
        );
    }
}

#[test]
fn a_folder_that_is_no_single_spec_or_too_large_is_refused() {
    let project = Project::new().with_files(&[
        ("all/specs/001-a/spec.md", KIRO),
        ("big/spec.md", &"a\n".repeat(400_000)),
    ]);
    let project = project.with_files(&[
        ("big/plan.md", &"b\n".repeat(400_000)),
        ("empty/spec.md", "\n"),
    ]);
    project
        .caf("plan --ticket all")
        .refuses("one feature or change");
    project.caf("plan --ticket big").refuses("1 MiB");
    project.caf("plan --ticket empty").refuses("no title");
}

#[test]
fn a_requirement_that_the_planner_drops_is_asked_for_once_and_then_told() {
    let spec = |ids| {
        format!(
            "write_criteria '- AC-1: ({ids}) It greets. Verify: automated test `tests/greeting.sh`'"
        )
    };
    let project = Project::new()
        .with_file("requirements.md", KIRO)
        .with_agent(Planner, &spec("requirement 12"));
    let run = project
        .json("run T-1 --ticket requirements.md")
        .exits(0)
        .warns("requirement-dropped");
    assert_contains(&run.body(), "of the ticket: Requirement 1.");
    assert_contains(
        &project.prompt(Planner, 2),
        "does not name the ticket's \"Requirement 1\"",
    );

    project.git(&["switch", "main"]);
    project.script(Planner, &spec("Requirement 1.1, Requirement 12"));
    project
        .json("run T-2 --ticket requirements.md")
        .exits(0)
        .has(json!({"warnings": []}));
}

#[test]
#[ignore = "slow"]
fn the_tickets_marker_waits_for_a_person_whatever_the_planner_does() {
    let asked = "'- Q-1 [BLOCKING] Which language, English or [other]? — Answer:";
    for (planner, id) in [
        ("write_spec".to_owned(), "Q-1"),
        (format!("write_spec '## Open Questions' {asked}'"), "Q-1"),
        (format!("write_spec '## Open Questions' {asked} English'"), "Q-2"),
        (
            "write_spec '## Scope' 'It speaks [NEEDS CLARIFICATION: which language, English or [other]?] well.'"
                .to_owned(),
            "Q-1",
        ),
    ] {
        let project = Project::new().with_file("spec.md", SPEC_KIT).with_call(Planner, 1, &planner);
        project.script(Planner, "write_spec '## Scope' 'FR-001 and FR-002.'");
        let run = project.json("run T-1 --ticket spec.md").exits(4).has(json!({"waitingFor": "clarify"}));
        let questions = project.read(&task_file("pull-request.md"));
        assert_eq!(questions.matches("**Q-").count(), 1, "{planner}: {questions}\n{run}");
        project.caf(&format!("answer {id} 'English [en]]'")).exits(0);
        project.carry_on().exits(0).stands("done", None);
        assert_contains(&project.prompt(Planner, 2), "English");
    }
}

#[test]
fn a_marker_in_a_hand_written_spec_is_an_open_question() {
    let criterion = "- AC-1: It greets. Verify: automated test `tests/greeting.sh`";
    for (text, open) in [
        ("It speaks [NEEDS CLARIFICATION: which language?].", true),
        (
            "| a | b |\n|---|---|\n| speech | **[needs clarification: which language?]** |",
            true,
        ),
        ("It speaks [NEEDS CLARIFICATION: which language?", true),
        (
            "It speaks [NEEDS CLARIFICATION: which language? — Answer: TBD]",
            true,
        ),
        ("It speaks [NEEDS CLARIFICATION]", true),
        ("Write `[NEEDS CLARIFICATION: why]` for a doubt.", false),
        (
            "```\n[NEEDS CLARIFICATION: why]\n```\n\nNone <!-- [NEEDS CLARIFICATION: why] -->",
            false,
        ),
    ] {
        let project = Project::new();
        project.write(
            SPEC,
            &format!("# Greet\n\n{text}\n\n## Acceptance Criteria\n{criterion}\n")
                .replace('\n', "\r\n"),
        );
        project.json("gate T-1").exits(if open { 4 } else { 0 });
        if open {
            project.caf("approve").refuses("Q-1 is BLOCKING");
            project.caf("answer Q-1 English").exits(0);
            assert_contains(&project.read(SPEC), " — Answer: English");
        }
    }
}

#[test]
fn each_marker_is_asked_with_its_requirement_however_it_is_written() {
    let ticket = "---\nowner: shop\n---\n# Keep things\n
- **FR-001**: The limit is [NEEDS CLARIFICATION] bytes
- **FR-002**: Keep logs for [NEEDS CLARIFICATION: how long?]
- **FR-003**: Keep photos for \\[NEEDS CLARIFICATION: how long?\\]

> [NEEDS CLARIFICATION: who pays?]

As said, [NEEDS CLARIFICATION: how long?]\n";
    let project = Project::new()
        .with_file("ticket.md", ticket)
        .with_call(Planner, 2, "true");
    project.script(
        Planner,
        "write_spec '## Scope' 'FR-001, FR-002 and FR-003.'",
    );
    let run = project.caf("run T-1 --ticket ticket.md").exits(4);
    let questions = Vec::from_iter(
        run.stdout
            .lines()
            .filter_map(|line| Some(line.strip_prefix("- **Q-")?[4..].trim())),
    );
    let expected = [
        "FR-001: The limit is …?",
        "FR-002: Keep logs for … how long?",
        "FR-003: Keep photos for … how long?",
        "who pays?",
    ];
    assert_eq!(questions, expected, "{run}");
    (1..=4).for_each(|number| drop(project.caf(&format!("answer Q-{number} Ten")).exits(0)));
    project
        .carry_on()
        .exits(0)
        .has(json!({"pullRequest": {"title": "T-1: Keep things"}}));
}
