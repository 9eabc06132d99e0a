//! Which new test each old one became.

use std::collections::{BTreeSet, HashMap};

use super::file_tests::Test;
use crate::judge::languages::syntax::Kind;

/// What two tests must share, the surest sign first.
#[derive(Clone, Copy, PartialEq)]
enum Shared {
    FileNameAndBody,
    FileAndName,
    Body,
    Name,
    EveryAssertion,
    FileAndAnAssertion,
}

fn keys<'a>(test: &'a Test, shared: Shared) -> Vec<(Kind, Option<usize>, &'a str, u64)> {
    let (kind, file) = (test.kind, Some(test.file));
    let assertions = |file| {
        test.assertions
            .iter()
            .map(|one| (kind, file, "", one.meaning))
            .collect()
    };
    match shared {
        Shared::FileNameAndBody => vec![(kind, file, &test.name, test.body)],
        Shared::FileAndName => vec![(kind, file, &test.name, 0)],
        Shared::Body if kind == Kind::Test => vec![(kind, None, "", test.body)],
        Shared::Name if kind != Kind::Helper => vec![(kind, None, &test.name, 0)],
        Shared::Body | Shared::Name => Vec::new(),
        Shared::EveryAssertion => assertions(None),
        Shared::FileAndAnAssertion => assertions(file),
    }
}

/// For each old test, the index of the new one that it became.
pub fn match_tests(old: &[Test], new: &[Test]) -> Vec<Option<usize>> {
    use Shared::*;
    let (mut found, mut free, nobody) = (
        vec![None; old.len()],
        BTreeSet::from_iter(0..new.len()),
        BTreeSet::new(),
    );
    for shared in [
        FileNameAndBody,
        FileAndName,
        Body,
        Name,
        EveryAssertion,
        FileAndAnAssertion,
    ] {
        let mut holders = HashMap::<_, BTreeSet<usize>>::new();
        for &at in &free {
            keys(&new[at], shared)
                .into_iter()
                .for_each(|key| _ = holders.entry(key).or_default().insert(at));
        }
        for (test, matched) in old
            .iter()
            .zip(&mut found)
            .filter(|(_, matched)| matched.is_none())
        {
            let sets: Vec<_> = keys(test, shared)
                .iter()
                .map(|key| holders.get(key).unwrap_or(&nobody))
                .collect();
            *matched = if shared == EveryAssertion {
                let fewest = sets.iter().min_by_key(|set| set.len());
                fewest.and_then(|set| {
                    set.iter()
                        .copied()
                        .find(|at| sets.iter().all(|set| set.contains(at)))
                })
            } else {
                sets.iter().filter_map(|set| set.first().copied()).min()
            };
            if let Some(at) = *matched {
                free.remove(&at);
                keys(&new[at], shared)
                    .into_iter()
                    .for_each(|key| _ = holders.entry(key).or_default().remove(&at));
            }
        }
    }
    found
}
