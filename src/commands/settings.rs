//! A `caf.yaml`, with the tracker and the code host that it names.

use std::fs::File;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context as _, Result};

use super::context::Context;
use crate::config::{CONFIG_FILE, Config};
use crate::discussion::Discussion;
use crate::error::hinted;
use crate::git::{Remote, Repo};
use crate::host::Host;
use crate::pipeline::{Id, Key};
use crate::tracker::Tracker;
use crate::{files, forge};

/// The defaults if there is no such file. Messages call it `name`.
pub fn read_config(name: &str, path: &Path) -> Result<Config> {
    let text = match path.exists() {
        true if !path.is_file() => return Err(hinted(format!("{name} is not a plain file"), "replace it with one")),
        true => files::decode(name, File::open(path).with_context(|| format!("cannot read {name}"))?)?,
        false => String::new(),
    };
    Config::parse(name, &text)
}

pub struct Settings {
    pub config: Config,
    pub tracker: Rc<dyn Tracker>,
    pub host: Rc<dyn Host>,
}

/// Where comments are.
#[derive(Clone)]
pub enum Thread {
    Issue(Id),
    PullRequest(Id),
}

impl Settings {
    /// Makes no request.
    pub fn connect(repo: &Repo, config: Config) -> Result<Self> {
        let (tracker, host) = forge::connect(&config.forge, repo.store.remote_url().as_deref())?;
        Ok(Self { config, tracker, host })
    }

    pub fn of_work_tree(context: &Context) -> Result<Self> {
        let path = context.config_file.clone().unwrap_or_else(|| context.home_of(CONFIG_FILE).join(CONFIG_FILE));
        Self::connect(&context.repo, read_config(&context.repo.shown(&path), &path)?)
    }

    pub fn issue_key(&self, issue: &Id) -> Result<Key> {
        Key::parse(&format!("{}-{issue}", self.config.ticket_prefix))
    }

    pub fn remote<'r>(&self, repo: &'r Repo) -> Option<Remote<'r>> {
        Remote::of(repo, self.host.git_credentials())
    }

    /// The service that holds `thread`, and its id there.
    pub fn discussion<'t>(&self, thread: &'t Thread) -> (&dyn Discussion, &'t Id) {
        match thread {
            Thread::Issue(id) => (&*self.tracker, id),
            Thread::PullRequest(id) => (&*self.host, id),
        }
    }

    pub fn comment_once(&self, thread: &Thread, mark: &str, text: &str) -> Result<()> {
        let (discussion, id) = self.discussion(thread);
        discussion.comment_once(id, mark, text)
    }
}
