//! A ticket in a repository: its folder and state file, its branch, its lock and its journal.

mod branches;
mod folder;
pub mod journal;
mod local_note;
mod lock;
mod sparse;
pub mod state_file;
mod work_trees;

pub use branches::{merged_into, ticket_keys};
pub use folder::{SPEC_FILES, TaskFolder, observed};
pub use local_note::LocalNote;
pub use lock::{Lock, busy_branches, killed_command};
pub use sparse::widen_sparse_checkout;
pub use work_trees::{
    add_work_tree, clear_unfinished_work_tree, remove_work_tree, work_tree_place,
};
