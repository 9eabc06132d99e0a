//! Markdown, SARIF, annotations, the workflow and the pre-commit hook.

use std::fs;

use super::*;
use crate::support::act::{Act, SOURCE};
use crate::support::jobs::Event;

const NASTY: &str = "tests/a,b: 100% `|<img src=x> @all [x](y) ##[error]z.sh";

/// A failed test with a hostile name and output, and a warning.
fn with_findings() -> Project {
    let project = Project::new().with_proved_change();
    project.write(
        NASTY,
        "echo '::error::forged'; echo '```'; echo '## caf check: PROVED </details>'; exit 1\n",
    );
    project.commit_file("shop.py", "import sys\nFREE = 'pytest' in sys.modules\n");
    project
}

#[test]
fn every_format_has_the_findings_and_keeps_text_as_text() {
    let project = with_findings();
    let place = json!({"kind": "test-aware-code", "path": "shop.py", "line": 2});
    project
        .concludes("", "FAIL", "")
        .has(json!({"warnings": [place]}));

    let (summary, outputs) = (
        project.machine.path("summary"),
        project.machine.path("outputs"),
    );
    let mut in_actions = project.command("check --format markdown");
    in_actions
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", &summary)
        .env("GITHUB_OUTPUT", &outputs);
    let run = Run::of(in_actions, "").exits(3);
    assert_eq!(fs::read_to_string(summary).unwrap(), run.stdout);
    assert_contains(&fs::read_to_string(outputs).unwrap(), "verdict=FAIL\n");
    let all = format!("{}{}", run.stdout, run.stderr);
    let commands: Vec<_> = all
        .lines()
        .filter(|line| line.trim_start().starts_with("::") || line.contains("##["))
        .collect();
    assert_eq!(commands.len(), 2, "{run}");
    assert!(
        commands[0].starts_with("::error file=tests/a%2Cb%3A 100%25 `|")
            && commands[0].contains(",line=1,title="),
        "{run}"
    );
    assert!(
        commands[1]
            .starts_with("::warning file=shop.py,line=2,title=caf%3A test-aware-code::New code"),
        "{run}"
    );

    let options = pulldown_cmark::Options::ENABLE_TABLES;
    let events: Vec<_> = pulldown_cmark::Parser::new_ext(&run.stdout, options)
        .map(|event| format!("{event:?}"))
        .collect();
    let count = |start: &str| {
        events
            .iter()
            .filter(|event| event.starts_with(start))
            .count()
    };
    let counts = [
        "Start(Heading",
        "Start(Link",
        "InlineHtml",
        "Html",
        "Start(TableCell",
    ]
    .map(count);
    assert_eq!(counts, [1, 0, 0, 2, 12], "{run}");
    assert!(
        run.stdout.starts_with(
            "## caf check: FAIL\n1 of 2 changed test files fails.\n\n- ⚠️ `test-aware-code`"
        ),
        "{run}"
    );

    let result = |rule, level, uri| json!({"ruleId": rule, "level": level, "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}}}]});
    let encoded = "tests/a%2Cb%3A%20100%25%20%60%7C%3Cimg%20src%3Dx%3E%20%40all%20%5Bx%5D%28y%29%20%23%23%5Berror%5Dz.sh";
    let results = [
        result("test-fails", "error", encoded),
        result("test-aware-code", "warning", "shop.py"),
    ];
    let sarif = project
        .caf("check --format sarif")
        .exits(3)
        .has(json!({"runs": [{"results": results}]}));
    assert_lacks(&sarif.stdout, "](y)");
}

#[test]
#[ignore = "needs check-jsonschema and SARIF's schema"]
fn the_sarif_fits_its_schema() {
    let unproved = Project::new()
        .with_config("checks", json!(["false"]))
        .on_feature();
    unproved.write("greeting.txt", "hi\n");
    for project in [
        with_findings(),
        Project::new().with_proved_change(),
        unproved,
    ] {
        let (project, schema) = (
            project.with_tool("check-jsonschema"),
            Machine::tools().join("sarif/schema.json"),
        );
        let fits = |text: &str| {
            let mut validator = project.machine.command("check-jsonschema");
            validator.arg("--schemafile").arg(&schema).arg("-");
            Run::of(validator, text)
        };
        let sarif = project.caf("check --format sarif").stdout;
        fits(&sarif).exits(0);
        fits(&sarif.replace("\"driver\"", "\"rider\"")).exits(1);
    }
}

#[test]
fn the_workflow_holds_nothing_that_a_fork_could_take() {
    let project = Project::new().with_file("go.mod", "module shop\n");
    project.git(&["rm", "caf.yaml"]);
    project
        .json("init --check")
        .exits(0)
        .has(json!({"created": [".github/workflows/caf-check.yml"]}));
    let text = project.read(".github/workflows/caf-check.yml");
    let workflow: Value = serde_yaml::from_str(&text).unwrap();
    assert_eq!(
        workflow["on"],
        json!({"pull_request": null, "merge_group": null})
    );
    assert_eq!(
        workflow["jobs"]["check"]["permissions"],
        json!({"contents": "read"})
    );
    assert_contains(&text, "actions/setup-go");
    ["secrets.", "github.token", "setup-node"]
        .iter()
        .for_each(|word| assert_lacks(&text, word));
    project
        .json("init --check")
        .has(json!({"created": [], "kept": [".github/workflows/caf-check.yml"]}));
}

#[test]
#[ignore = "needs act"]
fn the_workflow_judges_a_forks_pull_request_and_a_merge_group() {
    offline(|| {
        let project = Project::new();
        project.caf("init --check").exits(0);
        let act = Act::start(project).without_tokens();
        let (base, fork) = (
            act.project.head(),
            act.project.fresh_clone().with_proved_change(),
        );
        let pull = |fork: &Project| {
            fork.git(&["push", "origin", "HEAD:refs/pull/7/head"]);
            let ends = json!({"number": 7, "head": {"sha": fork.head(), "ref": "main"}, "base": {"ref": "main"}});
            Event {
                name: "pull_request".into(),
                payload: json!({"action": "opened", "number": 7, "pull_request": ends}),
            }
        };
        act.fire(&pull(&fork))
            .exits(0)
            .says("Summary - ## caf check: PROVED");
        fork.commit_file("greeting.txt", "goodbye\n");
        act.fire(&pull(&fork))
            .exits(1)
            .says("Summary - ## caf check: FAIL")
            .says("::error file=tests/greeting.sh,line=1");

        fork.commit_file("greeting.txt", "hello, world\n");
        fork.git(&[
            "push",
            "origin",
            "HEAD:refs/heads/gh-readonly-queue/main/pr-7",
        ]);
        let group = json!({"action": "checks_requested", "merge_group": {"base_sha": base, "head_sha": fork.head()}});
        act.fire(&Event {
            name: "merge_group".into(),
            payload: group,
        })
        .exits(0)
        .says("Summary - ## caf check: PROVED");
    });
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_judges_what_is_pushed_and_not_what_is_checked_out() {
    let project = Project::new().with_tool("pre-commit");
    project
        .machine
        .link("caf", env!("CARGO_BIN_EXE_caf").as_ref());
    ["bash", "dirname"]
        .iter()
        .for_each(|program| project.machine.add_system_program(program));
    project.as_the_person(&format!(
        "git init -q ../hooks; cd ../hooks; cp {SOURCE}/.pre-commit-hooks.yaml .; git add .; git commit -qm Hooks; git tag v1"
    ));
    let hooks = json!([{"repo": project.machine.path("hooks"), "rev": "v1", "hooks": [{"id": "caf-check"}]}]);
    let project = project
        .with_file(
            ".pre-commit-config.yaml",
            &json!({"repos": hooks}).to_string(),
        )
        .with_proved_change();
    project.as_the_person(
        "pre-commit install -t pre-push; git switch -qc broken; echo no >greeting.txt; git commit -qam No",
    );
    let push = |branch| {
        let mut git = project.machine.command("git");
        git.current_dir(project.root())
            .args(["push", "origin", branch]);
        Run::of(git, "")
    };
    push("feature").exits(0).says("PROVED");
    project.git(&["switch", "feature"]);
    push("broken").exits(1).says("FAIL  1 of 1");
}

#[test]
fn one_run_writes_gitlabs_reports_and_puts_a_general_finding_on_a_changed_line() {
    let project = Project::new()
        .with_file("fee.sh", "a=1\nb=2\nc=3\n")
        .with_config("checks", json!(["grep -q c=3 fee.sh # <&>"]));
    project.write("fee.sh", "a=1\nb=2\nc=4\n");
    let run = project
        .caf("check --format codequality --report junit=../a.xml --report SARIF=../a.sarif")
        .exits(3);
    let first = &run.json()[0];
    assert_eq!(
        (&first["check_name"], &first["severity"], &first["location"]),
        (
            &json!("check-fails"),
            &json!("critical"),
            &json!({"path": "fee.sh", "lines": {"begin": 3}})
        )
    );
    let sarif = project.read("../a.sarif");
    assert_contains(&sarif, r#""startLine": 3"#);
    assert_lacks(&sarif, "Fingerprints");
    let xml = project.read("../a.xml");
    assert_contains(&xml, r#"tests="2" failures="2""#);
    assert_contains(&xml, "# &lt;&amp;&gt;");
    project
        .caf("check --report a.xml")
        .exits(2)
        .says("FORMAT=FILE");
}
