//! What one checkout remembers between invocations. None of it travels with the branch.

use std::hash::{BuildHasher, RandomState};

use anyhow::Result;

use super::{Repo, files};

#[derive(Clone, Copy)]
pub enum Memo {
    /// The code tree and commands of the last `setup` that succeeded.
    SetUpFor,
    CheckoutId,
    /// What the last `checks` that passed did and printed.
    CheckRuns,
    /// The resume that `resume --run` has spent, until that run has ended.
    Resuming,
}

impl Repo {
    fn memo_file(&self, memo: Memo) -> std::path::PathBuf {
        self.local_dir().join(match memo {
            Memo::SetUpFor => "set-up-for",
            Memo::Resuming => "resuming",
            Memo::CheckoutId => "checkout-id",
            Memo::CheckRuns => "check-runs",
        })
    }

    pub fn recall(&self, memo: Memo) -> Option<String> {
        std::fs::read_to_string(self.memo_file(memo)).ok()
    }

    pub fn remember(&self, memo: Memo, value: &str) -> Result<()> {
        files::write_atomically(&self.memo_file(memo), value.as_bytes())
    }

    pub fn forget(&self, memo: Memo) -> Result<()> {
        files::remove(&self.memo_file(memo))
    }

    /// Tells this checkout from any other clone, even one at the same path.
    pub fn checkout_id(&self) -> Result<String> {
        if let Some(id) = self.recall(Memo::CheckoutId) {
            return Ok(id);
        }
        let id = format!("{:016x}", RandomState::new().hash_one(&self.root));
        self.remember(Memo::CheckoutId, &id)?;
        Ok(id)
    }
}
