//! New comments and attributes that tell a linter or a type checker to look away.

use super::finding::{About, Finding};
use super::weakened::surplus;
use crate::judge::change::{ChangedFile, may_be_test};
use crate::judge::languages::dialect;
use crate::judge::languages::syntax::{Source, is_readable};
use crate::sys::text::shorten;

struct Suppression<'a> {
    path: &'a str,
    line: usize,
    text: String,
}

pub fn findings(files: &[ChangedFile]) -> Vec<Finding> {
    let old: Vec<_> = files
        .iter()
        .flat_map(|file| suppressions(&file.old_path, &file.before))
        .collect();
    let new: Vec<_> = files
        .iter()
        .flat_map(|file| suppressions(&file.path, &file.after))
        .collect();
    // One that is gone from its own file may have moved to another with its code.
    let (gone, added) = (
        surplus(&old, &new, |one| (one.path, &one.text)),
        surplus(&new, &old, |one| (one.path, &one.text)),
    );
    let added = surplus(&added, &gone, |one| &one.text);
    added
        .iter()
        .map(|one| {
            Finding::new(
                one.path,
                one.line,
                format!("`{}` was added", shorten(&one.text, 80)),
            )
            .about(about(&one.text))
        })
        .collect()
}

/// A type checker's complaint is a fault in the code too often to be let off.
fn about(text: &str) -> About {
    let names_rule = regex!(
        r"(?x) ^( noqa:\ *\w | nolint:\w | \w+-disable(-next)?-line\ \w | biome-ignore\ \w+/ | (pylint:\ *|shellcheck\ )disable=\w
        | rubocop:\ *disable\ \w+/ | \#\[(allow|expect)\( )"
    );
    if names_rule.is_match(text) {
        About::Exception(text.into())
    } else {
        About::Other
    }
}

fn suppressions<'a>(path: &'a str, text: &str) -> Vec<Suppression<'a>> {
    let own = text
        .contains("caf:")
        .then(|| regex!(r"(?i)caf: *no-mutants"));
    let mut patterns = Vec::from_iter(own);
    patterns.extend(
        (is_readable(path) && !text.is_empty()).then(|| dialect(path).suppressions.regex()),
    );
    patterns.retain(|pattern| is_readable(path) && pattern.is_match(text));
    if patterns.is_empty() {
        return Vec::new();
    }
    let Ok(Source { code, comments, .. }) = Source::read(path, text) else {
        return Vec::new();
    };
    let in_comment = |at| {
        comments
            .get(comments.partition_point(|span| span.end <= at))
            .is_some_and(|span| span.contains(&at))
    };
    let suppression = |found: regex::Captures| {
        let (attribute, all) = (found.name("attribute"), found.get_match());
        let start = attribute.unwrap_or(all).start();
        // A test of how wrong types are refused must say that it means them.
        let is_of_types =
            regex!(r"@ts-expect-error|ignore\[").is_match(all.as_str()) && may_be_test(path);
        let counts = if attribute.is_some() {
            !code.of(&(start..all.end())).is_empty()
        } else {
            in_comment(start)
        };
        let text = all
            .as_str()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        (counts && !is_of_types).then(|| Suppression {
            path,
            line: code.line(start),
            text,
        })
    };
    patterns
        .iter()
        .flat_map(|pattern| pattern.captures_iter(text))
        .filter_map(suppression)
        .collect()
}
