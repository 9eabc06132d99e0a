use super::capture::Role;
use super::*;
use crate::judge::languages::dialects::DIALECTS;

#[test]
fn every_query_compiles_and_captures_only_what_is_known() {
    for grammar in DIALECTS.iter().flat_map(|dialect| dialect.grammars) {
        for topic in [
            super::dialect::Topic::Faults,
            super::dialect::Topic::Statements,
        ] {
            assert!(grammar.query(topic).pattern_count() > 0);
        }
    }
    for name in DIALECTS
        .iter()
        .flat_map(|dialect| dialect.grammars)
        .flat_map(|language| language.query(super::dialect::Topic::Tests).capture_names())
    {
        let is_detail = name.starts_with('_') || ["name", "condition", "guarded"].contains(name);
        assert!(is_detail || Role::named(name).is_some(), "{name}");
    }
}

#[test]
fn each_language_gives_its_tests_marks_assertions_and_comments() {
    for (path, text) in [
        (
            "a.py",
            "# Note.\n@unittest.skip('')\ndef test_a():\n    assert f()\n",
        ),
        (
            "a.js",
            "// Note.\n\nit.skip('test_a', (n: ?number) => { assert(<b>{f()}</b>) })",
        ),
        (
            "a.ts",
            "// Note.\n\nit.skip('test_a', () => { assert(<number>f()) })",
        ),
        (
            "a.rs",
            "#[ignore] // Note.\n#[test]\nfn test_a() { assert!(f()) }",
        ),
        (
            "a.go",
            "package a // Note.\n\nfunc Test_a(t *testing.T) { t.Skip(); assert.True(t, f()) }\n",
        ),
        (
            "A.java",
            "class A { // Note.\n@Test @Disabled\nvoid test_a() { assertTrue(f()); } }",
        ),
        (
            "a.php",
            "<?php // Note.\nclass A {\nfunction test_a() { $this->markTestSkipped(); assertTrue(f()); } }",
        ),
        (
            "a.cpp",
            "// Note.\n\nTEST(A, test_a) { GTEST_SKIP(); assert(f()); }",
        ),
        (
            "b.cpp",
            "// Note.\n\nTEST_CASE(\"test_a\") { SKIP(); assert(f()); }",
        ),
        (
            "a.rb",
            "# Note.\ndescribe A do\n  it 'test_a' do\n    skip\n    assert f\n  end\nend\n",
        ),
    ] {
        let source = Source::read(path, text).unwrap();
        let at = source
            .outline
            .items
            .iter()
            .position(|item| item.kind == Kind::Test)
            .expect(path);
        let test = &source.outline.items[at];
        assert_eq!(
            (test.name.to_lowercase(), test.line, source.errors.len()),
            ("test_a".into(), 3, 0),
            "{path}"
        );
        assert!(
            matches!(
                source.marks_on(Some(at))[..],
                [Mark {
                    effect: Effect::Skips,
                    ..
                }]
            ),
            "{path}"
        );
        assert!(
            matches!(source.assertions_in(&test.span), [one] if text[one.clone()].starts_with("assert")),
            "{path}"
        );
        assert!(
            matches!(&source.comments[..], [one] if text[one.clone()].ends_with(" Note.")),
            "{path}"
        );
    }
}

#[test]
fn tests_are_grafted_onto_the_old_code_unless_they_lie_within_other_code() {
    let file = |code: &str, test: &str| {
        format!(
            "#[cfg(test)]\nuse a::b;\nfn {code}() {{}}\n#[cfg(test)]\nmod tests {{ fn {test}() {{}} }}"
        )
    };
    let grafted = with_tests_of("a.rs", &file("old", "before"), &file("new", "now")).unwrap();
    assert_eq!(grafted.replace("\n\n", "\n").trim_end(), file("old", "now"));
    assert_eq!(
        with_tests_of("a.rs", "mod a {}", "mod a {\n    #[test]\n    fn b() {}\n}"),
        None
    );
}

#[test]
fn inline_tests_end_where_their_item_does() {
    let text = "#[cfg(test)]\nuse a::b;\nfn one() {}\n#[test]\nfn two() {}\n#[cfg(test)]\nmod c { fn three() {} }\nfn four() {}";
    let differs =
        |old, new| inline_tests("a.rs", text) != inline_tests("a.rs", &text.replace(old, new));
    assert!(differs("a::b", "a::d") && differs("two", "six") && differs("three", "six"));
    assert!(
        !differs("one", "six") && !differs("four", "six") && !differs("{ fn", "{ // Note.\n fn")
    );
    assert_eq!(
        inline_tests("a.rs", "#[cfg(not(test))]\nfn a() { \"#[test]\"; }"),
        None
    );
}
