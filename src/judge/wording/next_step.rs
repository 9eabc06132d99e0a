//! What to do about a verdict.

use super::mutants::{by_line, fault};
use crate::judge::{
    Conclusion, CriterionStatus, FileFinding, Findings, MutantResult, Mutants, Obstacle,
};
use crate::sys::text::{list, shorten};

const MOST_NAMED: usize = 3;
const PART_CHARS: usize = 160;

/// `None` for a clean verdict.
pub fn next_step(findings: &Findings) -> Option<String> {
    if findings.conclusion == Conclusion::Fail {
        return Some(format!("mend {}", shorten(&failures(findings), PART_CHARS)));
    }
    if findings.obstacle == Some(Obstacle::Budget) {
        return Some("give caf more time with `--budget`".into());
    }
    let has_left_some = |mutants: &Mutants| {
        mutants.not_run > 0
            && mutants
                .chosen
                .as_ref()
                .is_some_and(|chosen| chosen.result != MutantResult::Survived)
    };
    if findings.mutants.as_ref().is_some_and(has_left_some) {
        return Some("check again without `--mutant`, to try the others".into());
    }
    let open = Vec::from_iter(
        findings
            .files
            .iter()
            .filter(|file| file.is_open)
            .map(wanted_for),
    );
    let survivor = findings.mutants.iter().flat_map(by_line).next();
    let mut wanted = Vec::new();
    if !open.is_empty() {
        let more = if open.len() > MOST_NAMED {
            " and the others"
        } else {
            ""
        };
        wanted.push(format!(
            "for {}{more}",
            list(&open[..open.len().min(MOST_NAMED)])
        ));
    }
    let unrun = findings
        .files
        .iter()
        .filter(|_| open.is_empty())
        .find_map(|file| Some((&file.row.path, file.row.never_run.first()?[0])));
    wanted.extend(unrun.map(|(path, line)| format!("that runs {path}:{line}")));
    wanted.extend(survivor.map(|line| {
        let nearest = line
            .first()
            .nearest_test
            .as_ref()
            .map(|test| format!(", beside {}", shorten(test, PART_CHARS)));
        format!(
            "that fails if {}:{} is run {}{} (`--mutant {}` tries it)",
            line.path,
            line.line,
            shorten(&fault(line.first(), |code| format!("`{code}`")), PART_CHARS),
            nearest.unwrap_or_default(),
            line.first().id
        )
    }));
    Some(match findings.conclusion {
        _ if findings.could_not_run() => {
            "clear up what the first line names, and check again".into()
        }
        Conclusion::Unproved if let Some(test) = findings.broken_old_test() => {
            format!(
                "make the old {}::{} pass again, or add a test that asks for the new behaviour",
                test.path,
                shorten(&test.name, PART_CHARS)
            )
        }
        _ if !wanted.is_empty() => format!("add a test {}", wanted.join(", and one ")),
        Conclusion::Unproved if findings.changes_only_dependencies => {
            "read what is new in those dependencies, since the tests do not tell".into()
        }
        Conclusion::Unproved if findings.has_nothing_to_test() => {
            "read the change, since it has no new statement for a test to run".into()
        }
        Conclusion::Unproved => {
            "add a test that passes with this change and fails without it".into()
        }
        Conclusion::PartlyProved => "clear up what the first line names, and check again".into(),
        _ if !findings.warnings.is_empty() => {
            "put each warning right, or tell your reviewer why it is as it should be".into()
        }
        _ => return None,
    })
}

fn failures(findings: &Findings) -> String {
    let failed = findings
        .tests
        .iter()
        .filter(|test| test.status == CriterionStatus::Fail);
    let mut names = Vec::from_iter(failed.map(|test| test.title()));
    if names.is_empty() {
        names.clone_from(&findings.broken_tests);
    }
    if names.is_empty() {
        let commands = findings.checks().filter(|run| run.is_own_failure());
        return format!(
            "what {} reports",
            list(&Vec::from_iter(
                commands.map(|run| format!("`{}`", run.command))
            ))
        );
    }
    format!("the failure of {}", list(&names))
}

fn wanted_for(file: &FileFinding) -> String {
    match file.unrun_functions.first() {
        Some(name) => format!("`{name}` in {}", file.row.path),
        None => file.row.path.clone(),
    }
}
