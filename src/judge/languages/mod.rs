//! What caf knows of each language and its tools. To add one, implement [`language::Language`] and list it in [`registry`].

mod c;
mod call;
mod command_tests;
mod dialects;
mod folder;
mod go;
mod java;
mod junit;
mod language;
pub mod linters;
mod node;
mod own_report;
mod php;
mod python;
mod recognise;
mod registry;
mod report_files;
mod results;
mod ruby;
mod runner;
mod rust;
mod selection;
mod settings;
pub mod starts;
pub mod syntax;
mod tap;
mod test_file;
mod test_id;
#[cfg(test)]
mod tests;
mod toolchain;

pub use call::{Call, Line, Task, Use, Variables, publishes};
pub use command_tests::{Tests, lacks_something, misses_only_coverage};
pub use dialects::dialect;
pub use folder::Folder;
pub use language::{LabRun, Runtime, mentions};
pub use node::Packages;
pub use recognise::{
    behind_line, looks_like_tests, missing_tool, recognise, rejected_option, runner_of,
};
pub use registry::{
    LANGUAGES, VERSION_LISTS, allowlist_for, claim, default_allowlist, fetch_commands, listed,
    may_be_a_project, of_file, pins_toolchain, runner_named, runners_for, used_by,
};
pub use report_files::{ReportFiles, read_report};
pub use results::{Counts, Reading, Results, Start};
pub use runner::{Invocation, Runner, Serving};
pub use selection::{Only, Selection, is_operand};
pub use settings::{Settings, differs_only_under, document, fields, short};
pub use test_file::TestFile;
pub use test_id::{Outcome, TestId, TestResult, function_name, split_titles};
pub use toolchain::{Server, Step, Toolchain, one_of, shared_paths};
