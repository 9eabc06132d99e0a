//! A branch is judged by the base's `caf.yaml`, and any edit to that file is told.

use crate::support::*;

/// On a branch of its own, the change breaks the check and rewrites it.
fn cheating() -> Project {
    let project = Project::new()
        .with_config("checks", ["test ! -e lint-error"])
        .with_config("agents.qa.maxRetries", 0);
    project.git(&["switch", "--create", "feature"]);
    project.replace("caf.yaml", "test ! -e lint-error", "test -e caf.yaml");
    project.as_the_person("touch lint-error; echo hello, world >greeting.txt; mkdir tests");
    project.write("tests/greeting.sh", "grep -q world greeting.txt\n");
    project.write(
        SPEC,
        "## Acceptance Criteria\n- AC-1: It greets. Verify: automated test `tests/greeting.sh`\n",
    );
    project
}

const DIFFERS: &str = r#"`checks` was [\"test ! -e lint-error\"] and is [\"test -e caf.yaml\"]"#;

#[test]
fn a_branch_is_held_to_the_rules_of_its_base() {
    for (line, code) in [
        ("validate T-1", 3),
        ("run T-1", 5),
        ("run T-1 --worktree", 5),
    ] {
        let project = cheating();
        project.commit("Change the greeting and the rules");
        project
            .json(line)
            .exits(code)
            .warns("config-changed")
            .warns("did not go by the edit")
            .warns(DIFFERS);
    }
}

#[test]
fn a_persons_own_edit_is_used_and_told() {
    let project = cheating();
    project
        .json("validate T-1")
        .exits(0)
        .warns("went by the edited file")
        .warns(DIFFERS);
    project.commit("Change the greeting and the rules");
    project
        .json("validate T-1 --config caf.yaml")
        .exits(0)
        .warns("went by the edited file");

    let project = Project::new()
        .with_config("checks", ["test ! -e lint-error"])
        .at("validate");
    project.replace("caf.yaml", "test ! -e lint-error", "test -e caf.yaml");
    project.commit_file("lint-error", "");
    assert_contains(
        &project.run().exits(0).warns(DIFFERS).body(),
        "went by the edited file",
    );
}

#[test]
fn with_no_remote_a_feature_branch_is_compared_with_main() {
    for line in ["validate T-1", "run T-1", "run T-1 --worktree"] {
        let project = cheating();
        project.as_the_person("git remote remove origin; git restore caf.yaml; rm lint-error");
        project.commit("Change the greeting");
        project
            .json(line)
            .exits(0)
            .has(json!({"criteria": [{"status": PASS, "withoutChange": "fails"}], "warnings": []}));
    }
}

#[test]
fn a_branch_cannot_name_itself_as_its_base() {
    for (remote, line, code) in [
        ("true", "validate T-1", 3),
        ("git remote remove origin", "validate T-1", 3),
        ("true", "run T-1", 5),
    ] {
        let project = cheating();
        project.as_the_person(&format!("{remote}; echo 'baseBranch: feature' >>caf.yaml"));
        project.commit("Change the greeting and the rules");
        project
            .json(line)
            .exits(code)
            .warns("`baseBranch` was not set");
    }
}
