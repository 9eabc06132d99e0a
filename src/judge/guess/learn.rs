//! What each job of a project's CI installs, builds, lints and tests.

use std::collections::BTreeSet;

use super::job::Job;
use super::script::{Command, commands, substituted};
use super::{github, gitlab};
use crate::judge::languages::{
    Call, Folder, LANGUAGES, Line, Task, Use, Variables, is_operand, looks_like_tests, publishes,
};
use crate::sys::shell;

/// A language's place in [`LANGUAGES`], and a folder with one of its manifests.
pub type Place = (usize, String);

#[derive(Clone)]
pub struct Taken {
    pub line: Line,
    /// `None` for a command of no language.
    pub place: Option<Place>,
    pub origin: String,
}

pub struct Lesson {
    pub job: Job,
    pub lines: Vec<Taken>,
    /// A command such as `make test`, in which caf has found no runner.
    pub opaque_test: Option<Taken>,
    /// The languages in which it runs tests that caf could not take.
    pub lost: BTreeSet<usize>,
}

impl Taken {
    pub fn is_for(&self, place: &Place) -> bool {
        self.place.as_ref() == Some(place)
    }
}

impl Lesson {
    pub fn with(&self, purpose: Use) -> impl Iterator<Item = &Taken> {
        self.lines
            .iter()
            .filter(move |taken| taken.line.purpose == purpose)
    }
}

pub fn ci_jobs(root: &Folder) -> Vec<Job> {
    github::jobs(root)
        .into_iter()
        .chain(gitlab::jobs(root))
        .collect()
}

/// The job that is most likely the project's own test job comes first.
pub fn lessons(root: &Folder) -> Vec<Lesson> {
    let mut jobs = ci_jobs(root);
    jobs.sort_by_key(|job| {
        let is_plain = regex!(r"(?i)^(unit.?)?(py)?(tests?|build|ci|check)$").is_match(&job.name);
        (!job.is_for_every_change, !is_plain)
    });
    let by_hand =
        ["tox.ini", "Makefile", "justfile"]
            .into_iter()
            .zip(["tox", "make test", "just test"]);
    jobs.extend(
        by_hand
            .filter(|(file, _)| root.has(file))
            .map(|(file, script)| Job {
                file: file.into(),
                steps: vec![Task {
                    script: script.into(),
                    ..Task::default()
                }],
                ..Job::default()
            }),
    );
    jobs.into_iter().map(|job| lesson(root, job)).collect()
}

fn lesson(root: &Folder, job: Job) -> Lesson {
    let commands = commands(root, &job);
    let is_harmless = !commands.iter().any(|command| reaches_out(&command.call));
    let mut lesson = Lesson {
        job,
        lines: Vec::new(),
        opaque_test: None,
        lost: BTreeSet::new(),
    };
    for command in &commands {
        let earlier = Vec::from_iter(lesson.lines.iter().map(|taken| taken.line.clone()));
        let (place, found) = adapted(&command.call, &earlier);
        let argv = &command.call.argv;
        if found.is_empty()
            && is_harmless
            && command.is_the_projects
            && looks_like_tests(&argv[0], &argv[1..])
        {
            let line = command.call.line(Use::Test, argv);
            lesson.opaque_test = lesson
                .opaque_test
                .or(taken(&lesson.job, command, None, line));
        }
        for line in found.into_iter().filter(|line| is_wanted(line, &earlier)) {
            let is_test = line.purpose == Use::Test;
            match taken(&lesson.job, command, place.clone(), line) {
                Some(taken) => lesson.lines.push(taken),
                None => lesson.lost.extend(
                    place
                        .iter()
                        .filter(|_| is_test)
                        .map(|(language, _)| *language),
                ),
            }
        }
    }
    lesson
}

/// A build after the tests is for a package or a report.
fn is_wanted(line: &Line, earlier: &[Line]) -> bool {
    let has_tested = earlier
        .iter()
        .any(|other| other.purpose == Use::Test && other.folder == line.folder);
    match line.purpose {
        Use::Test => !is_aside(&line.text),
        Use::Setup if has_tested => false,
        _ => earlier.iter().all(|other| other.text != line.text),
    }
}

fn reaches_out(call: &Call) -> bool {
    publishes(&call.argv) || regex!(r"^(sudo|docker|curl|wget)").is_match(&call.argv[0])
}

fn adapted(call: &Call, earlier: &[Line]) -> (Option<Place>, Vec<Line>) {
    for (at, language) in LANGUAGES.iter().enumerate() {
        let lines = language.adapt(call, earlier);
        if let Some(line) = lines.last() {
            let project = call
                .folder
                .top()
                .at(&line.folder)
                .nearest(language.tools().manifests);
            return (Some((at, project.path(""))), lines);
        }
    }
    let stays_inside = call.argv.iter().all(|word| !word.contains(".."));
    let has_tested = earlier.iter().any(|line| line.purpose == Use::Test);
    let makes_files =
        matches!(&*call.argv[0], "mkdir" | "touch" | "cp") && stays_inside && !has_tested;
    let mut argv = call.argv.clone();
    if argv[0] == "mkdir" && argv.get(1).is_none_or(|option| option != "-p") {
        argv.insert(1, "-p".into());
    }
    (
        None,
        Vec::from_iter(makes_files.then(|| call.line(Use::Files, &argv))),
    )
}

fn taken(job: &Job, command: &Command, place: Option<Place>, mut line: Line) -> Option<Taken> {
    let is_unknown_or_outside = regex!(r"[$`[:cntrl:]]|[ =']/|[ =]'?~/").is_match(&line.text);
    if command.is_unsure || is_unknown_or_outside || reaches_out(&command.call) {
        return None;
    }
    line.env.extend(useful(&command.env));
    let origin = match &command.file {
        Some(file) if *file != job.file => format!("{}, through {file}", job.origin()),
        _ => job.origin(),
    };
    Some(Taken {
        line,
        place,
        origin,
    })
}

/// Whether it runs no test, or only those that need more than a laptop has.
fn is_aside(text: &str) -> bool {
    let argv = shell::simple_commands(text).pop().unwrap_or_default();
    let operands = Vec::from_iter(
        (0..argv.len())
            .filter(|at| is_operand(&argv, *at, &[]))
            .map(|at| &*argv[at]),
    )
    .join(" ");
    let needs_more = regex!(
        r"(^|[^a-z])(e2e|integration|live|smoke|bench\w*|browser|playwright|cypress)([^a-z]|$)"
    );
    regex!(r" --(no-run|collect-only|co|list|version|help)( |$)| -m '?(e2e|integration|live)")
        .is_match(text)
        || (needs_more.is_match(&operands) && !operands.contains("unit"))
}

/// Without those that set the CI machine up, colour the output, or have no value here.
fn useful(env: &Variables) -> Variables {
    let of_machine = regex!(
        r"(?i)^(PATH|HOME|TMPDIR|VIRTUAL_ENV|RUST(DOC)?FLAGS|CARGO_\w+|RUSTC_WRAPPER|(UV|PIPX?|POETRY|GIT|GITHUB|ACTIONS|LD|CAF|TOX|COVERAGE|NPM_CONFIG)_\w+)$|COLOR|CACHE_?(DIR|FOLDER)|VERSION|_ACTIONS_"
    );
    let shell = Task {
        env: env.clone(),
        ..Task::default()
    };
    let mut all = Variables::from_iter(env.iter().map(|(name, value)| {
        (
            name.clone(),
            substituted(value, &shell).trim_matches(':').into(),
        )
    }));
    all.retain(|name, value| {
        regex!(r"^[A-Z][A-Z0-9_]*$").is_match(name)
            && !of_machine.is_match(name)
            && !value.contains(['$', '\0'])
            && !value.starts_with(['/', '~'])
    });
    all
}
