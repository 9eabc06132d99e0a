//! What people have asked of the implementer, and what became of each note. No retry winds them back.

use super::{
    Gate, GateSpec, Note, Outcome, Route, Rulings, Stamp, State, Step, Verdict, Word, route,
};
use crate::sys::text::list;

/// A note sends the ticket to the planner only once.
const AMENDMENTS: GateSpec = GateSpec { max_rework: 1 };

impl Note {
    pub fn is_met(&self) -> bool {
        self.ruling
            .as_ref()
            .is_some_and(|ruling| ruling.word == Word::Met)
    }
}

impl State {
    /// Those that the implementer is given: no review has passed since, or the last one found them not met.
    pub fn open_notes(&self) -> impl Iterator<Item = &Note> {
        self.notes
            .iter()
            .filter(|note| !note.is_reviewed || (note.ruling.is_some() && !note.is_met()))
    }

    pub fn has_open_note(&self, text: &str) -> bool {
        self.notes
            .iter()
            .any(|note| !note.is_reviewed && note.text == text)
    }

    pub(super) fn add_note(&mut self, by: &str, text: &str) {
        if self.has_open_note(text) {
            return;
        }
        let earlier = self
            .0
            .notes
            .iter_mut()
            .find(|note| note.text == text && !note.is_met());
        match earlier {
            Some(note) => (note.is_reviewed, note.ruling) = (false, None),
            None => self.0.notes.push(Note {
                id: format!("N-{}", self.notes.len() + 1),
                by: by.to_owned(),
                text: text.to_owned(),
                amends_spec: false,
                is_reviewed: false,
                ruling: None,
            }),
        }
    }

    pub(super) fn rule_on_notes(&mut self, rulings: &Rulings) {
        let open = Vec::from_iter(self.open_notes().map(|note| note.id.clone()));
        for note in self
            .0
            .notes
            .iter_mut()
            .filter(|note| open.contains(&note.id))
        {
            if let Some(ruling) = rulings.get(&note.id) {
                note.ruling = Some(ruling.clone());
            }
        }
    }

    /// Sends the ticket to the planner if an agent has found that a note changes what is wanted. Says whether it did.
    pub fn amend_spec(&mut self, step: Step, rulings: &Rulings, stamp: Stamp) -> bool {
        let mut ids = Vec::new();
        for note in self.open_notes().filter(|_| !self.job.no_rework) {
            let is_asked = rulings
                .get(&note.id)
                .is_some_and(|ruling| ruling.word == Word::ChangesSpec);
            if is_asked
                && route(AMENDMENTS, Outcome::Rework, note.amends_spec.into()) == Route::Rework
            {
                ids.push(note.id.clone());
            }
        }
        if ids.is_empty() {
            return false;
        }
        for note in self
            .0
            .notes
            .iter_mut()
            .filter(|note| ids.contains(&note.id))
        {
            (note.amends_spec, note.ruling) = (true, None);
        }
        let reason = format!(
            "The planner amends the spec, since what is wanted changes with {}",
            list(&ids)
        );
        self.record(
            step,
            &Verdict::new(Outcome::Rework, reason),
            Route::Rework,
            stamp,
        );
        self.new_job();
        self.withdraw_passes(Gate::Spec);
        self.0.work.remarks = None;
        self.go_to(Step::Plan);
        true
    }
}
