//! A test file that a spec names by only the end of its path.

use std::path::Path;

use super::proof::TestRef;
use crate::sys::text::list;

/// `test` with its whole path, if it is not under `root` and exactly one of the project's `files` ends so.
/// The error names the candidates if there are several.
pub fn located(
    test: &TestRef,
    root: &Path,
    files: impl FnOnce() -> Vec<String>,
) -> Result<TestRef, String> {
    let Some(path) = test
        .checked_path()
        .ok()
        .filter(|path| !root.join(path).exists())
    else {
        return Ok(test.clone());
    };
    let candidates: Vec<_> = files()
        .into_iter()
        .filter(|file| Path::new(file).ends_with(&path))
        .collect();
    match &candidates[..] {
        [] => Ok(test.clone()),
        [only] => Ok(TestRef {
            path: only.clone(),
            name: test.name.clone(),
        }),
        _ => Err(format!(
            "`{path}` could be any of {}; give its whole path",
            list(&candidates)
        )),
    }
}
