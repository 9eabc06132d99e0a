use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;

rows! { delivers:
    shallow: |project| project.with_file("more.txt", "history\n").cloned_with("--depth 1"),
    shallow_whose_base_has_moved: |project| {
        let clone = project.with_file("more.txt", "history\n").cloned_with("--depth 1");
        move_base(&clone);
        clone
    },
    single_other_branch: |project| project.after_git("push origin main:other").cloned_with("--single-branch -b other"),
    resumed_shallow_after_the_base_moved: |project| left(project, false).cloned_with("--depth 1"),
    resumed_shallow_after_the_base_was_merged_in: |project| left(project, true).cloned_with("--depth 1"),
    resumed_in_a_shallow_clone_of_the_ticket: |project| left(project, true).cloned_with("--depth 1 -b ai-agent/T-1"),
    resumed_in_a_clone_of_only_the_ticket: |project| left(project, true).cloned_with("--single-branch -b ai-agent/T-1"),
    resumed_without_blobs: |project| left(project, true).cloned_with("--filter=blob:none"),
    resumed_on_the_ticket_without_blobs: |project| left(project, true).cloned_with("--filter=blob:none -b ai-agent/T-1"),
    resumed_sparse: |project| left(project, true).cloned_with("--sparse"),
    two_remotes_and_no_origin: |project| {
        project.fresh_clone().after_git("remote rename origin up").after_git("remote add fork ../missing.git")
    },
    detached_head: |project| project.fresh_clone().after_git("switch --detach"),
    linked_work_tree: |project| linked(&project),
    linked_work_tree_of_a_bare_repository: |project| linked(&project.cloned_with("--bare")),
    sparse_cone: |project| with_folders(project).after_git("sparse-checkout set --cone inside"),
    sparse_index: |project| with_folders(project).after_git("sparse-checkout set --sparse-index inside"),
    sparse_without_the_settings: |project| with_folders(project).after_git("sparse-checkout set --no-cone /*.txt"),
    sparse_without_blobs: |project| with_folders(project).cloned_with("--sparse --filter=blob:none"),
    autocrlf: |project| {
        let work = r"write_code; printf 'hello, world\r\n' >greeting.txt; printf 'grep -q world greeting.txt #\r\n' >tests/greeting.sh";
        project.with_agent(Implementer, work).cloned_with("--config core.autocrlf=true")
    },
    eol_attributes: |project| project.with_file(".gitattributes", "*.md eol=crlf\n*.json eol=crlf\n*.yaml eol=crlf\n").fresh_clone(),
    failing_hooks: |project| {
        for hook in ["pre-commit", "commit-msg", "post-checkout", "post-merge", "pre-push", "reference-transaction"] {
            let path = format!(".git/hooks/{hook}");
            project.write(&path, "#!/bin/sh\nexit 1\n");
            fs::set_permissions(project.root().join(path), fs::Permissions::from_mode(0o755)).unwrap();
        }
        project
    },
    no_identity: |project| project.after_git("config --global --remove-section user").after_git("config user.useConfigOnly true"),
    caf_folder_ignored: |project| project.with_file(".gitignore", ".caf\n"),
    odd_path: |project| moved(&project, "my 'shop' $日本語".as_ref()),
    sha_256: |project| {
        [project.root().join(".git"), project.remote()].iter().for_each(|dir| fs::remove_dir_all(dir).unwrap());
        let project = project.after_git("init --object-format=sha256 --bare ../remote.git");
        project.after_git("init --object-format=sha256").after_git("remote add origin ../remote.git").with_files(&[])
    },
    reftable: |project| {
        let commits = "write_code; git add --all; git commit --message Mine";
        project.with_agent(Implementer, commits).cloned_with("--ref-format=reftable")
    },
    split_index: |project| project.after_git("config core.splitIndex true").after_git("update-index --split-index"),
    many_files: |project| project.cloned_with("--config feature.manyFiles=true"),
}

fn move_base(project: &Project) {
    let colleague = project.fresh_clone();
    let name = format!("{}.txt", colleague.head());
    colleague.with_file(&name, COLLEAGUES_LINE);
}

/// A ticket that was pushed before its rework. The base then moved twice, and may have been merged in between.
fn left(project: Project, merges: bool) -> Project {
    let project = project.at("validate");
    move_base(&project);
    if merges {
        project.git(&["pull", "--no-rebase", "--no-edit", "origin", "main"]);
    }
    project.push();
    move_base(&project);
    project
}

fn linked(project: &Project) -> Project {
    let place = project.machine.path("linked");
    project.git(&["worktree", "add", place.to_str().unwrap()]);
    project.in_folder(place)
}

fn moved(project: &Project, name: &std::ffi::OsStr) -> Project {
    let place = project.machine.path("").join(name);
    fs::rename(project.root(), &place).unwrap();
    project.in_folder(place)
}

fn with_folders(project: Project) -> Project {
    project.with_files(&[
        ("inside/a.txt", "a\n"),
        ("outside/b.txt", "b\n"),
        (".caf/notes.md", "c\n"),
    ])
}

#[test]
fn a_start_from_a_subfolder_works_on_the_whole_repository() {
    let project = with_folders(Project::new()).with_call(Implementer, 1, WRONG_CODE);
    let inside = project.in_folder(project.root().join("inside"));
    inside.run().exits(0).stands("done", None);
    delivers(&project);
}

#[test]
#[ignore = "slow"]
fn task_files_are_checked_out_as_git_would() {
    let kinds: [fn(Project) -> Project; 8] = [
        |project| project,
        |project| project.after_git("config core.autocrlf true"),
        |project| project.with_file(".gitattributes", "*.md eol=crlf\n"),
        |project| {
            project
                .with_file(".gitattributes", "* text=auto\n")
                .after_git("config core.eol crlf")
        },
        |project| {
            project
                .after_git("update-index --index-version 4")
                .after_git("config index.skipHash true")
        },
        |project| project.after_git("update-index --split-index"),
        |project| project.after_git("update-index --skip-worktree greeting.txt"),
        |project| {
            (0..1000).for_each(|number| project.write(&format!("{number:0200}/{number:0100}"), ""));
            project.with_files(&[])
        },
    ];
    for (kind, make) in kinds.into_iter().enumerate() {
        let project = make(Project::new());
        let code_entries = || project.git(&["ls-files", "--stage", "-t", "--", ":!.caf"]);
        let before = code_entries();
        project.caf("plan T-1 --title Greet").exits(0);
        // Unlike `git status`, this believes the sizes and times in the index.
        project.git(&["diff-index", "--exit-code", "HEAD"]);
        project.git(&["fsck"]);
        assert_eq!(
            project.git(&["write-tree"]),
            project.git(&["rev-parse", "HEAD^{tree}"]),
            "{kind}"
        );
        assert_eq!(code_entries(), before, "{kind}");
        let by_caf = [SPEC, STATE].map(|path| project.read(path));
        fs::remove_dir_all(project.root().join(".caf")).unwrap();
        project.git(&["restore", ".caf"]);
        assert_eq!(
            by_caf,
            [SPEC, STATE].map(|path| project.read(path)),
            "{kind}"
        );
    }
}

#[test]
fn a_detached_commit_that_is_left_behind_is_named() {
    let project = Project::new().after_git("switch --detach");
    project.commit_file("idea.txt", "on no branch\n");
    let left = project.head();
    project.run_until("plan").says(&left);
}

#[test]
fn init_and_validate_read_every_kind_of_index() {
    for line in [
        "update-index --split-index",
        "update-index --index-version 4",
        "sparse-checkout set --sparse-index tests",
    ] {
        let project = with_folders(Project::new()).with_files(&[
            ("tests/ok.sh", "true\n"),
            ("tests/test_a.py", "def test_a():\n    assert 1 == 2\n"),
            ("outside/test_b.py", "def test_b():\n    assert 1 == 2\n"),
        ]);
        let project = project.after_git(line).after_git("rm tests/test_a.py");
        let run = project
            .judges(&[("automated test `tests/ok.sh`", PASS, "")])
            .warns("test_a");
        assert_lacks(&run.stdout, "test_b");
        project.after_git("rm caf.yaml").caf("init").exits(0);
    }
}

#[test]
#[cfg_attr(
    target_os = "macos",
    ignore = "needs a file system that takes any bytes"
)]
fn files_of_any_name_are_committed_or_undone() {
    let names = r#"'a b' '日本語' '-x' ':(top)*' "$(printf 'line\nbreak')" "$(printf 'caf\351')""#;
    let write = |text| format!("for name in {names}; do echo {text} >\"./$name\"; done");
    let project = Project::new()
        .with_call(Planner, 1, &format!("write_spec; {}", write("planned")))
        .with_call(Implementer, 1, &format!("{WRONG_CODE}; {}", write("first")))
        .with_call(Implementer, 2, &format!("write_code; {}", write("second")))
        .with_call(
            Reviewer,
            1,
            &format!("write_review APPROVE; {}", write("reviewed")),
        );
    assert_contains(&project.run().exits(0).body(), FAILS_ON_BASE);
    assert_eq!(
        project
            .remote_git(&["grep", "-l", "^second$", BRANCH])
            .lines()
            .count(),
        6
    );
    assert_eq!(project.uncommitted(), "");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn required_signing_signs_every_commit() {
    let project =
        Project::new()
            .with_programs(&["ssh-keygen"])
            .with_call(Implementer, 1, WRONG_CODE);
    let (key, signers) = (project.machine.path("key"), project.machine.path("signers"));
    let mut generate = project.machine.command("ssh-keygen");
    generate
        .args(["-q", "-t", "ed25519", "-N", "", "-C", "test", "-f"])
        .arg(&key);
    Run::of(generate, "").exits(0);
    fs::write(
        &signers,
        format!(
            "user@example.com {}",
            fs::read_to_string(key.with_extension("pub")).unwrap()
        ),
    )
    .unwrap();
    project.git(&["config", "user.signingKey", key.to_str().unwrap()]);
    project.git(&[
        "config",
        "gpg.ssh.allowedSignersFile",
        signers.to_str().unwrap(),
    ]);
    let project = project
        .after_git("config gpg.format ssh")
        .after_git("config commit.gpgSign true");
    delivers(&project);
    let verdicts = project.git(&["log", "--format=%G?", "main.."]);
    assert_eq!(
        verdicts.lines().collect::<std::collections::BTreeSet<_>>(),
        ["G"].into()
    );
}

#[test]
fn a_signer_that_fails_is_found_before_a_ticket_goes_on() {
    let project = Project::new()
        .at("implement")
        .after_git("config gpg.program false");
    let project = project.after_git("config commit.gpgSign true");
    project.caf("run").refuses("sign");
    assert_eq!(project.calls(), [Planner]);
    let project = project.after_git("config commit.gpgSign false");
    project.caf("run").exits(0);
    assert_eq!(published(&project, "greeting.txt"), "hello, world");
}

#[test]
fn what_cannot_work_is_refused_before_any_agent_runs() {
    #[cfg(target_os = "linux")]
    use std::os::unix::ffi::OsStrExt;
    type Row = (&'static str, fn(Project) -> Project);
    let rows: &[Row] = &[
        ("sign", |project| {
            project
                .after_git("config commit.gpgSign true")
                .after_git("config gpg.program false")
        }),
        ("sign", |project| {
            project.with_git_settings_elsewhere("[commit]\ngpgSign\n[gpg]\nprogram = false\n")
        }),
        ("detached HEAD", |project| {
            project
                .after_git("remote remove origin")
                .after_git("switch --detach")
        }),
        ("no work tree", |project| project.cloned_with("--bare")),
        ("tree:0", |project| project.cloned_with("--filter=tree:0")),
        ("extensions.future", |project| {
            project
                .after_git("config core.repositoryFormatVersion 1")
                .after_git("config extensions.future true")
        }),
        #[cfg(target_os = "linux")]
        ("not UTF-8", |project| {
            moved(&project, std::ffi::OsStr::from_bytes(b"caf\xe9"))
        }),
    ];
    for (cause, make) in rows {
        let project = make(Project::new());
        project.caf("run T-1 --title Greet").refuses(cause);
        assert_eq!(project.calls(), [], "{cause}");
    }
}
