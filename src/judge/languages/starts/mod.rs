//! How caf hears from a runner, whatever script, task runner or pipe stands around it.
//!
//! Each command gets a folder. Small programs there stand first on its PATH, in place of `node`, `go` and the like.
//! They start caf's [`shim`], which sees the real arguments. If those start a runner, it asks for a report and
//! selects the tests. Python's runners load a reporter of caf's instead, which does the same. Either leaves a few files
//! for each start of a runner, and takes the folder out of the tests' environment.

mod folder;
mod instructions;
mod shim;

pub use folder::StartsFolder;
pub use instructions::{Instructions, Narrowing, REPORT_NAME};
pub use shim::{SHIM, shim};
