//! `setup` and `checks` in the lab, on the base, with a task folder as a ticket's branch has one.

use anyhow::Result;

use super::finding::{Finding, Topic};
use super::{git, sample};
use crate::judge::change::Ends;
use crate::judge::sandboxing::probe_sandbox;
use crate::judge::{ChangeLab, CommandRun, Explanation, Inquiry, Purpose, Question};
use crate::sys::config::{Config, TASKS_DIR};
use crate::sys::context::Context;
use crate::sys::files;
use crate::sys::git::Oid;
use crate::sys::sandbox::Author;
use crate::sys::sandbox::told;

const OUTPUT_LINES: usize = 12;

pub fn rehearse(context: &Context, config: &Config, base: &str, tip: Oid) -> Vec<Finding> {
    if config.install_and_setup().is_empty() && config.checks.is_empty() {
        return vec![Topic::Checks.ok("there are none, so only a spec's own proofs will run")];
    }
    context
        .progress
        .begin(&format!("Trying setup and checks on {base}"));
    let findings = in_lab(context, config, base, tip);
    context
        .progress
        .end(if findings.is_ok() { "done" } else { "stopped" });
    findings.unwrap_or_else(|error| vec![Topic::Checks.failure(&error)])
}

fn in_lab(context: &Context, config: &Config, base: &str, tip: Oid) -> Result<Vec<Finding>> {
    let repo = &context.repo;
    probe_sandbox(repo, config)?;
    let read = |path: String| anyhow::Ok((path.clone(), files::read_regular(repo.root(), &path)?));
    let settings = git::uncommitted_settings(repo)?
        .into_iter()
        .map(read)
        .collect::<Result<Vec<_>>>()?;
    let run = |task_files: &[(String, String)]| -> Result<Vec<CommandRun>> {
        let settings = settings
            .iter()
            .map(|(path, text)| (path.clone(), text.as_deref()));
        let tree = repo.trees.with_edits(
            tip,
            settings.chain(
                task_files
                    .iter()
                    .map(|(path, text)| (path.clone(), Some(text.as_str()))),
            ),
        )?;
        let change = Ends {
            base: None,
            head: Some(
                repo.commits
                    .create_unsigned(tree, &[tip], "A trial by caf doctor\n")?,
            ),
        };
        let lab = ChangeLab::open_afresh(repo, config, &context.progress, change, Author::Person)?;
        let mut inquiry = Inquiry::begin(&lab, &Question::default(), None)?;
        inquiry.run_checks()?;
        inquiry.judge_commands()
    };

    let with_folder = run(&sample::task_files(base, tip)?)?;
    let mut without_folder = Vec::new();
    if with_folder.iter().any(|run| run.failed) {
        context
            .progress
            .action("once more, without the task folder");
        without_folder = run(&[])?;
    }
    let mut findings: Vec<_> = with_folder
        .iter()
        .map(|run| judged(run, &without_folder, base))
        .collect();
    if !config.checks.is_empty() && with_folder.iter().all(|run| run.purpose == Purpose::Setup) {
        findings.push(Topic::Checks.warning(
            "they were not tried, since `setup` failed",
            "put `setup` right first",
        ));
    }
    Ok(findings)
}

fn judged(run: &CommandRun, without_folder: &[CommandRun], base: &str) -> Finding {
    let CommandRun {
        purpose,
        command,
        ending,
        ..
    } = run;
    let topic = if *purpose == Purpose::Setup {
        Topic::Setup
    } else {
        Topic::Checks
    };
    let other = without_folder
        .iter()
        .find(|other| (other.purpose, &other.command) == (*purpose, command));
    match other {
        _ if run.explanation == Some(Explanation::Flaky) => topic.warning(
            format!("`{command}` failed, then passed on the same code{}", end_of(run)),
            "make it steady: until then it proves nothing",
        ),
        _ if let Some(why) = run.no_result.as_ref().filter(|_| !run.failed) => topic.warning(
            format!("`{command}` exits with 0 on {base}, but {why}"),
            "have it run the tests, or take it out of `checks`",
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
            told(&run.denials).unwrap_or_else(|| {
                "mend it, or change it in caf.yaml; it ran in a fresh checkout, so `setup` must install what it needs".into()
            }),
        ),
    }
}

fn end_of(run: &CommandRun) -> String {
    let lines: Vec<_> = run
        .output
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    lines[lines.len().saturating_sub(OUTPUT_LINES)..]
        .iter()
        .flat_map(|line| ["\n", line])
        .collect()
}
