//! Kinds of files that git does not track, by their paths.

pub fn is_cafs(path: &str) -> bool {
    path.starts_with(".caf/") || path == "caf.yaml"
}

/// Dependencies that a package manager put there.
pub fn is_installed(path: &str) -> bool {
    regex!(r"(^|/)(node_modules|\.?venv|\.tox|\.yarn|\.pnpm-store)/").is_match(path)
}

/// Installed, built or cached, so that a checkout must make its own.
pub fn is_derived(path: &str) -> bool {
    let output = regex!(r"(^|/)(target|dist|build|coverage|__pycache__|\.next|\.\w*cache|[^/]+\.egg-info)/|\.pyc$");
    is_installed(path) || output.is_match(path)
}

/// A note, a log, or what an editor leaves.
pub fn is_stray(path: &str) -> bool {
    regex!(
        r"(?ix) \.(log|swp|bak|orig|rej|tmp)$ | ~$ | (^|/)\.(idea|vscode)/
        | (^|/)(\.DS_Store|nohup\.out|(notes?|todo|ticket)(\.md|\.txt)?)$"
    )
    .is_match(path)
}

pub fn is_source(path: &str) -> bool {
    regex!(r"\.(py|rs|go|[cm]?[jt]sx?|sh|rb|java|kt|c|cc|cpp|h|cs|php|swift)$").is_match(path)
}
