//! The two ends of a change.

use crate::sys::config::{CONFIG_FILE, Config};
use crate::sys::files::read_regular;
use crate::sys::git::{Oid, Repo};

#[derive(Clone, Copy)]
pub struct Ends {
    /// The merge base; `None` if there is no base branch.
    pub base: Option<Oid>,
    /// `None` is the work tree, with its untracked files.
    pub head: Option<Oid>,
}

impl Ends {
    pub fn text_after(self, repo: &Repo, path: &str) -> String {
        text(repo, self.head, path)
    }

    /// What `git grep` prints of the head for any of these lines. [`Self::found_path`] reads a finding's start.
    pub(super) fn search(self, repo: &Repo, options: &[&str], lines: &str) -> String {
        let place = self
            .head
            .map_or("--untracked".to_owned(), |head| head.to_string());
        let grep = repo
            .store
            .command("grep")
            .args(["-z", "-I", "--fixed-strings", "-f", "-"])
            .args(options);
        // It fails where it finds nothing.
        grep.args([place])
            .input(lines.to_owned())
            .run()
            .unwrap_or_default()
    }

    pub(super) fn found_path(self, finding: &str) -> Option<&str> {
        finding.get(self.head.map_or(0, |head| head.to_string().len() + 1)..)
    }

    /// Whether the project's own files have these words on the base.
    pub fn base_has(self, repo: &Repo, words: &str) -> bool {
        self.base.is_some_and(|base| {
            let grep = repo.store.command("grep").args(["-qwIF", "-e", words]);
            let own = [
                &base.to_string(),
                "--",
                ":!vendor/",
                ":!*node_modules/*",
                ":!*.md",
            ];
            grep.args(own).run().is_ok()
        })
    }

    /// Any file, as the base has it.
    pub fn text_before(self, repo: &Repo, path: &str) -> String {
        self.base
            .map(|base| text(repo, Some(base), path))
            .unwrap_or_default()
    }
}

/// In `commit`, or with none in the work tree; empty if it cannot be read.
pub fn text(repo: &Repo, commit: Option<Oid>, path: &str) -> String {
    read(repo, commit, path).unwrap_or_default()
}

/// The error says why a file that is there has no text.
pub fn read(repo: &Repo, commit: Option<Oid>, path: &str) -> anyhow::Result<String> {
    let read = commit.map_or_else(
        || read_regular(repo.root(), path),
        |commit| repo.trees.text_at(commit, path),
    );
    Ok(read?.unwrap_or_default())
}

/// The settings of `commit` or the work tree, and what their files say together. `None` if they cannot be used.
pub fn config_at(repo: &Repo, commit: Option<Oid>) -> Option<(Config, serde_yaml::Value)> {
    let shared = |path: &str| match commit {
        Some(commit) => repo.submodules.text_at(commit, path),
        None if repo
            .submodules
            .holding(path)
            .is_some_and(|folder| !repo.submodules.is_initialised(folder)) =>
        {
            repo.submodules.text_at(repo.head()?, path)
        }
        None => read_regular(repo.root(), path),
    };
    Config::load_with_document(CONFIG_FILE, &text(repo, commit, CONFIG_FILE), &shared).ok()
}
