//! Git's settings, as far as they shape a commit.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Repo;
use crate::process::{has_variable_like, variable};

/// The last value of each key, which is in lower case.
pub(super) struct CommitSettings(BTreeMap<String, String>);

/// The name on a commit where git has none.
pub(super) const STAND_IN: &str = "caf";
/// What a key with no `=` means.
const BARE: &str = "true";

impl Repo {
    pub(super) fn commit_settings(&self) -> Result<&CommitSettings> {
        if let Some(known) = self.commit_settings.get() {
            return Ok(known);
        }
        let mut all = BTreeMap::new();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        self.git.config()?.entries(None)?.for_each(|entry| {
            let value = if entry.has_value() { entry.value_bytes() } else { BARE.as_bytes() };
            all.insert(text(entry.name_bytes()), text(value));
        })?;
        // libgit2 reads no variable such as `GIT_CONFIG_GLOBAL`, and may judge a condition otherwise than git.
        if has_variable_like(&["GIT_CONFIG*"]) || all.keys().any(|key| key.starts_with("includeif.")) {
            let listed = self.git("config").args(["--list", "-z"]).run()?;
            let entries = listed.split('\0').map(|entry| entry.split_once('\n').unwrap_or((entry, BARE)));
            all = entries.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        }
        Ok(self.commit_settings.get_or_init(|| CommitSettings(all)))
    }
}

impl CommitSettings {
    pub fn signs(&self) -> bool {
        self.0.get("commit.gpgsign").is_some_and(|value| git2::Config::parse_bool(value.as_str()).unwrap_or(false))
    }

    /// Whether a commit needs nothing but a name, an address and the present time.
    pub fn are_ordinary(&self) -> bool {
        !self.signs()
            && !self.0.contains_key("i18n.commitencoding")
            && !has_variable_like(&["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"])
    }

    /// The name and the address of the `author` or the `committer`, each with the variable that tells git.
    pub fn identity(&self, role: &str) -> [(String, String); 2] {
        [("name", STAND_IN), ("email", "caf@localhost")].map(|(field, fallback)| {
            let name = format!("GIT_{role}_{field}").to_uppercase();
            let configured = [role, "user"].into_iter().filter_map(|section| self.0.get(&format!("{section}.{field}")));
            let given = variable(&name).into_iter().chain(configured.cloned()).find(|value| !value.is_empty());
            (name, given.unwrap_or_else(|| fallback.to_owned()))
        })
    }
}
