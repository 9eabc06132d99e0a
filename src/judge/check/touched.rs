//! Leaves out the commands that a change cannot affect.

use anyhow::Result;

use super::rules::Rules;
use super::subject::Subject;
use crate::judge::change::{ChangedFile, Role, is_prose, may_be_test};
use crate::judge::languages::{Tests, behind_line};
use crate::sys::config::{Config, Globs};
use crate::sys::context::Context;
use crate::sys::files::paths::file_name;
use crate::sys::text::{list, shorten};
use crate::sys::tools::{belongs_to_caf, is_source};

const NOTE_CHARS: usize = 200;

pub fn keep_touched(context: &Context, subject: &Subject, rules: &mut Rules) -> Result<()> {
    let Rules { config, guess } = rules;
    if config.checks.is_empty() && config.install_and_setup().is_empty() {
        return Ok(());
    }
    let mut files = subject.change().files(&context.repo)?;
    files.retain(|file| !belongs_to_caf(&file.path));
    let is_doc = |file: &ChangedFile| file.role == Role::Doc && file.old_role == Role::Doc;
    if !files.is_empty() && files.iter().all(is_doc) && !may_be_read(context, subject, &files) {
        let is_suite = |line: &str| {
            guess.is_some() || !matches!(behind_line(line, context.repo.root()), Tests::None)
        };
        if config
            .checks
            .keep(&|line, paths| paths.is_some() && guess.is_none() || !is_suite(line))
        {
            context
                .progress
                .note("Only docs differ, and no code names them, so no suite runs.");
        }
        keep_for(config, &files);
        if config.checks.is_empty() {
            config.install.keep(&|_, _| false);
            config.setup.keep(&|_, _| false);
        }
        return Ok(());
    }
    if guess.is_some()
        && files
            .iter()
            .any(|file| !matches!(file.role, Role::Doc | Role::Settings))
    {
        files.retain(|file| !is_doc(file));
    }
    let left_out = keep_for(config, &files);
    if !left_out.is_empty() {
        let lines = shorten(
            &list(&Vec::from_iter(
                left_out.iter().map(|line| format!("`{line}`")),
            )),
            NOTE_CHARS,
        );
        context.progress.note(&format!(
            "Left out, since the change touches none of their `paths`: {lines}"
        ));
    }
    Ok(())
}

/// Returns the commands that it leaves out.
fn keep_for(config: &mut Config, files: &[ChangedFile]) -> Vec<String> {
    let is_touched = |paths: &Globs| {
        files
            .iter()
            .any(|file| paths.matches(&file.path) || paths.matches(&file.old_path))
    };
    let mut left_out = Vec::new();
    for commands in [&mut config.checks, &mut config.setup, &mut config.install] {
        commands.keep(&|_, paths| paths.is_none_or(is_touched));
        left_out.extend_from_slice(commands.left_out());
    }
    left_out
}

/// Whether code names one of the docs or its folder, or a test its kind. Then only a run shows whether it is data.
fn may_be_read(context: &Context, subject: &Subject, docs: &[ChangedFile]) -> bool {
    let paths = || docs.iter().flat_map(|doc| [&doc.path, &doc.old_path]);
    let in_quotes = |end: &str| ["\"", "'", "`"].map(|quote| format!("{end}{quote}"));
    let mut by_tests = Vec::new();
    for path in paths() {
        by_tests.push(file_name(path).to_owned());
        by_tests.extend(
            path.rsplit_once('.')
                .map(|(_, kind)| {
                    [
                        format!("*.{kind}"),
                        format!("\".{kind}\""),
                        format!("'.{kind}'"),
                    ]
                })
                .into_iter()
                .flatten(),
        );
        by_tests.extend(
            path.split_once('/').into_iter().flat_map(|(folder, _)| {
                in_quotes(folder).into_iter().chain([format!("{folder}/")])
            }),
        );
    }
    let mut by_code =
        Vec::from_iter(paths().flat_map(|path| in_quotes(file_name(path)).into_iter().take(2)));
    for (folder, _) in paths().filter_map(|path| path.split_once('/')) {
        by_code.extend(["\"", "'", "`", "./"].map(|start| format!("{start}{folder}/")));
        by_code.extend(["\"", "'"].map(|quote| format!("{quote}{folder}{quote}")));
    }
    let holding = |words: &[String]| subject.change().paths_with(&context.repo, words);
    holding(&by_tests)
        .iter()
        .any(|path| is_source(path) && may_be_test(path))
        || holding(&by_code)
            .iter()
            .any(|path| is_source(path) && file_name(path) != "setup.py")
        || holding(&["--doctest-glob".into()])
            .iter()
            .any(|path| !is_prose(path))
}
