//! Turns an agent's exit, a spec, a validation or a review into a verdict for the pipeline. Pure.

use std::collections::BTreeMap;

use crate::judge::{
    CommandRun, CriterionStatus, Explanation, OutsideTest, Purpose, ReportStatus, Validation,
};
use crate::sys::config::Role;
use crate::sys::sandbox::told;
use crate::sys::text::list;
use crate::tickets::agent::AgentExit;
use crate::tickets::pipeline::{
    BlindRun, BlindTests, Cause, Outcome, SpecReading, Verdict, Wait, Word,
};
use crate::tickets::spec::{self, Requirements, ReviewVerdict, SpecStatus};

/// The automatic verifier: how an agent's process ended.
pub fn exit_verdict(role: Role, exit: &AgentExit, output: &str) -> Verdict {
    let (outcome, reason, cause) = match exit {
        AgentExit::Finished => return Verdict::new(Outcome::Pass, format!("The {role} finished")),
        AgentExit::Crashed(why) => (Outcome::Fail, why.clone(), Cause::AgentFailed),
        AgentExit::Hung(why) => (Outcome::Escalate, why.clone(), Cause::AgentFailed),
        AgentExit::Unusable(why) => (Outcome::Fail, why.clone(), Cause::Environment),
        AgentExit::OverBudget => (
            Outcome::Escalate,
            format!("The {role} reached orchestration.maxCostUsd"),
            Cause::CostLimit,
        ),
    };
    Verdict::new(outcome, reason.trim_end_matches('.'))
        .with_details(output)
        .because(cause)
}

/// The human verifier: what the spec itself says now. `None` is a missing spec.
pub fn read_spec(
    spec: Option<&Requirements>,
    seen: &BTreeMap<String, String>,
    needs_approval: bool,
) -> SpecReading {
    let verdict = |outcome, reason: &str, details: &str| {
        SpecReading::Verdict(Verdict::new(outcome, reason).with_details(details))
    };
    if let Some(spec) = spec {
        if spec.status == SpecStatus::NeedsHuman {
            return verdict(Outcome::Escalate, "The spec says NEEDS_HUMAN", "");
        }
        if spec.status == SpecStatus::Rejected {
            let notes = spec.feedback.as_deref().unwrap_or("(no notes)");
            return verdict(
                Outcome::Rework,
                "The spec was rejected",
                &format!("A person rejected the spec:\n\n{notes}"),
            );
        }
        if !spec.open_questions().is_empty() {
            return SpecReading::Wait(Wait::Clarify);
        }
        if answers(spec)
            .iter()
            .any(|(id, answer)| seen.get(id) != Some(answer))
        {
            return SpecReading::Answered;
        }
    }
    match (spec, &spec_faults(spec)[..]) {
        (_, faults @ [first, ..]) => verdict(
            Outcome::Rework,
            &format!("The spec cannot be used: {first}"),
            &faults.join("\n"),
        ),
        (Some(spec), _) if spec.status == SpecStatus::Approved => {
            verdict(Outcome::Pass, "The spec was approved", "")
        }
        _ if needs_approval => SpecReading::Wait(Wait::SpecApproval),
        _ => verdict(Outcome::Pass, "The spec passed its gate", ""),
    }
}

pub fn answers(spec: &Requirements) -> BTreeMap<String, String> {
    spec.questions
        .iter()
        .filter_map(|question| Some((question.id.clone(), question.answer.clone()?)))
        .collect()
}

/// What keeps a spec from being used. One that turns to a person need not have criteria yet.
pub fn spec_faults(spec: Option<&Requirements>) -> Vec<String> {
    let name = spec::REQUIREMENTS;
    let Some(spec) = spec else {
        return vec![format!("{name} is missing")];
    };
    if spec.is_empty {
        return vec![format!("{name} is empty")];
    }
    let mut faults: Vec<_> = spec
        .problems
        .iter()
        .map(|problem| format!("{name}, {problem}"))
        .collect();
    if spec.status != SpecStatus::NeedsHuman && spec.open_questions().is_empty() {
        if spec.criteria.is_empty() {
            faults.push(format!("{name} has no acceptance criteria"));
        }
        if spec.status == SpecStatus::NeedsClarification {
            faults.push(format!(
                "{name} says NEEDS_CLARIFICATION, but has no BLOCKING question to answer"
            ));
        }
    }
    faults
}

/// A check that was broken before the change, or that the sandbox stopped, is for a person to mend.
pub fn broken_base_verdict(commands: &[CommandRun]) -> Option<Verdict> {
    let what = if commands
        .iter()
        .any(|run| run.failed && run.purpose == Purpose::Setup)
    {
        "The set-up"
    } else {
        "A check"
    };
    let kinds = [
        (
            Explanation::FailsOnBase,
            "already fails on the base branch, without the change",
        ),
        (Explanation::Denied, "gave no result"),
    ];
    let reason = kinds.into_iter().find_map(|(excuse, how)| {
        let named: Vec<_> = commands
            .iter()
            .filter(|run| run.explanation == Some(excuse))
            .map(with_denials)
            .collect();
        (!named.is_empty()).then(|| format!("{what} {how}: {}", list(&named)))
    })?;
    Some(Verdict::new(Outcome::Escalate, reason).because(Cause::Environment))
}

fn with_denials(run: &CommandRun) -> String {
    format!(
        "`{}`{}",
        run.command,
        told(&run.denials)
            .or(run.no_result.clone())
            .map(|why| format!(" ({why})"))
            .unwrap_or_default()
    )
}

pub fn validation_verdict(validation: &Validation) -> Verdict {
    let ids = |status| {
        validation
            .with_status(status)
            .map(|criterion| criterion.id.clone())
            .collect::<Vec<_>>()
    };
    if let Some(mut verdict) = broken_base_verdict(&validation.commands) {
        if let failed @ [_, ..] = &ids(CriterionStatus::Fail)[..] {
            verdict.reason += &format!(". Validation also failed on {}", list(failed));
        }
        return verdict;
    }
    match validation.status() {
        ReportStatus::Pass => {
            let (proved, all) = (ids(CriterionStatus::Pass).len(), validation.criteria.len());
            Verdict::new(
                Outcome::Pass,
                format!("Validation passed, with {proved} of {all} criteria proved"),
            )
        }
        ReportStatus::Fail => {
            let checks = validation
                .failed_checks()
                .map(|run| format!("`{}`", run.command));
            let mut failed: Vec<_> = ids(CriterionStatus::Fail)
                .into_iter()
                .chain(checks)
                .collect();
            if failed.is_empty() {
                failed.extend(
                    validation
                        .failed_tests()
                        .map(|test| format!("`{}`", test.title())),
                );
            }
            Verdict::new(
                Outcome::Rework,
                format!("Validation failed on {}", list(&failed)),
            )
        }
        ReportStatus::NeedsHuman if !ids(CriterionStatus::Pass).is_empty() => {
            let reason =
                "No proof was shown to fail without the change, which `baseline: require` asks for";
            Verdict::new(Outcome::Escalate, reason).because(Cause::NothingProved)
        }
        ReportStatus::NeedsHuman => Verdict::new(
            Outcome::Escalate,
            "Nothing was proved: no criterion is PASS",
        )
        .because(Cause::NothingProved),
    }
}

/// The error is for a review that cannot be used. A ruling on a failed test stands above an approval.
pub fn review_verdict(
    said: Option<ReviewVerdict>,
    notes: &str,
    written: Option<&BlindTests>,
) -> Result<Verdict, Verdict> {
    let blind = written.and_then(|tests| tests.run.as_ref());
    let unusable = |reason: &str, fault: String| {
        let details = format!("{} {fault}.\n\n{notes}", spec::REVIEW_NOTES);
        Verdict::new(Outcome::Rework, reason).with_details(details.trim_end())
    };
    let Some(said) = said else {
        let wanted =
            "exactly one of `Verdict: APPROVE`, `Verdict: CHANGES_REQUESTED` and `Verdict: DEFER`";
        return Err(unusable(
            "The reviewer gave no readable verdict",
            format!("was missing, or had no line with {wanted}"),
        ));
    };
    let failures = blind.into_iter().flat_map(BlindRun::failures);
    let unruled =
        Vec::from_iter(failures.filter_map(|(id, _, ruling)| ruling.is_none().then_some(id)));
    if let (Some(first), false) = (unruled.first(), said == ReviewVerdict::Defer) {
        let fault = format!(
            "had no line such as `- {first}: CODE_WRONG — why` for {}",
            unruled.join(", ")
        );
        return Err(unusable(
            "The reviewer did not rule on each failed test of the tester's",
            fault,
        ));
    }
    let ruled = |word| Vec::from_iter(blind.into_iter().flat_map(|run| run.ruled(word)));
    let right = ruled(Word::CodeWrong);
    let mut details = notes.to_owned();
    if let Some(written) = written.filter(|_| !right.is_empty()) {
        details += "\n\nThese tests by another agent show that the code is wrong. caf adds their files to the branch, unless the path is taken: then add the test yourself. Make them pass, and correct your own tests. You may mend their form and names, but not what they assert.";
        for test in &right {
            let text = written.text_of(test);
            details += &format!("\n\n{}\n{text}\n\n{}", test.title(), test.output);
        }
        let others = blind.into_iter().flat_map(|run| &run.tests).filter(|test| {
            test.status != CriterionStatus::Pass
                && !right.contains(test)
                && right.iter().any(|kept| kept.path == test.path)
        });
        if let others @ [_, ..] = &Vec::from_iter(others.map(OutsideTest::title))[..] {
            details += &format!(
                "\n\nThe code need not pass these, so remove any that is in those files: {}",
                others.join(", ")
            );
        }
    }
    let verdict = match said {
        ReviewVerdict::Defer => {
            Verdict::new(Outcome::Escalate, "The reviewer deferred to a person")
                .because(Cause::NoVerdict)
        }
        _ if !right.is_empty() => Verdict::new(
            Outcome::Rework,
            "A test of the tester's shows that the code is wrong",
        ),
        ReviewVerdict::ChangesRequested => {
            Verdict::new(Outcome::Rework, "The reviewer asked for changes")
        }
        _ if !ruled(Word::NeedsHuman).is_empty() => Verdict::new(
            Outcome::Escalate,
            "A person must decide whether the code or the tester's test is right",
        )
        .because(Cause::NoVerdict),
        ReviewVerdict::Approve => Verdict::new(Outcome::Pass, "The reviewer approved"),
    };
    Ok(verdict.with_details(details))
}
