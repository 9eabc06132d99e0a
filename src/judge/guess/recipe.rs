//! The commands that prepare and test one project, out of all the jobs that test it.

use std::collections::BTreeSet;

use super::learn::{Lesson, Place, Taken};
use super::services;
use crate::judge::languages::{Toolchain, Use, Variables};
use crate::sys::shell::{self, quoted};

/// `main` is its test job, and `suggested` what its manifests say. Another job counts if it runs other tests.
pub fn recipe(
    place: &Place,
    main: &Lesson,
    all: &[&Lesson],
    suggested: &[Taken],
    toolchain: &mut Toolchain,
) -> Vec<Taken> {
    let is_alike = |other: &&Lesson| {
        !other.job.is_by_hand()
            && (other.job.is_for_every_change || other.job.file == main.job.file)
    };
    let jobs = Vec::from_iter(
        [main]
            .into_iter()
            .chain(all.iter().copied().filter(is_alike)),
    );
    let mut lines = Vec::new();
    let mut seen = BTreeSet::new();
    for lesson in &jobs {
        let is_new =
            |test: &&Taken| test.is_for(place) && !seen.contains(&selection(&test.line.text));
        let tests = Vec::from_iter(lesson.with(Use::Test).filter(is_new).cloned());
        if !tests.is_empty() {
            seen.extend(tests.iter().map(|test| selection(&test.line.text)));
            let mut more = [preparation(lesson, place, &lines), tests].concat();
            services::add(&lesson.job, more.iter_mut(), toolchain);
            lines.append(&mut more);
        }
    }
    let installs = |taken: &Taken| {
        taken.line.purpose.installs() && taken.place.as_ref().is_some_and(|own| own.0 == place.0)
    };
    if !lines.iter().any(installs) {
        lines.splice(
            ..0,
            suggested
                .iter()
                .filter(|taken| taken.line.purpose.prepares())
                .cloned(),
        );
    }
    let (tests, mut lines): (Vec<_>, Vec<_>) = lines
        .into_iter()
        .partition(|taken| taken.line.purpose == Use::Test);
    let whole = Vec::from_iter(
        suggested
            .iter()
            .filter(|taken| taken.line.purpose == Use::Test)
            .cloned(),
    );
    // A part of the suite would pass a change that breaks the rest.
    let has_lost_some = jobs.iter().any(|lesson| lesson.lost.contains(&place.0));
    if has_lost_some && !whole.is_empty() && !tests.iter().any(|test| is_whole(&test.line.text)) {
        lines.extend(whole.into_iter().map(|mut taken| {
            taken.line.env.clone_from(&tests[0].line.env);
            taken
        }));
    } else {
        lines.extend(with_own_variables(tests));
    }
    lines
}

/// What `lesson` does before its last test of the project, and the `earlier` lines do not.
fn preparation(lesson: &Lesson, place: &Place, earlier: &[Taken]) -> Vec<Taken> {
    let last_test = lesson
        .lines
        .iter()
        .rposition(|taken| taken.line.purpose == Use::Test && taken.is_for(place));
    let is_new = |taken: &&Taken| {
        taken.line.purpose.prepares()
            && earlier
                .iter()
                .all(|other| other.line.text != taken.line.text)
    };
    let mut lines = Vec::from_iter(
        lesson.lines[..last_test.unwrap_or(0)]
            .iter()
            .filter(is_new)
            .cloned(),
    );
    for Taken { line, .. } in lines.iter_mut().filter(|_| !earlier.is_empty()) {
        line.env.clear();
        // Otherwise uv would remove what the first job has installed.
        if line.text.contains("uv sync") && !line.text.contains("--inexact") {
            line.text += " --inexact";
        }
    }
    lines
}

/// The first one's variables are those of all commands. A later one sets those in which it differs.
fn with_own_variables(mut tests: Vec<Taken>) -> Vec<Taken> {
    let common = tests
        .first()
        .map(|test| test.line.env.clone())
        .unwrap_or_default();
    for Taken { line, .. } in tests.iter_mut().skip(1) {
        let mut own: Variables = std::mem::take(&mut line.env);
        own.retain(|name, value| common.get(name) != Some(value));
        let assignments = String::from_iter(
            own.iter()
                .map(|(name, value)| format!("{name}={} ", quoted(value))),
        );
        let start = if line.folder.is_empty() {
            0
        } else {
            line.text.find("&& ").map_or(0, |at| at + 3)
        };
        line.text.insert_str(start, &assignments);
    }
    tests
}

/// The same for two commands that run the same tests, although in another way.
fn selection(text: &str) -> Vec<String> {
    let mut words =
        shell::simple_commands(&regex!(r"[:-](cov\w*|ci)\b").replace_all(text, "")).concat();
    let selects = regex!(r"^--(ignore|deselect|doc|lib|test|project|filter|workspace)");
    let launches = regex!(r"^(run|uv|poetry|npx|npm|pnpm|yarn|\S*python3?|tests?/?|\.)$");
    words.retain(|word| {
        (!word.starts_with('-') || selects.is_match(word)) && !launches.is_match(word)
    });
    words
        .iter()
        .map(|word| word.trim_start_matches(".venv/bin/").into())
        .collect()
}

/// Whether it names no more than its runner.
fn is_whole(text: &str) -> bool {
    let command = text.rsplit("&& ").next().unwrap_or(text);
    selection(command)
        .iter()
        .all(|word| regex!(r"^(\w+|\./\.\.\.|--workspace)$").is_match(word))
}
