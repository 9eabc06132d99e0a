//! Gathers what an agent is told.

use std::path::Path;

use anyhow::Result;

use super::comments::comments_for;
use super::guidance::{guidance, has_servers_planner};
use super::sight::taken_paths;
use crate::judge::languages::used_by;
use crate::judge::{self, Criterion};
use crate::sys::config::Role;
use crate::sys::git::Repo;
use crate::sys::sandbox::Environment;
use crate::tickets::agent::{self, Briefing, Duties};
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::{State, Word};
use crate::tickets::remote::settings::Settings;
use crate::tickets::report;
use crate::tickets::spec::{REQUIREMENTS, TASKS, VALIDATE_REPORT};
use crate::tickets::steps::checking::change_of;
use crate::tickets::steps::skips::skips_enabled;
use crate::tickets::store::TaskFolder;

pub fn prompt(
    ticket: &mut OpenTicket,
    settings: &Settings,
    role: Role,
    lab: &Path,
) -> Result<String> {
    let comments = match Duties::of(role).hears_comments {
        true => comments_for(ticket, settings, role),
        false => Vec::new(),
    };
    let (repo, state, folder) = (ticket.repo, &ticket.state, &ticket.folder);
    let work = &state.work;
    let requirements = folder.text(REQUIREMENTS)?;
    let shared = Briefing {
        role,
        config: &settings.config,
        ticket: &state.ticket,
        requirements: &requirements,
        tasks: "",
        allowed_commands: None,
        runners: Vec::new(),
        proof_commands: Vec::new(),
        comments,
        conflicts: &[],
        remarks: work.calls.remarks.as_deref(),
        survivors: None,
        review_notes: None,
        notes: Vec::new(),
        signatures: "",
        taken_paths: Vec::new(),
        blind_failures: "",
        skips_enabled: skips_enabled(),
        guidance: guidance(ticket, role)?,
        says_headless: has_servers_planner(ticket, role),
        diff: "",
        merge_base: "",
        validate_report: "",
        warnings: &[],
    };
    // Whatever else agents and caf have said is about the change.
    if role == Role::Tester {
        return Ok(agent::prompt(&Briefing {
            signatures: &judge::new_signatures(&change_of(ticket, settings)?.files(repo)?),
            taken_paths: taken_paths(ticket, settings)?.into_iter().collect(),
            ..shared
        }));
    }

    let remarks = Vec::from_iter(
        [&work.remarks, &work.calls.remarks]
            .into_iter()
            .flatten()
            .map(String::as_str),
    );
    let remarks = Some(remarks.join("\n\n")).filter(|text| !text.is_empty());
    let tasks = folder.text(TASKS)?;
    let warnings = state.all_warnings(&state.seen.revision);
    let shared = Briefing {
        tasks: &tasks,
        conflicts: &work.conflicts,
        remarks: remarks.as_deref().filter(|_| !state.is_improving()),
        survivors: remarks.as_deref().filter(|_| state.is_improving()),
        review_notes: work.review_notes.as_deref(),
        notes: state.open_notes().collect(),
        warnings: &warnings,
        ..shared
    };
    Ok(match role {
        Role::Planner => {
            let files = repo.trees.files(folder.head)?;
            let runners = used_by(&files)
                .into_iter()
                .flat_map(|language| language.facts().runners);
            agent::prompt(&Briefing {
                allowed_commands: judge::commands_to_offer(&settings.config, &files),
                runners: runners
                    .filter(|runner| !runner.habits().takes_no_files)
                    .map(|runner| runner.name())
                    .collect(),
                ..shared
            })
        }
        Role::Reviewer => {
            let base = ticket.merge_base(settings)?;
            agent::prompt(&Briefing {
                merge_base: &base.to_string(),
                diff: &repo.trees.code_diff(base, folder.head)?,
                validate_report: &validate_report(ticket)?,
                blind_failures: &blind_failures(state),
                ..shared
            })
        }
        _ => agent::prompt(&Briefing {
            blind_failures: &disputed_tests(state),
            proof_commands: proof_commands(folder, repo, lab, settings)?,
            ..shared
        }),
    })
}

fn validate_report(ticket: &OpenTicket) -> Result<String> {
    let state = &ticket.state;
    let present = &state.seen.revision;
    let mut text = match state.evidence(present) {
        Some(evidence) => {
            report::validate_report(&ticket.key, Some(&evidence.commit), &evidence.validation)
        }
        None => ticket.folder.text(VALIDATE_REPORT)?,
    };
    for (id, accepted) in state.accepted.iter().filter(|(_, it)| it.on == *present) {
        text += &format!(
            "\n{id} was accepted by {}, a maintainer: {}\n",
            accepted.by, accepted.note
        );
    }
    Ok(text)
}

fn blind_failures(state: &State) -> String {
    let (Some(tests), Some(run)) = (&state.blind, state.blind_run(&state.seen.revision)) else {
        return String::new();
    };
    let mut text = String::new();
    for (id, test, _) in run.failures() {
        let on_base = test
            .without_change
            .map_or("unknown".into(), |result| result.to_string());
        text += &format!(
            "=== {id}: {} (without the change: {on_base})\n{}\n\n",
            test.title(),
            test.output
        );
    }
    for (path, code) in &tests.files {
        if run.failures().any(|(_, test, _)| test.path == *path) {
            text += &format!("=== The file {path}\n{code}\n");
        }
    }
    text
}

/// Those that the reviewer has left to a person, once a person has spoken. The pull request shows them already.
fn disputed_tests(state: &State) -> String {
    let tests = state.blind_tests(&state.seen.revision);
    let Some(tests) = tests.filter(|_| state.open_notes().next().is_some()) else {
        return String::new();
    };
    let disputed = tests.run.iter().flat_map(|run| run.ruled(Word::NeedsHuman));
    String::from_iter(disputed.map(|test| {
        format!(
            "=== {}, which the reviewer left to a person\n{}\n\n{}\n\n",
            test.title(),
            tests.text_of(test),
            test.output
        )
    }))
}

fn proof_commands(
    folder: &TaskFolder,
    repo: &Repo,
    lab: &Path,
    settings: &Settings,
) -> Result<Vec<String>> {
    let config = &settings.config;
    let environment = Environment::for_commands(config);
    let of_criterion = |Criterion { id, proofs, .. }: &Criterion| -> Vec<_> {
        let commands = proofs
            .iter()
            .filter_map(|proof| judge::command_for(config, repo, lab, &environment, proof));
        commands.map(|command| format!("{id}: {command}")).collect()
    };
    Ok(folder
        .requirements()?
        .criteria
        .iter()
        .flat_map(of_criterion)
        .collect())
}
