//! Where a child runs, and what for.

use std::path::PathBuf;

use super::network::Host;

/// A lab, as the sandbox needs to know it. No path has a link in it.
#[derive(Clone, Default)]
pub struct Site {
    /// The lab's work tree.
    pub root: PathBuf,
    /// The lab's own home folder.
    pub home: PathBuf,
    /// The person's work tree that caf was started in.
    pub checkout: PathBuf,
    /// The repository's first work tree, from which the relative paths of `caf.yaml` count.
    pub main_checkout: PathBuf,
    /// What the lab uses where it lies: git's objects, and the path dependencies.
    pub readable: Vec<PathBuf>,
    /// Programs and packages elsewhere that the lab's dependencies link to.
    pub linked: Vec<PathBuf>,
    /// Those that the base's install reached, or that its settings name.
    pub known_hosts: Vec<Host>,
}

pub enum Work {
    Install(Author),
    /// Where there is no `install`, it may be `setup` that downloads. It gets no login.
    SetupAlone(Author),
    /// `setup`, a check or a proof.
    Command,
    Mutant,
    Agent(AgentNeeds),
}

/// Who wrote the code that is run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Author {
    Person,
    Agent,
    /// Whoever opened a pull request from a fork.
    Stranger,
}

/// What an agent program gets beyond what every child does. Places are spelled as in `places.rs`.
#[derive(Default)]
pub struct AgentNeeds {
    /// It runs the project's tests, so it gets `env`.
    pub runs_project: bool,
    /// The secret variables that it keeps, such as `ANTHROPIC_*`.
    pub variables: Vec<&'static str>,
    /// Files that are copied into its home.
    pub settings: Vec<&'static str>,
    /// The same, and copied back when it renews them.
    pub logins: Vec<&'static str>,
    /// Folders that it reads where they are.
    pub readable: Vec<&'static str>,
    /// Those of its models, as in `sandbox.network`.
    pub hosts: Vec<&'static str>,
    /// Its program, and the files that its arguments name.
    pub command: Vec<PathBuf>,
}
