//! Git, through the parts of a [`Repo`].
//!
//! libgit2 reads, and writes trees and refs. The `git` program commits, and touches the work tree and the remote,
//! because only it signs, and runs LFS filters, credential helpers and the user's SSH set-up.

mod branches;
pub mod bundle;
mod changes;
mod checkout;
mod commits;
mod lfs;
pub mod merge;
mod program;
mod remote;
mod repo;
pub mod rewrites;
mod store;
mod stored_credentials;
mod submodules;
mod trees;
mod work_tree;
pub use git2::Oid;

pub use branches::USUAL_BASES;
pub use changes::changes_and_moves;
pub use changes::gains_secret;
pub use lfs::lfs_dir;
pub use program::Git;
pub use remote::Remote;
pub use repo::Repo;
pub use stored_credentials::stored_credential;
pub use trees::digest;
