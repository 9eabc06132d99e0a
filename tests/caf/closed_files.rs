//! A child may leave folders that are read-only, and files that cannot be read.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};

use crate::support::*;

/// With no power to pass over a file's mode, also where the tests run as root.
fn run_as_a_user(project: &Project) -> Run {
    let mut command = project.command("--json run T-1 --title Greet");
    if rustix::process::geteuid().is_root() {
        let powers = [CapabilitySet::DAC_OVERRIDE, CapabilitySet::DAC_READ_SEARCH];
        // SAFETY: the closure only makes system calls.
        unsafe {
            command.pre_exec(move || {
                Ok(powers
                    .into_iter()
                    .try_for_each(remove_capability_from_bounding_set)?)
            })
        };
    }
    Run::of(command, "").exits(0).stands("done", None)
}

fn closing(folder: &str) -> String {
    format!(
        "mkdir -p {folder}/inner; echo text >{folder}/inner/file; chmod 0 {folder}/inner/file; chmod 555 {folder}/inner {folder}"
    )
}

#[test]
fn they_are_undone_or_kept_like_any_other_write() {
    let project = Project::new()
        .with_file("docs/guide.txt", "as it was\n")
        .with_config("checks", json!([closing("litter")]))
        .with_agent(
            Planner,
            &format!(
                "write_spec; {}; echo mine >docs/guide.txt; chmod 555 docs",
                closing("plans")
            ),
        )
        .with_agent(Implementer, &format!("write_code; {}", closing("work")));
    run_as_a_user(&project).warns("plans/inner/file");
    assert!(!project.exists("plans") && !project.exists("litter"));
    assert_eq!(project.read("docs/guide.txt"), "as it was\n");
    assert_eq!(project.git(&["show", "HEAD:work/inner/file"]), "text");
}

#[test]
fn temp_folders_go_and_the_users_own_modes_stay() {
    let check = format!(
        "{}; test -e cache || {{ {}; }}",
        closing("$TMPDIR/made"),
        closing("cache")
    );
    let project = Project::new()
        .with_file(".gitignore", "cache/\n")
        .with_config("setup", json!([check]));
    project.write("private.txt", "mine\n");
    let private = project.root().join("private.txt");
    std::fs::set_permissions(&private, PermissionsExt::from_mode(0o200)).unwrap();
    run_as_a_user(&project);
    assert_eq!(
        std::fs::read_dir(project.machine.path("tmp"))
            .unwrap()
            .count(),
        0
    );
    assert_eq!(
        private.metadata().unwrap().permissions().mode() & 0o777,
        0o200
    );
}
