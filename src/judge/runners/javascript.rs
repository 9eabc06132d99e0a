//! `node --test`, vitest and jest.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::{Counts, Reporting, Runner, Tally, Tests, before_separator, has_option};
use crate::judge::plan::Link;
use crate::judge::test_file::TestFile;
use crate::judge::words::owned;

const EXTENSIONS: &[&str] = &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

pub struct NodeTest;

impl Runner for NodeTest {
    fn name(&self) -> &'static str {
        "node --test"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        matches!(program, "node" | "tsx") && args.iter().any(|arg| arg == "--test")
    }

    fn extensions(&self) -> &'static [&'static str] {
        EXTENSIONS
    }

    fn link_for(&self, file: &TestFile) -> Option<Link> {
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
        Some(Link::new(argv, dir, Tests::Direct(&Self)))
    }

    /// Reads TAP, and the `spec` format that newer versions print by default.
    fn tally(&self, output: &str, _report: Option<&str>) -> Tally {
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
        let Tally::Counted(mut counts) = summaries.captures_iter(output).map(summary).collect() else {
            return Tally::Unreported;
        };
        // A file that reports no test, or does not load, is itself counted as one.
        let results = output.split("✖ failing tests:").next().unwrap_or(output);
        let top_level = regex!(r"(?m)^(?:(ok|not ok) \d+ - (.*)\n(?:  .*\n)*|([✔✖]) (.*) \([\d.]+ms\)$)");
        let suites: BTreeSet<_> = results.lines().filter_map(|line| Some(line.split_once("▶ ")?.1)).collect();
        for found in top_level.captures_iter(results) {
            let (block, [result, name]) = found.extract();
            let is_suite = block.contains("  type: 'suite'\n") || suites.contains(name);
            if is_suite
                || !regex!(r"^(/.*|\S+|.*[._-](test|spec)|(.*/)?(tests?|__tests__)/.*)\.[cm]?[jt]sx?$").is_match(name)
            {
                continue;
            }
            if matches!(result, "ok" | "✔") {
                counts.passed = counts.passed.saturating_sub(1);
            } else {
                counts =
                    Counts { failed: counts.failed.saturating_sub(1), unloadable: counts.unloadable + 1, ..counts };
            }
        }
        Tally::Counted(counts)
    }
}

pub struct Vitest;

impl Runner for Vitest {
    fn name(&self) -> &'static str {
        "vitest"
    }

    fn is_called(&self, program: &str, _args: &[String]) -> bool {
        program == "vitest"
    }

    fn extensions(&self) -> &'static [&'static str] {
        EXTENSIONS
    }

    fn link_for(&self, file: &TestFile) -> Option<Link> {
        let path = file.argument(package(file));
        // vitest takes every file whose path contains the argument.
        let literal = regex!(r"[^\w/.-]").replace_all(&path, r"\$0");
        let [deeper, prefixed, suffixed] = [("*/**/", ""), ("**/*?", ""), ("", "?*")]
            .map(|(before, after)| format!("--exclude={before}{literal}{after}"));
        installed_runner(&Self, file, &["run", &path, &deeper, &prefixed, &suffixed])
    }

    fn reporting(&self, args: &[String], report: &str) -> Option<Reporting> {
        let ours = owned(&["--reporter=default", "--reporter=json", &format!("--outputFile.json={report}")]);
        let reporting = Reporting { at: before_separator(args), args: ours, alters_output: true };
        (!has_option(args, &["--reporter", "--outputFile"])).then_some(reporting)
    }

    fn tally(&self, output: &str, report: Option<&str>) -> Tally {
        let summaries = regex!(r"(?m)^ *Test Files  (.*)\n *Tests  (.*)");
        report
            .and_then(json_counts)
            .map_or_else(|| text_tally(summaries, "No test files found", output), Tally::Counted)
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

    fn extensions(&self) -> &'static [&'static str] {
        EXTENSIONS
    }

    fn link_for(&self, file: &TestFile) -> Option<Link> {
        const ES_MODULES: &str = "--experimental-vm-modules";
        let mut link = installed_runner(&Self, file, &["--ci", "--runTestsByPath", &file.argument(package(file))])?;
        if link.argv[0].ends_with(".bin/jest") && file.read(link.dir.join("package.json")).contains(ES_MODULES) {
            let script = link.argv[0].replace(".bin/jest", "jest/bin/jest.js");
            link.argv.splice(..1, owned(&["node", ES_MODULES, &script]));
        }
        Some(link)
    }

    fn reporting(&self, args: &[String], report: &str) -> Option<Reporting> {
        let ours = owned(&["--json", &format!("--outputFile={report}")]);
        let reporting = Reporting { at: before_separator(args), args: ours, alters_output: true };
        (!has_option(args, &["--json", "--outputFile"])).then_some(reporting)
    }

    fn tally(&self, output: &str, report: Option<&str>) -> Tally {
        let summaries = regex!(r"(?m)^Test Suites: (.*)\nTests: (.*)");
        report.and_then(json_counts).map_or_else(|| text_tally(summaries, "No tests found", output), Tally::Counted)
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

fn installed_runner(runner: &'static dyn Runner, file: &TestFile, args: &[&str]) -> Option<Link> {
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
    Some(Link::new(argv, dir, Tests::Direct(runner)))
}

/// jest's JSON report, which vitest writes too.
fn json_counts(report: &str) -> Option<Counts> {
    let report: Value = serde_json::from_str(report).ok()?;
    let of_test = |test: &Value| match test["status"].as_str() {
        Some("passed") => Counts::PASSED,
        Some("failed") => Counts::FAILED,
        _ => Counts::SKIPPED,
    };
    let of_file = |file: &Value| match file["assertionResults"].as_array().filter(|tests| !tests.is_empty()) {
        Some(tests) => tests.iter().map(of_test).sum(),
        None if file["status"] == "failed" => Counts::UNLOADABLE,
        None => Counts::NONE,
    };
    Some(report["testResults"].as_array()?.iter().map(of_file).sum())
}

/// `summaries` captures a line about files and a line about tests.
fn text_tally(summaries: &regex::Regex, no_files: &str, output: &str) -> Tally {
    let summary = |found: regex::Captures| {
        let [files, tests] = found.extract().1.map(Counts::from_summary);
        Counts { unloadable: if tests.failed == 0 { files.failed } else { 0 }, ..tests }
    };
    summaries.captures_iter(output).map(summary).chain(output.contains(no_files).then_some(Counts::NONE)).collect()
}
