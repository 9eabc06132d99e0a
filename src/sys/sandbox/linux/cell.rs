//! caf's side of a run: starts the helper for each of its programs, and supervises them.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::sync::{Arc, MutexGuard, OnceLock};

use anyhow::{Context, Result, anyhow};
use rustix::io::{FdFlags, fcntl_setfd};

use super::link::{Failure, Order, receive_descriptors, send_descriptors};
use super::supervisor::Supervisor;
use crate::sys::process::{CouldNotStart, Launch, Program, Variables, tool};
use crate::sys::sandbox::denial::Denial;
use crate::sys::sandbox::lookups::Lookups;
use crate::sys::sandbox::permissions::Permissions;

/// The first argument with which caf is the helper. The second is the number of its socket.
pub const HELPER: &str = "enter-sandbox";

pub struct Cell {
    supervisor: Arc<Supervisor>,
    /// The user and network namespaces that the first program made, and that the others join.
    namespaces: OnceLock<Vec<OwnedFd>>,
}

impl Cell {
    pub fn new(permissions: Permissions) -> Self {
        Self {
            supervisor: Arc::new(Supervisor::new(permissions)),
            namespaces: OnceLock::new(),
        }
    }

    pub fn launch(&self, program: &Program, variables: Variables) -> Result<Launch<'_>> {
        let Permissions {
            grants,
            scratch,
            alias,
            watched,
            ..
        } = &self.supervisor.permissions;
        let order = Order {
            argv: program.argv.to_vec(),
            dir: program.dir.to_owned(),
            variables: variables.into_iter().collect(),
            grants: grants.clone(),
            scratch: scratch.clone(),
            alias: alias.clone(),
            watched: *watched,
        };
        let (ours, theirs) = UnixStream::pair().context("could not prepare the sandbox")?;
        // The helper gets no variable: one such as LD_PRELOAD would act before it is confined.
        let mut command = tool::command("/proc/self/exe");
        command
            .arg0("caf")
            .args([HELPER, &theirs.as_raw_fd().to_string()])
            .env_clear()
            .current_dir("/");
        // SAFETY: between fork and exec the closure only makes a system call; it neither allocates nor locks.
        unsafe { command.pre_exec(move || Ok(fcntl_setfd(&theirs, FdFlags::empty())?)) };
        Ok(Launch {
            command,
            once_started: Box::new(move || self.hand_over(ours, &order)),
        })
    }

    /// Returns once the child's own program has started.
    fn hand_over(&self, mut socket: UnixStream, order: &Order) -> Result<()> {
        let shared: Vec<_> = self
            .namespaces
            .get()
            .into_iter()
            .flatten()
            .map(AsFd::as_fd)
            .collect();
        send_descriptors(&socket, &shared)?;
        socket.write_all(&postcard::to_stdvec(order)?)?;
        socket.shutdown(Shutdown::Write)?;

        let mut descriptors = receive_descriptors(&socket)?.into_iter();
        if let Some(calls) = descriptors.next() {
            self.namespaces.get_or_init(|| descriptors.collect());
            let supervisor = self.supervisor.clone();
            std::thread::Builder::new().spawn(move || supervisor.serve(calls))?;
        }
        let mut said = Vec::new();
        socket.read_to_end(&mut said)?;
        match postcard::from_bytes(&said) {
            Ok(Failure::NotConfined(why)) => Err(anyhow!(why)),
            Ok(Failure::NotStarted(number)) => Err(io::Error::from_raw_os_error(number))
                .context(CouldNotStart(order.argv[0].clone())),
            Err(_) if self.namespaces.get().is_none() => {
                Err(anyhow!("the sandbox's helper ended without a word"))
            }
            Err(_) => Ok(()),
        }
    }

    pub fn lookups(&self) -> MutexGuard<'_, Lookups> {
        self.supervisor.paths.lookups()
    }

    /// Those of sockets and ports. `spelled` writes a path as `caf.yaml` would.
    pub fn denials(&self, spelled: &dyn Fn(&Path) -> String) -> BTreeSet<Denial> {
        self.supervisor.sockets.denials(spelled)
    }
}
