//! Repositories as they are: each kind takes a ticket through a rework, or is refused before any agent runs.

mod kinds;
mod lfs;
mod submodules;

use crate::support::*;

/// A test for each row, whose function makes that kind of repository from a plain one.
macro_rules! rows {
    ($check:ident: $($(#[$attribute:meta])* $name:ident: $make:expr,)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            let make: fn(Project) -> Project = $make;
            $check(&make(Project::new().with_call(Implementer, 1, WRONG_CODE)));
        }
    )*};
}
use rows;

fn delivers(project: &Project) {
    let run = project
        .run()
        .exits(0)
        .stands("done", None)
        .has(json!({"warnings": []}));
    assert_eq!(
        project.calls(),
        [Planner, Implementer, Implementer, Reviewer],
        "{run}"
    );
    assert_eq!(
        published_changes(project),
        "greeting.txt\ntests/greeting.sh"
    );
    assert_eq!(published(project, "greeting.txt"), "hello, world");
    assert_contains(&published(project, SPEC), "AC-1");
    assert_lacks(
        &project.remote_git(&["diff", &format!("main...{BRANCH}")]),
        "\r",
    );
    assert_contains(&run.body(), FAILS_ON_BASE);
    let review = project.prompt(Reviewer, 1);
    assert_contains(&review, "+hello, world");
    assert_lacks(&review, COLLEAGUES_LINE);
    assert_eq!(project.uncommitted(), "");
    assert_eq!(project.remote_git(&["rev-parse", BRANCH]), project.head());
    project.remote_git(&["fsck", "--strict"]);
}

const FAILS_ON_BASE: &str = "fails without the change";
const COLLEAGUES_LINE: &str = "a colleague's line";

fn published(project: &Project, path: &str) -> String {
    project.remote_git(&["show", &format!("{BRANCH}:{path}")])
}

/// The code files of the pull request.
fn published_changes(project: &Project) -> String {
    project.remote_git(&[
        "diff",
        "--name-only",
        &format!("main...{BRANCH}"),
        "--",
        ":!.caf",
    ])
}

impl Project {
    fn after_git(self, line: &str) -> Self {
        self.git(
            &shlex::split(line)
                .unwrap()
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>(),
        );
        self
    }

    /// Over `file://`, since git ignores `--depth` and `--filter` for a plain path.
    fn cloned_with(&self, options: &str) -> Self {
        self.remote_git(&["config", "uploadpack.allowFilter", "true"]);
        let url = format!("file://{}", self.remote().display());
        self.cloned_by(
            &["clone"]
                .into_iter()
                .chain(options.split_whitespace())
                .chain([&*url])
                .collect::<Vec<_>>(),
        )
    }

    fn with_programs(self, names: &[&str]) -> Self {
        names
            .iter()
            .for_each(|name| self.machine.add_system_program(name));
        self
    }
}
