//! `node --test`.

use std::path::Path;

use crate::judge::languages::own_report;
use crate::judge::languages::results::{Counts, Reading};
use crate::judge::languages::runner::{Habits, Invocation, Runner};
use crate::judge::languages::selection::{
    Only, escaped, has_option, is_operand, without_operands, without_options,
};
use crate::judge::languages::test_id::{Outcome, TestResult};
use std::collections::BTreeSet;

use super::project::{Script, framework, is_plug_n_play, package};
use crate::judge::languages::test_file::TestFile;
use crate::sys::shell::owned;

/// Those of node's options that take no value, and that an operand is likely to follow.
const FLAGS: &[&str] = &[
    "--test",
    "--experimental-strip-types",
    "--experimental-test-module-mocks",
    "--experimental-vm-modules",
    "--experimental-test-coverage",
    "--expose-gc",
    "--enable-source-maps",
    "--no-warnings",
    "--test-force-exit",
];
const REPORTER: &str = "caf-reporter.mjs";
pub const YARN_HOOK: &str = "caf-yarn.cjs";

pub struct NodeTest;

impl Runner for NodeTest {
    fn name(&self) -> &'static str {
        "node --test"
    }

    fn is_called(&self, program: &str, args: &[String]) -> bool {
        // After a script's name, it would be an option of the script.
        let mut options = (0..args.len()).take_while(|at| !is_operand(args, *at, FLAGS));
        matches!(program, "node" | "tsx") && options.any(|at| args[at] == "--test")
    }

    fn habits(&self) -> Habits {
        Habits {
            isolates_files: true,
            runs_only_given_files: true,
            reporters: &[
                (REPORTER, include_str!("caf-reporter.mjs")),
                (YARN_HOOK, include_str!("caf-yarn.cjs")),
            ],
            ..Habits::default()
        }
    }

    fn invocation(&self, file: &TestFile) -> Option<Invocation> {
        if framework(file).is_some_and(|framework| framework != self.name()) {
            return None;
        }
        let dir = package(file);
        let script = Script::calling("--test", file, dir).unwrap_or_default();
        let mut options = script.arguments(
            &["--test", "--watch", "--test-update-snapshots"],
            &["--test-name-pattern"],
        );
        options.retain(|word| word.starts_with('-') || !word.contains('*'));
        let mut argv = [owned(&["node", "--test"]), options].concat();
        let typed = file
            .path
            .extension()
            .is_some_and(|extension| extension.to_string_lossy().contains("ts"));
        if typed
            && !has_option(
                &argv,
                &["--import", "--loader", "--require", "-r", "--experimental-"],
            )
            && file.program_above(dir, "node_modules/.bin/tsx").is_some()
        {
            argv.insert(2, "--import=tsx".into());
        }
        if is_plug_n_play(file) {
            argv.insert(0, "yarn".into());
        }
        Some(Invocation {
            env: script.variables(),
            ..Invocation::new(argv, dir)
        })
    }

    /// A subtest runs only if its parent does, so each title gets a pattern.
    fn narrowed(&self, args: &[String], only: &Only) -> Vec<String> {
        let titles = BTreeSet::from_iter(only.titles().into_iter().flatten().flatten());
        let names = titles
            .into_iter()
            .map(|title| format!("--test-name-pattern=^{}$", escaped(title)));
        let options = without_options(
            &without_operands(args, FLAGS),
            &["--experimental-test-coverage"],
            &[],
        );
        [Vec::from_iter(names), options, only.fewest_files()].concat()
    }

    fn reporting(&self, args: &[String], report: &str, reporters: &Path) -> Option<Vec<String>> {
        let count = |option: &str| {
            args.iter()
                .filter(|arg| arg.split('=').next() == Some(option))
                .count()
        };
        let mut ours = owned(&[
            &format!("--test-reporter={}", reporters.join(REPORTER).display()),
            &format!("--test-reporter-destination={report}"),
        ]);
        if count("--test-reporter") == 0 {
            ours.push("--test-reporter=spec".into());
        }
        if count("--test-reporter-destination") == 0 {
            ours.push("--test-reporter-destination=stdout".into());
        }
        let mut args = args.to_vec();
        // From version 21 an operand is a pattern, which no spelling makes the same to all. A file also runs as a script.
        let operands: Vec<_> = (0..args.len())
            .filter(|at| is_operand(&args, *at, FLAGS))
            .map(|at| &args[at])
            .collect();
        if matches!(operands[..], [file] if file.contains(['[', '{', '(']) && Path::new(file).is_file())
        {
            args.retain(|arg| arg != "--test");
        }
        Some([ours, args].concat())
    }

    /// Without a report, it reads TAP, and the `spec` format that newer versions print by default.
    fn read(&self, output: &str, report: Option<&str>) -> Reading {
        if let Some(report) = report {
            let mut reading = own_report::read(report);
            for test in reading
                .results_mut()
                .into_iter()
                .flat_map(|results| &mut results.tests)
            {
                if let Some(stack) = test.message.take() {
                    *test = super::failure::explained(test.clone(), Some(&stack));
                }
            }
            return reading;
        }
        let summaries = regex!(
            r"(?m)^[#ℹ] pass (\d+)\n[#ℹ] fail (\d+)\n[#ℹ] cancelled (\d+)\n[#ℹ] skipped (\d+)\n[#ℹ] todo (\d+)$"
        );
        let summary = |found: regex::Captures| {
            let [passed, failed, cancelled, skipped, todo] =
                found.extract().1.map(|count| count.parse().unwrap_or(0));
            Counts {
                passed,
                failed: usize::saturating_add(failed, cancelled),
                skipped: usize::saturating_add(skipped, todo),
                unloadable: 0,
            }
        };
        let Some(mut totals) =
            Reading::from_iter(summaries.captures_iter(output).map(summary)).counts()
        else {
            return Reading::Unreported;
        };
        let lines = regex!(
            r"(?mx) ^(\ *) (?: (ok|not\ ok)\ \d+\ -\ (.*?)(\ \#\ (?:SKIP|TODO).*|)\n (?:\ +(?:---|\w+:\ .*)\n)*
                             | ([✔✖﹣])\ (.*)\ \([\d.]+ms\)(\ \#\ .*|)$ )"
        );
        let file_name =
            regex!(r"^(/.*|\S+|.*[._-](test|spec)|(.*/)?(tests?|__tests__)/.*)\.[cm]?[jt]sx?$");
        let progress = output.split("✖ failing tests:").next().unwrap_or(output);
        let suites: BTreeSet<_> = progress
            .lines()
            .filter_map(|line| Some(line.split_once("▶ ")?.1))
            .collect();
        let mut headings = regex!(r"(?m)^( *)(?:# Subtest:|▶) (.*)")
            .captures_iter(progress)
            .peekable();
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
                    (totals.failed, totals.unloadable) =
                        (totals.failed.saturating_sub(1), totals.unloadable + 1);
                    Outcome::Unloadable
                }
                _ => Outcome::Failed,
            };
            let titles = around.iter().map(|(_, title)| *title).chain([name]);
            // TAP escapes these two.
            tests.push(TestResult::new(
                titles.map(|title| regex!(r"\\([#\\])").replace_all(title, "$1")),
                outcome,
            ));
        }
        Reading::Counted(totals.into()).naming(tests)
    }
}
