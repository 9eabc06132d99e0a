//! What a query may capture. Each pattern has one capture that gives its [`Role`], and may add `@name`, `@condition`
//! and `@guarded`. A capture that is on several nodes spans them all. Names that start with `_` are for predicates.

use serde::Deserialize;

/// Bytes of the source.
pub type Span = std::ops::Range<usize>;

/// Where several patterns capture one item, the first of these wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Test,
    /// Rust's `mod name;`, without which the tests of that file do not run.
    Module,
    /// A class, module or `describe` in which a runner looks for tests.
    Group,
    Helper,
    /// A later definition has taken its name, so nothing in it runs.
    Redefined,
}

/// A way to keep a test from running, or from failing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Skips,
    /// Leaves out every other test.
    Focuses,
    ExpectsFailure,
    LimitsBuild,
    /// Python's `load_tests`.
    ChoosesTests,
    CatchesFailure,
    NeverRuns,
    Returns,
    Exits,
}

/// A query spells these, and each kind and effect, as `@test_only`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Comment,
    /// A string that means the same without its quotes.
    Key,
    String,
    /// An item that a later one of its name replaces, and that is a test only if all around it are groups.
    Definition,
    /// Belongs to the node that follows it.
    Attribute,
    /// An attribute that makes its item a test.
    MakesTest,
    MakesHelper,
    /// Code that is built only for tests, or an attribute that says so.
    TestOnly,
    /// An assertion, an expected value or a row of a table.
    Assertion,
    /// Gives the mark inside it a name, to be used as an attribute.
    Alias,
    /// An option of a test runner.
    Setting,
    /// Code that the grammar leaves as tokens, to be parsed in its turn.
    Embedded,
    /// A function, variable or constant that has a name.
    Binding,
    Import,
    /// It may make a test of each row of a table.
    Loop,
    Docstring,
    /// A value, captured as its name, that is given at once under a condition.
    Shortcut,
    #[serde(untagged)]
    Item(Kind),
    #[serde(untagged)]
    Mark(Effect),
}

impl Role {
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }
}

pub struct Capture {
    pub role: Role,
    pub span: Span,
    pub name: Span,
    /// When a mark applies.
    pub condition: Span,
    /// A mark that has this counts only if it holds an assertion.
    pub guarded: Option<Span>,
    /// The node after an attribute.
    pub next: Option<Span>,
}

impl Capture {
    pub fn new(role: Role, span: Span) -> Self {
        Self {
            role,
            name: span.start..span.start,
            condition: 0..0,
            guarded: None,
            next: None,
            span,
        }
    }
}

/// Those of `all` that start in `outer`. They must be in order.
pub fn starting_in<'a, T>(all: &'a [T], outer: &Span, start: impl Fn(&T) -> usize) -> &'a [T] {
    let rest = &all[all.partition_point(|one| start(one) < outer.start)..];
    &rest[..rest.partition_point(|one| start(one) < outer.end)]
}

/// Without those that start inside an earlier one. They must be in order.
pub fn outermost(spans: impl Iterator<Item = Span>) -> Vec<Span> {
    let mut spans: Vec<_> = spans.collect();
    spans.dedup_by(|next, kept| next.start < kept.end);
    spans
}
