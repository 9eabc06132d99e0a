//! Validating the work tree as it is, with no pipeline and no agent.

use anyhow::Result;

use super::checking::set_up_and_check;
use super::context::Context;
use super::settings::Settings;
use super::summary::{Reply, Signal, Summary};
use crate::change::Change;
use crate::config::{STATE_FILE, TASKS_DIR};
use crate::error::hinted;
use crate::git::Oid;
use crate::judge::{CriterionStatus, Judge, ReportStatus};
use crate::lab::new_log;
use crate::pipeline::{Key, Outcome, verifiers};
use crate::spec::{REQUIREMENTS, Requirements, VALIDATE_REPORT, VERIFY_REPORT, VerifyReport};
use crate::{files, report};

/// Whether the work tree has a spec for the ticket, and no state.
pub fn has_no_pipeline(context: &Context, key: &Key) -> bool {
    let exists = |name| context.repo.root().join(key.file(name)).symlink_metadata().is_ok();
    exists(REQUIREMENTS) && !exists(STATE_FILE)
}

pub fn validate_work_tree(context: &Context, key: &Key, dry_run: bool) -> Result<Reply> {
    let _lock = context.take_over()?;
    let (repo, settings) = (&context.repo, context.settings()?);
    let spec = usable_spec(context, key)?;
    let no_sandbox = super::sandboxing::probe(repo, &settings.config)?;
    let claims = VerifyReport::parse(&task_file(context, key, VERIFY_REPORT)?.unwrap_or_default());
    let scan = repo.work_tree.scan(true)?;
    let is_committed = scan.changed.iter().chain(&scan.untracked).all(|path| path.starts_with(TASKS_DIR));
    let commit = is_committed.then(|| repo.head()).transpose()?;
    let code = commit.map(|commit| repo.trees.code_digest(commit)).transpose()?;

    context.progress.begin(&format!("{key} validate"));
    let log = (!dry_run).then(|| new_log(repo, key.as_str(), "validate.log")).transpose()?;
    let judge = Judge { repo, config: &settings.config, progress: &context.progress, owner: key.as_str(), log };
    let change = Change { base: merge_base(context, &settings), head: None };
    let validation =
        judge.validate(change, &spec.criteria, &claims.tests, set_up_and_check(&judge, code.as_deref())?)?;
    let verdict = verifiers::validation_verdict(&validation);
    context.progress.end(&verdict.reason);

    if !dry_run {
        let text = report::validate_report(key, commit.map(|commit| commit.to_string()).as_deref(), &validation);
        files::write_regular(repo.root(), &key.file(VALIDATE_REPORT), &text)?;
    }
    let (signal, way_on) = match validation.status() {
        ReportStatus::Pass => (Signal::Fine, None),
        ReportStatus::Fail => (Signal::Back, Some("Mend what failed")),
        ReportStatus::NeedsHuman if validation.with_status(CriterionStatus::Pass).next().is_some() => {
            (Signal::Refused, Some("Give a criterion a proof that fails without the change"))
        }
        ReportStatus::NeedsHuman => (Signal::Refused, Some("Give a criterion a proof that caf can run")),
    };
    let flag = if dry_run { " --dry-run" } else { "" };
    let mut summary = Summary::without_pipeline(key, format!("{}.", verdict.reason), &validation.criteria);
    // With no pipeline there is no rework to spare, so a check that fails on the base is a failure like any other.
    let outcome = if validation.status() == ReportStatus::Fail { Outcome::Rework } else { verdict.outcome };
    (summary.outcome, summary.warnings) = (Some(outcome), validation.warnings);
    summary.warnings.extend(no_sandbox);
    let has_log = !dry_run && signal == Signal::Back;
    let log = if has_log { format!(" `caf log {key}` shows what happened.") } else { String::new() };
    let way_on = way_on.map(|first| format!("{first}, then run `caf validate {key}{flag}` again.{log}"));
    let printed = Some(report::failures(&validation.commands)).filter(|text| !text.is_empty());
    Ok(Reply { summary, signal, way_on, printed, ..Reply::default() })
}

fn merge_base(context: &Context, settings: &Settings) -> Option<Oid> {
    let (repo, branch) = (&context.repo, context.base_branch(settings).ok()?);
    let commit = repo.branches.newest_tip(&branch)?.to_string();
    repo.branches.merge_base(repo.head().ok()?, &branch, &commit)
}

pub fn status(context: &Context, key: &Key) -> Result<Reply> {
    usable_spec(context, key)?;
    let summary = Summary::without_pipeline(key, "This is a hand-written spec with no pipeline.".to_owned(), &[]);
    let way_on =
        Some(format!("Run `caf validate {key}` to run its proofs, or `caf run {key}` to take it to a pull request."));
    Ok(Reply { summary, way_on, ..Reply::default() })
}

fn usable_spec(context: &Context, key: &Key) -> Result<Requirements> {
    let spec = Requirements::parse(&task_file(context, key, REQUIREMENTS)?.ok_or_else(|| context.unknown_ticket(key))?);
    let path = key.file(REQUIREMENTS);
    if !spec.problems.is_empty() {
        let problems: Vec<_> = spec.problems.iter().map(ToString::to_string).collect();
        return Err(hinted(
            format!("{path} cannot be read: {}", problems.join("; ")),
            "correct it, then repeat the command",
        ));
    }
    Ok(spec)
}

/// From the work tree if the ticket's folder is there, else from the ticket's branch.
pub fn task_file(context: &Context, key: &Key, name: &str) -> Result<Option<String>> {
    let repo = &context.repo;
    match repo.branches.own_tip(&key.branch()) {
        Some(tip) if !repo.root().join(key.dir()).exists() => repo.trees.text_at(tip, &key.file(name)),
        _ => files::read_regular(repo.root(), &key.file(name)),
    }
}
