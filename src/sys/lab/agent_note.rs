//! The note that an agent is at work in a lab. Until it is removed, that lab is left as it is, even after a kill.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::sys::config::Role;
use crate::sys::files;
use crate::sys::git::Repo;

/// In a lab: a link to the note.
const RESERVED: &str = "reserved";

#[derive(Serialize, Deserialize)]
pub struct AgentNote {
    /// The ticket's key.
    pub owner: String,
    pub role: Role,
    /// The commit that the agent started from.
    pub head: String,
    pub lab: PathBuf,
    /// How the call ended, once it has.
    pub receipt: Option<serde_json::Value>,
}

fn file(repo: &Repo) -> PathBuf {
    repo.store.local_dir().join("agent.json")
}

impl AgentNote {
    pub fn leave(&self, repo: &Repo) -> Result<()> {
        super::copies::link(&file(repo), &self.lab.join(RESERVED))?;
        files::write_atomically(&file(repo), &serde_json::to_vec(self)?)
    }

    /// The one that an earlier caf left in this work tree.
    pub fn find(repo: &Repo) -> Option<Self> {
        read(&file(repo))
    }

    /// Once the agent's work is in a commit or a patch.
    pub fn remove(repo: &Repo) -> Result<()> {
        files::remove(&file(repo))
    }
}

pub(super) fn is_reserved(lab: &Path) -> bool {
    read(&lab.join(RESERVED)).is_some_and(|note| note.lab == lab)
}

fn read(file: &Path) -> Option<AgentNote> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}
