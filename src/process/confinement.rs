//! The environment and the sandbox of an untrusted child.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::sandbox::{OwnState, Policy, Sandbox, hide_own_process, missing_sandbox};
use super::secrets::{FORGE_TOKENS, SHORTEST_SECRET, is_handle, is_secret, listed};
use crate::access::PrivateFolder;
use crate::config::{Config, Role};
use crate::error::WithHint;

/// An agent must reach its model, also through a proxy that wants a password.
const PROXIES: &[&str] = &["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "https_proxy", "http_proxy", "all_proxy"];

pub(super) type Variables = BTreeMap<OsString, OsString>;

/// What an untrusted child (agent, setup, check, proof) may see and touch.
pub struct Confinement {
    pub(super) variables: Variables,
    pub(super) sandbox: Option<Sandbox>,
    removed: Vec<String>,
    temp: PrivateFolder,
}

impl Confinement {
    /// For setup, checks and proofs in the checkout at `root`: no secrets, plus the configuration's `env`.
    pub fn for_commands(config: &Config, root: &Path) -> Result<Self> {
        let confinement = Self::keeping(|name| listed(&config.sandbox.pass_env, name))?.with(&config.env);
        confinement.sandboxed(config, root, OwnState::default())
    }

    /// For an agent, which also keeps the variables that `credentials` lists, such as `ANTHROPIC_*`.
    pub fn for_agent(config: &Config, root: &Path, role: Role, credentials: &[&str], own: OwnState) -> Result<Self> {
        let keep =
            |name: &str| listed(&config.sandbox.pass_env, name) || listed(credentials, name) || listed(PROXIES, name);
        let confinement = Self::keeping(keep)?;
        let confinement = if gets_configured_env(role) { confinement.with(&config.env) } else { confinement };
        confinement.sandboxed(config, root, own)
    }

    pub(super) fn keeping(keep: impl Fn(&str) -> bool) -> Result<Self> {
        hide_own_process().context("could not hide caf's environment from its children")?;
        let temp = PrivateFolder::new_in(&std::env::temp_dir(), "caf-");
        let temp = temp.hint("set TMPDIR to a folder that you can write to")?;
        let (mut variables, removed) = without_secrets(std::env::vars_os().collect(), keep);
        variables.insert("TMPDIR".into(), temp.path().into());
        // Python trusts bytecode whose source has the same size and second, which a quick rework can have.
        variables.insert("PYTHONPYCACHEPREFIX".into(), temp.path().join("pycache").into());
        Ok(Self { variables, sandbox: None, removed, temp })
    }

    fn with(mut self, env: &BTreeMap<String, String>) -> Self {
        self.variables.extend(env.iter().map(|(name, value)| (name.into(), value.into())));
        self.removed.retain(|name| !env.contains_key(name));
        self
    }

    fn sandboxed(mut self, config: &Config, root: &Path, own: OwnState) -> Result<Self> {
        if missing_sandbox(config.sandbox.mode)?.is_none() {
            // pnpm keeps its locks there, or else in /tmp. The sandbox lets it write to neither.
            if !config.env.contains_key("XDG_RUNTIME_DIR") {
                self.variables.insert("XDG_RUNTIME_DIR".into(), self.temp.path().into());
            }
            let (settings, variables) = (config.sandbox.clone(), self.variables.clone());
            let (root, temp) = (root.to_owned(), self.temp_dir().to_owned());
            self.sandbox = Some(Sandbox::new(Policy { settings, own, root, temp, variables }));
        }
        Ok(self)
    }

    /// Shows a wrong `sandbox` setting now, and not at the first child.
    pub fn check_settings(&self) -> Result<()> {
        self.sandbox.iter().try_for_each(|sandbox| sandbox.policy.check_settings())
    }

    /// If a failed child's output shows something that the sandbox denies: a line to append to it, which names
    /// the setting that allows it.
    pub fn explain_denial(&self, output: &str) -> Option<String> {
        self.sandbox.as_ref()?.explain(output).map(|text| format!("\n({})", super::redact(&text)))
    }

    /// Whether the sandbox leaves `path` open to writes. It holds no link.
    pub fn may_write(&self, path: &Path) -> bool {
        self.sandbox.as_ref().is_some_and(|sandbox| sandbox.policy.is_writable(path))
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
        let configured = config.env.get("PATH").filter(|_| gets_configured_env(role));
        find_on(configured.map(Into::into).or_else(|| std::env::var_os("PATH")), program, root)
    }
}

fn gets_configured_env(role: Role) -> bool {
    role == Role::Implementer
}

fn find_on(path: Option<OsString>, program: &str, dir: &Path) -> Option<PathBuf> {
    let path = path.unwrap_or("/usr/bin:/bin".into());
    let folders = std::env::join_paths(std::env::split_paths(&path).map(|folder| dir.join(folder)));
    which::which_in(program, Some(folders.unwrap_or(path)), dir).ok()
}

/// The variables that a child may see, and the names of the secrets that it may not.
fn without_secrets(mut variables: Variables, keep: impl Fn(&str) -> bool) -> (Variables, Vec<String>) {
    let tokens = FORGE_TOKENS.iter().filter_map(|name| variables.get(OsStr::new(name))?.to_str());
    let tokens: Vec<String> = tokens.filter(|token| token.len() >= SHORTEST_SECRET).map(str::to_owned).collect();
    let mut removed = Vec::new();
    variables.retain(|name, value| {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        let forge_token = listed(FORGE_TOKENS, &name) || tokens.iter().any(|token| value.contains(token));
        if !forge_token && keep(&name) {
            return true;
        }
        if is_handle(&name) {
            return false;
        }
        let secret = forge_token || is_secret(&name, &value);
        if secret {
            removed.push(name.into_owned());
        }
        !secret
    });
    (variables, removed)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_left_and_removed(keep: &[&str]) -> (String, String) {
        let variables = [
            ("PATH", "/bin"),
            ("GITHUB_TOKEN", "forge-token"),
            ("COPY", "Bearer forge-token"),
            ("NPM_TOKEN", "npm"),
            ("ANTHROPIC_API_KEY", "model"),
            ("SSH_AUTH_SOCK", "/socket"),
            ("GITHUB_OUTPUT", "/file"),
            ("GIT_CONFIG_COUNT", "1"),
            ("GIT_ASKPASS", "/program"),
            ("GIT_DIR", "/elsewhere"),
            ("ACTIONS_CACHE_URL", "url"),
        ];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        let (left, removed) = without_secrets(variables, |name| listed(keep, name));
        (left.keys().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join(" "), removed.join(" "))
    }

    #[test]
    fn secrets_and_handles_go_unless_kept_and_a_forge_token_always_goes() {
        for (keep, left, removed) in [
            (&[][..], "PATH", "ANTHROPIC_API_KEY COPY GITHUB_TOKEN NPM_TOKEN"),
            (&["ANTHROPIC_*"], "ANTHROPIC_API_KEY PATH", "COPY GITHUB_TOKEN NPM_TOKEN"),
            (&["NPM_TOKEN", "SSH_AUTH_SOCK"], "NPM_TOKEN PATH SSH_AUTH_SOCK", "ANTHROPIC_API_KEY COPY GITHUB_TOKEN"),
            (&["GITHUB_TOKEN", "COPY"], "PATH", "ANTHROPIC_API_KEY COPY GITHUB_TOKEN NPM_TOKEN"),
        ] {
            assert_eq!(names_left_and_removed(keep), (left.to_owned(), removed.to_owned()), "{keep:?}");
        }
    }
}
