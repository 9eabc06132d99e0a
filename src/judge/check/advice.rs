//! Says what kept caf from running the tests, and which line of `caf.yaml` mends it. Pure.

use super::cause::{Cause, cause};
use super::rules::Rules;
use crate::judge::guess::Lack;
use crate::judge::languages::runners_for;
use crate::judge::{CommandRun, CriterionStatus, Explanation, Findings, Obstacle, Purpose};
use crate::sys::config::{CONFIG_FILE, Config};

/// Also adds the line of output that names the cause to the verdict's reason.
pub fn advice(
    findings: &mut Findings,
    base_name: &str,
    rules: &Rules,
    lacks: &[Lack],
    has_own_file: bool,
) -> Option<String> {
    let config = &rules.config;
    let lacks = Vec::from_iter(lacks.iter().map(Lack::to_string)).join(" ");
    let edit = match findings.obstacle {
        Some(Obstacle::Sandbox) => "If the tests should have what caf's sandbox denied them, allow it as the verdict says.".into(),
        Some(Obstacle::SetUp | Obstacle::Install) => {
            let failed = stopped(findings).cloned();
            let (cause, line) = cause(failed.as_ref().map_or("", |run| &run.output));
            findings.reason.extend(line.filter(|line| !findings.reason.contains(line)).map(|line| format!(" ({line})")));
            let is_of_machine = matches!(cause, None | Some(Cause::Program(_) | Cause::Compiler));
            if !lacks.is_empty() && is_of_machine {
                return Some(lacks);
            }
            remedy(cause, failed.as_ref(), config)
        }
        Some(Obstacle::Runner) => for_runner(findings),
        Some(Obstacle::Check) => "Put a command that runs all your tests under `checks` in caf.yaml.".into(),
        None if let Some((cause, run)) = lack_of_both_sides(findings).filter(|_| rules.guess.is_some() && lacks.is_empty()) => {
            format!("Some tests fail on both sides. {}", remedy(Some(cause), Some(run), config))
        }
        _ if rules.guess.is_some() && config.checks.is_empty() && findings.first_path.is_some() => {
            "caf found no command that runs all your tests. Put it in caf.yaml, as in `checks: [make test]`.".into()
        }
        _ => return Some(lacks).filter(|lacks| !lacks.is_empty() && findings.checks().any(|run| run.failed)),
    };
    if rules.guess.is_some() && has_own_file {
        return Some(format!(
            "Your {CONFIG_FILE} is not on {base_name} yet, so pass `--config {CONFIG_FILE}`."
        ));
    }
    let start = if rules.guess.is_some() {
        " `caf init` writes a first one."
    } else {
        ""
    };
    Some(format!(
        "{edit}{start} Until it is on {base_name}, pass `--config {CONFIG_FILE}`."
    ))
}

fn lack_of_both_sides(findings: &Findings) -> Option<(Cause, &CommandRun)> {
    let mut failed = findings
        .checks()
        .filter(|run| run.explanation == Some(Explanation::FailsOnBase));
    failed.find_map(|run| Some((cause(&run.output).0?, run)))
}

fn stopped(findings: &Findings) -> Option<&CommandRun> {
    let with_output = || {
        findings
            .commands
            .iter()
            .filter(|run| !run.output.is_empty())
    };
    let first = with_output()
        .find(|run| run.failed && (run.purpose == Purpose::Setup || run.no_result.is_some()));
    let has_cause = |run: &&CommandRun| {
        (run.failed || run.purpose == Purpose::Proof) && cause(&run.output).0.is_some()
    };
    // A check that only found no test says less than the run that could not import them.
    let is_mute = |run: &CommandRun| run.purpose != Purpose::Setup && !has_cause(&run);
    let telling = with_output().find(has_cause);
    first
        .map(|run| telling.filter(|_| is_mute(run)).unwrap_or(run))
        .or(findings.failed_set_up_of_base.as_ref())
        .or(telling)
        .or_else(|| with_output().next_back())
}

fn remedy(cause: Option<Cause>, failed: Option<&CommandRun>, config: &Config) -> String {
    let command = failed.map_or("", |run| &run.command);
    let all = config.install_and_setup().join("\n");
    let add = |line: String, key: &str| format!("In caf.yaml, add `{line}` to `{key}`.");
    match cause {
        Some(Cause::StaleLock) => format!("The lock file is stale. Renew it, or in caf.yaml let `{command}` do without an exact one."),
        Some(Cause::Download) => "A package could not be downloaded. Check the network and the registry, or in caf.yaml name another registry under `env`.".into(),
        Some(Cause::Compiler) => "Install a C compiler, or in caf.yaml leave the package that needs one out of `install`.".into(),
        Some(Cause::PythonModule(name)) => {
            let installers = [("uv ", "uv pip"), ("poetry ", "poetry run pip"), (".venv", ".venv/bin/python -m pip")];
            let line = match installers.iter().find(|(sign, _)| all.contains(sign)) {
                Some((_, pip)) => format!("{pip} install {name}"),
                None => format!("python3 -m venv .venv && .venv/bin/python -m pip install pytest {name}"),
            };
            format!("Nothing installs the module `{name}`, whose package may have another name. {}", add(line, "install"))
        }
        Some(Cause::NodeModule(name)) => format!("Nothing installs `{name}`. {}", add(format!("npm install --no-save {name}"), "install")),
        Some(Cause::Unbuilt(path)) => format!("Nothing builds {path}. In caf.yaml, add the build to `setup`, as in `setup: [npm run build]`."),
        Some(Cause::Program(name)) => format!("Put `{name}` on PATH, or in caf.yaml add the command that installs it to `install`."),
        Some(Cause::Variable(name)) if failed.and_then(|run| run.output.rsplit_once("caf removed")).is_some_and(|(_, names)| names.contains(&name)) => {
            format!("caf keeps `{name}` from the tests, as a secret. In caf.yaml, `sandbox: {{passEnv: [{name}]}}` hands it over.")
        }
        Some(Cause::Variable(name)) => format!("The tests need a variable. In caf.yaml, add `env: {{{name}: VALUE}}`."),
        Some(Cause::Server(port)) => format!(
            "The tests need a server. In caf.yaml, start it under `services`, or allow yours with `sandbox: {{network: [\"localhost:{}\"]}}`.",
            port.as_deref().unwrap_or("PORT")
        ),
        Some(Cause::Folder(folder)) => {
            let line = format!("mkdir -p {}", folder.as_deref().unwrap_or("FOLDER"));
            format!("The tests need a folder that git does not have. {}", add(line, "install"))
        }
        None if failed.is_some_and(|run| run.purpose == Purpose::Setup) => format!("Correct or remove `{command}` in caf.yaml."),
        None => "Put all that a fresh clone needs before its tests under `install` and `setup` in caf.yaml.".into(),
    }
}

fn for_runner(findings: &Findings) -> String {
    let mut unrun = findings
        .tests
        .iter()
        .filter(|test| test.status == CriterionStatus::Unverified);
    let path = unrun.next().map_or("tests/a.sh", |test| &test.path);
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let kind = name.rsplit('.').next().unwrap_or_default();
    let program = match kind {
        "sh" | "bash" | "bats" => kind,
        _ if runners_for(path).any(|runner| runner.name().starts_with("node")) => "node",
        _ => "YOUR-RUNNER",
    };
    format!(
        "Have your test command or your build take in {path}, or tell caf how to run it in caf.yaml: `agents: {{validator: {{tests: [{{match: \"{folder}*.{kind}\", run: \"{program} {{file}}\"}}]}}}}`."
    )
}
