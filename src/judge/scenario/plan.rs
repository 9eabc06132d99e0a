//! Turns a scenario into the programs to start in a given checkout. Runs nothing.

use std::path::{Component, Path, PathBuf};

use super::job::{Job, Scenario};
use super::proof::TestRef;
use super::reason::Reason;
use super::{allowlist, test_rule};
use crate::judge::change::may_be_test;
use crate::judge::languages::starts::Narrowing;
use crate::judge::languages::{self, Invocation, TestFile, Tests};
use crate::judge::languages::{Only, Runner, Selection, TestId};
use crate::sys::config::{Config, TestRule};
use crate::sys::files::paths::resolve;
use crate::sys::files::read_text;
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
    /// Whether caf is to hear from the runners that it starts.
    pub listens: bool,
    pub only: Vec<Narrowing>,
    pub verbatim: bool,
    /// The runner may stop once so many tests have failed.
    pub most_failures: Option<usize>,
    /// It starts a runner without the build that the project does first.
    pub skips_build: bool,
}

impl Plan {
    pub fn new(line: String, links: Vec<Link>) -> Self {
        Self {
            line,
            links,
            remark: None,
            listens: true,
            only: Vec::new(),
            verbatim: false,
            most_failures: None,
            skips_build: false,
        }
    }

    /// Whether it starts runners, and nothing else.
    pub fn is_direct(&self) -> bool {
        self.links
            .iter()
            .all(|link| matches!(link.tests, Tests::Direct(_)))
    }

    /// For a plan of tests: whether a `tests` rule has made it.
    pub fn is_by_rule(&self) -> bool {
        !self.links.iter().any(|link| link.is_cafs_own)
    }

    /// Whether it is known to run tests, unlike a linter or a script that caf cannot read.
    pub fn runs_tests(&self) -> bool {
        self.links.iter().any(|link| {
            !matches!(
                link.tests,
                Tests::None
                    | Tests::MissingScript(_)
                    | Tests::Workspace {
                        named_like_tests: false,
                        ..
                    }
            )
        })
    }

    /// For a command that is to run just as it is.
    pub fn unheard(self) -> Self {
        Self {
            listens: false,
            ..self
        }
    }

    /// What the project's own command is cut down to, for the end of a line of progress.
    pub fn selection(&self) -> String {
        let selections = || {
            self.only
                .iter()
                .filter(|one| one.start.is_some())
                .map(|one| &one.selection)
        };
        let mut files = selections()
            .map(|selection| selection.files.len())
            .sum::<usize>();
        let mut tests = 0;
        for test in selections().flat_map(|selection| &selection.tests) {
            *(if test.titles.is_empty() {
                &mut files
            } else {
                &mut tests
            }) += 1;
        }
        match (tests, files) {
            (0, 0) => String::new(),
            (0, 1) => " (1 file)".into(),
            (0, files) => format!(" ({files} files)"),
            (1, _) => " (1 test)".into(),
            (tests, _) => format!(" ({tests} tests)"),
        }
    }

    /// The JUnit files by which a `tests` rule counts. A run that did not read them cannot stand in for this plan.
    pub fn reports(&self) -> Vec<Option<PathBuf>> {
        let report = |link: &Link| {
            if let Tests::Junit(path) = &link.tests {
                Some(path.clone())
            } else {
                None
            }
        };
        self.links.iter().filter_map(report).collect()
    }
}

pub struct Link {
    pub call: Invocation,
    pub tests: Tests,
    /// It is a proof that runs only some of the project's tests.
    pub is_part: bool,
    /// caf has put it together, and not a person.
    pub is_cafs_own: bool,
    /// The one file whose tests it runs, for a runner that names another or none.
    pub only_file: Option<String>,
}

impl Link {
    pub fn new(argv: Vec<String>, dir: &Path, tests: Tests) -> Self {
        Self {
            call: Invocation::new(argv, dir),
            tests,
            is_part: false,
            is_cafs_own: false,
            only_file: None,
        }
    }
}

/// How a test file is run if no check runs it.
enum Call<'a> {
    Rule(&'a TestRule),
    Runner(&'static dyn Runner, Invocation),
}

pub struct Planner<'a> {
    pub config: &'a Config,
    pub root: &'a Path,
    pub environment: &'a Environment,
}

impl Planner<'_> {
    pub fn plan(&self, scenario: &Scenario) -> Result<Plan, Reason> {
        let plan = match &scenario.job {
            Job::Check(line) => Plan {
                only: scenario.only.clone(),
                ..self.shell(line)
            },
            Job::Command(line) => Plan {
                only: scenario.only.clone(),
                ..self.command(line).map_err(Reason::Refused)?
            },
            Job::Tests(tests) => self.tests(tests, &scenario.only)?,
        };
        Ok(Plan {
            verbatim: scenario.verbatim,
            ..plan
        })
    }

    /// A command of the spec.
    pub fn command(&self, line: &str) -> Result<Plan, String> {
        let mut plan = match allowlist::allowed_commands(self.config) {
            Some(patterns) => self.chain(allowlist::admit(&patterns, line, self.root)?)?,
            None => self.shell(line),
        };
        let names_test = |word: &str| {
            word.split("::")
                .next()
                .is_some_and(|path| is_source(path) && may_be_test(path))
        };
        for link in &mut plan.links {
            link.is_part = link
                .call
                .argv
                .iter()
                .flat_map(|word| word.split(' '))
                .any(names_test);
        }
        Ok(plan)
    }

    /// A command that may use shell syntax.
    pub fn shell(&self, line: &str) -> Plan {
        let plain = shell::split_chain(line)
            .ok()
            .and_then(|links| self.chain(links).ok());
        let startable = |link: &Link| {
            self.environment
                .find_program(&link.call.argv[0], &self.root.join(&link.call.dir))
                .is_some()
        };
        let calls_runner = |link: &Link| matches!(link.tests, Tests::Direct(_));
        match plain {
            // Without the shell in between, the runner can be asked for its report.
            Some(plan)
                if plan.links.iter().any(calls_runner) && plan.links.iter().all(startable) =>
            {
                plan
            }
            _ => {
                let tests = languages::behind_line(line, self.root);
                let link = Link::new(shell::owned(&["sh", "-c", line]), Path::new(""), tests);
                Plan::new(
                    plain.map_or_else(|| line.trim().into(), |plan| plan.line),
                    vec![link],
                )
            }
        }
    }

    /// Why the file is not there to be run.
    pub fn refusal(&self, test: &TestRef) -> Option<Reason> {
        let path = match test.checked_path() {
            Ok(path) => path,
            Err(why) => return Some(Reason::Refused(why)),
        };
        let real = resolve(&self.root.join(&path)).path;
        if !real.starts_with(resolve(self.root).path) {
            return Some(Reason::Refused(format!(
                "not allowed: the test path `{path}` is a link that leaves the repository"
            )));
        }
        (!real.exists()).then_some(Reason::MissingFile(path))
    }

    fn call(&self, test: &TestRef) -> Result<Call<'_>, Reason> {
        self.refusal(test).map_or(Ok(()), Err)?;
        if let Some(rule) = rule_for(self.config, &test.path) {
            return Ok(Call::Rule(rule));
        }
        let installed = |program: &str| self.environment.find_program(program, self.root).is_some();
        let file = TestFile::open(self.root, &test.path, &installed);
        let call = runner_for(&file).filter(|_| self.root.join(&test.path).is_file());
        call.map(|(runner, call)| Call::Runner(runner, call))
            .ok_or_else(|| Reason::NoRunner(test.path.clone()))
    }

    /// `tests` in groups of which each is one call. One that cannot run is a group of its own.
    pub fn calls(&self, tests: &[TestRef]) -> Vec<Vec<TestRef>> {
        let mut groups: Vec<(Option<Invocation>, Vec<TestRef>)> = Vec::new();
        for test in tests {
            let call = if let Ok(Call::Runner(_, call)) = self.call(test) {
                Some(call)
            } else {
                None
            };
            match call
                .as_ref()
                .and_then(|_| groups.iter_mut().find(|(other, _)| *other == call))
            {
                Some((_, group)) => group.push(test.clone()),
                None => groups.push((call, vec![test.clone()])),
            }
        }
        groups.into_iter().map(|(_, group)| group).collect()
    }

    /// For one of the groups of [`Self::calls`].
    pub fn tests(&self, tests: &[TestRef], only: &[Narrowing]) -> Result<Plan, Reason> {
        match self.call(&tests[0])? {
            Call::Rule(rule) => Ok(Plan {
                only: only.to_vec(),
                ..self.by_rule(rule, &tests[0]).map_err(Reason::Refused)?
            }),
            Call::Runner(runner, call) => Ok(self.by_runner(runner, call, tests, only)),
        }
    }

    pub fn by_runner(
        &self,
        runner: &'static dyn Runner,
        mut call: Invocation,
        tests: &[TestRef],
        only: &[Narrowing],
    ) -> Plan {
        let mut selection = Selection {
            files: tests.iter().map(|test| test.path.clone()).collect(),
            ..Selection::default()
        };
        selection.tests.extend(
            only.iter()
                .flat_map(|narrowing| narrowing.selection.tests.clone()),
        );
        if selection.tests.is_empty() && tests.iter().any(|test| test.name.is_some()) {
            let ids = tests.iter().map(|test| TestId {
                file: Some(test.path.clone()),
                suite: None,
                titles: test.titles(),
            });
            selection.tests.extend(ids);
        }
        let args = call.argv.split_off(
            languages::runner_of(&call.argv).map_or(call.argv.len(), |(_, start)| start),
        );
        call.argv.extend(runner.narrowed(
            &args,
            &Only {
                selection: &selection,
                root: self.root,
                dir: &call.dir,
            },
        ));
        let is_one_file = selection.files.len() == 1 && runner.habits().runs_only_given_files;
        let only_file = is_one_file.then(|| tests[0].path.clone());
        let line = typed(&call.dir, &call.argv);
        let link = Link {
            call,
            tests: Tests::Direct(runner),
            is_part: true,
            is_cafs_own: true,
            only_file,
        };
        let file = TestFile::open(self.root, &tests[0].path, &|_| true);
        let builds = languages::of_file(&tests[0].path)
            .is_some_and(|language| language.builds_before_tests(&file));
        Plan {
            skips_build: builds && self.config.setup.is_empty(),
            only: vec![Narrowing {
                start: None,
                selection,
            }],
            ..Plan::new(line, vec![link])
        }
    }

    fn by_rule(&self, rule: &TestRule, TestRef { path, name }: &TestRef) -> Result<Plan, String> {
        let mut plan = self.chain(test_rule::fill(&rule.run, path, name.as_deref())?)?;
        if let Some(name) = name.as_ref().filter(|_| !rule.run.contains("{name}")) {
            let function = name
                .rsplit("::")
                .next()
                .and_then(|last| last.split('[').next())
                .unwrap_or(name);
            if !read_text(&self.root.join(path)).contains(function) {
                return Err(format!("no test ran: `{path}` has no test `{name}`"));
            }
            plan.remark = Some("the `tests` rule runs the whole file");
        }
        for link in &mut plan.links {
            link.is_part = true;
            link.only_file = Some(path.clone());
        }
        let writes_report = |link: &Link| {
            link.call
                .argv
                .iter()
                .any(|word| word.contains(test_rule::REPORT_SLOT))
        };
        let last = plan.links.len() - 1;
        if let Some(link) = plan.links.iter_mut().find(|link| writes_report(link)) {
            link.tests = Tests::Junit(None);
        } else if let Some(report) = &rule.junit {
            plan.links[last].tests = Tests::Junit(Some(report.into()));
        } else if plan
            .links
            .iter()
            .all(|link| matches!(link.tests, Tests::None))
        {
            plan.links[last].tests = Tests::Unknown;
        }
        Ok(plan)
    }

    pub fn chain(&self, commands: Vec<Vec<String>>) -> Result<Plan, String> {
        let line = commands
            .iter()
            .map(|argv| typed(Path::new(""), argv))
            .collect::<Vec<_>>()
            .join(" && ");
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
        if links.is_empty() {
            Err(format!("`{line}` runs nothing"))
        } else {
            Ok(Plan::new(line, links))
        }
    }
}

pub fn rule_for<'a>(config: &'a Config, path: &str) -> Option<&'a TestRule> {
    config
        .agents
        .validator
        .tests
        .iter()
        .find(|rule| rule.pattern.matches(path))
}

pub fn runner_for(file: &TestFile) -> Option<(&'static dyn Runner, Invocation)> {
    languages::runners_for(&file.path.to_string_lossy())
        .find_map(|runner| Some((runner, runner.invocation(file)?)))
}

/// Why the program cannot be started in the checkout at `root`.
pub fn obstacle(call: &Invocation, root: &Path, environment: &Environment) -> Option<String> {
    let (dir, program) = (root.join(&call.dir), &call.argv[0]);
    if !dir.is_dir() {
        return Some(format!("there is no folder `{}`", call.dir.display()));
    }
    let problem = if program.contains('/') {
        "is missing or not executable"
    } else {
        "is not installed"
    };
    environment
        .find_program(program, &dir)
        .is_none()
        .then(|| format!("`{program}` {problem}"))
}

/// One program as a person would start it from the root.
pub fn typed(dir: &Path, argv: &[String]) -> String {
    let argv: Vec<_> = argv
        .iter()
        .map(|word| word.replace(test_rule::REPORT_SLOT, "{junit}"))
        .collect();
    match dir.to_string_lossy().as_ref() {
        "" => shell::join(&argv),
        dir => format!(
            "{} && {}",
            shell::join(&shell::owned(&["cd", dir])),
            shell::join(&argv)
        ),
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
