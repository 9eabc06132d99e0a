//! The two jobs of a CI run: one that an event wakes, and one that publishes its work.

mod event;
mod publisher;
mod schedule;
mod subject;

pub use event::{EventMode, event};
pub use publisher::publish_bundle;

mod waking;
