//! A ticket's steps, past and to come, for `status KEY`.

use std::time::Duration;

use super::columns::{age, cut, line, screen_width, widths};
use super::styles::{BOLD, GREEN, RED, YELLOW};
use crate::sys::progress::{elapsed, plain};
use crate::tickets::pipeline::{Decision, Outcome, Phase, Route, STAGES, State, Step};
use crate::tickets::report::Spending;

const HEADER: [&str; 7] = [
    "  STEP",
    "DECISION",
    "AGE",
    "TIME",
    "COST",
    "TOKENS IN / OUT",
    "BY",
];
/// Earlier ones are summed up in one row.
const LATEST: usize = 12;

/// Its cells, and the sentence under them.
type Row = ([String; 7], Option<String>);

pub fn timeline(state: &State) -> String {
    let entries: Vec<_> = state.history.chunk_by(is_verified_by).collect();
    let hidden = if entries.len() > LATEST + 1 {
        entries.len() - LATEST
    } else {
        0
    };
    let (earlier, latest) = entries.split_at(hidden);

    let mut rows: Vec<Row> = vec![(HEADER.map(|name| format!("{BOLD}{name}{BOLD:#}")), None)];
    if hidden > 0 {
        rows.push((sum(format!("┆ {hidden} earlier"), &earlier.concat()), None));
    }
    rows.extend(latest.iter().map(|decisions| entry(decisions)));
    rows.extend(last_steps(state).into_iter().map(|cells| (cells, None)));
    if entries.len() > 1 {
        rows.push((sum("  total".to_owned(), &state.history), None));
    }

    let (cells, reasons): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let (screen, widths) = (screen_width(), widths(&cells));
    let lines = cells
        .iter()
        .zip(reasons)
        .flat_map(|(cells, reason)| [Some(line(cells, widths)), reason])
        .flatten();
    let title = format!(
        "{BOLD}{}{BOLD:#} {}",
        state.ticket.key,
        plain(&state.ticket.title)
    );
    [title, String::new()]
        .into_iter()
        .chain(lines)
        .chain([String::new()])
        .map(|line| cut(&line, screen) + "\n")
        .collect()
}

/// An agent that finished, and the verdict on its work, make one entry.
fn is_verified_by(exit: &Decision, verdict: &Decision) -> bool {
    let finished = exit.stamp.usage.is_some() && exit.route == Some(Route::Proceed);
    finished
        && verdict.step == exit.step
        && verdict.outcome.is_some()
        && verdict.stamp.usage.is_none()
}

fn entry(decisions: &[Decision]) -> Row {
    let (first, last) = (&decisions[0], &decisions[decisions.len() - 1]);
    let [step, _, _, time, cost, tokens, _] = sum(format!("● {}", last.step), decisions);
    let decision = last.outcome.map(|outcome| {
        let style = match outcome {
            Outcome::Pass => GREEN,
            Outcome::Rework | Outcome::Escalate => YELLOW,
            Outcome::Fail => RED,
        };
        format!("{style}{outcome}{style:#}")
    });
    // A person's act, or a wait, took no time that caf could measure.
    let time = if decision.is_some() || last.stamp.usage.is_some() {
        time
    } else {
        String::new()
    };
    let cells = [
        step,
        decision.unwrap_or_default(),
        age(last.stamp.at),
        time,
        cost,
        tokens,
        plain(&first.stamp.by),
    ];
    (cells, Some(format!("│   {}", plain(&last.reason))))
}

fn sum(label: String, decisions: &[Decision]) -> [String; 7] {
    let spent: Spending = decisions
        .iter()
        .filter_map(|decision| decision.stamp.usage)
        .collect();
    let time = Duration::try_from_secs_f64(Decision::seconds(decisions));
    let time = time.map(elapsed).unwrap_or_default();
    [
        label,
        String::new(),
        String::new(),
        time,
        spent.cost(),
        spent.tokens(),
        String::new(),
    ]
}

/// The steps that are still to come, or the publishing, which the history does not record.
fn last_steps(state: &State) -> Vec<[String; 7]> {
    let row = |step: String, note: &str| {
        let mut cells = <[String; 7]>::default();
        (cells[0], cells[1]) = (step, note.to_owned());
        cells
    };
    let (from, note) = match &state.phase {
        Phase::Done => return vec![row(format!("● {}", Step::OpenPr), "done")],
        Phase::Running { next } => (*next, "next"),
        Phase::Waiting { .. } => (Step::Gate, "waiting"),
        Phase::Escalated(stop) | Phase::Halted(stop) => (stop.step, "stopped"),
    };
    let to_come = STAGES
        .iter()
        .map(|stage| stage.step)
        .filter(|step| *step >= from);
    to_come
        .map(|step| row(format!("○ {step}"), if step == from { note } else { "" }))
        .collect()
}
