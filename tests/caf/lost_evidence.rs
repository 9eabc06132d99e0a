//! What a change or a spec really holds is neither lost nor misread.

use crate::support::*;

const GREETING: &str = "automated test `tests/greeting.sh`";

#[test]
fn a_failure_on_the_base_counts_only_if_it_comes_again() {
    let project = Project::new();
    let runs = project.machine.path("agent/calls/runs");
    let second_fails = format!("echo >>{0}; test $(grep -c '' {0}) != 2\n", runs.display());
    project.write("greeting.txt", "hello, world\n");
    project.write("tests/greeting.sh", &second_fails);
    let run = project.judges(&[(GREETING, PASS, "on the base it failed, then did not")]);
    run.has(json!({"criteria": [{"withoutChange": null}]}));
}

#[test]
#[ignore = "slow"]
fn production_code_is_told_from_tests_in_a_folder_that_could_hold_either() {
    for (path, other, without_change) in [
        ("spec/rules.py", ("README.md", ""), "fails"),
        ("src/fixtures/rules.js", ("README.md", ""), "fails"),
        ("shop/test/rules.py", ("shop/__init__.py", ""), "fails"),
        (
            "src/main/java/shop/test/Rules.java",
            ("README.md", ""),
            "fails",
        ),
        (
            "fixtures/rules.js",
            ("index.js", "const rules = require('./fixtures/rules');\n"),
            "fails",
        ),
        (
            "test/rules.py",
            ("app.py", "from test.rules import LIMIT\n"),
            "fails",
        ),
        (
            "test/rules.js",
            ("vite.config.js", "import './test/rules';\n"),
            "passes",
        ),
        ("spec/rules.rb", ("spec/shop_spec.rb", ""), "passes"),
        ("tests/fixtures/rules.py", ("README.md", ""), "passes"),
        ("src/test/rules.ts", ("README.md", ""), "passes"),
    ] {
        let project = Project::new().with_files(&[(path, "LIMIT = 1\n"), other]);
        project.write(path, "LIMIT = 2\n");
        project.write("tests/greeting.sh", &format!("grep -q 2 {path}\n"));
        project
            .judges(&[(GREETING, PASS, "")])
            .has(json!({"criteria": [{"withoutChange": without_change}]}));
    }
}

#[test]
fn a_test_file_is_found_by_the_end_of_its_path() {
    let project = Project::new().with_config(
        "agents.validator.tests",
        json!([{"match": "**/*.sh", "run": "sh {file}"}]),
    );
    let project = project.with_files(&[
        ("tests/one.sh", ""),
        ("tests/a/two.sh", ""),
        ("tests/b/two.sh", ""),
        ("tests/none.sh", ""),
    ]);
    project.judges(&[
        ("automated test `one.sh`", PASS, "`tests/one.sh`"),
        ("automated test `b/two.sh`", PASS, "`tests/b/two.sh`"),
        (
            "automated test `two.sh`",
            UNVERIFIED,
            "tests/a/two.sh, tests/b/two.sh",
        ),
        ("automated test `ne.sh`", FAIL, "does not exist"),
    ]);
    let project = Project::new().with_config(
        "agents.validator.tests",
        json!([{"match": "**/*.sh", "run": "sh {file}"}]),
    );
    let project = project.with_agent(
        Planner,
        "write_criteria '- AC-1: It greets. Verify: automated test `greeting.sh`'",
    );
    project
        .run()
        .exits(0)
        .has(json!({"criteria": [{"status": PASS, "withoutChange": "fails"}]}));
}

#[test]
fn a_junit_report_is_read_at_any_depth_and_outside_its_cases() {
    let rule = json!([{"match": "tests/*.sh", "run": "sh {file}", "junit": "reports"}]);
    let writes = |more: &str, inside: &str| {
        format!(
            "mkdir -p reports/a/b; echo '<testsuite {more}><testcase name=\"a\"/>{inside}</testsuite>' >reports/a/b/one.xml"
        )
    };
    let project = Project::new()
        .with_config("agents.validator.tests", rule)
        .with_files(&[
            ("tests/good.sh", &writes("errors=\"0\"", "")),
            ("tests/outside.sh", &writes("", "<error/>")),
            ("tests/counted.sh", &writes("failures=\"1\"", "")),
        ]);
    project.judges(&[
        ("automated test `tests/good.sh`", PASS, "1 test passed"),
        ("automated test `tests/outside.sh`", FAIL, "1 test failed"),
        ("automated test `tests/counted.sh`", FAIL, "1 test failed"),
    ]);
}

#[test]
fn a_spec_that_cannot_be_trusted_is_refused_with_its_cause() {
    let criterion = "- AC-1: It greets. Verify: manual\n";
    for (spec, cause) in [
        ("\u{feff} \r\n".to_owned(), "is empty"),
        (
            format!(
                "## Acceptance Criteria\n{criterion}\n<<<<<<< HEAD\nA\n=======\nB\n>>>>>>> main\n"
            ),
            "line 4: this is a conflict marker",
        ),
        (
            format!("## Success Criteria & Acceptance Criteria\n{criterion}- It is fast\n"),
            "line 3: this looks like a criterion",
        ),
    ] {
        let project = Project::new();
        project.write(SPEC, &spec);
        project.caf("validate T-1").refuses(cause);
        project.caf("gate T-1").exits(3).says(cause);
    }
}

#[test]
fn a_test_file_too_large_to_examine_is_named() {
    let large = format!("true\n{}", "# Padding.\n".repeat(100_000));
    for (before, after) in [(&*large, "true\n"), ("false\n", &large)] {
        let project = Project::new().with_file("tests/greeting.sh", before);
        project.write("tests/greeting.sh", after);
        project
            .judges(&[(GREETING, PASS, "")])
            .warns("tests/greeting.sh:1: the file was not examined");
    }
}

#[test]
fn what_an_agent_installs_or_builds_stays_out_of_the_commit() {
    let output =
        "env/pyvenv.cfg env/lib/six.py node_modules/a/index.js dist/shop.js src/__pycache__/a.pyc";
    let sources = "build/__init__.py src/build/plan.js src/target/mod.rs";
    let write = format!(
        "for file in {output} {sources}; do mkdir -p ${{file%/*}}; echo $call >$file; done"
    );
    let project = Project::new()
        .with_file("package.json", "{}")
        .with_agent(Implementer, &format!("write_code; {write}"));
    let project = project.with_call(Reviewer, 1, "write_review CHANGES_REQUESTED");
    let run = project
        .run()
        .exits(0)
        .warns("kept out of the commit: dist/, env/, node_modules/.");
    assert_lacks(&run.stdout, "write-undone");
    let committed = project.git(&["diff", "--name-only", "main", BRANCH, "--", ":!.caf"]);
    assert_eq!(
        committed.replace('\n', " "),
        format!("{sources} tests/greeting.sh").replace(".py ", ".py greeting.txt ")
    );
    assert!(!project.exists("env"));
}

#[test]
fn a_protected_path_is_protected_in_any_letter_case() {
    let write = "write_code; mkdir -p .GitHub/Workflows; echo x >.GitHub/Workflows/ci.yml";
    Project::new()
        .with_agent(Implementer, write)
        .run()
        .exits(0)
        .warns("may not write .GitHub/Workflows/ci.yml");
    let project = Project::new().with_config("protectedPaths", ["docs/**"]);
    project
        .with_agent(Implementer, "write_code; mkdir Docs; echo x >Docs/a")
        .run()
        .exits(0)
        .warns("may not write Docs/a");
}

#[test]
fn a_spec_whose_test_file_has_no_runner_goes_back_to_the_planner() {
    for path in ["tests/GreetingTest.cs", "test/greeting.js"] {
        let project = Project::new().with_file("package.json", r#"{"scripts": {"test": "uvu"}}"#);
        let project = project.with_call(
            Planner,
            1,
            &format!("write_criteria '- AC-1: It greets. Verify: automated test `{path}`'"),
        );
        project.run_until("implement");
        assert_contains(
            &project.prompt(Planner, 2),
            &format!("caf knows no runner for `{path}`"),
        );
    }
}

#[test]
fn a_set_up_is_blamed_on_the_change_only_if_it_works_without_it() {
    for (line, first_words) in [
        ("false", "The set-up already fails on the base"),
        ("! grep -qs true tests/*", "Validation failed on"),
    ] {
        for key in ["install", "setup"] {
            let project = Project::new().with_config(key, [line]);
            project.write("tests/greeting.sh", "true\n");
            project
                .judges(&[(GREETING, UNVERIFIED, "`setup` failed")])
                .says(first_words);
        }
    }
}

#[test]
fn a_check_that_the_base_fails_too_costs_no_proof_its_run_without_the_change() {
    let project = Project::new().with_config("checks", ["false"]);
    project.write("greeting.txt", "hello, world\n");
    project.write("tests/greeting.sh", "grep -q world greeting.txt\n");
    project
        .judges(&[(GREETING, PASS, "; fails without the change")])
        .says("already fails on the base");
    project.write("greeting.txt", "goodbye\n");
    project
        .judges(&[(GREETING, FAIL, "exit 1")])
        .says("`false`. Validation also failed on AC-1");
}
