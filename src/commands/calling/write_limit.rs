//! What each role may write. The rest is undone, whatever the agent program promised.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::guidance::has_servers_planner;
use crate::agent::own_files;
use crate::change::output_folder;
use crate::commands::session::Session;
use crate::config::Role;
use crate::files;
use crate::git::gains_secret;
use crate::lab::{Change, Kind, Watch};
use crate::pipeline::Step;
use crate::process::redact;
use crate::spec::{SpecStatus, VERIFY_REPORT};
use crate::text::list;
use crate::ticket::SPEC_FILES;
use crate::warning::WarningKind;

/// Whether `path` is closed to the implementer.
pub fn is_guarded(session: &Session, path: &str) -> bool {
    let top = path.split('/').next().unwrap_or(path);
    top.eq_ignore_ascii_case(".caf")
        || session.context.is_config(path)
        || session.config().protected_paths.matches(path)
}

/// Takes what the role may write into the next commit, and undoes the rest.
pub fn enforce_write_limit(session: &mut Session, watch: &Watch, role: Role) -> Result<()> {
    files::remove_special_files(session.repo.root(), &session.key.dir())?;
    let mut changes = watch.changes(&|path| is_guarded(session, path))?;
    leave_output_alone(session, &mut changes);
    let (mut own, mut code, mut leaks, mut forbidden) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for change in &changes {
        let is_code = matches!(change.kind, Kind::Tracked | Kind::New) && !change.path.ends_with('/');
        let is_code = is_code && session.repo.submodules.holding(&change.path).is_none();
        match own_files(role).iter().find(|name| change.path == session.key.file(name)) {
            Some(name) => own.push((*name, change)),
            None if role == Role::Implementer && is_code && !is_guarded(session, &change.path) => {
                match gains_secret(session.repo, session.folder.head, &change.path)? {
                    true => leaks.push(change),
                    false => code.push(change.path.as_str()),
                }
            }
            None => forbidden.push(change),
        }
    }
    if has_servers_planner(session, role) {
        let report = session.key.file(VERIFY_REPORT);
        if let Some(patch) =
            watch.undo(&forbidden.extract_if(.., |change| change.path == report).collect::<Vec<_>>())?
        {
            session.note(&format!("The {role}'s {VERIFY_REPORT} is set aside as {}.", session.repo.shown(&patch)));
        }
    }
    let mut offence = format!("The {role} may not write {}", paths(&forbidden));
    if forbidden.iter().any(|change| session.repo.submodules.holding(&change.path).is_some()) {
        offence += "; a pull request cannot carry a submodule's files";
    }
    report_undone(session, watch, &forbidden, watch.undo(&forbidden)?, &offence);
    let offence = format!("The {role} wrote the value of a secret variable into {}", paths(&leaks));
    report_undone(session, watch, &leaks, watch.undo(&leaks)?, &offence);
    if let Some(undone) = watch.take_git_undone() {
        let (names, saved) = (list(&undone.names), session.repo.shown(&undone.saved));
        let message = format!("The {role} may not change git's {names}. That write was undone, and saved in {saved}.");
        session.warn(WarningKind::WriteUndone, message);
    }
    for (name, change) in &own {
        match files::read_regular(session.repo.root(), &change.path) {
            Ok(text) => session.folder.write(name, text.as_deref().map(redact)),
            Err(error) => {
                report_undone(session, watch, &[change], watch.undo(&[change])?, &format!("The {role}'s {error}"))
            }
        }
    }
    session.folder.keep(&code)?;
    if role == Role::Planner {
        take_back_verdict(session, own.iter().any(|(name, _)| SPEC_FILES.contains(name)))?;
    }
    let now = session.folder.observe()?;
    session.state.keep_work(Step::of(role), now);
    Ok(())
}

/// What an agent installs or builds is neither committed nor undone, as if git ignored it.
fn leave_output_alone(session: &mut Session, changes: &mut Vec<Change>) {
    let mut folders = BTreeSet::<String>::new();
    changes.retain(|change| {
        let is_known = change.path.match_indices('/').any(|(end, _)| folders.contains(&change.path[..=end]));
        let found = || output_folder(session.repo, session.folder.head, &change.path);
        is_guarded(session, &change.path) || !(is_known || found().is_some_and(|folder| folders.insert(folder.into())))
    });
    if !folders.is_empty() {
        let folders = list(&Vec::from_iter(folders));
        let message = format!(
            "Installed dependencies or build output were kept out of the commit: {folders}. Have git ignore them, or commit what is source."
        );
        session.warn(WarningKind::LeftUncommitted, message);
    }
}

/// Only a person approves or rejects. A rejection stands until the spec is reworked.
fn take_back_verdict(session: &mut Session, reworked: bool) -> Result<()> {
    match session.folder.requirements()?.status {
        SpecStatus::Approved => session.folder.set_spec_status(SpecStatus::Draft),
        SpecStatus::Rejected if reworked => session.folder.set_spec_status(SpecStatus::Draft),
        _ => Ok(()),
    }
}

pub fn report_undone(session: &mut Session, watch: &Watch, changes: &[&Change], patch: Option<PathBuf>, offence: &str) {
    let Some(patch) = patch else { return };
    let mut message = format!("{offence}. That write was undone, and saved as {}.", session.repo.shown(&patch));
    let lost: Vec<_> = changes.iter().copied().filter(|change| !watch.can_undo(change)).collect();
    if !lost.is_empty() {
        message += &format!(" Too large to have been copied, and so left as they are: {}.", paths(&lost));
    }
    session.warn(WarningKind::WriteUndone, message);
}

fn paths(changes: &[&Change]) -> String {
    list(&changes.iter().map(|change| &change.path).collect::<Vec<_>>())
}
