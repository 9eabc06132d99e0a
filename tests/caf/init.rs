//! What `caf init` writes. `ecosystems` runs the result with the real tools.

use crate::support::act::{SOURCE, write_script};
use crate::support::*;

type Files<'a> = &'a [(&'a str, &'a str)];
type Lines<'a> = &'a [&'a str];

/// A repository with no commit and no `caf.yaml`.
fn holding(files: Files) -> Project {
    let project = Project::new();
    project.git(&["switch", "--orphan", "fresh"]);
    files
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    project
}

fn yaml(project: &Project, path: &str) -> Value {
    serde_yaml::from_str(&project.read(path)).unwrap()
}

fn run_tool(project: &Project, line: &str) -> Run {
    let mut shell = project.machine.command("sh");
    shell.current_dir(project.root()).args(["-c", line]);
    Run::of(shell, "")
}

#[test]
fn the_commands_follow_from_the_files() {
    let uv = "[project.optional-dependencies]\nqa = ['ruff>=0.5']\ngpu = ['torch']\n[dependency-groups]\ndev = ['pytest']";
    let cases: &[(Files, Lines, Lines, Option<&str>)] = &[
        (&[], &[], &[], None),
        (
            &[
                ("package.json", r#"{"packageManager": "other@1.0.0"}"#),
                ("docs/requirements.txt", ""),
                ("docs/conf.py", ""),
            ],
            &[],
            &[],
            None,
        ),
        (
            &[
                (
                    "package.json",
                    "\u{feff}{\"scripts\": {\"lint\": \"eslint .\",\r\n\"test\": \"vitest\"}}",
                ),
                ("package-lock.json", ""),
                ("examples/go.mod", ""),
                ("examples/main.go", ""),
            ],
            &["npm ci"],
            &["npm run lint", "npm test"],
            None,
        ),
        (
            &[
                (
                    "package.json",
                    r#"{"scripts": {"lint": "turbo run lint", "build": "turbo run build"}}"#,
                ),
                ("pnpm-workspace.yaml", "packages: ['apps/*', '!apps/old']"),
                ("pnpm-lock.yaml", ""),
                (
                    "apps/api/package.json",
                    r#"{"scripts": {"lint": "eslint --fix", "test": "jest"}}"#,
                ),
                (
                    "apps/old/package.json",
                    r#"{"scripts": {"test": "jest --watch"}}"#,
                ),
                (
                    "apps/ui/package.json",
                    r#"{"main": "dist/ui.js", "scripts": {"lint": "eslint", "build": "tsc"}}"#,
                ),
            ],
            &["pnpm install --frozen-lockfile", "pnpm run build"],
            &[
                "pnpm --filter ./apps/ui run lint",
                "pnpm --filter ./apps/api test",
            ],
            None,
        ),
        (
            &[
                (
                    "package.json",
                    r#"{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}"#,
                ),
                ("yarn.lock", ""),
            ],
            &["yarn install --immutable"],
            &["yarn test"],
            Some("yarn run *"),
        ),
        (
            &[
                ("Cargo.toml", "[workspace]"),
                ("a/Cargo.toml", ""),
                ("rustfmt.toml", ""),
                ("Makefile", "\tcargo clippy"),
            ],
            &[],
            &[
                "cargo fmt --all --check",
                "cargo clippy --workspace",
                "cargo test --workspace",
            ],
            None,
        ),
        (
            &[
                ("pyproject.toml", uv),
                ("uv.lock", ""),
                ("a_test.py", "def test_a(): ..."),
                ("b: c/go.mod", ""),
                ("b: c/a.go", ""),
            ],
            &["uv sync --locked --extra qa"],
            &[
                "cd 'b: c' && go vet ./...",
                "cd 'b: c' && go test ./...",
                "uv run ruff check --no-fix .",
                "uv run python -m pytest",
            ],
            Some("cd 'b: c'"),
        ),
        (
            &[
                (
                    "pyproject.toml",
                    "[project.optional-dependencies]\ntest = ['pytest']\n",
                ),
                ("test_a.py", "def test_a(): ..."),
            ],
            &[
                "python3 -m venv .venv",
                ".venv/bin/python -m pip install --quiet pytest",
            ],
            &[".venv/bin/python -m pytest"],
            Some(".venv/bin/python -m pytest *"),
        ),
        (
            &[
                ("requirements.txt", "flask\r\n"),
                ("tests/requirements.txt", "mock\n"),
                ("app.py", ""),
            ],
            &[
                "python3 -m venv .venv",
                ".venv/bin/python -m pip install --quiet -r requirements.txt -r tests/requirements.txt",
                ".venv/bin/python -m pip install --quiet pytest",
            ],
            &[],
            Some(".venv/bin/python -m pytest *"),
        ),
    ];
    for (files, setup, checks, allowed) in cases {
        let project = holding(files);
        project.caf("init").exits(0).says("no agent is on PATH");
        let mut config = yaml(&project, "caf.yaml");
        for key in ["install", "setup", "checks"] {
            for entry in config[key]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .filter(|entry| entry.is_object())
            {
                *entry = entry["run"].take();
            }
        }
        let (builds, installs): (Vec<&str>, Vec<_>) =
            setup.iter().partition(|line| line.ends_with(" build"));
        assert_eq!(
            [&config["install"], &config["setup"], &config["checks"]],
            [&json!(installs), &json!(builds), &json!(checks)]
        );
        let list = config["agents"]["validator"]["allowedCommands"].as_array();
        assert_eq!(
            list.map(|list| list.contains(&json!(allowed))),
            allowed.map(|_| true),
            "{config}"
        );
    }
}

#[test]
fn an_install_that_builds_the_code_is_repeated_for_each_version_of_it() {
    let python = |backend| format!("[build-system]\nrequires = ['{backend}']");
    for (file, text, key) in [
        (
            "package.json",
            r#"{"scripts": {"prepare": "husky"}}"#.to_owned(),
            "install",
        ),
        (
            "package.json",
            r#"{"scripts": {"prepare": "husky && tsc"}}"#.to_owned(),
            "setup",
        ),
        ("pyproject.toml", python("hatchling"), "install"),
        ("pyproject.toml", python("maturin"), "setup"),
    ] {
        let project = holding(&[(file, &text), ("app.py", "")]);
        project.caf("init").exits(0);
        let config = yaml(&project, "caf.yaml");
        assert_eq!(
            ["install", "setup"].map(|name| config[name] != json!([])),
            ["install", "setup"].map(|name| name == key),
            "{config}"
        );
    }
}

#[test]
fn no_check_watches_changes_files_or_tests_nothing() {
    let unfit = [
        "echo \"Error: no test specified\" && exit 1",
        "jest --watchAll",
        "vitest watch",
        "react-scripts test",
        "tsc -b -w",
        "prettier -w . && jest",
        "npm run lint:js && jest",
        "run-s lint:*",
    ];
    let fit = [
        "jest --watchAll=false",
        "CI=true react-scripts test",
        "eslint --fix-dry-run .",
        "npm test",
    ];
    let project = holding(&[]);
    for script in unfit.into_iter().chain(fit) {
        let scripts =
            json!({"test": script, "lint:js": "biome check --write", "test:ci": "jest --ci"});
        project.write("package.json", &json!({"scripts": scripts}).to_string());
        project.caf("init").exits(0);
        let expected = if fit.contains(&script) {
            "npm test"
        } else {
            "npm run test:ci"
        };
        assert_eq!(
            yaml(&project, "caf.yaml")["checks"],
            json!([expected]),
            "{script}"
        );
        std::fs::remove_file(project.root().join("caf.yaml")).unwrap();
    }
}

#[test]
fn it_only_adds_and_a_second_run_changes_nothing() {
    let project = holding(&[
        ("package.json", "{}"),
        (".prettierignore", "dist\r\ncoverage"),
        ("dprint.json", "{}"),
    ]);
    ["bin/gemini", "bin/codex"]
        .iter()
        .for_each(|agent| write_script(&project.machine, agent, "touch \"$HOME/started\""));
    let created = [
        ".caf/.gitattributes",
        ".caf/caf.schema.json",
        ".gitignore",
        "caf.yaml",
    ];
    project
        .json("init")
        .exits(0)
        .has(json!({"created": created, "appended": [".prettierignore"]}))
        .says("`excludes`");
    assert_eq!(
        project.read(".prettierignore"),
        "dist\r\ncoverage\r\n/.caf/\r\n/caf.yaml\r\n"
    );
    assert!(
        project
            .read("caf.yaml")
            .starts_with("# yaml-language-server: $schema=.caf/caf.schema.json\n")
    );
    assert_eq!(
        project.read(".caf/caf.schema.json"),
        project.caf("schema").stdout
    );
    assert_eq!(yaml(&project, "caf.yaml")["agents"]["runner"], "codex");
    assert!(!project.machine.path("home/started").exists());
    assert_contains(
        &project.git(&["check-attr", "linguist-generated", SPEC]),
        ": set",
    );

    project.replace("caf.yaml", "codex", "gemini");
    project.commit("Set up caf");
    project.caf("init").exits(0).says("Nothing was changed");
    assert_eq!(project.uncommitted(), "");
}

#[test]
fn a_refusal_writes_nothing() {
    for (file, line, cause) in [
        (("caf.yaml", "chekcs: []"), "init", "unknown key `chekcs`"),
        (
            ("caf.yaml", "forge: {readyLabel: '${{ x }}'}"),
            "init --github",
            "cannot stand in a workflow",
        ),
        (
            (".github", ""),
            "init --github",
            ".github is a file or a link",
        ),
        (
            ("README.md", ""),
            "init --spec ../up",
            "is not a ticket key",
        ),
    ] {
        let project = holding(&[file]);
        project.caf(line).refuses(cause);
        assert_eq!(project.uncommitted(), format!("?? {}", file.0));
    }
}

#[test]
fn the_servers_verify_checklists_become_the_checks() {
    let backend = "---\nname: caf-backend\n---\n## Tools\n- `pnpm install`\n\n## Verify Checklist\n\
        - [ ] `pnpm --filter api typecheck` passes, with no `any`\n- [ ] `pnpm lint`\n- [ ] `pnpm --filter <app> test`\n\
        - [ ] `pnpm --filter api lint`\n- [ ] Never run `pnpm db:reset`\n- [ ] Write `verify-report.md` with `Status: SUCCESS`\n\
        ### Tests\n1. Run\n   `cd apps/api && pnpm test`\n```\n- `make fenced`\n```\n## Retry\n- `pnpm clean`\n";
    let project = holding(&[
        (
            "package.json",
            r#"{"workspaces": ["apps/*"], "scripts": {"test": "jest"}}"#,
        ),
        (
            "apps/api/package.json",
            r#"{"name": "@shop/api", "scripts": {"lint": "eslint --fix"}}"#,
        ),
        (".claude/agents/caf-backend.md", backend),
        (
            ".claude/agents/caf-frontend.md",
            "\u{feff}## verify checklist\r\n* `pnpm run lint`, `pnpm build`, `pnpm dev`\r\n",
        ),
        (
            ".claude/agents/other.md",
            "## Verify Checklist\n- `make other`\n",
        ),
    ]);
    project.caf("init").exits(0);
    let checks = [
        "pnpm --filter api typecheck",
        "pnpm lint",
        "cd apps/api && pnpm test",
        "pnpm build",
    ];
    assert_eq!(yaml(&project, "caf.yaml")["checks"], json!(checks));
    assert_contains(
        &project.read("caf.yaml"),
        "# Left out, as it changes files: pnpm --filter api lint",
    );
}

#[test]
fn the_spec_template_passes_no_gate_until_it_is_filled_in() {
    let project = Project::new().with_files(&[("go.mod", ""), ("main.go", "")]);
    project
        .json("init --spec T-1")
        .exits(0)
        .has(json!({"created": [SPEC]}));
    assert_eq!(project.uncommitted(), format!("?? {SPEC}"));
    for command in ["validate T-1 --dry-run", "gate T-1 --dry-run"] {
        assert_ne!(project.caf(command).says("criteri").code, Some(0));
    }
    project.replace(SPEC, "need not exist yet.", "-->");
    project
        .json("init --spec T-1")
        .exits(0)
        .has(json!({"kept": [SPEC]}));
    let run = project
        .json("validate T-1 --dry-run")
        .says("coupon_test.go")
        .says("`go` is not installed");
    run.has(json!({"criteria": [{"id": "AC-1"}, {"id": "AC-2"}, {"id": "AC-3"}]}));
}

fn with_every_toolchain(config: &str) -> Project {
    let project = holding(&[
        ("caf.yaml", config),
        (
            "package.json",
            r#"{"packageManager": "pnpm@10.4.1+sha512.abc"}"#,
        ),
        (".nvmrc", "22"),
        ("Cargo.toml", ""),
        ("rust-toolchain.toml", ""),
        ("api/go.mod", ""),
        ("uv.lock", ""),
        ("pyproject.toml", ""),
        ("app.py", ""),
    ]);
    project.caf("init --github").exits(0).says("__OWNER__");
    assert_eq!(project.read("caf.yaml"), config);
    project
}

const MIXED: &str =
    "agents: {runner: codex, reviewer: {runner: gemini}}\nforge: {readyLabel: \"it's ready\"}\n";

#[test]
fn the_workflows_follow_the_configuration_and_the_toolchains() {
    let project = with_every_toolchain(MIXED);
    let [caller, called] =
        ["caf", "caf-ticket"].map(|name| yaml(&project, &format!(".github/workflows/{name}.yml")));
    assert_contains(
        caller["jobs"]["find"]["if"].as_str().unwrap(),
        "label.name == 'it''s ready'",
    );
    let names = |map: &Value| {
        map.as_object()
            .unwrap()
            .keys()
            .filter(|key| key.contains("API"))
            .cloned()
            .collect::<Vec<_>>()
    };
    let steps = called["jobs"]["agent"]["steps"].as_array().unwrap();
    let review = steps.iter().find(|step| step["name"] == "Review").unwrap();
    for secrets in [
        &caller["jobs"]["ticket"]["secrets"],
        &called["on"]["workflow_call"]["secrets"],
        &review["env"],
    ] {
        assert_eq!(names(secrets).len(), 2, "{secrets}");
        assert!(
            names(secrets).contains(&"GEMINI_API_KEY".into()),
            "{secrets}"
        );
    }
    let steps = json!(steps).to_string();
    for part in [
        "@openai/codex@",
        "@google/gemini-cli@",
        "pnpm@10.4.1\"",
        ".nvmrc",
        "api/go.mod",
        "rustup",
        "install uv",
    ] {
        assert_contains(&steps, part);
    }
    assert_lacks(&steps.to_lowercase(), "anthropic");
}

#[test]
#[ignore = "needs actionlint and zizmor"]
fn the_workflows_pass_their_linters() {
    for config in [MIXED, "agents: {runner: command, command: [./agent]}"] {
        let project = with_every_toolchain(config)
            .with_tool("actionlint")
            .with_tool("shellcheck")
            .with_tool("zizmor");
        run_tool(&project, "actionlint").exits(0);
        let zizmor = format!(
            "zizmor --offline --strict-collection --config '{SOURCE}/.github/zizmor.yml' .github/workflows"
        );
        run_tool(&project, &zizmor).exits(0);
    }
}

#[test]
#[ignore = "needs prettier, Biome, markdownlint-cli2 and ruff"]
fn formatters_no_longer_trip_over_a_task_folder() {
    for (tool, arguments, settings) in [
        ("prettier", "--check .", (".prettierrc", "tabWidth: 4\n")),
        ("biome", "check", ("biome.json", "{}\n")),
        (
            "markdownlint-cli2",
            "'**/*.md'",
            (".markdownlint.yaml", "default: true\n"),
        ),
        ("ruff", "format --check .", ("ruff.toml", "")),
    ] {
        let task = [
            (SPEC, "# Title\n* item\n```python\nx=(1,2)\n```\n"),
            (STATE, "{\"a\":\n1}"),
        ];
        let project = holding(&[settings, task[0], task[1]])
            .with_tool("node")
            .with_tool(tool);
        run_tool(&project, &format!("{tool} {arguments}"))
            .exits(1)
            .says(".caf/tasks");
        project.caf("init --github").exits(0);
        run_tool(&project, &format!("{tool} {arguments}")).exits(0);
    }
}

#[test]
fn what_the_tests_need_from_outside_is_filled_in_before_the_first_commit_too() {
    let project = Project::new();
    project.as_the_person("git switch --orphan fresh; mkdir ../fixtures; ln -s ../fixtures data");
    project.write(".gitignore", ".env*\n");
    project.write(".env", "DB=postgres://localhost:5433/live\n");
    project.write(".env.test", "DB=postgres://localhost/test\n");
    project.caf("init").exits(0).says("check `sandbox`");
    let written: Value = serde_yaml::from_str(&project.read("caf.yaml")).unwrap();
    assert_eq!(
        written["sandbox"],
        json!({"network": ["localhost:5432"], "readable": ["../fixtures"], "copy": [".env.test"]})
    );
}

#[test]
fn a_lock_file_must_be_current_unless_the_projects_own_ci_bears_a_stale_one() {
    for (step, installs) in [
        (
            "npm install && uv sync --extra dev",
            ["npm install --no-save", "uv sync"],
        ),
        (
            "npm install -g npm && uv sync --locked",
            ["npm ci", "uv sync --locked"],
        ),
        ("npm i; npm ci", ["npm ci", "uv sync --locked"]),
    ] {
        let project = Project::new().with_files(&[
            ("package.json", "{}"),
            ("package-lock.json", "{}"),
            ("pyproject.toml", "[dependency-groups]\ndev = ['pytest']\n"),
            ("uv.lock", ""),
            ("shop.py", ""),
            (".github/workflows/ci.yml", &format!("run: {step}\n")),
        ]);
        project.as_the_person("rm caf.yaml");
        project.caf("init").exits(0);
        let config = project.read("caf.yaml");
        for line in installs {
            assert_contains(&config, &format!("  - {line}\n"));
        }
    }
}

#[test]
fn a_plug_in_that_pytests_settings_need_is_installed() {
    let project = Project::new();
    project.git(&["rm", "caf.yaml"]);
    project.write(
        "pyproject.toml",
        "[project]\nname = 'a'\n[tool.pytest.ini_options]\naddopts = '--cov a'\n",
    );
    project.write("test_a.py", "def test_a(): pass\n");
    project.caf("init").exits(0);
    assert_contains(&project.read("caf.yaml"), "pytest-cov");
    assert_lacks(&project.read("caf.yaml"), "pytest-xdist");
}
