//! Which statements a change has touched, the probes that show who runs them, and what those have noted.

mod changed_code;
mod hits;
mod lost_steps;
mod probed_text;
#[cfg(test)]
mod tests;
mod unmutated;

pub use changed_code::{FileCode, Point, PointKind, changed_code};
pub use hits::{Hits, Reacher};
pub use probed_text::probed_text;
pub use unmutated::with_unmutated_change;
