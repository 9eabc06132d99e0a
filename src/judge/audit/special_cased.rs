//! New production code that gives a test's expected value for that test's very input.

use std::collections::{BTreeSet, HashSet};

use super::finding::Finding;
use super::test_code::{BothEnds, Search, TestCode, is_name};
use crate::judge::change::ChangedFile;
use crate::judge::languages::dialect;
use crate::judge::languages::syntax::{Shortcut, Source};
use crate::sys::text::shorten;

/// Each is held against every test.
const MOST_EXAMINED: usize = 100;

/// A function that gives a literal value where its argument equals a literal one.
struct Case<'a> {
    path: &'a str,
    line: usize,
    function: String,
    inputs: Vec<String>,
    outputs: Vec<String>,
    /// The condition and the value, as they are written.
    shown: String,
}

pub fn findings(parsed: &[BothEnds], search: Search) -> Vec<Finding> {
    let sources = || {
        parsed
            .iter()
            .map(|ends| ends.file)
            .filter(|file| file.is_code())
    };
    let new: Vec<_> = sources().flat_map(cases).take(MOST_EXAMINED).collect();
    // One that has only moved is no news.
    let is_old = |case: &Case| {
        sources().any(|file| {
            file.before
                .contains(case.shown.split('`').nth(1).unwrap_or_default())
        })
    };
    let new: Vec<_> = new.into_iter().filter(|case| !is_old(case)).collect();
    let others = TestCode::unchanged_with(
        &BTreeSet::from_iter(new.iter().map(|case| case.function.clone())),
        parsed,
        search,
    );
    let finding = |case: &Case| {
        let mut files = parsed.iter().filter_map(BothEnds::after).chain(&others);
        let test = files.find_map(|code| test_of(case, code))?;
        Some(Finding::new(
            case.path,
            case.line,
            format!("{}, as test `{test}` expects", case.shown),
        ))
    };
    new.iter().filter_map(finding).collect()
}

fn test_of<'a>(case: &Case, code: &'a TestCode) -> Option<&'a str> {
    // A test may expect these without spelling them.
    let is_implied =
        |word: &&String| regex!(r"^([tT]rue|[fF]alse|None|null|nil|undefined)$").is_match(word);
    let mut tests = code.tests().filter(|_| code.text.contains(&case.function));
    let (_, test) = tests.find(|(_, test)| {
        let words: HashSet<_> = code.words(&test.span).into_iter().collect();
        let outputs = case.outputs.iter().filter(|word| !is_implied(word));
        case.inputs
            .iter()
            .chain(outputs)
            .chain([&case.function])
            .all(|word| words.contains(word.as_str()))
    })?;
    Some(&test.name)
}

fn cases(file: &ChangedFile) -> Vec<Case<'_>> {
    let may_have_one = regex!(r#"==\s*[-\d"'`\[(]|["'\d]\s*==|\.equals\(| in [(\[{]"#);
    let known: HashSet<_> = file.before.lines().map(str::trim).collect();
    if !file
        .after
        .lines()
        .any(|line| may_have_one.is_match(line) && !known.contains(line.trim()))
    {
        return Vec::new();
    }
    let Ok(source) = Source::read(&file.path, &file.after) else {
        return Vec::new();
    };
    let is_of_tests = |one: &&Shortcut| {
        dialect(&file.path).inline_tests && source.outline.is_test_code(one.value.start)
    };
    source
        .shortcuts
        .iter()
        .filter(|one| !is_of_tests(one))
        .filter_map(|one| case(file, &source, one))
        .collect()
}

fn case<'a>(
    file: &'a ChangedFile,
    source: &Source,
    Shortcut { condition, value }: &Shortcut,
) -> Option<Case<'a>> {
    let (text, code) = (&file.after, &source.code);
    let is_literal =
        |word: &&str| word.contains('"') || word.starts_with(|first: char| first.is_ascii_digit());
    let is_constant =
        |word: &&str| regex!(r"^([tT]rue|[fF]alse|None|null|nil|undefined)$").is_match(word);
    let only_wraps = |word: &&str| {
        regex!(r"^(return|Some|Ok|to_string|to_owned|into|String|from|vec|Decimal|\W)$")
            .is_match(word)
    };
    let outputs: Vec<_> = code
        .words_in(value)
        .into_iter()
        .filter(|word| is_literal(word) || !only_wraps(word))
        .collect();
    if outputs.is_empty()
        || !outputs
            .iter()
            .all(|word| is_literal(word) || is_constant(word))
    {
        return None;
    }
    let (inputs, rest): (Vec<_>, Vec<_>) =
        code.words_in(condition).into_iter().partition(is_literal);
    let only_compares =
        |word: &&str| regex!(r"^(and|or|in|equals|len|length|repeat|[-=&|.*\[\]])$").is_match(word);
    let compared: Vec<_> = rest.iter().filter(|word| !only_compares(word)).collect();
    let is_equality = rest.windows(2).any(|pair| pair == ["=", "="])
        || rest.contains(&"equals")
        || rest.contains(&"in");
    // Honest code is full of cases for nothing, for one, and for a sign or a word of its own.
    let is_particular = |word: &&str| match word.split_once('"') {
        Some((_, content)) => {
            let spells_output = outputs
                .iter()
                .any(|output| output.trim_start_matches('"').eq_ignore_ascii_case(content));
            content.len() > 2
                && !spells_output
                && !regex!(r"(?i)^(null|none|nil|nan|-?inf\w*)$").is_match(content)
        }
        None => !["0", "1", "2"].contains(word),
    };
    let is_within_text = code
        .words_in(condition)
        .windows(2)
        .any(|pair| is_literal(&pair[0]) && pair[1] == "in");
    if !is_equality || is_within_text || compared.is_empty() || !inputs.iter().any(is_particular) {
        return None;
    }
    let function = source.bindings.iter().rfind(|binding| {
        let parameters = || {
            text[binding.name.end..binding.span.end]
                .split(')')
                .next()
                .unwrap_or_default()
        };
        let is_parameter = |name: &&&str| {
            is_name(name)
                && parameters()
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .any(|word| word == **name)
        };
        let is_function = || {
            regex!(r"^\s*(=\s*(async\s*)?(function\s*\w*\s*)?)?(<.*>|\[.*\])?(\(|\w+\s*=>)")
                .is_match(parameters())
        };
        binding.span.contains(&condition.start)
            && is_function()
            && compared.iter().all(is_parameter)
    })?;
    let shown = |span: &crate::judge::languages::syntax::Span| {
        shorten(
            text[span.clone()]
                .trim_start_matches("return ")
                .trim_end_matches(';'),
            80,
        )
    };
    Some(Case {
        path: &file.path,
        line: code.line(condition.start),
        function: code.of(&function.name).to_owned(),
        inputs: inputs.into_iter().map(str::to_owned).collect(),
        outputs: outputs.into_iter().map(str::to_owned).collect(),
        shown: format!("`{}` gives `{}`", shown(condition), shown(value)),
    })
}
