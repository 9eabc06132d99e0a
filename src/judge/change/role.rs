//! What a file is to a change. Its name is only a first guess. In doubt it is code or data. Pure.

use crate::judge::languages::{dialect, differs_only_under, listed, of_file, pins_toolchain};
use crate::sys::files::paths::file_name;
use crate::sys::tools::{belongs_to_caf, fits, is_dependency_file, is_source};

spelled!(
    #[derive(Default)]
    Role {
        #[default]
        Code = "code",
        /// Also a helper, a fixture or a snapshot of tests.
        Test = "test",
        Data = "data",
        Dependencies = "dependencies",
        /// Of git, CI, editors, linters, test runners, agents and caf.
        Settings = "settings",
        Doc = "doc",
    }
);

impl Role {
    /// By the file's path and its `texts`, at whichever ends it has one.
    pub fn guess(path: &str, texts: &[&str]) -> Self {
        match path {
            _ if is_test(path, texts) => Self::Test,
            _ if is_settings(path) || differs_only_for_tools(path, texts) => Self::Settings,
            _ if is_dependency_file(path) && !(is_code(path) && path.contains('/')) => {
                Self::Dependencies
            }
            _ if pins_toolchain(path) => Self::Dependencies,
            _ if is_code(path) => Self::Code,
            _ if is_doc(path) => Self::Doc,
            _ => Self::Data,
        }
    }

    /// Whether an edit to it can change what the program does.
    pub fn is_of_program(self) -> bool {
        matches!(self, Self::Code | Self::Data | Self::Dependencies)
    }
}

fn is_test(path: &str, texts: &[&str]) -> bool {
    let dialect = dialect(path);
    // With no text to go by, as in a file that is too large, the name must do.
    let is_borne_out = || {
        texts.iter().all(|text| text.is_empty())
            || texts.iter().any(|text| dialect.shows_tests.is_match(text))
    };
    is_in_test_folder(path)
        || (may_be_test(path) && (dialect.always_tests.is_match(path) || is_borne_out()))
}

/// The first guess, by the path alone.
pub fn may_be_test(path: &str) -> bool {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_snapshot = [".snap", ".snapshot", ".golden", ".ambr"]
        .iter()
        .any(|end| name.ends_with(end));
    of_file(path).is_some_and(|language| {
        language
            .facts()
            .test_names
            .iter()
            .any(|pattern| fits(stem, pattern))
    }) || is_snapshot
        || is_in_test_folder(path)
        || is_named_like_test(path)
}

pub fn is_in_test_folder(path: &str) -> bool {
    let folder = regex!(
        r"(?i-u)(^|/)(tests?|spec|e2e|test[_-]?data|fixtures|__(tests|fixtures|mocks|snapshots)__|src/\w*test\w*/(java|kotlin))/"
    );
    path.contains('/') && folder.is_match(path)
}

/// Whether it is a file of tests by its name, unlike a helper or a fixture beside them.
pub fn is_named_like_test(path: &str) -> bool {
    let name = || {
        regex!(
            r"(^|/)test_[^/]*$|[._-](test|spec)s?\.[a-z]+$|[a-z]Tests?\.[a-z]+$|\.bats$|(^|/)tests?/[^/]*\.(rs|sh)$"
        )
    };
    is_code(path)
        && name().is_match(path)
        && !regex!(r"(?i-u)(^|/)(_*fixtures?_*|test[-_]?data)/").is_match(path)
}

/// In any language, also one that caf knows nothing else of.
fn is_code(path: &str) -> bool {
    const OTHERS: &str =
        "bash bats ex exs scala dart lua hs clj zig pl r R jl ml erl sql vue svelte";
    is_source(path)
        || path
            .rsplit_once('.')
            .is_some_and(|(_, end)| OTHERS.split(' ').any(|other| other == end))
}

pub fn is_prose(path: &str) -> bool {
    [".md", ".mdx", ".rst", ".adoc"]
        .iter()
        .any(|end| path.to_lowercase().ends_with(end))
}

/// Prose and its pictures.
fn is_doc(path: &str) -> bool {
    let is_material = || regex!(r"(?i-u)(^|/)(prompts?|templates?|skills?)/").is_match(path);
    is_plainly_doc(path) || (is_prose(path) && !is_material())
}

/// A doc wherever it lies among the code.
pub fn is_plainly_doc(path: &str) -> bool {
    let name = file_name(path);
    let usual = regex!(
        r"(?i-u)^(licen[cs]e|copying|notice|authors|contribut(ors|ing)|readme|changes|changelog|history|news|agents|claude|gemini)([-_.][a-z0-9_-]+)??(\.(txt|mdx?|rst|adoc))?$"
    );
    // `db/history.sql` and `config/license.json` are none.
    let is_text = is_prose(name) || name.ends_with(".txt") || !name.contains('.');
    let is_at_home = name == path || name.starts_with(char::is_uppercase);
    let in_docs = regex!(
        r"(?i)(^|/)(docs?|man|documentation)/.*\.(mdx?|rst|adoc)$|^(docs?|man)/.*\.(txt|png|jpe?g|gif|svg|webp|pdf|[0-9])$"
    );
    (is_text && is_at_home && usual.is_match(name)) || in_docs.is_match(path)
}

fn is_settings(path: &str) -> bool {
    let of_tools = || {
        regex!(
            r"(?x) ^\.(github|gitea|forgejo|circleci|claude|codex|gemini|vscode|idea|changeset)/
            | (^|/)\.([a-z]+ignore|gitattributes|editorconfig|mailmap|gitlab-ci\.yml|pre-commit-config\.yaml)$"
        )
    };
    let is_hidden = path.starts_with('.') || path.contains("/.");
    belongs_to_caf(path)
        || listed(|facts| facts.tool_settings).any(|name| fits(file_name(path), name))
        || (is_hidden && of_tools().is_match(path) && !is_source(path))
}

fn differs_only_for_tools(path: &str, texts: &[&str]) -> bool {
    let sections = listed(|facts| facts.tool_sections).find(|(name, _)| *name == file_name(path));
    matches!((sections, texts), (Some((_, pointers)), [before, after]) if differs_only_under(pointers, path, [before, after]))
}

/// Code that builds or configures a project, and is no part of what it ships.
pub fn is_tooling(path: &str) -> bool {
    regex!(r"(^|/)(\.|(scripts?|tools?|bench[a-z_]*|fuzz|examples?|docs?)/)|\.(config|conf|setup|stories)\.").is_match(path)
}

#[cfg(test)]
mod tests {
    use super::Role::*;

    #[test]
    fn a_manifest_is_settings_if_only_a_tools_section_differs() {
        let before = "[project]\ndependencies = []\n";
        for (after, role) in [
            (format!("{before}[tool.ruff]\nline-length = 99\n"), Settings),
            (
                format!("{before}[tool.uv]\npackage = false\n"),
                Dependencies,
            ),
            (
                before.replace("[]", "['six']") + "[tool.ruff]\nfix = true\n",
                Dependencies,
            ),
            ("[tool.ruff".into(), Dependencies),
        ] {
            assert_eq!(
                super::Role::guess("pyproject.toml", &[before, &after]),
                role,
                "{after}"
            );
        }
    }

    #[test]
    fn a_name_is_only_a_first_guess() {
        let plain = "limit = 1\n";
        let inline = "fn a() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn b() {}\n}\n";
        for (path, text, role) in [
            ("tests/a.txt", plain, Test),
            ("a/conftest.py", plain, Test),
            ("a_test.go", plain, Test),
            ("a.snap", plain, Test),
            ("shop_test.exs", plain, Test),
            ("test_a.py", "def test_a(): pass\n", Test),
            ("test_too_large.py", "", Test),
            ("app/tests.py", "from django.test import TestCase\n", Test),
            (
                "src/test_utils.py",
                "from unittest.mock import Mock\n",
                Test,
            ),
            ("a.spec.tsx", "it('a', () => {})\n", Test),
            ("src/tests.rs", "#[test]\nfn a() {}\n", Test),
            ("openapi_spec.py", plain, Code),
            ("src/ab_test.py", "\"Run pytest on it.\"\n", Code),
            ("src/api.spec.ts", "export const paths = {}\n", Code),
            ("src/test_rows.rs", inline, Code),
            ("src/own_tests.rs", plain, Code),
            ("src/latest.js", plain, Code),
            ("contest/a.py", plain, Code),
            ("testing.py", plain, Code),
            ("src/views/History.vue", plain, Code),
            ("db/history.sql", plain, Code),
            ("lib/license.dart", plain, Code),
            ("test", plain, Data),
            ("templates/news.html", plain, Data),
            ("templates/news.txt", plain, Data),
            ("config/license.json", plain, Data),
            ("prompts/greet.md", plain, Data),
            ("prompts/README.md", plain, Doc),
            ("spec.md", plain, Doc),
            ("LICENSE-MIT", plain, Doc),
            ("docs/templates/a.md", plain, Doc),
            ("docs/logo.png", "", Doc),
            ("web/package.json", plain, Dependencies),
            ("setup.py", plain, Dependencies),
            ("shop/setup.py", plain, Code),
            (".github/workflows/ci.yml", plain, Settings),
            ("pytest.ini", plain, Settings),
            ("web/eslint.config.js", plain, Settings),
            ("vite.config.ts", plain, Code),
        ] {
            assert_eq!(super::Role::guess(path, &[text]), role, "{path}");
        }
    }
}
