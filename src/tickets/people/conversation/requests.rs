//! What people with write access ask for in their reviews. Anyone can review a public pull request, and the
//! implementer would do as it is told.

use anyhow::Result;

use crate::sys::process::redact;
use crate::tickets::pipeline::State;
use crate::tickets::pipeline::{Id, Position};
use crate::tickets::remote::host::ReviewComment;
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::SlashCommand;

pub struct Requests {
    /// Those that the implementer has not been given. A summary that holds a command speaks through that.
    summaries: Vec<(String, String)>,
    unresolved: Vec<ReviewComment>,
    pub last_review: u64,
}

impl Requests {
    pub fn read(state: &State, settings: &Settings, pull_request: &Id) -> Result<Self> {
        let (host, passed_on) = (&settings.host, state.inbox.reviews_passed_on);
        let writes =
            |author: &Option<String>| author.as_ref().is_some_and(|author| host.can_write(author));
        let mut unresolved = host.unresolved_review_comments(pull_request)?;
        unresolved.retain(|remark| writes(&remark.author));
        let (mut summaries, mut last_review) = (Vec::new(), passed_on);
        for review in host.review_summaries(pull_request)? {
            let Position::Review(position) = review.position else {
                continue;
            };
            last_review = last_review.max(position);
            if position > passed_on
                && !review.by_bot
                && SlashCommand::in_review(&review.body).is_none()
                && writes(&review.author)
            {
                summaries.push((review.author.unwrap_or_default(), review.body));
            }
        }
        Ok(Self {
            summaries,
            unresolved,
            last_review,
        })
    }

    pub fn count(&self) -> usize {
        self.summaries.len() + self.unresolved.len()
    }

    /// Each as (who, text), with the command's own `notes` first.
    pub fn with_notes(&self, by: &str, notes: &str) -> Vec<(String, String)> {
        let mut all = vec![(by.to_owned(), notes.to_owned())];
        all.extend(self.summaries.iter().cloned());
        for ReviewComment {
            author,
            path,
            line,
            body,
        } in &self.unresolved
        {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            all.push((
                author.clone().unwrap_or_default(),
                format!("{path}{line}: {}", body.trim()),
            ));
        }
        all.retain(|(_, text)| !text.trim().is_empty());
        all.into_iter()
            .map(|(by, text)| (by, redact(&text.trim().replace("\r\n", "\n"))))
            .collect()
    }
}
