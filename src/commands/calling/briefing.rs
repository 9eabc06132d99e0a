//! Gathers what an agent is told.

use anyhow::Result;

use super::guidance::{guidance, has_servers_planner};
use crate::agent::{self, Briefing};
use crate::commands::session::Session;
use crate::commands::skips::skips_enabled;
use crate::config::Role;
use crate::judge;
use crate::spec::{REQUIREMENTS, TASKS, VALIDATE_REPORT};

pub fn prompt(session: &Session, role: Role) -> Result<String> {
    let work = &session.state.work;
    let remarks: Vec<_> = [&work.remarks, &work.calls.remarks].into_iter().flatten().map(String::as_str).collect();
    let remarks = Some(remarks.join("\n\n")).filter(|text| !text.is_empty());
    let (mut merge_base, mut diff, mut validate_report) = <(String, String, String)>::default();
    if role == Role::Reviewer {
        let base = session.merge_base()?;
        (merge_base, diff) = (base.to_string(), session.repo.trees.code_diff(base, session.folder.head)?);
        validate_report = session.folder.text(VALIDATE_REPORT)?;
    }
    Ok(agent::prompt(&Briefing {
        role,
        config: session.config(),
        ticket: &session.state.ticket,
        requirements: &session.folder.text(REQUIREMENTS)?,
        tasks: &session.folder.text(TASKS)?,
        allowed_commands: judge::allowed_commands(session.config()),
        remarks: remarks.as_deref().filter(|_| !session.state.is_improving()),
        survivors: remarks.as_deref().filter(|_| session.state.is_improving()),
        review_notes: work.review_notes.as_deref(),
        skips_enabled: skips_enabled(),
        guidance: guidance(session, role)?,
        says_headless: has_servers_planner(session, role),
        diff: &diff,
        merge_base: &merge_base,
        validate_report: &validate_report,
        warnings: &session.state.all_warnings(&session.state.seen.revision),
    }))
}
