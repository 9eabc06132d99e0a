//! One look at a change, from its set-up to its findings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::{failures, old_tests, probing, with_change, without_change};
use crate::judge::audit::Audit;
use crate::judge::change::Role;
use crate::judge::contents::Contents;
use crate::judge::evidence::{CommandRun, CriterionStatus, Purpose, Quote, TestRow};
use crate::judge::languages::dialect;
use crate::judge::question::{Question, named_files};
use crate::judge::reach::changed_code;
use crate::judge::scenario::{ChangeLab, Run, TestRef, Trees};
use crate::judge::verdict::{self, Conclusion, Findings, Judging, Record, Subject, Trial};
use crate::judge::warning::{Warning, WarningKind, stale};
use crate::judge::{mutants, quotes};
use crate::sys::config::BaselineMode;
use crate::sys::process::redacted;
use crate::sys::text::list;
use crate::sys::tools::{belongs_to_caf, is_source};

/// Of a budget. The rest is kept for the change's own tests, which tell more.
const CHECKS_SHARE: f64 = 0.6;

pub struct Inquiry<'a> {
    lab: &'a ChangeLab<'a>,
    trees: Trees<'a>,
    contents: Contents,
    record: Record,
    is_partial: bool,
    mutant: Option<String>,
}

impl<'a> Inquiry<'a> {
    /// Reads the change, puts it into the lab and sets it up. Full output is appended to `log`.
    pub fn begin(
        lab: &'a ChangeLab<'a>,
        question: &Question,
        log: Option<PathBuf>,
    ) -> Result<Self> {
        lab.machine
            .notes()
            .for_each(|line| lab.progress.note_once(&line));
        let contents = read(lab)?;
        let mut trees = Trees::open(lab, log)?;
        let record = Record {
            criteria: question.asked(&lab.lab),
            kind: question.kind,
            baseline: lab.config.agents.validator.baseline,
            has_checks: lab.config.checks.are_given(),
            optional: question.optional.clone(),
            describer: trees.describer(),
            set_up: trees.set_up().clone(),
            ..Record::default()
        };
        if record.set_up.passed() {
            trees.tolerated_on_base.clone_from(&question.optional);
        }
        trees.test_files = named_files(&record.criteria);
        trees.test_files.extend(
            contents
                .audit
                .test_files
                .iter()
                .map(|file| file.path.clone()),
        );
        trees.test_files.extend(
            contents
                .paths_with(Role::Test)
                .filter(|path| !dialect(path).grammars.is_empty())
                .cloned(),
        );
        probing::prepare(lab, &mut trees, &contents);
        trees
            .watched_files
            .extend(contents.unprobed_paths().cloned());
        // Only then does it decide anything whether the tests read a doc.
        if contents.first_code_path().is_none() {
            trees
                .watched_files
                .extend(contents.paths_with(Role::Doc).cloned());
        }
        Ok(Self {
            lab,
            trees,
            contents,
            record,
            is_partial: question.is_partial,
            mutant: question.mutant.clone(),
        })
    }

    pub fn log_to(&mut self, log: Option<PathBuf>) {
        self.trees.log_to(log);
    }

    /// Runs each of `checks` that has not run yet, unless the set-up has failed.
    pub fn run_checks(&mut self) -> Result<()> {
        let budget = self.lab.budget.get();
        if !self.contents.audit.test_files.is_empty() {
            self.lab.budget.set(budget.share(CHECKS_SHARE));
        }
        if self.record.set_up.passed() {
            with_change::run_checks(&mut self.trees, &mut self.record, &self.lab.config.checks)?;
        }
        self.lab.budget.set(budget);
        self.learn();
        Ok(())
    }

    /// The runs of the checks, for [`Self::take_earlier`]. One that showed a secret is left out, and so runs again.
    pub fn saved_checks(&self) -> Result<String> {
        let is_clean = |trial: &&Trial| {
            trial
                .runs
                .all()
                .flat_map(Run::texts)
                .all(|text| redacted(text) == *text)
        };
        Ok(serde_json::to_string(&Vec::from_iter(
            self.record.trials.iter().filter(is_clean),
        ))?)
    }

    /// Takes over what an earlier call of caf found on the same tree. `commands` and `warnings` are those of its set-up.
    pub fn take_earlier(
        &mut self,
        commands: &[CommandRun],
        warnings: &[Warning],
        saved_checks: &str,
    ) {
        if !self.record.set_up.passed() {
            return;
        }
        self.record.set_up.commands = commands
            .iter()
            .filter(|run| run.purpose == Purpose::Setup)
            .cloned()
            .collect();
        self.record.set_up.warnings = warnings.to_vec();
        // Runs that another build of caf saved in another form are only run again.
        self.record.trials = serde_json::from_str(saved_checks).unwrap_or_default();
        for run in self
            .record
            .trials
            .iter_mut()
            .flat_map(|trial| trial.runs.all_mut())
        {
            self.trees.find_files_of(run);
        }
    }

    pub fn set_up_warnings(&self) -> Vec<Warning> {
        self.record.set_up.warnings.clone()
    }

    /// Takes what has failed so far to the base, and says whose fault each command's failure is.
    pub fn judge_commands(&mut self) -> Result<Vec<CommandRun>> {
        failures::try_on_base(self.lab, &mut self.trees, &mut self.record, &self.contents)?;
        Ok(verdict::commands(&Judging::new(&self.record, &self.contents)).0)
    }

    /// Runs the proofs and the change's tests, then those that pass without the change, and then the mutants.
    pub fn finish(mut self) -> Result<Findings> {
        with_change::run_proofs(&mut self.trees, &mut self.record)?;
        self.run_own_tests()?;
        let mut warnings = Vec::from_iter(with_change::leak(self.lab, &self.trees, &self.record)?);
        self.trees.tests = without_change::tests_for_base(self.lab, &self.record, &self.contents)?;
        failures::try_on_base(self.lab, &mut self.trees, &mut self.record, &self.contents)?;
        let mut findings = verdict::decide(&self.record, &self.contents);
        // After a failure the code will change, and all be tried again.
        if !findings.has_failed() && self.record.set_up.passed() {
            self.look_further()?;
            findings = verdict::decide(&self.record, &self.contents);
        }
        tracing::debug!("{}: {}", findings.conclusion, findings.reason);
        // The first line of `caf check` has said so already.
        let is_told =
            findings.conclusion == Conclusion::Unproved && self.record.criteria.is_empty();
        warnings.extend(mutants::nothing_pinned(
            findings.mutants.as_ref().filter(|_| !is_told),
        ));
        warnings.extend(self.untracked_inputs(&findings));
        warnings.append(&mut findings.of_audit);
        warnings.extend(self.lab.is_stale()?.then(stale));
        findings.warnings.extend(warnings);
        findings.quotes = self.quotes(&findings.tests);
        findings.failed_set_up_of_base = self.trees.failed_on_base;
        findings.sources = self.contents.files;
        Ok(findings)
    }

    /// For a change in which nothing fails. The most telling comes first, since a budget may end at any point.
    fn look_further(&mut self) -> Result<()> {
        let Self {
            lab,
            trees,
            contents,
            record,
            is_partial,
            mutant,
        } = self;
        let has_code = contents.first_code_path().is_some();
        let may_compare = record.baseline != BaselineMode::Off
            && (contents.may_change_behaviour() || !record.criteria.is_empty());
        if may_compare {
            without_change::compare(lab, trees, record, contents)?;
        }
        if !*is_partial {
            probing::complete(lab, trees, record, contents)?;
            if record.baseline != BaselineMode::Off {
                old_tests::try_on_new_code(trees, record, contents)?;
            }
        }
        if !may_compare {
            return Ok(());
        }
        let tests = verdict::test_rows(&Judging::new(record, contents));
        if has_code && record.criteria.is_empty() && !tests.iter().any(TestRow::shows_change) {
            old_tests::find_mended(trees, record, contents)?;
        }
        record.mutants = mutants::try_all(
            lab,
            trees,
            &Judging::new(record, contents),
            &tests,
            mutant.as_deref(),
        )?;
        Ok(())
    }

    fn run_own_tests(&mut self) -> Result<()> {
        let mut tests = with_change::named_tests(&self.record);
        self.learn();
        loop {
            let own = self
                .contents
                .audit
                .test_files
                .iter()
                .filter(|_| !self.is_partial);
            tests.extend(own.map(|file| TestRef::file(&file.path)));
            with_change::run_tests(
                &mut self.trees,
                &mut self.record,
                std::mem::take(&mut tests),
            )?;
            if !self.learn() {
                return Ok(());
            }
        }
    }

    /// Returns whether the runners have shown tests that caf did not know of.
    fn learn(&mut self) -> bool {
        let mut is_news = false;
        for trial in &self.record.trials {
            is_news |= self.contents.learn(&trial.runs.first);
        }
        if is_news {
            self.contents.audit = Audit::read(
                self.lab.repo,
                self.lab.config,
                self.lab.ends,
                &self.contents.files,
            );
        }
        is_news
    }

    fn quotes(&self, changed: &[TestRow]) -> BTreeMap<String, Vec<Quote>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for asked in &self.record.criteria {
            let subjects = asked.proofs.iter().flat_map(|proof| &proof.subject);
            for test in subjects.filter_map(Subject::test) {
                let text = self.lab.ends.text_after(self.lab.repo, &test.path);
                if !text.is_empty() {
                    all.entry(asked.criterion.id.clone())
                        .or_default()
                        .push(quotes::assertions(test, &text, changed));
                }
            }
        }
        all
    }

    /// Untracked tests and code, and files that a proof names.
    fn untracked_inputs(&self, findings: &Findings) -> Option<Warning> {
        findings
            .criteria
            .iter()
            .find(|row| row.status == CriterionStatus::Pass)?;
        let is_named = |path: &str| {
            self.record
                .proofs()
                .flat_map(|proof| &proof.subject)
                .any(|subject| match subject {
                    Subject::Command(line) => line.contains(path),
                    Subject::Test(test) => test.path == path,
                })
        };
        let is_likely = |path: &&String| {
            self.contents.file(path).is_some_and(|file| file.is_test())
                || is_source(path)
                || is_named(path)
        };
        let paths = Vec::from_iter(self.lab.diff.untracked.iter().filter(is_likely));
        let message =
            "The proofs may lean on files that a pull request would lack until you `git add` them";
        (!paths.is_empty()).then(|| {
            Warning::new(
                WarningKind::UntrackedFiles,
                format!("{message}: {}", list(&paths)),
            )
        })
    }
}

fn read(
    ChangeLab {
        repo,
        config,
        ends,
        diff,
        ..
    }: &ChangeLab,
) -> Result<Contents> {
    let mut files = ends.files(repo)?;
    // An untracked folder of dependencies is no part of the change.
    files.retain(|file| diff.paths.contains(&file.path) || belongs_to_caf(&file.path));
    files.sort_by(|one, other| one.path.cmp(&other.path));
    files
        .iter()
        .for_each(|file| tracing::debug!("{} is {}, by its name and text", file.path, file.role));
    let is_submodule = |path: &&String| match ends.head {
        Some(head) => repo
            .trees
            .entry(head, path)
            .is_some_and(|entry| entry.kind() == Some(git2::ObjectType::Commit)),
        None => repo.store.file(path).join(".git").exists(),
    };
    let submodule = diff.paths.iter().find(is_submodule).cloned();
    Ok(Contents {
        audit: Audit::read(repo, config, *ends, &files),
        code: changed_code(&files),
        files,
        submodule,
    })
}
