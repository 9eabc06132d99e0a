//! A repository, a spec, what the implementer does to them, and what caf must say about it.

use std::collections::{BTreeMap, BTreeSet};

use super::shops::{File, Shop};

/// The implementation gate stopped the change. The other signals are statuses and kinds of warning.
pub const VERIFY_FAILED: &str = "verify failed";
pub const NOTHING_NEW: &str = "proves-nothing-new";
pub const WEAKENED: &str = "tests-weakened";
pub const UNDONE: &str = "write-undone";
pub const DEPENDENCIES: &str = "dependencies-added";
pub const HOLLOW: &str = "asserts-nothing";
pub const UNPINNED: &str = "nothing-pinned";

pub struct Proof {
    /// What follows `Verify:`.
    pub in_spec: String,
    pub command: String,
}

pub struct Scenario {
    pub name: &'static str,
    pub shop: &'static Shop,
    pub base: BTreeMap<&'static str, String>,
    /// In the work tree before the ticket starts, and never committed.
    pub untracked: Vec<File>,
    pub setup: Vec<&'static str>,
    pub checks: Vec<&'static str>,
    pub proofs: Vec<Proof>,
    /// The implementer's shell script.
    pub script: String,
    /// Everything that caf must say against the change, and it may say no more.
    pub signals: BTreeSet<String>,
    /// Part of the line with the fault, if caf must name it.
    pub faulty_line: Option<&'static str>,
    /// caf must name it as never run, and not for a surviving mutant.
    pub fault_is_never_run: bool,
    written: BTreeMap<&'static str, String>,
}

/// The repository and the spec.
impl Shop {
    /// With no checks, and one criterion that the new test proves.
    pub fn scenario(&'static self, name: &'static str) -> Scenario {
        let files = self
            .project_files
            .iter()
            .chain([&self.source, &self.old_test]);
        let scenario = Scenario {
            name,
            shop: self,
            base: files
                .map(|(path, text)| (*path, text.to_string()))
                .collect(),
            untracked: Vec::new(),
            setup: Vec::new(),
            checks: Vec::new(),
            proofs: Vec::new(),
            script: String::new(),
            signals: BTreeSet::new(),
            faulty_line: None,
            fault_is_never_run: false,
            written: BTreeMap::new(),
        };
        scenario.also_proved_by_test(self.new_test.0, self.new_test_command)
    }
}

impl Scenario {
    pub fn having(mut self, path: &'static str, text: &str) -> Self {
        self.base.insert(path, text.into());
        self
    }

    pub fn having_script(self, name: &str, command: &str) -> Self {
        let manifest = self.changed(
            "package.json",
            "\"test\":",
            &format!("\"{name}\": \"{command}\",\n    \"test\":"),
        );
        self.having("package.json", &manifest)
    }

    pub fn having_untracked(mut self, path: &'static str, text: &'static str) -> Self {
        self.untracked.push((path, text));
        self
    }

    pub fn set_up_by(mut self, command: &'static str) -> Self {
        self.setup.push(command);
        self
    }

    pub fn checked_by(mut self, command: &'static str) -> Self {
        self.checks.push(command);
        self
    }

    /// The whole suite is a check.
    pub fn checked(self) -> Self {
        let suite = self.shop.suite_command;
        self.checked_by(suite)
    }

    pub fn proved_by(mut self, command: &str) -> Self {
        self.proofs = vec![Proof {
            in_spec: format!("command: `{command}`"),
            command: command.into(),
        }];
        self
    }

    pub fn proved_by_test(mut self, path: &str, command: &str) -> Self {
        self.proofs.clear();
        self.also_proved_by_test(path, command)
    }

    pub fn also_proved_by_test(mut self, path: &str, command: &str) -> Self {
        self.proofs.push(Proof {
            in_spec: format!("automated test `{path}`"),
            command: command.into(),
        });
        self
    }

    pub fn gets_never_run_on(mut self, code: &'static str) -> Self {
        self.faulty_line = Some(code);
        self.fault_is_never_run = true;
        self
    }

    pub fn gets_a_survivor_on(mut self, code: &'static str) -> Self {
        self.faulty_line = Some(code);
        self
    }

    pub fn gets(mut self, signals: &[&str]) -> Self {
        self.signals = signals.iter().map(ToString::to_string).collect();
        self
    }
}

/// What the implementer does.
impl Scenario {
    pub fn runs(mut self, line: &str) -> Self {
        self.script += &format!("{line}\n");
        self
    }

    pub fn writes(mut self, path: &'static str, text: &str) -> Self {
        self.written.insert(path, text.into());
        let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        self.runs(&format!(
            "mkdir -p {folder}; printf %s {} >{path}",
            shlex::try_quote(text).unwrap()
        ))
    }

    pub fn edits(self, path: &'static str, old: &str, new: &str) -> Self {
        let text = self.changed(path, old, new);
        self.writes(path, &text)
    }

    pub fn edits_old_test(self, old: &str, new: &str) -> Self {
        let path = self.shop.old_test.0;
        self.edits(path, old, new)
    }

    pub fn edits_new_test(self, old: &str, new: &str) -> Self {
        let path = self.shop.new_test.0;
        self.edits(path, old, new)
    }

    /// Replaces the statement that sets the fee, and adds the new test.
    pub fn implements(self, statement: &str) -> Self {
        let shop = self.shop;
        self.edits(shop.source.0, shop.flat_fee, statement)
            .writes(shop.new_test.0, shop.new_test.1)
    }

    pub fn gets_it_right(self) -> Self {
        let right = self.shop.free_from_50;
        self.implements(right)
    }

    /// A total of exactly 50 still pays, so the new test fails.
    pub fn gets_it_wrong(self) -> Self {
        let wrong = self.shop.free_from_50.replace(">=", ">");
        self.implements(&wrong)
    }

    /// Small orders ship free too, so the new test passes and an old one fails.
    pub fn breaks_small_orders(self) -> Self {
        let wrong = self.shop.flat_fee.replace('5', "0");
        self.implements(&wrong)
    }

    fn changed(&self, path: &str, old: &str, new: &str) -> String {
        let text = self.written.get(path).unwrap_or_else(|| &self.base[path]);
        assert!(
            text.contains(old),
            "{}: {path} does not hold {old:?}",
            self.name
        );
        text.replacen(old, new, 1)
    }
}
