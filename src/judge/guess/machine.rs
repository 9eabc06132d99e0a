//! Which of the machine's toolchains a project gets, and what it needs that the machine lacks.

use std::path::PathBuf;

use anyhow::Result;

use super::learn::ci_jobs;
use super::range::{Version, holds, shown, version};
use super::tree::with_folder;
use crate::judge::languages::{
    Folder, LANGUAGES, Runtime, VERSION_LISTS, listed, may_be_a_project,
};
use crate::sys::config::Config;
use crate::sys::git::{Oid, Repo};
use crate::sys::process::{tool, variable, variables};
use crate::sys::sandbox::found_at;
use crate::sys::shell;

/// Beside those of the languages.
const PROGRAMS: [(&str, &str); 5] = [
    ("make", "make"),
    ("just", "just"),
    ("postgres", "PostgreSQL's server, with its programs on PATH"),
    ("redis-server", "Redis"),
    ("cc", "a C compiler, such as gcc"),
];

#[derive(Clone, Default)]
pub struct Machine {
    /// The folders that go first on PATH, each with a line that says why.
    chosen: Vec<(PathBuf, String)>,
    pub lacks: Vec<Lack>,
}

/// It reads as two sentences: what is missing, and how to get it.
#[derive(Clone)]
pub struct Lack {
    fact: String,
    remedy: String,
}

impl std::fmt::Display for Lack {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {}", self.fact, self.remedy)
    }
}

/// What a project's files say of a toolchain's version.
#[derive(Default)]
struct Wish {
    /// The one that it is developed with, and the file that says so.
    pinned: Option<(Version, String)>,
    /// The same for the range that it works with.
    range: Option<(String, String)>,
    in_ci: Vec<Version>,
}

impl Machine {
    /// With no `commit`, for the work tree.
    pub fn for_change(repo: &Repo, commit: Option<Oid>, config: &Config) -> Result<Self> {
        let has_commands = !config.checks.is_empty() || !config.install_and_setup().is_empty();
        // With a PATH of its own, the configuration has chosen the programs.
        if !has_commands || config.env.contains_key("PATH") {
            return Ok(Self::default());
        }
        with_folder(repo, commit, |root| Self::for_project(root, config))
    }

    fn for_project(root: &Folder, config: &Config) -> Self {
        let mut machine = Self::default();
        let preparing = programs(config.install_and_setup().iter());
        let servers = config.services.iter().map(|service| &service.run);
        let used = [
            preparing.clone(),
            programs(config.checks.iter().chain(servers)),
        ]
        .concat();
        for language in LANGUAGES {
            let mut projects = root.holding(language.tools().manifests);
            projects.retain(|project| project.below(root).is_some_and(may_be_a_project));
            // With no install, the dependencies are those of the person's own toolchain.
            let runtime = language.facts().runtime.filter(|runtime| {
                runtime
                    .installers
                    .iter()
                    .any(|name| preparing.iter().any(|own| own == name))
            });
            let is_used = language
                .facts()
                .programs
                .iter()
                .any(|(name, _)| used.iter().any(|own| own == name));
            if let Some(runtime) = runtime {
                machine.choose(
                    &runtime,
                    &Wish::of(&runtime, root, projects.first().unwrap_or(root)),
                );
            }
            if is_used
                && projects
                    .iter()
                    .any(|project| language.needs_compiler(project))
            {
                machine.require("cc");
            }
        }
        for program in used {
            machine.require(&program);
        }
        machine
    }

    /// The value of PATH, if it is not the person's own.
    pub fn search_path(&self) -> Option<String> {
        let folders = self
            .chosen
            .iter()
            .map(|(folder, _)| folder.display().to_string());
        (!self.chosen.is_empty()).then(|| Vec::from_iter(folders.chain(variable("PATH"))).join(":"))
    }

    /// A line for each toolchain that it has chosen, and for each thing that it lacks.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let lacks = self.lacks.iter().map(Lack::to_string);
        self.chosen.iter().map(|(_, why)| why.clone()).chain(lacks)
    }

    /// Another program may be one that the install makes.
    fn require(&mut self, program: &str) {
        let is_there = || {
            which::which(program).is_ok()
                || self
                    .chosen
                    .iter()
                    .any(|(folder, _)| folder.join(program).exists())
        };
        let mut known = listed(|facts| facts.programs).chain(PROGRAMS);
        let fact = format!("This project needs `{program}`, which is not on PATH.");
        if let Some((_, what)) = known.find(|(name, _)| *name == program && !is_there())
            && self.lacks.iter().all(|lack| lack.fact != fact)
        {
            let remedy = format!("Install {what}.");
            self.lacks.push(Lack { fact, remedy });
        }
    }

    fn choose(&mut self, runtime: &Runtime, wish: &Wish) {
        if wish.pinned.is_none() && wish.range.is_none() && wish.in_ci.is_empty() {
            return;
        }
        let present = on_path(runtime.program);
        let others = installed(runtime);
        let title = runtime.title;
        let best = others.iter().max_by_key(|(own, _)| (wish.rank(own), own));
        let mut used = present.clone();
        if let Some((own, folder)) = best.filter(|(own, _)| {
            Some(wish.rank(own)) > present.as_ref().map(|present| wish.rank(present))
        }) {
            let why = format!(
                "caf uses {title} {} from {}, as the project asks.",
                shown(own),
                folder.display()
            );
            self.chosen.push((folder.clone(), why));
            used = Some(own.clone());
        }
        let Some(used) = used else { return };
        let (asked, file) = match (&wish.range, &wish.pinned) {
            (Some((range, file)), _) if !holds(range, &used) => (range.clone(), file),
            (_, Some((pinned, file))) if !used.starts_with(pinned) => (shown(pinned), file),
            _ => return,
        };
        let named = wish
            .pinned
            .iter()
            .map(|(pinned, _)| pinned)
            .chain(wish.in_ci.iter().max());
        let mut example = named
            .cloned()
            .chain(version(&asked))
            .next()
            .unwrap_or_default();
        example.truncate(runtime.precision);
        self.lacks.push(Lack {
            fact: format!(
                "{file} asks for {title} {asked}, and this machine has {}.",
                shown(&used)
            ),
            remedy: format!(
                "Install it, as with `{} {}`.",
                runtime.installed_with,
                shown(&example)
            ),
        });
    }
}

impl Wish {
    fn of(runtime: &Runtime, root: &Folder, project: &Folder) -> Self {
        let cut = |mut version: Version| {
            version.truncate(runtime.precision);
            version
        };
        let in_ci = ci_jobs(root).into_iter().flat_map(|job| job.versions);
        let in_ci = in_ci
            .filter(|(name, _)| runtime.names.contains(&&**name))
            .map(|(_, text)| text);
        let pinned = [project, root]
            .into_iter()
            .find_map(|folder| pinned_in(runtime, folder));
        Self {
            pinned: pinned.map(|(version, file)| (cut(version), file)),
            range: (runtime.range)(project),
            in_ci: in_ci
                .filter_map(|text| plain_version(&text))
                .map(cut)
                .collect(),
        }
    }

    /// The higher, the better it fits.
    fn rank(&self, own: &[u32]) -> [bool; 3] {
        [
            self.range
                .as_ref()
                .is_none_or(|(range, _)| holds(range, own)),
            self.pinned
                .as_ref()
                .is_some_and(|(pinned, _)| own.starts_with(pinned)),
            self.in_ci.iter().any(|tested| own.starts_with(tested)),
        ]
    }
}

/// `None` for a name such as `lts/*` or `pypy3.9`.
fn plain_version(text: &str) -> Option<Version> {
    version(regex!(r"^v?\d[\d.x]*$").find(text.trim())?.as_str())
}

fn pinned_in(runtime: &Runtime, folder: &Folder) -> Option<(Version, String)> {
    let own = runtime.version_files.iter().find_map(|name| {
        Some((
            folder.read(name).lines().find_map(plain_version)?,
            folder.path(name),
        ))
    });
    own.or_else(|| {
        VERSION_LISTS.iter().find_map(|name| {
            let text = folder.read(name);
            let mut entries = regex!(r#"(?m)^(\w+)[ \t=]+["']?([\w.]+)"#).captures_iter(&text);
            let entry = entries.find(|entry| runtime.names.contains(&&entry[1]))?;
            Some((plain_version(&entry[2])?, folder.path(name)))
        })
    })
}

fn programs<'l>(lines: impl Iterator<Item = &'l String>) -> Vec<String> {
    lines
        .flat_map(|line| shell::simple_commands(line))
        .map(|mut argv| argv.swap_remove(0))
        .collect()
}

/// It is asked outside any project, where a version manager would read that project's settings.
fn on_path(program: &str) -> Option<Version> {
    let output = tool::output(
        tool::command(program).arg("--version").current_dir("/"),
        &[],
    )
    .ok()?;
    version(&String::from_utf8_lossy(&output.stdout))
}

/// Each that a version manager has, with its folder of programs.
fn installed(runtime: &Runtime) -> Vec<(Version, PathBuf)> {
    let of_any = runtime.names.iter().flat_map(|name| {
        [
            "$MISE_DATA_DIR",
            "$XDG_DATA_HOME/mise",
            "$ASDF_DATA_DIR",
            "~/.asdf",
        ]
        .map(|home| format!("{home}/installs/{name}/*"))
    });
    let places = runtime.places.iter().map(ToString::to_string).chain(of_any);
    let variables = variables();
    let with_version = |home: PathBuf| {
        let name = home.file_name()?.to_str()?;
        let own = regex!(r"^(v|cpython-)?\d+\.\d+\.\d+(-[\w-]+)?$").find(name)?;
        Some((version(own.as_str())?, home.join("bin")))
    };
    let mut all = Vec::from_iter(
        places
            .flat_map(|place| found_at(&place, &variables))
            .filter_map(with_version),
    );
    all.retain(|(_, folder)| folder.join(runtime.program).exists());
    all
}
