//! The ways by which a command in the lab could reach the checkout's code or build output, where no sandbox stops it.

use std::path::Path;

use anyhow::Result;

use super::execute::Executor;
use super::plan::{Link, Plan};
use super::run::Run;
use crate::judge::change::Diff;
use crate::judge::languages::{LANGUAGES, LabRun, Tests, mentions};
use crate::sys::shell;

/// Why a pass in `checkout` may have been a pass of the work tree's code.
pub fn find(
    checkout: &Executor,
    work_tree: &Path,
    diff: &Diff,
    plan: &Plan,
    run: &Run,
) -> Result<Option<&'static str>> {
    let commands = shell::simple_commands(&plan.line);
    let find = |argv: &Vec<String>| {
        checkout
            .confinement
            .environment()
            .find_program(&argv[0], checkout.root)
    };
    let programs: Vec<_> = commands
        .iter()
        .filter_map(find)
        .filter_map(|program| program.canonicalize().ok())
        .collect();
    let texts = checkout
        .config
        .install
        .iter()
        .chain(&checkout.config.setup[..])
        .chain([&plan.line, &run.output.text]);
    if texts.into_iter().any(|text| mentions(text, work_tree))
        || programs
            .iter()
            .any(|program| program.starts_with(work_tree))
        || links_into(checkout.root, work_tree, LINK_DEPTH)
    {
        return Ok(Some("the lab reaches into the work tree"));
    }
    let stdout_of = |argv: Vec<String>| {
        let dir = plan
            .links
            .last()
            .map_or(Path::new(""), |link| &link.call.dir);
        let plan = Plan::new(shell::join(&argv), vec![Link::new(argv, dir, Tests::None)]).unheard();
        Ok(checkout.run(&plan)?.0.output.stdout())
    };
    let changed = Vec::from_iter(diff.paths.iter().cloned());
    let run = LabRun {
        work_tree,
        changed: &changed,
        commands: &commands,
        programs: &programs,
        stdout_of: &stdout_of,
    };
    LANGUAGES
        .iter()
        .find_map(|language| language.leak(&run).transpose())
        .transpose()
}

/// Reaches `node_modules/@scope/package`.
const LINK_DEPTH: usize = 3;

fn links_into(dir: &Path, work_tree: &Path, depth: usize) -> bool {
    dir.read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| match entry.file_type() {
            Ok(kind) if kind.is_symlink() => entry
                .path()
                .canonicalize()
                .is_ok_and(|real| real.starts_with(work_tree)),
            Ok(kind) => {
                kind.is_dir() && depth > 1 && links_into(&entry.path(), work_tree, depth - 1)
            }
            Err(_) => false,
        })
}
