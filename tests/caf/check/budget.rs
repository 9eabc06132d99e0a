//! `--budget`, and suites that are too slow.

use super::*;

#[test]
#[ignore = "slow"]
fn what_does_not_fit_is_said_and_is_no_failure() {
    for (key, line, verdict, reason) in [
        (
            "checks",
            "sleep 300",
            "PARTLY_PROVED",
            "`sleep 300` gave no result: it did not fit the budget",
        ),
        (
            "install",
            "sleep 300",
            "UNPROVED",
            "`sleep 300` did not fit the budget",
        ),
        (
            "checks",
            "grep -q world greeting.txt && exit 1; sleep 300",
            "UNPROVED",
            "the budget ended before",
        ),
    ] {
        let project = Project::new()
            .with_config(key, json!([line]))
            .with_proved_change();
        project
            .concludes("--budget 5s", verdict, reason)
            .says("--budget");
    }
    Project::new()
        .caf("check --budget 90")
        .exits(2)
        .says("such as 90s");
}

#[test]
fn a_hook_ends_before_its_agent_would_kill_it() {
    let settings = json!({"hooks": {"Stop": [{"hooks": [{"command": "caf check --hook claude", "timeout": 2}]}]}});
    let project = Project::new()
        .with_config("install", json!(["sleep 300"]))
        .with_file(".claude/settings.json", &settings.to_string());
    let run = project
        .with_proved_change()
        .stops("a")
        .says("did not fit the budget");
    assert_eq!(run.json()["decision"], Value::Null);
}
