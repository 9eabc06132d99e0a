//! The environment and the sandbox of an untrusted child.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result};

use super::denial::denied_paths;
use super::kernel::{self, Ruleset};
use super::places::AgentPaths;
use super::pnpm;
use super::policy::Policy;
use crate::config::{Config, Role, SandboxMode};
use crate::ecosystems::{self, ECOSYSTEMS};
use crate::error::{WithHint, hinted};
use crate::files::access::PrivateFolder;
use crate::process::{self, Confine, Variables, listed, redact, without_secrets};

/// An agent must reach its model, also through a proxy that wants a password.
const PROXIES: &[&str] = &["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "https_proxy", "http_proxy", "all_proxy"];

type Env = BTreeMap<String, String>;

/// Why children run with no sandbox, if they do. That is an error where the configuration requires one.
pub fn missing_sandbox(mode: SandboxMode) -> Result<Option<&'static str>> {
    static FAULT: OnceLock<Option<String>> = OnceLock::new();
    if mode == SandboxMode::Off {
        return Ok(Some("`sandbox.mode` is `off`"));
    }
    match FAULT.get_or_init(|| kernel::probe().err().map(|error| format!("{error:#}"))) {
        Some(fault) if mode == SandboxMode::Require => Err(hinted(
            format!("`sandbox.mode` is `require`, but {fault}"),
            "run caf on Linux 5.19 or later with Landlock enabled, or set `sandbox.mode: auto` to go on without",
        )),
        fault => Ok(fault.as_deref()),
    }
}

/// What an untrusted child (agent, setup, check, proof) may see and touch.
pub struct Confinement {
    variables: Variables,
    removed: Vec<String>,
    temp: PrivateFolder,
    /// `None` where there is no sandbox.
    policy: Option<Policy>,
    /// Made for the first child, and used for all.
    ruleset: OnceLock<Ruleset>,
}

impl Confinement {
    /// For setup, checks and proofs in the checkout at `root`: no secrets, plus the configuration's `env`.
    pub fn for_commands(config: &Config, root: &Path) -> Result<Self> {
        Self::new(config, root, &[], &config.env, AgentPaths::default())
    }

    /// The same in the lab, which removes stale bytecode itself, so that Python need not compile its libraries anew.
    pub fn for_lab(config: &Config, root: &Path) -> Result<Self> {
        let mut confinement = Self::for_commands(config, root)?;
        confinement.variables.remove(OsStr::new("PYTHONPYCACHEPREFIX"));
        Ok(confinement)
    }

    /// For an agent, which also keeps the variables that `credentials` lists, such as `ANTHROPIC_*`.
    pub fn for_agent(config: &Config, root: &Path, role: Role, credentials: &[&str], own: AgentPaths) -> Result<Self> {
        Self::new(config, root, &[credentials, PROXIES].concat(), agent_env(config, role), own)
    }

    fn new(config: &Config, root: &Path, kept: &[&str], env: &Env, own: AgentPaths) -> Result<Self> {
        kernel::hide_own_process().context("could not hide caf's environment from its children")?;
        let temp = PrivateFolder::new_in(&std::env::temp_dir(), "caf-");
        let temp = temp.hint("set TMPDIR to a folder that you can write to")?;
        let keep = |name: &str| listed(&config.sandbox.pass_env, name) || listed(kept, name);
        let (mut variables, mut removed) = without_secrets(process::variables(), keep);
        variables.insert("TMPDIR".into(), temp.path().into());
        // Python trusts bytecode whose source has the same size and second, which a quick rework can have.
        variables.insert("PYTHONPYCACHEPREFIX".into(), temp.path().join("pycache").into());
        variables.extend(ecosystems::listed(|facts| facts.uncached).map(|(name, value)| (name.into(), value.into())));
        variables.extend(env.iter().map(|(name, value)| (name.into(), value.into())));
        let variable = |name: &str| Some(variables.get(OsStr::new(name))?.to_string_lossy().into_owned());
        let needed = ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.child_variables(root, temp.path(), &variable));
        let needed: Vec<_> = needed.map(|(name, value)| (name.into(), value.into())).collect();
        variables.extend(needed);
        removed.retain(|name| !env.contains_key(name));

        let policy = missing_sandbox(config.sandbox.mode)?.is_none().then(|| {
            // pnpm keeps its locks there, or else in /tmp. The sandbox lets it write to neither.
            if !config.env.contains_key("XDG_RUNTIME_DIR") {
                variables.insert("XDG_RUNTIME_DIR".into(), temp.path().into());
            }
            let for_pnpm = pnpm::settings(root, &variables);
            variables.extend(for_pnpm.into_iter().map(|(name, place)| (name.into(), place.into())));
            let (settings, variables) = (config.sandbox.clone(), variables.clone());
            Policy { settings, own, root: root.into(), temp: temp.path().into(), variables }
        });
        Ok(Self { variables, removed, temp, policy, ruleset: OnceLock::new() })
    }

    /// Shows a wrong `sandbox` setting now, and not at the first child.
    pub fn check_settings(&self) -> Result<()> {
        self.policy.iter().try_for_each(Policy::check_settings)
    }

    /// If a failed child's output shows something that the sandbox denies: a line to append to it, which names
    /// the setting that allows it.
    pub fn explain_denial(&self, output: &str) -> Option<String> {
        let policy = self.policy.as_ref()?;
        let text = denied_paths(output).into_iter().find_map(|path| policy.explain(path))?;
        Some(format!("\n({})", redact(&text)))
    }

    /// Whether the sandbox leaves `path` open to writes. It holds no link.
    pub fn may_write(&self, path: &Path) -> bool {
        self.policy.as_ref().is_some_and(|policy| policy.is_writable(path))
    }

    /// Names of the variables that were removed because they look like secrets.
    pub fn removed_variables(&self) -> &[String] {
        &self.removed
    }

    /// The child's private temp folder, removed on drop.
    pub fn temp_dir(&self) -> &Path {
        self.temp.path()
    }

    /// Looks `program` up as the child would; a relative path counts from `dir`.
    pub fn find_program(&self, program: &str, dir: &Path) -> Option<PathBuf> {
        find_on(self.variables.get(OsStr::new("PATH")).cloned(), program, dir)
    }

    /// The same for an agent, with no confinement made for it yet.
    pub fn find_agent(config: &Config, root: &Path, role: Role, program: &str) -> Option<PathBuf> {
        let configured = agent_env(config, role).get("PATH").map(Into::into);
        find_on(configured.or_else(|| process::variables().remove(OsStr::new("PATH"))), program, root)
    }
}

impl Confine for Confinement {
    fn confine(&self, command: &mut Command) -> Result<()> {
        command.envs(&self.variables);
        let Some(policy) = &self.policy else { return Ok(()) };
        if let Some(ruleset) = self.ruleset.get() {
            return ruleset.enclose(command);
        }
        policy.check_settings()?;
        policy.create_caches();
        let ruleset = Ruleset::new(&policy.grants()?)?;
        self.ruleset.get_or_init(|| ruleset).enclose(command)
    }

    fn temp_dir(&self) -> &Path {
        self.temp.path()
    }
}

/// Only the implementer gets the configuration's `env`.
fn agent_env(config: &Config, role: Role) -> &Env {
    static NONE: Env = Env::new();
    if role == Role::Implementer { &config.env } else { &NONE }
}

fn find_on(path: Option<OsString>, program: &str, dir: &Path) -> Option<PathBuf> {
    let path = path.unwrap_or("/usr/bin:/bin".into());
    let folders = std::env::join_paths(std::env::split_paths(&path).map(|folder| dir.join(folder)));
    which::which_in(program, Some(folders.unwrap_or(path)), dir).ok()
}
