//! The GitLab pipelines.

use super::writer::Writer;
use crate::sys::config::Config;

const MAIN: &str = ".gitlab-ci.yml";
const IMAGE: &str = "set the CI/CD variable CAF_IMAGE to an image with caf, git and your toolchain";

/// A server of one's own cannot be told from its address.
pub const SETTINGS: &str = "\nticketPrefix: GL\nforge:\n  kind: gitlab\n";

pub fn add_check_job(writer: &mut Writer) {
    const PATH: &str = ".gitlab/caf-check.yml";
    if writer.create(PATH, include_str!("pipelines/caf-check.yml")) {
        writer.next(IMAGE);
        writer.next("commit the job; each merge request then gets a verdict in its pipeline");
    }
    include(PATH, writer);
}

pub fn add_pipeline(config: &Config, writer: &mut Writer) {
    const PATH: &str = ".gitlab/caf.yml";
    let is_new = writer.create(PATH, include_str!("pipelines/caf.yml"));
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
