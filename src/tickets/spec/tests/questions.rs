use super::*;

fn question(written: &str) -> Question {
    let mut questions = readable(&format!("## Open Questions\n{written}\n")).questions;
    assert_eq!(questions.len(), 1, "{written:?}");
    questions.remove(0)
}

#[test]
fn the_tag_decides_whether_a_question_blocks() {
    for (written, blocking) in [
        ("- Q-1 [BLOCKING] Why?", true),
        ("* Q-1 [BLOCKING for T10 only] Why?", true),
        ("+ Q-1: [BLOCKING] Why?", true),
        ("• Q-1 (BLOCKING) Why?", true),
        ("1. **q1** **[blocking]** Why?", true),
        ("- Q-1 Why? [BLOCKING]", true),
        ("- Q-1 BLOCKING: Why?", true),
        ("### Q-1\n[BLOCKING] Why?", true),
        ("### Blocking\n- Q-1 Why?", true),
        ("- Q-1 [NON-BLOCKING] Why?", false),
        ("- Q-1 (non\u{a0}blocking) Why?", false),
        ("- Q-1: Why?", false),
        ("No [BLOCKING] questions.\n- Q-1: Why?", false),
    ] {
        let found = question(written);
        assert_eq!(
            (&*found.id, &*found.text, found.blocking),
            ("Q-1", "Why?", blocking),
            "{written:?}"
        );
    }
}

#[test]
fn the_words_of_a_question_do_not_undo_its_tag() {
    assert!(question("- Q-1 Is the socket async (non-blocking)? [BLOCKING]").blocking);
    assert!(!question("- Q-1 [NON-BLOCKING] Is the socket plain (blocking)?").blocking);
}

#[test]
fn only_a_real_answer_counts() {
    for (written, answer) in [
        (" — Answer: 16", Some("16")),
        (" **Jawaban:** 十六", Some("十六")),
        (" answer: no,\n  never", Some("no, never")),
        ("\n  - Answer: 16", Some("16")),
        (" — Answer:\n  - **Answer**: 16", Some("16")),
        ("\n  - Answer:\n    - 16", Some("16")),
        (" — Answer:", None),
        (" — Answer: -", None),
        (" — Answer: TBD, ask sales", None),
        (" Is it \"a\" Answer: yes", Some("yes")),
        (" — Answer: _tbd_", None),
        (" — Answer: <your answer>", None),
        (" — Answer: <!-- fill in -->", None),
        (" — Answer:\n  - 16 or 32", None),
        (" — Answer:\n  Default: 16", None),
        (" Is the right answer: A or B?", None),
        ("\n  - Suggested Answer: 16", None),
        (" Is it `Answer: 1`?", None),
    ] {
        assert_eq!(
            question(&format!("- Q-1 [BLOCKING] Why?{written}"))
                .answer
                .as_deref(),
            answer,
            "{written:?}"
        );
    }
}

#[test]
fn an_id_that_recurs_under_decisions_is_not_asked_again() {
    let spec = readable(SPEC);
    assert_eq!(spec.questions.len(), 2);
    assert_eq!(
        spec.open_questions()
            .iter()
            .map(|open| open.line)
            .collect::<Vec<_>>(),
        [8]
    );
}

#[test]
fn a_blocking_question_that_cannot_be_read_is_reported() {
    for (written, line) in [
        ("- [BLOCKING] Why?", 2),
        ("- Why? (BLOCKING)", 2),
        ("- Q-one [BLOCKING] Why?", 2),
        ("> Q-1 [BLOCKING] Why?", 2),
        ("    Q-1 [BLOCKING] Why?", 2),
        ("| Id | Tag |\n|---|---|\n| Q-1 | BLOCKING |", 4),
        ("```\n- Q-1 [BLOCKING] Why?", 3),
        ("- Q-1 [NON-BLOCKING] Why?\n  - [BLOCKING] How?", 3),
        ("- Q-1 [BLOCKING] Why? Answer: so\n- Q-1 [BLOCKING] How?", 3),
    ] {
        assert_eq!(
            problem_lines(&format!("## Open Questions\n{written}\n")),
            [line],
            "{written:?}"
        );
    }
}

#[test]
fn a_line_of_one_mark_reads_the_same_with_any_line_ending() {
    for mark in ('!'..='~').filter(char::is_ascii_punctuation) {
        for lead in ["", "- ", "  - ", "\n"] {
            read(
                Requirements::parse,
                &format!("- Q-1 [BLOCKING] Why?\n{lead}{mark}\nmore\n"),
            );
        }
    }
}
