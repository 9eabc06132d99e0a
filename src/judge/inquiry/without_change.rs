//! Runs what has passed on the base's code with the change's tests.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::with_change::shares;
use crate::judge::change::{ChangedFile, Role};
use crate::judge::contents::Contents;
use crate::judge::languages::syntax::{inline_tests, with_tests_of};
use crate::judge::languages::{Outcome, dialect, listed, runner_named};
use crate::judge::question::named_files;
use crate::judge::scenario::plan::rule_for;
use crate::judge::scenario::{
    ChangeLab, Expectation, Job, ProofResult, Reason, Run, Runs, Scenario, Share, TestRef, Tree,
    Trees,
};
use crate::judge::verdict::{Judging, Record, Subject, Trial, Without};
use crate::sys::files::paths::file_name;
use crate::sys::lab::Overlay;
use crate::sys::shell;

/// By path, each source file whose own tests differ from the base's: the base's code with the new tests, if those
/// can be put together.
fn grafts(contents: &Contents) -> BTreeMap<&String, Option<String>> {
    let mut all = BTreeMap::new();
    for file in contents
        .files
        .iter()
        .filter(|file| !file.is_test() && dialect(&file.path).inline_tests)
    {
        let now = inline_tests(&file.path, &file.after);
        if now.is_some() && now != inline_tests(&file.path, &file.before) {
            let is_old = !file.is_new && file.old_path == file.path;
            all.insert(
                &file.path,
                with_tests_of(&file.path, &file.before, &file.after).filter(|_| is_old),
            );
        }
    }
    all
}

/// The change's tests, as they go on top of the base. The lab must still hold the change.
pub fn tests_for_base(lab: &ChangeLab, record: &Record, contents: &Contents) -> Result<Overlay> {
    let named = named_files(&record.criteria);
    let mut paths = BTreeSet::new();
    for file in &contents.files {
        let is_named = named.contains(&file.path) && !dialect(&file.path).inline_tests;
        paths.extend(
            (file.is_test() || is_named || lists_new_test(file, contents))
                .then(|| file.path.clone()),
        );
        paths.extend((file.old_role == Role::Test).then(|| file.old_path.clone()));
    }
    let mut tests = lab
        .lab
        .hold("tests", lab.lab.root(), &Vec::from_iter(paths))?;
    for (path, grafted) in grafts(contents) {
        grafted.iter().try_for_each(|text| tests.add(path, text))?;
    }
    Ok(tests)
}

/// Without it, the base would not build that test.
fn lists_new_test(file: &ChangedFile, contents: &Contents) -> bool {
    let is_added = |test: &ChangedFile| {
        let name = file_name(&test.path).split('.').next().unwrap_or_default();
        test.is_test()
            && test.is_new
            && file.after.matches(name).count() > file.before.matches(name).count()
    };
    listed(|facts| facts.test_lists).any(|name| name == file_name(&file.path))
        && contents.files.iter().any(is_added)
}

pub fn compare(
    lab: &ChangeLab,
    trees: &mut Trees,
    record: &mut Record,
    contents: &Contents,
) -> Result<()> {
    let mut comparing = Comparing {
        lab,
        trees,
        contents,
        grafts: grafts(contents),
        found: BTreeMap::new(),
    };
    for (at, subjects) in passing(&Judging::new(record, contents)) {
        comparing.trial(record, &record.trials[at], subjects)?;
    }
    for (subject, without) in comparing.found {
        if let Some(Ok(answer)) = record.answers.get_mut(&subject) {
            answer.without = Some(without);
        }
    }
    Ok(())
}

/// By trial, the proofs that pass, and the change's files in which a test does.
fn passing(judging: &Judging) -> BTreeMap<usize, Vec<Subject>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for subject in judging.record.answers.keys() {
        let Some(Ok(tried)) = judging.tried(subject) else {
            continue;
        };
        let mut proofs = judging
            .record
            .proofs()
            .filter(|proof| proof.subject.as_ref() == Ok(subject));
        let is_own = subject
            .test()
            .is_some_and(|test| judging.contents.tests_of(&test.path).is_some());
        let has_pass =
            is_own && (tried.runs.first.counts().passed > 0 || judging.own_file(&tried).passed());
        if has_pass || proofs.any(|proof| judging.proof(&tried, &proof.expect).passed()) {
            all.entry(tried.answer.trial)
                .or_default()
                .push(subject.clone());
        }
    }
    all
}

struct Comparing<'c, 'a> {
    lab: &'c ChangeLab<'c>,
    trees: &'c mut Trees<'a>,
    contents: &'c Contents,
    grafts: BTreeMap<&'c String, Option<String>>,
    found: BTreeMap<Subject, Without>,
}

impl Comparing<'_, '_> {
    fn trial(&mut self, record: &Record, trial: &Trial, subjects: Vec<Subject>) -> Result<()> {
        let mut whole = Vec::new();
        let mut tests = Vec::new();
        for subject in subjects {
            let share = record.answers[&subject].as_ref().map(|answer| answer.share);
            match subject.test() {
                _ if let Err(why) = self.lab.diff.base => {
                    _ = self
                        .found
                        .insert(subject, Without::Unknown(Reason::NoBase(why)))
                }
                Some(test) if self.grafts.get(&test.path) == Some(&None) => {
                    let tangled = Without::Unknown(Reason::HoldsTestsAndCode(test.path.clone()));
                    self.found.insert(
                        subject.clone(),
                        if self.lab.diff.adds(&test.path) {
                            Without::IsNew
                        } else {
                            tangled
                        },
                    );
                }
                Some(test) if share != Ok(Share::Whole) => tests.push(test.clone()),
                _ => whole.push(subject),
            }
        }
        if !whole.is_empty() {
            let runs = self.whole(record, trial, &whole)?;
            for test in tests
                .extract_if(.., |test| {
                    runs.as_ref()
                        .is_some_and(|runs| runs.first.has_tests_of(&test.path))
                })
                .collect::<Vec<_>>()
            {
                self.note(
                    &trial.job,
                    Subject::Test(test.clone()),
                    runs.as_ref()
                        .map(|runs| runs.part(&test, Share::Shared))
                        .expect("it has the test"),
                )?;
            }
        }
        match &trial.job {
            _ if tests.is_empty() => Ok(()),
            Job::Tests(_) => self.by_runner(&tests),
            _ => self.by_command(trial, &tests),
        }
    }

    /// For a command or a `tests` rule, all of which is about its subjects.
    fn whole(
        &mut self,
        record: &Record,
        trial: &Trial,
        subjects: &[Subject],
    ) -> Result<Option<Runs>> {
        let asked = Vec::from_iter(record.proofs().filter(|proof| {
            proof
                .subject
                .as_ref()
                .is_ok_and(|one| subjects.contains(one))
        }));
        let job = match &subjects[0] {
            Subject::Test(test) if !trial.is_check() => Job::Tests(vec![test.clone()]),
            Subject::Test(_) | Subject::Command(_) => trial.job.clone(),
        };
        let scenario = Scenario {
            verbatim: asked.iter().any(|proof| !proof.expect.output.is_empty()),
            ..job.on(Tree::BaseWithTests)
        };
        let Some(mut runs) = self.run(&scenario, subjects)? else {
            return Ok(None);
        };
        let default = Expectation::default();
        let mut expectations = asked
            .iter()
            .map(|proof| &proof.expect)
            .chain(asked.is_empty().then_some(&default));
        if expectations.any(|expect| ProofResult::of(&runs.first, expect).failed())
            && !never_loaded(&runs.first)
        {
            self.trees.confirm(&scenario, &mut runs)?;
        }
        subjects
            .iter()
            .try_for_each(|subject| self.note(&job, subject.clone(), runs.clone()))?;
        Ok(Some(runs))
    }

    /// By the project's own command, which has run them with the change.
    fn by_command(&mut self, trial: &Trial, tests: &[TestRef]) -> Result<()> {
        let only = trial
            .runs
            .first
            .narrowed_to_files(tests)
            .unwrap_or_default();
        let scenario = trial.job.on(Tree::BaseWithTests).narrowed(only);
        let Some(mut runs) = self.run(&scenario, &subjects(tests))? else {
            return Ok(());
        };
        let counts = runs.first.counts();
        if counts.ran() == 0
            && !counts.has_failed()
            && !runs.first.timed_out()
            && !tests.iter().any(|test| runs.first.has_tests_of(&test.path))
        {
            tracing::debug!(
                "on the base `{}` does not get to the tests, so their runner is called by itself",
                runs.first.line
            );
            return self.by_runner(tests);
        }
        // A file that fails by itself may only lack what another does when it is loaded.
        let is_isolated = runs.first.isolates_files();
        let has_loaded_all = trial
            .runs
            .first
            .tests()
            .all(|result| tests.iter().any(|test| result.is_in(&test.path)));
        let is_unbuilt = counts.failed == 0
            && runs
                .first
                .tests()
                .all(|test| test.outcome != Outcome::Unloadable || test.id.file.is_none());
        if counts.failed > 0
            || (counts.has_failed() && !is_unbuilt && !is_isolated && !has_loaded_all)
        {
            self.trees.confirm(&scenario, &mut runs)?;
        }
        let (shown, hidden): (Vec<_>, Vec<_>) = tests
            .iter()
            .cloned()
            .partition(|test| runs.first.has_tests_of(&test.path));
        let files = BTreeSet::from_iter(tests.iter().map(|test| &test.path));
        for test in shown {
            self.note(
                &trial.job,
                Subject::Test(test.clone()),
                runs.part(&test, Share::Shared),
            )?;
        }
        for of_file in hidden.chunk_by(|one, next| one.path == next.path) {
            if files.len() > 1 && !runs.first.timed_out() {
                self.by_command(trial, of_file)?;
            } else {
                of_file.iter().try_for_each(|test| {
                    self.note(
                        &trial.job,
                        Subject::Test(test.clone()),
                        runs.part(test, Share::Alone),
                    )
                })?;
            }
        }
        Ok(())
    }

    fn by_runner(&mut self, tests: &[TestRef]) -> Result<()> {
        self.trees.switch_to(Tree::BaseWithTests)?;
        for call in self.trees.planner().calls(tests) {
            let job = Job::Tests(call.clone());
            let scenario = job.on(Tree::BaseWithTests);
            let Some(mut runs) = self.run(&scenario, &subjects(&call))? else {
                continue;
            };
            let (answered, rest) = shares(
                &runs.first,
                &call,
                rule_for(self.lab.config, &call[0].path).is_some(),
            );
            let has_failed = |(test, share): &(TestRef, Share)| {
                let part = runs.first.part(test, *share);
                ProofResult::of(&part, &Expectation::default()).failed() && !never_loaded(&part)
            };
            if answered.iter().any(has_failed) {
                self.trees.confirm(&scenario, &mut runs)?;
            }
            for (test, share) in answered {
                self.note(&job, Subject::Test(test.clone()), runs.part(&test, share))?;
            }
            rest.iter().try_for_each(|part| self.by_runner(part))?;
        }
        Ok(())
    }

    /// `None` if it cannot run, which is then noted for the `subjects`.
    fn run(&mut self, scenario: &Scenario, subjects: &[Subject]) -> Result<Option<Runs>> {
        let reason = match self.trees.run(scenario)? {
            Ok(run) => return Ok(Some(run.into())),
            Err(reason) => reason,
        };
        for subject in subjects {
            // Its package or project came with the change.
            let is_new = subject
                .test()
                .is_some_and(|test| self.lab.diff.adds(&test.path))
                && !matches!(reason, Reason::SetUpFailedOnBase(_) | Reason::OutOfTime);
            self.found.insert(
                subject.clone(),
                if is_new {
                    Without::IsNew
                } else if reason == Reason::OutOfTime {
                    Without::Unknown(Reason::OutOfTime.on_base())
                } else {
                    Without::Unknown(reason.clone())
                },
            );
        }
        Ok(None)
    }

    fn note(&mut self, job: &Job, subject: Subject, runs: Runs) -> Result<()> {
        // The script may be started directly or through an interpreter.
        let is_new_script =
            |word: &String| self.lab.diff.adds(word) && !self.lab.lab.root().join(word).exists();
        let lacks_script = shell::simple_commands(&runs.first.line)
            .iter()
            .any(|argv| argv.iter().take(2).any(is_new_script));
        let mut doubt = self
            .mixed_file(&subject, &runs.first)
            .map(Reason::HoldsTestsAndCode);
        if doubt.is_none() && runs.first.has_passed() {
            doubt = self.trees.leak(job, &runs.first)?.map(Reason::UsedCheckout);
        }
        self.found.insert(
            subject,
            Without::Ran {
                runs: runs.into(),
                lacks_script,
                doubt,
            },
        );
        Ok(())
    }

    /// A changed file with both code and tests of the subject, so that the base ran old tests or new code.
    fn mixed_file(&self, subject: &Subject, run: &Run) -> Option<String> {
        let Some(TestRef { path, .. }) = subject.test() else {
            let runners = run
                .results()
                .filter_map(|results| runner_named(&results.start.as_ref()?.runner));
            // With `--test`, only a program of `tests/` runs.
            let runs_inline = Vec::from_iter(runners)
                .iter()
                .any(|runner| runner.habits().runs_inline_tests)
                && !run.line.contains(" --test ");
            return self
                .grafts
                .iter()
                .find(|(_, grafted)| runs_inline && grafted.is_none())
                .map(|(path, _)| (*path).clone());
        };
        let has_code = self.contents.file(path).is_some_and(|file| !file.is_test());
        (has_code && rule_for(self.lab.config, path).is_none() && !dialect(path).inline_tests)
            .then(|| path.clone())
    }
}

fn subjects(tests: &[TestRef]) -> Vec<Subject> {
    tests.iter().cloned().map(Subject::Test).collect()
}

/// That is no matter of chance, so it is not tried again.
fn never_loaded(run: &Run) -> bool {
    let counts = run.counts();
    counts.failed == 0
        && (counts.unloadable > 0 || crate::judge::languages::lacks_something(&run.output.text))
}
