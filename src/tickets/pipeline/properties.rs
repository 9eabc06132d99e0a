//! Whole tickets driven through the state machine, with random outcomes and random acts of people.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

use crate::judge::warning::WarningKind;

/// A repository reduced to version numbers, and an independent record of what happened in it.
struct World {
    state: State,
    limits: Limits,
    dice: std::iter::Cycle<std::vec::IntoIter<u8>>,
    spec: u32,
    code: u32,
    versions: u32,
    /// What each gate last let through, as (spec, code).
    passed: BTreeMap<Gate, (u32, u32)>,
    unseen_answer: bool,
    reworks_since_resume: BTreeMap<Gate, u32>,
    retries_in_job: u32,
    paid_resumes: u32,
}

impl World {
    fn new(limits: Limits, dice: Vec<u8>) -> Self {
        let key = Key::parse("T-1").unwrap();
        let ticket = Ticket::titled(key, "A ticket".into());
        let base = Base {
            branch: "main".into(),
            commit: String::new(),
        };
        let mut world = Self {
            state: State::new(ticket, base, Observed::default()),
            limits,
            dice: dice.into_iter().cycle(),
            spec: 0,
            code: 0,
            versions: 0,
            passed: BTreeMap::new(),
            unseen_answer: false,
            reworks_since_resume: BTreeMap::new(),
            retries_in_job: 0,
            paid_resumes: 0,
        };
        world.state.seen = world.now();
        world
    }

    fn roll(&mut self, sides: u8) -> u8 {
        self.dice.next().unwrap() % sides
    }

    fn version(&mut self) -> u32 {
        self.versions += 1;
        self.versions
    }

    fn now(&self) -> Observed {
        Observed {
            revision: Revision {
                spec: self.spec.to_string(),
                code: self.code.to_string(),
            },
            ..Observed::default()
        }
    }

    fn verdict(&mut self) -> Verdict {
        match self.roll(10) {
            0..6 => Verdict::new(Outcome::Pass, "good"),
            6..9 => Verdict::new(Outcome::Rework, "bad"),
            _ => {
                let cause = [Cause::Gate, Cause::NothingProved, Cause::NoVerdict]
                    [usize::from(self.roll(3))];
                Verdict::new(Outcome::Escalate, "unsure").because(cause)
            }
        }
    }

    /// Returns whether the agent left work to verify.
    fn call_agent(&mut self, step: Step) -> bool {
        assert!(
            step == Step::Plan || self.has_passed(Gate::Spec),
            "{step} runs on a spec that did not pass"
        );
        assert!(
            step != Step::Review || self.has_passed(Gate::Validate),
            "review of code that was not validated"
        );
        if self.state.judge_cost(step, self.limits, Stamp::default()) {
            return false;
        }
        match (step, self.roll(4)) {
            (Step::Plan, 1..) => self.spec = self.version(),
            (Step::Implement, 1..) => self.code = self.version(),
            _ => {}
        }
        self.state.keep_work(step, self.now());
        let verdict = match self.roll(20) {
            0 => Verdict::new(Outcome::Fail, "crash").because(Cause::AgentFailed),
            1 => Verdict::new(Outcome::Escalate, "hang").because(Cause::AgentFailed),
            2 => Verdict::new(Outcome::Fail, "no login").because(Cause::Environment),
            _ => Verdict::new(Outcome::Pass, "finished"),
        };

        let stamp = Stamp {
            usage: Some(Usage {
                cost_usd: Some(1.0),
                ..Usage::default()
            }),
            ..Stamp::default()
        };
        let after = self.state.judge_exit(step, verdict, self.limits, stamp);
        if let AfterExit::Retry(commit) = &after {
            (self.spec, self.code, self.passed, self.reworks_since_resume) =
                serde_json::from_str(commit).unwrap();
            self.retries_in_job += 1;
            assert!(self.retries_in_job < self.limits.job_attempts);
        }
        after == AfterExit::Verify
    }

    fn judge(&mut self, gate: Gate) {
        let (verdict, stamp) = (self.verdict(), Stamp::default());
        let (routed, ceiling) = match gate {
            Gate::Spec => (
                self.state
                    .judge_spec(SpecReading::Verdict(verdict), self.limits, stamp)
                    .unwrap(),
                self.limits.spec_reworks,
            ),
            Gate::Validate => (
                self.state.judge(gate, verdict, self.limits, stamp),
                self.limits.validate_reworks,
            ),
            _ => (
                self.state.judge(gate, verdict, self.limits, stamp),
                self.limits.review_reworks,
            ),
        };
        self.passed.remove(&gate);
        match routed {
            Route::Proceed => drop(self.passed.insert(gate, (self.spec, self.code))),
            Route::Rework => {
                let count = self.reworks_since_resume.entry(gate).or_default();
                *count += 1;
                assert!(*count <= ceiling, "{count} reworks at {gate}");
            }
            Route::Halt | Route::Escalate => {}
        }
    }

    fn has_passed(&self, gate: Gate) -> bool {
        self.passed.get(&gate).is_some_and(|&(spec, code)| {
            spec == self.spec && (gate == Gate::Spec || code == self.code)
        })
    }

    fn take(&mut self, step: Step) {
        assert!(self.state.in_turn(step));
        if step != Step::OpenPr && self.state.status() == Status::Running {
            let commit = serde_json::to_string(&(
                self.spec,
                self.code,
                &self.passed,
                &self.reworks_since_resume,
            ));
            self.state.begin(step, &commit.unwrap(), self.limits);
        }
        let mut calls = 0;
        match step {
            Step::Gate if std::mem::take(&mut self.unseen_answer) => {
                self.state
                    .judge_spec(SpecReading::Answered, self.limits, Stamp::default());
            }
            Step::Gate if self.roll(5) == 0 => {
                self.state.judge_spec(
                    SpecReading::Wait(Wait::Clarify),
                    self.limits,
                    Stamp::default(),
                );
            }
            Step::Validate | Step::Review if self.roll(12) == 0 => {
                self.state.skip(step.gate(), "docs only", Stamp::default());
                self.passed.insert(step.gate(), (self.spec, self.code));
                let warnings = self.state.all_warnings(&self.now().revision);
                assert!(
                    warnings
                        .iter()
                        .any(|warning| warning.kind == WarningKind::GateSkipped),
                    "a silent skip"
                );
            }
            Step::Gate | Step::Validate => self.judge(step.gate()),
            Step::OpenPr => self.state.mark_published(),
            Step::Plan | Step::Implement | Step::Review => {
                while self.call_agent(step) {
                    calls += 1;
                    let (verdict, stamp) = (self.verdict(), Stamp::default());
                    let routed = match step {
                        Step::Plan => {
                            self.state
                                .judge_plan(verdict, BTreeMap::new(), self.limits, stamp)
                        }
                        Step::Implement => {
                            self.state.judge_implementation(verdict, self.limits, stamp)
                        }
                        _ if verdict.outcome == Outcome::Rework => {
                            self.state.judge_missing_review(verdict, stamp)
                        }
                        _ => return self.judge(Gate::Reviewer),
                    };
                    if routed != Route::Rework {
                        break;
                    }
                }
            }
        }
        assert!(
            calls
                <= if step == Step::Implement {
                    self.limits.verify_attempts
                } else {
                    2
                }
        );
    }

    /// Takes up to `most` steps, and returns whether none is left.
    fn run(&mut self, most: u32) -> bool {
        self.state.notice(&self.now(), Stamp::default());
        for _ in 0..most {
            let Some(step) = self.state.next() else { break };
            self.take(step);
        }
        if self.state.is_ready() {
            let gates = [Gate::Spec, Gate::Validate, Gate::Reviewer];
            assert!(
                gates.into_iter().all(|gate| self.has_passed(gate)),
                "ready, having passed {:?}",
                self.passed
            );
        }
        self.state.next().is_none()
    }

    fn act(&mut self, act: u8) {
        let (resumes, free) = (
            self.state.resumes,
            self.state
                .stop()
                .is_some_and(|stop| stop.cause == Cause::Environment),
        );
        match act {
            0 => self.spec = self.version(),
            1 | 2 => self.code = self.version(),
            3 | 4 if self.state.takes_verdict() => {
                (self.spec, self.unseen_answer) = (self.version(), act == 3);
                self.state
                    .take_verdict(&self.now(), "answered", Stamp::default());
                assert_eq!(self.state.resumes, resumes, "waiting spent a resume");
            }
            _ => {
                let gates = [
                    Gate::Spec,
                    Gate::Implementation,
                    Gate::Validate,
                    Gate::Reviewer,
                ];
                let from = gates.get(usize::from(self.roll(8))).copied();
                if self
                    .state
                    .resume(&self.now(), from, self.limits, Stamp::default())
                    != Resumed::Armed
                {
                    return;
                }
                self.reworks_since_resume.clear();
                self.paid_resumes += u32::from(!free && !self.state.job.no_rework);
                assert!(
                    self.paid_resumes <= self.limits.resumes
                        && self.state.resumes == self.paid_resumes
                );
            }
        }
        self.retries_in_job = 0;
    }
}

fn limits() -> impl Strategy<Value = Limits> {
    let counts = (0..3u32, 1..4u32, 0..3u32, 0..3u32, 1..4u32, 0..3u32);
    (
        counts,
        any::<bool>(),
        prop::option::weighted(0.2, 1.0..30.0),
    )
        .prop_map(|(counts, restart_at_step, cost_usd)| {
            let (
                spec_reworks,
                verify_attempts,
                validate_reworks,
                review_reworks,
                job_attempts,
                resumes,
            ) = counts;
            Limits {
                spec_reworks,
                verify_attempts,
                validate_reworks,
                review_reworks,
                job_attempts,
                restart_at_step,
                resumes,
                review_rounds: 1,
                tokens: None,
                cost_usd,
            }
        })
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_ticket_stops_within_its_ceilings_and_is_ready_only_past_every_gate(
        limits in limits(),
        dice in prop::collection::vec(any::<u8>(), 1..120),
        acts in prop::collection::vec((0..12u32, 0..9u8), 0..12),
    ) {
        let mut world = World::new(limits, dice);
        for (steps_before, act) in acts {
            world.run(steps_before);
            world.act(act);
        }
        prop_assert!(world.run(200), "still going after 200 steps with nobody there");
        let stored = serde_json::to_string(&world.state).unwrap();
        prop_assert_eq!(serde_json::from_str::<State>(&stored).unwrap(), world.state);
    }
}

#[test]
fn route_is_the_whole_table() {
    let gate = GateSpec { max_rework: 2 };
    for (outcome, count, expected) in [
        (Outcome::Pass, 2, Route::Proceed),
        (Outcome::Rework, 1, Route::Rework),
        (Outcome::Rework, 2, Route::Escalate),
        (Outcome::Fail, 0, Route::Halt),
        (Outcome::Escalate, 0, Route::Escalate),
    ] {
        assert_eq!(
            route(gate, outcome, count),
            expected,
            "{outcome} after {count}"
        );
    }
}
