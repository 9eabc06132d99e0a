//! The one word for a change, and the sentence that goes with it.

use super::checks::CheckResult;
use super::files::FileFinding;
use super::obstacle::{self, Obstacle};
use super::sentences;
use super::subjects::Judging;
use super::test_rows::Row;
use crate::judge::change::{ChangedFile, Role};
use crate::judge::evidence::{
    CommandRun, Explanation, FileEvidence, Mutants, OldTest, OnNewCode, Purpose, TestRow,
};
use crate::judge::languages::TestId;
use crate::judge::reach::with_unmutated_change;
use crate::sys::sandbox::told;

spelled!(Conclusion {
    Fail = "FAIL",
    NoCodeChange = "NO_CODE_CHANGE",
    Proved = "PROVED",
    PartlyProved = "PARTLY_PROVED",
    Covered = "COVERED",
    Unproved = "UNPROVED",
});

impl Conclusion {
    /// Whether nothing fails, and yet something is left to show.
    pub fn is_open(self) -> bool {
        matches!(self, Self::PartlyProved | Self::Unproved)
    }
}

pub struct Verdict {
    pub conclusion: Conclusion,
    pub reason: String,
    pub obstacle: Option<Obstacle>,
}

impl Verdict {
    fn new(conclusion: Conclusion, reason: String) -> Self {
        Self {
            conclusion,
            reason,
            obstacle: None,
        }
    }

    fn hindered(reason: String, obstacle: Obstacle) -> Self {
        Self {
            obstacle: Some(obstacle),
            ..Self::new(Conclusion::Unproved, reason)
        }
    }
}

pub fn conclude(
    judging: &Judging,
    commands: &[CommandRun],
    rows: &[Row],
    files: &[FileFinding],
    old_tests: &[OldTest],
) -> Verdict {
    let facts = Facts {
        judging,
        commands,
        rows,
        tests: rows.iter().map(|row| &row.row).collect(),
        files,
        broken_old_tests: old_tests
            .iter()
            .filter(|test| test.on_new_code == OnNewCode::Fails)
            .count(),
        hindrance: obstacle::hindered(commands, rows),
    };
    let mut verdict = facts.first_that_fits();
    facts.add_checks(&mut verdict);
    let record = judging.record;
    let is_cut_short =
        !record.unfinished.is_empty() || record.trials.iter().any(|trial| trial.runs.is_unsettled);
    if verdict.conclusion.is_open() && is_cut_short {
        verdict.obstacle = Some(Obstacle::Budget);
    }
    verdict
}

struct Facts<'a> {
    judging: &'a Judging<'a>,
    commands: &'a [CommandRun],
    rows: &'a [Row],
    tests: Vec<&'a TestRow>,
    files: &'a [FileFinding],
    broken_old_tests: usize,
    hindrance: Option<(String, Obstacle)>,
}

impl Facts<'_> {
    fn first_that_fits(&self) -> Verdict {
        let contents = self.judging.contents;
        let is_shown = self.tests.iter().any(|test| test.shows_change());
        if let Some(reason) = self.failures() {
            return Verdict::new(Conclusion::Fail, reason);
        }
        if let Some((reason, obstacle)) = self.hindrance.clone().filter(|_| !is_shown) {
            return Verdict::hindered(reason, obstacle);
        }
        let all_caught = self.mutants().filter(|mutants| mutants.are_all_caught());
        let mut verdict = if contents.first_code_path().is_none()
            && !(is_shown && contents.may_change_behaviour())
        {
            Verdict::new(Conclusion::NoCodeChange, sentences::no_code(contents))
        } else if self
            .failed_on_base()
            .iter()
            .any(|run| run.purpose == Purpose::Setup)
        {
            Verdict::hindered(
                "caf could not set the project up, so no test ran".into(),
                Obstacle::SetUp,
            )
        } else if is_shown {
            self.shown()
        } else if let Some(mutants) = all_caught.filter(|_| {
            self.broken_old_tests == 0 && !self.is_open() && self.beyond_mutants().is_none()
        }) {
            Verdict::new(Conclusion::Covered, sentences::covered(mutants))
        } else {
            self.unproved()
        };
        if matches!(verdict.conclusion, Conclusion::Proved | Conclusion::Covered) {
            verdict.reason.extend(sentences::never_run(self.files));
        }
        if !self.judging.record.has_checks && (is_shown || verdict.obstacle.is_none()) {
            verdict.reason += "; with no `checks`, no other test ran";
        }
        verdict
    }

    fn failures(&self) -> Option<String> {
        let own = self
            .commands
            .iter()
            .filter(|run| run.is_own_failure() && run.purpose != Purpose::Proof);
        match (
            sentences::failed_tests(&self.tests),
            sentences::failed_commands(&Vec::from_iter(own)),
        ) {
            (Some(tests), Some(commands)) => Some(format!("{tests}, and {commands}")),
            (None, Some(commands)) => {
                Some(commands + &sentences::named(broken_tests(self.judging)))
            }
            (tests, None) => tests,
        }
    }

    fn shown(&self) -> Verdict {
        let (why, obstacle) = self.hindrance.clone().unzip();
        let parts = [
            Some(sentences::proved(&self.tests)),
            sentences::unreached(self.files),
            why,
        ];
        Verdict {
            conclusion: if self.is_open() {
                Conclusion::PartlyProved
            } else {
                Conclusion::Proved
            },
            reason: Vec::from_iter(parts.into_iter().flatten()).join("; "),
            obstacle: obstacle.or(obstacle::of_unrun_test(self.rows)),
        }
    }

    fn unproved(&self) -> Verdict {
        let (mut reason, obstacle) = sentences::unproved(self.judging, self.rows);
        let is_all_caught = self.mutants().is_some_and(Mutants::are_all_caught);
        let untried = is_all_caught.then(|| self.beyond_mutants()).flatten();
        let more = sentences::unreached(self.files)
            .or(sentences::changed_behaviour(self.broken_old_tests))
            .or(self.mutants().and_then(sentences::missed))
            .or(untried.map(|path| {
                format!("no deliberate fault stands for what it changes or removes in {path}")
            }));
        reason.extend(
            more.filter(|_| obstacle.is_none())
                .map(|more| format!("; {more}")),
        );
        Verdict {
            conclusion: Conclusion::Unproved,
            reason,
            obstacle,
        }
    }

    /// Names the checks that gave no result, and those that fail on the base too.
    fn add_checks(&self, verdict: &mut Verdict) {
        let is_partly = verdict.conclusion == Conclusion::PartlyProved;
        let others = || self.commands.iter().filter(|_| self.hindrance.is_none());
        if let Some((run, why)) = others().find_map(|run| Some((run, run.no_result.as_ref()?))) {
            let link = if is_partly { ", but" } else { ";" };
            verdict.reason += &format!("{link} `{}` gave no result: {why}", run.command);
            // Otherwise it would hide a change's missing test from the stop hook.
            if is_partly || verdict.obstacle.is_some() {
                verdict.obstacle = Some(
                    if run.failed || verdict.obstacle == Some(Obstacle::Install) {
                        Obstacle::Install
                    } else {
                        Obstacle::Check
                    },
                );
            }
        }
        let on_base = sentences::failed_commands(&self.failed_on_base());
        verdict
            .reason
            .extend(on_base.map(|failed| format!("; {failed} on the base too")));
        let mut on_both = others().filter(|run| run.explanation == Some(Explanation::FailsOnBase));
        if let Some(why) = on_both.find_map(|run| told(&run.denials)) {
            verdict.reason += &format!(" ({why})");
            if verdict.obstacle.is_some() || verdict.conclusion != Conclusion::Unproved {
                verdict.obstacle = Some(Obstacle::Sandbox);
            }
        }
    }

    fn is_open(&self) -> bool {
        self.files.iter().any(|file| file.is_open)
            || self.commands.iter().any(|run| run.no_result.is_some())
            || self.hindrance.is_some()
            || obstacle::of_unrun_test(self.rows).is_some()
    }

    fn failed_on_base(&self) -> Vec<&CommandRun> {
        let failed = self
            .commands
            .iter()
            .filter(|run| run.failed && run.purpose != Purpose::Proof);
        failed
            .filter(|run| {
                run.explanation == Some(Explanation::FailsOnBase) && run.no_result.is_none()
            })
            .collect()
    }

    fn mutants(&self) -> Option<&Mutants> {
        Some(&self.judging.record.mutants.as_ref()?.all)
    }

    /// A file with a part of the change of which no caught mutant says anything.
    fn beyond_mutants(&self) -> Option<&str> {
        let contents = self.judging.contents;
        let is_untried = |(file, finding): &(&ChangedFile, &FileFinding)| {
            matches!(
                finding.row.evidence,
                Some(FileEvidence::Read | FileEvidence::Unknown)
            ) || file.role == Role::Dependencies
                || (file.is_deleted && file.role.is_of_program())
                || contents
                    .code_of(&file.path)
                    .is_some_and(|code| code.has_lost_code)
        };
        let untried = contents.files.iter().zip(self.files).find(is_untried);
        let file = untried
            .map(|(file, _)| file)
            .or_else(|| with_unmutated_change(&contents.files))?;
        Some(&file.path)
    }
}

pub fn broken_tests<'j>(judging: &'j Judging) -> impl Iterator<Item = &'j TestId> {
    let broken = judging.checks.iter().flat_map(|(_, check)| {
        if let CheckResult::Fails(tests) = check {
            &tests[..]
        } else {
            &[]
        }
    });
    broken.filter(|test| !test.name().is_empty())
}
