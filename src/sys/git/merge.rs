//! Merging in memory. Nothing here touches a branch or a file.

use anyhow::Result;
use git2::{Index, IndexConflict, IndexEntry, MergeFileInput, MergeFileOptions, Oid};

use super::commits::Commits;
use crate::sys::files::names;

/// The lines that open and close a conflict.
const OURS: &str = "the ticket's branch";
const THEIRS: &str = "the base branch";
const PLAIN_FILE: u32 = 0o100_000;
const KIND_BITS: u32 = 0o170_000;
const STAGE_BITS: u16 = 0x3000;

pub struct Merged {
    /// With markers in the text of each conflict. `None` if some are `unmarked`.
    pub tree: Option<Oid>,
    pub conflicts: Vec<String>,
    /// Those that markers cannot show, as in a binary file.
    pub unmarked: Vec<String>,
}

pub fn has_markers(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    text.contains(&format!("<<<<<<< {OURS}")) || text.contains(&format!(">>>>>>> {THEIRS}"))
}

impl Commits {
    /// A commit that joins both, or the paths that conflict.
    pub fn merge(&self, ours: Oid, theirs: Oid, message: &str) -> Result<Result<Oid, Vec<String>>> {
        match self.merge_trees(ours, theirs)? {
            Merged {
                tree: Some(tree),
                conflicts,
                ..
            } if conflicts.is_empty() => self.create(tree, &[ours, theirs], message).map(Ok),
            Merged { conflicts, .. } => Ok(Err(conflicts)),
        }
    }

    pub fn conflicts(&self, ours: Oid, theirs: Oid) -> Result<Vec<String>> {
        Ok(paths(&self.merged_index(ours, theirs)?.1))
    }

    pub fn merge_trees(&self, ours: Oid, theirs: Oid) -> Result<Merged> {
        let (mut index, found) = self.merged_index(ours, theirs)?;
        let (conflicts, mut unmarked) = (paths(&found), Vec::new());
        for (conflict, path) in found.into_iter().zip(&conflicts) {
            let Some(mut entry) = self.marked(conflict)? else {
                unmarked.push(path.clone());
                continue;
            };
            index.conflict_remove(&names::path(&names::text(&entry.path)))?;
            entry.flags &= !STAGE_BITS;
            index.add(&entry)?;
        }
        let tree = unmarked
            .is_empty()
            .then(|| index.write_tree_to(&self.store.git))
            .transpose()?;
        Ok(Merged {
            tree,
            conflicts,
            unmarked,
        })
    }

    fn merged_index(&self, ours: Oid, theirs: Oid) -> Result<(Index, Vec<IndexConflict>)> {
        let git = self.store.history();
        if let Ok(fork) = git.merge_base(ours, theirs) {
            self.trees.fetch_changed_blobs(Some(fork), ours)?;
            self.trees.fetch_changed_blobs(Some(fork), theirs)?;
        }
        let index = git.merge_commits(&git.find_commit(ours)?, &git.find_commit(theirs)?, None)?;
        let conflicts = index.conflicts()?.collect::<Result<_, _>>()?;
        Ok((index, conflicts))
    }

    /// A file that one side removed and the other changed stays, between markers.
    fn marked(&self, conflict: IndexConflict) -> Result<Option<IndexEntry>> {
        let sides = [&conflict.ancestor, &conflict.our, &conflict.their];
        let mut texts = Vec::new();
        for side in sides {
            let is_file = side
                .as_ref()
                .is_none_or(|entry| entry.mode & KIND_BITS == PLAIN_FILE);
            let blob = side
                .as_ref()
                .filter(|_| is_file)
                .map(|entry| self.store.git.find_blob(entry.id))
                .transpose()?;
            let text = blob.map(|blob| blob.content().to_vec()).unwrap_or_default();
            if !is_file || text.contains(&0) || text.starts_with(b"version https://git-lfs") {
                return Ok(None);
            }
            texts.push(text);
        }
        // One side alone is a part of a rename, or a file in the way of a folder.
        if sides.into_iter().flatten().count() < 2 {
            return Ok(None);
        }
        let id = match (&conflict.our, &conflict.their) {
            (Some(_), Some(_)) => {
                let [ancestor, ours, theirs] = [0, 1, 2].map(|side| {
                    let mut input = MergeFileInput::new();
                    input.content(&texts[side]);
                    input
                });
                let mut options = MergeFileOptions::new();
                options.our_label(OURS)?.their_label(THEIRS)?;
                self.store.git.blob(
                    git2::merge_file(&ancestor, &ours, &theirs, Some(&mut options))?.content(),
                )?
            }
            _ => {
                let [ours, theirs] = [1, 2].map(|side| match texts[side].last() {
                    None | Some(b'\n') => texts[side].clone(),
                    Some(_) => [&texts[side][..], b"\n"].concat(),
                });
                let [start, end] = [format!("<<<<<<< {OURS}\n"), format!(">>>>>>> {THEIRS}\n")]
                    .map(String::into_bytes);
                self.store
                    .git
                    .blob(&[start, ours, b"=======\n".to_vec(), theirs, end].concat())?
            }
        };
        Ok(conflict
            .our
            .or(conflict.their)
            .map(|entry| IndexEntry { id, ..entry }))
    }
}

fn paths(conflicts: &[IndexConflict]) -> Vec<String> {
    let sides = conflicts.iter().filter_map(|one| {
        one.our
            .as_ref()
            .or(one.their.as_ref())
            .or(one.ancestor.as_ref())
    });
    sides.map(|entry| names::text(&entry.path)).collect()
}
