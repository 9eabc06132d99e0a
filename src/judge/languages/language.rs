//! The questions that caf asks of a language. Each but the first two may be left unanswered.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::call::{Call, Line, Task, Use, starts_runner, starts_with_any};
use super::folder::Folder;
use super::runner::Runner;
use super::selection::without_options;
use super::settings::Settings;
use super::test_file::TestFile;
use super::test_id::split_titles;
use super::toolchain::Toolchain;
use crate::sys::files::paths::file_name;
use crate::sys::tools::{Names, Tooling};

/// A name and its version, which may be empty.
pub type Dependency = (String, String);

pub trait Language: Tooling {
    fn facts(&self) -> Facts;

    /// For `caf init`: adds how to install and check `project`, which holds one of the manifests.
    fn detect(&self, root: &Folder, project: &Folder, toolchain: &mut Toolchain);

    /// What `caf.yaml` would have for a command of the project's automation, after the `earlier` lines of its job.
    fn adapt(&self, call: &Call, _earlier: &[Line]) -> Vec<Line> {
        Vec::from_iter(self.facts().line_for(call))
    }

    /// What one of its task runners would run for `call`, and the file that says so.
    fn task(&self, _call: &Call) -> Option<(String, Task)> {
        None
    }

    /// Replaces each command that covers all the packages of `project` with one for each, and gives those their paths.
    fn divide(&self, _project: &Folder, _toolchain: &mut Toolchain) {}

    fn needs_compiler(&self, _project: &Folder) -> bool {
        false
    }

    /// Whether a runner with its default settings looks for tests in this source file, which is test material.
    fn collects(&self, _path: &str) -> bool {
        true
    }

    /// The outside packages that a file names, if it is a manifest.
    fn dependencies(&self, _path: &str, _text: &str) -> Vec<Dependency> {
        Vec::new()
    }

    /// The packages whose version a file fixes, although the project need not name them.
    fn locked(&self, _path: &str, _text: &str) -> Vec<Dependency> {
        Vec::new()
    }

    /// The shell lines that a file names, if it is a manifest.
    fn declared_scripts(&self, _path: &str, _text: &str) -> Settings {
        Settings::new()
    }

    /// What a file says about how tests run.
    fn test_settings(&self, _path: &str, _text: &str) -> Settings {
        Settings::new()
    }

    /// Whether a setting, as its name and value, can leave tests out or hide their result.
    fn narrows_tests(&self, _setting: &str) -> bool {
        false
    }

    /// The command that `program` starts, if it is a launcher that takes more than [`Facts::launchers`] can say.
    fn launched<'a>(&self, _program: &str, _args: &'a [String]) -> Option<&'a [String]> {
        None
    }

    /// The program that the script at `path` is, if its file has another name.
    fn program_at<'a>(&self, _path: &'a str) -> Option<&'a str> {
        None
    }

    /// Options for `argv`, without which it would start the project's scripts past caf's shims.
    fn options_to_keep_shims(&self, _argv: &[String], _reporters: &Path) -> Vec<String> {
        Vec::new()
    }

    /// The environment that `program` is a part of: the variable that names it, and its folder, whose `bin` must be on the PATH.
    fn environment_of(&self, _program: &Path) -> Option<(&'static str, PathBuf)> {
        None
    }

    /// The titles in the name that a spec gives a test.
    fn test_titles(&self, name: &str) -> Vec<String> {
        split_titles(name)
    }

    /// Whether the file `built`, whose tests a runner reports, is made of the test file `source`.
    fn is_built_from(&self, _built: &str, _source: &str) -> bool {
        false
    }

    /// The project's own script that `argv` calls in `dir`.
    fn script(&self, _argv: &[String], _dir: &Path) -> Option<Script> {
        None
    }

    /// The long form of `argv`, if that is short for running one of the project's scripts in `dir`.
    fn spelled_out(&self, _argv: &[String], _dir: &Path) -> Option<Vec<String>> {
        None
    }

    /// Whether the project runs this test file, which need not exist yet, with none of [`Facts::runners`].
    fn has_other_runner(&self, _file: &TestFile) -> bool {
        false
    }

    /// Whether the project's own test script builds something before it starts the runner of this file.
    fn builds_before_tests(&self, _file: &TestFile) -> bool {
        false
    }

    /// Whether one of its task runners says that it took a result from its cache.
    fn replayed(&self, _output: &str) -> bool {
        false
    }

    /// The tool that one of its programs says it could not find.
    fn missing_tool<'a>(&self, _output: &'a str) -> Option<&'a str> {
        None
    }

    /// Where tests fetch as they go: the command that does so beforehand, in the folder that has `manifest`.
    fn fetch_command(
        &self,
        _manifest: &str,
        _has_file: &dyn Fn(&str) -> bool,
    ) -> Option<&'static str> {
        None
    }

    /// Why the run may have used the work tree's code.
    fn leak(&self, _run: &LabRun) -> Result<Option<&'static str>> {
        Ok(None)
    }
}

#[derive(Default)]
pub struct Facts {
    /// The source files that hold only tests, without their extension. One `*` stands for any text.
    pub test_names: Names,
    /// Whether a project's commands also cover the projects in the folders below it.
    pub covers_nested: bool,
    /// The first that takes a test file runs it.
    pub runners: &'static [&'static dyn Runner],
    /// Programs that run tests which caf cannot count.
    pub other_runners: Names,
    /// How the names start of test settings that are programs, in which any part may matter.
    pub config_programs: Names,
    /// The files that only its test runners and linters read. One `*` stands for any text.
    pub tool_settings: Names,
    /// A manifest, and the JSON pointers to its parts that only test runners and linters read.
    pub tool_sections: &'static [(&'static str, Names)],
    /// The build files that must name a test file for it to run.
    pub test_lists: Names,
    /// Programs that start whatever follows them.
    pub launchers: Names,
    /// Programs that run the file which they are given.
    pub interpreters: Names,
    /// The programs on PATH by which a script may start one of its runners.
    pub shimmed: Names,
    /// The search paths in which its runners find caf's reporters.
    pub reporter_paths: Names,
    /// Its patterns in the default allowlist, and those that end the list.
    pub allowed: Names,
    pub allowed_last: Names,
    /// A word of those patterns, and the name of a file without which a project does not use it.
    pub allowed_with: &'static [(&'static str, &'static str)],
    /// A variable of options, and an option that every command gets in it.
    pub options: &'static [(&'static str, &'static str)],
    /// Where its runners leave the screenshots and traces of failed tests, in a project's folder.
    pub failure_folders: Names,
    /// How the commands start that install, and those that check the code without changing it.
    pub installs: Names,
    pub linters: Names,
    /// The flags of its runners that only measure or report, and the options of that kind that take a value.
    pub measuring: (Names, Names),
    /// The programs that a machine may lack, each with what to install.
    pub programs: &'static [(&'static str, &'static str)],
    pub runtime: Option<Runtime>,
}

/// A toolchain of which a machine may have several versions.
pub struct Runtime {
    pub title: &'static str,
    pub program: &'static str,
    /// As CI files and version managers call it.
    pub names: Names,
    pub version_files: Names,
    /// The range of versions in a project's manifest, and that file.
    pub range: fn(&Folder) -> Option<(String, String)>,
    /// How many parts of a version decide whether code runs on it.
    pub precision: usize,
    /// Where its own version managers keep each version.
    pub places: Names,
    /// The programs whose installs use the version that stands first on PATH.
    pub installers: Names,
    /// A command that installs the version after it.
    pub installed_with: &'static str,
}

impl Facts {
    /// For a command that needs no change but to lose what only measures.
    pub fn line_for(&self, call: &Call) -> Option<Line> {
        let program = file_name(&call.argv[0]);
        let is_ours = self.launchers.contains(&program)
            || self
                .runners
                .iter()
                .any(|runner| runner.is_called(program, &call.argv[1..]));
        let purpose = match () {
            () if starts_with_any(&call.argv, self.installs) => Use::Install,
            () if is_ours && starts_runner(&call.argv, self.runners) => Use::Test,
            () if starts_with_any(&call.argv, self.linters) => Use::Lint,
            () => return None,
        };
        let (flags, options) = self.measuring;
        Some(call.line(purpose, &without_options(&call.argv, flags, options)))
    }
}

pub enum Script {
    /// A shell line that runs in `dir`.
    Line {
        name: String,
        dir: PathBuf,
        line: String,
    },
    /// The words that say that there is none.
    Missing(String),
    /// Of packages that the package manager picks.
    InWorkspace { name: String, optional: bool },
}

/// A proof that passed in the lab.
pub struct LabRun<'a> {
    pub work_tree: &'a Path,
    /// The paths that differ between the two.
    pub changed: &'a [String],
    pub commands: &'a [Vec<String>],
    /// Where the commands' programs really are.
    pub programs: &'a [PathBuf],
    /// Runs another program where the proof ran.
    pub stdout_of: &'a dyn Fn(Vec<String>) -> Result<String>,
}

/// Whether `text` names `folder`, or a path inside it.
pub fn mentions(text: &str, folder: &Path) -> bool {
    let ends_name =
        |rest: &str| !rest.starts_with(|next: char| next.is_alphanumeric() || "-_.".contains(next));
    let starts_path = |before: &str| {
        !before.ends_with(|last: char| last.is_alphanumeric() || "-_.".contains(last))
    };
    let folder = folder.to_string_lossy();
    text.match_indices(&*folder)
        .any(|(at, _)| starts_path(&text[..at]) && ends_name(&text[at + folder.len()..]))
}
