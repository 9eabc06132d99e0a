//! The ticket's state machine. Pure: no file, clock, process or environment.

mod decisions;
mod gate;
mod inbox;
mod key;
#[cfg(test)]
mod limits_tests;
#[cfg(test)]
mod properties;
mod resume;
mod server_state;
mod state;
mod turns;
pub mod verifiers;

pub use decisions::AfterExit;
pub use gate::*;
pub use inbox::{CommandReply, Inbox};
pub use key::Key;
pub use resume::Resumed;
pub use server_state::ServerState;
pub use state::*;
