//! Runs a program with a pseudo-terminal as its stdout and stderr.

use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::{pty, termios};

/// All that it wrote, escape codes included.
pub fn at_terminal(mut command: Command, columns: u16) -> String {
    let screen = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&screen)
        .and_then(|()| pty::unlockpt(&screen))
        .unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let device = rustix::fs::open(
        pty::ptsname(&screen, Vec::new()).unwrap(),
        flags,
        Mode::empty(),
    )
    .unwrap();
    let size = termios::Winsize {
        ws_row: 24,
        ws_col: columns,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    termios::tcsetwinsize(&device, size).unwrap();

    command
        .env("TERM", "xterm-256color")
        .stdin(Stdio::null())
        .stdout(device.try_clone().unwrap())
        .stderr(device);
    let mut child = command.spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    // Linux reports the closing of the other end as an error.
    let _ = File::from(screen).read_to_end(&mut shown);
    child.wait().unwrap();
    String::from_utf8(shown).unwrap().replace("\r\n", "\n")
}
