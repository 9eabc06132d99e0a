//! The tester's tests. They belong to one spec, and their results to one spec and one code tree.

use std::collections::BTreeMap;

use super::{
    BlindRun, BlindTests, Calls, GateSpec, Outcome, Revision, Route, Ruling, Rulings, Stamp, State,
    Step, Verdict, Word,
};
use crate::judge::warning::{Warning, WarningKind};
use crate::judge::{CriterionStatus, OutsideTest, quotes};
use crate::sys::text::list;

impl BlindTests {
    pub fn text_of(&self, test: &OutsideTest) -> &str {
        quotes::text_of(
            &test.named(),
            self.files.get(&test.path).map_or("", |text| text),
        )
    }
}

impl BlindRun {
    /// Each with its id, and the reviewer's ruling if there is one.
    pub fn failures(&self) -> impl Iterator<Item = (String, &OutsideTest, Option<&Ruling>)> {
        let failed = self
            .tests
            .iter()
            .filter(|test| test.status == CriterionStatus::Fail);
        failed.zip(1..).map(|(test, number)| {
            let id = format!("BT-{number}");
            let ruling = self.rulings.get(&id);
            (id, test, ruling)
        })
    }

    pub fn ruled(&self, word: Word) -> impl Iterator<Item = &OutsideTest> {
        self.failures()
            .filter_map(move |(_, test, ruling)| (ruling?.word == word).then_some(test))
    }

    pub(super) fn warning(&self) -> Option<Warning> {
        let failed = Vec::from_iter(
            self.failures()
                .map(|(_, test, _)| format!("`{}`", test.title())),
        );
        let message = || {
            format!(
                "The change fails what an agent that never saw it wrote from the spec: {}.",
                list(&failed)
            )
        };
        (!failed.is_empty()).then(|| Warning::new(WarningKind::BlindTestFails, message()))
    }
}

impl State {
    /// Those for the present spec, finished or not.
    pub fn blind_tests(&self, present: &Revision) -> Option<&BlindTests> {
        self.blind
            .as_ref()
            .filter(|tests| tests.spec == present.spec)
    }

    pub fn blind_run(&self, present: &Revision) -> Option<&BlindRun> {
        self.blind
            .as_ref()?
            .run
            .as_ref()
            .filter(|run| run.on == *present)
    }

    /// `files` are all that the tester has written, and `refused` what it may not.
    pub fn keep_blind_tests(
        &mut self,
        by: String,
        files: BTreeMap<String, String>,
        refused: Vec<String>,
    ) {
        self.0.blind = Some(BlindTests {
            spec: self.seen.revision.spec.clone(),
            by,
            files,
            refused,
            is_finished: false,
            run: None,
            caught: self
                .0
                .blind
                .take()
                .map(|earlier| earlier.caught)
                .unwrap_or_default(),
        });
    }

    /// The tester is asked once more if all that it wrote was refused. The review goes on whatever comes of that.
    pub fn judge_tester(&mut self, stamp: Stamp) {
        let (files, refused) = match &mut self.0.blind {
            Some(tests) => (tests.files.len(), std::mem::take(&mut tests.refused)),
            None => Default::default(),
        };
        let verdict = match (files, &refused[..]) {
            (0, []) => Verdict::new(Outcome::Pass, "The tester wrote no test"),
            (0, _) => Verdict::new(Outcome::Rework, "The tester wrote no new test file")
                .with_details(format!("These writes were dropped, since none is a test in a new file with a free name: {}", list(&refused))),
            _ => Verdict::new(Outcome::Pass, "The tester wrote its tests"),
        };
        match self.judge_call(Step::Review, GateSpec { max_rework: 1 }, &verdict, stamp) {
            Route::Rework => return,
            Route::Proceed => {}
            Route::Halt | Route::Escalate => {
                self.amend(Route::Proceed, "the review goes on without one")
            }
        }
        self.0.work.calls = Calls::default();
        self.0
            .blind
            .iter_mut()
            .for_each(|tests| tests.is_finished = true);
    }

    pub fn keep_blind_run(&mut self, tests: Vec<OutsideTest>) {
        if let Some(blind) = &mut self.0.blind {
            blind.run = Some(BlindRun {
                on: self.0.seen.revision.clone(),
                tests,
                rulings: Rulings::new(),
            });
        }
    }

    /// Keeps what the reviewer has said of failed tests and of notes.
    pub fn keep_rulings(&mut self, rulings: &Rulings) {
        self.rule_on_notes(rulings);
        let Some(BlindTests {
            run: Some(run),
            caught,
            ..
        }) = &mut self.0.blind
        else {
            return;
        };
        if run.on == self.0.seen.revision {
            run.rulings = run
                .failures()
                .filter_map(|(id, ..)| Some((id.clone(), rulings.get(&id)?.clone())))
                .collect();
            caught.extend(run.ruled(Word::CodeWrong).map(OutsideTest::title));
        }
    }
}
