//! The projects of a repository, with the commands that their manifests suggest.

use super::learn::{Place, Taken};
use crate::judge::languages::{Folder, LANGUAGES, Line, Toolchain, Use, may_be_a_project};

pub struct Project {
    pub place: Place,
    pub lines: Vec<Taken>,
}

impl Project {
    pub fn has(&self, purpose: Use) -> bool {
        self.lines.iter().any(|taken| taken.line.purpose == purpose)
    }
}

/// All that the languages say beside the commands goes into `toolchain`.
pub fn projects(root: &Folder, toolchain: &mut Toolchain) -> Vec<Project> {
    let mut projects = Vec::new();
    for (at, language) in LANGUAGES.iter().enumerate() {
        let facts = language.facts();
        let mut folders: Vec<Folder> = Vec::new();
        for folder in root.holding(language.tools().manifests) {
            let is_covered =
                facts.covers_nested && folders.iter().any(|outer| folder.below(outer).is_some());
            if !is_covered && folder.below(root).is_some_and(may_be_a_project) {
                folders.push(folder);
            }
        }
        projects.extend(folders.iter().map(|folder| project(at, folder, toolchain)));
    }
    projects
}

pub fn project(language: usize, folder: &Folder, toolchain: &mut Toolchain) -> Project {
    let place = (language, folder.path(""));
    let language = LANGUAGES[language];
    language.detect(&folder.top(), folder, toolchain);
    let manifest = language
        .tools()
        .manifests
        .iter()
        .find(|name| folder.has(name));
    let origin = manifest.map_or("the names of the files".into(), |name| folder.path(name));
    let stages = [
        (Use::Install, &mut toolchain.install),
        (Use::Setup, &mut toolchain.setup),
        (Use::Lint, &mut toolchain.checks),
    ];
    let mut lines = Vec::new();
    for (purpose, texts) in stages {
        for text in texts.drain(..) {
            let line = Line {
                purpose: exact_purpose(purpose, &text),
                text,
                folder: place.1.clone(),
                env: Default::default(),
            };
            lines.push(Taken {
                line,
                place: Some(place.clone()),
                origin: origin.clone(),
            });
        }
    }
    Project { place, lines }
}

/// A language only sorts its commands into `install`, `setup` and `checks`.
fn exact_purpose(of_list: Use, line: &str) -> Use {
    let command = line.rsplit("&&").next().unwrap_or(line);
    match of_list {
        Use::Setup if !regex!(r" build\b").is_match(command) => Use::BuildingInstall,
        Use::Lint if regex!(r"( |unit|py|c)test\b|rspec|phpunit").is_match(command) => Use::Test,
        other => other,
    }
}
