//! `accept`: a person's word for a criterion that caf could not prove.

use anyhow::Result;

use crate::judge::CriterionStatus;
use crate::sys::context::Context;
use crate::sys::error::{hinted, hinted_for_terminal};
use crate::sys::process::{redact, variable};
use crate::sys::text::{list, shorten};
use crate::tickets::opening::existing::existing;
use crate::tickets::opening::lookup::named_key;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::opening::recovery::take_over;
use crate::tickets::opening::sync::Fetch;
use crate::tickets::pipeline::Acceptance;
use crate::tickets::pipeline::Limits;
use crate::tickets::remote::settings::Settings;
use crate::tickets::spec::is_same_criterion;
use crate::tickets::summary::{Reply, Signal, reply_of};

const NOTE_CHARS: usize = 500;

pub fn accept(
    context: &Context,
    key: Option<&str>,
    criteria: &[String],
    note: &str,
) -> Result<Reply> {
    if variable("CAF_ROLE").is_some() {
        return Err(hinted(
            "an agent cannot accept a criterion",
            "say in your report what a person should check",
        ));
    }
    let _lock = take_over(context)?;
    let (mut ticket, settings) = existing(context, &named_key(context, key)?, Fetch::IfUnknown)?;
    ticket.catch_up()?;
    let person = ticket.person();
    let said = take_acceptance(&mut ticket, &settings, criteria, note, &person)?;
    ticket.save("accept a criterion")?;
    ticket.note(&said);
    reply_of(&ticket, &settings, Signal::Fine)
}

/// Returns what came of it, as a sentence.
pub fn take_acceptance(
    ticket: &mut OpenTicket,
    settings: &Settings,
    criteria: &[String],
    note: &str,
    by: &str,
) -> Result<String> {
    let (key, on) = (ticket.key.clone(), ticket.folder.observe()?.revision);
    let evidence = ticket.state.evidence(&on).ok_or_else(|| {
        let message =
            format!("{key} has not been validated on its present spec and code, so there is nothing to accept");
        hinted_for_terminal(message, format!("`caf status {key}` says what it needs"))
    })?;
    let rows = &evidence.validation.criteria;
    let unverified = Vec::from_iter(
        evidence
            .validation
            .with_status(CriterionStatus::Unverified)
            .map(|row| row.id.clone()),
    );
    let hint = if unverified.is_empty() {
        "none is UNVERIFIED".into()
    } else {
        format!("UNVERIFIED are {}", list(&unverified))
    };
    let id_of = |typed: &String| match rows.iter().find(|row| is_same_criterion(&row.id, typed)) {
        Some(row) if row.status == CriterionStatus::Unverified => Ok(row.id.clone()),
        Some(row) => Err(hinted(
            format!(
                "{} is {}, and only what caf could not run can be accepted",
                row.id, row.status
            ),
            &hint,
        )),
        None => Err(hinted(
            format!("the spec has no criterion {typed:?}"),
            &hint,
        )),
    };
    let ids = criteria.iter().map(id_of).collect::<Result<Vec<_>>>()?;
    let note = shorten(&redact(note.trim()), NOTE_CHARS);
    let acceptance = Acceptance {
        by: by.to_owned(),
        note,
        commit: evidence.commit.clone(),
        on,
    };
    let stamp = ticket.stamp(by);
    ticket
        .state
        .accept(&ids, &acceptance, Limits::of(&settings.config), stamp);
    let open = Vec::from_iter(
        unverified
            .iter()
            .filter(|id| ticket.state.acceptance(id, &acceptance.on).is_none()),
    );
    let rest = if open.is_empty() {
        String::new()
    } else {
        format!(" Not accepted yet: {}.", list(&open))
    };
    Ok(format!(
        "Accepted at commit {:.12}: {}.{rest}",
        acceptance.commit,
        list(&ids)
    ))
}
