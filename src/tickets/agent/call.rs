//! Finds a role's agent, calls it, and says how it ended.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::command::Command;
use super::listener::Listener;
use super::programs::PROGRAMS;
use super::roles::Duties;
use super::runner::{AgentExit, Job, Program, Report, Runner};
use crate::sys::config::{AgentSettings, Config, Role};
use crate::sys::error::hinted;
use crate::sys::files::access::PrivateFolder;
use crate::sys::process::{Child, Ending, redact};
use crate::sys::progress::{Progress, plain};
use crate::sys::sandbox::{AgentNeeds, Confinement, Denial, Enclosure, Environment, Site, Work};
use crate::sys::text::shorten;
use crate::tickets::pipeline::{Key, Usage};

const LONGEST_CAUSE: usize = 400;
const VERSION_TIMEOUT: Duration = Duration::from_secs(30);
const MOST_DENIALS: usize = 5;
const OUTPUT_LINES: usize = 40;

/// A role's agent, found and ready to call.
pub struct Agent {
    role: Role,
    settings: AgentSettings,
    /// `None` for `runner: command`.
    program: Option<&'static Program>,
    /// The program's full path, and the arguments that `command` gives it.
    argv: Vec<String>,
}

pub struct Call<'a> {
    pub enclosure: &'a Enclosure,
    /// The lab's work tree.
    pub root: &'a Path,
    pub key: &'a Key,
    pub prompt: &'a str,
    /// What is left of `maxCostUsd`.
    pub budget_usd: Option<f64>,
    pub transcript: &'a Path,
    pub progress: &'a Progress,
    /// Set to what the agent reported, even if the call is interrupted.
    pub usage: &'a Cell<Usage>,
}

#[derive(Serialize, Deserialize)]
pub struct Called {
    pub exit: AgentExit,
    /// The useful end of its output, redacted.
    pub output: String,
}

pub struct Version {
    pub found: String,
    pub tested: &'static str,
}

fn install_hint(program: Option<&Program>) -> String {
    match program {
        Some(it) => format!("install {} with `{}`, or set `agents.runner` in caf.yaml", it.title, it.install()),
        None => {
            "set `agents.command` in caf.yaml to a program on PATH, or to an executable file of the repository".into()
        }
    }
}

impl Agent {
    /// Fails, with a hint, if the role's program is not installed, or not safe to start here. Starts nothing.
    pub fn find(config: &Config, role: Role, root: &Path) -> Result<Self> {
        let settings = config.agent(role);
        let known = PROGRAMS
            .iter()
            .find(|program| program.runner == settings.runner);
        let mut argv = settings
            .command
            .clone()
            .unwrap_or_else(|| known.iter().map(|it| it.name.into()).collect());
        let needs = AgentNeeds {
            runs_project: Duties::of(role).runs_project(),
            ..AgentNeeds::default()
        };
        let missing = |fact: String| hinted(fact, install_hint(known));
        let program = argv
            .first_mut()
            .ok_or_else(|| missing(format!("the {role} has no `command` to run")))?;
        let found = Environment::for_agent(config, &needs).find_program(program, root);
        let is_there = program.contains('/') && root.join(&program).is_file();
        let found = found.ok_or_else(|| match is_there {
            true => hinted(
                format!("the {role}'s program `{program}` is not executable"),
                format!("`chmod +x {program}`"),
            ),
            false => missing(format!("the {role}'s program `{program}` is not installed")),
        })?;
        *program = found.to_string_lossy().into_owned();
        let agent = Self {
            role,
            settings,
            program: known,
            argv,
        };
        agent.runner().check(root)?;
        Ok(agent)
    }

    /// For the history: `claude`, `claude (sonnet)`, `command`.
    pub fn name(&self) -> String {
        self.settings.name()
    }

    /// Asks the program, which calls no model for it. `None` for `runner: command`.
    pub fn version(&self, config: &Config, root: &Path) -> Result<Option<Version>> {
        let Some(program) = self.program else {
            return Ok(None);
        };
        let folder = PrivateFolder::new_in(&std::env::temp_dir(), "caf-")?;
        let home = folder.path().canonicalize()?;
        let site = Site {
            root: home.clone(),
            home,
            checkout: root.into(),
            main_checkout: root.into(),
            ..Site::default()
        };
        let needs = AgentNeeds {
            command: self.needs().command,
            ..AgentNeeds::default()
        };
        let confinement = &Confinement::new(config, &site, Work::Agent(needs))?.open(false)?;
        let (argv, timeout) = (
            [&self.argv[..], &["--version".into()]].concat(),
            VERSION_TIMEOUT,
        );
        let child = Child {
            argv,
            dir: &site.root,
            confinement,
            env: Vec::new(),
            stdin: &[],
            timeout,
            log: None,
        };
        let finished = child.run(&mut |_, _| {})?;
        // The last, since a warning with a version of its own may come first.
        let found = regex!(r"\d+\.\d+\.\d+[\w.+-]*")
            .find_iter(&finished.output)
            .last();
        let Some(found) = found.filter(|_| finished.ending == Ending::Exit(0)) else {
            let output = shorten(&plain(&redact(&finished.output)), 200);
            let fact = format!(
                "`{} --version` gave no version ({}): {output}",
                program.name, finished.ending
            );
            return Err(hinted(
                fact,
                format!("install {} with `{}`", program.title, program.install()),
            ));
        };
        Ok(Some(Version {
            found: found.as_str().into(),
            tested: program.tested,
        }))
    }

    /// Takes its program from `lab` if it is one of the repository's own files.
    pub fn move_to_lab(&mut self, checkout: &Path, lab: &Path) -> Result<()> {
        let own = Path::new(&self.argv[0])
            .strip_prefix(checkout)
            .map(|inside| lab.join(inside));
        if let Some(own) = own.ok().filter(|own| own.exists()) {
            self.argv[0] = own.to_string_lossy().into_owned();
        }
        self.runner().check(lab)
    }

    pub fn needs(&self) -> AgentNeeds {
        let command = self
            .argv
            .iter()
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
            .collect();
        AgentNeeds {
            command,
            runs_project: Duties::of(self.role).runs_project(),
            ..self.runner().needs()
        }
    }

    fn runner(&self) -> Box<dyn Runner> {
        self.program
            .map_or(Box::new(Command), |program| (program.new)())
    }

    pub fn call(&self, call: &Call) -> Result<Called> {
        let Call {
            enclosure,
            root,
            key,
            prompt,
            budget_usd,
            ..
        } = *call;
        let (role, model, runner) = (self.role, self.settings.model.as_deref(), self.runner());
        let (sandboxed, temp) = (enclosure.is_confined(), enclosure.temp_dir());
        let launch = runner.launch(&Job {
            role,
            root,
            key,
            prompt,
            model,
            budget_usd,
            sandboxed,
            temp,
        })?;
        let about_the_job = [
            ("CAF_ROLE", self.role.to_string()),
            ("CAF_TICKET", key.to_string()),
            (
                "CAF_TASK_DIR",
                root.join(key.dir()).to_string_lossy().into_owned(),
            ),
            ("CAF_HEADLESS", "1".to_owned()),
        ];
        let child = Child {
            argv: [self.argv.clone(), launch.arguments].concat(),
            dir: root,
            confinement: enclosure,
            env: launch
                .env
                .into_iter()
                .chain(about_the_job.map(|(name, value)| (name.to_owned(), value)))
                .collect(),
            stdin: launch.stdin.as_deref().unwrap_or(prompt).as_bytes(),
            timeout: self.settings.timeout,
            log: Some(call.transcript),
        };
        let (mut listener, enough) = (
            Listener::new(runner, self.program.is_some()),
            Cell::new(false),
        );
        let inside = format!("{}/", root.display());
        let between_lines = |_| {
            // At once, since caf may be killed before the agent ends.
            enclosure.return_renewed_logins();
            enough.get()
        };
        let finished = child.run_until(&between_lines, &mut |stream, line| {
            listener
                .read_line(stream, line)
                .iter()
                .for_each(|action| call.progress.action(&action.replace(&inside, "")));
            enough.set(listener.has_given_up());
        });
        let report = listener.report(
            finished
                .as_ref()
                .map_or(Ending::Signal(libc::SIGINT), |it| it.ending),
        );
        call.usage.set(report.usage);
        let finished = finished?;
        let exit = exit(self.role, finished.ending, &report);
        let mut output = useful_end(&listener.last_words().unwrap_or(finished.output));
        if exit != AgentExit::Finished {
            let denials = enclosure
                .findings()
                .1
                .into_iter()
                .filter(|denial| !matches!(denial, Denial::Ignored(_)));
            output.extend(
                denials
                    .take(MOST_DENIALS)
                    .map(|denial| format!("\n({})", redact(&denial.to_string()))),
            );
        }
        Ok(Called { exit, output })
    }
}

fn exit(role: Role, ending: Ending, report: &Report) -> AgentExit {
    let sentence = |what: String| {
        shorten(
            &plain(&redact(&format!("The {role} {what}"))),
            LONGEST_CAUSE,
        )
    };
    match (ending, &report.failure) {
        (_, Some(AgentExit::Unusable(cause))) => {
            AgentExit::Unusable(sentence(format!("cannot work: {cause}")))
        }
        // Stopped by caf, a program reports an error of its own, which is not the cause.
        (Ending::TimedOut(_), _) => AgentExit::Hung(sentence(ending.to_string())),
        (_, Some(AgentExit::Crashed(cause))) => {
            AgentExit::Crashed(sentence(format!("crashed: {cause}")))
        }
        (_, Some(failure)) => failure.clone(),
        (Ending::Exit(0), None) if report.broke_off => {
            AgentExit::Crashed(sentence("ended with no result".to_owned()))
        }
        (Ending::Exit(0), None) => AgentExit::Finished,
        (_, None) => AgentExit::Crashed(sentence(format!("crashed ({ending})"))),
    }
}

fn useful_end(output: &str) -> String {
    let mut lines: Vec<_> = output.trim_end().lines().rev().take(OUTPUT_LINES).collect();
    lines.reverse();
    let shown = |line: &str| {
        shorten(
            &redact(&anstream::adapter::strip_str(line).to_string()),
            LONGEST_CAUSE,
        )
    };
    lines.into_iter().map(shown).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::AgentExit::*;
    use super::*;

    #[test]
    fn an_agent_has_finished_only_if_its_exit_code_and_its_output_agree() {
        let hang = Ending::TimedOut(Duration::from_secs(60));
        let (crash, no_key) = (
            Some(Crashed("a\nbug".into())),
            Some(Unusable("no key".into())),
        );
        for (ending, failure, broke_off, expected) in [
            (Ending::Exit(0), None, false, Finished),
            (
                Ending::Exit(0),
                None,
                true,
                Crashed("The planner ended with no result".into()),
            ),
            (
                Ending::Exit(0),
                crash.clone(),
                false,
                Crashed("The planner crashed: a bug".into()),
            ),
            (
                Ending::Exit(2),
                None,
                true,
                Crashed("The planner crashed (exit 2)".into()),
            ),
            (
                Ending::Signal(9),
                None,
                false,
                Crashed("The planner crashed (killed by signal 9)".into()),
            ),
            (
                Ending::Exit(1),
                no_key,
                false,
                Unusable("The planner cannot work: no key".into()),
            ),
            (Ending::Exit(1), Some(OverBudget), false, OverBudget),
            (
                hang,
                crash,
                false,
                Hung("The planner timed out after 1m".into()),
            ),
        ] {
            assert_eq!(
                exit(
                    Role::Planner,
                    ending,
                    &Report {
                        failure,
                        broke_off,
                        ..Report::default()
                    }
                ),
                expected
            );
        }
    }
}
