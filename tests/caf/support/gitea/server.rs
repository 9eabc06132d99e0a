//! A real Gitea on loopback, with a folder of its own.

use std::net::TcpListener;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use reqwest::blocking::{Client, RequestBuilder};
use reqwest::redirect;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Machine, Run};

pub const PASSWORD: &str = "dummy-password";
const ADMINISTRATOR: &str = "operator";
const NOBODY: u32 = 65534;

/// Pages hold two items, so that every list of a test has several.
const SETTINGS: &str = "
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$50
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[queue]
TYPE = channel
[webhook]
ALLOWED_HOST_LIST = loopback
[api]
MAX_RESPONSE_ITEMS = 2
DEFAULT_PAGING_NUM = 2
[server]
HTTP_ADDR = 127.0.0.1
DISABLE_SSH = true
OFFLINE_MODE = true
";

pub struct Gitea {
    pub url: String,
    pub client: Client,
    process: Child,
    folder: TempDir,
}

impl Gitea {
    /// With an account for each of `users`.
    pub fn start(users: &[&str]) -> Self {
        let folder = tempfile::Builder::new()
            .prefix("caf-gitea-")
            .tempdir()
            .unwrap();
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let url = format!("http://127.0.0.1:{port}");
        install(
            folder.path(),
            &format!("{SETTINGS}HTTP_PORT = {port}\nROOT_URL = {url}/\n"),
        );
        let account = format!(
            "--username {ADMINISTRATOR} --password {PASSWORD} --email {ADMINISTRATOR}@example.com"
        );
        for line in [
            "migrate",
            &format!("admin user create --admin --must-change-password=false {account}"),
        ] {
            Run::of(command(folder.path(), line), "").exits(0);
        }
        let log = fs::File::create(folder.path().join("web.log")).unwrap();
        let mut web = command(folder.path(), "web");
        let process = web
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();

        #[expect(deprecated, reason = "the provider that caf is built with")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(redirect::Policy::none());
        let mut gitea = Self {
            url,
            client: client.build().unwrap(),
            process,
            folder,
        };
        gitea.wait_until_up();
        for user in users {
            let email = format!("{user}@example.com");
            let account = json!({"username": user, "email": email, "password": PASSWORD, "must_change_password": false});
            gitea.call(ADMINISTRATOR, "POST admin/users", account);
        }
        gitea
    }

    fn wait_until_up(&mut self) {
        while self
            .client
            .get(format!("{}/api/healthz", self.url))
            .send()
            .is_err()
        {
            let log = || fs::read_to_string(self.folder.path().join("web.log")).unwrap();
            assert!(
                self.process.try_wait().unwrap().is_none(),
                "Gitea has ended:\n{}",
                log()
            );
            thread::sleep(Duration::from_millis(100));
        }
    }

    /// `request` is a method and a path below the API's root: `POST user/repos`.
    pub fn request(&self, user: &str, request: &str) -> RequestBuilder {
        let (method, path) = request.split_once(' ').unwrap();
        let url = format!("{}/api/v1/{path}", self.url);
        self.client
            .request(method.parse().unwrap(), url)
            .basic_auth(user, Some(PASSWORD))
    }

    /// A request that must succeed.
    #[track_caller]
    pub fn call(&self, user: &str, request: &str, body: Value) -> Value {
        let reply = self.request(user, request).json(&body).send().unwrap();
        let (status, text) = (reply.status(), reply.text().unwrap());
        assert!(
            status.is_success(),
            "{request} by {user} got {status}: {text}"
        );
        serde_json::from_str(&text).unwrap_or_default()
    }

    pub fn token(&self, user: &str, name: &str, scopes: &[&str]) -> String {
        let token = self.call(
            user,
            &format!("POST users/{user}/tokens"),
            json!({"name": name, "scopes": scopes}),
        );
        token["sha1"].as_str().unwrap().to_owned()
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Gitea refuses to run as root.
fn other_account() -> Option<u32> {
    rustix::process::geteuid().is_root().then_some(NOBODY)
}

/// The program is copied, because the tools may lie in a home that the other account cannot enter.
fn install(folder: &Path, settings: &str) {
    // A file that this process has open for writing cannot be run while another test's thread forks.
    let mut copy = Command::new("cp");
    copy.arg(Machine::tools().join("bin/gitea")).arg(folder);
    Run::of(copy, "").exits(0);
    fs::write(folder.join("app.ini"), settings).unwrap();
    for name in ["", "gitea", "app.ini"] {
        chown(folder.join(name), other_account(), other_account()).unwrap();
    }
}

fn command(folder: &Path, line: &str) -> Command {
    let git = which::which("git").unwrap();
    let mut command = Command::new(folder.join("gitea"));
    command
        .args(line.split(' '))
        .arg("--config")
        .arg(folder.join("app.ini"))
        .current_dir(folder);
    command
        .env_clear()
        .envs([("HOME", folder), ("GITEA_WORK_DIR", folder)]);
    command.env(
        "PATH",
        format!("{}:/usr/bin:/bin", git.parent().unwrap().display()),
    );
    if let Some(id) = other_account() {
        command.uid(id).gid(id);
    }
    command
}
