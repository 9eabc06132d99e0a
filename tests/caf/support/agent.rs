//! A `runner: command` agent that does what the test scripts, and records its calls.
//! `agent.sh` has the shell functions that a script can use.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use super::Project;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Planner,
    Implementer,
    Tester,
    Reviewer,
}

impl Role {
    /// Those that work by default.
    pub const ALL: [Self; 3] = [Self::Planner, Self::Implementer, Self::Reviewer];

    pub fn name(self) -> &'static str {
        match self {
            Self::Planner => "planner",
            Self::Implementer => "implementer",
            Self::Tester => "tester",
            Self::Reviewer => "reviewer",
        }
    }

    /// The script with which the role does its job well.
    pub fn good_work(self) -> &'static str {
        match self {
            Self::Planner => "write_spec",
            Self::Implementer => "write_code",
            Self::Tester => "mkdir -p tests; echo 'grep -q world greeting.txt' >tests/world.sh",
            Self::Reviewer => "write_review APPROVE",
        }
    }
}

impl Project {
    pub(super) fn install_agent(&self) {
        for folder in ["scripts", "calls"] {
            fs::create_dir_all(self.agent_path(folder)).unwrap();
        }
        fs::write(self.agent_path("agent.sh"), include_str!("agent.sh")).unwrap();
        fs::write(self.agent_path("calls/order"), "").unwrap();
        Role::ALL
            .into_iter()
            .chain([Role::Tester])
            .for_each(|role| self.script(role, role.good_work()));
    }

    pub(super) fn agent_path(&self, relative: &str) -> PathBuf {
        self.machine.path("agent").join(relative)
    }

    /// What the role does from now on, in POSIX sh under `set -eu`.
    pub fn script(&self, role: Role, script: &str) {
        fs::write(self.agent_path(&format!("scripts/{}", role.name())), script).unwrap();
    }

    /// What the role does on every call that has no script of its own.
    pub fn with_agent(self, role: Role, script: &str) -> Self {
        self.script(role, script);
        self
    }

    /// What the role does on one call. Calls count from 1, over all tickets and clones.
    pub fn with_call(self, role: Role, call: usize, script: &str) -> Self {
        fs::write(
            self.agent_path(&format!("scripts/{}.{call}", role.name())),
            script,
        )
        .unwrap();
        self
    }

    /// The roles that were called, in order.
    pub fn calls(&self) -> Vec<Role> {
        let order = fs::read_to_string(self.agent_path("calls/order")).unwrap();
        order
            .lines()
            .map(|name| {
                Role::ALL
                    .into_iter()
                    .chain([Role::Tester])
                    .find(|role| role.name() == name)
                    .unwrap()
            })
            .collect()
    }

    pub fn calls_of(&self, role: Role) -> usize {
        self.calls()
            .into_iter()
            .filter(|called| *called == role)
            .count()
    }

    #[track_caller]
    pub fn prompt(&self, role: Role, call: usize) -> String {
        self.recorded(role, call, "prompt")
    }

    #[track_caller]
    pub fn agent_variables(&self, role: Role, call: usize) -> BTreeMap<String, String> {
        let listing = self.recorded(role, call, "env");
        listing
            .lines()
            .filter_map(|line| line.split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }

    #[track_caller]
    fn recorded(&self, role: Role, call: usize, extension: &str) -> String {
        match fs::read_to_string(
            self.agent_path(&format!("calls/{}.{call}.{extension}", role.name())),
        ) {
            Ok(text) => text,
            Err(_) => panic!(
                "{role:?} had no call {call}; the calls were {:?}",
                self.calls()
            ),
        }
    }
}
