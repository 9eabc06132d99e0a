//! Counts what became of the mutants.

use std::collections::{BTreeMap, BTreeSet};

use super::attempt::Attempt;
use super::of_file::Mutant;
use crate::judge::evidence::{ChosenMutant, MutantResult, Mutants, Survivor};
use crate::judge::languages::syntax::FaultKind;
use crate::judge::verdict::TriedMutants;
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::process::{logins, redact};
use crate::sys::text::{list, shorten};

/// A ticket stores them.
const MOST_SURVIVORS: usize = 100;
const CODE_CHARS: usize = 100;

/// All that is known of one mutant.
pub struct Entry<'m> {
    pub mutant: &'m Mutant<'m>,
    pub attempt: Attempt,
    pub is_remembered: bool,
    pub nearest_test: Option<String>,
    /// The checks that may catch it, and take too long to be tried.
    pub too_slow: Vec<String>,
}

impl<'m> Entry<'m> {
    pub fn new(mutant: &'m Mutant<'m>) -> Self {
        Self {
            mutant,
            attempt: Attempt::NotRun,
            is_remembered: false,
            nearest_test: None,
            too_slow: Vec::new(),
        }
    }
}

/// `chosen` is the id of the one that was asked for.
pub fn tally(entries: &[Entry], notes: Vec<String>, chosen: Option<&str>) -> TriedMutants {
    let missed = || {
        entries
            .iter()
            .filter(|entry| entry.attempt == Attempt::Survived)
    };
    let mut survivors = Vec::from_iter(missed().take(MOST_SURVIVORS).map(survivor));
    survivors.sort_by(|one, other| {
        (&one.path, one.line, &one.original).cmp(&(&other.path, other.line, &other.original))
    });
    let chosen = entries
        .iter()
        .find(|entry| Some(&*entry.mutant.id) == chosen);
    let all = Mutants {
        survivors,
        too_slow: Vec::from_iter(BTreeSet::from_iter(
            missed().flat_map(|entry| entry.too_slow.clone()),
        )),
        note: Some(notes.join("; ")).filter(|note| !note.is_empty()),
        remembered: entries.iter().filter(|entry| entry.is_remembered).count(),
        chosen: chosen.map(
            |Entry {
                 mutant, attempt, ..
             }| ChosenMutant {
                id: mutant.id.clone(),
                result: attempt.result(),
                caught_by: attempt.catcher().map(|test| redact(&test.title())),
            },
        ),
        ..counted(&Vec::from_iter(entries))
    };
    let mut of_files = BTreeMap::<_, Vec<_>>::new();
    for entry in entries {
        of_files
            .entry(entry.mutant.file.path.clone())
            .or_default()
            .push(entry);
    }
    let by_file = of_files
        .into_iter()
        .map(|(path, entries)| (path, (counted(&entries), pinned_lines(&entries))));
    TriedMutants {
        all,
        by_file: by_file.collect(),
        only_others_catch: false,
        old_tests_miss_too: false,
    }
}

fn counted(entries: &[&Entry]) -> Mutants {
    let count = |result| {
        entries
            .iter()
            .filter(|entry| entry.attempt.result() == result)
            .count()
    };
    Mutants {
        caught: count(MutantResult::Caught),
        survived: count(MutantResult::Survived),
        unbuildable: count(MutantResult::Unbuildable),
        not_run: count(MutantResult::NotRun),
        ..Mutants::default()
    }
}

fn pinned_lines(entries: &[&Entry]) -> BTreeSet<usize> {
    let lines = |results: &[MutantResult]| {
        BTreeSet::from_iter(
            entries
                .iter()
                .filter(|entry| results.contains(&entry.attempt.result()))
                .map(|entry| entry.mutant.line),
        )
    };
    &lines(&[MutantResult::Caught]) - &lines(&[MutantResult::Survived, MutantResult::NotRun])
}

/// Why some that had their turn got no result.
pub fn notes(entries: &[Entry]) -> Vec<String> {
    let mut notes = BTreeSet::new();
    let mut unloaded = BTreeSet::new();
    for Entry {
        mutant, attempt, ..
    } in entries
    {
        match attempt {
            Attempt::Denied => notes.insert("some reached for what caf's sandbox denies"),
            Attempt::Untestable { lacks_server: true } => notes.insert(
                "the tests need a server that is not among `services`, and mutants reach no other",
            ),
            Attempt::Untestable {
                lacks_server: false,
            } => notes.insert("the tests did not pass again on the unchanged code"),
            Attempt::Unloaded => unloaded.insert(&mutant.file.path),
            _ => false,
        };
    }
    let unloaded = (!unloaded.is_empty()).then(|| {
        format!(
            "no test loads {}, or not the lab's copy",
            list(&Vec::from_iter(unloaded))
        )
    });
    notes
        .into_iter()
        .map(str::to_owned)
        .chain(unloaded)
        .collect()
}

fn survivor(
    Entry {
        mutant,
        nearest_test,
        ..
    }: &Entry,
) -> Survivor {
    let short = |code: &str| {
        shorten(
            &redact(&Vec::from_iter(code.split_whitespace()).join(" ")),
            CODE_CHARS,
        )
    };
    // What only keeps a compiler content is left out.
    let replacement = match mutant.fault.kind {
        FaultKind::ForcedTrue | FaultKind::ForcedFalse => mutant
            .fault
            .replacement
            .split(' ')
            .next()
            .unwrap_or_default(),
        FaultKind::Deleted => "",
        FaultKind::Reverted => {
            &without_removed_secrets(&mutant.fault.replacement, &mutant.file.after)
        }
        _ => &mutant.fault.replacement,
    };
    Survivor {
        id: mutant.id.clone(),
        nearest_test: nearest_test.clone(),
        path: mutant.file.path.clone(),
        line: mutant.line,
        original: short(mutant.original()),
        replacement: short(replacement),
        code: short(
            mutant
                .file
                .after
                .lines()
                .nth(mutant.line - 1)
                .unwrap_or_default(),
        ),
    }
}

/// The old code may hold the very key that the change takes out. Such a value has no space, and is not in `new_file`.
fn without_removed_secrets(old_code: &str, new_file: &str) -> String {
    let quoted = regex!(r#"["'`]([^\s"'`]{8,})["'`]|([\w+/=-]{20,})"#).captures_iter(old_code);
    let mut values: Vec<_> = quoted
        .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned()))
        .collect();
    values.retain(|value| {
        value.contains(|letter: char| letter.is_ascii_digit())
            || !value
                .chars()
                .all(|letter| letter.is_lowercase() || letter == '_')
    });
    values.extend(logins::found_in(old_code));
    values.retain(|value| !new_file.contains(value));
    values.iter().fold(old_code.to_owned(), |code, value| {
        code.replace(value, "[redacted]")
    })
}

pub fn nothing_pinned(mutants: Option<&Mutants>) -> Option<Warning> {
    let Mutants {
        survived,
        survivors,
        ..
    } = mutants.filter(|mutants| mutants.are_all_missed() && mutants.survived > 1)?;
    let first = survivors.first()?;
    Some(
        Warning::new(
            WarningKind::NothingPinned,
            format!(
                "The tests caught none of the {survived} deliberate faults in the changed lines."
            ),
        )
        .at(&first.path, first.line),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_the_change_removes_is_not_quoted_if_it_could_be_a_secret() {
        for (old_code, expected) in [
            (
                "client = Client('sk-live-4eC39HqLyjWD')",
                "client = Client('[redacted]')",
            ),
            ("password = \"hunter\"", "password = \"[redacted]\""),
            (
                "header = \"Bearer eyJhbGciOiJIUzI1NiJ9x\"",
                "header = \"Bearer [redacted]\"",
            ),
            (
                "url = 'https://shop.example/v1'",
                "url = 'https://shop.example/v1'",
            ),
            (
                "raise Error('the code is too long', 'too_long_code')",
                "raise Error('the code is too long', 'too_long_code')",
            ),
        ] {
            assert_eq!(
                without_removed_secrets(old_code, "URL = 'https://shop.example/v1'"),
                expected
            );
        }
    }
}
