//! `log`: what an agent or a command printed, from the files that the steps left in this clone.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use serde::Serialize;

use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::lab::log_dir;
use crate::sys::progress::harmless;
use crate::tickets::agent;
use crate::tickets::opening::lookup::{has_no_pipeline, named_key, unknown_ticket};
use crate::tickets::pipeline::Key;
use crate::tickets::store::state_file;

/// These follow a step's own log, and would hide it if they counted as the latest.
const ASIDES: [&str; 3] = ["base", "services", "undone"];

/// The object of `log --json`.
#[derive(Serialize)]
pub struct Log {
    pub ticket: Key,
    #[serde(flatten)]
    pub shown: LogName,
    /// Safe to print.
    pub text: String,
    /// All of the ticket's, oldest first.
    pub logs: Vec<LogName>,
}

#[derive(Clone, Serialize)]
pub struct LogName {
    pub number: usize,
    pub step: String,
}

/// `003-implement.claude.transcript` or `004-checks.log`.
struct LogFile {
    name: LogName,
    runner: Option<String>,
    path: PathBuf,
}

/// `wanted` is a step, for its latest log, or a log's number.
pub fn log(context: &Context, key: Option<&str>, wanted: Option<&str>) -> Result<Log> {
    let key = named_key(context, key)?;
    let files = files(&log_dir(&context.repo, key.as_str()))?;
    let Some(last) = files.last() else {
        return Err(no_logs(context, &key));
    };
    let file = match wanted {
        None => files
            .iter()
            .rfind(|file| !ASIDES.contains(&file.name.step.as_str()))
            .unwrap_or(last),
        Some(wanted) => {
            let is_wanted = |LogName { number, step }: &LogName| {
                step.eq_ignore_ascii_case(wanted) || wanted.parse() == Ok(*number)
            };
            files
                .iter()
                .rfind(|file| is_wanted(&file.name))
                .ok_or_else(|| no_such_log(&key, wanted, &files))?
        }
    };
    let (shown, text) = (file.name.clone(), file.text()?);
    Ok(Log {
        ticket: key,
        shown,
        text,
        logs: files.into_iter().map(|file| file.name).collect(),
    })
}

/// Without the sandbox an agent can write here, so no link is followed.
fn files(dir: &Path) -> Result<Vec<LogFile>> {
    if let Some(link) = dir.ancestors().take(3).find(|folder| folder.is_symlink()) {
        return Err(hinted(
            format!("{} is a link, which caf never follows", link.display()),
            "remove the link",
        ));
    }
    if !dir.exists() {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(dir)
        .with_context(|| format!("cannot read {}", dir.display()))?
        .flatten();
    let plain = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let mut files: Vec<_> = plain
        .filter_map(|entry| LogFile::at(entry.path()))
        .collect();
    files.sort_by_key(|file| (file.name.number, file.path.clone()));
    // Counted afresh, since two files may carry one number.
    files
        .iter_mut()
        .zip(1..)
        .for_each(|(file, number)| file.name.number = number);
    Ok(files)
}

impl LogFile {
    fn at(path: PathBuf) -> Option<Self> {
        let (number, name) = path.file_stem()?.to_str()?.split_once('-')?;
        let (step, runner) = name
            .split_once('.')
            .map_or((name, None), |(step, runner)| (step, Some(runner.into())));
        let name = LogName {
            number: number.parse().ok()?,
            step: step.to_owned(),
        };
        step.chars()
            .all(|c| c.is_ascii_lowercase())
            .then_some(Self { name, runner, path })
    }

    fn text(&self) -> Result<String> {
        let mut bytes = Vec::new();
        let file = File::options()
            .read(true)
            .custom_flags(libc::O_NOFOLLOW)
            .open(&self.path);
        let read = file.and_then(|mut file| file.read_to_end(&mut bytes));
        read.with_context(|| format!("cannot read {}", self.path.display()))?;
        let text = agent::readable(
            self.runner.as_deref().unwrap_or_default(),
            &String::from_utf8_lossy(&bytes),
        );
        Ok(text.lines().map(|line| harmless(line) + "\n").collect())
    }
}

fn no_logs(context: &Context, key: &Key) -> anyhow::Error {
    let repo = &context.repo;
    let is_merged = repo
        .head()
        .is_ok_and(|head| state_file::exists(repo, head, key));
    if repo.branches.own_tip(&key.branch()).is_none()
        && !has_no_pipeline(context, key)
        && !is_merged
    {
        return unknown_ticket(context, key);
    }
    let hint = format!(
        "logs are never committed: they are in .git/caf/logs/{key} of the clone where the steps ran, \
        or in the `caf-logs-…` artifact of the CI run"
    );
    hinted(format!("this clone has no logs of {key}"), hint)
}

fn no_such_log(key: &Key, wanted: &str, files: &[LogFile]) -> anyhow::Error {
    let mut steps: Vec<_> = files.iter().map(|file| file.name.step.as_str()).collect();
    steps.sort_unstable();
    steps.dedup();
    let hint = format!(
        "`--step` takes {}, or a number up to {}",
        steps.join(", "),
        files.len()
    );
    hinted(format!("{key} has no log {wanted:?} in this clone"), hint)
}
