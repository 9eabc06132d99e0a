//! What a file is, going by its path.

pub use crate::change::is_test_material;

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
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
