//! `orchestration-state.json`, to and from bytes.

use anyhow::Result;
use git2::Oid;

use super::Repo;
use crate::error::hinted;
use crate::pipeline::{Key, STATE_VERSION, ServerState, State};

pub const NAME: &str = "orchestration-state.json";
const MAX_BYTES: u64 = 64 << 20;

pub enum Stored {
    Own(Box<State>),
    Servers(ServerState),
}

pub fn render(state: &State) -> Result<String> {
    Ok(serde_json::to_string_pretty(state)? + "\n")
}

impl Repo {
    pub fn has_state(&self, commit: Oid, key: &Key) -> bool {
        self.id_at(commit, &key.file(NAME)).is_some()
    }

    pub fn stored_state(&self, commit: Oid, key: &Key) -> Result<Option<Stored>> {
        let path = key.file(NAME);
        self.bytes_at(commit, &path, MAX_BYTES)?.map(|bytes| parse(&bytes, key, &path)).transpose()
    }
}

fn parse(bytes: &[u8], key: &Key, path: &str) -> Result<Stored> {
    #[derive(serde::Deserialize)]
    struct Header {
        version: Option<u32>,
    }
    let broken = |problem: String| {
        let hint = format!("find the last good one with `git log {} -- {path}`, restore it and commit", key.branch());
        hinted(format!("{path} is broken: {problem}"), hint)
    };
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let Header { version } = serde_json::from_slice(bytes).map_err(|error| broken(error.to_string()))?;
    let Some(version) = version else {
        let unlike = |error| broken(format!("it has no `version`, and is not the Orchestrator server's: {error}"));
        return serde_json::from_slice(bytes).map(Stored::Servers).map_err(unlike);
    };
    if version > STATE_VERSION {
        let message = format!("{path} has format version {version}, and this caf reads up to {STATE_VERSION}");
        return Err(hinted(message, "upgrade caf"));
    }
    let state: State = serde_json::from_slice(bytes).map_err(|error| broken(error.to_string()))?;
    if state.ticket.key != *key {
        return Err(broken(format!("it belongs to {}", state.ticket.key)));
    }
    Ok(Stored::Own(Box::new(state)))
}
