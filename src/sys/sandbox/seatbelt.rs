//! macOS: the same grants, as a profile for `sandbox-exec`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};

use super::grants::{Grants, Right};
use super::network::Reach;
use crate::sys::process::tool;

const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// What any program needs. Python's locks are POSIX semaphores, and Go checks certificates through `trustd`.
const COMMON: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm system-socket user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow file-read-metadata file-read-xattr file-map-executable)
(allow file-read-data (literal "/") (subpath "/dev"))
(allow file-write* file-ioctl (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.FSEvents")
  (global-name "com.apple.trustd.agent"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

/// `argv`, started in the sandbox.
pub fn wrapped(
    argv: Vec<String>,
    grants: &Grants,
    reach: &Reach,
    proxy_port: Option<u16>,
) -> Result<Vec<String>> {
    let listed = tool::output(
        tool::command("/usr/sbin/netstat").args(["-an", "-p", "tcp"]),
        &[],
    )?;
    ensure!(
        listed.status.success(),
        "`netstat` cannot list the servers of this machine"
    );
    let mut closed = listening_ports(&String::from_utf8_lossy(&listed.stdout));
    closed.retain(|port| Some(*port) != proxy_port && !reach.lists("localhost", Some(*port)));
    let start = [
        PROGRAM.to_owned(),
        "-p".to_owned(),
        profile(grants, &closed, reach.lists_all()),
        "--".to_owned(),
    ];
    Ok(start.into_iter().chain(argv).collect())
}

/// The last rule that matches decides, so inner paths come after outer ones. That holds only among rules
/// that spell an operation alike.
fn profile(grants: &Grants, closed_ports: &BTreeSet<u16>, opens_network: bool) -> String {
    let mut text = COMMON.to_owned();
    for (path, right) in grants.steps() {
        let path = format!("(subpath {})", quoted(path));
        text += &match right {
            Right::Hidden => format!("(deny file-read-data file-write* {path})\n"),
            Right::Read => format!("(allow file-read-data {path})\n(deny file-write* {path})\n"),
            Right::Write => {
                format!("(allow file-read-data file-write* network-bind network-outbound {path})\n")
            }
        };
    }
    for port in closed_ports {
        text += &format!("(deny network-outbound (remote ip \"localhost:{port}\"))\n");
    }
    if opens_network {
        text +=
            "(allow network-outbound (remote ip) (literal \"/private/var/run/mDNSResponder\"))\n";
    }
    text
}

fn quoted(path: &Path) -> String {
    format!(
        "\"{}\"",
        path.to_string_lossy()
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
    )
}

/// `listed` is what `netstat -an` prints. A local address ends in a dot and its port.
fn listening_ports(listed: &str) -> BTreeSet<u16> {
    let listening = listed.lines().filter(|line| line.contains("LISTEN"));
    listening
        .filter_map(|line| {
            line.split_whitespace()
                .nth(3)?
                .rsplit('.')
                .next()?
                .parse()
                .ok()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::sandbox::grants::tests::grants;

    #[test]
    fn a_profile_has_the_grants_outermost_first_and_closes_the_persons_ports() {
        let grants = grants(&[
            ("/opt/me/\"lab", Right::Write),
            ("/opt", Right::Read),
            ("/opt/me", Right::Hidden),
        ]);
        let listed = "tcp4 0 0 127.0.0.1.5432 *.* LISTEN\ntcp46 0 0 *.3000 *.* LISTEN\ntcp4 0 0 10.0.0.2.50000 10.0.0.3.443 ESTABLISHED";
        let expected = r#"(allow file-read-data (subpath "/opt"))
(deny file-write* (subpath "/opt"))
(deny file-read-data file-write* (subpath "/opt/me"))
(allow file-read-data file-write* network-bind network-outbound (subpath "/opt/me/\"lab"))
(deny network-outbound (remote ip "localhost:3000"))
(deny network-outbound (remote ip "localhost:5432"))
"#;
        assert_eq!(
            profile(&grants, &listening_ports(listed), false),
            [COMMON, expected].concat()
        );
    }
}
