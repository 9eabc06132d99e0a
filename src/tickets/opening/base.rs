//! The base branch: which it is, and what it holds.

use anyhow::Result;

use super::lookup::find_ticket;
use crate::sys::config::{BRANCH_PREFIX, CONFIG_FILE, Config};
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::git::{Oid, Repo, USUAL_BASES};
use crate::tickets::pipeline::{Base, Key};
use crate::tickets::remote::settings::Settings;

/// The base that the ticket records, or the one that it would start from.
pub fn base_of_ticket(context: &Context, settings: &Settings, key: &Key) -> Result<String> {
    let recorded = find_ticket(context, key)?.map(|(_, state)| state.base.branch.clone());
    recorded.map_or_else(|| base_branch(context, settings), Ok)
}

pub fn base_branch(context: &Context, settings: &Settings) -> Result<String> {
    let current = || match context.repo.branches.current()? {
        branch if branch.starts_with(BRANCH_PREFIX) => Some(
            find_ticket(context, &Key::of_branch(&branch)?)
                .ok()??
                .1
                .base
                .branch
                .clone(),
        ),
        branch => Some(branch),
    };
    let base = settings
        .config
        .base_branch
        .clone()
        .or(context.default_base.clone())
        .or_else(|| settings.remote(&context.repo)?.default_branch())
        .or_else(current);
    base.filter(|base| !base.starts_with(BRANCH_PREFIX))
        .ok_or_else(|| {
            hinted(
                "there is no base branch: an `ai-agent/` branch or a detached HEAD cannot be one",
                "set `baseBranch` in caf.yaml",
            )
        })
}

/// The same for a change that is on the current branch, which is then its own base only for want of any other.
pub fn base_of_own_work(context: &Context, settings: &Settings) -> Result<String> {
    let (base, repo) = (base_branch(context, settings)?, &context.repo);
    if !repo.branches.is_on(&base) {
        return Ok(base);
    }
    let usual = || {
        let is_there =
            |name: &&str| !USUAL_BASES.contains(&&*base) && repo.branches.own_tip(name).is_some();
        USUAL_BASES.into_iter().find(is_there).map(str::to_owned)
    };
    let Some(default) = settings
        .remote(repo)
        .and_then(|remote| remote.default_branch())
        .or_else(usual)
    else {
        return Ok(base);
    };
    if settings.config.base_branch.is_none() {
        return Ok(default);
    }
    // A branch cannot name itself against the word of the default branch.
    let tip = repo
        .branches
        .newest_tip(&default)
        .filter(|_| context.config_file.is_none());
    let theirs = tip.and_then(|tip| context.config_at(tip, CONFIG_FILE).ok()?);
    Ok(theirs.map_or(base, |config| config.base_branch.unwrap_or(default)))
}

pub fn base_and_tip(context: &Context, settings: &Settings) -> Result<(String, Oid)> {
    with_tip(context, base_branch(context, settings)?)
}

pub fn with_tip(context: &Context, branch: String) -> Result<(String, Oid)> {
    let missing = || {
        hinted(
            format!("the base branch {branch} does not exist"),
            "check `baseBranch` in caf.yaml",
        )
    };
    let tip = context
        .repo
        .branches
        .newest_tip(&branch)
        .ok_or_else(missing)?;
    Ok((branch, tip))
}

/// Fetches the base branch if this clone lacks it.
pub fn base_tip(context: &Context, base: &Base) -> Result<Oid> {
    let (repo, branch) = (&context.repo, &base.branch);
    if repo.branches.newest_tip(branch).is_none()
        && let Some(remote) =
            Settings::connect(&context.repo, Config::default())?.remote(&context.repo)
    {
        remote.fetch(&[branch])?;
    }
    repo.branches
        .newest_tip(branch)
        .or_else(|| repo.commits.find(&base.commit).ok())
        .ok_or_else(|| {
            hinted(
                format!("the base branch {branch} is not in this clone"),
                "fetch it, then repeat the command",
            )
        })
}

/// A file as the base branch has it now, or else an untracked one.
pub fn base_file(context: &Context, base: &Base, path: &str) -> Result<Option<String>> {
    match context.repo.trees.text_at(base_tip(context, base)?, path)? {
        None if context
            .repo
            .trees
            .id_at(context.repo.head()?, path)
            .is_none() =>
        {
            context.work_tree_file(path)
        }
        text => Ok(text),
    }
}

/// The present merge base, fetching the history that a shallow clone lacks.
pub fn fork_point(
    repo: &Repo,
    settings: &Settings,
    key: &Key,
    head: Oid,
    base: &Base,
) -> Result<Oid> {
    let (name, find) = (&base.branch, || {
        repo.branches.merge_base(head, &base.branch, &base.commit)
    });
    if find().is_none()
        && let Some(remote) = settings.remote(repo)
    {
        remote.deepen(&[name, &key.branch()])?;
    }
    let message = format!(
        "{} has no history in common with {name} in this clone",
        key.branch()
    );
    find().ok_or_else(|| {
        hinted(
            message,
            format!("fetch {name} with its history, then repeat the command"),
        )
    })
}
