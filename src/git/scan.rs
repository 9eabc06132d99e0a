//! How the work tree differs from HEAD.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Repo, names};
use crate::config::TASKS_DIR;

/// What a person saves after a scan would count as the next child's, so an older one is not used again.
const RECENT: Duration = Duration::from_secs(1);

/// Paths from the root. An ignored folder or a nested repository is one entry that ends in `/`.
pub(super) struct Scan {
    pub changed: Vec<String>,
    pub untracked: Vec<String>,
    pub ignored: Vec<String>,
    ended: Instant,
}

impl Repo {
    /// Tracked files with changes that are not committed.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        let scan = self.scan(true)?;
        let changed = scan.changed.clone();
        self.recent_scan.replace(Some(scan));
        Ok(changed)
    }

    /// Whether the code in the work tree is HEAD's, with nothing changed or added.
    pub fn holds_only_head(&self) -> Result<bool> {
        let scan = self.scan(true)?;
        let clean = scan.changed.iter().chain(&scan.untracked).all(|path| path.starts_with(TASKS_DIR));
        self.recent_scan.replace(Some(scan));
        Ok(clean)
    }

    pub(super) fn recent_or_new_scan(&self) -> Result<Scan> {
        self.recent_scan.take().filter(|scan| scan.ended.elapsed() < RECENT).map_or_else(|| self.scan(true), Ok)
    }

    /// Keeps the recent scan true when caf checks its own task files out. Other files could change what is ignored.
    pub(super) fn amend_scan(&self, checked_out: &[String]) {
        let is_plain = |scan: &Scan, path: &String| {
            path.starts_with(TASKS_DIR) && !scan.ignored.iter().any(|ignored| path.starts_with(ignored))
        };
        let mut recent = self.recent_scan.take().filter(|scan| checked_out.iter().all(|path| is_plain(scan, path)));
        for paths in recent.iter_mut().flat_map(|scan| [&mut scan.changed, &mut scan.untracked]) {
            paths.retain(|path| !checked_out.contains(path));
        }
        self.recent_scan.replace(recent);
    }

    /// With `refresh`, git may rewrite the index so that later scans are quicker.
    pub(super) fn scan(&self, refresh: bool) -> Result<Scan> {
        let mut scan = self.status(refresh, "--ignored=matching", &[])?;
        self.scan_submodules(&mut scan)?;
        Ok(scan)
    }

    /// Every ignored file inside `folders`.
    pub(super) fn ignored_inside(&self, folders: &[String]) -> Result<Vec<String>> {
        match folders {
            [] => Ok(Vec::new()),
            _ => Ok(self.status(false, "--ignored=traditional", folders)?.ignored),
        }
    }

    fn status(&self, refresh: bool, ignored: &str, paths: &[String]) -> Result<Scan> {
        let options = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
        let status = self.git("status").args(options).args([ignored, "--"]).args(paths);
        let listed = status.envs([("GIT_OPTIONAL_LOCKS", if refresh { "1" } else { "0" })]).bytes()?;
        let mut scan = Scan { changed: Vec::new(), untracked: Vec::new(), ignored: Vec::new(), ended: Instant::now() };
        for (code, path) in names::text(&listed).split('\0').filter_map(|entry| entry.split_at_checked(3)) {
            match code {
                "?? " => scan.untracked.push(path.to_owned()),
                "!! " => scan.ignored.push(path.to_owned()),
                _ => scan.changed.push(path.to_owned()),
            }
        }
        Ok(scan)
    }
}
