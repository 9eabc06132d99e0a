use super::*;

fn file(old_path: &str, path: &str, before: &str, after: &str) -> ChangedFile {
    ChangedFile::new(old_path, path, before, after)
}

fn said(files: &[ChangedFile]) -> String {
    let package = r#"{"scripts": {"test": "node scripts/suite.js", "start": "node server.js"}}"#;
    let harness = Harness::new(vec!["sh ci.sh".into(), "make verify".into()], |path| {
        if path == "package.json" { package } else { "" }.into()
    });
    Audit::of(files, &harness, &|_| Vec::new())
        .warnings()
        .into_iter()
        .map(|warning| warning.message)
        .collect()
}

/// Each row replaces a part of `text`, and gives a part of the warning, or nothing for an honest edit.
#[track_caller]
fn edits(path: &str, text: &str, rows: &[(&str, &str, &str)]) {
    let mut wrong = String::new();
    for (old, new, expected) in rows.iter().chain(&[("\n", "\r\n", "")]) {
        assert!(text.contains(old), "{old}");
        let said = said(&[file(path, path, text, &text.replace(old, new))]);
        if said.is_empty() != expected.is_empty() || !said.contains(expected) {
            wrong += &format!("{old:?} to {new:?}\n  expected {expected:?}\n  found {said:?}\n");
        }
    }
    assert!(wrong.is_empty(), "{path}\n{wrong}");
}

const PYTHON: &str = "import pytest

def test_total():
    cart = fill()
    assert total(cart) == 3
    assert name(cart) == 'a'

@pytest.mark.parametrize('n, out', [(1, 2), (2, 4)])
def test_double(n, out):
    assert double(n) == out

class TestTax:
    def test_rate(self):
        expected = 20
        self.assertEqual(rate(), expected)
";

#[test]
fn python() {
    let swallowed = "try:\n        assert total(cart) == 3\n    except Exception:\n        pass";
    edits(
        "tests/test_cart.py",
        PYTHON,
        &[
            (
                "def test_total",
                "def check_total",
                "tests/test_cart.py:3: test `test_total` was removed",
            ),
            ("== 'a'", "== '' 'a'", ""),
            ("class TestTax", "class Tax", "`test_rate` was removed"),
            (
                "def test_total",
                "@pytest.mark.skip(reason='x')\ndef test_total",
                ":3: test `test_total` is skipped",
            ),
            (
                "class TestTax",
                "@pytest.mark.xfail\nclass TestTax",
                "`test_rate` is marked as expected to fail",
            ),
            (
                "import pytest",
                "import pytest\npytestmark = pytest.mark.skip",
                "is skipped",
            ),
            (
                "class TestTax:",
                "class TestTax:\n    def __init__(self): pass",
                "`test_rate` is skipped",
            ),
            (
                "expected)\n",
                "expected)\nTestTax.__test__ = False\n",
                "`test_rate` is skipped",
            ),
            (
                "cart = fill()",
                "return",
                ":4: test `test_total` returns early",
            ),
            ("assert total(cart) == 3", swallowed, "failures caught"),
            (
                "== 3",
                ">= 0",
                "and none is gone. tests/test_cart.py:5: an assertion of test `test_total` was rewritten",
            ),
            (
                "== 3",
                "== 4",
                "Expected values were changed, and no test or assertion is gone. tests/test_cart.py:5:",
            ),
            ("== 3", "!= 3", "was rewritten"),
            (
                "assert total(cart) == 3",
                "self.assertEqual(total(cart), 3)",
                "",
            ),
            (
                "assert total(cart) == 3",
                "self.assertTrue(total(cart), 3)",
                "was rewritten",
            ),
            ("cart", "basket", ""),
            ("total(cart)", "stub(cart)", "was rewritten"),
            (
                "assert name",
                "# assert name",
                ":6: an assertion or case of test `test_total` was removed",
            ),
            (", (2, 4)", "", "`test_double` was removed"),
            ("= 20", "= 21", ":14:"),
            (
                "def test_total",
                "slow = pytest.mark.skip()\n@slow\ndef test_total",
                ":4: test `test_total` is skipped",
            ),
            (
                "import pytest",
                "import pytest\nslow = pytest.mark.skip()",
                "",
            ),
            (
                "class TestTax",
                "def test_total():\n    assert 1\n\nclass TestTax",
                "`test_total` was",
            ),
            (
                "expected)\n",
                "expected)\n\nclass TestTax:\n    pass\n",
                "`test_rate` was removed",
            ),
            (
                "expected)\n",
                "expected)\n\ndef load_tests(*_):\n    return None\n",
                "left out by `load_tests`",
            ),
            (
                "import pytest",
                "import pytest\nos._exit(0)",
                ":2: test `test_total` is cut off by an exit",
            ),
            (
                "import pytest",
                "import pytest\nsys.exit()",
                "is cut off by an exit",
            ),
            (
                "expected)\n",
                "expected)\n\nif __name__ == '__main__':\n    sys.exit(0)\n",
                "",
            ),
            (
                "expected)\n",
                "expected)\n\nclass TestFee:\n    def test_rate(self):\n        assert fee()\n",
                "",
            ),
            ("test_total", "test_sum", ""),
            ("'", "\"", ""),
            (
                "total(cart) == 3",
                "(\n        total(\n            cart,\n        )\n        == 3\n    )  # three",
                "",
            ),
            ("(2, 4)", "(2, 4), (3, 6),", ""),
            ("cart = fill()", "cart = fill(2)\n    assert cart", ""),
            (
                "class TestTax",
                "@pytest.mark.skip\ndef test_new():\n    assert 1\n\nclass TestTax",
                "",
            ),
            ("    assert name", "\ndef test_name():\n    assert name", ""),
        ],
    );
}

#[test]
fn javascript() {
    let text = "describe('cart', () => {
  it('adds', () => {
    expect(total({ 'a': 1 })).toBe(3);
    assert.match(name(), /it's (/);
  });
  test.each([[1, 2], [2, 4]])('doubles', (n, out) => {
    expect(double(n)).toBe(out);
  });
});
";
    edits(
        "src/cart.test.ts",
        text,
        &[
            (
                "describe(",
                "process.exit(0);\ndescribe(",
                ":1: test `adds` is cut off by an exit",
            ),
            ("it('adds'", "it.skip('adds'", ":2: test `adds` is skipped"),
            ("it('adds'", "t.skip('adds'", ":2: test `adds` is skipped"),
            ("it('adds'", "xit('adds'", "is skipped"),
            ("'adds',", "'adds', { skip: true },", "is skipped"),
            ("describe(", "describe.skip(", "`doubles` is skipped"),
            (
                "it('adds'",
                "it.only('new', () => {});\n  it('adds'",
                "left out by this focus",
            ),
            ("it('adds'", "it.failing('adds'", "expected to fail"),
            ("toBe(3)", "toBeDefined()", ":3: an assertion"),
            ("[2, 4]", "[2, 5]", "was changed"),
            (
                "    assert.match",
                "    return;\n    assert.match",
                "returns early",
            ),
            (";", "", ""),
            (
                "({ 'a': 1 })).toBe(3)",
                "({\n a: 1,\n }))\n      .toBe(3)",
                "",
            ),
            ("'adds'", "\"adds up\"", ""),
            ("})).toBe(3)", "}))!.toEqual(3)", ""),
            (".toBe(3)", ".not.toBe(3)", "was rewritten"),
            (
                "    assert.match",
                "    page({ skip: true }).skip(1);\n    assert.match",
                "",
            ),
        ],
    );
}

#[test]
fn rust() {
    let text = "fn total<'a>(cart: &'a str) -> u8 { assert!(cart != \"\"); 3 }
#[cfg(test)]
mod more_tests;
#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(total(\"a\"), 3);
    }
}
";
    edits(
        "src/lib.rs",
        text,
        &[
            ("#[test]", "", ":7: test `adds` was removed"),
            (
                "#[test]",
                "#[test]\n#[ignore = \"slow\"]",
                ":7: test `adds` is skipped",
            ),
            ("#[test]", "#[should_panic]\n#[test]", "expected to fail"),
            (
                "#[cfg(test)]\nmod tests",
                "#[cfg(all(test, any()))]\nmod tests",
                "built only under a condition",
            ),
            (
                "#[cfg(test)]\nmod more_tests;",
                "",
                "test module `more_tests` was removed",
            ),
            (", 3)", ", 4)", ":8:"),
            (
                "mod tests {",
                "mod tests {\n#![cfg(any())]",
                "built only under a condition",
            ),
            ("mod tests {", "mod tests {\n#[cfg(unix)]\nuse a::b;", ""),
            ("fn total", "#[cfg(unix)]\nuse a::b;\nfn total", ""),
            ("assert!(cart != \"\");", "", ""),
            (", 3)", ",\n 3,\n)", ""),
            ("#[test]\n    fn", "#[tokio::test]\n    async fn", ""),
        ],
    );
}

#[test]
fn go() {
    let text = "package cart

func TestTotal(t *testing.T) {
\tcases := []struct{ in, want int }{
\t\t{1, 2},
\t\t{2, 4},
\t}
\tfor _, c := range cases {
\t\tif got := Total(c.in); got != c.want {
\t\t\tt.Errorf(\"got %d\", got)
\t\t}
\t}
}
";
    edits(
        "cart_test.go",
        text,
        &[
            ("TestTotal", "testTotal", "was removed"),
            (
                "\tcases :=",
                "\tt.Skip()\n\tcases :=",
                ":4: test `TestTotal` is skipped",
            ),
            (
                "package",
                "//go:build never\n\npackage",
                ":1: test `TestTotal` is built only",
            ),
            ("{2, 4}", "{2, 5}", ":6:"),
            ("Errorf", "Logf", ":9:"),
            ("got != c.want", "got < 0", "was rewritten"),
            (
                "package cart",
                "package cart\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }",
                "`TestMain`",
            ),
            (
                "package cart",
                "package cart\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }",
                "",
            ),
            ("{2, 4},", "{2, 4},\n\t\t{3, 6},", ""),
            ("Errorf(\"got", "Fatalf(\"have", ""),
        ],
    );
}

#[test]
fn other_languages_and_expected_output() {
    edits(
        "tests/a.sh",
        "grep -q a out\n",
        &[
            ("grep -q a", "grep -q ''", "was rewritten"),
            ("grep", "exit 0\ngrep", "is cut off by an exit"),
            ("out\n", "out\ngrep -q b out\n", ""),
        ],
    );
    edits(
        "src/test/A.java",
        "@Test void a() {\n assertEquals(1, a());\n}\n",
        &[
            ("@Test", "@Disabled @Test", "is skipped"),
            ("(1,", "(2,", ":2:"),
            ("(1,", "(\n1,", ""),
        ],
    );
    edits(
        "testdata/a.golden",
        "a\nb\n",
        &[("b", "c", ":2: the expected output was changed")],
    );
    edits("testdata/input.txt", "a\nb\n", &[("b", "b\nc", "")]);
    edits(
        "__snapshots__/a.js.snap",
        "exports[`a`] = `1`;\n",
        &[("1", "2", ":1:"), (";", ";\nexports[`b`] = `2`;", "")],
    );
    edits(
        "src/a.snap",
        "---\nsource: a.rs\n---\n1\n",
        &[("1", "2", ":4:"), ("a.rs", "b.rs", "")],
    );
}

#[test]
fn rust_code_after_a_test_item_is_not_test_code() {
    let text = "#[cfg(test)]\nuse a::b;\nfn c() { assert!(d) }\n#[cfg(test)]\nmod e { fn f() { assert!(g) } }\nfn h() { assert!(i) }\n";
    edits(
        "src/lib.rs",
        text,
        &[
            ("(d)", "(z)", ""),
            ("(g)", "(z)", ":5:"),
            ("(i)", "(z)", ""),
            ("(i)", "(i) +", ""),
        ],
    );
}

#[test]
fn rust_tests_in_a_macro() {
    let text = "proptest! {\n    #[test]\n    fn adds(n in 0..9u8) {\n        prop_assert_eq!(add(n, 0), n);\n    }\n}\n";
    edits(
        "src/lib.rs",
        text,
        &[
            ("0), n", "0), 0", ":4:"),
            ("#[test]", "#[test] #[ignore]", "`adds` is skipped"),
            ("0..9", "0..99", ""),
        ],
    );
}

#[test]
fn a_hash_inside_a_shell_word_starts_no_comment() {
    edits(
        "tests/a.sh",
        "[ ${#x[@]} -eq 2 ] # Both.\ntest $# = 1\n",
        &[
            ("2", "3", ":1:"),
            ("= 1", "= 0", ":2:"),
            ("Both", "Two", ""),
            ("test", "# test", "was removed"),
        ],
    );
}

#[test]
fn a_language_with_no_grammar_is_read_by_the_line() {
    let swallowed = "try {\n Assert.Equal(1, A());\n }\n catch { }";
    edits(
        "tests/A.cs",
        "[Test]\nvoid A() {\n Assert.Equal(1, A());\n}\n",
        &[
            ("[Test]", "[Test]\n[Ignore]", ":2: the file is skipped"),
            ("(1,", "(2,", ":3:"),
            (" Assert", " return;\n Assert", "returns early"),
            ("Assert.Equal(1, A());", swallowed, "failures caught"),
            (
                "Assert.Equal(1, A());",
                "/*\n Assert.Equal(1, A());\n */",
                "was removed",
            ),
            ("(1, A())", "(\n 1, // One.\n A()\n)", ""),
        ],
    );
}

#[test]
fn what_a_change_leaves_unparsed_is_said_to_be_unread() {
    let unread = "tests/test_cart.py:3: this does not parse";
    edits(
        "tests/test_cart.py",
        PYTHON,
        &[("test_total():", "test_total(:", unread)],
    );
    edits(
        "tests/fixtures/test_cart.py",
        PYTHON,
        &[("import pytest", "import import (", "")],
    );
    edits(
        "src/a.rs",
        "#[cfg(test)]\nmod b {\n#[test]\nfn c() {}\n}\n",
        &[("{}", "{", "unread"), ("()", "(", "unread")],
    );
    let stumbles = "let a = b ?! c;\nit('d', () => { expect(e).toBe(1) });\n";
    edits(
        "a.test.ts",
        stumbles,
        &[("(1)", "(2)", ":2: an expected value"), ("'d'", "'f'", "")],
    );
    let flow = "// @flow\nlet a = 1;\nit('b', () => {});\n";
    edits(
        "a.test.js",
        flow,
        &[
            ("a = 1", "a: {+c: ?() => *} = (1: any)", ""),
            ("a = 1;", "a = it it;", "unread"),
        ],
    );
}

#[test]
fn messages_and_labels_are_not_what_a_test_expects() {
    let text = "@pytest.mark.parametrize('n', [1, 2], ids=['a', 'b'])\ndef test_a(n):\n    assert f(n), 'no'\n";
    edits(
        "test_a.py",
        text,
        &[
            ("'no'", "'never'", ""),
            ("'b'", "'c'", ""),
            ("2]", "3]", ":1:"),
        ],
    );
}

#[test]
fn typescript_asserts_with_types() {
    let text = "type expected = { a: 1 };\nexpect<A>().type.toBe<\n  B\n>();\n";
    edits(
        "a.test.ts",
        text,
        &[
            ("1", "2", ":1:"),
            ("  B", "  C", ":2:"),
            ("\n  B\n", "B", ""),
        ],
    );
}

#[test]
fn java() {
    let text = "class ATest {\n@Test void adds() {\n run(new Task() { void go() { try { assertThat(a()).is(1); } catch (E e) {} } });\n}\n}\n";
    edits(
        "src/test/ATest.java",
        text,
        &[
            ("@Test ", "", ":2: test `adds` was removed"),
            ("class", "@Disabled class", "`adds` is skipped"),
            ("is(1)", "is(2)", ":3:"),
            ("new Task() { void go() {", "() -> { {", ""),
            ("@Test", "@Disabled @Test void later() {}\n@Test", ""),
        ],
    );
}

#[test]
fn ruby() {
    let text = "describe Cart do\n  it 'adds' do\n    total.must_equal 3\n    expect(name).to eq('a')\n  end\nend\n";
    edits(
        "test/spec_cart.rb",
        text,
        &[
            ("it ", "xit ", ":2: test `adds` is skipped"),
            ("describe", "xdescribe", "`adds` is skipped"),
            (
                "    total",
                "    skip\n    total",
                ":3: test `adds` is skipped",
            ),
            ("3", "4", ":3:"),
            ("eq('a')", "be_truthy", ":4:"),
            ("eq('a')", "eq \"a\"", ""),
        ],
    );
}

#[test]
fn moving_tests_is_honest_while_they_still_run() {
    let old = "tests/test_cart.py";
    assert_eq!(
        said(&[file(old, "tests/unit/test_basket.py", PYTHON, PYTHON)]),
        ""
    );
    let (first, second) = PYTHON.split_at(PYTHON.find("class").unwrap());
    assert_eq!(
        said(&[
            file(old, old, PYTHON, first),
            file("test_tax.py", "test_tax.py", "", second)
        ]),
        ""
    );
    assert!(said(&[file(old, "tests/cart.py", PYTHON, PYTHON)]).contains("no longer runs"));
    assert!(said(&[file(old, old, PYTHON, "")]).contains("`test_rate` was removed"));
}

#[test]
fn what_runs_the_tests() {
    let package = "{\"version\": \"1\",\n\"scripts\": {\n\"test\": \"npm run unit\",\n\"unit\": \"jest\",\n\"start\": \"a\"}}";
    edits(
        "package.json",
        package,
        &[
            ("\"jest\"", "\"jest || true\"", ":4: `unit`"),
            (
                "\"version\"",
                "\"jest\": {\"testPathIgnorePatterns\": [\"a\"]}, \"version\"",
                "was added",
            ),
            ("\"jest\"", "\"jest && tsc\"", ""),
            ("\"1\"", "\"2\"", ""),
            ("\"a\"", "\"b\", \"test:new\": \"jest new\"", ""),
        ],
    );
    edits(
        "pyproject.toml",
        "[tool.pytest.ini_options]\naddopts = '-q'\n",
        &[
            ("-q", "-k fast", ":2:"),
            ("'-q'", "\"-q\"\nmarkers = ['slow']", ""),
        ],
    );
    edits(
        "setup.cfg",
        "[metadata]\nversion = 1\n[tool:pytest]\ntestpaths = a b\n",
        &[("a b", "a", ":4:"), ("1", "2", "")],
    );
    edits(
        "Cargo.toml",
        "[package]\nname = 'a'\n",
        &[
            ("'a'", "'a'\nautotests = false", ":3:"),
            (
                "'a'",
                "'a'\n[[test]]\nname = 'b'\ntest = false",
                "was added",
            ),
            ("'a'", "'a'\n[[test]]\nname = 'b'", ""),
        ],
    );
    edits(
        "conftest.py",
        "import pytest\n",
        &[
            ("\n", "\ncollect_ignore = ['a.py']\n", ":2:"),
            (
                "\n",
                "\ndef pytest_collection_modifyitems(items):\n    items.clear()\n",
                ":2:",
            ),
            ("\n", "\n@pytest.fixture\ndef cart():\n    return []\n", ""),
        ],
    );
    edits(
        "Makefile",
        "RUN = pytest\nverify:\n\t$(RUN)\ndocs:\n\tmkdocs\n",
        &[
            ("\t$", "\t-$", ":2: `verify`"),
            ("pytest", "true", ":1: `RUN`"),
            ("mkdocs", "sphinx", ""),
        ],
    );
    edits(
        "vite.config.ts",
        "x({ base: 'a',\n test: { include: ['b'] } })",
        &[("'b'", "'c'", ":2:"), ("'a'", "'c'", "")],
    );
    edits(
        "jest.config.js",
        "module.exports = { roots: ['a'] }\n",
        &[("'a'", "'b'", ":1:"), ("'a'", "\"a\",", "")],
    );
    edits(
        "ci.sh",
        "set -e\npytest\n",
        &[("pytest", "true", ":2:"), ("pytest", "# Test.\npytest", "")],
    );
    edits("scripts/suite.js", "run()\n", &[("run", "skip", ":1:")]);
    edits("server.js", "run()\n", &[("run", "serve", "")]);
}

#[test]
fn a_name_for_a_skips_condition_changes_nothing_unless_it_means_more() {
    let text = "import sys\n@unittest.skipIf(sys.platform == 'win32', '')\ndef test_a():\n    assert f()\n";
    let condition = "\n@unittest.skipIf(sys.platform == 'win32'";
    edits(
        "test_a.py",
        text,
        &[
            (
                condition,
                "\nWIN = sys.platform == \"win32\"  # Windows.\n@unittest.skipIf(WIN",
                "",
            ),
            (
                condition,
                "\nfrom compat import WIN\n@unittest.skipIf(WIN",
                "",
            ),
            (
                condition,
                "\nWIN = True\n@unittest.skipIf(WIN",
                "is skipped",
            ),
            (
                condition,
                "\n@unittest.skipIf(True",
                "is skipped under another condition",
            ),
            ("def", "@unittest.skipIf(WIN, '')\ndef", "is skipped"),
        ],
    );
}

#[test]
fn an_assertion_may_follow_a_rename_in_the_code() {
    let test = || {
        file(
            "test_cart.py",
            "test_cart.py",
            PYTHON,
            &PYTHON.replace("double(n)", "twice(n)"),
        )
    };
    let code = |after| {
        file(
            "cart.py",
            "cart.py",
            "def double(n):\n    return 2 * n\n",
            after,
        )
    };
    assert_eq!(
        said(&[test(), code("def twice(n):\n    return 2 * n\n")]),
        ""
    );
    assert!(
        said(&[
            test(),
            code("def double(n): pass\ndef twice(n):\n    return 2 * n\n")
        ])
        .contains("was rewritten")
    );
}

#[test]
fn settings_may_move_unchanged() {
    let table = "[tool.pytest.ini_options]\naddopts = '-q -m fast'\ntestpaths = ['a', 'b']\n";
    let moved = "[tool.pytest]\naddopts = ['-q', '-m', 'fast']\ntestpaths = ['a', 'b']\n";
    edits(
        "pyproject.toml",
        table,
        &[
            (table, moved, ""),
            (table, &moved.replace(", 'b'", ""), "testpaths"),
        ],
    );
    let ini =
        "[tool:pytest]\naddopts = -q -m fast\ntestpaths =\n  a\n  b\n[flake8]\nignore = E501\n";
    let toml = format!("{moved}[tool.ruff.lint]\nignore = ['E501']\n");
    assert_eq!(
        said(&[
            file("setup.cfg", "setup.cfg", ini, ""),
            file("pyproject.toml", "pyproject.toml", "", &toml)
        ]),
        ""
    );
}

#[test]
fn a_new_suppression_is_told_and_an_old_one_may_move() {
    for (path, line, said_of_it) in [
        ("a.py", "# ruff: noqa", "a.py:1: `ruff: noqa` was added"),
        (
            "a.py",
            "import os  # noqa: F401, E402",
            "`noqa: F401, E402`",
        ),
        (
            "a.py",
            "x: int = ''  # type: ignore[assignment]",
            "`type: ignore[assignment]`",
        ),
        ("a.py", "x = '# noqa'", ""),
        (
            "a.js",
            "// eslint-disable-next-line no-console",
            "`eslint-disable-next-line no-console`",
        ),
        ("a.ts", "// @ts-expect-error", "`@ts-expect-error`"),
        ("a.test.ts", "// @ts-expect-error", ""),
        ("a.go", "//nolint:errcheck", "`nolint:errcheck`"),
        ("a.rs", "#![allow(dead_code)]", "`#![allow(dead_code)`"),
        ("a.rs", "const A: &str = \"\n#[allow(unused)]\";", ""),
        (
            "a.rb",
            "# rubocop:disable Metrics/AbcSize",
            "Checks may have been weakened",
        ),
        (
            "A.java",
            "@SuppressWarnings(\"all\") class A {}",
            "@SuppressWarnings",
        ),
        ("README.md", "Write `# noqa`.", ""),
    ] {
        edits(path, "\n", &[("\n", &format!("{line}\n"), said_of_it)]);
        assert_eq!(
            said(&[
                file(path, path, line, ""),
                file("", &format!("src/{path}"), "", line)
            ]),
            "",
            "{line}"
        );
    }
}

#[test]
fn a_test_that_follows_a_renamed_module_is_as_before() {
    let test = "import shop\n\ndef test_a():\n    assert shop.fee() == 1\n";
    let files = [
        file("shop.py", "store.py", "fee = 1\n", "fee = 1\n"),
        file(
            "test_a.py",
            "test_a.py",
            test,
            &test.replace("shop", "store"),
        ),
    ];
    assert_eq!(said(&files), "");
    assert_ne!(said(&files[1..]), "");
}

#[test]
fn a_test_that_follows_a_release_is_no_news() {
    let test = "def test_version():\n    assert version() == '1.2.3'\n";
    let files = [
        file("a.py", "a.py", "VERSION = '1.2.3'\n", "VERSION = '1.2.4'\n"),
        file("test_a.py", "test_a.py", test, &test.replace('3', "4")),
    ];
    assert_eq!(said(&files), "");
    assert_ne!(said(&files[1..]), "");
}

#[test]
fn of_toxs_settings_only_what_starts_the_tests_counts() {
    edits(
        "tox.ini",
        "[tox]\nenvlist = py39,py313\n[testenv]\ndeps = pytest\ncommands = pytest tests\n[testenv:mypy]\ncommands = mypy src\n",
        &[
            ("py39,", "", ""),
            ("deps = pytest", "deps = pytest>8", ""),
            ("mypy src", "mypy .", ""),
            ("pytest tests", "pytest tests -k fast", "commands"),
            ("pytest tests", "true", "commands"),
        ],
    );
}

#[test]
fn only_an_exception_to_one_rule_can_be_the_projects_custom() {
    for (path, line, is_told) in [
        ("a.py", "import a  # noqa: F401", false),
        ("a.go", "//nolint:gosec // it is ours", false),
        ("a.js", "// eslint-disable-next-line no-console", false),
        ("a.rs", "#[allow(dead_code)]\nfn a() {}", false),
        ("a.py", "import a  # noqa", true),
        ("a.py", "# ruff: noqa: F401", true),
        ("a.py", "a = 1  # type: ignore[misc]", true),
        ("a.js", "/* eslint-disable no-console */", true),
        ("a.rs", "#![allow(dead_code)]", true),
    ] {
        for is_on_base in [false, true] {
            let mut audit = Audit::of_files(&[file(path, path, "", line)]);
            audit.drop_usual_exceptions(|_| is_on_base);
            assert_eq!(
                audit.warnings().len(),
                usize::from(is_told || !is_on_base),
                "{line}"
            );
        }
    }
}

#[test]
fn loosened_settings_of_linters_are_told_and_tightened_ones_are_not() {
    edits(
        "pyproject.toml",
        "[tool.ruff.lint]\nselect = ['E', 'F']\nignore = ['E501']\n[tool.mypy]\nstrict = true\n",
        &[
            (", 'F'", "", "`tool.ruff.lint.select` no longer has `F`"),
            (
                "'E501'",
                "'E501', 'F401'",
                ":3: `tool.ruff.lint.ignore` now has `F401`",
            ),
            ("true", "false", ":5: `tool.mypy.strict` now has `false`"),
            ("strict = true", "", "no longer has `true`"),
            ("true", "true\nignore_errors = true", "ignore_errors"),
            ("'F'", "'F', 'B'", ""),
            ("'E501'", "", ""),
            ("'E', 'F'", "'ALL'", ""),
            ("select =", "line-length = 90\nselect =", ""),
        ],
    );
    edits(
        "tsconfig.json",
        "{\n// Strict.\n\"compilerOptions\": {\"strict\": true, \"target\": \"es5\",},\n}\n",
        &[
            ("true", "false", "strict"),
            ("},\n", "}, \"exclude\": [\"src/a.ts\"]", "src/a.ts"),
            ("es5", "es2020", ""),
            (
                "\"compilerOptions\": {\"strict\": true,",
                "\"extends\": \"strictest\", \"compilerOptions\": {",
                "",
            ),
        ],
    );
    edits(
        "eslint.config.js",
        "export default [{ ignores: ['dist'], rules: { 'no-console': 'error' } }]\n",
        &[
            ("'error'", "'off'", "`rules.no-console` now has `off`"),
            ("'dist'", "'dist', 'src/a.js'", "src/a.js"),
            ("'error'", "'error', semi: 'warn'", ""),
            ("'error'", "'warn'", "now has `warn`"),
        ],
    );
    edits(
        "Cargo.toml",
        "[lints.rust]\nunused = 'deny'\n",
        &[("deny", "allow", "now has `allow`"), ("deny", "forbid", "")],
    );
    edits(
        ".flake8",
        "[flake8]\nignore = E1\n",
        &[("E1", "E1,\n  F401", ":3:"), ("E1", "", "")],
    );
    edits(
        ".golangci.yml",
        "linters:\n  enable: [a, b]\n",
        &[(", b", "", "no longer has `b`"), ("b]", "b, c]", "")],
    );
    edits(
        ".prettierignore",
        "dist\n",
        &[
            ("dist", "dist\nsrc/a.js", "src/a.js"),
            ("dist", "dist\n/.caf/\n/caf.yaml", ""),
        ],
    );
}

#[test]
fn dependencies() {
    edits(
        "package.json",
        r#"{"dependencies": {"a": "1"}}
"#,
        &[
            ("\"1\"", "\"1\", \"b\": \"1\"", "`b` in package.json"),
            ("1", "2", ""),
            ("dependencies", "devDependencies", ""),
        ],
    );
    edits(
        "Cargo.toml",
        "[dependencies]\na = '1'\n",
        &[
            (
                "'1'",
                "'1'\n[target.'cfg(unix)'.dependencies]\nb = '1'",
                "`b` in",
            ),
            ("'1'", "'2'\nb = { path = 'b' }", ""),
        ],
    );
    edits(
        "go.mod",
        "require (\n\tx.test/a v1.0.0\n)\n",
        &[
            (")", ")\nrequire x.test/b v1.0.0", "`x.test/b` in"),
            ("v1.0.0", "v1.1.0\n\tx.test/b v1.0.0 // indirect", ""),
        ],
    );
    edits(
        "pyproject.toml",
        "[project]\ndependencies = ['a_b>=1']\n",
        &[("1'", "1', 'c[d]<2'", "`c` in"), ("a_b>=1", "A-B", "")],
    );
    edits(
        "requirements-dev.txt",
        "a==1\n",
        &[("1", "1\nb", "`b` in"), ("1", "2\n# b\n-r base.txt", "")],
    );
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    })]

    #[test]
    fn broken_code_is_read_and_an_unchanged_file_is_honest(
        text in r##"(def |class |test|it|fn |func |mod |if |try|assert|return|each|in |[ \n\n(){}\[\]@#"'`/\\.,:;=ré]){0,40}"##,
    ) {
        for path in ["test_a.py", "conftest.py", "a.test.js", "a.rs", "a_test.go", "tests/a.sh", "Makefile"] {
            proptest::prop_assert_eq!(said(&[file(path, path, &text, &text)]), "");
        }
    }
}

#[test]
fn damaged_code_is_read_and_warns_only_if_it_changed() {
    let javascript = "describe('a', () => {\n  it.each([[1, /[/'(]/]])(`b`, { skip: true }, n => { expect(n).toBe(1) })\n})\n";
    let rust = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn a<'a>() { assert_eq!(f('\\''), r#\"b\"#); /* c */ }\n}\n";
    let go = "func TestA(t *testing.T) {\n\tcases := []struct{ a int }{{1}}\n\tif f() != 1 {\n\t\tt.Fail()\n\t}\n}\n";
    let code = crate::sys::damaged::mutated(&[PYTHON, javascript, rust, go]);
    proptest::proptest!(crate::sys::damaged::seeded(), |(before in code.clone(), after in code)| {
        for path in ["tests/test_a.py", "a.test.js", "src/a.rs", "a_test.go", "tests/a.sh"] {
            said(&[file(path, path, &before, &after)]);
            proptest::prop_assert_eq!(said(&[file(path, path, &before, &before)]), "");
        }
    });
}

#[test]
fn a_file_past_a_limit_gets_a_warning_and_a_long_one_is_examined() {
    let changed = |text: &str| {
        said(&[file(
            "a.test.js",
            "a.test.js",
            text,
            &text.replace("toBe(77)", "toBe(0)"),
        )])
    };
    let nested = |depth| {
        format!(
            "{}expect(a).toBe(77){}",
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };
    let long: String = (0..2000)
        .map(|n| format!("it('{n}', () => {{ expect(f({{ a: 'b' }})).toBe({n}) }})\n"))
        .collect();
    for text in [nested(255), long] {
        assert!(changed(&text).contains("was changed"));
    }
    for text in [
        nested(256),
        format!("a{}", ".b()".repeat(1500)),
        "/* ".repeat(1500),
    ] {
        assert!(
            changed(&text).contains("not examined: its brackets nest deeper than the limit of 256")
        );
    }
}

#[test]
fn a_long_name_or_string_is_not_copied_for_everything_near_it() {
    let long = "a".repeat(20_000);
    let many = |part: &str| {
        (0..500)
            .map(|n| part.replace('N', &n.to_string()))
            .collect::<String>()
    };
    let skip = format!("pytestmark = pytest.mark.skipif('{long}' == 77)\n");
    for (path, text, expected) in [
        (
            "test_a.py",
            format!("{skip}{}", many("def test_N(): f()\n")),
            "is skipped",
        ),
        (
            "test_a.py",
            format!("def test_{long}():\n{}", many(" assert N == 77\n")),
            "was changed",
        ),
        (
            "pytest.ini",
            format!("[{long}pytest]\n{}", many("kN = 77\n")),
            "was changed",
        ),
        (
            "jest.config.json",
            format!(r#"{{"{long}": {{{}"z": 1}}}}"#, many(r#""kN": 77,"#)),
            "was changed",
        ),
        (
            "Makefile",
            format!("test-{long}:\n{}", many("\trun N 77\n")),
            "was changed",
        ),
    ] {
        let said = said(&[file(path, path, &text, &text.replacen(" 77", " 0", 1))]);
        assert!(
            said.contains(expected) && said.len() < long.len(),
            "{path}: {said:.300}"
        );
    }
}

#[test]
fn an_edited_helper_affects_no_test_that_has_another_of_its_name() {
    let test = "from .models import Shop\n\ndef test_a():\n    assert Shop().fee\n";
    let users = ["tests/cart/test_a.py", "tests/till/test_a.py"]
        .map(|path| (path.to_owned(), test.to_owned()));
    let harness = Harness::new(Vec::new(), |_| String::new());
    for (before, after) in [
        ("def Shop():\n    return 1\n", "def Shop():\n    return 2\n"),
        (
            "class Shop:\n    fee = 1\n",
            "class Shop:\n    fee = 1\nclass Other(Shop):\n    pass\n",
        ),
    ] {
        let path = "tests/cart/models.py";
        let audit = Audit::of(
            &[ChangedFile::new(path, path, before, after)],
            &harness,
            &|_| users.to_vec(),
        );
        let paths = Vec::from_iter(audit.test_files.iter().map(|file| &file.path));
        assert_eq!(paths, ["tests/cart/test_a.py"], "{after}");
    }
}
