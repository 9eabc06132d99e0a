//! Stands in for `linux` on other systems.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::denial::Denial;
use super::grants::Grants;
use super::lookups::Lookups;
use super::network::Gate;
use crate::process::{Launch, Program, Variables};

pub const HELPER: &str = "enter-sandbox";

#[expect(dead_code)]
pub struct Terms {
    pub grants: Grants,
    pub scratch: Option<PathBuf>,
    pub alias: Option<(PathBuf, PathBuf)>,
    pub own_folders: Vec<PathBuf>,
    pub may_use_sockets: bool,
    pub gate: Arc<Gate>,
    pub proxy_port: Option<u16>,
    pub watched: bool,
}

pub struct Cell;

impl Cell {
    pub fn new(_: Terms) -> Self {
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
