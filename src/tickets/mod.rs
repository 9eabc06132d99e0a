//! Moves a ticket through its gates, and asks the judge.

pub mod agent;
pub mod ci;
pub mod clean;
pub mod jobs;
pub mod opening;
pub mod people;
pub mod pipeline;
pub mod remote;
pub mod report;
pub mod spec;
pub mod steps;
pub mod store;
pub mod summary;
pub mod views;
