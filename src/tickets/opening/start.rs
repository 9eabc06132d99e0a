//! Starting a ticket: from an issue, a file or a title, or by adopting a hand-written spec.

use anyhow::Result;

use super::base::{base_and_tip, base_branch, base_of_own_work, fork_point, with_tip};
use super::existing::{require_clean, resume_session};
use super::lookup::{
    already_merged, branch_with_own_commits, find_ticket, has_no_pipeline, is_history, named_key,
    unknown_ticket,
};
use super::open_ticket::OpenTicket;
use super::rules::{current_settings, settings_at};
use super::source::{Source, is_spec_file, key_of_folder, read_ticket};
use super::sync::{Fetch, bring_up_to_date, fetch, fetch_large_files};
use super::unpushed::weigh_unpushed_base;
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::files;
use crate::tickets::pipeline::{Base, Key, State, Ticket};
use crate::tickets::remote::host::PullState;
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::{BREAKDOWN, DESIGN, REQUIREMENTS, TASKS, VERIFY_REPORT};
use crate::tickets::steps::verifiers;
use crate::tickets::store::{TaskFolder, state_file};

/// What a person may have written before there was a pipeline.
pub const ADOPTED_FILES: [&str; 5] = [REQUIREMENTS, TASKS, DESIGN, BREAKDOWN, VERIFY_REPORT];

/// The ticket that a command is about.
#[derive(Clone, Default)]
pub struct Request {
    pub key: Option<String>,
    pub source: Option<Source>,
    pub labels: Vec<String>,
}

/// Opens the ticket, or prepares its start. Nothing is written until it is saved.
pub fn open_or_start<'a>(
    context: &'a Context,
    request: &Request,
    when: Fetch,
    may_adopt: bool,
) -> Result<(OpenTicket<'a>, Settings)> {
    let settings = current_settings(context)?;
    let first_key = requested_key(context, &settings, request)?;
    fetch(context, &settings, &first_key, when);
    if request.source.is_none()
        && !has_no_pipeline(context, &first_key)
        && find_ticket(context, &first_key)?.is_none()
    {
        return Err(unknown_ticket(context, &first_key));
    }
    let edited = require_clean(context, &first_key)?;
    let key = match request.source {
        Some(_) => unspent_key(context, &settings, &first_key)?.0,
        None => first_key.clone(),
    };

    if let Some((tip, state)) = bring_up_to_date(context, &key)? {
        if request.source.is_some() || !request.labels.is_empty() {
            context.progress.note(&format!(
                "{key} has already started, so it goes on; the ticket given here is ignored."
            ));
        }
        let edited = if key == first_key {
            edited
        } else {
            require_clean(context, &key)?
        };
        return resume_session(context, settings, tip, state, &edited);
    }
    let hand_written = files::read_regular(context.repo.root(), &key.file(REQUIREMENTS))?.is_some();
    match &request.source {
        _ if state_file::exists(&context.repo, context.repo.head()?, &key) => {
            Err(already_merged(&key))
        }
        source if hand_written && may_adopt => {
            adopt(context, settings, key, source.as_ref(), &request.labels)
        }
        _ if hand_written => Err(hinted(
            format!("{key} has a hand-written spec and no pipeline yet"),
            format!("`caf gate {key}` or `caf run {key}` adopts it"),
        )),
        Some(source) => start(context, settings, key, source, &request.labels),
        None => Err(unknown_ticket(context, &key)),
    }
}

pub fn requested_key(context: &Context, settings: &Settings, request: &Request) -> Result<Key> {
    match (&request.key, &request.source) {
        (None, Some(Source::Issue(number))) => settings.issue_key(number),
        (None, Some(Source::File(folder))) if folder.is_dir() => key_of_folder(folder),
        (None, Some(Source::File(file))) if is_spec_file(file) => {
            named_key(context, None).or_else(|_| key_of_folder(&file.join("..")))
        }
        (named, _) => named_key(context, named.as_deref()),
    }
}

/// The first of KEY, KEY-2, KEY-3… that is not spent, and the one before it.
pub fn unspent_key(
    context: &Context,
    settings: &Settings,
    first: &Key,
) -> Result<(Key, Option<Key>)> {
    let (mut key, mut spent) = (first.clone(), None);
    for number in 2.. {
        if !is_spent(context, settings, &key)? {
            break;
        }
        spent = Some(std::mem::replace(
            &mut key,
            Key::parse(&format!("{first}-{number}"))?,
        ));
    }
    if spent.is_some() {
        context
            .progress
            .note(&format!("{first} was merged or closed, so this is {key}."));
    }
    Ok((key, spent))
}

/// Whether the ticket's work has been merged or closed.
pub fn is_spent(context: &Context, settings: &Settings, key: &Key) -> Result<bool> {
    let (tip, base) = match find_ticket(context, key)? {
        Some((tip, state)) => (Some(tip), state.base.branch.clone()),
        None => (None, base_branch(context, settings)?),
    };
    let is_closed = || {
        Ok(settings
            .host
            .pull_request(&key.branch(), &base)?
            .is_some_and(|pull| pull.state != PullState::Open))
    };
    match is_history(context, key, &base, tip) {
        false if settings.host.require_token().is_ok() => is_closed(),
        is_history => Ok(is_history),
    }
}

pub fn start<'a>(
    context: &'a Context,
    settings: Settings,
    key: Key,
    source: &Source,
    labels: &[String],
) -> Result<(OpenTicket<'a>, Settings)> {
    let (branch, base_tip) = base_and_tip(context, &settings)?;
    // A branch with no state is a person's, or that of a start that was killed.
    let tip = context
        .repo
        .branches
        .own_tip(&key.branch())
        .unwrap_or(base_tip);
    let ticket = read_ticket(&settings, key, source, labels)?;
    let folder = TaskFolder::at(&context.repo, &ticket.key, tip)?;
    let state = State::new(
        ticket,
        Base {
            branch,
            commit: base_tip.to_string(),
        },
        folder.observe()?,
    );
    fetch_large_files(context, &settings, tip, &state.base);
    let head = context.repo.head()?;
    if context.repo.branches.current().is_none() && !context.repo.commits.contains(tip, head) {
        context.progress.note(&format!(
            "Leaving the detached commit {head}, which is no part of the ticket."
        ));
    }
    let main = context
        .repo
        .main_checkout()
        .map(|main| context.reopened(main.root()))
        .transpose()?;
    if let Some(own) = branch_with_own_commits(main.as_ref().unwrap_or(context), &[tip]) {
        let base = &state.base.branch;
        context.progress.note(&format!(
            "The ticket starts from {base}, without the commits of {own}. `caf check` judges those."
        ));
    }
    let (mut ticket, settings) = OpenTicket::new(
        context,
        settings_at(context, tip, &state.base, settings)?,
        folder,
        state,
    )?;
    weigh_unpushed_base(&mut ticket, &settings)?;
    Ok((ticket, settings))
}

fn adopt<'a>(
    context: &'a Context,
    settings: Settings,
    key: Key,
    source: Option<&Source>,
    labels: &[String],
) -> Result<(OpenTicket<'a>, Settings)> {
    let ((branch, base_tip), head) = (
        with_tip(context, base_of_own_work(context, &settings)?)?,
        context.repo.head()?,
    );
    if context
        .repo
        .branches
        .local_tip(&key.branch())
        .is_some_and(|tip| tip != head)
    {
        let hint = format!(
            "`git switch {}`, or delete that branch, then repeat the command",
            key.branch()
        );
        return Err(hinted(
            format!("the branch {} exists, with no ticket on it", key.branch()),
            hint,
        ));
    }
    let mut folder = TaskFolder::at(&context.repo, &key, head)?;
    for name in ADOPTED_FILES {
        folder.write(
            name,
            files::read_regular(context.repo.root(), &key.file(name))?,
        );
    }
    let (spec, seen, base) = (
        folder.requirements()?,
        folder.observe()?,
        Base {
            branch,
            commit: base_tip.to_string(),
        },
    );
    let title = spec.title.clone().unwrap_or_else(|| key.to_string());
    let ticket = match source {
        Some(source) => read_ticket(&settings, key.clone(), source, labels)?,
        None => Ticket {
            labels: labels.to_vec(),
            ..Ticket::titled(key.clone(), title)
        },
    };
    let has_code =
        context
            .repo
            .trees
            .code_digest(fork_point(&context.repo, &settings, &key, head, &base)?)?
            != seen.revision.code;
    if has_code {
        let source = context
            .repo
            .branches
            .current()
            .unwrap_or_else(|| format!("{head:.7}"));
        context.progress.note(&format!(
            "{key} takes along the commits of {source}, and will publish them."
        ));
    }
    let state = State::new(ticket, base, seen).adopted(verifiers::answers(&spec), has_code);
    let (mut ticket, settings) = OpenTicket::new(context, settings, folder, state)?;
    weigh_unpushed_base(&mut ticket, &settings)?;
    Ok((ticket, settings))
}
