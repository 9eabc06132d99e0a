//! Validating the work tree as it is, with no pipeline and no agent. It takes no lock, and writes only its report.

use anyhow::Result;

use crate::sys::context::Context;
use crate::tickets::opening::base::base_of_own_work;
use crate::tickets::opening::lookup::{task_file, unknown_ticket};

use super::verifiers;
use crate::judge::change::Ends;
use crate::judge::warning::{WarningKind, stale};
use crate::judge::{
    ChangeLab, Criterion, CriterionStatus, Inquiry, Question, ReportStatus, ServiceFault,
};
use crate::sys::config::{MutantMode, TASKS_DIR};
use crate::sys::error::hinted;
use crate::sys::files;
use crate::sys::git::Oid;
use crate::sys::lab::new_log;
use crate::sys::sandbox::Author;
use crate::sys::text::list;
use crate::tickets::opening::rules::{base_settings_if_edited, current_settings};
use crate::tickets::pipeline::{Key, Outcome};
use crate::tickets::remote::settings::Settings;
use crate::tickets::report;
use crate::tickets::spec::{
    REQUIREMENTS, Requirements, VALIDATE_REPORT, VERIFY_REPORT, VerifyReport, is_same_criterion,
};
use crate::tickets::summary::{Reply, Signal, Summary};

/// With `only`, it is a dry run of just these criteria, with no checks.
pub fn validate_work_tree(
    context: &Context,
    key: &Key,
    dry_run: bool,
    only: &[String],
) -> Result<Reply> {
    let dry_run = dry_run || !only.is_empty();
    let (repo, settings) = (&context.repo, current_settings(context)?);
    let change = Ends {
        base: merge_base(context, &settings),
        head: None,
    };
    let mut settings = base_settings_if_edited(context, settings, key, repo.head()?, change.base)?;
    if !only.is_empty() {
        // What these proofs miss, the others may catch.
        settings.config.agents.validator.mutants = MutantMode::Off;
    }
    let spec_text = task_file(context, key, REQUIREMENTS)?;
    let Requirements { criteria, kind, .. } = usable_spec(context, key)?;
    let criteria = chosen(criteria, only)?;
    let no_sandbox = crate::judge::sandboxing::probe_sandbox(repo, &settings.config)?;
    let claims = VerifyReport::parse(&task_file(context, key, VERIFY_REPORT)?.unwrap_or_default());
    let scan = repo.work_tree.scan(false)?;
    let is_committed = scan
        .changed
        .iter()
        .chain(&scan.untracked)
        .all(|path| path.starts_with(TASKS_DIR));
    let commit = is_committed.then(|| repo.head()).transpose()?;

    if commit.is_some() && commit == change.base {
        context
            .progress
            .note("Nothing differs from the base branch. If caf has the wrong one, set `baseBranch` in caf.yaml.");
    }
    context.progress.begin(&format!("{key} validate"));
    let log = (!dry_run)
        .then(|| new_log(repo, key.as_str(), "validate.log"))
        .transpose()?;

    let lab = ChangeLab::open(
        repo,
        &settings.config,
        &context.progress,
        change,
        Author::Person,
    )?;
    let question = Question {
        criteria: criteria.clone(),
        chosen: claims.tests,
        kind,
        is_partial: !only.is_empty(),
        ..Question::default()
    };
    let examined = Inquiry::begin(&lab, &question, log).and_then(|mut inquiry| {
        if only.is_empty() {
            inquiry.run_checks()?;
        }
        inquiry.finish()
    });
    let mut validation = match examined {
        Ok(findings) => findings.into_validation(),
        Err(error) => return Ok(halted(context, key, error.downcast()?)),
    };
    let mut is_stale = validation
        .warnings
        .iter()
        .any(|warning| warning.kind == WarningKind::Stale);
    if !is_stale && task_file(context, key, REQUIREMENTS).ok().flatten() != spec_text {
        validation.warnings.push(stale());
        is_stale = true;
    }
    let verdict = verifiers::validation_verdict(&validation);
    context.progress.end(&verdict.reason);

    if !dry_run {
        let text = report::validate_report(
            key,
            commit.map(|commit| commit.to_string()).as_deref(),
            &validation,
        );
        files::write_regular(repo.root(), &key.file(VALIDATE_REPORT), &text)?;
    }
    let (signal, next_step) = match validation.status() {
        ReportStatus::Pass => (Signal::Fine, None),
        ReportStatus::Fail => (Signal::Back, Some("Mend what failed")),
        ReportStatus::NeedsHuman if validation.failed_checks().next().is_some() => (
            Signal::Refused,
            Some("Give the check what the sandbox denied it"),
        ),
        ReportStatus::NeedsHuman
            if validation
                .with_status(CriterionStatus::Pass)
                .next()
                .is_some() =>
        {
            (
                Signal::Refused,
                Some("Give a criterion a proof that fails without the change"),
            )
        }
        ReportStatus::NeedsHuman => (
            Signal::Refused,
            Some("Give a criterion a proof that caf can run"),
        ),
    };
    let ids: Vec<_> = criteria
        .iter()
        .map(|criterion| criterion.id.as_str())
        .collect();
    let (flag, part) = match only {
        [] => (
            if dry_run { " --dry-run" } else { "" }.to_owned(),
            String::new(),
        ),
        _ => (
            format!(" --only {}", ids.join(",")),
            format!(" Only {} ran, and no check.", list(&ids)),
        ),
    };
    let since = if is_stale {
        " Your files have changed since."
    } else {
        ""
    };
    let mut summary = Summary::without_pipeline(
        key,
        format!("{}.{part}{since}", verdict.reason),
        &validation.criteria,
    );
    // With no pipeline there is no rework to spare, so a check that fails on the base is a failure like any other.
    let outcome = if validation.status() == ReportStatus::Fail {
        Outcome::Rework
    } else {
        verdict.outcome
    };
    (summary.outcome, summary.tests, summary.warnings) =
        (Some(outcome), validation.tests, validation.warnings);
    summary.mutants = validation.mutants;
    summary.files = validation.files;
    summary.old_tests = validation.old_tests;
    summary.warnings.extend(no_sandbox);
    let has_log = !dry_run && signal == Signal::Back;
    let log = if has_log {
        format!(" `caf log {key}` shows what happened.")
    } else {
        String::new()
    };
    let next_step =
        next_step.map(|first| format!("{first}, then run `caf validate {key}{flag}` again.{log}"));
    let printed = Some(crate::judge::wording::commands::failures(
        &validation.commands,
    ))
    .filter(|text| !text.is_empty());
    Ok(Reply {
        summary,
        signal,
        next_step,
        printed,
        ..Reply::default()
    })
}

fn chosen(mut criteria: Vec<Criterion>, only: &[String]) -> Result<Vec<Criterion>> {
    if let Some(unknown) = only.iter().find(|name| {
        !criteria
            .iter()
            .any(|criterion| is_same_criterion(&criterion.id, name))
    }) {
        let ids: Vec<_> = criteria.iter().map(|criterion| &criterion.id).collect();
        return Err(hinted(
            format!("the spec has no criterion {unknown:?}"),
            format!("`--only` takes {}", list(&ids)),
        ));
    }
    criteria.retain(|criterion| {
        only.is_empty()
            || only
                .iter()
                .any(|name| is_same_criterion(&criterion.id, name))
    });
    Ok(criteria)
}

fn halted(context: &Context, key: &Key, fault: ServiceFault) -> Reply {
    context.progress.end("not finished");
    let summary = Summary::without_pipeline(key, format!("{fault}."), &[]);
    let next_step = Some(
        "Put that service or its entry in caf.yaml right, then repeat the command.".to_owned(),
    );
    let printed = Some(fault.output).filter(|output| !output.is_empty());
    Reply {
        summary,
        signal: Signal::Halted,
        next_step,
        printed,
        ..Reply::default()
    }
}

fn merge_base(context: &Context, settings: &Settings) -> Option<Oid> {
    let (repo, branch) = (&context.repo, base_of_own_work(context, settings).ok()?);
    let commit = repo.branches.newest_tip(&branch)?.to_string();
    repo.branches
        .merge_base(repo.head().ok()?, &branch, &commit)
}

pub fn status(context: &Context, key: &Key) -> Result<Reply> {
    usable_spec(context, key)?;
    let summary = Summary::without_pipeline(
        key,
        "This is a hand-written spec with no pipeline.".to_owned(),
        &[],
    );
    let next_step = Some(format!(
        "Run `caf validate {key}` to run its proofs, or `caf run {key}` to take it to a pull request."
    ));
    Ok(Reply {
        summary,
        next_step,
        ..Reply::default()
    })
}

fn usable_spec(context: &Context, key: &Key) -> Result<Requirements> {
    let spec = Requirements::parse(
        &task_file(context, key, REQUIREMENTS)?.ok_or_else(|| unknown_ticket(context, key))?,
    );
    let path = key.file(REQUIREMENTS);
    if spec.is_empty {
        return Err(hinted(
            format!("{path} is empty"),
            "write its criteria, such as `- AC-1: … Verify: …`",
        ));
    }
    if !spec.problems.is_empty() {
        let problems: Vec<_> = spec.problems.iter().map(ToString::to_string).collect();
        return Err(hinted(
            format!("{path} cannot be read: {}", problems.join("; ")),
            "correct it, then repeat the command",
        ));
    }
    Ok(spec)
}
