use super::of_file::Mutant;
use super::order::{LINES_A_TURN, of_change};
use crate::judge::change::ChangedFile;
use crate::sys::config::Globs;

fn file(path: &str, before: &str, after: &str) -> ChangedFile {
    ChangedFile::new(path, path, before, after)
}

fn nothing_excluded() -> Globs {
    Globs::new([""; 0]).unwrap()
}

/// Each as `line: original -> replacement`.
fn faults(path: &str, before: &str, after: &str) -> Vec<String> {
    let files = [file(path, before, after)];
    let shown = |one: &Mutant| {
        format!(
            "{}: {} -> {}",
            one.line,
            one.original().trim(),
            one.fault.replacement.trim()
        )
    };
    of_change(&files, &nothing_excluded())
        .iter()
        .map(shown)
        .collect()
}

#[test]
fn every_language_gets_a_boundary_first_and_a_forced_condition() {
    for (path, text, forced) in [
        ("a.py", "def f(a):\n    if a < b:\n        g()\n", "True"),
        (
            "a.js",
            "function f(a) {\n  if (a < b) { g(); }\n}\n",
            "true",
        ),
        (
            "a.ts",
            "function f(a: Big<1>) {\n  if (a < b) { g(); }\n}\n",
            "true",
        ),
        (
            "a.tsx",
            "function f(a: Big<1>) {\n  if (a < b) { g(<p/>); }\n}\n",
            "true",
        ),
        (
            "a.go",
            "package a; func f(a int) {\n\tif a < b { g() }\n}\n",
            "true || (a < b)",
        ),
        (
            "src/a.rs",
            "fn f(a: Vec<u8>) {\n    if a < b { g(); }\n}\n",
            "true || (a < b)",
        ),
        ("a.rb", "def f(a)\n  g() if a < b\nend\n", "true"),
        (
            "A.java",
            "class A { void f(List<B> a) {\n  if (a < b) { g(); }\n} }\n",
            "true",
        ),
    ] {
        let found = faults(path, "", text);
        assert_eq!(found[0], "2: < -> <=", "{path}: {found:?}");
        assert!(
            found.contains(&format!("2: a < b -> {forced}")),
            "{path}: {found:?}"
        );
    }
}

#[test]
fn only_changed_lines_are_broken_however_the_file_is_saved() {
    let (before, after) = ("a = b < c\n\nd = e\n", "a = b < c\n\nd = e > f\n");
    let expected = ["3: > -> >=", "3: d = e > f -> d = e"];
    assert_eq!(faults("a.py", before, after), expected);
    assert_eq!(
        faults("a.py", before, &after.replace('\n', "\r\n")),
        expected
    );
    assert_eq!(
        faults(
            "a.py",
            &format!("\u{feff}{before}"),
            &format!("\u{feff}{after}")
        ),
        expected
    );
    assert_eq!(
        faults("a.py", before.trim_end(), after.trim_end()),
        expected
    );
}

#[test]
fn code_that_was_given_a_name_is_not_taken_back() {
    let before = "def f(a):\n    g()\n    return h(a.b.size())\n";
    let named = "def f(a):\n    size = a.b.size()\n    g()\n    return h(size)\n";
    let other = "def f(a):\n    size = a.c.size()\n    g()\n    return h(size)\n";
    let back = "4: return h(size) -> return h(a.b.size())".to_owned();
    assert!(!faults("a.py", before, named).contains(&back));
    assert!(faults("a.py", before, other).contains(&back));
}

#[test]
fn of_a_signature_only_a_default_is_taken_back() {
    for (path, old, new, end, is_taken_back) in [
        ("a.py", "def f(a):", "def f(a, b):", "\n    g\n", false),
        ("a.py", "def f(a=x):", "def f(a):", "\n    g\n", false),
        ("a.py", "def f(a=x):", "def f(a=y):", "\n    g\n", true),
        (
            "a.ts",
            "function f(a: A) {",
            "function f(a: A, b: B) {",
            "\n  g\n}\n",
            false,
        ),
    ] {
        let found = faults(path, &[old, end].concat(), &[new, end].concat());
        assert_eq!(!found.is_empty(), is_taken_back, "{new}: {found:?}");
    }
}

#[test]
fn a_sweep_of_letter_case_and_a_length_of_one_are_no_faults() {
    let before = "a = 'SELECT'\nf\nb = 'FROM'\nf\nc = 'WHERE'\nf\nd = 'END'\n";
    assert_eq!(faults("a.py", before, &before.to_lowercase()), [""; 0]);
    assert_eq!(faults("a.py", "", "a = len(b) == 0\n"), ["1: == -> !="]);
}

#[test]
fn what_no_test_should_pin_is_left_out() {
    for (path, before, after) in [
        ("a.py", "f()\n", "# 1 < 2\nf()  # or 3\n"),
        ("a.py", "def f(a): ...\n", "def f(a: Literal[1]): ...\n"),
        (
            "a.py",
            "import a\n",
            "import b\nif c > 1:\n    logger.info(c + 1)\n",
        ),
        ("a.py", "raise Bad('old')\n", "raise Bad(f'new {a + 1}')\n"),
        ("a.py", "a = 'b'\n", "a = (\n    \"b\"\n)\n"),
        (
            "a.ts",
            "let a: 1 = b;\n",
            "let a: 2 = b;\nconsole.warn(a + 1);\n",
        ),
        (
            "a.js",
            "throw new Error('old');\n",
            "throw new Error('new' + 1);\n",
        ),
        (
            "a.go",
            "package a\nvar e = errors.New(\"a\")\n",
            "package a\nvar e = errors.New(\"b\")\n",
        ),
        (
            "src/a.rs",
            "",
            "#[cfg(test)]\nmod tests { const A: bool = 1 < 2; }\n",
        ),
        (
            "a.py",
            "",
            "a = 1  # caf: no-mutants\n# CAF: no-mutants, a guess\nb = 2\n",
        ),
        (
            "a.go",
            "",
            "// Code generated by a tool. DO NOT EDIT.\npackage a\nvar b = 1\n",
        ),
        ("tests/test_a.py", "", "a = 1\n"),
        ("a.test-d.ts", "", "expectType(a(1));\n"),
        ("src/a.rs", "", "fn f() { a.reserve(b + 2); }\n"),
        ("src/a.rs", "", "fn f() { let a = [0; 64]; }\n"),
        ("fuzz/a.rs", "", "const A: u8 = 1;\n"),
        ("README.md", "1\n", "2\n"),
        ("a.lua", "a = 1\n", "-- Why.\na = 1\n"),
    ] {
        assert_eq!(faults(path, before, after), [""; 0], "{path}: {after}");
    }
}

#[test]
fn a_hunk_is_taken_back_in_any_language_but_no_new_file_or_definition_is() {
    assert_eq!(
        faults("a.lua", "a = 1\nb = 2\n", "a = 1\nb = 3\n"),
        ["2: b = 3 -> b = 2"]
    );
    assert_eq!(
        faults("a.lua", "a = 1\nb = a\n", "b = a\n"),
        ["1:  -> a = 1"]
    );
    assert_eq!(faults("a.lua", "unused = 1\nb = 2\n", "b = 2\n"), [""; 0]);
    assert_eq!(faults("a.lua", "", "a = 1\n"), [""; 0]);
    assert_eq!(faults("a.lua", "a = 1\n", ""), [""; 0]);
    assert_eq!(
        faults("a.py", "a = b\n", "a = b\n\ndef f():\n    pass\n"),
        [""; 0]
    );
}

#[test]
fn lines_and_files_take_turns_and_excluded_paths_get_none() {
    let many = "a = b < c or d < e\n".repeat(12);
    let files = [
        file("a.py", "", &many),
        file("b.py", "", "a = 1\n"),
        file("old/c.py", "", "a = 1\n"),
    ];
    let all = of_change(&files, &Globs::new(["old/**"]).unwrap());
    let places: Vec<_> = all
        .iter()
        .map(|one| (one.file.path.as_str(), one.line))
        .collect();
    assert_eq!(places[LINES_A_TURN], ("b.py", 1));
    assert_eq!(
        std::collections::HashSet::<_>::from_iter(&places[..13]).len(),
        13
    );
    assert_eq!(places.len(), 12 * 3 + 1);
}

#[test]
fn whether_something_is_empty_has_no_boundary() {
    for (path, text) in [
        ("a.py", "a = len(b) > 0\n"),
        ("a.js", "a = b.length > 0;\n"),
    ] {
        assert_eq!(faults(path, "", text), ["1: 0 -> 1"]);
    }
}

#[test]
fn neither_a_move_nor_a_sweep_is_taken_back() {
    assert_eq!(
        faults("a.lua", "a()\nb()\nc()\n", "b()\nc()\na()\n"),
        [""; 0]
    );
    let calls = |name: &str, count| {
        String::from_iter((0..count).map(|at| format!("{name}({at})\nkeep{at}()\n")))
    };
    assert_eq!(faults("a.lua", &calls("old", 3), &calls("new", 3)).len(), 3);
    assert_eq!(faults("a.lua", &calls("old", 4), &calls("new", 4)), [""; 0]);
}
