//! What can be said about proofs without running them.

use super::scenario::plan::{self, Plan, Planner, runner_for};
use super::scenario::{Criterion, Proof, Reason, TestRef, allowlist, located, test_rule};
use super::verdict::NO_PROOF;
use std::path::Path;

use crate::judge::change::is_named_like_test;
use crate::judge::languages::{self, TestFile, Tests};
use crate::sys::config::Config;
use crate::sys::files::read_text;
use crate::sys::git::Repo;
use crate::sys::sandbox::Environment;
use crate::sys::shell;
use crate::sys::text::has_words;

/// Whether a criterion's proof could run, judged before any code exists.
pub enum Readiness {
    Runnable,
    /// The judge would refuse it: not allowed, shell syntax, a path outside the repository, no runner.
    Refused(String),
    /// Manual, prose or no proof.
    NotAutomated(String),
}

/// As in a validation, the worst of a criterion's proofs decides.
pub fn readiness(config: &Config, root: &Path, criterion: &Criterion) -> Readiness {
    let worst = criterion
        .proofs
        .iter()
        .map(|proof| of_proof(config, root, proof))
        .min_by_key(|found| match found {
            Readiness::Refused(_) => 0,
            Readiness::NotAutomated(_) => 1,
            Readiness::Runnable => 2,
        });
    worst.unwrap_or_else(|| Readiness::NotAutomated(NO_PROOF.into()))
}

fn of_proof(config: &Config, root: &Path, proof: &Proof) -> Readiness {
    let judged = match proof {
        Proof::Test(None) => Ok(Readiness::Runnable),
        Proof::Test(Some(test)) => of_test(config, root, test),
        Proof::Command { line, .. } => match allowlist::allowed_commands(config) {
            Some(patterns) => allowlist::admit(&patterns, line, root).map(|_| Readiness::Runnable),
            None => Ok(Readiness::Runnable),
        },
        Proof::Manual(steps) => Ok(Readiness::NotAutomated(manual(steps))),
        Proof::Prose(text) => Ok(Readiness::NotAutomated(prose(text))),
    };
    judged.unwrap_or_else(Readiness::Refused)
}

fn of_test(config: &Config, root: &Path, test: &TestRef) -> Result<Readiness, String> {
    let path = test.checked_path()?;
    match plan::rule_for(config, &path) {
        Some(rule) => {
            test_rule::fill(&rule.run, &path, test.name.as_deref()).map(|_| Readiness::Runnable)
        }
        None => languages::of_file(&path)
            .filter(|language| !language.has_other_runner(&TestFile::open(root, &path, &|_| true)))
            .map(|_| Readiness::Runnable)
            .ok_or_else(|| Reason::NoRunner(path.clone()).to_string()),
    }
}

pub fn manual(steps: &str) -> String {
    if steps.is_empty() {
        "manual check".into()
    } else {
        format!("manual check: {steps}")
    }
}

pub fn prose(text: &str) -> String {
    format!("not a test or command that caf can run: {text}")
}

/// (criterion id, path) for each test file that the spec names and that is not among `files`, or in a submodule.
pub fn missing_test_files(files: &[String], criteria: &[Criterion]) -> Vec<(String, String)> {
    let mut missing = Vec::new();
    for criterion in criteria {
        for proof in &criterion.proofs {
            let Proof::Test(Some(test)) = proof else {
                continue;
            };
            let Ok(path) = test.checked_path() else {
                continue;
            };
            let named = Path::new(&path);
            if !files.iter().map(Path::new).any(|file| {
                file.ends_with(named) || file.starts_with(named) || named.starts_with(file)
            }) {
                missing.push((criterion.id.clone(), path));
            }
        }
    }
    missing
}

fn in_work_tree(repo: &Repo, test: &TestRef) -> Result<TestRef, String> {
    let test = located(test, repo.root(), || {
        repo.work_tree.project_files().unwrap_or_default()
    })?;
    Ok(TestRef {
        path: test.checked_path()?,
        ..test
    })
}

/// Whether the proof could run in the work tree as it is now, for a person.
pub fn preview(config: &Config, repo: &Repo, environment: &Environment, proof: &Proof) -> String {
    let planner = Planner {
        config,
        root: repo.root(),
        environment,
    };
    let planned = match (of_proof(config, repo.root(), proof), proof) {
        (Readiness::Refused(why), _) => Err(Reason::Refused(why)),
        (_, Proof::Manual(_)) => return "not run: it is left to a person".into(),
        (_, Proof::Prose(_)) => return "not run: it names no test or command".into(),
        (_, Proof::Test(None)) => {
            return "cannot run yet: the implementer's report must name the test".into();
        }
        (Readiness::NotAutomated(why), _) => Err(Reason::Refused(why)),
        (Readiness::Runnable, Proof::Test(Some(test))) => in_work_tree(repo, test)
            .map_err(Reason::Refused)
            .and_then(|test| planner.tests(&[test], &[])),
        (Readiness::Runnable, Proof::Command { line, .. }) => {
            planner.command(line).map_err(Reason::Refused)
        }
    };
    match planned {
        Ok(plan) => match unwritten_test(repo, proof).or_else(|| obstacle(&planner, &plan)) {
            Some(why) => format!("cannot run yet: {why}"),
            None => can_run(&plan),
        },
        Err(Reason::MissingFile(path)) => {
            let runner = match plan::rule_for(config, &path) {
                Some(rule) => format!("`{}`", rule.run),
                None => {
                    // The file's own text may yet choose another.
                    let file = TestFile::open(repo.root(), &path, &|_| true);
                    runner_for(&file)
                        .map_or("its project's runner", |(runner, _)| runner.name())
                        .to_owned()
                }
            };
            format!("cannot run yet: `{path}` does not exist; {runner} will run it")
        }
        Err(why) => format!("cannot run: {why}"),
    }
}

/// A title may be made at run time, so only a function's name is looked for.
fn unwritten_test(repo: &Repo, proof: &Proof) -> Option<String> {
    let Proof::Test(Some(test)) = proof else {
        return None;
    };
    let test = in_work_tree(repo, test).ok()?;
    let title = test.titles().pop()?;
    let name = languages::function_name(&title);
    let is_function = languages::dialect(&test.path).tests_are_functions && !name.contains(' ');
    (is_function && !has_words(&read_text(&repo.store.file(&test.path)), name))
        .then(|| format!("`{}` does not mention `{name}`", test.path))
}

/// The command by which caf will run the proof, whose test file need not exist yet. `root` is a lab that has been set up.
pub fn command_for(
    config: &Config,
    repo: &Repo,
    root: &Path,
    environment: &Environment,
    proof: &Proof,
) -> Option<String> {
    let planner = Planner {
        config,
        root,
        environment,
    };
    let test = match proof {
        Proof::Command { line, .. } => return planner.command(line).ok().map(|plan| plan.line),
        Proof::Test(Some(test)) => in_work_tree(repo, test).ok()?,
        _ => return None,
    };
    let (path, name) = (test.checked_path().ok()?, test.name.as_deref());
    if let Some(rule) = plan::rule_for(config, &path) {
        return planner
            .chain(test_rule::fill(&rule.run, &path, name).ok()?)
            .ok()
            .map(|plan| plan.line);
    }
    let installed = |program: &str| environment.find_program(program, root).is_some();
    let mut file = TestFile::open(root, &path, &installed);
    // A file's text can choose its runner, and a new one is likely to be like the others.
    if file.source.is_empty() {
        let is_alike = |other: &&String| {
            is_named_like_test(other) && Path::new(other).extension() == file.path.extension()
        };
        let others = repo.work_tree.project_files().unwrap_or_default();
        let nearest = others
            .iter()
            .filter(is_alike)
            .max_by_key(|other| Path::new(other).parent() == file.path.parent());
        file.source = nearest.map(|other| file.read(other)).unwrap_or_default();
    }
    let (runner, call) = runner_for(&file)?;
    Some(
        planner
            .by_runner(
                runner,
                call,
                &[TestRef {
                    path: path.clone(),
                    name: test.name.clone(),
                }],
                &[],
            )
            .line,
    )
}

fn obstacle(planner: &Planner, plan: &Plan) -> Option<String> {
    // A plain line that goes to the shell still names its programs.
    let unwrapped = shell::split_chain(&plan.line)
        .ok()
        .and_then(|links| planner.chain(links).ok());
    unwrapped
        .iter()
        .chain([plan])
        .flat_map(|plan| &plan.links)
        .find_map(|link| {
            let no_script = if let Tests::MissingScript(why) = &link.tests {
                Some(why.clone())
            } else {
                None
            };
            plan::obstacle(&link.call, planner.root, planner.environment).or(no_script)
        })
}

fn can_run(plan: &Plan) -> String {
    let runners = plan.links.iter().flat_map(|link| link.tests.runners());
    let remarks: Vec<_> = runners
        .map(|runner| runner.name())
        .chain(plan.remark)
        .collect();
    let remarks = if remarks.is_empty() {
        String::new()
    } else {
        format!(" ({})", remarks.join(", "))
    };
    format!("can run: `{}`{remarks}", plan.line)
}
