//! Acting on the commands that people left on the ticket and its pull request.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::commands::session::Session;
use crate::commands::verdict::Act;
use crate::error::hint_of;
use crate::forge::{Comment, ReviewComment};
use crate::git;
use crate::pipeline::{CommandReply, Gate, Resumed, Status};
use crate::process::redact;
use crate::spec::{Question, SlashCommand};

/// A comment, and the number of the issue or pull request that it is on.
pub struct Posted {
    pub thread: u64,
    pub comment: Comment,
}

pub struct Order<'a> {
    pub posted: &'a Posted,
    command: Result<SlashCommand, String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// What the spec gate reads.
    Verdicts,
    All,
}

/// What a command did, or why it did nothing.
type Done = Result<String, String>;

pub fn reply_mark(comment: u64) -> String {
    format!("reply-{comment}")
}

/// The commands that have no reply on the forge, oldest first.
pub fn unanswered(conversation: &[Posted]) -> impl Iterator<Item = Order<'_>> {
    let marks: BTreeSet<_> = conversation.iter().filter_map(|posted| posted.comment.mark.as_deref()).collect();
    conversation.iter().filter_map(move |posted| {
        let Comment { id, by_bot, mark, body, .. } = &posted.comment;
        let command = SlashCommand::parse(body).filter(|_| !by_bot && mark.is_none())?;
        (!marks.contains(reply_mark(*id).as_str())).then_some(Order { posted, command })
    })
}

impl Session<'_> {
    /// Every comment on the ticket's issue and pull request, oldest first.
    pub fn conversation(&self) -> Result<Vec<Posted>> {
        let pull_request = match &self.state.pull_request {
            // The Orchestrator server published its stops, and noted no pull request.
            None if self.state.stop().is_some_and(|stop| stop.published) => {
                self.forge().pull_request(&self.key.branch())?.map(|pull| pull.number)
            }
            link => link.as_ref().and_then(|link| link.number),
        };
        let mut conversation = Vec::new();
        for thread in self.state.ticket.issue.into_iter().chain(pull_request) {
            conversation.extend(self.forge().comments(thread)?.into_iter().map(|comment| Posted { thread, comment }));
        }
        conversation.sort_by_key(|posted| posted.comment.id);
        Ok(conversation)
    }

    /// Returns whether any command acted. If none did, the state is as it was.
    pub fn take_commands(&mut self, scope: Scope) -> Result<bool> {
        let nothing_to_judge = scope == Scope::Verdicts && self.state.inbox.shown.is_empty();
        if nothing_to_judge || self.forge().require_token().is_err() {
            return Ok(false);
        }
        let mut replies = Vec::new();
        for order in unanswered(&self.conversation()?) {
            let in_scope = scope == Scope::All || order.command.as_ref().is_ok_and(SlashCommand::is_verdict);
            let Comment { id, author, .. } = &order.posted.comment;
            if in_scope && !self.state.inbox.replies.contains_key(id) {
                let reply = self.obey(&order)?;
                self.note(&format!("Comment {id} by {}: {}", author.as_deref().unwrap_or("nobody"), reply.text));
                replies.push((*id, reply));
            }
        }
        // The refusals are recorded too, since what followed them could make them valid at the next reading.
        let acted = replies.iter().any(|(_, reply)| reply.acted);
        if acted {
            self.state.inbox.replies.extend(replies);
        }
        Ok(acted)
    }

    /// Carries out all of a command, or none of it.
    pub fn obey(&mut self, order: &Order) -> Result<CommandReply> {
        let before = self.draft();
        let done = self.attempt(order)?;
        let acted = done.is_ok();
        if !acted {
            self.restore(before);
        }
        Ok(CommandReply { acted, text: redact(&done.unwrap_or_else(|why| format!("Nothing was done. {why}"))) })
    }

    fn attempt(&mut self, Order { posted, command }: &Order) -> Result<Done> {
        let comment = &posted.comment;
        let by = comment.author.as_deref().unwrap_or_default();
        if by.is_empty() || !(self.forge().can_write(by) || self.answers_own_ticket(by, command)?) {
            return Ok(Err("This needs write access to the repository, and the forge does not confirm that.".into()));
        }
        if comment.edited {
            return Ok(Err("An edited comment is no command. Write a new one.".into()));
        }
        match command {
            Err(why) => Ok(Err(why.clone())),
            Ok(command) if command.is_verdict() && !self.state.takes_verdict() => {
                Ok(Err(format!("{} is {}, and not at the spec gate.", self.key, self.state.status())))
            }
            Ok(SlashCommand::Answer(answers)) => self.answer(answers, by, comment.id),
            Ok(SlashCommand::ApproveSpec) => self.judge_shown_spec(&Act::Approve, by, comment.id),
            Ok(SlashCommand::RejectSpec(notes)) => {
                self.judge_shown_spec(&Act::Reject { notes: notes.clone() }, by, comment.id)
            }
            Ok(SlashCommand::RetryPipeline(gate)) => self.retry(*gate, by, comment.id),
            Ok(SlashCommand::FixReview(notes)) => self.fix_review(notes, by, comment.id),
        }
    }

    fn answers_own_ticket(&self, by: &str, command: &Result<SlashCommand, String>) -> Result<bool> {
        match (command, self.state.ticket.issue) {
            (Ok(SlashCommand::Answer(_)), Some(issue)) => Ok(self.forge().issue(issue)?.author.as_deref() == Some(by)),
            _ => Ok(false),
        }
    }

    fn answer(&mut self, answers: &[(Option<String>, String)], by: &str, comment: u64) -> Result<Done> {
        let (spec, mut answered) = (self.requirements()?, Vec::new());
        let open: Vec<_> = spec.open_questions().iter().map(|question| question.id.as_str()).collect();
        let open = if open.is_empty() { "None is open.".to_owned() } else { format!("Open: {}.", open.join(", ")) };
        for (id, text) in answers {
            let question = match (id, &spec.open_questions()[..]) {
                (Some(id), _) => spec.question(id).ok_or_else(|| format!("The spec has no question {id}. {open}")),
                (None, [only]) if answers.len() == 1 => Ok(*only),
                (None, _) => Err(format!("Say which question, as in /caf-answer Q-1: TEXT. {open}")),
            };
            let id = match question {
                // Each new answer runs the planner, which someone without write access must not do at will.
                Ok(question) if question.answer.is_some() && !self.forge().can_write(by) => {
                    return Ok(Err(format!("{} has an answer. Changing it needs write access.", question.id)));
                }
                Ok(question) if self.state.inbox.was_shown_before(&question_item(question), comment) => &question.id,
                Ok(question) => return Ok(Err(too_early(&question.id))),
                Err(why) => return Ok(Err(why)),
            };
            if let Err(error) = self.take_act(&Act::Answer { id: id.clone(), text: text.clone() }, by) {
                return Ok(Err(refusal(&error)));
            }
            answered.push(id.as_str());
        }
        Ok(Ok(format!("The answer to {} is in the spec.", answered.join(" and "))))
    }

    fn judge_shown_spec(&mut self, act: &Act, by: &str, comment: u64) -> Result<Done> {
        if !self.state.inbox.was_shown_before(&self.spec_item()?, comment) {
            return Ok(Err(too_early("the present spec")));
        }
        let approves = matches!(act, Act::Approve);
        let said =
            if approves { "The spec is approved." } else { "The spec goes back to the planner, with your notes." };
        Ok(self.take_act(act, by).map(|_| said.to_owned()).map_err(|error| refusal(&error)))
    }

    fn retry(&mut self, from: Option<Gate>, by: &str, comment: u64) -> Result<Done> {
        let key = self.key.clone();
        Ok(match (self.state.waiting_for(), self.state.status()) {
            (Some(wait), _) => Err(format!("{key} has not stopped: it is waiting for {wait}.")),
            (_, Status::Running) => Ok(format!("{key} had not stopped, so it goes on at no cost.")),
            _ if !self.state.inbox.was_shown_before(&self.state.decision_item(), comment) => {
                Err(too_early("the latest result"))
            }
            _ => {
                let (now, stamp) = (self.observe_person()?, self.stamp(by));
                match self.state.resume(&now, from, self.limits(), stamp) {
                    Resumed::Refused(why) => Err(format!(
                        "{why} Raise that setting on the base branch, or push a fix and comment /caf-retry-pipeline."
                    )),
                    Resumed::NotStopped if self.catch_up()?.is_none() => {
                        Err(format!("{key} is done. To run a gate again, name it: /caf-retry-pipeline validate."))
                    }
                    Resumed::Armed | Resumed::NotStopped => Ok(self.state.reason.clone()),
                }
            }
        })
    }

    fn fix_review(&mut self, notes: &str, by: &str, comment: u64) -> Result<Done> {
        let number = self.state.pull_request.as_ref().and_then(|link| link.number);
        let Some(number) = number.filter(|_| self.state.status() == Status::Done) else {
            return Ok(Err(format!(
                "That is for a finished pull request, and {} is {}. /caf-retry-pipeline resumes one that stopped.",
                self.key,
                self.state.status()
            )));
        };
        let mut remarks = self.forge().unresolved_review_comments(number)?;
        // Anyone can comment on a public pull request, and the implementer would do as it is told.
        remarks.retain(|remark| remark.author.as_ref().is_some_and(|author| self.forge().can_write(author)));
        if notes.is_empty() && remarks.is_empty() {
            return Ok(
                Err("There are no notes, and no unresolved review comments by people with write access.".into()),
            );
        }
        let resumed = self.retry(Some(Gate::Implementation), by, comment)?;
        let listed: String = remarks.iter().map(list_item).collect();
        self.state.work.review_notes = Some(redact(format!("{notes}\n\n{listed}").trim()));
        Ok(resumed.map(|reason| format!("{reason} Unresolved review comments passed on: {}.", remarks.len())))
    }

    /// What a command can be about, once the ticket is published as it stands.
    pub fn items_on_show(&self) -> Result<Vec<String>> {
        let mut items = vec![self.state.decision_item()];
        if self.state.takes_verdict() {
            items.push(self.spec_item()?);
            items.extend(self.requirements()?.questions.iter().map(question_item));
        }
        Ok(items)
    }

    fn spec_item(&self) -> Result<String> {
        Ok(format!("spec {}", self.observe()?.revision.spec))
    }
}

fn question_item(question: &Question) -> String {
    format!("{} {}", question.id, git::digest(&question.text))
}

fn list_item(ReviewComment { path, line, body, .. }: &ReviewComment) -> String {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("- {path}{line}: {}\n", body.trim().replace('\n', "\n  "))
}

fn too_early(what: &str) -> String {
    format!("This was written before {what} was published. If it still holds, comment again.")
}

/// A hint that names a command for the terminal is left out.
fn refusal(error: &anyhow::Error) -> String {
    let hint = hint_of(error).filter(|hint| !hint.contains("`caf ")).map(|hint| format!("; {hint}"));
    format!("{error}{}.", hint.unwrap_or_default())
}
