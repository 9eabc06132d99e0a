//! Which variables are secrets, and keeping their values out of text. docs/security.md states the rule.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard};

use super::environment::{Variables, listed};
use super::logins;
use super::secret_names::has_secret_name;

/// The logins of forges and trackers, which no setting passes on.
const OWN_TOKENS: &[&str] = &[
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITEA_TOKEN",
    "FORGEJO_TOKEN",
    "GITLAB_TOKEN",
    "CI_JOB_TOKEN",
    "LINEAR_API_KEY",
    "JIRA_API_TOKEN",
];
/// Half of a login. Its value may stand in other variables, such as git's author.
const OWN_ACCOUNT: &str = "JIRA_EMAIL";

/// Not secrets themselves, but ways to reach credentials, the CI job or another repository.
const HANDLES: &[&str] = &[
    "SSH_AUTH_SOCK",
    "*_ASKPASS",
    "ACTIONS_*",
    "GITHUB_ENV",
    "GITHUB_PATH",
    "GITHUB_OUTPUT",
    "GITHUB_STATE",
    "GITHUB_STEP_SUMMARY",
    "CAF_DOTENV",
    "FORGEJO_ENV",
    "FORGEJO_PATH",
    "FORGEJO_OUTPUT",
    "GIT_CONFIG*",
    "GIT_SSH*",
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

/// Shorter values, such as `true`, also occur in innocent text.
const SHORTEST_SECRET: usize = 8;
/// Test databases have these, and so do names and messages.
const PLACEHOLDERS: [&str; 3] = ["password", "postgres", "changeme"];
/// Code is undone and not just masked, so a value such as `password` must not count.
const SHORTEST_SECRET_IN_CODE: usize = 16;

/// The variables that a child may see, and the names of the secrets that it may not.
pub fn without_secrets(
    mut variables: Variables,
    keep: impl Fn(&str) -> bool,
) -> (Variables, Vec<String>) {
    let tokens = OWN_TOKENS
        .iter()
        .filter_map(|name| variables.get(OsStr::new(name))?.to_str());
    let tokens: Vec<String> = tokens
        .filter(|token| token.len() >= SHORTEST_SECRET)
        .map(str::to_owned)
        .collect();
    let mut removed = Vec::new();
    variables.retain(|name, value| {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        let is_own = listed(OWN_TOKENS, &name)
            || name == OWN_ACCOUNT
            || tokens.iter().any(|token| value.contains(token));
        if !is_own && keep(&name) {
            return true;
        }
        if listed(HANDLES, &name) {
            return false;
        }
        let secret = is_own || is_secret(&name, &value);
        if secret {
            removed.push(name.into_owned());
        }
        !secret
    });
    (variables, removed)
}

fn is_secret(name: &str, value: &str) -> bool {
    has_secret_name(name) || !logins::found_in(value).is_empty()
}

/// Replaces every secret that caf knows of, before text reaches a report, commit or comment.
pub fn redact(text: &str) -> String {
    redacted(text).into_owned()
}

/// The same with no copy of a text that holds no secret, for a child's output.
pub fn redacted(text: &str) -> Cow<'_, str> {
    own().redact(text)
}

/// The same for content that need not be UTF-8.
pub fn redact_bytes(content: &[u8]) -> Vec<u8> {
    content
        .utf8_chunks()
        .flat_map(|chunk| [redact(chunk.valid()).as_bytes(), chunk.invalid()].concat())
        .collect()
}

/// Whether `after` holds a secret of caf's or the person's that `before` does not.
pub fn adds_secret(before: &[u8], after: &[u8]) -> bool {
    own().adds_secret(
        &String::from_utf8_lossy(before),
        &String::from_utf8_lossy(after),
    )
}

/// From now on these are redacted too.
pub fn keep_secret(values: Vec<String>) {
    OWN.write()
        .unwrap_or_else(PoisonError::into_inner)
        .add(values);
}

fn own() -> RwLockReadGuard<'static, Redactor> {
    OWN.read().unwrap_or_else(PoisonError::into_inner)
}

static OWN: LazyLock<RwLock<Redactor>> = LazyLock::new(|| {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    RwLock::new(Redactor::new(variables))
});

#[derive(Default)]
struct Redactor {
    /// Longest first, so that a secret which contains another goes whole.
    secrets: Vec<String>,
}

impl Redactor {
    fn new(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut redactor = Self::default();
        for (name, value) in variables {
            redactor.add(logins::found_in(&value));
            if has_secret_name(&name) && !(value.starts_with('/') && Path::new(&value).exists()) {
                redactor.add(vec![value]);
            }
        }
        redactor
    }

    fn add(&mut self, values: Vec<String>) {
        for value in &values {
            let login = value
                .split_once(':')
                .filter(|_| !value.contains(['/', ' ']));
            // `postgres:postgres` guards nothing, and stands in many a repository.
            if login.is_none_or(|(user, password)| user != password) {
                // Output is redacted in whole lines, so each line of a private key must match alone.
                self.secrets.extend(
                    value
                        .lines()
                        .chain(login.map(|(_, password)| password))
                        .map(|line| line.trim().to_owned()),
                );
            }
        }
        self.secrets.retain(|secret| {
            secret.len() >= SHORTEST_SECRET && !PLACEHOLDERS.contains(&secret.as_str())
        });
        self.secrets
            .sort_by(|one, other| (Reverse(one.len()), one).cmp(&(Reverse(other.len()), other)));
        self.secrets.dedup();
    }

    fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.secrets
            .iter()
            .fold(text.into(), |text, secret| match text.contains(secret) {
                true => text.replace(secret, "[redacted]").into(),
                false => text,
            })
    }

    fn adds_secret(&self, before: &str, after: &str) -> bool {
        // The first and last lines of a private key are the same in every key.
        let telling = |secret: &&String| {
            secret.len() >= SHORTEST_SECRET_IN_CODE && !secret.starts_with("-----")
        };
        self.secrets
            .iter()
            .filter(telling)
            .any(|secret| after.contains(secret) && !before.contains(secret))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_by_name_or_by_a_password_in_a_url() {
        let secret = "ANTHROPIC_API_KEY AWS_SECRET_ACCESS_KEY PGPASSWORD npm_config__authToken GH_PAT DB_PASS \
                      MYSQL_PWD SENTRY_DSN API_KEY2 GOOGLE_APPLICATION_CREDENTIALS OTEL_EXPORTER_OTLP_HEADERS \
                      SECRETKEY ACCESSKEY SIGNINGKEY API_KEYS DB_PWD AUTHORIZATION AZURE_STORAGE_CONNECTION_STRING";
        let plain = "PATH PWD OLDPWD HOME MONKEY VALKEY_URL KEYBOARD BYPASS_CACHE GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM MAX_TOKENS";
        secret
            .split(' ')
            .for_each(|name| assert!(is_secret(name, "x"), "{name}"));
        plain
            .split(' ')
            .for_each(|name| assert!(!is_secret(name, "x"), "{name}"));
        for (value, secret) in [
            ("postgres://app:hunter2@db/shop", true),
            ("redis://:hunter2@cache", true),
            ("jdbc:postgresql://db/shop?user=app&password=hunter2", true),
            ("Server=db;User Id=app;Password=hunter2;", true),
            ("-Xmx2g -Dsome.mode=fast", false),
            ("ssh://git@example.com:22/shop", false),
            ("http://localhost:4873/@scope/name", false),
        ] {
            assert_eq!(is_secret("URL", value), secret, "{value}");
        }
    }

    #[test]
    fn only_secret_values_are_redacted() {
        let variables = [
            ("A_TOKEN", "abcdefgh"),
            ("B_TOKEN", "abcdefgh-longer"),
            ("DEPLOY_KEY", "first-line\r\nsecond-line\n"),
            ("DATABASE_URL", "postgres://app:p@ssword@db/shop"),
            ("TEST_URL", "postgres://postgres:postgres@db"),
            ("USE_AUTH", "true"),
            ("KEY_FILE", "/dev/null"),
            ("EDITOR", "an-editor"),
        ];
        let redactor =
            Redactor::new(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
        for (text, expected) in [
            ("abcdefgh abcdefgh-longer", "[redacted] [redacted]"),
            ("postgres:postgres", "postgres:postgres"),
            ("key: second-line", "key: [redacted]"),
            (
                "postgres://app:p@ssword@db/shop",
                "postgres://[redacted]@db/shop",
            ),
            ("true /dev/null an-editor", "true /dev/null an-editor"),
        ] {
            assert_eq!(redactor.redact(text), expected);
        }
    }

    fn names_left_and_removed(keep: &[&str]) -> (String, String) {
        let variables = [
            ("PATH", "/bin"),
            ("GITHUB_TOKEN", "forge-token"),
            ("COPY", "Bearer forge-token"),
            ("NPM_TOKEN", "npm"),
            ("ANTHROPIC_API_KEY", "model"),
            ("SSH_AUTH_SOCK", "/socket"),
            ("GITHUB_OUTPUT", "/file"),
            ("GIT_CONFIG_COUNT", "1"),
            ("GIT_ASKPASS", "/program"),
            ("GIT_DIR", "/elsewhere"),
            ("ACTIONS_CACHE_URL", "url"),
        ];
        let variables = variables
            .map(|(name, value)| (name.into(), value.into()))
            .into();
        let (left, removed) = without_secrets(variables, |name| listed(keep, name));
        (
            left.keys()
                .map(|name| name.to_string_lossy())
                .collect::<Vec<_>>()
                .join(" "),
            removed.join(" "),
        )
    }

    #[test]
    fn secrets_and_handles_go_unless_kept_and_a_forge_token_always_goes() {
        for (keep, left, removed) in [
            (
                &[][..],
                "PATH",
                "ANTHROPIC_API_KEY COPY GITHUB_TOKEN NPM_TOKEN",
            ),
            (
                &["ANTHROPIC_*"],
                "ANTHROPIC_API_KEY PATH",
                "COPY GITHUB_TOKEN NPM_TOKEN",
            ),
            (
                &["NPM_TOKEN", "SSH_AUTH_SOCK"],
                "NPM_TOKEN PATH SSH_AUTH_SOCK",
                "ANTHROPIC_API_KEY COPY GITHUB_TOKEN",
            ),
            (
                &["GITHUB_TOKEN", "COPY"],
                "PATH",
                "ANTHROPIC_API_KEY COPY GITHUB_TOKEN NPM_TOKEN",
            ),
        ] {
            assert_eq!(
                names_left_and_removed(keep),
                (left.to_owned(), removed.to_owned()),
                "{keep:?}"
            );
        }
    }
}
