//! `approve`, `reject` and `answer`: a person's word, written into the spec for the gate to read.

use anyhow::Result;

use super::context::Context;
use super::opening::locate::Fetch;
use super::session::Session;
use super::summary::{Reply, Signal};
use crate::error::hinted;
use crate::files;
use crate::pipeline::Step;
use crate::process::redact;
use crate::spec::{self, REQUIREMENTS, Requirements, SpecStatus};
use crate::text::list;

pub enum Act {
    Approve,
    Reject { notes: String },
    Answer { id: String, text: String },
}

pub fn give(context: &Context, key: Option<&str>, act: &Act) -> Result<Reply> {
    let _lock = context.take_over()?;
    let mut session = context.existing(&context.key(key)?, Fetch::IfUnknown)?;
    session.catch_up()?;
    let what = session.take_act(act, &session.person())?;
    session.save(what)?;
    session.reply(Signal::Fine)
}

impl Session<'_> {
    /// Returns a subject for the commit.
    pub fn take_act(&mut self, act: &Act, by: &str) -> Result<&'static str> {
        let key = self.key.clone();
        if !self.state.takes_verdict() {
            let message = format!("{key} is {}, and not at the spec gate", self.state.status());
            return Err(hinted(message, format!("`caf status {key}` says what it needs")));
        }
        let no_spec =
            || hinted(format!("{key} has no {REQUIREMENTS} yet"), format!("`caf resume {key}` runs the planner again"));
        self.observe_person()?;
        let text = self.read(REQUIREMENTS)?.ok_or_else(no_spec)?;
        let spec = Requirements::parse(&text);
        let (edited, what, reason) = match act {
            Act::Approve => {
                if let Some(open) = spec.open_questions().first() {
                    let message = format!("{key} cannot be approved while {} is BLOCKING and has no answer", open.id);
                    return Err(hinted(message, format!("`caf answer {key} {} \"…\"`", open.id)));
                }
                (spec::with_status(&text, SpecStatus::Approved), "approve the spec", "The spec was approved".to_owned())
            }
            Act::Reject { notes } if notes.trim().is_empty() => {
                return Err(hinted("a rejection needs notes for the planner", format!("`caf reject {key} -m \"…\"`")));
            }
            Act::Reject { notes } => {
                (spec::with_rejection(&text, &redact(notes)), "reject the spec", "The spec was rejected".to_owned())
            }
            Act::Answer { id, text: answer } => {
                let (edited, id) = answered(&text, &spec, id, &redact(answer))?;
                (edited, "answer a question", format!("{id} was answered"))
            }
        };
        self.write(REQUIREMENTS, files::decode("the spec with these words", edited.as_bytes())?);
        let (now, stamp) = (self.observe()?, self.stamp(by));
        if now != self.state.seen || self.state.next() != Some(Step::Gate) {
            self.state.take_verdict(&now, &reason, stamp);
        }
        Ok(what)
    }
}

/// The spec's text with the answer, and the question's id as the spec has it.
fn answered(text: &str, spec: &Requirements, id: &str, answer: &str) -> Result<(String, String)> {
    let ids: Vec<_> = spec.questions.iter().map(|question| &question.id).collect();
    let asked = if ids.is_empty() { "it asks none".to_owned() } else { format!("it asks {}", list(&ids)) };
    let unknown = || hinted(format!("the spec has no question {id:?}"), &asked);
    let question = spec.question(id).ok_or_else(unknown)?;
    let edited = spec::with_answer(text, id, answer).ok_or_else(unknown)?;
    if Requirements::parse(&edited).question(id).is_none_or(|question| question.answer.is_none()) {
        return Err(hinted(format!("{answer:?} does not count as an answer"), "say what was decided"));
    }
    Ok((edited, question.id.clone()))
}
