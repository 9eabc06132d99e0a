//! How the code under validation differs from its merge base.

use std::path::Path;

use anyhow::Result;

use super::loose;
use crate::git::{LooseFiles, Oid, Repo};
use crate::shell;

/// The code under validation.
#[derive(Clone, Copy)]
pub struct Branch {
    pub merge_base: Option<Oid>,
    /// Without a pipeline, untracked files are part of the change.
    pub with_untracked: bool,
}

pub struct Change<'a> {
    repo: &'a Repo,
    pub head: Oid,
    /// The merge base, or why there is nothing to compare with.
    pub base: Result<Oid, &'static str>,
    /// Every path that differs from the base.
    pub paths: Vec<String>,
    /// The paths of the change that HEAD does not hold.
    pub uncommitted: Vec<String>,
    pub loose: LooseFiles,
}

impl<'a> Change<'a> {
    pub fn of(repo: &'a Repo, branch: Branch) -> Result<Self> {
        let (head, mut loose) = (repo.head()?, repo.loose_files(|folder| !loose::is_derived(folder))?);
        loose.changed.retain(|path| !loose::is_cafs(path));
        let mut installed = Vec::new();
        loose.untracked.retain(|path| {
            if loose::is_installed(path) {
                installed.push(path.clone());
            }
            !(loose::is_cafs(path) || loose::is_derived(path) || loose::is_stray(path) || path.ends_with('/'))
        });
        loose.ignored.extend(installed);

        let untracked = loose.untracked.iter().filter(|_| branch.with_untracked);
        let uncommitted: Vec<_> = loose.changed.iter().chain(untracked).cloned().collect();
        let mut paths = branch.merge_base.map_or(Ok(Vec::new()), |base| repo.changed_paths(base, head))?;
        paths.retain(|path| !loose::is_cafs(path));
        paths.extend(uncommitted.iter().cloned());
        paths.sort();
        paths.dedup();
        let base = match branch.merge_base {
            None => Err("there is no base branch to compare with"),
            Some(_) if paths.is_empty() => Err("the code does not differ from the base"),
            Some(base) => Ok(base),
        };
        Ok(Self { repo, head, base, paths, uncommitted, loose })
    }

    /// Whether the work tree has this file or folder and the base does not.
    pub fn adds(&self, path: &str) -> bool {
        let path = path.trim_start_matches("./").trim_end_matches('/');
        self.paths.iter().any(|changed| Path::new(changed).starts_with(path))
            && !path.is_empty()
            && self.base.is_ok_and(|base| self.repo.id_at(base, path).is_none())
    }

    /// Whether `line` starts a script, directly or through an interpreter, that the change adds and `checkout` lacks.
    pub fn adds_script_of(&self, line: &str, checkout: &Path) -> bool {
        let is_lacking = |word: &String| self.adds(word) && !checkout.join(word).exists();
        shell::simple_commands(line).iter().any(|argv| argv.iter().take(2).any(is_lacking))
    }

    /// Whether this is a Rust file whose own tests differ from the base's.
    pub fn alters_inline_tests(&self, path: &str) -> bool {
        let tests = |source: String| {
            let start = regex!(r"#\[(cfg\(test\)|(\w+::)?test)\]").find(&source)?.start();
            Some(source[start..].split_whitespace().collect::<String>())
        };
        if !crate::ecosystems::may_hold_inline_tests(path) || crate::audit::is_test_material(path) {
            return false;
        }
        let before = self.base.ok().and_then(|base| self.repo.text_at(base, path).ok()?);
        crate::git::read_regular(self.repo.root(), path)
            .ok()
            .flatten()
            .and_then(tests)
            .is_some_and(|now| Some(now) != before.and_then(tests))
    }
}
