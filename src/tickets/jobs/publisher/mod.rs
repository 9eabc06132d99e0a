//! `open-pr --bundle`: publishes what another job did, without checking it out or believing more of it than it must.

mod job;

use std::path::Path;

use anyhow::{Context as _, Result, bail};

use super::schedule::{NONE_IS_DUE, due_tickets};
use super::subject::{Label, event_of_this_run, issue_in, subject_named, subject_of, with_history};
use super::waking::{has_missed_a_push, unsaved};
use crate::sys::ci::CiRun;
use crate::sys::context::Context;
use crate::sys::error::{WithHint, hinted};
use crate::sys::git::{Oid, bundle};
use crate::sys::text::list;
use crate::tickets::ci::Event;
use crate::tickets::opening::base::base_branch;
use crate::tickets::opening::lookup::{named_key, unknown_ticket};
use crate::tickets::opening::migration::state_at;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::opening::recovery::take_over;
use crate::tickets::opening::rewritten::require_no_rewrite;
use crate::tickets::opening::rules::current_settings;
use crate::tickets::opening::sync::{Fetch, fetch, join_remote};
use crate::tickets::people::conversation::commands::{Posted, unanswered};
use crate::tickets::people::conversation::replies::send_reply;
use crate::tickets::pipeline::{
    Base, Cause, CommandReply, Id, Key, Outcome, Position, State, Status, Step, Verdict,
};
use crate::tickets::remote::settings::{Settings, Thread};
use crate::tickets::steps::calling::write_limit::is_guarded;
use crate::tickets::steps::publish::{DraftState, publish};
use crate::tickets::summary::{Reply, Signal, reply_of};
use job::Job;

/// A push can lose a race with a person's.
const ATTEMPTS: usize = 3;

pub fn publish_bundle(context: &Context, named: Option<&str>, bundle: &Path) -> Result<Reply> {
    let settings = current_settings(context)?;
    let event = match event_of_this_run(&settings, named)? {
        Some(Event::Schedule) => match due_tickets(context, &settings)?.first() {
            Some(first) => Some(Event::Named(first.key.to_string())),
            None => return Ok(Reply::idle(None, NONE_IS_DUE)),
        },
        event => event,
    };
    let polled = if let Some(Event::Named(name)) = &event {
        issue_in(&settings, name)
    } else {
        None
    };
    let published = publish_for(context, settings, event, named, bundle);
    // Until the tracker has word of a failure, each schedule would start the same work again.
    if let (Err(error), Some(issue)) = (&published, polled.filter(|_| bundle.exists())) {
        job::tell_tracker_of_failure(context, &issue, error);
    }
    published
}

fn publish_for(
    context: &Context,
    settings: Settings,
    event: Option<Event>,
    named: Option<&str>,
    bundle: &Path,
) -> Result<Reply> {
    // A workflow of the user's own may be started by any event, and name the ticket itself.
    let telling = event
        .as_ref()
        .filter(|event| named.is_none() || **event != Event::Other);
    let of_event = telling
        .map(|event| subject_of(context, &settings, event))
        .transpose()?;
    let subject = match (of_event, named.map(Key::parse).transpose()?) {
        (Some(Err(why)), _) if bundle.exists() => {
            return Ok(Reply::idle(
                None,
                &format!("{why} The job's work stays in the bundle."),
            ));
        }
        (Some(Err(why)), _) => return Ok(Reply::idle(None, why)),
        (Some(Ok(subject)), Some(key))
            if subject.key != key && !matches!(event, Some(Event::Named(_))) =>
        {
            return Err(hinted(
                format!("the event is about {}, not {key}", subject.key),
                "leave KEY out",
            ));
        }
        (Some(Ok(subject)), _) => subject,
        (None, _) => subject_named(context, &settings, named_key(context, named)?)?,
    };
    settings.require_tokens(subject.issue.as_ref())?;
    let _lock = take_over(context)?;
    let context = with_history(context, &settings, &subject.key)?;
    let job = Job {
        context: &context,
        settings,
        subject,
        event: event.unwrap_or(Event::Other),
        run: CiRun::this(),
    };
    job.carry_out(bundle)
}

impl Job<'_> {
    fn carry_out(&self, bundle: &Path) -> Result<Reply> {
        let (repo, key) = (&self.context.repo, &self.subject.key);
        if !bundle.exists() {
            return self.without_work();
        }
        let work = bundle::read(repo, bundle, &key.branch())
            .context("the bundle cannot be used")
            .hint("run the agent job again");
        let work = work.inspect_err(|error| self.tell_of_failure(error, None))?;
        let mut attempt = 1;
        loop {
            let before = self.pushed_tip();
            let published = match before.is_some_and(|pushed| repo.commits.contains(pushed, work)) {
                true => self.refresh(false),
                false => self.with_work(work),
            };
            let Err(error) = published else {
                return published;
            };
            let known = self.pushed_tip();
            fetch(self.context, &self.settings, key, Fetch::Always);
            if self.pushed_tip() == known || attempt == ATTEMPTS {
                self.tell_of_failure(&error, Some(work));
                return Err(error);
            }
            attempt += 1;
        }
    }

    /// The ticket as the remote has it.
    fn pushed(&self) -> Result<Option<(Oid, State)>> {
        let Some(tip) = self.pushed_tip() else {
            return Ok(None);
        };
        Ok(state_at(self.context, tip, &self.subject.key)?.map(|state| (tip, state)))
    }

    fn with_work(&self, work: Oid) -> Result<Reply> {
        let (repo, key) = (&self.context.repo, &self.subject.key);
        let pushed = self.pushed()?.map(|(_, state)| state);
        let mut state = state_at(self.context, work, key)?
            .with_context(|| format!("the bundle has no state for {key}"))?;
        let base = pushed.as_ref().map_or_else(
            || base_branch(self.context, &self.settings),
            |state| Ok(state.base.branch.clone()),
        )?;
        if state.base.branch != base
            || state.ticket.issue != self.subject.issue.clone().or(self.unnamed_issue(&state))
        {
            bail!("the bundle's state names another base branch or issue than {key} has");
        }
        state.link_pull_request(pushed.and_then(|state| state.pull_request.clone()));
        let (mut ticket, settings) = unsaved(self.context, work, state)?;
        self.refuse_forbidden_writes(&ticket, &settings, work)?;

        ticket.catch_up()?;
        if let Some(step) = ticket.state.next().filter(|step| *step != Step::OpenPr) {
            let reason =
                format!("The job was cancelled, timed out or failed before `{step}` was done");
            let log = self
                .run
                .url
                .as_ref()
                .map(|url| format!("The job's log: {url}"))
                .unwrap_or_default();
            let verdict = Verdict::new(Outcome::Fail, reason)
                .with_details(log)
                .because(Cause::Environment);
            let stamp = ticket.stamp("caf");
            ticket.state.judge_final(step, verdict, stamp);
        }
        ticket.commit("note how the job ended")?;
        if let Some(pushed) = self
            .pushed_tip()
            .filter(|pushed| !repo.commits.contains(work, *pushed))
        {
            require_no_rewrite(self.context, key, ticket.folder.head)?;
            let joined = join_remote(self.context, key, ticket.folder.head, pushed)?;
            let state = state_at(self.context, joined, key)?
                .context("the remote has removed the ticket's state")?;
            ticket.reload(joined, state)?;
            let went_back = ticket.catch_up()?.is_some();
            ticket.state.carry_on(went_back);
        }
        publish(&mut ticket, &settings, DraftState::Follows)?;
        self.tell_of_second_label(&ticket.state)?;
        reply_of(&ticket, &settings, Signal::ByStatus)
    }

    /// With no event and nothing pushed, the bundle may name the issue that gives its key.
    fn unnamed_issue(&self, state: &State) -> Option<Id> {
        let gives_key = |issue: &Id| {
            self.settings
                .issue_key(issue)
                .is_ok_and(|key| key == self.subject.key)
        };
        state.ticket.issue.clone().filter(gives_key)
    }

    fn refuse_forbidden_writes(
        &self,
        ticket: &OpenTicket,
        settings: &Settings,
        work: Oid,
    ) -> Result<()> {
        let (repo, Base { branch, .. }) = (ticket.repo, &ticket.state.base);
        let trusted: Vec<_> = [self.pushed_tip(), repo.branches.remote_tip(branch)]
            .into_iter()
            .flatten()
            .collect();
        let own_folder = format!("{}/", ticket.key.dir());
        let written = bundle::written_since(repo, work, &trusted)?.into_iter();
        match &written
            .filter(|path| {
                is_guarded(ticket.context, settings, path) && !path.starts_with(&own_folder)
            })
            .collect::<Vec<_>>()[..]
        {
            [] => Ok(()),
            paths => Err(hinted(
                format!(
                    "the bundle's commits change what no agent may: {}",
                    list(paths)
                ),
                "read the job's log and those commits before you use any of them",
            )),
        }
    }

    fn without_work(&self) -> Result<Reply> {
        let (key, Some(issue), None) = (&self.subject.key, &self.subject.issue, self.pushed()?)
        else {
            return self.refresh(true);
        };
        let label = self.subject.label(&self.settings)?;
        let why = match label {
            Label::Valid { .. } => {
                self.tell_of_lost_runner(&Thread::Issue(issue.clone()))?;
                return Ok(Reply::idle(Some(key), "The agent job left no work."));
            }
            Label::Refused { at, why } => {
                self.refuse_label(issue, at, &why)?;
                why
            }
            Label::Absent => {
                format!(
                    "This issue has no ticket under way. {}",
                    self.subject.way_to_start(&self.settings)
                )
            }
        };
        let conversation = Posted::all_on(&self.settings, Thread::Issue(issue.clone()))?;
        let reply = CommandReply {
            acted: false,
            text: format!("Nothing was done. {why}"),
        };
        unanswered(&conversation)
            .try_for_each(|order| send_reply(&self.settings, order.posted, &reply))?;
        Ok(Reply::idle(Some(key), &why))
    }

    /// Publishes the remote's branch as it is.
    fn refresh(&self, bundle_is_missing: bool) -> Result<Reply> {
        let (tip, state) = self
            .pushed()?
            .ok_or_else(|| unknown_ticket(self.context, &self.subject.key))?;
        let (mut ticket, settings) = unsaved(self.context, tip, state)?;
        if ticket.state.status() != Status::Done {
            ticket.catch_up()?;
        }
        let pushed_to_finished = matches!(self.event, Event::Push(_))
            && ticket.folder.observe()? != ticket.state.seen
            && ticket.state.is_ready();
        let draft = if ticket.state.next() == Some(Step::OpenPr)
            || pushed_to_finished
            || has_missed_a_push(&ticket, &settings)?
        {
            DraftState::Follows
        } else {
            DraftState::Stays
        };
        let pending = publish(&mut ticket, &settings, draft)?;
        if let Event::Command { thread, comment } = &self.event
            && bundle_is_missing
            && pending.is_some_and(|first| match (first, comment) {
                (Position::Comment(first), Some(comment)) => first <= *comment,
                (first, comment) => matches!(first, Position::Review(_)) && comment.is_none(),
            })
        {
            let on = if self.subject.issue.as_ref() == Some(thread) {
                Thread::Issue
            } else {
                Thread::PullRequest
            };
            self.tell_of_lost_runner(&on(thread.clone()))?;
        }
        let is_polled =
            |position| matches!(position, Position::Tracker(_)) || !settings.host.starts_runs();
        let pull_request = ticket
            .state
            .pull_request
            .as_ref()
            .and_then(|link| link.id.clone());
        let issue = self.subject.issue.clone().map(Thread::Issue);
        if let (Event::Named(_), Some(thread)) =
            (&self.event, issue.or(pull_request.map(Thread::PullRequest)))
            && bundle_is_missing
            && pending.is_some_and(is_polled)
        {
            self.tell_of_lost_runner(&thread)?;
        }
        self.tell_of_second_label(&ticket.state)?;
        reply_of(&ticket, &settings, Signal::ByStatus)
    }
}
