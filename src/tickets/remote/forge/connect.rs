//! Chooses the forge, and finds its address and the repository on it.

use anyhow::Result;
use reqwest::Url;

use super::gitea::{self, Gitea};
use super::github::{self, GitHub};
use super::local::Local;
use super::remote::Remote;
use crate::sys::config::{ForgeKind, ForgeSettings};
use crate::sys::error::hinted;
use crate::sys::process::variable;
use crate::tickets::remote::host::Host;
use crate::tickets::remote::http::plain_address;
use crate::tickets::remote::tracker::Tracker;
use std::rc::Rc;

/// Chooses the forge from the settings, the remote and CI variables. Makes no request.
pub fn connect(
    settings: &ForgeSettings,
    remote_url: Option<&str>,
) -> Result<(Rc<dyn Tracker>, Rc<dyn Host>)> {
    fn both(forge: impl Tracker + Host + 'static) -> (Rc<dyn Tracker>, Rc<dyn Host>) {
        let forge = Rc::new(forge);
        (forge.clone(), forge)
    }
    let ci = Ci::from_variables();
    let remote = remote_url.and_then(Remote::parse);
    Ok(match locate(settings, remote_url, &ci)? {
        Some((Kind::GitHub, api, repository)) => both(GitHub::new(api, repository, remote)),
        Some((Kind::Gitea, api, repository)) => {
            let in_own_actions = ci.is_run_by(&api);
            both(Gitea::new(api, repository, remote, in_own_actions))
        }
        None => both(Local),
    })
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    GitHub,
    Gitea,
}

impl Kind {
    fn api_of(self, remote: Option<&Remote>) -> Result<String> {
        match (self, remote) {
            (Self::GitHub, _) => Ok(github::api_of(
                &remote.map_or(github::PUBLIC_SITE.to_owned(), Remote::site),
            )),
            (Self::Gitea, Some(remote)) => Ok(gitea::api_of(remote)),
            (Self::Gitea, None) => Err(hinted(
                "the remote does not say where Gitea is",
                "set `forge.apiUrl` in caf.yaml to an address such as https://HOST/api/v1",
            )),
        }
    }

    fn site_of(self, api: &Url) -> String {
        match self {
            Self::GitHub => github::site_of(api),
            Self::Gitea => api.origin().ascii_serialization(),
        }
    }
}

#[derive(Default)]
struct Ci {
    api_url: Option<String>,
    repository: Option<String>,
    says_gitea: bool,
}

impl Ci {
    fn from_variables() -> Self {
        let either = |name| {
            variable(&format!("GITHUB_{name}")).or_else(|| variable(&format!("FORGEJO_{name}")))
        };
        let says_gitea = ["GITEA_ACTIONS", "FORGEJO_ACTIONS", "FORGEJO_API_URL"]
            .into_iter()
            .any(|name| variable(name).is_some());
        Self {
            api_url: either("API_URL"),
            repository: either("REPOSITORY"),
            says_gitea,
        }
    }

    fn is_gitea(&self) -> bool {
        self.says_gitea || self.api_url.as_deref().is_some_and(gitea::is_api)
    }

    /// Whether the job's own token belongs to the forge at `api`.
    fn is_run_by(&self, api: &Url) -> bool {
        self.api_url
            .as_ref()
            .and_then(|own| Url::parse(own).ok())
            .is_some_and(|own| own.origin() == api.origin())
    }
}

fn choose(settings: &ForgeSettings, has_remote: bool, site: Option<&str>, ci: &Ci) -> Option<Kind> {
    let kind = |is_gitea| Some(if is_gitea { Kind::Gitea } else { Kind::GitHub });
    match (settings.kind, &settings.api_url) {
        (ForgeKind::Local, _) => None,
        (ForgeKind::Github, _) => Some(Kind::GitHub),
        (ForgeKind::Gitea, _) => Some(Kind::Gitea),
        (ForgeKind::Auto, Some(api)) => kind(gitea::is_api(api)),
        (ForgeKind::Auto, None)
            if has_remote && ci.api_url.is_some() && ci.repository.is_some() =>
        {
            kind(ci.is_gitea())
        }
        (ForgeKind::Auto, None) => match site? {
            github::PUBLIC_SITE => Some(Kind::GitHub),
            site => (ci.says_gitea || gitea::PUBLIC_SITES.contains(&site)).then_some(Kind::Gitea),
        },
    }
}

/// The forge, the root of its API and `owner/name`; `None` for the local forge.
fn locate(
    settings: &ForgeSettings,
    remote_url: Option<&str>,
    ci: &Ci,
) -> Result<Option<(Kind, Url, String)>> {
    let remote = remote_url.and_then(Remote::parse);
    let site = remote.as_ref().map(Remote::site);
    let Some(kind) = choose(settings, remote_url.is_some(), site.as_deref(), ci) else {
        return Ok(None);
    };

    // One kind of forge must not be sent the other's token.
    let of_ci = ci
        .api_url
        .clone()
        .filter(|_| ci.is_gitea() == matches!(kind, Kind::Gitea));
    let api = api_root(
        &settings
            .api_url
            .clone()
            .or(of_ci)
            .map_or_else(|| kind.api_of(remote.as_ref()), Ok)?,
    )?;
    // A job may check out another repository than its own, so a remote on this forge knows best.
    let of_remote = remote.as_ref().and_then(Remote::repository);
    let on_this_forge = of_remote
        .clone()
        .filter(|_| site == Some(kind.site_of(&api)));
    match settings
        .repository
        .clone()
        .or(on_this_forge)
        .or(ci.repository.clone())
        .or(of_remote)
    {
        Some(repository) if is_repository(&repository) => Ok(Some((kind, api, repository))),
        Some(other) => Err(hinted(
            format!("{other:?} is not a repository's name"),
            SET_REPOSITORY,
        )),
        None => Err(hinted(
            format!("the remote does not say which {kind:?} repository this is"),
            SET_REPOSITORY,
        )),
    }
}

const SET_REPOSITORY: &str = "set `forge.repository` to `owner/name` in caf.yaml";

fn api_root(text: &str) -> Result<Url> {
    // The address is left out of the message, because it may hold a password.
    plain_address(text).ok_or_else(|| {
        hinted(
            "the forge's API address must start with https:// or http://, and hold no user or password",
            "set `forge.apiUrl` in caf.yaml, or GITHUB_API_URL, to an address such as https://HOST/api/v3",
        )
    })
}

fn is_repository(text: &str) -> bool {
    let is_name = |name: &str| {
        !matches!(name, "" | "." | "..")
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    text.split_once('/')
        .is_some_and(|(owner, name)| is_name(owner) && is_name(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PUBLIC: &str = "https://api.github.com/ acme/shop";

    fn found(settings: &str, remote: &str, ci: &Ci) -> String {
        let remote = Some(remote).filter(|remote| !remote.is_empty());
        match locate(&serde_yaml::from_str(settings).unwrap(), remote, ci) {
            Ok(Some((Kind::GitHub, api, repository))) => format!("{api} {repository}"),
            Ok(Some((Kind::Gitea, api, repository))) => format!("Gitea {api} {repository}"),
            Ok(None) => "local".to_owned(),
            Err(error) => format!("error: {error}"),
        }
    }

    #[test]
    fn the_settings_and_the_remote_choose_the_forge() {
        let (auto, github, gitea) = ("{}", "kind: github", "kind: gitea");
        for (settings, remote, expected) in [
            (auto, "https://github.com/acme/shop.git", PUBLIC),
            (auto, "https://me:secret@www.github.com/acme/shop/", PUBLIC),
            (auto, "git@GitHub.com:acme/shop.git", PUBLIC),
            (auto, "github.com:/acme/shop", PUBLIC),
            (auto, "ssh://git@ssh.github.com:443/acme/shop.git", PUBLIC),
            (auto, "https://github.com.example.com/acme/shop", "local"),
            (auto, "git@example.com:github.com/shop", "local"),
            (auto, "../github.com:acme/shop", "local"),
            (auto, "file:///srv/shop.git", "local"),
            (auto, "", "local"),
            ("kind: local", "git@github.com:acme/shop", "local"),
            (
                github,
                "ssh://git@git.example.com:2222/acme/shop",
                "https://git.example.com/api/v3 acme/shop",
            ),
            (
                github,
                "https://git.example.com:8443/acme/shop",
                "https://git.example.com:8443/api/v3 acme/shop",
            ),
            (
                github,
                "acme@acme.ghe.com:acme/shop.git",
                "https://api.acme.ghe.com/ acme/shop",
            ),
            ("apiUrl: https://api.github.com", "work:acme/shop", PUBLIC),
            (
                "{kind: github, repository: acme/shop}",
                "/srv/shop.git",
                PUBLIC,
            ),
            (
                auto,
                "git@codeberg.org:acme/shop.git",
                "Gitea https://codeberg.org/api/v1 acme/shop",
            ),
            (
                auto,
                "https://gitea.com/acme/shop",
                "Gitea https://gitea.com/api/v1 acme/shop",
            ),
            (
                gitea,
                "http://example.com:3000/git/acme/shop.git",
                "Gitea http://example.com:3000/git/api/v1 acme/shop",
            ),
            (
                gitea,
                "ssh://git@example.com:2222/acme/shop",
                "Gitea https://example.com/api/v1 acme/shop",
            ),
            (
                "apiUrl: https://example.com/api/v1/",
                "work:acme/shop",
                "Gitea https://example.com/api/v1/ acme/shop",
            ),
            (
                gitea,
                "/srv/shop.git",
                "error: the remote does not say where",
            ),
            (github, "/srv/shop.git", "error: the remote does not say"),
            (
                "{kind: github, repository: acme/..}",
                "",
                "error: \"acme/..\" is not",
            ),
            (
                "{kind: github, repository: a/b/c}",
                "",
                "error: \"a/b/c\" is not",
            ),
            (
                "apiUrl: api.github.com",
                "work:acme/shop",
                "error: the forge's API address",
            ),
            (
                "apiUrl: https://me:secret@example.com",
                "work:acme/shop",
                "error: the forge's API address",
            ),
        ] {
            let found = found(settings, remote, &Ci::default());
            assert!(
                found.starts_with(expected) && !found.contains("secret"),
                "{settings}, {remote}: {found}"
            );
        }
    }

    fn job(api_url: &str, says_gitea: bool) -> Ci {
        Ci {
            api_url: Some(api_url.into()),
            repository: Some("acme/job".into()),
            says_gitea,
        }
    }

    #[test]
    fn gitea_is_known_by_its_variables_and_gets_only_its_own_job_token() {
        for (ci, api, own_token) in [
            (
                job("https://example.com/api/v1", false),
                "https://example.com/api/v1",
                true,
            ),
            (
                job("https://example.com/api", true),
                "https://example.com/api",
                true,
            ),
            (
                Ci {
                    says_gitea: true,
                    ..Ci::default()
                },
                "https://example.com/api/v1",
                false,
            ),
        ] {
            assert_eq!(
                found("{}", "https://example.com/acme/shop", &ci),
                format!("Gitea {api} acme/shop")
            );
            assert_eq!(ci.is_run_by(&api.parse().unwrap()), own_token);
            assert!(!ci.is_run_by(&"https://example.org/api/v1".parse().unwrap()));
        }
    }

    #[test]
    fn actions_names_the_forge() {
        let ci = job("https://example.com/api/v3", false);
        for (settings, remote, expected) in [
            (
                "{}",
                "/srv/mirror.git",
                "https://example.com/api/v3 acme/job",
            ),
            (
                "{}",
                "https://example.com/acme/shop",
                "https://example.com/api/v3 acme/shop",
            ),
            ("{}", "", "local"),
            (
                "kind: gitea",
                "https://example.org/acme/shop",
                "Gitea https://example.org/api/v1 acme/shop",
            ),
            ("kind: local", "https://example.com/acme/shop", "local"),
            (
                "{apiUrl: 'https://api.github.com', repository: acme/shop}",
                "/srv/mirror.git",
                PUBLIC,
            ),
        ] {
            assert_eq!(
                found(settings, remote, &ci),
                expected,
                "{settings}, {remote}"
            );
        }
    }
}
