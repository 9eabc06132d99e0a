//! Commands that run only for a change to their paths.

use super::*;

const CONFIG: &str = "install: [{run: 'false', paths: [web]}]\n\
    checks: [{run: sh tests/greeting.sh, paths: ['*.txt', tests]}, {run: 'false', paths: ['web/**']}]\n";

#[test]
fn a_command_runs_only_if_the_change_touches_its_paths() {
    let project = Project::new()
        .with_files(&[("caf.yaml", CONFIG), ("web/a.txt", "a\n")])
        .with_proved_change();
    let run = project.json("check").exits(0);
    let checks = run.json()["checks"].clone();
    assert_eq!(
        checks,
        json!([{"command": "sh tests/greeting.sh", "status": "PASS"}])
    );
    assert_contains(&run.stderr, "touches none of their `paths`: `false`");

    // A file that is moved away touches the place that it leaves.
    project.git(&["mv", "web/a.txt", "a.txt"]);
    project.concludes("", "UNPROVED", "could not set the project up");
}

#[test]
fn a_command_that_could_never_run_is_refused() {
    for (entry, error) in [
        ("{run: a, paths: []}", "would never run"),
        ("{run: a, path: [b]}", "the nearest known key is `paths`"),
        ("{paths: [b]}", "run"),
    ] {
        let project = Project::new()
            .with_files(&[("caf.yaml", &format!("checks: [{entry}]\n"))])
            .with_proved_change();
        let run = project.caf("check");
        assert!(run.stdout.is_empty());
        assert_contains(&run.stderr, error);
    }
}

#[test]
#[ignore = "needs python3, pytest, node and npm"]
fn a_project_in_a_folder_is_left_alone_by_a_change_in_another_language() {
    let manifest = r#"{"scripts": {"test": "echo web test; exit 1"}}"#;
    let files = [
        ("requirements.txt", "pytest\n"),
        ("shop.py", "FEE = 5\n"),
        (
            "test_shop.py",
            "import shop\n\ndef test_fee():\n    assert shop.FEE\n",
        ),
        ("web/package.json", manifest),
        ("shared.js", "\n"),
    ];
    let wheels = Machine::tools().join("wheels");
    let project = runners::plain_project(&["python3", "node", "npm"], &files)
        .with_variable("PIP_NO_INDEX", "1")
        .with_variable("PIP_FIND_LINKS", wheels.to_str().unwrap());
    project.write("shop.py", "FEE = 6\n");
    let checks = || {
        project.json("check").json()["checks"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(checks(), 1);
    project.write("shared.js", "exports.fee = 6;\n");
    assert_eq!(checks(), 2);
}
