//! `caf check --hook`, and installing it. `real_agents` has the same with the programs themselves.

use super::*;

impl Project {
    #[track_caller]
    pub fn stops(&self, session: &str) -> Run {
        self.stops_with("", json!({"session_id": session}))
    }

    /// It is started elsewhere, and finds the repository by its input.
    #[track_caller]
    fn stops_with(&self, options: &str, mut input: Value) -> Run {
        let mut hook = self.command(&format!("check --hook claude {options}"));
        hook.current_dir(self.machine.path(""));
        input["cwd"] = json!(self.root());
        Run::of(hook, &input.to_string()).exits(0)
    }
}

#[test]
fn an_agent_is_sent_back_once_for_each_finding_and_nothing_runs_twice() {
    let project = Project::new()
        .with_config("checks", json!(["true"]))
        .on_feature();
    assert_eq!(project.stops("a").json(), json!({}));
    project.write("greeting.txt", "hello, world\n");
    let blocked = json!({"decision": "block"});
    project
        .stops("a")
        .has(blocked.clone())
        .says("UNPROVED: the code changed")
        .says("run `caf check`")
        .says("check: true");
    for session in ["a", "b"] {
        let again = project.stops(session);
        assert_eq!(
            again.json(),
            json!({"systemMessage": "caf check: UNPROVED: the code changed, and no test did"})
        );
        assert_eq!(again.stderr, "");
    }

    project.write(TEST, "echo 'out of cheese'; exit 1\n");
    assert_contains(
        project.stops("b").has(blocked.clone()).json()["reason"]
            .as_str()
            .unwrap(),
        "out of cheese",
    );
    project.write(TEST, WANTS_THE_WORLD);
    assert_eq!(project.stops("b").json(), json!({}));
    project.write("shop.js", "exports.free = process.env.VITEST;\n");
    project.stops("b").has(blocked).says("shop.js:1");
}

#[test]
fn plan_mode_never_blocks_and_fail_only_just_for_a_failure() {
    let project = Project::new()
        .with_config("checks", json!(["greet || exit 1"]))
        .on_feature();
    project
        .machine
        .link("greet", &which::which("true").unwrap());
    project.write("greeting.txt", "hello, world\n");
    let session = json!({"session_id": "a"});
    assert_eq!(
        project.stops_with("--fail-only", session.clone()).json()["decision"],
        Value::Null
    );

    project.write(TEST, "greet again && grep -q world greeting.txt\n");
    project
        .machine
        .link("greet", &which::which("false").unwrap());
    assert_eq!(
        project
            .stops_with("", json!({"session_id": "a", "permission_mode": "plan"}))
            .json(),
        json!({})
    );
    project
        .stops_with("--fail-only", session)
        .has(json!({"decision": "block"}));
    // As when a package is installed: no file of the project changes.
    project
        .machine
        .link("greet", &which::which("true").unwrap());
    assert_eq!(project.stops("a").json(), json!({}));
}

#[test]
fn of_calls_that_overlap_one_blocks() {
    let project = Project::new()
        .with_config("checks", json!(["sleep 0.5"]))
        .on_feature();
    project.write("greeting.txt", "hello, world\n");
    let commands = [(); 3].map(|()| project.command("check --hook codex"));
    let runs = std::thread::scope(|scope| {
        let threads =
            commands.map(|command| scope.spawn(|| Run::of(command, r#"{"session_id": "a"}"#)));
        threads.map(|thread| thread.join().unwrap())
    });
    assert_eq!(
        runs.iter()
            .filter(|run| run.json()["decision"] == "block")
            .count(),
        1
    );
}

#[test]
fn what_the_agent_cannot_mend_never_blocks() {
    let passes = |run: Run, cause: &str| {
        assert_eq!(run.json()["decision"], Value::Null, "{run}");
        run.exits(0).says(cause);
    };
    let project = Project::new()
        .with_config("install", json!(["exit 9"]))
        .with_proved_change();
    passes(project.stops("a"), "`exit 9` fails on the base too");
    passes(
        Run::of(project.command("check --hook gemini"), "not JSON"),
        "caf check could not run",
    );
    project.as_the_person("git remote remove origin; git branch -D main");
    passes(project.stops("a"), "cannot tell the base");
    project.as_the_person("rm -rf .git");
    passes(project.stops("a"), "not in a git repository");
    passes(
        Project::new()
            .with_config("sandbox.mode", "off")
            .with_proved_change()
            .stops("a"),
        "{}",
    );
}

#[test]
fn installing_leaves_the_other_settings_byte_for_byte() {
    let project = Project::new();
    let settings = "\u{feff}{\r\n\t\"z\": 1.50, // mine\r\n\t\"hooks\": {\r\n\t\t\"AfterAgent\": [\r\n\t\t\t{\"hooks\": []}\r\n\t\t]\r\n\t},\r\n\t\"a\": 2\r\n}\r\n";
    project.write(".gemini/settings.json", settings);
    project
        .json("init --hook gemini")
        .exits(0)
        .has(json!({"created": [], "appended": [".gemini/settings.json"]}));
    let (edited, (start, end)) = (
        project.read(".gemini/settings.json"),
        settings.split_at(settings.find("\r\n\t\t]").unwrap()),
    );
    assert!(
        edited.starts_with(start)
            && edited.ends_with(end)
            && edited.contains("\"timeout\": 1200000"),
        "{edited}"
    );
    assert_lacks(&edited.replace("\r\n", ""), "\n");
    project
        .json("init --hook gemini")
        .has(json!({"appended": [], "kept": [".gemini/settings.json"]}));

    for (agent, path) in [
        ("claude", ".claude/settings.json"),
        ("codex", ".codex/hooks.json"),
    ] {
        for broken in ["{\"a\": ", "[]", "{\"hooks\": {\"Stop\": 1}}"] {
            project.write(path, broken);
            project
                .caf(&format!("init --hook {agent}"))
                .refuses("cannot take a hook");
            assert_eq!(project.read(path), broken);
        }
        project.as_the_person(&format!("rm {path}"));
        project
            .json(&format!("init --hook {agent}"))
            .has(json!({"created": [path]}));
        let installed: Value = serde_json::from_str(&project.read(path)).unwrap();
        // caf is not on this machine's PATH.
        let mut shell = project.machine.command("sh");
        shell.args([
            "-c",
            installed["hooks"]["Stop"][0]["hooks"][0]["command"]
                .as_str()
                .unwrap(),
        ]);
        assert_eq!(Run::of(shell, "").exits(0).json(), json!({}));
    }
}
