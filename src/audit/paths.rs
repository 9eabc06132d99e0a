//! What a file is, going by its path.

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

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether the file is a test, or a fixture, helper or snapshot of tests.
pub fn is_test_material(path: &str) -> bool {
    let name = file_name(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let by_name = match extension {
        "snap" | "snapshot" | "golden" | "ambr" | "bats" => true,
        "rb" | "sh" | "exs" | "c" | "cc" | "cpp" => stem.ends_with("_test") || stem.ends_with("_spec"),
        _ => crate::ecosystems::of_file(path).is_some_and(|ecosystem| ecosystem.is_test_name(stem)),
    };
    by_name || path.rsplit('/').skip(1).any(|folder| TEST_FOLDERS.contains(&folder.to_lowercase().as_str()))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    Rust,
    Go,
    Shell,
    Ruby,
    /// Any other with the comments and strings of C.
    Other,
}

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        Some(match file_name(path).rsplit_once('.')?.1 {
            "py" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => Self::JavaScript,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "sh" | "bash" | "bats" => Self::Shell,
            "rb" | "exs" => Self::Ruby,
            "java" | "kt" | "scala" | "cs" | "swift" | "php" | "c" | "cc" | "cpp" | "dart" => Self::Other,
            _ => return None,
        })
    }
}

/// Whether a runner with its default settings looks for tests in this file.
pub fn is_collected(path: &str, language: Language) -> bool {
    let name = file_name(path);
    match language {
        Language::Python => name.starts_with("test") || name.ends_with("_test.py"),
        Language::Go => name.ends_with("_test.go") && !name.starts_with(['_', '.']) && !path.contains("testdata/"),
        Language::Rust => true,
        Language::JavaScript => {
            is_test_material(name) || path.rsplit('/').skip(1).any(|folder| ["test", "__tests__"].contains(&folder))
        }
        Language::Shell | Language::Ruby | Language::Other => is_test_material(path),
    }
}
