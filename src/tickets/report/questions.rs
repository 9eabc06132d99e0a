//! The comment that asks the planner's blocking questions.

use super::{MAX_BODY, TicketView};
use crate::sys::markdown::document;
use crate::sys::markdown::{inline, lines_within};

impl TicketView<'_> {
    /// The `❓ CAF-CLARIFY` comment.
    pub fn questions(&self) -> String {
        document([
            "❓ CAF-CLARIFY".to_owned(),
            format!(
                "`{}` needs an answer before any code is written.",
                self.key()
            ),
            self.question_list(),
            self.next_step_once_published().unwrap_or_default(),
        ])
    }

    pub(super) fn question_list(&self) -> String {
        let open = self.requirements.open_questions();
        let items = open
            .iter()
            .map(|question| format!("- **{}** {}", question.id, inline(&question.text, 4000)));
        lines_within(items.collect(), MAX_BODY / 2, "questions")
    }
}
