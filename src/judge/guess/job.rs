//! A job of a CI system, with all that caf could work out filled in.

use crate::judge::languages::{Task, Variables};

/// Stands where only the CI system would know a value. No command that has it is taken.
pub const UNKNOWN: &str = "$UNKNOWN";

#[derive(Default)]
pub struct Job {
    pub file: String,
    pub name: String,
    pub steps: Vec<Task>,
    pub containers: Vec<Container>,
    /// A toolchain's name, such as `node`, and a version of it on which the job runs.
    pub versions: Vec<(String, String)>,
    /// It runs for every pull request, unlike one for a push or for some paths.
    pub is_for_every_change: bool,
}

/// A server that runs beside a job.
pub struct Container {
    /// The host name by which the job may reach it.
    pub name: String,
    pub image: String,
    pub port: Option<u16>,
    pub env: Variables,
}

impl Job {
    pub fn origin(&self) -> String {
        match self.is_by_hand() {
            true => self.file.clone(),
            false => format!("{}, job {}", self.file, self.name),
        }
    }

    /// It stands for a command that a person would type, such as `make test`.
    pub fn is_by_hand(&self) -> bool {
        self.name.is_empty()
    }

    /// Whether its name says that it needs more than a laptop has, or does something else than test the code.
    pub fn is_aside(&self) -> bool {
        let names = format!("{} {}", self.file, self.name).to_lowercase();
        let purpose = regex!(
            r"(?x) (^|[^a-z]) (e2e|end.to.end|integration|system|live|smoke|bench\w*|perf\w*|fuzz\w*|browser|visual|playwright
            |cypress|docker|nightly|mutation|canary|docs?|examples?|wheels?|minimum|min|lowest|oldest|downstream|windows|macos) ([^a-z]|$)"
        );
        purpose.is_match(&regex!(r"continuous.integration").replace(&names, ""))
    }
}

/// A YAML file as JSON, with its merge keys carried out. Null if it does not parse.
pub fn document(text: &str) -> serde_json::Value {
    let mut yaml: serde_yaml::Value = serde_yaml::from_str(text).unwrap_or_default();
    _ = yaml.apply_merge();
    serde_json::to_value(yaml).unwrap_or_default()
}

/// A scalar as CI systems spell it.
pub fn text(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::String(text) => text.clone(),
        serde_json::Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// The entries of a list, or else the value itself.
pub fn each(value: &serde_json::Value) -> &[serde_json::Value] {
    match value {
        serde_json::Value::Array(entries) => entries,
        serde_json::Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}
