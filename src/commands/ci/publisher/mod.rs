//! `open-pr --bundle`: publishes what another job did, without checking it out or believing more of it than it must.

mod notices;

use std::path::Path;

use anyhow::{Context as _, Result, bail};

use super::subject::{Label, Subject};
use crate::commands::context::Context;
use crate::commands::conversation::commands::{Posted, unanswered};
use crate::commands::conversation::replies::send_reply;
use crate::commands::open_pr::DraftState;
use crate::commands::opening::locate::Fetch;
use crate::commands::session::Session;
use crate::commands::settings::Settings;
use crate::commands::summary::{Reply, Signal};
use crate::error::{WithHint, hinted};
use crate::forge::{Alarm, CiRun, Forge};
use crate::git::{Oid, bundle};
use crate::pipeline::verifiers::Verdict;
use crate::pipeline::{Base, Cause, CommandReply, Key, Outcome, State, Status, Step};
use crate::text::list;

/// A push can lose a race with a person's.
const ATTEMPTS: usize = 3;

pub fn publish_bundle(context: &Context, named: Option<&str>, bundle: &Path) -> Result<Reply> {
    let (settings, alarm) = (context.settings()?, Alarm::of_this_run()?);
    // A workflow of the user's own may be started by any event, and name the ticket itself.
    let telling = alarm.as_ref().filter(|alarm| named.is_none() || **alarm != Alarm::Other);
    let of_event = telling.map(|alarm| context.subject(&settings, alarm)).transpose()?;
    let subject = match (of_event, named.map(Key::parse).transpose()?) {
        (Some(Err(why)), _) if bundle.exists() => {
            return Ok(Reply::idle(None, &format!("{why} The job's work stays in the bundle.")));
        }
        (Some(Err(why)), _) => return Ok(Reply::idle(None, why)),
        (Some(Ok(subject)), Some(key)) if subject.key != key => {
            return Err(hinted(format!("the event is about {}, not {key}", subject.key), "leave KEY out"));
        }
        (Some(Ok(subject)), _) => subject,
        (None, _) => context.subject_named(&settings, context.key(named)?)?,
    };
    settings.forge.require_token()?;
    let _lock = context.take_over()?;
    let context = context.with_history(&settings, &subject.key)?;
    let job = Job { context: &context, settings, subject, alarm: alarm.unwrap_or(Alarm::Other), run: CiRun::this() };
    job.publish(bundle)
}

struct Job<'a> {
    context: &'a Context,
    settings: Settings,
    subject: Subject,
    alarm: Alarm,
    run: CiRun,
}

impl Job<'_> {
    fn publish(&self, bundle: &Path) -> Result<Reply> {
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
            let Err(error) = published else { return published };
            let known = self.pushed_tip();
            self.context.fetch(&self.settings, key, Fetch::Always);
            if self.pushed_tip() == known || attempt == ATTEMPTS {
                self.tell_of_failure(&error, Some(work));
                return Err(error);
            }
            attempt += 1;
        }
    }

    fn forge(&self) -> &dyn Forge {
        self.settings.forge.as_ref()
    }

    fn pushed_tip(&self) -> Option<Oid> {
        self.context.repo.branches.remote_tip(&self.subject.key.branch())
    }

    /// The ticket as the remote has it.
    fn pushed(&self) -> Result<Option<(Oid, State)>> {
        let Some(tip) = self.pushed_tip() else { return Ok(None) };
        Ok(self.context.state_at(tip, &self.subject.key)?.map(|state| (tip, state)))
    }

    fn session(&self, tip: Oid, state: State) -> Result<Session<'_>> {
        let mut session = Session::new(self.context, self.context.settings_of_base(&state.base)?, tip, state)?;
        session.checks_out = false;
        Ok(session)
    }

    fn with_work(&self, work: Oid) -> Result<Reply> {
        let (repo, key) = (&self.context.repo, &self.subject.key);
        let pushed = self.pushed()?.map(|(_, state)| state);
        let mut state =
            self.context.state_at(work, key)?.with_context(|| format!("the bundle has no state for {key}"))?;
        let base = pushed
            .as_ref()
            .map_or_else(|| self.context.base_branch(&self.settings), |state| Ok(state.base.branch.clone()))?;
        if state.base.branch != base || state.ticket.issue != self.subject.issue.or(self.unnamed_issue(&state)) {
            bail!("the bundle's state names another base branch or issue than {key} has");
        }
        state.pull_request = pushed.and_then(|state| state.pull_request);
        let mut session = self.session(work, state)?;
        self.refuse_forbidden_writes(&session, work)?;

        session.catch_up()?;
        if let Some(step) = session.state.next().filter(|step| *step != Step::OpenPr) {
            let reason = format!("The job was cancelled, timed out or failed before `{step}` was done");
            let log = self.run.url.as_ref().map(|url| format!("The job's log: {url}")).unwrap_or_default();
            let verdict = Verdict::new(Outcome::Fail, reason).with_details(log).because(Cause::Environment);
            let stamp = session.stamp("caf");
            session.state.judge_final(step, verdict, stamp);
        }
        session.commit("note how the job ended")?;
        if let Some(pushed) = self.pushed_tip().filter(|pushed| !repo.commits.contains(work, *pushed)) {
            let joined = self.context.join(key, session.head, pushed)?;
            let state = self.context.state_at(joined, key)?.context("the remote has removed the ticket's state")?;
            session.reload(joined, state)?;
            session.state.inbox.carry_on = session.catch_up()?.is_some();
        }
        session.publish(DraftState::Follows)?;
        self.tell_of_second_label(&session.state)?;
        session.reply(Signal::Standing)
    }

    /// With no event and nothing pushed, the bundle may name the issue that gives its key.
    fn unnamed_issue(&self, state: &State) -> Option<u64> {
        let gives_key = |issue: &u64| self.settings.issue_key(*issue).is_ok_and(|key| key == self.subject.key);
        state.ticket.issue.filter(gives_key)
    }

    fn refuse_forbidden_writes(&self, session: &Session, work: Oid) -> Result<()> {
        let (repo, Base { branch, .. }) = (session.repo, &session.state.base);
        let trusted: Vec<_> = [self.pushed_tip(), repo.branches.remote_tip(branch)].into_iter().flatten().collect();
        let own_folder = format!("{}/", session.key.dir());
        let written = bundle::written_since(repo, work, &trusted)?.into_iter();
        match &written.filter(|path| session.is_guarded(path) && !path.starts_with(&own_folder)).collect::<Vec<_>>()[..]
        {
            [] => Ok(()),
            paths => Err(hinted(
                format!("the bundle's commits change what no agent may: {}", list(paths)),
                "read the job's log and those commits before you use any of them",
            )),
        }
    }

    fn without_work(&self) -> Result<Reply> {
        let (key, Some(issue), None) = (&self.subject.key, self.subject.issue, self.pushed()?) else {
            return self.refresh(true);
        };
        let label = self.subject.label(&self.settings)?;
        let why = match label {
            Label::Valid { .. } => {
                self.tell_of_lost_runner(issue)?;
                return Ok(Reply::idle(Some(key), "The agent job left no work."));
            }
            Label::Refused { at, why } => {
                self.refuse_label(issue, at, &why)?;
                why
            }
            Label::Absent => format!(
                "This issue has no ticket under way. Putting the label {} on it starts one.",
                self.settings.config.forge.ready_label
            ),
        };
        let comments = self.forge().comments(issue)?.into_iter();
        let conversation: Vec<_> = comments.map(|comment| Posted { thread: issue, comment }).collect();
        let reply = CommandReply { acted: false, text: format!("Nothing was done. {why}") };
        unanswered(&conversation).try_for_each(|order| send_reply(self.forge(), order.posted, &reply))?;
        Ok(Reply::idle(Some(key), &why))
    }

    /// Publishes the remote's branch as it is.
    fn refresh(&self, bundle_is_missing: bool) -> Result<Reply> {
        let (tip, state) = self.pushed()?.ok_or_else(|| self.context.unknown_ticket(&self.subject.key))?;
        let mut session = self.session(tip, state)?;
        if session.state.status() != Status::Done {
            session.catch_up()?;
        }
        let pushed_to_finished = matches!(self.alarm, Alarm::Push(_))
            && session.observe()? != session.state.seen
            && session.state.is_ready();
        let draft = if session.state.next() == Some(Step::OpenPr) || pushed_to_finished {
            DraftState::Follows
        } else {
            DraftState::Stays
        };
        let pending = session.publish(draft)?;
        if let Alarm::Command { thread, comment } = self.alarm
            && bundle_is_missing
            && pending.is_some_and(|first| first <= comment)
        {
            self.tell_of_lost_runner(thread)?;
        }
        self.tell_of_second_label(&session.state)?;
        session.reply(Signal::Standing)
    }
}
