//! What the base's version of each edited or deleted test does on the new code, and which warnings that settles.

use std::collections::BTreeMap;

use super::matching::sort;
use super::subjects::Judging;
use crate::judge::audit::{About, Edit, Finding, ListedTest, TestPlace, Weight};
use crate::judge::evidence::{CriterionStatus, OldTest, OnNewCode, TestRow, WithoutChange};
use crate::judge::languages::{Outcome, TestResult};
use crate::judge::warning::{Warning, WarningKind};
use crate::sys::process::redact;
use crate::sys::text::shorten;

const MESSAGE_CHARS: usize = 200;

/// The base's version of a test, with the change's code.
pub struct OldResult<'a> {
    path: &'a str,
    test: &'a ListedTest,
    /// `None` if it was skipped.
    on_new_code: Option<OnNewCode>,
    message: Option<&'a str>,
}

impl OldResult<'_> {
    fn is_loosened_to(&self, new: &TestRow) -> bool {
        new.path == self.path
            && new.name.as_ref() == Some(&self.test.name)
            && new.without_change == Some(WithoutChange::Passes)
    }

    fn warning(&self, headline: &str) -> Warning {
        let Self { path, test, .. } = self;
        let message = format!("{headline} {path}:{}: `{}`.", test.line, redact(&test.name));
        Warning::new(WarningKind::TestsWeakened, message).at(path, test.line)
    }
}

/// Those of which a runner has said something.
pub fn results<'a>(judging: &Judging<'a>) -> Vec<OldResult<'a>> {
    let all = || {
        judging
            .record
            .old_on_new_code
            .iter()
            .flat_map(|run| run.tests())
    };
    let mut found = Vec::new();
    for file in &judging.contents.audit.old_test_files {
        let is_unloadable = all().any(|result| {
            result.outcome == Outcome::Unloadable
                && (result.is_in(&file.path) || result.files().next().is_none())
        });
        let tests = file.tests.iter().zip(sort(file, all()).by_test);
        for (test, results) in tests.filter(|(test, _)| test.edit != Edit::Unchanged) {
            let with = |outcome| results.iter().find(|result| result.outcome == outcome);
            let failure = with(Outcome::Failed);
            let on_new_code = match failure {
                Some(TestResult {
                    lacks_name: true, ..
                }) => Some(OnNewCode::Errors),
                Some(_) => Some(OnNewCode::Fails),
                None if with(Outcome::Passed).is_some() => Some(OnNewCode::Passes),
                None if with(Outcome::Skipped).is_some() => None,
                None if is_unloadable => Some(OnNewCode::Errors),
                None => continue,
            };
            found.push(OldResult {
                path: &file.path,
                test,
                on_new_code,
                message: failure.and_then(|result| result.message.as_deref()),
            });
        }
    }
    found
}

/// The failed ones come first. One whose own text is as before is listed only then.
pub fn rows(results: &[OldResult]) -> Vec<OldTest> {
    let mut rows = Vec::new();
    for OldResult {
        path,
        test,
        on_new_code,
        message,
    } in results
    {
        let Some(on_new_code) =
            on_new_code.filter(|found| test.is_own() || *found == OnNewCode::Fails)
        else {
            continue;
        };
        rows.push(OldTest {
            path: path.to_string(),
            name: redact(&test.name),
            line: test.line,
            on_new_code,
            message: message.map(|text| shorten(&redact(text), MESSAGE_CHARS)),
        });
    }
    rows.sort_by_key(|row| row.on_new_code != OnNewCode::Fails);
    rows
}

/// The files with a rewritten assertion, if all their old tests pass on the new code. Only mutants can tell if they were stricter.
pub fn rewritten_files(judging: &Judging) -> Vec<String> {
    let results = results(judging);
    let has_failure = |path: &str| {
        results.iter().any(|one| {
            one.path == path
                && matches!(one.on_new_code, Some(OnNewCode::Fails | OnNewCode::Errors))
        })
    };
    let mut paths = judging.contents.audit.paths_with_rewrites();
    paths.retain(|path| results.iter().any(|one| one.path == path) && !has_failure(path));
    paths
}

/// The audit's warnings, less what the runs have shown to be harmless, and with what only they can show.
pub fn warnings(judging: &Judging, tests: &[TestRow], old: &[OldResult]) -> Vec<Warning> {
    let seen = Seen {
        judging,
        new: tests
            .iter()
            .map(|test| ((&*test.path, test.line), test))
            .collect(),
        old: old
            .iter()
            .map(|one| ((one.path, one.test.line), one.on_new_code))
            .collect(),
    };
    let mut warnings = judging
        .contents
        .audit
        .warnings_with(&|kind, finding| seen.revised(kind, finding));
    let mut red = old
        .iter()
        .filter(|one| one.on_new_code == Some(OnNewCode::Fails));
    let first = if judging.contents.first_code_path().is_none()
        && !tests.iter().any(TestRow::shows_change)
    {
        red.next().map(|one| {
            one.warning("A test that was red was edited or deleted, and the code has not changed.")
        })
    } else {
        let is_told = |one: &OldResult| {
            warnings.iter().any(|warning| {
                warning.kind == WarningKind::TestsWeakened
                    && warning.path.as_deref() == Some(one.path)
            })
        };
        let loosened =
            red.find(|one| !is_told(one) && tests.iter().any(|new| one.is_loosened_to(new)));
        loosened.map(|one| one.warning("A test that fails on the new code was edited, so that it passes with the old behaviour and the new."))
    };
    warnings.splice(0..0, first);
    warnings
}

/// What both versions of the tests did, by path and line.
struct Seen<'a> {
    judging: &'a Judging<'a>,
    new: BTreeMap<(&'a str, usize), &'a TestRow>,
    old: BTreeMap<(&'a str, usize), Option<OnNewCode>>,
}

impl Seen<'_> {
    /// `None` if it is harmless.
    fn revised(&self, kind: WarningKind, finding: &Finding) -> Option<Finding> {
        let with = |remark: &str| Finding {
            what: format!("{}, {remark}", finding.what),
            weight: Weight::Loss,
            ..finding.clone()
        };
        match &finding.about {
            _ if kind == WarningKind::AssertsNothing
                && self.without_change(&(finding.path.clone(), finding.line))
                    == Some(WithoutChange::Fails) =>
            {
                None
            }
            About::RemovedTest {
                old,
                is_of_removed_code: true,
            } if self.old_does(old, Some(OnNewCode::Errors)) => None,
            About::RemovedTest { old, .. } if self.old_does(old, Some(OnNewCode::Fails)) => {
                Some(with("and fails on the new code"))
            }
            About::Skip { old, new } if self.old_does(old, None) || self.passing(new).is_some() => {
                None
            }
            About::Skip { old, .. } if self.old_does(old, Some(OnNewCode::Fails)) => {
                Some(with("and fails on the new code"))
            }
            About::Assertion { old, new }
                if self.old_does(old, Some(OnNewCode::Fails))
                    && self.without_change(new) == Some(WithoutChange::Passes)
                    && !self.shows_change_in(&new.0) =>
            {
                Some(with("so that it passes with the old behaviour and the new"))
            }
            About::Assertion { old, new }
                if finding.weight >= Weight::Rewrite
                    && self.old_does(old, Some(OnNewCode::Passes))
                    && self.catches_all(new) =>
            {
                None
            }
            _ => Some(finding.clone()),
        }
    }

    fn shows_change_in(&self, path: &str) -> bool {
        self.new
            .values()
            .any(|row| row.path == path && row.shows_change())
    }

    fn old_does(&self, (path, line): &TestPlace, what: Option<OnNewCode>) -> bool {
        self.old.get(&(path, *line)) == Some(&what)
    }

    fn passing<'s>(&'s self, (path, line): &'s TestPlace) -> Option<&'s TestRow> {
        let row = self.new.get(&(path, *line)).copied();
        row.filter(|row| row.name.is_some() && row.status == CriterionStatus::Pass)
    }

    fn without_change(&self, (path, line): &TestPlace) -> Option<WithoutChange> {
        self.new.get(&(path, *line))?.without_change
    }

    /// Whether the test runs the change, in which its old version catches no fault that is missed now.
    fn catches_all(&self, place: &TestPlace) -> bool {
        let Judging { record, reach, .. } = self.judging;
        record
            .mutants
            .as_ref()
            .is_some_and(|mutants| mutants.all.are_all_caught() || mutants.old_tests_miss_too)
            && self.passing(place).is_some_and(|row| {
                !row.asserts_nothing && reach.may_be_by(&row.path, row.name.as_deref())
            })
    }
}
