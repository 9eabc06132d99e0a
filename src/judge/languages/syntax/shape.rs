//! A file's syntax tree without what a formatter changes: spaces, the choice of quotes, spare brackets and separators.

use std::iter::successors;

use tree_sitter::Node;

use super::parse::faultless_tree;
use crate::judge::languages::dialects::grammars;

/// Equal for two texts that differ only in layout. `None` if no grammar can read it.
/// What starts at a place that `is_aside` is left out.
pub fn shape(path: &str, text: &str, is_aside: impl Fn(usize) -> bool) -> Option<String> {
    let tree = grammars(path).find_map(|grammar| faultless_tree(grammar, text))?;
    let mut shape = Vec::new();
    // With the kind of the node around it. `None` is the end of a node.
    let mut waiting = vec![Some((tree.root_node(), ""))];
    while let Some(next) = waiting.pop() {
        let Some((node, around)) = next else {
            shape.push("end of node");
            continue;
        };
        let words = &text[node.byte_range()];
        if node.child_count() == 0
            || node.kind().ends_with("_content")
            || node.kind() == "format_specifier"
        {
            let is_spare = is_aside(node.start_byte()) || is_spare(node, around, text);
            shape.extend((!is_spare).then(|| without_quotes(node, words)));
            continue;
        }
        let is_left_out = is_aside(node.start_byte()) && is_aside(node.end_byte() - 1);
        if node.kind() != "parenthesized_expression" && !is_left_out {
            shape.push(node.kind());
            waiting.push(None);
        }
        let mut done = node.start_byte();
        let children = Vec::from_iter(node.children(&mut node.walk()));
        // A grammar may keep a token to itself.
        for child in &children {
            shape.extend(
                text[done.min(child.start_byte())..child.start_byte()]
                    .split_whitespace()
                    .filter(|_| !is_aside(done)),
            );
            done = child.end_byte();
        }
        shape.extend(
            text[done..node.end_byte()]
                .split_whitespace()
                .filter(|_| !is_aside(done)),
        );
        waiting.extend(
            children
                .into_iter()
                .rev()
                .map(|child| Some((child, node.kind()))),
        );
    }
    Some(shape.join("\0"))
}

fn is_spare(token: Node, around: &str, text: &str) -> bool {
    let is_last = || {
        let mut rest = successors(token.next_sibling(), Node::next_sibling);
        rest.find(|next| !next.is_extra())
            .is_some_and(|next| [")", "]", "}"].contains(&next.kind()))
    };
    // Finding a sibling takes long in a long list.
    let is_near_end = || {
        text[token.end_byte()..]
            .trim_start()
            .starts_with([')', ']', '}', '#', '/'])
    };
    let follows_comma = || text[..token.start_byte()].trim_end().ends_with([',', '[']);
    match token.kind() {
        // A macro's words are not parsed, and `a[1,]` has a tuple in it.
        _ if ["token_tree", "subscript"].contains(&around) => false,
        "(" | ")" => around == "parenthesized_expression",
        "," => is_near_end() && is_last() && !follows_comma(),
        ";" => !around.starts_with("for_"),
        kind => kind == "line_continuation" || kind.trim().is_empty(),
    }
}

/// Where the quotes matter, the nodes between them differ.
fn without_quotes<'t>(token: Node, words: &'t str) -> &'t str {
    match token.kind() {
        "\"" | "'" | "string_start" | "string_end" => words.trim_end_matches(['"', '\'']),
        _ => words,
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::languages::syntax::is_same_program;

    #[test]
    fn what_a_formatter_does_is_no_change_and_all_else_is() {
        for (path, before, after, is_same) in [
            (
                "a.py",
                "f(a,b='c')\n",
                "f(\n    a,\n    b=\"c\",  # why\n)\n",
                true,
            ),
            ("a.py", "x = a + \\\n  b\n", "x = (\n    a + b\n)\n", true),
            ("a.py", "if a:\n  b\n", "if a:\n    b\n", true),
            ("a.py", "if a:\n  b\n  c\n", "if a:\n  b\nc\n", false),
            ("a.py", "x = (a + b) * c\n", "x = a + b * c\n", false),
            ("a.py", "x = (a,)\n", "x = (a)\n", false),
            ("a.py", "x = a[1,]\n", "x = a[1]\n", false),
            ("a.py", "x = 'a'\n", "x = b'a'\n", false),
            ("a.py", "x = '\\n \\n'\n", "x = '\\n\\n'\n", false),
            ("a.py", "x = f'{a:>3}'\n", "x = f'{a:>4}'\n", false),
            ("a.py", "x = f'{a: 3}'\n", "x = f'{a:3}'\n", false),
            (
                "a.js",
                "const a = {b:'c'}\nf(a)\n",
                "const a = {\n  b: \"c\",\n};\nf(a);\n",
                true,
            ),
            (
                "a.js",
                "function f() { return a }\n",
                "function f() { return\n a }\n",
                false,
            ),
            ("a.js", "x = [a,,]\n", "x = [a,]\n", false),
            ("a.js", "x = `a ${b}`\n", "x = `a  ${b}`\n", false),
            ("a.js", "if (a); b\n", "if (a) b\n", false),
            ("a.js", "x = /a b/\n", "x = /ab/\n", false),
            (
                "a.go",
                "package a\nvar b=[]int{1}\n",
                "package a\n\nvar b = []int{\n\t1,\n}\n",
                true,
            ),
            (
                "a.go",
                "//go:build a\n\npackage a\n",
                "//go:build b\n\npackage a\n",
                false,
            ),
            (
                "a.rs",
                "fn a()->u8{b(1)}\n",
                "fn a() -> u8 {\n    b(1)\n}\n",
                true,
            ),
            ("a.rs", "fn a() { b() }\n", "fn a() { b(); }\n", false),
            (
                "a.rs",
                "fn a() { m!((b,)) }\n",
                "fn a() { m!((b)) }\n",
                false,
            ),
            ("a.rb", "a = '#{b}'\n", "a = \"#{b}\"\n", false),
            ("a.rb", "a = 'b'\n", "a=\"b\"\n", true),
        ] {
            assert_eq!(is_same_program(path, before, after), is_same, "{after}");
        }
    }
}
