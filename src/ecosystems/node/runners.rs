//! `node --test`, vitest and jest.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::ecosystems::results::{Counts, Outcome, Reading, Results, TestResult};
use crate::ecosystems::runner::{Invocation, Reporting, Runner};
use crate::ecosystems::test_file::TestFile;
use crate::shell::owned;

pub const EXTENSIONS: &[&str] = &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

pub struct NodeTest;

impl Runner for NodeTest {
    fn name(&self) -> &'static str {
        "node --test"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        matches!(program, "node" | "tsx") && args.iter().any(|arg| arg == "--test")
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        if framework(file).is_some_and(|framework| framework != "node:test") {
            return None;
        }
        let dir = package(file);
        let mut argv = owned(&["node", "--test"]);
        let typed = file.path.extension().is_some_and(|extension| extension.to_string_lossy().contains("ts"));
        if typed && file.program_above(dir, "node_modules/.bin/tsx").is_some() {
            argv.push("--import=tsx".into());
        }
        let own_name = file.name.and_then(|name| titles(name).last());
        argv.extend(own_name.map(|name| format!("--test-name-pattern=^{}$", regex::escape(name))));
        argv.push(file.argument(dir));
        if is_plug_n_play(file) {
            argv.insert(0, "yarn".into());
        }
        Some(Invocation::new(argv, dir))
    }

    /// Reads TAP, and the `spec` format that newer versions print by default.
    fn read(&self, output: &str, _report: Option<&str>) -> Reading {
        let summaries = regex!(
            r"(?m)^[#ℹ] pass (\d+)\n[#ℹ] fail (\d+)\n[#ℹ] cancelled (\d+)\n[#ℹ] skipped (\d+)\n[#ℹ] todo (\d+)$"
        );
        let summary = |found: regex::Captures| {
            let [passed, failed, cancelled, skipped, todo] = found.extract().1.map(|count| count.parse().unwrap_or(0));
            Counts {
                passed,
                failed: usize::saturating_add(failed, cancelled),
                skipped: usize::saturating_add(skipped, todo),
                unloadable: 0,
            }
        };
        let Some(mut totals) = Reading::from_iter(summaries.captures_iter(output).map(summary)).counts() else {
            return Reading::Unreported;
        };
        let lines = regex!(
            r"(?mx) ^(\ *) (?: (ok|not\ ok)\ \d+\ -\ (.*?)(\ \#\ (?:SKIP|TODO).*|)\n (?:\ +(?:---|\w+:\ .*)\n)*
                             | ([✔✖﹣])\ (.*)\ \([\d.]+ms\)(\ \#\ .*|)$ )"
        );
        let file_name = regex!(r"^(/.*|\S+|.*[._-](test|spec)|(.*/)?(tests?|__tests__)/.*)\.[cm]?[jt]sx?$");
        let progress = output.split("✖ failing tests:").next().unwrap_or(output);
        let suites: BTreeSet<_> = progress.lines().filter_map(|line| Some(line.split_once("▶ ")?.1)).collect();
        let mut tests = Vec::new();
        for (block, [indent, mark, name, directive]) in lines.captures_iter(progress).map(|found| found.extract()) {
            // A file that reports no test, or does not load, is itself counted as one.
            let is_file = indent.is_empty() && file_name.is_match(name);
            let outcome = match mark {
                _ if block.contains("  type: 'suite'\n") || suites.contains(name) => continue,
                _ if mark == "﹣" || !directive.is_empty() => Outcome::Skipped,
                "ok" | "✔" if is_file => {
                    totals.passed = totals.passed.saturating_sub(1);
                    continue;
                }
                "ok" | "✔" => Outcome::Passed,
                _ if is_file => {
                    (totals.failed, totals.unloadable) = (totals.failed.saturating_sub(1), totals.unloadable + 1);
                    Outcome::Unloadable
                }
                _ => Outcome::Failed,
            };
            tests.push(TestResult::new(name, outcome));
        }
        Reading::Counted(totals.into()).naming(tests)
    }
}

pub struct Vitest;

impl Runner for Vitest {
    fn name(&self) -> &'static str {
        "vitest"
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        let path = file.argument(package(file));
        // vitest takes every file whose path contains the argument.
        let literal = regex!(r"[^\w/.-]").replace_all(&path, r"\$0");
        let [deeper, prefixed, suffixed] = [("*/**/", ""), ("**/*?", ""), ("", "?*")]
            .map(|(before, after)| format!("--exclude={before}{literal}{after}"));
        installed_runner(&Self, file, &["run", &path, &deeper, &prefixed, &suffixed])
    }

    fn reporting(&self, args: &[String], report: &str) -> Option<Reporting> {
        let ours = ["--reporter=default", "--reporter=json", &format!("--outputFile.json={report}")];
        Reporting::unless(args, &["--reporter", "--outputFile"], &ours)
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        read_like_jest(output, report, regex!(r"(?m)^ *Test Files  (.*)\n *Tests  (.*)"), "No test files found")
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("No test files found, exiting with code 1") || output.contains("No test suite found in file")
    }
}

pub struct Jest;

impl Runner for Jest {
    fn name(&self) -> &'static str {
        "jest"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        let is_jest = |script: &String| script.ends_with("/jest.js") || script.ends_with(".bin/jest");
        program == "jest" || (program == "node" && args.iter().any(is_jest))
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        const ES_MODULES: &str = "--experimental-vm-modules";
        let mut jest = installed_runner(&Self, file, &["--ci", "--runTestsByPath", &file.argument(package(file))])?;
        if jest.argv[0].ends_with(".bin/jest") && file.read(jest.dir.join("package.json")).contains(ES_MODULES) {
            let script = jest.argv[0].replace(".bin/jest", "jest/bin/jest.js");
            jest.argv.splice(..1, owned(&["node", ES_MODULES, &script]));
        }
        Some(jest)
    }

    fn reporting(&self, args: &[String], report: &str) -> Option<Reporting> {
        Reporting::unless(args, &["--json", "--outputFile"], &["--json", &format!("--outputFile={report}")])
    }

    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        read_like_jest(output, report, regex!(r"(?m)^Test Suites: (.*)\nTests: (.*)"), "No tests found")
    }

    fn found_nothing(&self, _code: i32, output: &str) -> bool {
        output.contains("No tests found, exiting with code 1") || output.contains("must contain at least one test")
    }
}

fn package<'a>(file: &'a TestFile) -> &'a Path {
    file.nearest(&["package.json"]).unwrap_or(Path::new(""))
}

/// yarn then makes no `node_modules`, and only a program that it starts can find the dependencies.
fn is_plug_n_play(file: &TestFile) -> bool {
    file.nearest(&[".pnp.cjs"]).is_some()
}

/// What the file imports, or else what the nearest manifest that tells has as its test script or a dependency.
fn framework(file: &TestFile) -> Option<String> {
    let imported =
        regex!(r#"(?:from|require\()\s*['"](?:(node:test|vitest|ava|tap)|@(jest)/globals|@(playwright)/test)['"]"#);
    let in_script = regex!(r"\b(vitest|jest|mocha|ava|jasmine|tap|react-scripts|ng)(?:\.js)?(?:\s|$)");
    let first = |pattern: &regex::Regex, text: &str| Some(pattern.captures(text)?.extract::<1>().1[0].to_owned());
    let of_manifest = |folder: &Path| {
        let manifest: Value = serde_json::from_str(&file.read(folder.join("package.json"))).ok()?;
        let depends_on =
            |name: &&str| ["devDependencies", "dependencies"].iter().any(|list| manifest[list][name].is_string());
        let configures = |name: &&str| {
            EXTENSIONS
                .iter()
                .any(|extension| file.root.join(folder).join(format!("{name}.config.{extension}")).exists())
        };
        let declared =
            ["vitest", "jest", "mocha", "jasmine"].into_iter().find(|name| depends_on(name) || configures(name));
        first(in_script, manifest["scripts"]["test"].as_str().unwrap_or_default()).or(declared.map(str::to_owned))
    };
    first(imported, &file.source).or_else(|| file.folders().find_map(of_manifest))
}

/// The parts of `suite > test` or `suite::test`.
fn titles(name: &str) -> impl Iterator<Item = &str> {
    regex!(r" [>›] |::").split(name)
}

fn installed_runner(runner: &dyn Runner, file: &TestFile, args: &[&str]) -> Option<Invocation> {
    framework(file).filter(|framework| framework == runner.name())?;
    let dir = package(file);
    let program = file.program_above(dir, &format!("node_modules/.bin/{}", runner.name()));
    let is_own_dependency = || file.read(dir.join("package.json")).contains(&format!("\"{}\":", runner.name()));
    let mut argv = match program {
        Some(program) => vec![program],
        None if !is_plug_n_play(file) => owned(&[runner.name()]),
        None if is_own_dependency() => owned(&["yarn", "run", "--binaries-only", runner.name()]),
        None => owned(&["yarn", "run", "--binaries-only", "--top-level", runner.name()]),
    };
    argv.extend(owned(args));
    if let Some(name) = file.name {
        let full_name = titles(name).map(regex::escape).collect::<Vec<_>>().join("( | > )");
        argv.push(format!("--testNamePattern=(^| ){full_name}$"));
    }
    Some(Invocation::new(argv, dir))
}

/// `summaries` captures a line about files and a line about tests.
fn read_like_jest(output: &str, report: Option<&str>, summaries: &regex::Regex, no_files: &str) -> Reading {
    if let Some(results) = report.and_then(json_results) {
        return Reading::Counted(results);
    }
    let summary = |found: regex::Captures| {
        let [files, tests] = found.extract().1.map(Counts::from_summary);
        Counts { unloadable: if tests.failed == 0 { files.failed } else { 0 }, ..tests }
    };
    summaries.captures_iter(output).map(summary).chain(output.contains(no_files).then(Counts::default)).collect()
}

/// jest's JSON report, which vitest writes too.
fn json_results(report: &str) -> Option<Results> {
    let report: Value = serde_json::from_str(report).ok()?;
    let of_test = |test: &Value| {
        let outcome = match test["status"].as_str() {
            Some("passed") => Outcome::Passed,
            Some("failed") => Outcome::Failed,
            _ => Outcome::Skipped,
        };
        let titles = test["ancestorTitles"].as_array().into_iter().flatten().chain([&test["title"]]);
        TestResult::new(&titles.filter_map(Value::as_str).collect::<Vec<_>>().join(" > "), outcome)
    };
    let of_file = |file: &Value| {
        let path = file["name"].as_str().map(String::from);
        let mut tests: Vec<_> = file["assertionResults"].as_array().into_iter().flatten().map(of_test).collect();
        if tests.is_empty() && file["status"] == "failed" {
            tests.push(TestResult::new(path.as_deref().unwrap_or_default(), Outcome::Unloadable));
        }
        tests.into_iter().map(move |test| TestResult { file: path.clone(), ..test })
    };
    Some(report["testResults"].as_array()?.iter().flat_map(of_file).collect())
}
