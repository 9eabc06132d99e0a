//! What a person types next. These sentences hold nothing but caf's own words, the ticket's key and ids.

use super::TicketView;
use crate::judge::{CriterionResult, CriterionStatus};
use crate::tickets::pipeline::{Cause, Gate, Outcome, Phase, Step, Stop, Wait, Word};

const MOST_NAMED: usize = 20;

/// Where the person types.
#[derive(Clone, Copy)]
enum Place {
    Terminal,
    Comment,
}

impl TicketView<'_> {
    /// A few sentences that name the command to type next in a terminal; `None` when done.
    /// `spec` is where that person finds the spec.
    pub fn next_step(&self, spec: &str) -> Option<String> {
        let publish = (self.state.next() == Some(Step::OpenPr)).then(|| {
            let what = if self.is_ready() {
                "the pull request"
            } else {
                "where the ticket stands"
            };
            format!("Run `caf open-pr {}` to publish {what}.", self.key())
        });
        let sentences = [self.next_step_in_a_terminal(spec), publish, self.log_hint()];
        sentences
            .into_iter()
            .flatten()
            .reduce(|first, then| format!("{first} {then}"))
    }

    /// After a step that ran something and did not pass.
    fn log_hint(&self) -> Option<String> {
        let last = self.state.history.last()?;
        let failed =
            last.step != Step::Gate && last.outcome.is_some_and(|outcome| outcome != Outcome::Pass);
        failed.then(|| format!("`caf log {}` shows what happened.", self.key()))
    }

    /// The same for the reader of a pull request or of the questions.
    pub(super) fn next_step_once_published(&self) -> Option<String> {
        if self.hosted {
            self.next_step_in_a_comment()
        } else {
            self.next_step_in_a_terminal(&self.spec_path())
        }
    }

    fn next_step_in_a_terminal(&self, spec: &str) -> Option<String> {
        let key = self.key();
        Some(match &self.state.phase {
            _ if self.is_ready() && self.conflicts.is_empty() => return None,
            _ if self.is_ready() => {
                format!(
                    "Run `caf sync {key} --run` to merge the base in and go through the gates again."
                )
            }
            Phase::Done | Phase::Running { next: Step::OpenPr } => {
                format!("Run `caf run {key}` to renew the summary.")
            }
            Phase::Running { next } => {
                format!("Run `caf {next} {key}` for the next step, or `caf run {key}` for all.")
            }
            Phase::Waiting {
                waiting_for: Wait::Clarify,
                ..
            } => {
                let (id, others) = self.first_question(" and likewise for the others");
                format!(
                    "Answer with `caf answer {key} {id} \"…\"`{others}, then run `caf run {key}`."
                )
            }
            Phase::Waiting {
                waiting_for: Wait::SpecApproval,
                ..
            } => format!(
                "Read `{spec}`. Run `caf approve {key}` or `caf reject {key} -m \"…\"`, and then `caf run {key}`."
            ),
            Phase::Escalated(stop) | Phase::Halted(stop) => {
                self.after_stop(stop, Place::Terminal, spec)
            }
        })
    }

    fn next_step_in_a_comment(&self) -> Option<String> {
        let key = self.key();
        let run = format!("`caf run {key}`");
        let (comment, local) = match &self.state.phase {
            _ if self.is_ready() && self.conflicts.is_empty() => return None,
            _ if self.is_ready() => (
                "Comment `/caf-sync` to merge the base in and go through the gates again.".to_owned(),
                format!("`caf sync {key} --run`"),
            ),
            Phase::Done | Phase::Running { next: Step::OpenPr } => {
                ("Comment `/caf-retry-pipeline validate` to renew the summary.".to_owned(), run)
            }
            Phase::Running { next } => (format!("Comment `/caf-retry-pipeline` to go on with `{next}`."), run),
            Phase::Waiting { waiting_for: Wait::Clarify, .. } => {
                let (id, others) = self.first_question(", with one such line for each question");
                (
                    format!("Comment `/caf-answer {id}: …`{others}."),
                    format!("`caf answer {key} {id} \"…\"`, then {run}"),
                )
            }
            Phase::Waiting { waiting_for: Wait::SpecApproval, .. } => (
                "Comment `/caf-approve-spec` to start the work, or `/caf-reject-spec NOTES` to have the spec reworked."
                    .to_owned(),
                format!("`caf approve {key}` or `caf reject {key} -m \"…\"`, then {run}"),
            ),
            Phase::Escalated(stop) | Phase::Halted(stop) => {
                let accept = self.to_accept().map(|id| format!("`caf accept {key} {id} -m \"…\"` and then {run}, or "));
                (self.after_stop(stop, Place::Comment, &self.spec_path()), accept.unwrap_or_default() + &self.resume_command())
            }
        };
        Some(format!("{comment} From a terminal: {local}."))
    }

    /// The id of the first open question, and `if_more` unless it is the only one.
    fn first_question<'t>(&self, if_more: &'t str) -> (String, &'t str) {
        let open = self.requirements.open_questions();
        (
            open.first()
                .map_or("Q-n", |question| &question.id)
                .to_owned(),
            if open.len() > 1 { if_more } else { "" },
        )
    }

    /// The criteria whose acceptance would let a ticket go on to review.
    fn to_accept(&self) -> Option<String> {
        self.state
            .stop()
            .filter(|stop| stop.cause == Cause::NothingProved)?;
        let rows = &self.state.evidence(self.present)?.validation.criteria;
        let open = rows
            .iter()
            .filter(|row| self.state.acceptance(&row.id, self.present).is_none());
        let is_plain = |row: &CriterionResult| {
            row.status == CriterionStatus::Unverified && regex!(r"^AC-[\w.]+$").is_match(&row.id)
        };
        rows.iter()
            .all(is_plain)
            .then(|| Vec::from_iter(open.take(MOST_NAMED).map(|row| row.id.as_str())).join(","))
    }

    fn resume_command(&self) -> String {
        format!("`caf resume {} --run`", self.key())
    }

    fn after_stop(&self, stop: &Stop, place: Place, spec: &str) -> String {
        let branch = self.key().branch();
        let (first_word, command, commit, setting_is) = match place {
            Place::Terminal => ("Run", self.resume_command(), "Commit", ""),
            Place::Comment => (
                "Comment",
                "`/caf-retry-pipeline`".to_owned(),
                "Push",
                " on the base branch",
            ),
        };
        let sync = match place {
            Place::Terminal => format!("`caf sync {} --run`", self.key()),
            Place::Comment => "`/caf-sync`".to_owned(),
        };
        let has_code = stop.step.gate() != Gate::Spec;
        let left = self.limits.resumes.saturating_sub(self.state.resumes);
        let count = format!(
            "({left} {} left)",
            if left == 1 { "resume" } else { "resumes" }
        );
        let retry = format!("{first_word} {command} {count}");
        let then = format!("then {} {command}", first_word.to_lowercase());
        let not_started =
            "If a proof only could not start, put that right and resume from the `validate` gate.";
        let by_hand = match (self.to_accept(), place) {
            (None, _) => {
                "Or check the criteria by hand and mark the pull request ready.".to_owned()
            }
            (Some(ids), Place::Terminal) => {
                format!(
                    "Check the criteria yourself and run `caf accept {0} {ids} -m \"…\"`; `caf run {0}` then goes on to review.",
                    self.key()
                )
            }
            (Some(ids), Place::Comment) => format!(
                "Check the criteria yourself and comment `/caf-accept {ids} NOTE`; the ticket then goes on to review."
            ),
        };
        let raise = format!("raise `orchestration.maxOrchestrationRetries`{setting_is}");

        let ceiling = self
            .state
            .spent_ceiling(self.limits)
            .map_or("orchestration.maxCostUsd", |(key, _)| key);
        let is_test_in_doubt = self
            .state
            .blind_run(self.present)
            .is_some_and(|run| run.ruled(Word::NeedsHuman).next().is_some());
        match (stop.cause, left) {
            (Cause::Environment, _) => format!(
                "Put the cause right, {then}. This resume is free. A fix on the base, in caf.yaml too, must be pushed, and reaches `{branch}` by {sync}."
            ),
            (Cause::CostLimit, 0) => {
                format!("No resumes are left. Raise `{ceiling}`, {raise}, {then}.")
            }
            (Cause::CostLimit, _) => {
                format!("Raise `{ceiling}`{setting_is}, {then} {count}.")
            }
            (Cause::NothingProved, 0) if self.to_accept().is_some() => by_hand,
            (Cause::NothingProved, _) if self.to_accept().is_some() => {
                format!(
                    "{by_hand} Or have the planner add proofs: {} {command} {count}. {not_started}",
                    first_word.to_lowercase()
                )
            }
            (Cause::Conflict, _) => {
                let work = if self.state.work.conflicts.is_empty() {
                    "a merge of the base"
                } else {
                    "those files without their conflict markers"
                };
                format!("{commit} {work} on `{branch}`, {then}. That resume is free.")
            }
            (Cause::NothingProved, 0) => {
                format!(
                    "No resumes are left. {}, {raise}, {then}. {by_hand}",
                    add_proof(spec)
                )
            }
            (Cause::NothingProved, _) => {
                format!(
                    "{}, or leave that to the planner, {then} {count}. {not_started} {by_hand}",
                    add_proof(spec)
                )
            }
            (_, 0) if has_code => format!(
                "No resumes are left. {commit} a fix on `{branch}`, {then} to validate and review it with no rework."
            ),
            (_, 0) => format!("No resumes are left. Correct `{spec}`, {raise}, {then}."),
            (Cause::AgentFailed, _) => format!("{retry} to try the step again."),
            (Cause::NoVerdict, _) if is_test_in_doubt => format!(
                "Decide whether the code or the tester's test is right. Say so with `caf resume {} -m \"…\" --run` {count}, or mark the pull request ready if the code is.",
                self.key()
            ),
            (Cause::NoVerdict, _) => {
                format!(
                    "{retry} to ask the reviewer again. Or review it yourself and mark the pull request ready."
                )
            }
            (Cause::Gate, _) if has_code => format!(
                "{retry} to let the implementer try again, or first {} your own fix on `{branch}`.",
                commit.to_lowercase()
            ),
            (Cause::Gate, _) => {
                format!("{retry} to let the planner try again, or first correct `{spec}`.")
            }
        }
    }
}

fn add_proof(spec: &str) -> String {
    format!(
        "Give a criterion in `{spec}` a proof, such as `Verify: automated test PATH` or `Verify: command: COMMAND`"
    )
}
