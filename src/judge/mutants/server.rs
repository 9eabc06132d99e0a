//! A runner that stays loaded in its sandbox, and runs tests on request: a line of JSON each way, over a socket.
//!
//! Between requests all its processes are stopped, so that caf can write to the lab as if none were there.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::attempt::Attempt;
use super::guard::Guard;
use super::mutant_lab::MutantLab;
use crate::judge::change::ChangedFile;
use crate::judge::languages::{Outcome, Serving, TestId};
use crate::judge::scenario::{Plan, Scenario};
use crate::sys::files;
use crate::sys::process::{Family, Members};
use crate::sys::sandbox::{Denial, Enclosure};

const SOCKET_VARIABLE: &str = "CAF_SERVER";
const LOOK_EVERY: Duration = Duration::from_millis(20);
const LONGEST_ANSWER: u64 = 1 << 20;
const HAS_ENDED: &str = "it has ended";

/// Dropping it ends the runner.
pub struct Server<'s> {
    lab: &'s MutantLab,
    enclosure: Arc<Enclosure>,
    shared: Arc<Shared>,
    thread: Option<ScopedJoinHandle<'s, ()>>,
    link: Option<UnixStream>,
    /// While they are stopped.
    members: Option<Members>,
    /// What it had after its first request. Whatever comes later is a mutant's, and goes.
    own: Option<Own>,
}

#[derive(Default)]
struct Shared {
    family: OnceLock<Family>,
    is_over: AtomicBool,
}

struct Own {
    scratch: BTreeSet<PathBuf>,
    denials: BTreeSet<Denial>,
}

#[derive(Deserialize)]
struct Answer {
    ran: usize,
    passed: usize,
    failure: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    file: Option<PathBuf>,
    titles: Vec<String>,
    outcome: Outcome,
}

pub enum Reply {
    /// With how many of the tests had their turn.
    Tried(Attempt, usize),
    /// It cannot say for this mutant.
    Declined,
    /// It must be started anew, for this reason.
    Broken(&'static str),
}

impl<'s> Server<'s> {
    /// `None` if the runner ends, or the time does, before it is ready.
    pub fn start(
        scope: &'s Scope<'s, '_>,
        lab: &'s MutantLab,
        serving: Serving,
        scenario: &Scenario,
        guard: &Guard,
    ) -> Result<Option<Self>> {
        let enclosure = Arc::new(lab.confinement.open(false)?);
        let socket = enclosure.temp_dir().join("caf");
        // The path may be too long for a socket.
        let (Ok(mut plan), Ok(listener)) =
            (lab.planner().plan(scenario), UnixListener::bind(&socket))
        else {
            return Ok(None);
        };
        listener.set_nonblocking(true)?;
        plan.most_failures = Some(1);
        add_variable(
            &mut plan,
            &enclosure,
            SOCKET_VARIABLE,
            &socket.to_string_lossy(),
        );
        if let Serving::Script {
            variable,
            option,
            file: (name, text),
        } = serving
        {
            let script = socket.with_file_name(name);
            std::fs::write(&script, text)?;
            add_variable(
                &mut plan,
                &enclosure,
                variable,
                &format!("{option}{}", script.display()),
            );
        }
        let shared = Arc::<Shared>::default();
        let thread = scope.spawn({
            let (enclosure, shared) = (enclosure.clone(), shared.clone());
            move || {
                let enough = |family| {
                    let _ = shared.family.set(family);
                    shared.is_over.load(Ordering::Relaxed)
                };
                // However it ends, the mutants take the plain way.
                let _ = lab.executor(&enough).run_in(&enclosure, &plan);
            }
        });
        let mut server = Self {
            lab,
            enclosure,
            shared,
            thread: Some(thread),
            link: None,
            members: None,
            own: None,
        };
        while server.is_running() && !guard.is_out_of_time() {
            if server.shared.family.get().is_some()
                && let Ok((link, _)) = listener.accept()
            {
                link.set_nonblocking(false)?;
                link.set_read_timeout(Some(LOOK_EVERY))?;
                link.set_write_timeout(Some(Duration::from_secs(10)))?;
                server.link = Some(link);
                return Ok(Some(server));
            }
            thread::sleep(LOOK_EVERY / 4);
        }
        Ok(None)
    }

    fn is_running(&self) -> bool {
        self.thread
            .as_ref()
            .is_some_and(|thread| !thread.is_finished())
    }

    /// The lab must hold the text to be tried. `edited` is the file that has it, if it is not the change's own.
    /// The first request must be for the unchanged code.
    pub fn ask(
        &mut self,
        edited: Option<&ChangedFile>,
        tests: &[TestId],
        guard: &Guard,
    ) -> Result<Reply> {
        let root = self.lab.root();
        let named = tests.iter().map(|test| json!({"file": root.join(test.file.as_deref().unwrap_or_default()), "titles": test.titles}));
        let request = json!({
            "path": edited.map(|file| root.join(&file.path)),
            "original": edited.map(|file| &file.after),
            "tests": Vec::from_iter(named),
        });
        let (Some(mut link), Some(family)) =
            (self.link.as_ref(), self.shared.family.get().copied())
        else {
            return Ok(Reply::Broken(HAS_ENDED));
        };
        self.members.iter().for_each(Members::thaw);
        if link.write_all(format!("{request}\n").as_bytes()).is_err() {
            return Ok(Reply::Broken(HAS_ENDED));
        }
        let mut line = Vec::new();
        let mut reader = BufReader::new(link.take(LONGEST_ANSWER));
        while let Err(error) = reader.read_until(b'\n', &mut line) {
            if !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) {
                return Ok(Reply::Broken(HAS_ENDED));
            }
            if guard.has_had_enough(family) {
                return Ok(Reply::Tried(Attempt::RanAway, tests.len()));
            }
        }
        if line.is_empty() {
            return Ok(Reply::Broken(HAS_ENDED));
        }
        self.members = family.freeze(self.members.as_ref());
        if self.members.is_none() {
            return Ok(Reply::Broken("it could not be stopped"));
        }
        self.clean_up()?;
        Ok(serde_json::from_slice(&line)
            .map_or(Reply::Declined, |answer| self.read(answer, tests.len())))
    }

    fn read(
        &self,
        Answer {
            ran,
            passed,
            failure,
        }: Answer,
        asked: usize,
    ) -> Reply {
        let Some(Failure {
            file,
            titles,
            outcome,
        }) = failure
        else {
            return if passed >= asked {
                Reply::Tried(Attempt::Survived, asked)
            } else {
                Reply::Declined
            };
        };
        if self
            .own
            .as_ref()
            .is_some_and(|own| own.denials != self.enclosure.findings().1)
        {
            return Reply::Broken("the sandbox has denied it something new");
        }
        let file = file
            .as_ref()
            .and_then(|file| file.strip_prefix(self.lab.root()).ok());
        let test = TestId {
            file: file.map(|file| file.display().to_string()),
            suite: None,
            titles,
        };
        let attempt = if outcome == Outcome::Unloadable {
            Attempt::Unbuildable
        } else {
            Attempt::Caught(Some(test))
        };
        Reply::Tried(attempt, ran.min(asked))
    }

    fn clean_up(&mut self) -> Result<()> {
        let folders = self.enclosure.scratch_folders();
        let entries = folders
            .iter()
            .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let scratch = BTreeSet::from_iter(entries.map(|entry| entry.path()));
        match &self.own {
            Some(own) => scratch
                .difference(&own.scratch)
                .try_for_each(|path| files::remove(path))?,
            None => {
                self.own = Some(Own {
                    scratch,
                    denials: self.enclosure.findings().1,
                })
            }
        }
        self.lab.put_back()
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        self.shared.is_over.store(true, Ordering::Relaxed);
        if let Some(family) = self.shared.family.get().filter(|_| self.is_running()) {
            family.kill();
        }
        let _ = self.thread.take().map(ScopedJoinHandle::join);
    }
}

/// After what the variable would hold anyway.
fn add_variable(plan: &mut Plan, enclosure: &Enclosure, name: &str, value: &str) {
    for link in &mut plan.links {
        let own = link
            .call
            .env
            .iter()
            .rfind(|(set, _)| set == name)
            .map(|(_, value)| value.clone());
        let parts = own
            .or_else(|| enclosure.environment().get(name))
            .into_iter()
            .chain([value.to_owned()]);
        link.call
            .env
            .push((name.into(), Vec::from_iter(parts).join(" ")));
    }
}
