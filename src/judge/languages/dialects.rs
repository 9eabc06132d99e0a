//! The dialect of each source file.

use super::syntax::dialect::{Dialect, Grammar, Pattern, Probe};
use super::{c, go, java, node, php, python, ruby, rust};

pub static DIALECTS: [&Dialect; 8] = [
    &python::dialect::DIALECT,
    &node::dialect::DIALECT,
    &rust::dialect::DIALECT,
    &go::dialect::DIALECT,
    &java::dialect::DIALECT,
    &ruby::dialect::DIALECT,
    &php::dialect::DIALECT,
    &c::dialect::DIALECT,
];

/// For a language that has no grammar here.
static OTHER: Dialect = Dialect {
    grammars: &[],
    probe: Probe::NONE,
    switch: None,
    literals: ["true", "false", "null"],
    empty_statement: "",
    is_compiled: false,
    refuses_unused: false,
    inline_tests: false,
    tests_are_functions: false,
    imports_helpers: false,
    always_tests: Pattern::new("."),
    shows_tests: Pattern::new(""),
    asserts: Pattern::new(""),
    needs_no_assertion: Pattern::new(""),
    any_title: Pattern::new(""),
    offers_code: Pattern::new(""),
    is_always_true: |_| false,
    reads_comments: Pattern::new(""),
    directives: Pattern::new(""),
    asks_for_tests: Pattern::new(r#"(forName|startsWith|contains)\("org\.(junit|testng)"#),
    suppressions: Pattern::new(
        r"(?m)shellcheck disable=\S+|^[ \t]*(?<attribute>@Suppress(Warnings)?\([^)]*\))",
    ),
};

pub fn dialect(path: &str) -> &'static Dialect {
    let has_file = |dialect: &&Dialect| dialect.grammars.iter().any(|grammar| reads(grammar, path));
    DIALECTS.into_iter().find(has_file).unwrap_or(&OTHER)
}

pub fn grammars(path: &str) -> impl Iterator<Item = &'static Grammar> {
    dialect(path)
        .grammars
        .iter()
        .filter(move |grammar| reads(grammar, path))
}

fn reads(grammar: &Grammar, path: &str) -> bool {
    grammar.extensions.contains(&extension(path))
}

pub fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}
