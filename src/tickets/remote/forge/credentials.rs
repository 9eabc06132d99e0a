//! Lends a token to one git command through its environment, never in a URL, an argument or a file.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::remote::Remote;
use crate::sys::process::variable;

/// The variables for git, on top of those that caf was started with.
pub fn lend(remote: Option<&Remote>, site: &str, token: Option<&str>) -> Vec<(String, String)> {
    let (Some(remote), Some(token)) = (remote, token) else {
        return Vec::new();
    };
    for_git(
        remote,
        site,
        token,
        variable("GIT_CONFIG_COUNT")
            .and_then(|count| count.parse().ok())
            .unwrap_or(0),
    )
}

/// `inherited` is the number of `GIT_CONFIG_KEY_n` variables that are set already. Empty unless `remote` is
/// reached over HTTP on `site`, the origin that the token belongs to, and has no password of its own.
fn for_git(remote: &Remote, site: &str, token: &str, inherited: usize) -> Vec<(String, String)> {
    if remote.url.origin().ascii_serialization() != site || remote.url.password().is_some() {
        return Vec::new();
    }
    let header = format!(
        "Authorization: Basic {}",
        BASE64_STANDARD.encode(format!("x-access-token:{token}"))
    );
    // The empty header clears one that a CI checkout stored; with two, GitHub refuses the request.
    // After a redirect, git would send the header to the new host.
    let settings = [
        ("extraHeader", ""),
        ("extraHeader", &header),
        ("followRedirects", "false"),
    ];

    let mut variables = Vec::new();
    let mut count = inherited;
    // Git LFS adds `.git` to an address that lacks it.
    for suffix in ["", ".git"] {
        for (name, value) in settings {
            variables.push((
                format!("GIT_CONFIG_KEY_{count}"),
                format!("http.{site}{}{suffix}.{name}", remote.path()),
            ));
            variables.push((format!("GIT_CONFIG_VALUE_{count}"), value.to_owned()));
            count += 1;
        }
    }
    variables.push(("GIT_CONFIG_COUNT".to_owned(), count.to_string()));
    variables
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_is_lent_only_to_its_own_site() {
        for (address, lent) in [
            ("https://github.com/acme/shop.git", true),
            ("https://someone@GitHub.com/acme/shop", true),
            ("https://someone:password@github.com/acme/shop", false),
            ("http://github.com/acme/shop", false),
            ("https://github.com:8443/acme/shop", false),
            ("https://github.com.example.com/acme/shop", false),
            ("git@github.com:acme/shop.git", false),
        ] {
            let variables = for_git(
                &Remote::parse(address).unwrap(),
                "https://github.com",
                "token",
                0,
            );
            assert_eq!(!variables.is_empty(), lent, "{address}");
        }
    }
}
