//! Runs in scratch checkouts: proofs without the change, failed checks on the base, and what a clean checkout lacks.

mod checkout;
mod failed_checks;
mod leaks;
mod passed;
mod proofs;
mod untracked;

pub use self::failed_checks::blame_base;
pub use self::leaks::redirected;
pub use self::passed::Passed;
pub use self::proofs::compare;
