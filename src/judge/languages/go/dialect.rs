//! How Go source is read.

use crate::judge::languages::syntax::dialect::{Dialect, Grammar, Pattern, Probe, Switch};

static GRAMMARS: [Grammar; 1] = [Grammar::new(
    &["go"],
    || tree_sitter_go::LANGUAGE.into(),
    include_str!("tests.scm"),
    include_str!("faults.scm"),
    include_str!("statements.scm"),
)];

pub static DIALECT: Dialect = Dialect {
    grammars: &GRAMMARS,
    probe: Probe {
        call: r#"cafProbe{file}("{id}")"#,
        imports: r#"; import (cafos "os"; cafruntime "runtime"; cafstrings "strings"; cafsync "sync"; cafatomic "sync/atomic")"#,
        ending: include_str!("probe.go.in"),
        ..Probe::NONE
    },
    switch: Some(Switch {
        around: "switch cafChoice{file} { case \"0\": panic(\"caf\")\n{cases}}\n",
        cases: [
            "case \"{id}\": func() {body}(); return\n",
            "case \"{id}\": return func() {result} {body}()\n",
        ],
        imports: r#"; import cafos "os""#,
        ending: r#"var cafChoice{file} = func() string { id, _ := cafos.ReadFile("{choice}"); return string(id) }()"#,
        unfit: Pattern::new(r"\brecover\(\)|\bruntime\.Caller"),
        error: Pattern::new(r"(?m)^(?:vet: )?(\S+\.go):(\d+):\d+: "),
    }),
    literals: ["true", "false", "null"],
    empty_statement: "",
    is_compiled: true,
    refuses_unused: true,
    inline_tests: false,
    tests_are_functions: true,
    imports_helpers: false,
    always_tests: Pattern::new(r"_test\.go$"),
    shows_tests: Pattern::new(r#""testing""#),
    // A helper that is given `t` can fail the test, and a suite has the assertions as its methods.
    asserts: Pattern::new(
        r"\bt ([^.*]|$)|\bt$|\brequire \.|\. (Require|Not\w+|NoError|True|False|Nil|Len|Empty|Contains|Zero|Greater\w*|Less\w*)\b",
    ),
    needs_no_assertion: Pattern::new(""),
    any_title: Pattern::new(""),
    offers_code: Pattern::new(""),
    is_always_true: |_| false,
    reads_comments: Pattern::new(r#"(?m)^import "C""#),
    directives: Pattern::new(r"^//(go:|export | ?\+\w)"),
    asks_for_tests: Pattern::new(
        r#"(?-u)\btesting\.Testing\(\)|Lookup\("test\.\w+"\)|os\.Args\[0\], *"\.test""#,
    ),
    suppressions: Pattern::new(r"nolint(:[\w,-]+)?|lint:(file-)?ignore \w+|\bnosec\b"),
};
