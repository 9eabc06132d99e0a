//! caf in the place of a program that may start a runner. This runs inside the sandbox.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::instructions::{
    INSIDE_RUNNER, INSTRUCTIONS, Instructions, REPORTERS, SHIMS, StartFiles,
};
use crate::judge::languages::recognise::{rejected_option, runner_of};
use crate::judge::languages::registry::{LANGUAGES, listed};
use crate::judge::languages::report_files::{MAX_REPORT_BYTES, ReportFiles, read_report};
use crate::judge::languages::results::Start;
use crate::judge::languages::runner::Runner;
use crate::judge::languages::selection::Only;
use crate::sys::git::digest;
use crate::sys::process::relay::relay;
use crate::sys::process::{tool, variable};

/// caf's first argument. The folder, the real programs of that name and the call itself follow.
pub const SHIM: &str = "__start-runner";
/// A version manager's stand-in may look along PATH again, and must then get the next program.
const PASSED_ON: &str = "CAF_PASSED_ON";

pub fn shim() -> ExitCode {
    let words: Vec<_> = std::env::args_os().skip(2).collect();
    let [folder, real_programs, call @ ..] = &words[..] else {
        return ExitCode::FAILURE;
    };
    let shim = Shim {
        folder: folder.into(),
        real_programs: real_programs.to_string_lossy().into_owned(),
        call,
    };
    shim.run().map(ExitCode::from).unwrap_or_else(|error| {
        eprintln!("caf: {error:#}");
        ExitCode::from(126)
    })
}

struct Shim<'a> {
    folder: PathBuf,
    /// Empty if the call names the program itself.
    real_programs: String,
    call: &'a [OsString],
}

impl Shim<'_> {
    fn run(&self) -> Result<u8> {
        let argv: Option<Vec<_>> = self
            .call
            .iter()
            .map(|word| word.to_str().map(str::to_owned))
            .collect();
        let Some(argv) = argv.filter(|_| variable(INSIDE_RUNNER).is_none()) else {
            return Err(self.program().args(&self.call[1..]).exec().into());
        };
        let Some((runner, at)) =
            runner_of(&argv).filter(|(runner, _)| !runner.habits().has_reporter_inside)
        else {
            return Err(self.pass_on(&argv).into());
        };
        let instructions: Instructions =
            serde_json::from_slice(&fs::read(self.folder.join(INSTRUCTIONS))?)?;
        let asks_for_help = argv[at..]
            .iter()
            .any(|word| ["--version", "--help"].contains(&&**word));
        match std::env::current_dir()?.strip_prefix(&instructions.root) {
            Ok(dir) if !asks_for_help => self.start(runner, argv.split_at(at), dir, &instructions),
            _ => Err(self.pass_on(&argv).into()),
        }
    }

    fn program(&self) -> Command {
        if self.real_programs.is_empty() {
            return tool::command(&self.call[0]);
        }
        let call = digest(format!("{:?}", self.call));
        let earlier = variable(PASSED_ON)
            .and_then(|mark| mark.strip_prefix(&call)?.parse().ok())
            .unwrap_or(0);
        let real = self
            .real_programs
            .split(':')
            .take(earlier + 1)
            .last()
            .unwrap_or_default();
        let mut command = tool::command(real);
        command.env(PASSED_ON, format!("{call}{}", earlier + 1));
        command
    }

    /// For a call that may start a runner further down. It returns only if the program cannot be started.
    fn pass_on(&self, argv: &[String]) -> std::io::Error {
        let reporters = self.folder.join(REPORTERS);
        let mut command = self.program();
        // The project's script may have set these anew.
        for name in listed(|facts| facts.reporter_paths) {
            command.env(
                name,
                path_list(
                    [reporters.display().to_string()]
                        .into_iter()
                        .chain(self.without_ours(name)),
                ),
            );
        }
        command.args(
            LANGUAGES
                .iter()
                .flat_map(|language| language.options_to_keep_shims(argv, &reporters)),
        );
        command.args(&argv[1..]).exec()
    }

    fn without_ours(&self, name: &str) -> Vec<String> {
        let ours = [SHIMS, REPORTERS].map(|inner| self.folder.join(inner));
        let entries = variable(name).map(|list| Vec::from_iter(list.split(':').map(str::to_owned)));
        entries
            .into_iter()
            .flatten()
            .filter(|entry| !ours.contains(&entry.into()))
            .collect()
    }

    /// `lead` ends in the runner's program, and `args` are the runner's own.
    fn start(
        &self,
        runner: &dyn Runner,
        (lead, args): (&[String], &[String]),
        dir: &Path,
        instructions: &Instructions,
    ) -> Result<u8> {
        let (start, files) = self.announce(runner, dir)?;
        let mut args = args.to_vec();
        let is_narrowed = instructions
            .only
            .iter()
            .any(|narrowing| narrowing.start.is_some());
        if is_narrowed {
            let Some(narrowing) = instructions
                .only
                .iter()
                .find(|one| one.start.as_ref() == Some(&start))
            else {
                return Ok(0);
            };
            args = runner.narrowed(
                &args,
                &Only {
                    selection: &narrowing.selection,
                    root: &instructions.root,
                    dir,
                },
            );
        }
        let mut asked = args.clone();
        if !instructions.verbatim {
            asked = runner.on_failure(&asked, instructions.most_failures == Some(1));
            let reporting = runner.reporting(
                &asked,
                &files.report.to_string_lossy(),
                &self.folder.join(REPORTERS),
            );
            asked = reporting.unwrap_or(asked);
        }
        let mut code = self.run_runner(runner, &[&lead[1..], &asked].concat(), &files)?;
        // An old runner may not know caf's options.
        asked.retain(|word| !args.contains(word));
        if code != 0
            && !files.report.exists()
            && rejected_option(&read_report(&files.output), &asked).is_some()
        {
            code = self.run_runner(runner, &[&lead[1..], &args].concat(), &files)?;
        }
        fs::write(&files.exit, code.to_string())?;
        // Only the tests' results count then, and a failure must not keep the script from a later runner.
        Ok(if is_narrowed { 0 } else { code })
    }

    fn announce(&self, runner: &dyn Runner, dir: &Path) -> Result<(Start, StartFiles)> {
        let mut start = Start {
            runner: runner.name().into(),
            dir: dir.to_string_lossy().into_owned(),
            earlier: 0,
        };
        for number in 0.. {
            let files = StartFiles::new(&self.folder, number);
            match File::create_new(&files.start) {
                Ok(mut file) => {
                    file.write_all(&serde_json::to_vec(&start)?)?;
                    return Ok((start, files));
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    let is_alike =
                        |other: Start| other.runner == start.runner && other.dir == start.dir;
                    start.earlier += usize::from(files.read_start().is_some_and(is_alike));
                }
                Err(error) => return Err(error.into()),
            }
        }
        unreachable!("the numbers do not end")
    }

    fn run_runner(&self, runner: &dyn Runner, args: &[String], files: &StartFiles) -> Result<u8> {
        let habits = runner.habits();
        let mut command = self.program();
        command
            .args(args)
            .env(INSIDE_RUNNER, "1")
            .envs(habits.report_variable.map(|name| (name, &files.report)));
        for name in listed(|facts| facts.reporter_paths).chain(["PATH"]) {
            match &self.without_ours(name)[..] {
                [] => command.env_remove(name),
                entries => command.env(name, entries.join(":")),
            };
        }
        let has_folders = !habits.report_folders.is_empty();
        let reports =
            has_folders.then(|| ReportFiles::before_run(".".into(), habits.report_folders.into()));
        let copy = File::create(&files.output)?;
        let code = relay(
            command,
            copy,
            MAX_REPORT_BYTES,
            habits.needs_streams_in_order,
        );
        if let Some(reports) = reports {
            fs::write(&files.report, reports.written().concat())?;
        }
        code.with_context(|| format!("could not start {}", self.call[0].display()))
    }
}

fn path_list(entries: impl Iterator<Item = String>) -> String {
    Vec::from_iter(entries).join(":")
}
