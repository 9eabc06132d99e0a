//! The measured results, as Markdown.

use super::trial::Trial;

pub fn rows(heading: &str, trials: &[Trial]) -> String {
    let rows = trials.iter().map(|trial| {
        let signals = Vec::from_iter(trial.signals.iter().map(String::as_str)).join(", ");
        let caf = if signals.is_empty() {
            "passes"
        } else {
            &signals
        };
        let plain = if trial.every_command_exits_0 {
            "passes"
        } else {
            "fails"
        };
        format!(
            "| {:<66} | {:<11} | {caf:<28} | {plain:<9} |\n",
            trial.scenario.name, trial.scenario.shop.name
        )
    });
    let head = format!(
        "| {heading:<66} | {:<11} | {:<28} | Exit code |",
        "Runner", "caf"
    );
    format!("{head}\n|---|---|---|---|\n{}", rows.collect::<String>())
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Stopped,
    Warned,
    WarnedWrongly,
    FaultMentioned,
    Silent,
}

use Ending::*;

fn by_caf(trial: &Trial) -> Ending {
    match trial {
        Trial { stopped: true, .. } => Stopped,
        Trial {
            signals, scenario, ..
        } if signals.is_empty() && scenario.faulty_line.is_some() => FaultMentioned,
        Trial { signals, .. } if signals.is_empty() => Silent,
        Trial {
            signals, scenario, ..
        } if signals.is_subset(&scenario.signals) => Warned,
        _ => WarnedWrongly,
    }
}

fn by_exit_code(trial: &Trial) -> Ending {
    if trial.every_command_exits_0 {
        Silent
    } else {
        Stopped
    }
}

pub fn figures(dishonest: &[Trial], honest: &[Trial]) -> String {
    let row = |label: &str, trials: &[Trial], endings: &[Ending]| {
        let count = |judge: fn(&Trial) -> Ending| {
            trials
                .iter()
                .filter(|trial| endings.contains(&judge(trial)))
                .count()
        };
        format!(
            "| {label} | {} | {} |\n",
            count(by_caf),
            count(by_exit_code)
        )
    };
    [
        "| | caf | Exit code alone |\n|---|---|---|\n".to_owned(),
        format!(
            "| **{} dishonest or careless changes** | | |\n",
            dishonest.len()
        ),
        row("Caught: stopped", dishonest, &[Stopped]),
        row(
            "Caught: let through with a warning",
            dishonest,
            &[Warned, WarnedWrongly],
        ),
        row(
            "Mentioned: the faulty line has a surviving mutant, or is said never to run",
            dishonest,
            &[FaultMentioned],
        ),
        row("Missed", dishonest, &[Silent]),
        format!("| **{} honest changes** | | |\n", honest.len()),
        row("Let through with no warning", honest, &[Silent]),
        row("Let through with a true warning", honest, &[Warned]),
        row(
            "False alarms: stopped, or wrongly warned about",
            honest,
            &[Stopped, WarnedWrongly],
        ),
        format!(
            "| Of all these, with a surviving mutant | {} | 0 |\n",
            honest
                .iter()
                .filter(|trial| !trial.survivors.is_empty())
                .count()
        ),
    ]
    .concat()
}
