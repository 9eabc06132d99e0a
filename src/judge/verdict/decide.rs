//! The one function from a record to what caf says. `caf check` is that with no criteria.

use super::commands::commands;
use super::conclusion::{Conclusion, Obstacle, conclude};
use super::criteria::{self, proves_nothing_new};
use super::kind::surprise;
use super::record::Record;
use super::subjects::Judging;
use super::test_rows;
use crate::judge::audit::Versions;
use crate::judge::contents::Contents;
use crate::judge::evidence::{
    CommandRun, CriterionResult, CriterionStatus, Mutants, Purpose, TestRow, Validation,
};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::config::BaselineMode;

/// A ticket stores them.
const MOST_STORED_ROWS: usize = 100;

pub struct Findings {
    pub conclusion: Conclusion,
    pub reason: String,
    /// What kept caf from a result, which is for the configuration to mend.
    pub obstacle: Option<Obstacle>,
    pub commands: Vec<CommandRun>,
    pub tests: Vec<TestRow>,
    pub criteria: Vec<CriterionResult>,
    pub mutants: Option<Mutants>,
    pub warnings: Vec<Warning>,
    pub versions: Versions,
    /// `baseline: require` holds for it.
    pub must_show_change: bool,
    /// A file of the change, for a format in which every finding needs a place.
    pub first_path: Option<String>,
}

pub fn decide(record: &Record, contents: &Contents) -> Findings {
    let judging = Judging::new(record, contents);
    let (commands, mut warnings) = commands(&judging);
    let rows = test_rows::rows(&judging);
    let criteria = Vec::from_iter(
        record
            .criteria
            .iter()
            .map(|asked| criteria::row(&judging, asked)),
    );
    let keeping = record.kind.filter(|kind| kind.keeps_behaviour());
    warnings.extend(match keeping {
        Some(kind) => surprise(contents, kind, &criteria),
        None => proves_nothing_new(&criteria),
    });
    let (conclusion, reason, obstacle) = conclude(&judging, &commands, &rows);
    Findings {
        commands,
        tests: rows.into_iter().map(|row| row.row).collect(),
        criteria,
        warnings,
        obstacle,
        versions: Versions::of(&contents.files),
        must_show_change: record.baseline == BaselineMode::Require && keeping.is_none(),
        first_path: contents.first_code_path().cloned(),
        ..Findings::without_runs(conclusion, reason)
    }
}

impl Findings {
    /// For a change on which nothing ran.
    pub fn without_runs(conclusion: Conclusion, reason: String) -> Self {
        Self {
            conclusion,
            reason,
            obstacle: None,
            commands: Vec::new(),
            tests: Vec::new(),
            criteria: Vec::new(),
            mutants: None,
            warnings: Vec::new(),
            versions: Versions::default(),
            must_show_change: false,
            first_path: None,
        }
    }

    /// Whether the code must change before anything more is worth trying.
    pub fn has_failed(&self) -> bool {
        self.conclusion == Conclusion::Fail
            || self
                .criteria
                .iter()
                .any(|row| row.status == CriterionStatus::Fail)
    }

    /// Nothing was proved for want of a way to run the tests.
    pub fn could_not_run(&self) -> bool {
        self.conclusion == Conclusion::Unproved && self.obstacle.is_some()
    }

    /// `checks`, and a command of the set-up if it failed.
    pub fn checks(&self) -> impl Iterator<Item = &CommandRun> {
        self.commands.iter().filter(|run| {
            run.purpose == Purpose::Check || (run.failed && run.purpose == Purpose::Setup)
        })
    }

    /// What a ticket keeps. It has no first line to say that a check ran no test, so that is a warning.
    pub fn into_validation(self) -> Validation {
        let Self {
            criteria,
            mut tests,
            mutants,
            commands,
            mut warnings,
            versions,
            must_show_change,
            ..
        } = self;
        tests.truncate(MOST_STORED_ROWS);
        for run in commands.iter().filter(|run| !run.failed) {
            let message = run
                .no_result
                .as_ref()
                .map(|why| format!("The check `{}` gave no result: {why}.", run.command));
            warnings.extend(
                message.map(|message| Warning::new(WarningKind::CheckHasNoResult, message)),
            );
        }
        Validation {
            criteria,
            tests,
            mutants,
            commands,
            warnings,
            versions,
            must_show_change,
        }
    }
}
