//! The comment that tells a ticket in Linear or Jira where the work has stopped.

use super::TicketView;
use super::pull_request::counts;
use crate::sys::markdown::document;
use crate::sys::markdown::link;
use crate::tickets::pipeline::{Status, Wait};

const WARNING_BYTES: usize = 4000;

impl TicketView<'_> {
    /// `None` while the work goes on, and for questions, which have their own comment.
    pub fn news(&self) -> Option<String> {
        let first = match (self.state.status(), self.state.waiting_for()) {
            _ if self.is_ready() => "✅ **Ready for review.**".to_owned(),
            (Status::Escalated | Status::Halted, _) => self.notice(),
            (_, Some(Wait::SpecApproval)) => "**The spec is waiting for approval.**".to_owned(),
            _ => return None,
        };
        let pull_request = self
            .state
            .pull_request
            .as_ref()
            .and_then(|pull| link(pull.url.as_deref()?));
        Some(document([
            first,
            if self.is_past_spec_gate() {
                counts(&self.criteria())
            } else {
                String::new()
            },
            self.warning_list(WARNING_BYTES),
            pull_request.map_or(
                format!("The work is on the branch `{}`.", self.key().branch()),
                |link| format!("The pull request: {link}"),
            ),
            self.next_step_once_published().unwrap_or_default(),
        ]))
    }
}
