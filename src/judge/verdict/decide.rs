//! The one function from a record to what caf says. `caf check` is that with no criteria.

use std::collections::BTreeMap;

use super::commands::{commands, dropped};
use super::conclusion::{Conclusion, Verdict, broken_tests, conclude};
use super::criteria::{self, proves_nothing_new};
use super::files::{FileFinding, files};
use super::kind::surprise;
use super::obstacle::Obstacle;
use super::old_tests;
use super::record::Record;
use super::subjects::Judging;
use super::test_rows;
use crate::judge::audit::Versions;
use crate::judge::change::ChangedFile;
use crate::judge::contents::Contents;
use crate::judge::evidence::{
    CommandRun, CriterionResult, CriterionStatus, FileEvidence, Mutants, OldTest, OnNewCode,
    Purpose, Quote, TestRow, Validation,
};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::config::BaselineMode;
use crate::sys::process::redact;

/// A ticket stores them.
const MOST_STORED_ROWS: usize = 100;

pub struct Findings {
    pub conclusion: Conclusion,
    pub reason: String,
    /// What kept caf from a result, which is for the configuration to mend.
    pub obstacle: Option<Obstacle>,
    pub commands: Vec<CommandRun>,
    /// The guessed checks that fail on the base too.
    pub dropped: Vec<String>,
    pub failed_set_up_of_base: Option<CommandRun>,
    pub tests: Vec<TestRow>,
    pub changes_only_dependencies: bool,
    /// The tests through which checks fail.
    pub broken_tests: Vec<String>,
    pub files: Vec<FileFinding>,
    pub old_tests: Vec<OldTest>,
    /// The changed files with their texts, in the order of `files`.
    pub sources: Vec<ChangedFile>,
    pub criteria: Vec<CriterionResult>,
    pub quotes: BTreeMap<String, Vec<Quote>>,
    pub mutants: Option<Mutants>,
    pub warnings: Vec<Warning>,
    /// The warnings that are read from the text. They go last.
    pub of_audit: Vec<Warning>,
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
    let files = files(&judging);
    let old_results = old_tests::results(&judging);
    let old_tests = old_tests::rows(&old_results);
    let Verdict {
        conclusion,
        reason,
        obstacle,
    } = conclude(&judging, &commands, &rows, &files, &old_tests);
    let tests = Vec::from_iter(rows.into_iter().map(|row| row.row));
    Findings {
        of_audit: old_tests::warnings(&judging, &tests, &old_results),
        broken_tests: broken_tests(&judging)
            .map(|test| redact(&test.title()))
            .collect(),
        dropped: dropped(&judging),
        changes_only_dependencies: contents.changes_only_dependencies(),
        mutants: record.mutants.as_ref().map(|mutants| mutants.all.clone()),
        commands,
        tests,
        files,
        old_tests,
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
            dropped: Vec::new(),
            failed_set_up_of_base: None,
            tests: Vec::new(),
            broken_tests: Vec::new(),
            changes_only_dependencies: false,
            files: Vec::new(),
            old_tests: Vec::new(),
            sources: Vec::new(),
            of_audit: Vec::new(),
            criteria: Vec::new(),
            quotes: BTreeMap::new(),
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

    /// The change is left open only for want of a way to run the tests.
    pub fn could_not_run(&self) -> bool {
        self.conclusion.is_open()
            && self.obstacle.is_some()
            && !(self.conclusion == Conclusion::PartlyProved
                && self.files.iter().any(|file| file.is_open))
    }

    /// It only removes, moves or renames code, or changes dependencies.
    pub fn has_nothing_to_test(&self) -> bool {
        self.changes_only_dependencies
            || (self.files.iter().all(|file| file.row.evidence.is_none())
                && self.broken_old_test().is_none())
    }

    pub fn broken_old_test(&self) -> Option<&OldTest> {
        self.old_tests
            .iter()
            .find(|test| test.on_new_code == OnNewCode::Fails)
    }

    /// None after a failure, since caf then looks no further.
    pub fn judged_files(&self) -> impl Iterator<Item = &FileFinding> {
        self.files
            .iter()
            .filter(|_| self.conclusion != Conclusion::Fail)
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
            quotes,
            mut tests,
            files,
            mut old_tests,
            mutants,
            commands,
            mut warnings,
            versions,
            must_show_change,
            ..
        } = self;
        tests.truncate(MOST_STORED_ROWS);
        old_tests.truncate(MOST_STORED_ROWS);
        let mut files = Vec::from_iter(files.into_iter().map(|file| file.row));
        files.sort_by_key(|file| {
            (
                file.evidence != Some(FileEvidence::None),
                file.evidence.is_none(),
            )
        });
        files.truncate(MOST_STORED_ROWS);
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
            quotes,
            tests,
            files,
            old_tests,
            mutants,
            commands,
            warnings,
            versions,
            must_show_change,
        }
    }
}
