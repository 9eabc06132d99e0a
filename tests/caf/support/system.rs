//! The kinds of Linux that caf's sandbox has to work on, made from this one.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::{Project, Run};

#[derive(Clone, Copy, Debug)]
pub struct System {
    pub is_root: bool,
    pub has_namespaces: bool,
}

impl System {
    pub const CONTAINER: Self = Self {
        is_root: true,
        has_namespaces: false,
    };
    pub const ALL: [Self; 4] = [
        Self {
            is_root: true,
            has_namespaces: true,
        },
        Self {
            is_root: false,
            has_namespaces: true,
        },
        Self::CONTAINER,
        Self {
            is_root: false,
            has_namespaces: false,
        },
    ];

    /// The start of a shell line that runs a program on this system.
    fn prefix(self) -> String {
        let mut prefix = match (self.is_root, rustix::process::geteuid().is_root()) {
            (false, true) => "setpriv --reuid 65534 --regid 65534 --clear-groups ",
            (true, false) => "unshare --map-root-user ",
            _ => "",
        }
        .to_owned();
        if !self.has_namespaces {
            prefix += r#"unshare --map-current-user --keep-caps sh -c 'echo 0 >/proc/sys/user/max_user_namespaces &&
                exec setpriv --bounding-set=-all --inh-caps=-all --ambient-caps=-all "$0" "$@"' "#;
        }
        prefix
    }
}

impl Project {
    /// From now on caf runs on `system`, as the owner of the machine's files.
    pub fn on(mut self, system: System) -> Self {
        ["chown", "setpriv", "unshare"]
            .iter()
            .for_each(|program| self.machine.add_system_program(program));
        // Another user may not be let into the build folder.
        let copy = self.machine.path("caf-copy");
        fs::hard_link(&self.caf, &copy)
            .or_else(|_| fs::copy(&self.caf, &copy).map(drop))
            .unwrap();
        self.git(&["config", "--global", "safe.directory", "*"]);
        let mut script = "#!/bin/sh\n".to_owned();
        if !system.is_root && rustix::process::geteuid().is_root() {
            let machine = self.machine.path("");
            script += &format!(
                "cd {machine:?}; chown 65534:65534 .; chown -hR 65534:65534 [!c]*; cd - >/dev/null\n"
            );
        }
        script += &format!("exec {}{copy:?} \"$@\"\n", system.prefix());
        self.caf = self.machine.path("caf-starter");
        fs::write(&self.caf, script).unwrap();
        fs::set_permissions(&self.caf, fs::Permissions::from_mode(0o755)).unwrap();
        self
    }
}

/// Runs `command` from a thread that has used up the kernel's Landlock layers.
pub fn with_no_landlock(command: Command) -> Run {
    let exhaust = || {
        #[cfg(target_os = "linux")]
        {
            use landlock::{
                AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules,
            };
            let harmless = Ruleset::default()
                .handle_access(AccessFs::MakeBlock | AccessFs::Refer)
                .unwrap();
            let harmless = harmless
                .create()
                .unwrap()
                .add_rules(path_beneath_rules(["/"], AccessFs::Refer))
                .unwrap();
            let layers = (0..100)
                .take_while(|_| harmless.try_clone().unwrap().restrict_self().is_ok())
                .count();
            assert!(layers < 100, "this test needs Landlock");
        }
        Run::of(command, "")
    };
    std::thread::spawn(exhaust).join().unwrap()
}
