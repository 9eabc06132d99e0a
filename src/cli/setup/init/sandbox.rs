//! What the tests need from outside the sandbox, as far as the project's files show it.

use std::collections::BTreeSet;
use std::path::Path;

use crate::sys::config::SandboxSettings;
use crate::sys::files::paths::file_name;
use crate::sys::files::paths::normalised;
use crate::sys::files::read_text;

/// `files` are those that git would track, and `ignored` those that it ignores.
pub fn needs(root: &Path, files: &[String], ignored: &[String]) -> SandboxSettings {
    let copy: Vec<_> = ignored
        .iter()
        .filter(|path| is_for_tests(path))
        .cloned()
        .collect();
    let mut ports = BTreeSet::new();
    let mut readable = BTreeSet::new();
    for path in files.iter().chain(&copy) {
        let file = root.join(path);
        if let Ok(target) = file.read_link() {
            readable.extend(outside(root, &file, &target));
        } else if is_for_tests(path) {
            ports.extend(ports_in_variables(&read_text(&file)));
        } else if regex!(r"^\.(github|gitea|forgejo)/workflows/|(^|/)(docker-)?compose[.-](test|ci)\.ya?ml$")
            .is_match(path)
        {
            ports.extend(ports_of_containers(&read_text(&file)));
        } else if regex!(r"^(pytest\.ini|tox\.ini|conftest\.py|tsconfig\.json|(jest|vitest|playwright)\.config\.\w+)$")
            .is_match(file_name(path))
        {
            let text = read_text(&file);
            let named = regex!(r"(\.\./)+[\w.-]+").find_iter(&text);
            readable.extend(named.filter_map(|target| outside(root, &file, target.as_str().as_ref())));
        }
    }
    let network = ports
        .iter()
        .map(|port| format!("localhost:{port}"))
        .collect();
    SandboxSettings {
        network,
        readable: readable.into_iter().collect(),
        copy,
        ..SandboxSettings::default()
    }
}

/// A plain `.env` is for development, and may name a real database.
fn is_for_tests(path: &str) -> bool {
    regex!(r"(?i)^(\.env\.test(ing)?(\.local)?|\.?test\.env)$").is_match(file_name(path))
}

/// As `sandbox.readable` would name it, if `target` leads from `file` to something outside the repository.
fn outside(root: &Path, file: &Path, target: &Path) -> Option<String> {
    let path = normalised(&file.with_file_name("").join(target));
    if path.starts_with(root) || root.starts_with(&path) || !path.exists() {
        return None;
    }
    let beside = path
        .strip_prefix(root.parent()?)
        .map(|rest| Path::new("..").join(rest));
    Some(beside.unwrap_or(path.clone()).display().to_string())
}

/// Those of the databases and the like that a file of variables names on this machine.
fn ports_in_variables(text: &str) -> Vec<u16> {
    let address =
        regex!(r"(?m)^[^#\n]*?\b(\w+)[\w+]*://(?:[^@/\s]*@)?(?:localhost|127\.0\.0\.1)(?::(\d+))?");
    let ports = address.captures_iter(text).filter_map(|found| {
        let usual = match &found[1] {
            // Most likely the application itself, which the tests start.
            "http" | "https" | "ws" => return None,
            "postgres" | "postgresql" => "5432",
            "mysql" => "3306",
            "redis" => "6379",
            "mongodb" => "27017",
            _ => "",
        };
        found
            .get(2)
            .map_or(usual, |port| port.as_str())
            .parse()
            .ok()
    });
    ports.collect()
}

/// Those that the `services` of a workflow's jobs, or of a Compose file, publish.
fn ports_of_containers(text: &str) -> Vec<u16> {
    let file: serde_json::Value =
        serde_yaml::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let jobs = file["jobs"]
        .as_object()
        .into_iter()
        .flat_map(|jobs| jobs.values())
        .chain([&file]);
    let services = jobs
        .filter_map(|job| job["services"].as_object())
        .flat_map(|services| services.values());
    let published = services
        .filter_map(|service| service["ports"].as_array())
        .flatten();
    published
        .filter_map(|pair| pair.as_str()?.rsplit(':').nth(1)?.parse().ok())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_that_the_tests_do_not_start_is_found_with_its_port() {
        let variables = "DB=postgresql+psycopg://a:b@localhost/shop\r\nCACHE='redis://127.0.0.1:6380'\nAPP=http://localhost:3000\n# OLD=mysql://localhost";
        assert_eq!(ports_in_variables(variables), [5432, 6380]);
        let workflow = "jobs:\n  test:\n    services:\n      db: {ports: ['5433:5432', '127.0.0.1:1025:25', 6379]}\n";
        assert_eq!(ports_of_containers(workflow), [5433, 1025]);
    }
}
