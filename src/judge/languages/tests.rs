use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::sys::damaged::{mutated, seeded};
use crate::sys::shell;

/// In the forms that the runners print.
const OUTPUTS: [&str; 11] = [
    "ERROR: a (unittest.loader._FailedTest.a)\nRan 4 tests in 0.001s\n\nFAILED (failures=1, errors=1, skipped=1, expected failures=1)\n",
    "=== 1 failed, 2 passed, 1 skipped, 1 error in 0.03s ===\n",
    "running 2 tests\ntest result: ok. 1 passed; 0 failed; 1 ignored; 0 measured; 3 filtered out; finished in 0.00s\n",
    "    Starting 2 tests\n     Summary [   0.004s] 2 tests run: 1 passed, 1 timed out, 1 skipped\n",
    "--- FAIL: TestA (0.00s)\n    --- SKIP: TestA/b (0.00s)\nFAIL\tcart [build failed]\nok  \tshop\t0.002s\n",
    "{\"Action\":\"output\",\"Package\":\"a\",\"Output\":\"ok  \\ta\\n\"}\n{\"Action\":\"pass\",\"Package\":\"a\",\"Test\":\"TestA/b\"}\n",
    "not ok 1 - a.test.js\n  type: 'test'\n# pass 1\n# fail 1\n# cancelled 1\n# skipped 1\n# todo 1\n",
    "▶ cart\n✔ cart (1.2ms)\n✖ a.test.js (3ms)\nℹ pass 1\nℹ fail 1\nℹ cancelled 1\nℹ skipped 1\nℹ todo 1\n",
    " Test Files  1 failed (1)\n      Tests  1 failed | 2 passed (3)\nTest Suites: 1 failed, 1 total\nTests: 1 todo, 2 passed\n",
    r#"{"testResults": [{"status": "failed", "assertionResults": [{"status": "passed"}, {"status": "pending"}]}]}"#,
    r#"<testsuite><testcase name="a"><error message="collection failure"/></testcase><testcase><skipped/></testcase></testsuite>"#,
];

const COMMANDS: [&str; 5] = [
    "uv run python3 -m pytest -k 'a and b' tests/test_a.py::test_b",
    "cargo +stable test -p cart -- --exact \"a::b\" && cargo nextest run",
    "go test -run ^TestAdd$ ./... -args -x",
    "cross-env A=1 npx vitest run --reporter=json a\\ b.test.ts",
    "pnpm --filter web test && node --test && npx jest -- a",
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_output_is_counted_and_no_test_passes_unmentioned(output in mutated(&OUTPUTS)) {
        for runner in listed(|facts| facts.runners) {
            for report in [None, Some(output.as_str())] {
                let passed = runner.read(&output, report).counts().map_or(0, |counts| counts.passed);
                let mentioned = ["pass", "PASS", "Ran ", "<testcase"].iter().any(|word| output.contains(word));
                prop_assert!(passed == 0 || mentioned, "{}", runner.name());
            }
            runner.found_nothing(1, &runner.readable(output.clone()));
        }
        missing_tool(127, &output);
    }

    #[test]
    fn asking_for_a_report_keeps_every_argument(line in mutated(&COMMANDS)) {
        let nowhere = Path::new("/nonexistent");
        behind_line(&line, nowhere);
        for argv in shell::split_chain(&line).unwrap_or_default() {
            if let Some((runner, at)) = runner_of(&argv) {
                let argv = selection::without_options(&argv[at..], &["-q", "--quiet"], &[]);
                let asked = runner.reporting(&argv, "report", nowhere).unwrap_or(argv.clone());
                let mut rest = asked.iter();
                prop_assert!(argv.iter().all(|word| rest.any(|other| other == word)), "{:?}", asked);
            }
        }
    }
}

#[test]
fn the_largest_counts_do_not_overflow() {
    for output in OUTPUTS.map(|output| output.replace('1', &usize::MAX.to_string())) {
        let readings = listed(|facts| facts.runners).flat_map(|runner| {
            [
                runner.read(&output, Some(&output)),
                runner.read(&output, None),
            ]
        });
        let counts = readings.filter_map(|reading| reading.counts());
        assert_ne!(counts.sum::<Counts>(), Counts::default(), "{output}");
    }
}

#[test]
fn deep_nesting_in_a_report_overflows_no_stack() {
    let nested =
        |open: &str, inner: &str, close: &str| open.repeat(20_000) + inner + &close.repeat(20_000);
    let results = junit::results(&nested("<a>", "<testcase/>", "</a>"));
    assert_eq!(results.unwrap().counts(), Counts::of(Outcome::Passed, 1));
    let json = nested("{\"testResults\":[", "", "]}");
    assert!(
        listed(|facts| facts.runners)
            .all(|runner| runner.read(&json, Some(&json)).counts().is_none())
    );
}

/// Each test as `suite file name outcome`, then the totals that have no names.
fn read_by(runner: &str, output: &str, report: Option<&str>) -> (Vec<String>, Counts) {
    let reading = listed(|facts| facts.runners)
        .find(|known| known.name() == runner)
        .unwrap()
        .read(output, report);
    let Results { tests, unnamed, .. } = reading.results().unwrap();
    let line = |test: &TestResult| {
        let place: String = test
            .id
            .suite
            .iter()
            .chain(&test.id.file)
            .map(|part| format!("{part} "))
            .collect();
        format!("{place}{} {:?}", test.id.titles.join(" > "), test.outcome)
    };
    (tests.iter().map(line).collect(), *unnamed)
}

#[test]
fn each_runner_names_its_tests() {
    let junit = r#"<testsuite><testcase classname="cart" name="adds"/><testcase file="b.py" name="b"><failure/></testcase></testsuite>"#;
    let json = r#"{"testResults": [{"name": "a.js", "assertionResults": [{"ancestorTitles": ["cart"], "title": "adds", "status": "passed"}]},
        {"name": "b.js", "status": "failed", "assertionResults": []}]}"#;
    let own = r#"{"result": {"id": {"file": "m.py", "titles": ["Cart", "test_a"]}, "outcome": "Failed"}}
        {"result": {"id": {"file": "m.py", "titles": ["Cart", "test_a"]}, "outcome": "Passed"}}
        {"ended": true}"#;
    let node_totals = "# pass 1\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 0\n";
    let tap = "# Subtest: cart\n    ok 1 - adds\n      ---\n      type: 'test'\n      ...\n    ok 2 - b # SKIP\nok 1 - cart\n  ---\n  duration_ms: 1\n  type: 'suite'\n  ...\nnot ok 2 - c.test.js\n";
    let spec = "▶ cart\n  ✔ adds (1ms)\n  ﹣ b (0.1ms) # SKIP\n✔ cart (2ms)\n✖ c.test.js (3ms)\n";
    let of_node: &[_] = &[
        "cart > adds Passed",
        "cart > b Skipped",
        "c.test.js Unloadable",
    ];
    let cases: [(&str, &str, Option<&str>, &[&str]); 8] = [
        (
            "Maven",
            "",
            Some(junit),
            &["cart adds Passed", "b.py b Failed"],
        ),
        (
            "jest",
            "",
            Some(json),
            &["a.js cart > adds Passed", "b.js  Unloadable"],
        ),
        ("node --test", &format!("{tap}{node_totals}"), None, of_node),
        (
            "node --test",
            &format!("{spec}{node_totals}"),
            None,
            of_node,
        ),
        ("unittest", "", Some(own), &["m.py Cart > test_a Failed"]),
        (
            "go test",
            OUTPUTS[4],
            None,
            &["TestA Failed", "TestA > b Skipped", "cart  Unloadable"],
        ),
        (
            "cargo test",
            "running 2 tests\ntest a::b ... ok\ntest c ... ignored, slow\ntest result: ok. 1 passed; 1 ignored\n",
            None,
            &["a > b Passed", "c Skipped"],
        ),
        (
            "nextest",
            "  FAIL [ 0.1s] (1/1) cart a::b\n  Summary [ 0.1s] 1 test run: 1 failed\n  FAIL [ 0.1s] (1/1) cart a::b\n",
            None,
            &["cart a > b Failed"],
        ),
    ];
    for (runner, output, report, tests) in cases {
        assert_eq!(
            read_by(runner, output, report),
            (shell::owned(tests), Counts::default()),
            "{runner}"
        );
    }
}

#[test]
fn totals_stay_unnamed_in_a_quiet_mode_or_where_more_lines_than_tests_claim_a_result() {
    for lines in [".\n", "test a ... ok\ntest printed_by_a ... ok\n"] {
        let output = format!("running 1 test\n{lines}test result: ok. 1 passed; 0 failed\n");
        assert_eq!(
            read_by("cargo test", &output, None),
            (Vec::new(), Counts::of(Outcome::Passed, 1)),
            "{lines}"
        );
    }
}
