//! `approve`, `reject` and `answer`: a person's word, written into the spec for the gate to read.

use anyhow::Result;

use crate::sys::context::Context;
use crate::sys::error::{hinted, hinted_for_terminal};
use crate::sys::files;
use crate::sys::process::redact;
use crate::sys::text::list;
use crate::tickets::opening::existing::existing;
use crate::tickets::opening::lookup::named_key;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::opening::recovery::take_over;
use crate::tickets::opening::sync::Fetch;
use crate::tickets::pipeline::{GivenAnswer, Step};
use crate::tickets::spec::{self, REQUIREMENTS, Requirements, SpecStatus};
use crate::tickets::summary::{Reply, Signal, reply_of};

pub enum Act {
    Approve,
    Reject { notes: String },
    Answer { id: String, text: String },
}

pub fn give(context: &Context, key: Option<&str>, act: &Act) -> Result<Reply> {
    let _lock = take_over(context)?;
    let (mut ticket, settings) = existing(context, &named_key(context, key)?, Fetch::IfUnknown)?;
    ticket.catch_up()?;
    let person = ticket.person();
    let what = take_act(&mut ticket, act, &person)?;
    ticket.save(what)?;
    reply_of(&ticket, &settings, Signal::Fine)
}

/// Returns a subject for the commit.
pub fn take_act(ticket: &mut OpenTicket, act: &Act, by: &str) -> Result<&'static str> {
    let key = ticket.key.clone();
    if !ticket.state.takes_verdict() {
        let message = format!(
            "{key} is {}, and not at the spec gate",
            ticket.state.status()
        );
        return Err(hinted_for_terminal(
            message,
            format!("`caf status {key}` says what it needs"),
        ));
    }
    let no_spec = || {
        hinted_for_terminal(
            format!("{key} has no {REQUIREMENTS} yet"),
            format!("`caf resume {key}` runs the planner again"),
        )
    };
    ticket.observe_person()?;
    let text = ticket.folder.read(REQUIREMENTS)?.ok_or_else(no_spec)?;
    let spec = Requirements::parse(&text);
    let (edited, what, reason) = match act {
        Act::Approve => {
            if let Some(open) = spec.open_questions().first() {
                let message = format!(
                    "{key} cannot be approved while {} is BLOCKING and has no answer",
                    open.id
                );
                return Err(hinted_for_terminal(
                    message,
                    format!("`caf answer {key} {} \"…\"`", open.id),
                ));
            }
            (
                spec::with_status(&text, SpecStatus::Approved),
                "approve the spec",
                "The spec was approved".to_owned(),
            )
        }
        Act::Reject { notes } if notes.trim().is_empty() => {
            return Err(hinted_for_terminal(
                "a rejection needs notes for the planner",
                format!("`caf reject {key} -m \"…\"`"),
            ));
        }
        Act::Reject { notes } => (
            spec::with_rejection(&text, &redact(notes)),
            "reject the spec",
            "The spec was rejected".to_owned(),
        ),
        Act::Answer { id, text: answer } => {
            let (edited, id) = answered(&text, &spec, id, &redact(answer))?;
            let text = Requirements::parse(&edited)
                .question(&id)
                .and_then(|asked| asked.answer.clone());
            ticket.state.keep_answer(
                id.clone(),
                GivenAnswer {
                    by: by.to_owned(),
                    text: text.unwrap_or_default(),
                },
            );
            (edited, "answer a question", format!("{id} was answered"))
        }
    };
    ticket.folder.write(
        REQUIREMENTS,
        files::decode("the spec with these words", edited.as_bytes())?,
    );
    let (now, stamp) = (ticket.folder.observe()?, ticket.stamp(by));
    if now != ticket.state.seen || ticket.state.next() != Some(Step::Gate) {
        ticket.state.take_verdict(&now, &reason, stamp);
    }
    Ok(what)
}

/// The spec's text with the answer, and the question's id as the spec has it.
fn answered(text: &str, spec: &Requirements, id: &str, answer: &str) -> Result<(String, String)> {
    let ids: Vec<_> = spec.questions.iter().map(|question| &question.id).collect();
    let asked = if ids.is_empty() {
        "it asks none".to_owned()
    } else {
        format!("it asks {}", list(&ids))
    };
    let unknown = || hinted(format!("the spec has no question {id:?}"), &asked);
    let question = spec.question(id).ok_or_else(unknown)?;
    let edited = spec::with_answer(text, id, answer).ok_or_else(unknown)?;
    if Requirements::parse(&edited)
        .question(id)
        .is_none_or(|question| question.answer.is_none())
    {
        return Err(hinted(
            format!("{answer:?} does not count as an answer"),
            "say what was decided",
        ));
    }
    Ok((edited, question.id.clone()))
}
