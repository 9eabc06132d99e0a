//! How Rust source is read.

use crate::judge::languages::syntax::dialect::{Dialect, Grammar, Pattern, Probe};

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
        call: r#"{ static HIT: ::std::sync::Once = ::std::sync::Once::new(); HIT.call_once(|| drop(::std::fs::File::create("{folder}/{id}"))) }"#,
        ..Probe::NONE
    },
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
