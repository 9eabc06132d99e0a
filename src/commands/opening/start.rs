//! Starting a ticket: from an issue, a file or a title, or by adopting a hand-written spec.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::locate::{Fetch, merged};
use crate::commands::context::Context;
use crate::commands::session::Session;
use crate::commands::settings::Settings;
use crate::commands::standalone::has_no_pipeline;
use crate::config::BRANCH_PREFIX;
use crate::error::{WithHint, hinted};
use crate::files;
use crate::forge::PullState;
use crate::git::Oid;
use crate::pipeline::{Base, Key, Observed, State, Step, Ticket, verifiers};
use crate::process::redact;
use crate::spec::{BREAKDOWN, DESIGN, REQUIREMENTS, TASKS, VERIFY_REPORT};
use crate::ticket::state_file;
use crate::warning::WarningKind;

/// What a person may have written before there was a pipeline.
pub const ADOPTED_FILES: [&str; 5] = [REQUIREMENTS, TASKS, DESIGN, BREAKDOWN, VERIFY_REPORT];

#[derive(Clone)]
pub enum Source {
    Issue(u64),
    File(PathBuf),
    Stdin,
    Text { title: String, body: String },
}

/// The ticket that a command is about.
#[derive(Clone, Default)]
pub struct Request {
    pub key: Option<String>,
    pub source: Option<Source>,
    pub labels: Vec<String>,
}

impl Context {
    /// Opens the ticket, or prepares its start. Nothing is written until the session is saved.
    pub fn open_or_start(&self, request: &Request, fetch: Fetch, may_adopt: bool) -> Result<Session<'_>> {
        let settings = self.settings()?;
        let first_key = self.requested_key(&settings, request)?;
        self.fetch(&settings, &first_key, fetch);
        if request.source.is_none() && !has_no_pipeline(self, &first_key) && self.find(&first_key)?.is_none() {
            return Err(self.unknown_ticket(&first_key));
        }
        let edited = self.require_clean(&first_key)?;
        let key = match request.source {
            Some(_) => self.unspent_key(&settings, &first_key)?.0,
            None => first_key.clone(),
        };

        if let Some((tip, state)) = self.bring_up_to_date(&key)? {
            if request.source.is_some() || !request.labels.is_empty() {
                self.progress
                    .note(&format!("{key} has already started, so it goes on; the ticket given here is ignored."));
            }
            let edited = if key == first_key { edited } else { self.require_clean(&key)? };
            return self.resume_session(settings, tip, state, &edited);
        }
        let hand_written = files::read_regular(self.repo.root(), &key.file(REQUIREMENTS))?.is_some();
        match &request.source {
            _ if state_file::exists(&self.repo, self.repo.head()?, &key) => Err(merged(&key)),
            source if hand_written && may_adopt => self.adopt(settings, key, source.as_ref(), &request.labels),
            _ if hand_written => Err(hinted(
                format!("{key} has a hand-written spec and no pipeline yet"),
                format!("`caf gate {key}` or `caf run {key}` adopts it"),
            )),
            Some(source) => self.start(settings, key, source, &request.labels),
            None => Err(self.unknown_ticket(&key)),
        }
    }

    pub fn requested_key(&self, settings: &Settings, request: &Request) -> Result<Key> {
        match (&request.key, &request.source) {
            (None, Some(Source::Issue(number))) => settings.issue_key(*number),
            (named, _) => self.key(named.as_deref()),
        }
    }

    /// The first of KEY, KEY-2, KEY-3… that is not spent, and the one before it.
    pub fn unspent_key(&self, settings: &Settings, first: &Key) -> Result<(Key, Option<Key>)> {
        let (mut key, mut spent) = (first.clone(), None);
        for number in 2.. {
            if !self.is_spent(settings, &key)? {
                break;
            }
            spent = Some(std::mem::replace(&mut key, Key::parse(&format!("{first}-{number}"))?));
        }
        if spent.is_some() {
            self.progress.note(&format!("{first} was merged or closed, so this is {key}."));
        }
        Ok((key, spent))
    }

    /// Whether the ticket's work has been merged or closed.
    pub fn is_spent(&self, settings: &Settings, key: &Key) -> Result<bool> {
        let (tip, base) = match self.find(key)? {
            Some((tip, state)) => (Some(tip), state.base.branch),
            None => (None, self.base_branch(settings)?),
        };
        let is_closed =
            || Ok(settings.forge.pull_request(&key.branch())?.is_some_and(|pull| pull.state != PullState::Open));
        match self.is_history(key, &base, tip) {
            false if settings.forge.require_token().is_ok() => is_closed(),
            is_history => Ok(is_history),
        }
    }

    pub fn base_branch(&self, settings: &Settings) -> Result<String> {
        let current = || match self.repo.branches.current()? {
            branch if branch.starts_with(BRANCH_PREFIX) => {
                Some(self.find(&Key::of_branch(&branch)?).ok()??.1.base.branch)
            }
            branch => Some(branch),
        };
        let base = settings
            .config
            .base_branch
            .clone()
            .or(self.default_base.clone())
            .or_else(|| self.remote(settings)?.default_branch())
            .or_else(current);
        base.filter(|base| !base.starts_with(BRANCH_PREFIX)).ok_or_else(|| {
            hinted(
                "there is no base branch: an `ai-agent/` branch or a detached HEAD cannot be one",
                "set `baseBranch` in caf.yaml",
            )
        })
    }

    pub fn base(&self, settings: &Settings) -> Result<(String, Oid)> {
        let branch = self.base_branch(settings)?;
        let missing = || hinted(format!("the base branch {branch} does not exist"), "check `baseBranch` in caf.yaml");
        let tip = self.repo.branches.newest_tip(&branch).ok_or_else(missing)?;
        Ok((branch, tip))
    }

    pub fn start(&self, settings: Settings, key: Key, source: &Source, labels: &[String]) -> Result<Session<'_>> {
        let (branch, base_tip) = self.base(&settings)?;
        // A branch with no state is a person's, or that of a start that was killed.
        let tip = self.repo.branches.own_tip(&key.branch()).unwrap_or(base_tip);
        let ticket = read_ticket(&settings, key, source, labels)?;
        let state = State::new(ticket, Base { branch, commit: base_tip.to_string() }, Step::Plan, Observed::default());
        self.fetch_large_files(&settings, tip, &state.base);
        let head = self.repo.head()?;
        if self.repo.branches.current().is_none() && !self.repo.commits.contains(tip, head) {
            self.progress.note(&format!("Leaving the detached commit {head}, which is no part of the ticket."));
        }
        let mut session = Session::new(self, self.settings_at(tip, &state.base, settings)?, tip, state)?;
        session.state.seen = session.observe()?;
        if self
            .repo
            .branches
            .remote_tip(&session.state.base.branch)
            .is_some_and(|pushed| !self.repo.commits.contains(pushed, base_tip))
        {
            let base = &session.state.base.branch;
            let message = format!(
                "The branch was cut from commits on {base} that had not been pushed. They go with it, unreviewed."
            );
            session.warn(WarningKind::UnpushedBase, message);
        }
        Ok(session)
    }

    fn adopt(&self, settings: Settings, key: Key, source: Option<&Source>, labels: &[String]) -> Result<Session<'_>> {
        let ((branch, base_tip), head) = (self.base(&settings)?, self.repo.head()?);
        if self.repo.branches.local_tip(&key.branch()).is_some_and(|tip| tip != head) {
            let hint = format!("`git switch {}`, or delete that branch, then repeat the command", key.branch());
            return Err(hinted(format!("the branch {} exists, with no ticket on it", key.branch()), hint));
        }
        let ticket = match source {
            Some(source) => read_ticket(&settings, key.clone(), source, labels)?,
            None => Ticket {
                key: key.clone(),
                title: String::new(),
                body: String::new(),
                labels: labels.to_vec(),
                issue: None,
            },
        };
        let state = State::new(ticket, Base { branch, commit: base_tip.to_string() }, Step::Gate, Observed::default());
        let mut session = Session::new(self, settings, head, state)?;
        for name in ADOPTED_FILES {
            session.write(name, files::read_regular(self.repo.root(), &key.file(name))?);
        }
        let spec = session.requirements()?;
        if source.is_none() {
            session.state.ticket.title = spec.title.clone().unwrap_or_else(|| key.to_string());
        }
        session.state.work.seen_answers = verifiers::answers(&spec);
        session.state.work.adopted_code = !session.code_is_the_bases()?;
        session.state.seen = session.observe()?;
        Ok(session)
    }
}

fn read_ticket(settings: &Settings, key: Key, source: &Source, labels: &[String]) -> Result<Ticket> {
    let (title, body, issue) = match source {
        Source::Issue(number) => {
            settings.forge.require_token()?;
            let issue = settings.forge.issue(*number)?;
            if !issue.open {
                return Err(hinted(format!("issue {number} is closed"), "reopen it, then repeat the command"));
            }
            (issue.title, issue.body, Some(*number))
        }
        Source::File(path) => {
            let name = path.display().to_string();
            let file = File::open(path).with_context(|| format!("cannot read {name}"));
            split_title(&files::decode(&name, file.hint("check the path after `--ticket`")?)?)
        }
        Source::Stdin => split_title(&files::decode("the ticket on stdin", std::io::stdin())?),
        Source::Text { title, body } => (title.clone(), body.clone(), None),
    };
    let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
    if title.is_empty() {
        return Err(hinted(
            "the ticket has no title",
            "give one with `--title`, or as the first line of `--ticket FILE`",
        ));
    }
    let body = redact(body.replace("\r\n", "\n").trim());
    Ok(Ticket { key, title: redact(&title), body, labels: labels.to_vec(), issue })
}

/// The first line with text is the title, also as a Markdown heading.
fn split_title(text: &str) -> (String, String, Option<u64>) {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let (title, body) = text.split_once(['\n', '\r']).unwrap_or((text, ""));
    let heading = title.trim_start_matches('#').strip_prefix(char::is_whitespace);
    (heading.unwrap_or(title).to_owned(), body.to_owned(), None)
}
