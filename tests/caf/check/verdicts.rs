//! Which verdict a change gets, and by whose rules.

use super::*;

#[test]
fn the_work_tree_is_judged_with_its_untracked_files_and_left_as_it_is() {
    let project = Project::new()
        .with_config("checks", json!(["true"]))
        .on_feature();
    project
        .concludes("", "NO_CODE_CHANGE", "no code or test differs from main")
        .has(json!({"checks": []}));
    project.write("greeting.txt", "hello, world\n");
    project.concludes("", "UNPROVED", "the code changed, and no test did");
    project.caf("check --strict").exits(5);
    project.write(TEST, "test -f greeting.txt\n");
    project.concludes(
        "",
        "UNPROVED",
        "1 of 1 changed test file passes without this change too",
    );
    project.write(TEST, "grep -q goodbye greeting.txt\n");
    project.concludes("", "FAIL", "1 of 1 changed test file fails");

    project.write(TEST, WANTS_THE_WORLD);
    let before = project.snapshot();
    let test = json!({"path": TEST, "name": null, "line": 1, "status": "PASS", "withoutChange": "fails", "change": "new"});
    let checks = json!([{"command": "true", "status": "PASS"}]);
    let whole = json!({"base": project.head(), "head": null, "checks": checks, "tests": [test], "mutants": null, "warnings": []});
    project
        .concludes("--strict", "PROVED", "fails without this change")
        .has(whole);
    let run = project.caf("check").exits(0);
    assert!(
        run.stdout.starts_with("PROVED  1 of 1")
            && run.stderr.contains("  check: true\n    exit 0 ("),
        "{run}"
    );
    assert_eq!(project.snapshot(), before);
}

#[test]
fn only_tests_docs_comments_and_settings_are_no_code() {
    let (python, rust) = (
        "def fee(a, b):\n    return (a + b) * 2\n",
        "fn a() {}\n#[cfg(test)]\nmod tests { const A: u8 = 1; }\n",
    );
    let files = [
        ("shop.py", python),
        ("src/lib.rs", rust),
        ("logo.png", "\0\u{1}"),
        ("run.sh", "true\n"),
        ("cli.py", "'Usage: shop'\nparse(__doc__)\n"),
        ("a.zig", "// a\n"),
    ];
    let project = Project::new().with_files(&files).on_feature();
    for (edit, verdict) in [
        (
            "echo a >README.md; mkdir .github tests; echo a >.github/ci.yml; echo true >tests/new.sh",
            "NO_CODE_CHANGE",
        ),
        (
            "sed -i 's/:$/:  # Why.\\n    \"\"\"The fee.\"\"\"\\n/' shop.py; sed -i 's/= 1/= 2/' src/lib.rs",
            "NO_CODE_CHANGE",
        ),
        ("sed -i 's/$/\\r/' shop.py", "NO_CODE_CHANGE"),
        ("sed -i 's/(a + b) \\* 2/a + (b * 2)/' shop.py", "UNPROVED"),
        ("sed -i 's/Usage/Use/' cli.py", "UNPROVED"),
        ("git mv shop.py store.py", "UNPROVED"),
        ("git mv shop.py notes.md", "UNPROVED"),
        ("git rm -q shop.py", "UNPROVED"),
        ("chmod +x run.sh", "UNPROVED"),
        ("printf '\\0\\377' >logo.png", "UNPROVED"),
        ("printf '\\0\\377' >new.png", "UNPROVED"),
        ("echo '// b' >a.zig", "UNPROVED"),
    ] {
        project.as_the_person(&format!("git reset -q --hard main; git clean -fdq; {edit}"));
        assert_eq!(project.json("check").json()["verdict"], verdict, "{edit}");
    }
}

#[test]
fn a_failure_that_the_base_has_too_is_the_bases() {
    let checks = json!(["false", "grep -v goodbye greeting.txt"]);
    let project = Project::new()
        .with_config("checks", checks)
        .with_file("tests/old.sh", "exit 4\n")
        .with_proved_change();
    project.write("tests/old.sh", "echo again\nexit 4\n");
    let statuses = json!({"checks": [{"status": "FAILS_ON_BASE"}, {"status": "PASS"}], "tests": [{"status": "PASS"}, {"status": "UNVERIFIED"}]});
    project
        .concludes("", "PROVED", "`false` fails on the base too")
        .has(statuses);
    project.write("greeting.txt", "goodbye\n");
    project.concludes("", "FAIL", "`grep -v goodbye greeting.txt` fails");
}

#[test]
fn the_rules_are_the_bases_unless_others_are_named() {
    let project = Project::new()
        .with_config("checks", json!(["grep -v world greeting.txt"]))
        .with_proved_change();
    project.replace(
        "caf.yaml",
        "grep -v world greeting.txt",
        "'true'\nbaseBranch: feature",
    );
    project.commit("Choose easier rules");
    project
        .concludes("", "FAIL", "`grep -v world greeting.txt` fails")
        .warns("config-changed");
    project.concludes("--config caf.yaml --base main", "PROVED", "");
    project
        .caf("check --config caf.yaml --base main --strict")
        .exits(5);
    project.write("caf.yaml", "checks: [\n");
    project.concludes("", "FAIL", "");
}

#[test]
fn where_caf_cannot_run_the_tests_it_says_what_to_configure() {
    let project = Project::new().on_feature();
    project.write("shop.ex", "1\n");
    project.write("test/shop_test.exs", "assert 1\n");
    let run = project.concludes(
        "",
        "UNPROVED",
        "caf knows no runner for `test/shop_test.exs`",
    );
    assert_contains(
        run.json()["hint"].as_str().unwrap(),
        "agents: {validator: {tests:",
    );

    let project = Project::new()
        .with_config("install", json!(["exit 9"]))
        .with_proved_change();
    let run = project.concludes("", "UNPROVED", "`exit 9` fails on the base too");
    assert_contains(
        run.json()["hint"].as_str().unwrap(),
        "Correct or remove `exit 9`",
    );
}

#[test]
fn a_change_of_5000_files_gets_a_verdict_on_one_screen() {
    let project = Project::new().with_proved_change();
    for number in 0..2500 {
        project.write(&format!("code/{number}.txt"), &number.to_string());
        project.write(&format!("tests/more_{number}.sh"), "true\n");
    }
    project.commit("Add much");
    let run = project
        .caf("check HEAD")
        .exits(0)
        .says("need 2501 commands of their own, and caf starts at most 500");
    assert!(run.stdout.starts_with("UNPROVED"), "{}", run.stdout);
    assert!(run.stdout.lines().count() <= 24, "{}", run.stdout);
}

#[test]
fn validate_shows_each_test_and_can_run_one_criterion() {
    let project = Project::new()
        .with_config("checks", json!(["false"]))
        .with_proved_change();
    project.write(SPEC, &format!("## Acceptance Criteria\n- AC-1: A. Verify: automated test `tests/gone.sh`\n- AC-2: B. Verify: automated test `{TEST}`\n"));
    let before = project.snapshot();
    let only = json!({"criteria": [{"id": "AC-2", "status": "PASS"}], "tests": [{"path": TEST, "withoutChange": "fails"}]});
    project
        .json("validate T-1 --only ac-2")
        .exits(0)
        .has(only)
        .says("Only AC-2 ran, and no check.");
    project
        .caf("validate T-1 --only AC-2")
        .says("fails without    tests/greeting.sh  (new");
    project.caf("validate T-1 --only AC-2,AC-1").exits(3);
    project
        .caf("validate T-1 --only AC-3")
        .refuses("`--only` takes AC-1, AC-2");
    assert_eq!(project.snapshot(), before);
}

#[test]
fn ticket_commands_on_a_branch_with_commits_point_to_check() {
    let project = Project::new();
    assert_lacks(&project.caf("validate").stderr, "caf check");
    let project = project.with_proved_change();
    for command in ["validate", "run", "validate T-1", "run T-1"] {
        project.caf(command).refuses("`caf check` judges feature");
    }
    for command in [
        "run T-2 --title Greet --until gate --worktree",
        "plan T-1 --title Greet",
    ] {
        project.caf(command).says("without the commits of feature");
    }
}

#[test]
fn the_first_line_says_what_did_not_run_and_what_was_taken_for_no_code() {
    let project = Project::new().on_feature();
    project.write("prompt.md", "Be kind.\n");
    project.concludes(
        "",
        "NO_CODE_CHANGE",
        "differ (prompt.md); with no `checks`, no other test ran",
    );
    project.write(TEST, WANTS_THE_WORLD);
    project.write("greeting.txt", "hello, world\n");
    project.concludes(
        "",
        "PROVED",
        "without this change; with no `checks`, no other test ran",
    );
    project.write("shop.py", "import os  # noqa\n");
    assert!(
        project
            .caf("check")
            .stdout
            .lines()
            .next()
            .unwrap()
            .ends_with("; 1 warning")
    );
}
