//! The ticket's state machine. Pure: no file, clock, process or environment.

mod accepting;
mod blind;
mod budget;
mod decisions;
mod gate;
mod id;
mod improving;
mod inbox;
mod key;
#[cfg(test)]
mod limits_tests;
mod notes;
#[cfg(test)]
mod properties;
mod records;
mod resume;
mod ruling;
mod server_state;
mod stages;
mod state;
mod syncing;
mod turns;
mod verdict;

pub use decisions::AfterExit;
pub use gate::*;
pub use id::Id;
pub use inbox::{CommandReply, Inbox, Position, TrackerReading};
pub use key::Key;
pub use resume::Resumed;
pub use ruling::{Ruling, Rulings, Word};
pub use server_state::ServerState;
pub use stages::{Gate, Limits, STAGES, Step};
pub use state::*;
pub use verdict::{SpecReading, Verdict};
