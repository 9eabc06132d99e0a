//! The bare repository behind the fake GitHub, also served over HTTP by git's own backend.

use std::path::PathBuf;

use assert_cmd::Command;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{READ_TOKEN, Reply, Request, TOKEN};
use crate::support::Project;

pub struct Remote {
    program: PathBuf,
    dir: PathBuf,
}

impl Remote {
    pub fn of(project: &Project) -> Self {
        Self {
            program: project.machine.path("bin/git"),
            dir: project.remote(),
        }
    }

    fn git(&self) -> Command {
        let mut git = Command::new(&self.program);
        git.env_clear().current_dir(&self.dir);
        git
    }

    pub fn has_branch(&self, branch: &str) -> bool {
        self.git()
            .args(["show-ref", "--verify", &format!("refs/heads/{branch}")])
            .ok()
            .is_ok()
    }

    pub fn tip(&self, branch: &str) -> String {
        String::from_utf8(
            self.git()
                .args(["rev-parse", branch])
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
        .trim()
        .to_owned()
    }

    /// `path` follows the repository's address. Every request needs a token, as in a private repository.
    pub fn serve(&self, path: &str, request: &Request) -> Reply {
        if request.header("Authorization").len() > 1 {
            return Reply::error(400, "Duplicate header: \"Authorization\"");
        }
        let login = request.header("Authorization").concat();
        let login = BASE64_STANDARD
            .decode(login.strip_prefix("Basic ").unwrap_or_default())
            .unwrap_or_default();
        match String::from_utf8_lossy(&login).split_once(':') {
            Some(("x-access-token", READ_TOKEN)) if request.url.ends_with("git-receive-pack") => {
                return Reply::error(403, "Write access to repository not granted.");
            }
            Some(("x-access-token", TOKEN | READ_TOKEN)) => {}
            // The login of a GitLab job's own clone.
            Some(("gitlab-ci-token", READ_TOKEN)) if !request.url.ends_with("git-receive-pack") => {
            }
            _ => {
                return Reply::error(401, "Authentication failed")
                    .with("WWW-Authenticate", "Basic realm=\"git\"");
            }
        }
        let variables = [
            ("GIT_PROJECT_ROOT", self.dir.to_str().unwrap()),
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("REMOTE_USER", "caf"),
            ("PATH_INFO", path),
            ("REQUEST_METHOD", &request.method),
            (
                "QUERY_STRING",
                request.url.split_once('?').unwrap_or_default().1,
            ),
            ("GIT_PROTOCOL", &request.header("Git-Protocol").concat()),
            ("CONTENT_TYPE", &request.header("Content-Type").concat()),
            (
                "HTTP_CONTENT_ENCODING",
                &request.header("Content-Encoding").concat(),
            ),
        ];
        let output = self
            .git()
            .arg("http-backend")
            .envs(variables)
            .write_stdin(request.body.clone())
            .unwrap()
            .stdout;
        let end = output
            .windows(4)
            .position(|bytes| bytes == b"\r\n\r\n")
            .unwrap();
        let headers = str::from_utf8(&output[..end])
            .unwrap()
            .lines()
            .filter_map(|line| line.split_once(": "));
        let reply = Reply {
            status: 200,
            headers: Vec::new(),
            body: output[end + 4..].to_vec(),
        };
        headers.fold(reply, |reply, (name, value)| reply.with(name, value))
    }
}
