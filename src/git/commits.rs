//! Making a commit that no branch holds yet. No hook runs; signing does, if the user has it on.

use anyhow::Result;
use git2::{Oid, Signature};

use super::Repo;
use super::commit_settings::STAND_IN;
use crate::error::WithHint;

impl Repo {
    pub fn commit(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        let settings = self.commit_settings()?;
        let people = ["author", "committer"].map(|role| settings.identity(role));
        // libgit2 spares a process.
        if settings.are_ordinary()
            && let [Ok(author), Ok(committer)] =
                people.each_ref().map(|[name, email]| Signature::now(&name.1, &email.1))
        {
            let parents: Vec<_> = parents.iter().map(|id| self.git.find_commit(*id)).collect::<Result<_, _>>()?;
            let parents: Vec<_> = parents.iter().collect();
            return Ok(self.git.commit(None, &author, &committer, message, &self.tree(tree)?, &parents)?);
        }
        let mut git = self.git("commit-tree").args([tree.to_string()]).envs(people.concat()).input(message);
        git = git.args(parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]));
        git = git.args(settings.signs().then_some("--gpg-sign"));
        let id = git.run().hint("make sure that `git commit` works here, then repeat the command")?;
        self.find_commit(id.trim())
    }

    /// Signs a throwaway commit, if signing is on, so that no agent is paid for work that cannot be committed.
    pub fn require_signer(&self, tip: Oid) -> Result<()> {
        if self.commit_settings()?.signs() {
            self.commit(self.tree_id(tip)?, &[tip], "A trial by caf\n")?;
        }
        Ok(())
    }

    /// Who made `commit`, unless caf had to stand in.
    pub fn named_author(&self, commit: Oid) -> Result<Option<String>> {
        let name = String::from_utf8_lossy(self.git.find_commit(commit)?.author().name_bytes()).into_owned();
        Ok(Some(name).filter(|name| name != STAND_IN))
    }
}
