//! Carries out a plan in a checkout, and notes what happened. Judges nothing.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::plan::{Link, Plan, obstacle, typed};
use super::services::Services;
use super::transcript::{Recorder, Transcript};
use super::{scope, test_rule};
use crate::judge::languages::{
    self, Counts, Outcome, Reading, ReportFiles, Reporting, Results, TestId, TestResult, Tests,
};
use crate::sys::config::Config;
use crate::sys::files::paths::normalised;
use crate::sys::process::{self, Child, Ending, Finished};
use crate::sys::sandbox::{Confinement, Denial, Enclosure, Host, Lookup};

/// Marks the lines in which a runner mentions the report that caf asked for.
const REPORT_NAME: &str = "caf-test-report";

#[derive(Serialize, Deserialize)]
pub struct Run {
    /// What was started, without the arguments that ask for a report.
    pub line: String,
    /// The last link that was reached.
    pub end: End,
    /// A link failed before the last one.
    pub cut_short: bool,
    pub output: Transcript,
    /// Asking for a report changed what was printed.
    pub output_altered: bool,
    /// For each link that ran.
    pub readings: Vec<Reading>,
    /// Tracked files that it changed; filled in by whoever puts them back.
    pub changed: Vec<String>,
    /// What the sandbox kept from it.
    pub denials: BTreeSet<Denial>,
    /// Why it counts as having exited with 0, although it did not.
    pub excuse: Option<String>,
    pub took: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum End {
    Finished(Finished),
    /// Why the program could not be started.
    NotStarted(String),
}

impl Run {
    pub fn exited_zero(&self) -> bool {
        matches!(&self.end, End::Finished(finished) if finished.ending == Ending::Exit(0))
    }

    pub fn timed_out(&self) -> bool {
        matches!(&self.end, End::Finished(finished) if matches!(finished.ending, Ending::TimedOut(_)))
    }

    /// Whether a second run could tell more. A timeout is too dear, and a change to tracked files stands.
    pub fn is_worth_repeating(&self) -> bool {
        !self.timed_out() && self.changed.is_empty()
    }

    /// The words that say that a program, script or module was not there.
    pub fn load_failure(&self) -> Option<&str> {
        let absent = regex!(
            r"(?mi)^.*(: (command )?not found$|no module named|ImportError|cannot find (module|package)|can't open|cannot open|no such file or directory|missing script|no rule to make target|no such (sub)?command|could not find `Cargo.toml`).*$"
        );
        match &self.end {
            End::NotStarted(why) => Some(why),
            End::Finished(_) => absent.find(&self.output.text).map(|line| line.as_str()),
        }
    }

    /// Which of these arguments the runner said it does not know, having run no test.
    pub fn rejected_option<'a>(&self, arguments: &'a [String]) -> Option<&'a str> {
        let rejects = regex!(
            r"(?im)^.*((unknown|unrecogni[sz]ed|invalid|bad|unexpected|no such) (\S+ )?(option|argument|flag|parameter)|flag provided but|single value for option).*$"
        );
        let is_idle = !self.exited_zero() && self.readings.last() == Some(&Reading::Unreported);
        let complaint = rejects.find(&self.output.text).filter(|_| is_idle)?.as_str();
        let mut options =
            arguments.iter().filter(|word| word.starts_with('-')).filter_map(|word| word.split('=').next());
        options.find(|option| complaint.contains(option.strip_prefix("--").unwrap_or(option)))
    }

    pub fn counts(&self) -> Counts {
        self.readings.iter().filter_map(Reading::counts).sum()
    }

    /// Those that were reported by name.
    pub fn tests(&self) -> impl Iterator<Item = &TestResult> {
        self.readings.iter().filter_map(Reading::results).flat_map(|results| &results.tests)
    }

    pub fn failed_tests(&self) -> BTreeSet<TestId> {
        self.tests().filter(|test| test.outcome == Outcome::Failed).map(TestResult::id).collect()
    }

    /// All that the command said, in its output or its reports.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.tests()
            .flat_map(|test| [&test.name].into_iter().chain(&test.suite).chain(&test.file))
            .chain([&self.output.text])
    }

    fn then(mut self, next: Self) -> Self {
        self.output.append(&next.output);
        self.output_altered |= next.output_altered;
        self.readings.extend(next.readings);
        Self { end: next.end, excuse: self.excuse.or(next.excuse), took: self.took + next.took, ..self }
    }
}

/// What runs have asked of the system.
#[derive(Default)]
pub struct Seen {
    pub lookups: BTreeSet<Lookup>,
    /// caf could not see all of the lookups.
    pub is_incomplete: bool,
    pub hosts: BTreeSet<Host>,
}

impl Seen {
    pub fn extend(&mut self, mut later: Self) {
        self.lookups.append(&mut later.lookups);
        self.is_incomplete |= later.is_incomplete;
        self.hosts.append(&mut later.hosts);
    }
}

pub struct Executor<'a> {
    pub config: &'a Config,
    pub root: &'a Path,
    pub confinement: &'a Confinement,
    pub log: Option<&'a Path>,
    /// For the log.
    pub on_base: bool,
    /// Once it says so, a command ends as at its timeout.
    pub enough: &'a dyn Fn() -> bool,
    /// With none, no services are started.
    pub services_lock: Option<&'a Path>,
    /// Whether caf is to see which paths a run asks for.
    pub watched: bool,
}

/// An executor within one run.
struct Running<'a> {
    executor: &'a Executor<'a>,
    enclosure: &'a Enclosure,
}

impl Executor<'_> {
    /// With `verbatim`, no report is asked for that would change the output.
    pub fn run(&self, plan: &Plan, verbatim: bool) -> Result<Run> {
        self.run_and_see(plan, verbatim).map(|(run, _)| run)
    }

    /// Each run has services of its own, so that none finds what another has stored in them.
    pub fn run_and_see(&self, plan: &Plan, verbatim: bool) -> Result<(Run, Seen)> {
        let enclosure = Arc::new(self.confinement.open(self.watched)?);
        let services =
            self.services_lock.map(|lock| Services::start(self.config, &enclosure, self.root, lock, self.log));
        let mut services = services.transpose()?;
        let mut run = Running { executor: self, enclosure: &enclosure }.run(plan, verbatim)?;
        services.iter_mut().try_for_each(Services::require_running)?;
        drop(services);
        let (lookups, denials) = enclosure.findings();
        run.denials = denials;
        let seen = Seen {
            is_incomplete: lookups.is_none(),
            lookups: lookups.unwrap_or_default(),
            hosts: enclosure.hosts_reached(),
        };
        Ok((run, seen))
    }
}

impl Running<'_> {
    fn run(&self, plan: &Plan, verbatim: bool) -> Result<Run> {
        let (first, rest) = plan.links.split_first().context("a plan has no command")?;
        let mut run = self.link(first, verbatim)?;
        if first.call.listing.is_none() {
            run.line.clone_from(&plan.line);
        }
        for link in rest {
            if !run.exited_zero() {
                run.cut_short = true;
                break;
            }
            run = run.then(self.link(link, verbatim)?);
        }
        Ok(run)
    }

    fn link(&self, link: &Link, verbatim: bool) -> Result<Run> {
        let Some(listing) = &link.call.listing else { return self.counted(link, link.call.argv.clone(), verbatim) };
        let mut listed = self.counted(link, listing.command(&link.call.argv), verbatim)?;
        if !listed.exited_zero() {
            return Ok(listed);
        }
        match listing.narrow(&link.call.argv, &listed.output.stdout()) {
            Some(argv) => self.counted(link, argv, verbatim),
            None => {
                listed.readings = vec![Reading::Counted(Results::default())];
                Ok(listed)
            }
        }
    }

    fn counted(&self, link: &Link, plain: Vec<String>, verbatim: bool) -> Result<Run> {
        let folder = tempfile::tempdir_in(self.enclosure.temp_dir()).context("could not make a temp folder")?;
        let fresh = folder.path().join(format!("{REPORT_NAME}.xml")).display().to_string();
        let (line, mut argv) = (typed(&link.call.dir, &plain), plain.clone());
        let asked = match link.tests {
            Tests::Direct(runner) => languages::ask_for_report(runner, &mut argv, &fresh, verbatim),
            _ => None,
        };
        let Some(asked) = asked else { return self.read(link, line, plain, &fresh, None) };
        let run = self.read(link, line.clone(), argv, &fresh, Some(&asked))?;
        // An old runner may not know the options that ask for a report.
        if run.rejected_option(&asked.args).is_some() { self.read(link, line, plain, &fresh, None) } else { Ok(run) }
    }

    /// `fresh` is the file for a report.
    fn read(
        &self,
        link: &Link,
        line: String,
        mut argv: Vec<String>,
        fresh: &str,
        asked: Option<&Reporting>,
    ) -> Result<Run> {
        argv.iter_mut().for_each(|word| *word = word.replace(test_rule::REPORT_SLOT, fresh));
        let (dir, folders) = (self.executor.root.join(&link.call.dir), link.tests.report_folders());
        let place = match &link.tests {
            Tests::Junit(Some(path)) => self.executor.root.join(path),
            _ if folders.is_empty() => fresh.into(),
            _ => self.executor.root.into(),
        };
        let reports = ReportFiles::before_run(place, folders);
        let mut env = self.environment(link, &dir);
        env.extend(asked.and_then(|asked| asked.variable).map(|name| (name.to_owned(), fresh.to_owned())));

        let place = if self.executor.on_base { "  # on the base" } else { "" };
        self.log(&format!("$ {line}{place}"));
        let started = Instant::now();
        let (mut end, mut output) = self.start(link, argv, env)?;
        self.log(&match &end {
            End::Finished(finished) => format!("[{}]\n", finished.ending),
            End::NotStarted(why) => format!("[{why}]\n"),
        });
        let (mut readings, mut excuse) = (Vec::new(), None);
        if let End::Finished(Finished { ending, .. }) = &mut end {
            let mut reading = link.tests.read(*ending, &output.text, &reports.written()).counting_from(&dir);
            excuse = scope::narrow(link, &mut reading, *ending, &output.text).map(str::to_owned);
            *ending = if excuse.is_some() { Ending::Exit(0) } else { *ending };
            readings.push(reading);
        }
        let output_altered = asked.is_some_and(|asked| asked.alters_output);
        if let (Tests::Direct(runner), true) = (&link.tests, output_altered) {
            output = output.rewritten(|text| runner.readable(text));
        }
        Ok(Run {
            line,
            end,
            cut_short: false,
            output,
            output_altered,
            readings,
            changed: Vec::new(),
            denials: BTreeSet::new(),
            excuse,
            took: started.elapsed(),
        })
    }

    /// As with a child's output, a log that cannot be written stops nothing.
    fn log(&self, line: &str) {
        if let Some(Ok(mut file)) = self.executor.log.map(|path| File::options().create(true).append(true).open(path)) {
            let _ = writeln!(file, "{}", process::redact(line));
        }
    }

    fn start(&self, link: &Link, argv: Vec<String>, env: Vec<(String, String)>) -> Result<(End, Transcript)> {
        let dir = self.executor.root.join(&link.call.dir);
        let not_started = |why| Ok((End::NotStarted(why), Transcript::default()));
        if let Some(why) = obstacle(&link.call, self.executor.root, self.enclosure.environment()) {
            return not_started(why);
        }
        let child = Child {
            argv,
            dir: &dir,
            confinement: self.enclosure,
            env,
            stdin: &[],
            timeout: self.executor.config.agents.validator.timeout,
            log: self.executor.log,
        };
        let mut recorder = Recorder::default();
        let started = child.run_until(self.executor.enough, &mut |stream, line| {
            if !line.contains(REPORT_NAME) {
                recorder.line(stream, line);
            }
        });
        match started {
            Ok(mut finished) => {
                // The transcript holds all of it, and more.
                finished.output = String::new();
                Ok((End::Finished(finished), recorder.finish()))
            }
            // A fact about the proof, not a fault of caf's.
            Err(error) if error.is::<process::CouldNotStart>() => not_started(format!("{error:#}")),
            Err(error) => Err(error),
        }
    }

    fn environment(&self, link: &Link, dir: &Path) -> Vec<(String, String)> {
        let extended = |name: &str, separator: &str, value: String| {
            let present = self.enclosure.environment().get(name);
            (name.to_owned(), present.into_iter().chain([value]).collect::<Vec<_>>().join(separator))
        };
        let options = languages::listed(|facts| facts.options).map(|(name, option)| extended(name, " ", option.into()));
        let search_path = link.call.search_path.map(|name| extended(name, ":", dir.display().to_string()));
        // As when the environment is activated, since a test may start the project's own command.
        let programs = dir.join(&link.call.argv[0]).with_file_name("");
        let activated = programs.join("../pyvenv.cfg").is_file().then(|| {
            let present = self.enclosure.environment().get("PATH");
            ("PATH".to_owned(), format!("{}:{}", normalised(&programs).display(), present.unwrap_or_default()))
        });
        options.chain(search_path).chain(activated).chain(link.call.env.iter().cloned()).collect()
    }
}
