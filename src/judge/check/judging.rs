//! Asks the judge, and says what to put in `caf.yaml` where it could not run the tests.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::Checked;
use super::rules::{Rules, for_a_stranger};
use super::subject::Subject;
use crate::judge::audit::Audit;
use crate::judge::change::Diff;
use crate::judge::sandboxing::probe_sandbox;
use crate::judge::{
    Budget, ChangeLab, Conclusion, Findings, Inquiry, Obstacle, OutOfTime, Question, ServiceFault,
};
use crate::sys::config::{CONFIG_FILE, Config};
use crate::sys::context::Context;
use crate::sys::error::WithHint;
use crate::sys::lab::{claim_log, keep_latest_logs};
use crate::sys::sandbox::Author;

/// No ticket's key starts with a dot.
const LOG_OWNER: &str = ".check";
const LOGS_KEPT: usize = 20;

/// `mutant` is the id of the only one to try.
pub fn judge(
    context: &Context,
    subject: &Subject,
    rules: &Rules,
    budget: Budget,
    mutant: Option<&str>,
) -> Result<Checked> {
    let (
        Context { repo, progress, .. },
        Subject {
            head,
            fork,
            base_name,
            ..
        },
    ) = (context, subject);
    let no_sandbox = probe_sandbox(repo, &rules.config)?;
    let config = rules.config.clone();
    let mut config = if subject.is_strangers {
        for_a_stranger(config)?
    } else {
        config
    };
    if rules.is_guess {
        let own = if repo.root().join(CONFIG_FILE).exists() {
            format!(" `--config {CONFIG_FILE}` uses yours.")
        } else {
            String::new()
        };
        progress.note(&format!(
            "{base_name} has no {CONFIG_FILE}, so caf goes by the project's files.{own}"
        ));
    }
    let what = head.map_or("the work tree".to_owned(), |head| format!("{head:.7}"));
    progress.begin(&format!("check {what} against {base_name} at {fork:.7}"));
    keep_touched(context, subject, &mut config)?;
    keep_latest_logs(repo, LOG_OWNER, LOGS_KEPT);
    let log = claim_log(repo, LOG_OWNER, "check.log")?;

    let author = if subject.is_strangers {
        Author::Stranger
    } else {
        Author::Person
    };
    let lab = ChangeLab::open(repo, &config, progress, subject.change(), author)?;
    lab.budget.set(budget);
    let if_empty = match head {
        Some(head) if head == fork => {
            format!(
                "{what} is already part of {base_name}; `--base {what}^` judges that commit alone"
            )
        }
        _ => format!("no code or test differs from {base_name}"),
    };
    let question = Question {
        mutant: mutant.map(str::to_lowercase),
        ..Question::default()
    };
    let mut examination = examine(&lab, &question, if_empty, &log)?;
    let has_chosen = examination
        .mutants
        .as_ref()
        .is_some_and(|mutants| mutants.chosen.is_some());
    if let Some(id) = mutant.filter(|_| !has_chosen) {
        if !examination.has_failed() && !examination.could_not_run() {
            return Err(anyhow!("this change has no mutant `{id}` on a line that a test runs"))
                .hint("an id has six characters, and ends when its line is edited; `caf check` lists the survivors");
        }
        progress.note("The mutant was not tried, since the tests must pass first.");
    }
    examination.warnings.extend(no_sandbox);
    if log.metadata().is_ok_and(|found| found.len() == 0) {
        std::fs::remove_file(&log)?;
    }
    progress.end("done");
    Ok(Checked {
        advice: advice(&examination, subject, rules),
        examination,
        base: fork.to_string(),
        head: head.map(|head| head.to_string()),
        log: log.exists().then(|| repo.shown(&log)),
    })
}

/// Leaves out the commands whose `paths` the change does not touch.
fn keep_touched(context: &Context, subject: &Subject, config: &mut Config) -> Result<()> {
    let lists = [&mut config.install, &mut config.setup, &mut config.checks];
    if lists.iter().any(|list| list.have_paths()) {
        let changed = Diff::of(&context.repo, subject.change())?.paths;
        for line in lists.into_iter().flat_map(|list| list.keep_for(&changed)) {
            context.progress.note(&format!(
                "`{line}` does not run, since the change touches none of its `paths`."
            ));
        }
    }
    Ok(())
}

/// `if_empty` is the reason to give where nothing differs.
fn examine(lab: &ChangeLab, question: &Question, if_empty: String, log: &Path) -> Result<Findings> {
    let mut findings = Findings::without_runs(Conclusion::NoCodeChange, if_empty);
    if !lab.diff.paths.is_empty() {
        let examined = Inquiry::begin(lab, question, Some(log.into())).and_then(|mut inquiry| {
            inquiry.run_checks()?;
            inquiry.finish()
        });
        let (error, obstacle) = match examined {
            Ok(findings) => return Ok(findings),
            Err(error) if error.is::<OutOfTime>() => (error, Obstacle::Budget),
            Err(error) if error.is::<ServiceFault>() => (error, Obstacle::Other),
            Err(error) => return Err(error),
        };
        findings = Findings::without_runs(
            Conclusion::Unproved,
            format!("caf could not run the tests. {error}"),
        );
        findings.obstacle = Some(obstacle);
    }
    findings.warnings =
        Audit::read(lab.repo, lab.config, lab.ends, &lab.ends.files(lab.repo)?).warnings();
    Ok(findings)
}

/// What to put in `caf.yaml`, if that is what keeps caf from a result.
fn advice(
    examination: &Findings,
    Subject { base_name, .. }: &Subject,
    rules: &Rules,
) -> Option<String> {
    let what = match examination.obstacle {
        Some(Obstacle::Sandbox) => {
            "If the tests should have what caf's sandbox denied them, allow it as the verdict says."
        }
        Some(Obstacle::Install) => {
            "If the tests need more than caf installed, put the commands under `install` in caf.yaml, as in `install: [npm ci]`."
        }
        Some(Obstacle::Runner) => {
            "Tell caf how to run a test file in caf.yaml, as in `agents: {validator: {tests: [{match: \"tests/*.sh\", run: \"sh {file}\"}]}}`, and what to install first under `install`."
        }
        Some(Obstacle::Check) => {
            "Put a command that runs all your tests under `checks` in caf.yaml."
        }
        _ if rules.is_guess
            && rules.config.checks.is_empty()
            && examination.first_path.is_some() =>
        {
            "caf found no command that runs all your tests. Put it in caf.yaml, as in `checks: [make test]`."
        }
        _ => return None,
    };
    let start = if rules.is_guess {
        " `caf init` writes a first one."
    } else {
        ""
    };
    Some(format!(
        "{what}{start} Until it is on {base_name}, pass `--config {CONFIG_FILE}`."
    ))
}
