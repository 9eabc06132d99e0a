//! A ticket's `checks`, run once for a code tree.

use std::path::PathBuf;

use anyhow::Result;

use crate::judge::change::Ends;
use crate::judge::{ChangeLab, CommandRun, Inquiry, Question};
use crate::sys::git;
use crate::sys::git::Repo;
use crate::sys::lab::new_log;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Checked;
use crate::tickets::pipeline::Key;
use crate::tickets::remote::settings::Settings;
use crate::tickets::store::LocalNote;

pub fn log_for(repo: &Repo, key: &Key, name: &str) -> Result<Option<PathBuf>> {
    new_log(repo, key.as_str(), name).map(Some)
}

pub fn change_of(ticket: &OpenTicket, settings: &Settings) -> Result<Ends> {
    Ok(Ends {
        base: Some(ticket.merge_base(settings)?),
        head: Some(ticket.folder.head),
    })
}

/// What lets the validation that follows spare the checks that have passed.
pub fn remember(
    repo: &Repo,
    lab: &ChangeLab,
    inquiry: &Inquiry,
    commands: &[CommandRun],
) -> Result<Checked> {
    let runs = inquiry.saved_checks()?;
    LocalNote::CheckRuns.write(repo, &runs)?;
    Ok(Checked {
        digest: checks_digest(lab, &runs),
        commands: commands.to_vec(),
        warnings: inquiry.set_up_warnings(),
    })
}

/// Sets the lab up, and runs the checks unless they have passed in it as it is.
pub fn reuse_or_run_checks<'a>(
    ticket: &OpenTicket,
    lab: &'a ChangeLab<'a>,
    question: &Question,
) -> Result<Inquiry<'a>> {
    let mut inquiry = Inquiry::begin(
        lab,
        question,
        log_for(ticket.repo, &ticket.key, "checks.log")?,
    )?;
    let runs = LocalNote::CheckRuns.read(ticket.repo).unwrap_or_default();
    if let Some(checked) = ticket
        .state
        .work
        .checked
        .as_ref()
        .filter(|checked| checked.digest == checks_digest(lab, &runs))
    {
        inquiry.take_earlier(&checked.commands, &checked.warnings, &runs);
    }
    inquiry.run_checks()?;
    Ok(inquiry)
}

/// Another version of caf may read `runs` otherwise.
fn checks_digest(lab: &ChangeLab, runs: &str) -> String {
    git::digest(format!(
        "{runs}{}{}{:?}",
        env!("CARGO_PKG_VERSION"),
        lab.lab.id(),
        lab.config.checks
    ))
}
