//! Gates that the planner asks to skip.

use anyhow::Result;

use crate::sys::process::variable;
use crate::tickets::opening::open_ticket::OpenTicket;
use crate::tickets::pipeline::Gate;
use crate::tickets::spec::{TASKS, Tasks};
use crate::tickets::store::TaskFolder;

pub fn skips_enabled() -> bool {
    variable("AGENT_SKIP_ENABLED").is_some_and(|value| value == "true")
}

/// The planner's reason for skipping `gate`, if that is allowed.
pub fn skip_reason(folder: &TaskFolder, gate: Gate) -> Result<Option<String>> {
    let skips = Tasks::parse(&folder.text(TASKS)?).skips;
    Ok(skips
        .into_iter()
        .find(|skip| skip.gate == gate && skips_enabled())
        .map(|skip| skip.reason))
}

pub fn skip(ticket: &mut OpenTicket, gate: Gate, reason: &str) -> Result<()> {
    let stamp = ticket.stamp("planner");
    ticket.state.skip(gate, reason, stamp);
    ticket.save(&format!("skip {}", gate.step()))
}
