use super::*;
use crate::judge::{Criterion, Proof};

const HEADING: &str = "## Acceptance Criteria\n";

#[test]
fn a_whole_spec_is_read() {
    let spec = readable(SPEC);
    assert_eq!(spec.title.as_deref(), Some("Limit coupon length"));
    let found: Vec<_> = spec
        .criteria
        .iter()
        .map(|criterion| (criterion.id.as_str(), criterion.line))
        .collect();
    assert_eq!(found, [("AC-1", 12), ("AC-2", 13), ("AC-3", 14)]);
    assert_eq!(readable(&SPEC.replace('\n', "  \n")), spec);
    assert_eq!(
        readable("---\ntitle: x\n---\n## Status: DRAFT\n# **Купон** #")
            .title
            .as_deref(),
        Some("Купон")
    );
}

#[test]
fn every_spelling_gives_the_same_criterion() {
    for written in [
        "- AC-1: It works. Verify: manual: look",
        "* **AC1** It works. **Verify:** manual: look",
        "+ **AC-1.** It works. **Verify**: manual: look",
        "• ac-01: It works. verify: MANUAL: look",
        "-\u{a0}AC‑1:\u{a0}It works.\u{a0}Verify:\u{a0}manual: look\u{a0}",
        "- AC-1 (manual): It works. Verifikasi: manual — look",
        "- [ ] AC-1: It works. Verify: manual: look",
        "- [x] **AC-1:** It works. — Verify: manual: look",
        "1. AC-1 — It works. Verify: manual: look",
        "- AC-1 It works.\n  Verify: manual: look",
        "### AC-1: It works.\n\nVerify: manual: look",
        "### AC-1\nIt works.\n- Verify: manual: look",
        "- AC-1: It\n  works. Verify:\n  manual: look",
        "- AC-1: It works.\n  - Verify: manual: look",
        "- AC-1: It works.\n- Verify: manual: look",
        "AC-1: It works.\n\nVerify: manual: look\n\nClosing words.",
        "AC-1: It works.\nVerify: manual: look\n---",
        "- AC-1: It works. <!-- Verify: command: x --> Verify: manual: look",
    ] {
        let proofs = vec![Proof::Manual("look".to_owned())];
        let expected = Criterion {
            id: "AC-1".to_owned(),
            line: 2,
            text: "It works.".to_owned(),
            proofs,
        };
        assert_eq!(
            readable(&format!("{HEADING}{written}\n")).criteria,
            [expected],
            "{written:?}"
        );
    }
}

#[test]
fn ids_and_text_are_kept() {
    let spec = readable("AC-7B: 优惠券 `a_b` 被拒绝\nAC-1.2: Users can verify: this\n");
    let found: Vec<_> = spec
        .criteria
        .iter()
        .map(|found| (&*found.id, &*found.text, found.proofs.len()))
        .collect();
    assert_eq!(
        found,
        [
            ("AC-7b", "优惠券 `a_b` 被拒绝", 0),
            ("AC-1.2", "Users can verify: this", 0)
        ]
    );
}

#[test]
fn mentions_and_examples_are_not_criteria() {
    for more in [
        "- AC-1 → T2",
        "- AC-1, AC-2 -> T2",
        "  as in AC-9, and in\n  AC-1. So it goes.",
        "  - AC-1 holds for guests too",
        "- Note: all of them run offline",
        "## Coverage\n- AC-1: the parser",
        "## Decisions\n- AC-1: kept as it is",
        "## Plan\n| AC | Task |\n|---|---|\n| AC-1 | T2 |",
        "```\n- AC-2: x. Verify: command: a\n```",
        "<!--\n- AC-2: x. Verify: command: a\n-->",
        "## Ticket\n> - AC-2: x. Verify: command: a",
        "## Review Feedback\n- AC-1: too vague",
    ] {
        assert_eq!(
            readable(&format!("{HEADING}- AC-1: x\n{more}\n"))
                .criteria
                .len(),
            1,
            "{more:?}"
        );
    }
}

#[test]
fn what_cannot_be_read_is_reported_with_its_line() {
    for (more, line) in [
        ("- AC-01: again", 3),
        ("- AC-2:", 3),
        ("- AC-two: y. Verify: manual: look", 3),
        ("- [ ] Guests can log in", 3),
        ("- AC-2: y. AC-3: z", 3),
        ("- AC-2: a ` tick. Verify: command: `a`", 3),
        (
            "- AC-2: y. Verify: command: a | expect: output matches /(/",
            3,
        ),
        (
            "- AC-2: y. Verify: command: a | expect: output matches /a",
            3,
        ),
        ("\n| AC | Text |\n|---|---|\n| AC-2 | y |", 6),
        ("\n> AC-2: y", 4),
        ("## More\n    - AC-2: y", 4),
        ("\n<details>\n- AC-2: y\n</details>", 5),
        ("```\n- AC-2: y", 4),
        ("<!--\n\n- AC-2: y", 5),
        ("\nAC-2: a ` tick\nAC-3: b ` tick", 5),
        ("## More\n- It is fast. Verify: command: a", 4),
        ("## Review Feedback\n- AC-2: y. Verify: command: a", 4),
    ] {
        assert_eq!(
            problem_lines(&format!("{HEADING}- AC-1: x\n{more}\n")),
            [line],
            "{more:?}"
        );
    }
}
