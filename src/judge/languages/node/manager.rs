//! npm, pnpm, yarn and Bun: which one a project uses, and how each is called.

use super::packages::Package;
use crate::judge::languages::folder::Folder;
use crate::sys::shell::quoted;

#[derive(Clone, Copy, PartialEq)]
pub enum Manager {
    Npm,
    Pnpm,
    YarnClassic,
    YarnBerry,
    Bun,
}
use Manager::*;

impl Manager {
    pub fn of(project: &Folder) -> Option<Self> {
        let pinned = pinned(project);
        let is_berry =
            project.has(".yarnrc.yml") || project.read("yarn.lock").contains("__metadata:");
        Some(match pinned.split_once('@') {
            Some(("npm", _)) => Npm,
            Some(("pnpm", _)) => Pnpm,
            Some(("yarn", version)) if version.starts_with("1.") => YarnClassic,
            Some(("yarn", _)) => YarnBerry,
            Some(("bun", _)) => Bun,
            Some(_) => return None,
            None if project.has("pnpm-lock.yaml") || project.has("pnpm-workspace.yaml") => Pnpm,
            None if is_berry => YarnBerry,
            None if project.has("yarn.lock") => YarnClassic,
            None if project.has("bun.lock") || project.has("bun.lockb") => Bun,
            None => Npm,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Npm => "npm",
            Pnpm => "pnpm",
            YarnClassic | YarnBerry => "yarn",
            Bun => "bun",
        }
    }

    /// It must neither change the lock file nor add one. If it `is_strict`, it refuses a stale one.
    pub fn install(self, project: &Folder, is_strict: bool) -> &'static str {
        let has = |names: &[&str]| names.iter().any(|name| project.has(name));
        let (is_locked, [strict, lenient, unlocked]) = match self {
            Npm => (
                has(&["package-lock.json", "npm-shrinkwrap.json"]),
                [
                    "npm ci",
                    "npm install --no-save",
                    "npm install --no-package-lock",
                ],
            ),
            Pnpm => (
                has(&["pnpm-lock.yaml"]),
                [
                    "pnpm install --frozen-lockfile",
                    "pnpm install --no-frozen-lockfile",
                    "pnpm install --no-lockfile",
                ],
            ),
            YarnClassic => (
                has(&["yarn.lock"]),
                [
                    "yarn install --frozen-lockfile",
                    "yarn install --pure-lockfile",
                    "yarn install --no-lockfile",
                ],
            ),
            YarnBerry => (
                has(&["yarn.lock"]),
                [
                    "yarn install --immutable",
                    "yarn install --no-immutable",
                    "yarn install --no-immutable",
                ],
            ),
            Bun => (
                has(&["bun.lock", "bun.lockb"]),
                [
                    "bun install --frozen-lockfile",
                    "bun install --no-save",
                    "bun install --no-save",
                ],
            ),
        };
        match (is_locked, is_strict) {
            (true, true) => strict,
            (true, false) => lenient,
            (false, _) => unlocked,
        }
    }

    pub fn run(self, package: &Package, script: &str) -> String {
        let (program, folder) = (self.name(), quoted(&format!("./{}", package.folder)));
        let call = if script == "test" && self != Bun {
            script.to_owned()
        } else {
            format!("run {script}")
        };
        // Classic yarn knows no workspace that lacks a version.
        let is_known = self == YarnBerry || package.manifest["version"].is_string();
        match (self, package.manifest["name"].as_str().filter(|_| is_known)) {
            _ if package.folder.is_empty() => format!("{program} {call}"),
            (Npm, _) => format!("npm {call} --workspace {folder}"),
            (Bun, _) => format!("bun run --cwd {folder} {script}"),
            (Pnpm, _) => format!("pnpm --filter {folder} {call}"),
            (_, Some(name)) => format!("yarn workspace {} {call}", quoted(name)),
            (_, None) => format!("yarn --cwd {folder} {call}"),
        }
    }

    /// yarn has no such command that works in every version and skips the members without the script.
    pub fn run_in_all(self, script: &str) -> Option<String> {
        match self {
            Npm => Some(format!("npm run {script} --workspaces --if-present")),
            Pnpm => Some(format!("pnpm run --recursive {script}")),
            YarnClassic | YarnBerry | Bun => None,
        }
    }

    /// How a machine with Node.js gets the package manager.
    pub fn own_install(self, project: &Folder) -> Option<String> {
        let pinned = pinned(project);
        let version = regex!(r"@(\d+\.\d+\.\d+)")
            .captures(&pinned)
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
            Bun => format!("--allow-scripts=bun bun@{}", version.unwrap_or("latest")),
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

fn pinned(project: &Folder) -> String {
    project.json("package.json")["packageManager"]
        .as_str()
        .unwrap_or_default()
        .into()
}
