//! The scripts of a `package.json` and its workspaces, and which of them are unfit for a check.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::judge::languages::call::publishes;
use crate::judge::languages::folder::Folder;
use crate::sys::config::Globs;
use crate::sys::shell;

pub struct Package {
    /// From the workspace's root.
    pub folder: String,
    pub manifest: Value,
}

pub struct Packages {
    pub root: Package,
    pub members: Vec<Package>,
}

impl Package {
    pub fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    /// Then the install depends on the code, and must be repeated for each version of it.
    pub fn builds_when_installed(&self) -> bool {
        let only_guards = regex!(
            r"^(npx |pnpm |yarn |bunx )?(husky|lefthook|simple-git-hooks|patch-package|only-allow)\b[^&;]*$"
        );
        let hooks = ["preinstall", "install", "postinstall", "prepare"];
        hooks
            .iter()
            .filter_map(|name| self.script(name))
            .any(|line| !only_guards.is_match(line))
    }

    /// Then the other packages' tests cannot load it in a fresh checkout.
    pub fn is_imported_from_its_build(&self) -> bool {
        let entry_points = format!("{}{}", self.manifest["main"], self.manifest["exports"]);
        self.script("build").is_some() && regex!(r"\b(dist|build|lib|out)/").is_match(&entry_points)
    }

    /// Whether a test names the build's folder, which git does not have, and the test script does not build.
    pub fn tests_use_its_build(&self, project: &Folder) -> bool {
        let folder = project.at(&self.folder);
        let builds_first = ["pretest", "test"]
            .iter()
            .filter_map(|name| self.script(name))
            .any(|line| line.contains("build"));
        let names_build =
            |path: &str| regex!(r#"["'/](dist|build)(/|["'], *["'])"#).is_match(&folder.read(path));
        let mut tests = folder.files().filter(|path| {
            regex!(r"(^|/)(tests?/.*|.*[._-](test|spec))\.[cm]?[jt]sx?$").is_match(path)
        });
        self.script("build").is_some() && !builds_first && tests.any(names_build)
    }

    fn is_named_by(&self, argument: &str) -> bool {
        let name = argument
            .rsplit('=')
            .next()
            .unwrap_or(argument)
            .trim_start_matches("./");
        let own_name = self.manifest["name"].as_str().unwrap_or(&self.folder);
        name == self.folder || name == own_name || own_name.ends_with(&format!("/{name}"))
    }
}

impl Packages {
    pub fn read(project: &Folder) -> Self {
        let root = Package {
            folder: String::new(),
            manifest: project.json("package.json"),
        };
        let pnpm: Value =
            serde_yaml::from_str(&project.read("pnpm-workspace.yaml")).unwrap_or_default();
        let lists = [
            &pnpm["packages"],
            &root.manifest["workspaces"],
            &root.manifest["workspaces"]["packages"],
        ];
        let patterns = lists
            .into_iter()
            .filter_map(Value::as_array)
            .flatten()
            .filter_map(Value::as_str);
        let (excluded, included): (Vec<_>, Vec<_>) =
            patterns.partition(|pattern| pattern.starts_with('!'));
        let covers = |patterns: &[&str], folder: &str| {
            // With the manifest's name, a pattern does not also match the folders further down.
            let manifest =
                |pattern: &&str| format!("{}/package.json", pattern.trim_matches(['!', '/']));
            let mut globs = patterns
                .iter()
                .filter_map(|pattern| Globs::new([manifest(pattern)]).ok());
            globs.any(|glob| glob.matches(&format!("{folder}/package.json")))
        };
        let member = |found: Folder| {
            let folder = found
                .below(project)
                .filter(|at| covers(&included, at) && !covers(&excluded, at))?;
            (!folder.is_empty()).then(|| Package {
                folder: folder.into(),
                manifest: found.json("package.json"),
            })
        };
        let members = project
            .holding(&["package.json"])
            .into_iter()
            .filter_map(member)
            .collect();
        Self { root, members }
    }

    pub fn build_when_installed(&self) -> bool {
        self.members
            .iter()
            .chain([&self.root])
            .any(Package::builds_when_installed)
    }

    /// Why `line`, run in `package`, must not be a check.
    pub fn objection(&self, line: &str, package: &Package) -> Option<&'static str> {
        self.behind(line, package).iter().find_map(|argv| {
            objection_to_command(&argv.join(" ")).or(publishes(argv).then_some("it publishes"))
        })
    }

    /// The commands of `line`, and of the scripts that it calls, at any depth.
    pub fn behind(&self, line: &str, package: &Package) -> Vec<Vec<String>> {
        let runs_scripts = regex!(r"^(npm|pnpm|yarn|bun|turbo|nx|lerna|run-[sp]|npm-run-all)$");
        let mut all = Vec::new();
        let mut seen = BTreeSet::new();
        let mut open = vec![(line, package)];
        while let Some((line, mut here)) = open.pop() {
            for argv in shell::simple_commands(line) {
                if argv[0] == "cd" {
                    here = self.named_by(&argv).next().unwrap_or(here);
                }
                if argv.iter().any(|word| runs_scripts.is_match(word)) {
                    for target in self.targets(&argv, here) {
                        let lines = argv[1..]
                            .iter()
                            .flat_map(|word| scripts_called(target, word));
                        open.extend(
                            lines
                                .filter(|line| seen.insert((&target.folder, *line)))
                                .map(|line| (line, target)),
                        );
                    }
                }
                all.push(argv);
            }
        }
        all
    }

    fn named_by<'a>(&'a self, argv: &[String]) -> impl Iterator<Item = &'a Package> {
        self.members
            .iter()
            .filter(move |member| argv.iter().any(|word| member.is_named_by(word)))
    }

    /// The packages in which a script runner's command looks for scripts.
    fn targets<'a>(&'a self, argv: &[String], here: &'a Package) -> Vec<&'a Package> {
        let everywhere =
            regex!(r"^(turbo|nx|lerna|-r|--recursive|-ws|(--)?workspaces|-F|--filter(=.*)?)$");
        match self.named_by(argv).collect::<Vec<_>>() {
            named if !named.is_empty() => named,
            _ if argv.iter().any(|word| everywhere.is_match(word)) => self.members.iter().collect(),
            _ => vec![here],
        }
    }
}

/// The lines behind a script's name, or behind a pattern such as `lint:*`, with their hooks.
fn scripts_called<'a, 'w>(
    package: &'a Package,
    word: &'w str,
) -> impl Iterator<Item = &'a str> + use<'a, 'w> {
    let is_called = move |name: &str| match word.strip_suffix(":*") {
        Some(group) => name.starts_with(&format!("{group}:")),
        None => name
            .strip_suffix(word)
            .is_some_and(|hook| matches!(hook, "" | "pre" | "post")),
    };
    let scripts = package.manifest["scripts"]
        .as_object()
        .into_iter()
        .flatten();
    scripts
        .filter(move |(name, _)| is_called(name))
        .filter_map(|(_, line)| line.as_str())
}

fn objection_to_command(command: &str) -> Option<&'static str> {
    let watches = regex!(
        r"(?x) \ --watch(All)?(=true)?(\ |$) | \b(nodemon|cypress\ open|vitest\ (watch|dev))\b
        | \b(tsc|vitest|mocha|ava)\b.*\ -w(\ |$) | \b(npm|pnpm|yarn)\b.*\ (dev|start|serve)$"
    );
    let watches_by_default = regex!(r"\b(ng|react-scripts) test\b").is_match(command);
    let told_not_to = regex!(r"--watch(All)?[= ]false|--no-watch|\bCI=").is_match(command);
    let fixes = regex!(
        r"(?x) \ --(fix|write|apply|apply-unsafe|updateSnapshot)(\ |$) | \b(prettier|gofmt)\b.*\ -w(\ |$)
        | \b(jest|vitest)\b.*\ (-u|--update)(\ |$)"
    );
    let formats =
        regex!(r"\b((dprint|cargo|go|deno) fmt|ruff format|black)(\s|$)").is_match(command);
    if command.contains("no test specified") {
        Some("it runs no test")
    } else if (watches.is_match(command) || watches_by_default) && !told_not_to {
        Some("it keeps running")
    } else if fixes.is_match(command) || (formats && !command.contains("--check")) {
        Some("it changes files")
    } else {
        None
    }
}
