//! Settings of the usual linters and type checkers that a change loosens.

use std::collections::BTreeSet;

use super::finding::Finding;
use crate::judge::change::ChangedFile;
use crate::judge::languages::linters::{Setting, settings, strictness, takes_a_list};
use crate::judge::languages::short;
use crate::sys::tools::belongs_to_caf;

/// Each search for a line reads the whole file.
const MOST_FINDINGS: usize = 50;

pub fn findings(files: &[ChangedFile]) -> Vec<Finding> {
    let files: Vec<_> = files
        .iter()
        .filter(|file| !belongs_to_caf(&file.path) && !file.is_test())
        .collect();
    let read: Vec<_> = files
        .iter()
        .map(|file| {
            (
                settings(&file.old_path, &file.before),
                settings(&file.path, &file.after),
            )
        })
        .collect();
    // A setting may move to another file, and into another section there.
    let short_form = |(name, value): &Setting| {
        (
            name.rsplit('.')
                .next()
                .unwrap_or_default()
                .replace('_', "-"),
            value.clone(),
        )
    };
    let gone: BTreeSet<_> = read
        .iter()
        .flat_map(|(before, after)| before.difference(after).map(short_form))
        .collect();
    let come: BTreeSet<_> = read
        .iter()
        .flat_map(|(before, after)| after.difference(before).map(short_form))
        .collect();
    let mut findings = Vec::new();
    for (file, (before, after)) in files.iter().zip(&read) {
        let added = after
            .difference(before)
            .filter(|one| strictness(one) == Some(false) && !gone.contains(&short_form(one)));
        // A new rule that only warns loosens nothing.
        let was_set = |name: &String| {
            before
                .range((name.clone(), String::new())..)
                .next()
                .is_some_and(|(other, _)| other == name)
        };
        let added: Vec<_> = added
            .filter(|(name, value)| !value.starts_with("warn") || was_set(name))
            .collect();
        // ruff's `TID` takes in `TID252`.
        let is_covered = |(name, value): &Setting| {
            let mut wider = (1..value.len().min(12))
                .filter_map(|end| value.get(..end))
                .chain(["ALL"]);
            name.ends_with("select")
                && wider.any(|wider| after.contains(&(name.clone(), wider.into())))
        };
        let is_replaced = |(name, _): &Setting| {
            !takes_a_list(name)
                && after
                    .range((name.clone(), String::new())..)
                    .next()
                    .is_some_and(|(other, _)| other == name)
        };
        let removed = before
            .difference(after)
            .filter(|one| strictness(one) == Some(true) && !come.contains(&short_form(one)));
        // What is gone may now come from the settings that the file builds on.
        let has_new_base = after
            .difference(before)
            .any(|(name, _)| name.ends_with("extends"));
        let removed =
            removed.filter(|(name, _)| !has_new_base && !name.ends_with("overrides.files"));
        let edits = added.into_iter().map(|one| (one, &file.after, "now has"));
        let edits = edits.chain(
            removed
                .filter(|one| !is_replaced(one) && !is_covered(one))
                .map(|one| (one, &file.before, "no longer has")),
        );
        findings.extend(
            edits
                .take(MOST_FINDINGS)
                .map(|((name, value), text, verb)| {
                    let key = name.rsplit('.').next().unwrap_or_default();
                    let line = [value.as_str(), key]
                        .iter()
                        .skip(usize::from(!takes_a_list(name)))
                        .find_map(|word| text.lines().position(|line| line.contains(word)));
                    Finding::new(
                        &file.path,
                        line.unwrap_or(0) + 1,
                        format!("`{name}` {verb} `{}`", short(value)),
                    )
                }),
        );
    }
    findings
}
