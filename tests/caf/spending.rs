//! The ceilings on tokens, and on calls that report nothing.

use crate::support::*;

#[test]
fn tokens_limit_an_agent_that_reports_no_cost() {
    let done =
        json!({"type": "turn.completed", "usage": {"input_tokens": 500, "output_tokens": 100}});
    let project = Project::new()
        .with_config("agents.runner", "codex")
        .with_config("orchestration.maxTokens", 1000);
    for role in Role::ALL {
        project.script(role, &format!("{}; echo '{done}'", role.good_work()));
    }
    project
        .run()
        .exits(5)
        .says("1200 tokens have passed orchestration.maxTokens");
    assert_eq!(project.calls(), [Planner, Implementer]);
    project
        .caf("resume")
        .exits(5)
        .says("Raise `orchestration.maxTokens`");
}

#[test]
#[ignore = "slow"]
fn a_call_that_breaks_off_with_no_report_has_spent_what_it_was_granted() {
    for (key, script) in [("maxCostUsd", HANG), ("maxTokens", CRASH)] {
        let project = Project::new()
            .with_config("agents.planner.timeout", "2s")
            .with_config(&format!("orchestration.{key}"), 5)
            .with_call(Planner, 1, script);
        project
            .run()
            .exits(5)
            .says(&format!("the rest of orchestration.{key}"));
        project.caf("resume --run").exits(5);
        assert_eq!(project.calls(), [Planner]);
        project.write(
            "../more.yaml",
            &project
                .read("caf.yaml")
                .replace(&format!("{key}: 5"), &format!("{key}: 6")),
        );
        project.caf("--config ../more.yaml resume --run").exits(0);
    }
}
