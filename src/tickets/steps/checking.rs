//! A ticket's `checks`, run once for a code tree.

use std::path::PathBuf;

use anyhow::Result;

use crate::judge::change::Ends;
use crate::judge::{ChangeLab, CommandRun, Inquiry, Question};
use crate::sys::git;
use crate::sys::lab::new_log;
use crate::tickets::opening::session::Session;
use crate::tickets::pipeline::Checked;
use crate::tickets::store::LocalNote;

pub fn log_for(session: &Session, name: &str) -> Result<Option<PathBuf>> {
    new_log(session.repo, session.key.as_str(), name).map(Some)
}

pub fn change_of(session: &Session) -> Result<Ends> {
    Ok(Ends { base: Some(session.merge_base()?), head: Some(session.folder.head) })
}

/// What lets the validation that follows spare the checks that have passed.
pub fn remember(session: &Session, lab: &ChangeLab, inquiry: &Inquiry, commands: &[CommandRun]) -> Result<Checked> {
    let runs = inquiry.saved_checks()?;
    LocalNote::CheckRuns.write(session.repo, &runs)?;
    Ok(Checked { digest: checks_digest(lab, &runs), commands: commands.to_vec(), warnings: inquiry.set_up_warnings() })
}

/// Sets the lab up, and runs the checks unless they have passed in it as it is.
pub fn reuse_or_run_checks<'a>(session: &Session, lab: &'a ChangeLab<'a>, question: &Question) -> Result<Inquiry<'a>> {
    let mut inquiry = Inquiry::begin(lab, question, log_for(session, "checks.log")?)?;
    let runs = LocalNote::CheckRuns.read(session.repo).unwrap_or_default();
    if let Some(checked) = session.state.work.checked.as_ref().filter(|checked| checked.digest == checks_digest(lab, &runs)) {
        inquiry.take_earlier(&checked.commands, &checked.warnings, &runs);
    }
    inquiry.run_checks()?;
    Ok(inquiry)
}

/// Another version of caf may read `runs` otherwise.
fn checks_digest(lab: &ChangeLab, runs: &str) -> String {
    git::digest(format!("{runs}{}{}{:?}", env!("CARGO_PKG_VERSION"), lab.lab.id(), lab.config.checks))
}
