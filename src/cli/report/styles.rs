//! The colours of the terminal.

use anstyle::{AnsiColor, Style};

use crate::tickets::pipeline::Status;

pub const BOLD: Style = Style::new().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const CYAN: Style = AnsiColor::Cyan.on_default().bold();

pub fn status_style(status: Status) -> Style {
    match status {
        Status::Done => GREEN,
        Status::Running => CYAN,
        Status::Waiting | Status::Escalated => YELLOW,
        Status::Halted => RED,
    }
}
