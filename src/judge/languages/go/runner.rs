//! `go test`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;

use crate::judge::languages::results::{Outcome, Reading, TestResult};
use crate::judge::languages::runner::{Invocation, Reporting, Runner};
use crate::judge::languages::test_file::TestFile;
use crate::sys::shell::owned;

const NOTHING_MATCHED: &str = "[no tests to run]";

pub struct GoTest;

/// A line of `go test -json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: Option<String>,
    output: String,
}

impl Runner for GoTest {
    fn name(&self) -> &'static str {
        "go test"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        program == "go" && args.first().is_some_and(|command| command == "test")
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let dir = file.nearest(&["go.mod"]).unwrap_or(Path::new(""));
        let package = Path::new(".").join(file.path.parent()?.strip_prefix(dir).ok()?);
        // go runs packages, so the file's own tests are picked by name.
        let mut levels = file.name.into_iter().flat_map(|name| name.split('/'));
        let wanted = levels.next();
        let functions = regex!(r"(?m)^[ \t]*func\s+((?:Test|Example|Fuzz)\w*)\s*\(").captures_iter(&file.source);
        let names = functions.map(|function| function.extract::<1>().1[0]);
        let names: Vec<_> = names.filter(|name| *name != "TestMain" && wanted.is_none_or(|one| one == *name)).collect();
        let subtests: String = levels.map(|level| format!("/^{}$", regex::escape(&level.replace(' ', "_")))).collect();
        let pattern = format!("^({})${subtests}", names.join("|"));
        Some(Invocation::new(owned(&["go", "test", "-run", &pattern, package.to_str()?]), dir))
    }

    fn reporting(&self, args: &[String], _report: &str) -> Option<Reporting> {
        // `-C` must come first.
        Reporting::unless(args, &["-json", "-C"], &["-json"]).map(|reporting| Reporting { at: 1, ..reporting })
    }

    fn stopping_early(&self) -> &'static [&'static str] {
        &["-failfast"]
    }

    fn selecting(&self, names: &[String]) -> Vec<String> {
        owned(&["-run", &format!("^({})$", names.join("|"))])
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let events: Vec<Event> = output.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        let text = self.readable(output.into());
        let results = if events.iter().any(|event| !event.package.is_empty()) {
            results_of_events(&events)
        } else {
            results_of_text(&text)
        };
        let packages: Vec<_> =
            regex!(r"(?m)^(ok  |FAIL|\?   )\t.*").find_iter(&text).map(|line| line.as_str()).collect();
        let ran_some = packages.iter().any(|line| line.starts_with("ok") && !line.contains(NOTHING_MATCHED));
        if results.is_empty() && ran_some && events.is_empty() {
            // Without `-v`, a package that passes says nothing of its tests.
            return Reading::NotCounted;
        }
        if results.is_empty() && packages.is_empty() {
            return Reading::Unreported;
        }
        let unbuilt = regex!(r"(?m)^FAIL\t(.*)\[(?:build|setup) failed\]").captures_iter(&text);
        let unbuilt = unbuilt.map(|package| TestResult::new(package[1].trim(), Outcome::Unloadable));
        // Where a test ends its process, go reports the package's result as that test's.
        let ends_package = |event: &&Event| event.test.is_none() && outcome(&event.action).is_some();
        let ended: BTreeSet<_> = events.iter().filter(ends_package).map(|event| &event.package).collect();
        let never_ended = |event: &Event| event.action == "run" && !ended.contains(&event.package);
        Reading::Counted(own_results(&results).chain(unbuilt).collect())
            .unless_cut_short(events.iter().any(never_ended))
    }

    fn readable(&self, output: String) -> String {
        let text = |line: &str| match serde_json::from_str::<Event>(line) {
            Ok(event) if event.output.starts_with("=== ") => String::new(),
            Ok(event) if !event.action.is_empty() => event.output,
            _ => format!("{line}\n"),
        };
        output.lines().map(text).collect()
    }
}

/// By package and test.
type Outcomes<'a> = BTreeMap<(&'a str, &'a str), Outcome>;

fn outcome(word: &str) -> Option<Outcome> {
    match word {
        "pass" | "PASS" => Some(Outcome::Passed),
        "fail" | "FAIL" => Some(Outcome::Failed),
        "skip" | "SKIP" => Some(Outcome::Skipped),
        _ => None,
    }
}

fn results_of_events(events: &[Event]) -> Outcomes<'_> {
    // A test is reported as passed even if the subtest that was asked for does not exist.
    let idle: BTreeSet<_> =
        events.iter().filter(|event| event.output.contains(NOTHING_MATCHED)).map(|event| &event.package).collect();
    let busy = events.iter().filter(|event| !idle.contains(&event.package));
    busy.filter_map(|event| Some(((event.package.as_str(), event.test.as_deref()?), outcome(&event.action)?))).collect()
}

fn results_of_text(text: &str) -> Outcomes<'_> {
    let lines = regex!(r"(?m)^\s*--- (PASS|FAIL|SKIP): (\S+)").captures_iter(text).map(|line| line.extract().1);
    lines.filter_map(|[word, test]| Some((("", test), outcome(word)?))).collect()
}

/// A parent passes even if all its subtests were skipped, so it counts only for a failure that is its own.
fn own_results<'a>(results: &'a Outcomes) -> impl Iterator<Item = TestResult> + 'a {
    let parents = |only_failed: bool| -> BTreeSet<_> {
        let children = results.iter().filter(|(_, outcome)| !only_failed || **outcome == Outcome::Failed);
        children
            .flat_map(|(&(package, test), _)| test.match_indices('/').map(move |(at, _)| (package, &test[..at])))
            .collect()
    };
    let (of_any, of_failed) = (parents(false), parents(true));
    results.iter().filter_map(move |(test, outcome)| {
        let covered = if *outcome == Outcome::Failed { &of_failed } else { &of_any };
        (!covered.contains(test)).then(|| TestResult::new(test.1, *outcome).in_suite(Some(test.0)))
    })
}
