//! The files in which two trees differ. Unlike libgit2's diff, this never enters a folder that is the same in both.

use std::collections::BTreeMap;

use anyhow::Result;
use git2::{FileMode, Oid};

use super::{Repo, names};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Entry {
    pub id: Oid,
    mode: i32,
}

impl Entry {
    fn is_folder(&self) -> bool {
        self.mode == i32::from(FileMode::Tree)
    }

    pub fn is_submodule(&self) -> bool {
        self.mode == i32::from(FileMode::Commit)
    }
}

impl Repo {
    /// By path, the file before and after. `from` and `to` are commits or trees; no `from` is the empty tree.
    pub(super) fn differences(&self, from: Option<Oid>, to: Oid) -> Result<BTreeMap<String, [Option<Entry>; 2]>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![(String::new(), [from, Some(to)])]);
        while let Some((folder, trees)) = folders.pop() {
            let mut by_name = BTreeMap::<_, [Option<Entry>; 2]>::new();
            for (side, tree) in trees.into_iter().enumerate() {
                for entry in tree.map(|id| self.tree(id)).transpose()?.iter().flatten() {
                    let sides = by_name.entry(entry.name_bytes().to_vec()).or_default();
                    sides[side] = Some(Entry { id: entry.id(), mode: entry.filemode() });
                }
            }
            for (name, sides) in by_name.into_iter().filter(|(_, [before, after])| before != after) {
                let path = format!("{folder}{}", names::text(&name));
                if sides.iter().flatten().any(Entry::is_folder) {
                    folders.push((format!("{path}/"), sides.map(|side| Some(side.filter(Entry::is_folder)?.id))));
                }
                if !sides.iter().flatten().all(Entry::is_folder) {
                    files.insert(path, sides.map(|side| side.filter(|entry| !entry.is_folder())));
                }
            }
        }
        Ok(files)
    }

    pub fn changed_paths(&self, from: Oid, to: Oid) -> Result<Vec<String>> {
        Ok(self.differences(Some(from), to)?.into_keys().collect())
    }

    /// What `to` holds in the files that differ.
    pub(super) fn new_contents(&self, from: Option<Oid>, to: Oid) -> Result<impl Iterator<Item = Oid>> {
        Ok(self.differences(from, to)?.into_values().filter_map(|[_, after]| Some(after?.id)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::btree_map;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, TestRng, TestRunner};

    use super::*;

    #[derive(Clone, Debug)]
    enum Node {
        File(FileMode, u8),
        Folder(BTreeMap<&'static str, Node>),
    }

    fn folders() -> impl Strategy<Value = Node> {
        let modes = prop::sample::select(&[FileMode::Blob, FileMode::BlobExecutable, FileMode::Link][..]);
        let folder =
            |inner| btree_map(prop::sample::select(&["a", "a.b", "a0", "!é*"][..]), inner, 0..4).prop_map(Node::Folder);
        folder((modes, 0..2u8).prop_map(|(mode, byte)| Node::File(mode, byte)).prop_recursive(2, 12, 3, folder).boxed())
    }

    fn store(git: &git2::Repository, node: &Node) -> (Oid, FileMode) {
        let children = match node {
            Node::File(mode, byte) => return (git.blob(&[*byte]).unwrap(), *mode),
            Node::Folder(children) => children,
        };
        let mut tree = git.treebuilder(None).unwrap();
        for (name, child) in children {
            let (id, mode) = store(git, child);
            tree.insert(*name, id, mode.into()).unwrap();
        }
        (tree.write().unwrap(), FileMode::Tree)
    }

    #[test]
    fn the_paths_are_those_of_libgit2s_diff() {
        let folder = tempfile::tempdir().unwrap();
        let git = git2::Repository::init(folder.path()).unwrap();
        let repo = Repo::discover_even_if_empty(folder.path()).unwrap();
        let config = Config { failure_persistence: None, ..Config::default() };
        let random = TestRng::deterministic_rng(config.rng_algorithm);
        let outcome = TestRunner::new_with_rng(config, random).run(&[folders(), folders()], |nodes| {
            let [from, to] = nodes.map(|node| git.find_tree(store(&git, &node).0).unwrap());
            let diff = git.diff_tree_to_tree(Some(&from), Some(&to), None).unwrap();
            let wanted: BTreeSet<_> =
                diff.deltas().map(|delta| names::text(delta.new_file().path_bytes().unwrap())).collect();
            let files = repo.changes_and_moves(from.id(), Some(to.id())).unwrap();
            prop_assert_eq!(
                &files.into_iter().flat_map(|file| [file.old_path, file.path]).collect::<BTreeSet<_>>(),
                &wanted
            );
            prop_assert_eq!(repo.changed_paths(from.id(), to.id()).unwrap(), Vec::from_iter(wanted));
            Ok(())
        });
        outcome.unwrap();
    }
}
