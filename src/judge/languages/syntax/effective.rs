//! What is left of a source file without its comments, its layout and its tests.

use super::capture::outermost;
use super::shape::shape;
use super::source::{Source, is_readable};
use crate::judge::languages::dialects::dialect;

/// Whether two versions of a file are known to differ only in comments, layout and, where they may hold any, their own tests.
pub fn is_same_program(path: &str, before: &str, after: &str) -> bool {
    let [before, after] =
        [before, after].map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    if path.ends_with(".json") {
        let token = regex!(r#""(\\.|[^"\\])*"|[\w.+-]+|\S"#);
        let [before, after] =
            [&before, &after].map(|text| token.find_iter(text).map(|found| found.as_str()));
        return before.eq(after);
    }
    is_readable(path)
        && effective(path, &before).is_some_and(|before| Some(before) == effective(path, &after))
}

#[derive(PartialEq)]
enum Effective {
    Shape(String),
    /// For a file with no syntax tree: its lines, and its strings, in which blank lines do count.
    Lines(Vec<String>, Vec<String>),
}

fn effective(path: &str, text: &str) -> Option<Effective> {
    let Source {
        comments,
        docstrings,
        strings,
        outline,
        ..
    } = Source::read(path, text).ok()?;
    let is_directive =
        |comment: &str| comment.starts_with("#!") || dialect(path).directives.is_match(comment);
    let mut aside = Vec::new();
    if !dialect(path).reads_comments.is_match(text) {
        aside = comments;
        aside.retain(|span| !is_directive(&text[span.clone()]));
        aside.extend(docstrings);
    }
    if dialect(path).inline_tests {
        aside.extend(outline.test_code);
    }
    aside.sort_by_key(|span| span.start);
    let aside = outermost(aside.into_iter());

    let is_aside = |at| {
        aside
            .get(aside.partition_point(|span| span.end <= at))
            .is_some_and(|span| span.contains(&at))
    };
    if let Some(shape) = shape(path, text, is_aside) {
        return Some(Effective::Shape(shape));
    }

    let (mut code, mut done) = (String::new(), 0);
    for span in &aside {
        code.extend([
            &text[done..span.start],
            if text[span.clone()].ends_with('\n') {
                "\n"
            } else {
                ""
            },
        ]);
        done = span.end;
    }
    code += &text[done..];
    let lines = code
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty());
    let strings = strings
        .into_iter()
        .filter(|span| !is_aside(span.start))
        .map(|span| text[span].to_owned());
    Some(Effective::Lines(
        lines.map(str::to_owned).collect(),
        strings.collect(),
    ))
}
