//! `caf init` for npm, pnpm, yarn and Bun.

use super::manager::Manager::{self, *};
use super::packages::{Package, Packages};
use crate::judge::languages::folder::Folder;
use crate::judge::languages::toolchain::{Toolchain, bears_stale_lock};

/// The usual names of each kind of check. Of a kind, the first that is fit is taken.
const CHECKS: [&[&str]; 4] = [
    &[
        "format:check",
        "check:format",
        "fmt:check",
        "prettier:check",
    ],
    &["lint", "lint:check", "lint:ci"],
    &["typecheck", "type-check", "check-types", "check:types"],
    &["test", "test:ci", "test:run", "test:unit"],
];

const YARN_PROOFS: [&str; 4] = [
    "yarn test *",
    "yarn run *",
    "yarn workspace * test *",
    "yarn workspace * run *",
];

pub fn add(root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
    let packages = Packages::read(project);
    let Some(manager) = Manager::of(project) else {
        return toolchain.left_out.push((
            project.path("package.json"),
            "caf does not know its package manager",
        ));
    };
    let lenient = regex!(r"(?m)\bnpm (install|i)( +--[\w=-]+)* *(\r?$|&|;)");
    let is_lenient = toolchain.is_lenient
        || bears_stale_lock(root, lenient, regex!(r"\bnpm (ci|clean-install)\b"));
    if packages.build_when_installed() {
        &mut toolchain.setup
    } else {
        &mut toolchain.install
    }
    .push(project.command(manager.install(project, !is_lenient)));
    if packages
        .members
        .iter()
        .any(Package::is_imported_from_its_build)
        || packages.root.tests_use_its_build(project)
    {
        let (builds, _) = commands(manager, &packages, &["build"]);
        toolchain
            .setup
            .extend(builds.iter().map(|build| project.command(build)));
    }
    for names in CHECKS {
        let (fit, unfit) = commands(manager, &packages, names);
        toolchain
            .checks
            .extend(fit.iter().map(|check| project.command(check)));
        toolchain.left_out.extend(
            unfit
                .into_iter()
                .map(|(check, why)| (project.command(&check), why)),
        );
    }

    if manager == Bun {
        toolchain.also_allowed.extend(["bun test *", "bun run *"]);
        let has_tests = project
            .files()
            .any(|path| regex!(r"[._](test|spec)\.[jt]sx?$").is_match(path));
        let has_script = !commands(manager, &packages, CHECKS[3]).0.is_empty();
        toolchain
            .checks
            .extend((has_tests && !has_script).then(|| project.command("bun test")));
    }
    toolchain.programs.extend([manager.name(), "node"]);
    if manager.name() == "yarn" {
        toolchain.also_allowed.extend(YARN_PROOFS);
    }
    if manager == YarnBerry && !project.read(".yarnrc.yml").contains("node-modules") {
        toolchain.leaves(project, ".pnp.*");
    }
    toolchain.leaves(
        project,
        if manager == YarnBerry {
            "**/.yarn/install-state.gz"
        } else {
            "node_modules/"
        },
    );
    if let Some(command) = manager.own_install(project) {
        toolchain.installs(manager.name(), &command);
    }
    let manifest = project.json("package.json");
    let pins = |name: &&str| match *name {
        ".tool-versions" => regex!(r"(?m)^node(js)?\s").is_match(&project.read(name)),
        "package.json" => ["volta", "engines"]
            .iter()
            .any(|key| manifest[key]["node"].is_string()),
        _ => project.has(name),
    };
    let version_file = [".nvmrc", ".node-version", ".tool-versions", "package.json"]
        .into_iter()
        .find(pins);
    toolchain.node_version_file = toolchain
        .node_version_file
        .take()
        .or(version_file.map(|name| project.path(name)));
    let member = packages
        .members
        .first()
        .map(|member| format!("{}/", member.folder))
        .unwrap_or_default();
    let extension = if project.files().any(|path| path.ends_with("tsconfig.json")) {
        "ts"
    } else {
        "js"
    };
    toolchain.suggest_test(project, &format!("{member}test/coupon.test.{extension}"));
}

/// The root's script of one of these names, or else the members'. Then those that are unfit, with the reason.
fn commands(
    manager: Manager,
    packages: &Packages,
    names: &[&str],
) -> (Vec<String>, Vec<(String, &'static str)>) {
    let mut unfit = Vec::new();
    let mut choose = |package: &Package| {
        let present = names
            .iter()
            .copied()
            .filter(|name| package.script(name).is_some());
        let judged = present.map(|name| {
            (
                name,
                packages.objection(&format!("npm run {name}"), package),
            )
        });
        let (name, objection) = judged.min_by_key(|(_, objection)| objection.is_some())?;
        unfit.extend(objection.map(|why| (manager.run(package, name), why)));
        objection.is_none().then_some(name)
    };
    if let Some(name) = choose(&packages.root) {
        return (vec![manager.run(&packages.root, name)], unfit);
    }
    let chosen: Vec<_> = packages
        .members
        .iter()
        .filter_map(|member| Some((member, choose(member)?)))
        .collect();
    let at_once = chosen.first().and_then(|(_, name)| {
        let having = packages
            .members
            .iter()
            .filter(|member| member.script(name).is_some())
            .count();
        let is_uniform = having == chosen.len() && chosen.iter().all(|(_, other)| other == name);
        manager.run_in_all(name).filter(|_| is_uniform)
    });
    let one_by_one = || {
        chosen
            .iter()
            .map(|(member, name)| manager.run(member, name))
            .collect()
    };
    (
        at_once.map_or_else(one_by_one, |command| vec![command]),
        unfit,
    )
}
