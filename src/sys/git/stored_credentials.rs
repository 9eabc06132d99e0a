//! Credentials written into git's configuration, which anything that runs git can read.

use anyhow::Result;
use reqwest::Url;

use super::Repo;

/// No forge allows so long a user name, and no forge's token is shorter.
const TOKEN_CHARS: usize = 40;

/// The kind of the first setting that holds one, in any file that git reads. Never the credential itself.
pub fn stored_credential(repo: &Repo) -> Result<Option<&'static str>> {
    let config = repo.store.git.config()?;
    let mut entries = config.entries(None)?;
    while let Some(entry) = entries.next().transpose()? {
        let value = if entry.has_value() {
            entry.value_bytes()
        } else {
            &[]
        };
        let found = credential(
            &String::from_utf8_lossy(entry.name_bytes()),
            &String::from_utf8_lossy(value),
        );
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

fn credential(name: &str, value: &str) -> Option<&'static str> {
    let (section, rest) = name.split_once('.')?;
    let (subsection, key) = rest.rsplit_once('.').unwrap_or(("", rest));
    match (section, key) {
        ("http", "extraheader") if value.to_lowercase().starts_with("authorization") => {
            Some("an `http.extraHeader`")
        }
        ("remote" | "submodule", "url" | "pushurl") if has_login(value) => Some("a remote's URL"),
        ("url", _) if has_login(subsection) => Some("a `url.<base>.insteadOf`"),
        _ => None,
    }
}

fn has_login(address: &str) -> bool {
    Url::parse(address)
        .is_ok_and(|url| url.password().is_some() || url.username().len() >= TOKEN_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_settings_that_log_in_count() {
        let token_as_user = format!("https://{}@example.com/shop", "a".repeat(40));
        for (name, value, counts) in [
            (
                "remote.origin.url",
                "https://me:secret@example.com/shop",
                true,
            ),
            ("remote.origin.pushurl", &token_as_user, true),
            (
                "url.https://me:secret@example.com/.insteadof",
                "https://example.com/",
                true,
            ),
            (
                "http.https://example.com/.extraheader",
                "AUTHORIZATION: basic c2VjcmV0",
                true,
            ),
            ("http.extraheader", "X-Trace: 1", false),
            ("remote.origin.url", "https://me@example.com/shop", false),
            ("remote.origin.url", "git@example.com:acme/shop.git", false),
            ("credential.helper", "store", false),
        ] {
            assert_eq!(credential(name, value).is_some(), counts, "{name} {value}");
        }
    }
}
