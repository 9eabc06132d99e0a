//! The servers that tests need. They run for as long as a [`Services`] lives.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::transcript::excerpt;
use crate::sys::config::{Config, Service};
use crate::sys::process::{Child, Ending, Finished, interrupted, redact};
use crate::sys::progress::{elapsed, print_line};
use crate::sys::sandbox::{Denial, Enclosure, told};
use crate::sys::shell;

const LONGEST_START: Duration = Duration::from_mins(2);
const LONGEST_LIFE: Duration = Duration::from_hours(24 * 7);
const PAUSE: Duration = Duration::from_millis(100);

/// A service did not start, or did not last. That says nothing of the change.
#[derive(Debug)]
pub struct ServiceFault {
    reason: String,
    pub output: String,
}

impl std::fmt::Display for ServiceFault {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for ServiceFault {}

#[derive(Default)]
pub struct Services {
    running: Vec<Running>,
    /// With no network of their own, two runs would meet at the same port, so they take turns. It is dropped last.
    _turn: Option<File>,
}

impl Services {
    /// Starts each in `root`, in order, and waits until it is ready. Their output goes to a log beside `log`.
    pub fn start(
        config: &Config,
        enclosure: &Arc<Enclosure>,
        root: &Path,
        lock: &Path,
        log: Option<&Path>,
    ) -> Result<Self> {
        if config.services.is_empty() {
            return Ok(Self::default());
        }
        let turn = (!enclosure.has_own_network())
            .then(|| wait_for_turn(lock))
            .transpose()?;
        let mut services = Self {
            running: Vec::new(),
            _turn: turn,
        };
        let number = log.and_then(|log| log.file_name()?.to_str()?.split('-').next());
        let log = log
            .zip(number)
            .map(|(log, number)| log.with_file_name(format!("{number}-services.log")));
        for service in &config.services {
            let place = Place {
                root: root.into(),
                enclosure: enclosure.clone(),
                log: log.clone(),
            };
            let started = Running::start(
                service,
                place,
                config.agents.validator.timeout.min(LONGEST_START),
            );
            services
                .running
                .push(started.map_err(|error| with_denials(error, enclosure))?);
        }
        Ok(services)
    }

    pub fn require_running(&mut self) -> Result<()> {
        self.running
            .iter_mut()
            .try_for_each(|service| service.require_running("ended while it was needed"))
    }
}

impl Drop for Services {
    fn drop(&mut self) {
        // A later one may need an earlier one until it has ended.
        while self.running.pop().is_some() {}
    }
}

fn with_denials(error: anyhow::Error, enclosure: &Enclosure) -> anyhow::Error {
    let mut denials = enclosure.findings().1;
    denials.retain(|denial| !matches!(denial, Denial::Ignored(_)));
    match (error.downcast::<ServiceFault>(), told(&denials)) {
        (Ok(fault), Some(told)) => ServiceFault {
            reason: format!("{}; {told}", fault.reason),
            ..fault
        }
        .into(),
        (Ok(fault), None) => fault.into(),
        (Err(error), _) => error,
    }
}

fn wait_for_turn(path: &Path) -> Result<File> {
    let opened = path
        .parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| File::create(path));
    let (lock, mut has_said) = (
        opened.with_context(|| format!("cannot open {}", path.display()))?,
        false,
    );
    while lock.try_lock().is_err() {
        if !std::mem::replace(&mut has_said, true) {
            print_line("Waiting for another caf to finish with this repository's services.");
        }
        interrupted().map_or(Ok(()), Err)?;
        std::thread::sleep(PAUSE);
    }
    Ok(lock)
}

struct Place {
    root: PathBuf,
    enclosure: Arc<Enclosure>,
    log: Option<PathBuf>,
}

impl Place {
    fn shell<'a>(&'a self, line: &str, timeout: Duration, log: Option<&'a Path>) -> Child<'a> {
        let argv = shell::owned(&["sh", "-c", line]);
        Child {
            argv,
            dir: &self.root,
            confinement: &*self.enclosure,
            env: Vec::new(),
            stdin: &[],
            timeout,
            log,
        }
    }
}

struct Running {
    line: String,
    stop: Arc<AtomicBool>,
    /// `None` once its end has been reported.
    thread: Option<JoinHandle<Result<Finished>>>,
}

impl Running {
    fn start(service: &Service, place: Place, patience: Duration) -> Result<Self> {
        let (place, line) = (Arc::new(place), service.run.clone());
        let ask = |ready: &String| place.shell(ready, patience, None).run(&mut |_, _| {});
        // `true` is how a person says that there is nothing to wait for.
        let ready = service
            .ready
            .as_ref()
            .filter(|ready| ready.trim() != "true");
        if ready
            .map(ask)
            .transpose()?
            .is_some_and(|answer| answer.ending == Ending::Exit(0))
        {
            return Err(fault(
                &line,
                "was not started: its `ready` command passes already, so another server is there",
                "",
            ));
        }
        let stop = Arc::new(AtomicBool::new(false));
        let thread = std::thread::Builder::new().spawn({
            let (place, stop, line) = (place.clone(), stop.clone(), line.clone());
            move || {
                let server = place.shell(&line, LONGEST_LIFE, place.log.as_deref());
                server.run_until(&|_| stop.load(Ordering::Relaxed), &mut |_, _| {})
            }
        })?;
        let (mut running, started) = (
            Self {
                line,
                stop,
                thread: Some(thread),
            },
            Instant::now(),
        );
        loop {
            // With no `ready` command, this is all the time that it gets.
            std::thread::sleep(if ready.is_some() {
                (started.elapsed() / 4).clamp(PAUSE / 10, PAUSE)
            } else {
                PAUSE
            });
            let answer = ready
                .map(ask)
                .transpose()?
                .filter(|answer| answer.ending != Ending::Exit(0));
            running.require_running("did not start")?;
            match answer {
                None => return Ok(running),
                Some(answer) if started.elapsed() >= patience => {
                    let output = running
                        .end()
                        .transpose()?
                        .map(|finished| finished.output)
                        .unwrap_or_default();
                    let what = format!("was not ready after {}", elapsed(patience));
                    return Err(fault(
                        &running.line,
                        &what,
                        &format!("{output}\n{}", answer.output),
                    ));
                }
                Some(_) => {}
            }
        }
    }

    fn require_running(&mut self, what: &str) -> Result<()> {
        if !self.thread.as_ref().is_some_and(JoinHandle::is_finished) {
            return Ok(());
        }
        let Finished { ending, output, .. } = self.end().context("a service was lost")??;
        let advice = if ending == Ending::Exit(0) {
            "; it must stay in the foreground"
        } else {
            ""
        };
        Err(fault(
            &self.line,
            &format!("{what} ({ending}{advice})"),
            &output,
        ))
    }

    fn end(&mut self) -> Option<Result<Finished>> {
        self.stop.store(true, Ordering::Relaxed);
        self.thread.take()?.join().ok()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.end();
    }
}

fn fault(line: &str, what: &str, output: &str) -> anyhow::Error {
    ServiceFault {
        reason: format!("The service `{}` {what}", redact(line)),
        output: excerpt(output),
    }
    .into()
}
