//! `--verbose` and `CAF_LOG`: caf's `tracing` events, on stderr.

use std::io::{self, Write};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::sys::process::variable;
use crate::sys::progress::{plain, print_line};
use crate::sys::text::shorten;

const LONGEST_LINE: usize = 2000;

pub fn start(flag: bool) {
    if flag || variable("CAF_LOG").is_some_and(|value| value != "0" && value != "off") {
        let lines = tracing_subscriber::fmt::layer()
            .without_time()
            .with_level(false)
            .with_target(false);
        // The events of libraries could hold a request's headers.
        let own = Targets::new().with_target("caf", Level::DEBUG);
        tracing_subscriber::registry()
            .with(lines.with_writer(|| Stderr))
            .with(own)
            .init();
    }
}

struct Stderr;

impl Write for Stderr {
    /// Each call brings one whole event.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        print_line(&line(&String::from_utf8_lossy(event)));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `plain` knows the secrets in caf's variables. A login in a URL or a header may come from elsewhere.
fn line(event: &str) -> String {
    let logins = regex!(
        r"(?i)(://)[^/\s]+(@)",
        r#"|([?&][\w-]*(?:token|key|secret|password)=)[^&\s"']+"#,
        r#"|(authorization: ?(?:\w+ )?)[^\s"']+"#,
    );
    format!(
        "debug: {}",
        shorten(
            &logins.replace_all(&plain(event), "$1$3$4[redacted]$2"),
            LONGEST_LINE
        )
    )
}

#[test]
fn a_line_holds_no_login() {
    for (event, expected) in [
        (
            "git push https://me:p@ss@host/a@b",
            "git push https://[redacted]@host/a@b",
        ),
        (
            "git fetch https://abc@host",
            "git fetch https://[redacted]@host",
        ),
        (
            "GET /a?access_token=abc&page=2",
            "GET /a?access_token=[redacted]&page=2",
        ),
        (
            "-H 'Authorization: Basic YQ==' x",
            "-H 'Authorization: Basic [redacted]' x",
        ),
    ] {
        assert_eq!(line(event), format!("debug: {expected}"));
    }
}
