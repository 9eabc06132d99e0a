//! Runs in a few words, for tables of tests.

use super::run::{End, Run};
use crate::judge::languages::{Outcome, Reading, Results, Start, TestResult, function_name};
use crate::sys::process::Ending;
use crate::sys::sandbox::Denial;

/// `words` begin with the exit code, or `timeout`. `+a` is a test that passed, `-a` one that failed, `~a` one that was
/// skipped, and `!a` one whose file did not load. `test_old` and `test_new` lie in `test_shop.py`, and any other in a
/// file of its name. The other words are facts about the whole run.
pub fn run(words: &str) -> Run {
    let mut words = words.split(' ');
    let ending = match words.next().unwrap() {
        "timeout" => Ending::TimedOut(std::time::Duration::from_secs(60)),
        code => Ending::Exit(code.parse().unwrap()),
    };
    let mut run = Run::new("suite".into(), End::Finished(ending));
    let mut tests = Vec::new();
    let mut reading = None;
    for word in words {
        match word {
            "lint" => reading = Some(Reading::NotTests),
            "unreported" => reading = Some(Reading::Unreported),
            "stops" => run.missed_a_runner = true,
            "unbuilt" => run.skipped_build = true,
            "full" => run.disk_was_full = true,
            "denied" => run.denials = [Denial::Read("~/a".into())].into(),
            _ if let Some(path) = word.strip_prefix('>') => run.changed.push(path.into()),
            _ => tests.push(result(word)),
        }
    }
    let start = Some(Start {
        runner: "pytest".into(),
        dir: String::new(),
        earlier: 0,
    });
    run.readings
        .push(reading.unwrap_or(Reading::Counted(Results {
            tests,
            start,
            ..Results::default()
        })));
    run
}

fn result(word: &str) -> TestResult {
    let (sign, name) = word.split_at(1);
    let result = match sign {
        "+" => TestResult::new([name], Outcome::Passed),
        "-" => TestResult::new([name], Outcome::Failed),
        "~" => TestResult::new([name], Outcome::Skipped),
        "!" => TestResult::untitled(Outcome::Unloadable),
        _ => panic!("{word} is no word of a run"),
    };
    let file = if name.starts_with("test_") {
        "shop"
    } else {
        function_name(name)
    };
    result.in_file(Some(&format!("test_{file}.py")))
}
