//! How to install and check the projects of a repository, as their files show it.

use std::collections::{BTreeMap, BTreeSet};

use super::folder::Folder;

/// Of all the projects in a repository. Commands are for its root.
#[derive(Default)]
pub struct Toolchain {
    pub install: Vec<String>,
    pub setup: Vec<String>,
    pub checks: Vec<String>,
    /// By command: the patterns of the files that it is for, unless that is all.
    pub paths: BTreeMap<String, Vec<String>>,
    /// Commands that were not made checks, each with the reason.
    pub left_out: Vec<(String, &'static str)>,
    pub env: BTreeMap<&'static str, &'static str>,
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
    pub(super) fn commands(&self) -> BTreeSet<String> {
        let all = self.install.iter().chain(&self.setup).chain(&self.checks);
        all.cloned().collect()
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
