//! The tester's tests: written once for a spec, and run on each version of the code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::calling::agent_call::call_agent;
use super::calling::sight::taken_paths;
use super::checking::log_for;
use crate::judge::change::Ends;
use crate::judge::{self, ChangeLab, CriterionStatus, OutsideTest};
use crate::sys::config::Role;
use crate::sys::sandbox::Author;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::{Limits, Step};
use crate::tickets::remote::settings::Settings;

/// Returns whether the reviewer is next. If not, the ticket has stopped or its job starts over, and is saved.
pub fn write_and_run(ticket: &mut OpenTicket, settings: &Settings) -> Result<bool> {
    let keeps_behaviour = ticket
        .folder
        .requirements()?
        .kind
        .is_some_and(|kind| kind.keeps_behaviour());
    if keeps_behaviour || !settings.config.agents.tester.enabled {
        return Ok(true);
    }
    let present = ticket.state.seen.revision.clone();
    while !ticket
        .state
        .blind_tests(&present)
        .is_some_and(|tests| tests.is_finished)
    {
        if !call_agent(ticket, settings, Role::Tester)? {
            return Ok(false);
        }
        let stamp = ticket.stamp("caf");
        ticket.state.judge_tester(stamp);
        ticket.save("test")?;
        // Else a retry of the reviewer would start with the tester's last call unfinished.
        let start = ticket.folder.commit_for_retry().to_string();
        ticket
            .state
            .begin(Step::Review, &start, Limits::of(&settings.config));
    }
    if ticket.state.blind_run(&present).is_none() {
        run(ticket, settings)?;
    }
    Ok(true)
}

fn run(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    let files = ticket
        .state
        .blind
        .as_ref()
        .map(|tests| tests.files.clone())
        .unwrap_or_default();
    let mut results = Vec::new();
    if !files.is_empty() {
        results = run_files(ticket, settings, &files, &[])?;
    }
    // Where a folder is built as one, a bad file or a name that is used twice voids the files beside it.
    let tried = BTreeSet::from_iter(results.iter().map(|test| test.path.clone()));
    let taken = taken_paths(ticket, settings)?;
    for path in &tried {
        let is_beside = |other: &&String| {
            *other != path && Path::new(other).parent() == Path::new(path).parent()
        };
        let hidden = Vec::from_iter(taken.iter().chain(&tried).filter(is_beside));
        if has_result(&results, path) || hidden.is_empty() {
            continue;
        }
        let mut alone = files.clone();
        alone.retain(|other, _| other == path || !tried.contains(other));
        let again = run_files(ticket, settings, &alone, &hidden)?;
        if has_result(&again, path) {
            results.retain(|test| test.path != *path);
            results.extend(again);
        }
    }
    results.sort_by_key(|test| {
        (
            test.status != CriterionStatus::Fail,
            test.status != CriterionStatus::Pass,
        )
    });
    ticket.state.keep_blind_run(results);
    ticket.save("test")
}

pub fn has_result(tests: &[OutsideTest], path: &str) -> bool {
    tests
        .iter()
        .any(|test| test.path == path && test.status != CriterionStatus::Unverified)
}

/// On the branch, with the `hidden` files as the base has them.
pub fn run_files(
    ticket: &OpenTicket,
    settings: &Settings,
    files: &BTreeMap<String, String>,
    hidden: &[&String],
) -> Result<Vec<OutsideTest>> {
    let (repo, base) = (ticket.repo, ticket.merge_base(settings)?);
    let mut edits = BTreeMap::new();
    for path in hidden.iter().filter(|path| ticket.folder.has_file(path)) {
        edits.insert((*path).clone(), repo.trees.text_at(base, path)?);
    }
    edits.extend(
        files
            .iter()
            .map(|(path, text)| (path.clone(), Some(text.clone()))),
    );
    let edits = edits
        .iter()
        .map(|(path, text)| (path.clone(), text.as_deref()));
    let tree = repo.trees.with_edits(ticket.folder.head, edits)?;
    let head = repo
        .commits
        .create_unsigned(tree, &[ticket.folder.head], "The tester's tests\n")?;
    let ends = Ends {
        base: Some(base),
        head: Some(head),
    };
    let lab = ChangeLab::open(
        repo,
        &settings.config,
        &ticket.context.progress,
        ends,
        Author::Agent,
    )?;
    judge::run_outside_tests(&lab, files, log_for(repo, &ticket.key, "blind.log")?)
}
