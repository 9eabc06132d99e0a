//! Learns what the tests reach, if it can be had from the runs that are needed anyway.
//!
//! A failure with probes in the code counts only if the plain code has it too.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use crate::judge::contents::Contents;
use crate::judge::reach::{FileCode, probed_text};
use crate::judge::scenario::{
    ChangeLab, Job, NOTES_FOLDER, Reason, Run, Runs, Scenario, Swapped, TestRef, Tree, Trees,
};
use crate::judge::verdict::{Record, Trial};
use crate::sys::files::paths::file_name;

pub fn prepare(lab: &ChangeLab, trees: &mut Trees, contents: &Contents) {
    let folder = lab.lab.root().join(NOTES_FOLDER).display().to_string();
    // The probes have it in a string of their own language.
    if folder.contains(['"', '\\', '#', '\n']) {
        return;
    }
    for code in &contents.code {
        let text = contents
            .file(&code.path)
            .and_then(|file| probed_text(code, &file.after, &folder));
        trees
            .probed
            .extend(text.map(|text| (code.path.clone(), text)));
    }
    let read_as_text = may_be_read_as_text(contents);
    trees.probes_at_once = !trees.probed.is_empty() && read_as_text.is_empty();
    trees.watched_files.extend(read_as_text);
}

/// A test that searches the code's text could pass for a word of the probes.
fn may_be_read_as_text(contents: &Contents) -> Vec<String> {
    let reads =
        regex!(r"(?i)read_?(file|text|string)|getsource|\bopen\(|\bgrep\b|include_str|File\.read");
    let readers = Vec::from_iter(
        contents
            .files
            .iter()
            .filter(|file| file.is_test() && reads.is_match(&file.after)),
    );
    let reads_modules = readers
        .iter()
        .any(|test| regex!(r"getsource|__file__\)\.read").is_match(&test.after));
    let is_named = |path: &str| {
        readers
            .iter()
            .any(|test| test.after.contains(file_name(path)))
    };
    let paths = contents.code.iter().map(|code| &code.path);
    paths
        .filter(|path| reads_modules || is_named(path))
        .cloned()
        .collect()
}

/// For a trial whose first run had probes. Returns that run if it has been set aside for a plain one.
pub fn settle(trees: &mut Trees, trial: &mut Trial) -> Result<Option<Run>> {
    let plain = trial.scenario();
    let runs = &mut trial.runs;
    let has_rewritten = trees
        .probed
        .iter()
        .any(|(path, _)| runs.first.changed.contains(path));
    let is_spoiled = has_rewritten || runs.first.timed_out();
    if is_spoiled {
        let again = trees.run(&plain)?;
        runs.is_unsettled = matches!(again, Err(Reason::OutOfTime));
        runs.whole_again = again.ok();
    } else if runs.first.has_passed() {
        return Ok(None);
    } else {
        trees.repeat(&plain, runs)?;
    }
    let is_alike = |again: &Run| !is_spoiled && again.ends_like(&runs.first);
    let Some(again) = runs.whole_again.clone().filter(|again| !is_alike(again)) else {
        hide_probes(runs);
        return Ok(None);
    };
    if !is_spoiled {
        let recovered = &runs.first.failed_tests() - &again.failed_tests();
        let only = runs.first.narrowed_to_tests(&recovered).unwrap_or_default();
        // Then the failure was a matter of chance.
        if trees
            .run(&plain.with(Swapped::Probes).narrowed(only))?
            .is_ok_and(|run| run.has_passed())
        {
            return Ok(None);
        }
    }
    tracing::debug!(
        "`{}` ends otherwise with probes, so its plain run counts",
        again.line
    );
    trees.probes_at_once = false;
    Ok(Some(std::mem::replace(runs, again.into()).first))
}

/// A traceback may show them, and then a plain run's output takes its place.
fn hide_probes(runs: &mut Runs) {
    let (again, lead) = match (&runs.whole_again, &runs.failed_again) {
        (Some(again), _) => (again, ""),
        (None, Some(again)) => (again, "(the failed tests, run again)\n"),
        (None, None) => return,
    };
    if regex!(r"caf[-_]?[pP]robe").is_match(&runs.first.output.text) {
        runs.first.output = Arc::new(
            (*again.output)
                .clone()
                .rewritten(|text| format!("{lead}{text}")),
        );
    }
}

/// Runs with probes the tests that have not had them, and notes whether that is now all.
pub fn complete(
    lab: &ChangeLab,
    trees: &mut Trees,
    record: &mut Record,
    contents: &Contents,
) -> Result<()> {
    let trials = Vec::from_iter(
        record
            .trials
            .iter()
            .filter(|trial| trial.runs.first.is_of_tests())
            .cloned(),
    );
    record.has_probed_all = contents.code.iter().all(|code| code.points.is_empty());
    if !trees.probed.is_empty() {
        probe_the_rest(trees, record, &trials)?;
    }
    if lab.config.setup.is_empty() || trials.is_empty() {
        return Ok(());
    }
    // The tests may use what `setup` builds of a file, and never the file itself.
    let hits = record.hits();
    let is_unloaded = |code: &&FileCode| {
        !code.points.is_empty() && !code.points.iter().any(|point| hits.has(point.probe))
    };
    let unloaded = Vec::from_iter(
        contents
            .code
            .iter()
            .filter(is_unloaded)
            .map(|code| code.path.clone()),
    );
    let is_read = |path: &&String| {
        trials
            .iter()
            .flat_map(|trial| &trial.runs.first.read)
            .any(|read| read.contains(*path))
    };
    let unread = Vec::from_iter(
        contents
            .unprobed_paths()
            .filter(|path| !is_read(path))
            .cloned(),
    );
    if unloaded.is_empty() && unread.is_empty() {
        return Ok(());
    }
    trees.watched_files.extend(unloaded.iter().cloned());
    let build = trees
        .run(&in_turn(&lab.config.setup))?
        .ok()
        .filter(Run::exited_zero);
    record.built_from = build
        .and_then(|run| run.read)
        .unwrap_or_else(|| unloaded.iter().cloned().chain(unread).collect());
    if unloaded.iter().any(|path| record.built_from.contains(path)) {
        for trial in &trials {
            record.has_probed_all &= after_setup(lab, trees, record, &trial.runs.first)?;
        }
    }
    Ok(())
}

fn probe_the_rest(trees: &mut Trees, record: &mut Record, trials: &[Trial]) -> Result<()> {
    for trial in trials {
        let first = &trial.runs.first;
        if !record.probed_runs().any(|run| run.line == first.line) {
            record
                .probed
                .extend(trees.run(&trial.scenario().with(Swapped::Probes))?);
        }
        // A linter before the runner has refused the probes.
        let has_stopped = |run: &Run| run.line == first.line && run.counts().ran() == 0;
        if trial.is_check()
            && first.counts().ran() > 0
            && record.probed_runs().any(has_stopped)
            && trees.switch_to(Tree::Change)?.is_none()
        {
            let files =
                BTreeSet::from_iter(first.tests().filter_map(|test| test.id.file.as_deref()));
            for call in trees
                .planner()
                .calls(&Vec::from_iter(files.into_iter().map(TestRef::file)))
            {
                record
                    .probed
                    .extend(trees.run(&Job::Tests(call).on(Tree::Change).with(Swapped::Probes))?);
            }
        }
    }
    record.has_probed_all = trials
        .iter()
        .all(|trial| has_passed_with_probes(&trial.runs.first, record.probed_runs()));
    Ok(())
}

/// One run, so that each line finds what those before it have built.
fn in_turn(lines: &[String]) -> Scenario {
    let steps = lines.iter().map(|line| format!("({line})"));
    Job::Check(Vec::from_iter(steps).join(" && ")).on(Tree::Change)
}

/// Runs the tests of `plain` on a build that has the probes. Returns whether they passed.
fn after_setup(
    lab: &ChangeLab,
    trees: &mut Trees,
    record: &mut Record,
    plain: &Run,
) -> Result<bool> {
    let lines = [&lab.config.setup[..], std::slice::from_ref(&plain.line)].concat();
    let Ok(run) = trees.run(&in_turn(&lines).with(Swapped::Probes))? else {
        return Ok(false);
    };
    let has_passed = run.has_passed() || has_passed_with_probes(plain, [&run].into_iter());
    record.probed.push(run);
    Ok(has_passed)
}

/// Whether each test that passed in the run `plain` has passed in one of the `probed` ones.
fn has_passed_with_probes<'r>(plain: &Run, probed: impl Iterator<Item = &'r Run>) -> bool {
    let mut lacking = plain.passed_tests();
    let has_names = !lacking.is_empty() && plain.unnamed().passed == 0;
    for run in probed {
        if run.line == plain.line && run.end == plain.end && run.counts() == plain.counts() {
            return true;
        }
        let passed = run.passed_tests();
        lacking.retain(|test| !passed.contains(test));
    }
    has_names && lacking.is_empty()
}
