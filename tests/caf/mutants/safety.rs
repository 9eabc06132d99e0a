//! A result that would mislead is not given, and a mutant cannot take the machine.

use super::*;

/// The test does `what` for the fault at 25, and passes otherwise.
fn on_the_fault(what: &str) -> String {
    format!("{TEST}if grep -q 'gt 25' fee.sh; then {what}; fi\n")
}

#[test]
fn a_file_that_the_tests_do_not_load_gets_no_result() {
    let project = shop().with_new_fees("grep -q world greeting.txt\n");
    project.write("greeting.txt", "hello, world\n");
    project
        .concludes("", "PARTLY_PROVED", "no test reaches fee.sh")
        .has(json!({"mutants": null, "warnings": []}));

    project.write("tests/fee.sh", "cat fee.sh; grep -q world greeting.txt\n");
    project
        .finds_mutants(json!({"caught": 0, "survived": 0, "notRun": 2}))
        .has(json!({"warnings": []}));
    project
        .caf("check")
        .says("is unknown: no test loads fee.sh, or not the lab's copy.");
}

#[test]
fn tests_that_do_not_pass_again_on_the_unchanged_code_catch_nothing() {
    let project = shop();
    let ran = project.machine.path("agent/calls/ran");
    let project =
        project.with_new_fees(&format!("{TEST}test ! -e {0}\ntouch {0}\n", ran.display()));
    project
        .finds_mutants(json!({"caught": 0, "notRun": 2, "note": "the tests did not pass again on the unchanged code"}));
}

#[test]
fn what_setup_builds_is_built_for_each_mutant_and_again_afterwards() {
    let project = shop().with_file(".gitignore", "built.sh\n");
    let project = project.with_config(
        "setup",
        json!(["! grep -q 'gt 50' fee.sh && cp fee.sh built.sh"]),
    );
    let project = project.with_new_fees(&[TEST, AT_25].concat().replace("fee.sh", "built.sh"));
    for _ in 0..2 {
        project.finds_mutants(json!({"caught": 1, "survived": 0, "unbuildable": 1}));
    }
}

#[test]
fn a_mutant_that_hangs_is_caught_long_before_the_proofs_timeout() {
    shop()
        .with_new_fees(&on_the_fault("sleep 3000"))
        .finds_mutants(json!({"caught": 2, "notRun": 0}));
}

#[test]
fn what_does_not_fit_the_budget_is_said() {
    let project = shop()
        .with_config("agents.validator.mutantBudget", "1s")
        .with_new_fees(&format!("{TEST}sleep 0.6\n"));
    project
        .finds_mutants(json!({"survived": 0, "note": "`mutantBudget`, 1s, ran out"}))
        .has(json!({"warnings": []}));
}

#[test]
#[ignore = "needs python3, and 2 GB of memory"]
fn a_mutant_that_takes_the_memory_is_ended() {
    let project = shop().with_tool("python3");
    let ended = project.machine.path("agent/calls/ended");
    // The unchanged test is slow, so that no timeout comes first.
    let hog = format!(
        "python3 -c 'import time; a = b\"a\" * (3 << 29); time.sleep(3)'; touch {}; exit",
        ended.display()
    );
    project
        .with_new_fees(&(on_the_fault(&hog) + "sleep 5\n"))
        .finds_mutants(json!({"caught": 2}));
    assert!(!ended.exists());
}

#[test]
fn a_link_that_a_test_leaves_in_a_files_place_is_not_written_through() {
    let project = shop();
    let outside = project.machine.path("outside");
    std::fs::write(&outside, "mine").unwrap();
    let project = project.with_new_fees(&on_the_fault(&format!(
        "ln -sf {} fee.sh",
        outside.display()
    )));
    project.json("check");
    assert_eq!(std::fs::read_to_string(outside).unwrap(), "mine");
    project.write("tests/fee.sh", TEST);
    project.finds_mutants(json!({"caught": 1, "survived": 1}));
}

#[test]
#[ignore = "needs two cores"]
fn labs_work_side_by_side_unless_the_tests_get_in_each_others_way() {
    let fee = format!("{FEE}{}", "[ \"$1\" -lt 1000 ] || echo large\n".repeat(6));
    for is_exclusive in [false, true] {
        let project = shop();
        let [places, lock] =
            ["places", "lock"].map(|name| project.machine.path("agent/calls").join(name));
        let mut work = "sleep 0.6".to_owned();
        if is_exclusive {
            work = format!("mkdir {0}; {work}; rm -r {0}", lock.display());
        }
        let note = format!(
            "if grep -q 'le 1000' fee.sh; then pwd >>{}; fi",
            places.display()
        );
        // The path of a test's machine holds `/tmp/`, which caf takes for something shared.
        let project = project.with_file("tests/helper/work.sh", &format!("{note}\n{work}\n"));
        let project = project.with_new_fees(&format!("{TEST}. tests/helper/work.sh\n"));
        project.write("fee.sh", &fee);
        project.finds_mutants(json!({"caught": 1, "survived": 7}));
        let places = std::fs::read_to_string(places).unwrap();
        assert_eq!(
            std::collections::HashSet::<_>::from_iter(places.lines()).len(),
            if is_exclusive { 1 } else { 2 }
        );
    }
}

#[test]
fn what_a_test_leaves_behind_fails_no_later_run() {
    for leave in [
        "mkdir out",
        "mkdir out out/empty",
        "test ! -e out; touch out",
    ] {
        let project = shop().with_config("checks", json!(["sh tests/fee.sh && true"]));
        project
            .with_new_fees(&format!("{TEST}{leave}\n"))
            .finds_mutants(json!({"caught": 1, "survived": 1}));
    }
}

#[test]
#[ignore = "writes 1 GiB"]
fn a_mutant_that_fills_the_disk_is_ended() {
    let project = shop();
    project.machine.add_system_program("fallocate");
    let ended = project.machine.path("agent/calls/ended");
    let hog = format!(
        "fallocate -l 1500M \"$TMPDIR/large\"; sleep 3; touch {}; exit",
        ended.display()
    );
    project
        .with_new_fees(&(on_the_fault(&hog) + "sleep 2\n"))
        .finds_mutants(json!({"caught": 2}));
    assert!(!ended.exists());
}
