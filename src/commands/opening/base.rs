//! The base branch: which it is, and what it holds.

use anyhow::Result;

use super::lookup::find_ticket;
use crate::commands::context::Context;
use crate::commands::settings::Settings;
use crate::config::{BRANCH_PREFIX, Config};
use crate::error::hinted;
use crate::git::{Oid, Repo};
use crate::pipeline::{Base, Key};

pub const USUAL_BASES: [&str; 2] = ["main", "master"];

pub fn base_branch(context: &Context, settings: &Settings) -> Result<String> {
    let current = || match context.repo.branches.current()? {
        branch if branch.starts_with(BRANCH_PREFIX) => {
            Some(find_ticket(context, &Key::of_branch(&branch)?).ok()??.1.base.branch.clone())
        }
        branch => Some(branch),
    };
    let base = settings
        .config
        .base_branch
        .clone()
        .or(context.default_base.clone())
        .or_else(|| settings.remote(&context.repo)?.default_branch())
        .or_else(current);
    base.filter(|base| !base.starts_with(BRANCH_PREFIX)).ok_or_else(|| {
        hinted(
            "there is no base branch: an `ai-agent/` branch or a detached HEAD cannot be one",
            "set `baseBranch` in caf.yaml",
        )
    })
}

/// The same for a change that is on the current branch, which is then its own base only for want of any other.
pub fn base_of_own_work(context: &Context, settings: &Settings) -> Result<String> {
    let (base, branches) = (base_branch(context, settings)?, &context.repo.branches);
    let is_named = || {
        settings.config.base_branch.is_some()
            || settings.remote(&context.repo).is_some_and(|remote| remote.default_branch().is_some())
    };
    let is_guess = branches.is_on(&base) && !USUAL_BASES.contains(&&*base) && !is_named();
    Ok(USUAL_BASES.into_iter().find(|name| is_guess && branches.own_tip(name).is_some()).map_or(base, str::to_owned))
}

pub fn base_and_tip(context: &Context, settings: &Settings) -> Result<(String, Oid)> {
    with_tip(context, base_branch(context, settings)?)
}

pub fn with_tip(context: &Context, branch: String) -> Result<(String, Oid)> {
    let missing = || hinted(format!("the base branch {branch} does not exist"), "check `baseBranch` in caf.yaml");
    let tip = context.repo.branches.newest_tip(&branch).ok_or_else(missing)?;
    Ok((branch, tip))
}

/// Fetches the base branch if this clone lacks it.
pub fn base_tip(context: &Context, base: &Base) -> Result<Oid> {
    let (repo, branch) = (&context.repo, &base.branch);
    if repo.branches.newest_tip(branch).is_none()
        && let Some(remote) = Settings::connect(&context.repo, Config::default())?.remote(&context.repo)
    {
        remote.fetch(&[branch])?;
    }
    repo.branches.newest_tip(branch).or_else(|| repo.commits.find(&base.commit).ok()).ok_or_else(|| {
        hinted(format!("the base branch {branch} is not in this clone"), "fetch it, then repeat the command")
    })
}

/// A file as the base branch has it now, or else an untracked one.
pub fn base_file(context: &Context, base: &Base, path: &str) -> Result<Option<String>> {
    match context.repo.trees.text_at(base_tip(context, base)?, path)? {
        None if context.repo.trees.id_at(context.repo.head()?, path).is_none() => context.work_tree_file(path),
        text => Ok(text),
    }
}

/// The present merge base, fetching the history that a shallow clone lacks.
pub fn fork_point(repo: &Repo, settings: &Settings, key: &Key, head: Oid, base: &Base) -> Result<Oid> {
    let (name, find) = (&base.branch, || repo.branches.merge_base(head, &base.branch, &base.commit));
    if find().is_none()
        && let Some(remote) = settings.remote(repo)
    {
        remote.deepen(&[name, &key.branch()])?;
    }
    let message = format!("{} has no history in common with {name} in this clone", key.branch());
    find().ok_or_else(|| hinted(message, format!("fetch {name} with its history, then repeat the command")))
}
