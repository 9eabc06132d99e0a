//! Commits: how they relate, and making one that no branch holds yet.

use std::rc::Rc;

use anyhow::{Context, Result};
use git2::Oid;

use super::store::{Settings, Store};
use super::trees::Trees;
use crate::sys::error::WithHint;
use crate::sys::process::variable;

/// The name on a commit where git has none.
const STAND_IN: &str = "caf";

#[derive(Clone)]
pub struct Commits {
    pub(super) store: Rc<Store>,
    pub(super) trees: Trees,
}

impl Commits {
    pub fn find(&self, id: &str) -> Result<Oid> {
        Ok(self
            .store
            .git
            .revparse_single(id)
            .with_context(|| format!("commit {id} is not in this clone"))?
            .id())
    }

    /// The commit that a person means by a branch, a tag or any other revision.
    pub fn named(&self, revision: &str) -> Option<Oid> {
        Some(
            self.store
                .history()
                .revparse_single(revision)
                .ok()?
                .peel_to_commit()
                .ok()?
                .id(),
        )
    }

    /// The latest commit that `commit` shares with any of `others`.
    pub fn merge_base(&self, commit: Oid, others: &[Oid]) -> Option<Oid> {
        self.store
            .history()
            .merge_base_many(&[&[commit], others].concat())
            .ok()
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn contains(&self, tip: Oid, commit: Oid) -> bool {
        tip == commit
            || self
                .store
                .history()
                .graph_descendant_of(tip, commit)
                .unwrap_or(false)
    }

    pub fn first_parent(&self, commit: Oid) -> Option<Oid> {
        Some(
            self.store
                .history()
                .find_commit(commit)
                .ok()?
                .parent(0)
                .ok()?
                .id(),
        )
    }

    /// The parent and the message of a commit that has one parent.
    pub fn plain(&self, commit: Oid) -> Option<(Oid, String)> {
        let commit = self
            .store
            .history()
            .find_commit(commit)
            .ok()
            .filter(|commit| commit.parent_count() == 1)?;
        Some((
            commit.parent_id(0).ok()?,
            String::from_utf8_lossy(commit.message_bytes()).into_owned(),
        ))
    }

    pub fn time(&self, commit: Oid) -> Option<jiff::Timestamp> {
        jiff::Timestamp::from_second(self.store.git.find_commit(commit).ok()?.time().seconds()).ok()
    }

    /// No hook runs. It is signed if the user has signing on.
    pub fn create(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        self.commit_tree(tree, parents, message, true)
    }

    /// For a commit that nobody will see.
    pub fn create_unsigned(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        self.commit_tree(tree, parents, message, false)
    }

    fn commit_tree(
        &self,
        tree: Oid,
        parents: &[Oid],
        message: &str,
        may_sign: bool,
    ) -> Result<Oid> {
        let settings = self.store.settings()?;
        let mut git = self
            .store
            .command("commit-tree")
            .args([tree.to_string()])
            .envs(identity(settings))
            .input(message);
        git = git.args(
            parents
                .iter()
                .flat_map(|parent| ["-p".to_owned(), parent.to_string()]),
        );
        git = git.args((may_sign && signs(settings)).then_some("--gpg-sign"));
        let id = git
            .run()
            .hint("make sure that `git commit` works here, then repeat the command")?;
        self.find(id.trim())
    }

    /// Signs a throwaway commit, if signing is on, so that no agent is paid for work that cannot be committed.
    pub fn require_signer(&self, tip: Oid) -> Result<()> {
        if signs(self.store.settings()?) {
            self.create(self.trees.tree_id(tip)?, &[tip], "A trial by caf\n")?;
        }
        Ok(())
    }

    /// Who made `commit`, unless caf had to stand in.
    pub fn named_author(&self, commit: Oid) -> Result<Option<String>> {
        let name =
            String::from_utf8_lossy(self.store.git.find_commit(commit)?.author().name_bytes())
                .into_owned();
        Ok(Some(name).filter(|name| name != STAND_IN))
    }
}

fn signs(settings: &Settings) -> bool {
    settings
        .get("commit.gpgsign")
        .is_some_and(|value| git2::Config::parse_bool(value.as_str()).unwrap_or(false))
}

/// The variables that tell git the name and address of the author and the committer.
fn identity(settings: &Settings) -> impl Iterator<Item = (String, String)> {
    ["author", "committer"].into_iter().flat_map(|role| {
        [("name", STAND_IN), ("email", "caf@localhost")].map(|(field, fallback)| {
            let name = format!("GIT_{role}_{field}").to_uppercase();
            let configured = [role, "user"]
                .into_iter()
                .filter_map(|section| settings.get(&format!("{section}.{field}")));
            let given = variable(&name)
                .into_iter()
                .chain(configured.cloned())
                .find(|value| !value.is_empty());
            (name, given.unwrap_or_else(|| fallback.to_owned()))
        })
    })
}
