//! What a command tells its caller.

use anyhow::Result;
use serde::Serialize;

use super::opening::open_ticket::OpenTicket;
use super::steps::syncing::conflicts_with_base;
use crate::judge::warning::Warning;
use crate::judge::{
    CriterionResult, CriterionStatus, FileRow, Mutants, OldTest, OutsideTest, TestRow,
    WithoutChange,
};
use crate::sys::git::Repo;
use crate::sys::process::redact;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::{Gate, Key, Note, Outcome, Ruling, State, Status, Step, Wait};
use crate::tickets::remote::settings::Settings;
use crate::tickets::report::TicketView;
use crate::tickets::spec::{
    REQUIREMENTS, REVIEW_NOTES, Requirements, VERIFY_REPORT, VerifyReport, review_passages, rulings,
};

#[derive(Default)]
pub struct Reply {
    pub summary: Summary,
    pub signal: Signal,
    /// The command to type next.
    pub next_step: Option<String>,
    /// A text that the command was run for, such as a pull request with no forge to show it.
    pub printed: Option<String>,
    /// `printed` has a row for each criterion.
    pub lists_criteria: bool,
    /// Those that the ticket waits for, each after its id.
    pub questions: Vec<String>,
    /// A step is next, and no caf is at work on it in this clone.
    pub is_idle: bool,
    /// What `open-pr` has just said.
    pub published: Option<String>,
    pub state: Option<State>,
}

impl Reply {
    /// For an event that gives caf nothing to do.
    pub fn idle(key: Option<&Key>, reason: &str) -> Self {
        let summary = Summary {
            ticket: key.cloned(),
            branch: key.map(Key::branch),
            reason: reason.to_owned(),
            ..Summary::default()
        };
        Self {
            summary,
            ..Self::default()
        }
    }
}

/// What the exit code should say.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Signal {
    /// The command worked, wherever the ticket stands.
    #[default]
    Fine,
    /// Where the ticket stands.
    ByStatus,
    /// An earlier step is next.
    Back,
    /// Only a person can go on from here.
    Refused,
    /// With no ticket to halt, a step failed.
    Halted,
}

/// The object of `--json`.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// `None` for an event that is about no ticket.
    pub ticket: Option<Key>,
    pub branch: Option<String>,
    pub status: Option<Status>,
    pub next: Option<Step>,
    pub waiting_for: Option<Wait>,
    pub last_failed_gate: Option<Gate>,
    pub outcome: Option<Outcome>,
    pub reason: String,
    pub counters: Counters,
    pub criteria: Vec<Criterion>,
    /// The tests that the change adds, edits or breaks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<TestRow>,
    pub files: Vec<FileRow>,
    pub old_tests: Vec<OldTest>,
    pub mutants: Option<Mutants>,
    /// The tester's, once they have run on the present code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blind_tests: Option<Vec<BlindTest>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    pub warnings: Vec<Warning>,
    pub pull_request: Option<PullRequest>,
    pub cost_usd: Option<f64>,
    /// Only from `event`: whether the steps should run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub armed: Option<bool>,
    /// Only from `event --dry-run`: every ticket that needs a run. A schedule can find several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tickets: Option<Vec<Key>>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counters {
    spec: u32,
    validate: u32,
    reviewer: u32,
    job_retries: u32,
    resumes: u32,
    review_rounds: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Criterion {
    pub id: String,
    pub status: CriterionStatus,
    pub reason: String,
    without_change: Option<WithoutChange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted_by: Option<String>,
}

#[derive(Serialize)]
pub struct BlindTest {
    #[serde(flatten)]
    pub test: OutsideTest,
    pub ruling: Option<Ruling>,
}

#[derive(Serialize)]
pub struct PullRequest {
    pub url: Option<String>,
    pub draft: bool,
    title: String,
    body: String,
}

impl Summary {
    pub fn without_pipeline(key: &Key, reason: String, criteria: &[CriterionResult]) -> Self {
        let row = |result: &CriterionResult| Criterion {
            id: result.id.clone(),
            status: result.status,
            reason: result.reason.clone(),
            without_change: result.without_change,
            accepted_by: None,
        };
        Self {
            ticket: Some(key.clone()),
            branch: Some(key.branch()),
            reason,
            criteria: criteria.iter().map(row).collect(),
            ..Self::default()
        }
    }

    fn of(view: &TicketView) -> Self {
        let state = view.state;
        let (reworks, job_retries, resumes) =
            (state.work.reworks, state.job.retries, state.resumes);
        let mut rest =
            Self::without_pipeline(&state.ticket.key, state.reason.clone(), &view.criteria());
        for row in &mut rest.criteria {
            row.accepted_by = state
                .acceptance(&row.id, view.present)
                .map(|acceptance| acceptance.by.clone());
        }
        let validation = view.validation().cloned().unwrap_or_default();
        Self {
            status: Some(state.status()),
            next: state.next(),
            waiting_for: state.waiting_for(),
            last_failed_gate: state.stop().map(|stop| stop.step.gate()),
            outcome: state.outcome,
            counters: Counters {
                spec: reworks.spec,
                validate: reworks.validate,
                reviewer: reworks.reviewer,
                job_retries,
                resumes,
                review_rounds: state.review_rounds,
            },
            tests: validation.tests,
            files: validation.files,
            old_tests: validation.old_tests,
            mutants: validation.mutants,
            blind_tests: state.blind_run(view.present).map(|run| {
                let ruling = |test| {
                    run.failures()
                        .find(|(_, failed, _)| std::ptr::eq(*failed, test))
                        .and_then(|(.., ruling)| ruling.cloned())
                };
                run.tests
                    .iter()
                    .map(|test| BlindTest {
                        test: test.clone(),
                        ruling: ruling(test),
                    })
                    .collect()
            }),
            notes: state.notes.clone(),
            warnings: view.warnings(),
            pull_request: state.pull_request.as_ref().map(|link| PullRequest {
                url: link.url.clone(),
                draft: link.draft,
                title: redact(&view.title()),
                body: redact(&view.body()),
            }),
            cost_usd: state.cost_usd(),
            ..rest
        }
    }
}

pub fn reply_of(ticket: &OpenTicket, settings: &Settings, signal: Signal) -> Result<Reply> {
    let (summary, next_step) = with_view(ticket, settings, |view| {
        (Summary::of(view), view.next_step(&spec_place(ticket)))
    })?;
    let mut questions = Vec::new();
    if ticket.state.waiting_for() == Some(Wait::Clarify) {
        let spec = ticket.folder.requirements()?;
        questions.extend(
            spec.open_questions()
                .iter()
                .map(|question| format!("{} {}", question.id, question.text)),
        );
    }
    Ok(Reply {
        summary,
        signal,
        next_step,
        questions,
        is_idle: false,
        printed: ticket.printed.clone(),
        lists_criteria: false,
        published: ticket.published.clone(),
        state: Some(ticket.state.clone()),
    })
}

/// As the person can open it from where they are.
fn spec_place(ticket: &OpenTicket) -> String {
    let (file, branch) = (ticket.key.file(REQUIREMENTS), ticket.key.branch());
    let others = ticket.repo.other_checkouts();
    let is_here = |tree: &Repo| std::env::current_dir().is_ok_and(|here| here == tree.root());
    match others
        .iter()
        .chain([ticket.repo])
        .find(|tree| tree.branches.is_on(&branch))
    {
        Some(tree) if is_here(tree) => file,
        Some(tree) => tree.root().join(file).display().to_string(),
        None => format!("{branch}:{file}"),
    }
}

pub fn with_view<T>(
    ticket: &OpenTicket,
    settings: &Settings,
    read: impl FnOnce(&TicketView) -> T,
) -> Result<T> {
    let (text, present) = (
        ticket.folder.text(REQUIREMENTS)?,
        ticket.folder.observe()?.revision,
    );
    let commit = match ticket.state.evidence(&present) {
        Some(evidence) => evidence.commit.clone(),
        None => ticket.folder.last_change()?.to_string(),
    };
    let review = ticket.folder.text(REVIEW_NOTES)?;
    let files_url = settings
        .host
        .commits()
        .map(|commits| commits.files_url(&commit));
    Ok(read(&TicketView {
        state: &ticket.state,
        present: &present,
        limits: Limits::of(&settings.config),
        requirements_text: &text,
        requirements: &Requirements::parse(&text),
        summary: &VerifyReport::parse(&ticket.folder.text(VERIFY_REPORT)?).summary,
        review: &review_passages(&review),
        rulings: &rulings(&review),
        files_url: files_url.as_deref(),
        conflicts: &conflicts_with_base(ticket),
        commit: &commit,
        hosted: ticket.takes_comments(settings),
    }))
}
