//! How JavaScript and TypeScript source is read.

use crate::judge::languages::syntax::dialect::{Dialect, Grammar, Pattern, Probe};

const TESTS: &str = include_str!("javascript-tests.scm");
const FAULTS: &str = include_str!("javascript-faults.scm");
const TYPED_TESTS: &str = concat!(
    include_str!("javascript-tests.scm"),
    include_str!("typescript-tests.scm")
);
const TYPED_FAULTS: &str = concat!(
    include_str!("javascript-faults.scm"),
    include_str!("typescript-faults.scm")
);
const STATEMENTS: &str = include_str!("javascript-statements.scm");
const TYPED_STATEMENTS: &str = concat!(
    include_str!("javascript-statements.scm"),
    include_str!("typescript-statements.scm")
);

/// TSX reads most Flow types.
static GRAMMARS: [Grammar; 3] = [
    Grammar::new(
        &["js", "jsx", "mjs", "cjs"],
        || tree_sitter_javascript::LANGUAGE.into(),
        TESTS,
        FAULTS,
        STATEMENTS,
    ),
    Grammar::new(
        &["ts", "mts", "cts"],
        || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        TYPED_TESTS,
        TYPED_FAULTS,
        TYPED_STATEMENTS,
    ),
    Grammar::new(
        &["tsx", "js", "jsx"],
        || tree_sitter_typescript::LANGUAGE_TSX.into(),
        TYPED_TESTS,
        TYPED_FAULTS,
        TYPED_STATEMENTS,
    ),
];

pub static DIALECT: Dialect = Dialect {
    grammars: &GRAMMARS,
    probe: Probe {
        // A function may be sent to a browser as text.
        call: r#"typeof cafProbe{file} == "function" && cafProbe{file}({id})"#,
        around: ["({call}, ", ")"],
        ending: concat!(
            "// @ts-ignore\n",
            r#"function cafProbe{file}(id = 0) { try { (cafProbe{file}.hit = cafProbe{file}.hit || "#,
            r#"Function("module", {helper} + ";return module.exports")({})("{folder}", typeof require == "function" && require))(id) } "#,
            "catch (error) { cafProbe{file}.hit = () => error } }\n",
        ),
        helper: ("caf-probe.cjs", include_str!("caf-probe.cjs")),
        runs_at_load: true,
        ..Probe::NONE
    },
    switch: None,
    literals: ["true", "false", "undefined"],
    empty_statement: "",
    is_compiled: false,
    refuses_unused: false,
    inline_tests: false,
    tests_are_functions: false,
    imports_helpers: true,
    always_tests: Pattern::new(r"\.test\.[a-z]+$"),
    shows_tests: Pattern::new(
        r#"(?mx) ^(describe|it|test|suite)\s*[(.] | ^\s*(describe|it|test)\s*\(\s*['"`] | ^(assert|expect)\b | \b(jest|vi)\.(fn|mock|spyOn)\(
        | (from\ |require\()\s*['"][^'"]*\b(vitest|jest|mocha|chai|testing-library|msw|playwright/test|node:test|ava|tape?)\b"#,
    ),
    asserts: Pattern::new(r"\bt \. \w|\bdone\b.*\bdone\b|\breject\b"),
    needs_no_assertion: Pattern::new(""),
    any_title: Pattern::new(""),
    offers_code: Pattern::new(r"(?m)^(export|module\.exports|exports\.)"),
    is_always_true: |_| false,
    reads_comments: Pattern::new(""),
    directives: Pattern::new(r"^(/// <reference|/\*+\s*(@jsx|webpack[A-Z]|@vite-))"),
    asks_for_tests: Pattern::new(
        r#"(?x-u) \b(JEST_WORKER_ID|VITEST(_WORKER_ID|_POOL_ID)?|NODE_TEST_CONTEXT|__vitest_\w+)\b
        | (NODE_ENV|APP_ENV|env\.MODE)["'\])]*\ *[!=]==?\ *["'`]test(ing)?["'`]
        | typeof\ (\w+\.)?(jest|vi|describe|it|expect)\ *[!=]=
        | (argv|execArgv)\b[[:print:]]{0,40}["'](--test|jest|mocha|vitest)["']"#,
    ),
    suppressions: Pattern::new(
        r"(?x) (eslint|oxlint|tslint|stylelint)[-:]disable[\w-]*(\ +[\w@][\w@/-]*,?)* | @ts-(ignore|nocheck|expect-error)
        | biome-ignore\S*\ [\w/]+ | prettier-ignore",
    ),
};
