//! Snapshots and golden files.

use super::finding::{Finding, Weight};
use crate::judge::change::{ChangedFile, may_be_test};
use crate::judge::languages::syntax::is_readable;
use crate::sys::files::paths::file_name;

pub fn is_expected_output(path: &str) -> bool {
    let path = path.to_lowercase();
    let is_named_so = ["golden", "expected", "snap", ".ambr"]
        .iter()
        .any(|word| path.contains(word))
        || file_name(&path)
            .split('.')
            .any(|part| ["want", "out", "output", "stdout", "stderr"].contains(&part));
    is_named_so && may_be_test(&path) && !is_readable(&path)
}

pub fn finding(file: &ChangedFile) -> Option<Finding> {
    if file.is_new || !is_expected_output(&file.old_path) {
        return None;
    }
    let path = file.old_path.to_lowercase();
    let holds_many = path.contains("__snapshots__/") || path.ends_with(".ambr");
    if let Some(why) = file
        .unread
        .as_ref()
        .filter(|_| !regex!(r"\.(png|jpe?g|gif|webp)$").is_match(&path))
    {
        return Some(
            Finding::new(
                &file.path,
                1,
                format!("the expected output was not examined: {why}"),
            )
            .weighing(Weight::Unread),
        );
    }
    let (before, after) = (words(&path, &file.before), words(&path, &file.after));
    let line = if before.is_empty() {
        None
    } else if holds_many {
        // New snapshots may come between the old ones.
        let mut rest = after.iter();
        before
            .iter()
            .find(|(word, _)| !rest.any(|(other, _)| word == other))
            .map(|(_, line)| *line)
    } else {
        let same = before
            .iter()
            .zip(&after)
            .take_while(|(old, new)| old.0 == new.0)
            .count();
        after.get(same).or(before.get(same)).map(|(_, line)| *line)
    };
    let (verb, weight) = if after.is_empty() {
        ("removed", Weight::Loss)
    } else {
        ("changed", Weight::NewValue)
    };
    Some(
        Finding::new(&file.path, line?, format!("the expected output was {verb}")).weighing(weight),
    )
}

/// Each word with its line.
fn words<'a>(path: &str, text: &'a str) -> Vec<(&'a str, usize)> {
    let word = if path.ends_with(".json") {
        regex!(r#""(\\.|[^"\\])*"?|\w+|\S"#)
    } else {
        regex!(r"\S+")
    };
    // insta's header says where the test is, which is no part of what it expects.
    let has_header = path.ends_with(".snap") && text.starts_with("---");
    let header = text
        .lines()
        .skip(1)
        .position(|line| line == "---")
        .filter(|_| has_header)
        .map_or(0, |end| end + 2);
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .zip(1..)
        .skip(header);
    lines
        .flat_map(|(text, line)| word.find_iter(text).map(move |word| (word.as_str(), line)))
        .collect()
}
