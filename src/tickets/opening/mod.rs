//! Getting from a command to an open ticket: finding or starting it, in the right work tree, after any kill.

pub mod base;
mod bundle;
pub mod existing;
pub mod lookup;
pub mod migration;
pub mod open_ticket;
pub mod recovery;
pub mod rewritten;
pub mod rules;
pub mod source;
pub mod start;
pub mod sync;
mod unpushed;
pub mod work_tree;
