//! The CI system that caf runs in, if any, and what caf tells it.

mod actions;
mod gitlab;
mod system;

pub use actions::write_job_summary;
pub use system::CiRun;
use system::System;

/// Outside CI it is Actions, whose files caf writes to wherever they are named.
pub fn system() -> &'static dyn System {
    match gitlab::GitLab.is_running() && !actions::Actions.is_running() {
        true => &gitlab::GitLab,
        false => &actions::Actions,
    }
}

impl CiRun {
    pub fn is_under_way() -> bool {
        system().is_running()
    }

    pub fn this() -> Self {
        system().run()
    }
}

pub fn write_outputs(summary: &impl serde::Serialize) -> anyhow::Result<()> {
    system().write_outputs(&serde_json::to_value(summary)?)
}
