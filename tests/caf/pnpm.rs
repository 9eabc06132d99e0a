//! In the sandbox, pnpm uses the store that it would use outside.

use crate::support::*;

const VERSIONS: [&str; 2] = ["pnpm-10", "pnpm"];

/// `$PNPM_HOME` is on PATH, as `pnpm setup` leaves it.
fn with_pnpm(version: &str) -> Project {
    let spec = "# Proof\n\n## Acceptance Criteria\n- AC-1: It works. Verify: command `sh proof.sh`\n";
    let project = Project::new().with_tool("node").with_config("agents.validator.allowedCommands", json!(["sh *"]));
    project.machine.link("pnpm", &Machine::tools().join("bin").join(version));
    let (bin, home) = (project.machine.path("bin"), project.machine.path("home/pnpm"));
    std::fs::create_dir(&home).unwrap();
    project
        .with_config("agents.validator.baseline", "off")
        .with_variable("PNPM_HOME", home.to_str().unwrap())
        .with_variable("PATH", &format!("{}:{}", bin.display(), home.display()))
        .with_files(&[("package.json", "{}"), ("pnpm-lock.yaml", "lockfileVersion: '9.0'\n"), (SPEC, spec)])
}

#[track_caller]
fn proves(project: &Project, script: &str) {
    project.write("proof.sh", &format!("set -ex\n{script}\n"));
    project.json("validate T-1").exits(0).has(json!({"criteria": [{"status": "PASS"}]}));
}

#[test]
#[ignore = "needs pnpm"]
fn the_usual_store_is_open_and_the_programs_beside_it_are_not() {
    offline(|| {
        for project in VERSIONS.map(with_pnpm) {
            proves(
                &project,
                r#"store=$(pnpm store path); mkdir -p "$store"; touch "$store/../used"
                touch "$PNPM_HOME/planted" || mkdir "$PNPM_HOME/global" || true"#,
            );
            let exists = |name| project.machine.path("home/pnpm").join(name).exists();
            assert_eq!(["store/used", "planted", "global"].map(exists), [true, false, false]);
        }
    });
}

#[test]
#[ignore = "needs pnpm"]
fn a_store_that_the_user_chose_stays() {
    let settings = [("home/.npmrc", "store-dir="), ("home/.config/pnpm/config.yaml", "storeDir: ")];
    offline(|| {
        for (project, (file, key)) in VERSIONS.map(with_pnpm).into_iter().zip(settings) {
            let (file, store) = (project.machine.path(file), project.machine.path("home/.cache/chosen"));
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, format!("{key}{}\n", store.display())).unwrap();
            proves(&project, "pnpm store path | grep /.cache/chosen/");
        }
    });
}

#[test]
#[ignore = "needs pnpm"]
fn there_is_room_for_a_pinned_version() {
    offline(|| {
        let script = r#"global=$(pnpm config get global-dir); mkdir -p "$global/v11" "$global/../package-manager-store"
            case $global in "$HOME"/.cache/*) ;; *) exit 1 ;; esac"#;
        proves(&with_pnpm("pnpm"), script);
    });
}
