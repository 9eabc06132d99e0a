//! Where Maven and Gradle keep their files.

use std::path::Path;

use crate::sys::files::paths::with_entries;
use crate::sys::tools::{Tooling, Tools};

pub const MANIFESTS: &[&str] = &[
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
];

pub struct Java;

impl Tooling for Java {
    fn tools(&self) -> Tools {
        Tools {
            extensions: &["java", "kt"],
            manifests: MANIFESTS,
            derived: &[".gradle/"],
            dependency_files: &["*.gradle", "*.gradle.kts", "*.versions.toml"],
            default_places: &[
                ("GRADLE_USER_HOME", "~/.gradle"),
                ("MAVEN_USER_HOME", "~/.m2"),
            ],
            toolchains: &[
                "$JAVA_HOME",
                "$MAVEN_HOME",
                "$M2_HOME",
                "$GRADLE_HOME",
                "$ANDROID_HOME",
                "~/.jdks",
                "~/.jenv",
            ],
            settings: &[
                "~/.m2/settings.xml",
                "~/.m2/toolchains.xml",
                "$GRADLE_USER_HOME/gradle.properties",
            ],
            logins: &["~/.m2/settings-security.xml"],
            // Neither tool can be made to fetch all that a test run needs without running the tests.
            kept_at_home: &[
                ".m2/repository",
                ".m2/wrapper",
                ".gradle/caches",
                ".gradle/wrapper",
                ".gradle/jdks",
            ],
            ..Tools::default()
        }
    }

    /// The JVM heeds neither TMPDIR, HOME nor HTTPS_PROXY. A daemon of the person's would run the build outside the sandbox,
    /// and Gradle's cache would replay results.
    fn child_variables(
        &self,
        root: &Path,
        temp: &Path,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Vec<(&'static str, String)> {
        let mut projects = with_entries(root);
        if !projects.any(|project| MANIFESTS.iter().any(|name| project.join(name).exists())) {
            return Vec::new();
        }
        let home = variable("HOME")
            .map(|home| format!(" \"-Duser.home={home}\""))
            .unwrap_or_default();
        let mut places = format!("\"-Djava.io.tmpdir={}\"{home}", temp.display());
        if let Some(port) = variable("HTTPS_PROXY")
            .as_ref()
            .and_then(|proxy| proxy.strip_prefix("http://127.0.0.1:"))
        {
            for scheme in ["http", "https"] {
                places += &format!(" -D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}");
            }
        }
        let before = |name, ours: &str| {
            (
                name,
                format!("{ours} {}", variable(name).unwrap_or_default()),
            )
        };
        vec![
            before("JAVA_TOOL_OPTIONS", &places),
            before(
                "GRADLE_OPTS",
                "-Dorg.gradle.daemon=false -Dorg.gradle.caching=false",
            ),
        ]
    }
}
