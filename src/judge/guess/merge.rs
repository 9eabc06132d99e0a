//! Puts what the CI says of a project in the place of what its manifests suggest.

use std::collections::BTreeSet;

use super::learn::{Lesson, Place, Taken, lessons};
use super::manifests::{self, Project};
use super::recipe::recipe;
use crate::judge::languages::{Folder, LANGUAGES, Toolchain, Use, one_of, shared_paths};

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    /// As the project's CI does it, where caf can read that.
    Exact,
    /// By the manifests alone, and with whatever the lock files and the machine have.
    Lenient,
}

pub fn guess(root: &Folder, way: Way) -> Toolchain {
    let mut toolchain = Toolchain {
        is_lenient: way == Way::Lenient,
        ..Toolchain::default()
    };
    let mut projects = manifests::projects(root, &mut toolchain);
    if way == Way::Exact {
        learn(root, &mut projects, &mut toolchain);
    }
    for taken in projects.iter().flat_map(|project| &project.lines) {
        toolchain.add(&taken.line, &taken.origin);
    }
    give_paths(root, &projects, &mut toolchain);
    for Project {
        place: (language, folder),
        ..
    } in &projects
    {
        LANGUAGES[*language].divide(&root.at(folder), &mut toolchain);
    }
    toolchain
}

fn learn(root: &Folder, projects: &mut Vec<Project>, toolchain: &mut Toolchain) {
    let lessons = lessons(root);
    let plain = Vec::from_iter(lessons.iter().filter(|lesson| !lesson.job.is_aside()));
    replace_tested(root, &plain, projects, toolchain);
    let of_ci = Vec::from_iter(
        plain
            .iter()
            .copied()
            .filter(|lesson| !lesson.job.is_by_hand()),
    );
    let has_test_job = of_ci
        .iter()
        .any(|lesson| lesson.with(Use::Test).next().is_some());
    for project in projects.iter_mut() {
        if has_test_job {
            replace_linters(project, &of_ci);
        }
        // A front end without tests is built as another job does it.
        if !project.has(Use::Test) && !project.has(Use::Setup) {
            let jobs = lessons
                .iter()
                .filter(|lesson| lesson.job.is_for_every_change);
            let build = jobs
                .flat_map(|lesson| lesson.with(Use::Setup))
                .find(|build| build.is_for(&project.place));
            project.lines.extend(build.cloned());
        }
    }
    if !projects.iter().any(|project| project.has(Use::Test))
        && let Some(taken) = plain.iter().find_map(|lesson| lesson.opaque_test.as_ref())
    {
        toolchain.add(&taken.line, &taken.origin);
    }
}

/// Gives each project that a job tests the commands of the first such job.
fn replace_tested(
    root: &Folder,
    lessons: &[&Lesson],
    projects: &mut Vec<Project>,
    toolchain: &mut Toolchain,
) {
    let mut tested = BTreeSet::new();
    for lesson in lessons {
        for place in lesson
            .with(Use::Test)
            .filter_map(|test| test.place.as_ref())
        {
            let (language, folder) = place;
            if (lesson.job.is_by_hand() && !folder.is_empty()) || !tested.insert(place.clone()) {
                continue;
            }
            let around = projects
                .iter()
                .rfind(|other| other.place.0 == *language && folder.starts_with(&other.place.1));
            let suggested = match around {
                Some(project) => project.lines.clone(),
                None => manifests::project(*language, &root.at(folder), toolchain).lines,
            };
            let lines = recipe(place, lesson, lessons, &suggested, toolchain);
            // The job may also install a project in a folder, and run its tests from here.
            let is_included = |other: &Place| {
                let names_it = |taken: &Taken| taken.line.text.contains(&format!(" {}", other.1));
                other.0 == *language
                    && !other.1.is_empty()
                    && !tested.contains(other)
                    && lines.iter().any(names_it)
            };
            projects.retain(|other| other.place != *place && !is_included(&other.place));
            projects.push(Project {
                place: place.clone(),
                lines,
            });
            projects.sort_by(|one, other| one.place.cmp(&other.place));
            toolchain.is_learned = true;
        }
    }
}

/// The code is held to no linter that its CI does not run.
fn replace_linters(project: &mut Project, lessons: &[&Lesson]) {
    let Project { place, lines } = project;
    lines.retain(|taken| taken.line.purpose != Use::Lint);
    let linters = lessons
        .iter()
        .flat_map(|lesson| lesson.with(Use::Lint))
        .filter(|linter| linter.is_for(place));
    let tests = lines
        .iter()
        .position(|taken| taken.line.purpose == Use::Test)
        .unwrap_or(lines.len());
    lines.splice(tests..tests, linters.cloned());
}

/// The largest project at the root is tested for every change. Each other one is tested for its own files.
fn give_paths(root: &Folder, projects: &[Project], toolchain: &mut Toolchain) {
    let sources = |project: &&Project| {
        let extensions = LANGUAGES[project.place.0].tools().extensions;
        let is_source = |path: &&str| {
            path.rsplit_once('.')
                .is_some_and(|(_, end)| extensions.contains(&end))
        };
        root.files().filter(is_source).count()
    };
    if projects.len() < 2 || !projects.iter().any(|project| project.has(Use::Test)) {
        return;
    }
    let main = projects
        .iter()
        .filter(|project| project.place.1.is_empty())
        .filter(|project| project.has(Use::Test))
        .max_by_key(sources);
    let folders = Vec::from_iter(
        projects
            .iter()
            .map(|project| project.place.1.trim_end_matches('/')),
    );
    let shared = if main.is_some() {
        Vec::new()
    } else {
        shared_paths(root, &folders)
    };
    for Project {
        place: (language, folder),
        lines,
    } in projects
    {
        let tools = LANGUAGES[*language].tools();
        let manifests = [tools.manifests, tools.dependency_files].concat();
        let mut paths = Vec::from_iter(
            (!folder.is_empty()).then(|| globset::escape(folder.trim_end_matches('/'))),
        );
        // Its tests may import the code of its language from anywhere.
        if folder.is_empty() || lines.iter().any(|taken| taken.line.purpose == Use::Test) {
            paths.push(format!("**/*.{}", one_of(tools.extensions)));
            paths.push(format!(
                "**/{}",
                one_of(if folder.is_empty() {
                    &manifests
                } else {
                    tools.manifests
                })
            ));
            paths.extend(shared.iter().cloned());
        }
        for taken in lines {
            toolchain.add_paths(&taken.line.text, &paths);
        }
    }
    for taken in main.iter().flat_map(|main| &main.lines) {
        toolchain.paths.remove(&taken.line.text);
    }
}
