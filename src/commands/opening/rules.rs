//! Which `caf.yaml` holds: the work tree's, a commit's, or in CI the base branch's.

use anyhow::Result;

use super::base::base_file;
use super::lookup::find_ticket;
use crate::ci::CiRun;
use crate::commands::context::Context;
use crate::commands::settings::Settings;
use crate::config::{CONFIG_FILE, Config};
use crate::git::Oid;
use crate::pipeline::{Base, Key};

/// The settings of the work tree as it is. In CI, a ticket's branch has no say in them.
pub fn current_settings(context: &Context) -> Result<Settings> {
    let key = context.repo.branches.current().and_then(|branch| Key::of_branch(&branch));
    match key.filter(|_| CiRun::is_under_way()).map(|key| find_ticket(context, &key)).transpose()?.flatten() {
        Some((_, state)) => settings_of_base(context, &state.base),
        None => Settings::of_work_tree(context),
    }
}

pub fn settings_of_base(context: &Context, base: &Base) -> Result<Settings> {
    if context.config_file.is_some() {
        return Settings::of_work_tree(context);
    }
    Settings::connect(
        &context.repo,
        Config::parse(CONFIG_FILE, &base_file(context, base, CONFIG_FILE)?.unwrap_or_default())?,
    )
}

/// The settings that hold once `commit` is checked out, given the `present` ones.
pub fn settings_at(context: &Context, commit: Oid, base: &Base, present: Settings) -> Result<Settings> {
    if CiRun::is_under_way() {
        return settings_of_base(context, base);
    }
    let id = |at| context.repo.trees.id_at(at, CONFIG_FILE);
    if context.config_file.is_some() {
        return Ok(present);
    }
    if id(commit) == id(context.repo.head()?) {
        // Read again, since bringing the branch up to date may have changed the file.
        return current_settings(context);
    }
    match context.repo.trees.text_at(commit, CONFIG_FILE)? {
        Some(text) => Settings::connect(&context.repo, Config::parse(CONFIG_FILE, &text)?),
        None => Ok(present),
    }
}
