//! The single commands that a job's scripts come down to. What stands under a condition, in a loop or before `||` is unsure.

use std::collections::BTreeSet;
use std::path::Path;

use super::job::{Job, UNKNOWN};
use super::{just, make};
use crate::judge::languages::{Call, Folder, LANGUAGES, Task, Variables};
use crate::sys::files::paths::normalised;
use crate::sys::shell;

const DEEPEST_TASK: usize = 8;
const MOST_COMMANDS: usize = 2000;
const LONGEST_WORD: usize = 4000;

pub struct Command<'a> {
    pub call: Call<'a>,
    pub env: Variables,
    /// The file that has it, if that is not the job's own.
    pub file: Option<String>,
    /// It calls a recipe or a script that the repository has.
    pub is_the_projects: bool,
    pub is_unsure: bool,
}

/// A call of `make` or of a script is followed by the commands that it stands for.
pub fn commands<'a>(root: &Folder<'a>, job: &Job) -> Vec<Command<'a>> {
    let mut reader = Reader {
        root,
        lasting: Variables::new(),
        entered: BTreeSet::new(),
        found: Vec::new(),
    };
    for step in &job.steps {
        let mut step = step.clone();
        step.env = reader.lasting.clone().into_iter().chain(step.env).collect();
        reader.read(step, None, DEEPEST_TASK);
    }
    reader.found
}

struct Reader<'r, 'a> {
    root: &'r Folder<'a>,
    /// What a step has set for the later ones.
    lasting: Variables,
    /// Tasks may call each other in a circle.
    entered: BTreeSet<(String, Vec<String>)>,
    found: Vec<Command<'a>>,
}

impl<'a> Reader<'_, 'a> {
    /// `None` once there are too many commands.
    fn read(&mut self, mut task: Task, file: Option<&str>, depth: usize) -> Option<()> {
        let way = substituted(&std::mem::take(&mut task.dir), &Task::default());
        enter(&mut task, &way);
        let script = std::mem::take(&mut task.script);
        for (line, always_runs) in lines(&script) {
            let inner = line
                .strip_prefix('(')
                .and_then(|rest| rest.strip_suffix(')'));
            let (links, is_plain) = links(inner.unwrap_or(&line));
            let is_sure = always_runs && is_plain;
            let mut own_shell = (inner.is_some() || !is_sure).then(|| Task {
                is_unsure: task.is_unsure || !is_sure,
                ..task.clone()
            });
            for words in links {
                self.take(&words, own_shell.as_mut().unwrap_or(&mut task), file, depth)?;
            }
        }
        Some(())
    }

    fn take(
        &mut self,
        words: &[&str],
        shell: &mut Task,
        file: Option<&str>,
        depth: usize,
    ) -> Option<()> {
        let spelled = Vec::from_iter(words.iter().map(|word| substituted(word, shell)));
        let mut argv = shlex::split(&spelled.join(" ")).unwrap_or_default();
        let start = argv.iter().position(|word| {
            !shell::is_assignment(word)
                && !regex!(r"^(export|env|then|else|do|time)$").is_match(word)
        });
        let set = assignments(&argv[..start.unwrap_or(argv.len())]);
        argv.drain(..start.unwrap_or(argv.len()));
        match &Vec::from_iter(argv.iter().map(String::as_str))[..] {
            [] => shell.env.extend(set),
            // A script of the project's goes to its own folder, or to the root.
            ["cd", folder] if file.is_some() && folder.contains(UNKNOWN) => {}
            ["cd" | "pushd", folder] => enter(shell, folder),
            ["popd"] => shell.is_unsure = true,
            ["echo", _, ">>", "$GITHUB_ENV"] => self.lasting.extend(assignments(&argv[1..2])),

            _ => {
                let has_redirection = argv
                    .iter()
                    .any(|word| regex!(r"^[\d&]?[<>]+$").is_match(word));
                let patterns = spelled
                    .into_iter()
                    .filter(|word| regex!(r"^[\w./*-]*\*[\w./*-]*$").is_match(word));
                let command = Command {
                    call: Call {
                        folder: self.root.at(&shell.dir),
                        argv,
                        patterns: patterns.collect(),
                    },
                    env: shell.env.clone().into_iter().chain(set).collect(),
                    file: file.map(str::to_owned),
                    is_the_projects: false,
                    is_unsure: shell.is_unsure || has_redirection,
                };
                self.add(command, depth);
            }
        }
        (self.found.len() < MOST_COMMANDS).then_some(())
    }

    fn add(&mut self, mut command: Command<'a>, depth: usize) {
        let is_new = self
            .entered
            .insert((command.call.folder.path(""), command.call.argv.clone()));
        let inner = task_of(&command.call).filter(|_| is_new && depth > 0);
        let has_file = command
            .call
            .argv
            .iter()
            .take(2)
            .any(|word| command.call.folder.has(word.trim_start_matches("./")));
        let has_recipe = inner
            .as_ref()
            .is_some_and(|(file, task)| !task.script.is_empty() && !file.contains("tox"));
        command.is_the_projects = has_file || has_recipe;
        let env = command.env.clone();
        let is_unsure = command.is_unsure;
        self.found.push(command);
        if let Some((file, mut task)) = inner {
            task.env = env.into_iter().chain(task.env).collect();
            task.is_unsure = is_unsure;
            self.read(task, Some(&file), depth - 1);
        }
    }
}

/// With the file that says so.
fn task_of(call: &Call) -> Option<(String, Task)> {
    match &*call.argv[0] {
        "make" => make::task(call),
        "just" => just::task(call),
        "sh" | "bash" => of_shell_script(call, &call.argv[1..]),
        _ => of_shell_script(call, &call.argv)
            .or_else(|| LANGUAGES.iter().find_map(|language| language.task(call))),
    }
}

fn of_shell_script(call: &Call, argv: &[String]) -> Option<(String, Task)> {
    let (path, args) = argv.split_first()?;
    let path = path.trim_start_matches("./");
    let text = call.folder.has(path).then(|| call.folder.read(path))?;
    let is_shell = path.ends_with(".sh") || regex!(r"^#!.*\b(ba)?sh\b").is_match(&text);
    let script =
        regex!(r#""?\$\{?[@*]\}?"?"#).replace_all(&text, regex::NoExpand(&shell::join(args)));
    let task = Task {
        script: script.into_owned(),
        dir: call.folder.path(""),
        ..Task::default()
    };
    is_shell.then(|| (call.folder.path(path), task))
}

fn assignments(words: &[String]) -> Variables {
    let pairs = words.iter().filter_map(|word| word.split_once('='));
    pairs
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

fn enter(shell: &mut Task, way: &str) {
    let whole = normalised(&Path::new("/repository").join(&shell.dir).join(way));
    match whole
        .strip_prefix("/repository")
        .ok()
        .filter(|_| !way.contains(['$', '~']))
    {
        Some(inside) => shell.dir = inside.display().to_string(),
        None => shell.is_unsure = true,
    }
}

/// `word` with the values of the variables that the script's own files set.
pub fn substituted(word: &str, shell: &Task) -> String {
    let depth = shell.dir.split('/').filter(|part| !part.is_empty()).count();
    let value = |found: &regex::Captures| {
        let name = found
            .get(1)
            .or(found.get(3))
            .map_or("", |name| name.as_str());
        match (name, shell.env.get(name), found.get(2)) {
            ("GITHUB_WORKSPACE" | "CI_PROJECT_DIR", ..) if depth > 0 => vec![".."; depth].join("/"),
            ("GITHUB_WORKSPACE" | "CI_PROJECT_DIR" | "PWD", ..) => ".".into(),
            (_, Some(value), _) if value.len() < LONGEST_WORD => value.clone(),
            (_, None, Some(default)) => default.as_str().into(),
            ("PYTHONPATH", ..) => String::new(),
            _ => found[0].into(),
        }
    };
    if word.starts_with('\'') {
        return word.into();
    }
    regex!(r"\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)")
        .replace_all(word, value)
        .into_owned()
}

/// Each with whether it always runs.
fn lines(script: &str) -> Vec<(String, bool)> {
    let mut text = regex!(r"\\\r?\n|(&&)[ \t]*\r?\n")
        .replace_all(script, "$1 ")
        .replace("$(pwd)", "$PWD");
    for _ in 0..DEEPEST_TASK {
        text = regex!(r"\$\([^()]*\)")
            .replace_all(&text, regex::NoExpand(UNKNOWN))
            .into_owned();
    }
    let mut all = Vec::new();
    let mut open_blocks = 0usize;
    let mut lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#'));
    while let Some(line) = lines.next() {
        if let Some(end) = regex!(r#"[^<]<<-? *["']?(\w+)"#).captures(line) {
            lines.find(|line| *line == &end[1]);
            continue;
        }
        let opened =
            regex!(r"(^|[;&(] *|\b(do|then|else) +)(if|for|while|until|case) |(^| |\))\{( |$)")
                .find_iter(line)
                .count();
        all.push((line.to_owned(), open_blocks + opened == 0));
        let closed = regex!(r"(^|; *)(fi\b|done\b|esac\b|\})")
            .find_iter(line)
            .count();
        open_blocks = (open_blocks + opened).saturating_sub(closed);
    }
    all
}

/// The words of each command in a line, and whether each runs and must pass.
fn links(line: &str) -> (Vec<Vec<&str>>, bool) {
    let tokens = regex!(
        r#"\d?>&\d|&&|\|\||[\d&]?[<>]+|[;&|]|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\;&|<>])+"#
    );
    let mut all = Vec::from_iter(
        tokens
            .find_iter(line)
            .map(|token| token.as_str())
            .take_while(|word| !word.starts_with('#')),
    );
    all.retain(|word| !regex!(r"^\d?>&\d$").is_match(word));
    let end = all
        .windows(2)
        .position(|pair| matches!(pair, ["|", "tee"] | ["||", "exit"]));
    all.truncate(end.unwrap_or(all.len()));
    let is_plain = !all.iter().any(|word| matches!(*word, "|" | "||" | "&"));
    let commands = all.split(|word| matches!(*word, "&&" | ";" | "|" | "||" | "&"));
    (commands.map(<[&str]>::to_vec).collect(), is_plain)
}
