//! Asks the judge. Where the commands are caf's own guess and cannot run the tests, it tries others.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::Checked;
use super::advice::advice;
use super::rules::{Rules, for_a_stranger};
use super::subject::Subject;
use super::touched::keep_touched;
use crate::judge::audit::Audit;
use crate::judge::guess::Lack;
use crate::judge::sandboxing::probe_sandbox;
use crate::judge::scenario::shown;
use crate::judge::{
    Budget, ChangeLab, Conclusion, Explanation, Findings, Inquiry, Obstacle, OutOfTime, Purpose,
    Question, ServiceFault,
};
use crate::sys::config::CONFIG_FILE;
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
    let Context { repo, progress, .. } = context;
    let Subject {
        head,
        fork,
        base_name,
        ..
    } = subject;
    let no_sandbox = probe_sandbox(repo, &rules.config)?;
    let has_own_file = repo.root().join(CONFIG_FILE).exists();
    if rules.guess.is_some() {
        let own = if has_own_file {
            format!(" `--config {CONFIG_FILE}` uses yours.")
        } else {
            String::new()
        };
        progress.note(&format!(
            "{base_name} has no {CONFIG_FILE}, so caf goes by the project's files.{own}"
        ));
    }
    progress.begin(&format!(
        "check {} against {base_name} at {fork:.7}",
        name_of(subject)
    ));
    keep_latest_logs(repo, LOG_OWNER, LOGS_KEPT);
    let log = claim_log(repo, LOG_OWNER, "check.log")?;
    let asking = Asking {
        context,
        subject,
        budget,
        mutant,
        log: &log,
    };
    let Answer {
        mut findings,
        rules,
        lacks,
    } = asking.by_any_rules(rules)?;

    let has_chosen = findings
        .mutants
        .as_ref()
        .is_some_and(|mutants| mutants.chosen.is_some());
    if let Some(id) = mutant.filter(|_| !has_chosen) {
        if !findings.has_failed() && !findings.could_not_run() {
            return Err(anyhow!("this change has no mutant `{id}` on a line that a test runs"))
                .hint("an id has six characters, and ends when its line is edited; `caf check` lists the survivors");
        }
        progress.note("The mutant was not tried, since the tests must pass first.");
    }
    findings.warnings.extend(no_sandbox);
    if log.metadata().is_ok_and(|found| found.len() == 0) {
        std::fs::remove_file(&log)?;
    }
    progress.end("done");
    Ok(Checked {
        advice: advice(&mut findings, base_name, &rules, &lacks, has_own_file),
        examination: findings,
        base: fork.to_string(),
        head: head.map(|head| head.to_string()),
        log: log.exists().then(|| repo.shown(&log)),
    })
}

fn name_of(subject: &Subject) -> String {
    subject
        .head
        .map_or("the work tree".to_owned(), |head| format!("{head:.7}"))
}

struct Asking<'a> {
    context: &'a Context,
    subject: &'a Subject,
    budget: Budget,
    mutant: Option<&'a str>,
    log: &'a Path,
}

struct Answer {
    findings: Findings,
    rules: Rules,
    lacks: Vec<Lack>,
}

impl Answer {
    /// Whether other commands might run tests that these could not.
    fn is_stuck(&self) -> bool {
        let is_learned = self
            .rules
            .guess
            .as_ref()
            .is_some_and(|guess| guess.is_learned);
        let mut checks = self.findings.checks();
        let has_idle_check = checks
            .any(|run| run.no_result.is_some() && run.explanation != Some(Explanation::Denied));
        let Findings {
            conclusion,
            obstacle,
            ..
        } = self.findings;
        let has_stopped_early =
            conclusion.is_open() && has_idle_check && obstacle != Some(Obstacle::Budget);
        self.is_not_set_up() || (is_learned && has_stopped_early)
    }

    fn is_not_set_up(&self) -> bool {
        self.findings.obstacle == Some(Obstacle::SetUp)
            || self.findings.failed_set_up_of_base.is_some()
    }
}

impl Asking<'_> {
    fn by_any_rules(&self, rules: &Rules) -> Result<Answer> {
        let first = self.by(rules.clone())?;
        if first.is_stuck()
            && let Some(other) = rules.lenient(self.context, self.subject)?
        {
            self.context.progress.note(
                "That could not run the tests, so caf tries a plain install from the manifests.",
            );
            let second = self.by(other)?;
            let has_idle_check = second.findings.checks().any(|run| run.no_result.is_some());
            let is_better = first.is_not_set_up() || !has_idle_check;
            if !second.is_stuck() && is_better {
                return Ok(second);
            }
        }
        Ok(first)
    }

    fn by(&self, whole: Rules) -> Result<Answer> {
        let Context { repo, progress, .. } = self.context;
        let mut rules = whole.clone();
        keep_touched(self.context, self.subject, &mut rules)?;
        let mut author = Author::Person;
        if self.subject.is_strangers {
            author = Author::Stranger;
            rules.config = for_a_stranger(rules.config)?;
        }
        let question = Question {
            mutant: self.mutant.map(str::to_lowercase),
            optional: rules
                .guess
                .as_ref()
                .map(|guess| guess.optional.clone())
                .unwrap_or_default(),
            ..Question::default()
        };
        loop {
            let lab =
                ChangeLab::open(repo, &rules.config, progress, self.subject.change(), author)?;
            lab.budget.set(self.budget);
            let findings = self.examine(&lab, &question)?;
            let lacks = lab.machine.lacks.clone();
            drop(lab);
            let is_not_the_changes = |line: &&String| {
                findings.checks().any(|run| {
                    run.purpose == Purpose::Setup
                        && run.explanation.is_some()
                        && run.command == shown(line)
                })
            };
            let step = question.optional.iter().find(is_not_the_changes);
            for line in findings.dropped.iter().chain(step) {
                progress.note(&format!(
                    "`{line}` fails on the base too, so caf drops it from its guess."
                ));
            }
            let is_wanted = |line: &str, _: Option<&_>| step.is_none_or(|step| step != line);
            if !(rules.config.install.keep(&is_wanted) || rules.config.setup.keep(&is_wanted)) {
                return Ok(Answer {
                    findings,
                    rules: whole,
                    lacks,
                });
            }
        }
    }

    fn examine(&self, lab: &ChangeLab, question: &Question) -> Result<Findings> {
        let mut findings = Findings::without_runs(Conclusion::NoCodeChange, self.why_empty());
        if !lab.diff.paths.is_empty() {
            let examined =
                Inquiry::begin(lab, question, Some(self.log.into())).and_then(|mut inquiry| {
                    inquiry.run_checks()?;
                    inquiry.finish()
                });
            let (error, obstacle) = match examined {
                Ok(findings) => return Ok(findings),
                Err(error) if error.is::<OutOfTime>() => (error, Obstacle::Budget),
                Err(error) if error.is::<ServiceFault>() => (error, Obstacle::SetUp),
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

    fn why_empty(&self) -> String {
        let Subject {
            head,
            fork,
            base_name,
            ..
        } = self.subject;
        let what = name_of(self.subject);
        if *head == Some(*fork) {
            format!(
                "{what} is already part of {base_name}; `--base {what}^` judges that commit alone"
            )
        } else {
            format!("no code or test differs from {base_name}")
        }
    }
}
