//! Which change is judged, and against which base.

use anyhow::Result;

use crate::judge::change::Ends;
use crate::sys::config::{CONFIG_FILE, Config};
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::git::{Oid, Remote, Repo, USUAL_BASES};

/// As the command line gives it.
#[derive(Default)]
pub struct Request {
    pub revision: Option<String>,
    pub base: Option<String>,
    pub pull_request: Option<u64>,
}

/// As the forge describes it.
pub struct PullRequest {
    pub head_ref: String,
    pub base_branch: String,
    /// Where the base was, if the pull request has been merged.
    pub merged_onto: Option<String>,
    pub is_from_fork: bool,
}

pub struct Subject {
    /// `None` is the work tree.
    pub head: Option<Oid>,
    /// The merge base.
    pub fork: Oid,
    pub base_name: String,
    /// Where the base is now.
    pub base_tip: Oid,
    /// It is a pull request from a fork.
    pub is_strangers: bool,
}

impl Subject {
    /// `own` is the work tree's configuration.
    pub fn find(
        context: &Context,
        own: &Config,
        remote: Option<&Remote>,
        request: &Request,
    ) -> Result<Self> {
        let repo = &context.repo;
        let head = request
            .revision
            .as_deref()
            .map(|name| revision(repo, name))
            .transpose()?;
        let base = request
            .base
            .clone()
            .map_or_else(|| default_base(context, own, remote), Ok)?;
        let tip = head.map_or_else(|| repo.head(), Ok)?;
        // On the base itself, the change is what has not been pushed.
        let is_on_base = head.map_or_else(
            || repo.branches.is_on(&base),
            |head| {
                repo.branches
                    .local_tip(&base)
                    .is_some_and(|local| repo.commits.contains(local, head))
            },
        );
        let (base_tip, fork) = fork_point(repo, remote, tip, &base, is_on_base)?;
        let base_name = regex!(r"^([0-9a-f]{7})[0-9a-f]{33,}")
            .replace(&base, "$1")
            .into_owned();
        Ok(Self {
            head,
            fork,
            base_name,
            base_tip,
            is_strangers: false,
        })
    }

    pub fn of_pull_request(
        repo: &Repo,
        remote: &Remote,
        pull: &PullRequest,
        base: Option<&str>,
    ) -> Result<Self> {
        let head = remote.fetch_pull_request(&pull.head_ref)?;
        remote.deepen(&[&pull.base_branch])?;
        let base_name = base.unwrap_or(&pull.base_branch).to_owned();
        let (base_tip, fork) = match (base, &pull.merged_onto) {
            // The base holds all of it by now.
            (None, Some(commit)) => {
                let (then, fork) = fork_point(repo, Some(remote), head, commit, true)?;
                (repo.branches.remote_tip(&base_name).unwrap_or(then), fork)
            }
            _ => fork_point(repo, Some(remote), head, &base_name, true)?,
        };
        remote.fetch_large_files(head, fork)?;
        Ok(Self {
            head: Some(head),
            fork,
            base_name,
            base_tip,
            is_strangers: pull.is_from_fork,
        })
    }

    pub fn change(&self) -> Ends {
        Ends {
            base: Some(self.fork),
            head: self.head,
        }
    }
}

fn revision(repo: &Repo, name: &str) -> Result<Oid> {
    repo.commits
        .named(name)
        .or_else(|| repo.branches.remote_tip(name))
        .ok_or_else(|| {
            let hint = match name.trim_start_matches('#').parse::<u64>() {
                Ok(number) => format!("for a pull request, `caf check --pr {number}`"),
                Err(_) if name.contains("..") => {
                    "name the start with `--base`, as in `caf check feature --base main`".into()
                }
                Err(_) => {
                    "name a branch, tag or commit that `git log` knows, or `git fetch` it first"
                        .into()
                }
            };
            hinted(format!("`{name}` is no commit of this clone"), hint)
        })
}

/// `baseBranch` as the default branch has it, since a branch could name itself.
fn default_base(context: &Context, own: &Config, remote: Option<&Remote>) -> Result<String> {
    let repo = &context.repo;
    let own = own.base_branch.clone();
    if let Some(named) = own.clone().filter(|_| context.config_file.is_some()) {
        return Ok(named);
    }
    let usual = || {
        USUAL_BASES
            .into_iter()
            .find(|name| repo.branches.own_tip(name).is_some())
            .map(str::to_owned)
    };
    let default = remote.and_then(Remote::default_branch).or_else(usual);
    let tip = default
        .as_ref()
        .and_then(|name| repo.branches.newest_tip(name));
    let named = match tip.and_then(|tip| context.config_at(tip, CONFIG_FILE).ok()?) {
        Some(theirs) => theirs.base_branch,
        None => own.filter(|own| default.is_none() || !repo.branches.is_on(own)),
    };
    named.or(default).ok_or_else(|| {
        let hint = "name it, as in `caf check --base develop`; `--base HEAD` judges what is not committed";
        hinted("caf cannot tell the base: no remote names a default branch, and there is no `main` or `master`", hint)
    })
}

/// Where `base` is, and its merge base with `head`. With `as_pushed`, commits that the remote lacks are no part of it.
fn fork_point(
    repo: &Repo,
    remote: Option<&Remote>,
    head: Oid,
    base: &str,
    as_pushed: bool,
) -> Result<(Oid, Oid)> {
    let tips = || -> Vec<Oid> {
        match (
            repo.branches.remote_tip(base).filter(|_| base != "HEAD"),
            repo.branches.local_tip(base),
        ) {
            (Some(pushed), Some(_)) if !as_pushed => repo
                .branches
                .newest_tip(base)
                .into_iter()
                .chain([pushed])
                .collect(),
            (pushed, local) => pushed
                .or(local)
                .or_else(|| repo.commits.named(base))
                .into_iter()
                .collect(),
        }
    };
    // A shallow clone may lack the base, or the commit at which the two last met.
    let is_complete = tips()
        .first()
        .is_some_and(|tip| !repo.store.git.is_shallow() || repo.commits.contains(head, *tip));
    if let Some(remote) = remote.filter(|_| !is_complete) {
        let branch = base
            .strip_prefix(&format!("{}/", remote.name))
            .unwrap_or(base);
        let is_branch = git2::Branch::name_is_valid(branch).unwrap_or(false);
        remote.deepen(&Vec::from_iter(is_branch.then_some(branch))).map_err(|error| {
            let lack = if tips().is_empty() { "is not in this clone" } else { "is cut short in this shallow clone" };
            let hint = "fetch it with its history, or name another with `--base`; in a workflow, check out with `fetch-depth: 0`";
            hinted(format!("the base `{base}` {lack}, and {error:#}"), hint)
        })?;
    }
    let tips = tips();
    let Some(tip) = tips.first() else {
        return Err(hinted(
            format!("there is no base `{base}`, here or on the remote"),
            "name a branch, tag or commit with `--base`",
        ));
    };
    let fork = repo.commits.merge_base(head, &tips).ok_or_else(|| {
        match repo.store.history().is_shallow() {
            true => hinted(
                format!("this clone is too shallow to show where the change left `{base}`"),
                "`git fetch --unshallow`",
            ),
            false => hinted(
                format!("the change has no history in common with `{base}`"),
                "name the branch that it came from with `--base`",
            ),
        }
    })?;
    Ok((*tip, fork))
}
