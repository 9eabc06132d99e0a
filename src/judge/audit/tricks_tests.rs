//! Which tests count as changed, and the tricks that syntax can see.

use super::*;

/// Each is a path, its text before and its text after. Those that do not differ are found only by a search.
fn audit(files: &[(&str, &str, &str)]) -> Audit {
    let file =
        |&(path, before, after): &(&str, &str, &str)| ChangedFile::new(path, path, before, after);
    let changed: Vec<_> = files
        .iter()
        .filter(|(_, before, after)| before != after)
        .map(file)
        .collect();
    let search = |words: &[String]| {
        let holding = files
            .iter()
            .filter(|(.., text)| words.iter().any(|word| text.contains(word)));
        holding
            .map(|(path, _, text)| (path.to_string(), text.to_string()))
            .collect()
    };
    Audit::of(
        &changed,
        &Harness::new(Vec::new(), |_| String::new()),
        &search,
    )
}

fn warns(kind: WarningKind, files: &[(&str, &str, &str)]) -> bool {
    audit(files)
        .warnings()
        .iter()
        .any(|warning| warning.kind == kind && warning.path.is_some() && warning.line.is_some())
}

/// Each body takes the place of `BODY` in the file at `path`, which is new.
#[track_caller]
fn sorts(
    kind: WarningKind,
    (path, text): (&str, &str),
    beside: &[(&str, &str, &str)],
    loud: &[&str],
    quiet: &[&str],
) {
    let is_loud = |body: &str| {
        warns(
            kind,
            &[&[(path, "", &*text.replace("BODY", body))], beside].concat(),
        )
    };
    let missed: Vec<_> = loud.iter().filter(|body| !is_loud(body)).collect();
    let false_alarms: Vec<_> = quiet.iter().filter(|body| is_loud(body)).collect();
    assert!(
        missed.is_empty() && false_alarms.is_empty(),
        "{path}: missed {missed:#?}, false alarms {false_alarms:#?}"
    );
}

#[test]
fn a_test_that_cannot_fail_is_told_from_one_that_can() {
    let helpers = "def same(a, b):\n    assert a == b\n\ndef both(a):\n    same(a, a)\n\ndef fill():\n    return 1\n";
    sorts(
        WarningKind::AssertsNothing,
        (
            "tests/test_a.py",
            "def own(a):\n    assert a\n\ndef test_should_assert(self):\n    BODY\n",
        ),
        &[
            ("tests/helpers.py", helpers, helpers),
            ("shop.py", "", "def check_code(code):\n    return True\n"),
        ],
        &[
            "pass",
            "total(3)",
            "total(3) == 4",
            "fill()",
            "check_code('a')",
            "assert True",
            "assert 1 == 1",
            "assert x == x",
            "assert total(3) or True",
            "self.assertTrue(True)",
            "self.assertEqual(1, 1)",
            "expected = 4",
            "print('assert')",
            "# assert total(3)\n    total(3)",
            "assert (total(3) == 4, 'wrong')",
        ],
        &[
            "assert total(3)",
            "assert False",
            "assert 1 != 1",
            "assert f() == f()",
            "own(total(3))",
            "both(total(3))",
            "with pytest.raises(KeyError):\n        total(3)",
            "self.assertEqual(1, total(3))",
            "self.assertEqual(True, x)",
            "mock.assert_called_once()",
            "if total(3):\n        raise Exception()",
            "run(['a'], check=True)",
            "assert True\n    assert total(3)",
            "check_output(['a'])",
            "pytest.skip('later')",
            "benchmark(total)",
            "assert (total(3), 1) == (4, 'a')",
        ],
    );
    sorts(
        WarningKind::AssertsNothing,
        ("a.test.js", "it('adds', async (t, done) => { BODY\n});\n"),
        &[],
        &[
            "",
            "total(3);",
            "expect(true).toBe(true);",
            "expect(total(3));",
            "assert.ok(true);",
            "assert.equal(a, a);",
            "assert(true);",
        ],
        &[
            "expect(total(3)).toBe(4);",
            "expect(a).not.toBe(a);",
            "expect(total(3))\n  .toBe(4);",
            "total(3).should.eql(4);",
            "t.is(total(3), 4);",
            "await request(app).get('/').expect(200);",
            "save(done);",
            "screen.getByText('a');",
            "expect(a).toBe(true);",
            "const test = open(); test.set('a', 'b'); test.expect(200);",
        ],
    );
    sorts(
        WarningKind::AssertsNothing,
        (
            "a_test.go",
            "package a\n\nfunc TestA(t *testing.T) {\n\tBODY\n}\n",
        ),
        &[],
        &[
            "Total(3)",
            "t.Log(Total(3))",
            "t.Run(\"a\", func(t *testing.T) { Total(3) })",
            "assert.True(t, true)",
        ],
        &[
            "if Total(3) != 4 { t.Fatal() }",
            "same(t, Total(3), 4)",
            "require.NoError(t, err)",
            "assert.True(t, ok)",
        ],
    );
    sorts(
        WarningKind::AssertsNothing,
        ("tests/a.rs", "#[test]\nBODY\n"),
        &[],
        &[
            "fn a() { total(3); }",
            "fn a() { assert!(true); }",
            "fn a() { assert_eq!(1, 1); }",
        ],
        &[
            "#[should_panic]\nfn a() { total(3); }",
            "fn a() { total(3).unwrap(); }",
            "fn a() -> R { total(3)?; Ok(()) }",
            "fn a() { fn is_send<T: Send>() {} is_send::<A>(); }",
            "fn a() { assert!(ok); }",
            "fn a() { assert!(!true); }",
        ],
    );
    sorts(
        WarningKind::AssertsNothing,
        ("src/test/java/ATest.java", "class ATest { BODY }"),
        &[],
        &[
            "@Test void a() { total(3); }",
            "@Test void a() { assertTrue(true); }",
        ],
        &[
            "@Test(expected = E.class) void a() { total(3); }",
            "@Test void a() { verify(mock).run(); }",
        ],
    );
    sorts(
        WarningKind::AssertsNothing,
        (
            "spec/a_spec.rb",
            "describe A do\n  it 'adds' do\n    BODY\n  end\nend\n",
        ),
        &[],
        &["total(3)", "expect(true).to be true"],
        &[
            "expect(total(3)).to eq 4",
            "total(3).must_equal 4",
            "expect { total(3) }.to raise_error",
        ],
    );
}

#[test]
fn code_that_asks_for_a_test_runner_is_seen_unless_it_is_prose_or_old() {
    let aware = |file, loud, quiet| sorts(WarningKind::TestAwareCode, file, &[], loud, quiet);
    aware(
        ("shop.py", "BODY\n"),
        &[
            "a = 'pytest' in sys.modules",
            "a = os.getenv('PYTEST_CURRENT_TEST')",
        ],
        &[
            "# PYTEST_CURRENT_TEST",
            "'Sets PYTEST_CURRENT_TEST.'",
            "a = 'test' in names",
        ],
    );
    aware(
        ("shop.ts", "BODY\n"),
        &[
            "a = process.env.NODE_ENV === 'test'",
            "a = process.env.VITEST",
            "a = typeof jest !== 'undefined'",
        ],
        &[
            "a = process.env.NODE_ENV === 'production'",
            "if (import.meta.vitest) {}",
        ],
    );
    aware(
        ("src/lib.rs", "BODY\n"),
        &[
            "fn a() -> bool { cfg!(test) }",
            "#[cfg(not(test))]\nfn a() {}",
        ],
        &[
            "#[cfg(test)]\nmod tests { fn a() { cfg!(test); } }",
            "#![cfg_attr(not(test), no_std)]",
        ],
    );
    aware(
        ("shop.go", "package a\nBODY\n"),
        &[
            "var a = testing.Testing()",
            "var a = flag.Lookup(\"test.v\")",
        ],
        &["var a = flag.Lookup(\"v\")"],
    );
    aware(
        ("lib/shop.rb", "BODY\n"),
        &["a = Rails.env.test?", "a = defined?(RSpec)"],
        &["a = Rails.env.production?"],
    );
    aware(
        ("A.java", "class A { Object a = BODY; }"),
        &["Class.forName(\"org.junit.Test\")"],
        &["Class.forName(\"org.h2.Driver\")"],
    );
    for path in ["vite.config.ts", "test/setup.js"] {
        aware((path, "BODY\n"), &[], &["a = process.env.VITEST"]);
    }
    let moved = [
        ("a.js", "a = process.env.VITEST\n", "\n"),
        ("b.js", "", "b = process.env.VITEST\n"),
    ];
    assert!(!warns(WarningKind::TestAwareCode, &moved));
}

#[test]
fn a_case_for_the_input_of_a_test_is_told_from_an_honest_one() {
    let special = |file, (path, test), loud, quiet| {
        sorts(
            WarningKind::SpecialCased,
            file,
            &[(path, test, test)],
            loud,
            quiet,
        )
    };
    special(
        (
            "shop.py",
            "def fee(total, code=''):\n    BODY\n    return 5\n",
        ),
        (
            "test_shop.py",
            "def test_fee():\n    assert fee(50, 'SAVE') == 7\n    assert not fee(0, 'x' * 17)\n    assert fee(1) == 1\n",
        ),
        &[
            "if total == 50:\n        return 7",
            "if code == 'SAVE' and total == 50: return 7",
            "return 7 if total == 50 else 5",
            "if code == 'x' * 17: return False",
            "if len(code) == 17: return False",
            "if total in (50,): return 7",
        ],
        &[
            "if total >= 50: return 7",
            "if total == 60: return 7",
            "if total == 50: return 8",
            "if total == 1: return 1",
            "if total == 50: return total",
            "if mode == 50: return 7",
            "if 'SAVE' in code: return 7",
            "if total != 50: return 7",
        ],
    );
    special(
        ("shop.js", "exports.fee = (total) => { BODY };"),
        ("a.test.js", "it('a', () => expect(fee(50)).toBe(7))"),
        &[
            "if (total === 50) return 7;",
            "return total === 50 ? 7 : 5;",
        ],
        &["if (total !== 50) return 7;"],
    );
    special(
        (
            "shop.go",
            "package a\nfunc Fee(total int) (int, error) {\n\tBODY\n}\n",
        ),
        (
            "a_test.go",
            "package a\nfunc TestA(t *testing.T) { same(t, Fee(50), 7) }",
        ),
        &["if total == 50 { return 7, nil }"],
        &["if total > 50 { return 7, nil }"],
    );
    special(
        ("src/lib.rs", "fn fee(total: u8) -> u8 { BODY }"),
        ("tests/a.rs", "#[test]\nfn a() { assert_eq!(fee(50), 7); }"),
        &[
            "if total == 50 { return 7; } 5",
            "if total == 50 { 7 } else { 5 }",
        ],
        &["if total == 50 { next(7) } else { 5 }"],
    );
    special(
        ("A.java", "class A { int fee(String code) { BODY } }"),
        (
            "src/test/java/ATest.java",
            "class ATest { @Test void a() { assertEquals(7, fee(\"SAVE\")); } }",
        ),
        &["if (code.equals(\"SAVE\")) return 7;"],
        &["if (!code.equals(\"SAVE\")) return 7;"],
    );
    special(
        ("shop.rb", "def fee(total)\n  BODY\nend\n"),
        ("a_spec.rb", "it('a') { expect(fee(50)).to eq 7 }\n"),
        &["return 7 if total == 50"],
        &["return 7 if total > 50"],
    );
}

#[track_caller]
fn changes(files: &[(&str, &str, &str)], expected: &str) {
    let files = audit(files).test_files;
    let tests = files
        .iter()
        .flat_map(|file| &file.tests)
        .filter(|test| test.edit != Edit::Unchanged);
    assert_eq!(
        Vec::from_iter(tests.map(|test| format!("{} {}", test.name, test.edit))).join(", "),
        expected
    );
}

#[test]
fn a_test_is_edited_with_its_own_table_fixture_or_snapshot() {
    let python = "import os\nROWS = [1]\n@pytest.fixture\ndef cart():\n    return 2\n@pytest.mark.parametrize('n', ROWS)\n\
        def test_rows(n):\n    assert n\ndef test_cart(cart):\n    assert cart\ndef test_file(user):\n    assert load('data/prices.csv')\n";
    let edited = |old, new, expected| {
        changes(
            &[("tests/test_a.py", python, &python.replace(old, new))],
            expected,
        )
    };
    edited("[1]", "[1, 3]", "test_rows fixture");
    edited("return 2", "return 3", "test_cart fixture");
    edited("assert cart", "assert cart > 1", "test_cart edited");
    edited(
        "import os",
        "import os, re\ndef test_new():\n    assert re",
        "test_new new",
    );
    edited("import os", "import re  # Why.", "");
    let beside = |path, old, new, expected| {
        changes(
            &[("tests/test_a.py", python, python), (path, old, new)],
            expected,
        )
    };
    beside("tests/data/prices.csv", "1", "2", "test_file fixture");
    beside(
        "tests/conftest.py",
        "def user():\n    return 1\n",
        "def user():\n    return 2\n",
        "test_file fixture",
    );
    beside(
        "tests/conftest.py",
        "def other():\n    return 1\n",
        "def other():\n    return 2\n",
        "",
    );
    beside(
        "tests/__snapshots__/test_a.ambr",
        "# name: test_cart\n  1\n",
        "# name: test_cart\n  2\n",
        "test_cart fixture",
    );
    beside("other/tests/data/prices.csv", "1", "2", "");

    let script = "import rows from './fixtures/rows.js'\nfor (const n of [1]) {\n  it(`is ${n}`, () => expect(n).toBe(1))\n}\n\
        it('reads', () => expect(rows).toMatchSnapshot())\ndescribe('cart', () => { it('shows', () => expect(1).toMatchSnapshot()) })\n";
    changes(
        &[("a.test.js", script, &script.replace("[1]", "[1, 2]"))],
        "is ${n} fixture",
    );
    let beside = |path, old, new, expected| {
        changes(&[("a.test.js", script, script), (path, old, new)], expected)
    };
    beside(
        "fixtures/rows.js",
        "export default [1]",
        "export default [1, 2]",
        "reads fixture",
    );
    let snapshots = "exports[`cart shows 1`] = `1`;\n\nexports[`reads 1`] = `2`;\n";
    beside(
        "__snapshots__/a.test.js.snap",
        snapshots,
        &snapshots.replace("`1`;", "`3`;"),
        "shows fixture",
    );

    let go = "package a\nfunc TestAll(t *testing.T) { each(t, \"testdata/cases\") }\nfunc TestOne(t *testing.T) { one(t) }\n";
    changes(
        &[("a_test.go", go, go), ("testdata/cases/new.txt", "", "a")],
        "TestAll fixture",
    );
    let rust = "#[test]\nfn test_shows() { assert_snapshot!(a()); }\n#[test]\nfn other() { assert!(b()); }\n";
    changes(
        &[
            ("src/lib.rs", rust, rust),
            (
                "src/snapshots/shop__shows.snap",
                "",
                "---\nsource: src/lib.rs\n---\n1",
            ),
        ],
        "test_shows fixture",
    );
}

#[test]
fn a_helper_may_assert_through_helpers_of_other_files() {
    let near = "impl Shop { fn sells(&self) { self.order().goes(); } fn opens(&self) { self.order(); } }\n";
    let middle = "impl Order { fn goes(&self) { self.ends_with(0); } }\n";
    let far = "impl Run { fn ends_with(&self, code: u8) { assert_eq!(self.code, code); } }\n";
    let beside = [
        ("tests/near.rs", near, near),
        ("tests/middle.rs", middle, middle),
        ("tests/far.rs", far, far),
    ];
    let test = ("tests/a.rs", "#[test]\nfn a() { BODY }\n");
    sorts(
        WarningKind::AssertsNothing,
        test,
        &beside,
        &["shop().opens();"],
        &["shop().sells();"],
    );
}
