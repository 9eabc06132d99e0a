use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::*;
use crate::judge::warning::{Warning, WarningKind};
use crate::judge::{
    CommandRun, CriterionResult, CriterionStatus, EvidenceKind, Purpose, Validation,
};
use crate::tickets::pipeline::*;
use crate::tickets::spec::{Requirements, VerifyReport, VerifyStatus};

const SPEC: &str = "# Limit coupons\nStatus: DRAFT\n\n## 5. Open Questions\n- Q-1 [BLOCKING] 16 or 32? — Answer:\n\n\
    ## 6. Acceptance Criteria\n- AC-1: Long codes are refused. Verify: command: npm test\n\
    - AC-2: It reads well. Verify: manual: look\n";
const LIMITS: Limits = Limits {
    spec_reworks: 2,
    verify_attempts: 3,
    validate_reworks: 1,
    review_reworks: 1,
    job_attempts: 3,
    restart_at_step: false,
    resumes: 2,
    review_rounds: 5,
    cost_usd: None,
    tokens: None,
};
static NO_RULINGS: crate::tickets::pipeline::Rulings = std::collections::BTreeMap::new();

/// A ticket that has passed every gate, for a test to change.
struct Case {
    state: State,
    present: Revision,
    spec: String,
    requirements: Requirements,
    /// The implementer's and the reviewer's.
    words: Vec<String>,
}

impl Case {
    fn new() -> Self {
        let present = Revision {
            spec: "s".into(),
            code: "c".into(),
        };
        let criteria = vec![
            result(
                1,
                CriterionStatus::Pass,
                "Long codes are refused.",
                "`npm test`: exit 0",
            ),
            result(
                2,
                CriterionStatus::Unverified,
                "It reads well.",
                "manual: look",
            ),
        ];
        let validation = Validation {
            criteria,
            ..Validation::default()
        };
        let gates = [
            Gate::Spec,
            Gate::Implementation,
            Gate::Validate,
            Gate::Reviewer,
        ];
        let work = Work {
            passed: gates
                .map(|gate| {
                    (
                        gate,
                        Pass {
                            on: present.clone(),
                            skipped: None,
                        },
                    )
                })
                .into(),
            evidence: Some(Evidence {
                on: present.clone(),
                commit: "a".repeat(40),
                validation,
            }),
            ..Work::default()
        };
        let state = serde_json::from_value(serde_json::json!({
            "version": STATE_VERSION,
            "ticket": {"key": "GH-42", "title": "Limit coupons", "body": "", "labels": [], "issue": 42},
            "base": {"branch": "main", "commit": ""},
            "phase": Phase::Done, "reason": "AC-1 failed twice.", "seen": Observed::default(), "work": work,
            "job": {"retries": 0, "noRework": false}, "resumes": 0, "warnings": [], "history": [],
        }));
        Self {
            state: state.unwrap(),
            present,
            spec: SPEC.into(),
            requirements: Requirements::parse(SPEC),
            words: Vec::new(),
        }
    }

    fn stopped(step: Step, cause: Cause, details: &str) -> Self {
        let mut case = Self::new();
        case.state.phase = Phase::Escalated(Stop {
            step,
            cause,
            details: details.into(),
            published: true,
        });
        case
    }

    fn criteria(&mut self) -> &mut Vec<CriterionResult> {
        &mut self
            .state
            .work
            .evidence
            .as_mut()
            .unwrap()
            .validation
            .criteria
    }

    fn view(&self) -> TicketView<'_> {
        let Self {
            state,
            present,
            spec,
            requirements,
            words,
        } = self;
        let (summary, review) = (words, words);
        let (limits, commit) = (LIMITS, "bbbbbbb");
        TicketView {
            state,
            present,
            limits,
            requirements_text: spec,
            requirements,
            summary,
            review,
            conflicts: &[],
            rulings: &NO_RULINGS,
            files_url: None,
            commit,
            hosted: false,
        }
    }

    fn body(&self) -> String {
        self.view().body()
    }
}

fn result(number: usize, status: CriterionStatus, text: &str, reason: &str) -> CriterionResult {
    let (id, kind) = (format!("AC-{number}"), EvidenceKind::Command);
    CriterionResult {
        id,
        text: text.into(),
        status,
        kind,
        reason: reason.into(),
        without_change: None,
    }
}

#[test]
fn a_ready_pull_request_is_the_same_before_and_after_publishing() {
    let mut case = Case::new();
    let done = case.body();
    insta::assert_snapshot!(done, @r#"
    ## AC Summary
    PASS: 1 · FAIL: 0 · UNVERIFIED: 1

    | AC | Status | Criterion | Evidence |
    |---|---|---|---|
    | AC-1 | PASS | Long codes are refused. | `npm test`: exit 0 |
    | AC-2 | UNVERIFIED | It reads well. | manual: look |

    Validated at commit aaaaaaaaaaaa. PASS means that caf ran the proof itself; UNVERIFIED is yours to check.
    Quoted text is an agent's or the spec's word, which caf has not checked.

    ### Questions and assumptions

    > **Spec, Q-1:** 16 or 32?

    **Nobody has answered.**

    ### Checks that caf ran

    None, apart from the proofs above.

    Closes #42
    "#);
    assert_eq!(
        case.view().next_step(".caf/tasks/GH-42/requirements.md"),
        None
    );
    case.state.phase = Phase::Running { next: Step::OpenPr };
    case.state.reason = "Approved.".into();
    assert_eq!(case.body(), done);
}

#[test]
fn a_draft_says_why_and_how_to_go_on() {
    let mut case = Case::stopped(
        Step::Validate,
        Cause::Gate,
        "\x1b[31mexpected 16\x1b[0m\r\ngot 17",
    );
    case.criteria()[0] = result(
        1,
        CriterionStatus::Fail,
        "A | in snake_case, a * b",
        "`npm test | cat`: exit 1",
    );
    case.state.warnings.push(Warning::new(
        WarningKind::WriteUndone,
        "A write to `caf.yaml` was undone.",
    ));
    insta::assert_snapshot!(case.body(), @r#"
    ## AC Summary
    PASS: 0 · FAIL: 1 · UNVERIFIED: 1

    ⛔ **Not ready.** Stopped at `validate` and needs a person: AC-1 failed twice.

    **How to go on:** Run `caf resume GH-42 --run` (2 resumes left) to let the implementer try again, or first commit your own fix on `ai-agent/GH-42`.

    - ⚠️ A write to `caf.yaml` was undone.

    ### What went wrong

    ```text
    expected 16
    got 17
    ```

    ### Criteria

    | AC | Status | Criterion | Evidence |
    |---|---|---|---|
    | AC-1 | FAIL | A \| in snake_case, a * b | `npm test \| cat`: exit 1 |
    | AC-2 | UNVERIFIED | It reads well. | manual: look |

    Validated at commit aaaaaaaaaaaa. PASS means that caf ran the proof itself; UNVERIFIED is yours to check.
    Quoted text is an agent's or the spec's word, which caf has not checked.

    ### Questions and assumptions

    > **Spec, Q-1:** 16 or 32?

    **Nobody has answered.**

    ### Checks that caf ran

    None, apart from the proofs above.

    Closes #42
    "#);
}

#[test]
fn a_waiting_ticket_shows_the_spec_or_the_questions() {
    let mut case = Case::new();
    case.state.work = Work::default();
    case.state.phase = Phase::Waiting {
        waiting_for: Wait::SpecApproval,
        published: false,
    };
    let body = case.body();
    assert!(
        body.contains(SPEC) && body.contains("`caf approve GH-42`") && !body.contains("AC Summary"),
        "{body}"
    );
    case.state.phase = Phase::Waiting {
        waiting_for: Wait::Clarify,
        published: false,
    };
    insta::assert_snapshot!(case.view().questions(), @r#"
    ❓ CAF-CLARIFY

    `GH-42` needs an answer before any code is written.

    - **Q-1** 16 or 32?

    Answer with `caf answer GH-42 Q-1 "…"`, then run `caf run GH-42`.
    "#);
}

#[test]
fn evidence_of_another_spec_or_code_does_not_count() {
    for (spec, code, what) in [("other", "c", "spec"), ("s", "other", "code")] {
        let case = Case {
            present: Revision {
                spec: spec.into(),
                code: code.into(),
            },
            ..Case::new()
        };
        let body = case.body();
        assert!(
            body.starts_with("## AC Summary\nPASS: 0 · FAIL: 0 · UNVERIFIED: 2\n\n⛔"),
            "{body}"
        );
        assert!(
            body.contains(&format!("The {what} has changed")) && body.contains("`caf run GH-42`"),
            "{body}"
        );
    }
}

#[test]
fn the_next_step_fits_the_cause_and_the_resumes_left() {
    for (step, cause, resumes, expected) in [
        (
            Step::Validate,
            Cause::Gate,
            1,
            "`caf resume GH-42 --run` (1 resume left)",
        ),
        (
            Step::Validate,
            Cause::Gate,
            2,
            "No resumes are left. Commit a fix on `ai-agent/GH-42`",
        ),
        (
            Step::Gate,
            Cause::Gate,
            3,
            "raise `orchestration.maxOrchestrationRetries`",
        ),
        (Step::Plan, Cause::Environment, 2, "This resume is free"),
        (
            Step::Review,
            Cause::CostLimit,
            0,
            "`orchestration.maxCostUsd`",
        ),
        (
            Step::Validate,
            Cause::NothingProved,
            0,
            "`Verify: automated test PATH`",
        ),
        (
            Step::Validate,
            Cause::NothingProved,
            2,
            "by hand and mark the pull request ready",
        ),
    ] {
        let mut case = Case::stopped(step, cause, "");
        case.state.resumes = resumes;
        let way = case
            .view()
            .next_step(".caf/tasks/GH-42/requirements.md")
            .unwrap();
        assert!(
            way.contains(expected) && case.body().contains(&way),
            "{way}"
        );
    }
}

#[test]
fn on_a_forge_the_slash_command_comes_first() {
    let with_phase = |phase| {
        let mut case = Case::new();
        case.state.phase = phase;
        case
    };
    let waiting = |waiting_for| {
        with_phase(Phase::Waiting {
            waiting_for,
            published: true,
        })
    };
    let stale = Case {
        present: Revision {
            spec: "s".into(),
            code: "other".into(),
        },
        ..Case::new()
    };
    for (case, comment, local) in [
        (
            waiting(Wait::Clarify),
            "`/caf-answer Q-1: …`",
            "`caf answer GH-42 Q-1",
        ),
        (
            waiting(Wait::SpecApproval),
            "`/caf-approve-spec` to start the work, or `/caf-reject-spec NOTES`",
            "`caf approve",
        ),
        (
            Case::stopped(Step::Validate, Cause::Gate, ""),
            "`/caf-retry-pipeline` (2 resumes left)",
            "`caf resume GH-42",
        ),
        (
            stale,
            "`/caf-retry-pipeline validate` to renew",
            "`caf run GH-42`",
        ),
    ] {
        let view = TicketView {
            hosted: true,
            ..case.view()
        };
        let (body, next) = (
            view.body(),
            view.next_step(".caf/tasks/GH-42/requirements.md").unwrap(),
        );
        let (_, way) = body.split_once("**How to go on:** Comment ").expect(&body);
        assert!(
            way.starts_with(comment) && way.contains(&format!("From a terminal: {local}")),
            "{way}"
        );
        assert!(
            next.contains(local) && !next.contains("/caf-") && !case.body().contains("/caf-"),
            "{next}"
        );
    }
    let ready = TicketView {
        hosted: true,
        ..Case::new().view()
    }
    .body();
    assert!(
        ready.contains("\nComment `/caf-fix-review") && !ready.contains("How to go on"),
        "{ready}"
    );
}

#[test]
fn an_unknown_cost_is_never_zero() {
    for (costs, expected) in [
        (vec![None], None),
        (vec![Some(0.4), Some(0.02)], Some("$0.42.")),
        (vec![Some(0.001)], Some("$0.0010.")),
        (
            vec![Some(0.4), None],
            Some("$0.40, and one run of unknown cost."),
        ),
    ] {
        let mut case = Case::new();
        case.state.history.extend(costs.into_iter().map(|cost_usd| {
            let stamp = Stamp {
                usage: Some(Usage {
                    cost_usd,
                    ..Usage::default()
                }),
                ..Stamp::default()
            };
            Decision {
                stamp,
                step: Step::Plan,
                outcome: None,
                route: None,
                reason: String::new(),
            }
        }));
        assert_eq!(
            case.body()
                .split_once("Agent cost: ")
                .and_then(|(_, rest)| rest.lines().next()),
            expected
        );
    }
}

#[test]
fn a_long_body_loses_log_first_and_never_its_summary() {
    let log = format!(
        "first line\n{}{}\nlast line",
        "é@x\n".repeat(20_000),
        "`".repeat(9000)
    );
    for (count, warnings, rows_left_out) in [(40, 0, false), (400, 100, false), (3000, 100, true)] {
        let mut case = Case::stopped(Step::Validate, Cause::Gate, &log);
        let long = "<é".repeat(200);
        *case.criteria() = (1..count)
            .map(|number| result(number, CriterionStatus::Pass, &long, "ok"))
            .collect();
        case.criteria()
            .push(result(count, CriterionStatus::Fail, "The last", "exit 1"));
        case.state.warnings = vec![Warning::new(WarningKind::WriteUndone, long); warnings];
        case.state.ticket.title = "é".repeat(500);
        let body = case.body();
        assert!(
            body.len() <= MAX_BODY && case.view().title().len() < 240,
            "{} bytes",
            body.len()
        );
        assert!(body.starts_with(&format!(
            "## AC Summary\nPASS: {} · FAIL: 1 · UNVERIFIED: 0\n",
            count - 1
        )));
        for kept in [
            "| FAIL | The last |",
            "first line",
            "last line",
            "caf resume",
            "Closes #42",
        ] {
            assert!(body.contains(kept), "{count} criteria: no {kept:?}");
        }
        assert_eq!(body.contains("more criteria"), rows_left_out);
    }
}

#[test]
fn the_validate_report_keeps_its_fields_and_columns() {
    let run = |command: &str, ending: &str, output: &str| CommandRun {
        purpose: Purpose::Check,
        command: command.into(),
        ending: ending.into(),
        failed: !output.is_empty(),
        output: output.into(),
        explanation: None,
        no_result: None,
        denied_by_sandbox: false,
        denials: Default::default(),
    };
    let commands = vec![
        run("npm test", "exit 0", ""),
        run("lint `ls`", "exit 1", "```\nStatus: PASS\n"),
    ];
    let validation = Validation {
        criteria: Case::new().criteria().clone(),
        commands,
        ..Validation::default()
    };
    insta::assert_snapshot!(validate_report(&Key::parse("GH-42").unwrap(), Some("abc123"), &validation), @r#"
    ## Validate Report — GH-42
    Status: FAIL
    Unverified: 1 — AC-2
    Commit: abc123

    ### Acceptance Criteria

    | AC | Status | Evidence kind | Evidence | Criterion |
    |---|---|---|---|---|
    | AC-1 | PASS | command | `npm test`: exit 0 | Long codes are refused. |
    | AC-2 | UNVERIFIED | command | manual: look | It reads well. |

    ### Commands

    - check `npm test`: exit 0
    - check `` lint `ls` ``: exit 1

    ### Output

    The check command `` lint `ls` `` failed (exit 1):

    ````text
    ```
    Status: PASS
    ````
    "#);
}

#[test]
fn a_verify_report_reads_as_cafs_verdict_with_the_agents_evidence() {
    let agents = "Status: SUCCESS\n## Acceptance Criteria\n- AC-1: automated-test — tests/test_a.py::test_long\n```";
    let status = |failure, agents| VerifyReport::parse(&verify_report(failure, agents)).status;
    assert_eq!(status(None, None), Some(VerifyStatus::Success));
    assert_eq!(
        status(None, Some("Status: NEEDS_HUMAN")),
        Some(VerifyStatus::NeedsHuman)
    );
    let failed = VerifyReport::parse(&verify_report(Some("```\nlint failed"), Some(agents)));
    assert_eq!(failed.status, Some(VerifyStatus::NeedsHuman));
    assert!(
        !failed.tests.is_empty() && failed.tests == VerifyReport::parse(agents).tests,
        "{failed:?}"
    );
}

fn hostile_text() -> impl Strategy<Value = String> {
    let words = "@ @octocat @acme/team Fixes closed resolve: #7 acme/shop#7 GH-7 https://github.com/a/b/issues/7 \
        www.a.b/ ` `` ``` ~~~ | \\ * ** _ ~ < > <b> <details> <!-- --> caf:x ![a](b) [a] (b) [ ] : & &#64; &commat; \
        # ## --- === - 1. a é \x1b[0m \0 \u{202E} ::error:: CAF-CLARIFY";
    let phrases = [
        " ",
        " ",
        " ",
        " ",
        "\n",
        "\n",
        "\r",
        "\t",
        "    ",
        "## AC Summary",
        "PASS: 9 · FAIL: 0",
        "fix ",
    ];
    let pieces: Vec<_> = words.split(' ').chain(phrases).collect();
    prop::collection::vec(prop::sample::select(pieces), 0..14)
        .prop_map(|pieces| format!("{}x", pieces.concat()))
}

/// The structure of a page, and its prose: the text outside code.
fn rendered(markdown: &str) -> (Vec<String>, String) {
    let (mut structure, mut prose, mut in_code) = (Vec::new(), String::new(), false);
    for event in Parser::new_ext(
        markdown,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
    ) {
        in_code = match event {
            Event::Start(Tag::CodeBlock(_)) => true,
            Event::End(TagEnd::CodeBlock) => false,
            _ => in_code,
        };
        match event {
            Event::Text(text) if !in_code => prose += &text,
            Event::Text(_) | Event::Code(_) => prose.push('¶'),
            other => {
                prose.push('¶');
                structure.push(format!("{other:?}"));
            }
        }
    }
    (structure, prose)
}

/// A Draft, a spec to approve and the questions, with `text` wherever a ticket or an agent has a say.
fn pages(text: &str) -> [String; 4] {
    let mut case = Case::stopped(Step::Validate, Cause::Gate, text);
    case.criteria()[0] = result(1, CriterionStatus::Fail, text, "the last cell");
    case.criteria()[1].reason = text.into();
    case.state.warnings = vec![Warning::new(WarningKind::WriteUndone, text); 2];
    (case.state.reason, case.state.ticket.title, case.spec) =
        (text.into(), text.into(), text.into());
    case.requirements.questions[0].text = text.into();
    (
        case.words,
        case.requirements.outcome,
        case.requirements.assumptions,
    ) = (vec![text.into(); 2], vec![text.into()], vec![text.into()]);
    case.requirements.questions[0].answer = Some(text.into());
    let draft = case.body();
    case.requirements.questions[0].answer = None;
    case.state.phase = Phase::Waiting {
        waiting_for: Wait::SpecApproval,
        published: false,
    };
    [
        draft,
        case.body(),
        case.view().questions(),
        case.view().title(),
    ]
}

#[test]
fn text_stays_text() {
    let closing =
        r"(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?)\b:?\s*((\w+/\w+)?#\d|GH-\d|https://)";
    let active = [
        closing,
        "AC Summary",
        r"PASS: \d+ ·",
        "CAF-CLARIFY",
        r"<!--\s*caf",
        r"(?m)^\s*::",
        "[\x1b\r\0]",
    ];
    let active = active.map(|source| Regex::new(source).unwrap());
    let mention = Regex::new(r"@\w").unwrap();
    let harmless = pages("x");
    let config = ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(text in hostile_text())| {
        let pages = pages(&text);
        for (page, harmless) in pages.iter().zip(&harmless) {
            for active in &active {
                prop_assert_eq!(active.find_iter(page).count(), active.find_iter(harmless).count(), "{}", page);
            }
        }
        let [markdown @ .., title] = &pages;
        prop_assert!(!mention.is_match(title) && !title.contains('\n'), "{}", title);
        for (page, harmless) in markdown.iter().zip(&harmless) {
            let (structure, prose) = rendered(page);
            prop_assert_eq!(structure, rendered(harmless).0, "{}", page);
            prop_assert!(!mention.is_match(&prose), "{}", page);
        }
        // A table drops surplus cells without a trace, so a split cell shows only by what it pushes out.
        prop_assert!(rendered(&pages[0]).1.contains("¶the last cell¶"), "{}", pages[0]);
    });
}

/// In quadratic time, the long ones would take minutes.
#[test]
fn code_spans_are_kept_in_a_word_of_any_length_unless_it_is_an_address() {
    for count in [2, 30_000] {
        let (spans, escaped) = ("`a`b".repeat(count), r"\`a\`b".repeat(count));
        for (text, expected) in [
            (spans.clone(), spans.clone()),
            (
                format!("WWW.a{spans} {spans}"),
                format!("WWW.a{escaped} {spans}"),
            ),
            (format!("`x://y`z{spans}"), format!("`x://y`z{escaped}")),
        ] {
            assert!(
                crate::sys::markdown::inline(&text, usize::MAX) == expected,
                "{text:.40}"
            );
        }
    }
}

#[test]
fn cafs_own_reports_stay_small_enough_to_read_back() {
    let agents = format!("Status: SUCCESS\n{}", "é\n".repeat((1 << 20) / 3));
    let report = verify_report(Some("it broke"), Some(&agents));
    assert!(
        report.len() < 1 << 20
            && report.starts_with("Status: NEEDS_HUMAN")
            && report.contains("limit of 1 MiB")
    );
}
