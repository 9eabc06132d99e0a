//! Tries the linters that `caf init` has guessed. One that fails already would stand in every ticket's way.

use anyhow::Result;

use super::config_file;
use crate::judge::change::Ends;
use crate::judge::languages::Toolchain;
use crate::judge::{ChangeLab, Inquiry, Purpose, Question};
use crate::sys::git::Repo;
use crate::sys::process::watch_signals;
use crate::sys::progress::Progress;
use crate::sys::sandbox::{Author, require_sandbox};

/// Returns those that it has dropped. Where they cannot be tried, all stay.
pub fn drop_failing(repo: &Repo, toolchain: &mut Toolchain) -> Vec<String> {
    let failing = failing(repo, toolchain).unwrap_or_else(|error| {
        tracing::debug!("the linters were not tried: {error:#}");
        Vec::new()
    });
    toolchain.checks.retain(|line| !failing.contains(line));
    toolchain.left_out.extend(
        failing
            .iter()
            .map(|line| (line.clone(), "it fails already")),
    );
    failing
}

fn failing(repo: &Repo, toolchain: &Toolchain) -> Result<Vec<String>> {
    let mut config = config_file::parsed(toolchain)?;
    config.services.clear();
    config
        .checks
        .keep(&|line, _| toolchain.optional.contains(line));
    if config.checks.is_empty() {
        return Ok(Vec::new());
    }
    require_sandbox(config.sandbox.mode, "a guessed command")?;
    watch_signals()?;
    let progress = Progress::on_one_line();
    let change = Ends {
        base: None,
        head: Some(repo.head()?),
    };
    let lab = ChangeLab::open(repo, &config, &progress, change, Author::Person)?;
    if !lab.machine.lacks.is_empty() {
        lab.machine.notes().for_each(|line| progress.note(&line));
        return Ok(Vec::new());
    }
    progress.begin("Trying the linters");
    let mut inquiry = Inquiry::begin(&lab, &Question::default(), None)?;
    inquiry.run_checks()?;
    let runs = inquiry.judge_commands()?;
    progress.end("done");
    let has_failed = |line: &&String| {
        runs.iter()
            .any(|run| run.failed && run.purpose == Purpose::Check && run.command == **line)
    };
    Ok(config.checks.iter().filter(has_failed).cloned().collect())
}
