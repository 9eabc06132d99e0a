//! Commands with their output.

use crate::judge::{CommandRun, Explanation};
use crate::sys::markdown::code;

/// The failed commands with their output, as plain text, for an agent's next call or a Draft.
pub fn failures(commands: &[CommandRun]) -> String {
    outputs(commands.iter().filter(|run| run.failed), |output| {
        output.trim_end().to_owned()
    })
}

pub fn outputs<'a>(
    runs: impl Iterator<Item = &'a CommandRun>,
    quoted: impl Fn(&str) -> String,
) -> String {
    let output = |run: &CommandRun| {
        let verb = match run.explanation {
            Some(Explanation::FailsOnBase) => "failed, as it does on the base branch",
            Some(Explanation::Denied) => "gave no result",
            _ if run.failed => "failed",
            _ => "ran",
        };
        let what = format!(
            "The {} command {} {verb} ({})",
            run.purpose,
            code(&run.command),
            run.ending
        );
        match run.output.trim() {
            "" => format!("{what}, with no output."),
            _ => format!("{what}:\n\n{}", quoted(&run.output)),
        }
    };
    runs.map(output).collect::<Vec<_>>().join("\n\n")
}
