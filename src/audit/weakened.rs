//! Follows each existing test to where it is now, and says what it lost on the way.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::file_tests::{FileTests, Test};
use super::finding::Finding;
use super::matching::match_tests;
use crate::change::ChangedFile;
use crate::syntax::{Effect, Kind};

/// The elements of `these` that are left once each of `those` has cancelled one with the same key.
fn surplus<'a, T, K: Eq + Hash>(these: &'a [T], those: &'a [T], key: impl Fn(&'a T) -> K) -> Vec<&'a T> {
    let mut counts = HashMap::<K, usize>::new();
    those.iter().for_each(|other| *counts.entry(key(other)).or_default() += 1);
    let is_left =
        |one: &&'a T| counts.get_mut(&key(one)).filter(|count| **count > 0).map(|count| *count -= 1).is_none();
    these.iter().filter(is_left).collect()
}

pub fn findings(files: &[ChangedFile]) -> Vec<Finding> {
    let (mut old, mut new, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    for (at, file) in files.iter().enumerate() {
        match (FileTests::read(at, &file.old_path, &file.before), FileTests::read(at, &file.path, &file.after)) {
            (Ok(before), Ok(after)) => {
                findings.extend(newly_unparsed(file, &before, &after));
                old.extend(before.tests);
                new.extend(after.tests);
            }
            (Err(why), _) | (_, Err(why)) => {
                findings.push(Finding::unread(&file.path, 1, format!("the file was not examined: {why}")));
            }
        }
    }
    let matches = match_tests(&old, &new);
    let earlier_tests: HashMap<_, _> = matches.iter().zip(&old).filter_map(|(at, test)| Some(((*at)?, test))).collect();

    // An assertion that is new to its place may have moved there, from a test that was split or into a helper.
    let (mut in_tests, mut in_helpers) = (HashSet::<&u64>::new(), HashSet::new());
    for (at, test) in new.iter().enumerate().filter(|(_, test)| test.marks.is_empty()) {
        let earlier = earlier_tests.get(&at).map_or(&[][..], |test| &test.assertions);
        let arrived = surplus(&test.assertions, earlier, |(print, _)| print).into_iter().map(|(print, _)| print);
        if test.kind == Kind::Test { &mut in_tests } else { &mut in_helpers }.extend(arrived);
    }

    for (test, matched) in old.iter().zip(matches) {
        let matched = matched.map(|at| &new[at]);
        if matched.is_none() && test.kind != Kind::Helper {
            let was_merged =
                !test.assertions.is_empty() && test.assertions.iter().all(|(print, _)| in_tests.contains(print));
            if !was_merged && !went_with_its_file(test, files) {
                findings.push(Finding::new(
                    test.path,
                    test.line,
                    format!("{} was removed or no longer runs", test.title()),
                ));
            }
            continue;
        }
        let kept = matched.map_or(&[][..], |now| &now.assertions);
        let mut added = surplus(kept, &test.assertions, |(print, _)| print).into_iter();
        let lost = surplus(&test.assertions, kept, |(print, _)| print);
        for (_, line) in lost.into_iter().filter(|(print, _)| !in_tests.contains(print) && !in_helpers.contains(print))
        {
            let (path, line, verb) = match matched.zip(added.next()) {
                Some((now, (_, line))) => (now.path, line, "changed"),
                None => (test.path, line, "removed"),
            };
            findings.push(Finding::new(
                path,
                *line,
                format!("an assertion or expected value of {} was {verb}", test.title()),
            ));
        }
        if let Some(now) = matched {
            let marks = surplus(&now.marks, &test.marks, |mark| (mark.effect, mark.condition));
            findings.extend(marks.iter().map(|mark| Finding::new(now.path, mark.line, describe(mark.effect, now))));
        }
    }
    findings
}

fn newly_unparsed(file: &ChangedFile, before: &FileTests, after: &FileTests) -> Option<Finding> {
    // Where the grammar is known to fall short of the file's dialect, an error is no sign of broken code.
    let is_beyond_grammar = !before.errors.is_empty() || file.after.contains("@flow");
    let new = surplus(&after.errors, &before.errors, |error| error.fingerprint);
    let error = new.into_iter().find(|error| error.may_hide_tests || !is_beyond_grammar)?;
    Some(Finding::unread(&file.path, error.line, "this does not parse, so the file is in part unread"))
}

fn describe(effect: Effect, test: &Test) -> String {
    let what = match effect {
        Effect::Focuses => return "every other test is left out by this focus".to_owned(),
        Effect::Skips => "is skipped",
        Effect::ExpectsFailure => "is marked as expected to fail",
        Effect::LimitsBuild => "is built only under a condition",
        Effect::ChoosesTests => "may be left out by `load_tests`",
        Effect::CatchesFailure => "has its failures caught",
        Effect::NeverRuns => "has assertions that never run",
        Effect::Returns => "returns early",
        Effect::Exits => "is cut off by an exit",
    };
    format!("{} {what}", test.title())
}

/// Whether this is the declaration of a module whose file moved or went, so that its tests speak for themselves.
fn went_with_its_file(test: &Test, files: &[ChangedFile]) -> bool {
    let is_its_file = |path: &str| [".rs", "/mod.rs"].iter().any(|end| path.ends_with(&format!("/{}{end}", test.name)));
    test.kind == Kind::Module
        && files.iter().any(|file| is_its_file(&file.old_path) && (file.after.is_empty() || file.path != file.old_path))
}
