//! The helper: caf's own program, started afresh, which confines itself and then becomes the child.

use std::io::{Read, Write};
use std::os::fd::{AsFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;
use std::sync::mpsc;

use anyhow::{Context, Result, anyhow};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};

use super::link::{Failure, Order, receive_descriptors, send_descriptors};
use super::{filter, landlock, namespaces};
use crate::sys::process::untouched_command;

/// It returns only if the child's program could not be started.
pub fn helper() -> ExitCode {
    let Some(number) = std::env::args()
        .nth(2)
        .and_then(|word| word.parse::<RawFd>().ok())
        .filter(|number| *number > 2)
    else {
        return ExitCode::FAILURE;
    };
    // SAFETY: caf has left this descriptor open for the helper, and nothing else here owns it.
    let mut socket = unsafe { UnixStream::from_raw_fd(number) };
    let failure = match confine(&mut socket) {
        Ok(order) => {
            let mut command = untouched_command(&order.argv[0]);
            let error = command
                .args(&order.argv[1..])
                .current_dir(&order.dir)
                .envs(order.variables)
                .exec();
            Failure::NotStarted(error.raw_os_error().unwrap_or(libc::EINVAL))
        }
        Err(error) => {
            let _ = send_descriptors(&socket, &[]);
            Failure::NotConfined(format!("{error:#}"))
        }
    };
    let _ = postcard::to_stdvec(&failure).map(|said| socket.write_all(&said));
    ExitCode::FAILURE
}

fn confine(socket: &mut UnixStream) -> Result<Order> {
    fcntl_setfd(&*socket, FdFlags::CLOEXEC)?;
    let shared = receive_descriptors(socket)?;
    let mut said = Vec::new();
    socket.read_to_end(&mut said)?;
    let order: Order = postcard::from_bytes(&said)?;

    let mut own_namespaces = Vec::new();
    if let Some(scratch) = &order.scratch {
        own_namespaces = namespaces::enter(&shared, &order, scratch, socket)
            .context("cannot make the sandbox")?;
    }
    // This also keeps `exec` from giving root its capabilities back.
    set_no_new_privs(true)?;
    let none = CapabilitySet::empty();
    set_capabilities(
        None,
        CapabilitySets {
            effective: none,
            permitted: none,
            inheritable: none,
        },
    )?;
    if order.scratch.is_none() {
        landlock::apply(&order.grants)?;
    }
    hand_calls_over(socket, &order, &own_namespaces)
        .context("this system refuses to let caf supervise a child")?;
    Ok(order)
}

/// Sending is among the supervised calls, and nobody answers those yet. So a thread that has no filter does it.
fn hand_calls_over(socket: &UnixStream, order: &Order, namespaces: &[OwnedFd]) -> Result<()> {
    let (sender, receiver) = mpsc::channel::<OwnedFd>();
    std::thread::scope(|scope| {
        let courier = scope.spawn(move || {
            let calls = receiver.recv()?;
            let all: Vec<_> = [&calls]
                .into_iter()
                .chain(namespaces)
                .map(AsFd::as_fd)
                .collect();
            anyhow::Ok(send_descriptors(socket, &all)?)
        });
        let installed =
            filter::install(order.scratch.is_some(), order.watched).map(|calls| sender.send(calls));
        drop(sender);
        let sent = courier
            .join()
            .map_err(|_| anyhow!("the helper's thread failed"))?;
        installed??;
        sent
    })
}
