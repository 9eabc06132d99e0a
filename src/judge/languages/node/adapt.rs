//! The commands of Node.js and its package managers in a project's automation.

use super::manager::Manager;
use super::packages::Packages;
use crate::judge::languages::call::{Call, Line, Use, named_like_tests, starts_runner};
use crate::judge::languages::folder::Folder;
use crate::judge::languages::runner::Runner;
use crate::judge::languages::selection::without_options;
use crate::sys::shell::{self, owned};

const KEPT_FOR_INSTALL: [&str; 5] = [
    "--ignore-scripts",
    "--legacy-peer-deps",
    "--force",
    "--ignore-engines",
    "--omit=optional",
];

pub fn line(call: &Call, runners: &[&dyn Runner]) -> Option<Line> {
    let is_ours = regex!(r"^(npm|npx|pnpm|yarn|bunx?|node|(\./)?node_modules/\.bin/.*)$")
        .is_match(&call.argv[0]);
    let (folder, argv) = is_ours.then(|| call.entering(&["--prefix", "--dir", "-C", "--cwd"]))?;
    let project = folder.nearest(&["package.json"]);
    let packages = Packages::read(&project);
    let operands = without_options(&argv[1..], &[], &["--filter", "-F", "--workspace"]);
    let operands = Vec::from_iter(
        operands
            .iter()
            .take_while(|word| *word != "--")
            .filter(|word| !word.starts_with('-'))
            .map(String::as_str),
    );
    let is_manager = matches!(&*argv[0], "npm" | "pnpm" | "yarn" | "bun");
    let name = match operands[..] {
        ["ci" | "clean-install" | "install" | "i"] if is_manager => {
            return install(call, &project, &packages, &argv);
        }
        [] if argv[0] == "yarn" && !argv.contains(&"--version".into()) => {
            return install(call, &project, &packages, &argv);
        }
        ["test", ..] if argv[0] == "bun" => None,
        ["run" | "run-script", name, ..]
        | ["workspace", _, "run", name, ..]
        | ["workspace", _, name, ..]
        | [name, ..] => {
            let is_script = packages
                .members
                .iter()
                .chain([&packages.root])
                .any(|package| package.script(name).is_some());
            (is_manager && is_script).then_some(name)
        }
        [] => None,
    };
    let text = shell::join(&argv);
    if packages.objection(&text, &packages.root).is_some() {
        return None;
    }
    let purpose = match name {
        Some(name) => {
            let behind = packages.behind(&text, &packages.root);
            of_script(name, behind.iter().any(|argv| starts_runner(argv, runners)))
        }
        None if operands
            .first()
            .is_some_and(|first| matches!(*first, "add" | "install" | "i" | "dlx")) =>
        {
            None
        }
        None if starts_runner(&argv, runners) => Some(Use::Test),
        None => of_program(&argv, &operands),
    }?;
    let mut argv = without_options(&argv, &["--coverage", "--verbose"], &["--outputFile"]);
    argv.pop_if(|last| last == "--");
    Some(call.line_in(&folder, purpose, &argv))
}

fn install(call: &Call, project: &Folder, packages: &Packages, argv: &[String]) -> Option<Line> {
    if !project.has("package.json") || argv.iter().any(|word| matches!(&**word, "-g" | "--global"))
    {
        return None;
    }
    let manager = match &*argv[0] {
        "npm" => Manager::Npm,
        "pnpm" => Manager::Pnpm,
        "bun" => Manager::Bun,
        _ => Manager::of(project)?,
    };
    let text = argv.join(" ");
    // In CI these two refuse a stale lock file unasked.
    let is_strict = regex!(r" (ci|clean-install|--frozen-lockfile|--immutable)( |$)")
        .is_match(&text)
        || (matches!(manager, Manager::Pnpm | Manager::YarnBerry) && !text.contains("--no-"));
    let mut words = owned(&Vec::from_iter(
        manager.install(project, is_strict).split(' '),
    ));
    words.extend(
        argv.iter()
            .filter(|word| KEPT_FOR_INSTALL.contains(&&***word))
            .cloned(),
    );
    let builds = packages.build_when_installed() && !text.contains("--ignore-scripts");
    Some(call.line_in(
        project,
        if builds {
            Use::BuildingInstall
        } else {
            Use::Install
        },
        &words,
    ))
}

fn of_script(name: &str, has_runner: bool) -> Option<Use> {
    let lints = regex!(r"(?i)lint|type.?check|^types$|(^|:)check\b|^prettier$");
    let builds = regex!(r"^(build|compile|bundle|generate|codegen|(db|prisma):generate)\b");
    match () {
        () if has_runner => Some(Use::Test),
        () if regex!(r"\b(storybook|docs|(web)?site|docker|size|bench\w*)\b").is_match(name) => {
            None
        }
        () if lints.is_match(name) || name.ends_with(":types") => Some(Use::Lint),
        () if named_like_tests(name) => Some(Use::Test),
        () => builds.is_match(name).then_some(Use::Setup),
    }
}

fn of_program(argv: &[String], operands: &[&str]) -> Option<Use> {
    let program = operands
        .iter()
        .find(|word| !matches!(**word, "exec" | "run" | "x"))
        .copied()
        .unwrap_or_default();
    let text = argv.join(" ");
    match program {
        "tsc" if !text.contains("--noEmit") => Some(Use::Setup),
        "prisma" if text.contains(" generate") => Some(Use::Setup),
        "prettier" => text.contains(" --check").then_some(Use::Lint),
        "tsc" | "eslint" | "biome" | "oxlint" | "xo" => Some(Use::Lint),
        _ => None,
    }
}
