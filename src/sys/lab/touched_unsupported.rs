//! On other systems than Linux, every folder of a lab is looked at after each run.

use std::collections::BTreeSet;
use std::path::Path;

pub enum Watcher {}

impl Watcher {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn add(&mut self, _path: &Path, _folder: &str) -> std::io::Result<()> {
        match *self {}
    }

    pub fn take(&mut self, _is_known: impl Fn(&str, &str) -> bool) -> Option<BTreeSet<String>> {
        match *self {}
    }
}
