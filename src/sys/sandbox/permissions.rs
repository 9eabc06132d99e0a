//! What holds for all the processes of one run.

use std::path::PathBuf;
use std::sync::Arc;

use super::grants::Grants;
use super::network::Gate;

/// With namespaces: the name of each folder in a run's scratch folder, and the place that it stands in for.
pub const OWN_TEMPS: [(&str, &str); 3] =
    [("tmp", "/tmp"), ("var", "/var/tmp"), ("shm", "/dev/shm")];

pub struct Permissions {
    pub grants: Grants,
    /// With namespaces: a folder that no child sees, in which the run's `/tmp` lies.
    pub scratch: Option<PathBuf>,
    /// A path, and the folder that is mounted there.
    pub alias: Option<(PathBuf, PathBuf)>,
    /// Whatever is in these, the run has made itself.
    pub own_folders: Vec<PathBuf>,
    pub may_use_sockets: bool,
    pub gate: Arc<Gate>,
    pub proxy_port: Option<u16>,
    pub watched: bool,
}

impl Permissions {
    pub fn has_namespaces(&self) -> bool {
        self.scratch.is_some()
    }
}
