//! Gathers what an agent is told.

use anyhow::Result;

use crate::agent::{self, Briefing};
use crate::commands::gate::skips_enabled;
use crate::commands::session::Session;
use crate::config::Role;
use crate::judge;
use crate::spec::{REQUIREMENTS, TASKS, VALIDATE_REPORT};

impl Session<'_> {
    pub fn prompt(&self, role: Role) -> Result<String> {
        let work = &self.state.work;
        let remarks: Vec<_> = [&work.remarks, &work.calls.remarks].into_iter().flatten().map(String::as_str).collect();
        let remarks = Some(remarks.join("\n\n")).filter(|text| !text.is_empty());
        let (mut merge_base, mut diff, mut validate_report) = <(String, String, String)>::default();
        if role == Role::Reviewer {
            let base = self.merge_base()?;
            (merge_base, diff) = (base.to_string(), self.repo.trees.code_diff(base, self.head)?);
            validate_report = self.text(VALIDATE_REPORT)?;
        }
        Ok(agent::prompt(&Briefing {
            role,
            config: self.config(),
            ticket: &self.state.ticket,
            requirements: &self.text(REQUIREMENTS)?,
            tasks: &self.text(TASKS)?,
            allowed_commands: judge::allowed_commands(self.config()),
            remarks: remarks.as_deref(),
            review_notes: work.review_notes.as_deref(),
            skips_enabled: skips_enabled(),
            guidance: self.guidance(role)?,
            says_headless: self.has_servers_planner(role),
            diff: &diff,
            merge_base: &merge_base,
            validate_report: &validate_report,
            warnings: &self.state.all_warnings(&self.state.seen.revision),
        }))
    }
}
