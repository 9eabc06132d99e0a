//! The versions of dependencies that a change alters, in manifests and lock files.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::judge::change::ChangedFile;
use crate::judge::languages::LANGUAGES;
use crate::sys::text::shorten;
use crate::sys::tools::is_dependency_file;

/// A ticket stores them.
const MOST_CHANGES: usize = 50;
const LONGEST_TEXT: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Versions {
    /// Those in manifests come first.
    pub changes: Vec<VersionChange>,
    /// How many are not listed.
    pub more: usize,
    /// The files that changed, and are too large or not text.
    pub unread: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VersionChange {
    pub path: String,
    pub name: String,
    /// `None` where the file does not have it, and empty where it names no version.
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Versions {
    pub fn of(files: &[ChangedFile]) -> Self {
        let (unread, files): (Vec<_>, Vec<_>) = files
            .iter()
            .partition(|file| file.unread.is_some() && !file.is_new);
        let of_kind = |is_lock| files.iter().flat_map(move |file| changes_in(file, is_lock));
        let mut changes: Vec<_> = of_kind(false).chain(of_kind(true)).collect();
        let more = changes.drain(MOST_CHANGES.min(changes.len())..).count();
        let unread = unread
            .iter()
            .map(|file| file.path.clone())
            .filter(|path| is_dependency_file(path))
            .collect();
        Self {
            changes,
            more,
            unread,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.unread.is_empty()
    }
}

fn changes_in(file: &ChangedFile, is_lock: bool) -> Vec<VersionChange> {
    let [before, after] =
        [(&file.old_path, &file.before), (&file.path, &file.after)].map(|(path, text)| {
            let mut versions = BTreeMap::<_, BTreeSet<_>>::new();
            for language in LANGUAGES {
                for (name, version) in if is_lock {
                    language.locked(path, text)
                } else {
                    language.dependencies(path, text)
                } {
                    // An address may hold a credential.
                    versions.entry(name).or_default().insert(
                        regex!(r"://[^/]*@")
                            .replace_all(&version, "://")
                            .into_owned(),
                    );
                }
            }
            versions
        });
    let shown = |versions: &BTreeSet<String>| {
        shorten(&Vec::from_iter(versions.clone()).join(", "), LONGEST_TEXT)
    };
    let names = BTreeSet::from_iter(before.keys().chain(after.keys()));
    let changed = names
        .into_iter()
        .filter(|name| before.get(*name) != after.get(*name));
    let change = |name: &String| VersionChange {
        path: file.path.clone(),
        name: shorten(name, LONGEST_TEXT),
        before: before.get(name).map(shown),
        after: after.get(name).map(shown),
    };
    changed.map(change).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_version_is_read_from_every_manifest_and_lock_file_however_it_is_saved() {
        for (path, text, name) in [
            (
                "package.json",
                r#"{"devDependencies": {"@a/b": "V", "c": "1"}}"#,
                "@a/b",
            ),
            (
                "package-lock.json",
                r#"{"packages": {"": {"version": "V"}, "node_modules/c/node_modules/@a/b": {"version": "V"}}}"#,
                "@a/b",
            ),
            (
                "pnpm-lock.yaml",
                "packages:\n\n  '@a/b@V':\n    resolution: {}\n\nsnapshots:\n\n  '@a/b@V(c@1.0.0)': {}\n",
                "@a/b",
            ),
            (
                "yarn.lock",
                "\"@a/b@^1\", \"@a/b@^1.1\":\n  version \"V\"\n",
                "@a/b",
            ),
            (
                "yarn.lock",
                "__metadata:\n  version: 8\n\n\"b@npm:^1\":\n  version: V\n",
                "b",
            ),
            (
                "Cargo.toml",
                "[dependencies]\nb = { version = \"V\" }\nc = \"1\"\n",
                "b",
            ),
            (
                "Cargo.lock",
                "[[package]]\nname = \"b\"\nversion = \"V\"\n",
                "b",
            ),
            ("go.mod", "require (\n\ta.org/b V\n)\n", "a.org/b"),
            ("go.mod", "require a.org/b V // indirect\n", "a.org/b"),
            ("requirements.txt", "B_c[fast]==V  # why\n", "b-c"),
            (
                "pyproject.toml",
                "[project]\ndependencies = [\"b >= V\"]\n",
                "b",
            ),
            (
                "pyproject.toml",
                "[tool.poetry.dependencies]\nb = \"^V\"\n",
                "b",
            ),
            (
                "uv.lock",
                "package = [{name = 'b', version = 'V'}, {name = 'own', version = 'V', source.editable = '.'}]",
                "b",
            ),
            ("Gemfile", "gem 'b', '~> V', require: false\n", "b"),
            (
                "Gemfile.lock",
                "GEM\n  specs:\n    b (V)\n      c (>= 1)\n",
                "b",
            ),
            (
                "pom.xml",
                "<dependency>\n<groupId>a</groupId>\n<artifactId>b</artifactId>\n<version>V</version>\n</dependency>",
                "a:b",
            ),
            (
                "build.gradle.kts",
                "dependencies {\n  implementation(\"a:b:V\")\n}\n",
                "a:b",
            ),
        ] {
            let (before, after) = (
                text.replace('V', "1.2.3"),
                format!(
                    "\u{feff}{}",
                    text.replace('V', "2.0.0").replace('\n', "\r\n")
                ),
            );
            let file = ChangedFile {
                old_path: path.into(),
                path: path.into(),
                before,
                after,
                ..ChangedFile::default()
            };
            let found = Versions::of(&[file]).changes;
            let [
                VersionChange {
                    name: named,
                    before: Some(before),
                    after: Some(after),
                    ..
                },
            ] = &found[..]
            else {
                panic!("{path}: {found:?}")
            };
            assert!(
                named == name && before.ends_with("1.2.3") && after.ends_with("2.0.0"),
                "{path}: {found:?}"
            );
        }
    }
}
