//! The pull request's title and body.

use super::edits::with_edits;
use super::files::VALIDATE_HEADING;
use super::{MAX_BODY, TicketView, spending, table};
use crate::judge::wording::commands::failures;
use crate::judge::wording::{files, mutants};
use crate::judge::{CriterionResult, CriterionStatus};
use crate::sys::markdown::document;
use crate::sys::markdown::{excerpt, inline, lines_within, link, plain};
use crate::sys::process::redact;
use crate::tickets::pipeline::{Gate, Phase, Route, Step, Wait};

/// GitHub allows 256 characters, and a forge may put a notice in front.
const MAX_TITLE: usize = 230;
const MAX_SENTENCE: usize = 1000;
/// Each try at a body that fits has this much of the room of the one before.
const SHRINKING: f64 = 0.7;
const LEAST_ROOM: usize = 3000;
const FIX_REVIEW: &str = "Comment `/caf-fix-review [NOTES]` to have the unresolved review comments worked in, or `/caf-fix-ci` if CI fails.";

pub(super) fn counts(criteria: &[CriterionResult]) -> String {
    let count = |status| {
        format!(
            "{status}: {}",
            criteria.iter().filter(|row| row.status == status).count()
        )
    };
    [
        CriterionStatus::Pass,
        CriterionStatus::Fail,
        CriterionStatus::Unverified,
    ]
    .map(count)
    .join(" · ")
}

impl TicketView<'_> {
    pub fn title(&self) -> String {
        plain(
            &format!("{}: {}", self.key(), self.state.ticket.title),
            MAX_TITLE,
        )
    }

    /// For the commit's status, which GitHub limits to 140 characters.
    pub fn status_line(&self) -> String {
        let standing = match &self.state.phase {
            _ if self.is_ready() => "Every gate passed".to_owned(),
            Phase::Escalated(stop) | Phase::Halted(stop) => format!("Stopped at {}", stop.step),
            Phase::Waiting { .. } => return "The spec waits for a person".to_owned(),
            Phase::Running { .. } | Phase::Done => return "The gates have yet to pass".to_owned(),
        };
        format!(
            "{standing}. {} · warnings: {}",
            counts(&self.criteria()),
            self.warnings().len()
        )
    }

    /// caf's own text.
    pub fn body(&self) -> String {
        self.fitted(str::to_owned)
    }

    /// The same with what people have written into the `present` body.
    pub fn body_after(&self, present: &str) -> String {
        self.fitted(|own| with_edits(own, present))
    }

    /// Only caf's own text gives way to the forge's limit.
    fn fitted(&self, complete: impl Fn(&str) -> String) -> String {
        let mut room = MAX_BODY;
        loop {
            let body = complete(&redact(&self.body_within(room)));
            if body.len() <= MAX_BODY || room < LEAST_ROOM {
                return body;
            }
            room = (room as f64 * SHRINKING) as usize;
        }
    }

    fn body_within(&self, limit: usize) -> String {
        let criteria = self.is_past_spec_gate().then(|| self.criteria());
        let way_on = self
            .next_step_once_published()
            .map(|way| format!("**How to go on:** {way}"));
        let top = [
            self.heading(criteria.as_deref()),
            self.notice(),
            way_on.unwrap_or_default(),
            self.warning_list(limit / 5),
        ];
        let mutants = mutants::markdown(
            self.mutants(),
            self.state.before_improving.as_ref(),
            limit / 8,
        );
        let share = limit / 16;
        let mut account = match criteria {
            Some(_) => [
                self.what_changed(share),
                self.files(share),
                self.questions_and_assumptions(share),
                self.reviewers_notes(share),
                self.checks(share),
                self.versions(share),
            ],
            None => Default::default(),
        };
        let tested = match criteria {
            Some(_) => [
                self.assertions(limit / 8),
                self.blind_tests(limit / 4),
                self.peoples_notes(limit / 8),
            ],
            None => Default::default(),
        };
        let objections = if self.is_stopped_by_reviewer() {
            std::mem::take(&mut account[3])
        } else {
            String::new()
        };
        let has_quotes = account
            .iter()
            .chain(&tested)
            .chain([&objections])
            .any(|section| section.contains("\n> "));
        let legend = if has_quotes {
            "\nQuoted text is an agent's or the spec's word, which caf has not checked."
        } else {
            ""
        };
        let commit = self.commit_line() + legend;
        let may_review =
            self.hosted && self.is_ready() && self.state.review_rounds < self.limits.review_rounds;
        let bottom = [
            spending::by_step(self.state),
            if may_review {
                FIX_REVIEW.to_owned()
            } else {
                String::new()
            },
            self.issue_line(),
        ];

        let fixed = top
            .iter()
            .chain(&account)
            .chain(&tested)
            .chain(&bottom)
            .chain([&mutants, &objections, &commit]);
        let room = limit.saturating_sub(fixed.map(|block| block.len() + 2).sum());
        let list = match (&criteria, self.state.waiting_for()) {
            // A log gets some room, however many criteria there are.
            (Some(criteria), _) => {
                table::criteria(&self.rows(criteria), room.saturating_sub(share))
            }
            (None, Some(Wait::Clarify)) => self.question_list(),
            (None, _) => String::new(),
        };
        let cause = if objections.is_empty() {
            self.log(room.saturating_sub(list.len()))
        } else {
            objections
        };
        let heading = if cause.is_empty() || criteria.is_none() {
            ""
        } else {
            "### Criteria"
        };
        document(
            top.into_iter()
                .chain([cause, heading.into(), mutants, list, commit])
                .chain(tested)
                .chain(account)
                .chain(bottom),
        )
    }

    fn rows<'r>(&'r self, criteria: &'r [CriterionResult]) -> Vec<table::Row<'r>> {
        let rows = criteria.iter().map(|result| table::Row {
            result,
            urls: self
                .quotes(&result.id)
                .iter()
                .filter_map(|quote| self.url_of(quote))
                .collect(),
            doubt: self.doubt(&result.id),
        });
        rows.collect()
    }

    fn files(&self, limit: usize) -> String {
        let table = self
            .validation()
            .map(|found| files::markdown(&found.files, &found.old_tests, limit));
        table
            .filter(|table| !table.is_empty())
            .map(|table| format!("### What the tests reach\n\n{table}"))
            .unwrap_or_default()
    }

    fn issue_line(&self) -> String {
        let ticket = &self.state.ticket;
        match (&ticket.issue, ticket.url.as_deref().and_then(link)) {
            (None, _) => String::new(),
            (Some(key), Some(page)) => format!("Closes {key} ({page})"),
            (Some(key), None) if key.is_in_tracker() => format!("Closes {key}"),
            (Some(number), None) => format!("Closes #{number}"),
        }
    }

    /// Stays true when a change sends the ticket back to the gate, so that the summary is seen to lapse.
    pub(super) fn is_past_spec_gate(&self) -> bool {
        let state = self.state;
        let passed_once = state.work.passed.contains_key(&Gate::Spec)
            || state
                .history
                .iter()
                .any(|past| past.step == Step::Gate && past.route == Some(Route::Proceed));
        passed_once && state.waiting_for().is_none()
    }

    fn heading(&self, criteria: Option<&[CriterionResult]>) -> String {
        match (criteria, self.state.waiting_for()) {
            (Some(criteria), _) => format!("## AC Summary\n{}", counts(criteria)),
            (None, Some(Wait::SpecApproval)) => "## Spec waiting for approval".to_owned(),
            (None, Some(Wait::Clarify)) => "## Spec waiting for answers".to_owned(),
            (None, None) => "## The spec has not passed its gate".to_owned(),
        }
    }

    /// Why this is a Draft. The counts alone can look good while a check or the review has failed.
    pub(super) fn notice(&self) -> String {
        let reason = inline(&self.state.reason, MAX_SENTENCE);
        let why = match &self.state.phase {
            _ if self.is_ready() => return String::new(),
            Phase::Escalated(stop) => {
                format!("Stopped at `{}` and needs a person: {reason}", stop.step)
            }
            Phase::Halted(stop) => format!("Halted at `{}`: {reason}", stop.step),
            Phase::Waiting { .. } => "No agent runs until a person replies.".to_owned(),
            Phase::Done | Phase::Running { next: Step::OpenPr } => {
                "The summary is stale.".to_owned()
            }
            Phase::Running { next } if self.changed_since_validation().is_some() => {
                format!("The summary is stale, and `{next}` is next: {reason}")
            }
            Phase::Running { next } => format!("`{next}` is next: {reason}"),
        };
        format!("⛔ **Not ready.** {why}")
    }

    pub(super) fn warning_list(&self, limit: usize) -> String {
        let stale = self.changed_since_validation().map(|what| {
            format!(
                "The {what} has changed since it was validated, so that evidence no longer counts."
            )
        });
        let warnings = self.warnings();
        let messages = stale.into_iter().chain(
            warnings
                .iter()
                .map(|warning| inline(&warning.message, MAX_SENTENCE)),
        );
        lines_within(
            messages.map(|message| format!("- ⚠️ {message}")).collect(),
            limit,
            "warnings",
        )
    }

    fn commit_line(&self) -> String {
        let short = |commit: &str| {
            commit
                .chars()
                .filter(char::is_ascii_alphanumeric)
                .take(12)
                .collect::<String>()
        };
        let commit = match self.state.evidence(self.present) {
            Some(evidence) => format!(
                "Validated at commit {}. PASS means that caf ran the proof itself; UNVERIFIED is yours to check.",
                short(&evidence.commit)
            ),
            None => format!(
                "Describes commit {}, on which no proof has run.",
                short(self.commit)
            ),
        };
        format!(
            "{commit}{}",
            self.cost()
                .map(|cost| format!(" Agent cost: {cost}."))
                .unwrap_or_default()
        )
    }

    fn cost(&self) -> Option<String> {
        let total = self.state.cost_usd()?;
        let amount = spending::dollars(total);
        let unknown = self
            .state
            .usages()
            .filter(|usage| usage.cost_usd.is_none())
            .count();
        Some(match unknown {
            0 => amount,
            1 => format!("{amount}, and one run of unknown cost"),
            _ => format!("{amount}, and {unknown} runs of unknown cost"),
        })
    }

    /// The failing report, or the spec that is to be approved, in at most `limit` bytes.
    fn log(&self, limit: usize) -> String {
        let (heading, language, text) = if self.state.waiting_for() == Some(Wait::SpecApproval) {
            (
                format!("### `{}`", self.spec_path()),
                "markdown",
                self.requirements_text.to_owned(),
            )
        } else {
            let details = self
                .state
                .stop()
                .map(|stop| stop.details.clone())
                .filter(|text| !text.trim().is_empty());
            let failed = || {
                Some(failures(
                    &self.state.evidence(self.present)?.validation.commands,
                ))
            };
            // The table says the rest of a validate report.
            let at_validation = self
                .state
                .stop()
                .is_some_and(|stop| stop.step == Step::Validate);
            let is_report = |text: &String| at_validation && text.starts_with(VALIDATE_HEADING);
            let text = failed()
                .filter(|_| details.as_ref().is_none_or(is_report))
                .or(details);
            (
                "### What went wrong".to_owned(),
                "text",
                text.unwrap_or_default(),
            )
        };
        if text.is_empty() || self.is_ready() {
            return String::new();
        }
        format!(
            "{heading}\n\n{}",
            excerpt(language, &text, limit.saturating_sub(heading.len()))
        )
    }
}
