//! Hosts, as `sandbox.network` and the package managers' settings name them.

use std::net::IpAddr;

use anyhow::Result;
use reqwest::Url;
use serde::{Deserialize, Serialize};

use crate::sys::error::hinted;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Host {
    /// In lower case. `*` is every host, and `*.example.com` every one in that domain.
    pub name: String,
    /// `None` is any port.
    pub port: Option<u16>,
}

impl Host {
    pub fn new(name: &str, port: Option<u16>) -> Self {
        let name = name
            .trim_matches(['[', ']'])
            .trim_end_matches('.')
            .to_lowercase();
        let is_loopback = name.parse::<IpAddr>().is_ok_and(is_loopback);
        Self {
            name: if is_loopback {
                "localhost".into()
            } else {
                name
            },
            port,
        }
    }

    /// `example.com`, `localhost:5432`, `[::1]:80` or a URL.
    pub fn parse(entry: &str) -> Option<Self> {
        let entry = entry.trim();
        if entry.contains("://") {
            let url = Url::parse(entry).ok()?;
            return Some(Self::new(url.host_str()?, url.port_or_known_default()));
        }
        let parts =
            regex!(r"^(\*|(?:\*\.)?[\w.-]+|\[[\da-fA-F:.]+\])(?::(\d+|\*))?$").captures(entry)?;
        let port = parts
            .get(2)
            .map(|port| port.as_str())
            .filter(|port| *port != "*");
        Some(Self::new(&parts[1], port.map(str::parse).transpose().ok()?))
    }

    /// With no port in `other`, whether any of its ports is covered.
    pub fn covers(&self, other: &Self) -> bool {
        let has_name = self
            .name
            .strip_prefix('*')
            .map_or(self.name == other.name, |end| other.name.ends_with(end));
        has_name && (self.port.is_none() || other.port.is_none() || self.port == other.port)
    }

    /// As it would be listed: the web's usual ports go without saying, except on this machine.
    pub fn entry(&self) -> String {
        let name = if self.name.contains(':') {
            format!("[{}]", self.name)
        } else {
            self.name.clone()
        };
        match self.port {
            Some(port) if self.name == "localhost" || !matches!(port, 80 | 443) => {
                format!("{name}:{port}")
            }
            _ => name,
        }
    }
}

pub fn check_entries(entries: &[String]) -> Result<()> {
    match entries.iter().find(|entry| Host::parse(entry).is_none()) {
        None => Ok(()),
        Some(entry) => Err(hinted(
            format!("`sandbox.network` has {entry:?}, which is no host"),
            r#"write it like `api.example.com`, `"*.example.com"`, `"localhost:5432"` or `"*"`"#,
        )),
    }
}

/// A connection to the unspecified address reaches this machine too.
pub fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback() || address.to_canonical().is_unspecified()
}

/// Whether the address is on this machine or its local network, where cloud machines also get their credentials.
pub fn is_private(address: IpAddr) -> bool {
    is_loopback(address)
        || match address.to_canonical() {
            IpAddr::V4(address) => {
                let is_carriers = matches!(address.octets(), [100, 64..128, ..]);
                address.is_private()
                    || address.is_link_local()
                    || address.is_multicast()
                    || is_carriers
            }
            IpAddr::V6(address) => {
                address.is_unique_local()
                    || address.is_unicast_link_local()
                    || address.is_multicast()
            }
        }
}

/// Those of the web addresses in `text`.
pub fn hosts_in(text: &str) -> Vec<Host> {
    regex!(r#"https?://[^\s"'<>,|]+"#)
        .find_iter(text)
        .filter_map(|url| Host::parse(url.as_str()))
        .collect()
}

/// Those that a package manager's settings name as a place to download from.
pub fn registries_in(settings: &str) -> Vec<Host> {
    let names_one = regex!(
        r"(?i)^[^#;]*?(registr|index|source|mirror|proxy|find-links|\burl\b|^-i )[^#]*?https?://"
    );
    settings
        .lines()
        .filter(|line| names_one.is_match(line.trim_start()))
        .flat_map(hosts_in)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_covers_what_it_names_and_no_more() {
        for (entry, asked, expected) in [
            ("api.example.com", "API.example.com.:443", true),
            ("api.example.com", "evil-api.example.com:443", false),
            ("*.example.com", "a.b.example.com:22", true),
            ("*.example.com", "badexample.com:443", false),
            ("localhost:5432", "127.0.0.1:5432", true),
            ("127.0.0.1:5432", "[::1]:5432", true),
            ("localhost:5432", "localhost:6379", false),
            ("https://api.example.com/v1", "api.example.com:443", true),
            ("*", "localhost:1", true),
        ] {
            let covers = Host::parse(entry)
                .unwrap()
                .covers(&Host::parse(asked).unwrap());
            assert_eq!(covers, expected, "{entry} for {asked}");
        }
        for entry in ["", "a b", "host:99999", "host/path", "a*b"] {
            assert_eq!(Host::parse(entry), None, "{entry}");
        }
    }

    #[test]
    fn the_local_network_is_private() {
        for address in [
            "127.0.0.2",
            "0.0.0.0",
            "10.1.2.3",
            "169.254.0.1",
            "100.64.0.1",
            "fd00::1",
            "::ffff:192.168.0.1",
        ] {
            assert!(is_private(address.parse().unwrap()), "{address}");
        }
        assert!(!is_private("198.51.100.7".parse().unwrap()));
    }

    #[test]
    fn a_registry_is_told_from_other_addresses() {
        let text = "@shop:registry=https://me:pw@pkg.example:8443/npm\r\n# index-url = https://old.example\nhomepage = 'https://shop.example'";
        assert_eq!(registries_in(text), [Host::new("pkg.example", Some(8443))]);
    }
}
