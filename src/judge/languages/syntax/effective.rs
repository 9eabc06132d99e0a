//! What is left of a source file without its comments and its tests.

use super::capture::outermost;
use super::source::{Source, is_readable};
use crate::judge::languages::dialects::dialect;

/// Whether two versions of a file are known to differ only in comments, blank lines and, where they may hold any, their own tests.
pub fn is_same_program(path: &str, before: &str, after: &str) -> bool {
    is_readable(path)
        && effective(path, before).is_some_and(|before| Some(before) == effective(path, after))
}

/// The lines, and the strings, in which blank lines do count.
fn effective(path: &str, text: &str) -> Option<(Vec<String>, Vec<String>)> {
    let Source {
        comments,
        docstrings,
        strings,
        outline,
        ..
    } = Source::read(path, text).ok()?;
    let is_directive =
        |comment: &str| comment.starts_with("#!") || dialect(path).directives.is_match(comment);
    let mut aside: Vec<_> = comments
        .into_iter()
        .filter(|span| !is_directive(&text[span.clone()]))
        .collect();
    let are_docstrings_code = dialect(path).reads_docstrings.is_match(text);
    aside.extend(
        docstrings
            .into_iter()
            .filter(|_| !are_docstrings_code)
            .chain(
                outline
                    .test_code
                    .into_iter()
                    .filter(|_| dialect(path).inline_tests),
            ),
    );
    aside.sort_by_key(|span| span.start);
    let aside = outermost(aside.into_iter());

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
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty());
    let is_aside = |at| {
        aside
            .get(aside.partition_point(|span| span.end <= at))
            .is_some_and(|span| span.contains(&at))
    };
    let strings = strings
        .into_iter()
        .filter(|span| !is_aside(span.start))
        .map(|span| text[span].replace('\r', ""));
    Some((lines.map(str::to_owned).collect(), strings.collect()))
}
