//! The servers of a CI job, as the machine's own programs can stand in for them.

use super::job::{Container, Job};
use super::learn::Taken;
use crate::judge::languages::{Server, Toolchain};
use crate::sys::shell::quoted;

/// Also points the variables of `lines` at this machine, where they name a server by its container.
pub fn add<'l>(job: &Job, lines: impl Iterator<Item = &'l mut Taken>, toolchain: &mut Toolchain) {
    for container in &job.containers {
        match server(container, job.origin()) {
            Some(server)
                if toolchain
                    .services
                    .iter()
                    .any(|other| other.port == server.port) => {}
            Some(server) => toolchain.services.push(server),
            None => toolchain
                .left_out
                .push((container.image.clone(), "caf cannot start that server")),
        }
    }
    for (variable, value) in lines.flat_map(|taken| &mut taken.line.env) {
        for Container { name, .. } in &job.containers {
            let is_host = variable.ends_with("HOST") && value == name;
            *value = if is_host {
                "localhost".into()
            } else {
                with_own_host(value, name)
            };
        }
    }
}

fn with_own_host(address: &str, name: &str) -> String {
    let host = |found: &regex::Captures| {
        if found[2] == *name {
            format!("{}localhost", &found[1])
        } else {
            found[0].to_owned()
        }
    };
    regex!(r"(://(?:[^/@]*@)?)([\w-]+)")
        .replace(address, host)
        .into_owned()
}

fn server(container: &Container, origin: String) -> Option<Server> {
    let kind = regex!(r"(?:^|/)(postgres|redis)(?::|$)").captures(&container.image)?;
    if &kind[1] == "redis" {
        let port = container.port.unwrap_or(6379);
        return Some(Server {
            run: format!("redis-server --port {port} --dir $TMPDIR"),
            ready: format!("redis-cli -p {port} ping"),
            port,
            origin,
        });
    }
    let port = container.port.unwrap_or(5432);
    let name = |variable: &str| {
        container
            .env
            .get(variable)
            .filter(|name| regex!(r"^[\w-]+$").is_match(name))
    };
    let user = name("POSTGRES_USER").map_or("postgres", String::as_str);
    let database = name("POSTGRES_DB").map_or(user, String::as_str);
    let mut steps = vec![format!("initdb -U {user} -D $TMPDIR/data")];
    if database != "postgres" {
        let statement = quoted(&format!("CREATE DATABASE \"{database}\""));
        steps.push(format!(
            "echo {statement} | postgres --single -D $TMPDIR/data postgres"
        ));
    }
    steps.push(format!("postgres -D $TMPDIR/data -k $TMPDIR -p {port}"));
    Some(Server {
        run: steps.join(" && "),
        ready: format!("pg_isready -h 127.0.0.1 -p {port}"),
        port,
        origin,
    })
}
