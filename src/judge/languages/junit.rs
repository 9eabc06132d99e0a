//! JUnit XML, which nearly every runner can write.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::results::Results;
use super::test_id::{Outcome, TestResult};
use crate::sys::text::shorten;

const MESSAGE_CHARS: usize = 1000;

/// Reads the test cases themselves, since runners disagree on what the totals mean. `xml` may be several reports.
pub fn results(xml: &str) -> Option<Results> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut results = Results::default();
    let mut case: Option<TestResult> = None;
    let mut broken_suite = None;
    let mut depth = None;
    let mut is_in_failure = false;
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) => {
                depth = Some(depth.unwrap_or(0usize) + 1);
                is_in_failure = matches!(element.local_name().as_ref(), "failure" | "error");
                match (element.local_name().as_ref(), &mut case) {
                    ("testcase", _) => case = Some(test_case(&element)),
                    ("failure" | "error", Some(case)) => case.outcome = failure(&element),
                    ("skipped", Some(case))
                        if attribute(&element, "message")
                            .is_some_and(|why| why == "Unable to find executable") =>
                    {
                        case.outcome = Outcome::Unloadable
                    }
                    ("skipped", Some(case)) if case.outcome == Outcome::Passed => {
                        case.outcome = Outcome::Skipped
                    }
                    ("failure" | "error", None) => _ = broken_suite.get_or_insert_default(),
                    ("testsuite" | "testsuites", _) if counts_a_failure(&element) => {
                        broken_suite = Some(attribute(&element, "name").unwrap_or_default());
                    }
                    _ => {}
                }
            }
            Event::Text(text)
                if let Some(case) = case
                    .as_mut()
                    .filter(|case| case.outcome.is_failure() && is_in_failure) =>
            {
                let message = case.message.get_or_insert_default();
                *message = shorten(&format!("{message}{}", &*text), MESSAGE_CHARS);
            }
            Event::End(element) => {
                is_in_failure = false;
                depth = Some(depth?.checked_sub(1)?);
                results
                    .tests
                    .extend(case.take_if(|_| element.local_name().as_ref() == "testcase"));
            }
            Event::Eof => break,
            _ => {}
        }
    }
    // A failed set-up or tear-down may belong to no case.
    if let Some(name) = broken_suite.filter(|_| !results.counts().has_failed()) {
        results.tests.push(TestResult::new([name], Outcome::Failed));
    }
    (depth == Some(0)).then_some(results)
}

fn test_case(element: &BytesStart) -> TestResult {
    let outcome = match attribute(element, "status").as_deref() {
        Some("notrun" | "disabled" | "skipped") => Outcome::Skipped,
        _ => Outcome::Passed,
    };
    TestResult::new(attribute(element, "name"), outcome)
        .in_suite(attribute(element, "classname").as_deref())
        .in_file(attribute(element, "file").as_deref())
}

fn failure(element: &BytesStart) -> Outcome {
    let is_of_loading =
        attribute(element, "message").is_some_and(|message| message == "collection failure");
    if is_of_loading {
        Outcome::Unloadable
    } else {
        Outcome::Failed
    }
}

fn counts_a_failure(suite: &BytesStart) -> bool {
    let mut totals = ["errors", "failures"]
        .into_iter()
        .filter_map(|name| attribute(suite, name));
    totals.any(|total| total.parse().is_ok_and(|total: u64| total > 0))
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    // Checking for a repeated name takes quadratic time.
    let mut attributes = element.attributes();
    let found = attributes
        .with_checks(false)
        .flatten()
        .find(|one| one.key.as_ref() == name)?;
    Some(quick_xml::escape::unescape(&found.value).ok()?.into_owned())
}
