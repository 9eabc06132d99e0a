//! One run: a command with its services, which share a home, a temp folder and a network that end with them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};

use super::denial::{Denial, Surroundings};
use super::environment::Environment;
use super::grants::{Grants, Right};
use super::home::Furnishing;
use super::level::Level;
use super::lookups::Lookup;
use super::network::{Gate, Host, PROXY_VARIABLES, Proxy, Reach};
use super::permissions::{OWN_TEMPS, Permissions};
use super::site::Site;
use super::{linux, seatbelt};
use crate::sys::error::WithHint;
use crate::sys::files::access::PrivateFolder;
use crate::sys::process::{Confine, Launch, Program, tool};

#[derive(Clone)]
pub(super) struct Rules {
    pub level: Level,
    pub site: Site,
    pub environment: Environment,
    pub grants: Grants,
    pub furnishing: Furnishing,
    pub reach: Reach,
    pub persons_home: Option<PathBuf>,
    pub needs_proxy: bool,
    /// With namespaces, the lab is at the checkout's path too, so that an editable install finds the lab's code.
    pub stands_in_for_checkout: bool,
    /// Whether it may connect to the sockets in `sandbox.writable`.
    pub may_use_sockets: bool,
}

pub struct Enclosure {
    rules: Rules,
    furnishing: Mutex<Furnishing>,
    gate: Arc<Gate>,
    proxy: Option<Proxy>,
    cell: Option<linux::Cell>,
    is_watched: bool,
    temp: PathBuf,
    /// Holds `temp`, and is dropped last.
    _folder: PrivateFolder,
}

impl Enclosure {
    pub(super) fn new(mut rules: Rules, watched: bool) -> Result<Self> {
        let folder = PrivateFolder::new_in(&std::env::temp_dir(), "caf-");
        let folder = folder.hint("set TMPDIR to a folder that you can write to")?;
        let outer = folder.path().canonicalize()?;
        // Short, since the path of a socket in it may have about 100 bytes.
        let temp = outer.join("t");
        std::fs::create_dir(&temp).context("cannot make a temp folder")?;
        rules.grants.set(&temp, Right::Write);
        rules.environment.set("TMPDIR", &temp);
        let is_confined = rules.level.why_missing().is_none();
        if rules.level != Level::Off {
            rules.environment.set("XDG_RUNTIME_DIR", &temp);
        }

        let gate = Arc::new(Gate::new(rules.reach.clone()));
        let proxy = (is_confined && rules.needs_proxy)
            .then(|| Proxy::start(gate.clone()))
            .transpose()?;
        if is_confined {
            for name in PROXY_VARIABLES
                .iter()
                .flat_map(|name| [name.to_string(), name.to_lowercase()])
            {
                rules
                    .environment
                    .variables
                    .remove(std::ffi::OsStr::new(&name));
            }
        }
        for (name, value) in proxy.iter().flat_map(Proxy::variables) {
            rules.environment.set(&name, value);
        }
        for tooling in crate::toolings() {
            let needed = tooling
                .child_variables(&rules.site.root, &temp, &|name| rules.environment.get(name));
            rules.environment.variables.extend(
                needed
                    .into_iter()
                    .map(|(name, value)| (name.into(), value.into())),
            );
        }

        let cell = matches!(rules.level, Level::Namespaces | Level::Landlock).then(|| {
            linux::Cell::new(Permissions {
                grants: rules.grants.clone(),
                scratch: (rules.level == Level::Namespaces).then_some(outer),
                alias: alias(&rules).map(|(checkout, lab)| (checkout.to_owned(), lab.to_owned())),
                own_folders: vec![
                    rules.site.root.clone(),
                    rules.site.home.clone(),
                    temp.clone(),
                ],
                may_use_sockets: rules.may_use_sockets,
                gate: gate.clone(),
                proxy_port: proxy.as_ref().map(Proxy::port),
                watched,
            })
        });
        let mut furnishing = std::mem::take(&mut rules.furnishing);
        furnishing.put_in()?;
        let is_watched = cell.is_some() && (watched || rules.level == Level::Landlock);
        Ok(Self {
            rules,
            furnishing: furnishing.into(),
            gate,
            proxy,
            cell,
            is_watched,
            temp,
            _folder: folder,
        })
    }

    pub fn environment(&self) -> &Environment {
        &self.rules.environment
    }

    /// The run's own temp folder, which caf can use too.
    pub fn temp_dir(&self) -> &Path {
        &self.temp
    }

    /// Those in which the run can leave something, outside the lab. It cannot replace the folders themselves.
    pub fn scratch_folders(&self) -> Vec<PathBuf> {
        let beside = OWN_TEMPS.map(|(name, _)| self.temp.with_file_name(name));
        [&beside[..], std::slice::from_ref(&self.temp)].concat()
    }

    pub fn is_confined(&self) -> bool {
        self.rules.level.why_missing().is_none()
    }

    /// Whether two runs at once can use the same port.
    pub fn has_own_network(&self) -> bool {
        self.rules.level == Level::Namespaces
    }

    /// Every path that the run has asked for, if that is known, and what it would have had outside and was denied.
    pub fn findings(&self) -> (Option<BTreeSet<Lookup>>, BTreeSet<Denial>) {
        let Rules {
            level,
            grants,
            site,
            persons_home,
            ..
        } = &self.rules;
        let mut denials = self.gate.denials();
        let Some(cell) = &self.cell else {
            return (None, denials);
        };
        let surroundings = Surroundings {
            level,
            grants,
            site,
            persons_home: persons_home.as_deref(),
        };
        let lookups = cell.lookups().resolved(alias(&self.rules));
        denials.extend(cell.denials(&|path| surroundings.spelled(path)));
        denials.extend(surroundings.denied(&lookups));
        (
            Some(lookups).filter(|_| self.is_watched && !cell.lookups().is_incomplete),
            denials,
        )
    }

    pub fn hosts_reached(&self) -> BTreeSet<Host> {
        self.gate.reached()
    }

    /// Gives the person each login that an agent program has renewed so far.
    pub fn return_renewed_logins(&self) {
        self.furnishing
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .return_renewed_logins();
    }
}

fn alias(rules: &Rules) -> Option<(&Path, &Path)> {
    let Site { checkout, root, .. } = &rules.site;
    let is_free =
        rules.grants.rights.get(checkout) == Some(&Right::Hidden) && !root.starts_with(checkout);
    (rules.level == Level::Namespaces && rules.stands_in_for_checkout && is_free)
        .then_some((checkout, root))
}

impl Confine for Enclosure {
    fn launch(&self, program: &Program) -> Result<Launch<'_>> {
        let mut variables = self.rules.environment.variables.clone();
        variables.extend(
            program
                .env
                .iter()
                .map(|(name, value)| (name.into(), value.into())),
        );
        variables.insert("PWD".into(), program.dir.into());
        if let Some(cell) = &self.cell {
            return cell.launch(program, variables);
        }
        let mut argv = program.argv.to_vec();
        if self.rules.level == Level::Seatbelt {
            argv = seatbelt::wrapped(
                argv,
                &self.rules.grants,
                &self.rules.reach,
                self.proxy.as_ref().map(Proxy::port),
            )?;
        }
        let mut command: Command = tool::command(&argv[0]);
        command
            .args(&argv[1..])
            .current_dir(program.dir)
            .env_clear()
            .envs(variables);
        Ok(Launch::plain(command))
    }

    fn temp_dir(&self) -> &Path {
        &self.temp
    }
}

impl Drop for Enclosure {
    fn drop(&mut self) {
        let furnishing = self
            .furnishing
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        furnishing.return_renewed_logins();
        furnishing.take_out();
    }
}
