//! Languages with no grammar: patterns find their assertions and marks, but no tests.

use std::iter::from_fn;

use regex::Regex;

use super::capture::{Capture, Effect, Role, Span};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Shell,
    Elixir,
    /// Any with the comments and strings of C.
    C,
}

impl Style {
    pub fn of(extension: &str) -> Option<Self> {
        match extension {
            "sh" | "bash" | "bats" => Some(Self::Shell),
            "exs" => Some(Self::Elixir),
            "kt" | "scala" | "cs" | "swift" | "php" | "c" | "cc" | "cpp" | "dart" => Some(Self::C),
            _ => None,
        }
    }
}

pub fn captures(style: Style, text: &str) -> Vec<Capture> {
    // A `#` inside a word, as in `${#x[@]}`, starts no comment. What is left open ends with its line or file.
    let prose = match style {
        Style::C => {
            regex!(r#"(//.*|/\*(?s:.*?)(?:\*/|\z))|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"#)
        }
        _ => regex!(r#"(?:^|[\s;])(#.*)|"(?:\\(?s:.)|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"#),
    };
    let (mut captures, mut code) = (Vec::new(), String::new());
    for found in prose.captures_iter(text) {
        let (role, filler, part) = match found.get(1) {
            Some(comment) => (Role::Comment, " ", comment),
            None => (Role::String, "'", found.get_match()),
        };
        code.extend([&text[code.len()..part.start()], &filler.repeat(part.len())]);
        captures.push(Capture::new(role, part.range()));
    }
    code += &text[code.len()..];

    let assertion = match style {
        Style::Shell => regex!(r"\b(grep|test|diff|cmp|assert\w*)\b|\["),
        _ => regex!(
            r"(?m)^\s*import\b|\b(assert|Assert|expect|EXPECT_|ASSERT_|refute)|\b(?i:want|expected)\w*\s*="
        ),
    };
    let assertions = statements(assertion, &code)
        .filter(|span| !code[span.clone()].trim_start().starts_with("import"));
    captures.extend(assertions.map(|span| Capture::new(Role::Assertion, span)));

    let skip = match style {
        Style::C => {
            regex!(r"([@\[](?:Disabled|Ignore)|\b(?:markTestSkipped|GTEST_SKIP|XCTSkip))\b")
        }
        _ => regex!(r"(?m)^[ \t]*(skip|pending)\b"),
    };
    for (effect, pattern) in [
        (Effect::Skips, skip),
        (Effect::Returns, regex!(r"(?m)\b(return)[ \t\r]*(?:[;}]|$)")),
        (Effect::Exits, regex!(r"\b(_?[eE]xit)(?:[ \t(]+0\b|\(\))")),
        (Effect::CatchesFailure, regex!(r"(\|\|)\s*true\b")),
    ] {
        let marks = pattern
            .captures_iter(&code)
            .filter_map(|found| found.get(1));
        captures.extend(marks.map(|mark| Capture::new(Role::Mark(effect), mark.range())));
    }
    let guard = |effect, span: Span| Capture {
        guarded: Some(span.clone()),
        ..Capture::new(Role::Mark(effect), span)
    };
    let swallows = |span: &Span| {
        code[span.clone()]
            .split_once("catch")
            .is_some_and(|(_, rest)| !rest.contains("throw"))
    };
    let tries = statements(regex!(r"\btry\b"), &code).filter(swallows);
    captures.extend(tries.map(|span| guard(Effect::CatchesFailure, span)));
    let dead = statements(regex!(r"\bif[ (]+(false|0)\s*[){]"), &code);
    captures.extend(dead.map(|span| guard(Effect::NeverRuns, span)));
    captures
}

/// From each `start` to the end of its line, or of a later one if a bracket is open or the statement plainly goes on.
fn statements(start: &Regex, code: &str) -> impl Iterator<Item = Span> {
    let mut end = 0;
    from_fn(move || {
        let (found, mut depth) = (start.find_at(code, end)?, 0);
        let mut signs = regex!(r"[()\[\]{};]|[\\=]\r?\n|\n\s*(\.|->|\{|catch)?")
            .find_iter(&code[found.start()..]);
        let last = signs.find(|sign| {
            let sign = sign.as_str();
            depth += i32::from(sign.ends_with(['(', '[', '{']))
                - i32::from(sign.ends_with([')', ']', '}']));
            depth < 0 || (depth == 0 && (sign == ";" || sign.trim().is_empty()))
        });
        end = last.map_or(code.len(), |sign| {
            found.end().max(found.start() + sign.start())
        });
        Some(found.start()..end)
    })
}
