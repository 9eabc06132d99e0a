//! Commands in comments on the ticket and its pull request, and caf's replies.

pub mod commands;
pub mod replies;
mod requests;
