//! The jobs that GitHub's or Gitea's workflows run for a change, on Linux.

use serde_json::Value;

use super::expression::Context;
use super::job::{Container, Job, document, each, text};
use crate::judge::languages::{Folder, Task, Variables, fields};

pub fn jobs(root: &Folder) -> Vec<Job> {
    let is_workflow = regex!(r"^\.(github|gitea|forgejo)/workflows/[^/]*\.ya?ml$");
    let mut jobs = Vec::new();
    for file in root.files().filter(|path| is_workflow.is_match(path)) {
        let workflow = document(&root.read(file));
        if !is_for_changes(&workflow["on"]) {
            continue;
        }
        for (name, job) in fields(&workflow["jobs"]) {
            jobs.extend(read_job(root, &workflow, job).map(|job| Job {
                file: file.into(),
                name: name.clone(),
                ..job
            }));
        }
    }
    jobs
}

fn has_event(events: &Value, name: &str) -> bool {
    events.get(name).is_some() || each(events).iter().any(|event| event == name)
}

fn is_for_changes(events: &Value) -> bool {
    let push = &events["push"];
    let is_for_tags = push.get("tags").is_some() && push.get("branches").is_none();
    has_event(events, "pull_request")
        || has_event(events, "workflow_call")
        || (has_event(events, "push") && !is_for_tags)
}

fn has_secret(part: &Value) -> bool {
    regex!(r"\$\{\{[^}]*\b(secrets[.\[]|github\.token)").is_match(&part.to_string())
}

fn is_other_system(text: &str) -> bool {
    regex!(r"(?i)windows|mac-?os|darwin|pypy|graal").is_match(text)
}

fn read_job(root: &Folder, workflow: &Value, job: &Value) -> Option<Job> {
    let events = &workflow["on"];
    let mut context = Context::default();
    add_inputs(&mut context, &events["workflow_call"]["inputs"]);
    add_matrix(&mut context, &job["strategy"]["matrix"]);
    let mut env = variables(&mut context, &workflow["env"]);
    env.extend(variables(&mut context, &job["env"]));
    if !is_required(&context, job)
        || is_other_system(&context.fill(&job["runs-on"].to_string()))
        || !job["environment"].is_null()
    {
        return None;
    }
    let folders = [job, workflow].map(|part| &part["defaults"]["run"]["working-directory"]);
    let folder = folders.into_iter().find_map(Value::as_str);
    let start = Task {
        dir: context.fill(folder.unwrap_or_default()),
        env,
        is_unsure: has_secret(&workflow["env"]) || has_secret(&job["env"]),
        ..Task::default()
    };
    let mut found = Job {
        containers: containers(&context, &job["services"]),
        is_for_every_change: has_event(events, "pull_request")
            && events["pull_request"].get("paths").is_none(),
        ..Job::default()
    };
    for step in each(&job["steps"])
        .iter()
        .filter(|step| is_taken(&context, step))
    {
        found.versions.extend(versions(&context, job, step));
        found.steps.extend(task(&context, &start, step));
        found
            .steps
            .extend(of_own_action(root, &context, &start, step));
    }
    Some(found)
}

/// For a job or a step.
fn is_required(context: &Context, part: &Value) -> bool {
    context.may_hold(&text(&part["if"]))
        && context.fill(&text(&part["continue-on-error"])) != "true"
}

fn is_taken(context: &Context, step: &Value) -> bool {
    let shell = step["shell"].as_str().unwrap_or("bash");
    is_required(context, step) && regex!(r"^(ba)?sh\b").is_match(shell)
}

fn task(context: &Context, start: &Task, step: &Value) -> Option<Task> {
    let mut context = context.clone();
    let mut env = start.env.clone();
    env.extend(variables(&mut context, &step["env"]));
    let dir = step["working-directory"].as_str();
    Some(Task {
        script: context.fill(step["run"].as_str()?),
        dir: dir.map_or(start.dir.clone(), |dir| context.fill(dir)),
        env,
        is_unsure: start.is_unsure || has_secret(step),
    })
}

/// The steps of a composite action that lies in the repository.
fn of_own_action(root: &Folder, context: &Context, start: &Task, step: &Value) -> Vec<Task> {
    let Some(folder) = step["uses"]
        .as_str()
        .and_then(|path| path.strip_prefix("./"))
    else {
        return Vec::new();
    };
    let action = document(
        &root
            .at(folder)
            .read_all(|path| matches!(path, "action.yml" | "action.yaml")),
    );
    let mut inner = context.clone();
    add_inputs(&mut inner, &action["inputs"]);
    for (name, value) in fields(&step["with"]) {
        inner
            .0
            .insert(format!("inputs.{name}"), Some(context.fill(&text(value))));
    }
    let start = Task {
        env: start.env.clone(),
        is_unsure: start.is_unsure || has_secret(step),
        ..Task::default()
    };
    let steps = each(&action["runs"]["steps"]).iter();
    steps
        .filter(|step| is_taken(&inner, step))
        .filter_map(|step| task(&inner, &start, step))
        .collect()
}

fn add_inputs(context: &mut Context, inputs: &Value) {
    for (name, input) in fields(inputs) {
        context
            .0
            .insert(format!("inputs.{name}"), input.get("default").map(text));
    }
}

/// Takes one entry, for Linux. What divides the work among the entries, such as a shard, stays unknown.
fn add_matrix(context: &mut Context, matrix: &Value) {
    let is_platform = regex!(
        r"(?i)os$|platform|runner|version|^(py|node|go$|rust|ruby|php|java|toolchain|compiler)"
    );
    let is_ours = |value: &&Value| !is_other_system(&value.to_string());
    let mut entry = serde_json::Map::new();
    for (key, values) in fields(matrix).filter(|(key, _)| !key.ends_with("clude")) {
        let values = each(values);
        let chosen = values.iter().find(is_ours).or(values.first());
        match chosen.filter(|_| values.len() == 1 || is_platform.is_match(key)) {
            Some(value) => _ = entry.insert(key.clone(), value.clone()),
            None => _ = context.0.insert(format!("matrix.{key}"), None),
        }
    }
    let extends_entry = |more: &&Value| {
        fields(more).all(|(key, value)| entry.get(key).is_none_or(|own| own == value))
    };
    let more = each(&matrix["include"])
        .iter()
        .filter(is_ours)
        .filter(extends_entry);
    let more = Vec::from_iter(more.flat_map(fields));
    for (key, value) in &more {
        if is_platform.is_match(key) || more.iter().all(|(other, its)| other != key || its == value)
        {
            entry.entry(*key).or_insert((*value).clone());
        } else {
            context.0.insert(format!("matrix.{key}"), None);
        }
    }
    for (key, value) in entry {
        for (inner, value) in fields(&value) {
            context
                .0
                .insert(format!("matrix.{key}.{inner}"), Some(text(value)));
        }
        context
            .0
            .insert(format!("matrix.{key}"), Some(text(&value)));
    }
}

/// Also adds them to `context`.
fn variables(context: &mut Context, env: &Value) -> Variables {
    let all = Variables::from_iter(
        fields(env).map(|(name, value)| (name.clone(), context.fill(&text(value)))),
    );
    context.0.extend(
        all.iter()
            .map(|(name, value)| (format!("env.{name}"), Some(value.clone()))),
    );
    all
}

/// Those that a set-up action installs, in all entries of the matrix.
fn versions(context: &Context, job: &Value, step: &Value) -> Vec<(String, String)> {
    let matrix = &job["strategy"]["matrix"];
    let mut all = Vec::new();
    for (input, value) in fields(&step["with"]) {
        let Some(toolchain) = input.strip_suffix("-version") else {
            continue;
        };
        let value = text(value);
        let values = match regex!(r"matrix\.([\w-]+)").captures(&value) {
            Some(key) => {
                let more = each(&matrix["include"])
                    .iter()
                    .filter_map(|entry| entry.get(&key[1]));
                each(&matrix[&key[1]])
                    .iter()
                    .chain(more)
                    .map(text)
                    .collect()
            }
            None => vec![context.fill(&value)],
        };
        all.extend(
            values
                .into_iter()
                .map(|version| (toolchain.to_owned(), version)),
        );
    }
    all
}

fn containers(context: &Context, services: &Value) -> Vec<Container> {
    let mut all = Vec::new();
    for (name, service) in fields(services) {
        let ports = each(&service["ports"])
            .first()
            .map(text)
            .unwrap_or_default();
        all.push(Container {
            name: name.clone(),
            image: context.fill(&text(&service["image"])),
            port: ports.rsplit(':').nth(1).and_then(|port| port.parse().ok()),
            env: variables(&mut context.clone(), &service["env"]),
        });
    }
    all
}
