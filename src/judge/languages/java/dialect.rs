//! How Java source is read.

use crate::judge::languages::syntax::dialect::{Dialect, Grammar, Pattern, Probe};

static GRAMMARS: [Grammar; 1] = [Grammar::new(
    &["java"],
    || tree_sitter_java::LANGUAGE.into(),
    include_str!("tests.scm"),
    include_str!("faults.scm"),
    include_str!("statements.scm"),
)];

pub static DIALECT: Dialect = Dialect {
    grammars: &GRAMMARS,
    probe: Probe {
        call: r#"try { if (System.getProperties().putIfAbsent("caf.{id}", "") == null) new java.io.File("{folder}/{id}").createNewFile(); } catch (Exception cafIgnored) {}"#,
        ..Probe::NONE
    },
    switch: None,
    literals: ["true", "false", "null"],
    empty_statement: "",
    is_compiled: true,
    refuses_unused: false,
    inline_tests: false,
    tests_are_functions: false,
    imports_helpers: false,
    always_tests: Pattern::new(""),
    shows_tests: Pattern::new(r"(?m)^import .*\b(junit|testng|mockito|assertj)\b|@Test\b"),
    asserts: Pattern::new(""),
    needs_no_assertion: Pattern::new(""),
    // JUnit may report a display name, or only the arguments.
    any_title: Pattern::new(r"Parameterized|DisplayName|Repeated|Factory"),
    offers_code: Pattern::new(""),
    is_always_true: |_| false,
    reads_comments: Pattern::new(""),
    directives: Pattern::new(""),
    asks_for_tests: Pattern::new(
        r#"(forName|startsWith|contains)\("org\.(junit|testng)|getProperty\("(surefire|org\.gradle\.test)"#,
    ),
    suppressions: Pattern::new(r"(?m)^[ \t]*(?<attribute>@Suppress(Warnings)?\([^)]*\))"),
};
