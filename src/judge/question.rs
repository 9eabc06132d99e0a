//! What the judge is asked, and which scenarios could answer it.

use std::collections::BTreeSet;

use super::evidence::EvidenceKind;
use super::preview;
use super::scenario::{ChosenTests, Criterion, Expectation, Proof, Reason, TestRef, located};
use super::verdict::{AskedCriterion, AskedProof, Kind, Subject};
use crate::sys::lab::Lab;
use crate::sys::process::redact;
use crate::sys::text::shorten;

const LABEL_CHARS: usize = 120;

/// With no criteria, it is the question of `caf check`.
#[derive(Default)]
pub struct Question {
    pub criteria: Vec<Criterion>,
    pub chosen: ChosenTests,
    pub kind: Option<Kind>,
    /// No test of the change runs but those that the criteria name.
    pub is_partial: bool,
    /// The id of the only mutant to try.
    pub mutant: Option<String>,
    /// The guessed commands that count for nothing if they fail on the base too.
    pub optional: BTreeSet<String>,
}

impl Question {
    /// `lab` must hold the change, in which the tests are looked for.
    pub fn asked(&self, lab: &Lab) -> Vec<AskedCriterion> {
        let asked = |criterion: &Criterion| AskedCriterion {
            criterion: criterion.clone(),
            proofs: criterion
                .proofs
                .iter()
                .flat_map(|proof| self.proofs(lab, criterion, proof))
                .collect(),
        };
        self.criteria.iter().map(asked).collect()
    }

    fn proofs(&self, lab: &Lab, criterion: &Criterion, proof: &Proof) -> Vec<AskedProof> {
        match proof {
            Proof::Test(Some(named)) => vec![test(lab, named, true)],
            Proof::Test(None) => match self
                .chosen
                .get(&criterion.id)
                .filter(|chosen| !chosen.is_empty())
            {
                Some(chosen) => chosen
                    .iter()
                    .map(|chosen| test(lab, chosen, false))
                    .collect(),
                None => {
                    let why = "neither the spec nor the implementer's report names a test";
                    vec![refused(EvidenceKind::AutomatedTest, why.into())]
                }
            },
            Proof::Command { line, expect } => vec![AskedProof {
                kind: EvidenceKind::Command,
                label: quoted(line),
                is_of_spec: true,
                subject: Ok(Subject::Command(line.clone())),
                expect: expect.clone(),
            }],
            Proof::Manual(steps) => vec![refused(EvidenceKind::Manual, preview::manual(steps))],
            Proof::Prose(text) => vec![refused(EvidenceKind::None, preview::prose(text))],
        }
    }
}

/// The files that these name.
pub fn named_files(asked: &[AskedCriterion]) -> BTreeSet<String> {
    let subjects = asked
        .iter()
        .flat_map(|asked| &asked.proofs)
        .flat_map(|proof| &proof.subject);
    subjects
        .filter_map(Subject::test)
        .map(|test| test.path.clone())
        .collect()
}

fn test(lab: &Lab, test: &TestRef, is_of_spec: bool) -> AskedProof {
    let files = || {
        lab.tracked()
            .paths()
            .into_iter()
            .map(str::to_owned)
            .collect()
    };
    let test = match located(test, lab.root(), files) {
        Ok(test) => test,
        Err(why) => return refused(EvidenceKind::AutomatedTest, why),
    };
    let name = test
        .name
        .as_ref()
        .map(|name| format!("::{name}"))
        .unwrap_or_default();
    let chooser = if is_of_spec {
        ""
    } else {
        " (chosen by the implementer)"
    };
    AskedProof {
        kind: EvidenceKind::AutomatedTest,
        label: quoted(&format!("{}{name}", test.path)) + chooser,
        is_of_spec,
        subject: test
            .checked_path()
            .map(|path| Subject::Test(TestRef { path, ..test }))
            .map_err(Reason::Refused),
        expect: Expectation::default(),
    }
}

fn refused(kind: EvidenceKind, why: String) -> AskedProof {
    AskedProof {
        kind,
        label: String::new(),
        is_of_spec: true,
        subject: Err(Reason::Refused(why)),
        expect: Expectation::default(),
    }
}

fn quoted(subject: &str) -> String {
    format!("`{}`", shorten(&redact(subject), LABEL_CHARS))
}
