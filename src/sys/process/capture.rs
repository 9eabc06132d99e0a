//! Keeps a child's output in bounded memory and a bounded log, whatever it prints.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use super::redacted;

/// Generous, because an agent prints a whole event, with the file that it wrote, as one line.
pub const LONGEST_LINE: usize = 4 << 20;
/// Of the head, and of the tail.
pub const KEPT_BYTES: usize = 512 << 10;
pub const LOGGED_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stream {
    Stdout,
    Stderr,
}

pub struct Capture<'a> {
    /// By stream, the line that has not ended yet.
    unfinished: [String; 2],
    /// By stream, the first bytes of a character whose rest may come with the next read.
    undecoded: [Vec<u8>; 2],
    both: Excerpt,
    log: Option<Log>,
    on_line: &'a mut dyn FnMut(Stream, &str),
}

impl<'a> Capture<'a> {
    pub fn new(log: Option<&Path>, on_line: &'a mut dyn FnMut(Stream, &str)) -> Result<Self> {
        let log = log.map(Log::open).transpose()?;
        Ok(Self {
            unfinished: Default::default(),
            undecoded: Default::default(),
            both: Excerpt::default(),
            log,
            on_line,
        })
    }

    /// Decodes at once, since a line's limit must count the three bytes that stand for each bad one.
    pub fn push(&mut self, stream: Stream, bytes: &[u8]) {
        let mut bytes = [&self.undecoded[stream as usize], bytes].concat();
        let end = bytes[bytes.len().saturating_sub(char::MAX_LEN_UTF8)..]
            .utf8_chunks()
            .last();
        let whole = bytes.len() - end.map_or(0, |end| end.invalid().len());
        self.undecoded[stream as usize] = bytes.split_off(whole);
        self.push_text(stream, &String::from_utf8_lossy(&bytes));
    }

    fn push_text(&mut self, stream: Stream, text: &str) {
        let (Some(first), Some(last)) = (text.find('\n'), text.rfind('\n')) else {
            return self.extend_line(stream, text);
        };
        self.extend_line(stream, &text[..first]);
        self.unfinished[stream as usize].push_str(&text[first..=last]);
        self.deliver(stream);
        self.extend_line(stream, &text[last + 1..]);
    }

    fn extend_line(&mut self, stream: Stream, text: &str) {
        let line = &mut self.unfinished[stream as usize];
        line.push_str(&text[..text.ceil_char_boundary(LONGEST_LINE.saturating_sub(line.len()))]);
    }

    fn deliver(&mut self, stream: Stream) {
        let text = &mut self.unfinished[stream as usize];
        self.both.push(text);
        if let Some(log) = &mut self.log {
            log.append(text);
        }
        text.lines().for_each(|line| (self.on_line)(stream, line));
        text.clear();
    }

    pub fn finish(mut self) -> String {
        for (stream, bytes) in [Stream::Stdout, Stream::Stderr]
            .into_iter()
            .zip(std::mem::take(&mut self.undecoded))
        {
            self.push_text(stream, &String::from_utf8_lossy(&bytes));
        }
        if self.unfinished.iter().all(|line| !line.is_empty()) {
            // Two last lines with no newline would read as one.
            self.deliver(Stream::Stdout);
            self.both.push("\n");
        }
        self.deliver(Stream::Stdout);
        self.deliver(Stream::Stderr);
        self.both.into_text()
    }
}

#[derive(Default)]
struct Excerpt {
    head: String,
    tail: String,
    total: usize,
}

impl Excerpt {
    fn push(&mut self, text: &str) {
        let room = if self.tail.is_empty() {
            KEPT_BYTES - self.head.len()
        } else {
            0
        };
        let (head, tail) = text.split_at(text.floor_char_boundary(room));
        self.head.push_str(head);
        // More than this would be dropped below.
        self.tail.push_str(
            &tail[tail.floor_char_boundary(tail.len().saturating_sub(2 * KEPT_BYTES + 1))..],
        );
        self.total += text.len();
        if self.tail.len() > 2 * KEPT_BYTES {
            self.shorten_tail();
        }
    }

    fn shorten_tail(&mut self) {
        self.tail.drain(
            ..self
                .tail
                .ceil_char_boundary(self.tail.len().saturating_sub(KEPT_BYTES)),
        );
    }

    fn overflowed(&self) -> bool {
        self.total > 2 * KEPT_BYTES
    }

    fn into_text(mut self) -> String {
        if !self.overflowed() {
            return self.head + &self.tail;
        }
        self.shorten_tail();
        // Cutting between lines leaves no half of a secret, which redaction would miss.
        let head = self
            .head
            .rsplit_once('\n')
            .map_or(&*self.head, |(lines, _)| lines);
        let tail = self
            .tail
            .split_once('\n')
            .map(|(_, lines)| lines)
            .filter(|lines| !lines.is_empty());
        let tail = tail.unwrap_or(&self.tail);
        format!(
            "{head}\n[{} bytes left out]\n{tail}",
            self.total - head.len() - tail.len()
        )
    }
}

struct Log {
    file: File,
    written: usize,
}

impl Log {
    fn open(path: &Path) -> Result<Self> {
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let file = folder.and_then(|()| File::options().create(true).append(true).open(path));
        Ok(Self {
            file: file.with_context(|| format!("could not write {}", path.display()))?,
            written: 0,
        })
    }

    fn append(&mut self, lines: &str) {
        if lines.is_empty() || self.written > LOGGED_BYTES {
            return;
        }
        let text = redacted(lines);
        self.written += text.len();
        let text = if self.written > LOGGED_BYTES {
            "[the rest of this output was not logged]\n"
        } else {
            &text
        };
        // A log that cannot be written is no reason to stop work that is being paid for.
        let _ = write!(
            self.file,
            "{text}{}",
            if text.ends_with('\n') { "" } else { "\n" }
        );
    }
}
