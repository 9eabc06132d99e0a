//! Where tickets and pull requests live: the traits, the HTTP client, and one folder a service.

pub mod discussion;
pub mod forge;
pub mod host;
mod http;
mod jira;
mod linear;
pub mod settings;
pub mod tracker;
