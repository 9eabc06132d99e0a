//! Measures caf against its targets, by the method of docs/figures.md. `cargo bench -- WORD` picks by name.

#[allow(
    clippy::disallowed_methods,
    dead_code,
    unused_imports,
    reason = "it is the tests', and only part is used"
)]
#[path = "../../tests/caf/support/mod.rs"]
mod support;

mod commands;
mod growth;
mod isolation;
mod measure;
mod memory;
mod replay;

use measure::Row;

type Benchmark = fn() -> Vec<Row>;

/// `memory` is first, since a child's peak starts from that of this process.
const BENCHMARKS: [(&str, Benchmark); 15] = [
    ("memory", memory::floods),
    ("memory-file", memory::output_file),
    ("replay", replay::commits),
    ("status", commands::status),
    ("steps-small", || commands::steps(100, 1.0, 250.0)),
    ("steps-large", || commands::steps(100_000, 3.0, 0.0)),
    ("validate", commands::validate),
    ("mutant", commands::mutant),
    ("sandbox-suite", isolation::suite),
    ("sandbox-start", isolation::start),
    ("once", commands::once),
    ("growth-criteria", growth::criteria),
    ("growth-files", growth::changed_files),
    ("growth-tickets", growth::tickets),
    ("growth-comments", growth::comments),
];

fn main() {
    let words: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let is_wanted = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    let wanted: Vec<_> = BENCHMARKS
        .into_iter()
        .filter(|(name, _)| is_wanted(name))
        .collect();
    assert!(
        !wanted.is_empty(),
        "the benchmarks are {:?}",
        BENCHMARKS.map(|(name, _)| name)
    );
    println!("| Work | Measured | Target | Result |\n|---|---|---|---|");
    for Row {
        work,
        measured,
        target,
        met,
    } in wanted.into_iter().flat_map(|(_, benchmark)| benchmark())
    {
        println!(
            "| {work} | {measured} | {target} | {} |",
            if met { "met" } else { "**missed**" }
        );
    }
}
