//! What a command printed, as plain text. Unlike a log's excerpt it is whole, up to a generous limit.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::sys::process::{self, Stream};
use crate::sys::text::shorten;

/// Kept of the start of the output, and of its end. A proof's runs in three checkouts may be held at once.
const HEAD_BYTES: usize = 4 << 20;
const TAIL_BYTES: usize = 256 << 10;
const EXCERPT_LINES: usize = 60;
const EXCERPT_LINE_CHARS: usize = 240;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Transcript {
    /// Both streams, in the order of arrival.
    pub text: String,
    /// The parts of `text` that are stdout's.
    stdout: Vec<Range<usize>>,
    /// Some of the output is missing.
    pub partial: bool,
}

impl Transcript {
    pub fn stdout(&self) -> String {
        self.stdout
            .iter()
            .filter_map(|part| self.text.get(part.clone()))
            .collect()
    }

    pub fn append(&mut self, later: Self) {
        if self.text.is_empty() && !self.partial {
            *self = later;
            return;
        }
        let offset = self.text.len();
        self.text += &later.text;
        self.stdout.extend(
            later
                .stdout
                .iter()
                .map(|part| part.start + offset..part.end + offset),
        );
        self.partial |= later.partial;
    }

    /// The streams can no longer be told apart afterwards.
    pub fn rewritten(self, rewrite: impl FnOnce(String) -> String) -> Self {
        Self {
            text: rewrite(self.text),
            stdout: Vec::new(),
            partial: self.partial,
        }
    }

    fn push(&mut self, stream: Stream, line: &str) {
        let start = self.text.len();
        self.text.extend([line, "\n"]);
        match self.stdout.last_mut() {
            _ if stream != Stream::Stdout => {}
            Some(last) if last.end == start => last.end = self.text.len(),
            _ => self.stdout.push(start..self.text.len()),
        }
    }
}

#[derive(Default)]
pub struct Recorder {
    head: Transcript,
    tail: String,
}

impl Recorder {
    pub fn line(&mut self, stream: Stream, line: &str) {
        self.head.partial |= line.len() >= process::LONGEST_LINE;
        let line = match line.trim_end_matches('\r') {
            line if line.contains('\x1b') => {
                regex!(r"\x1b\[[0-9;?]*[A-Za-z]").replace_all(line, "")
            }
            line => Cow::Borrowed(line),
        };
        let held = self.head.text.len() + size_of_val(self.head.stdout.as_slice());
        if self.tail.is_empty() && held + line.len() <= HEAD_BYTES {
            return self.head.push(stream, &line);
        }
        self.head.partial = true;
        if self.tail.len() > 2 * TAIL_BYTES {
            let surplus = &self.tail[..self.tail.floor_char_boundary(self.tail.len() - TAIL_BYTES)];
            self.tail
                .drain(..surplus.rfind('\n').map_or(0, |end| end + 1));
        }
        self.tail
            .extend([&line[..line.floor_char_boundary(TAIL_BYTES)], "\n"]);
    }

    pub fn finish(mut self) -> Transcript {
        self.head.text += &self.tail;
        self.head
    }
}

/// The useful end of an output, short and free of secrets.
pub fn excerpt(output: &str) -> String {
    let output = process::redacted(output);
    // Frames inside a runtime or a dependency would push the message out.
    let is_noise = |line: &&str| {
        regex!(r"^[#\s]*(at )?(.* \()?(node:|\S*/node_modules/)\S+:\d+:\d+").is_match(line)
    };
    let lines = || output.trim().lines().filter(|line| !is_noise(line));
    let part = |start, count| lines().skip(start).take(count);
    let (end, half, gap) = (
        lines().count().saturating_sub(EXCERPT_LINES),
        EXCERPT_LINES / 2,
        || ["…"].into_iter(),
    );
    // Some runners print passing tests after the failing one, so that the end alone would not show it.
    let failure = part(0, end)
        .position(|line| regex!(r"^\s*(not ok |--- FAIL|error(\[\w+\])?: )").is_match(line));
    let shown: Vec<_> = match failure {
        Some(first) if first + half < end => gap()
            .chain(part(first, half))
            .chain(gap())
            .chain(part(end + half, half))
            .collect(),
        _ if end > 0 => gap().chain(lines().skip(failure.unwrap_or(end))).collect(),
        _ => lines().collect(),
    };
    shown
        .iter()
        .map(|line| shorten(line, EXCERPT_LINE_CHARS))
        .collect::<Vec<_>>()
        .join("\n")
}
