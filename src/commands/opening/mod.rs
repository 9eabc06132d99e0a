//! Getting from a command to an open ticket: finding or starting it, in the right work tree, after any kill.

pub mod locate;
mod migration;
mod recovery;
pub mod start;
pub mod work_tree;
