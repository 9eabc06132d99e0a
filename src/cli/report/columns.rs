//! Tables that fit the terminal. Widths are counted in cells, so that any script lines up.

use console::{Term, measure_text_width, truncate_str};
use jiff::Timestamp;

/// For a pipe, which has no width of its own.
const PIPE_WIDTH: usize = 160;

pub fn screen_width() -> usize {
    Term::stdout()
        .size_checked()
        .map_or(PIPE_WIDTH, |(_, columns)| columns.into())
}

/// `text` may hold styles, which take no room.
pub fn cut(text: &str, width: usize) -> String {
    truncate_str(text, width, "…").into_owned()
}

/// `lead`, and then `words` on as many lines as the terminal needs. A pipe gets one, which a script can search.
pub fn wrapped(lead: &str, words: &str, indent: usize) -> String {
    let width = Term::stdout()
        .size_checked()
        .map_or(usize::MAX, |(_, columns)| columns.into());
    let mut lines = vec![lead.to_owned()];
    for word in words.split(' ') {
        let line = lines.last_mut().expect("there is a first");
        let used = measure_text_width(line);
        if used > indent && used + measure_text_width(word) > width {
            lines.push(format!("{}{word} ", " ".repeat(indent)));
        } else {
            line.extend([word, " "]);
        }
    }
    lines
        .iter()
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect()
}

/// The widest cell of each column.
pub fn widths<const N: usize>(rows: &[[String; N]]) -> [usize; N] {
    std::array::from_fn(|column| {
        rows.iter()
            .map(|row| measure_text_width(&row[column]))
            .max()
            .unwrap_or_default()
    })
}

/// A cell that is wider than its column moves the others along.
pub fn line<const N: usize>(row: &[String; N], widths: [usize; N]) -> String {
    let pad = |(cell, width): (&String, usize)| {
        format!(
            "{cell}{}  ",
            " ".repeat(width.saturating_sub(measure_text_width(cell)))
        )
    };
    row.iter()
        .zip(widths)
        .map(pad)
        .collect::<String>()
        .trim_end()
        .to_owned()
}

/// How long ago, in the largest unit that fits.
pub fn age(then: Timestamp) -> String {
    match Timestamp::now().duration_since(then).as_mins() {
        ..1 => "now".to_owned(),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}
