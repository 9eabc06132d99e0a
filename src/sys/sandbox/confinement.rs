//! The rules for one kind of work in one lab.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::enclosure::{Enclosure, Rules};
use super::environment::Environment;
use super::grants::Right;
use super::home::Furnishing;
use super::level::Level;
use super::network::{Host, Reach, Upstream, hosts_in, registries_in};
use super::places::locate;
use super::policy::{check_settings, grants};
use super::probe::level;
use super::site::{Author, Site, Work};
use crate::sys::config::Config;
use crate::sys::process::{self, Variables};
use crate::sys::tools::listed;

pub struct Confinement {
    rules: Rules,
}

impl Confinement {
    pub fn new(config: &Config, site: &Site, work: Work) -> Result<Self> {
        check_settings(&config.sandbox, &site.main_checkout)?;
        let level = level(config.sandbox.mode)?;
        let mut environment = match &work {
            Work::Agent(needs) => Environment::for_agent(config, needs),
            Work::Install(Author::Person | Author::Agent) => Environment::new(
                config,
                &Vec::from_iter(listed(|tools| tools.registry_variables)),
                config.env.clone(),
            ),
            Work::Install(Author::Stranger)
            | Work::SetupAlone(_)
            | Work::Command
            | Work::Mutant => Environment::for_commands(config),
        };
        let mut persons = process::variables();
        persons.extend(
            environment
                .configured
                .iter()
                .map(|(name, value)| (name.into(), value.into())),
        );
        let grants = grants(config, site, &work, &persons);
        let registries = registries(&persons);
        let persons_home = locate("~", &persons)
            .pop()
            .and_then(|home| home.canonicalize().ok());

        let mut furnishing = Furnishing::new(&config.sandbox, site, &work, &persons, &registries);
        let reach = reach(config, site, &work, registries, &environment, &furnishing);
        environment.move_to_lab(&site.checkout, &site.root);
        if level == Level::Off
            || persons_home
                .as_ref()
                .is_some_and(|home| grants.right_to(home) == Right::Write)
        {
            furnishing = Furnishing::default();
        } else {
            environment.move_home(&site.home, |path| grants.right_to(path) == Right::Write);
        }
        let is_agent = matches!(work, Work::Agent(..));
        // Proxy variables change what some tests do, so a suite that needs no host gets none.
        let needs_proxy = is_agent
            || matches!(work, Work::Install(_) | Work::SetupAlone(_))
            || (matches!(work, Work::Command)
                && (level == Level::Seatbelt || reach.upstream.is_set()));
        let rules = Rules {
            level,
            site: site.clone(),
            environment,
            grants,
            furnishing,
            reach,
            persons_home,
            needs_proxy,
            stands_in_for_checkout: !is_agent,
            may_use_sockets: !matches!(work, Work::Mutant),
        };
        Ok(Self { rules })
    }

    /// For one run. If it is `watched`, caf learns which paths it asks for, which makes it a little slower.
    pub fn open(&self, watched: bool) -> Result<Enclosure> {
        Enclosure::new(self.rules.clone(), watched)
    }

    pub fn environment(&self) -> &Environment {
        &self.rules.environment
    }

    pub fn is_confined(&self) -> bool {
        self.rules.level.why_missing().is_none()
    }

    /// What a child is given that no lookup shows: its programs' folders and the package managers' settings.
    pub fn given(&self) -> Vec<u8> {
        let Rules {
            environment,
            furnishing,
            site,
            ..
        } = &self.rules;
        let names = ["PATH"]
            .into_iter()
            .chain(listed(|tools| tools.install_variables));
        let values = format!(
            "{:?}",
            names.map(|name| environment.get(name)).collect::<Vec<_>>()
        );
        let values = values.replace(&*site.root.to_string_lossy(), "");
        furnishing
            .texts()
            .chain([values.as_bytes()])
            .collect::<Vec<_>>()
            .concat()
    }

    /// Whether `path`, which has no link in it, is one of the person's that a child may only read.
    pub fn is_read_only(&self, path: &std::path::Path) -> bool {
        self.rules.grants.right_to(path) == Right::Read
    }
}

/// The hosts that the person's package managers are set to use.
fn registries(variables: &Variables) -> Vec<Host> {
    let files: Vec<PathBuf> = listed(|tools| tools.settings)
        .flat_map(|place| locate(place, variables))
        .collect();
    let texts = files
        .iter()
        .filter(|file| file.is_file())
        .filter_map(|file| std::fs::read_to_string(file).ok());
    let patterns = Vec::from_iter(listed(|tools| tools.registry_variables));
    let set = variables
        .iter()
        .filter(|(name, _)| process::listed(&patterns, &name.to_string_lossy()));
    let from_variables = set.flat_map(|(_, value)| hosts_in(&value.to_string_lossy()));
    BTreeSet::from_iter(
        texts
            .flat_map(|text| registries_in(&text))
            .chain(from_variables),
    )
    .into_iter()
    .collect()
}

fn reach(
    config: &Config,
    site: &Site,
    work: &Work,
    registries: Vec<Host>,
    environment: &Environment,
    furnishing: &Furnishing,
) -> Reach {
    if matches!(work, Work::Mutant) {
        return Reach::default();
    }
    let mut hosts = [registries, site.known_hosts.clone()].concat();
    hosts.extend(
        config
            .sandbox
            .network
            .iter()
            .filter_map(|entry| Host::parse(entry)),
    );
    if let Work::Agent(needs) = work {
        hosts.extend(needs.hosts.iter().filter_map(|entry| Host::parse(entry)));
        // Where the person has pointed it at a model.
        for (name, value) in &environment.variables {
            let name = name.to_string_lossy();
            if process::listed(&needs.variables, &name) || name.ends_with("_BASE_URL") {
                hosts.extend(hosts_in(&value.to_string_lossy()));
            }
        }
        for text in furnishing.texts().map(String::from_utf8_lossy) {
            let named =
                regex!(r#"(?i)(base_?url|endpoint)\W+(\w+://[^\s"']+)"#).captures_iter(&text);
            hosts.extend(named.flat_map(|found| hosts_in(&found[2])));
        }
    }
    Reach {
        hosts,
        public: matches!(
            work,
            Work::Install(Author::Person) | Work::SetupAlone(Author::Person)
        ),
        asks_package_managers: true,
        upstream: Upstream::of_person(),
    }
}
