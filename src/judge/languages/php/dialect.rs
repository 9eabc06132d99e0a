//! How PHP source is read.

use crate::judge::languages::syntax::dialect::{Dialect, Grammar, Pattern, Probe};

static GRAMMARS: [Grammar; 1] = [Grammar::new(
    &["php"],
    || tree_sitter_php::LANGUAGE_PHP.into(),
    include_str!("tests.scm"),
    include_str!("faults.scm"),
    include_str!("statements.scm"),
)];

pub static DIALECT: Dialect = Dialect {
    grammars: &GRAMMARS,
    probe: Probe {
        call: r#"isset($GLOBALS["caf_probe_{id}"]) || $GLOBALS["caf_probe_{id}"] = \touch('{folder}/{id}')"#,
        ..Probe::NONE
    },
    switch: None,
    literals: ["true", "false", "null"],
    is_compiled: false,
    refuses_unused: false,
    shows_tests: Pattern::new(r"PHPUnit|TestCase\b"),
    asserts: Pattern::new(r"\bshouldReceive\b"),
    needs_no_assertion: Pattern::new(r"expectNotToPerformAssertions|DoesNotPerformAssertions"),
    reads_comments: Pattern::new(r"(?m)^\s*\* @(ORM|Route|Assert)\b"),
    asks_for_tests: Pattern::new(
        r#"runningUnitTests\(|PHPUNIT_COMPOSER_INSTALL|environment\(["']testing["']\)"#,
    ),
    suppressions: Pattern::new(
        r"@(phpstan-ignore[\w-]*|psalm-suppress \w+)|phpcs:(ignore|disable)",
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
