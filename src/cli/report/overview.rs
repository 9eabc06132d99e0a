//! The table of `status --all`.

use super::columns::{age, cut, line, screen_width, widths};
use super::styles::{BOLD, CYAN, RED, status_style};
use crate::judge::CriterionStatus;
use crate::judge::warning::WarningKind;
use crate::sys::config::TASKS_DIR;
use crate::sys::progress::plain;
use crate::tickets::pipeline::{Phase, State, Status, Wait};
use crate::tickets::report::Spending;
use crate::tickets::summary::Summary;
use crate::tickets::views::overview::Listed;

const HEADER: [&str; 6] = ["TICKET", "STATUS", "AGE", "COST", "WHY", "TITLE"];
const WHY: usize = 4;
const TITLE: usize = 5;
/// A longer key is never cut, but does not widen the other rows.
const KEY_COLUMN: usize = 24;

pub fn table(tickets: &[Listed]) -> String {
    if tickets.is_empty() {
        let next_step =
            "`git fetch` brings the remote's, and `caf run KEY --title \"…\"` starts one.";
        return format!("This clone has no open tickets.\n{CYAN}next:{CYAN:#} {next_step}\n");
    }
    let header = HEADER.map(|name| format!("{BOLD}{name}{BOLD:#}"));
    let mut rows: Vec<_> = [header]
        .into_iter()
        .chain(tickets.iter().map(row))
        .collect();
    let (screen, mut widths) = (screen_width(), widths(&rows));
    widths[0] = widths[0].min(KEY_COLUMN);
    let room = screen.saturating_sub(widths[..WHY].iter().sum::<usize>() + 2 * TITLE);
    let for_title = widths[TITLE].min(room * 2 / 5);
    widths[WHY] = widths[WHY].min(room - for_title).max(HEADER[WHY].len());
    rows.iter_mut()
        .for_each(|row| row[WHY] = cut(&row[WHY], widths[WHY]));
    let links = [None].into_iter().chain(
        tickets
            .iter()
            .map(|ticket| ticket.reply.summary.pull_request.as_ref()?.url.as_ref()),
    );
    // A link is never cut, so it has a line of its own.
    let link = |url: Option<&String>| {
        url.map(|url| format!("  {}\n", plain(url)))
            .unwrap_or_default()
    };
    rows.iter()
        .zip(links)
        .map(|(row, url)| format!("{}\n{}", cut(&line(row, widths), screen), link(url)))
        .collect()
}

fn row(
    Listed {
        reply,
        changed,
        is_at_work,
    }: &Listed,
) -> [String; 6] {
    let key = reply
        .summary
        .ticket
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    let age = changed.map(age).unwrap_or_default();
    let Some(state) = &reply.state else {
        let why = plain(&reply.summary.reason).replace(&format!("{}/{key}/", TASKS_DIR), "");
        return [
            key,
            format!("{RED}broken{RED:#}"),
            age,
            String::new(),
            why,
            String::new(),
        ];
    };
    let word = if state.status() == Status::Running && !is_at_work {
        "idle".to_owned()
    } else {
        state.status().to_string()
    };
    let status = format!("{0}{word}{0:#}", status_style(state.status()));
    let cost = state.usages().collect::<Spending>().cost();
    [
        key,
        status,
        age,
        cost,
        plain(&why(state, &reply.summary)),
        plain(&state.ticket.title),
    ]
}

fn why(state: &State, summary: &Summary) -> String {
    let conflicts = summary
        .warnings
        .iter()
        .any(|warning| warning.kind == WarningKind::BaseConflict);
    let stands = match &state.phase {
        Phase::Done if conflicts => "needs `caf sync`".to_owned(),
        Phase::Running { next } => format!("{next} is next"),
        Phase::Waiting {
            waiting_for: Wait::Clarify,
            ..
        } => "needs an answer".to_owned(),
        Phase::Waiting {
            waiting_for: Wait::SpecApproval,
            ..
        } => "needs spec approval".to_owned(),
        Phase::Escalated(_) | Phase::Halted(_) => state.reason.trim_end_matches('.').to_owned(),
        Phase::Done => doubts(summary).unwrap_or_else(|| "every gate passed".to_owned()),
    };
    if conflicts {
        format!("conflicts with {}; {stands}", state.base.branch)
    } else {
        stands
    }
}

/// What a maintainer has yet to look at.
fn doubts(summary: &Summary) -> Option<String> {
    let unverified = summary
        .criteria
        .iter()
        .filter(|row| row.status == CriterionStatus::Unverified);
    let (accepted, open): (Vec<_>, Vec<_>) = unverified.partition(|row| row.accepted_by.is_some());
    let warnings = if summary.warnings.len() == 1 {
        "warning"
    } else {
        "warnings"
    };
    let counts = [
        (open.len(), "unverified"),
        (accepted.len(), "accepted"),
        (summary.warnings.len(), warnings),
    ];
    let counts = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"));
    counts.reduce(|first, next| format!("{first}, {next}"))
}
