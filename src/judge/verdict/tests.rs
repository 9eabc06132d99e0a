//! Tables of records, and what caf says of each. `sample::run` explains the words for a run.

use super::*;
use crate::judge::audit::Audit;
use crate::judge::change::ChangedFile;
use crate::judge::contents::Contents;
use crate::judge::evidence::{CriterionStatus, EvidenceKind, Mutants, WithoutChange};
use crate::judge::reach::{Hits, changed_code};
use crate::judge::scenario::sample::run;
use crate::judge::scenario::{Criterion, Expectation, Job, Runs, Share, TestRef};

const OLD_TEST: &str = "def test_old():\n    assert valid('a')\n";
const NEW_TEST: &str = "def test_new():\n    assert not valid('a' * 17)\n";
const HOLLOW_TEST: &str = "def test_new():\n    valid('a' * 17)\n";
const GREEN: &str = "0 +other +test_old +test_new";
const SHOWN: &str = "1 +test_old -test_new";

/// An edit to `shop.py`, and `test` added to `test_shop.py`.
fn change(test: &str) -> Contents {
    let files = vec![
        ChangedFile::new("shop.py", "shop.py", "MOST = 99\n", "MOST = 16\n"),
        ChangedFile::new(
            "test_shop.py",
            "test_shop.py",
            OLD_TEST,
            &format!("{OLD_TEST}\n{test}"),
        ),
    ];
    Contents {
        audit: Audit::of_files(&files),
        code: changed_code(&files),
        files,
        submodule: None,
    }
}

/// A check that gives the same each time.
fn check(here: &str, on_base: &str) -> Trial {
    let runs = Runs {
        whole_again: (!run(here).has_passed()).then(|| run(here)),
        ..run(here).into()
    };
    let on_base = (!on_base.is_empty()).then(|| run(on_base));
    Trial {
        job: Job::Check("suite".into()),
        verbatim: false,
        reports: Vec::new(),
        runs,
        on_base,
    }
}

/// The first of the checks has run `test_shop.py`. `without` is that file on the old code.
fn record(trials: Vec<Trial>, without: &str) -> Record {
    let without = Some(Without::Ran {
        runs: Box::new(run(without).into()),
        lacks_script: false,
        doubt: None,
    });
    let answer = Answer {
        trial: 0,
        share: Share::Shared,
        remark: None,
        without,
    };
    let answers = [(Subject::Test(TestRef::file("test_shop.py")), Ok(answer))].into();
    Record {
        has_checks: true,
        trials,
        answers,
        ..Record::default()
    }
}

fn first_line(record: &Record, contents: &Contents) -> String {
    let findings = decide(record, contents);
    format!("{} {}", findings.conclusion, findings.reason)
}

#[track_caller]
fn assert_says(found: &str, verdict: &str, words: &str) {
    assert!(
        found.starts_with(&format!("{verdict} ")) && found.contains(words),
        "{found:?} is no {verdict} with {words:?}"
    );
}

#[test]
fn a_changed_test_proves_only_if_it_passes_with_the_change_and_not_without() {
    for (test, here, without, verdict, words) in [
        (
            NEW_TEST,
            GREEN,
            SHOWN,
            "PROVED",
            "1 of 1 changed test fails without this change",
        ),
        (
            NEW_TEST,
            GREEN,
            "1 !test_new",
            "PROVED",
            "cannot run without",
        ),
        (
            NEW_TEST,
            GREEN,
            "0 +test_old +test_new",
            "UNPROVED",
            "passes without this change too",
        ),
        (
            NEW_TEST,
            GREEN,
            "0 +test_old ~test_new",
            "UNPROVED",
            "on the base, it was skipped",
        ),
        (
            NEW_TEST,
            GREEN,
            "timeout",
            "UNPROVED",
            "timed out on the base",
        ),
        (
            NEW_TEST,
            GREEN,
            "1 -test_new denied",
            "UNPROVED",
            "sandbox denied",
        ),
        (
            NEW_TEST,
            "0 +test_old ~test_new",
            SHOWN,
            "UNPROVED",
            "it was skipped",
        ),
        (
            NEW_TEST,
            "0 +test_old",
            SHOWN,
            "UNPROVED",
            "did not report it",
        ),
        (
            NEW_TEST,
            "1 +test_old -test_new",
            SHOWN,
            "FAIL",
            "1 of 1 changed test fails",
        ),
        (
            NEW_TEST,
            "0 +test_old -test_new",
            SHOWN,
            "FAIL",
            "1 of 1 changed test fails",
        ),
        (
            NEW_TEST,
            "1 +test_old -test_new full",
            SHOWN,
            "UNPROVED",
            "disk was nearly full",
        ),
        (HOLLOW_TEST, GREEN, SHOWN, "PROVED", "fails without"),
        (
            HOLLOW_TEST,
            GREEN,
            "1 !test_new",
            "UNPROVED",
            "assert nothing",
        ),
    ] {
        assert_says(
            &first_line(&record(vec![check(here, "")], without), &change(test)),
            verdict,
            words,
        );
    }
}

#[test]
fn a_failure_is_the_bases_only_if_the_same_fails_there() {
    for (here, on_base, verdict, words) in [
        ("1 +a -b", "1 -b", "PROVED", "fails on the base too"),
        ("1 +a -b", "0 +b", "FAIL", "`suite` fails: b"),
        ("0 +a -b", "0 +b", "FAIL", "`suite` fails: b"),
        ("1 -a -b", "1 +a -b", "FAIL", "`suite` fails: a"),
        ("1 -a +b", "1 +a -b", "FAIL", "`suite` fails: a"),
        ("1 -a -a", "1 -a +a", "FAIL", "`suite` fails: a"),
        ("1 -a[2]", "1 -a[1]", "PROVED", "fails on the base too"),
        ("1 -a[2]", "1 -a[1] +a[2]", "FAIL", "`suite` fails: a[2]"),
        ("1 -a[1] -a[2]", "1 -a[1]", "FAIL", "`suite` fails: a[2]"),
        (
            "1 -a[3] -a[4]",
            "1 -a[1] +a[2]",
            "FAIL",
            "`suite` fails: a[4]",
        ),
        ("1 -a", "1 !b", "FAIL", "`suite` fails: a"),
        ("1 -a", "1 lint stops", "FAIL", "`suite` fails: a"),
        ("1 -a", "", "FAIL", "`suite` fails: a"),
        ("1 lint", "1 lint", "PROVED", "fails on the base too"),
        ("12 lint", "1 lint", "FAIL", "`suite` fails"),
        ("1 lint", "0 lint", "FAIL", "`suite` fails"),
        ("1 +a -b denied", "1 +b denied", "FAIL", "`suite` fails: b"),
        ("1 +a -b denied", "0 +b", "PARTLY_PROVED", "sandbox denied"),
        (
            "1 +a -b full",
            "0 +b",
            "PARTLY_PROVED",
            "disk was nearly full",
        ),
    ] {
        let record = record(vec![check(GREEN, ""), check(here, on_base)], SHOWN);
        assert_says(&first_line(&record, &change(NEW_TEST)), verdict, words);
    }
}

#[test]
fn a_check_that_checked_nothing_keeps_a_change_from_being_proved() {
    for (here, on_base, why) in [
        ("0", "", "no test ran"),
        ("0 ~a", "", "no test ran: 1 skipped"),
        ("0 unreported", "", "the runner never reported"),
        (
            "1 lint stops",
            "1 lint stops",
            "it stops before its tests have run",
        ),
        (
            "2 unreported",
            "2 unreported",
            "it stops before its tests have run",
        ),
        (
            "timeout +a",
            "timeout +a",
            "it stops before its tests have run",
        ),
    ] {
        let record = record(vec![check(GREEN, ""), check(here, on_base)], SHOWN);
        let found = first_line(&record, &change(NEW_TEST));
        assert_says(&found, "PARTLY_PROVED", ", but `suite` gave no result: ");
        assert_says(&found, "PARTLY_PROVED", why);
    }
}

#[test]
fn a_check_fails_for_a_write_only_to_the_change_or_to_what_a_test_expects() {
    for (here, on_base, verdict) in [
        ("0 lint >dist/shop.js", "", "PROVED"),
        ("0 lint >Cargo.lock", "", "PROVED"),
        ("0 lint >shop.py", "0 lint", "FAIL"),
        ("0 lint >__snapshots__/a.snap", "0 lint", "FAIL"),
        ("0 lint >shop.py", "0 lint >shop.py", "PROVED"),
    ] {
        let record = record(vec![check(GREEN, ""), check(here, on_base)], SHOWN);
        assert_says(&first_line(&record, &change(NEW_TEST)), verdict, "");
    }
}

#[test]
fn a_criterion_is_proved_by_just_those_records_that_prove_the_change() {
    for test in [NEW_TEST, HOLLOW_TEST] {
        for here in [GREEN, "0 +test_old ~test_new", "1 +test_old -test_new"] {
            for without in [SHOWN, "0 +test_old +test_new", "1 !test_new", "timeout"] {
                let mut record = record(vec![check(here, "")], without);
                let alone = decide(&record, &change(test)).conclusion;
                let proof = AskedProof {
                    kind: EvidenceKind::AutomatedTest,
                    label: "test_shop.py".into(),
                    is_of_spec: true,
                    subject: Ok(Subject::Test(TestRef::file("test_shop.py"))),
                    expect: Expectation::default(),
                };
                let criterion = Criterion {
                    id: "AC-1".into(),
                    line: 1,
                    text: String::new(),
                    proofs: Vec::new(),
                };
                record.criteria.push(AskedCriterion {
                    criterion,
                    proofs: vec![proof],
                });
                let findings = decide(&record, &change(test));
                let row = &findings.criteria[0];
                let is_shown = row
                    .without_change
                    .is_some_and(|found| found != WithoutChange::Passes);
                let case = format!("{test} | {here} | {without}: {}", row.reason);
                assert_eq!(findings.conclusion, alone, "{case}");
                assert_eq!(
                    row.status == CriterionStatus::Pass && is_shown,
                    alone == Conclusion::Proved,
                    "{case}"
                );
                assert_eq!(
                    row.status == CriterionStatus::Fail,
                    alone == Conclusion::Fail,
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn a_suite_that_times_out_fails_only_if_the_base_is_far_quicker() {
    for (seconds_on_base, verdict) in [(5, "FAIL"), (50, "PARTLY_PROVED")] {
        let mut slow = check("timeout +a", "0 +a +b");
        slow.runs.first.took = std::time::Duration::from_secs(60);
        slow.on_base.as_mut().unwrap().took = std::time::Duration::from_secs(seconds_on_base);
        let record = record(vec![check(GREEN, ""), slow], SHOWN);
        assert_says(&first_line(&record, &change(NEW_TEST)), verdict, "`suite`");
    }
}

#[test]
fn only_what_was_seen_to_run_and_to_catch_every_fault_is_covered() {
    let mutants = |caught, survived, not_run| Mutants {
        caught,
        survived,
        not_run,
        ..Mutants::default()
    };
    for (is_hit, is_whole, all, verdict, words) in [
        (
            true,
            true,
            mutants(3, 0, 0),
            "COVERED",
            "all 3 deliberate faults",
        ),
        (true, true, mutants(3, 1, 0), "UNPROVED", "miss 1 of 4"),
        (true, true, mutants(3, 0, 1), "UNPROVED", ""),
        (true, true, mutants(0, 0, 0), "UNPROVED", ""),
        (
            false,
            true,
            mutants(3, 0, 0),
            "UNPROVED",
            "no test reaches shop.py",
        ),
        (false, false, mutants(3, 0, 0), "UNPROVED", ""),
    ] {
        let mut suite = check(GREEN, "");
        suite.runs.first.hits = Some(Hits(
            is_hit
                .then(|| (0, Default::default()))
                .into_iter()
                .collect(),
        ));
        let record = Record {
            has_probed_all: is_whole,
            mutants: Some(TriedMutants {
                all,
                by_file: Default::default(),
                only_others_catch: false,
                old_tests_miss_too: false,
            }),
            ..record(vec![suite], "0 +test_old +test_new")
        };
        assert_says(&first_line(&record, &change(NEW_TEST)), verdict, words);
    }
}

#[test]
fn a_check_may_renew_a_build_or_a_lock_file_that_the_change_edits_too() {
    for path in ["dist/shop.js", "Cargo.lock"] {
        let mut contents = change(NEW_TEST);
        contents
            .files
            .insert(0, ChangedFile::new(path, path, "1", "2"));
        let record = record(
            vec![
                check(GREEN, ""),
                check(&format!("0 lint >{path}"), "0 lint"),
            ],
            SHOWN,
        );
        assert_says(&first_line(&record, &contents), "PROVED", "");
    }
}
