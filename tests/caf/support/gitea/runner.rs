//! Stands in for a runner of Gitea's Actions. It takes a job, runs nothing, and says how it ended.

use std::time::Duration;

use serde_json::{Value, json};

use super::{MAINTAINER, Repository};

impl Repository<'_> {
    /// Ends the oldest job that waits. Gitea takes JSON for its runners' protocol too.
    pub fn end_next_job(&self, result: &str, log: &str) {
        let ask = |method: &str, runner: &Value, body: Value| {
            let url = format!(
                "{}/api/actions/runner.v1.RunnerService/{method}",
                self.gitea.url
            );
            let mut request = self.gitea.client.post(url).json(&body);
            for name in ["uuid", "token"] {
                request = request.header(
                    format!("x-runner-{name}"),
                    runner[name].as_str().unwrap_or_default(),
                );
            }
            let reply = request.send().unwrap();
            assert!(reply.status().is_success(), "{method}: {:?}", reply.text());
            reply.json::<Value>().unwrap()
        };
        let token = self.call(
            MAINTAINER,
            "POST /actions/runners/registration-token",
            Value::Null,
        )["token"]
            .take();
        let runner = ask(
            "Register",
            &Value::Null,
            json!({"name": "runner", "token": token, "labels": ["here"]}),
        )["runner"]
            .take();
        let mut tasks = (0..600).map(|_| {
            std::thread::sleep(Duration::from_millis(100));
            ask("FetchTask", &runner, json!({}))["task"]["id"].take()
        });
        let task = tasks.find(|id| !id.is_null()).expect("a job that waits");
        let now = jiff::Timestamp::now();
        ask(
            "UpdateLog",
            &runner,
            json!({"taskId": task, "rows": [{"time": now, "content": log}], "noMore": true}),
        );
        ask(
            "UpdateTask",
            &runner,
            json!({"state": {"id": task, "result": result, "stoppedAt": now}}),
        );
    }
}
