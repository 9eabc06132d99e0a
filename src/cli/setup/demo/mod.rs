//! `caf demo`: one ticket through the real pipeline, with a script in the place of a model.

mod agent;
mod shop;

use std::path::Path;

use anstream::println;
use anstyle::Style;
use anyhow::Result;

pub use agent::agent;
use shop::{KEY, Shop};

/// Each act is what the reader is told, the command that then runs, and the exit code that the story needs.
const ACTS: [(&str, &[&str], i32); 5] = [
    (
        "The ticket asks for free shipping from 50 euros. The agent plans, writes the code and reports SUCCESS.",
        &["run", KEY, "--ticket", shop::TICKET, "--until", "validate"],
        0,
    ),
    (
        "The code is wrong: it says `-gt 50` for `-ge 50`. caf runs the proofs itself, and AC-2 fails.",
        &["validate"],
        3,
    ),
    (
        "The agent gets the failure and fixes it.",
        &["implement"],
        0,
    ),
    (
        "Now the proofs pass, so caf breaks the new lines. The test tries 10 and 40, and misses a fault at 25.",
        &["validate"],
        3,
    ),
    (
        "The agent gets that fault and adds a test. AC-3 needs a person's eyes, so it stays UNVERIFIED.",
        &["run"],
        0,
    ),
];

/// Plays the demo in `dir`, or in a new temporary folder, and leaves the repository there.
pub fn run(dir: Option<&Path>) -> Result<()> {
    let shop = Shop::create(dir)?;
    let bold = Style::new().bold();
    println!("The agent in this demo is scripted: no model, account or network is used.");
    println!("The rest is real: the git repository, the gates, and the tests that caf runs.");

    for (number, (story, arguments, code)) in (1..).zip(ACTS) {
        println!(
            "\n{bold}{number}. {story}{bold:#}\n\n    $ caf {}",
            arguments.join(" ")
        );
        for line in shop.caf(arguments, code)?.lines() {
            println!("{}", format!("    {line}").trim_end());
        }
    }

    println!(
        "\n{bold}That was the pull request. Everything is in {}{bold:#}\n",
        shop.root().display()
    );
    for (file, what) in [
        ("pull-request.md", "what a maintainer would read"),
        ("requirements.md", "the criteria and their proofs"),
        ("validate-report.md", "what caf ran, and what came of it"),
    ] {
        println!("    .caf/tasks/{KEY}/{file:<20}{what}");
    }
    println!("\n`git log --patch` there shows every step, the wrong code included.");
    println!("In your own repository, start with `caf init`.");
    Ok(())
}
