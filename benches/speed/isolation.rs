//! What the sandbox and the known start cost.

use crate::commands::{program, project_with_proofs};
use crate::measure::{Row, medians, time};

/// It starts programs, and writes and reads files, as tests do.
const SUITE: &str = r#"for test in $(seq 1500); do
    echo "$test" >"$TMPDIR/case"; grep -q "$test" "$TMPDIR/case" && cat greeting.txt >/dev/null || exit 1
done"#;
const INSTALL: &str = "for package in $(seq 2500); do mkdir -p node_modules/$package; (cd node_modules/$package; touch $(seq 20)); done";

/// The whole command is timed, so caf's own start counts too.
pub fn suite() -> Vec<Row> {
    let project = project_with_proofs(&["sh suite.sh".into()]).with_file("suite.sh", SUITE);
    let project = project.with_config("agents.validator.allowedCommands", ["sh *"]);
    project.machine.add_system_program("seq");
    let times = medians(7, |_| {
        [
            time(project.command("validate T-1")),
            time(program(&project, "sh", &["suite.sh"])),
        ]
    });
    vec![Row::ratio(
        "`caf validate` / its suite, which starts 3,000 programs",
        times,
        1.1,
        0.0,
    )]
}

/// The difference between 41 proofs and 1, each of which damages what is installed.
pub fn start() -> Vec<Row> {
    let with_proofs = |count: usize| {
        let proofs = Vec::from_iter(
            (1..=count).map(|package| format!("rm node_modules/1/1 node_modules/{package}/2")),
        );
        let project = project_with_proofs(&proofs).with_file(".gitignore", "node_modules/\n");
        project.machine.add_system_program("seq");
        project
            .with_config("agents.validator.allowedCommands", ["rm *"])
            .with_config("install", [INSTALL])
    };
    let (many, one) = (with_proofs(41), with_proofs(1));
    let [many, one] = medians(7, |_| {
        [
            time(many.command("validate T-1")),
            time(one.command("validate T-1")),
        ]
    });
    let each = (many - one) / 40.0;
    vec![Row {
        work: "Starting a run and putting the lab back, 50,000 installed files".into(),
        measured: format!("{each:.1} ms; a command with one run takes {one:.0} ms"),
        target: "50 ms".into(),
        met: each <= 50.0,
    }]
}
