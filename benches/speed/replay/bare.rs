//! The commands of `caf.yaml` and the proofs, run as a person would. Times are in seconds.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::time::Instant;

use serde::Deserialize;

use super::history::WITH_CHECKS;
use super::replica::Replica;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    install: Vec<String>,
    setup: Vec<String>,
    checks: Vec<String>,
    env: BTreeMap<String, String>,
}

pub struct Bare<'a> {
    replica: &'a Replica,
    config: Config,
}

impl<'a> Bare<'a> {
    pub fn of(replica: &'a Replica) -> Self {
        let text = fs::read_to_string(replica.root().join(WITH_CHECKS)).unwrap();
        Self {
            replica,
            config: serde_yaml::from_str(&text).unwrap(),
        }
    }

    pub fn has_install(&self) -> bool {
        !self.config.install.is_empty()
    }

    pub fn install(&self) -> Result<f64, String> {
        self.run(&self.config.install)
    }

    pub fn set_up(&self) -> Result<f64, String> {
        self.run(&self.config.setup)
    }

    pub fn checks(&self) -> Result<f64, String> {
        self.run(&self.config.checks)
    }

    pub fn run(&self, lines: &[String]) -> Result<f64, String> {
        let started = Instant::now();
        for line in lines {
            let mut shell = self.replica.command("sh");
            // Linux shares a busy processor out by session, and caf gives each of its children one.
            // SAFETY: `setsid` is one system call, and allocates nothing.
            unsafe { shell.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
            // go would otherwise repeat a result that it has kept, and run no test.
            let output = shell
                .env("GOFLAGS", "-count=1")
                .envs(&self.config.env)
                .args(["-c", line])
                .output()
                .unwrap();
            if !output.status.success() {
                let printed =
                    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
                let lines: Vec<_> = printed.lines().collect();
                return Err(format!(
                    "`{line}` fails without caf:\n{}",
                    lines[lines.len().saturating_sub(8)..].join("\n")
                ));
            }
        }
        Ok(started.elapsed().as_secs_f64())
    }
}
