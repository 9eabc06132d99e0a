//! The one word for a change that has no spec, and the sentence that goes with it. Pure.

use super::evidence::{CommandRun, CriterionStatus, Excuse, Mutants, Purpose, TestRow, WithoutChange};
use crate::judge::audit::Edit;
use crate::judge::warning::Warning;
use crate::sys::sandbox::told;
use crate::sys::text::list;

spelled!(Conclusion { Fail = "FAIL", NoCodeChange = "NO_CODE_CHANGE", Proved = "PROVED", Unproved = "UNPROVED" });

pub struct Examination {
    pub conclusion: Conclusion,
    pub reason: String,
    /// Nothing was proved for want of a way to run the tests, which is for the configuration to mend.
    pub could_not_run: bool,
    /// What the sandbox kept from a command that failed.
    pub denial: Option<String>,
    pub commands: Vec<CommandRun>,
    pub tests: Vec<TestRow>,
    pub mutants: Option<Mutants>,
    pub warnings: Vec<Warning>,
    /// A file of the change, for a format in which every finding needs a place.
    pub first_path: Option<String>,
}

impl Examination {
    /// For a change on which nothing ran.
    pub fn without_runs(conclusion: Conclusion, reason: String) -> Self {
        let could_not_run = conclusion == Conclusion::Unproved;
        Self {
            conclusion,
            reason,
            could_not_run,
            denial: None,
            commands: Vec::new(),
            tests: Vec::new(),
            warnings: Vec::new(),
            mutants: None,
            first_path: None,
        }
    }

    /// `ran_a_test` says that some runner reported a test, if only as skipped.
    /// `denied_to_tests` is what the sandbox kept from a changed test that failed.
    pub(super) fn of(
        changes_code: bool,
        ran_a_test: bool,
        commands: Vec<CommandRun>,
        tests: Vec<TestRow>,
        warnings: Vec<Warning>,
        denied_to_tests: Option<String>,
    ) -> Self {
        let failed = commands.iter().filter(|run| run.failed && run.purpose != Purpose::Proof);
        let (own, excused): (Vec<_>, Vec<_>) = failed.partition(|run| run.is_own_failure());
        let (of_base, denied): (Vec<_>, Vec<_>) =
            excused.into_iter().partition(|run| run.excuse == Some(Excuse::FailsOnBase));
        let no_result = denied_to_tests.map(|why| ("a changed test".to_owned(), why));
        let no_result =
            no_result.or_else(|| Some((format!("`{}`", denied.first()?.command), told(&denied[0].denials)?)));
        let failures: Vec<_> = failed_tests(&tests).into_iter().chain(failed_commands(&own)).collect();
        let (conclusion, (mut reason, could_not_run)) = if !failures.is_empty() {
            (Conclusion::Fail, (failures.join(", and "), false))
        } else if let Some((what, why)) = &no_result {
            (Conclusion::Unproved, (format!("{what} gave no result: {why}"), true))
        } else if !changes_code {
            (Conclusion::NoCodeChange, ("only tests, docs, comments or the settings of tools differ".into(), false))
        } else if tests.iter().any(TestRow::shows_change) {
            (Conclusion::Proved, (proved(&tests), false))
        } else if of_base.iter().any(|run| run.purpose == Purpose::Setup) {
            (Conclusion::Unproved, ("caf could not set the project up, so no test ran".into(), true))
        } else {
            (Conclusion::Unproved, unproved(&tests, ran_a_test))
        };
        reason.extend(failed_commands(&of_base).map(|failed| format!("; {failed} on the base too")));
        let on_both = of_base.iter().find_map(|run| told(&run.denials)).filter(|_| no_result.is_none());
        reason.extend(on_both.iter().map(|why| format!(" ({why})")));
        let denial = no_result.map(|(_, why)| why).or(on_both);
        Self { conclusion, reason, could_not_run, denial, commands, tests, warnings, mutants: None, first_path: None }
    }

    pub fn setup_failed_on_base(&self) -> bool {
        self.commands.iter().any(|run| run.purpose == Purpose::Setup && run.excuse == Some(Excuse::FailsOnBase))
    }

    /// `checks`, and a command of the set-up if it failed.
    pub fn checks(&self) -> impl Iterator<Item = &CommandRun> {
        self.commands
            .iter()
            .filter(|run| run.purpose == Purpose::Check || (run.failed && run.purpose == Purpose::Setup))
    }
}

fn fail(count: usize) -> &'static str {
    if count == 1 { "fails" } else { "fail" }
}

/// `2 of 3 changed tests`. A test that the change has only affected is among them.
fn share(count: usize, tests: &[TestRow]) -> String {
    let kind = if tests.iter().all(|test| test.name.is_none()) { "test file" } else { "test" };
    let how = if tests.iter().any(|test| test.change == Edit::Unchanged) { "changed or affected" } else { "changed" };
    format!("{count} of {} {how} {kind}{}", tests.len(), if tests.len() == 1 { "" } else { "s" })
}

fn failed_commands(failed: &[&CommandRun]) -> Option<String> {
    let named: Vec<_> = failed.iter().map(|run| format!("`{}`", run.command)).collect();
    (!named.is_empty()).then(|| format!("{} {}", list(&named), fail(named.len())))
}

fn failed_tests(tests: &[TestRow]) -> Option<String> {
    let failed = tests.iter().filter(|test| test.status == CriterionStatus::Fail).count();
    (failed > 0).then(|| format!("{} {}", share(failed, tests), fail(failed)))
}

fn proved(tests: &[TestRow]) -> String {
    let count = |found| tests.iter().filter(|test| test.shows_change() && test.without_change == Some(found)).count();
    let said = match (count(WithoutChange::Fails), count(WithoutChange::Errors)) {
        (0, errors) => format!("{} cannot be built or loaded without this change", share(errors, tests)),
        (fails, 0) => format!("{} {} without this change", share(fails, tests), fail(fails)),
        (fails, errors) => {
            format!("{} {} without this change, and {errors} cannot be loaded", share(fails, tests), fail(fails))
        }
    };
    match tests.iter().filter(|test| test.status == CriterionStatus::Unverified).count() {
        0 => said,
        open => format!("{said}; {open} gave no result"),
    }
}

/// The reason, and whether that is that no test could be run.
fn unproved(tests: &[TestRow], ran_a_test: bool) -> (String, bool) {
    let passing = tests.iter().filter(|test| test.without_change == Some(WithoutChange::Passes)).count();
    let hollow = tests
        .iter()
        .filter(|test| test.asserts_nothing && test.without_change.is_some_and(|found| found != WithoutChange::Passes));
    match (hollow.count(), tests.iter().find(|test| test.without_change.is_none())) {
        _ if tests.is_empty() => ("the code changed, and no test did".into(), false),
        (1.., _) => ("the only tests that do not pass without this change assert nothing".into(), false),
        (0, Some(open)) if passing == 0 => {
            let why = open.note.as_deref().unwrap_or_default();
            match open.status {
                CriterionStatus::Pass => {
                    (format!("caf could not run the changed tests without this change: {why}"), true)
                }
                _ => (format!("no changed test gave a result: {why}"), !ran_a_test),
            }
        }
        (0, open) => {
            let rest = open.map(|_| format!("; {} gave no result", tests.len() - passing)).unwrap_or_default();
            let verb = if passing == 1 { "passes" } else { "pass" };
            (format!("{} {verb} without this change too{rest}", share(passing, tests)), false)
        }
    }
}
