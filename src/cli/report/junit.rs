//! The verdict, the checks and the change's tests as a JUnit report. What shows nothing is skipped, and never passed.

use quick_xml::escape::escape;

use crate::judge::check::{CheckStatus, Checked, check_status};
use crate::judge::wording::test_rows::{test_label, test_remark};
use crate::judge::{Conclusion, CriterionStatus, Findings, TestRow};
use crate::sys::progress::{harmless, plain};

#[derive(Clone, Copy, PartialEq)]
enum End {
    Passed,
    Skipped,
    Failed,
}

struct Case {
    class: String,
    name: String,
    end: End,
    remark: String,
    /// Shown for a failure.
    output: String,
}

pub fn junit(checked: &Checked) -> String {
    let findings = &checked.examination;
    let mut cases = vec![Case {
        class: "caf".into(),
        name: "verdict".into(),
        end: match findings.conclusion {
            Conclusion::Fail => End::Failed,
            other if other.is_open() => End::Skipped,
            _ => End::Passed,
        },
        remark: format!("{}: {}", findings.conclusion, findings.reason),
        output: String::new(),
    }];
    cases.extend(findings.checks().map(|run| Case {
        class: "checks".into(),
        name: run.command.clone(),
        end: match check_status(run) {
            CheckStatus::Pass => End::Passed,
            CheckStatus::Fail => End::Failed,
            CheckStatus::FailsOnBase | CheckStatus::NoResult => End::Skipped,
        },
        remark: format!("{}: {}", check_status(run), run.ending),
        output: run.output.clone(),
    }));
    cases.extend(findings.tests.iter().map(|test| Case {
        class: test.path.clone(),
        name: test.title(),
        end: match test.status {
            CriterionStatus::Pass => End::Passed,
            CriterionStatus::Fail => End::Failed,
            CriterionStatus::Unverified => End::Skipped,
        },
        remark: format!("{} ({})", test_label(test), test_remark(test)),
        output: output_about(findings, test),
    }));
    let count = |end| cases.iter().filter(|case| case.end == end).count();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"caf check\" tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n{}</testsuite>\n</testsuites>\n",
        cases.len(),
        count(End::Failed),
        count(End::Skipped),
        String::from_iter(cases.iter().map(element)),
    )
}

/// That of the first failed command that names the test's file.
fn output_about(findings: &Findings, test: &TestRow) -> String {
    let mut failed = findings.commands.iter().filter(|run| run.is_own_failure());
    let run =
        failed.find(|run| run.command.contains(&test.path) || run.output.contains(&test.path));
    run.map(|run| run.output.clone()).unwrap_or_default()
}

fn element(case: &Case) -> String {
    let [class, name, remark] =
        [&case.class, &case.name, &case.remark].map(|text| escape(plain(text)).into_owned());
    let inside = match case.end {
        End::Passed => format!("<system-out>{remark}</system-out>"),
        End::Skipped => format!("<skipped message=\"{remark}\">{remark}</skipped>"),
        End::Failed => {
            let output = String::from_iter(
                case.output
                    .lines()
                    .map(|line| format!("\n{}", harmless(line))),
            );
            format!(
                "<failure message=\"{remark}\">{remark}{}</failure>",
                escape(output)
            )
        }
    };
    format!("<testcase classname=\"{class}\" name=\"{name}\">{inside}</testcase>\n")
}
