//! GitHub, Gitea, GitLab, and no forge at all. Each is both a tracker and a code host.

mod accounts;
mod advice;
mod commits;
mod connect;
mod credentials;
mod gitea;
mod github;
mod gitlab;
mod issues;
mod local;
mod marker;
mod remote;
pub use connect::connect;
