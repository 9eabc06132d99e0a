//! `caf check` as an agent's stop hook. Claude Code, Codex and Gemini CLI ask and are answered alike.

mod answer;
mod blocks;

pub use answer::Hook;
