//! A forge's release downloads, on loopback.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::thread;

use tiny_http::{Header, Response, Server};

use crate::support::{Machine, Run};

/// What the action's script runs, besides a machine's everyday programs.
const PROGRAMS: &[&str] = &["curl", "find", "gzip", "mktemp", "sha256sum", "sort", "tar"];

/// A status and a body.
pub type Download = (u16, Vec<u8>);

pub struct Release {
    pub archive: Download,
    pub checksum: Download,
}

impl Release {
    /// Its `caf` starts the binary under test, which is too big to pack each time.
    pub fn pack(machine: &Machine) -> Self {
        PROGRAMS
            .iter()
            .for_each(|program| machine.add_system_program(program));
        write_script(
            machine,
            "caf",
            &format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_caf")),
        );
        let mut pack = machine.command("sh");
        pack.args(["-c", "tar -czf caf.tar.gz caf && sha256sum caf.tar.gz"]);
        let checksum = Run::of(pack, "").exits(0).stdout;
        Self {
            archive: (200, fs::read(machine.path("caf.tar.gz")).unwrap()),
            checksum: (200, checksum.into()),
        }
    }

    /// Serves this version's release of `repository` for `target`. Like GitHub, it redirects to the file.
    pub fn serve(self, repository: &str, target: &str) -> Releases {
        let path = format!(
            "/{repository}/releases/download/v{}/caf-{target}.tar.gz",
            env!("CARGO_PKG_VERSION")
        );
        let files = BTreeMap::from([
            (format!("{path}.sha256"), self.checksum),
            (path, self.archive),
        ]);
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let releases = Releases {
            url: format!("http://{}", server.server_addr()),
            server: server.clone(),
        };
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let moved =
                    Header::from_bytes("Location", format!("/storage{}", request.url())).unwrap();
                let (status, body) = match request.url().strip_prefix("/storage") {
                    Some(path) => files.get(path).cloned().unwrap_or((404, Vec::new())),
                    None => (302, Vec::new()),
                };
                request
                    .respond(
                        Response::from_data(body)
                            .with_status_code(status)
                            .with_header(moved),
                    )
                    .unwrap();
            }
        });
        releases
    }
}

pub struct Releases {
    pub url: String,
    server: Arc<Server>,
}

impl Drop for Releases {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

pub fn write_script(machine: &Machine, path: &str, body: &str) {
    fs::write(machine.path(path), format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(machine.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}
