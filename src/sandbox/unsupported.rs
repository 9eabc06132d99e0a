//! Stands in for `kernel.rs` on systems that have no Landlock.

use std::io;
use std::process::Command;

use anyhow::{Result, bail};

use super::policy::Grants;

const ONLY_LINUX: &str = "caf has a sandbox only on Linux";

pub enum Ruleset {}

impl Ruleset {
    pub fn new(Grants { read: _read, write: _write, foreign_tree: _foreign_tree }: &Grants) -> Result<Self> {
        bail!(ONLY_LINUX)
    }

    pub fn enclose(&self, _: &mut Command) -> Result<()> {
        match *self {}
    }
}

pub fn probe() -> Result<()> {
    bail!(ONLY_LINUX)
}

pub fn hide_own_process() -> io::Result<()> {
    Ok(())
}
