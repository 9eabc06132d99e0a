//! Where tools keep their caches, and people their credentials.
//!
//! A place starts with `~`, a `$VARIABLE` or `/`. One that ends in `/` is a folder that is created if it is missing.

use std::ffi::OsStr;
use std::path::PathBuf;

use crate::ecosystems::listed;
use crate::process::Variables;

/// What an agent program needs outside the work tree.
#[derive(Default)]
pub struct AgentPaths {
    pub writable: Vec<&'static str>,
    /// Credentials that are otherwise hidden.
    pub readable: Vec<&'static str>,
}

pub const DEVICES: &[&str] = &[
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/shm",
];

/// A program, and its caches. They are created only if it is installed.
pub fn caches() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    [("sh", &["$XDG_CACHE_HOME/"][..])].into_iter().chain(listed(|facts| facts.caches))
}

pub const CREDENTIALS: &[&str] = &[
    "~/.ssh",
    "~/.gnupg",
    "~/.netrc",
    "$NETRC",
    "~/.git-credentials",
    "$XDG_CONFIG_HOME/git/credentials",
    "~/.config/gh",
    "$XDG_CONFIG_HOME/gh",
    "$GH_CONFIG_DIR",
    "$XDG_CONFIG_HOME/hub",
    "$XDG_CONFIG_HOME/tea",
    "~/.tea",
    "$XDG_CONFIG_HOME/glab-cli",
    "$XDG_DATA_HOME/keyrings",
    "~/.aws",
    "~/.azure",
    "~/.config/gcloud",
    "~/.docker/config.json",
    "$DOCKER_CONFIG/config.json",
    "~/.kube",
    "$KUBECONFIG",
    "~/.pypirc",
    "$CLAUDE_CONFIG_DIR/.credentials.json",
    "$CLAUDE_CONFIG_DIR/.claude.json",
    "$CLAUDE_CONFIG_DIR/backups",
    "~/.claude.json",
    "$CODEX_HOME/auth.json",
    "$CODEX_HOME/.credentials.json",
    "$GEMINI_CLI_HOME/.gemini/oauth_creds.json",
    "$GEMINI_CLI_HOME/.gemini/gemini-credentials.json",
    "$GEMINI_CLI_HOME/.gemini/.env",
    "$XDG_DATA_HOME/opencode/auth.json",
    "$GITHUB_ENV",
    "$GITHUB_PATH",
    "$GITHUB_OUTPUT",
    "$GITHUB_STATE",
];

/// In `RUNNER_TEMP`: a checkout's token, the files that command the job, and each step's script with its secrets.
pub const RUNNER_FILES: &[&str] = &["git-credentials-*", "_runner_file_commands", "*.sh"];

/// What a tool uses where its variable is unset, beside the ecosystems' own.
const DEFAULTS: &[(&str, &str)] = &[
    ("XDG_CACHE_HOME", "~/.cache"),
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
    ("XDG_STATE_HOME", "~/.local/state"),
    ("CLAUDE_CONFIG_DIR", "~/.claude"),
    ("CODEX_HOME", "~/.codex"),
    ("GEMINI_CLI_HOME", "~"),
];

/// The paths that `place` stands for: none if its variable is unset, and several if that holds a list.
pub fn locate(place: &str, variables: &Variables) -> Vec<PathBuf> {
    let (start, rest) = place.split_once('/').unwrap_or((place, ""));
    let Some(name) = start.strip_prefix('$').or((start == "~").then_some("HOME")) else { return vec![place.into()] };
    let value = variables.get(OsStr::new(name));
    let mut starts: Vec<_> =
        value.into_iter().flat_map(std::env::split_paths).filter(|path| path.is_absolute()).collect();
    let mut defaults = DEFAULTS.iter().copied().chain(listed(|facts| facts.default_places));
    if let Some((_, default)) = defaults.find(|(known, _)| *known == name && starts.is_empty()) {
        starts = locate(default, variables);
    }
    starts.into_iter().map(|start| start.join(rest).components().collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_beats_its_default_unless_it_is_no_absolute_path() {
        let variables = [("HOME", "/me"), ("XDG_CACHE_HOME", "/cache"), ("GOPATH", "/a:/b"), ("GOCACHE", "off")];
        let variables = variables.map(|(name, value)| (name.into(), value.into())).into();
        for (place, expected) in [
            ("~", &["/me"][..]),
            ("$CARGO_HOME/git/", &["/me/.cargo/git"]),
            ("$GOCACHE/", &["/cache/go-build"]),
            ("$GOPATH/pkg/", &["/a/pkg", "/b/pkg"]),
            ("$GOMODCACHE/", &[]),
            ("../common", &["../common"]),
        ] {
            assert_eq!(locate(place, &variables), expected.iter().map(PathBuf::from).collect::<Vec<_>>(), "{place}");
        }
    }
}
