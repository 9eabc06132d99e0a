//! Findings as the commands by which an Actions runner marks lines of a pull request.

use super::findings::{Finding, Level, findings};
use crate::judge::check::Checked;
use crate::sys::progress::plain;
use crate::sys::text::shorten;

/// A runner drops those beyond this many of each level, and cuts a longer text.
const MOST_OF_A_LEVEL: usize = 10;
const MESSAGE_CHARS: usize = 4000;

pub fn annotations(checked: &Checked) -> Vec<String> {
    let all = findings(checked);
    let shown = all
        .chunk_by(|one, next| one.level == next.level)
        .flat_map(|level| level.iter().take(MOST_OF_A_LEVEL));
    shown.map(command).collect()
}

fn command(
    Finding {
        rule,
        level,
        message,
        place,
    }: &Finding,
) -> String {
    let name = if *level == Level::Note {
        "notice".to_owned()
    } else {
        level.to_string()
    };
    let place = place
        .map(|(path, line)| format!("file={},line={line},", property(path)))
        .unwrap_or_default();
    format!(
        "::{name} {place}title={}::{}",
        property(&format!("caf: {rule}")),
        data(&shorten(&plain(message), MESSAGE_CHARS))
    )
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace(char::is_control, " ")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
