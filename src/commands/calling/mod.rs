//! Calling an agent: what it is told, what it may write, and how it ended.

pub mod agent_call;
mod briefing;
mod guidance;
mod write_limit;
