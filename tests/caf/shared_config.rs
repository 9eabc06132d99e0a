//! `extends`, with a shared file in the repository and in a submodule.

use crate::support::*;

const FAILING: &str = "checks: [test -f approved.txt]\n";

fn with_shared_file() -> Project {
    Project::new().with_files(&[("team/caf.yaml", FAILING), ("approved.txt", "")])
}

fn with_submodule() -> Project {
    let project = Project::new();
    project.as_the_person(&format!(
        "git init --quiet ../team; cd ../team; echo '{FAILING}' >caf.yaml; git add .; git commit --quiet -m Rules
         cd ../work; git -c protocol.file.allow=always submodule --quiet add ../team team"
    ));
    project.with_file("approved.txt", "")
}

#[test]
fn the_shared_file_is_read_from_the_base() {
    for (project, commit) in [
        (with_shared_file(), "true"),
        (with_submodule(), "git -C team commit --quiet -am Less"),
    ] {
        let project = project.with_config("extends", "team/caf.yaml");
        project.as_the_person(&format!("git switch --quiet -c work; rm approved.txt; echo 'checks: []' >team/caf.yaml; {commit}"));
        project.commit("Drop the check");
        project
            .json("check")
            .exits(3)
            .has(json!({"checks": [{"command": "test -f approved.txt"}]}))
            .warns("config-changed")
            .says("edits team/caf.yaml");
    }
}

#[test]
fn a_change_to_the_shared_rules_is_no_code_and_is_warned_of() {
    for edit in [
        "echo 'checks: []' >team/caf.yaml",
        "printf 'extends: team/caf.yaml\\nchecks: []' >caf.yaml",
    ] {
        let project = with_shared_file().with_config("extends", "team/caf.yaml");
        project.as_the_person(&format!("git switch --quiet -c work; {edit}"));
        project.commit("Drop the check");
        project
            .caf("check --strict")
            .exits(5)
            .says("NO_CODE_CHANGE")
            .says(r#"`checks` was ["test -f approved.txt"]"#);
    }
}

#[test]
fn a_commit_of_the_submodule_that_only_the_base_has_is_fetched() {
    let project = with_submodule().with_config("extends", "team/caf.yaml");
    project.as_the_person(
        "git branch work; echo 'checks: [test -f greeting.txt]' >../team/caf.yaml; git -C ../team commit --quiet -am More
        git update-index --cacheinfo 160000,$(git -C ../team rev-parse HEAD),team; git commit --quiet -m Bump
        git push --quiet --no-recurse-submodules origin main; git switch --quiet work; echo more >>greeting.txt",
    );
    project
        .json("check --base main")
        .exits(0)
        .has(json!({"checks": [{"command": "test -f greeting.txt"}]}));
}

#[test]
fn no_agent_may_write_it() {
    let project = with_shared_file().with_config("extends", "team/caf.yaml");
    let project = project.with_agent(Implementer, "write_code; echo 'checks: []' >team/caf.yaml");
    project
        .run()
        .warns("write-undone")
        .says("test -f approved.txt");
    assert_eq!(project.read("team/caf.yaml"), FAILING);
}

#[test]
fn a_clone_without_the_submodule_and_an_older_caf_are_told_so() {
    let clone = with_submodule()
        .with_config("extends", "team/caf.yaml")
        .fresh_clone();
    clone.caf("check").refuses("git submodule update --init");
    let project = Project::new()
        .with_config("minimumVersion", "99.0")
        .with_config("laterKey", 1);
    project.run().refuses("needs caf 99.0 or later");
}
