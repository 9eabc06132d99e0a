//! Which `caf.yaml` holds: the work tree's, a commit's, or in CI the base branch's.

use anyhow::Result;

use super::base::{base_file, base_tip};
use super::lookup::find_ticket;
use crate::sys::ci::CiRun;
use crate::sys::config::{CONFIG_FILE, Config};
use crate::sys::context::Context;
use crate::sys::git::Oid;
use crate::tickets::pipeline::{Base, Key};
use crate::tickets::remote::settings::Settings;
use crate::tickets::store::state_file;

/// The settings of the work tree as it is. In CI, a ticket's branch has no say in them.
pub fn current_settings(context: &Context) -> Result<Settings> {
    let key = context
        .repo
        .branches
        .current()
        .and_then(|branch| Key::of_branch(&branch));
    match key
        .filter(|_| CiRun::is_under_way())
        .map(|key| find_ticket(context, &key))
        .transpose()?
        .flatten()
    {
        Some((_, state)) => settings_of_base(context, &state.base),
        None => Settings::of_work_tree(context),
    }
}

pub fn settings_of_base(context: &Context, base: &Base) -> Result<Settings> {
    if context.config_file.is_some() {
        return Settings::of_work_tree(context);
    }
    let read = |path: &str| match context
        .repo
        .submodules
        .text_at(base_tip(context, base)?, path)?
    {
        None if context.repo.submodules.holding(path).is_none() => base_file(context, base, path),
        text => Ok(text),
    };
    let text = read(CONFIG_FILE)?.unwrap_or_default();
    Settings::connect(&context.repo, Config::load(CONFIG_FILE, &text, &read)?)
}

/// The settings that hold once `commit` is checked out, given the `present` ones.
pub fn settings_at(
    context: &Context,
    commit: Oid,
    base: &Base,
    present: Settings,
) -> Result<Settings> {
    if CiRun::is_under_way() {
        return settings_of_base(context, base);
    }
    let id = |at| context.rules_at(at);
    if context.config_file.is_some() {
        return Ok(present);
    }
    if id(commit) == id(context.repo.head()?) {
        // Read again, since bringing the branch up to date may have changed the file.
        return current_settings(context);
    }
    context
        .config_at(commit, CONFIG_FILE)?
        .map_or(Ok(present), |config| {
            Settings::connect(&context.repo, config)
        })
}

/// A branch does not choose the rules by which it is judged, so those of its `fork` from the base hold instead.
/// An edit that is not committed, or was committed after the ticket began, can only be a person's, and stands.
pub fn base_settings_if_edited(
    context: &Context,
    settings: Settings,
    key: &Key,
    head: Oid,
    fork: Option<Oid>,
) -> Result<Settings> {
    let (repo, id) = (&context.repo, |commit| context.rules_at(commit));
    let Some(fork) = fork.filter(|fork| id(*fork).is_some_and(|rules| Some(rules) != id(head)))
    else {
        return Ok(settings);
    };
    let at = |commit| {
        context
            .config_at(commit, CONFIG_FILE)
            .map(Option::unwrap_or_default)
    };
    let mut history =
        std::iter::successors(Some(head), |commit| repo.commits.first_parent(*commit));
    let brought = history
        .find(|commit| !state_file::exists(repo, *commit, key))
        .is_some_and(|start| id(start) == id(head));
    if context.config_file.is_some()
        || !brought
        || !at(head).is_ok_and(|committed| committed == settings.config)
    {
        return Ok(settings);
    }
    // A branch may be there to mend a file that caf cannot read.
    at(fork).map_or(Ok(settings), |config| Settings::connect(repo, config))
}
