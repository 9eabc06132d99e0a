//! What caf's children may see, and that none outlives it.

use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

#[test]
fn an_agent_keeps_its_model_key_and_no_other_secret() {
    let project = Project::new()
        .with_config("env", json!({"SHOP_MODE": "test"}))
        .with_config("sandbox.passEnv", json!(["NPM_TOKEN", "GH_TOKEN"]))
        .with_config(
            "checks",
            json!([r#"test -z "$OPENAI_API_KEY$GH_TOKEN" && test -n "$NPM_TOKEN""#]),
        );
    let names = [
        "OPENAI_API_KEY",
        "NPM_TOKEN",
        "GH_TOKEN",
        "DB_PASSWORD",
        "SSH_AUTH_SOCK",
    ];
    let project = names.iter().fold(project, |project, name| {
        project.with_variable(name, &format!("dummy {name}"))
    });
    project.run().exits(0);
    for role in Role::ALL {
        let seen = project.agent_variables(role, 1);
        assert_eq!(
            names.map(|name| seen.contains_key(name)),
            [true, true, false, false, false],
            "{role:?}"
        );
        assert_eq!(seen.contains_key("SHOP_MODE"), role == Implementer);
        assert!(!std::path::Path::new(&seen["TMPDIR"]).exists());
    }
}

#[test]
fn what_an_agent_prints_leaks_no_secret_and_commands_no_runner() {
    let project = Project::new()
        .with_variable("OPENAI_API_KEY", "dummy-model-key")
        .with_agent(Planner, r#"echo "::error::key $OPENAI_API_KEY"; exit 1"#);
    let run = project.run().exits(6).says("key [redacted]");
    assert!(
        !run.stderr
            .lines()
            .any(|line| line.trim_start().starts_with("::")),
        "{run}"
    );
    let mut search = project.machine.command("grep");
    search.args(["-r", "dummy-model-key"]).arg(project.root());
    Run::of(search, "").exits(1);
    assert!(
        ![run.stdout, run.stderr, project.git(&["log", "--patch"])]
            .concat()
            .contains("dummy-model-key")
    );
}

#[test]
fn a_signal_stops_the_agent_and_the_ticket_can_go_on() {
    for signal in [Signal::INT, Signal::TERM] {
        let script = r#"sleep 1000 & : >"$agent/calls/began"; wait"#;
        let project = Project::new().with_call(Implementer, 1, script);
        let mut command = project.command(&format!("run {KEY} --title '{TITLE}'"));
        let mut caf = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while !project.machine.path("agent/calls/began").exists() {
            assert_eq!(
                caf.try_wait().unwrap(),
                None,
                "caf ended before the implementer began"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(project.processes_in_labs() > 1);

        kill_process(Pid::from_child(&caf), signal).unwrap();

        assert!(!caf.wait().unwrap().success());
        assert_eq!(
            project.processes_in_labs(),
            0,
            "the agent's child outlived caf"
        );
        project
            .json("run")
            .exits(0)
            .has(json!({"status": "done", "counters": {"jobRetries": 0}}));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn children_start_with_default_signals_however_caf_was_started() {
    use std::os::unix::process::CommandExt;

    // Not through a shell, which may mend the mask itself.
    let status = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"];
    let project = Project::new().with_config("agents.command", json!(status));
    let mut command = project.command(&format!("plan {KEY} --title '{TITLE}'"));
    // SAFETY: between fork and exec the closure only makes system calls.
    unsafe {
        command.pre_exec(|| {
            // Without SIGCHLD no process can learn how its child ended.
            for signal in (1..=libc::SIGRTMAX()).filter(|&signal| signal != libc::SIGCHLD) {
                libc::signal(signal, libc::SIG_IGN);
            }
            let mut all = std::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::sigprocmask(libc::SIG_SETMASK, &all, std::ptr::null_mut());
            Ok(())
        });
    }
    let run = Run::of(command, "");
    // The C library keeps signals 32 and 33 to itself.
    for field in ["SigBlk: ", "SigIgn: "] {
        let mask = run
            .stderr
            .split_once(field)
            .unwrap_or_else(|| panic!("{run}"))
            .1;
        assert_eq!(
            u64::from_str_radix(&mask[..16], 16).unwrap() & !(0b11 << 31),
            0,
            "{field}\n{run}"
        );
    }
}
