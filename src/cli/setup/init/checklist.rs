//! Takes `checks` from the agent definitions in a repository of the Orchestrator server.

use crate::judge::languages::{Folder, Packages, Toolchain};
use crate::sys::shell;
use crate::tickets::spec::verify_checklist;

/// The team's own list replaces the checks that caf would guess.
pub fn adopt(root: &Folder, toolchain: &mut Toolchain) {
    let definitions = root
        .files()
        .filter(|path| regex!(r"(?i)^\.claude/agents/caf-[^/]*\.md$").is_match(path));
    let spans = definitions.flat_map(|path| verify_checklist(&root.read(path)));
    let packages = Packages::read(root);
    let (mut checks, mut left_out) = (Vec::<String>::new(), Vec::new());
    for line in spans.filter(|span| is_command(root, span)) {
        match packages.objection(&line, &packages.root) {
            Some(why) => left_out.push((line, why)),
            None if checks.iter().any(|check| meaning(check) == meaning(&line)) => {}
            None => checks.push(line),
        }
    }
    if !checks.is_empty() {
        toolchain.optional.retain(|line| !checks.contains(line));
        toolchain.paths.clear();
        toolchain.origins.extend(
            checks
                .iter()
                .map(|line| (line.clone(), ".claude/agents".into())),
        );
        (toolchain.checks, toolchain.left_out) = (checks, left_out);
    }
}

/// `pnpm lint` and `pnpm  run lint` are one check.
fn meaning(line: &str) -> Vec<&str> {
    line.split_whitespace()
        .filter(|word| *word != "run")
        .collect()
}

/// The items also put paths, keywords and script names in backticks.
fn is_command(root: &Folder, span: &str) -> bool {
    let placeholder = regex!(r"<[^<>]*>|(^|[^$])\{[^,]*\}|\b(TODO|TBD)\b|…|(^|\s)\.\.\.(\s|$)");
    let needs_arguments = regex!(
        r"(?x)^(npm|npx|pnpm|yarn|bunx?|node|deno|turbo|nx|cargo|go|golangci-lint|uv|poetry|python3?|ruff|mypy
        |make|just|sh|bash|composer|php|bundle|mvn|gradle|dotnet|flutter|dart|swift|mix)$"
    );
    let commands = shell::simple_commands(span);
    let first = commands
        .iter()
        .find(|argv| argv[0] != "cd")
        .map(Vec::as_slice)
        .unwrap_or_default();
    let start = first
        .iter()
        .position(|word| !shell::is_assignment(word))
        .unwrap_or(first.len());
    let [program, arguments @ ..] = &first[start..] else {
        return false;
    };
    let is_script = program
        .strip_prefix("./")
        .is_some_and(|path| root.read(path).starts_with("#!"));
    let is_tool =
        program == "pytest" || (needs_arguments.is_match(program) && !arguments.is_empty());
    (is_script || is_tool || regex!(r"^(\./)?(vendor|\.venv)/bin/").is_match(program))
        && !placeholder.is_match(span)
}
