//! Corrects a file's role by the files around it: code in a folder named like one of tests, and prose among sources.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use super::ends::{Ends, config_at};
use super::role::{Role, is_in_test_folder, is_plainly_doc, is_prose, is_tooling, may_be_test};
use crate::judge::languages::dialect;
use crate::sys::files::paths::file_name;
use crate::sys::git::Repo;
use crate::sys::text::has_words;
use crate::sys::tools::{is_source, listed};

/// Each thing is read once, and all but `shared_config` from the change's head.
pub struct Surroundings<'a> {
    repo: &'a Repo,
    ends: Ends,
    files: OnceCell<BTreeSet<String>>,
    /// The files that the base's `caf.yaml` extends.
    shared_config: OnceCell<Vec<String>>,
    /// By a folder's name: the imports that have that word, in code that is no test and no tool's settings.
    imports: RefCell<BTreeMap<String, String>>,
}

impl<'a> Surroundings<'a> {
    pub fn new(repo: &'a Repo, ends: Ends) -> Self {
        Self {
            repo,
            ends,
            files: OnceCell::new(),
            shared_config: OnceCell::new(),
            imports: RefCell::default(),
        }
    }

    pub fn role(&self, path: &str, texts: &[&str]) -> Role {
        match Role::guess(path, texts) {
            Role::Test if self.is_only_named_like_tests(path, texts) => {
                Role::guess(file_name(path), texts)
            }
            Role::Doc if is_prose(path) && !is_plainly_doc(path) && self.is_among_sources(path) => {
                Role::Data
            }
            Role::Code | Role::Data if self.shared_config().iter().any(|file| file == path) => {
                Role::Settings
            }
            role => role,
        }
    }

    fn shared_config(&self) -> &[String] {
        self.shared_config.get_or_init(|| {
            let of_base = self
                .ends
                .base
                .and_then(|base| config_at(self.repo, Some(base)));
            of_base
                .map(|(config, _)| config.shared_files)
                .unwrap_or_default()
        })
    }

    fn files(&self) -> &BTreeSet<String> {
        self.files.get_or_init(|| {
            let files = self.ends.head.map_or_else(
                || self.repo.work_tree.project_files(),
                |head| self.repo.trees.files(head),
            );
            files.into_iter().flatten().collect()
        })
    }

    /// Those at any depth in `folder`, which ends in `/`, by their paths from there.
    fn inside(&self, folder: &str) -> impl Iterator<Item = &str> {
        self.files()
            .range(folder.to_owned()..)
            .map_while(move |file| file.strip_prefix(folder))
    }

    /// Whether a folder around it holds the code of a project, and is not the project's top.
    fn is_among_sources(&self, path: &str) -> bool {
        let folders = path.rmatch_indices('/').map(|(end, _)| &path[..=end]);
        let is_top = |folder: &&str| {
            listed(|tools| tools.manifests)
                .any(|name| self.files().contains(&format!("{folder}{name}")))
        };
        let has_source = |folder: &str| {
            self.inside(folder)
                .any(|file| !file.contains('/') && is_source(file))
        };
        !is_tooling(path) && folders.take_while(|folder| !is_top(folder)).any(has_source)
    }

    /// Whether it lies in a folder that is only named like one of tests, such as a route `app/api/test`.
    fn is_only_named_like_tests(&self, path: &str, texts: &[&str]) -> bool {
        let Some(found) = regex!(r"(?i)^(.*?/|)(spec|test|e2e|fixtures)/(.*)").captures(path)
        else {
            return false;
        };
        let [outer, folder, inner] = found.extract().1;
        let shows_tests = |text: &&str| is_source(path) && dialect(path).shows_tests.is_match(text);
        if is_in_test_folder(outer)
            || Role::guess(inner, texts) == Role::Test
            || texts.iter().any(shows_tests)
        {
            return false;
        }
        let holds_no_tests = || self.holds_no_tests(&path[..path.len() - inner.len()]);
        // Django loads an application's fixtures into real databases too.
        let is_of_application =
            || !is_source(path) && self.files().contains(&format!("{outer}models.py"));
        let is_suspect = match folder {
            "spec" => true,
            "fixtures" => is_of_application(),
            "e2e" => false,
            _ => regex!(r"(^|/)(src|app|pages)/.").is_match(outer),
        };
        if is_suspect && holds_no_tests() {
            return true;
        }
        let is_in_package =
            || !outer.is_empty() && self.files().contains(&format!("{outer}__init__.py"));
        let is_among_sources = outer.contains("src/main/")
            || (!["test", "e2e"].contains(&folder)
                && regex!(r"(^|/)(src|lib|app)/").is_match(outer));
        is_source(path)
            && (is_among_sources
                || (is_in_package() && holds_no_tests())
                || self.is_imported(outer, folder, inner))
    }

    fn holds_no_tests(&self, folder: &str) -> bool {
        !self
            .inside(folder)
            .any(|file| may_be_test(file) || regex!(r"[sS]pec(_helper)?\.[a-z]+$").is_match(file))
    }

    fn is_imported(&self, outer: &str, folder: &str, inner: &str) -> bool {
        let mut imports = self.imports.borrow_mut();
        let imports = imports
            .entry(folder.to_owned())
            .or_insert_with(|| self.imports_with(folder));
        let parent = file_name(outer.trim_end_matches('/'));
        let child = inner.split(['/', '.']).next().unwrap_or_default();
        let mut ways = vec![
            format!("./{folder}\""),
            format!("./{folder}'"),
            format!("pub mod {folder};"),
        ];
        ways.extend(["from ", "from .", "from .."].map(|from| format!("{from}{folder} import")));
        for separator in ["/", ".", "::"] {
            ways.push(format!("{folder}{separator}{child}"));
            ways.extend((!parent.is_empty()).then(|| format!("{parent}{separator}{folder}")));
        }
        ways.iter().any(|way| has_words(imports, way))
    }

    fn imports_with(&self, word: &str) -> String {
        let is_import = regex!(
            r#"^\s*((pub )?(use|mod)|import|from|export|require\w*)\b|^\s*\} from |\brequire\(|^\t(\w+ )?"[^ ]*"$"#
        );
        let found = self.ends.search(self.repo, &["--word-regexp"], word);
        let mut imports = String::new();
        for (file, line) in found
            .lines()
            .filter_map(|line| self.ends.found_path(line)?.split_once('\0'))
        {
            if is_source(file)
                && !may_be_test(file)
                && !is_tooling(file)
                && is_import.is_match(line)
            {
                imports.extend([line, "\n"]);
            }
        }
        imports
    }
}
