//! The pull request's title and body.

use super::text::{excerpt, inline, lines_within, plain};
use super::{MAX_BODY, TicketView, document, failures, mutants, spending, table};
use crate::judge::{CriterionResult, CriterionStatus};
use crate::pipeline::{Gate, Phase, Route, Step, Wait};

/// GitHub allows 256 characters, and a forge may put a notice in front.
const MAX_TITLE: usize = 230;
const MAX_SENTENCE: usize = 1000;
const MAX_WARNINGS: usize = 12_000;
const MAX_MUTANTS: usize = 8000;
/// What the table leaves of the body for a log, however many criteria there are.
const MIN_LOG: usize = 4000;
const FIX_REVIEW: &str = "Comment `/caf-fix-review [NOTES]` to have the unresolved review comments worked in.";

impl TicketView<'_> {
    pub fn title(&self) -> String {
        plain(&format!("{}: {}", self.key(), self.state.ticket.title), MAX_TITLE)
    }

    pub fn body(&self) -> String {
        let criteria = self.is_past_spec_gate().then(|| self.criteria());
        let top = [
            self.heading(criteria.as_deref()),
            self.notice(),
            self.warnings(),
            mutants::markdown(self.mutants(), self.state.before_improving.as_ref(), MAX_MUTANTS),
        ];
        let middle = [self.commit_line(), spending::by_step(self.state)];
        let bottom = [
            match self.next_step_once_published() {
                Some(way) => format!("### How to go on\n\n{way}"),
                None if self.hosted && self.state.resumes < self.limits.resumes => FIX_REVIEW.to_owned(),
                None => String::new(),
            },
            self.state.ticket.issue.as_ref().map(|number| format!("Closes #{number}")).unwrap_or_default(),
        ];

        let room = MAX_BODY - top.iter().chain(&bottom).chain(&middle).map(|block| block.len() + 2).sum::<usize>();
        let list = match (&criteria, self.state.waiting_for()) {
            (Some(criteria), _) => table::criteria(criteria, room - MIN_LOG),
            (None, Some(Wait::Clarify)) => self.question_list(),
            (None, _) => String::new(),
        };
        let log = self.log(room - list.len());
        document(top.into_iter().chain([list]).chain(middle).chain([log]).chain(bottom))
    }

    /// Stays true when a change sends the ticket back to the gate, so that the summary is seen to lapse.
    fn is_past_spec_gate(&self) -> bool {
        let state = self.state;
        let passed_once = state.work.passed.contains_key(&Gate::Spec)
            || state.history.iter().any(|past| past.step == Step::Gate && past.route == Some(Route::Proceed));
        passed_once && state.waiting_for().is_none()
    }

    fn heading(&self, criteria: Option<&[CriterionResult]>) -> String {
        match (criteria, self.state.waiting_for()) {
            (Some(criteria), _) => {
                let counts = [CriterionStatus::Pass, CriterionStatus::Fail, CriterionStatus::Unverified]
                    .map(|status| format!("{status}: {}", criteria.iter().filter(|row| row.status == status).count()));
                format!("## AC Summary\n{}", counts.join(" · "))
            }
            (None, Some(Wait::SpecApproval)) => "## Spec waiting for approval".to_owned(),
            (None, Some(Wait::Clarify)) => "## Spec waiting for answers".to_owned(),
            (None, None) => "## The spec has not passed its gate".to_owned(),
        }
    }

    /// Why this is a Draft. The counts alone can look good while a check or the review has failed.
    fn notice(&self) -> String {
        let reason = inline(&self.state.reason, MAX_SENTENCE);
        let why = match &self.state.phase {
            _ if self.is_ready() => return String::new(),
            Phase::Escalated(stop) => format!("Stopped at `{}` and needs a person: {reason}", stop.step),
            Phase::Halted(stop) => format!("Halted at `{}`: {reason}", stop.step),
            Phase::Waiting { .. } => "No agent runs until a person replies.".to_owned(),
            Phase::Done | Phase::Running { next: Step::OpenPr } => "The summary is stale.".to_owned(),
            Phase::Running { next } if self.changed_since_validation().is_some() => {
                format!("The summary is stale, and `{next}` is next: {reason}")
            }
            Phase::Running { next } => format!("`{next}` is next: {reason}"),
        };
        format!("⛔ **Not ready.** {why}")
    }

    fn warnings(&self) -> String {
        let stale = self
            .changed_since_validation()
            .map(|what| format!("The {what} has changed since it was validated, so that evidence no longer counts."));
        let warnings = self.state.all_warnings(self.present);
        let messages = stale.into_iter().chain(warnings.iter().map(|warning| inline(&warning.message, MAX_SENTENCE)));
        lines_within(messages.map(|message| format!("- ⚠️ {message}")).collect(), MAX_WARNINGS, "warnings")
    }

    fn commit_line(&self) -> String {
        let short = |commit: &str| commit.chars().filter(char::is_ascii_alphanumeric).take(12).collect::<String>();
        let commit = match self.state.evidence(self.present) {
            Some(evidence) => format!(
                "Validated at commit {}. PASS means that caf ran the proof itself; UNVERIFIED is yours to check.",
                short(&evidence.commit)
            ),
            None => format!("Describes commit {}, on which no proof has run.", short(self.commit)),
        };
        format!("{commit}{}", self.cost().map(|cost| format!(" Agent cost: {cost}.")).unwrap_or_default())
    }

    fn cost(&self) -> Option<String> {
        let total = self.state.cost_usd()?;
        let amount = spending::dollars(total);
        let unknown = self.state.usages().filter(|usage| usage.cost_usd.is_none()).count();
        Some(match unknown {
            0 => amount,
            1 => format!("{amount}, and one run of unknown cost"),
            _ => format!("{amount}, and {unknown} runs of unknown cost"),
        })
    }

    /// The failing report, or the spec that is to be approved, in at most `limit` bytes.
    fn log(&self, limit: usize) -> String {
        let (heading, language, text) = if self.state.waiting_for() == Some(Wait::SpecApproval) {
            (format!("### `{}`", self.spec_path()), "markdown", self.requirements_text.to_owned())
        } else {
            let details = self.state.stop().map(|stop| stop.details.clone()).filter(|text| !text.trim().is_empty());
            let failed = || Some(failures(&self.state.evidence(self.present)?.validation.commands));
            // The table above has said the rest of a validate report.
            let at_validation = self.state.stop().is_some_and(|stop| stop.step == Step::Validate);
            let text = failed().filter(|text| at_validation && !text.is_empty()).or(details).or_else(failed);
            ("### What went wrong".to_owned(), "text", text.unwrap_or_default())
        };
        if text.is_empty() || self.is_ready() {
            return String::new();
        }
        format!("{heading}\n\n{}", excerpt(language, &text, limit - heading.len()))
    }
}
