use super::{Way, guess};
use crate::judge::languages::{Folder, Toolchain};

type Files<'a> = &'a [(&'a str, &'a str)];

const WORKFLOW: &str = ".github/workflows/ci.yml";
const PYTHON: [(&str, &str); 2] = [
    ("pyproject.toml", "[build-system]\n"),
    ("test_a.py", "def test_a(): ..."),
];
const PIP: &str = ".venv/bin/python -m pip install --quiet";

fn toolchain(files: Files) -> Toolchain {
    let paths = Vec::from_iter(files.iter().map(|(path, _)| path.to_string()));
    let read = |path: &str| {
        files
            .iter()
            .rfind(|file| file.0 == path)
            .map_or("", |file| file.1)
            .to_owned()
    };
    guess(&Folder::root(&paths, &read), Way::Exact)
}

/// `install`, `setup` and `checks`, a line for each.
fn told(files: Files) -> String {
    let Toolchain {
        install,
        setup,
        checks,
        ..
    } = toolchain(files);
    let all = [install, setup, checks]
        .map(|lines| lines.join("; "))
        .join("\n");
    all.replace("python3 -m venv .venv; ", "")
        .replace(PIP, "PIP")
}

fn workflow(script: &str) -> String {
    serde_json::json!({"on": "pull_request", "jobs": {"test": {"steps": [{"run": script}]}}})
        .to_string()
}

fn of_python(script: &str, more: Files) -> String {
    told(&[&PYTHON, more, &[(WORKFLOW, &workflow(script))]].concat())
}

#[test]
fn a_jobs_python_goes_into_the_projects_own_environment() {
    for (script, expected) in [
        (
            "uv sync\nmkdir data\nuv run pytest -n auto",
            "uv sync; mkdir -p data\n\nuv run pytest -n auto",
        ),
        (
            "python -m pip install -U pip\npip install '.[dev]' coveralls\ncoverage run -m pytest --cov a tests 2>&1 | tee log",
            "PIP -e '.[dev]'\n\n.venv/bin/python -m pytest tests",
        ),
        (
            "uv run --python $V --extra a --with b pytest",
            "uv sync --extra a; uv pip install b\n\nuv run pytest",
        ),
        (
            "poetry install\nsource .venv/bin/activate\ncd a && pytest",
            "poetry install\n\ncd a && ../.venv/bin/pytest",
        ),
        (
            "uv pip install --system . && ruff check && pytest",
            "uv venv; uv pip install -e .\n\n.venv/bin/ruff check; .venv/bin/pytest",
        ),
        ("pytest -x", "PIP -e .; PIP pytest\n\n.venv/bin/pytest -x"),
    ] {
        assert_eq!(of_python(script, &[]), expected, "{script}");
    }
}

#[test]
fn recipes_and_scripts_are_looked_through_however_they_are_saved() {
    for (script, file, text) in [
        (
            "make check",
            "Makefile",
            "TOOL ?= pytest\ncheck: deps # all\n\t@$(TOOL) \\\n\t  unit\n\t-false\n\ndeps:\n\tpip install a\n",
        ),
        (
            "just check unit",
            "justfile",
            "tool := 'pytest'\n\n# All\ncheck *args: deps\n  {{ tool }} {{args}}\n\n@deps:\n  pip install a\n",
        ),
        (
            "./ci.sh unit",
            "ci.sh",
            "#!/bin/sh\nif true; then\n pip install b\nfi\npip install a\npytest \"$@\"\n",
        ),
        (
            "uvx tox -e py$(cat v)",
            "tox.ini",
            "[testenv]\nskip_install = true\ndeps =\n  a\n  old: b\ncommands = pytest {posargs:unit}\n[a]\n",
        ),
        (
            "tox",
            "tox.toml",
            "[env_run_base]\nskip_install = true\ndeps = ['a']\ncommands = [['pytest', {default = ['unit']}]]\n",
        ),
    ] {
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            assert_eq!(
                of_python(script, &[(file, &text)]),
                "PIP a\n\n.venv/bin/pytest unit",
                "{text}"
            );
        }
    }
}

#[test]
fn recipes_that_call_each_other_end() {
    let makefile = "A = $(A)$(A)$(A)\na: b\n\t$(MAKE) a $(A)\nb: a\n\tpytest b\n";
    assert!(of_python("make a", &[("Makefile", makefile)]).ends_with("pytest b"));
}

#[test]
fn nothing_is_taken_that_publishes_needs_a_secret_or_may_not_run() {
    let by_manifest = told(&PYTHON);
    let step = |step: &str| format!("on: push\njobs: {{test: {{steps: [{step}]}}}}");
    let job =
        |keys: &str| format!("on: push\njobs: {{test: {{{keys}, steps: [{{run: pytest x}}]}}}}");
    for text in [
        step("{run: pytest x, env: {KEY: '${{ secrets.KEY }}'}}"),
        step("{run: pytest x, if: github.ref == 'refs/heads/main'}"),
        step("{run: pytest x, continue-on-error: true}"),
        step("{run: pytest x, shell: pwsh}"),
        step("{run: pytest x || true}"),
        step("{run: pytest x --key $KEY}"),
        step("{run: pytest tests/e2e}"),
        step("{run: sudo pytest x}"),
        step("{run: cd /opt && pytest x}"),
        step("{run: twine upload a && cp a ../b && mkdir ~/c}"),
        step("{run: \"cat <<END\\npytest x\\nEND\"}"),
        job("environment: live"),
        job("runs-on: windows-latest"),
        job("env: {KEY: '${{ secrets.KEY }}'}"),
        job("strategy: {matrix: {part: [a, b]}}")
            .replace("pytest x", "'pytest ${{ matrix.part }}'"),
        step("{run: pytest x}").replace("on: push", "on: {push: {tags: [v*]}}"),
        step("{run: pytest x}").replace("on: push", "on: release"),
        step("{run: pytest x --basetemp=/srv/a}"),
        step("{run: cd $RUNNER_TEMP && touch a && pytest x}"),
        "jobs: [".into(),
    ] {
        assert_eq!(
            told(&[&PYTHON[..], &[(WORKFLOW, &text)]].concat()),
            by_manifest,
            "{text}"
        );
    }
    assert_ne!(
        told(&[&PYTHON[..], &[(WORKFLOW, &step("{run: pytest x}"))]].concat()),
        by_manifest
    );
}

#[test]
fn a_job_brings_its_folder_variables_and_servers() {
    let github = "on: [pull_request]\nenv: {MODE: test}\njobs:\n  api:\n    runs-on: ${{ matrix.os }}\n    strategy: {matrix: {os: [windows-latest, ubuntu-latest]}}\n    \
        defaults: {run: {working-directory: api}}\n    services: {db: {image: 'postgres:16', ports: ['5432:5432'], env: {POSTGRES_DB: shop}}}\n    steps:\n      \
        - uses: ./.github/actions/prepare\n      - {run: 'pytest -k $MODE', env: {DB: 'postgres://postgres@db/shop', FORCE_COLOR: 1}}\n";
    let action = "runs: {steps: [{run: pip install a, shell: bash, working-directory: api}]}";
    let gitlab = "variables: {MODE: test}\n.base: {before_script: [cd api, pip install a], services: [{name: 'postgres:16', alias: db}]}\n\
        api: {extends: .base, variables: {DB: 'postgres://postgres@db/shop', POSTGRES_DB: shop}, script: [!reference [.run, script]]}\n\
        .run: {script: [pytest -k $MODE]}\nall: {stage: deploy, script: [pytest y]}\n";
    for ci in [
        &[
            (WORKFLOW, github),
            (".github/actions/prepare/action.yml", action),
        ][..],
        &[(".gitlab-ci.yml", gitlab)],
    ] {
        let found = toolchain(&[ci, &[("api/requirements.txt", ""), ("api/a.py", "")]].concat());
        assert_eq!(found.install[1], format!("cd api && {PIP} a"));
        assert_eq!(found.checks, ["cd api && .venv/bin/pytest -k test"]);
        assert_eq!(
            found.origins[&found.checks[0]],
            format!("{}, job api", ci[0].0)
        );
        assert_eq!(found.env["DB"], "postgres://postgres@localhost/shop");
        assert!(!found.env.contains_key("FORCE_COLOR"));
        assert!(found.services[0].run.contains("CREATE DATABASE \"shop\""));
    }
}

#[test]
fn a_package_script_is_taken_for_what_it_does() {
    let manifest = r#"{"scripts": {"build": "tsc", "lint": "eslint", "format:check": "prettier -c .", "all": "npm run lint && vitest",
        "check:ship": "npm publish", "test:e2e": "playwright test"}}"#;
    let script = "npm i -g a\nnpm install --legacy-peer-deps\nnpm run build\nnpm run check:ship\nnpm run all -- --coverage\nnpm run test:e2e\nnpx tsc --noEmit";
    assert_eq!(
        told(&[
            ("package.json", manifest),
            ("package-lock.json", ""),
            (WORKFLOW, &workflow(script))
        ]),
        "npm install --no-save --legacy-peer-deps\nnpm run build\nnpx tsc --noEmit; npm run all"
    );
}

#[test]
fn a_workspace_checks_and_builds_a_package_only_for_those_that_need_it() {
    let found = toolchain(&[
        (
            "package.json",
            r#"{"scripts": {"test": "turbo run test", "build": "turbo run build"}}"#,
        ),
        ("pnpm-workspace.yaml", "packages: ['p/*']"),
        ("p/app/package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("p/app/a.js", "const lib = require('lib/a');"),
        (
            "p/lib/package.json",
            r#"{"name": "lib", "main": "dist/a.js", "scripts": {"test": "jest", "build": "tsc"}}"#,
        ),
        (
            "p/site/package.json",
            r#"{"scripts": {"build": "next build"}}"#,
        ),
    ]);
    let with_paths = |line: &String| format!("{line}: {}", found.paths[line].join(" "));
    assert_eq!(
        Vec::from_iter(found.setup.iter().chain(&found.checks).map(with_paths)),
        [
            "pnpm --filter ./p/lib run build: p/app p/lib [!.]*.*",
            "pnpm --filter ./p/app test: p/app p/lib [!.]*.*",
            "pnpm --filter ./p/lib test: p/lib [!.]*.*"
        ]
    );
    assert!(found.install.len() == 3 && !found.install.concat().contains("site"));
}

#[test]
fn a_second_language_at_the_root_is_installed_only_for_its_own_files() {
    let found = toolchain(&[("go.mod", ""), ("a.go", ""), ("package.json", "{}")]);
    let paths = crate::sys::config::Globs::new(&found.paths[&found.install[0]]).unwrap();
    assert!(
        paths.matches("web/a.ts") && paths.matches("package-lock.json") && !paths.matches("go.mod")
    );
    assert!(!found.paths.contains_key("go test ./..."));
}

#[test]
fn a_goal_or_a_hook_that_publishes_spoils_its_command() {
    let manifest = r#"{"scripts": {"test": "jest", "build": "tsc", "postbuild": "aws s3 sync a b", "compile": "tsc && gh-pages"}}"#;
    for (script, file, text, word) in [
        ("mvn -B verify deploy", "pom.xml", "", "deploy"),
        ("mvn test jib:build", "pom.xml", "", "jib"),
        (
            "./gradlew test publishToSonatype",
            "build.gradle",
            "",
            "publish",
        ),
        ("bundle exec rake test release", "Gemfile", "", "release"),
        (
            "npm run build && npm run compile && npm test",
            "package.json",
            manifest,
            " run ",
        ),
        (
            "make test",
            "Makefile",
            "test:\n\t./all\n\trsync a host:b\n",
            "make",
        ),
    ] {
        assert!(
            !told(&[(file, text), (WORKFLOW, &workflow(script))]).contains(word),
            "{script}"
        );
    }
}

#[test]
fn no_suite_of_the_ci_is_lost() {
    let job = |steps: &str| {
        format!("on: pull_request\njobs: {{test: {{steps: [{{run: pytest tests/a}}, {steps}]}}}}")
    };
    let whole = ".venv/bin/pytest";
    let by_matrix = "on: pull_request\njobs: {test: {strategy: {matrix: {include: [{part: a}, {part: b}]}}, steps: [{run: 'pytest tests/${{ matrix.part }}'}]}}";
    let other = "on: pull_request\njobs: {api: {env: {DB: far}, steps: [{run: pip install b && pytest tests/b}]}}";
    for (first, second, checks) in [
        (
            job("{run: pytest tests/b | cat}"),
            "",
            ".venv/bin/python -m pytest",
        ),
        (
            job("{run: 'if true; then pytest tests/b; fi'}"),
            "",
            ".venv/bin/python -m pytest",
        ),
        (
            job("{run: pytest tests/b, env: {A: '${{ secrets.A }}'}}"),
            "",
            ".venv/bin/python -m pytest",
        ),
        (by_matrix.into(), "", ".venv/bin/python -m pytest"),
        (
            job("{run: DB=file pytest tests/a}"),
            "",
            &format!("{whole} tests/a; DB=file {whole} tests/a"),
        ),
        (
            job("{run: ls}"),
            other,
            &format!("{whole} tests/a; DB=far {whole} tests/b"),
        ),
    ] {
        let files = [(WORKFLOW, &*first), (".github/workflows/other.yml", second)];
        assert_eq!(
            told(&[&PYTHON[..], &files].concat()).lines().last(),
            Some(checks),
            "{first}"
        );
    }
}

#[test]
fn a_makefiles_variables_are_taken_only_where_they_are_sure() {
    let recipe = "test:\n\tpytest $(T)\n";
    for (head, check) in [
        ("T = a\nT += b\nT ?= c\n", ".venv/bin/pytest a b"),
        ("include more.mk\n", ".venv/bin/pytest d"),
        (
            "ifdef A\nT = a\nelse\nT = b\nendif\n",
            ".venv/bin/python -m pytest",
        ),
    ] {
        let found = of_python(
            "make test",
            &[
                ("Makefile", &[head, recipe].concat()),
                ("more.mk", "T = d\n"),
            ],
        );
        assert_eq!(found.lines().last(), Some(check));
    }
}
