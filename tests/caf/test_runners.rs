//! Each test runner, for real: only the named tests run, and a run of none proves nothing.

use crate::support::*;

const NONE_RAN: &str = "no test ran";
const NOT_LOADED: &str = "could not be built or imported";

fn python() -> Project {
    Project::new().with_tool("python3")
}

fn node(files: &[(&str, &str)]) -> Project {
    let project = Project::new()
        .with_tool("node")
        .with_tool("npm")
        .with_file(".gitignore", "node_modules\n");
    project
        .with_variable("npm_config_update_notifier", "false")
        .with_files(files)
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    let project = python().with_tool("pytest").with_files(&[
        ("api/pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("api/shop.py", "PRICE = 1\n"),
        ("api/tests/test_mixed.py", "import shop\ndef test_good(): assert shop.PRICE\ndef test_bad(): assert 0\n"),
        ("test_good.py", "def test_a(): pass\ndef test_b(): pass\n"),
        (
            "test_skipped.py",
            "import pytest\n@pytest.mark.skip\ndef test_a(): pass\n@pytest.mark.xfail\ndef test_b(): 1/0\n",
        ),
        ("test_exits.py", "import os\nos._exit(0)\n"),
        (
            "test_stops.py",
            "import pytest\ndef test_a(): pass\ndef test_b(): pytest.exit('', returncode=0)\ndef test_c(): 1/0\n",
        ),
        ("test_empty.py", ""),
        ("test_broken.py", "import no_such_module\n"),
    ]);
    let project = project.with_config(
        "agents.validator.allowedCommands",
        ["pytest *", "python3 *", "env *"],
    );
    project.judges(&[
        ("automated test `test_good.py`", PASS, "2 tests passed"),
        (
            "automated test `api/tests/test_mixed.py::test_good`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `api/tests/test_mixed.py`",
            FAIL,
            "1 test failed, 1 passed",
        ),
        (
            "automated test `test_good.py::test_gone`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "automated test `test_skipped.py`",
            UNVERIFIED,
            "no test ran: 2 skipped",
        ),
        (
            "automated test `test_exits.py`",
            UNVERIFIED,
            "never reported",
        ),
        (
            "automated test `test_stops.py`",
            UNVERIFIED,
            "stopped before all its tests",
        ),
        (
            "command: `env -u HOME pytest test_skipped.py`",
            UNVERIFIED,
            NONE_RAN,
        ),
        ("automated test `test_empty.py`", UNVERIFIED, NONE_RAN),
        ("automated test `test_broken.py`", FAIL, NOT_LOADED),
        ("automated test `test_broken.py::test_a`", FAIL, NOT_LOADED),
        (
            "command: `pytest -qq test_good.py` | expect: output matches /\\A[.]+ +.100%.\\z/",
            PASS,
            "2 tests passed",
        ),
        (
            "command: `python3 -m pytest test_skipped.py`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "command: `pytest --junitxml=own.xml test_good.py`",
            PASS,
            "2 tests passed",
        ),
        (
            "command: `pytest --collect-only test_good.py`",
            UNVERIFIED,
            NONE_RAN,
        ),
    ]);
}

#[test]
#[ignore = "needs pytest"]
fn a_test_file_is_not_judged_by_the_whole_suites_coverage_or_by_being_alone() {
    for version in ["pytest", "pytest-7"] {
        let project = python().with_files(&[
            (
                "pytest.ini",
                "[pytest]\naddopts = --cov=. --cov-fail-under=100\n",
            ),
            ("shop.py", "PRICE = 1\ndef unused():\n    pass\n"),
            (
                "test_registers.py",
                "import shop\nshop.known = True\ndef test_a(): pass\n",
            ),
        ]);
        project
            .machine
            .link("pytest", &Machine::tools().join("bin").join(version));
        project.replace("shop.py", "1", "2");
        project.write(
            "test_leans.py",
            "import shop\ndef test_a(): assert shop.known and shop.PRICE == 2\n",
        );
        project.judges(&[
            (
                "automated test `test_registers.py`",
                PASS,
                "the coverage threshold, which is for the whole suite, was not applied",
            ),
            (
                "automated test `test_leans.py`",
                PASS,
                "was not applied; fails without the change",
            ),
            (
                "command: `pytest test_registers.py`",
                PASS,
                "coverage threshold",
            ),
        ]);
        project.judges(&[
            ("automated test `test_leans.py`", FAIL, "1 test failed"),
            ("command: `pytest`", FAIL, "exit 1"),
        ]);
    }
}

#[test]
#[ignore = "needs pytest and node"]
fn old_tests_do_not_stand_in_for_the_changes_own() {
    let old =
        "import pytest\ndef test_old(): pass\n@pytest.fixture\ndef database(): pytest.skip()\n";
    let old_js = "const { test } = require('node:test');\ntest('old', () => {});\n";
    let project = node(&[
        ("pytest.ini", "[pytest]\naddopts = -m 'not slow'\n"),
        ("test_skips.py", old),
        ("test_slow.py", old),
        ("test_some.py", old),
        ("tests/all.sh", "pytest test_marked.py\n"),
        ("test_marked.py", old),
        ("a.test.js", old_js),
    ]);
    let project = project.with_tool("pytest");
    project.write(
        "test_marked.py",
        &format!("{old}@pytest.mark.skipif(True, reason='')\ndef test_new(): pass\n"),
    );
    project.judges(&[(
        "automated test `tests/all.sh`",
        UNVERIFIED,
        "own tests were skipped",
    )]);
    project.write(
        "test_skips.py",
        &format!("{old}def test_new(database): pass\n"),
    );
    project.write(
        "test_slow.py",
        &format!("{old}@pytest.mark.slow\ndef test_new(): pass\n"),
    );
    project.write(
        "test_some.py",
        &format!("{old}def test_here(): assert pytest\ndef test_elsewhere(database): pass\n"),
    );
    let exits = "test('exits', async () => { await new Promise(go => setTimeout(go, 200)); process.exit(0) });";
    project.write(
        "b.test.js",
        &format!("{old_js}{exits}\ntest('last', () => {{ throw 1 }});\n"),
    );
    project.write(
        "a.test.js",
        &format!("{old_js}test.skip('new', () => {{}});\n"),
    );
    project.judges(&[
        (
            "automated test `test_skips.py`",
            UNVERIFIED,
            "own tests were skipped: `test_new` (1 test passed, 1 skipped)",
        ),
        (
            "command: `pytest test_skips.py`",
            UNVERIFIED,
            "own tests were skipped",
        ),
        (
            "automated test `test_slow.py`",
            UNVERIFIED,
            "own tests did not run: `test_new`",
        ),
        (
            "automated test `a.test.js`",
            UNVERIFIED,
            "own tests were skipped: `new`",
        ),
        (
            "automated test `b.test.js`",
            UNVERIFIED,
            "never reported: `exits`, `last`",
        ),
        (
            "automated test `test_some.py`",
            PASS,
            "2 tests passed, 1 skipped",
        ),
        (
            "automated test `test_skips.py::test_old`",
            PASS,
            "1 test passed",
        ),
    ]);
}

#[test]
#[ignore = "needs python3"]
fn a_virtual_environment_is_preferred_even_if_it_lacks_pytest() {
    let project = python().with_tool("pytest").with_files(&[
        (".gitignore", ".venv\n"),
        ("test_a.py", "def test_a(): 0\n"),
    ]);
    let project = project.with_config("setup", ["python3 -m venv --without-pip .venv"]);
    project.judges(&[(
        "automated test `test_a.py`",
        UNVERIFIED,
        "`pytest` is not installed",
    )]);
}

#[test]
#[ignore = "needs python3"]
fn the_implementer_is_told_the_command_of_its_lab_and_not_of_the_checkout() {
    let spec = format!("write_spec; sed -i 's|tests/greeting.sh|test_a.py|' {SPEC}");
    let project = python()
        .with_file(".gitignore", ".venv\n")
        .with_agent(Planner, &spec);
    let project = project.with_config("setup", ["python3 -m venv --without-pip .venv"]);
    project.run().exits(5);
    assert_contains(
        &project.prompt(Implementer, 1),
        "AC-1: .venv/bin/python -m ",
    );
}

#[test]
#[ignore = "needs python3"]
fn tests_see_their_virtual_environment_as_activated() {
    let test = "import os, shutil, sys, unittest\nclass A(unittest.TestCase):\n  def test_a(self):\n    assert os.path.samefile(os.environ['VIRTUAL_ENV'], sys.prefix)\n    assert '.venv' in shutil.which('python3')\n";
    let project = python().with_files(&[(".gitignore", ".venv\n"), ("test_a.py", test)]);
    let project = project.with_config("setup", ["python3 -m venv --without-pip .venv"]);
    project.judges(&[("automated test `test_a.py`", PASS, "1 test passed")]);
}

#[test]
#[ignore = "needs python3"]
fn unittest() {
    let case = |body: &str| format!("import unittest\nclass Shop(unittest.TestCase):\n{body}\n");
    let project = python().with_files(&[
        ("tests/test_mixed.py", &case("  def test_a(self): pass\n  def test_a_bad(self): self.fail()")),
        ("tests/test_skipped.py", &case("  @unittest.skip('later')\n  def test_a(self): pass")),
        ("tests/test_empty.py", &case("  pass")),
        ("tests/test_async.py", &case("  async def test_a(self): self.fail()")),
        ("tests/test_class.py", &case("  def test_a(self): pass\nclass Later(Shop):\n  @classmethod\n  def setUpClass(_): raise unittest.SkipTest")),
        ("tests/test_broken.py", &case("  import no_such_module")),
        ("tests/test_garbled.py", &case("  def (")),
    ]);
    project.judges(&[
        (
            "automated test `tests/test_mixed.py::test_a`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `tests/test_mixed.py::Shop::test_a`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `tests/test_mixed.py::Shop`",
            FAIL,
            "1 test failed, 1 passed",
        ),
        (
            "automated test `tests/test_mixed.py::test_gone`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "automated test `tests/test_skipped.py`",
            UNVERIFIED,
            "no test ran: 1 skipped",
        ),
        ("automated test `tests/test_empty.py`", UNVERIFIED, NONE_RAN),
        ("automated test `tests/test_async.py`", UNVERIFIED, NONE_RAN),
        (
            "automated test `tests/test_class.py`",
            PASS,
            "1 test passed, 1 skipped",
        ),
        ("automated test `tests/test_broken.py`", FAIL, NOT_LOADED),
        ("automated test `tests/test_garbled.py`", FAIL, NOT_LOADED),
        ("command: `python3 -m unittest`", UNVERIFIED, NONE_RAN),
    ]);
}

#[test]
#[ignore = "needs python3"]
fn stale_bytecode_does_not_stand_in_for_source() {
    let test = "import unittest, shop\nclass Shop(unittest.TestCase):\n  def test_a(self): assert shop.PRICE == 1\n";
    let project = python().with_files(&[("shop.py", "PRICE = 1\n"), ("test_shop.py", test)]);
    let mut compile = project.machine.command("python3");
    compile.current_dir(project.root()).args([
        "-m",
        "compileall",
        "--invalidation-mode=unchecked-hash",
        "shop.py",
    ]);
    Run::of(compile, "").exits(0);
    project.write("shop.py", "PRICE = 2\n");
    project.judges(&[("automated test `test_shop.py`", FAIL, "1 test failed")]);
}

#[test]
#[ignore = "needs python3"]
fn no_run_gets_the_bytecode_of_another_version_of_a_file() {
    let test = "import unittest, shop\nclass Shop(unittest.TestCase):\n  def test_a(self): assert shop.PRICE == 2\n";
    // Python never compares such bytecode with its source.
    let compile = "python3 -m compileall -q --invalidation-mode=unchecked-hash";
    let setup = format!(
        "ls __pycache__/shop.* || {compile} shop.py; ls __pycache__/test_shop.* || {compile} test_shop.py"
    );
    let project = python().with_files(&[
        ("shop.py", "PRICE = 1\n"),
        ("test_shop.py", test),
        (".gitignore", "*.pyc\n"),
    ]);
    let project = project.with_config("setup", [setup]);
    project.write("shop.py", "PRICE = 2\n");
    for _ in 0..2 {
        project.judges(&[(
            "automated test `test_shop.py`",
            PASS,
            "; fails without the change",
        )]);
    }
}

fn workspace() -> Project {
    let package = |name: &str| {
        format!("[package]\nname = '{name}'\nedition = '2021'\n[lib]\ndoctest = false\n")
    };
    let tests =
        |body: &str| format!("#[cfg(test)]\nmod tests {{ #[test] fn works() {{ {body} }} }}\n");
    Project::new().with_tool("cargo").with_files(&[
        (".gitignore", "target\nCargo.lock\n"),
        ("Cargo.toml", "[workspace]\nmembers = ['shop', 'broken']\nresolver = '2'\n"),
        (
            "shop/Cargo.toml",
            &(package("shop") + "[features]\na = []\nb = []\n[[test]]\nname = 'needs'\nrequired-features = ['a']\n"),
        ),
        ("shop/tests/needs.rs", "#![cfg(feature = \"b\")]\n#[test] fn runs() {}\n"),
        ("shop/src/lib.rs", &format!("mod cart;\nmod go_cart;\nmod untested;\n{}", tests(""))),
        ("shop/src/cart/mod.rs", &format!("mod item;\n{}", tests(""))),
        ("shop/src/cart/item.rs", &tests("panic!()")),
        ("shop/src/go_cart.rs", &tests("panic!()")),
        ("shop/src/untested.rs", ""),
        (
            "shop/tests/api.rs",
            "#[test] fn adds() {}\n#[test] fn adds_wrongly() { panic!() }\n#[test] #[ignore] fn later() {}\n",
        ),
        ("shop/tests/suite/main.rs", "mod part;\n#[test] fn exits() { std::process::exit(0) }\n"),
        ("shop/tests/suite/part.rs", "#[test] fn a() {}\n#[test] fn b() {}\n"),
        ("broken/Cargo.toml", &package("broken")),
        ("broken/src/lib.rs", &tests("no_such_function()")),
    ])
}

#[test]
fn cargo() {
    workspace().judges(&[
        (
            "automated test `shop/tests/api.rs`",
            FAIL,
            "1 test failed, 1 passed",
        ),
        (
            "automated test `shop/tests/api.rs::adds`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `shop/tests/api.rs::later`",
            UNVERIFIED,
            "no test ran: 1 skipped",
        ),
        (
            "automated test `shop/tests/api.rs::add`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "automated test `shop/tests/needs.rs`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `shop/tests/suite/part.rs`",
            PASS,
            "2 tests passed",
        ),
        (
            "automated test `shop/tests/suite/main.rs::exits`",
            UNVERIFIED,
            "never reported",
        ),
        ("automated test `shop/src/lib.rs`", PASS, "1 test passed"),
        (
            "automated test `shop/src/cart/mod.rs`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `shop/src/cart/item.rs::tests::works`",
            FAIL,
            "1 test failed",
        ),
        (
            "automated test `shop/src/untested.rs`",
            UNVERIFIED,
            NONE_RAN,
        ),
        ("automated test `broken/src/lib.rs`", FAIL, NOT_LOADED),
        (
            "command: `cargo test -p shop no_such_name`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "command: `cargo test -q -p shop part::`",
            PASS,
            "2 tests passed",
        ),
        (
            "command: `cargo nextest run`",
            UNVERIFIED,
            "`nextest` is not installed",
        ),
    ]);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest() {
    workspace().with_tool("cargo-nextest").judges(&[
        (
            "command: `cargo nextest run -p shop part::`",
            PASS,
            "2 tests passed",
        ),
        (
            "command: `cargo nextest run -p shop adds_wrongly`",
            FAIL,
            "1 test failed",
        ),
        (
            "command: `cargo nextest run -p shop no_such_name`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "command: `cargo nextest run -p shop --no-tests=pass no_such_name`",
            UNVERIFIED,
            NONE_RAN,
        ),
        ("command: `cargo nextest run -p broken`", FAIL, NOT_LOADED),
    ]);
}

#[test]
#[ignore = "needs go"]
fn go() {
    let file = |body: &str| format!("package cart\nimport \"testing\"\n{body}\n");
    let subtests = "func TestTable(t *testing.T) {\nt.Run(\"one case\", func(t *testing.T) {})\n\
        t.Run(\"later\", func(t *testing.T) { t.Skip() })\n}";
    let project = Project::new().with_tool("go").with_shared_go_cache().with_files(&[
        ("go.mod", "module shop\ngo 1.21\n"),
        ("cart/good_test.go", &file("func TestAdd(t *testing.T) {}\nfunc TestRemove(t *testing.T) {}")),
        ("cart/bad_test.go", &file("func TestAddWrongly(t *testing.T) { t.Fatal(\"wrong sum\") }")),
        ("cart/skipped_test.go", &file("func TestLater(t *testing.T) { t.Skip() }")),
        ("cart/table_test.go", &file(subtests)),
        ("cart/untidy_test.go", &file("\t func  TestUntidy (t *testing.T) {}\r")),
        ("cart/empty_test.go", "package cart\n"),
        (
            "till/exits_test.go",
            &file("import \"syscall\"\nfunc TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { syscall.Exit(0) }"),
        ),
        ("nested/go.mod", "module nested\ngo 1.21\n"),
        ("nested/broken_test.go", &file("func TestA(t *testing.T) { missing() }")),
    ]);
    let uncached = "command: `go test -run Remove ./cart` | expect: output matches /^ok\\s+shop.cart\\s+[0-9.]+s$/";
    project.judges(&[
        ("automated test `cart/good_test.go`", PASS, "2 tests passed"),
        (
            "automated test `cart/good_test.go::TestAdd`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `cart/good_test.go::TestTable`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "automated test `cart/untidy_test.go`",
            PASS,
            "1 test passed",
        ),
        ("automated test `cart/bad_test.go`", FAIL, "1 test failed"),
        (
            "automated test `cart/skipped_test.go`",
            UNVERIFIED,
            "no test ran: 1 skipped",
        ),
        (
            "automated test `cart/table_test.go::TestTable/one case`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `cart/table_test.go::TestTable/later`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "automated test `cart/table_test.go::TestTable/gone`",
            UNVERIFIED,
            NONE_RAN,
        ),
        ("automated test `cart/empty_test.go`", UNVERIFIED, NONE_RAN),
        (
            "automated test `till/exits_test.go`",
            UNVERIFIED,
            "stopped before all its tests",
        ),
        ("automated test `nested/broken_test.go`", FAIL, NOT_LOADED),
        ("command: `go test -run Later ./...`", UNVERIFIED, NONE_RAN),
        (
            "command: `go test -v -run Remove ./...` | expect: output contains \"=== RUN\"",
            PASS,
            "1 test passed",
        ),
        (
            "command: `go test -run Gone ./...` | expect: output contains \"ok\"",
            UNVERIFIED,
            NONE_RAN,
        ),
        (uncached, PASS, "tests were not counted"),
    ]);
    assert_contains(&project.validate_report(), "wrong sum\n");
    project.judges(&[(uncached, PASS, "output matches")]);
}

#[test]
#[ignore = "needs node"]
fn node_test() {
    let file = |body: &str| format!("const {{ test, describe }} = require('node:test');\n{body}\n");
    let scripts = json!({"scripts": {
        "test": "node --test empty.test.js",
        "test:good": "node --test --test-reporter=spec good.test.js empty.test.js",
        "test:hidden": "node --test mixed.test.js || true",
        "test:jest": "jest",
        "say": "echo hello",
    }});
    let project = node(&[
        ("package.json", &scripts.to_string()),
        (
            "good.test.js",
            &file("describe('cart.js', () => { test('a', () => {}); test('b', () => {}); });"),
        ),
        (
            "mixed.test.js",
            &file("test('adds (1)', () => {}); test('adds (1) wrongly', () => { throw 1; });"),
        ),
        (
            "skipped.test.js",
            &file("test.skip('a', () => {}); test.todo('b');"),
        ),
        ("empty.test.js", ""),
        ("broken.test.js", "require('./missing');\n"),
        (
            "bare/package.json",
            r#"{"scripts": {"test": "node --test"}}"#,
        ),
        ("uvu/package.json", r#"{"scripts": {"test": "uvu"}}"#),
        ("uvu/a.test.js", "it('a', () => {});\n"),
        (
            "nested.test.js",
            &file(
                "test('cart', async t => { await t.test('adds', () => {}); await t.test('wrong', () => { throw 1 }) });",
            ),
        ),
    ]);
    project.judges(&[
        ("automated test `good.test.js`", PASS, "2 tests passed"),
        (
            "automated test `mixed.test.js::adds (1)`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `mixed.test.js`",
            FAIL,
            "1 test failed, 1 passed",
        ),
        ("automated test `mixed.test.js::gone`", UNVERIFIED, NONE_RAN),
        (
            "automated test `skipped.test.js`",
            UNVERIFIED,
            "no test ran: 2 skipped",
        ),
        ("automated test `empty.test.js`", UNVERIFIED, NONE_RAN),
        ("automated test `broken.test.js`", FAIL, NOT_LOADED),
        (
            "automated test `good.test.js::cart.js > a`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `good.test.js::till > a`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "automated test `good.test.js::cart.js`",
            PASS,
            "2 tests passed",
        ),
        (
            "automated test `nested.test.js::cart > adds`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `nested.test.js::cart > wrong`",
            FAIL,
            "1 test failed",
        ),
        (
            "automated test `nested.test.js::cart > gone`",
            UNVERIFIED,
            NONE_RAN,
        ),
        ("automated test `uvu/a.test.js`", UNVERIFIED, "add a rule"),
        ("command: `npm test`", UNVERIFIED, NONE_RAN),
        ("command: `npm test --prefix bare`", UNVERIFIED, NONE_RAN),
        ("command: `npm run test:good`", PASS, "2 tests passed"),
        (
            "command: `npm run test:hidden`",
            FAIL,
            "although it ended with exit 0",
        ),
        (
            "command: `npm run test:jest`",
            UNVERIFIED,
            "`jest` is not installed",
        ),
        (
            "command: `npm run missing --if-present`",
            UNVERIFIED,
            "has no script `missing`",
        ),
        ("command: `npm run missing`", FAIL, "exit 1"),
        ("command: `npm run say` | expect: `hello`", PASS, "exit 0"),
    ]);
}

/// A workspace package whose runner is installed at the root.
fn package_with(runner: &str, command: &str, versions: &str) {
    let manifest = json!({"name": "web", "scripts": {"test": command}});
    let project = node(&[
        ("package.json", r#"{"workspaces": ["web"]}"#),
        ("web/package.json", &manifest.to_string()),
        (
            "web/vitest.config.mjs",
            "export default { cacheDir: '.cache', test: { globals: true } };\n",
        ),
        (
            "web/good.test.js",
            "describe('cart', () => { test('adds (1)', () => {}); test('removes', () => {}); });\n",
        ),
        (
            "web/not-good.test.js",
            "test('a', () => {}); test('a wrongly', () => { throw new Error('wrong sum'); });\n",
        ),
        ("web/deep/good.test.js", "test('a', () => { throw 1; });\n"),
        ("web/[id]/page.test.js", "test('a', () => {});\n"),
        (
            "web/skipped.test.js",
            "test.skip('a', () => {}); test.todo('b');\n",
        ),
        ("web/empty.test.js", ""),
        ("web/broken.test.js", "require('./missing');\n"),
    ]);
    install(&project, runner, versions);
    project.judges(&[
        ("automated test `web/good.test.js`", PASS, "2 tests passed"),
        (
            "automated test `web/good.test.js::cart > adds (1)`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `web/[id]/page.test.js`",
            PASS,
            "1 test passed",
        ),
        (
            "automated test `web/not-good.test.js`",
            FAIL,
            "1 test failed, 1 passed",
        ),
        (
            "automated test `web/good.test.js::(1)`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "automated test `web/good.test.js::gone`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "automated test `web/skipped.test.js`",
            UNVERIFIED,
            "no test ran: 2 skipped",
        ),
        ("automated test `web/empty.test.js`", UNVERIFIED, NONE_RAN),
        ("automated test `web/broken.test.js`", FAIL, NOT_LOADED),
        (
            "command: `npm test --prefix web -- page`",
            PASS,
            "1 test passed",
        ),
        (
            "command: `npm test --prefix web -- broken`",
            FAIL,
            NOT_LOADED,
        ),
        (
            "command: `npm test --prefix web -- gone --passWithNoTests`",
            UNVERIFIED,
            NONE_RAN,
        ),
        (
            "command: `npm test -w web -- skipped`",
            UNVERIFIED,
            "no test ran: 2 skipped",
        ),
    ]);
    assert_contains(&project.validate_report(), "wrong sum");
}

/// `versions` is a folder of the tools.
fn install(project: &Project, runner: &str, versions: &str) {
    let programs = project.root().join("node_modules/.bin");
    std::fs::create_dir_all(&programs).unwrap();
    let program = Machine::tools()
        .join(versions)
        .join("node_modules/.bin")
        .join(runner);
    std::os::unix::fs::symlink(program, programs.join(runner)).unwrap();
}

#[test]
#[ignore = "needs vitest"]
fn vitest() {
    ["", "old_runners", "vitest_1"]
        .iter()
        .for_each(|versions| package_with("vitest", "vitest run", versions));
}

#[test]
#[ignore = "needs jest"]
fn jest() {
    ["", "old_runners"]
        .iter()
        .for_each(|versions| package_with("jest", "jest", versions));
}

#[test]
#[ignore = "needs vitest and jest"]
fn the_settings_of_a_monorepo_or_of_the_test_script_are_used() {
    let jest = "export default { rootDir: process.cwd(), setupFiles: ['./set-up.js'] };\n";
    let vitest = "export default { cacheDir: '.cache', test: { globals: true, setupFiles: ['./set-up.js'] } };\n";
    for (runner, settings) in [("jest", jest), ("vitest", vitest)] {
        for (file, option) in [
            (format!("{runner}.config.mjs"), ""),
            ("config/unit.mjs".into(), "--config config/unit.mjs"),
        ] {
            let scripts = json!({"test": "npm run unit && npm run edge", "edge": format!("{runner} -c none.js"), "unit": format!("TZ=Asia/Tokyo {runner} {option}"), "test:e2e": format!("{runner} -c none.js")});
            let project = node(&[
                (
                    "package.json",
                    &json!({"scripts": scripts, "devDependencies": {runner: "*"}}).to_string(),
                ),
                (&file, settings),
                ("set-up.js", "globalThis.price = 1;\n"),
                ("web/package.json", "{}"),
                (
                    "web/a.test.js",
                    "test('a', () => expect([price, process.env.TZ]).toEqual([1, 'Asia/Tokyo']));\n",
                ),
            ]);
            install(&project, runner, "");
            project.judges(&[("automated test `web/a.test.js`", PASS, "1 test passed")]);
        }
    }
}

#[test]
fn a_runner_that_rejects_an_option_of_cafs_fails_no_criterion() {
    let project = Project::new().with_files(&[
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("a.test.js", ""),
    ]);
    for (option, status, reason) in [
        ("json", PASS, "1 test passed"),
        ("runTestsByPath", UNVERIFIED, "rejects `--runTestsByPath`"),
    ] {
        let jest = format!(
            "case $* in *--{option}*) echo 'Unrecognized option \"{option}\".'; exit 1; esac\nprintf 'Test Suites: 1 passed\\nTests: 1 passed\\n'"
        );
        act::write_script(&project.machine, "bin/jest", &jest);
        project.judges(&[("automated test `a.test.js`", status, reason)]);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_file_that_passes_only_in_the_whole_suite_passes_if_a_check_has_shown_that() {
    let project = python()
        .with_tool("pytest")
        .with_config("checks", ["pytest"])
        .with_files(&[
            ("shop.py", "PRICE = 1\n"),
            (
                "test_registers.py",
                "import shop\nshop.known = True\ndef test_a(): pass\n",
            ),
        ]);
    project.replace("shop.py", "1", "2");
    project.write(
        "test_leans.py",
        "import shop\ndef test_a(): assert shop.known and shop.PRICE == 2\n",
    );
    project.judges(&[(
        "automated test `test_leans.py`",
        PASS,
        "1 test passed; fails without the change",
    )]);
}
