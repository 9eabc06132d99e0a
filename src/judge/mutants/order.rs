//! The deliberate faults for the changed lines of a change, the most telling first. Pure.

use std::collections::{BTreeSet, HashMap};

use super::of_file::{self, Mutant};
use crate::judge::change::{ChangedFile, is_tooling};
use crate::judge::languages::syntax::FaultKind;
use crate::sys::config::Globs;

/// More on one line would crowd out other lines, and tell a reader nothing new.
const MOST_ON_A_LINE: usize = 4;
const MOST_ALIKE: usize = 3;
pub(super) const LINES_A_TURN: usize = 5;

/// Every line gets its first fault before any gets a second, and the files take turns.
pub fn of_change<'f>(files: &'f [ChangedFile], excluded: &Globs) -> Vec<Mutant<'f>> {
    let is_wanted = |file: &&ChangedFile| {
        file.is_code() && !is_tooling(&file.path) && !excluded.matches(&file.path)
    };
    let mut all: Vec<_> = files
        .iter()
        .filter(is_wanted)
        .flat_map(of_file::mutants)
        .collect();
    all.sort_by_key(|mutant| {
        (
            mutant.fault.kind,
            &mutant.file.path,
            mutant.fault.span.start,
        )
    });
    leave_out_sweeps(&mut all);
    let (mut on_line, mut in_file) = (HashMap::new(), HashMap::new());
    let placed = all.into_iter().map(|mutant| {
        let (path, kind): (_, FaultKind) = (&mutant.file.path, mutant.fault.kind);
        let round = count(&mut on_line, (path, mutant.line));
        (
            (
                round,
                count(&mut in_file, (path, round)) / LINES_A_TURN,
                kind,
            ),
            mutant,
        )
    });
    let mut placed: Vec<_> = placed
        .filter(|((round, ..), _)| *round < MOST_ON_A_LINE)
        .collect();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, mutant)| mutant).collect()
}

/// The same edit in many places is a rename or a tidying, whose old form does the same.
fn leave_out_sweeps(all: &mut Vec<Mutant>) {
    let edit = |mutant: &Mutant| {
        let words = |text| {
            BTreeSet::from_iter(
                regex!(r"\w+|\S")
                    .find_iter(text)
                    .map(|word| word.as_str().to_owned()),
            )
        };
        let differing = if mutant
            .original()
            .eq_ignore_ascii_case(&mutant.fault.replacement)
        {
            words("letter case")
        } else {
            &words(mutant.original()) ^ &words(&mutant.fault.replacement)
        };
        Some(differing)
            .filter(|words| mutant.fault.kind == FaultKind::Reverted && !words.is_empty())
    };
    let mut earlier = HashMap::new();
    all.iter()
        .filter_map(edit)
        .for_each(|edit| _ = count(&mut earlier, edit));
    all.retain(|mutant| edit(mutant).is_none_or(|edit| earlier[&edit] < MOST_ALIKE));
}

/// How often `key` has come before.
fn count<K: Eq + std::hash::Hash>(seen: &mut HashMap<K, usize>, key: K) -> usize {
    *seen.entry(key).and_modify(|count| *count += 1).or_default()
}
