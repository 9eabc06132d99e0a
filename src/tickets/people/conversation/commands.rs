//! Acting on the commands that people left on the ticket and its pull request.

use std::collections::BTreeSet;

use anyhow::Result;

use super::requests::Requests;
use crate::sys::error::hint_for_comment;
use crate::sys::git;
use crate::sys::process::redact;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::people::accept::take_acceptance;
use crate::tickets::people::red_ci::fix_ci;
use crate::tickets::people::spec_verdict::{Act, take_act};
use crate::tickets::pipeline::Key;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::State;
use crate::tickets::pipeline::{CommandReply, Gate, Id, Position, Resumed, Status};
use crate::tickets::remote::discussion::Comment;
use crate::tickets::remote::settings::{Settings, Thread};
use crate::tickets::spec::{Question, SlashCommand};
use crate::tickets::steps::syncing::merge_base_in;
use crate::tickets::store::TaskFolder;

pub struct Posted {
    pub thread: Thread,
    pub comment: Comment,
}

impl Posted {
    pub fn all_on(settings: &Settings, thread: Thread) -> Result<Vec<Self>> {
        let (discussion, id) = settings.discussion(&thread)?;
        Ok(discussion
            .comments(id)?
            .into_iter()
            .map(|comment| Self {
                thread: thread.clone(),
                comment,
            })
            .collect())
    }

    fn is_by_writer(&self, settings: &Settings) -> bool {
        let found = self
            .comment
            .author
            .as_ref()
            .zip(settings.discussion(&self.thread).ok());
        found.is_some_and(|(author, (discussion, _))| discussion.can_write(author))
    }
}

pub struct Order<'a> {
    pub posted: &'a Posted,
    command: Result<SlashCommand, String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// What the spec gate reads.
    Verdicts,
    Retries,
    /// What sends finished work back.
    Rounds,
    All,
}

impl Scope {
    fn holds(self, command: &Result<SlashCommand, String>) -> bool {
        match self {
            Self::Verdicts => command.as_ref().is_ok_and(SlashCommand::is_verdict),
            Self::Retries => matches!(command, Ok(SlashCommand::RetryPipeline(_))),
            Self::Rounds => matches!(
                command,
                Ok(SlashCommand::FixReview(_) | SlashCommand::FixCi)
            ),
            Self::All => true,
        }
    }
}

/// What a command did, or why it did nothing.
type Done = Result<String, String>;

pub fn reply_mark(comment: &Id) -> String {
    format!("reply-{comment}")
}

fn command_in(comment: &Comment) -> Option<Result<SlashCommand, String>> {
    match comment.position {
        Position::Comment(_) | Position::Tracker(_) => SlashCommand::parse(&comment.body),
        Position::Review(_) => SlashCommand::in_review(&comment.body),
    }
}

/// The commands that have no reply on the forge, oldest first.
pub fn unanswered(conversation: &[Posted]) -> impl Iterator<Item = Order<'_>> {
    let marks: BTreeSet<_> = conversation
        .iter()
        .filter_map(|posted| posted.comment.mark.as_deref())
        .collect();
    conversation.iter().filter_map(move |posted| {
        let Comment {
            id, by_bot, mark, ..
        } = &posted.comment;
        let command = command_in(&posted.comment).filter(|_| !by_bot && mark.is_none())?;
        (!marks.contains(reply_mark(id).as_str())).then_some(Order { posted, command })
    })
}

/// Every comment and review on the ticket's issue and pull request, oldest first.
pub fn read_conversation(state: &State, key: &Key, settings: &Settings) -> Result<Vec<Posted>> {
    let pull_request = match &state.pull_request {
        // The Orchestrator server published its stops, and noted no pull request.
        None if state.stop().is_some_and(|stop| stop.published) => settings
            .host
            .pull_request(&key.branch(), &state.base.branch)?
            .map(|pull| pull.id),
        link => link.as_ref().and_then(|link| link.id.clone()),
    };
    let mut conversation = Vec::new();
    let issue = state
        .ticket
        .issue
        .clone()
        .filter(|issue| !settings.is_out_of_reach(issue));
    for thread in issue
        .map(Thread::Issue)
        .into_iter()
        .chain(pull_request.clone().map(Thread::PullRequest))
    {
        conversation.extend(Posted::all_on(settings, thread)?);
    }
    if let Some(id) = pull_request {
        let summaries = settings.host.review_summaries(&id)?.into_iter();
        conversation.extend(summaries.map(|comment| Posted {
            thread: Thread::PullRequest(id.clone()),
            comment,
        }));
    }
    conversation.sort_by_key(|posted| (posted.comment.at, posted.comment.position));
    Ok(conversation)
}

/// Returns whether any command acted. If none did, the state is as it was.
pub fn take_commands(ticket: &mut OpenTicket, settings: &Settings, scope: Scope) -> Result<bool> {
    let nothing_to_judge = scope == Scope::Verdicts && ticket.state.inbox.shown.is_empty();
    if nothing_to_judge || settings.host.require_token().is_err() {
        return Ok(false);
    }
    let mut replies = Vec::new();
    for order in unanswered(&read_conversation(&ticket.state, &ticket.key, settings)?) {
        let Comment { id, author, .. } = &order.posted.comment;
        if scope.holds(&order.command) && !ticket.state.inbox.replies.contains_key(id) {
            let reply = obey(ticket, settings, &order)?;
            ticket.note(&format!(
                "Comment {id} by {}: {}",
                author.as_deref().unwrap_or("nobody"),
                reply.text
            ));
            replies.push((id.clone(), reply));
        }
    }
    // The refusals are recorded too, since what followed them could make them valid at the next reading.
    let acted = replies.iter().any(|(_, reply)| reply.acted);
    if acted {
        ticket.state.keep_replies(replies);
    }
    Ok(acted)
}

/// Carries out all of a command, or none of it.
pub fn obey(ticket: &mut OpenTicket, settings: &Settings, order: &Order) -> Result<CommandReply> {
    let before = ticket.draft();
    let done = attempt(ticket, settings, order)?;
    let acted = done.is_ok();
    if !acted {
        ticket.restore(before);
    }
    Ok(CommandReply {
        acted,
        text: redact(&done.unwrap_or_else(|why| format!("Nothing was done. {why}"))),
    })
}

fn attempt(
    ticket: &mut OpenTicket,
    settings: &Settings,
    Order { posted, command }: &Order,
) -> Result<Done> {
    let comment = &posted.comment;
    let by = comment.author.as_deref().unwrap_or_default();
    if by.is_empty()
        || !(posted.is_by_writer(settings)
            || answers_own_ticket(&ticket.state, settings, by, command)?)
    {
        return Ok(Err(match comment.position {
            Position::Tracker(_) => {
                "Only a member of the team can direct caf, and the tracker does not confirm that."
            }
            _ => "This needs write access to the repository, and the forge does not confirm that.",
        }
        .into()));
    }
    if comment.confidential {
        return Ok(Err(
            "An internal note is no command, since caf commits what it is told. Write a plain one."
                .into(),
        ));
    }
    if comment.edited {
        return Ok(Err(
            "An edited comment is no command. Write a new one.".into()
        ));
    }
    match command {
        Err(why) => Ok(Err(why.clone())),
        Ok(command) if command.is_verdict() && !ticket.state.takes_verdict() => Ok(Err(format!(
            "{} is {}, and not at the spec gate.",
            ticket.key,
            ticket.state.status()
        ))),
        Ok(SlashCommand::Answer(answers)) => answer(ticket, settings, answers, by, posted),
        Ok(SlashCommand::ApproveSpec) => {
            judge_shown_spec(ticket, &Act::Approve, by, comment.position)
        }
        Ok(SlashCommand::RejectSpec(notes)) => judge_shown_spec(
            ticket,
            &Act::Reject {
                notes: notes.clone(),
            },
            by,
            comment.position,
        ),
        Ok(SlashCommand::RetryPipeline(gate)) => {
            retry(ticket, settings, *gate, by, comment.position)
        }
        Ok(SlashCommand::FixReview(notes)) => fix_review(ticket, settings, notes, by),
        Ok(SlashCommand::FixCi) => fix_ci(ticket, settings, by),
        Ok(SlashCommand::Sync) => Ok(match merge_base_in(ticket, settings, by) {
            Ok(true) => Ok(ticket
                .state
                .history
                .last()
                .map(|merge| merge.reason.clone())
                .unwrap_or_default()),
            Ok(false) => Err(format!(
                "The branch already holds all of {}.",
                ticket.state.base.branch
            )),
            Err(error) => Err(refusal(&error)),
        }),
        Ok(SlashCommand::Accept(criteria, note)) => match evidence_item(&ticket.state) {
            Some(item) if !ticket.state.inbox.was_shown_before(&item, comment.position) => {
                Ok(Err(too_early("the latest validation")))
            }
            _ => Ok(take_acceptance(ticket, settings, criteria, note, by)
                .map_err(|error| refusal(&error))),
        },
    }
}

fn answers_own_ticket(
    state: &State,
    settings: &Settings,
    by: &str,
    command: &Result<SlashCommand, String>,
) -> Result<bool> {
    match (command, &state.ticket.issue) {
        (Ok(SlashCommand::Answer(_)), Some(issue)) if !issue.is_in_tracker() => {
            Ok(settings.forge_issues.issue(issue)?.author.as_deref() == Some(by))
        }
        _ => Ok(false),
    }
}

fn answer(
    ticket: &mut OpenTicket,
    settings: &Settings,
    answers: &[(Option<String>, String)],
    by: &str,
    posted: &Posted,
) -> Result<Done> {
    let (spec, mut answered) = (ticket.folder.requirements()?, Vec::new());
    let open: Vec<_> = spec
        .open_questions()
        .iter()
        .map(|question| question.id.as_str())
        .collect();
    let open = if open.is_empty() {
        "None is open.".to_owned()
    } else {
        format!("Open: {}.", open.join(", "))
    };
    for (id, text) in answers {
        let question = match (id, &spec.open_questions()[..]) {
            (Some(id), _) => spec
                .question(id)
                .ok_or_else(|| format!("The spec has no question {id}. {open}")),
            (None, [only]) if answers.len() == 1 => Ok(*only),
            (None, _) => Err(format!(
                "Say which question, as in /caf-answer Q-1: TEXT. {open}"
            )),
        };
        let id = match question {
            // Each new answer runs the planner, which someone without write access must not do at will.
            Ok(question) if question.answer.is_some() && !posted.is_by_writer(settings) => {
                return Ok(Err(format!(
                    "{} has an answer. Changing it needs write access.",
                    question.id
                )));
            }
            Ok(question)
                if ticket
                    .state
                    .inbox
                    .was_shown_before(&question_item(question), posted.comment.position) =>
            {
                &question.id
            }
            Ok(question) => return Ok(Err(too_early(&question.id))),
            Err(why) => return Ok(Err(why)),
        };
        if let Err(error) = take_act(
            ticket,
            &Act::Answer {
                id: id.clone(),
                text: text.clone(),
            },
            by,
        ) {
            return Ok(Err(refusal(&error)));
        }
        answered.push(id.as_str());
    }
    Ok(Ok(format!(
        "The answer to {} is in the spec.",
        answered.join(" and ")
    )))
}

fn judge_shown_spec(
    ticket: &mut OpenTicket,
    act: &Act,
    by: &str,
    comment: Position,
) -> Result<Done> {
    if !ticket
        .state
        .inbox
        .was_shown_before(&spec_item(&ticket.folder)?, comment)
    {
        return Ok(Err(too_early("the present spec")));
    }
    let approves = matches!(act, Act::Approve);
    let said = if approves {
        "The spec is approved."
    } else {
        "The spec goes back to the planner, with your notes."
    };
    Ok(take_act(ticket, act, by)
        .map(|_| said.to_owned())
        .map_err(|error| refusal(&error)))
}

fn retry(
    ticket: &mut OpenTicket,
    settings: &Settings,
    from: Option<Gate>,
    by: &str,
    comment: Position,
) -> Result<Done> {
    let key = ticket.key.clone();
    Ok(match (ticket.state.waiting_for(), ticket.state.status()) {
        (Some(wait), _) => Err(format!("{key} has not stopped: it is waiting for {wait}.")),
        (_, Status::Running) => Ok(format!("{key} had not stopped, so it goes on at no cost.")),
        _ if !ticket
            .state
            .inbox
            .was_shown_before(&ticket.state.decision_item(), comment) =>
        {
            Err(too_early("the latest result"))
        }
        _ => {
            let (now, stamp) = (ticket.observe_person()?, ticket.stamp(by));
            match ticket
                .state
                .resume(&now, from, Limits::of(&settings.config), stamp)
            {
                Resumed::Refused(why) => Err(format!(
                    "{why} Raise that setting on the base branch, or push a fix and comment /caf-retry-pipeline."
                )),
                Resumed::NotStopped if ticket.catch_up()?.is_none() => Err(format!(
                    "{key} is done. To run a gate again, name it: /caf-retry-pipeline validate."
                )),
                Resumed::Armed | Resumed::NotStopped => Ok(ticket.state.reason.clone()),
            }
        }
    })
}

fn fix_review(ticket: &mut OpenTicket, settings: &Settings, notes: &str, by: &str) -> Result<Done> {
    let is_in_round = ticket.state.status() == Status::Running && ticket.state.review_rounds > 0;
    let number = ticket
        .state
        .pull_request
        .as_ref()
        .and_then(|link| link.id.clone());
    let Some(number) = number.filter(|_| ticket.state.status() == Status::Done || is_in_round)
    else {
        return Ok(Err(format!(
            "That is for a finished pull request, and {} is {}. Comment again once it is; /caf-retry-pipeline resumes one that stopped.",
            ticket.key,
            ticket.state.status()
        )));
    };
    let requests = Requests::read(&ticket.state, settings, &number)?;
    let mut asked = requests.with_notes(by, notes);
    asked.retain(|(_, text)| !ticket.state.has_open_note(text));
    if asked.is_empty() {
        return Ok(Err("There are no new notes, and no unresolved review comments by people with write access.".into()));
    }
    let (now, stamp) = (ticket.observe_person()?, ticket.stamp(by));
    if let Resumed::Refused(why) =
        ticket
            .state
            .send_back(&now, &asked, None, Limits::of(&settings.config), stamp)
    {
        return Ok(Err(format!(
            "{why} Raise that setting on the base branch, or push the change yourself."
        )));
    }
    ticket.state.mark_reviews_passed_on(requests.last_review);
    Ok(Ok(format!(
        "{} Unresolved review comments passed on: {}.",
        ticket.state.reason,
        requests.count()
    )))
}

/// What a command can be about, once the ticket is published as it stands.
pub fn items_on_show(state: &State, folder: &TaskFolder) -> Result<Vec<String>> {
    let mut items = vec![state.decision_item()];
    items.extend(evidence_item(state));
    if state.takes_verdict() {
        items.push(spec_item(folder)?);
        items.extend(folder.requirements()?.questions.iter().map(question_item));
    }
    Ok(items)
}

fn evidence_item(state: &State) -> Option<String> {
    state
        .work
        .evidence
        .as_ref()
        .map(|evidence| format!("evidence {:.12}", evidence.commit))
}

fn spec_item(folder: &TaskFolder) -> Result<String> {
    Ok(format!("spec {}", folder.observe()?.revision.spec))
}

fn question_item(question: &Question) -> String {
    format!("{} {}", question.id, git::digest(&question.text))
}

fn too_early(what: &str) -> String {
    format!("This was written before {what} was published. If it still holds, comment again.")
}

fn refusal(error: &anyhow::Error) -> String {
    let hint = hint_for_comment(error).map(|hint| format!("; {hint}"));
    format!("{error}{}.", hint.unwrap_or_default())
}
