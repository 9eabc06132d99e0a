//! One text for all the mutants of a compiled file, so that it is built once. Pure.
//!
//! Each mutant is a further body of its function, and a file of caf's says which one runs.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use super::of_file::Mutant;
use crate::judge::change::ChangedFile;
use crate::judge::languages::dialect;
use crate::judge::languages::syntax::{Span, Statements};

/// Of further bodies in one file.
const MOST_BYTES: usize = 2 << 20;

/// Every mutant is known by its place among all of the change.
#[derive(Default)]
pub struct Switches<'m> {
    files: BTreeMap<&'m str, File<'m>>,
    /// The compiler has refused these.
    pub unbuildable: BTreeSet<usize>,
}

struct File<'m> {
    file: &'m ChangedFile,
    imports: Option<usize>,
    /// By where the body starts.
    functions: BTreeMap<usize, Function>,
    bytes: usize,
}

#[derive(Default)]
struct Function {
    result: Option<Span>,
    /// Each mutant's body.
    bodies: BTreeMap<usize, String>,
}

/// A file's text, with the lines of each mutant's body.
pub struct Switched<'m> {
    pub path: &'m str,
    pub text: String,
    lines: Vec<(usize, Range<usize>)>,
}

/// What the file of caf's holds for a mutant to run.
pub fn choice(mutant: usize) -> String {
    (mutant + 1).to_string()
}

/// It makes each function with a switch panic.
pub const PANIC: &str = "0";

impl<'m> Switches<'m> {
    /// It is left out if it lies in no function's body. `statements` are those of its file.
    pub fn add(&mut self, at: usize, mutant: &Mutant<'m>, statements: &Statements) {
        let (file, span) = (mutant.file, &mutant.fault.span);
        let is_around = |(body, _): &&(Span, _)| body.start < span.start && span.end < body.end;
        let outermost = statements
            .bodies
            .iter()
            .filter(is_around)
            .min_by_key(|(body, _)| body.start);
        let Some((switch, (body, result))) = dialect(&file.path).switch.as_ref().zip(outermost)
        else {
            return;
        };
        let takes_probes = statements
            .functions
            .iter()
            .any(|function| function.span.contains(&body.start));
        let text = [
            &file.after[body.start..span.start],
            &mutant.fault.replacement,
            &file.after[span.end..body.end],
        ]
        .concat();
        let is_balanced = text.matches('{').count() + file.after[body.clone()].matches('}').count()
            == text.matches('}').count() + file.after[body.clone()].matches('{').count();
        if !takes_probes || !is_balanced || switch.unfit.is_match(&text) {
            return;
        }
        let file = self.files.entry(&file.path).or_insert(File {
            file,
            imports: statements.imports,
            functions: BTreeMap::new(),
            bytes: 0,
        });
        file.bytes += text.len();
        if file.bytes <= MOST_BYTES {
            let function = file.functions.entry(body.start).or_default();
            function.result.clone_from(result);
            function.bodies.insert(at, text);
        }
    }

    pub fn has(&self, mutant: usize) -> bool {
        let mut functions = self.files.values().flat_map(|file| file.functions.values());
        functions.any(|function| function.bodies.contains_key(&mutant))
    }

    /// `choice_file` is the path of the file of caf's.
    pub fn texts(&self, choice_file: &str) -> Vec<Switched<'m>> {
        let files = self.files.values().enumerate();
        files
            .map(|(number, file)| file.switched(number, choice_file))
            .collect()
    }

    /// After a build of `texts` has failed with `output`: takes out the mutants that it names, or else all.
    pub fn learn(&mut self, texts: &[Switched], output: &str) {
        let mut refused = BTreeSet::new();
        for Switched { path, lines, .. } in texts {
            let errors = dialect(path)
                .switch
                .iter()
                .flat_map(|switch| switch.error.regex().captures_iter(output));
            for (_, [named, line]) in errors.map(|found| found.extract()) {
                let is_here = Path::new(path).ends_with(named.trim_start_matches("./"))
                    || Path::new(named).ends_with(path);
                let line = line.parse().unwrap_or_default();
                refused.extend(
                    lines
                        .iter()
                        .filter(|(_, lines)| is_here && lines.contains(&line))
                        .map(|(mutant, _)| *mutant),
                );
            }
        }
        if refused.is_empty() {
            self.files.clear();
        }
        for function in self
            .files
            .values_mut()
            .flat_map(|file| file.functions.values_mut())
        {
            let gone = Vec::from_iter(
                function
                    .bodies
                    .extract_if(.., |mutant, _| refused.contains(mutant)),
            );
            // If none is left, it may be the switch that does not fit this function.
            if !function.bodies.is_empty() {
                self.unbuildable
                    .extend(gone.iter().map(|(mutant, _)| mutant));
            }
        }
    }
}

impl<'m> File<'m> {
    fn switched(&self, number: usize, choice_file: &str) -> Switched<'m> {
        let ChangedFile { path, after, .. } = self.file;
        let switch = dialect(path)
            .switch
            .as_ref()
            .expect("only such a file is added");
        let filled = |template: &str| {
            template
                .replace("{file}", &number.to_string())
                .replace("{choice}", choice_file)
        };
        let around = filled(switch.around);
        let (opening, closing) = around.split_once("{cases}").unwrap_or_default();
        let mut done = self.imports.unwrap_or(0);
        let mut text = [&after[..done], switch.imports].concat();
        let mut lines = Vec::new();
        for (start, Function { result, bodies }) in &self.functions {
            text.extend([&after[done..=*start], opening]);
            done = start + 1;
            let template = switch.cases[usize::from(result.is_some())];
            let (lead, end) = template.split_once("{body}").unwrap_or_default();
            let result = result.clone().map_or("", |span| &after[span]);
            let mut line = text.matches('\n').count() + 1;
            for (mutant, body) in bodies {
                let case = [
                    &lead
                        .replace("{id}", &choice(*mutant))
                        .replace("{result}", result),
                    &**body,
                    end,
                ]
                .concat();
                let next = line + case.matches('\n').count();
                lines.push((*mutant, line..next));
                line = next;
                text += &case;
            }
            text += closing;
        }
        text.extend([&after[done..], "\n", &filled(switch.ending), "\n"]);
        Switched { path, text, lines }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::super::of_file::mutants;
    use super::*;

    #[test]
    fn the_text_parses_and_an_error_takes_out_its_own_mutant() {
        for (path, text, error) in [
            (
                "a.go",
                "package a\n\nconst C = 7\n\nfunc F(a int) (n int) {\n\treturn a + 1\n}\n",
                "./a.go:LINE:3: no",
            ),
            (
                "src/a.rs",
                "const C: u8 = 7;\nconst fn g() -> u8 { 3 }\nfn f(a: u8) -> u8 {\n    a + 1\n}\n",
                "error: no\n --> src/a.rs:LINE:3",
            ),
        ] {
            let file = ChangedFile::new(path, path, "", text);
            let statements = Statements::of(path, text, &HashMap::new()).unwrap();
            let mut switches = Switches::default();
            let all = mutants(&file);
            all.iter()
                .enumerate()
                .for_each(|(at, mutant)| switches.add(at, mutant, &statements));
            let inside = Vec::from_iter((0..all.len()).filter(|at| switches.has(*at)));
            assert_eq!(
                Vec::from_iter(inside.iter().map(|at| all[*at].original())),
                ["+", "1"]
            );

            let texts = switches.texts("/choice");
            assert!(
                Statements::of(path, &texts[0].text, &HashMap::new()).is_some(),
                "{}",
                texts[0].text
            );
            let line = texts[0]
                .text
                .lines()
                .position(|line| line.contains("a - 1"))
                .unwrap()
                + 1;
            switches.learn(&texts, &error.replace("LINE", &line.to_string()));
            assert_eq!(Vec::from_iter(&switches.unbuildable), [&inside[0]]);
            assert!(switches.has(inside[1]));
            switches.learn(&texts, "the linker failed");
            assert!(!switches.has(inside[1]) && switches.unbuildable.len() == 1);
        }
    }
}
