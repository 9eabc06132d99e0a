//! What a file is, going by its path.

use crate::judge::languages::of_file;
use crate::sys::tools::fits;
use crate::sys::tools::{belongs_to_caf, is_source};

/// Whether the file is a test, or a fixture, helper or snapshot of tests.
pub fn is_test_material(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let folder = regex!(
        r"(?i)(^|/)(tests?|spec|e2e|test[_-]?data|fixtures|__(tests|fixtures|mocks|snapshots)__|src/\w*test\w*/(java|kotlin))/"
    );
    let in_no_ecosystem = regex!(r"\.(snap|snapshot|golden|ambr|bats)$|_(test|spec)\.(sh|exs|c|cc|cpp)$");
    of_file(path).is_some_and(|language| language.facts().test_names.iter().any(|pattern| fits(stem, pattern)))
        || in_no_ecosystem.is_match(name)
        || folder.is_match(path)
}

/// Whether it is a file of tests by its name, unlike a helper or a fixture beside them.
pub fn is_named_like_test(path: &str) -> bool {
    let name =
        regex!(r"(^|/)test_[^/]*$|[._-](test|spec)s?\.\w+$|[a-z]Tests?\.\w+$|\.bats$|(^|/)tests?/[^/]*\.(rs|sh)$");
    is_code(path) && name.is_match(path) && !regex!(r"(?i)(^|/)(_*fixtures?_*|test[-_]?data)/").is_match(path)
}

/// In any language, also one that caf knows nothing else of.
pub fn is_code(path: &str) -> bool {
    is_source(path)
        || regex!(r"\.(bash|bats|exs?|kt|scala|dart|lua|hs|clj|zig|pl|[rR]|jl|ml|erl|sql|vue|svelte)$").is_match(path)
}

/// Prose and its pictures.
pub fn is_documentation(path: &str) -> bool {
    let named = regex!(
        r"(?ix) \.(md|mdx|rst|adoc)$ | (^|/)(licen[cs]e|copying|notice|authors|contributors|readme|changes|changelog|history|news)([-_.]\w+)?$
        | ^(docs?|man)/.*\.(txt|png|jpe?g|gif|svg|webp|pdf|\d)$"
    );
    named.is_match(path) && !is_source(path)
}

/// Settings of git, CI, editors, agents and caf, about which no test could show anything.
pub fn is_housekeeping(path: &str) -> bool {
    let of_tools = regex!(
        r"(?x) ^\.(github|gitea|forgejo|circleci|claude|codex|gemini|vscode|idea|changeset)/
        | (^|/)\.(\w+ignore|gitattributes|editorconfig|mailmap|gitlab-ci\.yml|pre-commit-config\.yaml)$"
    );
    belongs_to_caf(path) || (of_tools.is_match(path) && !is_source(path))
}

/// Code that builds or configures a project, and is no part of what it ships.
pub fn is_tooling(path: &str) -> bool {
    regex!(r"(^|/)(\.|(scripts?|tools?|bench\w*|fuzz|examples?|docs?)/)|\.(config|conf|setup|stories)\.").is_match(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_material() {
        for path in ["tests/a.txt", "a/conftest.py", "test_a.py", "a_test.go", "a.spec.tsx", "src/tests.rs", "a.snap"] {
            assert!(is_test_material(path), "{path}");
        }
        for path in ["src/latest.js", "contest/a.py", "testing.py", "src/lib.rs", "test", "spec.md"] {
            assert!(!is_test_material(path), "{path}");
        }
    }
}
