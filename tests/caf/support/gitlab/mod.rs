//! A stateful GitLab on loopback, with a project in nested groups. It fails the test on a quick action, and on any write
//! that it does not know, which covers every way to merge and to approve.

mod api;

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use tiny_http::Server;

use super::github::git::Remote;
use super::http::{Fault, Request, respond};
use super::*;
pub use api::Site;

pub const PROJECT: &str = "acme/web/shop";
pub const ISSUE: &str = "issues/1";
/// It has the issue's number.
pub const MERGE_REQUEST: &str = "merge_requests/1";
/// A person's name is their token too.
pub const DEVELOPER: &str = "developer";
pub const REPORTER: &str = "reporter";
pub const OUTSIDER: &str = "outsider";

pub struct FakeGitLab {
    pub url: String,
    site: Arc<Mutex<Site>>,
    server: Arc<Server>,
}

impl FakeGitLab {
    /// Serves `project`'s bare remote, with an open issue by `OUTSIDER`.
    pub fn start(project: &Project) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", server.server_addr());
        let site = Arc::new(Mutex::new(Site::new(&url, Remote::of(project))));
        let (requests, shared) = (server.clone(), site.clone());
        thread::spawn(move || {
            for mut incoming in requests.incoming_requests() {
                let (request, mut site) = (Request::read(&mut incoming), shared.lock().unwrap());
                let fault = site
                    .faults
                    .iter()
                    .position(|(pattern, _)| request.is(pattern));
                let fault = fault.map(|index| site.faults.remove(index).1);
                respond(incoming, fault, || site.answer(&request));
            }
        });
        Self { url, site, server }
    }

    /// Do not hold it while caf runs.
    pub fn site(&self) -> MutexGuard<'_, Site> {
        self.site.lock().unwrap()
    }

    pub fn inject(&self, pattern: &'static str, fault: Fault) {
        self.site().faults.push((pattern, fault));
    }

    pub fn project_url(&self) -> String {
        format!("{}/{PROJECT}", self.url)
    }

    /// The one merge request.
    #[track_caller]
    pub fn merge_request(&self) -> Value {
        let all = self.site().merge_requests.clone();
        assert_eq!(all.len(), 1, "{all:#?}");
        all[0].clone()
    }

    /// caf's notes.
    pub fn said(&self, on: &str) -> Vec<String> {
        let mut notes = self.site().notes.get(on).cloned().unwrap_or_default();
        notes.retain(|note| note["author"]["username"] == api::CAF);
        notes
            .iter()
            .map(|note| note["body"].as_str().unwrap().into())
            .collect()
    }
}

impl Drop for FakeGitLab {
    fn drop(&mut self) {
        self.server.unblock();
        if !thread::panicking() {
            let site = self.site();
            assert!(
                site.forbidden.is_empty(),
                "these must never be sent: {:?}",
                site.forbidden
            );
            assert!(site.faults.is_empty(), "an injected fault was never met");
        }
    }
}
