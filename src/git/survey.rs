//! Questions about many tickets at once, answered in one pass each.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use git2::Oid;

use super::{Repo, state_file};
use crate::config::TASKS_DIR;
use crate::pipeline::Key;

/// Room for the folder of about 20,000 tickets.
const CACHED_TREE_BYTES: usize = 1 << 20;

impl Repo {
    /// By default libgit2 parses a large folder, such as that of all merged tickets, again for each file in it.
    pub fn cache_large_folders(&self) -> Result<()> {
        // SAFETY: this sets a global of libgit2, which no other thread of caf calls.
        Ok(unsafe { git2::opts::set_cache_object_limit(git2::ObjectType::Tree, CACHED_TREE_BYTES) }?)
    }

    pub fn commit_time(&self, commit: Oid) -> Option<jiff::Timestamp> {
        jiff::Timestamp::from_second(self.git.find_commit(commit).ok()?.time().seconds()).ok()
    }

    /// Those of `tips` whose state, or whose branch, has been merged into `base`.
    pub fn merged_into(&self, base: &str, tips: &BTreeMap<Key, Oid>) -> Result<BTreeSet<Key>> {
        let (mut merged, mut walk) = (BTreeSet::new(), self.git.revwalk()?);
        for base in [self.local_tip(base), self.remote_tip(base)].into_iter().flatten() {
            walk.hide(base)?;
            let Some(Ok(tasks)) = self.id_at(base, TASKS_DIR).map(|id| self.tree(id)) else { continue };
            let has_state = |key: &&Key| {
                tasks.get_name(key.as_str()).is_some_and(|folder| self.id_at(folder.id(), state_file::NAME).is_some())
            };
            merged.extend(tips.keys().filter(has_state).cloned());
        }
        let open: Vec<_> = tips.iter().filter(|(key, _)| !merged.contains(key)).collect();
        open.iter().try_for_each(|(_, tip)| walk.push(**tip))?;
        let beyond_base: HashSet<Oid> = walk.collect::<Result<_, _>>()?;
        merged.extend(open.into_iter().filter(|(_, tip)| !beyond_base.contains(tip)).map(|(key, _)| key.clone()));
        Ok(merged)
    }
}
