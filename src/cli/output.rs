//! Results on stdout, errors on stderr.

use std::fmt::Write as _;
use std::io::Write;

use anyhow::Result;

use super::report::styles::{BOLD, CYAN, GREEN, RED, YELLOW, status_style};
use super::report::{file_lines, mutant_lines, overview, test_lines, timeline};
use crate::judge::CriterionStatus;
use crate::sys::error::hint_of;
use crate::tickets::clean::Cleaned;
use crate::tickets::summary::{Reply, Summary};
use crate::tickets::views::log::Log;
use crate::tickets::views::overview::Listed;

use crate::sys::process::Interrupted;
use crate::sys::progress::plain;

pub fn reply(reply: &Reply, json: bool) -> Result<()> {
    print(&if json {
        to_json(&reply.summary)?
    } else {
        for_people(reply)?
    });
    Ok(())
}

pub fn timeline(reply: &Reply) {
    reply
        .state
        .iter()
        .for_each(|state| print(&timeline::timeline(state)));
}

pub fn overview(tickets: &[Listed], json: bool) -> Result<()> {
    let summaries: Vec<_> = tickets.iter().map(|ticket| &ticket.reply.summary).collect();
    print(&if json {
        to_json(&summaries)?
    } else {
        overview::table(tickets)
    });
    Ok(())
}

pub fn log(log: &Log, json: bool) -> Result<()> {
    /// How many of the latest logs are named.
    const NAMED: usize = 20;
    if json {
        print(&to_json(log)?);
        return Ok(());
    }
    let Log {
        ticket,
        shown,
        text,
        logs,
    } = log;
    print(&format!(
        "{BOLD}{ticket} {}{BOLD:#} (log {} of {})\n\n",
        shown.step,
        shown.number,
        logs.len()
    ));
    print(if text.is_empty() {
        "(no output)\n\n"
    } else {
        text
    });
    if logs.len() > 1 {
        let latest = logs.iter().skip(logs.len().saturating_sub(NAMED));
        let names = latest
            .map(|log| format!("{} {}", log.number, log.step))
            .collect::<Vec<_>>()
            .join(", ");
        let gap = if text.is_empty() || text.ends_with("\n\n") {
            ""
        } else {
            "\n"
        };
        print(&format!("{gap}{BOLD}logs:{BOLD:#} {names}\n"));
        print(&format!(
            "{CYAN}next:{CYAN:#} `caf log {ticket} --step STEP` shows another, by name or number.\n"
        ));
    }
    Ok(())
}

pub fn error(error: &anyhow::Error, json: bool) {
    let message = format!("{error:#}");
    let hint = hint_of(error).unwrap_or(match error.is::<Interrupted>() {
        true => "nothing is lost; the same command carries on",
        false => "put that right and repeat the command; `caf status` says where the ticket stands, `caf log` what ran",
    });
    let _ = write!(
        anstream::stderr(),
        "{RED}error:{RED:#} {}\n{CYAN}hint:{CYAN:#} {}\n",
        lines(&message),
        plain(hint)
    );
    if json {
        let object =
            serde_json::json!({ "error": crate::sys::process::redact(&message), "hint": hint });
        print(&to_json(&object).unwrap_or_default());
    }
}

/// A reader that has gone, such as `head`, is no fault of caf's.
pub fn print(text: &str) {
    let _ = anstream::stdout().write_all(text.as_bytes());
}

pub fn to_json(value: &impl serde::Serialize) -> Result<String> {
    // The same string to a parser, but no command to an Actions runner that reads the log.
    Ok(serde_json::to_string_pretty(value)?.replace("##[", "#\\u0023[") + "\n")
}

/// Several lines, each made harmless, with their indentation.
pub fn lines(text: &str) -> String {
    let line = |line: &str| {
        format!(
            "{}{}\n",
            " ".repeat(line.len() - line.trim_start_matches(' ').len()),
            plain(line)
        )
    };
    text.lines().map(line).collect()
}

fn for_people(
    Reply {
        summary,
        next_step,
        printed,
        lists_criteria,
        state,
        questions,
        is_idle,
        ..
    }: &Reply,
) -> Result<String> {
    let mut out = printed
        .as_deref()
        .map(|text| lines(text) + "\n")
        .unwrap_or_default();
    let status = summary
        .status
        .map(|status| {
            let word = if *is_idle {
                "idle".into()
            } else {
                status.to_string()
            };
            format!(" {0}{word}{0:#}", status_style(status))
        })
        .unwrap_or_default();
    let lead = summary
        .ticket
        .as_ref()
        .map(|key| format!("{BOLD}{key}{BOLD:#}{status}: "))
        .unwrap_or_default();
    writeln!(out, "{lead}{}", plain(&summary.reason))?;
    // A printed pull request has said the rest already.
    if printed.is_none() || state.is_none() {
        for question in questions {
            writeln!(out, "  {}", plain(question))?;
        }
        if !lists_criteria
            && state
                .as_ref()
                .is_none_or(|state| state.work.evidence.is_some())
        {
            out += &criteria(summary);
            if !summary.tests.is_empty() {
                write!(
                    out,
                    "The change's tests:\n{}",
                    test_lines::lines(&summary.tests)
                )?;
            }
            let files = file_lines::lines(&summary.files, None);
            if !files.is_empty() {
                write!(
                    out,
                    "Its files:\n{files}{}",
                    file_lines::behaviour_lines(&summary.old_tests)
                )?;
            }
            let before = state
                .as_ref()
                .filter(|state| !state.is_improving())
                .and_then(|state| state.before_improving.as_ref());
            out += &mutant_lines::lines(summary.mutants.as_ref(), before);
            out += &blind_tests(summary);
        }
        for warning in &summary.warnings {
            writeln!(
                out,
                "{YELLOW}warning:{YELLOW:#} {}",
                plain(&warning.message)
            )?;
        }
    }
    if let Some((url, draft)) = summary
        .pull_request
        .as_ref()
        .and_then(|pull| Some((pull.url.as_ref()?, pull.draft)))
    {
        writeln!(
            out,
            "{}: {}",
            if draft {
                "Draft pull request"
            } else {
                "Pull request"
            },
            plain(url)
        )?;
    }
    if let Some(next_step) = next_step {
        writeln!(out, "{CYAN}next:{CYAN:#} {}", plain(next_step))?;
    }
    Ok(out)
}

fn blind_tests(summary: &Summary) -> String {
    let Some(tests) = &summary.blind_tests else {
        return String::new();
    };
    let [passed, failed, invalid] = [
        CriterionStatus::Pass,
        CriterionStatus::Fail,
        CriterionStatus::Unverified,
    ]
    .map(|status| tests.iter().filter(|row| row.test.status == status).count());
    format!("The tester's tests: {passed} passed, {failed} failed, {invalid} not counted\n")
}

fn criteria(summary: &Summary) -> String {
    let width = summary
        .criteria
        .iter()
        .map(|criterion| criterion.id.len())
        .max()
        .unwrap_or_default();
    let rows = summary.criteria.iter().map(|criterion| {
        let style = match criterion.status {
            CriterionStatus::Pass => GREEN,
            CriterionStatus::Fail => RED,
            CriterionStatus::Unverified => YELLOW,
        };
        format!(
            "  {:width$}  {style}{:10}{style:#}  {}\n",
            criterion.id,
            criterion.status,
            plain(&criterion.reason)
        )
    });
    rows.collect()
}

pub fn cleaned(cleaned: &Cleaned, json: bool) -> Result<()> {
    let name = |path: &std::path::Path| plain(&path.display().to_string());
    let removed = cleaned
        .removed
        .iter()
        .map(|path| format!("{GREEN}removed{GREEN:#} {}\n", name(path)));
    let kept = cleaned.kept.iter().map(|kept| {
        format!(
            "{YELLOW}   kept{YELLOW:#} {}: {}\n",
            name(&kept.path),
            plain(&kept.reason)
        )
    });
    let text = Some(removed.chain(kept).collect::<String>()).filter(|text| !text.is_empty());
    print(&if json {
        to_json(cleaned)?
    } else {
        text.unwrap_or_else(|| "There is nothing to remove.\n".to_owned())
    });
    Ok(())
}
