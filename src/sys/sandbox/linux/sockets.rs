//! The calls that reach a server. A run may talk to its own, and to those that its gate admits.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpStream};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::net::{AddressFamily, SocketFlags, SocketType, socketpair};

use super::call::{Answer, Call};
use super::ports::listeners;
use crate::sys::files::paths::resolve;
use crate::sys::sandbox::denial::Denial;
use crate::sys::sandbox::grants::Right;
use crate::sys::sandbox::network::names;
use crate::sys::sandbox::permissions::Permissions;

const PATIENCE: Duration = Duration::from_secs(20);
const OWN_TABLES: &str = "/proc/self/net";
/// The C library tries these for users, names and logs, and does without.
const ROUTINE: [&str; 6] = [
    "/run/nscd",
    "/run/systemd",
    "/run/avahi-daemon",
    "/run/dbus",
    "/var/lib/sss",
    "/dev/log",
];
const MOST_MESSAGES: u64 = 1024;

enum Target {
    Internet(SocketAddr),
    Path(PathBuf),
    Abstract(Vec<u8>),
    /// None at all, the kernel, or one that the kernel will refuse.
    Harmless,
    /// Another family, such as a virtual machine's host.
    Unknown,
}

#[derive(Default)]
pub struct Sockets(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    own_inodes: HashSet<u64>,
    own_names: HashSet<Vec<u8>>,
    /// The ports that the run has bound by their number, or was found to listen on.
    own_ports: HashSet<u16>,
    /// The ports of this machine that it has tried, and that are not listed.
    tried_ports: BTreeSet<u16>,
    taken_ports: BTreeSet<u16>,
    closed_sockets: BTreeSet<PathBuf>,
}

impl Sockets {
    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn denials(&self, spelled: &dyn Fn(&Path) -> String) -> BTreeSet<Denial> {
        let seen = self.seen();
        let tried = seen
            .tried_ports
            .iter()
            .filter(|port| !seen.own_ports.contains(port));
        let served = tried.filter(|port| !listeners(OWN_TABLES.as_ref(), **port, true).is_empty());
        let hosts = served
            .filter(|port| !seen.taken_ports.contains(port))
            .map(|port| Denial::Host(format!("localhost:{port}")));
        let sockets = seen
            .closed_sockets
            .iter()
            .map(|path| Denial::Socket(spelled(path)));
        hosts
            .chain(sockets)
            .chain(seen.taken_ports.iter().copied().map(Denial::Port))
            .collect()
    }

    /// For `bind` and `listen`.
    pub fn note_server(&self, permissions: &Permissions, call: &Call) {
        let mut seen = self.seen();
        seen.own_inodes.extend(
            call.socket_inode()
                .filter(|_| !permissions.has_namespaces()),
        );
        if call.number() == libc::SYS_listen {
            return;
        }
        match target(call, call.argument(1), call.argument(2)) {
            Target::Abstract(name) => _ = seen.own_names.insert(name),
            Target::Internet(address) if address.port() != 0 && permissions.has_namespaces() => {
                seen.own_ports.insert(address.port());
            }
            Target::Internet(address) if address.port() != 0 && is_stream(call) => {
                let present = listeners(OWN_TABLES.as_ref(), address.port(), true);
                if present.iter().any(|inode| !seen.own_inodes.contains(inode)) {
                    seen.taken_ports.insert(address.port());
                }
            }
            _ => {}
        }
    }

    pub fn connect(&self, permissions: &Permissions, call: Call) {
        let target = target(&call, call.argument(1), call.argument(2));
        let answer = match target {
            Target::Internet(address) if is_name_server(address) && !is_stream(&call) => {
                serve_names(permissions, &call)
            }
            Target::Internet(address) if permissions.has_namespaces() => match is_stream(&call) {
                true if self.leads_outside(permissions, &call, address) => {
                    return connect_outside(call, address);
                }
                true if !is_local(address.ip()) => Answer::Fail(libc::ENETUNREACH),
                _ => Answer::Proceed,
            },
            target => self.decide(permissions, &call, target),
        };
        call.answer(answer);
    }

    /// For the calls that can name where a message goes. They are supervised only without namespaces.
    pub fn send(&self, permissions: &Permissions, call: &Call) -> Answer {
        if call.number() == libc::SYS_sendto {
            return self.decide(
                permissions,
                call,
                target(call, call.argument(4), call.argument(5)),
            );
        }
        let count = if call.number() == libc::SYS_sendmsg {
            1
        } else {
            call.argument(2).min(MOST_MESSAGES)
        };
        for header in (0..count).map(|at| {
            call.argument(1)
                .wrapping_add(at * size_of::<libc::mmsghdr>() as u64)
        }) {
            // A header starts with the address and its length.
            let Some((address, length)) = call.word(header).zip(call.word(header.wrapping_add(8)))
            else {
                break;
            };
            if let refusal @ Answer::Fail(_) =
                self.decide(permissions, call, target(call, address, length))
            {
                return refusal;
            }
        }
        Answer::Proceed
    }

    /// Whether a run that has its own network is to get the server at `address` of the real one.
    fn leads_outside(&self, permissions: &Permissions, call: &Call, address: SocketAddr) -> bool {
        if !is_local(address.ip()) {
            return permissions.gate.admits(address);
        }
        let is_opened = is_opened(permissions, address.port());
        if !is_opened {
            self.seen().tried_ports.insert(address.port());
        }
        is_opened
            && !self.seen().own_ports.contains(&address.port())
            && listeners(&call.about("net"), address.port(), true).is_empty()
    }

    /// For a target that the run shares with the person.
    fn decide(&self, permissions: &Permissions, call: &Call, target: Target) -> Answer {
        let refusal = match target {
            Target::Harmless => None,
            Target::Unknown => Some(libc::EAFNOSUPPORT),
            Target::Abstract(name) => (!permissions.has_namespaces()
                && !self.seen().own_names.contains(&name))
            .then_some(libc::ECONNREFUSED),
            Target::Path(path) => {
                (!self.may_use(permissions, call, path)).then_some(libc::ECONNREFUSED)
            }
            Target::Internet(address) if is_local(address.ip()) => {
                (!self.is_own_or_opened(permissions, call, address.port()))
                    .then_some(libc::ECONNREFUSED)
            }
            Target::Internet(address) => {
                (!permissions.gate.admits(address)).then_some(libc::ENETUNREACH)
            }
        };
        refusal.map_or(Answer::Proceed, Answer::Fail)
    }

    fn is_own_or_opened(&self, permissions: &Permissions, call: &Call, port: u16) -> bool {
        let is_stream = is_stream(call);
        let mut seen = self.seen();
        if is_opened(permissions, port) || (is_stream && seen.own_ports.contains(&port)) {
            return true;
        }
        if !is_stream {
            // It is about to get a port, to which an answer may be sent.
            seen.own_inodes.extend(call.socket_inode());
        }
        let present = listeners(OWN_TABLES.as_ref(), port, is_stream);
        let are_own = present.iter().all(|inode| seen.own_inodes.contains(inode));
        match (is_stream, are_own) {
            (true, true) if present.is_empty() => return false,
            (true, true) => _ = seen.own_ports.insert(port),
            (true, false) => _ = seen.tried_ports.insert(port),
            (false, _) => {}
        }
        are_own
    }

    fn may_use(&self, permissions: &Permissions, call: &Call, path: PathBuf) -> bool {
        let Some(path) = call.absolute(libc::AT_FDCWD, path) else {
            return false;
        };
        let real = resolve(&path).path;
        let right = permissions.grants.right_to(&real);
        if permissions
            .own_folders
            .iter()
            .any(|folder| real.starts_with(folder))
            || (right == Right::Write && permissions.may_use_sockets)
        {
            return true;
        }
        // With mounts of its own, whatever it finds at a hidden path is its own.
        let inside = call
            .about("root")
            .join(path.strip_prefix("/").unwrap_or(&path));
        if permissions.has_namespaces() && right == Right::Hidden && inside.exists() {
            return true;
        }
        if real.exists() && !ROUTINE.iter().any(|routine| real.starts_with(routine)) {
            self.seen().closed_sockets.insert(real.clone());
            return false;
        }
        !real.exists()
    }
}

fn is_opened(permissions: &Permissions, port: u16) -> bool {
    permissions.proxy_port == Some(port) || permissions.gate.reach.lists("localhost", Some(port))
}

fn is_stream(call: &Call) -> bool {
    call.socket_protocol()
        .is_some_and(|name| name.contains("TCP"))
}

/// Whether it is loopback, or the address that a run's own network has beside it.
fn is_local(address: IpAddr) -> bool {
    let address = address.to_canonical();
    address.is_loopback() || address.is_unspecified() || address == super::namespaces::OWN_ADDRESS
}

fn is_name_server(address: SocketAddr) -> bool {
    static SERVERS: LazyLock<Vec<IpAddr>> = LazyLock::new(|| {
        let settings = std::fs::read_to_string("/etc/resolv.conf").unwrap_or_default();
        let named = settings.lines().filter_map(|line| {
            line.strip_prefix("nameserver")?
                .split('%')
                .next()?
                .trim()
                .parse()
                .ok()
        });
        named.chain([Ipv4Addr::LOCALHOST.into()]).collect()
    });
    address.port() == 53 && SERVERS.contains(&address.ip().to_canonical())
}

/// The resolver gets one end of a pair of sockets, and caf answers at the other.
fn serve_names(permissions: &Permissions, call: &Call) -> Answer {
    let gate = permissions.gate.clone();
    let pair = socketpair(
        AddressFamily::UNIX,
        SocketType::SEQPACKET,
        SocketFlags::CLOEXEC,
        None,
    );
    outcome(pair.map_err(io::Error::from).and_then(|(ours, theirs)| {
        call.replace_socket(theirs.as_fd())?;
        std::thread::Builder::new()
            .spawn(move || names::serve(ours, &gate))
            .map(drop)
    }))
}

/// caf connects, and the run gets that socket in the place of its own.
fn connect_outside(call: Call, address: SocketAddr) {
    let _ = std::thread::Builder::new().spawn(move || {
        let connected = TcpStream::connect_timeout(&address, PATIENCE);
        let replaced = connected.and_then(|stream| {
            stream
                .set_nodelay(true)
                .and_then(|()| call.replace_socket(stream.as_fd()))
        });
        call.answer(outcome(replaced));
    });
}

fn outcome(result: io::Result<()>) -> Answer {
    result.map_or_else(
        |error| Answer::Fail(error.raw_os_error().unwrap_or(libc::ETIMEDOUT)),
        |()| Answer::Succeed,
    )
}

fn target(call: &Call, address: u64, length: u64) -> Target {
    let length = (length as u32 as usize).min(size_of::<libc::sockaddr_storage>());
    if address == 0 || length == 0 {
        return Target::Harmless;
    }
    call.bytes(address, length)
        .and_then(|bytes| parse(&bytes))
        .unwrap_or(Target::Unknown)
}

fn parse(address: &[u8]) -> Option<Target> {
    let (family, rest) = address.split_first_chunk()?;
    let port = rest.first_chunk().copied().map(u16::from_be_bytes);
    Some(match i32::from(u16::from_ne_bytes(*family)) {
        libc::AF_INET => Target::Internet((*rest.get(2..)?.first_chunk::<4>()?, port?).into()),
        libc::AF_INET6 => Target::Internet((*rest.get(6..)?.first_chunk::<16>()?, port?).into()),
        libc::AF_UNIX if rest.first() == Some(&0) => Target::Abstract(rest.to_vec()),
        libc::AF_UNIX => {
            Target::Path(OsStr::from_bytes(rest.split(|byte| *byte == 0).next()?).into())
        }
        libc::AF_UNSPEC | libc::AF_NETLINK => Target::Harmless,
        _ => Target::Unknown,
    })
}
