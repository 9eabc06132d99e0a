//! What caf knows of each language and its tools. To add one, implement [`language::Language`] and list it in [`registry`].

mod command_tests;
mod folder;
mod go;
mod java;
mod junit;
mod language;
mod node;
mod python;
mod recognise;
mod registry;
mod results;
mod ruby;
mod runner;
mod rust;
mod settings;
pub mod syntax;
mod test_file;
#[cfg(test)]
mod tests;
mod toolchain;

pub use command_tests::Tests;
pub use folder::Folder;
pub use junit::ReportFiles;
pub use language::{LabRun, mentions};
pub use node::Packages;
pub use recognise::{ask_for_report, behind_line, missing_tool, recognise};
pub use registry::{
    LANGUAGES, allowlist_for, default_allowlist, detect, fetch_commands, listed, may_hold_inline_tests, of_file,
    runners_for, used_by,
};
pub use results::{Counts, Outcome, Reading, Results, TestId, TestResult};
pub use runner::{Invocation, Reporting};
pub use settings::{Settings, document, short};
pub use test_file::TestFile;
pub use toolchain::{Step, Toolchain};
