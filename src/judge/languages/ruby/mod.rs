//! Ruby, with Bundler and RSpec.

pub mod dialect;
mod rspec;
mod tooling;

pub use self::tooling::Ruby;

use super::folder::Folder;
use super::language::{Dependency, Facts, Language};
use super::settings::{Settings, pairs};
use super::test_file::TestFile;
use super::toolchain::{Step, Toolchain, automation};
use crate::sys::files::paths::file_name;

impl Language for Ruby {
    fn facts(&self) -> Facts {
        Facts {
            test_names: &["*_spec", "*_test"],
            covers_nested: true,
            runners: &[&rspec::RSpec],
            tool_settings: &[".rspec", ".rubocop*"],
            launchers: &["bundle"],
            interpreters: &["ruby"],
            shimmed: &["bundle", "rspec", "ruby"],
            allowed: &["bundle exec rspec *", "rspec *"],
            failure_folders: &["tmp/capybara", "tmp/screenshots"],
            installs: &["bundle install"],
            linters: &["bundle exec rubocop", "bundle exec standardrb"],
            programs: &[("bundle", "Ruby, with Bundler")],
            ..Facts::default()
        }
    }

    fn detect(&self, root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
        let gems = project.read_all(|path| path == "Gemfile" || path.ends_with(".gemspec"));
        // Many a project has a Gemfile only for its web site or its release tool.
        if !gems.contains("rspec") {
            return;
        }
        toolchain.set("BUNDLE_PATH", "vendor/bundle");
        toolchain.leaves(project, "**/vendor/bundle/");
        toolchain.install.push(project.command("bundle install"));
        if gems.contains("rubocop") && automation(root).contains("rubocop") {
            toolchain
                .checks
                .push(project.command("bundle exec rubocop"));
        }
        toolchain.checks.push(project.command("bundle exec rspec"));
        toolchain.programs.push("bundle");
        let version = project.read(".ruby-version");
        let version = regex!(r"\d[\d.]*")
            .find(&version)
            .map_or("ruby", |version| version.as_str());
        toolchain.workflow_steps.push(Step::action(
            "ruby/setup-ruby@v1",
            &[("ruby-version", version)],
        ));
        toolchain.suggest_test(project, "spec/coupon_spec.rb");
    }

    fn launched<'a>(&self, program: &str, args: &'a [String]) -> Option<&'a [String]> {
        let script = (program == "ruby")
            .then(|| args.iter().position(|arg| file_name(arg) == "rspec"))??;
        Some(&args[script..])
    }

    fn has_other_runner(&self, file: &TestFile) -> bool {
        !rspec::is_spec(file)
    }

    fn dependencies(&self, path: &str, text: &str) -> Vec<Dependency> {
        let named = regex!(
            r#"(?m)^\s*(?:gem|\w+\.add_\w*dependency)[ (]+["']([^"']+)(?:["'], *["']([^"']+))?"#
        );
        if file_name(path) == "Gemfile" || path.ends_with(".gemspec") {
            pairs(named, text)
        } else {
            Vec::new()
        }
    }

    fn locked(&self, path: &str, text: &str) -> Vec<Dependency> {
        if file_name(path) == "Gemfile.lock" {
            pairs(regex!(r"(?m)^    (\S+) \((.+)\)"), text)
        } else {
            Vec::new()
        }
    }

    fn test_settings(&self, path: &str, text: &str) -> Settings {
        let lines = text.lines().filter(|_| file_name(path) == ".rspec");
        let filters = lines.map(str::trim).filter(|line| self.narrows_tests(line));
        filters
            .map(|line| (line.to_owned(), String::new()))
            .collect()
    }

    fn narrows_tests(&self, setting: &str) -> bool {
        regex!(r"^(--(tag|pattern|exclude-pattern|example|dry-run|failure-exit-code)|-[tPe])\b")
            .is_match(setting)
    }

    fn missing_tool<'a>(&self, output: &'a str) -> Option<&'a str> {
        Some(
            regex!(r"(?m)^bundler: command not found: (\S+)")
                .captures(output)?
                .get(1)?
                .as_str(),
        )
    }
}
