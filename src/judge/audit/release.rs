//! A test that expects the program's version, and is edited for each release.

use super::finding::{Finding, Weight};
use crate::judge::change::ChangedFile;

/// Whether the new expected value is a version that the change gives the program too.
pub fn follows_version(finding: &Finding, files: &[ChangedFile]) -> bool {
    let test = files
        .iter()
        .find(|file| finding.weight == Weight::NewValue && file.path == finding.path);
    let line = test.and_then(|file| file.after.lines().nth(finding.line - 1));
    let version =
        line.and_then(|line| regex!(r"(?:^|[^\d.])(\d+\.\d+\.\d+)(?:$|[^\d.])").captures(line));
    version.is_some_and(|found| {
        let mut program = files.iter().filter(|file| file.role.is_of_program());
        program.any(|file| file.after.contains(&found[1]) && !file.before.contains(&found[1]))
    })
}
