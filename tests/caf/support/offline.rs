//! Keeps a test of a real agent program away from every real service.

use std::process::Command;
use std::{env, thread};

use super::Run;

const INSIDE: &str = "CAF_TEST_OFFLINE";

/// Runs `test` with only loopback and with mounts of its own, by running the calling test again in new namespaces.
pub fn offline(test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        ip("link set lo up");
        let links = ip("-oneline link show up");
        assert!(
            links.lines().all(|link| link.contains(" lo: ")),
            "more than loopback is up:\n{links}"
        );
        return test();
    }
    let mut again = Command::new("unshare");
    if !rustix::process::geteuid().is_root() {
        again.arg("--map-root-user");
    }
    let name = thread::current()
        .name()
        .expect("a test's thread has its name")
        .to_owned();
    again
        .args(["--net", "--mount"])
        .arg(env::current_exe().unwrap())
        .args([&name, "--exact", "--include-ignored"])
        .env(INSIDE, "1");
    Run::of(again, "").exits(0).says("ok. 1 passed");
}

fn ip(arguments: &str) -> String {
    let mut ip = Command::new("ip");
    ip.args(arguments.split(' '));
    Run::of(ip, "").exits(0).stdout
}
