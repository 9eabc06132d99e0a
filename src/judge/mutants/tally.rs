//! Counts what became of the mutants.

use std::collections::{BTreeMap, BTreeSet};

use super::of_file::Mutant;
use super::stage::MutantResult;
use crate::judge::evidence::{Mutants, Survivor};
use crate::judge::languages::syntax::FaultKind;
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::process::{logins, redact};
use crate::sys::text::shorten;

/// A ticket stores them.
const MOST_SURVIVORS: usize = 100;
const CODE_CHARS: usize = 100;

/// `results` has one for each of `all`.
pub fn tally(
    all: &[Mutant],
    results: &[MutantResult],
    notes: Vec<String>,
    too_slow: Vec<String>,
) -> Mutants {
    let count = |result| results.iter().filter(|one| **one == result).count();
    let survivors = all
        .iter()
        .zip(results)
        .filter(|(_, result)| **result == MutantResult::Survived)
        .take(MOST_SURVIVORS);
    let mut survivors: Vec<_> = survivors.map(|(mutant, _)| survivor(mutant)).collect();
    survivors.sort_by(|one, other| {
        (&one.path, one.line, &one.original).cmp(&(&other.path, other.line, &other.original))
    });
    Mutants {
        caught: count(MutantResult::Caught),
        survived: count(MutantResult::Survived),
        unbuildable: count(MutantResult::Unbuildable),
        not_run: count(MutantResult::NotRun) + count(MutantResult::Denied),
        too_slow: if survivors.is_empty() {
            Vec::new()
        } else {
            too_slow
        },
        survivors,
        note: Some(notes.join("; ")).filter(|note| !note.is_empty()),
    }
}

pub fn by_file(
    all: &[Mutant],
    results: &[MutantResult],
) -> BTreeMap<String, (Mutants, BTreeSet<usize>)> {
    let mut files = BTreeMap::<_, (Mutants, BTreeSet<_>)>::new();
    let mut open_lines = BTreeSet::new();
    for (mutant, result) in all.iter().zip(results) {
        let (counts, pinned) = files.entry(mutant.file.path.clone()).or_default();
        let place = (&mutant.file.path, mutant.line);
        match result {
            MutantResult::Caught if !open_lines.contains(&place) => _ = pinned.insert(mutant.line),
            MutantResult::Caught | MutantResult::Unbuildable => {}
            _ => {
                open_lines.insert(place);
                pinned.remove(&mutant.line);
            }
        }
        *match result {
            MutantResult::Caught => &mut counts.caught,
            MutantResult::Survived => &mut counts.survived,
            MutantResult::Unbuildable => &mut counts.unbuildable,
            MutantResult::NotRun | MutantResult::Denied => &mut counts.not_run,
        } += 1;
    }
    files
}

fn survivor(mutant: &Mutant) -> Survivor {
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
    } = mutants.filter(|mutants| mutants.are_all_missed())?;
    let first = survivors.first()?;
    let which = if *survived == 1 {
        "did not catch the one deliberate fault".into()
    } else {
        format!("caught none of the {survived} deliberate faults")
    };
    Some(
        Warning::new(
            WarningKind::NothingPinned,
            format!("The tests {which} in the changed lines."),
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
