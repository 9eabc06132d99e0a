//! Stops caf at a chosen point, with no help from caf: the programs that it starts count their moments.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::support::hosted::Hosted;
use crate::support::*;

pub const DISK_BYTES: usize = 8 << 20;
pub const NEVER: &str = "never";

/// Shell code that counts a moment, and stands still at the chosen one until the test lets it go.
/// A moment is chosen by its number, or by a word of its `$label`. Two gits at once may count the same number.
pub const MOMENT: &str = r#"if [ -n "${TRAP:-}" ]; then
    read -r count <"$TRAP/count"; count=$((count + 1)); echo "$count" 1<>"$TRAP/count"
    [ -e "$TRAP/sprung" ] || case " $count ${label:-} " in *" $TRAP_AT "*)
        : >"$TRAP/sprung" >"$TRAP/held"; while [ -e "$TRAP/held" ]; do sleep 0.01; done
    esac
fi"#;

#[derive(Clone, Copy, Debug)]
pub enum Point {
    /// Before or after a call to git, inside a checkout, or inside an agent, a check or a proof.
    Moment(usize),
    /// Some time after a moment: inside git, or in caf's own code.
    After(usize, Duration),
    /// The forge has carried out this request.
    Request(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Blow {
    ToCaf(Signal),
    ToGroup(Signal),
    FullDisk,
}

/// Puts a counting git in front of the real one, and makes each checkout of `greeting.txt` a moment.
pub fn install(project: &Project) {
    let (git, real) = (
        project.machine.path("agent/git"),
        project.machine.path("bin/git"),
    );
    let script = format!(
        "#!/bin/sh\n{MOMENT}\n{} \"$@\"\nstatus=$? label=\"$*\"\n{MOMENT}\nexit $status\n",
        real.display()
    );
    // Written by a child, since a file that this process has open for writing can be busy when another thread forks.
    let mut write = project.machine.command("sh");
    write.args(["-c", "cat >\"$0\""]).arg(&git);
    Run::of(write, &script).exits(0);
    fs::set_permissions(git, fs::Permissions::from_mode(0o755)).unwrap();
    project.git(&[
        "config",
        "--global",
        "filter.moment.smudge",
        &format!("label=smudge; {MOMENT}; cat"),
    ]);
}

fn file(project: &Project, name: &str) -> PathBuf {
    project.machine.path("agent/calls").join(name)
}

fn held_at(project: &Project, line: &str, at: &str) -> Command {
    fs::write(file(project, "count"), "0\n").unwrap();
    let _ = fs::remove_file(file(project, "sprung"));
    let path =
        std::env::join_paths(["agent", "bin"].map(|folder| project.machine.path(folder))).unwrap();
    let mut command = project.command(line);
    command
        .env("PATH", path)
        .env("TRAP", file(project, ""))
        .env("TRAP_AT", at);
    command
}

/// Starts caf in a process group of its own, to be held at moment `at`.
pub fn start(project: &Project, line: &str, at: &str) -> Child {
    held_at(project, line, at)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
        .unwrap()
}

/// Runs caf to its end, and does `meanwhile` as it stands at moment `at`.
pub fn run_with_pause(project: &Project, line: &str, at: &str, meanwhile: impl FnOnce()) -> Run {
    let command = held_at(project, line, at);
    let run = std::thread::spawn(|| Run::of(command, ""));
    wait_until(at, || file(project, "held").exists() || run.is_finished());
    meanwhile();
    release(project);
    run.join().unwrap()
}

#[track_caller]
pub fn hold(project: &Project, line: &str, label: &str) -> Child {
    let mut caf = start(project, line, label);
    wait_until(label, || {
        file(project, "held").exists() || caf.try_wait().unwrap().is_some()
    });
    assert_eq!(caf.try_wait().unwrap(), None, "caf never came to {label}");
    caf
}

pub fn release(project: &Project) {
    let _ = fs::remove_file(file(project, "held"));
}

pub fn moments(project: &Project) -> usize {
    fs::read_to_string(file(project, "count"))
        .unwrap()
        .trim()
        .parse()
        .unwrap()
}

/// Runs `line` and strikes it. Returns whether it was cut short.
pub fn strike(Hosted { project, github }: &Hosted, line: &str, point: Point, blow: Blow) -> bool {
    let (held, earlier) = (file(project, "held"), github.hub().requests.len());
    let at = if let Point::Moment(at) | Point::After(at, _) = point {
        at.to_string()
    } else {
        NEVER.into()
    };
    let mut caf = start(project, line, &at);
    let reached = || match point {
        Point::Request(number) => github.hub().requests.len() >= earlier + number,
        _ => held.exists(),
    };
    wait_until("the point", || {
        reached() || caf.try_wait().unwrap().is_some()
    });
    if caf.try_wait().unwrap().is_some() {
        return false;
    }
    if let Point::After(_, delay) = point {
        release(project);
        std::thread::sleep(delay);
    }
    let filler = project.root().join(".git/filler");
    match blow {
        Blow::ToCaf(signal) => kill_process(Pid::from_child(&caf), signal).unwrap(),
        Blow::ToGroup(signal) => kill_process_group(Pid::from_child(&caf), signal).unwrap(),
        Blow::FullDisk => assert!(
            fs::write(&filler, vec![1; DISK_BYTES]).is_err(),
            "the disk is not a small one"
        ),
    }
    release(project);
    let code = caf.wait().unwrap().code();
    let _ = fs::remove_file(filler);
    !matches!(code, Some(0 | 5))
}

/// The limit is only there to turn a hang into a failure.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "waited in vain for {what}"
        );
        std::thread::sleep(Duration::from_millis(2));
    }
}
