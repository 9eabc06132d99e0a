//! Finding a ticket that exists, and getting its branch ready for a step.

use anyhow::Result;

use crate::commands::context::Context;
use crate::commands::session::{SPEC_FILES, Session};
use crate::commands::settings::Settings;
use crate::commands::standalone::has_no_pipeline;
use crate::config::TASKS_DIR;
use crate::error::hinted;
use crate::files;
use crate::git::Oid;
use crate::pipeline::{Base, Key, State};
use crate::spec::REQUIREMENTS;
use crate::text::list;
use crate::ticket::{state_file, ticket_keys};

#[derive(Clone, Copy, PartialEq)]
pub enum Fetch {
    Always,
    /// Only for a branch that this clone does not know.
    IfUnknown,
}

impl Context {
    /// The ticket's state and the commit that holds it, as this clone knows them.
    pub fn find(&self, key: &Key) -> Result<Option<(Oid, State)>> {
        let Some(tip) = self.repo.branches.own_tip(&key.branch()) else { return Ok(None) };
        Ok(self.state_at(tip, key)?.map(|state| (tip, state)))
    }

    /// Opens a ticket that must exist.
    pub fn existing(&self, key: &Key, fetch: Fetch) -> Result<Session<'_>> {
        let settings = self.settings()?;
        let edited = self.require_clean(key)?;
        self.fetch(&settings, key, fetch);
        match self.bring_up_to_date(key)? {
            Some((tip, state)) => self.resume_session(settings, tip, state, &edited),
            None => Err(self.unknown_ticket(key)),
        }
    }

    pub fn unknown_ticket(&self, key: &Key) -> anyhow::Error {
        if self.repo.head().is_ok_and(|head| state_file::exists(&self.repo, head, key)) {
            return merged(key);
        }
        let start = format!(
            "start it with `caf run {key} --title \"…\"`, `--ticket FILE` or `--issue N`; if another clone started it, `caf resume {key}` fetches it"
        );
        let message =
            format!("there is no ticket {key}: no state on {}, and no {}", key.branch(), key.file(REQUIREMENTS));
        hinted(message, self.known_tickets().map_or(start.clone(), |known| format!("{known}; or {start}")))
    }

    /// For a hint.
    pub fn known_tickets(&self) -> Option<String> {
        let folders = std::fs::read_dir(self.repo.root().join(TASKS_DIR)).into_iter().flatten().flatten();
        let written = folders.filter_map(|folder| Key::parse(folder.file_name().to_str()?).ok());
        let mut keys = ticket_keys(&self.repo);
        keys.extend(written.filter(|key| has_no_pipeline(self, key)));
        (!keys.is_empty())
            .then(|| format!("the tickets here are {}", list(&keys.iter().map(Key::as_str).collect::<Vec<_>>())))
    }

    /// Refuses uncommitted changes, but for those to the ticket's spec, whose names it returns.
    pub fn require_clean(&self, key: &Key) -> Result<Vec<&'static str>> {
        self.repo.work_tree.require_no_operation()?;
        let mut changed = self.repo.work_tree.scan(true)?.changed;
        let (root, head) = (self.repo.root(), self.repo.head()?);
        let is_new =
            |path: &str| self.repo.trees.id_at(head, path).is_none() && root.join(path).symlink_metadata().is_ok();
        let edited = SPEC_FILES.into_iter().filter(|name| changed.contains(&key.file(name)) || is_new(&key.file(name)));
        let edited: Vec<_> = edited.collect();
        changed.retain(|path| !edited.iter().any(|name| *path == key.file(name)));
        if changed.is_empty() {
            return Ok(edited);
        }
        let submodule = changed.iter().find(|path| root.join(path).join(".git").exists());
        let also = submodule.map(|path| format!(", also inside the submodule {path}")).unwrap_or_default();
        Err(hinted(
            format!("the work tree has uncommitted changes: {}", list(&changed)),
            format!(
                "commit them or `git stash` them{also}, then repeat the command; or `caf run --worktree` leaves them alone"
            ),
        ))
    }

    /// An unreachable remote is noted, and the work goes on: only publishing needs it.
    pub fn fetch(&self, settings: &Settings, key: &Key, fetch: Fetch) {
        let branch = key.branch();
        let is_wanted = fetch == Fetch::Always || self.repo.branches.own_tip(&branch).is_none();
        let Some(remote) = is_wanted.then(|| self.remote(settings)).flatten() else { return };
        let recorded = self.find(key).ok().flatten().map(|(_, state)| state.base.branch);
        let base = recorded.or_else(|| self.base_branch(settings).ok());
        let prefixes: Vec<_> = [Some(branch.as_str()), base.as_deref()].into_iter().flatten().collect();
        if let Err(error) = remote.fetch(&prefixes) {
            self.progress.note(&format!("Going on without the remote: {error}"));
        }
    }

    pub fn fetch_large_files(&self, settings: &Settings, tip: Oid, base: &Base) {
        let fork = self.repo.branches.merge_base(tip, &base.branch, &base.commit).unwrap_or(tip);
        if let Some(Err(error)) = self.remote(settings).map(|remote| remote.fetch_large_files(tip, fork)) {
            self.progress.note(&format!("Going on without some large files: {error}"));
        }
    }

    /// Brings what was fetched into the local branch. Nothing is forced: a branch that diverged is merged.
    pub fn bring_up_to_date(&self, key: &Key) -> Result<Option<(Oid, State)>> {
        let (repo, branch) = (&self.repo, key.branch());
        if let (Some(local), Some(remote)) = (repo.branches.local_tip(&branch), repo.branches.remote_tip(&branch))
            && !repo.commits.contains(local, remote)
        {
            let joined = if repo.commits.contains(remote, local) { remote } else { self.join(key, local, remote)? };
            repo.checkout.fast_forward(&branch, joined)?;
        }
        self.find(key)
    }

    /// A commit that merges the remote's work into ours.
    pub fn join(&self, key: &Key, ours: Oid, remote: Oid) -> Result<Oid> {
        let branch = key.branch();
        self.repo.commits.merge(ours, remote, &format!("{key}: merge the remote's work\n"))?.map_err(|paths| {
            hinted(
                format!("{branch} has moved on the remote, and conflicts with caf's work in {}", list(&paths)),
                format!("`git switch {branch} && git merge {remote}`, resolve, then repeat the command"),
            )
        })
    }

    /// Whether the ticket's folder, or its branch, has been merged into `base`.
    pub fn is_history(&self, key: &Key, base: &str, tip: Option<Oid>) -> bool {
        let mut bases = [self.repo.branches.local_tip(base), self.repo.branches.remote_tip(base)].into_iter().flatten();
        bases.any(|base| {
            state_file::exists(&self.repo, base, key) || tip.is_some_and(|tip| self.repo.commits.contains(base, tip))
        })
    }

    /// `edited` are the spec files with a person's uncommitted changes.
    pub fn resume_session(&self, settings: Settings, tip: Oid, state: State, edited: &[&str]) -> Result<Session<'_>> {
        let key = state.ticket.key.clone();
        if !self.repo.branches.knows_fork(tip, &state.base.branch)
            && let Some(Err(error)) =
                self.remote(&settings).map(|remote| remote.deepen(&[&key.branch(), &state.base.branch]))
        {
            self.progress.note(&format!("Going on without the history of {}: {error}", state.base.branch));
        }
        if self.is_history(&key, &state.base.branch, Some(tip)) {
            return Err(merged(&key));
        }
        self.repo.commits.require_signer(tip)?;
        self.fetch_large_files(&settings, tip, &state.base);
        let mut session = Session::new(self, self.settings_at(tip, &state.base, settings)?, tip, state)?;
        if self.repo.branches.is_on(&key.branch()) && !edited.is_empty() {
            for name in edited {
                session.write(name, files::read_regular(self.repo.root(), &key.file(name))?);
            }
            session.commit_files("keep a person's edit to the spec")?;
        }
        Ok(session)
    }
}

pub fn merged(key: &Key) -> anyhow::Error {
    hinted(
        format!("{key} has been merged, so it is history"),
        format!("`caf run {key}` with `--issue`, `--ticket` or `--title` starts it again under a new key"),
    )
}
