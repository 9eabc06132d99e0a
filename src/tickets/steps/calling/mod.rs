//! Calling an agent: what it is told, what it may write, and how it ended.

pub mod agent_call;
pub mod briefing;
pub mod comments;
pub mod guidance;
pub mod sight;
pub mod write_limit;
