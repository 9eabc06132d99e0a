//! `caf init` for npm, pnpm and yarn.

use super::packages::{Package, Packages};
use crate::judge::languages::folder::Folder;
use crate::judge::languages::toolchain::{Toolchain, bears_stale_lock};
use crate::sys::shell::quoted;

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

#[derive(Clone, Copy, PartialEq)]
enum Manager {
    Npm,
    Pnpm,
    YarnClassic,
    YarnBerry,
}
use Manager::*;

pub fn add(root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
    let packages = Packages::read(project);
    let pinned = packages.root.manifest["packageManager"]
        .as_str()
        .unwrap_or_default();
    let Some(manager) = Manager::of(project, pinned) else {
        return toolchain.left_out.push((
            project.path("package.json"),
            "caf does not know its package manager",
        ));
    };
    let builds = packages
        .members
        .iter()
        .chain([&packages.root])
        .any(builds_when_installed);
    if builds {
        &mut toolchain.setup
    } else {
        &mut toolchain.install
    }
    .push(project.command(manager.install(root, project)));
    if packages.members.iter().any(is_imported_from_its_build) {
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
    if let Some(command) = manager.own_install(project, pinned) {
        toolchain.installs(manager.name(), &command);
    }
    let version_file = [".nvmrc", ".node-version"]
        .into_iter()
        .find(|name| project.has(name));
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

/// Then the install depends on the code, and must be repeated for each version of it.
fn builds_when_installed(package: &Package) -> bool {
    let only_guards = regex!(
        r"^(npx |pnpm |yarn )?(husky|lefthook|simple-git-hooks|patch-package|only-allow)\b[^&;]*$"
    );
    let scripts = ["preinstall", "install", "postinstall", "prepare"]
        .into_iter()
        .filter_map(|name| package.script(name));
    scripts.into_iter().any(|line| !only_guards.is_match(line))
}

/// Then the other packages' tests cannot load it in a fresh checkout.
fn is_imported_from_its_build(package: &Package) -> bool {
    let entry_points = format!(
        "{}{}",
        package.manifest["main"], package.manifest["exports"]
    );
    package.script("build").is_some() && regex!(r"\b(dist|build|lib|out)/").is_match(&entry_points)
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

impl Manager {
    fn of(project: &Folder, pinned: &str) -> Option<Self> {
        let is_berry =
            project.has(".yarnrc.yml") || project.read("yarn.lock").contains("__metadata:");
        Some(match pinned.split_once('@') {
            Some(("npm", _)) => Npm,
            Some(("pnpm", _)) => Pnpm,
            Some(("yarn", version)) if version.starts_with("1.") => YarnClassic,
            Some(("yarn", _)) => YarnBerry,
            Some(_) => return None,
            None if project.has("pnpm-lock.yaml") || project.has("pnpm-workspace.yaml") => Pnpm,
            None if is_berry => YarnBerry,
            None if project.has("yarn.lock") => YarnClassic,
            None if project.has("bun.lock") || project.has("bun.lockb") => return None,
            None => Npm,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Npm => "npm",
            Pnpm => "pnpm",
            YarnClassic | YarnBerry => "yarn",
        }
    }

    /// It must neither change the lock file nor add one.
    fn install(self, root: &Folder, project: &Folder) -> &'static str {
        match self {
            Npm if project.has("package-lock.json") || project.has("npm-shrinkwrap.json") => {
                let lenient = regex!(r"(?m)\bnpm (install|i)( +--[\w=-]+)* *(\r?$|&|;)");
                if bears_stale_lock(root, lenient, regex!(r"\bnpm (ci|clean-install)\b")) {
                    "npm install --no-save"
                } else {
                    "npm ci"
                }
            }
            Npm => "npm install --no-package-lock",
            Pnpm if project.has("pnpm-lock.yaml") => "pnpm install --frozen-lockfile",
            Pnpm => "pnpm install --no-lockfile",
            YarnClassic if project.has("yarn.lock") => "yarn install --frozen-lockfile",
            YarnClassic => "yarn install --no-lockfile",
            YarnBerry if project.has("yarn.lock") => "yarn install --immutable",
            YarnBerry => "yarn install --no-immutable",
        }
    }

    fn run(self, package: &Package, script: &str) -> String {
        let (program, folder) = (self.name(), quoted(&format!("./{}", package.folder)));
        let call = if script == "test" {
            script.to_owned()
        } else {
            format!("run {script}")
        };
        // Classic yarn knows no workspace that lacks a version.
        let is_known = self == YarnBerry || package.manifest["version"].is_string();
        match (self, package.manifest["name"].as_str().filter(|_| is_known)) {
            _ if package.folder.is_empty() => format!("{program} {call}"),
            (Npm, _) => format!("npm {call} --workspace {folder}"),
            (Pnpm, _) => format!("pnpm --filter {folder} {call}"),
            (_, Some(name)) => format!("yarn workspace {} {call}", quoted(name)),
            (_, None) => format!("yarn --cwd {folder} {call}"),
        }
    }

    /// yarn has no such command that works in every version and skips the members without the script.
    fn run_in_all(self, script: &str) -> Option<String> {
        match self {
            Npm => Some(format!("npm run {script} --workspaces --if-present")),
            Pnpm => Some(format!("pnpm run --recursive {script}")),
            YarnClassic | YarnBerry => None,
        }
    }

    /// How a machine with Node.js gets the package manager.
    fn own_install(self, project: &Folder, pinned: &str) -> Option<String> {
        let version = regex!(r"@(\d+\.\d+\.\d+)")
            .captures(pinned)
            .map(|found| found.extract::<1>().1[0]);
        let has_old_lock =
            regex!(r"^lockfileVersion: '?6").is_match(&project.read("pnpm-lock.yaml"));
        let package = match self {
            Npm => return None,
            Pnpm => {
                format!(
                    "--allow-scripts=pnpm pnpm@{}",
                    version.unwrap_or(if has_old_lock { "8" } else { "latest" })
                )
            }
            YarnClassic => format!("yarn@{}", version.unwrap_or("1")),
            YarnBerry => {
                return Some(
                    "npm install --global --force corepack && corepack enable yarn".into(),
                );
            }
        };
        Some(format!("npm install --global {package}"))
    }
}
