//! Finds the paths that a program says it was denied.

/// Some tools name the path a few lines before the cause.
const LINES_BEFORE: usize = 3;
const MOST_DENIALS: usize = 8;

/// For each complaint the nearest path, which is the last on its line: a script's own name comes first.
pub fn denied_paths(output: &str) -> Vec<&str> {
    let complaints = regex!("(ermission denied|EACCES).*").find_iter(output).take(MOST_DENIALS);
    let nearest = |end: usize| output[..end].lines().rev().take(1 + LINES_BEFORE).find_map(last_path);
    complaints.filter_map(|complaint| nearest(complaint.end())).collect()
}

fn last_path(line: &str) -> Option<&str> {
    let path = regex!(r#"['"`‘]((?:\.\.)?/[^'"`’]+)['"`’]|(?:^|[\s(])((?:\.\.)?/[^\s:,)]+)"#);
    let found = path.captures_iter(line).last()?;
    Some(found.get(1).or(found.get(2))?.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_denied_path_is_found_in_each_tools_wording() {
        for (output, expected) in [
            ("/bin/sh: 1: cannot create /srv/out: Permission denied", &["/srv/out"][..]),
            ("touch: cannot touch '../my file': Permission denied", &["../my file"]),
            ("PermissionError: [Errno 13] Permission denied: '/srv/out'", &["/srv/out"]),
            ("Error: EACCES: permission denied, mkdir '/srv/out'", &["/srv/out"]),
            ("open /srv/out: permission denied", &["/srv/out"]),
            ("error: failed to create `/srv/out`\n\nCaused by:\n  Permission denied (os error 13)", &["/srv/out"]),
            ("sh: 1: ./run.sh: Permission denied", &[]),
            ("cat: /srv/out: No such file or directory", &[]),
        ] {
            assert_eq!(denied_paths(output), expected, "{output}");
        }
    }
}
