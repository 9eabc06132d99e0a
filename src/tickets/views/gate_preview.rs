//! `gate --dry-run`: how the spec in the work tree is read, and what the gate would decide. It writes nothing.

use anyhow::Result;

use crate::judge::{self, Criterion, CriterionResult, Expectation, OutputCheck, Proof};
use crate::sys::context::Context;
use crate::sys::progress::plain;
use crate::sys::sandbox::Environment;
use crate::tickets::opening::lookup::{find_ticket, named_key, task_file, unknown_ticket};
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Limits;
use crate::tickets::pipeline::{
    Base, Key, Observed, Route, SpecReading, State, Ticket, Verdict, Wait,
};
use crate::tickets::remote::settings::Settings;
use crate::tickets::report;
use crate::tickets::spec::{REQUIREMENTS, Requirements};
use crate::tickets::steps::gate::{spec_reading, spec_warnings};
use crate::tickets::steps::verifiers;
use crate::tickets::store::{SPEC_FILES, TaskFolder};
use crate::tickets::summary::{Reply, Signal, Summary};

pub fn preview_gate(context: &Context, key: Option<&str>) -> Result<Reply> {
    let key = named_key(context, key)?;
    let (mut ticket, settings) = open(context, &key)?;
    let (spec, reading) = (
        ticket.folder.requirements()?,
        spec_reading(&ticket.state, &ticket.folder, &settings)?,
    );
    let (limits, stamp) = (Limits::of(&settings.config), ticket.stamp("caf"));

    let route = ticket.state.judge_spec(reading.clone(), limits, stamp);

    let (config, state) = (&settings.config, &ticket.state);
    let environment = Environment::for_commands(config);
    let explain = |proof: &Proof| {
        (
            read_as(proof),
            judge::preview(config, &context.repo, &environment, proof),
        )
    };
    let proofs: Vec<Vec<_>> = spec
        .criteria
        .iter()
        .map(|row| row.proofs.iter().map(explain).collect())
        .collect();

    let again = format!("then run `caf gate {key} --dry-run` again.");
    let (signal, would, next_step) = match (route, state.waiting_for()) {
        (Some(Route::Proceed), _) => (
            Signal::Fine,
            "pass it",
            format!("Run `caf run {key}` to go on."),
        ),
        (Some(Route::Rework), _) => (
            Signal::Back,
            "send it to the planner",
            format!("Correct the spec, {again}"),
        ),
        (Some(_), _) => (
            Signal::Refused,
            "stop for a person",
            format!("Correct the spec, {again}"),
        ),
        (None, Some(Wait::Clarify)) => (
            Signal::ByStatus,
            "wait",
            format!("Write each answer after `Answer:`, {again}"),
        ),
        (None, Some(Wait::SpecApproval)) => (
            Signal::ByStatus,
            "wait",
            format!("Run `caf run {key}`, and then `caf approve {key}`."),
        ),
        (None, None) => (
            Signal::Fine,
            "send it to the planner",
            format!("Run `caf run {key}` to go on."),
        ),
    };
    let why = match (route, reading) {
        (Some(Route::Proceed), _) => String::new(),
        (Some(Route::Rework), SpecReading::Verdict(Verdict { reason, .. })) => format!(
            "{}; rework {} of {} would follow.",
            reason.trim_end_matches('.'),
            state.work.reworks.spec,
            limits.spec_reworks
        ),
        _ => state.reason.clone(),
    };
    let reason = format!("The gate would {would}. {why}")
        .trim_end()
        .to_owned();
    let mut summary = Summary::without_pipeline(&key, reason, &results(&spec, &proofs));
    (summary.outcome, summary.waiting_for) = (state.outcome, state.waiting_for());
    if route == Some(Route::Proceed) {
        summary.warnings = spec_warnings(&ticket, &settings, &spec)?;
    }
    let printed = Some(listing(&key, &spec, &proofs));
    Ok(Reply {
        summary,
        signal,
        next_step: Some(next_step),
        printed,
        lists_criteria: true,
        ..Reply::default()
    })
}

/// For each of a criterion's proofs: how it was read, and whether it can run.
type Proofs = Vec<(String, String)>;

const NO_PROOF: &str = "no proof: add `Verify: …`, or it stays UNVERIFIED";

fn results(spec: &Requirements, proofs: &[Proofs]) -> Vec<CriterionResult> {
    let mut results = report::not_run(spec, "");
    for ((result, criterion), proofs) in results.iter_mut().zip(&spec.criteria).zip(proofs) {
        let each: Vec<_> = proofs
            .iter()
            .map(|(read, preview)| format!("{read}: {preview}"))
            .collect();
        let said = if each.is_empty() {
            NO_PROOF.to_owned()
        } else {
            each.join("; ")
        };
        result.reason = plain(&format!("line {}: {said}", criterion.line));
    }
    results
}

fn listing(key: &Key, spec: &Requirements, proofs: &[Proofs]) -> String {
    let criterion = |(Criterion { id, line, text, .. }, proofs): (&Criterion, &Proofs)| {
        let each = proofs
            .iter()
            .map(|(read, preview)| format!("    {}\n      {}\n", plain(read), plain(preview)));
        let each = if proofs.is_empty() {
            format!("    {NO_PROOF}\n")
        } else {
            each.collect()
        };
        format!("  line {line}: {id}: {}\n{each}", plain(text))
    };
    let questions = spec
        .questions
        .iter()
        .filter(|question| question.answer.is_none())
        .map(|question| {
            let kind = if question.blocking {
                "BLOCKING"
            } else {
                "not blocking"
            };
            format!(
                "  line {}: {} ({kind}): {}\n",
                question.line,
                question.id,
                plain(&question.text)
            )
        });
    let sections: [(_, String); 3] = [
        (
            "Criteria",
            spec.criteria.iter().zip(proofs).map(criterion).collect(),
        ),
        ("Open questions", questions.collect()),
        (
            "Problems",
            spec.problems
                .iter()
                .map(|problem| format!("  {}\n", plain(&problem.to_string())))
                .collect(),
        ),
    ];
    let sections = sections.iter().filter(|(_, lines)| !lines.is_empty());
    let sections: String = sections
        .map(|(heading, lines)| format!("\n{heading}\n{lines}"))
        .collect();
    format!(
        "{} (Status: {})\n{sections}",
        key.file(REQUIREMENTS),
        spec.status
    )
}

fn read_as(proof: &Proof) -> String {
    match proof {
        Proof::Test(None) => "an automated test, not named".to_owned(),
        Proof::Test(Some(test)) => match &test.name {
            Some(name) => format!("the test `{name}` in `{}`", test.path),
            None => format!("the tests in `{}`", test.path),
        },
        Proof::Command { line, expect } => {
            format!("the command `{line}`, expecting {}", expected(expect))
        }
        Proof::Manual(steps) => format!("a manual check, \"{steps}\""),
        Proof::Prose(text) => format!("prose, \"{text}\""),
    }
}

fn expected(expect: &Expectation) -> String {
    let output = expect.output.iter().map(|check| match check {
        OutputCheck::Contains(text) => format!("output that contains `{text}`"),
        OutputCheck::Matches(pattern) => format!("output that matches /{pattern}/"),
        OutputCheck::Equals(text) => format!("the output `{text}`"),
        OutputCheck::Empty => "no output".to_owned(),
    });
    let prose = expect
        .prose
        .iter()
        .map(|prose| format!("\"{prose}\" (which caf cannot check, so it cannot PASS)"));
    let exit = format!("exit {}", expect.exit.unwrap_or(0));
    [exit]
        .into_iter()
        .chain(output)
        .chain(prose)
        .collect::<Vec<_>>()
        .join(" and ")
}

/// The ticket with the work tree's spec in it. It is never saved.
fn open<'a>(context: &'a Context, key: &Key) -> Result<(OpenTicket<'a>, Settings)> {
    let found = find_ticket(context, key)?;
    if found.is_none() && task_file(context, key, REQUIREMENTS)?.is_none() {
        return Err(unknown_ticket(context, key));
    }
    let mut folder = TaskFolder::at(
        &context.repo,
        key,
        found.as_ref().map_or(context.repo.head()?, |found| found.0),
    )?;
    for name in SPEC_FILES {
        folder.write(name, task_file(context, key, name)?);
    }
    let answers = verifiers::answers(&folder.requirements()?);
    let unstarted = || {
        State::new(
            Ticket::titled(key.clone(), String::new()),
            Base::default(),
            Observed::default(),
        )
    };
    let state = found.map_or_else(
        || unstarted().adopted(answers, false),
        |(_, state)| state.at_spec_gate(),
    );
    let (mut ticket, settings) =
        OpenTicket::new(context, Settings::of_work_tree(context)?, folder, state)?;
    ticket.observe_person()?;
    Ok((ticket, settings))
}
