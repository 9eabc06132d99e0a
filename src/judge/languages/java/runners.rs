//! Maven and Gradle. Each writes JUnit XML unasked, and the output is read only where there is none.

use std::path::Path;

use crate::judge::languages::results::{Counts, Outcome, Reading};
use crate::judge::languages::runner::{Invocation, Reporting, Runner};
use crate::judge::languages::test_file::TestFile;
use crate::sys::shell::owned;

pub struct Maven;

impl Runner for Maven {
    fn name(&self) -> &'static str {
        "Maven"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        matches!(program, "mvn" | "mvnw") && args.iter().any(|arg| matches!(arg.as_str(), "test" | "verify"))
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let module = file.nearest(&["pom.xml"])?;
        // A module may need its siblings, which only the outermost project that lists it can build.
        let outer = |inner: &&Path| {
            let lists = |folder: &&Path| {
                let way = inner.strip_prefix(folder).unwrap_or(inner).display();
                file.read(folder.join("pom.xml")).contains(&format!("<module>{way}</module>"))
            };
            module.ancestors().filter(|folder| folder != inner && inner.starts_with(folder)).find(lists)
        };
        let dir = std::iter::successors(Some(module), outer).last()?;
        let test = class(file) + &method(file).map(|name| format!("#{name}")).unwrap_or_default();
        let mut argv = vec![wrapper(file, dir, "mvnw").unwrap_or("mvn".into())];
        argv.extend(owned(&["--batch-mode", "test", &format!("-Dtest={test}")]));
        if dir != module {
            let way = module.strip_prefix(dir).ok()?.to_str()?;
            let others_have_none = ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"];
            argv.extend(owned(&[["--also-make", &format!("--projects={way}")], others_have_none].concat()));
        }
        Some(Invocation::new(argv, dir))
    }

    fn report_folders(&self) -> &'static [&'static str] {
        &["target/surefire-reports", "target/failsafe-reports"]
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let is_idle = regex!(r"(?m)^\[INFO\] (No tests to run|Tests are skipped)").is_match(output);
        let is_unbuilt = regex!(r"(?m)^\[ERROR\] .*(COMPILATION ERROR|Compilation failure)").is_match(output);
        without_reports(is_unbuilt, is_idle)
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
            && args.iter().any(|arg| regex!(r"^([\w:-]*:)?(test|check)$").is_match(arg))
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let settings = ["settings.gradle", "settings.gradle.kts"];
        let dir = file.nearest(&settings).or_else(|| file.nearest(&["build.gradle", "build.gradle.kts"]))?;
        // A module need not have a build file of its own.
        let sources = file.folders().filter(|folder| folder.ends_with("src") && folder.starts_with(dir)).last();
        let module = sources.and_then(Path::parent).unwrap_or(dir).strip_prefix(dir).ok()?.to_str()?;
        let test = class(file) + &method(file).map(|name| format!(".{name}")).unwrap_or_default();
        let mut argv = vec![wrapper(file, dir, "gradlew").unwrap_or("gradle".into())];
        argv.extend(owned(&if module.is_empty() { vec![":test"] } else { vec!["--project-dir", module, "test"] }));
        argv.extend(owned(&["--tests", &test]));
        Some(Invocation::new(argv, dir))
    }

    /// Otherwise it would find the tests up to date, and run none.
    fn reporting(&self, args: &[String], _report: &str) -> Option<Reporting> {
        let runs_test = args.iter().any(|arg| arg.rsplit(':').next() == Some("test"));
        let first = Reporting::unless(args, &["clean"], &["cleanTest"]).filter(|_| runs_test)?;
        Some(Reporting { at: 0, ..first })
    }

    fn report_folders(&self) -> &'static [&'static str] {
        &["build/test-results"]
    }

    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let is_idle = regex!(r"(?m)^> Task \S*:test (NO-SOURCE|SKIPPED|UP-TO-DATE|FROM-CACHE)").is_match(output);
        without_reports(regex!(r"(?m)^Execution failed for task '\S*:compile\w+'").is_match(output), is_idle)
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("No tests found for given includes")
    }
}

fn without_reports(is_unbuilt: bool, is_idle: bool) -> Reading {
    let counts = is_unbuilt.then(|| Counts::of(Outcome::Unloadable, 1)).or(is_idle.then(Counts::default));
    counts.into_iter().collect()
}

fn wrapper(file: &TestFile, dir: &Path, name: &str) -> Option<String> {
    file.program_above(dir, name).map(|path| if path.contains('/') { path } else { format!("./{path}") })
}

fn class(file: &TestFile) -> String {
    let package = regex!(r"(?m)^\s*package\s+([\w.]+)").captures(&file.source).map(|found| format!("{}.", &found[1]));
    package.unwrap_or_default() + &file.path.file_stem().unwrap_or_default().to_string_lossy()
}

/// Out of `adds`, `adds()`, `CartTest::adds` or `CartTest#adds`.
fn method<'a>(file: &TestFile<'a>) -> Option<&'a str> {
    let name = file.name?.trim_end_matches("()").rsplit([':', '#', '.']).next()?;
    (file.path.file_stem()? != name).then_some(name)
}
