//! Ruby, with Bundler, RSpec and minitest.

pub mod dialect;
mod minitest;
mod rspec;
mod tooling;

pub use self::tooling::Ruby;

use super::folder::Folder;
use super::language::{Dependency, Facts, Language};
use super::runner::Runner;
use super::settings::{Settings, pairs};
use super::test_file::TestFile;
use super::toolchain::{Step, Toolchain, automation};
use crate::sys::files::paths::file_name;

impl Language for Ruby {
    fn facts(&self) -> Facts {
        Facts {
            test_names: &["*_spec", "*_test", "test_*"],
            covers_nested: true,
            runners: &[&rspec::RSpec, &minitest::Minitest],
            tool_settings: &[".rspec", ".rubocop*"],
            launchers: &["bundle"],
            interpreters: &["ruby"],
            shimmed: &["bundle", "rspec", "ruby", "rake"],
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
        let has_minitest = project
            .files()
            .any(|path| regex!(r"^test/(.*/)?(test_[^/]*|[^/]*_test)\.rb$").is_match(path));
        let check = match () {
            () if gems.contains("rspec") => "bundle exec rspec",
            () if has_minitest && project.has("bin/rails") => "bin/rails test",
            () if has_minitest && project.has("Rakefile") => "bundle exec rake test",
            () => return,
        };
        toolchain.set("BUNDLE_PATH", "vendor/bundle");
        toolchain.leaves(project, "**/vendor/bundle/");
        toolchain.install.push(project.command("bundle install"));
        if gems.contains("rubocop") && automation(root).contains("rubocop") {
            toolchain
                .checks
                .push(project.command("bundle exec rubocop"));
        }
        toolchain.checks.push(project.command(check));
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
        let is_runner = |arg: &String| ["rspec", "rake", "rails"].contains(&file_name(arg));
        let script = (program == "ruby").then(|| args.iter().position(is_runner))??;
        Some(&args[script..])
    }

    fn has_other_runner(&self, file: &TestFile) -> bool {
        minitest::Minitest.invocation(file).is_none() && !rspec::is_spec(file)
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
