use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::judge::OutputCheck;
use crate::sys::damaged::{mutated, seeded};

/// Pieces that mean something to Markdown or to caf, between `¦`.
const PIECES: &str = "\n¦\n¦\n¦\n\n¦\r\n¦\r¦ ¦    ¦\t¦\u{a0}¦\u{feff}¦\0¦- ¦• ¦1. ¦> ¦# ¦## ¦---¦===¦```¦~~~¦`¦**¦_¦\\¦|¦\
    |-|¦\"¦'¦“¦”¦<!--¦-->¦<pre>¦<a ¦>¦<br>¦&#10;¦[¦]¦]: ¦(¦)¦/¦:¦é¦語¦word¦TBD¦Status¦Status: ¦APPROVED¦DRAFT¦\
    Status: NEEDS_HUMAN¦Verdict: ¦AC-1¦- AC-9: x ¦Verify: ¦command: ¦automated test ¦t/a.py::b¦manual: ¦ | expect: ¦\
    exit 0¦ and ¦output matches /¦output contains ¦Q-1¦- Q-9 [BLOCKING] y?¦[BLOCKING]¦Answer: ¦## Review Feedback¦\
    ## Acceptance Criteria\n¦## Open Questions\n¦## Skip Agents\n¦QA: ";

fn markdown() -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES.split('¦').collect::<Vec<_>>()), 0..24)
        .prop_map(|pieces| pieces.concat())
}

fn spec() -> impl Strategy<Value = String> {
    let nested = SPEC.replace(" — Answer:", "\n  - Answer: TBD\n  - See `a`");
    let paragraphs = SPEC
        .replace("\n- ", "\n")
        .replace("## 6. Acceptance Criteria\n", "");
    select(vec![
        SPEC.to_owned(),
        SPEC.replace('\n', "\r\n"),
        nested,
        paragraphs,
    ])
}

fn as_read(text: &str) -> String {
    text.trim().replace("\r\n", "\n").replace('\r', "\n")
}

fn has_only_crlf(text: &str) -> bool {
    !text.replace("\r\n", "").contains(['\r', '\n'])
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_is_read_and_its_lines_exist(text in markdown()) {
        let spec = Requirements::parse(&text);
        let lines = spec.criteria.iter().map(|found| found.line).chain(spec.problems.iter().map(|found| found.line));
        for line in lines {
            prop_assert!((1..=text::lines(&text).count()).contains(&line));
        }
        for question in &spec.questions {
            prop_assert!(with_answer(&text, &question.id, &text).is_some());
        }
        let _ = (Tasks::parse(&text), VerifyReport::parse(&text), review_verdict(&text));
        let _ = Requirements::parse(&format!("AC-1: x Verify: command: a | expect: {text}"));
    }

    #[test]
    fn an_answer_never_changes_a_proof(
        text in mutated(&[SPEC, "AC-1: x Verify: command: make\nQ-1 [BLOCKING] Why?\nAC-2: y Verify: manual: look\n", "Q-1 [BLOCKING] Why not\nAC-2\n"]),
        answer in markdown(),
    ) {
        let proofs = |text: &str| Requirements::parse(text).criteria.into_iter().map(|found| found.proofs).collect::<Vec<_>>();
        if let Some(answered) = with_answer(&text, "Q-1", &answer) {
            prop_assert_eq!(proofs(&answered), proofs(&text));
        }
    }

    #[test]
    fn an_expectation_holds_only_checks_that_can_run(
        text in mutated(&[r#"exit 1, output contains "a \"b\"" and `c`; output matches /^\d+ (ok|é)$/im, no output"#]),
    ) {
        for check in expectation::parse(&text).unwrap_or_default().output {
            match check {
                OutputCheck::Matches(pattern) => prop_assert!(regex::Regex::new(&pattern).is_ok()),
                OutputCheck::Contains(wanted) | OutputCheck::Equals(wanted) => prop_assert!(!wanted.is_empty()),
                OutputCheck::Empty => {}
            }
        }
    }

    #[test]
    fn a_command_needs_its_name_and_its_text(
        comment in mutated(&["/caf-answer\n- **Q-1:** a\r\n/caf-answer Q-2 b", "/caf-approve-spec", "/caf-reject-spec: no", "/caf-retry-pipeline `QA`"]),
    ) {
        match SlashCommand::parse(&comment) {
            Some(Ok(SlashCommand::Answer(answers))) => prop_assert!(answers.iter().all(|(_, text)| !text.is_empty())),
            Some(Ok(SlashCommand::RejectSpec(notes))) => prop_assert!(!notes.is_empty()),
            Some(Ok(SlashCommand::ApproveSpec)) => prop_assert!(comment.contains("/caf-approve-spec")),
            _ => {}
        }
    }

    #[test]
    fn a_new_status_is_read_and_keeps_the_identity(text in markdown()) {
        for status in [SpecStatus::Approved, SpecStatus::Draft, SpecStatus::NeedsHuman] {
            let changed = with_status(&text, status);
            prop_assert_eq!(Requirements::parse(&changed).status, status);
            prop_assert_eq!(spec_identity(&changed, ""), spec_identity(&text, ""));
        }
        prop_assert_eq!(Requirements::parse(&with_rejection(&text, "no")).status, SpecStatus::Rejected);
    }

    #[test]
    fn answers_change_nothing_else(spec in spec(), old in markdown(), first in markdown(), second in markdown()) {
        let mut expected = Requirements::parse(&spec);
        let mut text = spec.clone();
        for (index, answer) in [(0, &old), (1, &second), (0, &first)] {
            text = with_answer(&text, &expected.questions[index].id, answer).unwrap();
            expected.questions[index].answer = Some(as_read(answer)).filter(|answer| !text::is_placeholder(answer));
            prop_assert_eq!(&Requirements::parse(&text), &expected, "{}", text);
        }
        prop_assert_eq!(has_only_crlf(&text), has_only_crlf(&spec));
    }

    #[test]
    fn a_rejection_changes_nothing_else(spec in spec(), old in markdown(), notes in markdown()) {
        let text = with_rejection(&with_rejection(&spec, &old), &notes);
        let feedback = Some(as_read(&notes)).filter(|notes| !notes.is_empty());
        let expected = Requirements { status: SpecStatus::Rejected, feedback, ..Requirements::parse(&spec) };
        prop_assert_eq!(Requirements::parse(&text), expected);
        prop_assert_eq!(has_only_crlf(&text), has_only_crlf(&spec));
        prop_assert_eq!(text, with_rejection(&spec, &notes));
    }
}
