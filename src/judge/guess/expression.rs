//! The expressions of GitHub's workflows, as they come out for a pull request on Linux.

use std::collections::BTreeMap;
use std::iter::Peekable;

use super::job::UNKNOWN;

const LONGEST: usize = 500;

/// By name, such as `matrix.os`. `None` where only GitHub knows the value.
#[derive(Clone)]
pub struct Context(pub BTreeMap<String, Option<String>>);

impl Default for Context {
    fn default() -> Self {
        let known = [
            ("github.event_name", "pull_request"),
            ("github.ref", "refs/pull/1/merge"),
            ("github.ref_type", "branch"),
            ("github.workspace", "$GITHUB_WORKSPACE"),
            ("runner.os", "Linux"),
            ("true", "true"),
            ("false", "false"),
            ("null", ""),
        ];
        Self(
            known
                .map(|(name, value)| (name.into(), Some(value.into())))
                .into(),
        )
    }
}

impl Context {
    /// `text` with the value of each `${{ … }}`.
    pub fn fill(&self, text: &str) -> String {
        regex!(r"(?s)\$\{\{(.*?)\}\}")
            .replace_all(text, |found: &regex::Captures| {
                self.value(&found[1]).unwrap_or(UNKNOWN.into())
            })
            .into_owned()
    }

    /// For an `if`. One that caf cannot work out may well hold.
    pub fn may_hold(&self, condition: &str) -> bool {
        let bare = condition
            .trim()
            .trim_start_matches("${{")
            .trim_end_matches("}}");
        bare.is_empty() || self.value(bare).is_none_or(|value| is_true(&value))
    }

    fn value(&self, expression: &str) -> Option<String> {
        if expression.len() > LONGEST {
            return None;
        }
        let tokens = regex!(r"'(?:[^']|'')*'|[\w.*-]+|[=!<>]=|&&|\|\||\S").find_iter(expression);
        let mut parser = Parser {
            context: self,
            tokens: tokens.map(|token| token.as_str()).peekable(),
        };
        let value = parser.either();
        value.filter(|_| parser.tokens.next().is_none())
    }
}

fn is_true(value: &str) -> bool {
    !matches!(value, "" | "false" | "0")
}

struct Parser<'a, Tokens: Iterator> {
    context: &'a Context,
    tokens: Peekable<Tokens>,
}

impl<'t, Tokens: Iterator<Item = &'t str>> Parser<'_, Tokens> {
    fn either(&mut self) -> Option<String> {
        let mut left = self.both();
        while self.takes("||") {
            let right = self.both();
            left = left.and_then(|left| if is_true(&left) { Some(left) } else { right });
        }
        left
    }

    fn both(&mut self) -> Option<String> {
        let mut left = self.comparison();
        while self.takes("&&") {
            let right = self.comparison();
            left = match left {
                Some(left) if !is_true(&left) => Some(left),
                Some(_) => right,
                None => right.filter(|right| !is_true(right)),
            };
        }
        left
    }

    fn comparison(&mut self) -> Option<String> {
        let left = self.operand();
        let Some(sign) = self.tokens.next_if(|sign| matches!(*sign, "==" | "!=")) else {
            return left;
        };
        let right = self.operand();
        Some((left?.eq_ignore_ascii_case(&right?) == (sign == "==")).to_string())
    }

    fn operand(&mut self) -> Option<String> {
        match self.tokens.next()? {
            "!" => Some((!is_true(&self.operand()?)).to_string()),
            "(" => {
                let inner = self.either();
                self.takes(")");
                inner
            }
            name if self.takes("(") => self.call(name),
            text if text.starts_with('\'') => Some(text.trim_matches('\'').replace("''", "'")),
            number if number.starts_with(|first: char| first.is_ascii_digit()) => {
                Some(number.into())
            }
            name => {
                let is_unset = name.starts_with("matrix.") || name.starts_with("inputs.");
                let known = self.context.0.get(name).cloned();
                known.unwrap_or_else(|| is_unset.then(String::new))
            }
        }
    }

    fn call(&mut self, name: &str) -> Option<String> {
        let mut arguments = Vec::new();
        while !self.takes(")") && self.tokens.peek().is_some() {
            arguments.push(self.either());
            self.takes(",");
        }
        let arguments = Option::<Vec<_>>::from_iter(arguments)?;
        let holds = match (name, &arguments[..]) {
            ("success" | "always", []) => true,
            ("failure" | "cancelled", []) => false,
            ("contains", [whole, part]) => whole.to_lowercase().contains(&part.to_lowercase()),
            ("startsWith", [whole, part]) => whole.to_lowercase().starts_with(&part.to_lowercase()),
            _ => return None,
        };
        Some(holds.to_string())
    }

    fn takes(&mut self, token: &str) -> bool {
        self.tokens.next_if(|next| *next == token).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_only_github_knows_stays_unknown() {
        let mut context = Context::default();
        context
            .0
            .insert("matrix.os".into(), Some("ubuntu-latest".into()));
        for (expression, expected) in [
            ("matrix.os", "ubuntu-latest"),
            ("matrix.os == 'Ubuntu-latest' && !matrix.extra", "true"),
            ("matrix.extra || 'it''s'", "it's"),
            (
                "!(startsWith(github.ref, 'refs/tags') || failure())",
                "true",
            ),
            ("steps.a.outputs.b && runner.os != 'Linux'", "false"),
            ("steps.a.outputs.b || 'x'", UNKNOWN),
            ("hashFiles('a', 'b')", UNKNOWN),
            ("secrets.KEY", UNKNOWN),
            ("matrix.os < 3", UNKNOWN),
            ("f((", UNKNOWN),
            (&"(".repeat(100_000), UNKNOWN),
        ] {
            assert_eq!(context.fill(&format!("${{{{ {expression} }}}}")), expected);
        }
    }
}
