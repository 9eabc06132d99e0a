//! What a CI system says of the event that started a run.

mod event;

pub use event::Event;
