//! Turns a proof into the programs to start in a given checkout. Runs nothing.

use std::path::{Component, Path, PathBuf};

use super::proof::{Runnable, TestRef};
use super::{allowlist, test_rule};
use crate::judge::change::is_test_material;
use crate::judge::languages::{self, Invocation, TestFile, Tests};
use crate::sys::config::{Config, TestRule};
use crate::sys::files::paths::resolve;
use crate::sys::sandbox::Environment;
use crate::sys::shell;
use crate::sys::tools::is_source;

/// An `&&` chain.
pub struct Plan {
    /// As a person would type it at the root. Plans with the same line are the same command.
    pub line: String,
    pub links: Vec<Link>,
    /// Something that a reader of the result should know.
    pub remark: Option<&'static str>,
}

impl Plan {
    /// The JUnit files by which a `tests` rule counts. A run that did not read them cannot stand in for this plan.
    pub fn reports(&self) -> Vec<Option<PathBuf>> {
        let report = |link: &Link| if let Tests::Junit(path) = &link.tests { Some(path.clone()) } else { None };
        self.links.iter().filter_map(report).collect()
    }
}

pub struct Link {
    pub call: Invocation,
    pub tests: Tests,
    /// It is a proof that runs only some of the project's tests.
    pub is_part: bool,
}

impl Link {
    pub fn new(argv: Vec<String>, dir: &Path, tests: Tests) -> Self {
        Self { call: Invocation::new(argv, dir), tests, is_part: false }
    }
}

/// Why a proof gets no process.
pub enum Unplanned {
    /// The named test file is not there.
    Missing(String),
    Refused(String),
}

impl From<String> for Unplanned {
    fn from(reason: String) -> Self {
        Self::Refused(reason)
    }
}

pub struct Planner<'a> {
    pub config: &'a Config,
    pub root: &'a Path,
    pub environment: &'a Environment,
}

impl Planner<'_> {
    pub fn proof(&self, proof: &Runnable) -> Result<Plan, Unplanned> {
        match proof {
            Runnable::Test(test) => self.test(test),
            Runnable::Command(line) => self.command(line),
            Runnable::Among(test, all) => {
                self.among(test, all).ok_or_else(|| "it cannot run with the others".to_owned().into())
            }
        }
    }

    /// A command of the spec.
    pub fn command(&self, line: &str) -> Result<Plan, Unplanned> {
        let mut plan = match allowlist::allowed_commands(self.config) {
            Some(patterns) => self.chain(allowlist::admit(&patterns, line, self.root)?)?,
            None => self.shell(line),
        };
        let names_test =
            |word: &str| word.split("::").next().is_some_and(|path| is_source(path) && is_test_material(path));
        for link in &mut plan.links {
            link.is_part = link.call.argv.iter().flat_map(|word| word.split(' ')).any(names_test);
        }
        Ok(plan)
    }

    /// A command that may use shell syntax.
    pub fn shell(&self, line: &str) -> Plan {
        let plain = shell::split_chain(line).ok().and_then(|links| self.chain(links).ok());
        let startable =
            |link: &Link| self.environment.find_program(&link.call.argv[0], &self.root.join(&link.call.dir)).is_some();
        let calls_runner = |link: &Link| matches!(link.tests, Tests::Direct(_));
        match plain {
            // Without the shell in between, the runner can be asked for its report.
            Some(plan) if plan.links.iter().any(calls_runner) && plan.links.iter().all(startable) => plan,
            _ => {
                let tests = languages::behind_line(line, self.root);
                let link = Link::new(shell::owned(&["sh", "-c", line]), Path::new(""), tests);
                Plan {
                    line: plain.map_or_else(|| line.trim().into(), |plan| plan.line),
                    links: vec![link],
                    remark: None,
                }
            }
        }
    }

    pub fn test(&self, test: &TestRef) -> Result<Plan, Unplanned> {
        let path = test.checked_path()?;
        let real = resolve(&self.root.join(&path)).path;
        if !real.starts_with(resolve(self.root).path) {
            return Err(format!("not allowed: the test path `{path}` is a link that leaves the repository").into());
        }
        if !real.exists() {
            return Err(Unplanned::Missing(path));
        }
        let installed = |program: &str| self.environment.find_program(program, self.root).is_some();
        let file = TestFile::open(self.root, &path, test.name.as_deref(), &installed);
        if let Some(rule) = rule_for(self.config, &path) {
            let mut plan = self.by_rule(rule, &path, &file)?;
            plan.links.iter_mut().for_each(|link| link.is_part = true);
            return Ok(plan);
        }
        let mut runners = languages::runners_for(&path);
        let link = runners.find_map(|runner| {
            Some(Link { call: runner.invocation(&file)?, tests: Tests::Direct(runner), is_part: true })
        });
        let link = link.filter(|_| real.is_file()).ok_or_else(|| no_runner(&path))?;
        let mut line = typed(&link.call.dir, &link.call.argv);
        if let Some(listing) = &link.call.listing {
            line = format!("{line} {}", listing.describe());
        }
        Ok(Plan { line, links: vec![link], remark: None })
    }

    /// One call for those of `all` that share a runner and a process with `test`, of which only its own tests count.
    /// With none, it is the whole suite.
    pub fn among(&self, test: &TestRef, all: &[TestRef]) -> Option<Plan> {
        let split = |test: &TestRef| {
            let mut link = self.test(test).ok().filter(|_| test.name.is_none())?.links.pop()?;
            let Tests::Direct(runner) = link.tests else { return None };
            Some((link.call.argv.pop()?, link, runner.tells_files_apart()?))
        };
        let (own, mut link, is_in) = split(test)?;
        let is_alike = |other: &Link| (&other.call.argv, &other.call.dir) == (&link.call.argv, &link.call.dir);
        let files: Vec<_> =
            all.iter().filter_map(split).filter(|(_, other, _)| is_alike(other)).map(|(file, ..)| file).collect();
        if (files.len() < 2 && !all.is_empty()) || rule_for(self.config, &test.path).is_some() {
            return None;
        }
        link.call.argv.extend(files);
        let line = format!("{} ({own})", typed(&link.call.dir, &link.call.argv));
        link.call.wanted = Some(Box::new(move |result| is_in(result, &own)));
        let remark = match all {
            [] => "it fails alone, and passes in the whole suite",
            _ => "it fails alone, and passes in one call with the spec's other test files",
        };
        Some(Plan { line, links: vec![link], remark: Some(remark) })
    }

    fn by_rule(&self, rule: &TestRule, path: &str, file: &TestFile) -> Result<Plan, String> {
        let mut plan = self.chain(test_rule::fill(&rule.run, path, file.name)?)?;
        if let Some(name) = file.name.filter(|_| !rule.run.contains("{name}")) {
            let function = name.rsplit("::").next().and_then(|last| last.split('[').next()).unwrap_or(name);
            if !file.source.contains(function) {
                return Err(format!("no test ran: `{path}` has no test `{name}`"));
            }
            plan.remark = Some("the `tests` rule runs the whole file");
        }
        let writes_report = |link: &Link| link.call.argv.iter().any(|word| word.contains(test_rule::REPORT_SLOT));
        let last = plan.links.len() - 1;
        if let Some(link) = plan.links.iter_mut().find(|link| writes_report(link)) {
            link.tests = Tests::Junit(None);
        } else if let Some(report) = &rule.junit {
            plan.links[last].tests = Tests::Junit(Some(report.into()));
        } else if plan.links.iter().all(|link| matches!(link.tests, Tests::None)) {
            plan.links[last].tests = Tests::Unknown;
        }
        Ok(plan)
    }

    pub fn chain(&self, commands: Vec<Vec<String>>) -> Result<Plan, String> {
        let line = commands.iter().map(|argv| typed(Path::new(""), argv)).collect::<Vec<_>>().join(" && ");
        let mut dir = PathBuf::new();
        let mut links = Vec::new();
        for argv in commands {
            match argv.as_slice() {
                [cd, folder] if cd == "cd" => dir = enter(dir, folder)?,
                _ => {
                    let tests = languages::recognise(&argv, &self.root.join(&dir));
                    links.push(Link::new(argv, &dir, tests));
                }
            }
        }
        if links.is_empty() { Err(format!("`{line}` runs nothing")) } else { Ok(Plan { line, links, remark: None }) }
    }
}

pub fn rule_for<'a>(config: &'a Config, path: &str) -> Option<&'a TestRule> {
    config.agents.validator.tests.iter().find(|rule| rule.pattern.matches(path))
}

pub fn no_runner(path: &str) -> String {
    format!("caf knows no runner for `{path}`; add a rule under `agents.validator.tests`")
}

/// Why the program cannot be started in the checkout at `root`.
pub fn obstacle(call: &Invocation, root: &Path, environment: &Environment) -> Option<String> {
    let (dir, program) = (root.join(&call.dir), &call.argv[0]);
    if !dir.is_dir() {
        return Some(format!("there is no folder `{}`", call.dir.display()));
    }
    let problem = if program.contains('/') { "is missing or not executable" } else { "is not installed" };
    environment.find_program(program, &dir).is_none().then(|| format!("`{program}` {problem}"))
}

/// One program as a person would start it from the root.
pub fn typed(dir: &Path, argv: &[String]) -> String {
    let argv: Vec<_> = argv.iter().map(|word| word.replace(test_rule::REPORT_SLOT, "{junit}")).collect();
    match dir.to_string_lossy().as_ref() {
        "" => shell::join(&argv),
        dir => format!("{} && {}", shell::join(&shell::owned(&["cd", dir])), shell::join(&argv)),
    }
}

fn enter(mut dir: PathBuf, folder: &str) -> Result<PathBuf, String> {
    for part in Path::new(folder).components() {
        match part {
            Component::Normal(name) => dir.push(name),
            Component::CurDir => {}
            Component::ParentDir if dir.pop() => {}
            _ => return Err(format!("not allowed: `cd {folder}` leaves the repository")),
        }
    }
    Ok(dir)
}
