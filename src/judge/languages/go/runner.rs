//! `go test`.

use crate::judge::languages::results::Reading;
use crate::judge::languages::runner::{Invocation, Runner};
use crate::judge::languages::selection::{
    Only, escaped, has_option, is_operand, without_operands, without_options,
};
use crate::judge::languages::test_id::{Outcome, TestResult};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;

use crate::judge::languages::test_file::TestFile;
use crate::sys::files::read_text;
use crate::sys::git::digest;
use crate::sys::process::variable;
use crate::sys::shell::owned;

const NOTHING_MATCHED: &str = "[no tests to run]";

const FLAGS: &[&str] = &["-v", "-race", "-short", "-cover", "-json", "-failfast"];

pub struct GoTest;

/// Where the test program of one package can stay between mutants, since go links it anew unless it finds it there.
fn kept_program(args: &[String]) -> Option<String> {
    let mut packages = (1..args.len()).filter(|at| is_operand(args, *at, FLAGS));
    let package = &args[packages.next()?];
    if packages.next().is_some() || package.contains("...") || has_option(args, &["-o", "-args"]) {
        return None;
    }
    let name = digest(format!("{:?}{package}", std::env::current_dir().ok()?));
    Some(format!("{}/caf-{name}.test", variable("GOCACHE")?))
}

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
        Some(Invocation::new(owned(&["go", "test"]), dir))
    }

    /// go runs packages, so a file's own tests are picked by name.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let (options, of_tests) = args.split_at(
            args.iter()
                .position(|arg| arg == "-args")
                .unwrap_or(args.len()),
        );
        let mut packages = BTreeSet::from_iter(
            only.selection
                .tests
                .iter()
                .filter_map(|test| test.suite.clone()),
        );
        packages.extend(only.files().iter().map(|file| {
            Path::new(".")
                .join(file)
                .with_file_name("")
                .display()
                .to_string()
        }));
        let mut narrowed = owned(&["test"]);
        narrowed.extend(without_options(
            &without_operands(options, FLAGS),
            &[],
            &["-coverprofile"],
        ));
        if let Some(names) = functions(only) {
            narrowed.extend([
                "-run".into(),
                format!("^({})$", Vec::from_iter(names).join("|")),
            ]);
        }
        narrowed.extend(
            packages
                .iter()
                .map(|package| package.trim_end_matches('/').to_owned()),
        );
        [&narrowed, of_tests].concat()
    }

    fn on_failure(&self, args: &[String], stops: bool) -> Vec<String> {
        let mut args = without_options(args, &["-failfast"], &[]);
        if stops && !has_option(&args, &["-C"]) {
            let kept = kept_program(&args).map(|path| format!("-o={path}"));
            args.splice(1..1, kept.into_iter().chain(["-failfast".into()]));
        }
        args
    }

    /// `-C` must come first.
    fn reporting(&self, args: &[String], _report: &str, _reporters: &Path) -> Option<Vec<String>> {
        (!has_option(args, &["-json", "-C"]))
            .then(|| [&args[..1], &owned(&["-json"]), &args[1..]].concat())
    }

    fn claim(&self, file: &TestFile, results: &mut [TestResult]) {
        let module = file.nearest(&["go.mod"]).unwrap_or(Path::new(""));
        let manifest = file.read(module.join("go.mod"));
        let name = regex!(r#"(?m)^module\s+"?([^\s"]+)"#)
            .captures(&manifest)
            .map_or("", |found| found.extract::<1>().1[0]);
        let package = Path::new(name)
            .join(file.argument(module))
            .with_file_name("");
        let (functions, methods) = declared(&file.source);
        for result in results {
            let is_its = match &result.id.titles[..] {
                [] => true,
                [function, inner @ ..] => {
                    functions.contains(function) || inner.iter().any(|name| methods.contains(name))
                }
            };
            if is_its
                && result
                    .id
                    .suite
                    .as_ref()
                    .is_none_or(|suite| Path::new(suite) == package)
            {
                result.sources.push(file.path.display().to_string());
            }
        }
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let events: Vec<Event> = output
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect();
        let text = self.readable(output.into());
        let results = if events.iter().any(|event| !event.package.is_empty()) {
            results_of_events(&events)
        } else {
            results_of_text(&text)
        };
        let packages: Vec<_> = regex!(r"(?m)^(ok  |FAIL|\?   )\t.*")
            .find_iter(&text)
            .map(|line| line.as_str())
            .collect();
        let ran_some = packages
            .iter()
            .any(|line| line.starts_with("ok") && !line.contains(NOTHING_MATCHED));
        if results.is_empty() && ran_some && events.is_empty() {
            // Without `-v`, a package that passes says nothing of its tests.
            return Reading::NotCounted;
        }
        if results.is_empty() && packages.is_empty() {
            return Reading::Unreported;
        }
        if results.is_empty() && packages.iter().all(|line| line.starts_with('?')) {
            return Reading::NothingToTest;
        }
        let unbuilt = regex!(r"(?m)^FAIL\t(.*)\[(?:build|setup) failed\]").captures_iter(&text);
        let unbuilt = unbuilt.map(|package| {
            TestResult::untitled(Outcome::Unloadable).in_suite(Some(package[1].trim()))
        });
        // Where a test ends its process, go reports the package's result as that test's.
        let ends_package =
            |event: &&Event| event.test.is_none() && outcome(&event.action).is_some();
        let ended: BTreeSet<_> = events
            .iter()
            .filter(ends_package)
            .map(|event| &event.package)
            .collect();
        let started = events.iter().filter(|event| event.action == "run");
        let cut_short = &BTreeSet::from_iter(started.map(|event| &event.package)) - &ended;
        let is_believed = |test: &TestResult| {
            let package = test.id.suite.as_ref();
            test.outcome.is_failure() || !package.is_some_and(|name| cut_short.contains(name))
        };
        Reading::Counted(
            own_results(&results)
                .filter(is_believed)
                .chain(unbuilt)
                .collect(),
        )
        .unless_cut_short(!cut_short.is_empty())
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("build constraints exclude all Go files")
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

/// The file's test functions, and the methods that a suite would run as subtests.
fn declared(source: &str) -> (BTreeSet<String>, BTreeSet<String>) {
    let (mut functions, mut methods) = (BTreeSet::new(), BTreeSet::new());
    for found in regex!(r"(?m)^[ \t]*func\s*(\([^)]*\))?\s*((?:Test|Example|Fuzz)\w*)\s*\(")
        .captures_iter(source)
    {
        if found.get(1).is_some() {
            &mut methods
        } else {
            &mut functions
        }
        .insert(found[2].to_owned());
    }
    functions.remove("TestMain");
    (functions, methods)
}

/// Those that must run. `None` where one of another file may run the tests, as with a suite's methods.
fn functions(only: &Only) -> Option<BTreeSet<String>> {
    let mut all = BTreeSet::new();
    for file in &only.selection.files {
        let (functions, methods) = declared(&read_text(&only.root.join(file)));
        methods.is_empty().then_some(())?;
        all.extend(functions);
    }
    match only.titles() {
        Some(titles) => Some(titles.iter().map(|titles| escaped(&titles[0])).collect()),
        None => (!only.selection.files.is_empty()).then_some(all),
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
    let idle: BTreeSet<_> = events
        .iter()
        .filter(|event| event.output.contains(NOTHING_MATCHED))
        .map(|event| &event.package)
        .collect();
    let busy = events.iter().filter(|event| !idle.contains(&event.package));
    busy.filter_map(|event| {
        Some((
            (event.package.as_str(), event.test.as_deref()?),
            outcome(&event.action)?,
        ))
    })
    .collect()
}

fn results_of_text(text: &str) -> Outcomes<'_> {
    let lines = regex!(r"(?m)^\s*--- (PASS|FAIL|SKIP): (\S+)")
        .captures_iter(text)
        .map(|line| line.extract().1);
    lines
        .filter_map(|[word, test]| Some((("", test), outcome(word)?)))
        .collect()
}

/// A parent passes even if all its subtests were skipped, so it counts only for a failure that is its own.
fn own_results<'a>(results: &'a Outcomes) -> impl Iterator<Item = TestResult> + 'a {
    let parents = |only_failed: bool| -> BTreeSet<_> {
        let children = results
            .iter()
            .filter(|(_, outcome)| !only_failed || **outcome == Outcome::Failed);
        children
            .flat_map(|(&(package, test), _)| {
                test.match_indices('/')
                    .map(move |(at, _)| (package, &test[..at]))
            })
            .collect()
    };
    let (of_any, of_failed) = (parents(false), parents(true));
    results.iter().filter_map(move |(test, outcome)| {
        let covered = if *outcome == Outcome::Failed {
            &of_failed
        } else {
            &of_any
        };
        (!covered.contains(test))
            .then(|| TestResult::new(test.1.split('/'), *outcome).in_suite(Some(test.0)))
    })
}
