//! Java and Kotlin, with Maven or Gradle.

mod runners;

use std::path::Path;

use super::ecosystem::{Dependency, Ecosystem, Facts};
use super::folder::Folder;
use super::settings::{Settings, file_name, pairs};
use super::toolchain::{Step, Toolchain};

const MANIFESTS: &[&str] = &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

pub struct Java;

impl Ecosystem for Java {
    fn facts(&self) -> Facts {
        Facts {
            extensions: &["java", "kt"],
            manifests: MANIFESTS,
            covers_nested: true,
            runners: &[&runners::Maven, &runners::Gradle],
            allowed: &["mvn test *", "./mvnw test *", "gradle test *", "./gradlew test *"],
            derived: &[".gradle/"],
            dependency_files: &["*.gradle", "*.gradle.kts", "*.versions.toml"],
            // Not `settings.xml`, `gradle.properties` or `init.d`, which say what later builds run.
            caches: &[
                ("java", &["~/.m2/repository/", "~/.m2/wrapper/", "$GRADLE_USER_HOME/caches/"]),
                ("java", &["$GRADLE_USER_HOME/wrapper/", "$GRADLE_USER_HOME/native/", "$GRADLE_USER_HOME/daemon/"]),
                ("java", &["$GRADLE_USER_HOME/.tmp/", "$GRADLE_USER_HOME/workers/", "$GRADLE_USER_HOME/jdks/"]),
                ("java", &["$GRADLE_USER_HOME/notifications/"]),
            ],
            default_places: &[("GRADLE_USER_HOME", "~/.gradle")],
            ..Facts::default()
        }
    }

    /// A version that stands in a property or a catalogue is not followed.
    fn dependencies(&self, path: &str, text: &str) -> Vec<Dependency> {
        let in_pom = regex!(
            r"<dependency>\s*<groupId>([^<]+</groupId>\s*<artifactId>[^<]+)</artifactId>(?:\s*<version>([^<]+))?"
        );
        let found = match file_name(path) {
            "pom.xml" => pairs(in_pom, text),
            "build.gradle" | "build.gradle.kts" => pairs(regex!(r#"["']([\w.-]+:[\w.-]+):([^"':\s]+)["']"#), text),
            _ => Vec::new(),
        };
        found
            .into_iter()
            .map(|(name, version)| (regex!(r"(?s)<.*>").replace(&name, ":").into_owned(), version))
            .collect()
    }

    /// Both fetch what they need, so there is no `install`.
    fn detect(&self, _root: &Folder, project: &Folder, toolchain: &mut Toolchain) {
        let is_test = |path: &str| regex!(r"(^|/)src/test/.*\.(java|kt|groovy)$").is_match(path);
        if !project.files().any(is_test) {
            return;
        }
        let (program, output) = match (project.has("pom.xml"), project.has("mvnw"), project.has("gradlew")) {
            (true, true, _) => ("./mvnw", "target/"),
            (true, false, _) => ("mvn", "target/"),
            (false, _, true) => ("./gradlew", "build/"),
            (false, _, false) => ("gradle", "build/"),
        };
        toolchain.checks.push(project.command(&format!("{program} test")));
        toolchain.programs.push(program);
        toolchain.leaves(project, output);
        if !project.has("pom.xml") {
            toolchain.leaves(project, ".gradle/");
        }
        let inputs = [("distribution", "temurin"), ("java-version", "21")];
        toolchain.workflow_steps.push(Step::action("actions/setup-java@v5", &inputs));
        toolchain.suggest_test(project, "src/test/java/CouponTest.java");
    }

    fn test_settings(&self, path: &str, text: &str) -> Settings {
        let lines = text.lines().filter(|_| MANIFESTS.contains(&file_name(path))).map(str::trim);
        lines.filter(|line| self.narrows_tests(line)).map(|line| (line.to_owned(), String::new())).collect()
    }

    fn narrows_tests(&self, setting: &str) -> bool {
        let narrows = regex!(
            r"(?x) ^<(skipTests|maven\.test\.skip|testFailureIgnore|maven\.test\.failure\.ignore)>true
            | ^<exclude>.*Test | ^<excludedGroups> | ^ignoreFailures\b.*true | ^exclude(TestsMatching|Tags)\b"
        );
        narrows.is_match(setting)
    }

    /// The JVM heeds neither TMPDIR nor HOME. A daemon of the person's would run the build outside the sandbox,
    /// and Gradle's cache would replay results.
    fn child_variables(
        &self,
        root: &Path,
        temp: &Path,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Vec<(&'static str, String)> {
        let inner = root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut projects = [root.to_owned()].into_iter().chain(inner);
        if !projects.any(|project| MANIFESTS.iter().any(|name| project.join(name).exists())) {
            return Vec::new();
        }
        let home = variable("HOME").map(|home| format!(" \"-Duser.home={home}\"")).unwrap_or_default();
        let places = format!("\"-Djava.io.tmpdir={}\"{home}", temp.display());
        let before = |name, ours: &str| (name, format!("{ours} {}", variable(name).unwrap_or_default()));
        vec![
            before("JAVA_TOOL_OPTIONS", &places),
            before("GRADLE_OPTS", "-Dorg.gradle.daemon=false -Dorg.gradle.caching=false"),
        ]
    }
}
