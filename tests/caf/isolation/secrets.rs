//! Nothing secret is published.

use super::*;

on_every_system!(no_login_or_copied_secret_is_pushed_or_printed);

fn no_login_or_copied_secret_is_pushed_or_printed(system: System) {
    let prints = "cat ~/.npmrc .env.test login.log; env; exit 1";
    let project = Project::new()
        .with_file(".gitignore", ".env*\n*.log\n")
        .with_config("install", ["cp ~/.npmrc login.log"])
        .with_config("sandbox.copy", [".env.test"])
        .with_config("agents.qa.maxRetries", 0)
        .with_variable("DB_PWD", "dummy-secret-of-a-variable")
        .with_variable(
            "JDBC_URL",
            "jdbc:postgresql://db/shop?user=shop&password=dummy-secret-of-a-url",
        )
        .with_agent(
            Implementer,
            &format!("write_code; echo '{prints}' >tests/greeting.sh"),
        )
        .on(system);
    project.plant(
        "home/.npmrc",
        "//packages.example.invalid/:_authToken=dummy-secret-of-a-registry\n",
    );
    project.write(".env.test", "API_KEY=dummy-secret-of-a-copy\n");
    let run = project.run().exits(5);
    let page = project.caf("check --format markdown").exits(3);
    let pushed = project.remote_git(&["log", "--all", "--patch"]);
    assert_contains(&pushed, "exit 1");
    [run.to_string(), page.to_string(), pushed]
        .iter()
        .for_each(|text| assert_lacks(text, "dummy-secret"));
}

#[test]
fn a_secret_that_the_change_removes_is_not_quoted_as_a_mutant() {
    let code = |key: &str, word: &str| format!("API_KEY=\"{key}\"\necho paying\necho {word}\n");
    let project = Project::new().with_file("pay.sh", &code(SECRET, "done"));
    project
        .change_that_tests("moved", "sh pay.sh")
        .commit_file("pay.sh", &code("$FROM_THE_VAULT", "paid"));
    for line in ["--json check", "check --format markdown"] {
        assert_lacks(
            &project.caf(line).exits(0).says("[redacted]").to_string(),
            SECRET,
        );
    }
}
