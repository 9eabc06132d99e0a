//! Who listens on a port of this machine.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

const LISTENING: &str = "0A";

/// The inodes of the sockets that take what is sent to `port`. `tables` is the `net` folder of a process in `/proc`.
pub fn listeners(tables: &Path, port: u16, is_stream: bool) -> Vec<u64> {
    let suffix = format!(":{port:04X}");
    let mut inodes = Vec::new();
    for table in if is_stream {
        ["tcp", "tcp6"]
    } else {
        ["udp", "udp6"]
    } {
        let Ok(file) = File::open(tables.join(table)) else {
            continue;
        };
        for line in BufReader::new(file).lines().skip(1).map_while(Result::ok) {
            let [_, local, _, state, _, _, _, _, _, inode, ..] =
                line.split_whitespace().collect::<Vec<_>>()[..]
            else {
                continue;
            };
            // Listeners come first, and the connections after them may be very many.
            if is_stream && state != LISTENING {
                break;
            }
            inodes.extend(
                inode
                    .parse::<u64>()
                    .ok()
                    .filter(|_| local.ends_with(&suffix)),
            );
        }
    }
    inodes
}
