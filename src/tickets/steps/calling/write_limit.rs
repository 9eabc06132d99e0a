//! What each role may write. The rest is dropped, whatever the agent program promised.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::guidance::has_servers_planner;
use super::sight::taken_paths;
use crate::judge::change::{self, output_folder};
use crate::judge::warning::WarningKind;
use crate::sys::config::Role;
use crate::sys::context::Context;
use crate::sys::files;
use crate::sys::git::{Oid, gains_secret};
use crate::sys::lab::{AgentWork, Kind, Lab, Written};
use crate::sys::process::redact;
use crate::sys::text::list;
use crate::tickets::agent::{Duties, Writes};
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::{SpecStatus, VERIFY_REPORT};
use crate::tickets::store::SPEC_FILES;
use crate::tickets::store::TaskFolder;

/// Of the tester's files together, since the state holds them.
const MOST_TEST_BYTES: usize = 200_000;

/// Whether `path` is closed to the implementer.
pub fn is_guarded(context: &Context, settings: &Settings, path: &str) -> bool {
    let top = path.split('/').next().unwrap_or(path);
    // The path may be that of a submodule.
    let holds =
        |shared: &String| Path::new(&shared.to_lowercase()).starts_with(path.to_lowercase());
    top.eq_ignore_ascii_case(".caf")
        || settings.config.shared_files.iter().any(holds)
        || context.is_config(path)
        || settings.config.protected_paths.matches(path)
}

/// Takes what the role may write into the next commit, and saves the rest as a patch. It began at the commit `start`.
pub fn take_work(
    ticket: &mut OpenTicket,
    settings: &Settings,
    lab: &Lab,
    start: Oid,
    role: Role,
) -> Result<()> {
    let copied = settings.config.sandbox.copy.clone();
    let work = AgentWork::new(lab, start, &copied)?;
    let root = work.root();
    files::remove_special_files(root, &ticket.key.dir())?;
    let mut all = work.written(&|path| is_guarded(ticket.context, settings, path))?;
    leave_output_alone(ticket, settings, root, &mut all);
    let duties = Duties::of(role);
    if duties.writes == Writes::Tests {
        return take_tests(ticket, settings, &work, &all);
    }
    ticket
        .folder
        .credit(&settings.config.agent(role).name(), role);
    let by_person = ticket.repo.trees.changed_paths(start, ticket.folder.head)?;

    let mut sorted = Sorted::default();
    for written @ Written { path, kind } in &all {
        let is_open = duties.writes == Writes::Code && !is_guarded(ticket.context, settings, path);
        match (
            duties
                .own_files
                .iter()
                .find(|name| *path == ticket.key.file(name)),
            kind,
        ) {
            _ if by_person.contains(path) => sorted.overtaken.push(written),
            (Some(name), _) => sorted.own.push((name, written)),
            (None, Kind::File) if is_open && gains_secret(ticket.repo, start, root, path)? => {
                sorted.leaks.push(written)
            }
            (None, Kind::File) if is_open => sorted.code.push(path),
            (None, Kind::Submodule(commit)) if is_open => sorted.submodules.push((path, *commit)),
            (None, Kind::Ignored) if is_open => sorted.ignored.push(written),
            (None, Kind::Ignored) if !is_guarded(ticket.context, settings, path) => {}
            (None, _) => sorted.forbidden.push(written),
        }
    }
    save_dropped(ticket, &work, role, &mut sorted)?;
    for (name, written) in &sorted.own {
        match files::read_regular(root, &written.path) {
            Ok(text) => ticket.folder.write(name, text.as_deref().map(redact)),
            Err(error) => {
                report_dropped(ticket, &work, &[written], &format!("The {role}'s {error}"))?
            }
        }
    }
    ticket.folder.keep(root, &sorted.code, &sorted.submodules)?;
    if role == Role::Planner {
        take_back_verdict(
            &mut ticket.folder,
            sorted.own.iter().any(|(name, _)| SPEC_FILES.contains(name)),
        )?;
    }
    let now = ticket.folder.observe()?;
    ticket.state.keep_work(duties.step, now);
    Ok(())
}

/// Keeps the new test files in the state, and out of the commit.
fn take_tests(
    ticket: &mut OpenTicket,
    settings: &Settings,
    work: &AgentWork,
    all: &[Written],
) -> Result<()> {
    let base = ticket.merge_base(settings)?;
    let taken = taken_paths(ticket, settings)?;
    let begun = ticket.state.blind_tests(&ticket.state.seen.revision);
    let mut tests = begun.map(|tests| tests.files.clone()).unwrap_or_default();
    let mut refused = Vec::new();
    for written @ Written { path, kind } in
        all.iter().filter(|written| written.kind != Kind::Ignored)
    {
        let was_own = tests.remove(path).is_some();
        let room = MOST_TEST_BYTES.saturating_sub(tests.values().map(String::len).sum());
        let is_free = *kind == Kind::File
            && !taken.contains(path)
            && !is_guarded(ticket.context, settings, path)
            && ticket.repo.trees.id_at(base, path).is_none()
            && !ticket.folder.has_file(path);
        let is_test = |text: &str| change::Role::guess(path, &[text]) == change::Role::Test;
        match files::read_regular(work.root(), path) {
            Ok(Some(text)) if is_free && is_test(&text) && text.len() <= room => {
                _ = tests.insert(path.clone(), redact(&text))
            }
            Ok(None) if was_own => {}
            _ => refused.push(written),
        }
    }
    let offence = format!(
        "The tester may write only new test files, with up to {} kB of text together, and so not {}",
        MOST_TEST_BYTES / 1000,
        paths(&refused)
    );
    report_dropped(ticket, work, &refused, &offence)?;
    let refused = refused.iter().map(|written| written.path.clone()).collect();
    ticket
        .state
        .keep_blind_tests(settings.config.agent(Role::Tester).name(), tests, refused);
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

fn save_dropped(
    ticket: &mut OpenTicket,
    work: &AgentWork,
    role: Role,
    sorted: &mut Sorted,
) -> Result<()> {
    let Sorted {
        forbidden,
        leaks,
        ignored,
        overtaken,
        ..
    } = sorted;
    if has_servers_planner(ticket, role) {
        let report = ticket.key.file(VERIFY_REPORT);
        let early: Vec<_> = forbidden
            .extract_if(.., |written| written.path == report)
            .collect();
        if let Some(patch) = work.save(ticket.key.as_str(), &early)? {
            ticket.note(&format!(
                "The {role}'s {VERIFY_REPORT} is set aside as {}.",
                ticket.repo.shown(&patch)
            ));
        }
    }
    let mut offence = format!("The {role} may not write {}", paths(forbidden));
    if forbidden
        .iter()
        .any(|written| written.kind == Kind::InSubmodule)
    {
        offence += "; a pull request cannot carry a submodule's files";
    }
    report_dropped(ticket, work, forbidden, &offence)?;
    report_dropped(
        ticket,
        work,
        leaks,
        &format!(
            "The {role} wrote the value of a secret variable into {}",
            paths(leaks)
        ),
    )?;
    if let Some(patch) = work.save(ticket.key.as_str(), ignored)? {
        let message = format!(
            "git ignores source files that the {role} wrote, so the commit lacks them: {}. They are saved as {}.",
            paths(ignored),
            ticket.repo.shown(&patch)
        );
        ticket.warn(WarningKind::LeftUncommitted, message);
    }
    let clash = format!(
        "The {role} wrote {}, which a person changed on the branch meanwhile",
        paths(overtaken)
    );
    report_dropped(ticket, work, overtaken, &clash)
}

/// What an agent installs or builds is dropped, as if git ignored it.
fn leave_output_alone(
    ticket: &mut OpenTicket,
    settings: &Settings,
    root: &Path,
    changes: &mut Vec<Written>,
) {
    let mut folders = BTreeSet::<String>::new();
    changes.retain(|change| {
        let is_known = change
            .path
            .match_indices('/')
            .any(|(end, _)| folders.contains(&change.path[..=end]));
        let found = || output_folder(ticket.repo, ticket.folder.head, root, &change.path);
        if change.kind == Kind::Ignored {
            return is_guarded(ticket.context, settings, &change.path) || found().is_none();
        }
        is_guarded(ticket.context, settings, &change.path)
            || !(is_known || found().is_some_and(|folder| folders.insert(folder.into())))
    });
    if !folders.is_empty() {
        let folders = list(&Vec::from_iter(folders));
        let message = format!(
            "Installed dependencies or build output were kept out of the commit: {folders}. Have git ignore them, or commit what is source."
        );
        ticket.warn(WarningKind::LeftUncommitted, message);
    }
}

/// Only a person approves or rejects. A rejection stands until the spec is reworked.
fn take_back_verdict(folder: &mut TaskFolder, reworked: bool) -> Result<()> {
    match folder.requirements()?.status {
        SpecStatus::Approved => folder.set_spec_status(SpecStatus::Draft),
        SpecStatus::Rejected if reworked => folder.set_spec_status(SpecStatus::Draft),
        _ => Ok(()),
    }
}

fn report_dropped(
    ticket: &mut OpenTicket,
    work: &AgentWork,
    dropped: &[&Written],
    offence: &str,
) -> Result<()> {
    if let Some(patch) = work.save(ticket.key.as_str(), dropped)? {
        let message = format!(
            "{offence}. That write was undone, and saved as {}.",
            ticket.repo.shown(&patch)
        );
        ticket.warn(WarningKind::WriteUndone, message);
    }
    Ok(())
}

fn paths(changes: &[&Written]) -> String {
    list(
        &changes
            .iter()
            .map(|change| &change.path)
            .collect::<Vec<_>>(),
    )
}
