use super::*;

#[test]
fn a_spec_has_its_worst_status() {
    use SpecStatus::*;
    for (text, status) in [
        ("", Draft),
        ("**Status:** DRAFT", Draft),
        ("## Status: DRAFT", Draft),
        ("- Status: **DRAFT**", Draft),
        ("status: draft", Draft),
        ("Status: PENDING_REVIEW", Draft),
        ("Status: PLAN", Draft),
        ("Status: APPROVED (second try after NEEDS_HUMAN)", Approved),
        ("• **Status**:\u{a0}`approved`  ", Approved),
        ("##\u{a0}Status\n\n✅ Approved", Approved),
        ("Status: APPROVED\nStatus: 404 for guests", Approved),
        ("Status: needs clarification", NeedsClarification),
        ("Status: NEEDS\\_HUMAN", NeedsHuman),
        (
            "Status: APPROVED\nStatus: REJECTED\nStatus: DRAFT",
            Rejected,
        ),
        ("`Status: APPROVED`", Draft),
        ("a `b\nStatus: APPROVED`", Draft),
        ("a <!--\nStatus: APPROVED\n-->", Draft),
        ("```\nStatus: APPROVED\n```", Draft),
        ("    Status: APPROVED", Draft),
        ("> Status: APPROVED", Draft),
        ("<!--\nStatus: APPROVED\n-->", Draft),
        ("a | b\n--|--\nStatus: APPROVED | c", Draft),
    ] {
        assert_eq!(readable(text).status, status, "{text:?}");
    }
    for text in [
        "Status: not approved",
        "Status: DRAFT | APPROVED",
        "Status: APPROVED_SOON",
        "Status: ~~APPROVED~~",
    ] {
        assert_eq!(
            (Requirements::parse(text).status, problem_lines(text)),
            (Draft, vec![1]),
            "{text:?}"
        );
    }
}

#[test]
fn a_verify_report_has_its_worst_status() {
    use VerifyStatus::*;
    for (text, status) in [
        ("Status: SUCCESS ✅", Some(Success)),
        ("Status: PASS", Some(Success)),
        ("## Status: NEEDS_HUMAN (task 1 SUCCESS)", Some(NeedsHuman)),
        ("Status: SUCCESS\n\nStatus: NEEDS_HUMAN", Some(NeedsHuman)),
        ("Status: SUCCESS or NEEDS_HUMAN", None),
        ("It was a SUCCESS", None),
    ] {
        assert_eq!(read(VerifyReport::parse, text).status, status, "{text:?}");
    }
}

#[test]
fn a_review_has_its_worst_verdict() {
    use ReviewVerdict::*;
    for (text, verdict) in [
        ("Verdict: APPROVE", Some(Approve)),
        ("Status: Approved.", Some(Approve)),
        (
            "## Verdict\n**APPROVE**\n\nStatus: 3 tests pass",
            Some(Approve),
        ),
        ("Verdict: CHANGES REQUESTED", Some(ChangesRequested)),
        ("## Decision\n\nCHANGES_REQUESTED", Some(ChangesRequested)),
        (
            "Verdict: APPROVE\nDecision: REQUEST_CHANGES",
            Some(ChangesRequested),
        ),
        (
            "Previous verdict: APPROVE\n\nVerdict: DEFER (cannot approve yet)",
            Some(Defer),
        ),
        ("Previous verdict: APPROVE", None),
        ("Verdict: do not approve", None),
        ("Status: APPROVED\nVerdict: do not approve", None),
        ("Verdict: APPROVE | CHANGES REQUESTED | DEFER", None),
        ("Verdict: `APPROVE` / `DEFER`", None),
        ("- [ ] Verdict: APPROVE", None),
    ] {
        assert_eq!(read(review_verdict, text), verdict, "{text:?}");
    }
}

#[test]
fn only_automated_evidence_names_tests() {
    let report = read(
        VerifyReport::parse,
        "- AC-1: automated-test — tests/test_a.py::test_too_long (2 passed)\n\
         - **AC1**: `automated-test` — `tests/b.py`, a.test.ts::is too long\n\
         - AC-2: command — pytest tests/test_c.py | exit 0\n\
         - AC-3: none — no automated test in tests/test_d.py\n\
         ## Proposed Spec Changes\n- AC-4: automated test `tests/e.py` is wrong\n",
    );
    let named = [
        test("tests/test_a.py", Some("test_too_long")),
        test("tests/b.py", None),
        test("a.test.ts", Some("is too long")),
    ];
    assert_eq!(
        Vec::from_iter(report.tests),
        [("AC-1".to_owned(), named.to_vec())]
    );
    assert_eq!(
        report.proposed_spec_changes.as_deref(),
        Some("- AC-4: automated test `tests/e.py` is wrong")
    );
    for nothing in ["", "-", "None.", "- (none)"] {
        assert_eq!(
            VerifyReport::parse(&format!("## Proposed Spec Changes\n{nothing}"))
                .proposed_spec_changes,
            None
        );
    }
}

#[test]
fn evidence_counts_in_a_table_row() {
    for (row, counts) in [
        ("| AC-1 | automated-test | `tests/a.py::b` | |", true),
        (
            "| **AC-1** | It is refused. | ✅ PASS | Automated test: tests/a.py::b |",
            true,
        ),
        ("AC-1 | automated-test — tests/a.py::b | passed", true),
        (
            "| AC-1 | none | no automated test in tests/a.py::b |",
            false,
        ),
        (
            "\n```\n| AC-1 | automated-test | tests/a.py::b |\n```",
            false,
        ),
    ] {
        let report = read(
            VerifyReport::parse,
            &format!("| AC | Kind | Test | Note |\n|---|---|---|---|\n{row}\n"),
        );
        assert_eq!(
            report.tests.get("AC-1"),
            counts.then_some(&vec![test("tests/a.py", Some("b"))]),
            "{row}"
        );
    }
}
