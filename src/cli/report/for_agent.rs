//! What a stop hook tells an agent that it sends back.

use super::findings::{Finding, Level, findings};
use crate::judge::Conclusion;
use crate::judge::check::{CheckStatus, Checked, check_status};
use crate::judge::warning::WarningKind;
use crate::sys::markdown::document;
use crate::sys::markdown::{excerpt, lines_within};
use crate::sys::progress::plain;

const FINDING_BYTES: usize = 4000;
const OUTPUT_BYTES: usize = 3000;

/// `None` if there is nothing that the agent could mend. `command` gives the same verdict.
pub fn objection(checked: &Checked, command: &str) -> Option<String> {
    let examination = &checked.examination;
    let of_machine = |rule: &String| {
        [WarningKind::NoSandbox, WarningKind::Stale]
            .iter()
            .any(|kind| kind.to_string() == *rule)
    };
    let is_of_change = |kind: WarningKind| {
        kind.is_of_audit() || [WarningKind::Flaky, WarningKind::NothingPinned].contains(&kind)
    };
    let task = match examination.conclusion {
        Conclusion::Fail => "Mend what fails, without weakening a test or a check.",
        Conclusion::Unproved if !examination.could_not_run() => {
            "Add a test that passes with your change and fails without it. If no test can show it, as for a refactoring, say so to the user."
        }
        _ if examination
            .warnings
            .iter()
            .any(|warning| is_of_change(warning.kind)) =>
        {
            "Put each warning right, or tell the user why it is as it should be."
        }
        _ => return None,
    };
    let matters = |one: &Finding| {
        one.place.is_some() && examination.conclusion == Conclusion::Unproved
            || one.level != Level::Note
    };
    let listed = findings(checked)
        .into_iter()
        .filter(|one| matters(one) && one.rule != "unproved" && !of_machine(&one.rule));
    let lines = listed.map(|one| format!("- {}: {}", one.rule, plain(&one.message)));
    let failed = examination.commands.iter().filter(|run| {
        check_status(run) == CheckStatus::Fail && examination.conclusion == Conclusion::Fail
    });
    let output = failed.take(2).map(|run| {
        excerpt(
            "text",
            &format!("$ {}\n{}", run.command, run.output),
            OUTPUT_BYTES,
        )
    });
    let first = [
        format!("caf check says {}.", plain(&checked.headline())),
        lines_within(lines.collect(), FINDING_BYTES, "findings"),
    ];
    Some(document(first.into_iter().chain(output).chain([format!(
        "{task} To see this again, run `{command}`."
    )])))
}
