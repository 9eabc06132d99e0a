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
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::{Outcome, Route, Step, Verdict};
use crate::tickets::remote::settings::Settings;
use crate::tickets::report;
use crate::tickets::spec::{VERIFY_REPORT, VerifyReport, VerifyStatus, rulings};

pub fn implement(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    super::joining::join_branch(ticket, settings)?;
    while call_agent(ticket, settings, Role::Implementer)? {
        let written = ticket.folder.read(VERIFY_REPORT)?;
        let claimed = written
            .as_deref()
            .and_then(|text| VerifyReport::parse(text).status);
        let stamp = ticket.stamp("implementer");
        if ticket.state.amend_spec(
            Step::Implement,
            &rulings(written.as_deref().unwrap_or_default()),
            stamp,
        ) {
            return ticket.save(&ticket.subject("implement")?);
        }
        let asks_for_person = claimed == Some(VerifyStatus::NeedsHuman);
        if !asks_for_person && end_if_unchanged(ticket)? {
            break;
        }
        let verdict = match claimed {
            Some(VerifyStatus::NeedsHuman) => {
                Verdict::new(Outcome::Escalate, "The implementer asked for a person")
                    .with_details(ticket.folder.text(VERIFY_REPORT)?)
            }
            _ => unresolved_conflict(ticket)?.map_or_else(|| verify(ticket, settings), Ok)?,
        };
        let (failure, stamp) = (verdict.details.clone(), ticket.stamp("caf"));
        let has_gone_wrong = verdict.outcome != Outcome::Pass && !asks_for_person;
        if has_gone_wrong && take_back(ticket, Step::Implement, &verdict.reason, stamp.clone())? {
            break;
        }
        if verdict.outcome == Outcome::Pass {
            warn_of_resolution(ticket);
        }
        let routed =
            ticket
                .state
                .judge_implementation(verdict, Limits::of(&settings.config), stamp);
        match routed {
            Route::Proceed if claimed.is_none() => ticket.folder.write(
                VERIFY_REPORT,
                report::verify_report(None, written.as_deref()),
            ),
            Route::Halt | Route::Escalate if !asks_for_person => {
                ticket.folder.write(
                    VERIFY_REPORT,
                    report::verify_report(Some(&failure), written.as_deref()),
                );
            }
            _ => {}
        }
        ticket.save(&ticket.subject("implement")?)?;
        if routed != Route::Rework {
            break;
        }
        ticket.note(&ticket.state.reason);
    }
    Ok(())
}

fn verify(ticket: &mut OpenTicket, settings: &Settings) -> Result<Verdict> {
    let (mut faults, mut outputs) = (Vec::new(), String::new());
    if ticket.code_is_the_bases(settings)? {
        faults.push("the code does not differ from the base".to_owned());
    } else if !(settings.config.install_and_setup().is_empty() && settings.config.checks.is_empty())
    {
        ticket.save(&ticket.subject("the implementer's work")?)?;
        let (commands, checked) = {
            let ends = Ends {
                base: ticket.merge_base(settings).ok(),
                head: Some(ticket.folder.head),
            };
            let lab = ChangeLab::open(
                ticket.repo,
                &settings.config,
                &ticket.context.progress,
                ends,
                Author::Agent,
            )?;
            let question = Question {
                criteria: ticket.folder.requirements()?.criteria,
                ..Question::default()
            };
            let mut inquiry = Inquiry::begin(
                &lab,
                &question,
                log_for(ticket.repo, &ticket.key, "checks.log")?,
            )?;
            inquiry.run_checks()?;
            inquiry.log_to(log_for(ticket.repo, &ticket.key, "base.log")?);
            let commands = inquiry.judge_commands()?;
            let have_passed = !commands.iter().any(|run| run.failed);
            let checked = have_passed
                .then(|| remember(ticket.repo, &lab, &inquiry, &commands))
                .transpose()?;
            (commands, checked)
        };
        ticket.state.keep_checks(checked);
        if let Some(verdict) = verifiers::broken_base_verdict(&commands) {
            return Ok(verdict.with_details(crate::judge::wording::commands::failures(&commands)));
        }
        let failed = commands.iter().filter(|run| run.failed);
        faults.extend(failed.map(|run| format!("`{}` failed ({})", run.command, run.ending)));
        outputs = crate::judge::wording::commands::failures(&commands);
    }
    let missing = judge::missing_test_files(
        &ticket.folder.files()?,
        &ticket.folder.requirements()?.criteria,
    );
    faults.extend(
        missing
            .into_iter()
            .map(|(id, path)| format!("{path}, the test file of {id}, does not exist")),
    );
    let Some(first) = faults.first() else {
        return Ok(Verdict::new(
            Outcome::Pass,
            "The change is ready to be validated",
        ));
    };
    let listed: String = faults.iter().map(|fault| format!("- {fault}\n")).collect();
    Ok(
        Verdict::new(Outcome::Rework, format!("Verifying failed: {first}"))
            .with_details(format!("{listed}\n{outputs}").trim_end()),
    )
}
