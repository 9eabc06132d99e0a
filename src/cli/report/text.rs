//! What `caf check` found, for a terminal.

use super::columns::wrapped;
use super::styles::{BOLD, CYAN, GREEN, RED, YELLOW};
use super::{file_lines, test_lines};
use crate::judge::check::{CheckStatus, Checked, check_status};
use crate::judge::wording::mutants::{of_chosen, sentence};
use crate::judge::{CommandRun, Conclusion, Findings};
use crate::sys::progress::plain;
use crate::sys::text::shorten;

const WARNINGS_SHOWN: usize = 6;
const WARNING_CHARS: usize = 400;

pub fn text(checked: &Checked) -> String {
    let findings = &checked.examination;
    let mutants = findings.mutants.as_ref();
    let files = file_lines::lines(findings.judged_files().map(|file| &file.row), mutants);
    let results =
        test_lines::lines(&findings.tests) + &String::from_iter(findings.checks().map(check_line));
    let faults = mutants.map(|mutants| wrapped("", &plain(&sentence(mutants, None)), 2));
    let remarks = faults.unwrap_or_default()
        + &file_lines::behaviour_lines(&findings.old_tests)
        + &warnings(findings);
    let has_failure = findings.commands.iter().any(|run| run.failed) || findings.could_not_run();
    let log = checked
        .log
        .iter()
        .filter(|_| has_failure)
        .map(|log| format!("{BOLD}log:{BOLD:#} {}\n", plain(log)));
    let next = checked
        .next_step()
        .map(|next| wrapped(&format!("{CYAN}next:{CYAN:#} "), &plain(&next), 6));
    let parts = [
        headline(findings),
        mutants
            .and_then(of_chosen)
            .map(|said| wrapped("", &plain(&said), 2))
            .unwrap_or_default(),
        files,
        results,
        remarks,
        log.chain(next).collect(),
    ];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
}

fn headline(findings: &Findings) -> String {
    let style = match findings.conclusion {
        Conclusion::Fail => RED,
        Conclusion::Proved | Conclusion::Covered => GREEN,
        Conclusion::PartlyProved | Conclusion::Unproved => YELLOW,
        Conclusion::NoCodeChange => BOLD,
    };
    let warned = match findings.warnings.len() {
        0 => String::new(),
        1 => "; 1 warning".into(),
        count => format!("; {count} warnings"),
    };
    wrapped(
        &format!("{style}{}{style:#}  ", findings.conclusion),
        &(plain(&findings.reason) + &warned),
        2,
    )
}

fn check_line(run: &CommandRun) -> String {
    let denied = run.denied_by_sandbox.then_some("denied by caf's sandbox");
    let (style, label, remark) = match check_status(run) {
        CheckStatus::Pass => (GREEN, "check passes", ""),
        CheckStatus::Fail => (RED, "check FAILS", &*run.ending),
        CheckStatus::NoResult => (
            YELLOW,
            "no result",
            denied.or(run.no_result.as_deref()).unwrap_or_default(),
        ),
        CheckStatus::FailsOnBase => (YELLOW, "fails on base", denied.unwrap_or(&run.ending)),
    };
    test_lines::line(style, label, &run.command, remark)
}

fn warnings(findings: &Findings) -> String {
    let mut text = String::new();
    for one in findings.warnings.iter().take(WARNINGS_SHOWN) {
        text += &wrapped(
            &format!("{YELLOW}{}:{YELLOW:#} ", one.kind),
            &shorten(&plain(&one.message), WARNING_CHARS),
            2,
        );
    }
    if let more @ 1.. = findings.warnings.len().saturating_sub(WARNINGS_SHOWN) {
        text += &format!("and {more} more warnings; `--json` has them all\n");
    }
    text
}
