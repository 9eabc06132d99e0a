//! The GitLab pipelines.

use serde_yaml::Value;

use super::config_file::scalar;
use super::writer::Writer;
use crate::sys::config::{Config, ForgeKind};
use crate::sys::files::read_text;

const MAIN: &str = ".gitlab-ci.yml";
const IMAGE: &str = "set the CI/CD variable CAF_IMAGE to an image with caf, git and your toolchain";

/// A server of one's own cannot be told from its address.
pub const SETTINGS: &str = "\nticketPrefix: GL\nforge:\n  kind: gitlab\n";

/// What the project's own `.gitlab-ci.yml` holds.
struct Present {
    has_own_jobs: bool,
    /// One that a job of caf's can name. `None` if the stages may be in a file that it includes.
    stage: Option<String>,
    has_workflow: bool,
}

impl Present {
    fn read(writer: &Writer) -> Self {
        Self::of(&read_text(&writer.root.join(MAIN)))
    }

    fn of(text: &str) -> Self {
        let others = regex!(r"(?m)^.*\.gitlab/caf(-check)?\.yml.*$").replace_all(text, "");
        let file: Value = serde_yaml::from_str(&others).unwrap_or_default();
        let stages = file["stages"].as_sequence().into_iter().flatten();
        let stages = Vec::from_iter(
            stages
                .filter_map(Value::as_str)
                .filter(|stage| !stage.starts_with('.')),
        );
        let has_test = stages.contains(&"test") || (stages.is_empty() && file["include"].is_null());
        Self {
            has_own_jobs: regex!(r"(?m)^\s*[^\s#]").is_match(&others.replace("include:", "")),
            stage: has_test
                .then_some("test")
                .or(stages.first().copied())
                .map(String::from),
            has_workflow: !file["workflow"]["rules"].is_null(),
        }
    }
}

pub fn add_check_job(writer: &mut Writer) {
    const PATH: &str = ".gitlab/caf-check.yml";
    let job = include_str!("pipelines/caf-check.yml");
    let job = match Present::read(writer).has_own_jobs {
        true => job.into(),
        false => regex!(r#".*== "push".*\n"#)
            .replace(job, "")
            .replace("stage: .post", "stage: test"),
    };
    if writer.create(PATH, &job) {
        writer.next(IMAGE);
        writer.next("commit the job; each merge request then gets a verdict in its pipeline");
    }
    include(PATH, writer);
}

pub fn add_pipeline(config: &Config, writer: &mut Writer) {
    const PATH: &str = ".gitlab/caf.yml";
    let present = Present::read(writer);
    let stage = format!(
        "stage: {}",
        scalar(present.stage.as_deref().unwrap_or("test"))
    );
    let is_new = writer.create(
        PATH,
        &include_str!("pipelines/caf.yml").replace("stage: test", &stage),
    );
    if config.forge.kind == ForgeKind::Auto {
        writer.next("on a server of your own, set `forge.kind: gitlab` in caf.yaml");
    }
    if is_new && present.stage.is_none() {
        writer.next(format!(
            "if a file that {MAIN} includes has `stages` without `test`, name one of them in {PATH}"
        ));
    }
    if is_new && present.has_workflow {
        writer.next(format!(
            "see that `workflow: rules` in {MAIN} allow a schedule on the default branch"
        ));
    }
    if writer.create(
        ".gitlab/caf-ticket.yml",
        include_str!("pipelines/caf-ticket.yml"),
    ) || is_new
    {
        writer.next(format!("{IMAGE}, and the agent"));
        writer.next("add the protected variable GITLAB_TOKEN twice: for the environment caf-publish a Developer's token with `api`, and for caf-agent one with only `read_api` and `read_repository`");
        writer.next("add the model's key as a protected variable for the environment caf-agent");
        for name in config.tracker.kind.variables() {
            writer.next(format!(
                "add the protected variable {name} for both environments"
            ));
        }
        writer.next("add a pipeline schedule for the default branch, and keep your other jobs out of it with `rules`");
        writer.next(format!(
            "create the label `{}`; the next schedule starts an issue that has it",
            config.forge.ready_label
        ));
    }
    include(PATH, writer);
}

/// A file that is there is a person's to edit: `include` has many forms.
fn include(path: &str, writer: &mut Writer) {
    if !writer.create(MAIN, &format!("include:\n  - local: {path}\n")) && !writer.holds(MAIN, path)
    {
        writer.next(format!("add `- local: {path}` under `include` in {MAIN}"));
    }
}

#[test]
fn the_jobs_fit_into_what_the_project_has() {
    for (text, has_own_jobs, stage) in [
        ("", false, Some("test")),
        (
            "# CI\ninclude:\n  - local: .gitlab/caf.yml\n",
            false,
            Some("test"),
        ),
        (
            "lint:\r\n  script: [!reference [.a, script]]\r\n",
            true,
            Some("test"),
        ),
        ("stages: [.pre, build, verify]", true, Some("build")),
        ("stages: [build, test]\ninclude: ci.yml", true, Some("test")),
        (
            "include:\n  - project: team/ci\n    file: a.yml\n",
            true,
            None,
        ),
    ] {
        let present = Present::of(text);
        assert_eq!(
            (present.has_own_jobs, present.stage.as_deref()),
            (has_own_jobs, stage),
            "{text}"
        );
    }
}
