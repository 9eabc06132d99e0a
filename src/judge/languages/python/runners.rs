//! pytest, unittest, and Django's command for it.

use std::collections::BTreeSet;
use std::path::Path;

use crate::judge::languages::junit;
use crate::judge::languages::results::{Counts, Outcome, Reading, TestResult};
use crate::judge::languages::runner::{Invocation, Reporting, Runner};
use crate::judge::languages::test_file::TestFile;
use crate::sys::files::paths::file_name;
use crate::sys::shell::owned;

pub const MANIFESTS: &[&str] = &["pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini"];
const REQUIREMENTS: &[&str] = &["requirements.txt", "requirements-dev.txt"];
const NO_TESTS_EXIT: i32 = 5;

pub struct Pytest;

impl Runner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn is_called(&self, program: &str, _args: &[String]) -> bool {
        matches!(program, "pytest" | "py.test")
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let dir = project(file);
        let mut argv = match project_python(file, dir) {
            None if (file.installed)("pytest") => owned(&["pytest"]),
            python => [python.unwrap_or_else(|| system_python(file)), owned(&["-m", "pytest"])].concat(),
        };
        argv.push(file.argument(dir) + &file.name.map(|name| format!("::{name}")).unwrap_or_default());
        // Unlike `python -m pytest`, the `pytest` program does not import from the folder that it is started in.
        let search_path = (argv[0] == "pytest").then_some("PYTHONPATH");
        Some(Invocation { search_path, ..Invocation::new(argv, dir) })
    }

    fn reporting(&self, args: &[String], report: &str) -> Option<Reporting> {
        let reporting = Reporting::unless(args, &["--junit", "no:junitxml"], &[&format!("--junitxml={report}")])?;
        Some(Reporting { alters_output: false, ..reporting })
    }

    fn stopping_early(&self) -> &'static [&'static str] {
        &["--exitfirst", "--tb=no"]
    }

    fn selecting(&self, names: &[String]) -> Vec<String> {
        owned(&["-k", &names.join(" or ")])
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        let summaries =
            regex!(r"(?m)^(?:=+ )?((?:\d+ [a-z ]+(?:, )?)+|no tests ran) in \d[\d.]*s").captures_iter(output);
        let broken_conftest = output.contains("ImportError while loading conftest").then(unloadable);
        let totals = || summaries.map(|summary| Counts::from_summary(&summary[1])).chain(broken_conftest).collect();
        let reading = report.and_then(junit::results).map_or_else(totals, Reading::Counted);
        reading.unless_cut_short(regex!(r"(?m)^!+ _pytest\.outcomes\.Exit\b").is_match(output))
    }

    fn tells_files_apart(&self) -> Option<fn(&TestResult, &str) -> bool> {
        Some(|test, path| {
            let module = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
            test.suite.as_ref().unwrap_or(&test.name).split('.').any(|part| part == module)
        })
    }

    fn found_nothing(&self, code: i32, output: &str) -> bool {
        let no_such_name = output.contains("ERROR: not found: ") && !output.contains("ERROR collecting");
        (code == NO_TESTS_EXIT && !regex!(r"(?m)^INTERNALERROR").is_match(output)) || no_such_name
    }
}

pub struct Unittest;

impl Runner for Unittest {
    fn name(&self) -> &'static str {
        "unittest"
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let written_for_pytest = regex!(r"(?m)^(import pytest|from pytest|(async )?def test)").is_match(&file.source);
        if written_for_pytest || !regex!(r"unittest|TestCase").is_match(&file.source) || uses_pytest(file) {
            return None;
        }
        // `unittest.mock` alone is as common in classes that only pytest collects.
        if regex!(r"(?m)^class Test\w*(\(\))?:").is_match(&file.source) {
            return None;
        }
        let dir = project(file);
        let mut argv = project_python(file, dir).unwrap_or_else(|| system_python(file));
        argv.extend(owned(&["-m", "unittest", &file.argument(dir)]));
        argv.extend(name_options(file));
        Some(Invocation::new(argv, dir))
    }

    fn reporting(&self, args: &[String], _report: &str) -> Option<Reporting> {
        Reporting::unless(args, &["-v", "--verbose", "-q", "--quiet"], &["-v"])
    }

    fn stopping_early(&self) -> &'static [&'static str] {
        &["--failfast"]
    }

    fn selecting(&self, names: &[String]) -> Vec<String> {
        names.iter().flat_map(|name| owned(&["-k", name])).collect()
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let unloaded = regex!(r"(?m)^ERROR: .*unittest\.loader\._FailedTest").find_iter(output).count();
        let said_ok = regex!(r"(?m)^\w+ \([\w.]+\)(?:\n.*)? \.\.\. ok\b").find_iter(output).count();
        // An `async` test of a plain TestCase passes without having run.
        let never_awaited =
            regex!(r"(?m)RuntimeWarning: coroutine '\w+\.test\w*' was never awaited").find_iter(output).count();
        let summary = |found: regex::Captures| {
            let number = |name: &str| {
                let mut details = found.get(2).map_or("", |details| details.as_str()).split(", ");
                details.find_map(|detail| detail.strip_prefix(name)?.parse().ok()).unwrap_or(0usize)
            };
            let broken =
                number("failures=").saturating_add(number("errors=")).saturating_add(number("unexpected successes="));
            let skipped = number("skipped=").saturating_add(number("expected failures="));
            // A skipped class or subtest is among the skips, but not among the tests that ran.
            let unbroken = found[1].parse().unwrap_or(0usize).saturating_sub(broken);
            let passed = unbroken.saturating_sub(skipped).max(said_ok.min(unbroken));
            let (passed, skipped) = (passed.saturating_sub(never_awaited), skipped.saturating_add(never_awaited));
            Counts { passed, failed: broken.saturating_sub(unloaded), skipped, unloadable: unloaded }
        };
        let summaries = regex!(r"(?m)^Ran (\d+) tests? in .*\n(?:.*\n)*?(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$");
        match summaries.captures_iter(output).map(summary).collect() {
            // Only an ImportError is turned into a test; a syntax error ends the loader.
            Reading::Unreported if output.contains("in loadTestsFromName") => Reading::Counted(unloadable().into()),
            totals => totals.naming(verbose_results(output)),
        }
    }

    fn found_nothing(&self, code: i32, output: &str) -> bool {
        code == NO_TESTS_EXIT && output.contains("NO TESTS RAN")
    }
}

pub struct Django;

impl Runner for Django {
    fn name(&self) -> &'static str {
        "manage.py test"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        let words: Vec<_> = args.iter().take(5).map(|arg| file_name(arg)).collect();
        match program {
            "manage.py" | "django-admin" | "django" => words.first() == Some(&"test"),
            _ => program.starts_with("python") && words.windows(2).any(|pair| pair == ["manage.py", "test"]),
        }
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let dir = file.nearest(&["manage.py"]).filter(|dir| file.read(dir.join("manage.py")).contains("django"))?;
        if uses_pytest(file) {
            return None;
        }
        let module = file.argument(dir).trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
        let mut argv = project_python(file, dir).unwrap_or_else(|| system_python(file));
        argv.extend(owned(&["manage.py", "test", "--noinput", &module]));
        argv.extend(name_options(file));
        Some(Invocation::new(argv, dir))
    }

    fn reporting(&self, args: &[String], _report: &str) -> Option<Reporting> {
        Reporting::unless(args, &["-v", "--verbosity"], &["--verbosity=2"])
    }

    fn stopping_early(&self) -> &'static [&'static str] {
        &["--failfast"]
    }

    fn selecting(&self, names: &[String]) -> Vec<String> {
        Unittest.selecting(names)
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        Unittest.read(output, report)
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("NO TESTS RAN")
    }
}

/// The name is a method or a class.
fn name_options(file: &TestFile) -> Vec<String> {
    let options = |name: String| owned(&["-k", &format!("*.{name}"), "-k", &format!("*.{name}.*")]);
    file.name.map(|name| options(name.replace("::", "."))).unwrap_or_default()
}

/// One, of which the output does not say which.
fn unloadable() -> Counts {
    Counts::of(Outcome::Unloadable, 1)
}

/// The lines of `unittest -v`, which puts a test's docstring on a second one. What a test prints may come before its
/// result, so failures are read from the list at the end.
fn verbose_results(output: &str) -> impl Iterator<Item = TestResult> {
    let failures = regex!(r"(?m)^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w+) \(([\w.]+)\)").captures_iter(output);
    let failed: BTreeSet<_> = failures.map(|found| found.extract::<2>().1).collect();
    let started = regex!(r"(?m)^(\w+) \(([\w.]+)\)(?:\n.*)? \.\.\. (skipped|expected|)").captures_iter(output);
    let others = started.map(|line| line.extract().1).filter(|&[name, place, _]| !failed.contains(&[name, place]));
    let others: Vec<_> = others
        .map(|[name, place, word]| (name, place, if word.is_empty() { Outcome::Passed } else { Outcome::Skipped }))
        .collect();
    let is_unloaded = |place: &str| place.starts_with("unittest.loader._FailedTest");
    let failed = failed.into_iter().map(move |[name, place]| {
        (name, place, if is_unloaded(place) { Outcome::Unloadable } else { Outcome::Failed })
    });
    others.into_iter().chain(failed).map(|(name, place, outcome)| {
        TestResult::new(name, outcome).in_suite(Some(place.strip_suffix(&format!(".{name}")).unwrap_or(place)))
    })
}

fn project<'a>(file: &'a TestFile) -> &'a Path {
    // A list of requirements in the test folder itself marks no project.
    let above_tests = || file.nearest(REQUIREMENTS).filter(|dir| !dir.ends_with("tests") && !dir.ends_with("test"));
    file.nearest(MANIFESTS).or_else(above_tests).unwrap_or(Path::new(""))
}

fn uses_pytest(file: &TestFile) -> bool {
    let mentions = |name: &&str| file.read(project(file).join(name)).contains("pytest");
    file.nearest(&["conftest.py", "pytest.ini"]).is_some() || MANIFESTS.iter().chain(REQUIREMENTS).any(mentions)
}

/// The interpreter of the project's own environment.
fn project_python(file: &TestFile, dir: &Path) -> Option<Vec<String>> {
    let managed_by = |tool: &str| file.nearest(&[&format!("{tool}.lock")]).is_some() && (file.installed)(tool);
    match [".venv/bin/python", "venv/bin/python"].iter().find_map(|python| file.program_above(dir, python)) {
        Some(python) => Some(vec![python]),
        None if managed_by("uv") => Some(owned(&["uv", "run", "--frozen", "python"])),
        None if managed_by("poetry") => Some(owned(&["poetry", "run", "python"])),
        None => None,
    }
}

fn system_python(file: &TestFile) -> Vec<String> {
    owned(&[if !(file.installed)("python3") && (file.installed)("python") { "python" } else { "python3" }])
}
