//! The demo's repository, and the programs that run in it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::sys::error::{WithHint, hinted};
use crate::sys::process::{self, tool};

pub const KEY: &str = "SHOP-12";
pub const TICKET: &str = "ticket.md";

const TICKET_TEXT: &str = "\
Free shipping from 50 euros

Orders of 50 euros or more should ship free, and those from 25 for 3 euros. Tell customers so in the banner.
";

const SHIPPING: &str = "\
# Prints the shipping fee for an order's total, both in whole euros.
echo 5
";

pub struct Shop {
    root: PathBuf,
    caf: String,
    /// Stands in for the user's home, whose git settings must not change the story.
    home: TempDir,
}

impl Shop {
    pub fn create(dir: Option<&Path>) -> Result<Self> {
        let caf = std::env::current_exe()
            .context("could not find the caf program")?
            .display()
            .to_string();
        which::which("git")
            .context("the demo needs git")
            .hint("install git, and put it on PATH")?;
        let shop = Self {
            home: tempfile::tempdir()?,
            root: empty_folder(dir)?,
            caf,
        };
        for (name, text) in [
            ("caf.yaml", shop.configuration().as_str()),
            (TICKET, TICKET_TEXT),
            ("shipping.sh", SHIPPING),
            ("banner.txt", "Shipping is 5 euros.\n"),
        ] {
            fs::write(shop.root.join(name), text)
                .with_context(|| format!("could not write {name}"))?;
        }
        for arguments in [
            &["init", "--initial-branch=main"][..],
            &["config", "user.name", "caf demo"],
            &["config", "user.email", "demo@example.com"],
            &["add", "--all"],
            &["commit", "--message", "Charge a flat shipping fee"],
        ] {
            shop.execute("git", arguments, 0)?;
        }
        Ok(shop)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Runs this very program, which must exit with `code`, and gives its progress and its result.
    pub fn caf(&self, arguments: &[&str], code: i32) -> Result<String> {
        self.execute(&self.caf, arguments, code)
    }

    fn configuration(&self) -> String {
        // A JSON list is YAML too, whatever characters the path holds.
        let command = serde_json::json!([self.caf, "demo-agent"]);
        format!(
            r#"forge:
  kind: local
agents:
  runner: command
  command: {command}
  validator:
    mutants: improve
    allowedCommands: ["/bin/sh shipping.sh *"]
    tests:
      - {{match: "tests/*.sh", run: "/bin/sh {{file}}"}}
"#
        )
    }

    fn execute(&self, program: &str, arguments: &[&str], code: i32) -> Result<String> {
        let inherited = ["PATH", "TMPDIR"]
            .into_iter()
            .filter_map(|name| Some((name, process::variable(name)?)));
        let mut command = tool::command(program);
        command
            .args(arguments)
            .current_dir(&self.root)
            .env_clear()
            .envs(inherited);
        command
            .env("HOME", self.home.path())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let output = tool::output(&mut command, b"")?;
        let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        ensure!(
            output.status.code() == Some(code),
            "`{program} {}` in {} should have exited with {code} ({})\n{text}",
            arguments.join(" "),
            self.root.display(),
            output.status,
        );
        Ok(text)
    }
}

fn empty_folder(dir: Option<&Path>) -> Result<PathBuf> {
    let Some(dir) = dir else {
        return Ok(tempfile::Builder::new()
            .prefix("caf-demo-")
            .tempdir()?
            .keep());
    };
    let advice = "name a new or empty folder, or none";
    fs::create_dir_all(dir)
        .with_context(|| format!("could not create {}", dir.display()))
        .hint(advice)?;
    if fs::read_dir(dir)?.next().is_some() {
        return Err(hinted(format!("{} is not empty", dir.display()), advice));
    }
    Ok(std::path::absolute(dir)?)
}
