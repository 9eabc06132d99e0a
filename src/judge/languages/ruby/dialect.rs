//! How Ruby source is read.

use crate::judge::languages::syntax::dialect::{Dialect, Grammar, Pattern, Probe};

static GRAMMARS: [Grammar; 1] = [Grammar::new(
    &["rb"],
    || tree_sitter_ruby::LANGUAGE.into(),
    include_str!("tests.scm"),
    include_str!("faults.scm"),
    include_str!("statements.scm"),
)];

pub static DIALECT: Dialect = Dialect {
    grammars: &GRAMMARS,
    probe: Probe {
        call: r#"($caf_probes ||= {})[{id}] ||= ::IO.write("{folder}/{id}", "")"#,
        runs_at_load: true,
        ..Probe::NONE
    },
    switch: None,
    literals: ["true", "false", "nil"],
    empty_statement: "nil",
    is_compiled: false,
    refuses_unused: false,
    inline_tests: false,
    tests_are_functions: false,
    imports_helpers: false,
    always_tests: Pattern::new(""),
    shows_tests: Pattern::new(
        r#"(?m)\b(RSpec|Minitest)\b|^\s*(def test_|(describe|it|test)[ (]+['"A-Z])"#,
    ),
    asserts: Pattern::new(r"\bit_behaves_like\b"),
    needs_no_assertion: Pattern::new(""),
    any_title: Pattern::new(""),
    offers_code: Pattern::new(r"(?m)^(def|module) "),
    is_always_true: |_| false,
    reads_comments: Pattern::new(""),
    directives: Pattern::new(r"^# frozen_string_literal"),
    asks_for_tests: Pattern::new(
        r#"(?x-u) (RACK_ENV|RAILS_ENV|APP_ENV)["'\])]*\ *[!=]=\ *["']test(ing)?["']
        | \benv\.test\? | defined\?\(? *(::)?(RSpec|Minitest)\b"#,
    ),
    suppressions: Pattern::new(r"rubocop: *(disable|todo)( [\w/]+,?)*"),
};
