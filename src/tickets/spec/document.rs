//! A Markdown file as lines, each with its place in the parsed structure.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::text::{BOM, BULLETS, line_ranges, without_lead};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Place {
    Text,
    /// Text that starts inside a code span or tag of the line before.
    Wrapped,
    Quote,
    /// A closed code fence or comment: set aside on purpose.
    Aside,
    /// Anything else, perhaps by accident: a table, HTML, indented code, a fence that is never closed.
    #[default]
    Other,
}

#[derive(Default)]
pub struct Line {
    /// Without the line ending.
    pub span: Range<usize>,
    /// Where the text starts, after Markdown's own bullet or `#`.
    start: usize,
    pub place: Place,
    pub heading: Option<usize>,
    /// How many lists hold the line.
    pub depth: usize,
    pub bullet: bool,
    /// Whether it starts a paragraph, item or heading.
    pub opens: bool,
    pub in_table: bool,
}

pub struct Document<'a> {
    pub source: &'a str,
    /// The source with inline comments blanked, at the same offsets.
    visible: String,
    pub lines: Vec<Line>,
    /// The first line of a fence or comment that swallows the rest of the file, else the number of lines.
    pub end: usize,
    /// Each heading's line, level and plain name.
    headings: Vec<(usize, usize, String)>,
}

impl<'a> Document<'a> {
    pub fn parse(source: &'a str) -> Self {
        let body = source.trim_start_matches(BOM);
        let origin = source.len() - body.len();
        let spans = line_ranges(body)
            .into_iter()
            .map(|span| span.start + origin..span.end + origin);
        let lines: Vec<_> = spans
            .map(|span| Line {
                start: span.start,
                span,
                ..Line::default()
            })
            .collect();
        let mut document = Self {
            source,
            visible: source.to_owned(),
            end: lines.len(),
            lines,
            headings: Vec::new(),
        };
        // Each replacement keeps every offset. A block that reaches the added rule was never closed.
        let plain = body
            .replace("\r\n", " \n")
            .replace('\r', "\n")
            .replace("#\u{a0}", "#  ");
        let plain = regex!(r"(?m)^( *(?:[-*+]|[0-9]+[.)]))\xa0").replace_all(&plain, "$1  ");
        document.place_lines(&format!("{}{plain}\n\n***", "\n".repeat(origin)));
        document.headings = (0..document.end)
            .filter_map(|index| document.heading(index))
            .collect();
        document
    }

    fn heading(&self, index: usize) -> Option<(usize, usize, String)> {
        let level = self.lines[index].heading?;
        let words = without_lead(self.text(index)).split(|c: char| !c.is_alphanumeric());
        let name = words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
            .to_lowercase();
        Some((
            index,
            level,
            name.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ')
                .to_owned(),
        ))
    }

    fn place_lines(&mut self, markdown: &str) {
        let (mut depth, mut heading, mut opens) = (0, None, true);
        let mut events = Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter();
        while let Some((event, range)) = events
            .next()
            .filter(|(_, range)| range.start < self.source.len())
        {
            let first = self.line_at(range.start);
            match event {
                Event::Start(
                    tag @ (Tag::BlockQuote(_) | Tag::Table(_) | Tag::CodeBlock(_) | Tag::HtmlBlock),
                ) => {
                    if range.end == markdown.len() {
                        self.end = first;
                    } else {
                        self.place_block(&tag, range);
                    }
                    skip_block(&mut events);
                    opens = true;
                }
                Event::Start(Tag::Item) => {
                    let marker = markdown[range.clone()]
                        .find(|c: char| !c.is_whitespace())
                        .unwrap_or(0);
                    let line = self.line_at(range.start + marker);
                    self.lines[line].bullet = true;
                    (depth, opens) = (depth + 1, true);
                }
                Event::End(TagEnd::Item) => depth -= 1,
                Event::Start(Tag::Heading { level, .. }) => {
                    (heading, opens) = (Some(level as usize), true)
                }
                Event::End(TagEnd::Heading(_)) => (heading, opens) = (None, true),
                Event::Start(Tag::Paragraph | Tag::List(_)) | Event::Rule => opens = true,
                Event::End(_) | Event::SoftBreak => {}
                // A last backslash is text, as it is before the space that stands for a CR.
                Event::HardBreak if !markdown[range.clone()].starts_with('\\') => {}
                inline => {
                    let line = &mut self.lines[first];
                    if line.place == Place::Other {
                        let escaped = markdown[..range.start].ends_with('\\');
                        line.start = (range.start - usize::from(escaped))
                            .clamp(line.span.start, line.span.end);
                        line.bullet |= self.source[line.start..].starts_with(BULLETS);
                        (line.place, line.depth, line.opens) =
                            (Place::Text, depth, opens || line.bullet);
                        line.heading = heading.filter(|_| opens);
                    }
                    opens = false;
                    if matches!(inline, Event::Code(_) | Event::InlineHtml(_)) {
                        self.place_inline(range, depth);
                    }
                }
            }
        }
    }

    fn place_block(&mut self, tag: &Tag, range: Range<usize>) {
        let comment = self.source[range.start..]
            .trim_start_matches(' ')
            .starts_with("<!--");
        for index in self.line_at(range.start)..=self.line_at(range.end - 1) {
            let text = self.raw(index).trim_end();
            let after_comment = text.contains("-->") && !text.ends_with("-->");
            self.lines[index].in_table = matches!(tag, Tag::Table(_));
            self.lines[index].place = match tag {
                Tag::BlockQuote(_) if regex!(r"^[\s*+0-9.)-]*>").is_match(text) => Place::Quote,
                Tag::CodeBlock(CodeBlockKind::Fenced(_)) => Place::Aside,
                Tag::HtmlBlock if comment && !after_comment => Place::Aside,
                _ => Place::Other,
            };
        }
    }

    fn place_inline(&mut self, range: Range<usize>, depth: usize) {
        for index in self.line_at(range.start) + 1..=self.line_at(range.end - 1) {
            (self.lines[index].place, self.lines[index].depth) = (Place::Wrapped, depth);
        }
        // In quotes it is an argument of a command.
        if self.source[range.clone()].starts_with("<!--")
            && !self.source[..range.start].ends_with(['"', '\''])
        {
            self.visible
                .replace_range(range.clone(), &" ".repeat(range.len()));
        }
    }

    fn line_at(&self, offset: usize) -> usize {
        self.lines
            .partition_point(|line| line.span.start <= offset)
            .saturating_sub(1)
    }

    pub fn raw(&self, index: usize) -> &'a str {
        &self.source[self.lines[index].span.clone()]
    }

    /// The whole line, with its comments blanked.
    pub fn visible(&self, index: usize) -> &str {
        &self.visible[self.lines[index].span.clone()]
    }

    pub fn text(&self, index: usize) -> &str {
        self.visible[self.lines[index].start..self.lines[index].span.end].trim()
    }

    /// Where [`Self::text`] stands in the source.
    pub fn text_span(&self, index: usize) -> Range<usize> {
        let line = &self.lines[index];
        let end = line.start + self.visible[line.start..line.span.end].trim_end().len();
        end - self.text(index).len()..end
    }

    /// Where a line starts, or the end of the source for the line after the last.
    pub fn offset(&self, index: usize) -> usize {
        self.lines
            .get(index)
            .map_or(self.source.len(), |line| line.span.start)
    }

    pub fn line_ending(&self) -> &'a str {
        let ending = self
            .lines
            .first()
            .map(|line| &self.source[line.span.end..self.offset(1)]);
        ending.filter(|ending| !ending.is_empty()).unwrap_or("\n")
    }

    pub fn text_lines(&self) -> impl Iterator<Item = usize> {
        (0..self.lines.len()).filter(|&index| self.lines[index].place == Place::Text)
    }

    /// The lines under each heading whose plain, lower-case name fits, sub-headings included.
    pub fn sections(&self, fits: impl Fn(&str) -> bool) -> Sections {
        let (mut found, mut open) = (Vec::new(), None);
        for &(index, level, ref name) in &self.headings {
            if let Some((start, _)) = open.take_if(|(_, outer)| level <= *outer) {
                found.push(start..index);
            }
            if open.is_none() && fits(name) {
                open = Some((index + 1, level));
            }
        }
        found.extend(open.map(|(start, _)| start..self.end));
        Sections(found)
    }

    /// The text lines of the item, paragraph or heading at `first`, up to the next line that `stops`.
    /// A line that `attaches` belongs to it even as the next item or paragraph.
    pub fn entry(
        &self,
        first: usize,
        stops: impl Fn(usize) -> bool,
        attaches: fn(&str) -> bool,
    ) -> Vec<usize> {
        let head = &self.lines[first];
        let belongs = |&index: &usize| {
            let line = &self.lines[index];
            let same_block =
                line.depth == head.depth && !line.bullet && (head.depth > 0 || !line.opens);
            let nested = head.heading.is_some() || line.depth > head.depth || same_block;
            line.heading.is_none() && !stops(index) && (nested || attaches(self.text(index)))
        };
        let later = (first + 1..self.end)
            .filter(|&at| matches!(self.lines[at].place, Place::Text | Place::Wrapped));
        std::iter::once(first)
            .chain(later.take_while(belongs))
            .collect()
    }

    /// The lines as one text: a wrapped line follows a space, and a new block or `Label:` a newline.
    pub fn joined(&self, lines: &[usize]) -> String {
        let mut joined = String::new();
        for &index in lines {
            let (line, text) = (&self.lines[index], self.text(index));
            let labelled = line.place == Place::Text
                && regex!(r"^[*_]*\pL+[*_]*:[*_]*(?:\s|$)").is_match(text);
            if joined.ends_with(" \\") {
                joined.pop();
            } else if !joined.is_empty() {
                joined.push(if line.opens || labelled { '\n' } else { ' ' });
            }
            joined.push_str(text.trim_start_matches(BULLETS).trim_start());
        }
        joined
    }
}

fn skip_block<'a>(events: &mut impl Iterator<Item = (Event<'a>, Range<usize>)>) {
    let mut open = 1;
    while open > 0 {
        match events.next() {
            Some((Event::Start(_), _)) => open += 1,
            Some((Event::End(_), _)) | None => open -= 1,
            Some(_) => {}
        }
    }
}

/// Ranges of lines, in order.
pub struct Sections(pub Vec<Range<usize>>);

impl Sections {
    pub fn contains(&self, index: usize) -> bool {
        self.0
            .get(self.0.partition_point(|lines| lines.end <= index))
            .is_some_and(|lines| lines.contains(&index))
    }

    pub fn lines(&self) -> impl Iterator<Item = usize> {
        self.0.iter().cloned().flatten()
    }
}
