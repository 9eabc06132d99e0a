//! The ceilings on what a ticket's agents may spend.

use super::{Cause, Limits, Outcome, Stamp, State, Step, Verdict};

impl State {
    fn spent_usd(&self) -> f64 {
        ((self.cost_usd().unwrap_or_default() + self.unreported.cost_usd) * 1e6).round() / 1e6
    }

    fn spent_tokens(&self) -> u64 {
        let counts = self
            .usages()
            .flat_map(|usage| [usage.input_tokens, usage.output_tokens]);
        counts
            .flatten()
            .fold(self.unreported.tokens, u64::saturating_add)
    }

    /// What the next call is granted.
    pub fn usd_left(&self, limits: Limits) -> Option<f64> {
        limits
            .cost_usd
            .map(|limit| (limit - self.spent_usd()).max(0.0))
    }

    /// A call that broke off with no report may have spent all that it was granted.
    pub fn charge_unreported(&mut self, limits: Limits) {
        self.0.unreported.cost_usd += self.usd_left(limits).unwrap_or_default();
        self.0.unreported.tokens += limits
            .tokens
            .unwrap_or_default()
            .saturating_sub(self.spent_tokens());
    }

    /// The key of the ceiling that has been reached, and a sentence that says so.
    pub fn spent_ceiling(&self, limits: Limits) -> Option<(&'static str, String)> {
        let (cost, tokens) = (self.spent_usd(), self.spent_tokens());
        let used_up = |key, limit| {
            format!(
                "A call that reported nothing counts as having spent the rest of {key}, {limit}"
            )
        };
        let (of_cost, of_tokens) = ("orchestration.maxCostUsd", "orchestration.maxTokens");
        Some(match (limits.cost_usd, limits.tokens) {
            (Some(limit), _) if cost > limit => (
                of_cost,
                format!("The cost, ${cost}, has passed {of_cost}, ${limit}"),
            ),
            (_, Some(limit)) if tokens > limit => (
                of_tokens,
                format!("The agents' {tokens} tokens have passed {of_tokens}, {limit}"),
            ),
            (Some(limit), _) if self.unreported.cost_usd > 0.0 && limit - cost < 1e-6 => {
                (of_cost, used_up(of_cost, format!("${limit}")))
            }
            (_, Some(limit)) if self.unreported.tokens > 0 && tokens == limit => {
                (of_tokens, used_up(of_tokens, limit.to_string()))
            }
            _ => return None,
        })
    }

    /// Why no agent may be called.
    pub(super) fn over_budget(&self, limits: Limits) -> Option<String> {
        self.spent_ceiling(limits)
            .map(|(key, _)| format!("The agents have used up {key}; raise it to go on."))
    }

    /// Escalates, and says so, if a ceiling has been reached.
    pub fn judge_cost(&mut self, step: Step, limits: Limits, stamp: Stamp) -> bool {
        let Some((_, reason)) = self.spent_ceiling(limits) else {
            return false;
        };
        self.judge_final(
            step,
            Verdict::new(Outcome::Escalate, reason).because(Cause::CostLimit),
            stamp,
        );
        true
    }
}
