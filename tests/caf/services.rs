//! The servers that tests need are started, awaited, logged and ended.

use crate::support::*;

/// The server is up while a file exists, which it removes as it ends. A second one at once fails.
fn with_server(project: Project) -> Project {
    let up = project.machine.path("agent/calls/up");
    let up = up.display();
    let run = format!(
        "mkdir {up} || exit 9; echo listening; trap 'rm -r {up}; exit' INT; sleep 0.2; : >{up}/ready; while :; do sleep 0.05; done"
    );
    project
        .with_config(
            "services",
            json!([{"run": run, "ready": format!("test -e {up}/ready")}]),
        )
        .with_config("env", json!({"UP": format!("{up}/ready")}))
}

const ASKS: &str = "test -e $UP && grep -q world greeting.txt";

fn with_spec(project: Project, test: &str) -> Project {
    let spec =
        "## Acceptance Criteria\n- AC-1: It greets. Verify: automated test `tests/greeting.sh`\n";
    let project = project.with_files(&[(SPEC, spec), ("tests/greeting.sh", test)]);
    project.write("greeting.txt", "hello, world\n");
    project
}

#[test]
fn a_service_runs_for_the_implementer_the_checks_and_both_runs_of_a_proof() {
    let work = format!("test -e $UP; write_code; echo '{ASKS}' >tests/greeting.sh");
    let project = with_server(Project::new())
        .with_config("checks", ["test -e $UP"])
        .with_agent(Implementer, &work);
    project
        .run()
        .exits(0)
        .has(json!({"criteria": [{"status": PASS, "withoutChange": "fails"}], "warnings": []}));
    assert!(!project.machine.path("agent/calls/up").exists());
    project
        .caf("log --step services")
        .exits(0)
        .says("listening");
}

#[test]
#[ignore = "slow"]
fn validations_at_once_take_turns_where_they_share_a_network() {
    let project = with_server(Project::new()).with_config("sandbox.mode", "off");
    let project = with_spec(project, &format!("sleep 0.5; {ASKS}"));
    let runs = [(); 2]
        .map(|()| project.command("validate T-1 --dry-run"))
        .map(|caf| std::thread::spawn(|| Run::of(caf, "")));
    let said: String = runs.map(|run| run.join().unwrap().exits(0).stderr).concat();
    assert_contains(
        &said,
        "Waiting for another caf to finish with this repository's services",
    );
}

#[test]
#[ignore = "slow"]
fn a_service_that_is_not_there_halts_and_fails_no_criterion() {
    for (run, ready, cause) in [
        (
            "echo no such port; exit 3",
            "false",
            "did not start (exit 3)",
        ),
        ("sleep 60 &", "false", "it must stay in the foreground"),
        ("sleep 60", "false", "was not ready after"),
        (
            "sleep 60",
            "test -e greeting.txt",
            "its `ready` command passes already",
        ),
        (
            "until test -e used; do sleep 0.01; done; exit 4",
            "true",
            "ended while it was needed (exit 4)",
        ),
    ] {
        let project = Project::new().with_config("services", json!([{"run": run, "ready": ready}]));
        let project = with_spec(
            project.with_config("agents.validator.timeout", "2s"),
            "touch used; sleep 0.5; false",
        );
        project
            .json("validate T-1")
            .exits(6)
            .has(json!({"criteria": []}))
            .says(run)
            .says(cause);
    }
}

#[test]
fn a_ticket_halts_for_a_service_before_the_implementer_is_paid_and_resumes_for_free() {
    let project = Project::new();
    let broken = project.machine.path("agent/calls/broken");
    std::fs::write(&broken, "").unwrap();
    let run = format!(
        "if test -e {}; then echo no such port; exit 1; fi; sleep 60",
        broken.display()
    );
    let project = project.with_config("services", json!([{"run": run}]));
    assert_contains(
        &project.run().exits(6).says("did not start").body(),
        "no such port\n",
    );
    assert_eq!(project.calls(), [Planner]);
    std::fs::remove_file(broken).unwrap();
    project
        .json("resume --run")
        .exits(0)
        .has(json!({"status": "done", "counters": {"resumes": 0}}));
}

#[test]
#[ignore = "needs Redis and PostgreSQL"]
fn real_servers_start_empty_for_each_run() {
    offline(|| {
        let tools = [
            "redis-server",
            "redis-cli",
            "initdb",
            "postgres",
            "pg_isready",
            "psql",
        ];
        let project = tools
            .iter()
            .fold(Project::new(), |project, tool| project.with_tool(tool));
        project.machine.add_system_program("unshare");
        // PostgreSQL refuses to run as root.
        let postgres = "unshare --user sh -c 'initdb -U shop -D $TMPDIR/data && exec postgres -D $TMPDIR/data -k $TMPDIR -p 5440'";
        let services = json!([
            {"run": "redis-server --port 6390 --dir $TMPDIR", "ready": "redis-cli -p 6390 ping"},
            {"run": postgres, "ready": "pg_isready -h 127.0.0.1 -p 5440"},
        ]);
        let test = "set -e\ntest $(redis-cli -p 6390 incr runs) = 1\npsql -h 127.0.0.1 -p 5440 -U shop postgres -c 'create table runs ()'\n";
        let project = with_spec(project.with_config("services", services), test);
        project
            .json("validate T-1")
            .exits(0)
            .has(json!({"criteria": [{"status": PASS, "withoutChange": "passes"}]}));
        assert!(
            [6390, 5440]
                .iter()
                .all(|port| std::net::TcpStream::connect(("127.0.0.1", *port)).is_err())
        );
    });
}
