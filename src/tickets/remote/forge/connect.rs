//! Chooses the forge, and finds its address and the repository on it.

use anyhow::Result;
use reqwest::Url;

use super::gitea::{self, Gitea};
use super::github::{self, GitHub};
use super::gitlab::{self, GitLab};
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
        Some((Kind::GitLab, api, project)) => {
            let gitlab = Rc::new(GitLab::new(api, project, remote));
            (
                Rc::new(gitlab::Issues(gitlab.clone())),
                Rc::new(gitlab::MergeRequests(gitlab)),
            )
        }
        None => both(Local),
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    GitHub,
    Gitea,
    GitLab,
}

impl Kind {
    fn of_api(address: &str) -> Self {
        match address {
            _ if gitea::is_api(address) => Self::Gitea,
            _ if gitlab::is_api(address) => Self::GitLab,
            _ => Self::GitHub,
        }
    }

    fn repository_of(self, remote: &Remote, api: &Url) -> Option<String> {
        match self {
            Self::GitLab => Some(gitlab::project_of(remote, api)),
            Self::GitHub | Self::Gitea => remote.repository(),
        }
    }

    /// `owner/name`, and on GitLab any groups between them.
    fn is_repository(self, text: &str) -> bool {
        let is_name =
            |name: &str| regex!(r"^[A-Za-z0-9_.-]+$").is_match(name) && !matches!(name, "." | "..");
        let depth = text.split('/').count();
        (depth == 2 || (depth > 2 && self == Self::GitLab)) && text.split('/').all(is_name)
    }

    fn api_of(self, remote: Option<&Remote>) -> Result<String> {
        match (self, remote) {
            (Self::GitHub, _) => Ok(github::api_of(
                &remote.map_or(github::PUBLIC_SITE.to_owned(), Remote::site),
            )),
            (Self::GitLab, _) => {
                Ok(remote.map_or(gitlab::PUBLIC_SITE.into(), Remote::site) + gitlab::API_PATH)
            }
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
            Self::Gitea | Self::GitLab => api.origin().ascii_serialization(),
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
            api_url: either("API_URL").or_else(|| variable("CI_API_V4_URL")),
            repository: either("REPOSITORY").or_else(|| variable("CI_PROJECT_PATH")),
            says_gitea,
        }
    }

    fn kind(&self) -> Option<Kind> {
        let of_api = self.api_url.as_deref().map(Kind::of_api);
        self.says_gitea.then_some(Kind::Gitea).or(of_api)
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
    match (settings.kind, &settings.api_url) {
        (ForgeKind::Local, _) => None,
        (ForgeKind::Github, _) => Some(Kind::GitHub),
        (ForgeKind::Gitea, _) => Some(Kind::Gitea),
        (ForgeKind::Gitlab, _) => Some(Kind::GitLab),
        (ForgeKind::Auto, Some(api)) => Some(Kind::of_api(api)),
        (ForgeKind::Auto, None)
            if has_remote && ci.api_url.is_some() && ci.repository.is_some() =>
        {
            ci.kind()
        }
        (ForgeKind::Auto, None) => match site? {
            github::PUBLIC_SITE => Some(Kind::GitHub),
            gitlab::PUBLIC_SITE => Some(Kind::GitLab),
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
    let of_ci = ci.api_url.clone().filter(|_| ci.kind() == Some(kind));
    let api = api_root(
        &settings
            .api_url
            .clone()
            .or(of_ci)
            .map_or_else(|| kind.api_of(remote.as_ref()), Ok)?,
    )?;
    // A job may check out another repository than its own, so a remote on this forge knows best.
    let of_remote = remote
        .as_ref()
        .and_then(|remote| kind.repository_of(remote, &api));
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
        Some(repository) if kind.is_repository(&repository) => Ok(Some((kind, api, repository))),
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

#[cfg(test)]
mod tests {
    use super::*;

    const PUBLIC: &str = "https://api.github.com/ acme/shop";

    fn found(settings: &str, remote: &str, ci: &Ci) -> String {
        let remote = Some(remote).filter(|remote| !remote.is_empty());
        match locate(&serde_yaml::from_str(settings).unwrap(), remote, ci) {
            Ok(Some((Kind::GitHub, api, repository))) => format!("{api} {repository}"),
            Ok(Some((kind, api, repository))) => format!("{kind:?} {api} {repository}"),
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
            (
                auto,
                "git@gitlab.com:acme/web/shop.git",
                "GitLab https://gitlab.com/api/v4 acme/web/shop",
            ),
            (
                "kind: gitlab",
                "ssh://git@example.com:2222/acme/web/shop",
                "GitLab https://example.com/api/v4 acme/web/shop",
            ),
            (
                "apiUrl: https://example.com/git/api/v4",
                "https://example.com/git/acme/shop.git",
                "GitLab https://example.com/git/api/v4 acme/shop",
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
