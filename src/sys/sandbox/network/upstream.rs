//! The person's own proxy, through which caf's goes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use reqwest::Url;

use crate::sys::process::variable;

#[derive(Clone, Default)]
pub struct Upstream {
    for_tunnels: Option<Url>,
    for_plain: Option<Url>,
    /// `NO_PROXY`.
    exceptions: Vec<String>,
}

pub struct Hop {
    pub address: (String, u16),
    /// A header with its line break, or nothing.
    pub login: String,
}

impl Upstream {
    pub fn of_person() -> Self {
        let exceptions = either_case("NO_PROXY").unwrap_or_default();
        if exceptions.trim() == "*" {
            return Self::default();
        }
        let exceptions = exceptions
            .split([',', ' '])
            .map(|name| name.trim_start_matches(['*', '.']).to_lowercase());
        Self {
            for_tunnels: proxy("HTTPS_PROXY"),
            for_plain: proxy("HTTP_PROXY"),
            exceptions: exceptions.filter(|name| !name.is_empty()).collect(),
        }
    }

    pub fn is_set(&self) -> bool {
        self.for_tunnels.is_some() || self.for_plain.is_some()
    }

    pub fn hop_to(&self, name: &str, is_tunnel: bool) -> Option<Hop> {
        let is_excepted = self
            .exceptions
            .iter()
            .any(|end| name == end || name.ends_with(&format!(".{end}")));
        let url = if is_tunnel {
            &self.for_tunnels
        } else {
            &self.for_plain
        };
        let url = url
            .as_ref()
            .filter(|_| !is_excepted && name != "localhost")?;
        let login = url.password().map(|password| {
            let pair: Vec<u8> =
                percent_decode_str(&format!("{}:{password}", url.username())).collect();
            format!(
                "Proxy-Authorization: Basic {}\r\n",
                BASE64_STANDARD.encode(pair)
            )
        });
        let name = url.host_str()?.trim_matches(['[', ']']).to_owned();
        Some(Hop {
            address: (name, url.port_or_known_default()?),
            login: login.unwrap_or_default(),
        })
    }
}

fn either_case(name: &str) -> Option<String> {
    variable(&name.to_lowercase()).or_else(|| variable(name))
}

fn proxy(name: &str) -> Option<Url> {
    let text = either_case(name).or_else(|| either_case("ALL_PROXY"))?;
    let text = if text.contains("://") {
        text
    } else {
        format!("http://{text}")
    };
    Url::parse(&text).ok().filter(|url| url.scheme() == "http")
}
