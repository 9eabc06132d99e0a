//! Damaged copies of realistic input, for the property tests of the parsers. `PROPTEST_CASES` makes a run longer.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

/// Between `¦`.
const ODD: &str = "\n¦\r¦ ¦\t¦\0¦\u{a0}¦\u{feff}¦\x1b[0m¦é¦語¦İ¦🙂¦٣¦\"¦'¦`¦\\¦/¦/*¦r#\"¦\"\"\"¦(¦)¦[¦]¦{¦}¦<¦>¦@¦#¦:¦,¦;¦=¦&&¦-¦\
    0¦-1¦1e308¦null¦[]¦{}¦18446744073709551615¦99999999999999999999999";

/// Its kind, the places that it picks, its length, and the odd piece that it may use.
type Edit = (u8, [Index; 3], usize, &'static str);

pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// One of the seeds, with a few words or marks dropped, doubled, replaced, or taken from another seed.
pub fn mutated(seeds: &[impl AsRef<str>]) -> BoxedStrategy<String> {
    let seeds: Vec<_> = seeds.iter().map(|seed| tokens(seed.as_ref())).collect();
    let edit = (
        0..6u8,
        any::<[Index; 3]>(),
        1..12usize,
        select(ODD.split('¦').collect::<Vec<_>>()),
    );
    let apply = move |(seed, edits): (Index, Vec<Edit>)| {
        let mut text: Vec<&str> = seed.get(&seeds).iter().map(String::as_str).collect();
        for (kind, [at, other, from], length, odd) in edits {
            let at = at.index(text.len() + 1);
            let (span, other) = (at..text.len().min(at + length), other.get(&seeds));
            let is_number = |token: &&str| token.starts_with(|c: char| c.is_ascii_digit());
            match kind {
                0 => _ = text.drain(span),
                1 => _ = text.splice(at..at, text[span].to_vec()),
                2 => {
                    _ = text.splice(
                        at..at,
                        other
                            .iter()
                            .skip(from.index(other.len()))
                            .take(length)
                            .map(String::as_str),
                    )
                }
                3 => text.insert(at, odd),
                4 => _ = text.splice(at..text.len().min(at + 1), [odd]),
                _ => text[span]
                    .iter_mut()
                    .filter(|token| is_number(token))
                    .for_each(|number| *number = "18446744073709551615"),
            }
        }
        text.concat()
    };
    (any::<Index>(), prop::collection::vec(edit, 1..5))
        .prop_map(apply)
        .boxed()
}

fn tokens(text: &str) -> Vec<String> {
    regex!(r"(?s)[A-Za-z_]+|[0-9]+|.")
        .find_iter(text)
        .map(|token| token.as_str().to_owned())
        .collect()
}
