//! `node --test`.

use std::collections::BTreeSet;

use super::project::{Script, framework, is_plug_n_play, package};
use crate::judge::languages::results::{Counts, Outcome, Reading, TestResult, titles};
use crate::judge::languages::runner::{Invocation, Runner};
use crate::judge::languages::test_file::TestFile;
use crate::sys::shell::owned;

/// The options of the project's script that say how tests are loaded.
const WITH_VALUE: &[&str] = &["--import", "--require", "-r", "--loader", "--experimental-loader", "--conditions"];
const FLAGS: &[&str] =
    &["--experimental-strip-types", "--experimental-test-module-mocks", "--experimental-vm-modules", "--expose-gc"];

pub struct NodeTest;

impl Runner for NodeTest {
    fn name(&self) -> &'static str {
        "node --test"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        matches!(program, "node" | "tsx") && args.iter().any(|arg| arg == "--test")
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        if framework(file).is_some_and(|framework| framework != self.name()) {
            return None;
        }
        let dir = package(file);
        let script = Script::calling("--test", file, dir).unwrap_or_default();
        let mut argv = [owned(&["node", "--test"]), script.options(WITH_VALUE, FLAGS)].concat();
        let typed = file.path.extension().is_some_and(|extension| extension.to_string_lossy().contains("ts"));
        if typed && argv.len() == 2 && file.program_above(dir, "node_modules/.bin/tsx").is_some() {
            argv.push("--import=tsx".into());
        }
        // A subtest runs only if its parent does, whereas a suite is always entered.
        let mut levels: Vec<_> = file.name.into_iter().flat_map(titles).collect();
        let own = levels.pop();
        let suites = regex!(r#"\b(?:describe|suite)[.\w]*\(\s*["'`](.*?)["'`]"#).captures_iter(&file.source);
        let suites: BTreeSet<_> = suites.map(|found| found.extract::<1>().1[0]).collect();
        levels.retain(|level| !suites.contains(level));
        argv.extend(levels.iter().chain(&own).map(|name| format!("--test-name-pattern=^{}$", regex::escape(name))));
        argv.push(file.argument(dir));
        if is_plug_n_play(file) {
            argv.insert(0, "yarn".into());
        }
        // The patterns also match the same title in another suite.
        Some(Invocation { env: script.variables(), ..Invocation::new(argv, dir) }.counting_only(file))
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
        let mut headings = regex!(r"(?m)^( *)(?:# Subtest:|▶) (.*)").captures_iter(progress).peekable();
        let (mut tests, mut around) = (Vec::new(), Vec::<(usize, &str)>::new());
        for found in lines.captures_iter(progress) {
            let (block, [indent, mark, name, directive]) = found.extract();
            while let Some(heading) =
                headings.next_if(|heading| heading.get_match().start() < found.get_match().start())
            {
                let [indent, title] = heading.extract().1;
                around.retain(|(depth, _)| *depth < indent.len());
                around.push((indent.len(), title));
            }
            around.retain(|(depth, _)| *depth < indent.len());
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
            let titles: Vec<_> = around.iter().map(|(_, title)| *title).chain([name]).collect();
            // TAP escapes these two.
            tests.push(TestResult::new(&regex!(r"\\([#\\])").replace_all(&titles.join(" > "), "$1"), outcome));
        }
        Reading::Counted(totals.into()).naming(tests)
    }
}
