//! What agents have cost. What an agent did not report is unknown, and never zero.

use crate::sys::markdown::folded;
use crate::tickets::pipeline::{STAGES, State, Usage};

const UNKNOWN: &str = "unknown";

/// The usage of some agent runs.
#[derive(Clone, Default)]
pub struct Spending(Vec<Usage>);

impl FromIterator<Usage> for Spending {
    fn from_iter<I: IntoIterator<Item = Usage>>(usages: I) -> Self {
        Self(usages.into_iter().collect())
    }
}

impl Spending {
    /// `$0.42`, `$0.42+?` or `unknown`; empty if no agent ran.
    pub fn cost(&self) -> String {
        self.total(|usage| usage.cost_usd, dollars)
    }

    /// Input and output tokens, such as `12k / 850`.
    pub fn tokens(&self) -> String {
        let total =
            |part: fn(&Usage) -> Option<u64>| self.total(|usage| Some(part(usage)? as f64), count);
        match (
            total(|usage| usage.input_tokens),
            total(|usage| usage.output_tokens),
        ) {
            (input, output) if input == output && (input.is_empty() || input == UNKNOWN) => input,
            (input, output) => format!("{input} / {output}"),
        }
    }

    fn total(&self, part: impl Fn(&Usage) -> Option<f64>, shown: fn(f64) -> String) -> String {
        let known: Vec<_> = self.0.iter().filter_map(part).collect();
        match known.len() {
            _ if self.0.is_empty() => String::new(),
            0 => UNKNOWN.to_owned(),
            reported if reported < self.0.len() => format!("{}+?", shown(known.iter().sum())),
            _ => shown(known.iter().sum()),
        }
    }
}

pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.01 {
        format!("${amount:.4}")
    } else {
        format!("${amount:.2}")
    }
}

fn count(tokens: f64) -> String {
    match tokens {
        ..1e3 => format!("{tokens}"),
        ..9_950.0 => format!("{:.1}k", tokens / 1e3),
        ..999_500.0 => format!("{:.0}k", tokens / 1e3),
        _ => format!("{:.1}M", tokens / 1e6),
    }
}

/// A collapsed table with a row for each agent's step. Empty if no agent reported anything.
pub fn by_step(state: &State) -> String {
    if state.usages().all(|usage| usage == Usage::default()) {
        return String::new();
    }
    let row = |step| {
        let of_step = state
            .history
            .iter()
            .filter(|decision| decision.step == step);
        let spent: Spending = of_step
            .filter_map(|decision| decision.stamp.usage)
            .collect();
        (!spent.0.is_empty()).then(|| {
            format!(
                "| {step} | {} | {} | {} |\n",
                spent.0.len(),
                spent.cost(),
                spent.tokens()
            )
        })
    };
    let rows: String = STAGES
        .iter()
        .map(|stage| stage.step)
        .filter_map(row)
        .collect();
    folded(
        "Cost by step",
        &format!(
            "| Step | Runs | Cost | Tokens in / out |\n|---|--:|--:|--:|\n{}",
            rows.trim_end()
        ),
    )
}
