//! What the validator runs, what it refuses, and what it makes of the result.

use crate::support::*;

fn allowing(patterns: &[&str]) -> Project {
    Project::new().with_config("agents.validator.allowedCommands", patterns)
}

fn with_shell() -> Project {
    Project::new().with_config("agents.validator.restrictBash", false)
}

#[test]
fn a_command_that_is_not_allowed_never_starts() {
    let project = allowing(&["echo *", "cd *"]).with_file(".gitignore", "ran\n");
    project
        .judges(&[
            (
                "command: `touch ran`",
                UNVERIFIED,
                "`touch ran` matches nothing in `agents.validator.allowedCommands`",
            ),
            (
                "command: `echo a && touch ran`",
                UNVERIFIED,
                "`touch ran` matches nothing",
            ),
            (
                "command: `echo a; touch ran`",
                UNVERIFIED,
                "`;` is shell syntax",
            ),
            (
                "command: `echo a || touch ran`",
                UNVERIFIED,
                "`|` is shell syntax",
            ),
            ("command: `echo a > ran`", UNVERIFIED, "`>` is shell syntax"),
            (
                "command: `echo $(touch ran)`",
                UNVERIFIED,
                "`$` is shell syntax",
            ),
            ("command: `A=1 echo a`", UNVERIFIED, "setting `A=1`"),
            (
                "command: `cd .. && echo a`",
                UNVERIFIED,
                "leaves the repository",
            ),
            ("manual: run `touch ran`", UNVERIFIED, "manual check"),
            ("somebody looks at it", UNVERIFIED, "not a test or command"),
        ])
        .exits(5);
    assert!(!project.exists_in_lab("ran"));
}

#[test]
fn the_default_list_refuses_a_shell_and_lifting_it_gives_one() {
    let proof = "command: `sh -c 'echo a b' | grep -q b`";
    Project::new().judges(&[
        (proof, UNVERIFIED, "not allowed"),
        ("command: `sh -c true`", UNVERIFIED, "not allowed"),
    ]);
    with_shell().judges(&[
        (proof, PASS, "exit 0"),
        ("command: `no-such-tool -v`", UNVERIFIED, "is not installed"),
    ]);
}

#[test]
fn results_are_held_against_expectations() {
    let project = allowing(&["*"])
        .with_file("sub/inner.txt", "inside\n")
        .with_file("odd", "#!/no/such/interpreter\n");
    project
        .judges(&[
            ("command: `true`", PASS, "exit 0"),
            ("command: `false`", FAIL, "exit 1"),
            ("command: `false` | expect: exit 1", PASS, "exit 1"),
            (
                "command: `true` | expect: exit 1",
                FAIL,
                "exit 0, expected exit 1",
            ),
            (
                "command: `echo 'a;b'` | expect: output contains \"a;b\"",
                PASS,
                "output contains",
            ),
            (
                "command: `echo a` | expect: output contains \"b\"",
                FAIL,
                "output lacks \"b\"",
            ),
            (
                "command: `sh -c 'echo a; exit 2'` | expect: output contains \"a\"",
                FAIL,
                "exit 2",
            ),
            (
                "command: `echo v12` | expect: output matches /^v[0-9]+$/",
                PASS,
                "output matches",
            ),
            (
                "command: `cat greeting.txt` | expect: `hello`",
                PASS,
                "output is `hello`",
            ),
            (
                "command: `echo a` | expect: no output",
                FAIL,
                "there was output",
            ),
            (
                "command: `true` | expect: exit 0 and it feels fast",
                UNVERIFIED,
                "caf cannot check",
            ),
            (
                "command: `false` | expect: exit 0 and it feels fast",
                FAIL,
                "exit 1",
            ),
            ("command: `touch made && test -f made`", PASS, "exit 0"),
            ("command: `false && true`", FAIL, "exit 1"),
            (
                "command: `false && false` | expect: exit 1",
                UNVERIFIED,
                "stopped before its last command",
            ),
            (
                "command: `cd sub && cat inner.txt` | expect: `inside`",
                PASS,
                "exit 0",
            ),
            (
                "command: `no-such-tool`",
                UNVERIFIED,
                "`no-such-tool` is not installed",
            ),
            (
                "command: `cp odd odd2 && chmod +x odd2 && ./odd2`",
                UNVERIFIED,
                "could not start",
            ),
            ("command: `sh -c 'kill -9 $$'`", FAIL, "killed by signal 9"),
        ])
        .exits(3);
}

#[test]
fn a_proof_that_hangs_fails() {
    let project = allowing(&["sleep *"]).with_config("agents.validator.timeout", "1s");
    project.judges(&[("command: `sleep 300`", FAIL, "timed out after 1s")]);
}

#[test]
fn long_output_is_checked_whole_or_not_at_all() {
    let script = "line=x\nfor _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20; do line=$line$line; done\n\
        if [ $1 = cut ]; then echo $line$line$line$line${line}needle; else echo $line; echo needle; echo $line; fi\n";
    let project = allowing(&["sh *"]).with_file("loud.sh", script);
    project.judges(&[
        (
            "command: `sh loud.sh whole` | expect: output contains \"needle\"",
            PASS,
            "output contains",
        ),
        (
            "command: `sh loud.sh whole` | expect: output contains \"thread\"",
            FAIL,
            "output lacks",
        ),
        (
            "command: `sh loud.sh cut` | expect: output contains \"needle\"",
            UNVERIFIED,
            "too long to tell",
        ),
    ]);
    assert!(project.validate_report().len() < 5000);
}

#[test]
fn a_test_path_is_only_ever_a_path() {
    let rules = json!([
        {"match": "quoted/*", "run": "sh -c 'sh {file}'"},
        {"match": "**/*.sh", "run": "sh {file} {name} {dir}"},
    ]);
    let project = Project::new()
        .with_config("agents.validator.tests", rules)
        .with_files(&[
            (".gitignore", "ran\n"),
            (
                "tests/args.sh",
                "test \"$1\" = 'a; touch ran' && test \"$2\" = tests\n",
            ),
            ("tests/a;touch${IFS}ran.sh", "true\n"),
            ("quoted/a;touch${IFS}ran.sh", "true\n"),
            ("-x.sh", "touch ran\n"),
            ("spec/a_spec.exs", ""),
        ]);
    project.write("../outside.sh", "touch ran\n");
    std::os::unix::fs::symlink("../outside.sh", project.root().join("link.sh")).unwrap();
    project.judges(&[
        (
            "automated test `tests/args.sh::a; touch ran`",
            PASS,
            "tests were not counted",
        ),
        ("automated test `tests/a;touch${IFS}ran.sh`", PASS, "exit 0"),
        (
            "automated test `quoted/a;touch${IFS}ran.sh`",
            UNVERIFIED,
            "not safe inside",
        ),
        ("automated test `./-x.sh`", UNVERIFIED, "option"),
        (
            "automated test `tests/args.sh::--help`",
            UNVERIFIED,
            "option",
        ),
        (
            "automated test `../outside.sh`",
            UNVERIFIED,
            "inside the repository",
        ),
        (
            "automated test `link.sh`",
            UNVERIFIED,
            "leaves the repository",
        ),
        (
            "automated test `tests/gone.sh`",
            FAIL,
            "`tests/gone.sh` does not exist",
        ),
        ("automated test `spec/a_spec.exs`", UNVERIFIED, "add a rule"),
    ]);
    assert!(!project.exists_in_lab("ran"));
}

#[test]
fn the_implementer_may_name_a_test_only_where_the_spec_does_not() {
    let project = allowing(&["true", "false"])
        .with_files(&[("tests/good.sh", "# adds\n"), ("tests/bad.sh", "false\n")]);
    let lines = [
        (1, "good.sh"),
        (2, "good.sh"),
        (3, "good.sh"),
        (4, "good.sh"),
        (5, "gone.sh"),
        (6, "good.sh::removes"),
    ];
    let evidence: String = lines
        .iter()
        .map(|(id, test)| format!("- AC-{id}: automated-test — tests/{test}\n"))
        .collect();
    project.write(
        &task_file("verify-report.md"),
        &format!("Status: SUCCESS\n## Acceptance Criteria\n{evidence}"),
    );
    project.judges(&[
        (
            "automated test",
            PASS,
            "`tests/good.sh` (chosen by the implementer)",
        ),
        (
            "automated test `tests/bad.sh`",
            FAIL,
            "`tests/bad.sh`: exit 1",
        ),
        ("command: `false`", FAIL, "exit 1"),
        ("manual: look", UNVERIFIED, "manual"),
        ("automated test", UNVERIFIED, "there is no test file"),
        ("automated test", UNVERIFIED, "has no test `removes`"),
        ("automated test", UNVERIFIED, "names a test"),
    ]);
}

#[test]
fn the_worst_of_several_proofs_decides() {
    allowing(&["true", "false"])
        .with_file("tests/good.sh", "true\n")
        .judges(&[
            (
                "automated test `tests/good.sh` and command: `true`",
                PASS,
                "`true`: exit 0",
            ),
            (
                "automated test `tests/good.sh` and command: `false`",
                FAIL,
                "`false`: exit 1",
            ),
            (
                "automated test `tests/good.sh` and command: `ls`",
                UNVERIFIED,
                "not allowed",
            ),
        ]);
}

#[test]
fn each_distinct_command_runs_once() {
    let project = allowing(&["sh *"]);
    let runs = project
        .machine
        .path("agent/calls/runs")
        .display()
        .to_string();
    let project = project
        .with_file(
            "tests/count.sh",
            &format!("echo \"run $1\" >> '{runs}'; echo counted\n"),
        )
        .with_config("setup", ["true"])
        .with_config("checks", ["sh tests/count.sh check"]);
    project.judges(&[
        (
            "command: `sh  'tests/count.sh' check` | expect: output contains \"counted\"",
            PASS,
            "exit 0",
        ),
        (
            "command: `sh tests/count.sh check` | expect: no output",
            FAIL,
            "there was output",
        ),
        ("command: `sh tests/count.sh`", PASS, "exit 0"),
        ("automated test `tests/count.sh`", PASS, "exit 0"),
    ]);
    assert_eq!(project.read(&runs), "run check\nrun check\nrun \n");
}

#[test]
fn the_tree_is_put_back_after_each_command() {
    let project = with_shell();
    project.write("greeting.txt", "unsaved\n");
    project.judges(&[
        (
            "command: `sed -i s/unsaved/changed/ greeting.txt`",
            FAIL,
            "changed tracked files, which caf put back: greeting.txt",
        ),
        ("command: `echo changed > greeting.txt`", PASS, "exit 0"),
        ("command: `touch litter`", PASS, "exit 0"),
        (
            "command: `grep -qx unsaved greeting.txt && test ! -e litter`",
            PASS,
            "exit 0",
        ),
    ]);
    assert_eq!(project.read("greeting.txt"), "unsaved\n");
}

#[test]
fn a_check_fails_the_report_if_it_fails_or_rewrites_the_change() {
    for check in [
        "false",
        "no-such-tool",
        "sed -i s/world/World/ greeting.txt",
    ] {
        let project = with_shell().with_config("checks", [check]);
        project.write("greeting.txt", "hello\nworld\n");
        project
            .judges(&[("command: `grep -qx hello greeting.txt`", PASS, "exit 0")])
            .exits(3);
    }
}

#[test]
fn proofs_use_what_setup_built_and_do_not_run_if_it_fails() {
    let project = with_shell().with_config("setup", ["touch built; echo locked > greeting.txt"]);
    project
        .judges(&[(
            "command: `test -f built && grep -qx hello greeting.txt`",
            PASS,
            "exit 0",
        )])
        .exits(0);
    with_shell()
        .with_config("setup", ["false"])
        .judges(&[("command: `true`", UNVERIFIED, "`setup` failed")])
        .exits(3);
}

#[test]
fn a_failure_names_the_removed_variables_and_shows_no_secret() {
    let project = with_shell()
        .with_variable("SHOP_API_KEY", "dummy-0123456789")
        .with_file("key", "dummy-0123456789\n");
    project.judges(&[
        (
            "command: `test -n \"$SHOP_API_KEY\"`",
            FAIL,
            "removed from its environment: SHOP_API_KEY",
        ),
        ("command: `echo the key is; cat key; false`", FAIL, "exit 1"),
    ]);
    assert_contains(&project.validate_report(), "the key is\n");
    assert_lacks(&project.validate_report(), "dummy-0123456789");
}

#[test]
fn any_runner_is_counted_through_a_fresh_junit_report() {
    let report = |cases: &str| format!("echo '<testsuite>{cases}</testsuite>' > \"$1\"\n");
    let (passing, skipped) = (
        report("<testcase/><testcase/>"),
        report("<testcase><skipped/></testcase>"),
    );
    let rules = json!([
        {"match": "temp/*", "run": "sh {file} {junit}"},
        {"match": "fixed/*", "run": "sh {file} report.xml", "junit": "report.xml"},
    ]);
    let project = Project::new()
        .with_config("agents.validator.tests", rules)
        .with_files(&[
            (".gitignore", "report.xml\n"),
            ("temp/passing.sh", &passing),
            ("temp/skipped.sh", &skipped),
            ("temp/hidden.sh", &report("<testcase><failure/></testcase>")),
            ("temp/silent.sh", "true\n"),
            ("temp/garbled.sh", "echo '<testsuite>' > \"$1\"\n"),
            ("fixed/passing.sh", &passing),
            ("fixed/silent.sh", "true\n"),
        ]);
    project.judges(&[
        ("automated test `temp/passing.sh`", PASS, "2 tests passed"),
        (
            "automated test `temp/skipped.sh`",
            UNVERIFIED,
            "no test ran: 1 skipped",
        ),
        (
            "automated test `temp/hidden.sh`",
            FAIL,
            "1 test failed, although it ended with exit 0",
        ),
        (
            "automated test `temp/silent.sh`",
            UNVERIFIED,
            "never reported",
        ),
        (
            "automated test `temp/garbled.sh`",
            UNVERIFIED,
            "never reported",
        ),
        ("automated test `fixed/passing.sh`", PASS, "2 tests passed"),
        (
            "automated test `fixed/silent.sh`",
            UNVERIFIED,
            "never reported",
        ),
    ]);
}

#[test]
fn only_a_command_that_looks_like_tests_is_said_not_to_be_counted() {
    let run = allowing(&["*"])
        .with_file("run-tests.sh", "true\n")
        .judges(&[
            ("command: `sh run-tests.sh`", PASS, "tests were not counted"),
            ("command: `grep -q true run-tests.sh`", PASS, "exit 0"),
        ]);
    assert_lacks(&run.json()["criteria"][1].to_string(), "counted");
}

#[test]
fn a_runner_that_is_not_installed_proves_nothing() {
    let project = Project::new().with_files(&[
        ("test_a.py", "def test_a(): pass\n"),
        ("a_test.go", "package a\n"),
        ("a.test.js", "import { test } from 'vitest';\n"),
    ]);
    project.judges(&[
        ("automated test `test_a.py`", UNVERIFIED, "is not installed"),
        (
            "automated test `a_test.go`",
            UNVERIFIED,
            "`go` is not installed",
        ),
        (
            "automated test `a.test.js`",
            UNVERIFIED,
            "`vitest` is not installed",
        ),
    ]);
}
