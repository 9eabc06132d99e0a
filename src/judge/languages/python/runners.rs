//! pytest, unittest, and Django's command for it.

use crate::judge::languages::own_report;
use crate::judge::languages::results::{Counts, Reading};
use crate::judge::languages::runner::{Habits, Invocation, Runner, Serving};
use crate::judge::languages::selection::Only;
use std::path::Path;

use crate::judge::languages::test_file::TestFile;
use crate::sys::files::paths::file_name;
use crate::sys::shell::owned;

pub const MANIFESTS: &[&str] = &[
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
    "setup.py",
    "tox.ini",
];
const REQUIREMENTS: &[&str] = &["requirements.txt", "requirements-dev.txt"];
const NO_TESTS_EXIT: i32 = 5;

const REPORTERS: &[(&str, &str)] = &[
    ("sitecustomize.py", include_str!("sitecustomize.py")),
    ("caf_report.py", include_str!("caf_report.py")),
    ("caf_serve.py", include_str!("caf_serve.py")),
    ("caf_pytest.py", include_str!("caf_pytest.py")),
    ("caf_unittest.py", include_str!("caf_unittest.py")),
];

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
        let argv = match project_python(file, dir) {
            None if (file.installed)("pytest") => owned(&["pytest"]),
            python => [
                python.unwrap_or_else(|| system_python(file)),
                owned(&["-m", "pytest"]),
            ]
            .concat(),
        };
        // Unlike `python -m pytest`, the `pytest` program does not import from the folder that it is started in.
        let search_path = (argv[0] == "pytest").then_some("PYTHONPATH");
        Some(Invocation {
            search_path,
            ..Invocation::new(argv, dir)
        })
    }

    fn habits(&self) -> Habits {
        Habits {
            has_reporter_inside: true,
            server: Some(Serving::Fork),
            reporters: REPORTERS,
            ..Habits::default()
        }
    }

    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        [args, &only.files()].concat()
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        let summaries = regex!(r"(?m)^(?:=+ )?((?:\d+ [a-z ]+(?:, )?)+|no tests ran) in \d[\d.]*s")
            .captures_iter(output);
        let totals =
            || Reading::from_iter(summaries.map(|summary| Counts::from_summary(&summary[1])));
        let is_stopped = || {
            regex!(r"(?m)^!+ (_pytest\.outcomes\.Exit\b|stopping after|Interrupted)")
                .is_match(output)
        };
        report.map_or_else(|| totals().unless_cut_short(is_stopped()), own_report::read)
    }

    fn found_nothing(&self, code: i32, output: &str) -> bool {
        let no_such_name =
            output.contains("ERROR: not found: ") && !output.contains("ERROR collecting");
        (code == NO_TESTS_EXIT && !regex!(r"(?m)^INTERNALERROR").is_match(output)) || no_such_name
    }
}

pub struct Unittest;

impl Runner for Unittest {
    fn name(&self) -> &'static str {
        "unittest"
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let written_for_pytest =
            regex!(r"(?m)^(import pytest|from pytest|(async )?def test)").is_match(&file.source);
        if written_for_pytest
            || !regex!(r"unittest|TestCase").is_match(&file.source)
            || uses_pytest(file)
        {
            return None;
        }
        // `unittest.mock` alone is as common in classes that only pytest collects.
        if regex!(r"(?m)^class Test\w*(\(\))?:").is_match(&file.source) {
            return None;
        }
        let dir = project(file);
        let mut argv = project_python(file, dir).unwrap_or_else(|| system_python(file));
        argv.extend(owned(&["-m", "unittest"]));
        Some(Invocation::new(argv, dir))
    }

    fn habits(&self) -> Habits {
        Habits {
            has_reporter_inside: true,
            server: Some(Serving::Fork),
            ..Habits::default()
        }
    }

    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        [args, &only.files()].concat()
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        if let Some(report) = report {
            return own_report::read(report);
        }
        let unloaded = regex!(r"(?m)^ERROR: .*unittest\.loader\._FailedTest")
            .find_iter(output)
            .count();
        let summary = |found: regex::Captures| {
            let number = |name: &str| {
                let mut details = found
                    .get(2)
                    .map_or("", |details| details.as_str())
                    .split(", ");
                details
                    .find_map(|detail| detail.strip_prefix(name)?.parse().ok())
                    .unwrap_or(0usize)
            };
            let broken = number("failures=")
                .saturating_add(number("errors="))
                .saturating_add(number("unexpected successes="));
            let skipped = number("skipped=").saturating_add(number("expected failures="));
            let passed = found[1]
                .parse()
                .unwrap_or(0usize)
                .saturating_sub(broken)
                .saturating_sub(skipped);
            Counts {
                passed,
                failed: broken.saturating_sub(unloaded),
                skipped,
                unloadable: unloaded,
            }
        };
        let summaries = regex!(
            r"(?m)^Ran (\d+) tests? in .*\n(?:.*\n)*?(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$"
        );
        summaries.captures_iter(output).map(summary).collect()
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
            _ => {
                program.starts_with("python")
                    && words.windows(2).any(|pair| pair == ["manage.py", "test"])
            }
        }
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let dir = file
            .nearest(&["manage.py"])
            .filter(|dir| file.read(dir.join("manage.py")).contains("django"))?;
        if uses_pytest(file) {
            return None;
        }
        let mut argv = project_python(file, dir).unwrap_or_else(|| system_python(file));
        argv.extend(owned(&["manage.py", "test", "--noinput"]));
        Some(Invocation::new(argv, dir))
    }

    fn habits(&self) -> Habits {
        Habits {
            has_reporter_inside: true,
            server: Some(Serving::Fork),
            ..Habits::default()
        }
    }

    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let modules = only.files().into_iter();
        let modules = modules.map(|file| {
            file.trim_end_matches(".py")
                .trim_end_matches("/__init__")
                .replace('/', ".")
        });
        args.iter().cloned().chain(modules).collect()
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        Unittest.read(output, report)
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("NO TESTS RAN")
    }
}

fn project<'a>(file: &'a TestFile) -> &'a Path {
    // A list of requirements in the test folder itself marks no project.
    let above_tests = || {
        file.nearest(REQUIREMENTS)
            .filter(|dir| !dir.ends_with("tests") && !dir.ends_with("test"))
    };
    file.nearest(MANIFESTS)
        .or_else(above_tests)
        .unwrap_or(Path::new(""))
}

fn uses_pytest(file: &TestFile) -> bool {
    let mentions = |name: &&str| file.read(project(file).join(name)).contains("pytest");
    file.nearest(&["conftest.py", "pytest.ini"]).is_some()
        || MANIFESTS.iter().chain(REQUIREMENTS).any(mentions)
}

/// The interpreter of the project's own environment.
fn project_python(file: &TestFile, dir: &Path) -> Option<Vec<String>> {
    let managed_by =
        |tool: &str| file.nearest(&[&format!("{tool}.lock")]).is_some() && (file.installed)(tool);
    match [".venv/bin/python", "venv/bin/python"]
        .iter()
        .find_map(|python| file.program_above(dir, python))
    {
        Some(python) => Some(vec![python]),
        None if managed_by("uv") => Some(owned(&["uv", "run", "--frozen", "python"])),
        None if managed_by("poetry") => Some(owned(&["poetry", "run", "python"])),
        None => None,
    }
}

fn system_python(file: &TestFile) -> Vec<String> {
    owned(&[
        if !(file.installed)("python3") && (file.installed)("python") {
            "python"
        } else {
            "python3"
        },
    ])
}
