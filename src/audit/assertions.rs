//! The code that says what a test expects: assertions, expected values and the rows of tables.

use super::paths::Language;
use super::tokens::{Source, Span};

/// In order.
pub fn find(source: &Source) -> Vec<Span> {
    let mut found: Vec<Span> = Vec::new();
    for at in source.all() {
        if found.last().is_some_and(|last| last.contains(&at)) {
            continue;
        }
        match table(source, at) {
            Some(opener) => found.extend(rows(source, opener)),
            None => found.extend(assertion(source, at)),
        }
    }
    found.sort_by_key(|span| span.start);
    found.dedup();
    found
}

fn assertion(source: &Source, at: usize) -> Option<Span> {
    let (word, next) = (source.word(at), source.word(at + 1));
    let is_method = source.word_before(at, 1) == ".";
    let is_call =
        ["(", ".", "!"].contains(&next) && !["def", "fn", "func", "function"].contains(&source.word_before(at, 1));
    let asserts = is_call && (word.starts_with("assert") || word.starts_with("Assert"));
    let names_expectation = ["want", "expected"].iter().any(|start| word.to_lowercase().starts_with(start));
    if names_expectation && assigned(source, at).is_some() {
        return Some(source.statement(at));
    }
    let is_assertion = match source.language {
        // The body of `with raises(…):` is not part of the expectation.
        Language::Python if is_call && (["raises", "warns"].contains(&word) || word.starts_with("assertRaises")) => {
            return Some(at..source.after(at + 1));
        }
        Language::Python => asserts || word == "assert" || (word == "fail" && is_method),
        Language::JavaScript => asserts || (is_call && word == "expect") || is_node_assertion(source, at),
        Language::Rust if source.reads(at, "# [ case") || source.reads(at, "# [ test_case") => {
            return Some(at..source.after(at + 1));
        }
        Language::Rust => asserts || word.starts_with("prop_assert"),
        Language::Go if word == "if" => return failing_condition(source, at),
        Language::Go => asserts || (word == "require" && next == "."),
        Language::Shell => {
            let checks = ["grep", "test", "[", "diff", "cmp"].contains(&word) || word.starts_with("assert");
            return checks.then(|| source.statement(at));
        }
        Language::Ruby | Language::Other => {
            ["assert", "Assert", "expect", "EXPECT_", "ASSERT_", "refute"].iter().any(|start| word.starts_with(start))
                && source.word_before(at, 1) != "import"
        }
    };
    is_assertion.then(|| source.statement(at))
}

/// A function of `node:assert` that was imported by name.
fn is_node_assertion(source: &Source, at: usize) -> bool {
    let names = ["ok", "equal", "strictEqual", "deepEqual", "deepStrictEqual", "notEqual", "throws", "rejects"];
    names.contains(&source.word(at)) && source.word(at + 1) == "("
}

/// The condition of Go's `if … { t.Errorf(…) }`. The message is free to change.
fn failing_condition(source: &Source, at: usize) -> Option<Span> {
    let is_body = |&next: &usize| source.word(next) == "{" && source.indent(next + 1).is_some();
    let on_line = source.siblings(at).take_while(|&next| source.line(next) == source.line(at));
    let body = on_line.filter(|&next| source.word(next) == "{").last().or_else(|| source.siblings(at).find(is_body))?;
    let fails = |at: usize| {
        ["Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"].contains(&source.word(at))
            && source.word_before(at, 1) == "."
            && !["fmt", "err"].contains(&source.word_before(at, 2))
    };
    source.siblings(body + 1).any(fails).then_some(at..body)
}

/// Where the value starts, if the name at `at` is given one.
fn assigned(source: &Source, at: usize) -> Option<usize> {
    let equals = at + 1 + usize::from(source.word(at + 1) == ":");
    (source.word(equals) == "=" && !["=", ">"].contains(&source.word(equals + 1))).then_some(equals + 1)
}

/// The bracket that holds the rows of a table that starts at `at`.
fn table(source: &Source, at: usize) -> Option<usize> {
    let word = source.word(at).to_lowercase();
    let list = |at: usize| Some(at + usize::from(source.word(at) == "&")).filter(|&at| source.word(at) == "[");
    match word.as_str() {
        "struct" if source.language == Language::Go && source.word_before(at, 1) == "]" => {
            Some(source.after(at + 1)).filter(|&at| source.word(at) == "{")
        }
        "parametrize" | "each" if source.word(at + 1) == "(" => source.siblings(at + 2).filter_map(list).last(),
        "in" | "of" => list(at + 1),
        _ if ["cases", "tests", "table", "rows", "examples"].iter().any(|end| word.ends_with(end)) => {
            let value = assigned(source, at)?;
            match source.language {
                Language::Go => {
                    let statement = source.statement(value);
                    source
                        .siblings(value)
                        .take_while(|at| statement.contains(at))
                        .filter(|&at| source.word(at) == "{")
                        .last()
                }
                _ => list(value + if source.reads(value, "vec !") { 2 } else { 0 }),
            }
        }
        _ => None,
    }
}

fn rows(source: &Source, opener: usize) -> impl Iterator<Item = Span> {
    let starts = source.siblings(opener + 1).filter(move |&at| at == opener + 1 || source.word_before(at, 1) == ",");
    starts.map(|at| source.element(at))
}
