//! Making a commit that no branch holds yet. No hook runs; signing does, if the user has it on.

use anyhow::Result;
use git2::{Oid, Signature};

use super::Repo;
use crate::error::WithHint;
use crate::process::{has_variable_like, variable};

/// What shapes a commit for the git program, and is not read by libgit2.
const GITS_OWN_SETTINGS: [&str; 5] =
    ["author.name", "author.email", "committer.name", "committer.email", "i18n.commitEncoding"];
const GITS_OWN_VARIABLES: &[&str] = &["GIT_AUTHOR_*", "GIT_COMMITTER_*", "GIT_CONFIG*"];

impl Repo {
    pub fn commit(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        let Some(user) = self.plain_committer()? else { return self.commit_with_git(tree, parents, message) };
        let parents: Vec<_> = parents.iter().map(|id| self.git.find_commit(*id)).collect::<Result<_, _>>()?;
        Ok(self.git.commit(None, &user, &user, message, &self.tree(tree)?, &Vec::from_iter(&parents))?)
    }

    /// Signs a throwaway commit, if signing is on, so that no agent is paid for work that cannot be committed.
    pub fn require_signer(&self, tip: Oid) -> Result<()> {
        if self.is_set("commit.gpgsign")? {
            self.commit(self.tree_id(tip)?, &[tip], "A trial by caf\n")?;
        }
        Ok(())
    }

    /// The user, if libgit2 would make the very commit that git would. That spares a process.
    fn plain_committer(&self) -> Result<Option<Signature<'static>>> {
        let config = self.git.config()?.snapshot()?;
        let needs_git = self.is_set("commit.gpgsign")?
            || GITS_OWN_SETTINGS.iter().any(|key| config.get_entry(key).is_ok())
            || has_variable_like(GITS_OWN_VARIABLES);
        Ok(self.git.signature().ok().filter(|_| !needs_git))
    }

    fn commit_with_git(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        let mut git = self.git("commit-tree").args([tree.to_string()]).input(message);
        git = git.args(parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]));
        git = git.args(self.is_set("commit.gpgsign")?.then_some("--gpg-sign"));
        for (key, field, fallback) in [("user.name", "NAME", "caf"), ("user.email", "EMAIL", "caf@localhost")] {
            if self.git.config()?.get_string(key).is_err() {
                let names = ["AUTHOR", "COMMITTER"].map(|who| format!("GIT_{who}_{field}"));
                git = git.envs(names.iter().filter(|name| variable(name).is_none()).map(|name| (name, fallback)));
            }
        }
        let id = git.run().hint("make sure that `git commit` works here, then repeat the command")?;
        self.find_commit(id.trim())
    }
}
