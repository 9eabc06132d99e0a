//! Has mutants tried by runners that stay loaded, as far as their answers can be trusted.

use std::collections::HashMap;
use std::thread::Scope;
use std::time::Instant;

use anyhow::Result;

use super::attempt::Attempt;
use super::course::{Request, ServedRunner};
use super::guard::{Guard, Usual};
use super::mutant_lab::{Edit, MutantLab};
use super::of_file::{Mutant, NONSENSE};
use super::server::{Reply, Server};
use crate::judge::change::ChangedFile;
use crate::judge::languages::TestId;

/// A runner that breaks more often than this, other than by a runaway, is given up.
const MOST_BREAKS: usize = 3;

/// One runner in one lab.
pub struct Served<'s, 'e> {
    scope: &'s Scope<'s, 'e>,
    lab: &'s MutantLab,
    runner: &'s ServedRunner,
    deadline: Instant,
    server: Option<Server<'s>>,
    /// How many of its scenarios have not worked.
    failed_starts: usize,
    breaks: usize,
    /// What the first request took, beyond its test.
    overhead: Usual,
    /// Lists of tests that have passed in this order.
    passed: Vec<Vec<TestId>>,
    /// By path: whether an edit to the file gets to the tests.
    is_seen: HashMap<String, bool>,
}

impl<'s, 'e> Served<'s, 'e> {
    pub fn new(
        scope: &'s Scope<'s, 'e>,
        lab: &'s MutantLab,
        runner: &'s ServedRunner,
        deadline: Instant,
    ) -> Self {
        Self {
            scope,
            lab,
            runner,
            deadline,
            server: None,
            failed_starts: 0,
            breaks: 0,
            overhead: Usual::default(),
            passed: Vec::new(),
            is_seen: HashMap::new(),
        }
    }

    /// `None` if the mutant must take another way.
    pub fn try_mutant(&mut self, mutant: &Mutant, request: &Request) -> Result<Option<Attempt>> {
        let Some((attempt, ran)) =
            self.ask(Some((mutant.file, mutant.text())), request, &request.tests)?
        else {
            return Ok(None);
        };
        let is_trusted = match attempt {
            Attempt::Survived => self.sees(mutant.file, request)?,
            // Tests may fail for want of others that the suite runs before them.
            _ => self.passes_unchanged(request, &request.tests[..ran])?,
        };
        Ok(Some(attempt).filter(|_| is_trusted))
    }

    /// Whether the tests use the file itself, and not a build or a copy of it.
    fn sees(&mut self, file: &ChangedFile, request: &Request) -> Result<bool> {
        if !self.is_seen.contains_key(&file.path) {
            let reply = self.ask(Some((file, NONSENSE.into())), request, &request.tests)?;
            self.is_seen.insert(
                file.path.clone(),
                reply.is_some_and(|(attempt, _)| attempt != Attempt::Survived),
            );
        }
        Ok(self.is_seen[&file.path])
    }

    /// Tests may use up what was made before the fork, so an earlier pass counts only if they passed twice.
    fn passes_unchanged(&mut self, request: &Request, tests: &[TestId]) -> Result<bool> {
        let passes = self
            .passed
            .iter()
            .filter(|passed| passed.starts_with(tests))
            .count();
        Ok(passes >= 2
            || matches!(
                self.ask(None, request, tests)?,
                Some((Attempt::Survived, _))
            ))
    }

    /// `edited` is a file with the text that it gets. `tests` are the first ones of `request`.
    fn ask(
        &mut self,
        edited: Option<(&ChangedFile, String)>,
        request: &Request,
        tests: &[TestId],
    ) -> Result<Option<(Attempt, usize)>> {
        let Some(mut server) = self.running(request)? else {
            return Ok(None);
        };
        let (file, edit) = edited
            .map(|(file, text)| (file, Edit::of(&file.path, text)))
            .unzip();
        self.lab.write(&edit.unwrap_or_default())?;
        let files = tests.chunk_by(|one, next| one.file == next.file).count();
        let usual = Usual {
            time: request.took + self.overhead.time * u32::try_from(files)?,
            ..self.overhead
        };
        let guard = Guard::new(self.deadline, Some(usual), self.lab.root());
        let reply = server.ask(file, tests, &guard)?;
        if matches!(reply, Reply::Broken(_) | Reply::Tried(Attempt::RanAway, _)) {
            drop(server);
            self.lab.put_back()?;
        } else {
            self.server = Some(server);
        }
        if let Reply::Broken(why) = reply {
            tracing::debug!("the loaded runner is started anew, since {why}");
            self.breaks += 1;
        }
        let Reply::Tried(attempt, ran) = reply else {
            return Ok(None);
        };
        if attempt == Attempt::Survived {
            self.passed.push(tests.to_vec());
        }
        let is_in_doubt =
            attempt == Attempt::RanAway && (guard.is_out_of_time() || guard.saw_disk_fill.get());
        Ok((!is_in_doubt).then_some((attempt, ran)))
    }

    fn running(&mut self, request: &Request) -> Result<Option<Server<'s>>> {
        while self.server.is_none()
            && self.breaks <= MOST_BREAKS
            && let Some(scenario) = self.runner.scenarios.get(self.failed_starts)
        {
            self.lab.write(&Edit::default())?;
            let guard = Guard::new(self.deadline, None, self.lab.root());
            let mut server =
                Server::start(self.scope, self.lab, self.runner.serving, scenario, &guard)?;
            let guard = Guard::new(self.deadline, None, self.lab.root());
            let first = &request.tests[..1];
            let reply = server
                .as_mut()
                .map(|server| server.ask(None, first, &guard))
                .transpose()?;
            if matches!(reply, Some(Reply::Tried(Attempt::Survived, _))) {
                self.overhead = guard.taken();
                self.passed.push(first.to_vec());
                self.server = server;
            } else {
                tracing::debug!("the runner cannot stay loaded, so it starts for each mutant");
                drop(server);
                self.lab.put_back()?;
                self.failed_starts += 1;
            }
        }
        Ok(self.server.take())
    }
}
