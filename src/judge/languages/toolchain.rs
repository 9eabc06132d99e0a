//! How to install and check the projects of a repository, as their files show it.

use std::collections::{BTreeMap, BTreeSet};

use super::call::{Line, Use, Variables};
use super::folder::Folder;

/// Of all the projects in a repository. Commands are for its root.
#[derive(Default)]
pub struct Toolchain {
    /// The install is to bear a stale lock file, and to take the toolchain that the machine has.
    pub is_lenient: bool,
    /// Some of its tests run as the project's own automation has it.
    pub is_learned: bool,
    pub install: Vec<String>,
    pub setup: Vec<String>,
    pub checks: Vec<String>,
    /// By command: the patterns of the files that it is for, unless that is all.
    pub paths: BTreeMap<String, Vec<String>>,
    /// By command: where caf has it from.
    pub origins: BTreeMap<String, String>,
    /// The commands that neither install nor test, so that the tests may well run without them.
    pub optional: BTreeSet<String>,
    pub services: Vec<Server>,
    /// Commands that were not made checks, each with the reason.
    pub left_out: Vec<(String, &'static str)>,
    pub env: Variables,
    /// The programs whose entries in the default allowlist are of use here.
    pub programs: Vec<&'static str>,
    /// Patterns that the default allowlist lacks.
    pub also_allowed: Vec<&'static str>,
    /// A `.gitignore` line for what the commands leave behind, and a path that it covers.
    pub to_ignore: Vec<(&'static str, String)>,
    pub workflow_steps: Vec<Step>,
    /// The file that names the version of Node.js.
    pub node_version_file: Option<String>,
    /// A path at which a new test could be.
    pub example_test: Option<String>,
}

pub struct Server {
    pub run: String,
    pub ready: String,
    pub port: u16,
    pub origin: String,
}

/// A step of a GitHub workflow that installs a tool.
pub enum Step {
    /// One of GitHub's set-up actions, and its inputs.
    Action(&'static str, Vec<(&'static str, String)>),
    /// A tool, and the command that installs it.
    Install(&'static str, String),
}

impl Step {
    pub fn action(name: &'static str, inputs: &[(&'static str, &str)]) -> Self {
        Self::Action(
            name,
            inputs
                .iter()
                .map(|&(input, value)| (input, value.into()))
                .collect(),
        )
    }
}

impl Toolchain {
    pub fn add(&mut self, line: &Line, origin: &str) {
        if self.origins.contains_key(&line.text) {
            return;
        }
        self.origins.insert(line.text.clone(), origin.into());
        let list = match line.purpose {
            Use::Install | Use::Files => &mut self.install,
            Use::BuildingInstall | Use::Setup => &mut self.setup,
            Use::Lint | Use::Test => &mut self.checks,
        };
        list.push(line.text.clone());
        if !line.purpose.installs() && line.purpose != Use::Test {
            self.optional.insert(line.text.clone());
        }
        for (name, value) in line.env.iter().filter(|_| line.purpose != Use::Lint) {
            self.env
                .entry(name.clone())
                .or_insert_with(|| value.clone());
        }
    }

    pub fn add_paths(&mut self, line: &str, paths: &[String]) {
        let own = self.paths.entry(line.into()).or_default();
        for path in paths {
            if !own.contains(path) {
                own.push(path.clone());
            }
        }
    }

    /// Puts `parts`, each with its paths, in the place of `line`.
    pub(super) fn replace(&mut self, line: &str, parts: Vec<(String, Vec<String>)>) {
        let mut new = Vec::new();
        for (part, paths) in parts {
            if !self.origins.contains_key(&part) {
                self.origins
                    .insert(part.clone(), self.origins[line].clone());
                new.push(part.clone());
            }
            if self.optional.contains(line) {
                self.optional.insert(part.clone());
            }
            if !paths.is_empty() {
                self.add_paths(&part, &paths);
            }
        }
        for list in [&mut self.install, &mut self.setup, &mut self.checks] {
            if let Some(at) = list.iter().position(|other| other == line) {
                list.splice(at..=at, new.clone());
            }
        }
    }

    pub(super) fn set(&mut self, variable: &str, value: &str) {
        self.env.insert(variable.into(), value.into());
    }

    pub(super) fn leaves(&mut self, project: &Folder, pattern: &'static str) {
        self.to_ignore.push((
            pattern,
            project.path(&pattern.trim_start_matches("**/").replace('*', "cjs")),
        ));
    }

    pub(super) fn suggest_test(&mut self, project: &Folder, path: &str) {
        self.example_test.get_or_insert_with(|| project.path(path));
    }

    pub(super) fn installs(&mut self, tool: &'static str, command: &str) {
        self.workflow_steps
            .push(Step::Install(tool, command.into()));
    }
}

/// What the repository's own automation runs: a linter named there is one that the code is held to.
pub fn automation(root: &Folder) -> String {
    let files = regex!(
        r"(?i)^(\.(github|gitea|forgejo)/workflows/.*|\.gitlab-ci\.yml|\.pre-commit-config\.yaml|makefile|justfile)$"
    );
    let text = root.read_all(|path| files.is_match(path));
    text.lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// Whether the automation installs in the `lenient` way, which bears a stale lock file, and never in the `strict` one.
pub fn bears_stale_lock(root: &Folder, lenient: &regex::Regex, strict: &regex::Regex) -> bool {
    let automation = automation(root);
    lenient.is_match(&automation) && !strict.is_match(&automation)
}

/// Patterns for what the projects in these `folders` of `top` may all depend on: its own files and its other folders, unless they are hidden.
pub fn shared_paths(top: &Folder, folders: &[&str]) -> Vec<String> {
    let holds_project = |name: &&str| {
        folders
            .iter()
            .any(|folder| folder.split('/').next() == Some(name))
    };
    let names = BTreeSet::from_iter(top.files().filter_map(|path| Some(path.split_once('/')?.0)));
    let others = names
        .into_iter()
        .filter(|name| !holds_project(name) && !regex!(r"^(\.|docs?$)").is_match(name));
    let start = globset::escape(&top.path(""));
    others
        .map(globset::escape)
        .chain(["[!.]*.*".into()])
        .map(|name| format!("{start}{name}"))
        .collect()
}

/// A pattern for any of these.
pub fn one_of(names: &[&str]) -> String {
    match names {
        [name] => (*name).into(),
        _ => format!("{{{}}}", names.join(",")),
    }
}
