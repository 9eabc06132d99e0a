//! What services publish about their APIs.

mod graphql;
mod rest;

use super::Machine;
pub use graphql::GraphQl;
pub use rest::Rest;

/// A file that `.ci/tools` took from a package.
pub fn description(name: &str) -> String {
    let path = Machine::tools().join(name);
    std::fs::read_to_string(&path)
        .unwrap_or_else(|_| panic!("this test needs {}; .ci/run installs it", path.display()))
}
