//! The examples under each command's `--help`.

use clap::{Command, CommandFactory};

use super::args::Cli;

const FIRST_STEPS: &str = "Examples:
  caf check               # do this branch's tests show anything?
  caf demo                # try it, with no account
  caf init && caf doctor  # set a repository up
  caf run --issue 42      # take a ticket to a pull request";

/// Each stands under the command that it calls.
const EXAMPLES: &str = r#"caf check
caf check feature --base develop --strict
caf check --pr 57 --format markdown
caf init
caf init --check
caf init --hook claude
caf init --github
caf init --spec SHOP-12
caf doctor
caf run --issue 42
caf run fix-login --title "Fix login" --body "It fails on a capital letter."
caf run SHOP-12 --ticket ticket.md --worktree
caf run SHOP-12 --until review
caf status SHOP-12
caf status --all
caf stats --since 30d
caf log SHOP-12 --step implement
caf approve SHOP-12
caf reject SHOP-12 -m "Leave the admin pages out."
caf answer SHOP-12 Q-1 "16 characters"
caf accept SHOP-12 AC-3 -m "I read the banner."
caf sync SHOP-12 --run
caf resume SHOP-12 --run
caf resume SHOP-12 -m "Name the limit in the message." --run
caf resume SHOP-12 --from-gate validate
caf plan --issue 42 --label spec-approval
caf gate SHOP-12 --dry-run
caf implement SHOP-12
caf validate SHOP-12 --dry-run
caf validate SHOP-12 --only AC-2
caf review SHOP-12
caf open-pr SHOP-12 --dry-run
caf open-pr --bundle "$RUNNER_TEMP/caf/work.bundle"
caf event --bundle "$RUNNER_TEMP/caf/work.bundle"
caf clean
caf demo
caf completions bash > ~/.local/share/bash-completion/completions/caf
caf completions zsh > ~/.zfunc/_caf
caf completions fish > ~/.config/fish/completions/caf.fish
caf schema > .caf/caf.schema.json"#;

/// The command line, with its examples.
pub fn command() -> Command {
    Cli::command()
        .after_help(FIRST_STEPS)
        .mut_subcommands(|command| {
            let own = EXAMPLES
                .lines()
                .filter(|example| example.split(' ').nth(1) == Some(command.get_name()));
            let help = own.fold("Examples:".to_owned(), |help, example| {
                format!("{help}\n  {example}")
            });
            command.after_help(help)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_it_accepts() {
        for example in EXAMPLES.lines() {
            let words = shlex::split(example.split(" > ").next().unwrap()).unwrap();
            command()
                .try_get_matches_from(words)
                .unwrap_or_else(|error| panic!("{example}: {error}"));
        }
        for visible in command()
            .get_subcommands()
            .filter(|command| !command.is_hide_set())
        {
            assert!(
                visible
                    .get_after_help()
                    .unwrap()
                    .to_string()
                    .contains("caf "),
                "{visible}"
            );
        }
    }
}
