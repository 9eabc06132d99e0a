//! A stateful GitHub on loopback. It records requests, injects faults, and fails the test on any call that it
//! does not know, which covers every way to merge, to enable auto-merge and to approve.

mod api;
pub mod ci;
pub mod git;
mod graphql;
mod people;
mod protection;

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};
use tiny_http::Server;

use super::http::respond;
pub use super::http::{Fault, Reply, Request};
use super::{Project, TITLE};
pub use api::Hub;
pub use people::*;
pub use protection::ReviewsNeeded;

pub const TOKEN: &str = "dummy-forge-token-0123456789";
/// The agent job's: every write and every push gets 403.
pub const READ_TOKEN: &str = "dummy-read-token-0123456789";
pub const REPOSITORY: &str = "acme/shop";

pub struct FakeGitHub {
    pub url: String,
    hub: Arc<Mutex<Hub>>,
    server: Arc<Server>,
    thread: Option<JoinHandle<()>>,
}

impl FakeGitHub {
    /// Serves `project`'s bare remote as `REPOSITORY`, with an open issue 42 by `AUTHOR`, at Enterprise Server's paths.
    pub fn start(project: &Project) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", server.server_addr());
        let mut hub = Hub::new(&url, git::Remote::of(project));
        hub.issues.insert(
            42,
            json!({
                "number": 42, "title": TITLE, "body": "Say hello to everyone.", "state": "open", "labels": [],
                "user": account(AUTHOR),
            }),
        );
        let hub = Arc::new(Mutex::new(hub));
        let (requests, shared) = (server.clone(), hub.clone());
        let thread = thread::spawn(move || {
            requests
                .incoming_requests()
                .for_each(|request| serve(&shared, request))
        });
        Self {
            url,
            hub,
            server,
            thread: Some(thread),
        }
    }

    pub fn api_url(&self) -> String {
        format!("{}/api/v3", self.url)
    }

    /// Points `project` at this forge, without a token.
    pub fn configure(&self, project: Project) -> Project {
        project.with_config(
            "forge",
            json!({"apiUrl": self.api_url(), "repository": REPOSITORY}),
        )
    }

    /// The forge's state, to read or to change as a person would. Do not hold it while caf runs.
    pub fn hub(&self) -> MutexGuard<'_, Hub> {
        self.hub.lock().unwrap()
    }

    /// Applies to the next request that `pattern`, such as `POST /pulls`, matches.
    pub fn inject(&self, pattern: &'static str, fault: Fault) {
        self.hub().faults.push((pattern, fault));
    }

    pub fn count(&self, pattern: &str) -> usize {
        self.hub()
            .requests
            .iter()
            .filter(|request| request.is(pattern))
            .count()
    }

    pub fn writes(&self) -> usize {
        self.hub()
            .requests
            .iter()
            .filter(|request| request.is_write())
            .count()
    }

    /// The one pull request.
    #[track_caller]
    pub fn pull(&self) -> Value {
        let pulls = self.hub().pulls.clone();
        assert_eq!(pulls.len(), 1, "{pulls:#?}");
        pulls[0].clone()
    }
}

impl Drop for FakeGitHub {
    fn drop(&mut self) {
        self.server.unblock();
        let served = self.thread.take().unwrap().join();
        if !thread::panicking() {
            served.expect("the fake GitHub could not read a request");
            let hub = self.hub();
            assert!(
                hub.forbidden.is_empty(),
                "caf made calls that it must never make: {:?}",
                hub.forbidden
            );
            assert!(hub.faults.is_empty(), "an injected fault was never met");
        }
    }
}

fn serve(hub: &Mutex<Hub>, mut incoming: tiny_http::Request) {
    let request = Request::read(&mut incoming);
    let mut hub = hub.lock().unwrap();
    hub.requests.push(request.clone());
    let fault = hub
        .faults
        .iter()
        .position(|(pattern, _)| request.is(pattern))
        .map(|index| hub.faults.remove(index).1);
    respond(incoming, fault, || hub.answer(&request));
}
