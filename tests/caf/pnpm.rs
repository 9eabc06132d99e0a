//! In the sandbox, pnpm has a store of its own, so that no hard link leads to the person's files.

use crate::support::*;

const VERSIONS: [&str; 2] = ["pnpm-10", "pnpm"];

/// `$PNPM_HOME` is on PATH, as `pnpm setup` leaves it.
fn with_pnpm(version: &str) -> Project {
    let spec =
        "# Proof\n\n## Acceptance Criteria\n- AC-1: It works. Verify: command `sh proof.sh`\n";
    let project = Project::new()
        .with_tool("node")
        .with_config("agents.validator.allowedCommands", json!(["sh *"]));
    project
        .machine
        .link("pnpm", &Machine::tools().join("bin").join(version));
    let (bin, home) = (
        project.machine.path("bin"),
        project.machine.path("home/pnpm"),
    );
    std::fs::create_dir(&home).unwrap();
    project
        .with_config("agents.validator.baseline", "off")
        .with_variable("PNPM_HOME", home.to_str().unwrap())
        .with_variable("PATH", &format!("{}:{}", bin.display(), home.display()))
        .with_files(&[
            ("package.json", "{}"),
            ("pnpm-lock.yaml", "lockfileVersion: '9.0'\n"),
            (SPEC, spec),
        ])
}

#[track_caller]
fn proves(project: &Project, script: &str) {
    project.write("proof.sh", &format!("set -ex\n{script}\n"));
    project
        .json("validate T-1")
        .exits(0)
        .has(json!({"criteria": [{"status": "PASS"}]}));
}

#[test]
#[ignore = "needs pnpm"]
fn the_persons_store_is_not_used_wherever_it_is() {
    let settings = [
        ("home/.npmrc", "store-dir="),
        ("home/.config/pnpm/config.yaml", "storeDir: "),
    ];
    let script = r#"store=$(pnpm store path); mkdir -p "$store"; case $store in "$HOME"/*) ;; *) exit 1 ;; esac"#;
    offline(|| {
        for (project, (file, key)) in VERSIONS.map(with_pnpm).into_iter().zip(settings) {
            proves(&project, script);
            let (file, store) = (
                project.machine.path(file),
                project.machine.path("home/.cache/chosen"),
            );
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, format!("{key}{}\n", store.display())).unwrap();
            proves(&project, script);
            assert!(!store.exists() && !project.machine.path("home/pnpm/store").exists());
        }
    });
}
