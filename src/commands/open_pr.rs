//! `open-pr`: publishes where the ticket stands. No other step writes to the remote or the forge.

use anyhow::Result;

use super::context::Context;
use super::opening::locate::Fetch;
use super::session::Session;
use super::settings::Settings;
use super::summary::{Reply, Signal};
use crate::error::hinted;
use crate::forge::{Proposal, PullRequest, PullState};
use crate::pipeline::{Key, PullRequestLink, Status, Wait};
use crate::process::redact;
use crate::spec::PULL_REQUEST;
use crate::{git, report};

/// What `open-pr` has to say.
struct Publication {
    questions: Option<String>,
    /// Title and body.
    pull_request: Option<(String, String)>,
    is_ready: bool,
}

impl Publication {
    fn text(&self) -> Option<String> {
        self.questions.clone().or_else(|| Some(self.pull_request.as_ref()?.1.clone()))
    }

    fn titled_text(&self) -> Option<String> {
        self.questions.clone().or_else(|| self.pull_request.as_ref().map(|(title, body)| format!("{title}\n\n{body}")))
    }
}

/// Whether a pull request is a Draft.
#[derive(Clone, Copy, PartialEq)]
pub enum DraftState {
    /// It is one until every gate has passed on the present spec and code.
    Follows,
    /// Nothing new has been decided, so what a person made of it stands.
    Stays,
}

/// `caf open-pr --dry-run`.
pub fn preview(context: &Context, key: Option<&str>) -> Result<Reply> {
    let mut session = context.look_at(&context.key(key)?)?;
    let publication = session.publication(session.state.pull_request.is_some())?;
    if publication.pull_request.is_some() {
        let (number, url) = session.state.pull_request.take().map(|link| (link.number, link.url)).unwrap_or_default();
        session.state.pull_request = Some(PullRequestLink { number, url, draft: !session.state.is_ready() });
    }
    session.printed = publication.titled_text();
    session.reply(Signal::Standing)
}

impl Context {
    /// Comments on the ticket or its pull request about a failure. If that fails too, it is only noted.
    pub fn tell(&self, settings: &Settings, key: &Key, issue: Option<u64>, id: &str, text: &str) {
        let forge = &settings.forge;
        let told = forge.pull_request(&key.branch()).and_then(|pull| {
            let thread = pull.map(|pull| pull.number).or(issue).filter(|_| forge.is_hosted());
            thread.map_or(Ok(()), |thread| forge.comment_once(thread, id, text))
        });
        if let Err(error) = told {
            self.progress.note(&format!("Could not comment on {key}: {error}"));
        }
    }

    /// Does nothing unless the ticket's branch and the remote's have both moved.
    pub fn tell_of_conflict(&self, key: Option<&str>, error: &anyhow::Error) -> Option<()> {
        let (repo, key) = (&self.repo, self.key(key).ok()?);
        let (branch, (ours, state)) = (key.branch(), self.find(&key).ok()??);
        let theirs = repo.branches.remote_tip(&branch).filter(|theirs| !repo.commits.contains(ours, *theirs))?;
        self.join(&key, ours, theirs).err()?;
        let recovery = format!("# in the clone where caf ran\ngit switch {branch} && git merge {theirs}");
        let text = report::unpublished(&key, &redact(&error.to_string()), Some(&recovery), None);
        self.tell(&self.settings().ok()?, &key, state.ticket.issue, &format!("unpublished-{ours}"), &text);
        Some(())
    }
}

impl Session<'_> {
    /// Returns the id of the first comment whose command still waits to be carried out.
    pub fn publish(&mut self, draft_state: DraftState) -> Result<Option<u64>> {
        self.forge().require_token()?;
        let existing = self.open_pull_request()?;
        self.save_findings()?;
        let publication = self.publication(existing.is_some() || self.state.pull_request.is_some())?;

        let (hosted, issue) = (self.forge().is_hosted(), self.state.ticket.issue);
        if hosted {
            self.push()?;
            self.send_recorded_replies()?;
        }
        if let Some((title, body)) = &publication.pull_request {
            let (branch, draft) = (self.key.branch(), !self.state.is_ready());
            let kept = existing.as_ref().filter(|_| draft_state == DraftState::Stays).map(|pull| pull.draft);
            let proposal = Proposal {
                branch: &branch,
                base: &self.state.base.branch,
                title,
                body,
                draft: kept.unwrap_or(!publication.is_ready),
            };
            let (number, url) =
                self.forge().publish(existing.as_ref(), &proposal)?.map(|pull| (pull.number, pull.url)).unzip();
            self.state.pull_request = Some(PullRequestLink { number, url, draft });
        }
        match (&publication.questions, issue) {
            (Some(questions), Some(issue)) if hosted => {
                self.forge().comment_once(issue, &self.questions_id(questions), questions)?
            }
            (None, _) if hosted => {}
            _ => {
                self.printed = publication.titled_text();
                if let Some(text) = publication.text() {
                    self.write(PULL_REQUEST, text);
                }
            }
        }
        // The local branch says "published" only once the remote does.
        self.state.mark_published();
        let conversation = if hosted { self.conversation()? } else { Vec::new() };
        if hosted {
            self.mark_shown(&conversation)?;
        }
        self.commit("publish")?;
        self.push()?;
        self.land()?;
        self.published = publication.text();
        self.refuse_idle_commands(&conversation)
    }

    /// The same questions are posted once each time that the ticket comes to wait for them.
    fn questions_id(&self, questions: &str) -> String {
        format!("clarify-{}", &git::digest(format!("{}{}{questions}", self.key, self.state.history.len()))[..12])
    }

    fn push(&self) -> Result<()> {
        self.context.remote(&self.settings).map_or(Ok(()), |remote| remote.push(self.key.as_str(), self.head))
    }

    fn open_pull_request(&self) -> Result<Option<PullRequest>> {
        match self.forge().pull_request(&self.key.branch())? {
            Some(pull) if pull.state != PullState::Open => {
                let fate = if pull.state == PullState::Merged { "merged" } else { "closed" };
                let again = self
                    .state
                    .ticket
                    .issue
                    .map_or(format!("{} --title \"…\"", self.key), |number| format!("--issue {number}"));
                Err(hinted(
                    format!(
                        "the pull request of {} has been {fate}, so caf pushes nothing to it: {}",
                        self.key, pull.url
                    ),
                    format!("`caf run {again}` starts the ticket again under a new key"),
                ))
            }
            open => Ok(open),
        }
    }

    fn publication(&self, has_pull_request: bool) -> Result<Publication> {
        let asks = self.state.waiting_for() == Some(Wait::Clarify);
        let under_way = self.state.status() == Status::Running && !self.state.is_ready();
        self.with_standing(|standing| Publication {
            questions: asks.then(|| redact(&standing.questions())),
            pull_request: (has_pull_request || !(asks || under_way))
                .then(|| (redact(&standing.title()), redact(&standing.body()))),
            is_ready: standing.is_ready(),
        })
    }

    /// Takes in what was pushed to the branch while the steps ran.
    pub fn take_in_remote(&mut self) -> Result<()> {
        self.context.fetch(&self.settings, &self.key, Fetch::Always);
        if self
            .repo
            .branches
            .remote_tip(&self.key.branch())
            .is_none_or(|remote| self.repo.commits.contains(self.head, remote))
        {
            return Ok(());
        }
        self.save_findings()?;
        if let Some((tip, state)) = self.context.bring_up_to_date(&self.key)? {
            self.reload(tip, state)?;
            self.catch_up()?;
        }
        Ok(())
    }
}
