//! The tester's tests: written once for a spec, run on each version of the code, and added to it if they show a fault.

use std::collections::BTreeSet;

use anyhow::Result;

use super::calling::agent_call::call_agent;
use super::checking::log_for;
use crate::judge::change::Ends;
use crate::judge::{self, ChangeLab, CriterionStatus, TestRef, quotes};
use crate::sys::config::Role;
use crate::sys::sandbox::Author;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::{BlindTests, Limits, Step, Word};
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
    let repo = ticket.repo;
    let files = ticket
        .state
        .blind
        .as_ref()
        .map(|tests| tests.files.clone())
        .unwrap_or_default();
    let mut results = Vec::new();
    if !files.is_empty() {
        let added = files
            .iter()
            .map(|(path, text)| (path.clone(), Some(text.as_str())));
        let tree = repo.trees.with_edits(ticket.folder.head, added)?;
        let ends = Ends {
            base: Some(ticket.merge_base(settings)?),
            head: Some(repo.commits.create_unsigned(
                tree,
                &[ticket.folder.head],
                "The tester's tests\n",
            )?),
        };
        let lab = ChangeLab::open(
            repo,
            &settings.config,
            &ticket.context.progress,
            ends,
            Author::Agent,
        )?;
        results = judge::run_outside_tests(&lab, &files, log_for(repo, &ticket.key, "blind.log")?)?;
    }
    ticket.state.keep_blind_run(results);
    ticket.save("test")
}

/// Commits each file with a test that showed wrong code, less its tests that the implementer need not pass.
pub fn join_branch(ticket: &mut OpenTicket) -> Result<()> {
    let present = ticket.state.seen.revision.clone();
    let Some(BlindTests {
        run: Some(run),
        files,
        by,
        ..
    }) = ticket.state.blind_tests(&present).cloned()
    else {
        return Ok(());
    };
    let right = Vec::from_iter(run.ruled(Word::CodeWrong));
    let is_joined = right.iter().all(|test| ticket.folder.has_file(&test.path));
    if right.is_empty() || ticket.state.work.calls.unverified || (run.on != present && is_joined) {
        return Ok(());
    }
    let tried = BTreeSet::from_iter(run.tests.iter().map(|test| &test.path));
    for (path, mut text) in files {
        let is_helper = !tried.contains(&path);
        if !is_helper && right.iter().all(|test| test.path != path) {
            continue;
        }
        for test in &run.tests {
            let other = TestRef {
                path: path.clone(),
                name: test.name.clone(),
            };
            // The cases of one test share their text.
            let holds_right_case = right.iter().any(|kept| {
                let kept = TestRef {
                    path: kept.path.clone(),
                    name: kept.name.clone(),
                };
                kept.path == path && quotes::text_of(&kept, &text) == quotes::text_of(&other, &text)
            });
            if test.path == path && test.status != CriterionStatus::Pass && !holds_right_case {
                text = quotes::without(&other, &text);
            }
        }
        ticket.folder.write_code(&path, &text)?;
    }
    if ticket.folder.has_new_code()? {
        let now = ticket.folder.observe()?;
        ticket.state.keep_work(Step::Review, now);
        ticket.folder.credit(&by, Role::Tester);
        ticket.save("add the test that showed the fault")?;
    }
    Ok(())
}
