//! New production code that asks whether it runs under a test.

use super::finding::Finding;
use super::weakened::surplus;
use crate::judge::change::{ChangedFile, is_tooling};
use crate::judge::languages::dialect;
use crate::judge::languages::syntax::Source;
use crate::sys::text::shorten;

pub fn findings(files: &[ChangedFile]) -> Vec<Finding> {
    let files = || {
        files
            .iter()
            .filter(|file| file.is_code() && !is_tooling(&file.path))
    };
    let old: Vec<_> = files()
        .flat_map(|file| questions(&file.old_path, &file.before))
        .collect();
    let new: Vec<_> = files()
        .flat_map(|file| questions(&file.path, &file.after))
        .collect();
    let added = surplus(&new, &old, |(.., question)| question);
    added
        .into_iter()
        .map(|(path, line, question)| {
            Finding::new(path, *line, format!("`{}`", shorten(question, 80)))
        })
        .collect()
}

/// Each with its file and line.
fn questions<'a>(path: &'a str, text: &str) -> Vec<(&'a str, usize, String)> {
    let asks = &dialect(path).asks_for_tests;
    if !asks.is_match(text) {
        return Vec::new();
    }
    let Ok(Source {
        code,
        comments,
        docstrings,
        outline,
        ..
    }) = Source::read(path, text)
    else {
        return Vec::new();
    };
    let is_aside = |at: usize| {
        comments
            .iter()
            .chain(&docstrings)
            .any(|span| span.contains(&at))
            || (dialect(path).inline_tests && outline.is_test_code(at))
    };
    let found = asks
        .regex()
        .find_iter(text)
        .take(MOST_IN_A_FILE)
        .filter(|found| !is_aside(found.start()));
    found
        .map(|found| {
            (
                path,
                code.line(found.start()),
                found.as_str().replace('\'', "\""),
            )
        })
        .collect()
}

const MOST_IN_A_FILE: usize = 200;
