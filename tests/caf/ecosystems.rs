//! From `caf init` to a proved pull request with each real package manager, with no edit to `caf.yaml`.

use crate::support::act::write_script;
use crate::support::*;

/// Stands in for Claude Code. The scripted agent lies beside it, and keeps its records in the temp folder.
const CLAUDE: &str = r#"[ "$1" != --version ] || exec echo '2.1.358 (Claude Code)'
cp -r "$(dirname "$0")/agent" "$TMPDIR"
sh "$TMPDIR/agent/agent.sh" "$TMPDIR/agent" >&2 || exit
echo '{"type": "result", "subtype": "success", "is_error": false}'"#;

/// The code says "hello", and `test` is the new test that wants "hello, world".
struct Ticket<'a> {
    code: &'a str,
    test: (&'a str, &'a str),
    /// A command that a planner might name as a proof.
    command: &'a str,
}

fn sample(tools: &[&str], files: &[(&str, &str)]) -> Project {
    let project = tools
        .iter()
        .fold(Project::new(), |project, tool| project.with_tool(tool));
    ["dirname", "uname"]
        .iter()
        .for_each(|program| project.machine.add_system_program(program));
    project.git(&["rm", "caf.yaml"]);
    write_script(&project.machine, "bin/claude", CLAUDE);
    files
        .iter()
        .for_each(|(path, text)| project.write(path, text));
    project.with_variable("ANTHROPIC_API_KEY", "dummy-model-key")
}

impl Project {
    /// Runs a line as the user does.
    #[track_caller]
    fn after(self, line: &str) -> Self {
        self.as_the_person(line);
        self
    }

    #[track_caller]
    fn goes_through(
        self,
        Ticket {
            code,
            test: (test, source),
            command,
        }: Ticket,
    ) {
        self.caf("init").exits(0);
        let project = self.with_files(&[]);
        let doctor = project
            .json("doctor")
            .exits(0)
            .finds("checks", "ok", "passes");
        let findings = doctor.json()["findings"].as_array().unwrap().clone();
        assert!(
            findings.iter().all(|finding| finding["status"] == "ok"),
            "{doctor}"
        );

        let criteria = [
            format!("automated test `{test}`"),
            format!("command: `{command}`"),
        ];
        let criteria = (1..)
            .zip(criteria)
            .map(|(id, proof)| format!(" '- AC-{id}: It greets all. Verify: {proof}'"));
        project.script(
            Planner,
            &format!("write_criteria{}", criteria.collect::<String>()),
        );
        let change = format!("sed -i 's/hello/hello, world/' {code}; mkdir -p $(dirname {test})");
        project.script(
            Implementer,
            &format!("{change}\ncat >{test} <<'END'\n{source}\nEND\nwrite_report SUCCESS"),
        );
        project.as_the_person("cp -r ../agent ../bin");
        let proved = json!({"status": "PASS", "withoutChange": "fails"});
        let run = project
            .run()
            .exits(0)
            .has(json!({"status": "done", "criteria": [proved, proved], "warnings": []}));
        assert_lacks(&run.body(), "not counted");
        let mut changed = [code, test];
        changed.sort_unstable();
        assert_eq!(
            project.git(&["diff", "--name-only", "main", BRANCH, "--", ":!.caf/tasks"]),
            changed.join("\n")
        );
        assert_eq!(project.uncommitted(), "");
    }
}

/// `shop` imports `words`, so its tests need the install.
fn node_workspace(manager: &str, link: &str, root: (&str, &str)) -> Project {
    let shop = json!({"name": "shop", "version": "1.0.0", "dependencies": {"words": link}, "scripts": {"test": "node --test"}});
    let words = r#"{"name": "words", "version": "1.0.0", "scripts": {"test": "echo \"no test specified\" && exit 1"}}"#;
    let files = [
        ("package.json", r#"{"name": "all", "private": true}"#),
        ("packages/words/package.json", words),
        ("packages/words/index.js", "exports.greeting = 'hello';\n"),
        ("packages/shop/package.json", &shop.to_string()),
        (
            "packages/shop/test/old.test.js",
            "require('node:test')('loads', () => { require('words') });\n",
        ),
        root,
    ];
    sample(&["node", manager], &files)
}

fn node_ticket(command: &str) -> Ticket<'_> {
    let test = "require('node:test')('greets', () => {
        require('node:assert').equal(require('words').greeting, 'hello, world') });";
    Ticket {
        code: "packages/words/index.js",
        test: ("packages/shop/test/greeting.test.js", test),
        command,
    }
}

const WORKSPACES: (&str, &str) = (
    "package.json",
    r#"{"name": "all", "private": true, "workspaces": ["packages/*"]}"#,
);

#[test]
#[ignore = "needs pnpm"]
fn pnpm_workspace() {
    offline(|| {
        let project = node_workspace(
            "pnpm",
            "workspace:*",
            ("pnpm-workspace.yaml", "packages: ['packages/*']\n"),
        );
        project
            .after("pnpm install --offline")
            .goes_through(node_ticket("pnpm --filter shop test"));
    });
}

#[test]
#[ignore = "needs npm"]
fn npm_workspace() {
    offline(|| {
        let project =
            node_workspace("npm", "*", WORKSPACES).with_variable("npm_config_offline", "true");
        project
            .after("npm install --offline")
            .goes_through(node_ticket("npm test --workspace shop"));
    });
}

#[test]
#[ignore = "needs yarn"]
fn classic_yarn_workspace() {
    offline(|| {
        let project = node_workspace("yarn", "1.0.0", WORKSPACES);
        project
            .after("yarn install --offline")
            .goes_through(node_ticket("yarn workspace shop test"));
    });
}

#[test]
#[ignore = "needs yarn"]
fn yarn_workspace_with_no_node_modules() {
    offline(|| {
        let project = node_workspace("yarn", "workspace:*", WORKSPACES);
        project
            .machine
            .link("yarn", &Machine::tools().join("bin/yarn-berry"));
        project
            .after("yarn install")
            .goes_through(node_ticket("yarn workspace shop test"));
    });
}

#[test]
#[ignore = "needs unshare"]
fn cargo_workspace() {
    offline(|| {
        let manifest =
            "[package]\nname = 'words'\nedition = '2021'\n[lib]\ntest = false\ndoctest = false\n";
        let files = [
            (
                "Cargo.toml",
                "[workspace]\nmembers = ['crates/*']\nresolver = '2'\n",
            ),
            ("crates/words/Cargo.toml", manifest),
            (
                "crates/words/src/lib.rs",
                "pub const GREETING: &str = \"hello\";\n",
            ),
            (
                "crates/words/tests/old.rs",
                "#[test]\nfn speaks() { assert_ne!(words::GREETING, \"\"); }\n",
            ),
        ];
        let test = "#[test]\nfn greets() { assert_eq!(words::GREETING, \"hello, world\"); }";
        let test = ("crates/words/tests/greeting.rs", test);
        let ticket = Ticket {
            code: "crates/words/src/lib.rs",
            test,
            command: "cargo test -p words",
        };
        sample(&["cargo"], &files)
            .after("cargo generate-lockfile")
            .goes_through(ticket);
    });
}

#[test]
#[ignore = "needs go"]
fn go_module() {
    offline(|| {
        let files = [
            ("go.mod", "module words\n\ngo 1.21\n"),
            ("words.go", "package words\n\nvar Greeting = \"hello\"\n"),
        ];
        let test = "package words\nimport \"testing\"\n\
            func TestGreets(t *testing.T) { if Greeting != \"hello, world\" { t.Fatal(Greeting) } }";
        let project = sample(&["go"], &files);
        project.goes_through(Ticket {
            code: "words.go",
            test: ("words_test.go", test),
            command: "go test ./...",
        });
    });
}

/// A package under `src`, which its tests can import only once it is installed.
fn python_package(tools: &[&str], backend: (&str, &str), more: &str) -> Project {
    let manifest = format!(
        "[project]\nname = 'words'\nversion = '1.0'\nrequires-python = '>=3.10'\n\
        [build-system]\nrequires = ['{}']\nbuild-backend = '{}'\n{more}",
        backend.0, backend.1
    );
    let old = python_test("Old", "assertTrue(words.GREETING)");
    let files = [
        ("pyproject.toml", &*manifest),
        (PYTHON_CODE, "GREETING = 'hello'\n"),
        ("tests/test_old.py", &old),
    ];
    let project = sample(tools, &files);
    // uv makes no environment from the Python of another one.
    let python = Machine::tools()
        .join("venv/bin/python")
        .canonicalize()
        .unwrap();
    ["python", "python3"]
        .iter()
        .for_each(|name| project.machine.link(name, &python));
    project
}

const PYTHON_CODE: &str = "src/words/__init__.py";

fn python_test(name: &str, assertion: &str) -> String {
    format!(
        "import unittest, words\nclass Test{name}(unittest.TestCase):\n  def test_it(self):\n    self.{assertion}\n"
    )
}

fn python_goes_through(project: Project, command: &str) {
    let test = python_test("Greeting", "assertEqual(words.GREETING, 'hello, world')");
    project.goes_through(Ticket {
        code: PYTHON_CODE,
        test: ("tests/test_greeting.py", &test),
        command,
    });
}

fn wheels() -> String {
    Machine::tools().join("wheels").display().to_string()
}

#[test]
#[ignore = "needs uv"]
fn python_package_with_uv() {
    offline(|| {
        let more = "[dependency-groups]\ntest = ['pytest']\n\
            [tool.uv]\noffline = true\nno-index = true\nfind-links = ['wheels']\n\
            environments = [\"sys_platform == 'linux' and python_version >= '3.11'\"]\n";
        let project = python_package(&["uv"], ("uv_build", "uv_build"), more);
        // `caf init` opens what a link leads to.
        std::os::unix::fs::symlink(wheels(), project.root().join("wheels")).unwrap();
        python_goes_through(project.after("uv lock"), "uv run pytest");
    });
}

#[test]
#[ignore = "needs Poetry"]
fn python_package_with_poetry() {
    offline(|| {
        let project = python_package(&["poetry"], ("poetry-core", "poetry.core.masonry.api"), "");
        python_goes_through(
            project.after("poetry lock"),
            "poetry run python -m unittest discover -s tests",
        );
    });
}

#[test]
#[ignore = "needs python3"]
fn python_package_with_pip() {
    offline(|| {
        let more = "[project.optional-dependencies]\ntest = ['pytest']\n";
        let project = python_package(&[], ("setuptools", "setuptools.build_meta"), more);
        let project = project
            .with_variable("PIP_NO_INDEX", "1")
            .with_variable("PIP_FIND_LINKS", &wheels());
        python_goes_through(project, ".venv/bin/python -m pytest");
    });
}
