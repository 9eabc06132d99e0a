//! Coding agents: one runner a program, behind one trait.

mod call;
mod command;
mod events;
mod fault;
mod listener;
mod programs;
mod prompt;
mod roles;
mod runner;
mod template;
mod transcript;

pub use call::{Agent, Call, Called, Version};
pub use programs::PROGRAMS;
pub use prompt::{Briefing, prompt};
pub use roles::{Duties, Writes};
pub use runner::{AgentExit, Program};
pub use transcript::readable;
