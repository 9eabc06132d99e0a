//! The pipelines of `caf init --gitlab` under gitlab-ci-local, with people who use glab and python-gitlab.

use std::fs;

use super::*;
use crate::support::act::write_script;

const MODEL_KEY: &str = "dummy-model-key-0123456789";

const OWN_PIPELINE: &str = "stages: [build, verify]
default: {before_script: ['test $CI_JOB_NAME = own']}
own: {stage: build, script: ['true'], rules: [{if: '$CI_PIPELINE_SOURCE == \"push\"'}]}
";
/// What GitLab's runner does to a checkout, and gitlab-ci-local does not.
const AS_THE_RUNNER: &str = r#"[ "$FF_GIT_URLS_WITHOUT_TOKENS" = true ] || git config "url.$CI_REPOSITORY_URL.insteadOf" "$CI_PROJECT_URL.git""#;

impl Team {
    fn with_pipelines(project: Project) -> Self {
        let project = [
            "node",
            "gitlab-ci-local",
            "rsync",
            "glab",
            "gitlab",
            "check-jsonschema",
        ]
        .into_iter()
        .fold(project, Project::with_tool);
        for program in [
            "bash", "mktemp", "head", "tail", "find", "dirname", "xargs", "tr", "id", "sort",
        ] {
            project.machine.add_system_program(program);
        }
        project.write(".gitlab-ci.yml", OWN_PIPELINE);
        project.caf("init --gitlab").exits(0).says("caf-publish");
        project
            .caf("init --gitlab --check")
            .exits(0)
            .says("add `- local: .gitlab/caf-check.yml`");
        project.write(
            ".gitlab-ci.yml",
            &(project.read(".gitlab-ci.yml")
                + "include: [.gitlab/caf.yml, .gitlab/caf-check.yml]\n"),
        );
        let team = Self::new(project);
        // Each job notes the token that it was given.
        let seen = team.project.machine.path("seen");
        let caf = format!(
            "{AS_THE_RUNNER}; echo \"$CI_JOB_NAME $GITLAB_TOKEN\" >>'{}'; exec '{}' \"$@\"",
            seen.display(),
            env!("CARGO_BIN_EXE_caf")
        );
        write_script(&team.project.machine, "bin/caf", &caf);
        team
    }

    fn pipeline(&self, checkout: &Project, variables: &[(&str, &str)]) -> Run {
        let (machine, url) = (&self.project.machine, self.gitlab.project_url());
        // A child pipeline gets only the file's variables.
        let of_project = json!({
            "CI_PROJECT_URL": url,
            "CI_REPOSITORY_URL": url.replace("//", &format!("//gitlab-ci-token:{READ_TOKEN}@")) + ".git",
            "CI_API_V4_URL": format!("{}/api/v4", self.gitlab.url),
            "CI_DEFAULT_BRANCH": "main",
            "CAF_IMAGE": "none",
            "GITLAB_TOKEN": {"values": {"caf-agent": READ_TOKEN, "caf-publish": TOKEN}},
            "ANTHROPIC_API_KEY": {"values": {"caf-agent": MODEL_KEY}},
        });
        checkout.write(".git/variables.yml", &of_project.to_string());
        let mut run = checkout.program(
            "gitlab-ci-local",
            "--force-shell-executor --shell-isolation --variables-file .git/variables.yml",
        );
        for (name, value) in variables {
            run.arg(format!("--variable={name}={value}"));
        }
        run.env("GCL_HOME", machine.path("home"));
        Run::of(run, "")
    }

    #[track_caller]
    fn schedule(&self) {
        self.pipeline(
            &self.project.fresh_clone(),
            &[("CI_PIPELINE_SOURCE", "schedule")],
        )
        .exits(0)
        .says("PASS  [caf tickets] -> caf agent")
        .says("PASS  [caf tickets] -> caf publish");
    }

    fn glab(&self, line: &str) -> Run {
        let host = self.gitlab.url.trim_start_matches("http://");
        let settings = format!(
            "telemetry: false\ncheck_update: false\nhost: 127.0.0.1\nhosts:\n  127.0.0.1: {{api_protocol: http, api_host: '{host}', token: {DEVELOPER}}}\n"
        );
        self.project.as_the_person(&format!("mkdir -p ~/.config/glab-cli; cd ~/.config/glab-cli; echo \"{settings}\" >config.yml; chmod 600 config.yml"));
        Run::of(
            self.project
                .program("glab", &format!("{line} --repo 127.0.0.1/{PROJECT}")),
            "",
        )
        .exits(0)
    }

    fn python_gitlab(&self, line: &str) -> Run {
        let login = format!(
            "--server-url {} --private-token {DEVELOPER} --output json",
            self.gitlab.url
        );
        Run::of(
            self.project
                .program("gitlab", &format!("{login} {line} --project-id {PROJECT}")),
            "",
        )
        .exits(0)
    }
}

#[test]
#[ignore = "needs gitlab-ci-local, glab and python-gitlab"]
fn a_label_a_stop_and_a_comment_end_in_a_ready_merge_request() {
    offline(|| {
        let project = Project::new()
            .with_call(Implementer, 1, WRONG_CODE)
            .with_call(Implementer, 2, WRONG_CODE);
        let team = Team::with_pipelines(project);
        team.python_gitlab(&format!("project-issue update --iid 1 --labels {READY}"));
        team.schedule();
        team.glab("mr list").says("Draft: GL-1");
        team.glab("mr note 1 --message /caf-retry-pipeline");
        team.schedule();
        team.python_gitlab("project-merge-request get --iid 1")
            .has(json!({"draft": false, "source_branch": GL_BRANCH}));
        team.python_gitlab("project-merge-request-note list --get-all --mr-iid 1")
            .says("ready for review");

        let before = (team.project.snapshot(), team.gitlab.said(MERGE_REQUEST));
        team.schedule();
        assert_eq!(
            (team.project.snapshot(), team.gitlab.said(MERGE_REQUEST)),
            before
        );
        let seen = fs::read_to_string(team.project.machine.path("seen")).unwrap();
        assert_contains(&seen, &format!("caf agent {READ_TOKEN}"));
        assert_lacks(&seen, &format!("caf agent {TOKEN}"));
    });
}

#[test]
#[ignore = "needs gitlab-ci-local and check-jsonschema"]
fn the_files_fit_gitlabs_schema_and_the_check_leaves_its_reports() {
    offline(|| {
        let team = Team::with_pipelines(Project::new());
        let files = ".gitlab-ci.yml .gitlab/caf.yml .gitlab/caf-ticket.yml .gitlab/caf-check.yml";
        Run::of(
            team.project.program(
                "check-jsonschema",
                &format!("--builtin-schema vendor.gitlab-ci {files}"),
            ),
            "",
        )
        .exits(0);

        let clone = team.project.fresh_clone();
        clone.git(&["switch", "--create", "work"]);
        clone.commit_file("tests/greeting.sh", "grep -q world greeting.txt\n");
        let base = clone.git(&["rev-parse", "main"]);
        // As in a fork, whose own `main` is of no use.
        let of_merge_request = [
            ("CI_PIPELINE_SOURCE", "merge_request_event"),
            ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &base),
            ("CI_DEFAULT_BRANCH", "none"),
        ];
        for variables in [&of_merge_request[..], &[("CI_PIPELINE_SOURCE", "push")]] {
            team.pipeline(&clone, variables)
                .exits(1)
                .says("FAIL  caf check");
            assert_contains(&clone.read("caf-check.html"), "<title>caf check: FAIL");
            fs::remove_file(clone.root().join("caf-check.html")).unwrap();
        }
    });
}
