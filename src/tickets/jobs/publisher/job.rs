//! The publishing job, and the comments by which it says why there is nothing new.

use anyhow::Result;

use crate::sys::ci::{self, CiRun};
use crate::sys::context::Context;
use crate::sys::error::hint_of;
use crate::sys::git::Oid;
use crate::sys::process::redact;
use crate::tickets::ci::Event;
use crate::tickets::jobs::schedule::{LOST, UNPUBLISHED};
use crate::tickets::jobs::subject::{Label, Subject};
use crate::tickets::opening::rules::current_settings;
use crate::tickets::pipeline::{CommandReply, Id, State};
use crate::tickets::remote::settings::{Settings, Thread};
use crate::tickets::report;
use crate::tickets::steps::publish::tell;

pub struct Job<'a> {
    pub context: &'a Context,
    pub settings: Settings,
    pub subject: Subject,
    pub event: Event,
    pub run: CiRun,
}

fn failure_mark(run: &CiRun) -> String {
    format!("{UNPUBLISHED}{}", run.id)
}

/// Adds nothing if this run has told already.
pub fn tell_tracker_of_failure(context: &Context, issue: &Id, error: &anyhow::Error) -> Option<()> {
    let (settings, run) = (current_settings(context).ok()?, CiRun::this());
    let key = settings
        .issue_key(issue)
        .ok()
        .filter(|_| settings.owns(issue))?;
    let why =
        format!("{error:#}; once that is put right, re-run the job or comment /caf-retry-pipeline");
    let text = report::unpublished(&key, &redact(&why), None, run.url.as_deref());
    tell(
        context,
        &settings,
        &key,
        Some(issue.clone()),
        &failure_mark(&run),
        &text,
    );
    Some(())
}

impl Job<'_> {
    pub fn pushed_tip(&self) -> Option<Oid> {
        self.context
            .repo
            .branches
            .remote_tip(&self.subject.key.branch())
    }

    pub fn tell_of_second_label(&self, state: &State) -> Result<()> {
        let Event::Label { issue, .. } = &self.event else {
            return Ok(());
        };
        match self.subject.label(&self.settings)? {
            Label::Valid { at } | Label::Refused { at, .. }
                if state.inbox.labelled_at.is_none_or(|first| first < at) =>
            {
                let why = format!(
                    "{} has already started, and is {}.",
                    self.subject.key,
                    state.status()
                );
                self.refuse_label(issue, at, &why)
            }
            _ => Ok(()),
        }
    }

    pub fn refuse_label(&self, issue: &Id, at: jiff::Timestamp, why: &str) -> Result<()> {
        let reply = CommandReply {
            acted: false,
            text: format!("Nothing was started. {why}"),
        };
        self.settings.tracker_of(issue)?.comment_once(
            issue,
            &format!("label-{}", at.as_second()),
            &report::reply(&reply),
        )
    }

    pub fn tell_of_lost_runner(&self, thread: &Thread) -> Result<()> {
        let text = report::lost_runner(&self.subject.key, self.run.url.as_deref());
        self.settings.comment_once(
            thread,
            &format!("{LOST}{}-{}", self.run.id, self.run.attempt),
            &text,
        )
    }

    /// The run turns red anyway, so a comment that cannot be posted is only noted.
    pub fn tell_of_failure(&self, error: &anyhow::Error, work: Option<Oid>) {
        let (key, run) = (&self.subject.key, &self.run);
        let branch = key.branch();
        let unpushed = work.filter(|work| {
            self.pushed_tip()
                .is_none_or(|tip| !self.context.repo.commits.contains(tip, *work))
        });
        let recovery = unpushed.map(|work| {
            let folder = format!(".git/caf-{}-{key}", run.id);
            let download = ci::system().bundle_download(key.as_str(), &folder);
            let fetch =
                format!("{download}\ngit fetch origin && git fetch {folder}/*/*.bundle {branch}");
            match self.pushed_tip() {
                Some(_) => format!(
                    "{fetch}\ngit switch {branch} && git merge origin/{branch} && git merge {work}"
                ),
                None => format!("{fetch}\ngit switch --create {branch} {work}"),
            }
        });
        let hint = hint_of(error)
            .filter(|_| unpushed.is_none())
            .map(|hint| format!("; {hint}"))
            .unwrap_or_default();
        let text = report::unpublished(
            key,
            &redact(&format!("{error:#}{hint}")),
            recovery.as_deref(),
            run.url.as_deref(),
        );
        let id = match work.filter(|_| !self.settings.is_polled(self.subject.issue.as_ref())) {
            Some(work) => format!("{UNPUBLISHED}{work}"),
            None => failure_mark(run),
        };
        tell(
            self.context,
            &self.settings,
            key,
            self.subject.issue.clone(),
            &id,
            &text,
        );
    }
}
