//! Stands in for `linux` on other systems.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::denial::Denial;
use super::lookups::Lookups;
use super::permissions::Permissions;
use crate::sys::process::{Launch, Program, Variables};

pub const HELPER: &str = "enter-sandbox";

pub struct Cell;

impl Cell {
    pub fn new(_: Permissions) -> Self {
        Self
    }

    pub fn launch(&self, _: &Program, _: Variables) -> Result<Launch<'_>> {
        bail!("this system is neither Linux nor macOS")
    }

    pub fn lookups(&self) -> Lookups {
        Lookups::default()
    }

    pub fn denials(&self, _: &dyn Fn(&Path) -> String) -> BTreeSet<Denial> {
        BTreeSet::new()
    }
}

pub fn helper() -> ExitCode {
    ExitCode::FAILURE
}

pub fn hide_own_process() -> std::io::Result<()> {
    Ok(())
}
