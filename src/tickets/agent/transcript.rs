//! A saved transcript, for a person to read.

use super::events::{Entry, event};
use super::programs::PROGRAMS;

/// `agent` is the name in the history, such as `claude (sonnet)`. A line that is no event stays as it is.
///
/// The text is the agent's own, so it may hold control characters.
pub fn readable(agent: &str, transcript: &str) -> String {
    let Some(program) = PROGRAMS
        .iter()
        .find(|program| agent.split(' ').next() == Some(program.name))
    else {
        return transcript.to_owned();
    };
    let (runner, mut all) = ((program.new)(), Vec::new());
    for line in transcript.lines() {
        for entry in event(line).map_or_else(
            || vec![Entry::Said(line.into())],
            |event| runner.entries(&event),
        ) {
            match (all.last_mut(), entry) {
                (Some(Entry::SaidOn(start)), Entry::SaidOn(more)) => start.push_str(&more),
                (Some(last), entry @ Entry::Error(_)) if *last == entry => {}
                (_, entry) => all.push(entry),
            }
        }
    }
    all.iter().map(|entry| entry.shown() + "\n").collect()
}
