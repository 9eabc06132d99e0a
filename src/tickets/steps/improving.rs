//! `mutants: improve`: the implementer's turn at the mutants that survived.

use anyhow::Result;

use crate::judge::change::{ChangedFile, Ends};
use crate::judge::wording::files::never_run;
use crate::judge::wording::mutants::{plain_lines, sentence};
use crate::sys::config::MutantMode;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::{Stamp, Step};
use crate::tickets::remote::settings::Settings;

/// After a validation has been judged. The caller saves.
pub fn offer_survivors(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    let is_wanted = settings.config.agents.validator.mutants == MutantMode::Improve;
    let Some(mutants) = ticket
        .state
        .mutants_to_improve(Limits::of(&settings.config))
        .filter(|_| is_wanted)
        .cloned()
    else {
        return Ok(());
    };
    let files = ticket
        .state
        .work
        .evidence
        .iter()
        .flat_map(|evidence| &evidence.validation.files);
    let unrun = files
        .filter(|file| !file.never_run.is_empty())
        .map(|file| format!("{}   no test runs {}", file.path, never_run(file)));
    let missed = Vec::from_iter(plain_lines(&mutants).into_iter().chain(unrun));
    let remarks = format!(
        "{} They missed:\n\n{}",
        sentence(&mutants, None),
        missed.join("\n")
    );
    ticket.commit("validate")?;
    let validated = ticket.folder.commit_for_retry().to_string();
    ticket.state.start_improving(validated, mutants, remarks);
    Ok(())
}

/// Takes the turn back, if there is one, and says whether there was. Its work stays in the branch's history.
pub fn take_back(ticket: &mut OpenTicket, step: Step, why: &str, stamp: Stamp) -> Result<bool> {
    let Some(commit) = ticket
        .state
        .stop_improving(step, why.trim_end_matches('.'), stamp)
    else {
        return Ok(false);
    };
    ticket
        .state
        .note_on_improving("that turn went wrong, and was taken back");
    ticket.folder.commit("the implementer's abandoned work")?;
    ticket
        .folder
        .take_files_of(ticket.repo.commits.find(&commit)?)?;
    ticket
        .save("go back to the commit that had passed")
        .map(|()| true)
}

/// Ends a turn in which the implementer left the code as it was, and says whether it did. Its report stays.
pub fn end_if_unchanged(ticket: &mut OpenTicket) -> Result<bool> {
    let is_unchanged = ticket
        .state
        .job
        .fallback
        .as_ref()
        .is_some_and(|before| before.seen == ticket.state.seen);
    if is_unchanged {
        let stamp = ticket.stamp("caf");
        ticket
            .state
            .stop_improving(Step::Implement, "The implementer added no test", stamp);
        ticket.save("implement")?;
    }
    Ok(is_unchanged)
}

/// A better count may be of other code, and then says less.
pub fn note_changed_code(ticket: &mut OpenTicket) -> Result<()> {
    let Some(before) = &ticket.state.job.fallback else {
        return Ok(());
    };
    let turn = Ends {
        base: Some(ticket.repo.commits.find(&before.commit)?),
        head: Some(ticket.folder.head),
    };
    if turn
        .files(ticket.repo)?
        .iter()
        .any(ChangedFile::changes_code)
    {
        ticket
            .state
            .note_on_improving("that turn also changed the code");
    }
    Ok(())
}
