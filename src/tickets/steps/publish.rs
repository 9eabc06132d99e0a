//! `open-pr`: publishes where the ticket stands. No other step pushes.

use anyhow::Result;

use super::tracking::tell_tracker;
use crate::sys::context::Context;
use crate::sys::error::{hint_of, hinted};
use crate::sys::git;
use crate::sys::process::redact;
use crate::tickets::opening::base::base_of_ticket;
use crate::tickets::opening::lookup::{find_ticket, named_key};
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::opening::rewritten::{dropped_by_remote, require_no_rewrite};
use crate::tickets::opening::rules::current_settings;
use crate::tickets::opening::sync::{Fetch, bring_up_to_date, fetch, join_remote};
use crate::tickets::people::conversation::commands::read_conversation;
use crate::tickets::people::conversation::replies::{
    mark_shown, refuse_idle_commands, send_recorded_replies,
};
use crate::tickets::pipeline::State;
use crate::tickets::pipeline::{Id, Key, Position, PullRequestLink, Status, Wait};
use crate::tickets::remote::host::{CommitState, Proposal, PullRequest, PullState};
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
        self.questions
            .clone()
            .or_else(|| Some(self.pull_request.as_ref()?.1.clone()))
    }

    fn titled_text(&self) -> Option<String> {
        self.questions.clone().or_else(|| {
            self.pull_request
                .as_ref()
                .map(|(title, body)| format!("{title}\n\n{body}"))
        })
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
    let (mut ticket, settings) = look_at(context, &named_key(context, key)?)?;
    let publication = publication_of(&ticket, &settings, ticket.state.pull_request.is_some())?;
    if publication.pull_request.is_some() {
        let (id, url) = ticket
            .state
            .pull_request
            .clone()
            .map(|link| (link.id, link.url))
            .unwrap_or_default();
        ticket.state.link_pull_request(Some(PullRequestLink {
            id,
            url,
            draft: !ticket.state.is_ready(),
        }));
    }
    ticket.printed = publication.titled_text();
    reply_of(&ticket, &settings, Signal::ByStatus)
}

/// Comments on the ticket or its pull request about a failure. If that fails too, it is only noted.
pub fn tell(
    context: &Context,
    settings: &Settings,
    key: &Key,
    issue: Option<Id>,
    id: &str,
    text: &str,
) {
    let pull_request = || {
        settings
            .host
            .pull_request(&key.branch(), &base_of_ticket(context, settings, key)?)
    };
    let thread = match issue {
        Some(issue) if issue.is_in_tracker() => Ok(Some(Thread::Issue(issue))),
        _ if !settings.host.is_hosted() => Ok(None),
        _ => pull_request().map(|pull| {
            pull.map(|pull| Thread::PullRequest(pull.id))
                .or(issue.map(Thread::Issue))
        }),
    };
    let told = thread.and_then(|thread| {
        thread.map_or(Ok(()), |thread| settings.comment_once(&thread, id, text))
    });
    if let Err(error) = told {
        context
            .progress
            .note(&format!("Could not comment on {key}: {error}"));
    }
}

/// Does nothing unless the ticket's branch and the remote's have both moved.
pub fn tell_of_conflict(context: &Context, key: Option<&str>, error: &anyhow::Error) -> Option<()> {
    let (repo, key) = (&context.repo, named_key(context, key).ok()?);
    let (branch, (ours, state)) = (key.branch(), find_ticket(context, &key).ok()??);
    let theirs = repo
        .branches
        .remote_tip(&branch)
        .filter(|theirs| !repo.commits.contains(ours, *theirs))?;
    require_no_rewrite(context, &key, ours).ok()?;
    join_remote(context, &key, ours, theirs).err()?;
    let recovery =
        format!("# in the clone where caf ran\ngit switch {branch} && git merge {theirs}");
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
pub fn publish(
    ticket: &mut OpenTicket,
    settings: &Settings,
    draft_state: DraftState,
) -> Result<Option<Position>> {
    settings.require_tokens(ticket.state.ticket.issue.as_ref())?;
    let existing = open_pull_request(&ticket.state, &ticket.key, settings)?;
    ticket.save_findings()?;
    let publication = publication_of(
        ticket,
        settings,
        existing.is_some() || ticket.state.pull_request.is_some(),
    )?;

    let issue = ticket
        .state
        .ticket
        .issue
        .clone()
        .filter(|issue| settings.has_comments(issue));
    let (hosted, known_url) = (
        settings.host.is_hosted(),
        ticket.state.pull_request.clone().and_then(|it| it.url),
    );
    let has_comments = ticket.takes_comments(settings);
    if has_comments {
        push(ticket, settings)?;
        send_recorded_replies(&ticket.state, &ticket.key, settings)?;
    }
    if publication.pull_request.is_some() {
        let draft = !ticket.state.is_ready();
        let kept = existing
            .as_ref()
            .filter(|_| draft_state == DraftState::Stays)
            .map(|pull| pull.draft);
        let published = propose(
            ticket,
            settings,
            existing.as_ref(),
            kept.unwrap_or(!publication.is_ready),
        )?;
        let (id, url) = published.map(|pull| (pull.id, pull.url)).unzip();
        ticket
            .state
            .link_pull_request(Some(PullRequestLink { id, url, draft }));
    }
    match (&publication.questions, issue) {
        (Some(questions), Some(issue)) => settings.comment_once(
            &Thread::Issue(issue),
            &questions_id(&ticket.state, &ticket.key, questions),
            questions,
        )?,
        (None, _) if hosted => {}
        _ => {
            ticket.printed = publication.titled_text();
            if let Some(text) = publication.text() {
                ticket.folder.write(PULL_REQUEST, text);
            }
        }
    }
    tell_tracker(ticket, settings, known_url.as_deref())?;
    // The local branch says "published" only once the remote does.
    ticket.state.mark_published();
    ticket.state.keep_reading(None);
    let conversation = if has_comments {
        read_conversation(&ticket.state, &ticket.key, settings)?
    } else {
        Vec::new()
    };
    if has_comments {
        mark_shown(ticket, &conversation)?;
    }
    // The body may name the head, and a kill after the push must leave the local branch behind the remote's, not beside it.
    ticket.folder.is_head_own = false;
    ticket.commit("publish")?;
    push(ticket, settings)?;
    ticket.land()?;
    set_status(ticket, settings);
    ticket.published = publication.text();
    refuse_idle_commands(ticket, settings, &conversation)
}

fn propose(
    ticket: &OpenTicket,
    settings: &Settings,
    existing: Option<&PullRequest>,
    draft: bool,
) -> Result<Option<PullRequest>> {
    with_view(ticket, settings, |view| {
        let proposal = Proposal {
            branch: &ticket.key.branch(),
            base: &view.state.base.branch,
            title: &redact(&view.title()),
            body: &|present: &str| view.body_after(present),
            draft,
        };
        settings.host.publish(existing, &proposal)
    })?
}

/// Makes a ready pull request a Draft while its ticket goes through the steps again. It pushes nothing.
/// The work does not depend on it, so a failure is only noted.
pub fn hold(ticket: &OpenTicket, settings: &Settings) {
    let state = &ticket.state;
    let was_ready = state
        .pull_request
        .as_ref()
        .is_some_and(|link| link.id.is_some() && !link.draft);
    // A job that hands its work on in a bundle has no token that writes.
    let may_write = ticket.context.bundle.is_none() && settings.host.require_token().is_ok();
    if !was_ready || !may_write || state.status() != Status::Running || state.is_ready() {
        return;
    }
    let held = open_pull_request(state, &ticket.key, settings).and_then(|pull| {
        pull.map(|pull| propose(ticket, settings, Some(&pull), true))
            .transpose()
    });
    match held {
        Ok(_) => set_status(ticket, settings),
        Err(error) => ticket.note(&format!(
            "Could not make the pull request a Draft meanwhile: {error}"
        )),
    }
}

/// On the remote's tip. A token may well lack the right, so a failure is only noted.
fn set_status(ticket: &OpenTicket, settings: &Settings) {
    let (Some(commits), Some(link), Some(tip)) = (
        settings.host.commits(),
        &ticket.state.pull_request,
        ticket.repo.branches.remote_tip(&ticket.key.branch()),
    ) else {
        return;
    };
    let set = with_view(ticket, settings, |view| {
        let state = match view.state.stop() {
            Some(_) => CommitState::Failure,
            None if view.is_ready() => CommitState::Success,
            None => CommitState::Pending,
        };
        commits.set_status(
            &tip.to_string(),
            state,
            &view.status_line(),
            link.url.as_deref(),
        )
    });
    if let Err(error) = set.flatten() {
        let hint = hint_of(&error)
            .map(|hint| format!("; {hint}"))
            .unwrap_or_default();
        ticket.note(&format!("Could not set the commit's status: {error}{hint}"));
    }
}

/// The same questions are posted once each time that the ticket comes to wait for them.
fn questions_id(state: &State, key: &Key, questions: &str) -> String {
    format!(
        "clarify-{}",
        &git::digest(format!("{}{}{questions}", key, state.history.len()))[..12]
    )
}

fn push(ticket: &OpenTicket, settings: &Settings) -> Result<()> {
    require_no_rewrite(ticket.context, &ticket.key, ticket.folder.head)?;
    settings
        .remote(&ticket.context.repo)
        .map_or(Ok(()), |remote| {
            remote.push(ticket.key.as_str(), ticket.folder.head)
        })
}

fn open_pull_request(state: &State, key: &Key, settings: &Settings) -> Result<Option<PullRequest>> {
    match settings
        .host
        .pull_request(&key.branch(), &state.base.branch)?
    {
        Some(pull) if pull.state != PullState::Open => {
            let fate = if pull.state == PullState::Merged {
                "merged"
            } else {
                "closed"
            };
            let again = state
                .ticket
                .issue
                .as_ref()
                .map_or(format!("{} --title \"…\"", key), |number| {
                    format!("--issue {number}")
                });
            Err(hinted(
                format!(
                    "the pull request of {} has been {fate}, so caf pushes nothing to it: {}",
                    key, pull.url
                ),
                format!("`caf run {again}` starts the ticket again under a new key"),
            ))
        }
        open => Ok(open),
    }
}

fn publication_of(
    ticket: &OpenTicket,
    settings: &Settings,
    has_pull_request: bool,
) -> Result<Publication> {
    let asks = ticket.state.waiting_for() == Some(Wait::Clarify);
    let under_way = ticket.state.status() == Status::Running && !ticket.state.is_ready();
    with_view(ticket, settings, |view| Publication {
        questions: asks.then(|| redact(&view.questions())),
        pull_request: (has_pull_request || !(asks || under_way))
            .then(|| (redact(&view.title()), redact(&view.body()))),
        is_ready: view.is_ready(),
    })
}

/// Takes in what was pushed to the branch while the steps ran.
pub fn take_in_remote(ticket: &mut OpenTicket, settings: &Settings) -> Result<()> {
    fetch(ticket.context, settings, &ticket.key, Fetch::Always);
    if ticket
        .repo
        .branches
        .remote_tip(&ticket.key.branch())
        .is_none_or(|remote| ticket.repo.commits.contains(ticket.folder.head, remote))
        && dropped_by_remote(ticket.context, &ticket.key, ticket.folder.head).is_none()
    {
        return Ok(());
    }
    ticket.save_findings()?;
    if let Some((tip, state)) = bring_up_to_date(ticket.context, &ticket.key)? {
        ticket.reload(tip, state)?;
        ticket.catch_up()?;
    }
    Ok(())
}
