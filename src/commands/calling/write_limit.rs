//! What each role may write. The rest is undone, whatever the agent program promised.

use std::path::PathBuf;

use anyhow::Result;

use crate::agent::own_files;
use crate::commands::session::{SPEC_FILES, Session};
use crate::config::Role;
use crate::files;
use crate::git::gains_secret;
use crate::lab::{Change, Kind, Watch};
use crate::pipeline::Step;
use crate::process::redact;
use crate::spec::{SpecStatus, VERIFY_REPORT};
use crate::text::list;
use crate::warning::{Warning, WarningKind};

impl Session<'_> {
    /// Whether `path` is closed to the implementer.
    pub fn is_guarded(&self, path: &str) -> bool {
        let top = path.split('/').next().unwrap_or(path);
        top.eq_ignore_ascii_case(".caf") || self.context.is_config(path) || self.config().protected_paths.matches(path)
    }

    /// Takes what the role may write into the next commit, and undoes the rest.
    pub fn enforce_write_limit(&mut self, watch: &Watch, role: Role) -> Result<()> {
        files::remove_special_files(self.repo.root(), &self.key.dir())?;
        let changes = watch.changes(&|path| self.is_guarded(path))?;
        let (mut own, mut code, mut leaks, mut forbidden) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for change in &changes {
            let is_code = matches!(change.kind, Kind::Tracked | Kind::New) && !change.path.ends_with('/');
            let is_code = is_code && self.repo.submodules.holding(&change.path).is_none();
            match own_files(role).iter().find(|name| change.path == self.key.file(name)) {
                Some(name) => own.push((*name, change)),
                None if role == Role::Implementer && is_code && !self.is_guarded(&change.path) => {
                    match gains_secret(self.repo, self.head, &change.path)? {
                        true => leaks.push(change),
                        false => code.push(change.path.as_str()),
                    }
                }
                None => forbidden.push(change),
            }
        }
        if self.has_servers_planner(role) {
            let report = self.key.file(VERIFY_REPORT);
            watch.undo(&forbidden.extract_if(.., |change| change.path == report).collect::<Vec<_>>())?;
        }
        let mut offence = format!("The {role} may not write {}", paths(&forbidden));
        if forbidden.iter().any(|change| self.repo.submodules.holding(&change.path).is_some()) {
            offence += "; a pull request cannot carry a submodule's files";
        }
        self.report_undone(watch, &forbidden, watch.undo(&forbidden)?, &offence);
        let offence = format!("The {role} wrote the value of a secret variable into {}", paths(&leaks));
        self.report_undone(watch, &leaks, watch.undo(&leaks)?, &offence);
        if let Some(undone) = watch.take_git_undone() {
            let (names, saved) = (list(&undone.names), self.repo.shown(&undone.saved));
            let message =
                format!("The {role} may not change git's {names}. That write was undone, and saved in {saved}.");
            self.warn(WarningKind::WriteUndone, message);
        }
        for (name, change) in &own {
            match files::read_regular(self.repo.root(), &change.path) {
                Ok(text) => self.write(name, text.as_deref().map(redact)),
                Err(error) => {
                    self.report_undone(watch, &[change], watch.undo(&[change])?, &format!("The {role}'s {error}"))
                }
            }
        }
        self.keep(&code)?;
        if role == Role::Planner {
            self.take_back_verdict(own.iter().any(|(name, _)| SPEC_FILES.contains(name)))?;
        }
        let now = self.observe()?;
        self.state.keep_work(Step::of(role), now);
        Ok(())
    }

    /// Only a person approves or rejects. A rejection stands until the spec is reworked.
    fn take_back_verdict(&mut self, reworked: bool) -> Result<()> {
        match self.requirements()?.status {
            SpecStatus::Approved => self.set_spec_status(SpecStatus::Draft),
            SpecStatus::Rejected if reworked => self.set_spec_status(SpecStatus::Draft),
            _ => Ok(()),
        }
    }

    pub fn report_undone(&mut self, watch: &Watch, changes: &[&Change], patch: Option<PathBuf>, offence: &str) {
        let Some(patch) = patch else { return };
        let mut message = format!("{offence}. That write was undone, and saved as {}.", self.repo.shown(&patch));
        let lost: Vec<_> = changes.iter().copied().filter(|change| !watch.can_undo(change)).collect();
        if !lost.is_empty() {
            message += &format!(" Too large to have been copied, and so left as they are: {}.", paths(&lost));
        }
        self.warn(WarningKind::WriteUndone, message);
    }

    /// Adds a warning that stays with the ticket.
    pub fn warn(&mut self, kind: WarningKind, message: String) {
        let warning = Warning::new(kind, redact(&message));
        if !self.state.warnings.contains(&warning) {
            self.note(&warning.message);
            self.state.warnings.push(warning);
        }
    }
}

fn paths(changes: &[&Change]) -> String {
    list(&changes.iter().map(|change| &change.path).collect::<Vec<_>>())
}
