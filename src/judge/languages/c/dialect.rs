//! How C and C++ source is read.

use crate::judge::languages::syntax::dialect::{Dialect, Grammar, Pattern, Probe};

/// C++ reads nearly all of C.
static GRAMMARS: [Grammar; 1] = [Grammar::new(
    &["c", "h", "cc", "cpp", "cxx", "hh", "hpp"],
    || tree_sitter_cpp::LANGUAGE.into(),
    include_str!("tests.scm"),
    include_str!("faults.scm"),
    include_str!("statements.scm"),
)
.with_macros()];

pub static DIALECT: Dialect = Dialect {
    grammars: &GRAMMARS,
    probe: Probe {
        call: r#"caf_probe_{file}({id}, "{folder}/{id}")"#,
        beginning: include_str!("probe.h.in"),
        ..Probe::NONE
    },
    switch: None,
    literals: ["1", "0", "NULL"],
    is_compiled: true,
    refuses_unused: true,
    shows_tests: Pattern::new(
        r"(?i)gtest|catch2?[/.]|doctest|unity|cmocka|\bassert\w* ?\(|\bTEST\w*\(|\bmain ?\(",
    ),
    asserts: Pattern::new(r"\b(EXPECT_\w+|REQUIRE\w*|CHECK\w*|FAIL|abort|exit|return)\b"),
    needs_no_assertion: Pattern::new(r"\bstatic_assert\b"),
    reads_comments: Pattern::new(""),
    asks_for_tests: Pattern::new(r"(?m)^# *if(def|ndef)? .*\b(UNIT_?TEST\w*|TESTING)\b"),
    suppressions: Pattern::new(
        r"NOLINT\w*(\([^)]*\))?|(?m)^[ \t]*(?<attribute># *pragma \w+ diagnostic ignored.*)",
    ),
    empty_statement: "",
    inline_tests: false,
    tests_are_functions: false,
    imports_helpers: false,
    always_tests: Pattern::new(""),
    any_title: Pattern::new(""),
    offers_code: Pattern::new(""),
    is_always_true: |_| false,
    directives: Pattern::new(""),
};
