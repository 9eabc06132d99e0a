//! A throwaway project with a scripted agent, and the means to run caf in it.

pub mod act;
mod agent;
mod counting;
pub mod descriptions;
pub mod gitea;
pub mod github;
pub mod gitlab;
pub mod hosted;
pub mod http;
pub mod jobs;
mod machine;
pub mod mock_model;
mod offline;
mod project;
mod proofs;
mod run;
mod scenario;
pub mod story;
mod system;
mod terminal;
pub mod tracker;

pub use agent::Role::{self, Implementer, Planner, Reviewer, Tester};
pub use machine::Machine;
pub use offline::offline;
pub use project::{BRANCH, KEY, Project, TITLE, task_file};
pub use proofs::{FAIL, PASS, UNVERIFIED};
pub use run::Run;
pub use scenario::*;
pub use serde_json::{Value, json};
pub use system::{System, with_no_landlock};
pub use terminal::at_terminal;
