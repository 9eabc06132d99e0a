//! Gathers what an agent is told.

use anyhow::Result;

use super::comments::comments_for;
use super::guidance::{guidance, has_servers_planner};
use crate::judge::languages::used_by;
use crate::judge::{self, Criterion};
use crate::sys::config::Role;
use crate::sys::git::Repo;
use crate::sys::sandbox::Environment;
use crate::tickets::agent::{self, Briefing};
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::{REQUIREMENTS, TASKS, VALIDATE_REPORT};
use crate::tickets::steps::skips::skips_enabled;
use crate::tickets::store::TaskFolder;

pub fn prompt(ticket: &mut OpenTicket, settings: &Settings, role: Role) -> Result<String> {
    let comments = if role == Role::Implementer {
        Vec::new()
    } else {
        comments_for(ticket, settings, role)
    };
    let files = if role == Role::Planner {
        ticket.repo.trees.files(ticket.folder.head)?
    } else {
        Vec::new()
    };
    let runners = used_by(&files)
        .into_iter()
        .flat_map(|language| language.facts().runners);
    let work = &ticket.state.work;
    let remarks: Vec<_> = [&work.remarks, &work.calls.remarks]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect();
    let remarks = Some(remarks.join("\n\n")).filter(|text| !text.is_empty());
    let (mut merge_base, mut diff, mut validate_report) = <(String, String, String)>::default();
    if role == Role::Reviewer {
        let base = ticket.merge_base(settings)?;
        (merge_base, diff) = (
            base.to_string(),
            ticket.repo.trees.code_diff(base, ticket.folder.head)?,
        );
        validate_report = ticket.folder.text(VALIDATE_REPORT)?;
        for (id, accepted) in ticket
            .state
            .accepted
            .iter()
            .filter(|(_, it)| it.on == ticket.state.seen.revision)
        {
            validate_report += &format!(
                "\n{id} was accepted by {}, a maintainer: {}\n",
                accepted.by, accepted.note
            );
        }
    }
    Ok(agent::prompt(&Briefing {
        role,
        config: &settings.config,
        ticket: &ticket.state.ticket,
        requirements: &ticket.folder.text(REQUIREMENTS)?,
        tasks: &ticket.folder.text(TASKS)?,
        allowed_commands: judge::commands_to_offer(&settings.config, &files),
        runners: runners
            .filter(|runner| !runner.habits().takes_no_files)
            .map(|runner| runner.name())
            .collect(),
        proof_commands: if role == Role::Implementer {
            proof_commands(&ticket.folder, ticket.repo, settings)?
        } else {
            Vec::new()
        },
        comments,
        conflicts: &work.conflicts,
        remarks: remarks.as_deref().filter(|_| !ticket.state.is_improving()),
        survivors: remarks.as_deref().filter(|_| ticket.state.is_improving()),
        review_notes: work.review_notes.as_deref(),
        skips_enabled: skips_enabled(),
        guidance: guidance(ticket, role)?,
        says_headless: has_servers_planner(ticket, role),
        diff: &diff,
        merge_base: &merge_base,
        validate_report: &validate_report,
        warnings: &ticket.state.all_warnings(&ticket.state.seen.revision),
    }))
}

fn proof_commands(folder: &TaskFolder, repo: &Repo, settings: &Settings) -> Result<Vec<String>> {
    let (config, repo) = (&settings.config, repo);
    let environment = Environment::for_commands(config);
    let of_criterion = |Criterion { id, proofs, .. }: &Criterion| -> Vec<_> {
        let commands = proofs
            .iter()
            .filter_map(|proof| judge::command_for(config, repo, &environment, proof));
        commands.map(|command| format!("{id}: {command}")).collect()
    };
    Ok(folder
        .requirements()?
        .criteria
        .iter()
        .flat_map(of_criterion)
        .collect())
}
