//! CTest. One of its tests is a whole program, or one case of GoogleTest, Catch2 or doctest. Its name is the suite.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::judge::languages::junit;
use crate::judge::languages::results::{Counts, Reading};
use crate::judge::languages::runner::{Habits, Invocation, Runner};
use crate::judge::languages::selection::{Only, escaped, has_option, without_options};
use crate::judge::languages::test_file::TestFile;
use crate::judge::languages::test_id::{Outcome, TestResult};
use crate::sys::files::paths::{file_name, with_entries};
use crate::sys::files::read_text;
use crate::sys::files::walk::files_in;
use crate::sys::shell::owned;

const MOST_SELECTED: usize = 100;

pub struct CTest;

impl Runner for CTest {
    fn name(&self) -> &'static str {
        "ctest"
    }

    fn habits(&self) -> Habits {
        Habits {
            needs_streams_in_order: true,
            ..Habits::default()
        }
    }

    /// It builds first. What is added at the end goes to the second `ctest`.
    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let dir = project(file)?;
        file.folders()
            .find(|folder| has_tests(&file.read(folder.join("CMakeLists.txt"))))?;
        let build = build_folder(file).unwrap_or("build".into());
        let cache = read_text(&build.join("CMakeCache.txt"));
        let generator = regex!(r"(?m)^CMAKE_GENERATOR:INTERNAL=(.*)").captures(&cache);
        let generator = generator
            .as_ref()
            .map_or("Unix Makefiles", |found| &found[1]);
        let mut argv = owned(&[
            "ctest",
            "--build-and-test",
            ".",
            build.file_name()?.to_str()?,
            "--build-noclean",
        ]);
        argv.extend(owned(&[
            "--build-generator",
            generator,
            "--build-options",
            "-DBUILD_TESTING=ON",
        ]));
        argv.extend(test_options(&file.read(dir.join("CMakeLists.txt"))));
        argv.extend(owned(&["--test-command", "ctest", "--output-on-failure"]));
        Some(Invocation::new(argv, dir))
    }

    /// Only the build knows the tests of a file, so for files all of them run.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let names = only
            .selection
            .tests
            .iter()
            .map(|test| test.suite.as_deref().map(escaped));
        let names = Option::<Vec<_>>::from_iter(names)
            .filter(|names| (1..=MOST_SELECTED).contains(&names.len()));
        match names.filter(|_| !has_option(args, &["-R", "--tests-regex"])) {
            Some(names) => [args, &["-R".into(), format!("^({})$", names.join("|"))]].concat(),
            None => args.to_vec(),
        }
    }

    fn on_failure(&self, args: &[String], stops: bool) -> Vec<String> {
        let others = without_options(args, &["--stop-on-failure"], &[]).into_iter();
        others
            .chain(stops.then(|| "--stop-on-failure".into()))
            .collect()
    }

    fn reporting(&self, args: &[String], report: &str, _reporters: &Path) -> Option<Vec<String>> {
        Some(
            [
                without_options(args, &[], &["--output-junit"]),
                owned(&["--output-junit", report]),
            ]
            .concat(),
        )
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        if let Some(results) = report.and_then(junit::results) {
            return Reading::Counted(results.tests.into_iter().map(with_titles).collect());
        }
        if regex!(r"(?m)^CMake Error|: (fatal )?error: |undefined reference to|^Error: cmake execution failed").is_match(output) {
            return Reading::Counted(Counts::of(Outcome::Unloadable, 1).into());
        }
        let totals = |found: regex::Captures| {
            let [failed, all] = found
                .extract()
                .1
                .map(|count| count.parse().unwrap_or(0usize));
            Counts {
                passed: all.saturating_sub(failed),
                failed,
                ..Counts::default()
            }
        };
        regex!(r"(?m)^\d+% tests passed, (\d+) tests failed out of (\d+)")
            .captures_iter(output)
            .map(totals)
            .collect()
    }

    fn claim(&self, file: &TestFile, results: &mut [TestResult]) {
        let of_programs = tests_built_from(file);
        let text = regex!(r"\s+").replace_all(&file.source, "");
        for result in results {
            let name = result.id.suite.as_deref().unwrap_or_default();
            let spelled = match &result.id.titles[..] {
                [group, case] => format!("({group},{})", case.split('[').next().unwrap_or(case)),
                _ => format!("(\"{}\"", name.replace(' ', "")),
            };
            if of_programs.contains(name) || text.replace("DISABLED_", "").contains(&spelled) {
                result.sources.push(file.path.display().to_string());
            }
        }
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("No tests were found")
    }
}

pub fn has_tests(recipe: &str) -> bool {
    regex!(r"(?i)enable_testing|include *\( *CTest").is_match(recipe)
}

/// Those that turn a project's tests on, if its `CMakeLists.txt` has them off.
pub fn test_options(recipe: &str) -> impl Iterator<Item = String> {
    let options = regex!(r#"(?i)\boption *\(\s*(\w*TEST(?:S|ING)?)\s+"[^"]*"\s*(?:OFF\s*)?\)"#)
        .captures_iter(recipe);
    options.map(|found| format!("-D{}=ON", &found[1]))
}

/// The folders below it have a `CMakeLists.txt` too.
fn project<'a>(file: &'a TestFile) -> Option<&'a Path> {
    file.folders()
        .filter(|folder| file.root.join(folder).join("CMakeLists.txt").exists())
        .last()
}

fn build_folder(file: &TestFile) -> Option<PathBuf> {
    with_entries(&file.root.join(project(file)?))
        .skip(1)
        .find(|folder| folder.join("CMakeCache.txt").exists())
}

/// The tests that run a program with an object of this file, by what the build has left.
fn tests_built_from(file: &TestFile) -> BTreeSet<String> {
    let built = build_folder(file)
        .map(|folder| files_in(&folder))
        .unwrap_or_default();
    let object = format!("{}.o", file.path.file_name().unwrap_or_default().display());
    let folders = built
        .iter()
        .filter(|path| path.ends_with(&object))
        .flat_map(|path| path.ancestors());
    let targets = BTreeSet::from_iter(
        folders.filter_map(|folder| folder.file_name()?.to_str()?.strip_suffix(".dir")),
    );
    let lists = String::from_iter(
        built
            .iter()
            .filter(|path| path.ends_with("CTestTestfile.cmake"))
            .map(|path| read_text(path)),
    );
    let tests =
        regex!(r#"(?m)^\s*add_test\((?:\[=*\[(.*?)\]=*\]|(\S+)) "([^"]*)""#).captures_iter(&lists);
    let tests = tests.map(|found| found.extract::<2>().1);
    tests
        .filter(|[_, program]| targets.contains(file_name(program)))
        .map(|[name, _]| name.to_owned())
        .collect()
}

/// `Fee.Big` or `Rows/Fee.Big/0` is a case of GoogleTest, and a name with spaces one of Catch2 or doctest.
fn with_titles(mut test: TestResult) -> TestResult {
    let name = test.id.titles.pop().unwrap_or_default();
    test.id.titles = match regex!(r"^(?:\w+/)?(\w+)\.(\w+)(?:/(.*))?$").captures(&name) {
        Some(found) => vec![
            found[1].into(),
            found.get(3).map_or(found[2].into(), |row| {
                format!("{}[{}]", &found[2], row.as_str())
            }),
        ],
        None => Vec::from_iter(name.contains(' ').then(|| name.clone())),
    };
    test.in_suite(Some(&name))
}
