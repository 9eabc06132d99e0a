//! A runner that stays loaded, or a build with all mutants, gives each the result that a new start would.

use super::*;
use crate::check::runners::plain_project;
use crate::support::Machine;

const SERVED: &str = "in a loaded runner";
const SWITCHED: &str = "behind a switch";

/// Each mutant's way and result, by its line, as `-v` tells them.
fn ways(project: &Project) -> Vec<String> {
    let run = project.caf("-v check").exits(0);
    let told = run
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix("debug: mutant ")?.split_once(':'));
    let mut ways = Vec::from_iter(told.map(|(_, rest)| rest.to_owned()));
    ways.sort();
    assert!(!ways.is_empty(), "{}{}", run.stdout, run.stderr);
    assert!(!run.stderr.contains("is started anew"), "{}", run.stderr);
    ways
}

#[track_caller]
fn assert_ways(project: &Project, expected: &[(usize, &str, &str)]) {
    let mut expected = Vec::from_iter(
        expected
            .iter()
            .map(|(line, way, result)| format!("{line}, {way}: {result}")),
    );
    expected.sort();
    assert_eq!(ways(project), expected);
}

const SHOP: &str = "LEAST = 7\n\ndef is_free(total):\n    return total >= LEAST\n";

fn python(check: &str, files: &[(&str, &str)]) -> Project {
    let config = format!("checks: [{check}]\n");
    let project = plain_project(
        &["python3", "pytest"],
        &[("shop.py", "\n"), ("caf.yaml", &config)],
    );
    files
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    project
}

#[test]
#[ignore = "needs python3 and pytest"]
fn python_forks_for_a_function_and_starts_anew_for_what_runs_at_load() {
    let test = "import os, tempfile, unittest\nfrom shop import is_free\n\nclass T(unittest.TestCase):\n    def test_free(self):\n        \
        open('left', 'x').close()\n        self.assertTrue(is_free(80))\n\n    def test_other(self):\n        self.assertTrue(os.sep)\n";
    for check in ["pytest", "python3 -m unittest"] {
        let project = python(check, &[("shop.py", SHOP), ("test_shop.py", test)]);
        assert_ways(
            &project,
            &[
                (1, "with all tests", "survived"),
                (4, SERVED, "survived"),
                (4, SERVED, "caught"),
            ],
        );
    }
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_mutant_meets_only_the_tests_that_run_it_even_in_a_child() {
    let code = "def is_free(total, least):\n    return total >= least\n";
    let by_child = "import subprocess, sys\n\ndef test_child():\n    \
        subprocess.check_call([sys.executable, '-c', 'import shop; assert shop.is_free(9, 7)'])\n";
    // It would fail for `>`, which is one letter shorter.
    let idle = format!(
        "import os\n\ndef test_idle():\n    assert os.path.getsize('shop.py') != {}\n",
        code.len() - 1
    );
    let project = python(
        "pytest",
        &[
            ("shop.py", code),
            ("test_a.py", by_child),
            ("test_b.py", &idle),
        ],
    );
    assert_ways(&project, &[(2, SERVED, "caught"), (2, SERVED, "survived")]);
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_test_that_needs_an_earlier_one_catches_nothing_by_running_alone() {
    let code = "def is_free(total, least):\n    return total >= least\n";
    let test = "import shop\nseen = []\n\ndef test_first():\n    seen.append(1)\n\ndef test_second():\n    assert shop.is_free(80, 7) and seen\n";
    let project = python("pytest", &[("shop.py", code), ("test_shop.py", test)]);
    project.finds_mutants(json!({"caught": 1, "survivors": [{"original": ">="}]}));
}

#[test]
#[ignore = "needs python3 and pytest"]
fn what_tests_share_neither_catches_a_mutant_nor_hides_one() {
    let code = "def ok(n, most):\n    return n <= most\n";
    let used_up = "import shop\nCASES = open('tests/cases.txt')\n\ndef test_a():\n    assert shop.ok(int(CASES.read()), 7)\n";
    let kept = "import shop\nkept = []\n\ndef test_a():\n    kept.append(shop.ok(7, 7))\n\ndef test_b():\n    assert kept[0]\n";
    let by_setting =
        "import os, shop\n\ndef test_a():\n    assert shop.ok(7, int(os.environ['N']))\n";
    for (check, test, caught) in [
        ("pytest", used_up, 1),
        ("pytest", kept, 2),
        ("N=9 pytest, N=7 pytest", by_setting, 2),
    ] {
        let project = python(
            check,
            &[
                ("shop.py", code),
                ("test_shop.py", test),
                ("tests/cases.txt", "1"),
            ],
        );
        project.finds_mutants(json!({"caught": caught, "survived": 2 - caught}));
    }
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_served_mutant_that_hangs_or_leaves_a_process_spoils_no_other() {
    let code = "def count(n):\n    while n > 0:\n        n -= 1\n    return n + 3\n";
    let test = "import shop, socket, subprocess\n\ndef test_count():\n    port = socket.create_server(('127.0.0.1', 47113))\n    \
        if shop.count(2) != 3:\n        subprocess.Popen(['sleep', '99'], pass_fds=[port.fileno()], start_new_session=True)\n    \
        assert shop.count(2) is not None\n";
    let project = python("pytest", &[("shop.py", code), ("test_shop.py", test)]);
    let ways = ways(&project);
    assert!(ways.iter().all(|way| way.contains(SERVED)), "{ways:?}");
    let caught = ways.iter().filter(|way| way.ends_with("caught"));
    assert_eq!(
        Vec::from_iter(caught.map(|way| &way[..1])),
        ["3", "4"],
        "the loop that never ends, and no result"
    );
}

#[test]
#[ignore = "needs python3 and pytest"]
fn a_mutant_that_crashes_the_suite_does_not_survive() {
    let test = "import os, shop\n\ndef test_a():\n    if shop.LEAST != 7:\n        os.abort()\n";
    let project = plain_project(
        &["python3", "pytest"],
        &[
            ("shop.py", "LEAST = int('7')\n"),
            ("test_shop.py", test),
            ("caf.yaml", "checks: [pytest]\n"),
        ],
    );
    project.write("shop.py", "LEAST = 7\n");
    assert_ways(&project, &[(1, "with all tests", "unbuildable")]);
}

#[test]
#[ignore = "needs node, jest and vitest"]
fn jest_and_vitest_stay_loaded() {
    let vitest_3 = Machine::tools().join("vitest_3/node_modules/.bin/vitest");
    let vitest_3 = format!("{} run --globals", vitest_3.display());
    for (check, export, import) in [
        (
            "jest",
            "exports.isFree =",
            "const { isFree } = require('./shop')",
        ),
        (
            "vitest run --globals",
            "export const isFree =",
            "import { isFree } from './shop'",
        ),
        (
            &vitest_3,
            "export const isFree =",
            "import { isFree } from './shop'",
        ),
    ] {
        let config = format!("checks: [{check}]\n");
        let project = plain_project(
            &["node", "jest", "vitest"],
            &[
                ("shop.js", "\n"),
                ("package.json", "{}"),
                ("caf.yaml", &config),
            ],
        );
        project.write(
            "shop.js",
            &format!("const LEAST = 7\n{export} (total) => total >= LEAST && total < 99\n"),
        );
        project.write("shop.test.js", &format!("{import}\ndescribe('a (b)', () => ['', 'is \\0 free'].forEach((title) => it(title, () => expect([6, 7].map(isFree)).toEqual([false, true]))))\n"));
        assert_ways(
            &project,
            &[
                (1, SERVED, "caught"),
                (2, SERVED, "caught"),
                (2, SERVED, "caught"),
                (2, SERVED, "survived"),
                (2, SERVED, "survived"),
            ],
        );
    }
}

#[test]
#[ignore = "needs go"]
fn go_builds_once() {
    let project = plain_project(
        &["go"],
        &[
            ("go.mod", "module shop\n\ngo 1.21\n"),
            ("shop.go", "package shop\n"),
        ],
    )
    .with_shared_go_cache();
    project.write("shop.go", "package shop\n\nconst least = 7\n\nfunc Size(n int, a string) (size string) {\n\tif n >= least {\n\t\treturn a + a\n\t}\n\treturn\n}\n");
    project.write(
        "shop_test.go",
        "package shop\n\nimport \"testing\"\n\nfunc TestSize(t *testing.T) {\n\t\
        if Size(80, \"a\") != \"aa\" || Size(1, \"a\") != \"\" {\n\t\tt.Fail()\n\t}\n}\n",
    );
    assert_ways(
        &project,
        &[
            (3, "with all tests", "survived"),
            (6, SWITCHED, "survived"),
            (6, SWITCHED, "caught"),
            (6, SWITCHED, "caught"),
            (7, SWITCHED, "unbuildable"),
        ],
    );
}

#[test]
#[ignore = "needs cargo"]
fn cargo_builds_once() {
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n";
    let project = plain_project(
        &["cargo"],
        &[
            ("Cargo.toml", manifest),
            ("src/lib.rs", "\n"),
            (".gitignore", "target\nCargo.lock\n"),
        ],
    );
    project.write("src/lib.rs", "#![deny(warnings)]\npub fn size(n: u8, least: u8, a: String) -> String {\n    if n >= least {\n        return a + \"b\";\n    }\n    a\n}\n");
    project.write("tests/size.rs", "#[test]\nfn size() {\n    assert_eq!([9, 1].map(|n| shop::size(n, 7, String::new())), [\"b\", \"\"]);\n}\n");
    assert_ways(
        &project,
        &[
            (3, SWITCHED, "survived"),
            (3, SWITCHED, "caught"),
            (3, SWITCHED, "caught"),
        ],
    );
}
