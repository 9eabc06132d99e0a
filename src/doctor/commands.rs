//! `setup` and `checks` in a scratch checkout of the base, with a task folder as a ticket's branch has one.

use anyhow::Result;

use super::finding::{Finding, Topic};
use super::{git, sample};
use crate::commands::{Context, probe_sandbox, set_up_and_check};
use crate::config::{Config, TASKS_DIR};
use crate::ecosystems::shared_install;
use crate::files;
use crate::git::{Oid, Repo};
use crate::judge::{CommandRun, Excuse, Judge, Purpose, redirected};
use crate::lab::{Scratch, commit_in_scratch};

const OUTPUT_LINES: usize = 12;

pub fn rehearse(context: &Context, config: &Config, base: &str, tip: Oid) -> Vec<Finding> {
    if config.setup.is_empty() && config.checks.is_empty() {
        return vec![Topic::Checks.ok("there are none, so only a spec's own proofs will run")];
    }
    if shared_install(&config.setup).is_some() {
        return vec![Topic::Setup.warning(
            "`setup` and `checks` were not tried: `setup` would point your Python at a scratch checkout",
            "let `setup` make a `.venv` of its own",
        )];
    }
    context.progress.begin(&format!("Trying setup and checks on {base}"));
    let findings = in_scratch(context, config, base, tip);
    context.progress.end(if findings.is_ok() { "done" } else { "stopped" });
    findings.unwrap_or_else(|error| vec![Topic::Checks.failure(&error)])
}

fn in_scratch(context: &Context, config: &Config, base: &str, tip: Oid) -> Result<Vec<Finding>> {
    let scratch = Scratch::new(&context.repo, tip, &git::uncommitted_settings(&context.repo)?)?;
    let (repo, key) = (Repo::discover(scratch.root())?, sample::key());
    let config = redirected(config, context.repo.root(), repo.root());
    probe_sandbox(&repo, &config)?;
    let files = sample::task_files(base, tip)?;
    let paths: Vec<_> = files.iter().map(|(path, _)| path.as_str()).collect();
    let run = || -> Result<Vec<CommandRun>> {
        commit_in_scratch(&repo, &paths)?;
        let judge = Judge { repo: &repo, config: &config, progress: &context.progress, owner: key.as_str(), log: None };
        Ok(set_up_and_check(&judge, None)?.commands)
    };

    files.iter().try_for_each(|(path, text)| files::write_regular(repo.root(), path, text))?;
    let with_folder = run()?;
    let mut without_folder = Vec::new();
    if with_folder.iter().any(|run| run.failed) {
        context.progress.action("once more, without the task folder");
        files::remove(&repo.root().join(key.dir()))?;
        without_folder = run()?;
    }
    let mut findings: Vec<_> = with_folder.iter().map(|run| judged(run, &without_folder, base)).collect();
    if !config.checks.is_empty() && with_folder.iter().all(|run| run.purpose == Purpose::Setup) {
        findings.push(Topic::Checks.warning("they were not tried, since `setup` failed", "put `setup` right first"));
    }
    Ok(findings)
}

fn judged(run: &CommandRun, without_folder: &[CommandRun], base: &str) -> Finding {
    let CommandRun { purpose, command, ending, .. } = run;
    let topic = if *purpose == Purpose::Setup { Topic::Setup } else { Topic::Checks };
    let other = without_folder.iter().find(|other| (other.purpose, &other.command) == (*purpose, command));
    match other {
        _ if run.excuse == Some(Excuse::Flaky) => topic.warning(
            format!("`{command}` failed, then passed on the same code{}", end_of(run)),
            "make it steady: until then it proves nothing",
        ),
        _ if !run.failed => topic.ok(format!("`{command}` passes on {base}")),
        Some(other) if !other.failed => topic.error(
            format!("`{command}` passes on {base}, but trips over a task folder ({ending}){}", end_of(run)),
            format!("have that tool skip `{}/`, in its ignore file (such as .prettierignore)", TASKS_DIR),
        ),
        _ => topic.error(
            format!(
                "`{command}` fails on {base}, with or without a task folder ({ending}){}",
                end_of(other.unwrap_or(run))
            ),
            "mend it, or change it in caf.yaml; it ran in a fresh checkout, so `setup` must install what it needs",
        ),
    }
}

fn end_of(run: &CommandRun) -> String {
    let lines: Vec<_> = run.output.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(OUTPUT_LINES)..].iter().flat_map(|line| ["\n", line]).collect()
}
