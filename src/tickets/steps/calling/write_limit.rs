//! What each role may write. The rest is dropped, whatever the agent program promised.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::guidance::has_servers_planner;
use crate::judge::change::output_folder;
use crate::judge::warning::WarningKind;
use crate::sys::config::Role;
use crate::sys::files;
use crate::sys::git::{Oid, gains_secret};
use crate::sys::lab::{AgentWork, Kind, Lab, Written};
use crate::sys::process::redact;
use crate::sys::text::list;
use crate::tickets::agent::own_files;
use crate::tickets::opening::session::Session;
use crate::tickets::pipeline::Step;
use crate::tickets::spec::{SpecStatus, VERIFY_REPORT};
use crate::tickets::store::SPEC_FILES;

/// Whether `path` is closed to the implementer.
pub fn is_guarded(session: &Session, path: &str) -> bool {
    let top = path.split('/').next().unwrap_or(path);
    top.eq_ignore_ascii_case(".caf")
        || session.context.is_config(path)
        || session.config().protected_paths.matches(path)
}

/// Takes what the role may write into the next commit, and saves the rest as a patch. It began at the commit `start`.
pub fn take_work(session: &mut Session, lab: &Lab, start: Oid, role: Role) -> Result<()> {
    let copied = session.config().sandbox.copy.clone();
    let work = AgentWork::new(lab, start, &copied)?;
    let root = work.root();
    files::remove_special_files(root, &session.key.dir())?;
    let mut all = work.written(&|path| is_guarded(session, path))?;
    leave_output_alone(session, root, &mut all);
    let by_person = session.repo.trees.changed_paths(start, session.folder.head)?;

    let mut sorted = Sorted::default();
    for written @ Written { path, kind } in &all {
        let is_open = role == Role::Implementer && !is_guarded(session, path);
        match (own_files(role).iter().find(|name| *path == session.key.file(name)), kind) {
            _ if by_person.contains(path) => sorted.overtaken.push(written),
            (Some(name), _) => sorted.own.push((name, written)),
            (None, Kind::File) if is_open && gains_secret(session.repo, start, root, path)? => {
                sorted.leaks.push(written)
            }
            (None, Kind::File) if is_open => sorted.code.push(path),
            (None, Kind::Submodule(commit)) if is_open => sorted.submodules.push((path, *commit)),
            (None, Kind::Ignored) if is_open => sorted.ignored.push(written),
            (None, Kind::Ignored) if !is_guarded(session, path) => {}
            (None, _) => sorted.forbidden.push(written),
        }
    }
    save_dropped(session, &work, role, &mut sorted)?;
    for (name, written) in &sorted.own {
        match files::read_regular(root, &written.path) {
            Ok(text) => session.folder.write(name, text.as_deref().map(redact)),
            Err(error) => report_dropped(session, &work, &[written], &format!("The {role}'s {error}"))?,
        }
    }
    session.folder.keep(root, &sorted.code, &sorted.submodules)?;
    if role == Role::Planner {
        take_back_verdict(session, sorted.own.iter().any(|(name, _)| SPEC_FILES.contains(name)))?;
    }
    let now = session.folder.observe()?;
    session.state.keep_work(Step::of(role), now);
    Ok(())
}

#[derive(Default)]
struct Sorted<'w> {
    /// The role's files in the task folder, each with its name there.
    own: Vec<(&'static str, &'w Written)>,
    code: Vec<&'w str>,
    submodules: Vec<(&'w str, Oid)>,
    forbidden: Vec<&'w Written>,
    leaks: Vec<&'w Written>,
    ignored: Vec<&'w Written>,
    /// A person has committed a change to each meanwhile.
    overtaken: Vec<&'w Written>,
}

fn save_dropped(session: &mut Session, work: &AgentWork, role: Role, sorted: &mut Sorted) -> Result<()> {
    let Sorted { forbidden, leaks, ignored, overtaken, .. } = sorted;
    if has_servers_planner(session, role) {
        let report = session.key.file(VERIFY_REPORT);
        let early: Vec<_> = forbidden.extract_if(.., |written| written.path == report).collect();
        if let Some(patch) = work.save(session.key.as_str(), &early)? {
            session.note(&format!("The {role}'s {VERIFY_REPORT} is set aside as {}.", session.repo.shown(&patch)));
        }
    }
    let mut offence = format!("The {role} may not write {}", paths(forbidden));
    if forbidden.iter().any(|written| written.kind == Kind::InSubmodule) {
        offence += "; a pull request cannot carry a submodule's files";
    }
    report_dropped(session, work, forbidden, &offence)?;
    report_dropped(
        session,
        work,
        leaks,
        &format!("The {role} wrote the value of a secret variable into {}", paths(leaks)),
    )?;
    if let Some(patch) = work.save(session.key.as_str(), ignored)? {
        let message = format!(
            "git ignores source files that the {role} wrote, so the commit lacks them: {}. They are saved as {}.",
            paths(ignored),
            session.repo.shown(&patch)
        );
        session.warn(WarningKind::LeftUncommitted, message);
    }
    let clash = format!("The {role} wrote {}, which a person changed on the branch meanwhile", paths(overtaken));
    report_dropped(session, work, overtaken, &clash)
}

/// What an agent installs or builds is dropped, as if git ignored it.
fn leave_output_alone(session: &mut Session, root: &Path, changes: &mut Vec<Written>) {
    let mut folders = BTreeSet::<String>::new();
    changes.retain(|change| {
        let is_known = change.path.match_indices('/').any(|(end, _)| folders.contains(&change.path[..=end]));
        let found = || output_folder(session.repo, session.folder.head, root, &change.path);
        if change.kind == Kind::Ignored {
            return is_guarded(session, &change.path) || found().is_none();
        }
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

fn report_dropped(session: &mut Session, work: &AgentWork, dropped: &[&Written], offence: &str) -> Result<()> {
    if let Some(patch) = work.save(session.key.as_str(), dropped)? {
        let message = format!("{offence}. That write was undone, and saved as {}.", session.repo.shown(&patch));
        session.warn(WarningKind::WriteUndone, message);
    }
    Ok(())
}

fn paths(changes: &[&Written]) -> String {
    list(&changes.iter().map(|change| &change.path).collect::<Vec<_>>())
}
