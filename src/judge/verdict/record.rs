//! All that ran for a change, and what happened. Nothing in it is a judgement.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::kind::Kind;
use crate::judge::evidence::{CommandRun, EvidenceKind, Mutants};
use crate::judge::languages::TestResult;
use crate::judge::reach::Hits;
use crate::judge::scenario::{
    Criterion, Describer, Expectation, Job, Reason, Run, Runs, Scenario, SetUp, Share, TestRef,
    Tree,
};
use crate::sys::config::BaselineMode;
use crate::sys::sandbox::Denial;

#[derive(Default)]
pub struct Record {
    pub criteria: Vec<AskedCriterion>,
    pub kind: Option<Kind>,
    pub baseline: BaselineMode,
    pub has_checks: bool,
    /// The checks that count for nothing if they fail on the base too.
    pub optional: BTreeSet<String>,
    pub describer: Describer,
    pub set_up: SetUp,
    /// If the set-up fails, the command that fails on the base.
    pub failed_on_base: Option<CommandRun>,
    pub trials: Vec<Trial>,
    /// The checks that did not fit the budget.
    pub unfinished: Vec<String>,
    /// For each proof, and each test file of the change.
    pub answers: BTreeMap<Subject, Result<Answer, Reason>>,
    /// Runs with probes on which no test's result rests.
    pub probed: Vec<Run>,
    /// Each test that passes has passed with probes.
    pub has_probed_all: bool,
    /// Files that no test was seen to use, and that `setup` may have read.
    pub built_from: BTreeSet<String>,
    pub old_on_new_code: Vec<Run>,
    /// On the old code: the tests that fail there, and pass with the change.
    pub mended: Vec<TestResult>,
    pub mutants: Option<TriedMutants>,
}

pub struct TriedMutants {
    pub all: Mutants,
    /// By path: its counts, and the lines on which all were caught.
    pub by_file: BTreeMap<String, (Mutants, BTreeSet<usize>)>,
    /// The tests that only lack a name without the change caught none, though others did.
    pub only_others_catch: bool,
    /// The base's version of the rewritten tests was seen to catch none of the survivors either.
    pub old_tests_miss_too: bool,
}

pub struct AskedCriterion {
    pub criterion: Criterion,
    pub proofs: Vec<AskedProof>,
}

pub struct AskedProof {
    pub kind: EvidenceKind,
    /// The test or command, as a row names it.
    pub label: String,
    /// The spec names it, and not the implementer. Only the spec can demand that a file exists.
    pub is_of_spec: bool,
    pub subject: Result<Subject, Reason>,
    pub expect: Expectation,
}

/// What caf wants a result for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Command(String),
    Test(TestRef),
}

/// One job with the change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    pub job: Job,
    pub verbatim: bool,
    /// The JUnit files that were read for it.
    pub reports: Vec<Option<PathBuf>>,
    pub runs: Runs,
    /// After a failure or a write: the same on the base, cut down to the failed tests where that can be done.
    pub on_base: Option<Run>,
}

pub struct Answer {
    /// Its place among the trials.
    pub trial: usize,
    pub share: Share,
    /// What a reader of the result should know.
    pub remark: Option<&'static str>,
    /// `None` if it was not tried.
    pub without: Option<Without>,
}

/// On the base's code with the change's tests.
pub enum Without {
    /// As far as the runs are about the subject. `doubt` says why a pass would mean nothing.
    Ran {
        runs: Box<Runs>,
        lacks_script: bool,
        doubt: Option<Reason>,
    },
    /// The file that it is in, or its package, came with the change.
    IsNew,
    Unknown(Reason),
}

impl Subject {
    pub fn test(&self) -> Option<&TestRef> {
        if let Self::Test(test) = self {
            Some(test)
        } else {
            None
        }
    }
}

impl Trial {
    /// With the change, and no probes.
    pub fn scenario(&self) -> Scenario {
        Scenario {
            verbatim: self.verbatim,
            ..self.job.on(Tree::Change)
        }
    }

    pub fn is_check(&self) -> bool {
        matches!(self.job, Job::Check(_))
    }
}

impl Record {
    pub fn proofs(&self) -> impl Iterator<Item = &AskedProof> {
        self.criteria.iter().flat_map(|asked| &asked.proofs)
    }

    pub fn probed_runs(&self) -> impl Iterator<Item = &Run> {
        let firsts = self.trials.iter().map(|trial| &trial.runs.first);
        firsts.chain(&self.probed).filter(|run| run.hits.is_some())
    }

    pub fn hits(&self) -> Hits {
        let mut all = Hits::default();
        for hits in self.probed_runs().flat_map(|run| &run.hits) {
            all.add(hits);
        }
        all
    }

    /// The runs of an answer, as far as they are about its subject.
    pub fn runs_of(&self, subject: &Subject, answer: &Answer) -> Runs {
        let runs = &self.trials[answer.trial].runs;
        subject
            .test()
            .map_or_else(|| runs.clone(), |test| runs.part(test, answer.share))
    }

    /// A denial cannot have caused a failure if a run has passed in spite of it.
    pub fn harmless_denials(&self) -> BTreeSet<Denial> {
        let mut runs = Vec::from_iter(
            self.trials
                .iter()
                .flat_map(|trial| trial.runs.all().chain(&trial.on_base)),
        );
        for answer in self.answers.values().flatten() {
            if let Some(Without::Ran { runs: without, .. }) = answer
                .without
                .as_ref()
                .filter(|_| answer.share != Share::Shared)
            {
                runs.extend(without.all());
            }
        }
        let passed = runs.into_iter().filter(|run| run.has_passed());
        passed
            .flat_map(|run| &run.denials)
            .chain(&self.set_up.harmless_denials)
            .cloned()
            .collect()
    }
}
