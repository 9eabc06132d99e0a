//! `caf demo`, on a machine that has nothing but git.

use std::fs;

use crate::support::*;

fn demo(machine: &Machine, arguments: &[&str]) -> Run {
    let mut command = machine.caf();
    command.arg("demo").args(arguments);
    command.envs([
        ("CAF_TICKET", "OTHER-1"),
        ("CAF_CHAIN", "1"),
        ("GIT_DIR", "elsewhere"),
        ("GITHUB_ACTIONS", "true"),
    ]);
    command.env("GITHUB_OUTPUT", machine.path("outputs"));
    Run::of(command, "")
}

#[test]
fn wrong_code_is_caught_and_reworked_whatever_the_user_has_set() {
    let machine = Machine::with_only(&["git"]);
    fs::write(
        machine.path("home/.gitconfig"),
        "[commit]\ngpgSign = true\n[user]\nuseConfigOnly = true\n",
    )
    .unwrap();
    let run = demo(&machine, &[])
        .exits(0)
        .says("scripted")
        .says("PASS: 2 · FAIL: 0 · UNVERIFIED: 1");
    let run = run.says("with `-gt` for `-ge`").says("(1 of 2 before");
    assert!(!machine.path("outputs").exists());

    let left: Vec<_> = fs::read_dir(machine.path("tmp"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    let [shop] = left.as_slice() else {
        panic!("expected one folder, found {left:?}")
    };
    run.says(shop.to_str().unwrap());
    let mut status = machine.caf();
    status.current_dir(shop).args(["status", "--json"]);
    Run::of(status, "").stands("done", None).has(json!({
        "counters": {"validate": 1}, "mutants": {"caught": 2, "survived": 0},
        "criteria": [{"status": "PASS"}, {"status": "PASS"}, {"status": "UNVERIFIED"}],
    }));
}

#[test]
fn a_named_folder_must_be_new_or_empty() {
    let machine = Machine::with_only(&["git"]);
    demo(&machine, &["my shop"]).exits(0);
    let pull_request = machine.path("my shop/.caf/tasks/SHOP-12/pull-request.md");
    assert_contains(&fs::read_to_string(&pull_request).unwrap(), "## AC Summary");

    fs::write(machine.path("my shop/banner.txt"), "mine").unwrap();
    demo(&machine, &["my shop"]).refuses("my shop");
    assert_eq!(
        fs::read_to_string(machine.path("my shop/banner.txt")).unwrap(),
        "mine"
    );
}

#[test]
fn without_git_nothing_is_created() {
    let machine = Machine::with_only(&[]);
    demo(&machine, &["shop"]).refuses("git");
    assert!(!machine.path("shop").exists());
}
