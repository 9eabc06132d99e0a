//! Production code that lives in a folder named like one of tests: `spec`, `test` or `fixtures`.

use super::ends::{Change, text};
use super::paths::{is_test_material, is_tooling};
use crate::sys::git::Repo;
use crate::sys::tools::is_source;

/// Whether the file is a test, or a fixture, helper or snapshot of tests, going by more than its path where that
/// leaves a doubt.
pub fn belongs_to_tests(repo: &Repo, change: Change, path: &str) -> bool {
    is_test_material(path) && !is_production(repo, change, path)
}

fn is_production(repo: &Repo, change: Change, path: &str) -> bool {
    let Some(found) = regex!(r"(?i)^(.*?/|)(spec|test|fixtures)/(.*)").captures(path) else { return false };
    let [outer, folder, inner] = found.extract().1;
    if !is_source(path) || is_test_material(outer) || is_test_material(inner) {
        return false;
    }
    let code = text(repo, change.head, path) + &change.text_before(repo, path);
    let tests = regex!(
        r#"(?mx) \b(pytest|unittest|vitest|jest|mocha|chai|testing-library|msw|playwright|junit|RSpec|Minitest|node:test)\b
        | "testing" | ^\s*((async\ )?def\ test | (describe|it|test)\s*[(.'"]) | ^\#\[test\]"#
    );
    if tests.is_match(&code) {
        return false;
    }
    let is_in_package = || repo.store.file(&format!("{outer}__init__.py")).exists() && !outer.is_empty();
    let is_among_sources =
        outer.contains("src/main/") || (folder != "test" && regex!(r"(^|/)(src|lib|app)/").is_match(outer));
    let holds_no_tests = || {
        let files = repo.work_tree.list("--cached").unwrap_or_default();
        let mut within = files.iter().filter_map(|file| file.strip_prefix(&path[..path.len() - inner.len()]));
        !within.any(|file| is_test_material(file) || regex!(r"[sS]pec(_helper)?\.\w+$").is_match(file))
    };
    is_among_sources
        || ((folder == "spec" || is_in_package()) && holds_no_tests())
        || is_imported(repo, outer, folder, inner)
}

/// Whether code that is no test and no tool's settings has an import that names the folder.
fn is_imported(repo: &Repo, outer: &str, folder: &str, inner: &str) -> bool {
    let parent = outer.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let [parent, child] = [parent, inner.split(['/', '.']).next().unwrap_or_default()].map(regex::escape);
    let within = if parent.is_empty() { String::new() } else { format!(r"|\b{parent}(/|\.|::){folder}\b") };
    let names =
        format!(r#"\b{folder}(/|\.|::){child}\b|\./{folder}["']|^from \.*{folder} import|^pub mod {folder};{within}"#);
    let Ok(names) = regex::Regex::new(&names) else { return false };
    let is_import =
        regex!(r#"^\s*((pub )?(use|mod)|import|from|export|require\w*)\b|^\s*\} from |\brequire\(|^\t(\w+ )?"[^ ]*"$"#);
    // git grep fails where it finds nothing.
    let found = repo.store.command("grep").args(["-z", "-I", "--untracked", "--word-regexp", "-e", folder]).run();
    found.unwrap_or_default().lines().filter_map(|line| line.split_once('\0')).any(|(file, line)| {
        is_source(file)
            && !is_test_material(file)
            && !is_tooling(file)
            && is_import.is_match(line)
            && names.is_match(line)
    })
}
