//! What caf knows of each language and its tools. To add one, implement [`ecosystem::Ecosystem`] and list it in [`registry`].

mod command_tests;
mod ecosystem;
mod folder;
mod go;
mod java;
mod junit;
mod node;
mod output_folders;
mod python;
mod recognise;
mod registry;
mod results;
mod ruby;
mod runner;
mod rust;
mod settings;
mod test_file;
#[cfg(test)]
mod tests;
mod toolchain;

pub use command_tests::Tests;
pub use ecosystem::{LabRun, mentions};
pub use folder::{Folder, read_text};
pub use junit::ReportFiles;
pub use node::Packages;
pub use output_folders::{files_in, in_projects};
pub use recognise::{ask_for_report, behind_line, missing_tool, recognise};
pub use registry::{
    ECOSYSTEMS, allowlist_for, default_allowlist, detect, fetch_commands, fits, is_build_cache, is_dependency_file,
    listed, may_hold_inline_tests, names_own_place, of_file, runners_for, used_by,
};
pub use results::{Counts, Outcome, Reading, Results, TestId, TestResult};
pub use runner::{Invocation, Reporting};
pub use settings::{Settings, document, file_name, short};
pub use test_file::TestFile;
pub use toolchain::{Step, Toolchain};
