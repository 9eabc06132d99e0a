//! Puts what the CI says of a project in the place of what its manifests suggest.

use std::collections::BTreeSet;

use super::learn::{Place, Taken, lessons};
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
    let mut tested = BTreeSet::new();
    for lesson in &plain {
        for place in lesson
            .with(Use::Test)
            .filter_map(|test| test.place.as_ref())
        {
            // What a person runs by hand stands in only for a project that the repository's root has.
            let is_meant = !lesson.job.name.is_empty() || place.1.is_empty();
            if is_meant && tested.insert(place.clone()) {
                let around = projects.iter().rfind(|project| {
                    project.place.0 == place.0 && place.1.starts_with(&project.place.1)
                });
                let suggested = around.map_or_else(
                    || manifests::project(place.0, &root.at(&place.1), toolchain).lines,
                    |project| project.lines.clone(),
                );
                let lines = recipe(place, lesson, &plain, &suggested, toolchain);
                let is_replaced = |(language, folder): &Place| {
                    let names_it = |taken: &Taken| {
                        !folder.is_empty() && taken.line.text.contains(&format!(" {folder}"))
                    };
                    *language == place.0
                        && (*folder == place.1
                            || (!tested.contains(&(*language, folder.clone()))
                                && lines.iter().any(names_it)))
                };
                projects.retain(|project| !is_replaced(&project.place));
                projects.push(Project {
                    place: place.clone(),
                    lines,
                });
                toolchain.is_learned = true;
            }
        }
    }
    projects.sort_by(|one, other| one.place.cmp(&other.place));
    let has_test_job = plain
        .iter()
        .any(|lesson| !lesson.job.name.is_empty() && lesson.with(Use::Test).next().is_some());
    for project in projects.iter_mut() {
        if has_test_job {
            project
                .lines
                .retain(|taken| taken.line.purpose != Use::Lint);
        }
        let own = |taken: &&Taken| taken.is_for(&project.place);
        if !project
            .lines
            .iter()
            .any(|taken| matches!(taken.line.purpose, Use::Test | Use::Setup))
        {
            let builds = lessons
                .iter()
                .filter(|lesson| lesson.job.is_for_every_change)
                .flat_map(|lesson| lesson.with(Use::Setup));
            project.lines.extend(builds.filter(own).take(1).cloned());
        }
        let of_ci = plain
            .iter()
            .filter(|lesson| has_test_job && !lesson.job.name.is_empty());
        let linters = Vec::from_iter(
            of_ci
                .flat_map(|lesson| lesson.with(Use::Lint))
                .filter(own)
                .cloned(),
        );
        let tests = project
            .lines
            .iter()
            .position(|taken| taken.line.purpose == Use::Test)
            .unwrap_or(project.lines.len());
        project.lines.splice(tests..tests, linters);
    }
    let has_tests = projects
        .iter()
        .flat_map(|project| &project.lines)
        .any(|taken| taken.line.purpose == Use::Test);
    if let Some(taken) = plain
        .iter()
        .find_map(|lesson| lesson.opaque_test.as_ref())
        .filter(|_| !has_tests)
    {
        toolchain.add(&taken.line, &taken.origin);
    }
}

/// The largest project at the root is tested for every change. Each other one is tested for its own files.
fn give_paths(root: &Folder, projects: &[Project], toolchain: &mut Toolchain) {
    let is_tested = |project: &&Project| {
        project
            .lines
            .iter()
            .any(|taken| taken.line.purpose == Use::Test)
    };
    let sources = |project: &&Project| {
        let extensions = LANGUAGES[project.place.0].tools().extensions;
        let is_source = |path: &&str| {
            path.rsplit_once('.')
                .is_some_and(|(_, end)| extensions.contains(&end))
        };
        root.files().filter(is_source).count()
    };
    if projects.len() < 2 || !projects.iter().any(|project| is_tested(&project)) {
        return;
    }
    let main = projects
        .iter()
        .filter(|project| project.place.1.is_empty())
        .filter(is_tested)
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
