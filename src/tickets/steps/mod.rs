//! The steps of a ticket. Each loads, calls out, hands the result to the pipeline, and saves.

mod blind;
pub mod calling;
mod checking;
pub mod gate;
mod implement;
mod improving;
mod joining;
mod plan;
pub mod publish;
mod review;
pub mod run;
mod skips;
pub mod standalone;
pub mod syncing;
pub mod tracking;
mod validate;
pub mod verifiers;
