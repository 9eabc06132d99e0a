//! The other names that a file of tests gives to assertions.

use std::collections::BTreeSet;

use super::test_code::TestCode;

/// As in `import { strictEqual as same }`, `const a = require('assert')` or `eq = self.assertEqual`.
pub fn aliases(code: &TestCode) -> BTreeSet<&str> {
    let of_assertions = regex!(r"(?i)assert|expect|should|chai\b");
    let of_references = regex!(r"(?i)assert|\b(expect|should|chai)\b");
    let mut names = BTreeSet::new();
    for binding in &code.source.bindings {
        let text = &code.text[binding.span.clone()];
        if text.len() > LONGEST_ALIAS || !of_assertions.is_match(text) {
            continue;
        }
        let words = code.words(&binding.span);
        let is_library = words
            .iter()
            .any(|word| word.contains('"') && of_assertions.is_match(word));
        let loads = binding.is_import || words.contains(&"require");
        let value = text
            .split_once('=')
            .map(|(_, value)| value)
            .filter(|value| !value.contains(['(', '"', '\'']));
        let is_reference =
            !binding.is_import && value.is_some_and(|value| of_references.is_match(value));
        if (loads && is_library) || is_reference {
            names.extend(code.names(binding));
        } else if loads {
            let renamed = words.windows(3).filter(|three| {
                ["as", ":"].contains(&three[1]) && of_assertions.is_match(three[0])
            });
            names.extend(renamed.map(|three| three[2]));
        }
    }
    names
}

/// Anything longer is a function or a table.
const LONGEST_ALIAS: usize = 2000;
