//! Whose fault a failed command is: the change's, the base's, or the machine's.

use std::collections::{BTreeMap, BTreeSet};

use super::record::{Record, Subject, Trial};
use crate::judge::audit::is_expected_output;
use crate::judge::change::Role;
use crate::judge::contents::Contents;
use crate::judge::languages::{Reading, TestId, function_name};
use crate::judge::scenario::{End, Expectation, Reason, Run, Runs};
use crate::sys::sandbox::Denial;
use crate::sys::shell;
use crate::sys::tools::is_build_output;

#[derive(Debug, PartialEq)]
pub enum CheckResult {
    Passes,
    /// It failed, and then passed on the same code.
    Flaky,
    /// With the tests that the change broke.
    Fails(Vec<TestId>),
    /// With why its tests say nothing, if it stopped early on both sides.
    FailsOnBase(Option<Reason>),
    /// It failed for want of something that is not the change's to give.
    Hindered(Reason),
    /// It exited with 0, and checked nothing.
    Idle(Reason),
}

pub fn check_result(
    record: &Record,
    contents: &Contents,
    trial: &Trial,
    harmless: &BTreeSet<Denial>,
) -> CheckResult {
    let Trial { runs, on_base, .. } = trial;
    let first = &runs.first;
    if !offending_writes(contents, first, on_base.as_ref()).is_empty() {
        return CheckResult::Fails(Vec::new());
    }
    if first.has_passed() {
        let has_tests = first
            .readings
            .iter()
            .any(|reading| *reading != Reading::NothingToTest);
        return first
            .why_tests_say_nothing()
            .filter(|_| has_tests)
            .map_or(CheckResult::Passes, CheckResult::Idle);
    }
    if runs.passed_again(&Expectation::default()) {
        return CheckResult::Flaky;
    }
    if on_base
        .as_ref()
        .is_some_and(|base| fails_alike(contents, runs, base))
        && !is_named(record, first)
    {
        return CheckResult::FailsOnBase(stopped_early(runs));
    }
    match hindrance(runs, on_base.as_ref(), harmless) {
        Some(reason) => CheckResult::Hindered(reason),
        None => CheckResult::Fails(
            own_failures(contents, runs, on_base.as_ref())
                .into_iter()
                .cloned()
                .collect(),
        ),
    }
}

/// Of the tracked files that a check changed, those that the change edits or that a test expects.
/// A build or a lock file may well be renewed. What it does on the base too is none of the change's.
pub fn offending_writes(contents: &Contents, run: &Run, on_base: Option<&Run>) -> Vec<String> {
    let mut paths = writes_of_the_change(run, on_base);
    let is_edited = |path: &str| {
        contents
            .file(path)
            .is_some_and(|file| file.role != Role::Dependencies && !is_build_output(path))
    };
    paths.retain(|path| is_edited(path) || is_expected_output(path));
    paths
}

pub fn writes_of_the_change(run: &Run, on_base: Option<&Run>) -> Vec<String> {
    let usual = BTreeSet::from_iter(on_base.iter().flat_map(|base| &base.changed));
    run.changed
        .iter()
        .filter(|path| !usual.contains(path))
        .cloned()
        .collect()
}

/// What may have made the runs fail, and is not the code.
pub fn hindrance(
    runs: &Runs,
    on_base: Option<&Run>,
    harmless: &BTreeSet<Denial>,
) -> Option<Reason> {
    let mut denials = &runs.denials() - harmless;
    // A test that passes on the base, with the same denials, was broken by the change.
    if let Some(base) =
        on_base.filter(|base| !base.passed_tests().is_disjoint(&runs.failed_tests()))
    {
        denials = &denials - &base.denials;
    }
    let is_slow = |base: &Run| runs.first.timed_out() && base.took > runs.first.took / 2;
    if runs.is_unsettled {
        Some(Reason::Unsettled)
    } else if on_base.is_some_and(is_slow) {
        Some(Reason::TooSlow)
    } else if runs.disk_was_full() {
        Some(Reason::DiskFull)
    } else {
        (!denials.is_empty()).then_some(Reason::Denied(denials))
    }
}

/// The tests that fail, and are new or fail less often on the base.
pub fn own_failures<'r>(
    contents: &Contents,
    runs: &'r Runs,
    on_base: Option<&Run>,
) -> BTreeSet<&'r TestId> {
    let mut failed = runs.failed_tests();
    let Some(base) = on_base else { return failed };
    let here = runs.first.failures();
    let there = base.failures();
    let known_here = BTreeSet::from_iter(
        runs.first
            .tests()
            .map(|test| id_on_base(contents, &test.id)),
    );
    let known_there = BTreeSet::from_iter(base.tests().map(|test| &test.id));
    let mut gone = BTreeMap::<_, usize>::new();
    for (test, count) in there.iter().filter(|(test, _)| !known_here.contains(test)) {
        *gone.entry(lasting_name(contents, test)).or_default() += count;
    }
    failed.retain(|test| {
        let old = id_on_base(contents, test);
        if known_there.contains(&old) {
            return there.get(&old) < here.get(test);
        }
        let renamed = gone.entry(lasting_name(contents, &old)).or_default();
        let is_own = *renamed < here[test];
        *renamed = renamed.saturating_sub(here[test]);
        is_own
    });
    failed
}

fn id_on_base(contents: &Contents, test: &TestId) -> TestId {
    let mut old = test.clone();
    if let Some(file) = test.file.as_deref().and_then(|path| contents.file(path)) {
        old.file = Some(file.old_path.clone());
    }
    old
}

/// What stays of a test's id when its group is renamed, or when its case is named by the time or by chance.
fn lasting_name(contents: &Contents, test: &TestId) -> TestId {
    let is_unchanged = test
        .file
        .as_deref()
        .is_some_and(|path| contents.file(path).is_none());
    let own = test.titles.last().map(|title| {
        if is_unchanged {
            function_name(title)
        } else {
            title
        }
    });
    let titles = if test.file.is_some() {
        Vec::from_iter(own.map(str::to_owned))
    } else {
        test.titles.clone()
    };
    TestId {
        titles,
        ..test.clone()
    }
}

/// Whether all that fails in `runs` fails on the base. Where no test is named, only the same ending shows that.
pub fn fails_alike(contents: &Contents, runs: &Runs, base: &Run) -> bool {
    let first = &runs.first;
    let [here, there] = [first, base].map(Run::unnamed);
    if base.has_passed() || here.failed > there.failed || here.unloadable > there.unloadable {
        return false;
    }
    if !runs.failed_tests().is_empty() {
        return own_failures(contents, runs, Some(base)).is_empty();
    }
    let lacks_script = |run: &Run| {
        run.readings
            .iter()
            .any(|reading| matches!(reading, Reading::Idle(_)))
    };
    first.end == base.end
        && first.counts().has_failed() == base.counts().has_failed()
        && (first.counts().ran() > 0) == (base.counts().ran() > 0)
        && first.missing_tool() == base.missing_tool()
        && lacks_script(first) == lacks_script(base)
}

/// For a check that fails: why it may hide tests that the change broke.
fn stopped_early(runs: &Runs) -> Option<Reason> {
    let run = &runs.first;
    match &run.end {
        End::NotStarted(why) => Some(Reason::NotStarted(why.clone())),
        _ if let Some(tool) = run.missing_tool() => Some(Reason::NotInstalled(tool.into())),
        _ if run.readings.contains(&Reading::FoundNothing) => {
            Some(Reason::NoTestRan { skipped: 0 })
        }
        _ if runs.missed_a_runner() || run.timed_out() => Some(Reason::StopsOnBothSides),
        _ => (run.is_of_runner() && run.why_tests_say_nothing().is_some())
            .then_some(Reason::StopsOnBothSides),
    }
}

/// Whether a criterion names the command, or a test that it fails in. Then mending it is the ticket's job.
pub fn is_named(record: &Record, run: &Run) -> bool {
    let mut subjects = record.proofs().flat_map(|proof| &proof.subject);
    subjects.any(|subject| match subject {
        Subject::Command(line) => {
            let named = shell::simple_commands(line);
            shell::simple_commands(&run.line)
                .iter()
                .all(|command| named.contains(command))
        }
        Subject::Test(test) => {
            let mut failed = run.tests().filter(|result| result.outcome.is_failure());
            shell::simple_commands(&run.line)
                .concat()
                .contains(&test.path)
                || failed
                    .any(|result| result.is_in(&test.path) && result.id.is_named(&test.titles()))
        }
    })
}
