//! Fills in a prompt.
//!
//! `{{name}}` is replaced by its value. The lines between `{{if name}}` and `{{end}}` are kept if that value is
//! not empty, and those after `{{unless name}}` if it is. A value is never read as a template.

use std::collections::BTreeMap;

use crate::sys::text::longest_backticks;

pub fn render(template: &str, values: &BTreeMap<&str, String>) -> String {
    let value = |name: &str| {
        values
            .get(name)
            .unwrap_or_else(|| panic!("a prompt uses the unknown name `{name}`"))
    };
    let mut text = String::new();
    let mut conditions = Vec::new();
    for line in template.lines() {
        let directive = line
            .strip_prefix("{{")
            .and_then(|rest| rest.strip_suffix("}}"))
            .unwrap_or_default();
        match directive.split_once(' ') {
            Some(("if", name)) => conditions.push(!value(name).is_empty()),
            Some(("unless", name)) => conditions.push(value(name).is_empty()),
            _ if directive == "end" => drop(conditions.pop()),
            _ if conditions.contains(&false) => {}
            _ => {
                let mut rest = line;
                while let Some((before, after)) = rest.split_once("{{")
                    && let Some((name, after)) = after.split_once("}}")
                {
                    text.extend([before, value(name)]);
                    rest = after;
                }
                text.extend([rest, "\n"]);
            }
        }
    }
    text
}

/// `text` in a code block that nothing in it can close. Empty if there is no text.
pub fn fenced(text: &str) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    let fence = "`".repeat(longest_backticks(text).max(3) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_nest_and_values_stay_as_they_are() {
        let values = BTreeMap::from([
            ("full", "{{empty}}\n{{end}}".to_owned()),
            ("empty", String::new()),
        ]);
        let template = "{{if full}}\n<{{full}}>\n{{if empty}}\nno\n{{end}}\n{{end}}\n{{unless empty}}\nyes\n{{end}}\n";
        assert_eq!(render(template, &values), "<{{empty}}\n{{end}}>\nyes\n");
    }
}
