//! `caf validate` and `caf check` on the last commits of a real repository, beside the same proofs run directly.
//!
//! - `CAF_REPLAY`: a local clone, which is only read. Its install scripts and tests are run, also with no sandbox.
//! - `CAF_REPLAY_COMMITS`: how many commits to replay.
//! - `CAF_REPLAY_PATH`: the PATH of caf and of the project's commands.
//! - `CAF_REPLAY_VARIABLES`: the names of the variables to pass on, such as a registry's settings.

mod bare;
mod history;
mod replica;

use std::fs;
use std::time::Instant;

use self::bare::Bare;
use self::history::Commit;
use self::replica::Replica;
use crate::measure::{Row, median};
use crate::support::{KEY, Value};

const DEFAULT_COMMITS: usize = 10;

/// In seconds.
struct Times {
    cold: f64,
    warm: f64,
    install: f64,
    bare: f64,
    /// A warm `caf check` with the project's checks.
    check: f64,
    /// `setup` and the checks, run directly.
    bare_checks: f64,
    /// The changed test files, run directly.
    bare_tests: f64,
}

#[allow(clippy::disallowed_methods, reason = "the benchmark's own settings")]
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn commits() -> Vec<Row> {
    let Some(clone) = variable("CAF_REPLAY") else {
        eprintln!("replay: skipped, since CAF_REPLAY names no clone");
        return Vec::new();
    };
    let count = variable("CAF_REPLAY_COMMITS").map_or(DEFAULT_COMMITS, |count| {
        count.parse().expect("CAF_REPLAY_COMMITS is a number")
    });
    let names = variable("CAF_REPLAY_VARIABLES").unwrap_or_default();
    let passed_on = names.split([' ', ',']).filter(|name| !name.is_empty());
    let passed_on = passed_on
        .filter_map(|name| Some((name.to_owned(), variable(name)?)))
        .collect();
    let replica = Replica::of(
        &clone,
        variable("CAF_REPLAY_PATH").unwrap_or("/usr/bin:/bin".into()),
        passed_on,
    );

    let (commits, mut all) = (
        history::last_with_code_and_tests(&replica, count),
        Vec::new(),
    );
    for commit in &commits {
        match replay(&replica, commit, all.is_empty()) {
            Ok(times) => {
                let Times {
                    cold,
                    warm,
                    install,
                    bare,
                    check,
                    bare_checks,
                    bare_tests,
                } = times;
                eprintln!(
                    "{:.7}: cold {cold:.2} s, warm {warm:.2} s, install {install:.2} s, bare {bare:.2} s; check {check:.2} s, bare checks {bare_checks:.2} s, bare tests {bare_tests:.2} s",
                    commit.id
                );
                all.push(times);
            }
            Err(why) => eprintln!("{:.7}: left out, since {why}", commit.id),
        }
    }
    let row = |work: &str, target: f64, ratio: fn(&Times) -> f64| {
        let median = median(all.iter().map(ratio).collect());
        Row {
            work: format!(
                "{work}, median of {} of {} commits",
                all.len(),
                commits.len()
            ),
            measured: median.map_or("nothing".into(), |median| format!("{median:.2}×")),
            target: format!("{target}×"),
            met: median.is_some_and(|median| median <= target),
        }
    };
    vec![
        row("Warm `caf validate` / the bare proofs", 3.0, |times| {
            times.warm / times.bare
        }),
        row(
            "Warm `caf check` / (the bare checks + 2.5× the bare changed tests)",
            1.0,
            |times| times.check / (times.bare_checks + 2.5 * times.bare_tests),
        ),
        row(
            "Cold `caf validate` / (one install + 4× bare)",
            1.0,
            |times| times.cold / (times.install + 4.0 * times.bare),
        ),
    ]
}

/// Cold is with no lab. Warm is the next call, as after a rework.
fn replay(replica: &Replica, commit: &Commit, fills_caches: bool) -> Result<Times, String> {
    history::stage(replica, commit)?;
    let bare = Bare::of(replica);
    if fills_caches {
        // Otherwise whichever side came first would pay for the downloads.
        bare.install()?;
        validate(replica)?;
        replica.caf(&["clean"]);
        replica.git(&["clean", "-ffdxq"]);
    }
    let (cold, proofs) = validate(replica)?;
    proofs
        .iter()
        .for_each(|proof| eprintln!("{:.7}: proof {proof:.100}", commit.id));
    let install = bare.install()?;
    bare.set_up()?;
    let first = bare.run(&proofs)?;

    history::edit_compiled_code(replica, commit);
    let (warm, _) = validate(replica)?;
    let again = bare.run(&proofs)?;
    // cargo and go have no step for it: they fetch and build the dependencies in the first run.
    let install = if bare.has_install() {
        install
    } else {
        (first - again).max(0.0)
    };

    // With no checks, caf's log shows how the changed tests are run by themselves.
    let (_, tests) = timed(replica, "check", ".check")?;
    let with_checks = format!("--config {} check", history::WITH_CHECKS);
    timed(replica, &with_checks, ".check")?;
    history::edit_compiled_code(replica, commit);
    let (check, _) = timed(replica, &with_checks, ".check")?;
    let bare_tests = bare.run(&tests)?;
    Ok(Times {
        cold,
        warm,
        install,
        bare: again,
        check,
        bare_checks: bare.set_up()? + bare.checks()?,
        bare_tests,
    })
}

fn validate(replica: &Replica) -> Result<(f64, Vec<String>), String> {
    timed(replica, &format!("validate {KEY}"), KEY)
}

/// The time, and the lines that caf ran as proofs. A command that fails stops early, so it is no measure.
fn timed(replica: &Replica, command: &str, log_folder: &str) -> Result<(f64, Vec<String>), String> {
    let logs = replica.root().join(".git/caf/logs").join(log_folder);
    let _ = fs::remove_dir_all(&logs);
    let started = Instant::now();
    let output = replica.caf(&Vec::from_iter(command.split(' ').chain(["--json"])));
    let seconds = started.elapsed().as_secs_f64();
    let progress = String::from_utf8_lossy(&output.stderr);
    let result: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    if !output.status.success() || result["verdict"] == "NO_CODE_CHANGE" {
        return Err(format!(
            "`caf {command}` said {}\n{progress}",
            result["reason"]
        ));
    }
    let logs = fs::read_dir(logs)
        .unwrap()
        .map(|log| fs::read(log.unwrap().path()).unwrap());
    let proofs = proofs(&String::from_utf8_lossy(
        &logs.flatten().collect::<Vec<_>>(),
    ));
    if proofs.is_empty() && !command.contains(history::WITH_CHECKS) {
        return Err("caf's log shows no proof".into());
    }
    Ok((seconds, proofs))
}

fn proofs(log: &str) -> Vec<String> {
    let ran = log.lines().filter_map(|line| line.strip_prefix("$ "));
    let mut proofs = Vec::<String>::new();
    for line in ran.take_while(|line| !line.ends_with("# on the base")) {
        // A shell line is part of the set-up.
        if !line.starts_with("sh -c ") && !proofs.iter().any(|proof| proof == line) {
            proofs.push(line.to_owned());
        }
    }
    proofs
}
