//! The script behind a call such as `npm test`, `npm run X` or `pnpm --filter web X`.

use std::borrow::Cow;
use std::path::Path;

use serde_json::Value;

use crate::judge::languages::language::Script;
use crate::sys::files::read_text;
use crate::sys::shell;

const WORKSPACE_OPTIONS: &[&str] = &["--filter", "-F", "--workspace", "-w"];
const FOLDER_OPTIONS: &[&str] = &["--prefix", "--dir", "-C", "--cwd"];

pub fn called_by(argv: &[String], dir: &Path) -> Option<Script> {
    let mut words = argv
        .iter()
        .map(String::as_str)
        .skip_while(|word| shell::is_assignment(word));
    let manager = words
        .next()
        .filter(|program| matches!(*program, "npm" | "pnpm" | "yarn" | "bun"))?;
    let (mut dir, mut in_workspace, mut optional) = (dir.to_owned(), false, false);
    let mut operands = Vec::new();
    while let Some(word) = words.next().filter(|word| *word != "--") {
        let (option, attached) = word
            .split_once('=')
            .map_or((word, None), |(option, value)| (option, Some(value)));
        let mut value = || attached.or_else(|| words.next());
        match option {
            // To pnpm this is the workspace's root, and takes no value.
            "-w" if manager == "pnpm" => in_workspace = true,
            _ if FOLDER_OPTIONS.contains(&option) => dir.extend(value()),
            _ if WORKSPACE_OPTIONS.contains(&option) || option == "workspace" => {
                in_workspace = value().is_some()
            }
            "-r" | "--recursive" | "--workspaces" | "-ws" => in_workspace = true,
            "--if-present" => optional = true,
            _ if word.starts_with('-') => {}
            _ => operands.push(word),
        }
    }
    // `yarn jest` may as well name a program.
    let (name, surely_a_script) = match operands.as_slice() {
        ["run" | "run-script", name, ..] => (*name, true),
        ["test", ..] if manager == "bun" => return None,
        ["test" | "t", ..] => ("test", true),
        ["exec", ..] | [] => return None,
        [name, ..] => (*name, false),
    };
    if in_workspace {
        // pnpm may pass over a package that lacks the script without a word.
        return Some(Script::InWorkspace {
            name: name.into(),
            optional: optional || manager == "pnpm",
        });
    }
    let dir = dir
        .ancestors()
        .find(|dir| dir.join("package.json").is_file())
        .unwrap_or(&dir);
    let manifest: Value =
        serde_json::from_str(&read_text(&dir.join("package.json"))).unwrap_or_default();
    match manifest["scripts"][name].as_str() {
        Some(line) => Some(Script::Line {
            name: name.into(),
            dir: dir.into(),
            line: line.into(),
        }),
        // yarn and Bun run an installed program as they do a script.
        None if matches!(manager, "yarn" | "bun")
            && dir
                .ancestors()
                .any(|dir| dir.join("node_modules/.bin").join(name).exists()) =>
        {
            None
        }
        None => {
            surely_a_script.then(|| Script::Missing(format!("package.json has no script `{name}`")))
        }
    }
}

/// `pnpm run lint` for `pnpm lint`. The long form cannot be taken for one of the package manager's own commands.
pub fn spelled_out(argv: &[String], dir: &Path) -> Option<Vec<String>> {
    let at = match argv {
        [manager, ..] if manager != "pnpm" && manager != "yarn" => return None,
        [_, option, _, _, ..] if option == "--filter" || option == "workspace" => 3,
        [_, option, _, ..] if option.starts_with("--filter=") => 2,
        _ => 1,
    };
    let is_script = match called_by(argv, dir)? {
        Script::Line { name, .. } => Some(&name) == argv.get(at),
        // Which packages are meant is for the package manager to say, so only the usual names are taken.
        Script::InWorkspace { name, .. } => {
            regex!(r"^(lint|build|check|type-?check|format)$|:").is_match(&name)
                && Some(&name) == argv.get(at)
        }
        Script::Missing(_) => false,
    };
    is_script.then(|| [&argv[..at], &["run".to_owned()], &argv[at..]].concat())
}

/// What the packages' scripts printed, out of the output of pnpm, turbo, Nx or Lerna. `None` if they ran none.
pub fn tasks_output(output: &str) -> Option<Cow<'_, str>> {
    let none_ran = regex!(
        r"(?mx) ^(No\ projects\ matched\ the\ filters | None\ of\ the\ (selected\ )?packages\ has\ a)
        | ^\ *(WARNING\ +)?No\ tasks\ were\ executed | ^\ *NX\ +No\ (tasks|projects)\ were\ run
        | ^lerna\ .*No\ packages\ found\ with\ the\ lifecycle\ script"
    );
    // They start each line with the package and the script.
    (!none_ran.is_match(output))
        .then(|| regex!(r"(?m)^[\w@./-]+[ :][\w:-]*test[\w:-]*:( |$)").replace_all(output, ""))
}
