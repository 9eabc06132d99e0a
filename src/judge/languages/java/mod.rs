//! Java and Kotlin, with Maven or Gradle.

pub mod dialect;
mod runners;
mod tooling;

pub use self::tooling::Java;

use super::call::{Call, Line};
use super::folder::Folder;
use super::language::{Dependency, Facts, Language};
use super::settings::{Settings, pairs};
use super::toolchain::{Step, Toolchain};
use crate::sys::files::paths::file_name;

use self::tooling::MANIFESTS;

impl Language for Java {
    fn facts(&self) -> Facts {
        Facts {
            covers_nested: true,
            runners: &[&runners::Maven, &runners::Gradle],
            shimmed: &["mvn", "gradle"],
            allowed: &[
                "mvn test *",
                "./mvnw test *",
                "gradle test *",
                "./gradlew test *",
            ],
            programs: &[("mvn", "Maven"), ("gradle", "Gradle")],
            ..Facts::default()
        }
    }

    /// A plug-in's goal may do anything.
    fn adapt(&self, call: &Call, _earlier: &[Line]) -> Vec<Line> {
        let is_known = |word: &String| {
            regex!(r"^(-.*|([\w:-]*:)?(clean|compile|test|check|verify))$").is_match(word)
        };
        Vec::from_iter(
            self.facts()
                .line_for(call)
                .filter(|_| call.argv[1..].iter().all(is_known)),
        )
    }

    /// A version that stands in a property or a catalogue is not followed.
    fn dependencies(&self, path: &str, text: &str) -> Vec<Dependency> {
        let in_pom = regex!(
            r"<dependency>\s*<groupId>([^<]+</groupId>\s*<artifactId>[^<]+)</artifactId>(?:\s*<version>([^<]+))?"
        );
        let found = match file_name(path) {
            "pom.xml" => pairs(in_pom, text),
            "build.gradle" | "build.gradle.kts" => {
                pairs(regex!(r#"["']([\w.-]+:[\w.-]+):([^"':\s]+)["']"#), text)
            }
            _ => Vec::new(),
        };
        found
            .into_iter()
            .map(|(name, version)| {
                (
                    regex!(r"(?s)<.*>").replace(&name, ":").into_owned(),
                    version,
                )
            })
            .collect()
    }

    fn fetch_command(
        &self,
        manifest: &str,
        has_file: &dyn Fn(&str) -> bool,
    ) -> Option<&'static str> {
        Some(match manifest {
            "pom.xml" if has_file("mvnw") => "./mvnw --batch-mode --fail-never dependency:resolve",
            "pom.xml" => "mvn --batch-mode --fail-never dependency:resolve",
            _ if has_file("gradlew") => "./gradlew testClasses",
            _ => "gradle testClasses",
        })
    }

    /// Both fetch what they need, so there is no `install`.
    fn detect(&self, _root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
        let is_test = |path: &str| regex!(r"(^|/)src/test/.*\.(java|kt|groovy)$").is_match(path);
        if !project.files().any(is_test) {
            return;
        }
        let (program, output) = match (
            project.has("pom.xml"),
            project.has("mvnw"),
            project.has("gradlew"),
        ) {
            (true, true, _) => ("./mvnw", "target/"),
            (true, false, _) => ("mvn", "target/"),
            (false, _, true) => ("./gradlew", "build/"),
            (false, _, false) => ("gradle", "build/"),
        };
        toolchain
            .checks
            .push(project.command(&format!("{program} test")));
        toolchain.programs.push(program);
        toolchain.leaves(project, output);
        if !project.has("pom.xml") {
            toolchain.leaves(project, ".gradle/");
        }
        let inputs = [("distribution", "temurin"), ("java-version", "21")];
        toolchain
            .workflow_steps
            .push(Step::action("actions/setup-java@v5", &inputs));
        toolchain.suggest_test(project, "src/test/java/CouponTest.java");
    }

    /// Out of `adds`, `adds()`, `CartTest::adds` or `CartTest#adds`. A class's name stands for all its tests.
    fn test_titles(&self, name: &str) -> Vec<String> {
        let method = name.trim_end_matches("()").rsplit([':', '#', '.']).next();
        Vec::from_iter(
            method
                .filter(|method| !regex!(r"^[A-Z]\w*(Tests?|IT)$").is_match(method))
                .map(str::to_owned),
        )
    }

    fn test_settings(&self, path: &str, text: &str) -> Settings {
        let lines = text
            .lines()
            .filter(|_| MANIFESTS.contains(&file_name(path)))
            .map(str::trim);
        lines
            .filter(|line| self.narrows_tests(line))
            .map(|line| (line.to_owned(), String::new()))
            .collect()
    }

    fn narrows_tests(&self, setting: &str) -> bool {
        let narrows = regex!(
            r"(?x) ^<(skipTests|maven\.test\.skip|testFailureIgnore|maven\.test\.failure\.ignore)>true
            | ^<exclude>.*Test | ^<excludedGroups> | ^ignoreFailures\b.*true | ^exclude(TestsMatching|Tags)\b"
        );
        narrows.is_match(setting)
    }
}
