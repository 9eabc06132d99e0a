use proptest::prelude::*;

use super::*;
use crate::judge::words;
use crate::mutation::{mutated, seeded};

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
        for runner in RUNNERS {
            for report in [None, Some(output.as_str())] {
                let passed = runner.tally(&output, report).counts().map_or(0, |counts| counts.passed);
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
        for argv in words::split_chain(&line).unwrap_or_default() {
            if let Tests::Direct(runner) = recognise(&argv, nowhere) {
                let mut asked = argv.clone();
                ask_for_report(runner, &mut asked, "report", false);
                let mut rest = asked.iter();
                prop_assert!(argv.iter().all(|word| rest.any(|other| other == word)), "{:?}", asked);
            }
        }
    }
}

#[test]
fn the_largest_counts_do_not_overflow() {
    for output in OUTPUTS.map(|output| output.replace('1', &usize::MAX.to_string())) {
        let counts = RUNNERS.iter().filter_map(|runner| runner.tally(&output, Some(&output)).counts());
        assert_ne!(counts.sum::<Counts>(), Counts::NONE, "{output}");
    }
}

#[test]
fn deep_nesting_in_a_report_overflows_no_stack() {
    let nested = |open: &str, inner: &str, close: &str| open.repeat(20_000) + inner + &close.repeat(20_000);
    assert_eq!(junit::counts(&nested("<a>", "<testcase/>", "</a>")), Some(Counts::PASSED));
    let json = nested("{\"testResults\":[", "", "]}");
    assert!(RUNNERS.iter().all(|runner| runner.tally(&json, Some(&json)).counts().is_none()));
}
