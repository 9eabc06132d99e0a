//! caf's side of a command's folder: it fills that before the command, and reads it afterwards.

use std::cell::Cell;
use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::instructions::{INSTRUCTIONS, Instructions, REPORTERS, SHIMS, STARTS, StartFiles};
use super::shim::SHIM;
use crate::judge::languages::command_tests::{Tests, of_runners};
use crate::judge::languages::registry::{listed, runner_named};
use crate::judge::languages::report_files::read_report;
use crate::judge::languages::results::{Reading, Start};
use crate::sys::process::{Ending, own_program};
use crate::sys::shell;

pub struct StartsFolder {
    folder: TempDir,
    instructions: Vec<u8>,
    /// How many starts have been read.
    taken: Cell<usize>,
}

impl StartsFolder {
    pub fn new(inside: &Path, instructions: &Instructions) -> Result<Self> {
        let folder = tempfile::tempdir_in(inside).context("could not make a temp folder")?;
        Ok(Self {
            folder,
            instructions: serde_json::to_vec(instructions)?,
            taken: Cell::new(0),
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Makes `argv`, and the variables `env` that it gets beside the `inherited` ones, such that its runners report.
    pub fn listen(
        &self,
        argv: Vec<String>,
        tests: &Tests,
        inherited: &dyn Fn(&str) -> Option<String>,
        env: &mut Vec<(String, String)>,
    ) -> Result<Vec<String>> {
        let present = |name: &str| {
            env.iter()
                .rfind(|(set, _)| set == name)
                .map(|(_, value)| value.clone())
                .or_else(|| inherited(name))
        };
        let is_direct = matches!(tests, Tests::Direct(_));
        let shims = if is_direct {
            None
        } else {
            self.write_shims(&present("PATH").unwrap_or_default())?
        };
        if shims.is_none() && tests.runners().is_empty() {
            return Ok(argv);
        }
        self.fill()?;
        let reporters =
            listed(|facts| facts.reporter_paths).map(|name| (name, self.path().join(REPORTERS)));
        let mut ours = Vec::new();
        for (name, folder) in reporters.chain(shims.map(|shims| ("PATH", shims))) {
            let entries = Vec::from_iter(
                [folder.display().to_string()]
                    .into_iter()
                    .chain(present(name)),
            );
            ours.push((name.to_owned(), entries.join(":")));
        }
        env.extend(ours);
        let needs_shim = is_direct && !tests.runners()[0].habits().has_reporter_inside;
        Ok(if needs_shim {
            [self.shim("")?, argv].concat()
        } else {
            argv
        })
    }

    fn fill(&self) -> Result<()> {
        let reporters = self.path().join(REPORTERS);
        fs::create_dir_all(self.path().join(STARTS))?;
        fs::create_dir_all(&reporters)?;
        write_new(&self.path().join(INSTRUCTIONS), &self.instructions)?;
        for (name, text) in
            listed(|facts| facts.runners).flat_map(|runner| runner.habits().reporters)
        {
            write_new(&reporters.join(name), text.as_bytes())?;
        }
        Ok(())
    }

    /// Writes a shim for each program that may start a runner and is on `search_path`. Returns their folder.
    fn write_shims(&self, search_path: &str) -> Result<Option<PathBuf>> {
        let shims = self.path().join(SHIMS);
        for name in listed(|facts| facts.shimmed) {
            let places = search_path
                .split(':')
                .filter(|place| place.starts_with('/'));
            let real = places
                .map(|place| format!("{place}/{name}"))
                .filter(|path| Path::new(path).is_file());
            let real = Vec::from_iter(real).join(":");
            if !real.is_empty() {
                fs::create_dir_all(&shims)?;
                let script = format!(
                    "#!/bin/sh\nexec {} {name} \"$@\"\n",
                    shell::join(&self.shim(&real)?)
                );
                write_new(&shims.join(name), script.as_bytes())?;
            }
        }
        Ok(shims.exists().then_some(shims))
    }

    fn shim(&self, real_programs: &str) -> Result<Vec<String>> {
        let caf = own_program().context("caf cannot find its own program")?;
        Ok(shell::owned(&[
            &caf.to_string_lossy(),
            SHIM,
            &self.path().to_string_lossy(),
            real_programs,
        ]))
    }

    /// What each runner has reported since the last call. `ending` and `output` are the whole command's.
    pub fn take_readings(&self, ending: Ending, output: &str) -> Vec<(Start, Reading)> {
        let mut readings = Vec::new();
        for files in (self.taken.get()..)
            .map(|number| StartFiles::new(self.path(), number))
            .take_while(|files| files.start.exists())
        {
            self.taken.update(|taken| taken + 1);
            let Some(start) = files.read_start() else {
                continue;
            };
            let Some(runner) = runner_named(&start.runner) else {
                continue;
            };
            let own_ending = read_report(&files.exit)
                .parse()
                .map_or(ending, Ending::Exit);
            let own_output = files
                .output
                .exists()
                .then(|| plain(&read_report(&files.output)));
            let report = Some(read_report(&files.report)).filter(|report| !report.is_empty());
            let output = own_output.as_deref().unwrap_or(output);
            readings.push((
                start,
                of_runners(&[runner], own_ending, output, report.as_deref()),
            ));
        }
        readings
    }
}

/// An earlier command of the chain has had the file, and may have put a link in its place.
fn write_new(path: &Path, content: &[u8]) -> std::io::Result<()> {
    match fs::File::options()
        .write(true)
        .create_new(true)
        .mode(0o755)
        .open(path)
    {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        file => file?.write_all(content),
    }
}

fn plain(output: &str) -> String {
    regex!(r"\x1b\[[0-9;?]*[A-Za-z]|\r")
        .replace_all(output, "")
        .into_owned()
}
