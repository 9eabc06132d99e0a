//! The script behind a call such as `npm test`, `npm run X` or `pnpm --filter web X`.

use std::path::Path;

use serde_json::Value;

use crate::ecosystems::ecosystem::Script;
use crate::ecosystems::folder::read_text;
use crate::shell;

const WORKSPACE_OPTIONS: &[&str] = &["--filter", "-F", "--workspace", "-w"];
const FOLDER_OPTIONS: &[&str] = &["--prefix", "--dir", "-C", "--cwd"];

pub fn called_by(argv: &[String], dir: &Path) -> Option<Script> {
    let mut words = argv.iter().map(String::as_str).skip_while(|word| shell::is_assignment(word));
    let manager = words.next().filter(|program| matches!(*program, "npm" | "pnpm" | "yarn"))?;
    let (mut dir, mut in_workspace, mut optional) = (dir.to_owned(), false, false);
    let mut operands = Vec::new();
    while let Some(word) = words.next().filter(|word| *word != "--") {
        let (option, attached) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
        let mut value = || attached.or_else(|| words.next());
        match option {
            // To pnpm this is the workspace's root, and takes no value.
            "-w" if manager == "pnpm" => in_workspace = true,
            _ if FOLDER_OPTIONS.contains(&option) => dir.extend(value()),
            _ if WORKSPACE_OPTIONS.contains(&option) || option == "workspace" => in_workspace = value().is_some(),
            "-r" | "--recursive" | "--workspaces" | "-ws" => in_workspace = true,
            "--if-present" => optional = true,
            _ if word.starts_with('-') => {}
            _ => operands.push(word),
        }
    }
    // `yarn jest` may as well name a program.
    let (name, surely_a_script) = match operands.as_slice() {
        ["run" | "run-script", name, ..] => (*name, true),
        ["test" | "t", ..] => ("test", true),
        ["exec", ..] | [] => return None,
        [name, ..] => (*name, false),
    };
    if in_workspace {
        return Some(Script::InWorkspace { name: name.into(), optional, own_output });
    }
    let dir = dir.ancestors().find(|dir| dir.join("package.json").is_file()).unwrap_or(&dir);
    let manifest: Value = serde_json::from_str(&read_text(&dir.join("package.json"))).unwrap_or_default();
    match manifest["scripts"][name].as_str() {
        Some(line) => Some(Script::Line { name: name.into(), dir: dir.into(), line: line.into() }),
        None => surely_a_script.then(|| Script::Missing(format!("package.json has no script `{name}`"))),
    }
}

fn own_output(output: &str) -> Option<String> {
    let no_match = regex!(r"(?m)^(No projects matched the filters|None of the (selected )?packages has a)");
    // pnpm starts each line with the package and the script.
    (!no_match.is_match(output)).then(|| regex!(r"(?m)^\S+ \S*test\S*: ").replace_all(output, "").into())
}
