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
            default_places: &[("GRADLE_USER_HOME", "~/.gradle"), ("MAVEN_USER_HOME", "~/.m2")],
            toolchains: &[
                "$JAVA_HOME",
                "$MAVEN_HOME",
                "$M2_HOME",
                "$GRADLE_HOME",
                "$ANDROID_HOME",
                "~/.jdks",
                "~/.jenv",
            ],
            settings: &["~/.m2/settings.xml", "~/.m2/toolchains.xml", "$GRADLE_USER_HOME/gradle.properties"],
            logins: &["~/.m2/settings-security.xml"],
            // Neither tool can be made to fetch all that a test run needs without running the tests.
            kept_at_home: &[".m2/repository", ".m2/wrapper", ".gradle/caches", ".gradle/wrapper", ".gradle/jdks"],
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

    fn fetch_command(&self, manifest: &str, has_file: &dyn Fn(&str) -> bool) -> Option<&'static str> {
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

    /// The JVM heeds neither TMPDIR, HOME nor HTTPS_PROXY. A daemon of the person's would run the build outside the sandbox,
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
        let mut places = format!("\"-Djava.io.tmpdir={}\"{home}", temp.display());
        if let Some(port) = variable("HTTPS_PROXY").as_ref().and_then(|proxy| proxy.strip_prefix("http://127.0.0.1:")) {
            for scheme in ["http", "https"] {
                places += &format!(" -D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}");
            }
        }
        let before = |name, ours: &str| (name, format!("{ours} {}", variable(name).unwrap_or_default()));
        vec![
            before("JAVA_TOOL_OPTIONS", &places),
            before("GRADLE_OPTS", "-Dorg.gradle.daemon=false -Dorg.gradle.caching=false"),
        ]
    }
}
