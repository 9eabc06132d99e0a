//! Results as text for a terminal, and what `caf check` found in each of its formats. Pure.

mod annotations;
mod code_quality;
pub mod columns;
pub mod file_lines;
mod findings;
mod for_agent;
mod html;
mod json;
mod junit;
mod markdown;
pub mod mutant_lines;
pub mod overview;
mod sarif;
pub mod stats;
pub mod styles;
pub mod test_lines;
mod text;
pub mod timeline;

pub use annotations::annotations;
pub use code_quality::code_quality;
pub use for_agent::{Objection, Point, objection};
pub use html::html;
pub use json::json;
pub use junit::junit;
pub use markdown::markdown;
pub use sarif::sarif;

pub use text::text;
