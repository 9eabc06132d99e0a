//! Landlock does not guard sockets, and a container can mount whatever the sandbox keeps from a child.

use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;

use rustix::fs::{Access, access};

use super::places::locate;
use crate::process::{variable, variables};

const USUAL_SOCKET: &str = "/var/run/docker.sock";
/// Rootless Docker, Podman and Docker Desktop.
const USERS_SOCKETS: [&str; 3] =
    ["$XDG_RUNTIME_DIR/docker.sock", "$XDG_RUNTIME_DIR/podman/podman.sock", "~/.docker/desktop/docker.sock"];

/// Where a child could reach Docker. Nothing is connected to.
pub fn reachable_docker() -> Option<String> {
    let named = match variable("DOCKER_HOST") {
        Some(host) if host.starts_with("tcp://") => return Some("DOCKER_HOST".to_owned()),
        host => PathBuf::from(host.as_deref().and_then(|host| host.strip_prefix("unix://")).unwrap_or(USUAL_SOCKET)),
    };
    let is_open = |path: &PathBuf| {
        path.metadata().is_ok_and(|found| found.file_type().is_socket()) && access(path, Access::WRITE_OK).is_ok()
    };
    let variables = variables();
    let others = USERS_SOCKETS.into_iter().flat_map(|place| locate(place, &variables));
    [named].into_iter().chain(others).find(is_open).map(|path| path.display().to_string())
}
