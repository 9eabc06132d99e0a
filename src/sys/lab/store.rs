//! What `install` and `setup` have made for a repository, by what they read. All its labs share it, and no child can
//! reach it.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::inputs::Input;
use super::snapshot::{Content, Entry, Snapshot};
use crate::sys::files;
use crate::sys::sandbox::Host;

/// With more results than this, the half that was used longest ago is dropped.
const MOST_RESULTS: usize = 24;
/// A larger file is not searched for the lab's path.
const LARGEST_SEARCHED: u64 = 8 << 20;
const FOLDERS: [&str; 4] = ["files", "snapshots", "results", "latest"];

pub struct Store {
    dir: PathBuf,
    /// The path of the lab that uses it, and the one of the same length that stands for any lab's in a stored file.
    lab: [Vec<u8>; 2],
    /// Shared, so that nothing is dropped while a lab is open.
    _in_use: File,
}

#[derive(Serialize, Deserialize)]
struct Made {
    /// Each with the value that it had.
    inputs: Vec<(Input, String)>,
    snapshot: String,
}

impl Store {
    /// `lab` is a folder beside `dir`. The names of all labs have the same length.
    pub fn open(dir: PathBuf, lab: &Path) -> Result<Self> {
        for folder in FOLDERS {
            let made = DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(dir.join(folder));
            made.with_context(|| format!("cannot create {}", dir.display()))?;
        }
        let lock = File::create(dir.join("lock"))?;
        if lock.try_lock().is_ok() {
            // What cannot be removed now is in nobody's way.
            let _ = drop_unused(&dir);
        }
        lock.lock_shared()?;
        let any_lab = lab.with_file_name("_".repeat(lab.file_name().unwrap_or_default().len()));
        let lab = [lab, &any_lab].map(|path| path.as_os_str().as_encoded_bytes().to_vec());
        Ok(Self {
            dir,
            lab,
            _in_use: lock,
        })
    }

    /// The snapshot of a run of the same commands, named by `key`, all of whose inputs still have their value.
    pub fn find(&self, key: &str, value_of: impl Fn(&Input) -> String) -> Option<String> {
        let is_of_key = |path: &PathBuf| {
            path.file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with(key))
        };
        results(&self.dir)
            .into_iter()
            .filter(is_of_key)
            .find_map(|path| {
                let made = read_result(&path).filter(|made| {
                    made.inputs.iter().all(|(input, value)| {
                        let is_same = value_of(input) == *value;
                        if !is_same {
                            tracing::debug!(
                                "an earlier set-up is not reused, since this has changed: {input:?}"
                            );
                        }
                        is_same
                    })
                })?;
                File::open(&path)
                    .and_then(|file| file.set_modified(SystemTime::now()))
                    .ok()?;
                Some(made.snapshot)
                    .filter(|id| id.is_empty() || self.dir.join("snapshots").join(id).is_file())
            })
    }

    pub fn remember(&self, key: &str, inputs: Vec<(Input, String)>, snapshot: &str) -> Result<()> {
        let bytes = postcard::to_stdvec(&Made {
            inputs,
            snapshot: snapshot.to_owned(),
        })?;
        self.write(
            &self
                .dir
                .join("results")
                .join(format!("{key}-{}", name_of(&bytes))),
            &bytes,
        )
    }

    /// Returns its name.
    pub fn save(&self, snapshot: &Snapshot) -> Result<String> {
        let bytes = postcard::to_stdvec(snapshot)?;
        let id = name_of(&bytes);
        self.write(&self.dir.join("snapshots").join(&id), &bytes)
            .map(|()| id)
    }

    pub fn load(&self, id: &str) -> Option<Snapshot> {
        load(&self.dir, id)
    }

    /// The last snapshot of this kind of command on code that the person vouches for.
    pub fn latest(&self, kind: &str) -> Option<Snapshot> {
        self.load(&fs::read_to_string(self.dir.join("latest").join(kind)).ok()?)
    }

    pub fn set_latest(&self, kind: &str, id: &str) -> Result<()> {
        self.write(&self.dir.join("latest").join(kind), id.as_bytes())
    }

    /// Those that such commands have reached.
    pub fn hosts(&self) -> BTreeSet<Host> {
        fs::read(self.dir.join("hosts.json"))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn add_hosts(&self, hosts: &BTreeSet<Host>) -> Result<()> {
        let known = self.hosts();
        if hosts.is_subset(&known) {
            Ok(())
        } else {
            self.write(
                &self.dir.join("hosts.json"),
                &serde_json::to_vec(&(&known | hosts))?,
            )
        }
    }

    pub fn add_file(&self, path: &Path, size: u64) -> io::Result<Content> {
        let bytes = (size <= LARGEST_SEARCHED)
            .then(|| fs::read(path))
            .transpose()?;
        let Some(mut bytes) = bytes else {
            let digest = blake3::Hasher::new()
                .update_reader(File::open(path)?)?
                .finalize()
                .into();
            self.add(&digest, |partial| {
                io::copy(&mut File::open(path)?, &mut File::create(partial)?).map(drop)
            })?;
            return Ok(Content {
                digest,
                names_lab: false,
            });
        };
        let names_lab = self.for_any_lab(&mut bytes);
        let digest = blake3::hash(&bytes).into();
        self.add(&digest, |partial| fs::write(partial, &bytes))?;
        Ok(Content { digest, names_lab })
    }

    fn add(
        &self,
        digest: &[u8; 32],
        write: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<()> {
        let place = self.file(digest);
        if place.exists() {
            return Ok(());
        }
        let partial = self.partial();
        write(&partial)?;
        fs::rename(partial, place)
    }

    pub fn copy_out(&self, content: &Content, to: &mut File) -> io::Result<()> {
        if !content.names_lab {
            return io::copy(&mut File::open(self.file(&content.digest))?, to).map(drop);
        }
        to.write_all(&self.for_this_lab(fs::read(self.file(&content.digest))?))
    }

    /// Returns whether they named this lab.
    pub fn for_any_lab(&self, bytes: &mut [u8]) -> bool {
        replace(bytes, &self.lab[0], &self.lab[1])
    }

    pub fn for_this_lab(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        replace(&mut bytes, &self.lab[1], &self.lab[0]);
        bytes
    }

    fn file(&self, digest: &[u8; 32]) -> PathBuf {
        self.dir
            .join("files")
            .join(blake3::Hash::from(*digest).to_hex().as_str())
    }

    /// Each lab has its own, since several may write at once.
    fn partial(&self) -> PathBuf {
        self.dir
            .join(format!("partial-{:.8}", name_of(&self.lab[0])))
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let written =
            fs::write(self.partial(), bytes).and_then(|()| fs::rename(self.partial(), path));
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

fn name_of(bytes: &[u8]) -> String {
    format!("{:.32}", blake3::hash(bytes).to_hex())
}

/// `old` and `new` have the same length, so this is safe in a compiled file too.
fn replace(bytes: &mut [u8], old: &[u8], new: &[u8]) -> bool {
    let places: Vec<_> = memchr::memmem::find_iter(bytes, old).collect();
    for &at in &places {
        bytes[at..at + new.len()].copy_from_slice(new);
    }
    !places.is_empty()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}

/// The most recently used first.
fn results(dir: &Path) -> Vec<PathBuf> {
    let mut all = entries(&dir.join("results"));
    all.sort_by_cached_key(|path| {
        std::cmp::Reverse(path.metadata().and_then(|found| found.modified()).ok())
    });
    all
}

fn read_result(path: &Path) -> Option<Made> {
    postcard::from_bytes(&fs::read(path).ok()?).ok()
}

fn load(dir: &Path, id: &str) -> Option<Snapshot> {
    postcard::from_bytes(&fs::read(dir.join("snapshots").join(id)).ok()?).ok()
}

/// In this order, a kill leaves nothing that names what is gone.
fn drop_unused(dir: &Path) -> Result<()> {
    let all = results(dir);
    if all.len() <= MOST_RESULTS && entries(&dir.join("snapshots")).len() <= 4 * MOST_RESULTS {
        return Ok(());
    }
    let (kept, old) = all.split_at(all.len().min(MOST_RESULTS / 2));
    old.iter().try_for_each(|path| files::remove(path))?;
    let mut snapshots: HashSet<_> = kept
        .iter()
        .filter_map(|path| Some(read_result(path)?.snapshot))
        .collect();
    snapshots.extend(
        entries(&dir.join("latest"))
            .iter()
            .filter_map(|path| fs::read_to_string(path).ok()),
    );
    remove_others(&dir.join("snapshots"), &snapshots)?;
    let mut in_use = HashSet::new();
    for snapshot in snapshots.iter().filter_map(|id| load(dir, id)) {
        for entry in snapshot.folders.values().flat_map(|folder| folder.values()) {
            if let Entry::File(file) = entry {
                in_use.insert(blake3::Hash::from(file.content.digest).to_hex().to_string());
            }
        }
    }
    remove_others(&dir.join("files"), &in_use)
}

fn remove_others(folder: &Path, kept: &HashSet<String>) -> Result<()> {
    let is_kept = |path: &PathBuf| {
        path.file_name()
            .is_some_and(|name| kept.contains(&*name.to_string_lossy()))
    };
    entries(folder)
        .iter()
        .filter(|path| !is_kept(path))
        .try_for_each(|path| files::remove(path))
}
