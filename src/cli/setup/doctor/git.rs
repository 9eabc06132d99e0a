//! The git program, the work tree, the base branch and the remote.

use anyhow::{Context as _, Result};

use super::finding::{Finding, Topic};
use super::sample;
use crate::sys::config::{CONFIG_FILE, TASKS_DIR};
use crate::sys::context::Context;
use crate::sys::error::WithHint;
use crate::sys::git::{Oid, Repo};
use crate::sys::process::tool;
use crate::sys::text::list;
use crate::tickets::remote::settings::Settings;

/// The first that takes settings from variables, which is how caf lends it a token.
const OLDEST: (u32, u32) = (2, 31);

pub fn version() -> Finding {
    Topic::Git.tried(|| {
        let install = format!(
            "install git {}.{} or later, and put it on PATH",
            OLDEST.0, OLDEST.1
        );
        let printed = tool::output(tool::command("git").arg("--version"), &[])
            .hint(&install)?
            .stdout;
        let printed = String::from_utf8_lossy(&printed).trim().to_owned();
        let mut numbers = printed
            .split([' ', '.'])
            .filter_map(|word| word.parse::<u32>().ok());
        let version = numbers
            .next()
            .zip(numbers.next())
            .context("`git --version` names no version")
            .hint(&install)?;
        Ok(if version < OLDEST {
            Topic::Git.error(printed + " is too old", install)
        } else {
            Topic::Git.ok(printed)
        })
    })
}

/// The uncommitted files that set a repository up for caf: its configuration, and what tells tools to look away.
pub fn uncommitted_settings(repo: &Repo) -> Result<Vec<String>> {
    let is_setting = |path: &String| {
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_cafs =
            path == CONFIG_FILE || (path.starts_with(".caf/") && !path.starts_with(TASKS_DIR));
        is_cafs || name == ".gitattributes" || (name.starts_with('.') && name.ends_with("ignore"))
    };
    let loose = repo.work_tree.scan(false)?;
    Ok(loose
        .changed
        .into_iter()
        .chain(loose.untracked)
        .filter(is_setting)
        .collect())
}

pub fn work_tree(repo: &Repo) -> Finding {
    Topic::Repository.tried(|| {
        if let Err(error) = repo.work_tree.require_no_operation() {
            return Ok(Topic::Repository.warning(
                format!("no ticket starts here: {error}"),
                "finish it, or abort it",
            ));
        }
        let (mut changed, settings) = (
            repo.work_tree.scan(false)?.changed,
            uncommitted_settings(repo)?,
        );
        changed.retain(|path| !settings.contains(path));
        Ok(match (&changed[..], &settings[..]) {
            ([], []) => Topic::Repository.ok("the work tree has no uncommitted changes"),
            ([], _) => Topic::Repository.warning(
                format!(
                    "these settings were tried as they are, but are not committed: {}",
                    list(&settings)
                ),
                "commit and push them, so that tickets' branches and CI have them",
            ),
            _ => Topic::Repository.warning(
                format!(
                    "no ticket starts here with uncommitted changes: {}",
                    list(&[changed, settings].concat())
                ),
                "commit them or `git stash` them",
            ),
        })
    })
}

/// Makes a commit as a step would, signature included. No branch holds it.
pub fn commits(repo: &Repo) -> Finding {
    Topic::Commits.tried(|| {
        let head = repo.head()?;
        let trial = repo.commits.create(
            repo.trees.tree_id(head)?,
            &[head],
            "A trial by caf doctor\n",
        )?;
        Ok(match repo.commits.named_author(trial)? {
            Some(name) => Topic::Commits.ok(format!("git can commit as {name}")),
            None => Topic::Commits.warning(
                "git has no user name, so commits will be by `caf`",
                "set `user.name` and `user.email` with `git config`",
            ),
        })
    })
}

pub fn base(repo: &Repo, settings: &Settings, branch: &str, tip: Oid) -> Finding {
    match repo.branches.remote_tip(branch) {
        Some(pushed) if !repo.commits.contains(pushed, tip) => Topic::Base.warning(
            format!("{branch} has commits that are not pushed, and they would go into every pull request"),
            format!("push {branch}"),
        ),
        None if settings.host.is_hosted() => Topic::Base.warning(
            format!("this clone has not seen {branch} on the remote, and a pull request needs it there"),
            format!("push {branch}, or `git fetch`"),
        ),
        _ => Topic::Base.ok(format!("tickets start from {branch}")),
    }
}

pub fn remote(context: &Context, settings: &Settings) -> Finding {
    Topic::Remote.tried(|| {
        let Some(remote) = settings.remote(&context.repo) else {
            return Ok(Topic::Remote.ok("there is no remote, so branches stay here"));
        };
        let fix = "check `git remote -v`, and that your key or the forge's token may push there";
        remote
            .try_push(sample::key().as_str(), context.repo.head()?)
            .hint(fix)?;
        Ok(Topic::Remote.ok(format!("{} accepts a dry run of a push", remote.name)))
    })
}
