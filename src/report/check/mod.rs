//! What `caf check` found, in each of its formats.

mod annotations;
mod checked;
mod findings;
mod for_agent;
mod json;
mod markdown;
mod sarif;

pub use annotations::annotations;
pub use checked::{CheckStatus, Checked, check_status};
pub use for_agent::objection;
pub use json::json;
pub use markdown::markdown;
pub use sarif::sarif;
