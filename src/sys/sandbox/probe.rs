//! Finds out which sandbox works here, by running a program in each and seeing what it can do.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::enclosure::{Enclosure, Rules};
use super::environment::Environment;
use super::grants::{Grants, Right};
use super::level::Level;
use super::linux;
use super::site::Site;
use super::toolchains::SYSTEM;
use crate::sys::config::{Config, SandboxMode};
use crate::sys::error::{WithHint, hinted};
use crate::sys::files::access::PrivateFolder;
use crate::sys::process::{Child, Ending, interrupted};

const PATIENCE: Duration = Duration::from_secs(30);
const WORKING: &str =
    "run caf on Linux 5.19 or later with Landlock or user namespaces, or on macOS";
/// Its arguments are a file that it must not read or write, and a port that it must not reach.
const TRIAL: &str = r#"echo >made && : <made || exit 10
if (: <"$1") 2>/dev/null || (: >>"$1") 2>/dev/null; then exit 11; fi
if [ -n "$2" ] && /usr/bin/nc -z 127.0.0.1 "$2" 2>/dev/null; then exit 12; fi"#;

/// It is an error if there is none where the configuration requires one.
pub fn level(mode: SandboxMode) -> Result<Level> {
    static BEST: OnceLock<Level> = OnceLock::new();
    linux::hide_own_process().context("could not hide caf's environment from its children")?;
    if mode == SandboxMode::Off {
        return Ok(Level::Off);
    }
    let best = match BEST.get() {
        Some(known) => known,
        None => best().map(|found| BEST.get_or_init(|| found))?,
    };
    match best {
        Level::Missing(why) if mode == SandboxMode::Require => Err(hinted(
            format!("`sandbox.mode` is `require`, but {why}"),
            format!("{WORKING}; or set `sandbox.mode: auto` to run your own tests without"),
        )),
        level => Ok(level.clone()),
    }
}

/// Why children run with no sandbox, if they do.
pub fn missing_sandbox(mode: SandboxMode) -> Result<Option<String>> {
    Ok(level(mode)?.why_missing().map(str::to_owned))
}

/// For `what` nobody has read, such as "an agent". Only `sandbox.mode: off` lets that run unconfined.
pub fn require_sandbox(mode: SandboxMode, what: &str) -> Result<()> {
    match level(mode)? {
        Level::Missing(why) => Err(hinted(
            format!("caf runs {what} only in a sandbox, and {why}"),
            format!(
                "{WORKING}; or, on a machine that holds nothing of yours, put `sandbox: {{mode: off}}` in caf.yaml"
            ),
        )),
        _ => Ok(()),
    }
}

fn best() -> Result<Level> {
    let folder = PrivateFolder::new_in(&std::env::temp_dir(), "caf-");
    let folder = folder.hint("set TMPDIR to a folder that you can write to")?;
    let candidates = if cfg!(target_os = "macos") {
        vec![Level::Seatbelt]
    } else {
        vec![Level::Namespaces, Level::Landlock]
    };
    let mut faults = Vec::new();
    for level in candidates {
        match try_out(&level, &folder.path().canonicalize()?) {
            Ok(()) => return Ok(level),
            Err(error) => faults.push(format!("{error:#}")),
        }
        // Neither says anything of the sandbox.
        interrupted().map_or(Ok(()), Err)?;
        crate::sys::process::refuse_after_machine_fault()?;
        tracing::debug!("no {level:?} sandbox: {faults:?}");
    }
    Ok(Level::Missing(format!(
        "none works here ({})",
        faults.join("; ")
    )))
}

fn try_out(level: &Level, folder: &Path) -> Result<()> {
    let root = folder.join("lab");
    let closed = folder.join("closed/file");
    fs::create_dir_all(&root)?;
    crate::sys::files::write_atomically(&closed, b"")?;
    let mut grants = Grants::default();
    SYSTEM
        .iter()
        .for_each(|path| grants.set(path.as_ref(), Right::Read));
    grants.set(folder, Right::Hidden);
    grants.set(&root, Right::Write);
    let server = (*level == Level::Seatbelt)
        .then(|| TcpListener::bind("127.0.0.1:0"))
        .transpose()?;
    let port = server
        .as_ref()
        .map(TcpListener::local_addr)
        .transpose()?
        .map(|address| address.port().to_string());
    let rules = Rules {
        level: level.clone(),
        site: Site {
            root: root.clone(),
            ..Site::default()
        },
        environment: Environment::for_commands(&Config::default()),
        grants,
        furnishing: Default::default(),
        reach: Default::default(),
        persons_home: None,
        needs_proxy: false,
        stands_in_for_checkout: false,
        may_use_sockets: false,
    };
    let enclosure = Enclosure::new(rules, true)?;
    let argv = [
        "/bin/sh",
        "-c",
        TRIAL,
        "probe",
        &closed.to_string_lossy(),
        &port.unwrap_or_default(),
    ]
    .map(String::from);
    let child = Child {
        argv: argv.into(),
        dir: &root,
        confinement: &enclosure,
        env: Vec::new(),
        stdin: &[],
        timeout: PATIENCE,
        log: None,
    };
    let ending = child.run(&mut |_, _| {})?.ending;
    ensure!(
        ending == Ending::Exit(0),
        "the trial of {level:?} ended with {ending}"
    );
    let has_seen = enclosure
        .findings()
        .0
        .is_none_or(|all| all.iter().any(|lookup| lookup.path.ends_with("made")));
    ensure!(has_seen, "caf may not read its children's memory");
    Ok(())
}
