//! What a stop hook tells an agent that it sends back.

use serde::{Deserialize, Serialize};

use super::findings::{Finding, Level, findings};
use crate::judge::check::{CheckStatus, Checked, check_status};
use crate::judge::warning::WarningKind;
use crate::judge::wording::next_step::next_step;
use crate::judge::{Conclusion, CriterionStatus, Findings, TestRow};
use crate::sys::markdown::document;
use crate::sys::markdown::{excerpt, lines_within};
use crate::sys::progress::plain;

const FINDING_BYTES: usize = 4000;
const OUTPUT_BYTES: usize = 3000;

#[derive(Serialize, Deserialize)]
pub struct Objection {
    pub text: String,
    pub points: Vec<Point>,
}

/// One thing that an agent is told to mend.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The same for as long as it stays unmended, wherever its lines move.
    pub id: String,
    pub is_failure: bool,
}

/// `None` if there is nothing that the agent could mend. `command` gives the same verdict.
pub fn objection(checked: &Checked, command: &str) -> Option<Objection> {
    let examination = &checked.examination;
    let of_machine = |rule: &String| {
        [WarningKind::NoSandbox, WarningKind::Stale]
            .iter()
            .any(|kind| kind.to_string() == *rule)
    };
    let points = points(examination);
    let task = match examination.conclusion {
        _ if points.is_empty() => return None,
        Conclusion::Fail => "Mend what fails, without weakening a test or a check.".into(),
        _ if wants_a_test(examination) => format!(
            "Next, {}. If no test can do that, say so to the user.",
            plain(&next_step(examination).unwrap_or_default())
        ),
        _ => "Put each warning right, or tell the user why it is as it should be.".into(),
    };
    let matters = |one: &Finding| {
        one.place.is_some() && examination.conclusion.is_open() || one.level != Level::Note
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
    let last = format!("{task} To see this again, run `{command}`.");
    Some(Objection {
        text: document(first.into_iter().chain(output).chain([last])),
        points,
    })
}

fn wants_a_test(findings: &Findings) -> bool {
    findings.conclusion.is_open() && !findings.could_not_run() && !findings.has_nothing_to_test()
}

fn points(findings: &Findings) -> Vec<Point> {
    let mut failures = Vec::new();
    let mut others = Vec::new();
    match findings.conclusion {
        Conclusion::Covered => return Vec::new(),
        Conclusion::Fail => {
            let tests = findings
                .tests
                .iter()
                .filter(|test| test.status == CriterionStatus::Fail);
            let checks = findings.checks().filter(|run| run.is_own_failure());
            failures.extend(tests.map(TestRow::title));
            failures.extend(checks.map(|run| run.command.clone()));
            failures.extend(findings.broken_tests.iter().cloned());
        }
        conclusion if wants_a_test(findings) => {
            let is_unproved = conclusion == Conclusion::Unproved;
            others.extend(is_unproved.then(|| conclusion.to_string()));
            for file in &findings.files {
                let path = &file.row.path;
                others.extend(
                    (is_unproved && file.row.evidence.is_some())
                        .then(|| format!("unproved {path}")),
                );
                others.extend(file.is_open.then(|| format!("open {path}")));
                others.extend(
                    file.unrun_functions
                        .iter()
                        .map(|name| format!("open {path} {name}")),
                );
            }
        }
        _ => {}
    }
    let is_of_change = |kind: WarningKind| {
        kind.is_of_audit() || [WarningKind::Flaky, WarningKind::NothingPinned].contains(&kind)
    };
    for warning in findings
        .warnings
        .iter()
        .filter(|warning| is_of_change(warning.kind))
    {
        others.push(
            regex!(r"\d+")
                .replace_all(&warning.message, "")
                .into_owned(),
        );
    }
    let failures = failures.into_iter().map(|id| Point {
        id,
        is_failure: true,
    });
    failures
        .chain(others.into_iter().map(|id| Point {
            id,
            is_failure: false,
        }))
        .collect()
}
