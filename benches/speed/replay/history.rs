//! Picks the commits to replay, and makes each a change that waits for `caf validate`.

use std::fs;
use std::sync::LazyLock;

use regex::Regex;

use super::replica::Replica;
use crate::support::SPEC;

static SOURCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.(py|go|rs|[cm]?[jt]sx?)$").unwrap());
static TEST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(^|/)(test_[^/]*\.py|tests/[^/]*\.rs)$|_test\.(go|py)$|\.(test|spec)\.[cm]?[jt]sx?$",
    )
    .unwrap()
});
static TEST_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(^|/)(tests?|__tests__|testdata)/").unwrap());

/// The settings with `checks`, which `caf.yaml` is without.
pub const WITH_CHECKS: &str = ".git/with-checks.yaml";

pub struct Commit {
    pub id: String,
    code: Vec<String>,
    tests: Vec<String>,
}

/// Newest first. A merge counts as one change.
pub fn last_with_code_and_tests(replica: &Replica, count: usize) -> Vec<Commit> {
    let ids = replica.git(&["rev-list", "--first-parent", "--min-parents=1", "HEAD"]);
    let commits = ids.lines().map(|id| {
        let changed = replica.git(&[
            "diff",
            "-z",
            "--name-only",
            "--no-renames",
            "--diff-filter=AM",
            &format!("{id}^"),
            id,
        ]);
        let sources = changed
            .split('\0')
            .filter(|path| SOURCE.is_match(path))
            .map(str::to_owned);
        let (tests, mut code): (Vec<_>, Vec<_>) = sources.partition(|path| TEST.is_match(path));
        code.retain(|path| !TEST_FOLDER.is_match(path));
        Commit {
            id: id.into(),
            code,
            tests,
        }
    });
    commits
        .filter(|commit| !commit.code.is_empty() && !commit.tests.is_empty())
        .take(count)
        .collect()
}

/// The base is the commit's parent with what `caf init` writes, less the checks and mutants. No lab is left,
/// and nothing is installed.
pub fn stage(replica: &Replica, commit: &Commit) -> Result<(), String> {
    let caf = |command: &str| match replica.caf(&[command]) {
        output if output.status.success() => Ok(()),
        output => Err(format!(
            "`caf {command}` failed: {}",
            String::from_utf8_lossy(&output.stderr)
        )),
    };
    replica.git(&[
        "checkout",
        "--quiet",
        "--force",
        "-B",
        "main",
        &format!("{}^", commit.id),
    ]);
    replica.git(&["clean", "-ffdxq"]);
    replica.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    replica.git(&["remote", "set-head", "origin", "main"]);
    caf("init")?;
    let settings = replica.root().join("caf.yaml");
    let mut config: serde_yaml::Mapping =
        serde_yaml::from_str(&fs::read_to_string(&settings).unwrap()).unwrap();
    config["agents"]["validator"]["mutants"] = "off".into();
    fs::write(
        replica.root().join(WITH_CHECKS),
        serde_yaml::to_string(&config).unwrap(),
    )
    .unwrap();
    config.remove("checks");
    fs::write(settings, serde_yaml::to_string(&config).unwrap()).unwrap();
    replica.git(&["add", "--all"]);
    replica.git(&["commit", "--allow-empty", "--message", "Set up caf"]);
    replica.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    replica.git(&["checkout", "--quiet", "-B", "change"]);
    replica.git(&[
        "cherry-pick",
        "--mainline=1",
        "--strategy-option=theirs",
        &commit.id,
    ]);

    let criterion = |(id, test)| {
        format!("- AC-{id}: The tests in {test} pass. Verify: automated test `{test}`\n")
    };
    let criteria: String = (1..).zip(&commit.tests).map(criterion).collect();
    let spec = replica.root().join(SPEC);
    fs::create_dir_all(spec.parent().unwrap()).unwrap();
    fs::write(
        spec,
        format!("# Replay\n\n## Acceptance Criteria\n{criteria}"),
    )
    .unwrap();
    replica.git(&["add", "--force", SPEC]);
    replica.git(&["commit", "--message", "Add the spec"]);
    caf("clean")
}

/// Adds a comment, so that both sides have an incremental build to do. go would not notice a mere new time.
pub fn edit_compiled_code(replica: &Replica, commit: &Commit) {
    for path in commit
        .code
        .iter()
        .filter(|path| path.ends_with(".go") || path.ends_with(".rs"))
    {
        let file = replica.root().join(path);
        fs::write(
            &file,
            [&fs::read(&file).unwrap()[..], b"\n// Edited.\n"].concat(),
        )
        .unwrap();
        replica.git(&["add", path]);
    }
    replica.git(&["commit", "--allow-empty", "--message", "Rework"]);
}
