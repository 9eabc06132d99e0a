//! `open-pr`: publishes where the ticket stands. No other step writes to the remote or the forge.

use anyhow::Result;

use super::tracking::tell_tracker;
use crate::sys::context::Context;
use crate::sys::error::hinted;
use crate::sys::git;
use crate::sys::process::redact;
use crate::tickets::opening::base::base_of_ticket;
use crate::tickets::opening::lookup::{find_ticket, named_key};
use crate::tickets::opening::rewritten::{dropped_by_remote, require_no_rewrite};
use crate::tickets::opening::rules::current_settings;
use crate::tickets::opening::session::Session;
use crate::tickets::opening::sync::{Fetch, bring_up_to_date, fetch, join_remote};
use crate::tickets::people::conversation::commands::read_conversation;
use crate::tickets::people::conversation::replies::{mark_shown, refuse_idle_commands, send_recorded_replies};
use crate::tickets::pipeline::{Id, Key, Position, PullRequestLink, Status, Wait};
use crate::tickets::remote::host::{Proposal, PullRequest, PullState};
use crate::tickets::remote::settings::{Settings, Thread};
use crate::tickets::report;
use crate::tickets::spec::PULL_REQUEST;
use crate::tickets::summary::{Reply, Signal, reply_of, with_view};
use crate::tickets::views::status::look_at;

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
    let mut session = look_at(context, &named_key(context, key)?)?;
    let publication = publication_of(&session, session.state.pull_request.is_some())?;
    if publication.pull_request.is_some() {
        let (id, url) = session.state.pull_request.clone().map(|link| (link.id, link.url)).unwrap_or_default();
        session.state.link_pull_request(Some(PullRequestLink { id, url, draft: !session.state.is_ready() }));
    }
    session.printed = publication.titled_text();
    reply_of(&session, Signal::ByStatus)
}

/// Comments on the ticket or its pull request about a failure. If that fails too, it is only noted.
pub fn tell(context: &Context, settings: &Settings, key: &Key, issue: Option<Id>, id: &str, text: &str) {
    let pull_request = || settings.host.pull_request(&key.branch(), &base_of_ticket(context, settings, key)?);
    let thread = match issue {
        Some(issue) if issue.is_in_tracker() => Ok(Some(Thread::Issue(issue))),
        _ if !settings.host.is_hosted() => Ok(None),
        _ => pull_request().map(|pull| pull.map(|pull| Thread::PullRequest(pull.id)).or(issue.map(Thread::Issue))),
    };
    let told = thread.and_then(|thread| thread.map_or(Ok(()), |thread| settings.comment_once(&thread, id, text)));
    if let Err(error) = told {
        context.progress.note(&format!("Could not comment on {key}: {error}"));
    }
}

/// Does nothing unless the ticket's branch and the remote's have both moved.
pub fn tell_of_conflict(context: &Context, key: Option<&str>, error: &anyhow::Error) -> Option<()> {
    let (repo, key) = (&context.repo, named_key(context, key).ok()?);
    let (branch, (ours, state)) = (key.branch(), find_ticket(context, &key).ok()??);
    let theirs = repo.branches.remote_tip(&branch).filter(|theirs| !repo.commits.contains(ours, *theirs))?;
    require_no_rewrite(context, &key, ours).ok()?;
    join_remote(context, &key, ours, theirs).err()?;
    let recovery = format!("# in the clone where caf ran\ngit switch {branch} && git merge {theirs}");
    let text = report::unpublished(&key, &redact(&error.to_string()), Some(&recovery), None);
    tell(
        context,
        &current_settings(context).ok()?,
        &key,
        state.ticket.issue.clone(),
        &format!("unpublished-{ours}"),
        &text,
    );
    Some(())
}

/// Returns the position of the first comment whose command still waits to be carried out.
pub fn publish(session: &mut Session, draft_state: DraftState) -> Result<Option<Position>> {
    session.settings.require_tokens(session.state.ticket.issue.as_ref())?;
    let existing = open_pull_request(session)?;
    session.save_findings()?;
    let publication = publication_of(session, existing.is_some() || session.state.pull_request.is_some())?;

    let issue = session.state.ticket.issue.clone().filter(|issue| session.settings.has_comments(issue));
    let (hosted, known_url) =
        (session.settings.host.is_hosted(), session.state.pull_request.clone().and_then(|it| it.url));
    let has_comments = session.takes_comments();
    if has_comments {
        push(session)?;
        send_recorded_replies(session)?;
    }
    if let Some((title, _)) = &publication.pull_request {
        let (branch, draft) = (session.key.branch(), !session.state.is_ready());
        let kept = existing.as_ref().filter(|_| draft_state == DraftState::Stays).map(|pull| pull.draft);
        let published = with_view(session, |view| {
            let (body, base) = (&|present: &str| view.body_after(present), &view.state.base.branch);
            let proposal =
                Proposal { branch: &branch, base, title, body, draft: kept.unwrap_or(!publication.is_ready) };
            session.settings.host.publish(existing.as_ref(), &proposal)
        });
        let (id, url) = published??.map(|pull| (pull.id, pull.url)).unzip();
        session.state.link_pull_request(Some(PullRequestLink { id, url, draft }));
    }
    match (&publication.questions, issue) {
        (Some(questions), Some(issue)) => {
            session.settings.comment_once(&Thread::Issue(issue), &questions_id(session, questions), questions)?
        }
        (None, _) if hosted => {}
        _ => {
            session.printed = publication.titled_text();
            if let Some(text) = publication.text() {
                session.folder.write(PULL_REQUEST, text);
            }
        }
    }
    tell_tracker(session, known_url.as_deref())?;
    // The local branch says "published" only once the remote does.
    session.state.mark_published();
    session.state.keep_reading(None);
    let conversation = if has_comments { read_conversation(session)? } else { Vec::new() };
    if has_comments {
        mark_shown(session, &conversation)?;
    }
    session.commit("publish")?;
    push(session)?;
    session.land()?;
    session.published = publication.text();
    refuse_idle_commands(session, &conversation)
}

/// The same questions are posted once each time that the ticket comes to wait for them.
fn questions_id(session: &Session, questions: &str) -> String {
    format!("clarify-{}", &git::digest(format!("{}{}{questions}", session.key, session.state.history.len()))[..12])
}

fn push(session: &Session) -> Result<()> {
    require_no_rewrite(session.context, &session.key, session.folder.head)?;
    session
        .settings
        .remote(&session.context.repo)
        .map_or(Ok(()), |remote| remote.push(session.key.as_str(), session.folder.head))
}

fn open_pull_request(session: &Session) -> Result<Option<PullRequest>> {
    match session.settings.host.pull_request(&session.key.branch(), &session.state.base.branch)? {
        Some(pull) if pull.state != PullState::Open => {
            let fate = if pull.state == PullState::Merged { "merged" } else { "closed" };
            let again = session
                .state
                .ticket
                .issue
                .as_ref()
                .map_or(format!("{} --title \"…\"", session.key), |number| format!("--issue {number}"));
            Err(hinted(
                format!(
                    "the pull request of {} has been {fate}, so caf pushes nothing to it: {}",
                    session.key, pull.url
                ),
                format!("`caf run {again}` starts the ticket again under a new key"),
            ))
        }
        open => Ok(open),
    }
}

fn publication_of(session: &Session, has_pull_request: bool) -> Result<Publication> {
    let asks = session.state.waiting_for() == Some(Wait::Clarify);
    let under_way = session.state.status() == Status::Running && !session.state.is_ready();
    with_view(session, |view| Publication {
        questions: asks.then(|| redact(&view.questions())),
        pull_request: (has_pull_request || !(asks || under_way)).then(|| (redact(&view.title()), redact(&view.body()))),
        is_ready: view.is_ready(),
    })
}

/// Takes in what was pushed to the branch while the steps ran.
pub fn take_in_remote(session: &mut Session) -> Result<()> {
    fetch(session.context, &session.settings, &session.key, Fetch::Always);
    if session
        .repo
        .branches
        .remote_tip(&session.key.branch())
        .is_none_or(|remote| session.repo.commits.contains(session.folder.head, remote))
        && dropped_by_remote(session.context, &session.key, session.folder.head).is_none()
    {
        return Ok(());
    }
    session.save_findings()?;
    if let Some((tip, state)) = bring_up_to_date(session.context, &session.key)? {
        session.reload(tip, state)?;
        session.catch_up()?;
    }
    Ok(())
}
