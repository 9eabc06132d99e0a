//! A git repository on `main` with a bare remote, whose `greeting.txt` says "hello".
//! Unless a test says otherwise, its agents change that to "hello, world" and every gate passes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use serde_json::{Value, json};

use super::{Machine, Run};

pub const KEY: &str = "T-1";
pub const BRANCH: &str = "ai-agent/T-1";
pub const TITLE: &str = "Greet the world";

/// The path of a file in `KEY`'s task folder.
pub fn task_file(name: &str) -> String {
    format!(".caf/tasks/{KEY}/{name}")
}

pub struct Project {
    pub machine: Rc<Machine>,
    root: PathBuf,
    /// caf, or a script that starts it.
    pub(super) caf: PathBuf,
    config: Value,
    variables: BTreeMap<String, String>,
}

/// Setting up. Files and configuration are committed and pushed.
impl Project {
    pub fn new() -> Self {
        let machine = Rc::new(Machine::new());
        let agent = machine.path("agent");
        let config = json!({
            "agents": {
                "runner": "command",
                "command": ["sh", agent.join("agent.sh"), agent],
                "validator": {"tests": [{"match": "tests/*.sh", "run": "sh {file}"}]},
            },
            "sandbox": {"writable": [agent.join("calls")]},
        });
        let project = Self {
            root: machine.path("work"),
            caf: env!("CARGO_BIN_EXE_caf").into(),
            machine,
            config,
            variables: BTreeMap::new(),
        };
        project.install_agent();
        project.write_config();
        project.write("greeting.txt", "hello\n");
        let remote = project.remote();
        let mut options = git2::RepositoryInitOptions::new();
        options
            .initial_head("main")
            .unwrap()
            .external_template(false);
        let checkout = git2::Repository::init_opts(&project.root, &options).unwrap();
        checkout.remote("origin", remote.to_str().unwrap()).unwrap();
        git2::Repository::init_opts(&remote, options.bare(true)).unwrap();
        project.published("Say hello")
    }

    /// Sets one key of `caf.yaml`, such as `agents.qa.maxRetries`. Null removes it.
    pub fn with_config(mut self, key: &str, value: impl Into<Value>) -> Self {
        let mut names: Vec<&str> = key.split('.').collect();
        let last = names.pop().unwrap();
        let parent = names
            .into_iter()
            .fold(&mut self.config, |parent, name| &mut parent[name]);
        parent[last] = value.into();
        parent
            .as_object_mut()
            .unwrap()
            .retain(|_, value| !value.is_null());
        self.write_config();
        self.published(&format!("Set {key}"))
    }

    pub fn with_file(self, path: &str, text: &str) -> Self {
        self.with_files(&[(path, text)])
    }

    pub fn with_files(self, files: &[(&str, &str)]) -> Self {
        files.iter().for_each(|(path, text)| self.write(path, text));
        self.published("Add files")
    }

    /// Moves `caf.yaml`, which names temporary folders, out of the code tree.
    pub fn with_configuration_outside(self) -> Self {
        let outside = self.machine.path("caf.yaml");
        fs::rename(self.root.join("caf.yaml"), &outside).unwrap();
        self.published("Move the configuration")
            .with_variable("CAF_CONFIG", outside.to_str().unwrap())
    }

    /// Sets a variable for every later run of caf.
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Gives caf other global settings for git, through `GIT_CONFIG_GLOBAL`.
    pub fn with_git_settings_elsewhere(self, text: &str) -> Self {
        let file = self.machine.path("other-gitconfig");
        fs::write(&file, text).unwrap();
        self.with_variable("GIT_CONFIG_GLOBAL", file.to_str().unwrap())
    }

    /// Building go's standard library anew takes far longer than a test.
    pub fn with_shared_go_cache(self) -> Self {
        let cache = Machine::tools().join("go-cache");
        let writable = json!([self.machine.path("agent/calls"), cache]);
        self.with_config("sandbox.writable", writable)
            .with_variable("GOCACHE", cache.to_str().unwrap())
    }

    /// See [`Machine::add_tool`].
    pub fn with_tool(self, name: &str) -> Self {
        self.machine.add_tool(name);
        self
    }

    /// Another checkout of the remote, on `main`, with the same agent and variables.
    pub fn fresh_clone(&self) -> Self {
        self.cloned_by(&["clone", self.remote().to_str().unwrap()])
    }

    /// `arguments` are git's, without the folder.
    pub fn cloned_by(&self, arguments: &[&str]) -> Self {
        let root = tempfile::Builder::new()
            .prefix("clone-")
            .tempdir_in(self.machine.path(""))
            .unwrap()
            .keep();
        self.git(&[arguments, &[root.to_str().unwrap()]].concat());
        self.in_folder(root)
    }

    /// The same agent and variables, for the checkout at `root`.
    pub fn in_folder(&self, root: PathBuf) -> Self {
        Self {
            machine: self.machine.clone(),
            root,
            caf: self.caf.clone(),
            config: self.config.clone(),
            variables: self.variables.clone(),
        }
    }

    fn write_config(&self) {
        self.write("caf.yaml", &serde_yaml::to_string(&self.config).unwrap());
    }

    fn published(self, message: &str) -> Self {
        self.commit(message);
        if self.push_in_process().is_none() {
            self.push();
        }
        self
    }

    /// Spares seven processes. `None` if it takes git's own settings or hooks.
    fn push_in_process(&self) -> Option<()> {
        let checkout = git2::Repository::open(&self.root).ok()?;
        let mut remote = checkout.find_remote("origin").ok()?;
        let is_plain = remote.url_bytes() == self.remote().as_os_str().as_encoded_bytes()
            && !self.exists(".git/hooks/pre-push");
        let mut main = checkout.find_branch("main", git2::BranchType::Local).ok()?;
        (is_plain && main.is_head()).then_some(())?;
        remote.push(&["refs/heads/main"], None).ok()?;
        main.set_upstream(Some("origin/main")).ok()
    }
}

/// Running caf.
impl Project {
    /// `line` is split as a shell would: `caf("reject -m 'Too vague'")`.
    pub fn caf(&self, line: &str) -> Run {
        Run::of(self.command(line), "")
    }

    /// Runs with `--json`.
    pub fn json(&self, line: &str) -> Run {
        self.caf(&format!("--json {line}"))
    }

    /// Starts ticket `KEY` and runs it as far as it goes, with `--json`.
    pub fn run(&self) -> Run {
        self.json(&format!("run {KEY} --title '{TITLE}'"))
    }

    /// Starts ticket `KEY` and runs it until `step` is next, with `--json`.
    #[track_caller]
    pub fn run_until(&self, step: &str) -> Run {
        self.json(&format!("run {KEY} --title '{TITLE}' --until {step}"))
            .has(json!({"next": step}))
    }

    /// For a test that sets more, and then calls [`Run::of`].
    pub fn command(&self, line: &str) -> Command {
        self.program(self.caf.to_str().unwrap(), line)
    }

    /// Any program of this machine, started in the checkout.
    pub fn program(&self, name: &str, line: &str) -> Command {
        let mut command = self.machine.command(name);
        command
            .current_dir(&self.root)
            .envs(&self.variables)
            .args(shlex::split(line).expect("balanced quotes"));
        command
    }
}

/// Files and git.
impl Project {
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn remote(&self) -> PathBuf {
        self.machine.path("remote.git")
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        match fs::read_to_string(self.root.join(path)) {
            Ok(text) => text,
            Err(error) => panic!("could not read {path}: {error}"),
        }
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} does not hold {old:?}:\n{text}");
        self.write(path, &text.replace(old, new));
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    /// The folders of the labs on this machine.
    pub fn labs(&self) -> Vec<PathBuf> {
        let inside = |folder: PathBuf| {
            folder
                .read_dir()
                .into_iter()
                .flatten()
                .map(|entry| entry.unwrap().path())
        };
        let homes = inside(self.machine.path("home/caf-labs"));
        homes
            .flat_map(inside)
            .filter(|path| path.join("trees").exists())
            .collect()
    }

    pub fn processes_in_labs(&self) -> usize {
        self.processes_in("home/caf-labs")
    }

    /// How many work in this folder of the machine.
    pub fn processes_in(&self, folder: &str) -> usize {
        let folder = self.machine.path(folder);
        let processes = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .map(|entry| entry.path());
        processes
            .filter(|process| {
                process
                    .join("cwd")
                    .read_link()
                    .is_ok_and(|cwd| cwd.starts_with(&folder))
            })
            .count()
    }

    pub fn exists_in_lab(&self, path: &str) -> bool {
        self.labs()[0]
            .join("trees/work")
            .join(path)
            .symlink_metadata()
            .is_ok()
    }

    /// Runs a shell line in the checkout, which must succeed.
    #[track_caller]
    pub fn as_the_person(&self, line: &str) {
        let mut shell = self.machine.command("sh");
        shell.current_dir(self.root()).args(["-ec", line]);
        Run::of(shell, "").exits(0);
    }

    /// Runs git, which must succeed, and gives its stdout without the last line break.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut command = self.machine.command("git");
        command.current_dir(&self.root).args(arguments);
        Run::of(command, "").exits(0).stdout.trim_end().to_owned()
    }

    #[track_caller]
    pub fn remote_git(&self, arguments: &[&str]) -> String {
        self.git(&[&["--git-dir", self.remote().to_str().unwrap()], arguments].concat())
    }

    /// Commits everything, as a person.
    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message", message]);
    }

    pub fn commit_file(&self, path: &str, text: &str) {
        self.write(path, text);
        self.commit(&format!("Edit {path}"));
    }

    pub fn push(&self) {
        self.git(&["push", "--set-upstream", "origin", "HEAD"]);
    }

    pub fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn branch(&self) -> String {
        self.git(&["branch", "--show-current"])
    }

    /// `git status`, a line a file; empty if the work tree is clean.
    pub fn uncommitted(&self) -> String {
        self.git(&["status", "--porcelain", "--untracked-files=all"])
    }

    /// The branches here and on the remote, the uncommitted changes and the agent's calls:
    /// equal before and after a command that changes nothing.
    pub fn snapshot(&self) -> String {
        let local = self.git(&[
            "for-each-ref",
            "--format=%(HEAD) %(refname) %(objectname)",
            "refs/heads",
        ]);
        let remote = self.remote_git(&["for-each-ref"]);
        [
            local,
            remote,
            self.uncommitted(),
            self.git(&["diff"]),
            format!("{:?}", self.calls()),
        ]
        .join("\n")
    }
}
