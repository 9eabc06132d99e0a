//! Maven and Gradle. Each writes JUnit XML unasked, and the output is read only where there is none.

use crate::judge::languages::junit;
use crate::judge::languages::results::{Counts, Reading};
use crate::judge::languages::runner::{Habits, Invocation, Runner};
use crate::judge::languages::selection::{Only, has_option, with_options, without_options};
use crate::judge::languages::test_id::{Outcome, TestResult};
use std::collections::BTreeSet;
use std::path::Path;

use crate::judge::languages::test_file::TestFile;
use crate::sys::files::read_text;
use crate::sys::shell::owned;

pub struct Maven;

impl Runner for Maven {
    fn name(&self) -> &'static str {
        "Maven"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        matches!(program, "mvn" | "mvnw")
            && args
                .iter()
                .any(|arg| matches!(arg.as_str(), "test" | "verify"))
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let module = file.nearest(&["pom.xml"])?;
        // A module may need its siblings, which only the outermost project that lists it can build.
        let outer = |inner: &&Path| {
            let lists = |folder: &&Path| {
                let way = inner.strip_prefix(folder).unwrap_or(inner).display();
                file.read(folder.join("pom.xml"))
                    .contains(&format!("<module>{way}</module>"))
            };
            module
                .ancestors()
                .filter(|folder| folder != inner && inner.starts_with(folder))
                .find(lists)
        };
        let dir = std::iter::successors(Some(module), outer).last()?;
        let mut argv = vec![wrapper(file, dir, "mvnw").unwrap_or("mvn".into())];
        argv.extend(owned(&["--batch-mode", "test"]));
        if dir != module {
            let way = module.strip_prefix(dir).ok()?.to_str()?;
            argv.extend(owned(&["--also-make", &format!("--projects={way}")]));
        }
        Some(Invocation::new(argv, dir))
    }

    fn habits(&self) -> Habits {
        Habits {
            report_folders: &["target/surefire-reports", "target/failsafe-reports"],
            ..Habits::default()
        }
    }

    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let Some(classes) = classes(only) else {
            return args.to_vec();
        };
        let others_have_none = owned(&[
            "-Dsurefire.failIfNoSpecifiedTests=false",
            "-DfailIfNoTests=false",
        ]);
        let tests = format!("-Dtest={}", Vec::from_iter(classes).join(","));
        [
            without_options(args, &["-Dtest"], &[]),
            vec![tests],
            others_have_none,
        ]
        .concat()
    }

    fn claim(&self, file: &TestFile, results: &mut [TestResult]) {
        claim(file, results);
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        let is_idle = regex!(r"(?m)^\[INFO\] (No tests to run|Tests are skipped)").is_match(output);
        let is_unbuilt =
            regex!(r"(?m)^\[ERROR\] .*(COMPILATION ERROR|Compilation failure)").is_match(output);
        read(report, is_unbuilt, is_idle)
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        regex!(r"(?m)^\[ERROR\] .*No tests (were executed|matching pattern)").is_match(output)
    }
}

pub struct Gradle;

impl Runner for Gradle {
    fn name(&self) -> &'static str {
        "Gradle"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        matches!(program, "gradle" | "gradlew")
            && args
                .iter()
                .any(|arg| regex!(r"^([\w:-]*:)?(test|check)$").is_match(arg))
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let settings = ["settings.gradle", "settings.gradle.kts"];
        let dir = file
            .nearest(&settings)
            .or_else(|| file.nearest(&["build.gradle", "build.gradle.kts"]))?;
        // A module need not have a build file of its own.
        let sources = file
            .folders()
            .filter(|folder| folder.ends_with("src") && folder.starts_with(dir))
            .last();
        let module = sources
            .and_then(Path::parent)
            .unwrap_or(dir)
            .strip_prefix(dir)
            .ok()?
            .to_str()?;
        let mut argv = vec![wrapper(file, dir, "gradlew").unwrap_or("gradle".into())];
        argv.extend(owned(&if module.is_empty() {
            vec![":test"]
        } else {
            vec!["--project-dir", module, "test"]
        }));
        Some(Invocation::new(argv, dir))
    }

    fn habits(&self) -> Habits {
        Habits {
            report_folders: &["build/test-results"],
            ..Habits::default()
        }
    }

    /// The filter is an option of the task.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let mut args = args.to_vec();
        if let Some((task, classes)) = args
            .iter()
            .rposition(|arg| is_test_task(arg))
            .zip(classes(only))
        {
            args.splice(
                task + 1..task + 1,
                classes
                    .into_iter()
                    .flat_map(|class| ["--tests".into(), class]),
            );
        }
        args
    }

    fn on_failure(&self, args: &[String], stops: bool) -> Vec<String> {
        let ours: &[&str] = if stops { &[] } else { &["--continue"] };
        with_options(
            &without_options(args, &["--fail-fast", "--continue"], &[]),
            ours,
        )
    }

    /// Otherwise it would find the tests up to date, and run none.
    fn reporting(&self, args: &[String], _report: &str, _reporters: &Path) -> Option<Vec<String>> {
        let runs_test = args.iter().any(|arg| is_test_task(arg));
        (runs_test && !has_option(args, &["clean"]))
            .then(|| [&owned(&["cleanTest"]), args].concat())
    }

    fn claim(&self, file: &TestFile, results: &mut [TestResult]) {
        claim(file, results);
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        let is_idle = regex!(r"(?m)^> Task \S*:test (NO-SOURCE|SKIPPED|UP-TO-DATE|FROM-CACHE)")
            .is_match(output);
        read(
            report,
            regex!(r"(?m)^Execution failed for task '\S*:compile\w+'").is_match(output),
            is_idle,
        )
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("No tests found for given includes")
    }
}

fn is_test_task(arg: &str) -> bool {
    arg.rsplit(':').next() == Some("test")
}

fn read(report: Option<&str>, is_unbuilt: bool, is_idle: bool) -> Reading {
    let counts = is_unbuilt
        .then(|| Counts::of(Outcome::Unloadable, 1))
        .or(is_idle.then(Counts::default));
    report
        .and_then(junit::results)
        .map_or_else(|| counts.into_iter().collect(), Reading::Counted)
}

fn wrapper(file: &TestFile, dir: &Path, name: &str) -> Option<String> {
    file.program_above(dir, name).map(|path| {
        if path.contains('/') {
            path
        } else {
            format!("./{path}")
        }
    })
}

fn class(path: &Path, source: &str) -> String {
    let package = regex!(r"(?m)^\s*package\s+([\w.]+)")
        .captures(source)
        .map(|found| format!("{}.", &found[1]));
    package.unwrap_or_default() + &path.file_stem().unwrap_or_default().to_string_lossy()
}

/// `None` if a test is in no class that a filter could name.
fn classes(only: &Only) -> Option<BTreeSet<String>> {
    let files = only.selection.files.iter().map(|file| only.root.join(file));
    let of_files = BTreeSet::from_iter(files.map(|file| class(&file, &read_text(&file))));
    if !of_files.is_empty() {
        return Some(of_files);
    }
    let suites = only
        .selection
        .tests
        .iter()
        .map(|test| test.suite.as_ref()?.split('$').next().map(str::to_owned));
    suites
        .map(|class| class.filter(|class| !class.contains(' ')))
        .collect()
}

fn claim(file: &TestFile, results: &mut [TestResult]) {
    let class = class(file.path, &file.source);
    let is_its = |suite: &String| suite.split('$').next() == Some(&class);
    for result in results
        .iter_mut()
        .filter(|result| result.id.suite.as_ref().is_some_and(is_its))
    {
        result.sources.push(file.path.display().to_string());
    }
}
