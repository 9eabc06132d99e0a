//! Runs tests that are no part of a change on it, and on its base.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use super::change::is_named_like_test;
use super::evidence::{CriterionStatus, OutsideTest, Purpose, WithoutChange};
use super::languages::{Outcome, TestId, TestResult, dialect, lacks_something};
use super::scenario::plan::rule_for;
use super::scenario::{
    ChangeLab, Describer, Expectation, Job, ProofResult, Reason, Runs, TestRef, Tree, Trees,
};
use crate::sys::config::BaselineMode;
use crate::sys::process::redact;
use crate::sys::text::shorten;

const NAME_CHARS: usize = 300;
const MESSAGE_CHARS: usize = 1000;

impl OutsideTest {
    pub fn named(&self) -> TestRef {
        TestRef {
            path: self.path.clone(),
            name: self.name.clone(),
        }
    }
}

/// The lab's head must have the `files`, which are given by path and text. Failed tests come first.
pub fn run_outside_tests(
    lab: &ChangeLab,
    files: &BTreeMap<String, String>,
    log: Option<PathBuf>,
) -> Result<Vec<OutsideTest>> {
    let has_tests = |(path, text): &(&String, &String)| {
        let is_sign = dialect(path).shows_tests.is_match(text) && !path.ends_with("conftest.py");
        is_sign || is_named_like_test(path) || rule_for(lab.config, path).is_some()
    };
    let mut trees = Trees::open(lab, log)?;
    trees.test_files = files
        .iter()
        .filter(has_tests)
        .map(|(path, _)| path.clone())
        .collect();
    trees.tests = lab.lab.hold(
        "tests",
        lab.lab.root(),
        &Vec::from_iter(files.keys().cloned()),
    )?;
    let mut all = try_all(&mut trees, Tree::Change)?;
    if lab.config.agents.validator.baseline != BaselineMode::Off
        && all.iter().any(|tried| tried.end != End::Unknown)
    {
        let on_base = try_all(&mut trees, Tree::BaseWithTests)?;
        for tried in &mut all {
            let is_same = |old: &&Tried| {
                old.test.path == tried.test.path
                    && (old.test.name == tried.test.name || old.test.name.is_none())
            };
            tried.test.without_change =
                on_base.iter().find(is_same).and_then(|old| match old.end {
                    End::Passes => Some(WithoutChange::Passes),
                    End::Fails => Some(WithoutChange::Fails),
                    End::CannotLoad => Some(WithoutChange::Errors),
                    End::Unknown => None,
                });
        }
    }
    all.sort_by_key(|tried| tried.end);
    Ok(all.into_iter().map(|tried| tried.test).collect())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    Fails,
    Passes,
    CannotLoad,
    Unknown,
}

struct Tried {
    end: End,
    test: OutsideTest,
}

impl Tried {
    fn new(path: &str, id: Option<&TestId>, end: End, output: String) -> Self {
        let test = OutsideTest {
            path: path.into(),
            name: id.map(|id| shorten(&redact(&id.name()), NAME_CHARS)),
            status: match end {
                End::Passes => CriterionStatus::Pass,
                End::Fails => CriterionStatus::Fail,
                End::CannotLoad | End::Unknown => CriterionStatus::Unverified,
            },
            without_change: None,
            output,
        };
        Self { end, test }
    }
}

/// Each file by itself, since one that cannot load may stop the runner.
fn try_all(trees: &mut Trees, tree: Tree) -> Result<Vec<Tried>> {
    let mut all = Vec::new();
    for path in trees.test_files.clone() {
        let scenario = Job::Tests(vec![TestRef::file(&path)]).on(tree);
        match trees.run(&scenario)? {
            Ok(run) => {
                let mut runs = Runs::from(run);
                if tree == Tree::Change && !runs.first.has_passed() {
                    trees.repeat(&scenario, &mut runs)?;
                }
                all.extend(results(&path, &runs, &trees.describer()));
            }
            Err(reason) => all.push(Tried::new(&path, None, End::Unknown, reason.to_string())),
        }
    }
    Ok(all)
}

fn results(path: &str, runs: &Runs, describer: &Describer) -> Vec<Tried> {
    let run = &runs.first;
    let mut output = describer.with_output(Purpose::Proof, run).output;
    // A denial may be the cause of a failure, or have nothing to do with it. Whoever reads the output can tell.
    if !runs.denials().is_empty() {
        output += &format!("\n({})", Reason::Denied(runs.denials()));
    }
    let named = Vec::from_iter(
        run.tests()
            .filter(|test| test.is_in(path) && !test.id.titles.is_empty()),
    );
    if named.is_empty() {
        let counts = run.counts();
        let never_loaded =
            counts.failed == 0 && (counts.unloadable > 0 || lacks_something(&run.output.text));
        let (end, output) = match ProofResult::of(run, &Expectation::default()) {
            ProofResult::Pass(_) => (End::Passes, String::new()),
            ProofResult::Fail(_) if runs.passed_again(&Expectation::default()) => {
                (End::Unknown, Reason::Flaky.to_string())
            }
            ProofResult::Fail(_) if never_loaded => (End::CannotLoad, output),
            ProofResult::Fail(how) => (End::Fails, format!("{how}\n{output}")),
            ProofResult::None(reason, _) => (End::Unknown, reason.to_string()),
        };
        return vec![Tried::new(path, None, end, output)];
    }
    let steady: BTreeSet<_> = runs.failed_tests();
    let mut all = Vec::new();
    for test in named {
        let (end, said) = match test.outcome {
            Outcome::Passed => (End::Passes, String::new()),
            Outcome::Skipped => (End::Unknown, Reason::Skipped.to_string()),
            _ if !steady.contains(&test.id) => (End::Unknown, Reason::Flaky.to_string()),
            _ if test.lacks_name || test.outcome == Outcome::Unloadable => {
                (End::CannotLoad, message(test, describer))
            }
            // The file's output goes with its first failure.
            _ => (
                End::Fails,
                format!(
                    "{}\n\n{}",
                    message(test, describer),
                    std::mem::take(&mut output)
                ),
            ),
        };
        all.push(Tried::new(path, Some(&test.id), end, said.trim().into()));
    }
    all
}

fn message(test: &TestResult, describer: &Describer) -> String {
    let text = test
        .message
        .as_deref()
        .unwrap_or_default()
        .replace(&describer.root, "");
    shorten(&redact(&text), MESSAGE_CHARS)
}
