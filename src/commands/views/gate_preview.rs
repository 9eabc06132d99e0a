//! `gate --dry-run`: how the spec in the work tree is read, and what the gate would decide. It writes nothing.

use anyhow::Result;

use crate::commands::context::Context;
use crate::commands::session::{SPEC_FILES, Session};
use crate::commands::standalone::task_file;
use crate::commands::summary::{Reply, Signal, Summary};
use crate::judge::{Criterion, CriterionResult, Expectation, OutputCheck, Proof};
use crate::pipeline::{Base, Key, Observed, Phase, Route, State, Step, Ticket, Wait, verifiers};
use crate::progress::plain;
use crate::sandbox::Confinement;
use crate::spec::{REQUIREMENTS, Requirements};
use crate::{judge, report};

pub fn preview_gate(context: &Context, key: Option<&str>) -> Result<Reply> {
    let key = context.key(key)?;
    let mut session = open(context, &key)?;
    let (spec, reading) = (session.requirements()?, session.read_spec()?);
    let (limits, stamp) = (session.limits(), session.stamp("caf"));
    session.state.phase = Phase::Running { next: Step::Gate };
    let route = session.state.judge_spec(reading, limits, stamp);

    let (config, root, state) = (session.config(), context.repo.root(), &session.state);
    let confinement = Confinement::for_commands(config, root)?;
    let explain = |proof: &Proof| (read_as(proof), judge::preview(config, root, &confinement, proof));
    let proofs: Vec<Vec<_>> = spec.criteria.iter().map(|row| row.proofs.iter().map(explain).collect()).collect();

    let again = format!("then run `caf gate {key} --dry-run` again.");
    let (signal, would, way_on) = match (route, state.waiting_for()) {
        (Some(Route::Proceed), _) => (Signal::Fine, "pass it", format!("Run `caf run {key}` to go on.")),
        (Some(Route::Rework), _) => (Signal::Back, "send it to the planner", format!("Correct the spec, {again}")),
        (Some(_), _) => (Signal::Refused, "stop for a person", format!("Correct the spec, {again}")),
        (None, Some(Wait::Clarify)) => {
            (Signal::Standing, "wait", format!("Write each answer after `Answer:`, {again}"))
        }
        (None, Some(Wait::SpecApproval)) => {
            (Signal::Standing, "wait", format!("Run `caf run {key}`, and then `caf approve {key}`."))
        }
        (None, None) => (Signal::Fine, "send it to the planner", format!("Run `caf run {key}` to go on.")),
    };
    let why = if route == Some(Route::Proceed) { "" } else { &state.reason.replace(" follows.", " would follow.") };
    let reason = format!("The gate would {would}. {why}").trim_end().to_owned();
    let mut summary = Summary::without_pipeline(&key, reason, &results(&spec, &proofs));
    (summary.outcome, summary.waiting_for) = (state.outcome, state.waiting_for());
    if route == Some(Route::Proceed) {
        summary.warnings = session.spec_warnings(&spec)?;
    }
    let printed = Some(listing(&key, &spec, &proofs));
    Ok(Reply { summary, signal, way_on: Some(way_on), printed, lists_criteria: true, ..Reply::default() })
}

/// A session that is never saved, with the work tree's spec in it.
fn open<'a>(context: &'a Context, key: &Key) -> Result<Session<'a>> {
    let (found, has_spec) = (context.find(key)?, task_file(context, key, REQUIREMENTS)?.is_some());
    let is_hand_written = found.is_none();
    let (tip, state) = match found {
        Some(found) => found,
        None if has_spec => (context.repo.head()?, unstarted(key)),
        None => return Err(context.unknown_ticket(key)),
    };
    let mut session = Session::new(context, context.settings_of_work_tree()?, tip, state)?;
    for name in SPEC_FILES {
        session.write(name, task_file(context, key, name)?);
    }
    if is_hand_written {
        session.state.work.seen_answers = verifiers::answers(&session.requirements()?);
    }
    session.observe_person()?;
    Ok(session)
}

fn unstarted(key: &Key) -> State {
    let ticket =
        Ticket { key: key.clone(), title: String::new(), body: String::new(), labels: Vec::new(), issue: None };
    State::new(ticket, Base { branch: String::new(), commit: String::new() }, Step::Gate, Observed::default())
}

/// For each of a criterion's proofs: how it was read, and whether it can run.
type Proofs = Vec<(String, String)>;

const NO_PROOF: &str = "no proof: add `Verify: …`, or it stays UNVERIFIED";

fn results(spec: &Requirements, proofs: &[Proofs]) -> Vec<CriterionResult> {
    let mut results = report::not_run(spec, "");
    for ((result, criterion), proofs) in results.iter_mut().zip(&spec.criteria).zip(proofs) {
        let each: Vec<_> = proofs.iter().map(|(read, forecast)| format!("{read}: {forecast}")).collect();
        let said = if each.is_empty() { NO_PROOF.to_owned() } else { each.join("; ") };
        result.reason = plain(&format!("line {}: {said}", criterion.line));
    }
    results
}

fn listing(key: &Key, spec: &Requirements, proofs: &[Proofs]) -> String {
    let criterion = |(Criterion { id, line, text, .. }, proofs): (&Criterion, &Proofs)| {
        let each = proofs.iter().map(|(read, forecast)| format!("    {}\n      {}\n", plain(read), plain(forecast)));
        let each = if proofs.is_empty() { format!("    {NO_PROOF}\n") } else { each.collect() };
        format!("  line {line}: {id}: {}\n{each}", plain(text))
    };
    let questions = spec.questions.iter().filter(|question| question.answer.is_none()).map(|question| {
        let kind = if question.blocking { "BLOCKING" } else { "not blocking" };
        format!("  line {}: {} ({kind}): {}\n", question.line, question.id, plain(&question.text))
    });
    let sections: [(_, String); 3] = [
        ("Criteria", spec.criteria.iter().zip(proofs).map(criterion).collect()),
        ("Open questions", questions.collect()),
        ("Problems", spec.problems.iter().map(|problem| format!("  {}\n", plain(&problem.to_string()))).collect()),
    ];
    let sections = sections.iter().filter(|(_, lines)| !lines.is_empty());
    let sections: String = sections.map(|(heading, lines)| format!("\n{heading}\n{lines}")).collect();
    format!("{} (Status: {})\n{sections}", key.file(REQUIREMENTS), spec.status)
}

fn read_as(proof: &Proof) -> String {
    match proof {
        Proof::Test(None) => "an automated test, not named".to_owned(),
        Proof::Test(Some(test)) => match &test.name {
            Some(name) => format!("the test `{name}` in `{}`", test.path),
            None => format!("the tests in `{}`", test.path),
        },
        Proof::Command { line, expect } => format!("the command `{line}`, expecting {}", expected(expect)),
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
    let prose = expect.prose.iter().map(|prose| format!("\"{prose}\" (which caf cannot check, so it cannot PASS)"));
    let exit = format!("exit {}", expect.exit.unwrap_or(0));
    [exit].into_iter().chain(output).chain(prose).collect::<Vec<_>>().join(" and ")
}
