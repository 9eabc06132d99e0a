//! How Python source is read.

use crate::judge::languages::syntax::dialect::{Dialect, Grammar, Pattern, Probe};

static GRAMMARS: [Grammar; 1] = [Grammar::new(
    &["py"],
    || tree_sitter_python::LANGUAGE.into(),
    include_str!("tests.scm"),
    include_str!("faults.scm"),
    include_str!("statements.scm"),
)];

pub static DIALECT: Dialect = Dialect {
    grammars: &GRAMMARS,
    probe: Probe {
        call: r#"(__import__("sys").__dict__.get("caf_probe") or __import__("runpy").run_path("{folder}/caf_probe.py")["hit"])({id})"#,
        around: ["({call} or (", "))"],
        helper: ("caf_probe.py", include_str!("caf_probe.py")),
        runs_at_load: true,
        ..Probe::NONE
    },
    switch: None,
    literals: ["True", "False", "None"],
    empty_statement: "pass",
    is_compiled: false,
    refuses_unused: false,
    inline_tests: false,
    tests_are_functions: true,
    imports_helpers: true,
    always_tests: Pattern::new(r"(^|/)conftest\.py$"),
    shows_tests: Pattern::new(
        r"(?m)^\s*((async )?def test|(import|from) [\w., ]*\b(pytest|unittest|django\.test|mock|factory)\b)|^assert\b|^class \w+\(.*Test",
    ),
    asserts: Pattern::new(""),
    needs_no_assertion: Pattern::new(""),
    any_title: Pattern::new(""),
    offers_code: Pattern::new(
        r"(?m)^((async )?def ([^t]|t[^e]|te[^s]|tes[^t])|class \w+(\(\w*\))?:)",
    ),
    is_always_true: asserts_a_tuple,
    reads_comments: Pattern::new(
        r"(?m)__doc__|\bgetdoc\(|^# /// script|^\s*@[\w.]*(tool|command)\b",
    ),
    directives: Pattern::new(""),
    asks_for_tests: Pattern::new(
        r#"(?x-u) \bPYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)\b | _called_from_test
        | ["']_?(pytest|unittest)["']\ +(not\ )?in\ [\w.]*(modules|argv|stack|filename)
        | modules(\.get\(|\[)["'](pytest|unittest)["'] | ["']test["']\ +(not\ )?in\ sys\.argv
        | APP_ENV["'\])]*\ *[!=]=\ *["']test(ing)?["']"#,
    ),
    suppressions: Pattern::new(
        r"(?mx) (?-u:\b) ((ruff|flake8):\ *)?(?i:noqa)(?-u:\b)(:\ *[A-Z]+\d+(,\ *[A-Z]+\d+)*)?
        | (?-u:\b)(type|pyright|ty|pyrefly):\ *ignore(\[[^\]\n]*\])? | mypy:\ *(ignore-errors|disable-error-code.*)
        | pylint:\ *(disable\S*|skip-file) | (?-u:\b)nosec(?-u:\b) | ruff:\ *(disable|ignore)\S* | fmt:\ *(off|skip)",
    ),
};

/// As in `assert (a == b, "why")`, which is true whatever it holds.
fn asserts_a_tuple(assertion: &str) -> bool {
    let Some(inner) =
        regex!(r#"(?s)^assert\s*\((.*,\s*f?["'][^"']*["'],?\s*)\)$"#).captures(assertion)
    else {
        return false;
    };
    let mut depths = inner[1].chars().scan(0, |depth, sign| {
        *depth += i32::from(sign == '(') - i32::from(sign == ')');
        Some(*depth)
    });
    depths.all(|depth| depth >= 0)
}
