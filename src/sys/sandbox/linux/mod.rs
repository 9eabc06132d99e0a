//! The two sandboxes of Linux.
//!
//! caf starts itself as a [`helper`], which confines itself and becomes the child. With namespaces it builds a file
//! system of only what is granted; without, it applies Landlock. In both it hands some system calls to a supervisor
//! in caf, which decides on connections and learns which paths a run asks for.

mod call;
mod cell;
mod filter;
mod helper;
mod landlock;
mod link;
mod mounts;
mod namespaces;
mod paths;
mod ports;
mod sockets;
mod supervisor;

pub use cell::{Cell, HELPER};
pub use helper::helper;

/// Closes caf's memory and environment to unprivileged processes, even where there is no sandbox.
pub fn hide_own_process() -> std::io::Result<()> {
    Ok(rustix::process::set_dumpable_behavior(
        rustix::process::DumpableBehavior::NotDumpable,
    )?)
}
