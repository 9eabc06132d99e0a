//! What a rewritten piece of code did, and its new form shows no sign of. Pure.

use std::collections::{HashMap, HashSet};

use crate::judge::change::{ChangedFile, hunks};
use crate::judge::languages::syntax::Faults;

/// They are a way to write a loop, a condition or a text, and come and go with any tidying.
const MEANS: &str = "if elif while for switch return not and or in function func fn match range len length size enumerate zip \
    append push extend add get keys values items entries map filter forEach iter collect format Sprintf join list dict";

pub fn added_words(file: &ChangedFile) -> Vec<&str> {
    let added = hunks(&file.before, &file.after)
        .into_iter()
        .map(|hunk| &file.after[hunk.after]);
    added.flat_map(words).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"\w+|[<>!=]=*")
        .find_iter(text)
        .map(|word| word.as_str())
}

/// Whether it has lost a call, a decorator, a named argument, a guard, or a word such as `await`.
/// `added` are the words of all that the change adds.
pub fn loses_step(
    file: &ChangedFile,
    added: &HashSet<&str>,
    renames: &HashMap<&str, &str>,
) -> bool {
    let steps = regex!(
        r"\b(raise|throw|await|except|catch|finally|defer|yield)\b|@(\w+)|(\w+)\(|[(,]\s*(\w+)=[^=>]"
    );
    let conditions = regex!(r"(?m)^[\s}]*(?:else |el)?if\b(.*)");
    let faults = Faults::of(&file.old_path, &file.before);
    let is_lost = |word: &str| !added.contains(word) && !renames.contains_key(word);
    hunks(&file.before, &file.after).into_iter().any(|hunk| {
        let old = &file.before[hunk.before.clone()];
        let counts = |found: &regex::Match| !faults.is_ignored(hunk.before.start + found.start());
        let lost = steps
            .captures_iter(old)
            .filter_map(|found| found.iter().skip(1).flatten().next())
            .filter(counts);
        let mut lost = lost
            .map(|found| found.as_str())
            .filter(|word| is_lost(word));
        let has_fewer_branches = conditions.find_iter(old).count()
            > conditions.find_iter(&file.after[hunk.after]).count();
        let guards = conditions
            .captures_iter(old)
            .filter_map(|found| found.get(1))
            .filter(counts);
        lost.any(|word| !MEANS.split(' ').any(|means| means == word))
            || (has_fewer_branches && guards.flat_map(|guard| words(guard.as_str())).any(is_lost))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_lost_if_no_new_line_has_a_sign_of_it() {
        for (before, after, expected) in [
            ("if not x:\n    return []\ny = x\n", "y = [*x]\n", true),
            (
                "@auth\ndef f(x): return x * 2\n",
                "def f(x): return 2 * x\n",
                true,
            ),
            ("y = sorted(x, key=k)\n", "y = sorted(x)\n", true),
            ("y = await g(x)\n", "y = g(x)\n", true),
            ("y = x.lower()\n", "y = x\n", true),
            (
                "y = []\nfor a in x:\n    y.append(g(a))\n",
                "y = [g(a) for a in x]\n",
                false,
            ),
            ("if a > b:\n    y = True\n", "y = a > b\n", false),
            ("if not a:\n    y = 1\n", "if a:\n    y = 2\n", false),
            ("log.info(g(x))\ny = 1\n", "y = 2\n", false),
        ] {
            let file = ChangedFile::new("a.py", "a.py", before, after);
            let added = HashSet::from_iter(added_words(&file));
            assert_eq!(
                loses_step(&file, &added, &HashMap::new()),
                expected,
                "{before}"
            );
        }
    }
}
