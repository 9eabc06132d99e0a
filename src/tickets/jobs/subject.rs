//! Which ticket an event is about, and whether a label may start it. None of it is taken from the event.

use anyhow::Result;
use jiff::Timestamp;

use crate::sys::config::BRANCH_PREFIX;
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::git::Remote;
use crate::tickets::ci::Event;
use crate::tickets::opening::base::{base_branch, base_of_ticket};
use crate::tickets::opening::lookup::find_ticket;
use crate::tickets::opening::start::{is_spent, unspent_key};
use crate::tickets::pipeline::{Id, Key};
use crate::tickets::remote::host::PullState;
use crate::tickets::remote::settings::Settings;
use crate::tickets::remote::tracker::Labelling;
use crate::tickets::store::ticket_keys;

pub struct Subject {
    pub key: Key,
    pub issue: Option<Id>,
    /// When the issue's previous pull request was closed. Only a later label starts it again.
    pub closed_before: Option<Timestamp>,
}

/// Or the reason why caf has nothing to do.
pub type Found = Result<Subject, &'static str>;

pub enum Label {
    Absent,
    Refused { at: Timestamp, why: String },
    Valid { at: Timestamp },
}

pub fn required_remote<'a>(context: &'a Context, settings: &Settings) -> Result<Remote<'a>> {
    settings.remote(&context.repo).ok_or_else(|| {
        hinted(
            "this clone has no remote",
            "run caf in a checkout of the repository",
        )
    })
}

/// This run's event. Dispatches and schedules are for what starts no run itself, and there a job may be given one ticket's name.
pub fn event_of_this_run(settings: &Settings, named: Option<&str>) -> Result<Option<Event>> {
    Ok(Event::of_this_run()?.map(|event| match (event, named) {
        (Event::Named(_) | Event::Schedule, _)
            if settings.tracker.is_none() && settings.host.starts_runs() =>
        {
            Event::Other
        }
        (Event::Named(_) | Event::Schedule, Some(name)) => Event::Named(name.to_owned()),
        (event, _) => event,
    }))
}

pub fn issue_in(settings: &Settings, name: &str) -> Option<Id> {
    let prefix = &settings.config.ticket_prefix;
    let is_forges =
        !settings.host.starts_runs() && !settings.config.tracker.project_keys().contains(prefix);
    let number = name
        .strip_prefix(&format!("{prefix}-"))
        .filter(|_| is_forges);
    let number = number.and_then(|rest| rest.split('-').next()?.parse::<u64>().ok());
    number
        .map(Id::from)
        .or_else(|| Id::of_issue(&regex!(r"^(\w+-[0-9]+)(-[0-9]+)?$").captures(name)?[1]).ok())
}

/// Fetches the ticket's branch and the base. Unlike a step, it cannot go on without: it might start a ticket twice.
pub fn subject_of(context: &Context, settings: &Settings, event: &Event) -> Result<Found> {
    let is_ready_label =
        |name: &String| name.eq_ignore_ascii_case(&settings.config.forge.ready_label);
    match event {
        Event::Label { issue, name } if name.as_ref().is_none_or(is_ready_label) => {
            of_issue(context, settings, issue)
        }
        Event::Named(name) => of_name(context, settings, name),
        Event::Label { .. } | Event::Schedule | Event::Other => {
            Ok(Err("This event is not for caf."))
        }
        Event::RedCi(_) if !settings.config.orchestration.fix_ci => {
            Ok(Err("`orchestration.fixCi` is off."))
        }
        Event::Push(key) | Event::RedCi(key) => of_branch(context, settings, key.clone()),
        Event::Command { thread, .. } => match settings.host.pull_request_by_id(thread)? {
            None => of_issue(context, settings, thread),
            Some(pull) => match pull.branch.as_deref().and_then(Key::of_branch) {
                Some(key) if pull.state == PullState::Open => of_branch(context, settings, key),
                _ => Ok(Err("This is not an open pull request of caf's.")),
            },
        },
    }
}

/// For a ticket that was named, with no event.
pub fn subject_named(context: &Context, settings: &Settings, key: Key) -> Result<Subject> {
    required_remote(context, settings)?
        .fetch(&[&key.branch(), &base_branch(context, settings)?])?;
    let issue = find_ticket(context, &key)?.and_then(|(_, state)| state.ticket.issue.clone());
    Ok(Subject {
        key,
        issue,
        closed_before: None,
    })
}

/// This context, with the history that a shallow clone lacks: merge bases and bundles need it.
pub fn with_history(context: &Context, settings: &Settings, key: &Key) -> Result<Context> {
    let base = base_of_ticket(context, settings, key)?;
    required_remote(context, settings)?.deepen(&[&key.branch(), &base])?;
    // libgit2 goes on believing that a clone is shallow until it is opened again.
    context.reopened(context.repo.root())
}

fn of_name(context: &Context, settings: &Settings, name: &str) -> Result<Found> {
    let under_way = Key::parse(name)
        .ok()
        .map(|key| of_branch(context, settings, key))
        .transpose()?;
    match (under_way, issue_in(settings, name)) {
        (Some(Ok(subject)), _) => Ok(Ok(subject)),
        (_, Some(issue)) if settings.owns(&issue) => of_issue(context, settings, &issue),
        (_, Some(_)) => Ok(Err("That ticket is in none of `tracker.projects`.")),
        (_, None) => Ok(Err("The event names no ticket, such as ENG-12.")),
    }
}

pub fn of_branch(context: &Context, settings: &Settings, key: Key) -> Result<Found> {
    let remote = required_remote(context, settings)?;
    remote.fetch(&[&key.branch()])?;
    let Some((_, state)) = find_ticket(context, &key)? else {
        return Ok(Err("This branch has no ticket."));
    };
    remote.fetch(&[&state.base.branch])?;
    let issue = state.ticket.issue.clone();
    let is_open = issue
        .as_ref()
        .map_or(Ok(true), |issue| is_open(settings, issue))?;
    match is_open && !is_spent(context, settings, &key)? {
        true => Ok(Ok(Subject {
            key,
            issue,
            closed_before: None,
        })),
        false => Ok(Err("The ticket is closed.")),
    }
}

fn is_open(settings: &Settings, issue: &Id) -> Result<bool> {
    Ok(settings.tracker_of(issue)?.issue(issue)?.open)
}

pub fn of_issue(context: &Context, settings: &Settings, issue: &Id) -> Result<Found> {
    if !is_open(settings, issue)? {
        return Ok(Err("The ticket is closed."));
    }
    let (remote, first) = (
        required_remote(context, settings)?,
        settings.issue_key(issue)?,
    );
    let base = base_branch(context, settings)?;
    remote.fetch(&[&first.branch(), &base])?;
    let (key, spent) = unspent_key(context, settings, &first)?;
    if find_ticket(context, &key)?.is_some() {
        return of_branch(context, settings, key);
    }
    // Someone may have started the issue on a laptop, under a key of their own.
    remote.fetch(&[BRANCH_PREFIX])?;
    for other in ticket_keys(&context.repo) {
        let is_for_issue = find_ticket(context, &other)
            .ok()
            .flatten()
            .is_some_and(|(_, state)| state.ticket.issue.as_ref() == Some(issue));
        if is_for_issue && !is_spent(context, settings, &other)? {
            return of_branch(context, settings, other);
        }
    }
    let previous = spent
        .map(|key| settings.host.pull_request(&key.branch(), &base))
        .transpose()?
        .flatten();
    Ok(Ok(Subject {
        key,
        issue: Some(issue.clone()),
        closed_before: previous.and_then(|pull| pull.closed_at),
    }))
}

impl Subject {
    /// Read the issue's text first: an edit after that reading then shows here.
    pub fn label(&self, settings: &Settings) -> Result<Label> {
        let Some(issue) = &self.issue else {
            return Ok(Label::Absent);
        };
        let (tracker, name) = (
            settings.tracker_of(issue)?,
            &settings.config.forge.ready_label,
        );
        let is_new = |labelling: &Labelling| self.closed_before.is_none_or(|at| labelling.at > at);
        let Some(labelling) = tracker.labelling(issue, name)?.filter(is_new) else {
            return Ok(Label::Absent);
        };
        let writes =
            |user: &Option<String>| user.as_ref().is_some_and(|user| tracker.can_write(user));
        let how = "To start it, a member takes the label or the state off, and sets it again.";
        let why = match (
            writes(&labelling.by),
            labelling.later_editors.iter().all(writes),
            issue.is_in_tracker(),
        ) {
            (true, true, _) => return Ok(Label::Valid { at: labelling.at }),
            (false, _, false) => {
                format!(
                    "The label {name} starts a ticket only if someone with write access puts it on."
                )
            }
            (true, false, false) => format!(
                "The issue was edited after it got the label {name}, by someone who is not known to have write access. \
                 Read it, then take the label off and put it on again."
            ),
            (false, _, true) => {
                format!("It was made ready by someone outside the team, or by an automation. {how}")
            }
            (true, false, true) => {
                format!(
                    "Someone outside the team has edited it since it was made ready. Read it first. {how}"
                )
            }
        };
        Ok(Label::Refused {
            at: labelling.at,
            why,
        })
    }

    pub fn way_to_start(&self, settings: &Settings) -> String {
        let (label, state) = (
            &settings.config.forge.ready_label,
            &settings.config.tracker.ready_state,
        );
        match state
            .as_ref()
            .filter(|_| self.issue.as_ref().is_some_and(Id::is_in_tracker))
        {
            Some(state) => format!(
                "Putting the label {label} on it, or moving it to {state}, starts the work."
            ),
            None => format!("Putting the label {label} on it starts the work."),
        }
    }
}
