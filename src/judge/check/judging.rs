//! Asks the judge, and says what to put in `caf.yaml` where it could not run the tests.

use anyhow::Result;

use super::Checked;
use super::rules::{Rules, for_a_stranger};
use super::subject::Subject;
use crate::judge::sandboxing::probe_sandbox;
use crate::judge::{Examination, Judge};
use crate::sys::config::{BaselineMode, CONFIG_FILE};
use crate::sys::context::Context;
use crate::sys::lab::{keep_latest_logs, new_log};
use crate::sys::sandbox::Author;

/// No ticket's key starts with a dot.
const LOG_OWNER: &str = ".check";
const LOGS_KEPT: usize = 20;

pub fn judge(context: &Context, subject: &Subject, rules: &Rules) -> Result<Checked> {
    let (Context { repo, progress, .. }, Subject { head, fork, base_name, .. }) = (context, subject);
    let no_sandbox = probe_sandbox(repo, &rules.config)?;
    let config = rules.config.clone();
    let config = if subject.is_strangers { for_a_stranger(config)? } else { config };
    if rules.is_guess {
        let own = if repo.root().join(CONFIG_FILE).exists() {
            format!(" `--config {CONFIG_FILE}` uses yours.")
        } else {
            String::new()
        };
        progress.note(&format!("{base_name} has no {CONFIG_FILE}, so caf goes by the project's files.{own}"));
    }
    let what = head.map_or("the work tree".to_owned(), |head| format!("{head:.7}"));
    progress.begin(&format!("check {what} against {base_name} at {fork:.7}"));
    keep_latest_logs(repo, LOG_OWNER, LOGS_KEPT);
    let log = new_log(repo, LOG_OWNER, "check.log")?;

    let author = if subject.is_strangers { Author::Stranger } else { Author::Person };
    let judge = Judge::open(repo, &config, progress, subject.change(), author)?;
    let if_empty = match head {
        Some(head) if head == fork => {
            format!("{what} is already part of {base_name}; `--base {what}^` judges that commit alone")
        }
        _ => format!("no code or test differs from {base_name}"),
    };
    let mut examination = judge.examine(if_empty, Some(log.clone()))?;
    examination.warnings.extend(no_sandbox);
    progress.end("done");
    Ok(Checked {
        advice: advice(&examination, subject, rules),
        examination,
        base: fork.to_string(),
        head: head.map(|head| head.to_string()),
        log: log.exists().then(|| repo.shown(&log)),
    })
}

/// What to put in `caf.yaml`, if that is what keeps caf from a result.
fn advice(examination: &Examination, Subject { base_name, .. }: &Subject, rules: &Rules) -> Option<String> {
    let cannot_load = examination
        .commands
        .iter()
        .any(|run| run.failed && regex!(r"No module named|Cannot find (module|package)").is_match(&run.output));
    let what = if examination.denial.is_some() {
        "If the tests should have what caf's sandbox denied them, allow it as the verdict says."
    } else if examination.setup_failed_on_base() || (cannot_load && rules.is_guess) {
        "If the tests need more than caf installed, put the commands under `install` in caf.yaml, as in `install: [npm ci]`."
    } else if examination.could_not_run && rules.config.agents.validator.baseline != BaselineMode::Off {
        "Tell caf how to run a test file in caf.yaml, as in `agents: {validator: {tests: [{match: \"tests/*.sh\", run: \"sh {file}\"}]}}`, and what to install first under `install`."
    } else if rules.is_guess && rules.config.checks.is_empty() && examination.first_path.is_some() {
        "caf found no command that runs all your tests. Put it in caf.yaml, as in `checks: [make test]`."
    } else {
        return None;
    };
    let start = if rules.is_guess { " `caf init` writes a first one." } else { "" };
    Some(format!("{what}{start} Until it is on {base_name}, pass `--config {CONFIG_FILE}`."))
}
