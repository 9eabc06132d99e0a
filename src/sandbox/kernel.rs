//! Landlock, and the privileges that a child gives up with it.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, anyhow};
use landlock::{ABI, AccessFs, CompatLevel, Compatible, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities, set_no_new_privs};

use super::policy::Grants;
use crate::process::NOT_CONFINED;

/// What root needs to work in another user's checkout, as in a container. Landlock overrules them all.
const FILE_CAPABILITIES: CapabilitySet =
    CapabilitySet::DAC_OVERRIDE.union(CapabilitySet::FOWNER).union(CapabilitySet::CHOWN);

pub struct Ruleset {
    rules: OwnedFd,
    kept: CapabilitySet,
}

impl Ruleset {
    pub fn new(grants: &Grants) -> Result<Self> {
        let write = AccessFs::from_write(ABI::V3);
        // The first version denies every move between folders, which compilers and installers rely on.
        let rules = landlock::Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_write(ABI::V2) | AccessFs::ReadFile)
            .map_err(|_| anyhow!("this system has no Landlock, or one older than Linux 5.19"))?
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(write)?
            .scope(Scope::Signal)?
            .create()?
            .add_rules(path_beneath_rules(&grants.read, AccessFs::ReadFile))?
            .add_rules(path_beneath_rules(&grants.write, write))?;
        let rules = Option::<OwnedFd>::from(rules).context("Landlock made no ruleset")?;
        let wanted = if grants.foreign_tree { FILE_CAPABILITIES } else { CapabilitySet::empty() };
        Ok(Self { rules, kept: wanted & capabilities(None)?.permitted })
    }

    pub fn enclose(&self, command: &mut Command) -> Result<()> {
        let own = Self { rules: self.rules.try_clone().context("could not prepare the sandbox")?, kept: self.kept };
        // SAFETY: between fork and exec the closure only makes system calls; it neither allocates nor locks.
        unsafe { command.pre_exec(move || own.enter().map_err(|_| io::Error::from_raw_os_error(NOT_CONFINED))) };
        Ok(())
    }

    /// Confines the calling thread, and all that it starts, for good.
    fn enter(&self) -> io::Result<()> {
        // This also keeps `exec` from giving root its capabilities back.
        set_no_new_privs(true)?;
        // With them, root reads any process's environment in spite of Landlock.
        let (effective, permitted) = (self.kept, self.kept);
        set_capabilities(None, CapabilitySets { effective, permitted, inheritable: CapabilitySet::empty() })?;
        // SAFETY: the call takes an open descriptor and flags, and touches no memory.
        match unsafe { libc::syscall(libc::SYS_landlock_restrict_self, self.rules.as_raw_fd(), 0) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

/// Enters a sandbox on a thread of its own, since a kernel that offers Landlock may still refuse that.
pub fn probe() -> Result<()> {
    let ruleset = Ruleset::new(&Grants::default())?;
    let thread = std::thread::Builder::new().spawn(move || ruleset.enter())?;
    thread.join().map_err(|_| anyhow!("trying Landlock failed"))?.context("this system refuses to apply Landlock")
}

/// Closes caf's memory and environment to unprivileged processes, even where there is no sandbox.
pub fn hide_own_process() -> io::Result<()> {
    Ok(set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}
