//! The ways to keep a test from running, or from failing.

use std::collections::HashMap;

use super::paths::Language;
use super::tokens::{Source, Span, starting_in};

const SKIPPED: &str = "is skipped";
const EXPECTED_TO_FAIL: &str = "is marked as expected to fail";
const SWALLOWED: &str = "has its failures caught";
const CUT_SHORT: &str = "returns early";
const EXITED: &str = "is cut off by an exit";
const NOT_BUILT: &str = "is built only under a condition";
pub const FOCUSED: &str = "is left out by this focus";

#[derive(Clone)]
pub struct Mark {
    pub at: usize,
    pub line: usize,
    /// Completes a sentence about the test.
    pub effect: &'static str,
    /// When it applies; empty for always.
    pub condition: String,
}

pub fn find(source: &Source, text: &str, assertions: &[Span]) -> Vec<Mark> {
    // Of two aliases with one name, the first counts.
    let aliases: HashMap<_, _> =
        source.all().rev().filter_map(|at| Some((alias(source, at)?, declared(source, at)?))).collect();
    let marks = source.all().filter(|&at| alias(source, at).is_none()).filter_map(|at| {
        let effect = aliases.get(source.word(at)).copied().filter(|_| source.word_before(at, 1) == "@");
        let effect = effect.or_else(|| declared(source, at)).or_else(|| in_control_flow(source, at, assertions))?;
        let condition = match source.word(at) {
            "skipif" | "skipIf" | "skipUnless" | "runIf" | "cfg" => source.fingerprint(source.element(at + 2)),
            _ => String::new(),
        };
        Some(Mark { at, line: source.line(at), effect, condition })
    });
    // Go's build constraints are comments.
    let constraints = text.lines().zip(1..).filter(|_| source.language == Language::Go).filter_map(|(text, line)| {
        Some(Mark { at: 0, line, effect: NOT_BUILT, condition: text.strip_prefix("//go:build")?.trim().to_owned() })
    });
    marks.chain(constraints).collect()
}

/// The name in `slow = pytest.mark.skipif(…)`, which affects only the tests that it decorates.
fn alias(source: &Source, at: usize) -> Option<&str> {
    let name = source.word_before(at, 6);
    (at >= 6 && source.reads(at - 5, "= pytest . mark .") && name != "pytestmark").then_some(name)
}

fn declared(source: &Source, at: usize) -> Option<&'static str> {
    use Language::*;
    let (previous, next) = (source.word_before(at, 1), source.word(at + 1));
    let owner = if previous == "." { source.word_before(at, 2) } else { "" };
    let of_runner = ["it", "test", "describe", "suite", "context", "concurrent", "t", "ctx", "this"].contains(&owner);
    let of_python_runner = previous == "@" || ["mark", "pytest", "unittest", "self"].contains(&owner);
    let value = source.word(at + 2);
    let is_option = next == ":" && (value == "true" || value.starts_with('"')) && is_test_option(source, at);
    let in_attribute = (previous == "[" && ["#", "!"].contains(&source.word_before(at, 2)))
        || (previous == "," && source.reads(at + 1, ") ]"));
    Some(match (source.language, source.word(at)) {
        (Python, "skip" | "skipif" | "skipIf" | "skipUnless" | "skipTest" | "importorskip") if of_python_runner => {
            SKIPPED
        }
        (Python, "SkipTest") if previous == "raise" || owner == "unittest" => SKIPPED,
        (Python, "__test__") if source.reads(at + 1, "= False") => SKIPPED,
        (Python, "load_tests") if previous == "def" => "may be left out by `load_tests`",
        (Python, "xfail" | "expectedFailure") if of_python_runner => EXPECTED_TO_FAIL,
        (JavaScript, "skip" | "skipIf" | "runIf" | "fixme") if of_runner || is_option => SKIPPED,
        (JavaScript | Ruby, "xit" | "xtest" | "xdescribe") => SKIPPED,
        (JavaScript, "failing" | "fails" | "todo") if of_runner || is_option => EXPECTED_TO_FAIL,
        (JavaScript, "only") if of_runner || is_option => FOCUSED,
        (JavaScript, "fit" | "fdescribe") if previous != "." && value.starts_with('"') => FOCUSED,
        (Rust, "ignore") if in_attribute => SKIPPED,
        (Rust, "should_panic") if in_attribute => EXPECTED_TO_FAIL,
        (Rust, "cfg") if in_attribute && !source.reads(at + 1, "( test )") => NOT_BUILT,
        (Go, "Skip" | "Skipf" | "SkipNow") if previous == "." => SKIPPED,
        (Shell | Ruby, "skip" | "pending") if source.indent(at).is_some() => SKIPPED,
        (Other, "Disabled" | "Ignore") if ["@", "["].contains(&previous) => SKIPPED,
        (Other, "markTestSkipped" | "GTEST_SKIP" | "XCTSkip") => SKIPPED,
        _ => return None,
    })
}

/// Whether the key at `at` is in the object that follows a test's name: `test("name", { skip: true }, …)`.
fn is_test_option(source: &Source, at: usize) -> bool {
    let opener = source.opener(at);
    opener.is_some_and(|opener| {
        source.word_before(opener, 2).starts_with('"')
            && ["it", "test", "describe", "suite"].contains(&source.word_before(opener, 4))
    })
}

fn in_control_flow(source: &Source, at: usize, assertions: &[Span]) -> Option<&'static str> {
    let asserts_in = |span: Span| !starting_in(assertions, &span).is_empty();
    match source.word(at) {
        "return" => {
            let is_bare = ["return", "return None", "return Ok"].contains(&&*source.fingerprint(source.statement(at)));
            is_bare.then_some(CUT_SHORT)
        }
        "exit" | "Exit" | "_exit" => {
            let call = source.fingerprint(source.statement(at)).to_lowercase();
            let succeeds = call.ends_with("exit 0") || source.reads(at + 1, "( )");
            (succeeds && asserts_in(at..source.all().end)).then_some(EXITED)
        }
        "if" if ["False", "false", "0"].contains(&&*source.fingerprint(at + 1..source.after(at + 1))) => {
            asserts_in(source.block(at)).then_some("has assertions that never run")
        }
        "try" => {
            let block = source.block(at);
            let handler = source.block(block.end);
            let catches = ["except", "catch"].contains(&source.word(block.end));
            let rethrows =
                handler.take_while(|_| !source.is_past_limit()).any(|at| ["raise", "throw"].contains(&source.word(at)));
            (catches && !rethrows && asserts_in(block)).then_some(SWALLOWED)
        }
        "suppress" if source.language == Language::Python => asserts_in(source.block(at)).then_some(SWALLOWED),
        "catch_unwind" => asserts_in(at..source.after(at + 1)).then_some(SWALLOWED),
        "recover" if source.language == Language::Go => Some(SWALLOWED),
        "|" if source.language == Language::Shell && source.reads(at, "| | true") => Some(SWALLOWED),
        _ => None,
    }
}

impl Mark {
    /// Whether it only affects the code that follows it.
    pub fn cuts_short(&self) -> bool {
        self.effect == CUT_SHORT || self.exits()
    }

    /// Unlike a return, an exit also ends the tests within its scope.
    pub fn exits(&self) -> bool {
        self.effect == EXITED
    }
}
