//! The CI run that caf is in, if any, and what caf tells it.

mod outputs;
mod run;

pub use outputs::{write_job_summary, write_outputs};
pub use run::CiRun;
