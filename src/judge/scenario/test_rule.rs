//! Fills in a rule of `tests`. Values go in after splitting, so they cannot add arguments or commands.

use std::path::Path;

use crate::sys::shell;

/// Stands for a fresh temp file in a link's arguments, until it runs. No value can hold a NUL.
pub const REPORT_SLOT: &str = "\0report\0";

pub fn fill(run: &str, path: &str, name: Option<&str>) -> Result<Vec<Vec<String>>, String> {
    let links = shell::split_chain(run)
        .map_err(|why| format!("the `tests` rule `{run}` cannot run: {why}"))?;
    let dir = Path::new(path)
        .parent()
        .and_then(Path::to_str)
        .filter(|dir| !dir.is_empty())
        .unwrap_or(".");
    let fill_word = |word: &String| {
        let word = if name.is_none() {
            word.replace("::{name}", "")
        } else {
            word.clone()
        };
        // A word with spaces may be a script, as in `sh -c "run {file}"`, where a value would be code.
        let in_script = word.contains(char::is_whitespace);
        let mut refused = None;
        let filled =
            regex!(r"\{(file|name|dir|junit)\}").replace_all(&word, |found: &regex::Captures| {
                let value = match &found[1] {
                    "file" => path,
                    "name" => name.unwrap_or_default(),
                    "dir" => dir,
                    _ => return REPORT_SLOT,
                };
                if in_script && !regex!(r"^[\w@+:./-]*$").is_match(value) {
                    refused = Some(format!(
                        "not allowed: `{value}` is not safe inside the quoted part of `{run}`"
                    ));
                }
                value
            });
        refused.map_or(Ok(filled.into_owned()), Err)
    };
    links
        .iter()
        .map(|argv| argv.iter().map(fill_word).collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_one_argument() {
        let cases: &[(&str, &str, Option<&str>, &[&str])] = &[
            (
                "t {file} -k {name}",
                "a b/c;d.py",
                Some("x && y"),
                &["t", "a b/c;d.py", "-k", "x && y"],
            ),
            ("t {file}::{name} {dir}", "c.py", None, &["t", "c.py", "."]),
            (
                "t {file} {name}",
                "{name}/{junit}",
                None,
                &["t", "{name}/{junit}", ""],
            ),
            (
                "sh -c 'cd {dir}; t'",
                "a/b.sh",
                None,
                &["sh", "-c", "cd a; t"],
            ),
        ];
        for (run, path, name, argv) in cases {
            assert_eq!(fill(run, path, *name).unwrap(), [*argv], "{run}");
        }
    }

    #[test]
    fn a_value_never_becomes_part_of_a_script() {
        for name in ["a; b", "$(b)", "a'b", "a b"] {
            assert!(
                fill("sh -c 't {file} {name}'", "a.sh", Some(name)).is_err(),
                "{name}"
            );
        }
    }
}
