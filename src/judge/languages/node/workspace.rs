//! Gives each package of a workspace commands of its own, for a change to it or to what it depends on.

use std::collections::BTreeSet;

use super::manager::Manager;
use super::packages::{Package, Packages};
use crate::judge::languages::folder::Folder;
use crate::judge::languages::settings::fields;
use crate::judge::languages::toolchain::{Toolchain, shared_paths};
use crate::sys::files::paths::file_name;
use crate::sys::shell::{self, quoted};

struct Workspace<'a> {
    project: &'a Folder<'a>,
    packages: Packages,
    manager: Manager,
    shared: Vec<String>,
    /// For each member, the places of those that it uses itself.
    uses: Vec<Vec<usize>>,
}

pub fn divide(project: &Folder, toolchain: &mut Toolchain) {
    let packages = Packages::read(project);
    let Some(manager) = Manager::of(project).filter(|_| packages.members.len() > 1) else {
        return;
    };
    let folders = Vec::from_iter(packages.members.iter().map(|member| &*member.folder));
    let workspace = Workspace {
        shared: shared_paths(project, &folders),
        uses: packages
            .members
            .iter()
            .map(|member| used_by(member, &packages.members, project))
            .collect(),
        project,
        manager,
        packages,
    };
    let mut checked = BTreeSet::new();
    let mut is_all_divided = true;
    for line in toolchain.checks.clone() {
        let members = workspace.members_running(&line);
        if members.is_empty() {
            // A linter at the root needs only the root's own packages, unless it follows types.
            let is_shallow = toolchain.optional.contains(&line)
                && !regex!(r"type|tsc| --(filter|workspace)").is_match(&line);
            is_all_divided &= is_shallow || workspace.own_command(&line).is_none();
            continue;
        }
        let parts = members
            .iter()
            .map(|(at, script)| (workspace.run(*at, script), workspace.paths(*at)));
        toolchain.replace(&line, parts.collect());
        checked.extend(members.iter().map(|(at, _)| *at));
    }
    // A check at the root may need any package.
    if is_all_divided && !checked.is_empty() {
        workspace.divide_builds(&checked, toolchain);
        workspace.divide_install(&checked, toolchain);
    }
}

/// An import works even if the manifest does not name its package.
fn used_by(member: &Package, members: &[Package], project: &Folder) -> Vec<usize> {
    let lists = [
        "dependencies",
        "devDependencies",
        "peerDependencies",
        "optionalDependencies",
    ];
    let mut names = BTreeSet::from_iter(
        lists
            .iter()
            .flat_map(|list| fields(&member.manifest[list]))
            .map(|(name, _)| &**name),
    );
    let code = project
        .at(&member.folder)
        .read_all(|path| regex!(r"\.([cm]?[jt]sx?|vue|svelte)$|tsconfig.*json$").is_match(path));
    let imports = regex!(r#"\b(?:from|import|require) *\(?["']((?:@[\w.-]+/)?\w[\w.-]*)"#)
        .captures_iter(&code);
    names.extend(imports.map(|found| found.extract::<1>().1[0]));
    let is_used = |other: &Package| {
        let by_path = [other.folder.as_str(), file_name(&other.folder)]
            .iter()
            .any(|way| code.contains(&format!("../{way}")));
        by_path
            || other.manifest["name"]
                .as_str()
                .is_some_and(|name| names.contains(name))
    };
    (0..members.len())
        .filter(|at| is_used(&members[*at]))
        .collect()
}

impl Workspace<'_> {
    /// `line` as it is run in the workspace's folder, if it is one of its package manager's.
    fn own_command<'l>(&self, line: &'l str) -> Option<&'l str> {
        let command = line.strip_prefix(&self.project.command(""))?;
        regex!(r"^(npm|npx|pnpm|yarn|bunx?|node) ")
            .is_match(command)
            .then_some(command)
    }

    fn run(&self, at: usize, script: &str) -> String {
        self.project
            .command(&self.manager.run(&self.packages.members[at], script))
    }

    /// If all that `line` does is to run one script in the members: each that has it, with its name.
    fn members_running(&self, line: &str) -> Vec<(usize, String)> {
        let script = self
            .own_command(line)
            .and_then(|command| self.delegated(command));
        let Some(script) = script.filter(|script| self.needs_only_builds(script)) else {
            return Vec::new();
        };
        let members = self.packages.members.iter().enumerate();
        members
            .filter(|(_, member)| member.script(&script).is_some())
            .map(|(at, _)| (at, script.clone()))
            .collect()
    }

    fn delegated(&self, command: &str) -> Option<String> {
        let of_root = regex!(r"^(?:npm|pnpm|yarn|bun)(?: run)? ([\w:-]+)$").captures(command);
        let command = of_root
            .and_then(|found| self.packages.root.script(&found[1]))
            .unwrap_or(command);
        let in_all = regex!(
            r"(?x) ^(?: (?:turbo|lerna)(?:\ run)?\ ([\w:-]+) | pnpm(?:\ run)?\ (?:-r|--recursive)(?:\ run|\ --if-present)*\ ([\w:-]+)
            | npm(?:\ run)?\ ([\w:-]+)\ (?:--workspaces|-ws)(?:\ --if-present)? | yarn\ workspaces(?:\ foreach(?:\ -\S+)*)?\ run\ ([\w:-]+) )$"
        );
        Some(in_all.captures(command)?.extract::<1>().1[0].into())
    }

    fn turbo_needs(&self, script: &str) -> Vec<String> {
        let turbo = self.project.json("turbo.json");
        let needs = ["tasks", "pipeline"]
            .iter()
            .filter_map(|key| turbo[key][script]["dependsOn"].as_array());
        needs
            .flatten()
            .filter_map(|task| task.as_str().map(String::from))
            .collect()
    }

    /// Any other task that turbo runs first would be lost.
    fn needs_only_builds(&self, script: &str) -> bool {
        let is_known =
            |task: &String| [script, "build", "transit"].contains(&task.trim_start_matches('^'));
        [script, "build"]
            .iter()
            .all(|name| self.turbo_needs(name).iter().all(is_known))
    }

    /// The member and those that it depends on, each after what it needs itself.
    fn with_dependencies(&self, at: usize) -> Vec<usize> {
        let mut order = Vec::new();
        self.visit(at, &mut BTreeSet::new(), &mut order);
        order
    }

    fn visit(&self, at: usize, seen: &mut BTreeSet<usize>, order: &mut Vec<usize>) {
        if !seen.insert(at) {
            return;
        }
        for other in &self.uses[at] {
            self.visit(*other, seen, order);
        }
        order.push(at);
    }

    fn paths(&self, at: usize) -> Vec<String> {
        let folder = |other: usize| {
            globset::escape(&self.project.path(&self.packages.members[other].folder))
        };
        self.with_dependencies(at)
            .into_iter()
            .rev()
            .map(folder)
            .chain(self.shared.clone())
            .collect()
    }

    fn divide_builds(&self, checked: &BTreeSet<usize>, toolchain: &mut Toolchain) {
        let builds_members = |line: &&String| {
            let behind = self
                .own_command(line)
                .map(|command| self.packages.behind(command, &self.packages.root));
            let in_members = regex!(
                r"(turbo|lerna| -r| --recursive| --workspaces| --filter|foreach)\b.* build\b|\bbuild .*--(workspaces|filter)"
            );
            behind
                .iter()
                .flatten()
                .any(|argv| in_members.is_match(&shell::join(argv)))
        };
        let is_build = |line: &&String| toolchain.optional.contains(*line);
        let lines = Vec::from_iter(
            toolchain
                .setup
                .iter()
                .filter(is_build)
                .filter(builds_members)
                .cloned(),
        );
        let mut parts = Vec::new();
        for at in checked {
            let is_needed = |other: &usize| {
                let member: &Package = &self.packages.members[*other];
                match other == at {
                    true => {
                        member.tests_use_its_build(self.project)
                            || (member.script("build").is_some()
                                && self.turbo_needs("test").contains(&"build".into()))
                    }
                    false => member.script("build").is_some(),
                }
            };
            let needed = self.with_dependencies(*at).into_iter().filter(is_needed);
            parts.extend(needed.map(|other| (self.run(other, "build"), self.paths(*at))));
        }
        for line in lines {
            toolchain.replace(&line, std::mem::take(&mut parts));
        }
    }

    /// Only pnpm can add a package's dependencies to those that are there.
    fn divide_install(&self, checked: &BTreeSet<usize>, toolchain: &mut Toolchain) {
        let start = self.project.command("pnpm install ");
        let mut lines = toolchain.install.iter().chain(&toolchain.setup);
        let Some(line) = lines.find(|line| line.starts_with(&start)).cloned() else {
            return;
        };
        let needed = checked
            .iter()
            .flat_map(|at| self.with_dependencies(*at))
            .map(|at| &self.packages.members[at]);
        if !needed
            .chain([&self.packages.root])
            .any(Package::builds_when_installed)
            && toolchain.setup.contains(&line)
        {
            toolchain.setup.retain(|other| *other != line);
            toolchain.install.push(line.clone());
        }
        let of_root = (
            format!("{line} --filter ."),
            toolchain.paths.get(&line).cloned().unwrap_or_default(),
        );
        let of_member = |at: &usize| {
            let filter = quoted(&format!("{{./{}}}...", self.packages.members[*at].folder));
            (format!("{line} --filter {filter}"), self.paths(*at))
        };
        toolchain.replace(
            &line,
            [of_root]
                .into_iter()
                .chain(checked.iter().map(of_member))
                .collect(),
        );
    }
}
