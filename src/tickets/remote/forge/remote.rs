//! A git remote's address, in any of the forms that git takes.

use reqwest::Url;

pub struct Remote {
    pub url: Url,
}

impl Remote {
    /// `None` for a path on this machine.
    pub fn parse(address: &str) -> Option<Self> {
        let url = if address.contains("://") {
            Url::parse(address).ok()?
        } else {
            let (host, path) = address
                .split_once(':')
                .filter(|(host, _)| !host.contains('/'))?;
            Url::parse(&format!("ssh://{host}/{}", path.trim_start_matches('/'))).ok()?
        };
        (url.has_host() && url.scheme() != "file").then_some(Self { url })
    }

    pub fn is_http(&self) -> bool {
        matches!(self.url.scheme(), "http" | "https")
    }

    /// `owner/name`.
    pub fn repository(&self) -> Option<String> {
        let mut names = self.path().rsplit('/').filter(|name| !name.is_empty());
        let name = names.next()?;
        Some(format!("{}/{name}", names.next()?))
    }

    /// What precedes `/owner/name`, on a forge that is served from a folder of its host.
    pub fn folder(&self) -> &str {
        self.path()
            .rsplitn(3, '/')
            .nth(2)
            .filter(|_| self.is_http())
            .unwrap_or_default()
    }

    /// Without `.git`.
    pub fn path(&self) -> &str {
        let path = self.url.path().trim_end_matches('/');
        path.strip_suffix(".git").unwrap_or(path)
    }

    /// The scheme, host and port of the forge's web pages. An SSH port says nothing about those.
    pub fn site(&self) -> String {
        match self
            .url
            .host_str()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .as_str()
        {
            "github.com" | "www.github.com" | "ssh.github.com" => "https://github.com".to_owned(),
            _ if self.is_http() => self.url.origin().ascii_serialization(),
            host => format!("https://{host}"),
        }
    }
}
