//! C and C++, with CMake and CTest.

mod ctest;
pub mod dialect;
mod tooling;

pub use self::tooling::C;

use super::call::{Call, Line};
use super::folder::Folder;
use super::language::{Dependency, Facts, Language};
use super::settings::{Settings, pairs};
use super::toolchain::Toolchain;
use crate::sys::files::paths::file_name;

impl Language for C {
    fn facts(&self) -> Facts {
        Facts {
            test_names: &[
                "test_*",
                "*_test",
                "*_tests",
                "*_unittest",
                "*Test",
                "*Tests",
                "test",
                "tests",
            ],
            covers_nested: true,
            runners: &[&ctest::CTest],
            tool_settings: &[".clang-format", ".clang-tidy"],
            test_lists: &["CMakeLists.txt"],
            shimmed: &["ctest"],
            allowed: &["cmake --build *", "ctest --test-dir *"],
            programs: &[("cmake", "CMake")],
            ..Facts::default()
        }
    }

    /// The check builds too, so that it runs each mutant and says what does not compile. `setup` only saves it time.
    fn detect(&self, _root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
        let recipes = project.read_all(|path| file_name(path) == "CMakeLists.txt");
        if !ctest::has_tests(&recipes) {
            return;
        }
        let options = String::from_iter(
            ctest::test_options(&project.read("CMakeLists.txt")).map(|option| format!(" {option}")),
        );
        let build = format!("cmake -S . -B build{options} && cmake --build build --parallel 4");
        toolchain
            .setup
            .push(project.command(&format!("{build} || true")));
        toolchain.checks.push(project.command(&format!(
            "{build} && ctest --test-dir build --output-on-failure"
        )));
        toolchain.programs.extend(["cmake", "ctest"]);
        toolchain.leaves(project, "build/");
        toolchain.suggest_test(project, "tests/coupon_test.cpp");
    }

    /// A job's build is made for its own compilers and folders, so none of it is taken.
    fn adapt(&self, _call: &Call, _earlier: &[Line]) -> Vec<Line> {
        Vec::new()
    }

    fn needs_compiler(&self, _project: &Folder) -> bool {
        true
    }

    fn collects(&self, path: &str) -> bool {
        !regex!(r"\.h(h|pp)?$").is_match(path)
    }

    fn dependencies(&self, path: &str, text: &str) -> Vec<Dependency> {
        let named =
            regex!(r"(?i)\b(?:find_package|FetchContent_Declare) *\(\s*([\w-]+)(?:\s+(\d[\d.]*))?");
        if file_name(path) == "CMakeLists.txt" {
            pairs(named, text)
        } else {
            Vec::new()
        }
    }

    fn test_settings(&self, path: &str, text: &str) -> Settings {
        let lines = text
            .lines()
            .filter(|_| file_name(path) == "CMakeLists.txt")
            .map(str::trim);
        lines
            .filter(|line| self.narrows_tests(line))
            .map(|line| (line.to_owned(), String::new()))
            .collect()
    }

    fn narrows_tests(&self, setting: &str) -> bool {
        regex!(r"^[^#]*\b(DISABLED|WILL_FAIL|SKIP_RETURN_CODE|(SKIP|PASS)_REGULAR_EXPRESSION|TEST_FILTER)\b").is_match(setting)
    }
}
