use super::*;
use crate::judge::change::ChangedFile;
use crate::judge::languages::syntax::Statements;

/// The first line of each changed statement, and the name of each changed function.
fn points(files: &[(&str, &str, &str)]) -> String {
    let files = Vec::from_iter(
        files
            .iter()
            .map(|(path, before, after)| ChangedFile::new(path, path, before, after)),
    );
    let code = changed_code(&files);
    let words = code
        .iter()
        .flat_map(|file| &file.points)
        .filter_map(|point| match &point.kind {
            PointKind::Statement => Some(point.lines[0].to_string()),
            PointKind::Entry(name) => Some(name.clone()),
            PointKind::Load => None,
        });
    Vec::from_iter(words).join(" ")
}

#[test]
fn only_code_that_does_something_else_is_changed() {
    let fee = "def fee(total):\n    if total > 50:\n        note('free')\n    return 5\n";
    for (after, expected) in [
        (fee.replace("5\n", "6\n"), "4 fee"),
        (fee.replace("50", "60"), "2 fee"),
        (fee.replace("    return", "        return"), "fee"),
        (fee.replace("note('free')", "pass"), "fee"),
        (format!("@cached(\n    most=1,\n)\n{fee}"), "fee"),
        (format!("import os\nMOST = 3\n{fee}"), "2"),
        (
            fee.replace("('free')", "(\n            \"free\",\n        )"),
            "",
        ),
        (fee.replace("fee", "cost"), ""),
    ] {
        assert_eq!(points(&[("shop.py", fee, &after)]), expected, "{after}");
    }
    assert_eq!(
        points(&[("shop.py", fee, "import fees\n"), ("fees.py", "", fee)]),
        ""
    );
}

#[test]
fn a_renamed_method_or_one_that_is_left_to_a_subclass_is_no_code_to_run() {
    let class = "class A {\n  calc(x) {\n    return x\n  }\n}\n";
    assert_eq!(
        points(&[("a.js", class, &class.replace("calc", "twice"))]),
        ""
    );
    assert_eq!(
        points(&[(
            "a.py",
            "",
            "class A:\n    def f(self):\n        raise NotImplementedError\n"
        )]),
        ""
    );
}

#[test]
fn each_language_gets_probes_that_parse_and_move_no_line() {
    for (path, text, expected) in [
        (
            "a.py",
            "'Doc.'\nclass A:\n    def f(self):\n        try:\n            with a as b, c: d\n        finally:\n            for e in f, g:\n                if h: i\n                elif j: k\n",
            "5 5 7 8 8 9 9 f",
        ),
        (
            "a.js",
            "'use strict'\nexports.f = (a) => (b) => b\nfunction g() {\n  if (a) return c => c\n  else d()\n  switch (a) { case 1: e }\n}\nh(() => {})\n",
            "2 2 4 4 4 5 6 6 8 f g",
        ),
        (
            "a.tsx",
            "interface A {}\nexport const F = (a: A) => <p>{a}</p>\nexport class B {\n  g<T>(): void { h() }\n}\n",
            "2 4 F g",
        ),
        (
            "a.go",
            "package a\n\nfunc (a A) F() int {\n\tif a.b {\n\t\treturn 1\n\t}\n\treturn 2\n}\n",
            "4 5 7 F",
        ),
        (
            "a.rs",
            "const fn c() -> u8 { 1 }\nfn f<T>() -> u8 {\n    #[cfg(unix)]\n    g();\n    2\n}\n#[cfg(test)]\nmod tests { fn h() { i(); } }\n",
            "4 5 f",
        ),
        (
            "A.java",
            "class A {\n  A() {\n    super();\n    b();\n  }\n  @Override\n  int f() { return 1; }\n}\n",
            "4 7 A f",
        ),
        (
            "a.rb",
            "class A\n  def f?\n    b.each { |c| d }\n  rescue E\n    g\n  end\nend\n",
            "3 3 5 f?",
        ),
    ] {
        assert_eq!(points(&[(path, "", text)]), expected, "{path}");
        let code = changed_code(&[ChangedFile::new(path, path, "", text)]);
        let probed = probed_text(&code[0], text, "/notes").unwrap();
        assert!(
            Statements::of(path, &probed, &Default::default()).is_some(),
            "{probed}"
        );
        for (line, probed_line) in text.lines().zip(probed.lines()) {
            let mut letters = probed_line.chars();
            assert!(
                line.chars()
                    .all(|letter| letters.any(|other| other == letter)),
                "{probed}"
            );
        }
    }
}
