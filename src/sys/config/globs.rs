//! Path patterns.

use std::path::Path;

use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Deserializer, de};

use super::values::checked;

/// Path patterns, relative to the repository root. `*` stays within one folder and `**` crosses folders.
#[derive(Clone, Debug)]
pub struct Globs {
    patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    pub fn new(patterns: impl IntoIterator<Item = impl Into<String>>) -> anyhow::Result<Self> {
        Self::build(patterns, false)
    }

    /// Where a file system ignores case, `.GitHub` is `.github`.
    pub fn in_any_case(
        patterns: impl IntoIterator<Item = impl Into<String>>,
    ) -> anyhow::Result<Self> {
        Self::build(patterns, true)
    }

    fn build(
        patterns: impl IntoIterator<Item = impl Into<String>>,
        ignores_case: bool,
    ) -> anyhow::Result<Self> {
        let patterns: Vec<String> = patterns.into_iter().map(Into::into).collect();
        let mut globs = Vec::new();
        for pattern in &patterns {
            // `a/**` must also cover `a` itself, or a symbolic link could take the folder's place.
            let glob = pattern
                .trim_start_matches("./")
                .trim_end_matches("/**")
                .trim_matches('/');
            anyhow::ensure!(
                !glob.is_empty()
                    && !glob.starts_with('!')
                    && !glob.split('/').any(|part| matches!(part, "." | "..")),
                "`{pattern}` is not a path pattern; write one from the repository root, such as `docs/**`"
            );
            globs.push(
                GlobBuilder::new(glob)
                    .literal_separator(true)
                    .case_insensitive(ignores_case)
                    .build()?,
            );
        }
        Ok(Self {
            patterns,
            set: GlobSet::new(&globs)?,
        })
    }

    /// Whether a pattern names this path or a folder that holds it.
    pub fn matches(&self, path: &str) -> bool {
        Path::new(path.trim_start_matches("./"))
            .ancestors()
            .any(|part| part != "" && self.set.is_match(part))
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub(super) fn deserialize_one<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        checked(input, |pattern| Self::new([pattern]))
    }
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl<'de> Deserialize<'de> for Globs {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        /// Checked on its own, so that an error has the pattern's line.
        #[derive(Deserialize)]
        #[serde(transparent)]
        struct One(#[serde(deserialize_with = "Globs::deserialize_one")] Globs);

        // A key with nothing after it must not lift the protection by accident.
        let list = Option::<Vec<One>>::deserialize(input)?.ok_or_else(|| {
            de::Error::custom("`protectedPaths` is blank; list patterns, or write `[]` for none")
        })?;
        Self::in_any_case(list.into_iter().flat_map(|one| one.0.patterns))
            .map_err(de::Error::custom)
    }
}
