//! Which paths a child in a lab is granted.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use super::grants::{Grants, Right};
use super::places::{CREDENTIALS, existing, locate};
use super::site::{Site, Work};
use super::toolchains::{self, Finder, SYSTEM};
use crate::sys::config::{Config, SandboxSettings};
use crate::sys::error::{WithHint, hinted};
use crate::sys::files::paths::{normalised, resolve};
use crate::sys::process::{self, Variables};
use crate::sys::shell;
use crate::sys::tools::listed;

/// Folders that hold both programs and whatever else tools keep.
const SHARED_FOLDERS: [&str; 4] = ["~", "$XDG_DATA_HOME", "$XDG_CONFIG_HOME", "$XDG_CACHE_HOME"];

/// The paths that entries of `sandbox` name. A relative one counts from `checkout`.
pub fn configured_paths(entries: &[String], checkout: &Path) -> Vec<PathBuf> {
    let variables = process::variables();
    entries
        .iter()
        .flat_map(|entry| locate(entry, &variables))
        .map(|path| normalised(&checkout.join(path)))
        .collect()
}

/// Refuses what cannot be kept, and creates the folders that are to be writable.
pub fn check_settings(settings: &SandboxSettings, checkout: &Path) -> Result<()> {
    if let Some(path) = configured_paths(&settings.hidden, checkout)
        .iter()
        .find(|path| path.starts_with(checkout))
    {
        return Err(hinted(
            format!(
                "`sandbox.hidden` names {}, but nothing in the work tree can be hidden",
                path.display()
            ),
            "take it out of `sandbox.hidden`: what git tracks is in the lab, and the rest is out of reach already",
        ));
    }
    super::network::check_entries(&settings.network)?;
    for folder in writable(settings, checkout)
        .into_iter()
        .filter(|path| !path.exists())
    {
        let created = fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()));
        created.hint("create it, or take it out of `sandbox.writable`")?;
    }
    Ok(())
}

/// The lab stands in for the checkout, so a path in there needs no grant.
fn writable(settings: &SandboxSettings, checkout: &Path) -> Vec<PathBuf> {
    configured_paths(&settings.writable, checkout)
        .into_iter()
        .filter(|path| !path.starts_with(checkout))
        .collect()
}

/// The socket of a container engine that `sandbox.writable` opens. A container can mount whatever the sandbox hides.
pub fn reachable_docker(settings: &SandboxSettings, checkout: &Path) -> Option<PathBuf> {
    let opened = writable(settings, checkout);
    let mut sockets = opened.iter().flat_map(|path| {
        [
            path.clone(),
            path.join("docker.sock"),
            path.join("podman.sock"),
        ]
    });
    sockets.find(|path| {
        ["docker.sock", "podman.sock"]
            .iter()
            .any(|name| path.ends_with(name))
            && path
                .metadata()
                .is_ok_and(|found| found.file_type().is_socket())
    })
}

/// `variables` are the child's, before they are pointed at the lab.
pub fn grants(config: &Config, site: &Site, work: &Work, variables: &Variables) -> Grants {
    let mut grants = Grants::default();
    for folder in SYSTEM {
        grants.set(folder.as_ref(), Right::Read);
    }
    let mut personal: Vec<_> = SHARED_FOLDERS
        .iter()
        .flat_map(|place| locate(place, variables))
        .collect();
    personal.extend([site.checkout.clone(), site.main_checkout.clone()]);
    let personal: Vec<_> = personal.iter().map(|path| resolve(path).path).collect();
    let beside = site
        .main_checkout
        .parent()
        .filter(|folder| !holds_the_system(folder));
    for path in personal
        .iter()
        .map(PathBuf::as_path)
        .chain(beside)
        .filter(|path| !holds_the_system(path))
    {
        grants.set(path, Right::Hidden);
    }
    for path in secret_files(variables) {
        grants.set(&path, Right::Hidden);
    }
    for path in tools(config, site, work, variables, &personal) {
        grants.add_readable(&path);
    }
    for path in configured_paths(&config.sandbox.hidden, &site.main_checkout) {
        grants.hide_all(&path);
    }

    let mut readable = configured_paths(&config.sandbox.readable, &site.main_checkout);
    readable.extend(site.readable.iter().cloned());
    if let Work::Agent(needs) = work {
        readable.extend(
            needs
                .readable
                .iter()
                .flat_map(|place| locate(place, variables)),
        );
    }
    for path in readable {
        grants.set(&path, Right::Read);
    }
    for path in writable(&config.sandbox, &site.main_checkout)
        .iter()
        .chain([&site.root, &site.home])
    {
        grants.set(path, Right::Write);
    }
    // The lab's links to the folders beside the repository.
    for entry in site
        .root
        .with_file_name("")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
    {
        grants.links.extend(
            entry
                .path()
                .read_link()
                .map(|target| (entry.path(), target)),
        );
    }
    grants
}

fn holds_the_system(folder: &Path) -> bool {
    Path::new("/usr/local").starts_with(folder)
}

fn secret_files(variables: &Variables) -> Vec<PathBuf> {
    let of_registries = listed(|tools| tools.settings).chain(listed(|tools| tools.logins));
    let places = CREDENTIALS.iter().copied().chain(of_registries);
    // `NETRC=/dev/null` names no secret.
    places
        .flat_map(|place| locate(place, variables))
        .filter(|path| path.is_file() || path.is_dir())
        .collect()
}

/// The toolchains, and the programs that the configuration names. None of them is in the checkout.
fn tools(
    config: &Config,
    site: &Site,
    work: &Work,
    variables: &Variables,
    personal: &[PathBuf],
) -> Vec<PathBuf> {
    let mut finder = Finder::new(personal);
    for program in site.linked.iter().chain(&named_programs(config)) {
        finder.add(program);
    }
    let mut found = on_search_path(variables, personal);
    for place in toolchains::places() {
        found.extend(
            existing(place, variables, &site.home)
                .into_iter()
                .map(|(path, _)| path),
        );
    }
    // A project's runners start behind caf's shim.
    let mut own = Vec::from_iter(process::own_program());
    if let Work::Agent(needs) = work {
        needs.command.iter().for_each(|path| finder.add(path));
        own.extend(needs.command.iter().filter(|path| path.is_file()).cloned());
    }
    found.extend(finder.found);
    found.retain(|path| {
        let real = resolve(path).path;
        !real.starts_with(&site.checkout)
            && !personal.iter().any(|personal| personal.starts_with(&real))
    });
    found.into_iter().chain(own).collect()
}

/// Looking at every program takes a few milliseconds, so it is done once.
fn on_search_path(variables: &Variables, personal: &[PathBuf]) -> BTreeSet<PathBuf> {
    static FOUND: Mutex<BTreeMap<Option<OsString>, BTreeSet<PathBuf>>> =
        Mutex::new(BTreeMap::new());
    let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = found
        .entry(variables.get(&OsString::from("PATH")).cloned())
        .or_insert_with(|| {
            let mut finder = Finder::new(personal);
            finder.add_search_path(variables);
            finder.found
        });
    entry.clone()
}

/// Those that a command of the configuration starts by their whole path.
fn named_programs(config: &Config) -> Vec<PathBuf> {
    let rules = config.agents.validator.tests.iter().map(|rule| &rule.run);
    let services = config
        .services
        .iter()
        .flat_map(|service| service.ready.iter().chain([&service.run]));
    let lines = config
        .install
        .iter()
        .chain(&config.setup[..])
        .chain(&config.checks[..])
        .chain(rules)
        .chain(services);
    let commands = lines.flat_map(|line| shell::simple_commands(line));
    commands
        .filter_map(|argv| argv.into_iter().next())
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .collect()
}
