//! Gates that the planner asks to skip.

use anyhow::Result;

use crate::sys::process::variable;
use crate::tickets::opening::session::Session;
use crate::tickets::pipeline::Gate;
use crate::tickets::spec::{TASKS, Tasks};

pub fn skips_enabled() -> bool {
    variable("AGENT_SKIP_ENABLED").is_some_and(|value| value == "true")
}

/// The planner's reason for skipping `gate`, if that is allowed.
pub fn skip_reason(session: &Session, gate: Gate) -> Result<Option<String>> {
    let skips = Tasks::parse(&session.folder.text(TASKS)?).skips;
    Ok(skips.into_iter().find(|skip| skip.gate == gate && skips_enabled()).map(|skip| skip.reason))
}

pub fn skip(session: &mut Session, gate: Gate, reason: &str) -> Result<()> {
    let stamp = session.stamp("planner");
    session.state.skip(gate, reason, stamp);
    session.save(&format!("skip {}", gate.step()))
}
