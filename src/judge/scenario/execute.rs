//! Carries out a plan in a checkout, and notes what happened. Every command of a project is started here.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};

use super::plan::{Link, Plan, obstacle, typed};
use super::run::{End, Run};
use super::services::Services;
use super::test_rule;
use super::transcript::{Recorder, Transcript};
use crate::judge::languages::starts::{Instructions, REPORT_NAME, StartsFolder};
use crate::judge::languages::{self, LANGUAGES, Reading, ReportFiles, Start, Tests, runner_named};
use crate::sys::config::Config;
use crate::sys::files::paths::normalised;
use crate::sys::process::footprint::free_space;
use crate::sys::process::{self, Child, Ending, Family};
use crate::sys::sandbox::{Confinement, Enclosure, Host, Lookup};

/// With less, an ordinary test may fail for want of room.
const LEAST_FREE_BYTES: u64 = 16 << 20;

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
    pub enough: &'a dyn Fn(Family) -> bool,
    /// With none, no services are started.
    pub services_lock: Option<&'a Path>,
    /// Whether caf is to see which paths a run asks for.
    pub watched: bool,
}

impl Executor<'_> {
    /// Each run has services of its own, so that none finds what another has stored in them.
    pub fn run(&self, plan: &Plan) -> Result<(Run, Seen)> {
        self.run_in(&Arc::new(self.confinement.open(self.watched)?), plan)
    }

    pub fn run_in(&self, enclosure: &Arc<Enclosure>, plan: &Plan) -> Result<(Run, Seen)> {
        let services = self
            .services_lock
            .map(|lock| Services::start(self.config, enclosure, self.root, lock, self.log));
        let mut services = services.transpose()?;
        let mut run = Running {
            executor: self,
            enclosure,
            plan,
        }
        .run()?;
        services
            .iter_mut()
            .try_for_each(Services::require_running)?;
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

/// An executor within one run.
struct Running<'a> {
    executor: &'a Executor<'a>,
    enclosure: &'a Enclosure,
    plan: &'a Plan,
}

impl Running<'_> {
    fn run(&self) -> Result<Run> {
        let (first, rest) = self
            .plan
            .links
            .split_first()
            .context("a plan has no command")?;
        // One for all links, since their runners are numbered through.
        let folder = StartsFolder::new(self.enclosure.temp_dir(), &self.instructions())?;
        let mut run = Run::new(self.plan.line.clone(), End::Finished(Ending::Exit(0)));
        run.skipped_build = self.plan.skips_build;
        for link in [first].into_iter().chain(rest) {
            if run.exited_zero() {
                self.run_link(link, &folder, &mut run)?;
            } else {
                run.cut_short = true;
                run.missed_a_runner |= !link.tests.runners().is_empty();
            }
        }
        // A narrowed runner hides its failure from the script around it.
        if !self.plan.only.is_empty() && run.exited_zero() && !run.has_passed() {
            run.end = End::Finished(Ending::Exit(1));
        }
        Ok(run)
    }

    fn instructions(&self) -> Instructions {
        let Plan {
            verbatim,
            most_failures,
            only,
            ..
        } = self.plan;
        Instructions {
            root: self.executor.root.into(),
            verbatim: *verbatim,
            most_failures: *most_failures,
            only: only.clone(),
        }
    }

    /// Adds what happened to `run`.
    fn run_link(&self, link: &Link, folder: &StartsFolder, run: &mut Run) -> Result<()> {
        let root = self.executor.root;
        let fresh = folder.path().join(format!("{REPORT_NAME}.xml"));
        let report_folders = link.tests.report_folders();
        let reports = match &link.tests {
            Tests::Unknown => ReportFiles::anywhere_in(root.into()),
            Tests::Junit(Some(path)) => ReportFiles::before_run(root.join(path), report_folders),
            _ if report_folders.is_empty() => {
                ReportFiles::before_run(fresh.clone(), report_folders)
            }
            _ => ReportFiles::before_run(root.into(), report_folders),
        };
        let argv = link
            .call
            .argv
            .iter()
            .map(|word| word.replace(test_rule::REPORT_SLOT, &fresh.to_string_lossy()));
        let side = if self.executor.on_base {
            "  # on the base"
        } else {
            ""
        };
        self.log(&format!(
            "$ {}{side}",
            typed(&link.call.dir, &link.call.argv)
        ));
        let started = Instant::now();
        let least_free = Cell::new(u64::MAX);
        let (end, mut output) = self.start(link, argv.collect(), folder, &least_free)?;
        run.took += started.elapsed();
        run.disk_was_full |= least_free.get() < LEAST_FREE_BYTES;
        run.end = end;
        let ending = match &run.end {
            End::Finished(ending) => *ending,
            End::NotStarted(why) => {
                self.log(&format!("[{why}]\n"));
                run.missed_a_runner |= !link.tests.runners().is_empty();
                return Ok(());
            }
        };
        self.log(&format!("[{ending}]\n"));
        let starts = folder.take_readings(ending, &output.text);
        run.starts += starts.len();
        run.missed_a_runner |= (1..link.tests.runners().len()).contains(&starts.len());
        run.missed_a_runner |= matches!(link.tests, Tests::Workspace { .. }) && !starts.is_empty();
        let runners = BTreeSet::from_iter(starts.iter().map(|(start, _)| start.runner.clone()));
        let readings = self.readings(link, ending, &output.text, starts, &reports);
        note_failure_outside_tests(link, &readings, &output.text, run);
        run.readings.extend(readings);
        for runner in runners.iter().filter_map(|name| runner_named(name)) {
            if !self.plan.verbatim && !runner.habits().has_reporter_inside {
                run.output_altered = true;
                output = output.rewritten(|text| runner.readable(text));
            }
        }
        Arc::make_mut(&mut run.output).append(output);
        Ok(())
    }

    /// What the runners reported. Only where none was seen to start is the output read.
    fn readings(
        &self,
        link: &Link,
        ending: Ending,
        output: &str,
        mut starts: Vec<(Start, Reading)>,
        reports: &ReportFiles,
    ) -> Vec<Reading> {
        let is_exit_zero = ending == Ending::Exit(0);
        if is_exit_zero && link.tests.is_replayed(output) {
            return vec![Reading::Replayed];
        }
        // A test that is a script may well start a runner to see it fail.
        let has_failure = starts
            .iter()
            .any(|(_, reading)| reading.counts().is_some_and(|counts| counts.has_failed()));
        if matches!(link.tests, Tests::Junit(_))
            || (link.is_part && link.tests.runners().is_empty() && is_exit_zero && has_failure)
        {
            starts.clear();
        }
        let mut readings: Vec<_> = starts
            .into_iter()
            .map(|(start, reading)| (Some(start), reading))
            .collect();
        if readings.is_empty() {
            let start = match link.tests.runners() {
                [runner] => Some(Start {
                    runner: runner.name().into(),
                    dir: link.call.dir.display().to_string(),
                    earlier: 0,
                }),
                _ => None,
            };
            readings.push((start, link.tests.read(ending, output, &reports.written())));
        } else if self
            .plan
            .only
            .iter()
            .any(|narrowing| narrowing.start.is_some())
        {
            readings.retain(|(start, _)| {
                self.plan
                    .only
                    .iter()
                    .any(|narrowing| narrowing.start == *start)
            });
        }
        for (start, reading) in &mut readings {
            reading.count_from(
                self.executor.root,
                start
                    .as_ref()
                    .map_or(&link.call.dir, |start| Path::new(&start.dir)),
            );
            if let Some(results) = reading.results_mut() {
                results.start = start.take();
                // A `tests` rule may run a whole folder, and then the runner knows better.
                if let Some(file) = &link.only_file
                    && !results.tests.iter().any(|test| test.is_in(file))
                {
                    for test in &mut results.tests {
                        test.sources.push(file.clone());
                    }
                }
            }
        }
        readings.into_iter().map(|(_, reading)| reading).collect()
    }

    /// As with a child's output, a log that cannot be written stops nothing.
    fn log(&self, line: &str) {
        if let Some(Ok(mut file)) = self
            .executor
            .log
            .map(|path| File::options().create(true).append(true).open(path))
        {
            let _ = writeln!(file, "{}", process::redact(line));
        }
    }

    /// `least_free` gets the least room that its disks were seen to have.
    fn start(
        &self,
        link: &Link,
        mut argv: Vec<String>,
        folder: &StartsFolder,
        least_free: &Cell<u64>,
    ) -> Result<(End, Transcript)> {
        let root = self.executor.root;
        if let Some(why) = obstacle(&link.call, root, self.enclosure.environment()) {
            return Ok((End::NotStarted(why), Transcript::default()));
        }
        let dir = root.join(&link.call.dir);
        let mut env = self.environment(link, &dir);
        if self.plan.listens {
            argv = folder.listen(
                argv,
                &link.tests,
                &|name| self.enclosure.environment().get(name),
                &mut env,
            )?;
        }
        let timeout = self.executor.config.agents.validator.timeout;
        let child = Child {
            argv,
            dir: &dir,
            confinement: self.enclosure,
            env,
            stdin: &[],
            timeout,
            log: self.executor.log,
        };
        let look_at_disks = || {
            least_free.update(|least| {
                least
                    .min(free_space(root))
                    .min(free_space(self.enclosure.temp_dir()))
            })
        };
        let enough = |family| {
            look_at_disks();
            (self.executor.enough)(family)
        };
        let mut recorder = Recorder::default();
        let finished = child.run_until(&enough, &mut |stream, line| {
            if !line.contains(REPORT_NAME) {
                recorder.line(stream, line);
            }
        });
        look_at_disks();
        match finished {
            Ok(finished) => Ok((End::Finished(finished.ending), recorder.finish())),
            // A fact about the proof, not a fault of caf's.
            Err(error) if error.is::<process::CouldNotStart>() => {
                Ok((End::NotStarted(format!("{error:#}")), Transcript::default()))
            }
            Err(error) => Err(error),
        }
    }

    fn environment(&self, link: &Link, dir: &Path) -> Vec<(String, String)> {
        let environment = self.enclosure.environment();
        let mut env = Vec::new();
        let options = languages::listed(|facts| facts.options)
            .map(|(name, option)| (name, " ", option.to_owned()));
        let search_path = link
            .call
            .search_path
            .map(|name| (name, ":", dir.display().to_string()));
        for (name, separator, value) in options.chain(search_path) {
            let parts = Vec::from_iter(environment.get(name).into_iter().chain([value]));
            env.push((name.to_owned(), parts.join(separator)));
        }
        if let Some((name, folder)) = LANGUAGES
            .iter()
            .find_map(|language| language.environment_of(&dir.join(&link.call.argv[0])))
        {
            let folder = normalised(&folder).display().to_string();
            let present = environment.get("PATH").unwrap_or_default();
            env.push(("PATH".into(), format!("{folder}/bin:{present}")));
            env.push((name.into(), folder));
        }
        env.extend(link.call.env.iter().cloned());
        env
    }
}

/// For a command that runs only some of the project's tests, and fails although none of them did.
fn note_failure_outside_tests(link: &Link, readings: &[Reading], output: &str, run: &mut Run) {
    let has_failed_test = readings
        .iter()
        .filter_map(Reading::counts)
        .any(|counts| counts.has_failed());
    if !link.is_part || has_failed_test || run.exit_code().is_none_or(|code| code == 0) {
        return;
    }
    if readings.iter().any(|reading| reading.results().is_some())
        && languages::misses_only_coverage(output)
    {
        run.missed_coverage = true;
        run.end = End::Finished(Ending::Exit(0));
    } else if link.is_cafs_own && readings == [Reading::Unreported] {
        run.rejected_option =
            languages::rejected_option(output, &link.call.argv).map(str::to_owned);
    }
}
