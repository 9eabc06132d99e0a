//! Which names mark their value as a secret. docs/security.md states the rule.

use super::environment::listed;

/// A word of a name that ends so marks a secret, as in `PGPASSWORD` or `npm_config__authToken`.
const ENDINGS: &[&str] = &[
    "TOKEN",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWORDS",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "CREDENTIALS",
    "AUTHORIZATION",
    "AUTHIDENT",
    "CONNECTIONSTRING",
    "CONNSTR",
];
/// These count only as whole words, to spare `BYPASS` and `OLDPWD`.
const WORDS: &[&str] = &[
    "PAT", "PASS", "PWD", "PW", "AUTH", "DSN", "JWT", "COOKIE", "WEBHOOK", "CREDS", "BEARER",
    "SALT",
];
/// Any other word that ends in `KEY` or `KEYS` is a key.
const NO_KEYS: &[&str] = &[
    "MONKEY", "DONKEY", "TURKEY", "HOCKEY", "JOCKEY", "WHISKEY", "HOTKEY", "VALKEY",
];
const NAMES: &[&str] = &["*_HEADERS", "*CONNECTION_STRING"];
/// The working folder, and the name of one of git's settings.
const HARMLESS: &[&str] = &["PWD", "GIT_CONFIG_KEY_*"];

pub fn has_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    !listed(HARMLESS, &name)
        && (listed(NAMES, &name)
            || name
                .split(|c: char| !c.is_ascii_alphabetic())
                .any(marks_secret))
}

fn marks_secret(word: &str) -> bool {
    let singular = word.trim_end_matches('S');
    let is_key =
        singular.ends_with("KEY") && !NO_KEYS.iter().any(|other| singular.ends_with(other));
    is_key || WORDS.contains(&word) || ENDINGS.iter().any(|end| word.ends_with(end))
}
