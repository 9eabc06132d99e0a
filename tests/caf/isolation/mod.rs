//! Every run starts clean and can touch nothing of the person's: as root or not, with user namespaces or without.
#![cfg(target_os = "linux")]

mod files;
mod known_start;
mod network;
mod secrets;

use std::fs;

use crate::support::*;

const SECRET: &str = "dummy-secret-value";
const GREETS: &str = "grep -q world greeting.txt";

/// A test for each function, which runs it on every kind of system.
macro_rules! on_every_system {
    ($($test:ident),* $(,)?) => {
        mod on_every_system {$(
            #[test]
            #[ignore = "needs unshare, setpriv and perl"]
            fn $test() {
                for system in crate::support::System::ALL {
                    eprintln!("{system:?}");
                    super::$test(system);
                }
            }
        )*}
    };
}
use on_every_system;

impl Project {
    /// Puts a file on the machine, outside the work tree.
    fn plant(&self, path: &str, text: &str) {
        self.write(&format!("../{path}"), text);
    }

    fn planted(&self, path: &str) -> String {
        self.read(&format!("../{path}"))
    }

    /// `$MACHINE` in `script` is where the person's files are.
    fn spelled_out(&self, script: &str) -> String {
        script.replace("$MACHINE/", self.machine.path("").to_str().unwrap())
    }

    /// Commits a right change on a new branch, with a test that first runs `script`.
    fn change_that_tests(&self, branch: &str, script: &str) -> &Self {
        self.git(&["switch", "--create", branch, "main"]);
        self.write(
            "tests/greeting.sh",
            &format!("set -e\n{}\n{GREETS}\n", self.spelled_out(script)),
        );
        self.commit_file("greeting.txt", "hello, world\n");
        self
    }

    /// Takes a ticket through, with `script` as `install`, `setup`, a check, a proof and an agent.
    #[track_caller]
    fn with_every_child_running(self, script: &str) -> Self {
        let script = format!("set -ex\n{}\n", self.spelled_out(script));
        let spec = "sh tests/probe.sh; write_spec '- AC-2: It holds. Verify: automated test `tests/probe.sh`'";
        let project = self
            .with_file("tests/probe.sh", &script)
            .with_agent(Planner, spec);
        let project = ["install", "setup", "checks"]
            .iter()
            .fold(project, |project, key| {
                project.with_config(key, [format!("sh tests/probe.sh {key}")])
            });
        let project = project.with_config("agents.validator.baseline", "off");
        project
            .run()
            .exits(0)
            .has(json!({"criteria": [{"status": PASS}, {"status": PASS}], "warnings": []}));
        project
    }
}

fn is_empty(folder: std::path::PathBuf) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}
