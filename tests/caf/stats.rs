//! `caf stats`.

use crate::support::*;

#[test]
#[ignore = "slow"]
fn merged_and_open_tickets_are_counted_once() {
    let project = Project::new()
        .with_call(Implementer, 2, WRONG_CODE)
        .with_call(Reviewer, 3, CRASH);
    project.caf("stats").exits(0).says("no ticket");
    let run = |key: &str, options: &str, code| {
        project
            .caf(&format!("run {key} --title '{TITLE}' {options}"))
            .exits(code);
        project.git(&["switch", "main"]);
    };
    run("first", "", 0);
    run("reworked", "", 0);
    project.script(Reviewer, ASK_FOR_CHANGES);
    run("stopped", "", 5);
    run("waits", "--label spec-approval", 4);
    run("broken", "--until gate", 0);
    project.git(&["switch", "ai-agent/broken"]);
    project.commit_file(".caf/tasks/broken/orchestration-state.json", "{");
    project.git(&["switch", "main"]);
    project.git(&["merge", "--squash", "ai-agent/first"]);
    let state = ".caf/tasks/first/orchestration-state.json";
    let dates = regex::Regex::new(r"\d{4}-\d\d-\d\dT").unwrap();
    project.commit_file(
        state,
        &dates.replace_all(&project.read(state), "2020-01-01T"),
    );

    let before = project.snapshot();
    project.json("stats").exits(0).has(json!({
        "outcomes": {"merged": 1, "ready": 1, "escalated": 1, "waiting": 1}, "passedFirstTime": 1, "finished": 3,
        "caught": {"spec": 0, "implementation": 0, "validate": 1, "reviewer": 2}, "reworks": 2, "agentFailures": 1,
        "costUsd": null, "unreadable": ["broken"],
    }));
    project
        .caf("stats")
        .says("4 tickets: 1 merged, 1 ready, 1 waiting, 1 escalated")
        .says("1 of the 3 that finished or stopped (33%)");
    for (since, count) in [("30d", 3), ("2w", 3), ("2020-01-01", 4), ("2020-01-02", 3)] {
        assert_eq!(
            project.json(&format!("stats --since {since}")).json()["tickets"]
                .as_array()
                .unwrap()
                .len(),
            count
        );
    }
    project
        .caf("stats --since soon")
        .exits(2)
        .says("such as 12h, 30d");
    assert_eq!(project.snapshot(), before);
}
