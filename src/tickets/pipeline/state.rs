//! `orchestration-state.json`: everything that one invocation leaves for the next.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Gate, Id, Inbox, Key, Outcome, Route, Ruling, Rulings, Step};
use crate::judge::warning::{Warning, WarningKind};
use crate::judge::{CommandRun, Mutants, OutsideTest, Validation};

pub const STATE_VERSION: u32 = 1;

/// Anyone may read its [`Fields`]. Only this module can change them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State(pub(super) Fields);

impl std::ops::Deref for State {
    type Target = Fields;

    fn deref(&self) -> &Fields {
        &self.0
    }
}

/// So that a test of a report can make up a state.
#[cfg(test)]
impl std::ops::DerefMut for State {
    fn deref_mut(&mut self) -> &mut Fields {
        &mut self.0
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fields {
    pub version: u32,
    pub ticket: Ticket,
    pub base: Base,
    pub phase: Phase,
    /// The latest verifier's, before routing.
    pub outcome: Option<Outcome>,
    /// One sentence: why the ticket stands where it does.
    pub reason: String,
    /// The spec and code as caf last left them. Any difference is a person's doing.
    pub seen: Observed,
    pub work: Work,
    pub job: Job,
    pub resumes: u32,
    /// How often a person has sent the finished work back with notes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub review_rounds: u32,
    /// By criterion id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub accepted: BTreeMap<String, Acceptance>,
    /// By question id, the answers that came through caf.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answers: BTreeMap<String, GivenAnswer>,
    /// Warnings that outlive a rework, such as an undone write.
    pub warnings: Vec<Warning>,
    pub pull_request: Option<PullRequestLink>,
    #[serde(default)]
    pub inbox: Inbox,
    /// The counts of the mutants whose survivors the implementer was given, which happens once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before_improving: Option<Mutants>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: Vec<Note>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub blind: Option<BlindTests>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unreported: Unreported,
    pub history: Vec<Decision>,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// One thing that a person has asked of the implementer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    /// `N-1` and so on.
    pub id: String,
    pub by: String,
    pub text: String,
    pub amends_spec: bool,
    /// The review gate has passed since it was written.
    pub is_reviewed: bool,
    /// The reviewer's latest.
    pub ruling: Option<Ruling>,
}

/// What the tester wrote. Only a file with a test that shows wrong code joins the branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BlindTests {
    /// The digest of the spec that they were written from.
    pub spec: String,
    /// The agent.
    pub by: String,
    /// By path, the text.
    pub files: BTreeMap<String, String>,
    /// The paths that its last call may not write, until it has been told.
    pub refused: Vec<String>,
    pub is_finished: bool,
    pub run: Option<BlindRun>,
    /// The tests that have shown wrong code.
    pub caught: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlindRun {
    pub on: Revision,
    pub tests: Vec<OutsideTest>,
    pub rulings: Rulings,
}

/// What was granted to calls that broke off with no report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Unreported {
    pub cost_usd: f64,
    pub tokens: u64,
}

/// A person's word for a criterion that caf could not prove.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Acceptance {
    pub by: String,
    pub note: String,
    pub commit: String,
    pub on: Revision,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GivenAnswer {
    pub by: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    pub key: Key,
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub issue: Option<Id>,
    /// The issue's page, if it is in Linear or Jira.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl Ticket {
    /// One that is known only by its spec.
    pub fn titled(key: Key, title: String) -> Self {
        Self {
            key,
            title,
            body: String::new(),
            labels: Vec::new(),
            issue: None,
            url: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub branch: String,
    /// Where the ticket's branch was cut, or last took the base in.
    pub commit: String,
}

spelled!(Status { Running = "running", Waiting = "waiting", Escalated = "escalated", Halted = "halted", Done = "done" });
spelled!(Wait { Clarify = "clarify", SpecApproval = "spec-approval" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    tag = "status",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Phase {
    /// `next` is `open-pr` once every gate has passed.
    Running {
        next: Step,
    },
    Waiting {
        waiting_for: Wait,
        published: bool,
    },
    Escalated(Stop),
    Halted(Stop),
    Done,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub step: Step,
    pub cause: Cause,
    /// The failing report or error, as plain text.
    pub details: String,
    pub published: bool,
}

spelled!(
    /// Why a ticket stopped, as far as resuming needs to know.
    Cause {
        /// The gate's verifier said so, or its reworks ran out.
        Gate = "gate",
        /// An agent crashed or hung on its last attempt.
        AgentFailed = "agent-failed",
        /// Something that no retry cures, such as a missing login. Its resume is free.
        Environment = "environment",
        CostLimit = "cost-limit",
        NothingProved = "nothing-proved",
        /// The reviewer deferred, or gave no verdict.
        NoVerdict = "no-verdict",
        /// A conflict with the base that is left to a person.
        Conflict = "conflict",
    }
);

/// Digests of one spec and one code tree: what evidence belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    pub spec: String,
    pub code: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Observed {
    #[serde(flatten)]
    pub revision: Revision,
    pub spec_status: String,
}

/// The part of the state that a job retry winds back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Work {
    pub reworks: Reworks,
    pub passed: BTreeMap<Gate, Pass>,
    /// How far the running agent step has come, so that an interrupted one carries on.
    pub calls: Calls,
    /// What failed last time, for the next agent.
    pub remarks: Option<String>,
    /// The reviewer's requests, until the reviewer approves.
    pub review_notes: Option<String>,
    /// By question id, the answers that the planner has seen.
    pub seen_answers: BTreeMap<String, String>,
    /// A person has changed the code since the implementer last did.
    pub by_hand: bool,
    /// The spec was adopted with its code already written, so `validate` follows the gate.
    pub adopted_code: bool,
    /// The files in which a merge of the base conflicted, until the code next passes a gate.
    #[serde(default, skip_serializing_if = "is_default")]
    pub conflicts: Vec<String>,
    pub spec_warnings: Vec<Warning>,
    pub checked: Option<Checked>,
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reworks {
    pub spec: u32,
    pub validate: u32,
    pub reviewer: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    #[serde(flatten)]
    pub on: Revision,
    /// The planner's reason, if the gate was skipped.
    pub skipped: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Calls {
    /// How often this step has asked its agent again.
    pub repeats: u32,
    /// The agent has finished, and its work is yet to be verified.
    pub unverified: bool,
    /// What was wrong with its last call.
    pub remarks: Option<String>,
}

/// `checks` that passed while implementing, which `validate` need not repeat in the same checkout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    /// A digest of the code tree, the checkout, the commands and their runs.
    pub digest: String,
    pub commands: Vec<CommandRun>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub on: Revision,
    pub commit: String,
    #[serde(flatten)]
    pub validation: Validation,
}

/// The stretch from a trigger to the next stop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub retries: u32,
    /// A resume past the limit: a person's code is judged, and nothing is reworked.
    pub no_rework: bool,
    /// Where a retry starts. Taken when the first step after the trigger begins.
    pub start: Option<Checkpoint>,
    /// While the implementer tries to catch mutants: what had passed, to which the ticket returns if that goes wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Checkpoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub step: Step,
    /// `restartFrom: step`: it is of no use once the step is over.
    #[serde(default, rename = "endsWithStep", skip_serializing_if = "is_default")]
    pub ends_with_step: bool,
    pub commit: String,
    pub seen: Observed,
    pub work: Work,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PullRequestLink {
    #[serde(rename = "number")]
    pub id: Option<Id>,
    pub url: Option<String>,
    pub draft: bool,
}

/// One line of the ticket's history: a gate's decision or a person's act.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    #[serde(flatten)]
    pub stamp: Stamp,
    pub step: Step,
    pub outcome: Option<Outcome>,
    pub route: Option<Route>,
    pub reason: String,
}

/// When, by whom, on which commit and at what cost something was decided.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stamp {
    pub at: jiff::Timestamp,
    pub by: String,
    pub commit: String,
    pub seconds: f64,
    /// Present if an agent ran.
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub cost_usd: Option<f64>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

impl Decision {
    /// How long these took together. Two decisions on one run share its stamp.
    pub fn seconds(decisions: &[Self]) -> f64 {
        let mut stamps: Vec<_> = decisions.iter().map(|decision| &decision.stamp).collect();
        stamps.dedup_by_key(|stamp| (stamp.at, stamp.seconds));
        stamps.iter().map(|stamp| stamp.seconds).sum()
    }
}

impl State {
    pub fn status(&self) -> Status {
        match self.phase {
            Phase::Running { .. } => Status::Running,
            Phase::Waiting { .. } => Status::Waiting,
            Phase::Escalated(_) => Status::Escalated,
            Phase::Halted(_) => Status::Halted,
            Phase::Done => Status::Done,
        }
    }

    pub fn next(&self) -> Option<Step> {
        match &self.phase {
            Phase::Running { next } => Some(*next),
            Phase::Waiting { published, .. }
            | Phase::Escalated(Stop { published, .. })
            | Phase::Halted(Stop { published, .. }) => (!published).then_some(Step::OpenPr),
            Phase::Done => None,
        }
    }

    pub fn stop(&self) -> Option<&Stop> {
        match &self.phase {
            Phase::Escalated(stop) | Phase::Halted(stop) => Some(stop),
            _ => None,
        }
    }

    pub fn waiting_for(&self) -> Option<Wait> {
        match self.phase {
            Phase::Waiting { waiting_for, .. } => Some(waiting_for),
            _ => None,
        }
    }

    /// Every gate has passed, so the pull request is not a Draft.
    pub fn is_ready(&self) -> bool {
        matches!(
            self.phase,
            Phase::Done | Phase::Running { next: Step::OpenPr }
        )
    }

    /// The gate's pass, if it still holds. The spec gate's does not depend on the code.
    pub fn pass(&self, gate: Gate, present: &Revision) -> Option<&Pass> {
        let holds = |pass: &&Pass| {
            pass.on.spec == present.spec && (gate == Gate::Spec || pass.on.code == present.code)
        };
        self.work.passed.get(&gate).filter(holds)
    }

    /// The latest validation, if it ran on the present spec and code.
    pub fn evidence(&self, present: &Revision) -> Option<&Evidence> {
        self.work
            .evidence
            .as_ref()
            .filter(|evidence| evidence.on == *present)
    }

    /// Everything that a reader of the pull request must be told first.
    pub fn all_warnings(&self, present: &Revision) -> Vec<Warning> {
        let skipped = [(Gate::Validate, "Validation"), (Gate::Reviewer, "Review")]
            .into_iter()
            .filter_map(|(gate, name)| {
                let reason = self.pass(gate, present)?.skipped.as_ref()?;
                Some(Warning::new(
                    WarningKind::GateSkipped,
                    format!("{name} was skipped by the planner: {reason}"),
                ))
            });
        let of_evidence = self
            .evidence(present)
            .into_iter()
            .flat_map(|evidence| &evidence.validation.warnings);
        skipped
            .chain(self.blind_run(present).and_then(BlindRun::warning))
            .chain(
                of_evidence
                    .chain(&self.work.spec_warnings)
                    .chain(&self.warnings)
                    .cloned(),
            )
            .collect()
    }

    /// Stands for the latest result among what is shown.
    pub fn decision_item(&self) -> String {
        format!("decision {}", self.history.len())
    }

    /// The commits to which the ticket may go back, or that its evidence names.
    pub fn commits_in_use(&self) -> impl Iterator<Item = &str> {
        let checkpoints = self
            .job
            .start
            .iter()
            .chain(&self.job.fallback)
            .map(|checkpoint| &checkpoint.commit);
        checkpoints
            .chain(self.work.evidence.iter().map(|evidence| &evidence.commit))
            .map(String::as_str)
    }

    pub fn usages(&self) -> impl Iterator<Item = Usage> {
        self.history
            .iter()
            .filter_map(|decision| decision.stamp.usage)
    }

    /// The sum of the costs that agents reported; `None` if none did.
    pub fn cost_usd(&self) -> Option<f64> {
        let total = self
            .usages()
            .filter_map(|usage| usage.cost_usd)
            .reduce(|sum, cost| sum + cost)?;
        Some((total * 1e6).round() / 1e6)
    }
}
