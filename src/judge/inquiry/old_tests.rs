//! What the base's own tests say of a change: those that it edits or deletes, and those that were red.

use anyhow::Result;

use crate::judge::change::Role;
use crate::judge::contents::Contents;
use crate::judge::languages::dialect;
use crate::judge::languages::syntax::with_tests_of;
use crate::judge::scenario::{Job, Run, Runs, Swapped, TestRef, Texts, Tree, Trees};
use crate::judge::verdict::{Reach, Record, reaching_files};

/// Runs the files of the edited and deleted tests, as the base has them, on the change's code.
pub fn try_on_new_code(trees: &mut Trees, record: &mut Record, contents: &Contents) -> Result<()> {
    let mut files = Vec::from_iter(
        contents
            .audit
            .old_test_files
            .iter()
            .map(|file| TestRef::file(&file.path)),
    );
    trees.old_tests = old_texts(contents);
    files.retain(|file| {
        let is_put_back = trees.old_tests.iter().any(|(path, _)| *path == file.path);
        is_put_back || (contents.file(&file.path).is_none() && !trees.old_tests.is_empty())
    });
    if files.is_empty() || trees.switch_to(Tree::Change)?.is_some() {
        return Ok(());
    }
    trees
        .test_files
        .extend(files.iter().map(|file| file.path.clone()));
    let mut scenarios = Vec::new();
    for trial in record.trials.iter().filter(|trial| trial.is_check()) {
        let own =
            Vec::from_iter(files.extract_if(.., |file| trial.runs.first.has_tests_of(&file.path)));
        let only = trial.runs.first.narrowed_to_files(&own).unwrap_or_default();
        scenarios.extend((!own.is_empty()).then(|| trial.scenario().narrowed(only)));
    }
    scenarios.extend(
        trees
            .planner()
            .calls(&files)
            .into_iter()
            .map(|call| Job::Tests(call).on(Tree::Change)),
    );
    for scenario in scenarios {
        record
            .old_on_new_code
            .extend(trees.run(&scenario.with(Swapped::OldTests))?);
    }
    Ok(())
}

fn old_texts(contents: &Contents) -> Texts {
    let mut texts = Texts::new();
    for file in contents
        .files
        .iter()
        .filter(|file| !file.is_new && file.unread.is_none())
    {
        if file.old_role == Role::Test {
            texts.push((file.old_path.clone(), file.before.clone()));
        } else if dialect(&file.path).inline_tests && !file.is_deleted && file.old_path == file.path
        {
            texts.extend(
                with_tests_of(&file.path, &file.after, &file.before)
                    .map(|text| (file.path.clone(), text)),
            );
        }
    }
    texts
}

/// Looks for tests that the change has not touched, and that fail without it.
pub fn find_mended(trees: &mut Trees, record: &mut Record, contents: &Contents) -> Result<()> {
    let reaching = reaching_files(record, &Reach::of(record, contents));
    let mut found = Vec::new();
    for trial in record.trials.iter().filter(|trial| trial.is_check()) {
        let here = &trial.runs.first;
        let passed = here.passed_tests();
        let has_mended = |there: &Run| !there.failed_tests().is_disjoint(&passed);
        let whole = trial.job.on(Tree::BaseWithTests);
        let only = match &reaching {
            _ if passed.is_empty() => continue,
            Some(files) if !files.iter().any(|file| here.has_tests_of(&file.path)) => continue,
            Some(files) => here.narrowed_to_files(files),
            None => None,
        };
        // A few files are a quick way to learn that none was red, but they may fail for want of the others.
        if let Some(only) = only
            && !trees
                .run(&whole.narrowed(only))?
                .is_ok_and(|run| has_mended(&run))
        {
            continue;
        }
        if let Some(run) = trees.run(&whole)?.ok().filter(has_mended) {
            let mut runs = Runs::from(run);
            trees.confirm(&whole, &mut runs)?;
            let failed = runs.failed_tests();
            let mended = runs
                .first
                .tests()
                .filter(|test| failed.contains(&test.id) && passed.contains(&test.id));
            found.extend(
                mended
                    .filter(|_| !runs.is_unsettled && runs.denials().is_empty())
                    .cloned(),
            );
        }
    }
    record.mended = found;
    Ok(())
}
