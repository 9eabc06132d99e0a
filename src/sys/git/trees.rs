//! Reading trees and building new ones, without the work tree.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result};
use git2::build::TreeUpdateBuilder;
use git2::{Diff, DiffDelta, FileMode, ObjectType, Oid, Tree, TreeEntry};

use super::program::Git;
use super::store::Store;
use crate::sys::config::TASKS_DIR;
use crate::sys::files::paths::normalised;
use crate::sys::files::{self, names};

pub fn digest(content: impl AsRef<[u8]>) -> String {
    Oid::hash_object(ObjectType::Blob, content.as_ref())
        .expect("hashing bytes in memory cannot fail")
        .to_string()
}

#[derive(Clone)]
pub struct Trees {
    pub(super) store: Rc<Store>,
}

impl Trees {
    /// The tree of a commit, or the tree itself.
    pub fn tree(&self, id: Oid) -> Result<Tree<'_>> {
        Ok(self.store.git.find_object(id, None)?.peel_to_tree()?)
    }

    pub fn tree_id(&self, commit: Oid) -> Result<Oid> {
        Ok(self.tree(commit)?.id())
    }

    pub fn entry(&self, at: Oid, path: &str) -> Option<TreeEntry<'static>> {
        self.tree(at).ok()?.get_path(&names::path(path)).ok()
    }

    /// The id of the file or folder at `path` in a commit or tree.
    pub fn id_at(&self, at: Oid, path: &str) -> Option<Oid> {
        self.entry(at, path).map(|entry| entry.id())
    }

    /// A plain file's bytes, if it has at most `limit` of them.
    pub fn bytes_at(&self, at: Oid, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let Some(entry) = self.entry(at, path) else {
            return Ok(None);
        };
        if entry.kind() != Some(ObjectType::Blob) || entry.filemode() == i32::from(FileMode::Link) {
            return Err(files::not_regular(path));
        }
        self.store.fetch_blobs([entry.id()])?;
        if self.store.git.odb()?.read_header(entry.id())?.0 as u64 > limit {
            return Err(files::too_large(path));
        }
        Ok(Some(
            self.store.git.find_blob(entry.id())?.content().to_vec(),
        ))
    }

    pub fn text_at(&self, at: Oid, path: &str) -> Result<Option<String>> {
        self.bytes_at(at, path, files::MAX_TEXT_BYTES)?
            .map(|bytes| files::decode(path, &bytes[..]))
            .transpose()
    }

    /// The plain file that `path` is, or leads to by links that stay in the tree.
    pub fn behind_links(&self, at: Oid, path: &str) -> Option<String> {
        const MOST_LINKS: usize = 4;
        let mut path = path.to_owned();
        for _ in 0..=MOST_LINKS {
            let entry = self
                .entry(at, &path)
                .filter(|entry| entry.kind() == Some(ObjectType::Blob))?;
            if entry.filemode() != i32::from(FileMode::Link) {
                return Some(path);
            }
            let link = self.store.git.find_blob(entry.id()).ok()?;
            let target = Path::new(&path).with_file_name(std::str::from_utf8(link.content()).ok()?);
            path = normalised(&target).to_str()?.to_owned();
        }
        None
    }

    /// Identifies everything outside `.caf/tasks/`, from the top two levels of the tree alone.
    pub fn code_digest(&self, at: Oid) -> Result<String> {
        let mut listing = Vec::new();
        let mut list = |folder: &str, entry: &TreeEntry| {
            listing.extend(format!("{:o} {} {folder}", entry.filemode(), entry.id()).bytes());
            listing.extend(entry.name_bytes().iter().chain(b"\0"));
        };
        for entry in &self.tree(at)? {
            if entry.name_bytes() == b".caf" && entry.kind() == Some(ObjectType::Tree) {
                let inside = self.tree(entry.id())?;
                inside
                    .iter()
                    .filter(|entry| entry.name_bytes() != b"tasks")
                    .for_each(|entry| list(".caf/", &entry));
            } else {
                list("", &entry);
            }
        }
        Ok(digest(listing))
    }

    /// Both sides of each file that differs. `from` and `to` are commits or trees; no `from` is the empty tree.
    pub fn diff(&self, from: Option<Oid>, to: Oid) -> Result<Diff<'_>> {
        let old = from.map(|from| self.tree(from)).transpose()?;
        Ok(self
            .store
            .git
            .diff_tree_to_tree(old.as_ref(), Some(&self.tree(to)?), None)?)
    }

    pub fn changed_paths(&self, from: Oid, to: Oid) -> Result<Vec<String>> {
        let path =
            |delta: DiffDelta| names::text(delta.new_file().path_bytes().unwrap_or_default());
        Ok(Vec::from_iter(
            self.diff(Some(from), to)?
                .deltas()
                .map(path)
                .collect::<BTreeSet<_>>(),
        ))
    }

    /// The paths of all files, in order.
    pub fn files(&self, commit: Oid) -> Result<Vec<String>> {
        let listed = self
            .store
            .command("ls-tree")
            .args(["-r", "-z", "--name-only", &commit.to_string()])
            .bytes()?;
        Ok(names::text(&listed)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect())
    }

    /// For a partial clone: fetches the files that differ, as both sides have them.
    pub fn fetch_changed_blobs(&self, from: Option<Oid>, to: Oid) -> Result<()> {
        if self.store.promisor().is_none() {
            return Ok(());
        }
        let diff = self.diff(from, to)?;
        let sides = diff
            .deltas()
            .flat_map(|delta| [delta.old_file(), delta.new_file()]);
        self.store.fetch_blobs(
            sides
                .filter(|side| side.exists() && side.mode() != FileMode::Commit)
                .map(|file| file.id()),
        )
    }

    /// The change to the code tree, as a patch to read.
    pub fn code_diff(&self, from: Oid, to: Oid) -> Result<String> {
        let without_tasks = |at| {
            self.with_edits(at, [(TASKS_DIR.to_owned(), None)])
                .map(|tree| tree.to_string())
        };
        // With the change's own attributes, it could mark its files as binary and so hide them.
        let folder = tempfile::tempdir().context("could not make a temp folder")?;
        let attributes = self
            .bytes_at(from, ".gitattributes", files::MAX_TEXT_BYTES)
            .ok()
            .flatten();
        std::fs::write(
            folder.path().join(".gitattributes"),
            attributes.unwrap_or_default(),
        )?;
        let (git_dir, no_index) = (self.store.git.path(), folder.path().join("index"));
        let diff = Git::new(folder.path(), &[], "diff-tree")
            .envs([
                ("GIT_DIR", git_dir),
                ("GIT_WORK_TREE", folder.path()),
                ("GIT_INDEX_FILE", &no_index),
            ])
            .args([
                "--patch",
                "--find-renames",
                "--no-ext-diff",
                "--no-textconv",
            ]);
        diff.args([without_tasks(from)?, without_tasks(to)?]).run()
    }

    /// `base`'s tree with each path given its new text, or removed.
    pub fn with_edits<'t>(
        &self,
        base: Oid,
        edits: impl IntoIterator<Item = (String, Option<&'t str>)>,
    ) -> Result<Oid> {
        let mut update = TreeUpdateBuilder::new();
        for (path, text) in edits {
            match text {
                Some(text) => {
                    update.upsert(&path, self.blob(&path, text)?, FileMode::Blob)?;
                }
                None if self.entry(base, &path).is_some() => _ = update.remove(&path)?,
                None => {}
            }
        }
        Ok(update.create_updated(&self.store.git, &self.tree(base)?)?)
    }

    /// `base`'s tree with `paths` as they are under `root`, and with each of `submodules` at its commit.
    /// The repository's own filters apply, and its index and work tree are not touched.
    pub fn with_files(
        &self,
        base: Oid,
        root: &Path,
        paths: &[&str],
        submodules: &[(&str, Oid)],
    ) -> Result<Oid> {
        let folder = tempfile::tempdir().context("could not make a temp folder")?;
        let index = folder.path().join("index");
        let git = |subcommand| {
            let options = [
                "-c",
                "core.sparseCheckout=false",
                "-c",
                "core.splitIndex=false",
                "-c",
                "core.ignoreStat=false",
            ];
            Git::new(root, &options, subcommand).envs([
                ("GIT_DIR", self.store.git.path()),
                ("GIT_WORK_TREE", root),
                ("GIT_INDEX_FILE", &index),
            ])
        };
        git("read-tree").args([base.to_string()]).run()?;
        let (present, gone): (Vec<&str>, Vec<&str>) = paths
            .iter()
            .partition(|path| files::is_reachable(root, path));
        let removed = gone
            .iter()
            .map(|path| format!("0 {}\t{path}", "0".repeat(base.to_string().len())));
        let entries = Vec::from_iter(
            removed.chain(
                submodules
                    .iter()
                    .map(|(path, commit)| format!("160000 {commit}\t{path}")),
            ),
        );
        if !entries.is_empty() {
            git("update-index")
                .args(["-z", "--index-info"])
                .list(entries)
                .run()?;
        }
        git("update-index")
            .args(["--add", "--replace", "-z", "--stdin"])
            .list(present)
            .run()?;
        Ok(self
            .store
            .git
            .revparse_single(git("write-tree").args(["--missing-ok"]).run()?.trim())?
            .id())
    }

    /// Applies the repository's rules for line endings and `$Id$`.
    fn blob(&self, path: &str, text: &str) -> Result<Oid> {
        let mut blob = self.store.git.blob_writer(Some(Path::new(path)))?;
        blob.write_all(text.as_bytes())
            .with_context(|| format!("cannot store {path}"))?;
        Ok(blob.commit()?)
    }
}
