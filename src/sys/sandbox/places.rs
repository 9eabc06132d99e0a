//! Where tools keep their files, and people their credentials.
//!
//! A place starts with `~`, a `$VARIABLE` or `/`. A part of it that is `*` stands for each entry of that folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::sys::process::Variables;
use crate::sys::tools::listed;

/// They stay hidden even inside a folder that is opened, unless `caf.yaml` names them.
pub const CREDENTIALS: &[&str] = &[
    "~/.ssh",
    "~/.gnupg",
    "~/.netrc",
    "$NETRC",
    "~/.git-credentials",
    "$XDG_CONFIG_HOME/git/credentials",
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
    "~/.claude.json",
    "$CODEX_HOME/auth.json",
    "$GEMINI_CLI_HOME/.gemini/oauth_creds.json",
    "$XDG_DATA_HOME/opencode/auth.json",
    "$RUNNER_TEMP",
    // Root owns these, and so needs no privilege to read them.
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssh",
    "/etc/ssl/private",
    "/etc/pki/tls/private",
    "/etc/letsencrypt",
    "/etc/kubernetes",
];

/// What a tool uses where its variable is unset, beside the languages' own.
const DEFAULTS: &[(&str, &str)] = &[
    ("XDG_CACHE_HOME", "~/.cache"),
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
    ("XDG_STATE_HOME", "~/.local/state"),
    ("NETRC", "~/.netrc"),
    ("CLAUDE_CONFIG_DIR", "~/.claude"),
    ("CODEX_HOME", "~/.codex"),
    ("GEMINI_CLI_HOME", "~"),
];

/// Each variable that moves a tool's files out of the home folder, with the place that it stands for.
pub fn moving_variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    static ALL: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        let of_languages = listed(|tools| tools.default_places);
        DEFAULTS.iter().copied().chain(of_languages).collect()
    });
    ALL.iter().copied()
}

/// The paths that `place` stands for: none if its variable is unset, and several if that holds a list.
pub fn locate(place: &str, variables: &Variables) -> Vec<PathBuf> {
    let (start, rest) = place.split_once('/').unwrap_or((place, ""));
    let Some(name) = start.strip_prefix('$').or((start == "~").then_some("HOME")) else {
        return vec![place.into()];
    };
    let value = variables.get(OsStr::new(name));
    let mut starts: Vec<_> = value
        .into_iter()
        .flat_map(std::env::split_paths)
        .filter(|path| path.is_absolute())
        .collect();
    if starts.is_empty()
        && let Some((_, default)) = moving_variables().find(|(known, _)| *known == name)
    {
        starts = locate(default, variables);
    }
    starts
        .into_iter()
        .map(|start| start.join(rest).components().collect())
        .collect()
}

/// Where `place` is for a child that has this `home` and no other variable.
pub fn in_home(place: &str, home: &Path) -> Option<PathBuf> {
    let variables = Variables::from([("HOME".into(), home.into())]);
    locate(place, &variables)
        .pop()
        .filter(|path| path.starts_with(home))
}

/// Each of the person's paths that `place` stands for and that exists, with its counterpart in `home` if it has one.
pub fn existing(
    place: &str,
    variables: &Variables,
    home: &Path,
) -> Vec<(PathBuf, Option<PathBuf>)> {
    let (start, rest) = place.split_at(place.find("/*").unwrap_or(place.len()));
    let own = in_home(start, home);
    let mut found: Vec<_> = locate(start, variables)
        .into_iter()
        .map(|path| (path, own.clone()))
        .collect();
    for part in rest.split('/').skip(1) {
        found = found
            .into_iter()
            .flat_map(|(path, own)| below(&path, own.as_deref(), part))
            .collect();
    }
    found.retain(|(path, _)| path.exists());
    found
}

/// The person's paths that `place` stands for and that exist.
pub fn found_at(place: &str, variables: &Variables) -> Vec<PathBuf> {
    let found = existing(place, variables, Path::new(""));
    found.into_iter().map(|(path, _)| path).collect()
}

fn below(folder: &Path, own: Option<&Path>, part: &str) -> Vec<(PathBuf, Option<PathBuf>)> {
    let names: Vec<_> = match part {
        "*" => {
            let all = folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name());
            // A tool's locks and notes there would be read-only.
            all.filter(|name| !name.as_encoded_bytes().starts_with(b"."))
                .collect()
        }
        name => vec![name.into()],
    };
    names
        .iter()
        .map(|name| (folder.join(name), own.map(|own| own.join(name))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_beats_its_default_unless_it_is_no_absolute_path() {
        let variables = [
            ("HOME", "/me"),
            ("XDG_CACHE_HOME", "/cache"),
            ("GOPATH", "/a:/b"),
            ("GOCACHE", "off"),
        ];
        let variables = variables
            .map(|(name, value)| (name.into(), value.into()))
            .into();
        for (place, expected) in [
            ("~", &["/me"][..]),
            ("$CARGO_HOME/git/", &["/me/.cargo/git"]),
            ("$GOCACHE/", &["/cache/go-build"]),
            ("$GOPATH/pkg/", &["/a/pkg", "/b/pkg"]),
            ("$JAVA_HOME/", &[]),
            ("../common", &["../common"]),
        ] {
            assert_eq!(
                locate(place, &variables),
                expected.iter().map(PathBuf::from).collect::<Vec<_>>(),
                "{place}"
            );
        }
    }
}
