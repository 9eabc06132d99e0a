//! The comments by which the publishing job says why there is nothing new.

use anyhow::Result;

use super::Job;
use crate::commands::ci::subject::Label;
use crate::error::hint_of;
use crate::forge::Alarm;
use crate::git::Oid;
use crate::pipeline::{CommandReply, State};
use crate::process::redact;
use crate::report;

impl Job<'_> {
    pub(super) fn tell_of_second_label(&self, state: &State) -> Result<()> {
        let Alarm::Label { issue, .. } = self.alarm else { return Ok(()) };
        match self.subject.label(&self.settings)? {
            Label::Valid { at } | Label::Refused { at, .. }
                if state.inbox.labelled_at.is_none_or(|first| first < at) =>
            {
                let why = format!("{} has already started, and is {}.", self.subject.key, state.status());
                self.refuse_label(issue, at, &why)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn refuse_label(&self, issue: u64, at: jiff::Timestamp, why: &str) -> Result<()> {
        let reply = CommandReply { acted: false, text: format!("Nothing was started. {why}") };
        self.forge().comment_once(issue, &format!("label-{}", at.as_second()), &report::reply(&reply))
    }

    pub(super) fn tell_of_lost_runner(&self, thread: u64) -> Result<()> {
        let text = report::lost_runner(&self.subject.key, self.run.url.as_deref());
        self.forge().comment_once(thread, &format!("lost-{}-{}", self.run.id, self.run.attempt), &text)
    }

    /// The run turns red anyway, so a comment that cannot be posted is only noted.
    pub(super) fn tell_of_failure(&self, error: &anyhow::Error, work: Option<Oid>) {
        let (key, run) = (&self.subject.key, &self.run);
        let branch = key.branch();
        let unpushed =
            work.filter(|work| self.pushed_tip().is_none_or(|tip| !self.context.repo.commits.contains(tip, *work)));
        let recovery = unpushed.map(|work| {
            let fetch = format!(
                "gh run download {} --name caf-bundle --dir .git/caf-bundle-{0}\n\
                 git fetch origin && git fetch .git/caf-bundle-{0}/*.bundle {branch}",
                run.id
            );
            match self.pushed_tip() {
                Some(_) => format!("{fetch}\ngit switch {branch} && git merge origin/{branch} && git merge {work}"),
                None => format!("{fetch}\ngit switch --create {branch} {work}"),
            }
        });
        let hint = hint_of(error).filter(|_| unpushed.is_none()).map(|hint| format!("; {hint}")).unwrap_or_default();
        let text =
            report::unpublished(key, &redact(&format!("{error:#}{hint}")), recovery.as_deref(), run.url.as_deref());
        let id = format!("unpublished-{}", work.map_or(run.id.clone(), |work| work.to_string()));
        self.context.tell(&self.settings, key, self.subject.issue, &id, &text);
    }
}
