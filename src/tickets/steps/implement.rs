//! `implement`: the implementer works, caf verifies, and the implementer is called again with what failed.

use anyhow::Result;

use super::calling::agent_call::call_agent;
use super::checking::{log_for, remember};
use super::improving::{end_if_unchanged, take_back};
use super::syncing::{unresolved_conflict, warn_of_resolution};
use super::verifiers;
use crate::judge::change::Ends;
use crate::judge::{self, ChangeLab, Inquiry, Question};
use crate::sys::config::Role;
use crate::sys::sandbox::Author;
use crate::tickets::opening::session::Session;
use crate::tickets::pipeline::{Outcome, Route, Step, Verdict};
use crate::tickets::report;
use crate::tickets::spec::{VERIFY_REPORT, VerifyReport, VerifyStatus};

pub fn implement(session: &mut Session) -> Result<()> {
    while call_agent(session, Role::Implementer)? {
        let written = session.folder.read(VERIFY_REPORT)?;
        let claimed = written.as_deref().and_then(|text| VerifyReport::parse(text).status);
        let asks_for_person = claimed == Some(VerifyStatus::NeedsHuman);
        if !asks_for_person && end_if_unchanged(session)? {
            break;
        }
        let verdict = match claimed {
            Some(VerifyStatus::NeedsHuman) => Verdict::new(Outcome::Escalate, "The implementer asked for a person")
                .with_details(session.folder.text(VERIFY_REPORT)?),
            _ => unresolved_conflict(session)?.map_or_else(|| verify(session), Ok)?,
        };
        let (failure, stamp) = (verdict.details.clone(), session.stamp("caf"));
        let has_gone_wrong = verdict.outcome != Outcome::Pass && !asks_for_person;
        if has_gone_wrong && take_back(session, Step::Implement, &verdict.reason, stamp.clone())? {
            break;
        }
        if verdict.outcome == Outcome::Pass {
            warn_of_resolution(session);
        }
        let routed = session.state.judge_implementation(verdict, session.limits(), stamp);
        match routed {
            Route::Proceed if claimed.is_none() => {
                session.folder.write(VERIFY_REPORT, report::verify_report(None, written.as_deref()))
            }
            Route::Halt | Route::Escalate if !asks_for_person => {
                session.folder.write(VERIFY_REPORT, report::verify_report(Some(&failure), written.as_deref()));
            }
            _ => {}
        }
        session.save(&session.subject("implement")?)?;
        if routed != Route::Rework {
            break;
        }
        session.note(&session.state.reason);
    }
    Ok(())
}

fn verify(session: &mut Session) -> Result<Verdict> {
    let (mut faults, mut outputs) = (Vec::new(), String::new());
    if session.code_is_the_bases()? {
        faults.push("the code does not differ from the base".to_owned());
    } else if !(session.config().install_and_setup().is_empty() && session.config().checks.is_empty()) {
        session.save(&session.subject("the implementer's work")?)?;
        let (commands, checked) = {
            let ends = Ends { base: session.merge_base().ok(), head: Some(session.folder.head) };
            let lab = ChangeLab::open(session.repo, session.config(), &session.context.progress, ends, Author::Agent)?;
            let question = Question { criteria: session.folder.requirements()?.criteria, ..Question::default() };
            let mut inquiry = Inquiry::begin(&lab, &question, log_for(session, "checks.log")?)?;
            inquiry.run_checks()?;
            inquiry.log_to(log_for(session, "base.log")?);
            let commands = inquiry.judge_commands()?;
            let have_passed = !commands.iter().any(|run| run.failed);
            let checked = have_passed.then(|| remember(session, &lab, &inquiry, &commands)).transpose()?;
            (commands, checked)
        };
        session.state.keep_checks(checked);
        if let Some(verdict) = verifiers::broken_base_verdict(&commands) {
            return Ok(verdict.with_details(crate::judge::wording::commands::failures(&commands)));
        }
        let failed = commands.iter().filter(|run| run.failed);
        faults.extend(failed.map(|run| format!("`{}` failed ({})", run.command, run.ending)));
        outputs = crate::judge::wording::commands::failures(&commands);
    }
    let missing = judge::missing_test_files(&session.folder.files()?, &session.folder.requirements()?.criteria);
    faults.extend(missing.into_iter().map(|(id, path)| format!("{path}, the test file of {id}, does not exist")));
    let Some(first) = faults.first() else {
        return Ok(Verdict::new(Outcome::Pass, "The change is ready to be validated"));
    };
    let listed: String = faults.iter().map(|fault| format!("- {fault}\n")).collect();
    Ok(Verdict::new(Outcome::Rework, format!("Verifying failed: {first}"))
        .with_details(format!("{listed}\n{outputs}").trim_end()))
}
