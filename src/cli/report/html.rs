//! One page with the diff, in which each line says what the tests do with it. It loads nothing and runs no script.

use std::collections::BTreeMap;

use quick_xml::escape::escape;

use crate::judge::change::{ChangedFile, hunks};
use crate::judge::check::{Checked, check_status};
use crate::judge::wording::files::{changed_behaviour, label, remark, telling};
use crate::judge::wording::mutants::{by_line, sentence};
use crate::judge::wording::test_rows::{test_label, test_remark};
use crate::judge::{FileFinding, Findings};
use crate::sys::process::redact;
use crate::sys::text::{list, shorten};

const CONTEXT_LINES: usize = 3;
const MOST_LINES_OF_FILE: usize = 2000;
const MOST_FILES: usize = 300;
const MOST_TESTS: usize = 300;
const LINE_CHARS: usize = 400;

pub fn html(checked: &Checked) -> String {
    let findings = &checked.examination;
    let verdict = findings.conclusion;
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
        <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
        <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
        <title>caf check: {verdict}</title>\n<style>\n{}</style>\n<h1 class=\"mark {verdict}\">{verdict}</h1>\n",
        include_str!("page.css")
    );
    let mut sentences = vec![findings.reason.clone()];
    sentences.extend(
        findings
            .mutants
            .as_ref()
            .map(|mutants| sentence(mutants, None)),
    );
    sentences.extend(changed_behaviour(&findings.old_tests, |text| {
        format!("`{text}`")
    }));
    page.extend(
        sentences
            .iter()
            .map(|sentence| format!("<p>{}</p>\n", prose(sentence))),
    );
    page.extend(
        checked
            .next_step()
            .map(|next| format!("<p><b>Next:</b> {}</p>\n", prose(&next))),
    );
    page += &section(
        "Warnings",
        findings
            .warnings
            .iter()
            .map(|one| format!("<b>{}:</b> {}", one.kind, prose(&one.message))),
    );
    page += &files(findings);
    let tests = findings.tests.iter().take(MOST_TESTS).map(|test| {
        format!(
            "<b>{}</b> <code>{}</code> ({})",
            test_label(test),
            text(&test.title()),
            prose(&test_remark(test))
        )
    });
    page += &section("Tests", tests);
    page += &section(
        "Checks",
        findings.checks().map(|run| {
            format!(
                "<b>{}</b> <code>{}</code>",
                check_status(run),
                text(&run.command)
            )
        }),
    );
    let judged = checked
        .head
        .as_ref()
        .map_or("the work tree".into(), |head| format!("commit {head:.12}"));
    page + &format!(
        "<p class=\"faint\">caf judged {judged} against {:.12}.</p>\n</html>\n",
        checked.base
    )
}

/// Safe in a page, and in a CI log.
fn text(words: &str) -> String {
    let is_hidden = |letter: char| {
        (letter.is_control() && letter != '\t')
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    escape(redact(words).replace(is_hidden, "\u{fffd}")).replace("##[", "#&#35;[")
}

fn prose(words: &str) -> String {
    regex!("`([^`]+)`")
        .replace_all(&text(words), "<code>$1</code>")
        .into_owned()
}

fn section(title: &str, items: impl Iterator<Item = String>) -> String {
    match String::from_iter(items.map(|item| format!("<li>{item}</li>\n"))) {
        items if items.is_empty() => items,
        items => format!("<h2>{title}</h2>\n<ul>\n{items}</ul>\n"),
    }
}

fn files(findings: &Findings) -> String {
    let both = findings.files.iter().zip(&findings.sources);
    let by_path = BTreeMap::from_iter(both.map(|(finding, file)| (&file.path, (finding, file))));
    let rows = telling(findings.files.iter().map(|file| &file.row));
    let mut html = String::new();
    for row in rows.iter().take(MOST_FILES) {
        let (finding, file) = by_path[&row.path];
        let (label, open) = (
            label(row),
            if row.evidence.is_some() { " open" } else { "" },
        );
        html += &format!(
            "<details class=\"file\"{open}><summary><code>{}</code> <b class=\"mark {label}\">{label}</b> {}</summary>\n{}</details>\n",
            text(&row.path),
            prose(&remark(row)),
            Diff::new(findings, finding, file).html()
        );
    }
    if let more @ 1.. = rows.len().saturating_sub(MOST_FILES) {
        html += &format!("<p>And {more} more files.</p>\n");
    }
    html
}

struct Diff<'a> {
    finding: &'a FileFinding,
    file: &'a ChangedFile,
    /// By line, the faults that the tests missed there.
    missed: BTreeMap<usize, String>,
    rows: Vec<String>,
    /// The tests that were named last.
    reachers: String,
}

impl<'a> Diff<'a> {
    fn new(findings: &Findings, finding: &'a FileFinding, file: &'a ChangedFile) -> Self {
        let survivors = findings
            .mutants
            .iter()
            .flat_map(by_line)
            .filter(|line| line.path == file.path);
        Self {
            finding,
            file,
            missed: survivors
                .map(|line| (line.line, line.plain_faults()))
                .collect(),
            rows: Vec::new(),
            reachers: String::new(),
        }
    }

    fn html(mut self) -> String {
        let ChangedFile { before, after, .. } = self.file;
        let lines = Vec::from_iter(after.lines());
        let starts = Vec::from_iter(
            lines
                .iter()
                .map(|line| line.as_ptr().addr() - after.as_ptr().addr()),
        );
        let index = |at: usize| starts.partition_point(|start| *start < at);
        let hunks = hunks(before, after);
        let mut done = 0;
        for (at, hunk) in hunks.iter().enumerate() {
            let added = index(hunk.after.start)..index(hunk.after.end);
            let start = added.start.saturating_sub(CONTEXT_LINES).max(done);
            if start > done && at > 0 {
                self.rows.push("<div class=\"gap\"></div>\n".into());
            }
            let next = hunks
                .get(at + 1)
                .map_or(lines.len(), |next| index(next.after.start));
            done = next.min(added.end + CONTEXT_LINES);
            self.add(&lines, start..added.start, ' ');
            // What is removed may be a secret that caf does not know.
            if let count @ 1.. = before[hunk.before.clone()].lines().count() {
                let removed = format!(
                    "- {count} line{} removed",
                    if count == 1 { "" } else { "s" }
                );
                self.rows.push(format!(
                    "<div class=\"line removed\"><span></span><b></b><span>{removed}</span></div>\n"
                ));
            }
            self.add(&lines, added.clone(), '+');
            self.add(&lines, added.end..done, ' ');
        }
        if self.rows.len() > MOST_LINES_OF_FILE {
            self.rows.truncate(MOST_LINES_OF_FILE);
            self.rows
                .push("<p class=\"reach\">The rest is left out.</p>\n".into());
        }
        self.rows.concat()
    }

    fn add(&mut self, lines: &[&str], range: std::ops::Range<usize>, sign: char) {
        for at in range.take((MOST_LINES_OF_FILE + 1).saturating_sub(self.rows.len())) {
            let number = at + 1;
            let mark = if sign == '+' { self.mark(number) } else { "" };
            let (class, code) = (
                mark.replace(' ', "-"),
                shorten(&redact(lines[at]), LINE_CHARS),
            );
            self.rows.push(format!("<div class=\"line {class}\"><span>{number}</span><b>{mark}</b><span>{sign} {}</span></div>\n", text(&code)));
            self.rows.extend(self.missed.get(&number).map(|faults| {
                format!(
                    "<p class=\"missed\">The tests also pass {}.</p>\n",
                    prose(faults)
                )
            }));
            self.name_reachers(number);
        }
    }

    fn mark(&self, line: usize) -> &'static str {
        match self.finding.has_run(line) {
            Some(true) if self.finding.pinned_lines.contains(&line) => "pinned",
            Some(true) => "run",
            Some(false) => "never run",
            None => "",
        }
    }

    /// After a statement's last line, unless the statement before it has the same.
    fn name_reachers(&mut self, line: usize) {
        let Some((_, tests)) = self
            .finding
            .reached
            .iter()
            .find(|([_, last], _)| *last == line)
        else {
            return;
        };
        let named = list(&Vec::from_iter(
            tests.iter().map(|test| format!("`{test}`")),
        ));
        if !tests.is_empty() && named != self.reachers {
            let count = if tests.len() == 1 {
                "1 test".into()
            } else {
                format!("{} tests", tests.len())
            };
            self.rows.push(format!(
                "<details class=\"reach\"><summary>run by {count}</summary>{}</details>\n",
                prose(&named)
            ));
            self.reachers = named;
        }
    }
}
