//! Deliberate faults in the changed lines.

mod fast_ways;
mod improving;
mod remembering;
mod runners;
mod safety;

use crate::support::*;

const OLD_FEE: &str = "echo 5\n";
const FEE: &str =
    "if [ \"$1\" -ge 50 ]; then echo 0\nelif [ \"$1\" -ge 25 ]; then echo 3\nelse echo 5; fi\n";
/// It pins the boundary at 50, and not the one at 25.
const TEST: &str = "set -e\ntest \"$(sh fee.sh 50)\" = 0\n";
const AT_25: &str = "test \"$(sh fee.sh 25)\" = 3\n";
const MISSED: &str = "The tests caught 1 of 2 deliberate faults in the changed lines.";
const MISSED_AGAIN: &str = "The tests caught 1 of 2 deliberate faults in the changed lines (2 remembered from an earlier call).";

fn shop() -> Project {
    Project::new().with_file("fee.sh", OLD_FEE)
}

impl Project {
    /// On a branch, and not committed.
    fn with_new_fees(self, test: &str) -> Self {
        self.git(&["switch", "--create", "feature"]);
        self.write("fee.sh", FEE);
        self.write("tests/fee.sh", test);
        self
    }

    #[track_caller]
    fn finds_mutants(&self, mutants: Value) -> Run {
        self.concludes("", "PROVED", "")
            .has(Value::from_iter([("mutants", mutants)]))
    }
}

#[test]
fn a_survivor_is_shown_in_every_format_and_fails_nothing() {
    let project = shop().with_new_fees(TEST);
    let before = project.snapshot();
    let survivor = json!({"path": "fee.sh", "line": 2, "original": "-ge", "replacement": "-gt"});
    project.finds_mutants(
        json!({"caught": 1, "survived": 1, "unbuildable": 0, "notRun": 0, "survivors": [survivor]}),
    );
    project
        .caf("check --strict")
        .exits(0)
        .says(MISSED_AGAIN)
        .says("fee.sh:2 ")
        .says("with `-gt` for `-ge`");
    project
        .caf("check --format markdown")
        .says(MISSED_AGAIN)
        .says("- `fee.sh:2`");
    let sarif = project.caf("check --format sarif").json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "mutant-survived");
    assert_eq!(
        result["locations"][0]["physicalLocation"]["region"]["startLine"],
        2
    );
    assert_eq!(project.snapshot(), before);

    project.write("tests/fee.sh", &[TEST, AT_25].concat());
    project.finds_mutants(json!({"caught": 2, "survived": 0, "survivors": []}));
}

#[test]
fn tests_that_catch_none_get_a_warning() {
    let project = shop().with_new_fees(&TEST.replace("50", "80"));
    project
        .finds_mutants(json!({"caught": 0, "survived": 2}))
        .warns("nothing-pinned");
    project.caf("check --strict").exits(5);
}

#[test]
fn an_owner_can_turn_them_off_or_leave_code_out() {
    for (key, value) in [
        ("mutants", json!("off")),
        ("mutantExclude", json!(["fee.*"])),
    ] {
        shop()
            .with_config(&format!("agents.validator.{key}"), value)
            .with_new_fees(TEST)
            .finds_mutants(Value::Null);
    }
    let project = shop()
        .with_config("agents.validator.baseline", "off")
        .with_new_fees(TEST);
    project
        .concludes("", "UNPROVED", "")
        .has(json!({"mutants": null}));
}

#[test]
fn a_change_that_leaves_its_own_code_out_is_told_on() {
    let project = shop().with_new_fees(TEST);
    project.replace("fee.sh", "echo 3", "echo 3 # caf: no-mutants");
    project
        .finds_mutants(json!({"caught": 1, "survived": 0}))
        .warns("checks-weakened")
        .warns("no-mutants");

    project.write("fee.sh", FEE);
    project.replace(
        "caf.yaml",
        "  validator:",
        "  validator:\n    mutantExclude: [fee.sh]",
    );
    project
        .finds_mutants(json!({"survived": 1}))
        .warns("config-changed");
}

#[test]
fn validate_breaks_the_lines_against_the_specs_proofs() {
    let project = shop().with_new_fees(TEST);
    project.write(
        SPEC,
        "# Fees\n## Acceptance Criteria\n- AC-1: Free. Verify: automated test `tests/fee.sh`\n",
    );
    project
        .json("validate T-1")
        .exits(0)
        .has(json!({"mutants": {"caught": 1, "survived": 1}}));
    project.caf("validate T-1").says(MISSED_AGAIN);
    project
        .json("validate T-1 --only AC-1")
        .exits(0)
        .has(json!({"mutants": null}));
}

#[test]
fn a_terminal_shows_eight_lines_and_counts_the_rest() {
    for (further, more) in [(7, false), (8, true)] {
        let project = shop().with_new_fees(TEST);
        project.write(
            "fee.sh",
            &format!(
                "{FEE}{}",
                "[ \"$1\" -lt 1000 ] || echo large\n".repeat(further)
            ),
        );
        let shown = project.caf("check").exits(0).stdout;
        assert_eq!(shown.matches("   with `-").count(), 8, "{shown}");
        assert_eq!(shown.contains("more lines"), more, "{shown}");
    }
}
