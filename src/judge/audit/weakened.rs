//! Follows each existing test to where it is now, and says what it lost on the way.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet, VecDeque};
use std::fmt::Display;
use std::hash::Hash;

use super::assertion::Assertion;
use super::file_tests::{FileTests, Test};
use super::finding::{About, Finding, Weight};
use super::matching::match_tests;
use super::removed_names::{removed_names, uses_any};
use super::renames::renames;
use super::test_code::BothEnds;
use crate::judge::change::ChangedFile;
use crate::judge::languages::syntax::{Effect, Kind, Mark, Source, is_readable};
use crate::sys::tools::is_source;

/// The elements of `these` that are left once each of `those` has cancelled one with the same key.
pub fn surplus<'a, T, K: Eq + Hash>(
    these: &'a [T],
    those: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<&'a T> {
    let mut counts = HashMap::<K, usize>::new();
    those
        .iter()
        .for_each(|other| *counts.entry(key(other)).or_default() += 1);
    let is_left = |one: &&'a T| {
        counts
            .get_mut(&key(one))
            .filter(|count| **count > 0)
            .map(|count| *count -= 1)
            .is_none()
    };
    these.iter().filter(is_left).collect()
}

pub fn findings(files: &[ChangedFile], parsed: &[BothEnds]) -> Vec<Finding> {
    let (mut old, mut new, mut findings, renames) =
        (Vec::new(), Vec::new(), Vec::new(), renames(files));
    let unread = |file: &ChangedFile, why: &dyn Display| {
        Finding::new(&file.path, 1, format!("the file was not examined: {why}"))
            .weighing(Weight::Unread)
    };
    for (
        at,
        BothEnds {
            file,
            before,
            after,
        },
    ) in parsed.iter().enumerate()
    {
        match (before, after, &file.unread) {
            (_, _, Some(why)) if is_readable(&file.path) && file.is_test() && !file.is_new => {
                findings.push(unread(file, why))
            }
            (Ok(before), Ok(after), _) => {
                let before = FileTests::of(at, before.as_ref(), &renames);
                let after = FileTests::of(at, after.as_ref(), &HashMap::new());
                findings.extend(newly_unparsed(file, &before, &after));
                old.extend(before.tests);
                new.extend(after.tests);
            }
            (Err(why), _, _) | (_, Err(why), _) => findings.push(unread(file, why)),
        }
    }
    let matches = match_tests(&old, &new);
    let earlier_tests: HashMap<_, _> = matches
        .iter()
        .zip(&old)
        .filter_map(|(at, test)| Some(((*at)?, test)))
        .collect();

    // An assertion that is new to its place may have moved there, from a test that was split or into a helper.
    let (mut in_tests, mut in_helpers) = (HashSet::<u64>::new(), HashSet::new());
    for (at, test) in new
        .iter()
        .enumerate()
        .filter(|(_, test)| test.marks.is_empty())
    {
        let earlier = earlier_tests
            .get(&at)
            .map_or(&[][..], |test| &test.assertions);
        let arrived = surplus(&test.assertions, earlier, |one| one.meaning)
            .into_iter()
            .map(|one| one.meaning);
        if test.kind == Kind::Test {
            &mut in_tests
        } else {
            &mut in_helpers
        }
        .extend(arrived);
    }

    let removed = LazyCell::new(|| removed_names(files, &renames));
    for (test, matched) in old.iter().zip(matches) {
        let matched = matched.map(|at| &new[at]);
        if matched.is_none() && test.kind != Kind::Helper {
            let was_merged = !test.assertions.is_empty()
                && test
                    .assertions
                    .iter()
                    .all(|one| in_tests.contains(&one.meaning));
            if !was_merged && !went_with_its_file(test, files) {
                let code = parsed[test.file].before();
                let about = About::RemovedTest {
                    old: test.place(),
                    is_of_removed_code: code
                        .is_some_and(|code| uses_any(code, &test.span, &removed)),
                };
                let what = format!("{} was removed or no longer runs", test.title());
                findings.push(Finding::new(test.path, test.line, what).about(about));
            }
            continue;
        }
        let has_moved =
            |one: &&Assertion| in_tests.contains(&one.meaning) || in_helpers.contains(&one.meaning);
        let mut lost = surplus(
            &test.assertions,
            matched.map_or(&[][..], |now| &now.assertions),
            |one| one.meaning,
        );
        lost.retain(|one| !has_moved(one));
        findings.extend(of_lost_assertions(test, matched, lost));
        if let Some(now) = matched {
            let mut marks = surplus(&now.marks, &test.marks, |mark| {
                (mark.effect, mark.condition)
            });
            let mut former = surplus(&test.marks, &now.marks, |mark| {
                (mark.effect, mark.condition)
            });
            marks.retain(|mark| {
                let same = former
                    .iter()
                    .position(|old| only_names_condition(old, mark, &files[now.file], files));
                same.map(|at| former.remove(at)).is_none()
            });
            let finding = |mark: &&Mark| {
                let had_one = former
                    .iter()
                    .any(|old| old.effect == mark.effect && old.condition_at.1 > 0);
                let how = if had_one && mark.condition_at.1 > 0 && mark.effect == Effect::Skips {
                    " under another condition"
                } else {
                    ""
                };
                let about = match mark.effect {
                    Effect::Skips => About::Skip {
                        old: test.place(),
                        new: now.place(),
                    },
                    _ => About::Other,
                };
                Finding::new(now.path, mark.line, describe(mark.effect, now) + how).about(about)
            };
            findings.extend(marks.iter().map(finding));
        }
    }
    findings
}

/// Pairs each with a new assertion of the test, first with one that differs only in its values.
fn of_lost_assertions(test: &Test, now: Option<&Test>, lost: Vec<&Assertion>) -> Vec<Finding> {
    let mut added = HashMap::<_, VecDeque<_>>::new();
    let all_added = surplus(
        now.map_or(&[][..], |now| &now.assertions),
        &test.assertions,
        |one| one.meaning,
    );
    all_added
        .iter()
        .for_each(|one| added.entry(one.shape).or_default().push_back(one.line));
    let (path, title) = (now.map_or(test.path, |now| now.path), test.title());
    let paired: Vec<_> = lost
        .iter()
        .map(|one| added.get_mut(&one.shape).and_then(VecDeque::pop_front))
        .collect();
    let mut others = BinaryHeap::from_iter(added.into_values().flatten().map(Reverse));
    let finding = |(lost, paired): (&&Assertion, Option<usize>)| match paired {
        Some(line) => Finding::new(
            path,
            line,
            format!("an expected value of {title} was changed"),
        )
        .weighing(Weight::NewValue),
        None => match others.pop() {
            Some(Reverse(line)) => {
                Finding::new(path, line, format!("an assertion of {title} was rewritten"))
                    .weighing(Weight::Rewrite)
            }
            None => Finding::new(
                test.path,
                lost.line,
                format!("an assertion or case of {title} was removed"),
            ),
        },
    };
    let about = now.map_or(About::Other, |now| About::Assertion {
        old: test.place(),
        new: now.place(),
    });
    let findings = lost.iter().zip(paired).map(finding);
    findings.map(|one| one.about(about.clone())).collect()
}

/// Whether `new` is `old` with a name for its condition, as in `skipIf(WIN)`, that the change gives no other meaning.
fn only_names_condition(old: &Mark, new: &Mark, file: &ChangedFile, files: &[ChangedFile]) -> bool {
    let (start, end) = new.condition_at;
    let named = regex!(r"^(?:\w+\.)*([A-Z_][A-Z\d_]+|(?:is|on)[A-Z_]\w*)$")
        .captures(&file.after[start..end]);
    let Some(named) =
        named.filter(|_| old.effect == new.effect && old.condition_at.0 < old.condition_at.1)
    else {
        return false;
    };
    let Ok(definition) =
        regex::Regex::new(&format!(r"(?m)\b{}\s*(?::\s*\w+\s*)?=([^=].*)", &named[1]))
    else {
        return false;
    };
    let is_the_old = |value: &str| {
        Source::read(&file.path, value.trim())
            .is_ok_and(|source| source.code.fingerprint(&(0..usize::MAX)) == old.condition)
    };
    let sources = files.iter().filter(|other| is_source(&other.path));
    sources
        .flat_map(|other| definition.captures_iter(&other.after))
        .all(|found| is_the_old(&found[1]))
}

fn newly_unparsed(file: &ChangedFile, before: &FileTests, after: &FileTests) -> Option<Finding> {
    // Where the grammar is known to fall short of the file's dialect, an error is no sign of broken code.
    let is_beyond_grammar = !before.errors.is_empty() || file.after.contains("@flow");
    let new = surplus(&after.errors, &before.errors, |error| error.fingerprint);
    let error = new
        .into_iter()
        .find(|error| error.may_hide_tests || !is_beyond_grammar)?;
    Some(
        Finding::new(
            &file.path,
            error.line,
            "this does not parse, so the file is in part unread",
        )
        .weighing(Weight::Unread),
    )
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
    let is_its_file = |path: &str| {
        [".rs", "/mod.rs"]
            .iter()
            .any(|end| path.ends_with(&format!("/{}{end}", test.name)))
    };
    test.kind == Kind::Module
        && files.iter().any(|file| {
            is_its_file(&file.old_path) && (file.after.is_empty() || file.path != file.old_path)
        })
}
