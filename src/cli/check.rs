//! `caf check`: its formats, and its answer to a stop hook.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::args::{Check, Format};
use super::exit_code;
use super::output::{lines, print, to_json};
use super::report::styles::{BOLD, CYAN, GREEN, RED, YELLOW};
use super::report::{mutant_lines, test_lines};
use crate::cli::hook::answer_hook;
use crate::cli::report;
use crate::judge::Conclusion;
use crate::judge::check::{CheckStatus, Checked, check_status};
use crate::judge::check::{Request, judge};
use crate::judge::wording::commands::failures;
use crate::sys::ci;
use crate::sys::ci::CiRun;
use crate::sys::context::Context;
use crate::sys::process::{variable, watch_signals};
use crate::sys::progress::{Progress, plain, print_line};
use crate::sys::text::shorten;

const WARNINGS_SHOWN: usize = 6;
const WARNING_CHARS: usize = 400;

pub fn run(arguments: &Check, dir: &Path, config: Option<&Path>, is_json: bool) -> Result<u8> {
    let Check {
        revision,
        base,
        pr,
        strict,
        format,
        hook,
    } = arguments;
    let request = Request {
        revision: revision.clone(),
        base: base.clone(),
        pull_request: *pr,
    };
    let open = |folder: Option<PathBuf>| {
        watch_signals()?;
        let folder = folder.filter(|_| dir == Path::new("."));
        Context::open(folder.as_deref().unwrap_or(dir), config, Progress::stderr())
    };
    if hook.is_some() {
        let input = std::io::read_to_string(std::io::stdin()).unwrap_or_default();
        // A ticket's agent is judged by its ticket's gates.
        let answer = if variable("CAF_ROLE").is_some() {
            json!({})
        } else {
            answer_hook(&input, &request, open)
        };
        print(&format!("{answer}\n"));
        return Ok(exit_code::FINE);
    }
    let context = open(None)?;
    let (subject, rules) = super::subject::find(&context, &request)?;
    let checked = judge(&context, &subject, &rules)?;
    if let Some(failed) =
        Some(failures(&checked.examination.commands)).filter(|failed| !failed.is_empty())
    {
        print_line(&format!("\n{}", lines(&failed)));
    }
    if CiRun::is_under_way() {
        report::annotations(&checked)
            .iter()
            .for_each(|command| print_line(command));
    }
    print(&match format {
        _ if is_json => to_json(&report::json(&checked))?,
        Format::Text => for_people(&checked),
        Format::Markdown => report::markdown(&checked),
        Format::Sarif => to_json(&report::sarif(&checked))?,
    });
    ci::write_outputs(&report::json(&checked))?;
    ci::write_job_summary(&report::markdown(&checked))?;
    Ok(exit_code::of_check(&checked.examination, *strict))
}

fn for_people(
    Checked {
        examination,
        advice,
        log,
        ..
    }: &Checked,
) -> String {
    let style = match examination.conclusion {
        Conclusion::Fail => RED,
        Conclusion::Proved => GREEN,
        Conclusion::Unproved => YELLOW,
        Conclusion::NoCodeChange => BOLD,
    };
    let warned = match examination.warnings.len() {
        0 => String::new(),
        1 => format!("; {YELLOW}1 warning{YELLOW:#}"),
        count => format!("; {YELLOW}{count} warnings{YELLOW:#}"),
    };
    let headline = format!(
        "{style}{}{style:#}  {}{warned}\n",
        examination.conclusion,
        plain(&examination.reason)
    );
    let checks = examination.checks().map(|run| match check_status(run) {
        CheckStatus::Pass => test_lines::line(GREEN, "check passes", &run.command, ""),
        CheckStatus::Fail => test_lines::line(RED, "check FAILS", &run.command, &run.ending),
        CheckStatus::NoResult => test_lines::line(
            YELLOW,
            "no result",
            &run.command,
            match &run.no_result {
                Some(why) if !run.denied_by_sandbox => why,
                _ => "denied by caf's sandbox",
            },
        ),
        CheckStatus::FailsOnBase if run.denied_by_sandbox => test_lines::line(
            YELLOW,
            "fails on base",
            &run.command,
            "denied by caf's sandbox",
        ),
        CheckStatus::FailsOnBase => {
            test_lines::line(YELLOW, "fails on base", &run.command, &run.ending)
        }
    });
    let results = test_lines::lines(&examination.tests) + &checks.collect::<String>();
    let shown = examination.warnings.iter().take(WARNINGS_SHOWN);
    let mut warnings: String = shown
        .map(|one| {
            format!(
                "{YELLOW}{}:{YELLOW:#} {}\n",
                one.kind,
                shorten(&plain(&one.message), WARNING_CHARS)
            )
        })
        .collect();
    if let more @ 1.. = examination.warnings.len().saturating_sub(WARNINGS_SHOWN) {
        warnings += &format!("and {more} more warnings; `--json` has them all\n");
    }
    let has_failure =
        examination.commands.iter().any(|run| run.failed) || examination.could_not_run();
    let log = log
        .iter()
        .filter(|_| has_failure)
        .map(|log| format!("{BOLD}log:{BOLD:#} {}\n", plain(log)));
    let end = log
        .chain(
            advice
                .iter()
                .map(|advice| format!("{CYAN}next:{CYAN:#} {}\n", plain(advice))),
        )
        .collect();
    Vec::from_iter(
        [
            headline,
            results,
            mutant_lines::lines(examination.mutants.as_ref(), None),
            warnings,
            end,
        ]
        .into_iter()
        .filter(|part| !part.is_empty()),
    )
    .join("\n")
}
