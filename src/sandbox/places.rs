//! Where tools keep their caches, and people their credentials.
//!
//! A place starts with `~`, a `$VARIABLE` or `/`. One that ends in `/` is a folder that is created if it is missing.

use std::ffi::OsStr;
use std::path::PathBuf;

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
pub const CACHES: &[(&str, &[&str])] = &[
    ("sh", &["$XDG_CACHE_HOME/"]),
    ("cargo", &["$CARGO_HOME/registry/", "$CARGO_HOME/git/", "$CARGO_TARGET_DIR/", "$CARGO_BUILD_BUILD_DIR/"]),
    ("cargo", &["$CARGO_HOME/.package-cache", "$CARGO_HOME/.package-cache-mutate", "$SCCACHE_DIR/"]),
    (
        "rustup",
        &["$RUSTUP_HOME/toolchains/", "$RUSTUP_HOME/downloads/", "$RUSTUP_HOME/tmp/", "$RUSTUP_HOME/update-hashes/"],
    ),
    ("node", &["~/.npm/", "$npm_config_cache/", "$NPM_CONFIG_CACHE/", "$COREPACK_HOME/"]),
    ("pnpm", &["$PNPM_HOME/store/", "$PNPM_HOME/.tools/", "$XDG_STATE_HOME/pnpm/", "$XDG_CACHE_HOME/pnpm/"]),
    ("pnpm", &["~/.pnpm-store", "$npm_config_store_dir/", "$pnpm_config_store_dir/"]),
    ("yarn", &["~/.yarn/berry/", "$XDG_CACHE_HOME/yarn/", "$YARN_CACHE_FOLDER/", "$YARN_GLOBAL_FOLDER/"]),
    ("python3", &["$PIP_CACHE_DIR/"]),
    ("uv", &["$UV_CACHE_DIR/", "$UV_PYTHON_INSTALL_DIR/"]),
    ("poetry", &["$POETRY_CACHE_DIR/", "$POETRY_VIRTUALENVS_PATH/"]),
    ("go", &["$GOCACHE/", "$GOMODCACHE/", "$GOPATH/pkg/", "$GOTMPDIR/"]),
];

pub const AGENT_STATE: &[&str] = &[
    "$CLAUDE_CONFIG_DIR",
    "~/.claude.json",
    "$CODEX_HOME",
    "$GEMINI_CLI_HOME/.gemini",
    "$XDG_DATA_HOME/opencode",
    "$XDG_STATE_HOME/opencode",
];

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

/// What a tool uses where its variable is unset.
const DEFAULTS: &[(&str, &str)] = &[
    ("XDG_CACHE_HOME", "~/.cache"),
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
    ("XDG_STATE_HOME", "~/.local/state"),
    ("CARGO_HOME", "~/.cargo"),
    ("RUSTUP_HOME", "~/.rustup"),
    ("COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"),
    ("PNPM_HOME", "$XDG_DATA_HOME/pnpm"),
    ("PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"),
    ("UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"),
    ("UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"),
    ("POETRY_CACHE_DIR", "$XDG_CACHE_HOME/pypoetry"),
    ("GOCACHE", "$XDG_CACHE_HOME/go-build"),
    ("GOPATH", "~/go"),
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
    if let Some((_, default)) = DEFAULTS.iter().find(|(known, _)| *known == name && starts.is_empty()) {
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
