//! Follows one call's output, line by line.

use super::events::{Entry, event};
use super::runner::{AgentExit, Report, Runner};
use crate::sys::process::{Ending, Stream};

const KEPT_BYTES: usize = 16 << 10;
/// Any other cost is unknown: it would refund the budget, or overflow the total.
const CREDIBLE_USD: std::ops::Range<f64> = 0.0..1e9;

pub struct Listener {
    prints_events: bool,
    runner: Box<dyn Runner>,
    /// The agent's last message or error.
    said: String,
    /// The output that is no event.
    other_output: String,
    futile: Option<AgentExit>,
}

impl Listener {
    pub fn new(runner: Box<dyn Runner>, prints_events: bool) -> Self {
        Self {
            prints_events,
            runner,
            said: String::new(),
            other_output: String::new(),
            futile: None,
        }
    }

    /// Says what the line shows the agent doing.
    pub fn read_line(&mut self, stream: Stream, line: &str) -> Vec<String> {
        if !self.prints_events {
            return vec![line.into()];
        }
        self.futile = self
            .futile
            .take()
            .or_else(|| self.runner.futile_retry(line));
        let Some(event) = event(line).filter(|_| stream == Stream::Stdout) else {
            if self.other_output.len() < KEPT_BYTES {
                self.other_output.extend([line, "\n"]);
            }
            return Vec::new();
        };
        let actions = self
            .runner
            .entries(&event)
            .into_iter()
            .filter_map(|entry| self.action(entry))
            .collect();
        self.runner.read(event);
        actions
    }

    fn action(&mut self, entry: Entry) -> Option<String> {
        match entry {
            Entry::Said(text) | Entry::Error(text) => {
                self.said = text;
                self.said.trim().lines().next().map(Into::into)
            }
            Entry::SaidOn(more) if self.said.len() < KEPT_BYTES => {
                self.said.push_str(&more);
                None
            }
            Entry::Tool(call) => {
                self.said.clear();
                Some(call)
            }
            _ => None,
        }
    }

    /// The program has met a fault that its own retries cannot cure.
    pub fn has_given_up(&self) -> bool {
        self.futile.is_some()
    }

    pub fn report(&self, ending: Ending) -> Report {
        let mut report = self.runner.report(ending, &self.other_output);
        report.usage.cost_usd = report
            .usage
            .cost_usd
            .filter(|cost| CREDIBLE_USD.contains(cost));
        Report {
            failure: self.futile.clone().or(report.failure),
            ..report
        }
    }

    /// The output for a person to read, where the raw output is not.
    pub fn last_words(&self) -> Option<String> {
        self.prints_events.then(|| {
            format!("{}\n{}", self.said, self.other_output)
                .trim()
                .to_owned()
        })
    }
}

#[cfg(test)]
mod tests;
