use super::*;
use crate::judge::OutputCheck::{Contains, Empty, Equals, Matches};
use crate::judge::{Expectation, Proof};

fn proofs(written: &str) -> Vec<Proof> {
    readable(&format!("- AC-1: It works. Verify: {written}\n"))
        .criteria
        .remove(0)
        .proofs
}

fn command(line: &str, exit: Option<i32>) -> Proof {
    Proof::Command {
        line: line.to_owned(),
        expect: Expectation {
            exit,
            ..Expectation::default()
        },
    }
}

#[test]
fn tests_are_named_or_left_open() {
    for (written, expected) in [
        (
            "automated test `tests/a.py`",
            Some(test("tests/a.py", None)),
        ),
        (
            "Automated Test — `tests/a.py`.",
            Some(test("tests/a.py", None)),
        ),
        (
            "automated test: `src/lib.rs::a::b`",
            Some(test("src/lib.rs", Some("a::b"))),
        ),
        (
            "automated test (`a.test.js::is refused`)",
            Some(test("a.test.js", Some("is refused"))),
        ),
        (
            "automated test tests/__init__.py::test_a_b.",
            Some(test("tests/__init__.py", Some("test_a_b"))),
        ),
        (
            "automated test __tests__/a.js",
            Some(test("__tests__/a.js", None)),
        ),
        (
            "automated test `tests/my 测试.py`",
            Some(test("tests/my 测试.py", None)),
        ),
        (
            "automated test of `src/a.py` in `a_test.go`",
            Some(test("a_test.go", None)),
        ),
        ("automated test", None),
        (
            "automated test — `res.status` is 200 at `/api/users`, e.g. for guests",
            None,
        ),
        ("automated test `tests/<name>.py`", None),
    ] {
        assert_eq!(proofs(written), [Proof::Test(expected)], "{written}");
    }
}

#[test]
fn commands_come_from_the_source_text() {
    for line in [
        "npm run lint && npm run verify:all",
        "pytest pkg/__init__.py -k *a* _b_",
        r"grep -c a\.b\* C:\dir",
        "sort <in >out &amp;",
        "grep '<!-- a -->' \"<div>\"",
        "echo \"a | expect: exit 1\" 'Verify: b' | wc",
        "go test ./...",
        "ruff check .",
        "echo привет",
    ] {
        assert_eq!(proofs(&format!("command: {line}")), [command(line, None)]);
        assert_eq!(
            proofs(&format!("command: {line} | expect: exit 2")),
            [command(line, Some(2))]
        );
        assert_eq!(
            proofs(&format!("**command:** `{line}` | **Expect:** exit 2")),
            [command(line, Some(2))]
        );
    }
}

#[test]
fn commands_survive_prose_and_editors() {
    for (written, line, exit) in [
        ("command: npm test.", "npm test", None),
        ("command: `a` && `b`.", "a && b", None),
        ("command: `` echo `a` ``", "echo `a`", None),
        (
            "command: echo\u{a0}“привет мир”",
            "echo \"привет мир\"",
            None,
        ),
        (
            "command: `npm run\n  lint` |\n  expect: exit 0",
            "npm run lint",
            Some(0),
        ),
        (
            "command: npm run \\\n  lint\n  - expect: exit 1\n  - Note: slow",
            "npm run lint",
            Some(1),
        ),
    ] {
        assert_eq!(proofs(written), [command(line, exit)], "{written}");
    }
}

#[test]
fn several_proofs_are_all_kept() {
    let named = |path| Proof::Test(Some(test(path, None)));
    for joint in [" + ", "; ", " and ", ", and ", "\n  Verify: ", "\n  - "] {
        let both = [named("t/a.py"), command("b", Some(0))];
        assert_eq!(
            proofs(&format!(
                "automated test `t/a.py`{joint}command: b | expect: exit 0"
            )),
            both,
            "{joint}"
        );
        let both = [command("b", Some(0)), named("t/a.py")];
        assert_eq!(
            proofs(&format!(
                "command: b | expect: exit 0{joint}automated test `t/a.py`"
            )),
            both,
            "{joint}"
        );
    }
    assert_eq!(
        proofs("automated tests `t/a.py`, `t/b.py`"),
        [named("t/a.py"), named("t/b.py")]
    );
}

#[test]
fn what_is_for_a_person_is_never_a_command() {
    assert_eq!(
        proofs("manual — run it, command: `a`"),
        [Proof::Manual("run it, command: `a`".to_owned())]
    );
    assert_eq!(
        proofs("look at `npm test`"),
        [Proof::Prose("look at `npm test`".to_owned())]
    );
    assert_eq!(
        proofs("command: curl <your url>"),
        [Proof::Prose("curl <your url>".to_owned())]
    );
}

#[test]
fn expectations_keep_what_cannot_be_checked() {
    let contains = |text: &str| Contains(text.to_owned());
    for (written, exit, output, prose) in [
        ("exit 0.", Some(0), vec![], None),
        ("Exit code 0", Some(0), vec![], None),
        ("`exit 3`", Some(3), vec![], None),
        ("no output", None, vec![Empty], None),
        ("`4 2`", None, vec![Equals("4 2".to_owned())], None),
        (
            r#"output contains "a and \"b\".""#,
            None,
            vec![contains("a and \"b\".")],
            None,
        ),
        (
            "output contains “да” and `b`, exit 1",
            Some(1),
            vec![contains("да"), contains("b")],
            None,
        ),
        (
            r"output matches /a and \d+\/b/i and exit 0",
            Some(0),
            vec![Matches(r"(?i)a and \d+\/b".to_owned())],
            None,
        ),
        ("exit 0 and no output", Some(0), vec![Empty], None),
        (
            "exit 0 with no warnings",
            Some(0),
            vec![],
            Some("with no warnings"),
        ),
        ("it is fast and exit 0", Some(0), vec![], Some("it is fast")),
        ("exit 0 or 1", None, vec![], Some("exit 0 or 1")),
        ("exit 0 and exit 1", Some(0), vec![], Some("exit 1")),
        ("`ok` is printed", None, vec![], Some("`ok` is printed")),
        (
            "no output on stderr",
            None,
            vec![],
            Some("no output on stderr"),
        ),
        (
            "output contains \"\"",
            None,
            vec![],
            Some("output contains \"\""),
        ),
    ] {
        let expect = Expectation {
            exit,
            output,
            prose: prose.map(str::to_owned),
        };
        let expected = Proof::Command {
            line: "a".to_owned(),
            expect,
        };
        assert_eq!(
            proofs(&format!("command: a | expect: {written}")),
            [expected],
            "{written}"
        );
    }
}
