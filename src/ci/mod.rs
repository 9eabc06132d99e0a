//! What a CI system says and hears: the event, the run, outputs and the job summary.

mod event;
mod outputs;
mod run;

pub use event::Event;
pub use outputs::{write_job_summary, write_outputs};
pub use run::CiRun;
