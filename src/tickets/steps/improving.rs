//! `mutants: improve`: the implementer's turn at the mutants that survived.

use anyhow::Result;

use crate::judge::change::{Ends, ChangedFile};
use crate::judge::wording::mutants::{plain_lines, sentence};
use crate::sys::config::MutantMode;
use crate::tickets::opening::session::Session;
use crate::tickets::pipeline::{Stamp, Step};

/// After a validation has been judged. The caller saves.
pub fn offer_survivors(session: &mut Session) -> Result<()> {
    let is_wanted = session.config().agents.validator.mutants == MutantMode::Improve;
    let Some(mutants) = session.state.mutants_to_improve(session.limits()).filter(|_| is_wanted).cloned() else {
        return Ok(());
    };
    let remarks = format!("{} They missed:\n\n{}", sentence(&mutants, None), plain_lines(&mutants).join("\n"));
    session.commit("validate")?;
    session.state.start_improving(session.folder.head.to_string(), mutants, remarks);
    Ok(())
}

/// Takes the turn back, if there is one, and says whether there was. Its work stays in the branch's history.
pub fn take_back(session: &mut Session, step: Step, why: &str, stamp: Stamp) -> Result<bool> {
    let Some(commit) = session.state.stop_improving(step, why.trim_end_matches('.'), stamp) else { return Ok(false) };
    session.state.note_on_improving("that turn went wrong, and was taken back");
    session.folder.commit("the implementer's abandoned work")?;
    session.folder.take_files_of(session.repo.commits.find(&commit)?)?;
    session.save("go back to the commit that had passed").map(|()| true)
}

/// Ends a turn in which the implementer left the code as it was, and says whether it did. Its report stays.
pub fn end_if_unchanged(session: &mut Session) -> Result<bool> {
    let is_unchanged = session.state.job.fallback.as_ref().is_some_and(|before| before.seen == session.state.seen);
    if is_unchanged {
        let stamp = session.stamp("caf");
        session.state.stop_improving(Step::Implement, "The implementer added no test", stamp);
        session.save("implement")?;
    }
    Ok(is_unchanged)
}

/// A better count may be of other code, and then says less.
pub fn note_changed_code(session: &mut Session) -> Result<()> {
    let Some(before) = &session.state.job.fallback else { return Ok(()) };
    let turn = Ends { base: Some(session.repo.commits.find(&before.commit)?), head: Some(session.folder.head) };
    if turn.files(session.repo)?.iter().any(ChangedFile::changes_code) {
        session.state.note_on_improving("that turn also changed the code");
    }
    Ok(())
}
