//! caf's memory while a child prints far more than it can keep.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::measure::Row;
use crate::support::*;

const LIMIT_MB: f64 = 30.0;
const FLOODS: [(&str, &str); 4] = [
    (
        "in short lines",
        "yes 'one line of an ordinary length, such as a test prints' | head -c 1000000000",
    ),
    (
        "in lines of 3 MB",
        "yes 'a few words' | tr '\\n' ' ' | head -c 1000000000 | fold -b -w 3000000",
    ),
    ("with no line break", "head -c 1000000000 /dev/zero"),
    (
        "that is not UTF-8",
        r"head -c 1000000000 /dev/zero | tr '\0' '\377'",
    ),
];

pub fn floods() -> Vec<Row> {
    let mut rows = Vec::new();
    for (shape, flood) in FLOODS {
        // A proof that passes also runs on the base and in a clean checkout. One that fails runs twice.
        let project = Project::new()
            .with_variable("NPM_TOKEN", "a secret to look for in the output")
            .with_config("agents.validator.allowedCommands", json!(["sh *"]))
            .with_file(
                "flood.sh",
                &format!("{flood}\ngrep -q world greeting.txt\n"),
            )
            .with_agent(
                Planner,
                "write_criteria '- AC-1: It greets. Verify: command `sh flood.sh`'",
            )
            .with_agent(Implementer, &format!("{flood}\nwrite_code"));
        ["yes", "head", "tr", "fold"]
            .into_iter()
            .for_each(|program| project.machine.add_system_program(program));
        let project = project.at("implement");
        let agent = peak_megabytes(project.command("implement"), 0);
        let passing = peak_megabytes(project.command("validate"), 0);
        project.commit_file("greeting.txt", "goodbye\n");
        let failing = peak_megabytes(project.command("validate"), 3);
        rows.push(Row {
            work: format!("1 GB {shape}, from an agent / a proof that passes / one that fails"),
            measured: format!("{agent:.1} / {passing:.1} / {failing:.1} MB resident"),
            target: format!("{LIMIT_MB} MB"),
            met: agent.max(passing).max(failing) <= LIMIT_MB,
        });
    }
    rows
}

pub fn output_file() -> Vec<Row> {
    let project = Project::new()
        .with_config("agents.validator.allowedCommands", json!(["sh *"]))
        .with_file(
            "write.sh",
            "head -c 50000000 /dev/urandom >output.bin\ngrep -q world greeting.txt\n",
        )
        .with_agent(
            Planner,
            "write_criteria '- AC-1: It greets. Verify: command `sh write.sh`'",
        );
    project.machine.add_system_program("head");
    let project = project.at("validate");
    let stored = || megabytes_in(&project.root().join(".git"));
    let (before, peak) = (stored(), peak_megabytes(project.command("validate"), 0));
    let added = stored() - before;
    vec![Row {
        work: "A proof that leaves a file of 50 MB".into(),
        measured: format!("{peak:.1} MB resident, {added:.1} MB more in `.git`"),
        target: format!("{LIMIT_MB} MB, 1 MB"),
        met: peak <= LIMIT_MB && added <= 1.0,
    }]
}

fn megabytes_in(path: &Path) -> f64 {
    match path.read_dir() {
        Ok(entries) => entries
            .map(|entry| megabytes_in(&entry.unwrap().path()))
            .sum(),
        Err(_) => path.symlink_metadata().unwrap().len() as f64 / 1e6,
    }
}

/// The most that the command, or any one of its children, had resident.
fn peak_megabytes(mut command: Command, exit_code: i32) -> f64 {
    let id = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
        .id() as libc::pid_t;
    let (mut status, mut usage) = (0, std::mem::MaybeUninit::<libc::rusage>::zeroed());
    // SAFETY: both pointers are to live values, and all zeros is a valid `rusage`.
    let (ended, usage) = unsafe {
        (
            libc::wait4(id, &mut status, 0, usage.as_mut_ptr()),
            usage.assume_init(),
        )
    };
    assert_eq!((ended, status), (id, exit_code << 8), "{command:?}");
    let unit = if cfg!(target_os = "macos") {
        1.0
    } else {
        1024.0
    };
    usage.ru_maxrss as f64 * unit / 1e6
}
