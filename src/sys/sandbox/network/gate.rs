//! Decides on each connection of a run, and remembers what it let through and what it did not.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::hosts::{Host, hosts_in, is_private};
use super::upstream::Upstream;
use crate::sys::process::tool;
use crate::sys::sandbox::denial::Denial;
use crate::sys::tools::listed;

/// No such name exists, so a test that asks for one has lost nothing.
const RESERVED: [&str; 2] = [".invalid", ".arpa"];
const MOST_DENIALS: usize = 100;

/// What a run may connect to, beside its own servers.
#[derive(Clone, Default)]
pub struct Reach {
    /// These may have private addresses.
    pub hosts: Vec<Host>,
    /// Any host with a public address.
    pub public: bool,
    /// Also the registries that the package managers use by default.
    pub asks_package_managers: bool,
    pub upstream: Upstream,
}

impl Reach {
    pub fn lists(&self, name: &str, port: Option<u16>) -> bool {
        self.hosts
            .iter()
            .any(|host| host.covers(&Host::new(name, port)))
    }

    pub fn lists_all(&self) -> bool {
        self.hosts.contains(&Host::new("*", None))
    }
}

pub struct Gate {
    pub reach: Reach,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    reached: BTreeSet<Host>,
    denied: BTreeSet<Host>,
    /// The names for which each address was handed out.
    names: HashMap<IpAddr, BTreeSet<String>>,
}

impl Gate {
    pub fn new(reach: Reach) -> Self {
        Self {
            reach,
            seen: Mutex::default(),
        }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_listed(&self, host: &Host) -> bool {
        self.reach.lists(&host.name, host.port)
            || (self.reach.asks_package_managers && !self.reach.public && host.name != "localhost")
                && default_registries()
                    .iter()
                    .any(|registry| registry.covers(host))
    }

    /// The addresses of `host` that the run may use, or `None` if it is denied. There are none if it cannot be found.
    pub fn addresses_of(&self, host: &Host) -> Option<Vec<IpAddr>> {
        let is_listed = self.is_listed(host);
        // Looking a name up tells it to a name server, so that comes second.
        if !is_listed && !self.reach.public {
            self.deny(host.clone());
            return None;
        }
        let found = (&*host.name, 0).to_socket_addrs().into_iter().flatten();
        let found: Vec<_> = found.map(|address| address.ip()).collect();
        if !is_listed && found.iter().any(|address| is_near(*address)) {
            self.deny(host.clone());
            return None;
        }
        let mut seen = self.seen();
        for address in &found {
            seen.names
                .entry(*address)
                .or_default()
                .insert(host.name.clone());
        }
        seen.reached
            .extend((!is_listed && host.port.is_some()).then(|| host.clone()));
        Some(found)
    }

    /// For a connection that does not go through the proxy, and whose name caf may therefore not have seen.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub fn admits(&self, address: SocketAddr) -> bool {
        let ip = address.ip().to_canonical();
        let port = Some(address.port());
        let names = self.seen().names.get(&ip).cloned().unwrap_or_default();
        let named: Vec<_> = names.iter().map(|name| Host::new(name, port)).collect();
        let literal = Host::new(&ip.to_string(), port);
        if self.reach.lists(&literal.name, port) || named.iter().any(|host| self.is_listed(host)) {
            return true;
        }
        if self.reach.public && !is_near(ip) {
            self.seen().reached.extend(named);
            return true;
        }
        // The name may have come from /etc/hosts.
        let in_file = names_in_hosts_file(ip);
        let is_allowed = in_file.iter().any(|name| self.reach.lists(name, port));
        if !is_allowed {
            let in_file = in_file.first().map(|name| Host::new(name, port));
            self.deny(named.into_iter().next().or(in_file).unwrap_or(literal));
        }
        is_allowed
    }

    fn deny(&self, host: Host) {
        let mut seen = self.seen();
        // A resolver tries a name that it cannot find again with each domain that it searches.
        let is_retry = seen
            .denied
            .iter()
            .any(|earlier| host.name.starts_with(&format!("{}.", earlier.name)));
        if !is_retry && seen.denied.len() < MOST_DENIALS {
            seen.denied.insert(host);
        }
    }

    pub fn denials(&self) -> BTreeSet<Denial> {
        let machine = rustix::system::uname();
        let seen = self.seen();
        let denied = seen
            .denied
            .iter()
            .filter(|host| !RESERVED.iter().any(|end| host.name.ends_with(end)));
        let others = denied.filter(|host| {
            !host
                .name
                .as_bytes()
                .eq_ignore_ascii_case(machine.nodename().to_bytes())
        });
        others.map(|host| Denial::Host(host.entry())).collect()
    }

    /// The public hosts that it let through without their being listed.
    pub fn reached(&self) -> BTreeSet<Host> {
        self.seen().reached.clone()
    }
}

/// A public address of this very machine leads to the person's servers too.
fn is_near(address: IpAddr) -> bool {
    is_private(address) || UdpSocket::bind((address, 0)).is_ok()
}

fn names_in_hosts_file(address: IpAddr) -> Vec<String> {
    let text = std::fs::read_to_string("/etc/hosts").unwrap_or_default();
    let lines = text
        .lines()
        .filter_map(|line| line.split('#').next())
        .map(str::split_whitespace);
    let own = lines.filter_map(|mut words| (words.next()?.parse() == Ok(address)).then_some(words));
    own.flatten().map(str::to_owned).collect()
}

/// Asking takes a while, so it waits until a run wants a host that nothing else names.
fn default_registries() -> &'static [Host] {
    static FOUND: OnceLock<Vec<Host>> = OnceLock::new();
    FOUND.get_or_init(|| {
        let mut found = Vec::new();
        for query in listed(|tools| tools.registry_queries) {
            let answer = tool::output(
                tool::command(query[0]).args(&query[1..]).current_dir("/"),
                &[],
            );
            found.extend(
                answer
                    .iter()
                    .flat_map(|answer| hosts_in(&String::from_utf8_lossy(&answer.stdout))),
            );
        }
        found
    })
}
