//! Follows each existing test to where it is now, and says what it lost on the way.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::inventory::{Test, tests_in};
use super::outline::Kind;
use super::succession::successors;
use super::tokens::DEEPEST_NESTING;
use super::{ChangedFile, Finding, marks};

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
        if let Some((before, after)) =
            tests_in(at, &file.old_path, &file.before).zip(tests_in(at, &file.path, &file.after))
        {
            old.extend(before);
            new.extend(after);
        } else {
            let why = format!("its brackets nest deeper than the limit of {DEEPEST_NESTING}, or it is too tangled");
            findings.push(Finding::new(&file.path, 1, format!("the file was not examined: {why}")));
        }
    }
    let successors = successors(&old, &new);
    let predecessors: HashMap<_, _> =
        successors.iter().zip(&old).filter_map(|(at, test)| Some(((*at)?, test))).collect();

    // An assertion that is new to its place may have moved there, from a test that was split or into a helper.
    let (mut in_tests, mut in_helpers) = (HashSet::new(), HashSet::new());
    for (at, test) in new.iter().enumerate().filter(|(_, test)| test.marks.is_empty()) {
        let earlier = predecessors.get(&at).map_or(&[][..], |test| &test.assertions);
        let arrived = surplus(&test.assertions, earlier, |(print, _)| print).into_iter().map(|(print, _)| print);
        if test.kind == Kind::Test { &mut in_tests } else { &mut in_helpers }.extend(arrived);
    }

    for (test, successor) in old.iter().zip(successors) {
        let successor = successor.map(|at| &new[at]);
        if successor.is_none() && test.kind != Kind::Other {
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
        let kept = successor.map_or(&[][..], |now| &now.assertions);
        let mut added = surplus(kept, &test.assertions, |(print, _)| print).into_iter();
        let lost = surplus(&test.assertions, kept, |(print, _)| print);
        for (_, line) in lost.into_iter().filter(|(print, _)| !in_tests.contains(print) && !in_helpers.contains(print))
        {
            let (path, line, verb) = match successor.zip(added.next()) {
                Some((now, (_, line))) => (now.path, line, "changed"),
                None => (test.path, line, "removed"),
            };
            findings.push(Finding::new(
                path,
                *line,
                format!("an assertion or expected value of {} was {verb}", test.title()),
            ));
        }
        if let Some(now) = successor {
            let marks = surplus(&now.marks, &test.marks, |mark| (mark.effect, &mark.condition));
            findings.extend(marks.iter().map(|mark| {
                let subject = if mark.effect == marks::FOCUSED { "every other test".to_owned() } else { now.title() };
                Finding::new(now.path, mark.line, format!("{subject} {}", mark.effect))
            }));
        }
    }
    findings
}

/// Whether this is the declaration of a module whose file moved or went, so that its tests speak for themselves.
fn went_with_its_file(test: &Test, files: &[ChangedFile]) -> bool {
    let is_its_file = |path: &str| [".rs", "/mod.rs"].iter().any(|end| path.ends_with(&format!("/{}{end}", test.name)));
    test.kind == Kind::Module
        && files.iter().any(|file| is_its_file(&file.old_path) && (file.after.is_empty() || file.path != file.old_path))
}
