//! Package managers and task runners may run nothing, or print an earlier result.

use crate::support::*;

const TEST: &str =
    "require('node:test')('costs', () => require('assert').equal(require('../../price.js'), 1));\n";

/// The test of `shop` reads a file that no task runner knows it to depend on. `api` has no script.
fn workspace(scripts: Value, files: &[(&str, &str)]) -> Project {
    let root = json!({"name": "all", "workspaces": ["packages/*"], "packageManager": "npm@10.9.0", "scripts": scripts});
    let project = Project::new()
        .with_tool("node")
        .with_tool("npm")
        .with_variable("npm_config_update_notifier", "false");
    ["dirname", "uname"]
        .iter()
        .for_each(|program| project.machine.add_system_program(program));
    project
        .with_files(&[
            (".gitignore", "node_modules\n.turbo\n.nx\n"),
            ("package.json", &root.to_string()),
            ("price.js", "module.exports = 1;\n"),
            ("packages/api/package.json", r#"{"name": "api"}"#),
            (
                "packages/shop/package.json",
                r#"{"name": "shop", "scripts": {"test": "node --test", "typecheck": "true"}}"#,
            ),
            ("packages/shop/price.test.js", TEST),
        ])
        .with_files(files)
}

#[test]
#[ignore = "needs pnpm"]
fn pnpm_runs_a_script_by_its_short_form_and_proves_nothing_without_one() {
    offline(|| {
        for version in ["pnpm-10", "pnpm"] {
            let project = workspace(
                json!({}),
                &[(
                    "pnpm-workspace.yaml",
                    "packages: ['packages/*']\nverifyDepsBeforeRun: false\n",
                )],
            );
            project.write(
                "package.json",
                r#"{"scripts": {"typecheck": "echo checked", "publish": "echo script"}}"#,
            );
            project
                .machine
                .link("pnpm", &Machine::tools().join("bin").join(version));
            project.judges(&[
                (
                    "command: `pnpm --filter shop run test`",
                    PASS,
                    "1 test passed",
                ),
                (
                    "command: `pnpm --filter api run test`",
                    UNVERIFIED,
                    "nothing ran",
                ),
                (
                    "command: `pnpm --filter api test`",
                    UNVERIFIED,
                    "nothing ran",
                ),
                (
                    "command: `pnpm --filter gone test`",
                    UNVERIFIED,
                    "nothing ran",
                ),
                (
                    "command: `pnpm typecheck` | expect: output contains \"checked\"",
                    PASS,
                    "exit 0",
                ),
                ("command: `pnpm --filter shop typecheck`", PASS, "exit 0"),
                (
                    "command: `pnpm publish` | expect: output contains \"script\"",
                    PASS,
                    "exit 0",
                ),
                ("command: `pnpm add left-pad`", UNVERIFIED, "not allowed"),
                (
                    "command: `pnpm --filter shop exec true`",
                    UNVERIFIED,
                    "not allowed",
                ),
            ]);
        }
    });
}

#[test]
#[ignore = "needs turbo and Nx"]
fn a_cached_success_is_no_pass() {
    offline(|| {
        let packages = Machine::tools().join("runners/node_modules");
        for (command, forced, settings) in [
            (
                "turbo run test",
                "TURBO_FORCE",
                ("turbo.json", r#"{"tasks": {"test": {}, "e2e": {}}}"#),
            ),
            (
                "nx run-many -t test",
                "NX_SKIP_NX_CACHE",
                (
                    "nx.json",
                    r#"{"targetDefaults": {"test": {"cache": true}}}"#,
                ),
            ),
        ] {
            let scripts = json!({
                "test": command,
                "test:cached": format!("env -u {forced} {command} && env -u {forced} {command}"),
                "test:none": command.replace("test", "e2e"),
            });
            let project = workspace(scripts, &[settings])
                .with_config("install", [format!("ln -s {} .", packages.display())]);
            let project = project.with_config("sandbox.readable", json!([packages]));
            let project = project.with_config(
                "env",
                json!({"NX_DAEMON": "false", "NX_CACHE_DIRECTORY": ".nx/cache"}),
            );
            project.judges(&[
                (
                    "command: `npm run test:cached`",
                    UNVERIFIED,
                    "a cache replayed an earlier result",
                ),
                ("command: `npm test`", PASS, "1 test passed"),
                ("command: `npm run test:none`", UNVERIFIED, "nothing ran"),
            ]);
        }
    });
}
