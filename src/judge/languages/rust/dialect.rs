//! How Rust source is read.

use crate::judge::languages::syntax::dialect::{Dialect, Grammar, Pattern, Probe, Switch};

static GRAMMARS: [Grammar; 1] = [Grammar::new(
    &["rs"],
    || tree_sitter_rust::LANGUAGE.into(),
    include_str!("tests.scm"),
    include_str!("faults.scm"),
    include_str!("statements.scm"),
)];

pub static DIALECT: Dialect = Dialect {
    grammars: &GRAMMARS,
    probe: Probe {
        // A test's thread has its name.
        call: concat!(
            "{ ::std::thread_local!(static HIT: ::std::cell::Cell<bool> = const { ::std::cell::Cell::new(false) }); ",
            r#"if !HIT.with(|hit| hit.replace(true)) { drop(::std::fs::OpenOptions::new().create(true).append(true).open("{folder}/{id}")"#,
            r#".and_then(|mut note| ::std::io::Write::write_all(&mut note, "#,
            r#"["\t", ::std::thread::current().name().unwrap_or(""), "\n"].concat().as_bytes()))) } }"#,
        ),
        ..Probe::NONE
    },
    switch: Some(Switch {
        around: concat!(
            "#[allow(warnings)] { static CHOICE: ::std::sync::OnceLock<::std::string::String> = ::std::sync::OnceLock::new(); ",
            r#"match CHOICE.get_or_init(|| ::std::fs::read_to_string("{choice}").unwrap_or_default()).as_str() { "#,
            "\"0\" => ::std::panic!(),\n{cases}_ => {} } }\n",
        ),
        cases: ["\"{id}\" => return {body},\n"; 2],
        imports: "",
        ending: "",
        unfit: Pattern::new(r"\b(line|column)!"),
        error: Pattern::new(r"(?m)^error.*\n *--> (\S+\.rs):(\d+):"),
    }),
    literals: ["true", "false", "null"],
    empty_statement: "",
    is_compiled: true,
    refuses_unused: true,
    inline_tests: true,
    tests_are_functions: true,
    imports_helpers: true,
    always_tests: Pattern::new(r"(^|/)tests\.rs$"),
    shows_tests: Pattern::new(r"(?m)^#\[(\w+::)?(test|rstest)\b|^#!\[cfg\(test\)\]|^proptest!"),
    asserts: Pattern::new(r"\?|\b(?:\w*(?:eq|match|ensure|bail|test|snap)\w*) !"),
    needs_no_assertion: Pattern::new(r"\b(fn|struct|enum|impl|trait) |let _\w* :"),
    any_title: Pattern::new(""),
    offers_code: Pattern::new(""),
    is_always_true: |_| false,
    reads_comments: Pattern::new(""),
    directives: Pattern::new(""),
    asks_for_tests: Pattern::new(r"(?-u)\bNEXTEST\b|cfg!\((not\()?test\)+|#\[cfg\(not\(test\)\)\]"),
    suppressions: Pattern::new(
        r"(?m)^[ \t]*(?<attribute>#!?\[(allow|expect)\([^)]*\)|#!?\[rustfmt::skip)",
    ),
};
