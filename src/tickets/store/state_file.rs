//! `orchestration-state.json`, to and from bytes.

use anyhow::Result;
use git2::Oid;

use crate::sys::config::STATE_FILE;
use crate::sys::error::hinted;
use crate::sys::git::Repo;
use crate::tickets::pipeline::{Key, STATE_VERSION, ServerState, State};

const MAX_BYTES: u64 = 64 << 20;

pub enum Stored {
    Own(Box<State>),
    Servers(ServerState),
}

/// On one line, so that a pull request's diff stays short.
pub fn render(state: &State) -> Result<String> {
    Ok(serde_json::to_string(state)? + "\n")
}

pub fn exists(repo: &Repo, commit: Oid, key: &Key) -> bool {
    repo.trees.id_at(commit, &key.file(STATE_FILE)).is_some()
}

pub fn read(repo: &Repo, commit: Oid, key: &Key) -> Result<Option<Stored>> {
    let path = key.file(STATE_FILE);
    repo.trees
        .bytes_at(commit, &path, MAX_BYTES)?
        .map(|bytes| parse(&bytes, key, &path))
        .transpose()
}

fn parse(bytes: &[u8], key: &Key, path: &str) -> Result<Stored> {
    #[derive(serde::Deserialize)]
    struct Header {
        version: Option<u32>,
    }
    let broken = |problem: String| {
        let hint = format!(
            "find the last good one with `git log {} -- {path}`, restore it and commit",
            key.branch()
        );
        hinted(format!("{path} is broken: {problem}"), hint)
    };
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let Header { version } =
        serde_json::from_slice(bytes).map_err(|error| broken(error.to_string()))?;
    let Some(version) = version else {
        let unlike = |error| {
            broken(format!(
                "it has no `version`, and is not the Orchestrator server's: {error}"
            ))
        };
        return serde_json::from_slice(bytes)
            .map(Stored::Servers)
            .map_err(unlike);
    };
    if version > STATE_VERSION {
        let message = format!(
            "{path} has format version {version}, and this caf reads up to {STATE_VERSION}"
        );
        return Err(hinted(message, "upgrade caf"));
    }
    let state: State = serde_json::from_slice(bytes).map_err(|error| broken(error.to_string()))?;
    if state.ticket.key != *key {
        return Err(broken(format!("it belongs to {}", state.ticket.key)));
    }
    Ok(Stored::Own(Box::new(state)))
}
