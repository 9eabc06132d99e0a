//! `stats`, for a terminal.

use std::time::Duration;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::columns::{age, cut, line, screen_width, widths};
use super::styles::BOLD;
use crate::sys::progress::{elapsed, plain};
use crate::sys::text::list;
use crate::tickets::views::stats::{Counted, Stats};

const HEADER: [&str; 7] = [
    "TICKET", "OUTCOME", "AGE", "REWORKS", "TIME", "COST", "TITLE",
];
const MOST_ROWS: usize = 20;

/// The value of `--since`.
pub fn since(text: &str) -> Result<Timestamp, String> {
    let ago = || {
        Timestamp::now()
            .to_zoned_datetime(TimeZone::UTC)
            .checked_sub(text.parse::<Span>().ok()?.abs())
            .ok()
    };
    let day = || {
        text.parse::<Date>()
            .ok()?
            .to_zoned_datetime(TimeZone::UTC)
            .ok()
    };
    let start = ago()
        .or_else(day)
        .ok_or("write a length such as 12h, 30d, 2w or 3mo, or a date such as 2026-01-31")?;
    Ok(start.timestamp())
}

pub fn text(stats: &Stats) -> String {
    let unreadable = Vec::from_iter(stats.unreadable.iter().map(ToString::to_string));
    let unreadable = if unreadable.is_empty() {
        String::new()
    } else {
        format!(
            "Not counted, since caf cannot read them: {}.\n",
            list(&unreadable)
        )
    };
    let since = stats
        .since
        .map(|since| format!(" since {}", since.strftime("%Y-%m-%d %H:%M UTC")))
        .unwrap_or_default();
    if stats.tickets.is_empty() {
        return format!(
            "This clone has no ticket{since}. `git fetch` brings the remote's.\n{unreadable}"
        );
    }
    let counted = |counts: Vec<(String, usize)>| {
        Vec::from_iter(counts.iter().map(|(name, count)| format!("{count} {name}"))).join(", ")
    };
    let outcomes = counted(
        stats
            .outcomes
            .iter()
            .map(|(fate, count)| (fate.to_string(), *count))
            .collect(),
    );
    let Stats {
        passed_first_time,
        finished,
        reworks,
        resumes,
        review_rounds,
        agent_failures,
        ..
    } = stats;
    let share = (100 * passed_first_time + finished / 2)
        .checked_div(*finished)
        .map(|share| format!(" ({share}%)"))
        .unwrap_or_default();
    let facts = [
        (
            "Passed first time",
            format!("{passed_first_time} of the {finished} that finished or stopped{share}"),
        ),
        (
            "Caught by the gates",
            counted(
                stats
                    .caught
                    .iter()
                    .map(|(gate, count)| (format!("at {gate}"), *count))
                    .collect(),
            ),
        ),
        ("Reworks", reworks.to_string()),
        ("Resumes", resumes.to_string()),
        ("People's review rounds", review_rounds.to_string()),
        ("Agents that failed", agent_failures.to_string()),
        ("Cost", stats.spending.cost()),
        ("Time at work", time(stats.seconds)),
    ];
    let facts: String = facts
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("  {name:24}{value}\n"))
        .collect();

    let header = HEADER.map(|name| format!("{BOLD}{name}{BOLD:#}"));
    let rows: Vec<_> = [header]
        .into_iter()
        .chain(stats.tickets.iter().take(MOST_ROWS).map(row))
        .collect();
    let (screen, widths) = (screen_width(), widths(&rows));
    let table: String = rows
        .iter()
        .map(|row| cut(&line(row, widths), screen) + "\n")
        .collect();
    let count = stats.tickets.len();
    let more = if count > MOST_ROWS {
        format!(
            "and {} older ones (`--json` lists them)\n",
            count - MOST_ROWS
        )
    } else {
        String::new()
    };
    let noun = if count == 1 { "ticket" } else { "tickets" };
    format!("{BOLD}{count} {noun}{since}{BOLD:#}: {outcomes}\n\n{facts}\n{table}{more}{unreadable}")
}

fn row(ticket: &Counted) -> [String; 7] {
    let Counted {
        outcome, reworks, ..
    } = ticket;
    let age = ticket.last_step_at.map(age).unwrap_or_default();
    [
        ticket.ticket.to_string(),
        outcome.to_string(),
        age,
        reworks.to_string(),
        time(ticket.seconds),
        ticket.spending.cost(),
        plain(&ticket.title),
    ]
}

fn time(seconds: f64) -> String {
    Duration::try_from_secs_f64(seconds)
        .map(elapsed)
        .unwrap_or_default()
}
