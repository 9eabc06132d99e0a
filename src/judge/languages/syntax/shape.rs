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
    // With the node around it. `None` is the end of a node.
    let mut waiting = vec![Some((tree.root_node(), tree.root_node()))];
    while let Some(next) = waiting.pop() {
        let Some((node, around)) = next else {
            shape.push("end of node");
            continue;
        };
        let words = &text[node.byte_range()];
        if node.child_count() == 0
            || node.kind().ends_with("_content")
            || node.kind() == "interpolation"
        {
            let is_spare = is_aside(node.start_byte()) || is_spare(node, around, text);
            if !is_spare {
                shape.extend(Some(node.kind()).filter(|_| node.is_named()));
                shape.push(without_quotes(node, words));
            }
            continue;
        }
        let is_left_out = is_aside(node.start_byte()) && is_aside(node.end_byte() - 1);
        if !only_groups(node, words) && !is_left_out {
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
        waiting.extend(children.into_iter().rev().map(|child| Some((child, node))));
    }
    Some(shape.join("\0"))
}

/// Whether the tree says the same without this node and its brackets.
fn only_groups(node: Node, words: &str) -> bool {
    match node.kind() {
        // `(a?.b).c` throws where `a?.b.c` does not.
        "parenthesized_expression" => !words.contains("?."),
        "formal_parameters" | "required_parameter" => regex!(r"^\(?\s*\w+\s*\)?$").is_match(words),
        _ => false,
    }
}

fn is_spare(token: Node, around: Node, text: &str) -> bool {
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
        // A macro's words are not parsed, and in `a[1,]` and `(a,) = b` the comma makes a tuple.
        _ if ["token_tree", "subscript", "tuple_pattern"].contains(&around.kind()) => false,
        "(" | ")" => {
            around.kind() == "import_from_statement"
                || only_groups(around, &text[around.byte_range()])
        }
        "," => is_near_end() && is_last() && !follows_comma(),
        ";" => !around.kind().starts_with("for_"),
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
            ("a.py", "(a,) = b\n", "(a) = b\n", false),
            ("a.py", "f'{a=}'.x\n", "f'{a = }'.x\n", false),
            (
                "a.py",
                "from a import b, c\n",
                "from a import (\n    b,\n    c,\n)\n",
                true,
            ),
            (
                "a.py",
                "# /// script\n# dependencies = ['a']\n",
                "# /// script\n# dependencies = []\n",
                false,
            ),
            (
                "a.py",
                "@tool\ndef a():\n    'Use it.'\n",
                "@tool\ndef a():\n    'Never use it.'\n",
                false,
            ),
            ("a.js", "a?.b.c\n", "(a?.b).c\n", false),
            ("a.js", "f(x=>x)\n", "f((x) => x);\n", true),
            ("a.ts", "f(x=>x)\n", "f((x) => x);\n", true),
            (
                "a.js",
                "/** @jsxImportSource a */\n",
                "/** @jsxImportSource b */\n",
                false,
            ),
            (
                "a.go",
                "package a\n// int b = 1;\nimport \"C\"\n",
                "package a\n// int b = 2;\nimport \"C\"\n",
                false,
            ),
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
            (
                "a.json",
                "{\"a b\":[1,2]}",
                "{\n  \"a b\": [1, 2]\n}\n",
                true,
            ),
            ("a.json", "{\"a b\":1}", "{\"ab\":1}", false),
            ("a.json", "[12]", "[1 2]", false),
            ("a.rb", "a = 'b'\n", "a=\"b\"\n", true),
        ] {
            assert_eq!(is_same_program(path, before, after), is_same, "{after}");
        }
    }
}
