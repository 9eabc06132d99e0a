//! The ways by which a command in the lab could reach the checkout's code or build output.

use std::path::Path;

use anyhow::Result;

use super::plan::{Link, Plan};
use super::run::{Executor, Run};
use crate::change::Diff;
use crate::config::Config;
use crate::ecosystems::{ECOSYSTEMS, LabRun, Tests, listed, mentions};
use crate::process::variable;
use crate::shell;

/// Beside those of the ecosystems.
const SEARCH_PATHS: [&str; 6] = ["PATH", "PWD", "RUBYLIB", "PERL5LIB", "CLASSPATH", "LD_LIBRARY_PATH"];

/// `config`, with an `env` that points at `lab` wherever the environment points into the work tree.
pub fn redirected(config: &Config, work_tree: &Path, lab: &Path) -> Config {
    let value = |name: &str| config.env.get(name).cloned().or_else(|| variable(name));
    let moved = |entry: &str| {
        let path = Path::new(entry);
        let real = path.canonicalize().ok().filter(|_| path.is_absolute());
        let inside = path.strip_prefix(work_tree).ok().or_else(|| real.as_ref()?.strip_prefix(work_tree).ok());
        inside.map_or_else(|| entry.to_owned(), |inside| lab.join(inside).display().to_string())
    };
    let mut redirected = config.clone();
    let known = listed(|facts| facts.search_paths).chain(SEARCH_PATHS);
    for name in config.env.keys().map(String::as_str).chain(known.map(|name| name as &str)) {
        let Some(before) = value(name) else { continue };
        let after = before.split(':').map(moved).collect::<Vec<_>>().join(":");
        if after != before {
            redirected.env.insert(name.into(), after);
        }
    }
    redirected.env.extend(ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.own_build_folders(lab, &value, &moved)));
    redirected
}

/// Why a pass in `checkout` may have been a pass of the work tree's code.
pub fn find(
    checkout: &Executor,
    work_tree: &Path,
    diff: &Diff,
    plan: &Plan,
    run: &Run,
) -> Result<Option<&'static str>> {
    let commands = shell::simple_commands(&plan.line);
    let find = |argv: &Vec<String>| checkout.confinement.find_program(&argv[0], checkout.root);
    let programs: Vec<_> = commands.iter().filter_map(find).filter_map(|program| program.canonicalize().ok()).collect();
    let texts = checkout.config.install.iter().chain(&checkout.config.setup).chain([&plan.line, &run.output.text]);
    if texts.into_iter().any(|text| mentions(text, work_tree))
        || programs.iter().any(|program| program.starts_with(work_tree))
        || links_into(checkout.root, work_tree, LINK_DEPTH)
    {
        return Ok(Some("the lab reaches into the work tree"));
    }
    let stdout_of = |argv: Vec<String>| {
        let dir = plan.links.last().map_or(Path::new(""), |link| &link.call.dir);
        let plan = Plan { line: shell::join(&argv), links: vec![Link::new(argv, dir, Tests::None)], remark: None };
        Ok(checkout.run(&plan, true)?.output.stdout())
    };
    let changed = Vec::from_iter(diff.paths.iter().cloned());
    let run = LabRun { work_tree, changed: &changed, commands: &commands, programs: &programs, stdout_of: &stdout_of };
    ECOSYSTEMS.iter().find_map(|ecosystem| ecosystem.leak(&run).transpose()).transpose()
}

/// Reaches `node_modules/@scope/package`.
const LINK_DEPTH: usize = 3;

fn links_into(dir: &Path, work_tree: &Path, depth: usize) -> bool {
    dir.read_dir().into_iter().flatten().flatten().any(|entry| match entry.file_type() {
        Ok(kind) if kind.is_symlink() => entry.path().canonicalize().is_ok_and(|real| real.starts_with(work_tree)),
        Ok(kind) => kind.is_dir() && depth > 1 && links_into(&entry.path(), work_tree, depth - 1),
        Err(_) => false,
    })
}
