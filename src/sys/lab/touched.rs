//! Has the kernel say in which folders of a lab a run has written, so that the others need not be looked at.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use crate::sys::files::names;

pub struct Watcher {
    events: OwnedFd,
    folders: HashMap<i32, String>,
}

impl Watcher {
    /// `None` if the system allows no more.
    pub fn new() -> Option<Self> {
        Some(Self {
            events: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
            folders: HashMap::new(),
        })
    }

    /// `folder` is what it is reported as.
    pub fn add(&mut self, path: &Path, folder: &str) -> io::Result<()> {
        // A write through `mmap` shows only when the file is closed.
        let writes = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
        let kinds = writes
            | WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MOVE
            | WatchFlags::DONT_FOLLOW;
        self.folders.insert(
            inotify::add_watch(&self.events, path, kinds)?,
            folder.to_owned(),
        );
        Ok(())
    }

    /// The folders written in since the last call. `None` if that cannot be told: there were too many writes, or a
    /// folder that `is_known` has gone or been replaced.
    pub fn take(&mut self, is_known: impl Fn(&str, &str) -> bool) -> Option<BTreeSet<String>> {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = inotify::Reader::new(&self.events, &mut buffer);
        let mut written = BTreeSet::new();
        let mut is_complete = true;
        while let Ok(event) = reader.next() {
            is_complete &= !event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            let Some(folder) = self.folders.get(&event.wd()) else {
                continue;
            };
            let name = event
                .file_name()
                .map(|name| names::text(name.to_bytes()))
                .unwrap_or_default();
            let moves =
                ReadFlags::CREATE | ReadFlags::DELETE | ReadFlags::MOVED_FROM | ReadFlags::MOVED_TO;
            let replaces_folder =
                event.events().contains(ReadFlags::ISDIR) && event.events().intersects(moves);
            is_complete &= !(replaces_folder && is_known(folder, &name));
            if event.events().contains(ReadFlags::IGNORED) {
                self.folders.remove(&event.wd());
            } else if !written.contains(folder) {
                written.insert(folder.clone());
            }
        }
        is_complete.then_some(written)
    }
}
