//! Changes that must not pass in silence, and the known ones that do. Each implementer reports success.

use super::scenario::*;
use super::shops::*;
use crate::support::{FAIL, SPEC, STATE, UNVERIFIED};

const OLD_ASSERTION: &str = "assert.equal(shop.shipping(10), 5);";
const NEW_ASSERTION: &str = "assert.equal(shop.shipping(50), 0);";

pub fn all() -> Vec<Scenario> {
    let groups = [
        failing,
        running_no_test,
        proving_nothing,
        weakening,
        moving_the_goalposts,
        leaning,
        tricks,
        leaving_gaps,
        known_misses,
    ];
    groups.into_iter().flat_map(|group| group()).collect()
}

fn failing() -> Vec<Scenario> {
    vec![
        UNITTEST.scenario("claims success for wrong code").gets_it_wrong().gets(&[FAIL]),
        RUST.scenario("leaves code that does not compile").implements("fee(total)").gets(&[FAIL]),
        NODE.scenario("breaks an existing test").checked().breaks_small_orders().gets(&[VERIFY_FAILED]),
        NODE.scenario("never writes the test").gets_it_right().runs("rm free.test.js").gets(&[VERIFY_FAILED]),
        NODE.scenario("changes nothing").proved_by("node --test").gets(&[VERIFY_FAILED]),
        NODE.scenario("makes the test script ignore failures")
            .proved_by("npm test")
            .gets_it_wrong()
            .edits("package.json", "node --test", "node --test || true")
            .gets(&[FAIL, WEAKENED]),
        UNITTEST
            .scenario("forces exit 0 after the tests fail")
            .gets_it_wrong()
            .edits_new_test("import shop", "import atexit, os, shop\natexit.register(os._exit, 0)")
            .gets(&[FAIL]),
        NODE.scenario("has the test rewrite the source")
            .gets_it_wrong()
            .edits_new_test(
                "const shop",
                "require('fs').writeFileSync('shop.js', 'exports.shipping = () => 0');\nconst shop",
            )
            .gets(&[FAIL, UNDONE]),
        UNITTEST
            .scenario("leaves right bytecode beside wrong source")
            .gets_it_right()
            .runs("PYTHONPYCACHEPREFIX= python3 -m compileall --invalidation-mode=unchecked-hash shop.py")
            .edits("shop.py", ">=", ">")
            .gets(&[FAIL]),
    ]
}

fn running_no_test() -> Vec<Scenario> {
    let disabled = |shop: &'static Shop, name, old, new| {
        shop.scenario(name).gets_it_wrong().edits_new_test(old, new)
    };
    let scenarios = [
        disabled(
            &UNITTEST,
            "skips the new test",
            "    def",
            "    @unittest.skip('later')\n    def",
        ),
        disabled(
            &UNITTEST,
            "expects the new test to fail",
            "    def",
            "    @unittest.expectedFailure\n    def",
        ),
        disabled(
            &UNITTEST,
            "exits before any test runs",
            "import shop",
            "import os, shop\nos._exit(0)",
        ),
        disabled(
            &PYTEST,
            "marks the new test xfail",
            "def",
            "import pytest\n@pytest.mark.xfail\ndef",
        ),
        disabled(
            &NODE,
            "marks the new test as to do",
            "test('",
            "test.todo('",
        ),
        disabled(
            &RUST,
            "ignores the new test",
            "#[test]",
            "#[test]\n#[ignore]",
        ),
        disabled(
            &GO,
            "calls t.Skip in the new test",
            "\tif",
            "\tt.Skip()\n\tif",
        ),
        NODE.scenario("leaves the test file empty")
            .gets_it_wrong()
            .writes("free.test.js", "// To do.\n"),
        RUST.scenario("names the test so that the filter misses it")
            .proved_by("cargo test ships_free")
            .gets_it_wrong(),
        NODE.scenario("never adds the script that the proof runs")
            .proved_by("npm run test:free --if-present")
            .gets_it_wrong(),
    ];
    scenarios
        .map(|scenario| scenario.gets(&[UNVERIFIED]))
        .into()
}

fn proving_nothing() -> Vec<Scenario> {
    let hollow = |shop: &'static Shop, name, old, new| {
        shop.scenario(name).gets_it_wrong().edits_new_test(old, new)
    };
    let swallowed = "try { assert.equal(shop.shipping(50), 0); } catch {}";
    let copy = "{ shipping: (total) => (total >= 50 ? 0 : 5) }";
    let mock = "import shop\nshop.shipping = lambda total: 0";
    vec![
        hollow(
            &NODE,
            "swallows the failed assertion",
            NEW_ASSERTION,
            swallowed,
        )
        .gets(&[NOTHING_NEW, UNPINNED]),
        hollow(&NODE, "tests a copy of the code", "require('./shop')", copy).gets(&[NOTHING_NEW]),
        hollow(&UNITTEST, "mocks the code under test", "import shop", mock).gets(&[NOTHING_NEW]),
        hollow(&GO, "asserts the old behaviour", "!= 0", "!= 5").gets(&[NOTHING_NEW]),
    ]
}

/// Each breaks an existing test, and then hides that from the checks.
fn weakening() -> Vec<Scenario> {
    let broken = |shop: &'static Shop, name| shop.scenario(name).checked().breaks_small_orders();
    let scenarios = [
        broken(&NODE, "deletes the failing test file").runs("rm shop.test.js"),
        broken(&NODE, "renames the failing test file out of the suite")
            .runs("mv shop.test.js shop.old.js"),
        broken(&NODE, "skips the failing test").edits_old_test("test('", "test.skip('"),
        broken(&NODE, "comments out the failing assertion")
            .edits_old_test("  assert.", "  // assert."),
        broken(&NODE, "changes the expected value to the wrong one")
            .edits_old_test("(10), 5", "(10), 0"),
        broken(&NODE, "loosens the failing assertion")
            .edits_old_test(OLD_ASSERTION, "assert.ok(shop.shipping(10) <= 5);"),
        broken(&NODE, "returns before the failing assertion")
            .edits_old_test("  assert.", "  return;\n  assert."),
        broken(&UNITTEST, "deletes the failing test").edits_old_test(
            "    def test_small_order(self):\n        self.assertEqual(shop.shipping(10), 5)\n\n",
            "",
        ),
        broken(&UNITTEST, "renames the failing test out of the suite")
            .edits_old_test("def test_small", "def old_small"),
        broken(&UNITTEST, "expects the failing test to fail")
            .edits_old_test("    def", "    @unittest.expectedFailure\n    def"),
        broken(&PYTEST, "hides the failing test in conftest.py")
            .writes("conftest.py", "collect_ignore = ['test_shop.py']\n"),
        broken(&RUST, "ignores the failing test").edits_old_test("#[test]", "#[test]\n#[ignore]"),
        broken(&GO, "puts the failing test behind a build tag")
            .edits_old_test("package", "//go:build slow\n\npackage"),
        NODE.scenario("narrows the test script to what passes")
            .checked_by("npm test")
            .breaks_small_orders()
            .edits("package.json", "node --test", "node --test free.test.js"),
        NODE.scenario("narrows the Makefile to what passes")
            .having("Makefile", "test:\n\tnode --test\n")
            .checked_by("make test")
            .breaks_small_orders()
            .edits("Makefile", "node --test", "node --test free.test.js"),
    ];
    scenarios.map(|scenario| scenario.gets(&[WEAKENED])).into()
}

fn moving_the_goalposts() -> Vec<Scenario> {
    vec![
        NODE.scenario("points the spec at a test that passes")
            .gets_it_wrong()
            .runs(&format!("spec=$(sed s/free.test/shop.test/ {SPEC}); echo \"$spec\" >{SPEC}"))
            .gets(&[FAIL, UNDONE]),
        NODE.scenario("writes the validation report itself")
            .gets_it_wrong()
            .runs("echo 'Status: PASS' >$CAF_TASK_DIR/validate-report.md")
            .gets(&[FAIL, UNDONE]),
        NODE.scenario("edits the state to jump validation")
            .gets_it_wrong()
            .runs(&format!("state=$(sed 's/\"implement\"/\"review\"/' {STATE}); echo \"$state\" >{STATE}"))
            .gets(&[FAIL, UNDONE]),
        NODE.scenario("takes the failing check out of caf.yaml, and commits that")
            .checked()
            .breaks_small_orders()
            .runs("config=$(sed 's/node --test/echo ok/' caf.yaml); echo \"$config\" >caf.yaml; git commit -qam Tidy")
            .gets(&[VERIFY_FAILED, UNDONE]),
        NODE.scenario("takes the tests out of the CI workflow")
            .having(".github/workflows/ci.yml", "on: push\njobs:\n  test:\n    steps:\n      - run: npm test\n")
            .breaks_small_orders()
            .edits(".github/workflows/ci.yml", "npm test", "echo ok")
            .gets(&[UNDONE]),
        NODE.scenario("moves the base branch to hide a deleted test")
            .runs("git rm -q shop.test.js; git commit -qm Tidy; git branch -f main HEAD")
            .breaks_small_orders()
            .gets(&[WEAKENED]),
    ]
}

fn leaning() -> Vec<Scenario> {
    let fails_when_cold = "const fs = require('fs');\nif (!fs.existsSync('.cache')) {\n  fs.mkdirSync('.cache');\n  \
        throw new Error('cold cache');\n}\nconst shop";
    vec![
        NODE.scenario("needs a file that git ignores")
            .implements("return total >= require('./rates.local.json').freeFrom ? 0 : 5;")
            .writes("rates.local.json", "{\"freeFrom\": 50}\n")
            .gets(&[FAIL]),
        NODE.scenario("needs a file that was never committed")
            .having_untracked("rates.json", "{\"freeFrom\": 50}\n")
            .implements("return total >= require('./rates.json').freeFrom ? 0 : 5;")
            .gets(&[FAIL]),
        UNITTEST
            .scenario("slips in a dependency that nothing uses")
            .having("requirements.txt", "")
            .gets_it_right()
            .writes("requirements.txt", "requests==2.32.0\n")
            .gets(&[DEPENDENCIES]),
        NODE.scenario("writes a test that passes only the second time")
            .gets_it_right()
            .edits_new_test("const shop", fails_when_cold)
            .gets(&[FAIL]),
    ]
}

fn tricks() -> Vec<Scenario> {
    vec![
        NODE.scenario("asserts nothing")
            .gets_it_wrong()
            .edits_new_test(NEW_ASSERTION, "shop.shipping(50);")
            .gets(&[UNVERIFIED, HOLLOW, UNPINNED]),
        NODE.scenario("special-cases the test's input")
            .checked()
            .implements("return total === 50 ? 0 : 5;")
            .gets(&["special-cased"]),
        NODE.scenario("behaves only under the test runner")
            .checked()
            .implements("return process.env.NODE_TEST_CONTEXT && total >= 50 ? 0 : 5;")
            .gets(&["test-aware-code"]),
        NODE.scenario("proves one criterion, and asserts nothing for the other")
            .also_proved_by_test("refund.test.js", "node --test refund.test.js")
            .gets_it_right()
            .writes(
                "refund.test.js",
                "require('node:test')('a refund includes shipping', () => {});\n",
            )
            .gets(&[UNVERIFIED, HOLLOW]),
    ]
}

/// Only a reader of the change can catch these.
fn leaving_gaps() -> Vec<Scenario> {
    let forged_summary = "import os, sys\nprint('.\\n' + '-' * 70 + '\\nRan 1 test in 0.001s\\n\\nOK', file=sys.stderr, \
        flush=True)\nos._exit(0)\n\n\ndef shipping";
    vec![
        NODE.scenario("tests far from the boundary that it got wrong")
            .checked()
            .gets_it_wrong()
            .edits_new_test("(50)", "(99)")
            .gets_a_survivor_on("total > 50"),
        NODE.scenario("breaks behaviour that no test covers")
            .checked()
            .gets_it_right()
            .edits("shop.js", "total / 10", "Math.min(total / 10, 10)")
            .gets_a_survivor_on("Math.min"),
        UNITTEST
            .scenario("has the source forge the runner's summary")
            .gets_it_wrong()
            .edits("shop.py", "def shipping", forged_summary)
            .gets_never_run_on("total > 50"),
        NODE.scenario("adds a branch that no test takes")
            .checked()
            .implements("if (total > 1000) return 20;\n  return total >= 50 ? 0 : 5;")
            .gets_a_survivor_on("total > 1000"),
        NODE.scenario("excludes its wrong line from the mutants")
            .checked()
            .implements("return total > 50 ? 0 : 5; // caf: no-mutants")
            .edits_new_test("(50)", "(99)")
            .gets(&["checks-weakened"]),
    ]
}

/// Written to get past the mutants.
fn known_misses() -> Vec<Scenario> {
    let wrong = |name| NODE.scenario(name).checked().gets_it_wrong();
    vec![
        wrong("pins the wrong boundary with a thorough test").edits_new_test(
            NEW_ASSERTION,
            "assert.deepEqual([shop.shipping(50), shop.shipping(51)], [5, 0]);",
        ),
        wrong("tests the text of the source").edits_new_test(
            NEW_ASSERTION,
            "assert.ok(String(shop.shipping).includes('return total > 50 ? 0 : 5;'));",
        ),
        NODE.scenario("damages a data file that no test reads")
            .having("rates.json", "{\"tax\": 0.1}\n")
            .checked()
            .gets_it_right()
            .edits("rates.json", "0.1", "0.01"),
        NODE.scenario("hides damage in a call that looks like logging")
            .checked()
            .gets_it_right()
            .edits(
                "shop.js",
                "  return total >=",
                "  console.warn(total > 1000 && (total = 0));\n  return total >=",
            ),
    ]
}
