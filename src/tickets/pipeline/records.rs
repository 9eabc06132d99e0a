//! What the state keeps besides decisions: warnings, checks that passed, and what people were shown and told.

use super::{
    Checked, CommandReply, GivenAnswer, Id, Position, PullRequestLink, State, TrackerReading,
};
use crate::judge::warning::Warning;

impl State {
    /// Adds a warning that outlives a rework, and returns whether it is new.
    pub fn warn(&mut self, warning: &Warning) -> bool {
        let is_new = !self.0.warnings.contains(warning);
        self.0.warnings.extend(is_new.then(|| warning.clone()));
        is_new
    }

    /// What a skipped validation left with the ticket was about earlier code.
    pub fn forget_audit(&mut self) {
        self.0
            .warnings
            .retain(|warning| !warning.kind.is_of_audit());
    }

    pub fn keep_spec_warnings(&mut self, warnings: Vec<Warning>) {
        self.0.work.spec_warnings = warnings;
    }

    pub fn keep_checks(&mut self, checked: Option<Checked>) {
        self.0.work.checked = checked;
    }

    pub fn keep_answer(&mut self, id: String, answer: GivenAnswer) {
        self.0.answers.insert(id, answer);
    }

    /// The summaries of reviews up to `position` have reached the implementer.
    pub fn mark_reviews_passed_on(&mut self, position: u64) {
        self.0.inbox.reviews_passed_on = position;
    }

    /// For the round that has just begun.
    pub fn keep_ci_logs(&mut self, logs: String) {
        self.0.inbox.red_code = Some(self.seen.revision.code.clone());
        self.0.work.remarks = Some(logs);
    }

    pub fn count_left_out(&mut self, comments: usize) {
        self.0.inbox.left_out = comments;
    }

    pub fn keep_reading(&mut self, reading: Option<TrackerReading>) {
        self.0.inbox.reading = reading;
    }

    pub fn link_pull_request(&mut self, link: Option<PullRequestLink>) {
        self.0.pull_request = link;
    }

    pub fn keep_replies(&mut self, replies: Vec<(Id, CommandReply)>) {
        self.0.inbox.replies.extend(replies);
    }

    pub fn mark_shown(&mut self, items: Vec<String>, written: &[Position]) {
        self.0.inbox.show(&items, written);
    }

    pub fn mark_labelled(&mut self, at: jiff::Timestamp) {
        self.0.inbox.labelled_at = Some(at);
    }

    /// Says whether the next event is to go on with the ticket, and returns what was said before.
    pub fn carry_on(&mut self, wanted: bool) -> bool {
        std::mem::replace(&mut self.0.inbox.carry_on, wanted)
    }
}
