use super::*;

#[test]
fn a_new_status_changes_only_the_word() {
    for (before, after) in [
        (
            "- **Status:** `draft` (mine)\r\n",
            "- **Status:** `APPROVED` (mine)\r\n",
        ),
        (
            "Status: NEEDS HUMAN\n## Status\n\nPLAN",
            "Status: APPROVED\n## Status\n\nAPPROVED",
        ),
        ("Status: DRAFT | APPROVED\n", "Status: APPROVED\n"),
        ("Status:\n", "Status: APPROVED\n"),
        (
            "\u{feff}# T\r\nText\r\n",
            "\u{feff}# T\r\nStatus: APPROVED\r\n\r\nText\r\n",
        ),
        ("# T", "# T\nStatus: APPROVED\n"),
        (
            "## API\nStatus: 404\n",
            "Status: APPROVED\n\n## API\nStatus: 404\n",
        ),
    ] {
        assert_eq!(with_status(before, SpecStatus::Approved), after);
        assert_eq!(spec_identity(before, ""), spec_identity(after, ""));
    }
}

#[test]
fn identity_follows_the_content_alone() {
    let identity = spec_identity(SPEC, "- T1\n");
    let saved = format!(
        "\u{feff}{}",
        SPEC.replace("DRAFT", "APPROVED by me")
            .replace('\n', "\r\n")
    );
    assert_eq!(spec_identity(&saved, "\u{feff}- T1\r\n"), identity);
    assert_ne!(
        spec_identity(&SPEC.replace("exit 0", "exit 1"), "- T1\n"),
        identity
    );
    assert_ne!(spec_identity(SPEC, "- T2\n"), identity);
    assert_ne!(spec_identity(&format!("{SPEC}- T1\n"), ""), identity);
    assert_ne!(
        spec_identity("## API\nStatus: 404", ""),
        spec_identity("## API\nStatus: 200", "")
    );
}

#[test]
fn an_answer_is_written_as_typed() {
    for id in ["Q-1", "q1", "1", " q-01 "] {
        assert_eq!(
            with_answer(SPEC, id, "`MAX_LEN` < 17"),
            Some(SPEC.replace("Answer:", "Answer: `MAX_LEN` < 17"))
        );
    }
    assert_eq!(
        with_answer(SPEC, "2", "a\nb"),
        Some(SPEC.replace("first?", "first? — Answer: a<br>b"))
    );
    for id in ["Q-3", "", "1 2", "AC-1"] {
        assert_eq!(with_answer(SPEC, id, "a"), None);
    }
    let nested = "- Q-1 [BLOCKING] Why?\n  - Answer: old\n    and wrapped\n  - Owner: me\n";
    assert_eq!(
        with_answer(nested, "1", "new").unwrap(),
        "- Q-1 [BLOCKING] Why?\n  - Answer: new\n  - Owner: me\n"
    );
}

#[test]
fn a_rejection_loses_nothing() {
    let rejected = with_rejection(SPEC, "Too vague.\n\nSay more.");
    assert_eq!(
        rejected,
        SPEC.replace("DRAFT", "REJECTED")
            + "\n## Review Feedback\n\n> Too vague.\n>\n> Say more.\n"
    );
    for added in [
        "\n- Q-3 [BLOCKING] Why?\n",
        "## Notes\nText\n",
        "```\nnever closed\n",
    ] {
        let again = with_rejection(&format!("{rejected}{added}"), "Again.");
        assert!(
            again.ends_with(added.trim_start()) && !again.contains("vague"),
            "{again}"
        );
    }
    let unclosed = with_rejection("# T\n```\ncode", "Close it.");
    assert_eq!(readable(&unclosed).feedback.as_deref(), Some("Close it."));
}
