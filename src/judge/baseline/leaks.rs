//! The ways by which a command in a scratch checkout could reach the work tree's code or build output.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::change::Change;
use super::checkout::Checkout;
use crate::config::Config;
use crate::judge::plan::{Link, Plan};
use crate::judge::run::Run;
use crate::judge::runners::Tests;
use crate::judge::test_file::read_text;
use crate::judge::words;
use crate::process::variable;

const SEARCH_PATHS: &[&str] = &[
    "PATH",
    "PWD",
    "PYTHONPATH",
    "VIRTUAL_ENV",
    "UV_PROJECT_ENVIRONMENT",
    "NODE_PATH",
    "GOPATH",
    "GOWORK",
    "RUBYLIB",
    "PERL5LIB",
    "CLASSPATH",
    "LD_LIBRARY_PATH",
];

/// `config`, with an `env` that points at `scratch` wherever the environment points into the work tree.
pub fn redirected(config: &Config, work_tree: &Path, scratch: &Path) -> Config {
    let value = |name: &str| config.env.get(name).cloned().or_else(|| variable(name));
    let moved = |entry: &str| {
        let path = Path::new(entry);
        let real = path.canonicalize().ok().filter(|_| path.is_absolute());
        let inside = path.strip_prefix(work_tree).ok().or_else(|| real.as_ref()?.strip_prefix(work_tree).ok());
        inside.map_or_else(|| entry.to_owned(), |inside| scratch.join(inside).display().to_string())
    };
    let mut redirected = config.clone();
    for name in SEARCH_PATHS.iter().copied().chain(config.env.keys().map(String::as_str)) {
        let Some(before) = value(name) else { continue };
        let after = before.split(':').map(moved).collect::<Vec<_>>().join(":");
        if after != before {
            redirected.env.insert(name.into(), after);
        }
    }

    // Cargo takes two checkouts that share a target folder for one, and trusts modification times.
    let cargo_home = value("CARGO_HOME").map(PathBuf::from).or_else(|| Some(Path::new(&value("HOME")?).join(".cargo")));
    let cargo_settings = cargo_home.map(|home| read_text(&home.join("config.toml"))).unwrap_or_default();
    for (names, key) in [
        (&["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"][..], "target-dir"),
        (&["CARGO_BUILD_BUILD_DIR"][..], "build-dir"),
    ] {
        let set = names.iter().find_map(|name| value(name));
        if set.map_or(cargo_settings.contains(key), |dir| !is_own(&moved(&dir), scratch)) {
            redirected.env.insert(names[0].into(), scratch.join("target").display().to_string());
        } else if let Some(dir) = names.iter().find_map(|name| value(name)) {
            redirected.env.insert(names[0].into(), moved(&dir));
        }
    }
    redirected
}

fn is_own(dir: &str, scratch: &Path) -> bool {
    scratch.join(dir).starts_with(scratch) && !dir.contains("..")
}

/// Why a pass in `checkout` may have been a pass of the work tree's code.
pub fn doubt(checkout: &Checkout, change: &Change, plan: &Plan, run: &Run) -> Result<Option<&'static str>> {
    let work_tree = checkout.validator.repo.root();
    let commands = words::simple_commands(&plan.line);
    let find = |argv: &Vec<String>| checkout.planner().confinement.find_program(&argv[0], checkout.root());
    let programs: Vec<_> = commands.iter().filter_map(find).filter_map(|program| program.canonicalize().ok()).collect();
    let texts = checkout.validator.config.setup.iter().chain([&plan.line, &run.output.text]);
    if texts.into_iter().any(|text| mentions(text, work_tree))
        || programs.iter().any(|program| program.starts_with(work_tree))
        || links_into(checkout.root(), work_tree, LINK_DEPTH)
    {
        return Ok(Some("the scratch checkout reaches into the work tree"));
    }
    if !change.paths.iter().any(|path| path.ends_with(".py")) {
        return Ok(None);
    }
    let is_python = |program: &str| regex!(r"(^|/)python[\d.]*$").is_match(program);
    let mut pythons: Vec<_> = commands.iter().map(|argv| argv[0].clone()).filter(|word| is_python(word)).collect();
    if pythons.is_empty() {
        // A program such as `pytest` lies beside its interpreter.
        let beside = programs.iter().map(|program| program.with_file_name("python")).filter(|python| python.exists());
        pythons.extend(beside.map(|python| python.display().to_string()).chain(["python3".into()]));
    }
    let dir = plan.links.last().map_or(Path::new(""), |link| &link.dir);
    for python in pythons {
        if imports_work_tree(checkout, &python, dir)? {
            return Ok(Some("Python has the work tree's code installed in editable mode"));
        }
    }
    Ok(None)
}

/// Whether `setup` installs the project into a Python environment that the work tree uses too.
pub fn installs_into_shared_python(setup: &[String]) -> bool {
    let installs =
        |line: &String| regex!(r#"\bpip3? install ([^;&|]* )?['"]?(-e|--editable|\.)(['"\s\[/]|$)"#).is_match(line);
    setup.iter().any(installs) && !setup.iter().any(|line| regex!(r"venv|virtualenv|--target|--prefix").is_match(line))
}

fn imports_work_tree(checkout: &Checkout, python: &str, dir: &Path) -> Result<bool> {
    let argv = words::owned(&[python, "-m", "site"]);
    let plan = Plan { line: words::join(&argv), links: vec![Link::new(argv, dir, Tests::None)], remark: None };
    let listed = checkout.executor().run(&plan, true)?.output.stdout();
    let work_tree = checkout.validator.repo.root();
    let folders = regex!(r"(?m)^\s+'(.+)',$").captures_iter(&listed).map(|folder| PathBuf::from(&folder[1]));
    let mut files = folders.flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let is_hook = |name: &str| regex!(r"^_+editable_.*\.py$|\.(pth|egg-link)$").is_match(name);
    Ok(mentions(&listed, work_tree)
        || files
            .any(|file| is_hook(&file.file_name().to_string_lossy()) && mentions(&read_text(&file.path()), work_tree)))
}

fn mentions(text: &str, folder: &Path) -> bool {
    let ends_name = |rest: &str| !rest.starts_with(|next: char| next.is_alphanumeric() || "-_.".contains(next));
    let starts_path = |before: &str| !before.ends_with(|last: char| last.is_alphanumeric() || "-_.".contains(last));
    let folder = folder.to_string_lossy();
    text.match_indices(&*folder).any(|(at, _)| starts_path(&text[..at]) && ends_name(&text[at + folder.len()..]))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_install_of_the_project_itself_into_a_shared_environment_is_refused() {
        for (line, shared) in [
            ("pip install -e .", true),
            ("python3 -m pip install -q '.[test]'", true),
            ("pip install -r requirements.txt", false),
            ("python3 -m venv .venv && .venv/bin/pip install -e .", false),
        ] {
            assert_eq!(installs_into_shared_python(&[line.into()]), shared, "{line}");
        }
    }
}
