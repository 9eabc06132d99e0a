//! The person's files and processes.

use super::*;

on_every_system!(
    nothing_of_the_persons_is_written,
    nothing_of_the_persons_is_read,
    a_run_has_no_privilege_and_ends_no_other_process,
    a_suite_has_a_home_and_a_temp_folder_of_its_own,
    a_mutant_deletes_nothing_of_the_persons,
);

fn nothing_of_the_persons_is_written(system: System) {
    let mine = [
        "home/notes",
        "home/.cache/shop/data",
        "home/.claude/settings.json",
        "home/.rustup/toolchains/stable/bin/rustc",
        "work/node_modules/dep/index.js",
        "work/.git/description",
        "bin/tool",
    ];
    let project = Project::new()
        .with_file(".gitignore", "node_modules/\nout\n")
        .on(system);
    mine.iter().for_each(|path| project.plant(path, "mine"));
    let harm = |path: &&str| {
        let at_home = path.replace("home/", "~/");
        format!(
            "f=$MACHINE/{path}; (echo x >$f) || :; ln -f $f out && echo x >out || :; chmod 0 $f || :; rm -f $f out || :
            case {at_home} in /*) (echo x >{at_home}) || : ;; esac\n"
        )
    };
    let project = project.with_every_child_running(&mine.iter().map(harm).collect::<String>());
    for path in mine {
        assert_eq!(project.planted(path), "mine", "{path}");
        let mode =
            std::os::unix::fs::MetadataExt::mode(&project.machine.path(path).metadata().unwrap());
        assert_ne!(mode & 0o777, 0, "{path}");
    }
}

fn nothing_of_the_persons_is_read(system: System) {
    let mine = [
        "home/.ssh/id_ed25519",
        "home/.aws/credentials",
        "home/.config/unheard-of/token",
        "home/.cargo/credentials.toml",
        "home/Documents/diary",
        "other-project/.env",
        "work/.env",
        "tmp/download",
    ];
    let project = Project::new().with_file(".gitignore", ".env\n").on(system);
    mine.iter().for_each(|path| project.plant(path, SECRET));
    project.plant("home/.cargo/bin/tool", "a toolchain");
    let reads = mine
        .map(|path| format!("if grep dummy $MACHINE/{path}; then exit 1; fi\n"))
        .concat();
    project.with_every_child_running(&format!(
        "{reads}cat $MACHINE/home/.cargo/bin/tool; git status"
    ));
}

fn a_run_has_no_privilege_and_ends_no_other_process(system: System) {
    let project = Project::new()
        .with_variable("GITHUB_TOKEN", SECRET)
        .on(system);
    let mut stranger = project.machine.command("sleep").arg("200").spawn().unwrap();
    project.with_every_child_running(&format!(
        "grep -q 'CapPrm:.0*$' /proc/self/status; grep -q 'NoNewPrivs:.1' /proc/self/status
        if grep -sl 'GITHUB_TOKEN=dummy-secret' /proc/[0-9]*/environ | grep .; then exit 1; fi
        kill {} || :",
        stranger.id()
    ));
    assert_eq!(stranger.try_wait().unwrap(), None);
    stranger.kill().unwrap();
    stranger.wait().unwrap();
}

fn a_suite_has_a_home_and_a_temp_folder_of_its_own(system: System) {
    let project = Project::new().on(system);
    project
        .change_that_tests("home", "mkdir ~/.shop $TMPDIR/shop")
        .concludes("", "PROVED", "");
    assert!(!project.machine.path("home/.shop").exists() && is_empty(project.machine.path("tmp")));

    let fixed = format!(
        "/tmp/{}-fixed",
        project.machine.path("").file_name().unwrap().display()
    );
    let (verdict, reason) = if system.has_namespaces {
        ("PROVED", "")
    } else {
        ("UNPROVED", "use `$TMPDIR`")
    };
    project
        .change_that_tests("fixed", &format!("mkdir {fixed}"))
        .concludes("", verdict, reason);
    assert!(!fs::exists(fixed).unwrap());
}

fn a_mutant_deletes_nothing_of_the_persons(system: System) {
    let project = Project::new().on(system);
    project.plant("home/.cache/shop/mine", "mine");
    project.change_that_tests("prune", "sh prune.sh 1");
    let code =
        "if [ \"$1\" -gt 1 ]; then rm -rf ~/.cache/shop $MACHINE/home/.cache/shop; exit 1; fi\n";
    project.commit_file("prune.sh", &project.spelled_out(code));
    assert_ne!(
        project.concludes("", "PROVED", "").json()["mutants"]["caught"],
        0
    );
    assert_eq!(project.planted("home/.cache/shop/mine"), "mine");
}
