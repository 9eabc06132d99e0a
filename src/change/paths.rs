//! What a file is, going by its path.

use crate::ecosystems::{listed, of_file};

const TEST_FOLDERS: [&str; 12] = [
    "test",
    "tests",
    "__tests__",
    "spec",
    "e2e",
    "testdata",
    "test_data",
    "test-data",
    "fixtures",
    "__fixtures__",
    "__mocks__",
    "__snapshots__",
];

/// Whether the file is a test, or a fixture, helper or snapshot of tests.
pub fn is_test_material(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let by_name = match extension {
        "snap" | "snapshot" | "golden" | "ambr" | "bats" => true,
        "rb" | "sh" | "exs" | "c" | "cc" | "cpp" => stem.ends_with("_test") || stem.ends_with("_spec"),
        _ => of_file(path).is_some_and(|ecosystem| ecosystem.is_test_name(stem)),
    };
    by_name || path.rsplit('/').skip(1).any(|folder| TEST_FOLDERS.contains(&folder.to_lowercase().as_str()))
}

/// caf's settings and task files.
pub fn belongs_to_caf(path: &str) -> bool {
    path.starts_with(".caf/") || path == "caf.yaml"
}

/// Dependencies that a package manager put there.
pub fn is_installed(path: &str) -> bool {
    listed(|facts| facts.installed).any(|pattern| fits(path, pattern))
}

/// Installed, built or cached, so that a checkout must make its own.
pub fn is_derived(path: &str) -> bool {
    is_installed(path)
        || listed(|facts| facts.derived).any(|pattern| fits(path, pattern))
        || regex!(r"(^|/)(dist|build|coverage|\.\w*cache)/").is_match(path)
}

fn fits(path: &str, pattern: &str) -> bool {
    path.split_inclusive('/').any(|part| pattern.strip_prefix('*').map_or(part == pattern, |end| part.ends_with(end)))
}

/// A note, a log, or what an editor leaves.
fn is_stray(path: &str) -> bool {
    regex!(
        r"(?ix) \.(log|swp|bak|orig|rej|tmp)$ | ~$ | (^|/)\.(idea|vscode)/
        | (^|/)(\.DS_Store|nohup\.out|(notes?|todo|ticket)(\.md|\.txt)?)$"
    )
    .is_match(path)
}

pub fn is_source(path: &str) -> bool {
    of_file(path).is_some() || regex!(r"\.(sh|rb|java|kt|c|cc|cpp|h|cs|php|swift)$").is_match(path)
}

/// Whether a test could read it, unlike caf's own files, build output and strays.
pub fn may_be_input(path: &str) -> bool {
    !(belongs_to_caf(path) || is_derived(path) || is_stray(path))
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
