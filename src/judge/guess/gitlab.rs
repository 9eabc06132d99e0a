//! The jobs that `.gitlab-ci.yml` runs for a change.

use serde_json::{Map, Value};

use super::job::{Container, Job, document, each, text};
use crate::judge::languages::{Folder, Task, Variables, fields};

const FILE: &str = ".gitlab-ci.yml";
/// Jobs may extend or refer to each other in a circle.
const DEEPEST: usize = 4;
const MOST_PARENTS: usize = 8;

pub fn jobs(root: &Folder) -> Vec<Job> {
    let file = document(&root.read(FILE));
    let mut jobs = Vec::new();
    for (name, own) in fields(&file).filter(|(name, _)| !name.starts_with('.')) {
        let mut job = Map::new();
        for key in ["image", "services", "before_script", "variables"] {
            job.insert(
                key.into(),
                file["default"].get(key).unwrap_or(&file[key]).clone(),
            );
        }
        inherit(&file, own, &mut job, DEEPEST);
        let job = Value::Object(job);
        if is_for_changes(&job) {
            jobs.push(Job {
                name: name.clone(),
                ..read_job(&file, &job)
            });
        }
    }
    jobs
}

fn inherit(file: &Value, own: &Value, job: &mut Map<String, Value>, depth: usize) {
    for parent in each(&own["extends"])
        .iter()
        .take(MOST_PARENTS)
        .filter(|_| depth > 0)
    {
        inherit(file, &file[text(parent)], job, depth - 1);
    }
    for (key, value) in fields(own) {
        match (job.get_mut(key), value) {
            (Some(Value::Object(earlier)), Value::Object(more)) => earlier.extend(more.clone()),
            _ => _ = job.insert(key.clone(), value.clone()),
        }
    }
}

fn is_for_changes(job: &Value) -> bool {
    let is_rare = |rule: &Value| {
        regex!(r#"^"(tags|schedules)"$|CI_COMMIT_TAG|schedule|"when":"(manual|never)""#)
            .is_match(&rule.to_string())
    };
    let rules = [each(&job["only"]), each(&job["rules"])].concat();
    !job["script"].is_null()
        && ["environment", "secrets", "id_tokens", "release"]
            .iter()
            .all(|key| job[key].is_null())
        && job["when"] != "manual"
        && job["allow_failure"] != true
        && !regex!(r"deploy|release|publish").is_match(&text(&job["stage"]))
        && (rules.is_empty() || !rules.iter().all(is_rare))
}

fn read_job(file: &Value, job: &Value) -> Job {
    let env = variables(&job["variables"]);
    let mut lines = Vec::new();
    for key in ["before_script", "script"] {
        add_lines(file, &job[key], true, &mut lines);
    }
    let image = name_of(&job["image"]);
    let version = regex!(r"(\w+):(\d[\d.]*)[^/]*$").captures(&image);
    Job {
        file: FILE.into(),
        containers: each(&job["services"])
            .iter()
            .map(|service| container(service, &env))
            .collect(),
        versions: Vec::from_iter(version.map(|found| (found[1].to_owned(), found[2].to_owned()))),
        is_for_every_change: !job["rules"].to_string().contains("\"changes\""),
        steps: vec![Task {
            script: lines.join("\n"),
            dir: String::new(),
            env,
            is_unsure: false,
        }],
        ..Job::default()
    }
}

fn add_lines(file: &Value, script: &Value, follows_references: bool, lines: &mut Vec<String>) {
    for entry in each(script) {
        match entry {
            Value::Array(_) => add_lines(file, entry, follows_references, lines),
            Value::Object(_) if follows_references => {
                let keys = each(&entry["!reference"]).iter();
                add_lines(
                    file,
                    keys.fold(file, |part, key| &part[text(key)]),
                    false,
                    lines,
                );
            }
            _ => lines.push(text(entry)),
        }
    }
}

fn name_of(image: &Value) -> String {
    text(image.get("name").unwrap_or(image))
}

fn variables(table: &Value) -> Variables {
    fields(table)
        .map(|(name, value)| (name.clone(), text(value.get("value").unwrap_or(value))))
        .collect()
}

/// It gets the job's variables too.
fn container(service: &Value, of_job: &Variables) -> Container {
    let image = name_of(service);
    let name = service["alias"].as_str().or(image.split(':').next());
    Container {
        name: name.unwrap_or_default().into(),
        port: None,
        env: of_job
            .clone()
            .into_iter()
            .chain(variables(&service["variables"]))
            .collect(),
        image,
    }
}
