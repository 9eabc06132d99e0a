//! A proof that is about some of the tests is not judged by the others, or by a threshold for all of them.

use super::plan::Link;
use crate::judge::languages::{Counts, Reading};
use crate::sys::process::Ending;

/// Leaves the tests that count in `reading`. If the run failed only for another cause, returns that.
pub fn narrow(link: &Link, reading: &mut Reading, ending: Ending, output: &str) -> Option<&'static str> {
    let Reading::Counted(results) = reading else { return None };
    let had_failed = results.counts().has_failed();
    if let Some(wanted) = link.call.wanted.as_ref().filter(|_| results.unnamed == Counts::default()) {
        results.tests.retain(wanted);
    }
    let misses_threshold = regex!(
        r"(?mx) ^(FAIL\ Required\ test\ coverage | (ERROR:\ )?Coverage\ failure:\ total\ of)
        | ^(ERROR:\ Coverage\ for|Jest:)\ .*(does\ not\ meet|not\ met) | ^SimpleCov\ failed\ with\ exit\ 2"
    );
    let has_other_trouble = || regex!(r"Unhandled (Errors?|Rejection)|(?m)^INTERNALERROR").is_match(output);
    match ending {
        Ending::Exit(1..) if results.counts().has_failed() || has_other_trouble() => None,
        Ending::Exit(1..) if had_failed => Some("other tests that the runner took along failed"),
        Ending::Exit(1..) if link.is_part && misses_threshold.is_match(output) => {
            Some("the coverage threshold, which is for the whole suite, was not applied")
        }
        _ => None,
    }
}
