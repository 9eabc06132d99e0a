//! The heads of the functions that a change adds or alters, with nothing of what they do. Pure.

use std::collections::HashMap;

use super::change::ChangedFile;
use super::languages::syntax::{Source, Statements};

/// Each file's under its path.
pub fn new_signatures(files: &[ChangedFile]) -> String {
    let mut listing = String::new();
    for file in files.iter().filter(|file| file.is_code()) {
        let old = signatures(&file.old_path, &file.before);
        let mut new = signatures(&file.path, &file.after);
        new.retain(|signature| !old.contains(signature));
        if !new.is_empty() {
            listing += &format!("{}\n", file.path);
            listing.extend(new.iter().map(|signature| format!("    {signature}\n")));
        }
    }
    listing
}

fn signatures(path: &str, text: &str) -> Vec<String> {
    let (Some(statements), Ok(source)) = (
        Statements::of(path, text, &HashMap::new()),
        Source::read(path, text),
    ) else {
        return Vec::new();
    };
    // A comment would pass its author's reading of the ticket on.
    let mut code = text.to_owned();
    for span in source.comments.iter().chain(&source.docstrings) {
        code.replace_range(span.clone(), &" ".repeat(span.len()));
    }
    let mut all = Vec::new();
    for function in &statements.functions {
        let start = function.span.start;
        let body = function
            .entry
            .map_or(function.span.end, |first| statements.all[first].span.start)
            .max(start);
        let line = code[..start].rfind('\n').map_or(0, |at| at + 1);
        // What stands before it on its line may name it, or be another function's body.
        let lead = code[line..start]
            .rsplit(['{', '}', ';'])
            .next()
            .unwrap_or_default();
        let owner = owner(&code[..line], indentation(&code[line..]));
        let head = format!(
            "{}{lead}{}",
            owner.unwrap_or_default(),
            before_body(&code[start..body])
        );
        all.push(Vec::from_iter(head.split_whitespace()).join(" "));
    }
    all
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The head of the class or the like in which a line of this `depth` lies.
fn owner(before: &str, depth: usize) -> Option<String> {
    let line = before
        .lines()
        .rfind(|line| line.contains(char::is_alphabetic) && indentation(line) < depth)?;
    let is_type = regex!(r"\b(class|impl|trait|module|struct|interface|enum)\b").is_match(line);
    is_type.then(|| format!("{} > ", before_body(line).trim_end_matches([':', ' '])))
}

fn before_body(text: &str) -> &str {
    let mut depth = 0;
    for (at, letter) in text.char_indices() {
        match letter {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            _ if depth == 0 && regex!(r"^(\{|=>|:[ \t\r]*\n)").is_match(&text[at..]) => {
                return &text[..at];
            }
            _ => {}
        }
    }
    text
}

#[test]
fn a_signature_has_no_word_of_a_body_a_comment_or_a_test() {
    for (path, text, expected) in [
        (
            "a.py",
            "class Tags:\n    @bulk\n    def remove(self, query: str = '') -> int:  # secret\n        \"\"\"secret\"\"\"\n        import secret\n        return secret()\n",
            "class Tags > @bulk def remove(self, query: str = '') -> int",
        ),
        (
            "a.ts",
            "/** secret */\nexport const remove = ({ query }: Search): number => secret(query);\n",
            "export const remove = ({ query }: Search): number",
        ),
        (
            "a.js",
            "app.delete('/tags', (request) => { secret(); });\n",
            "app.delete('/tags', (request)",
        ),
        (
            "a.go",
            "package a\nfunc (t *Tags) Remove(query string) int {\n\treturn secret()\n}\n",
            "func (t *Tags) Remove(query string) int",
        ),
        (
            "a.rs",
            "impl Tags {\n    pub fn remove(&self) -> u8 { secret() }\n}\n#[test]\nfn secret() {}\n",
            "impl Tags > pub fn remove(&self) -> u8",
        ),
        (
            "a.rb",
            "def remove(query)\n  # secret\n  secret\nend\n",
            "def remove(query)",
        ),
        (
            "A.java",
            "class A {\n  int remove(String query) { return secret(); }\n}\n",
            "class A > int remove(String query)",
        ),
    ] {
        assert_eq!(
            new_signatures(&[ChangedFile::new(path, path, "", text)]),
            format!("{path}\n    {expected}\n")
        );
        assert_eq!(
            new_signatures(&[ChangedFile::new(
                path,
                path,
                text,
                &text.replace("secret", "other")
            )]),
            ""
        );
    }
}
