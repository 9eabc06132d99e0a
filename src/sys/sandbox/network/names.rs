//! Answers a run's questions to its name server, for the programs that use no proxy.

use std::net::IpAddr;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixDatagram;

use super::gate::Gate;
use super::hosts::Host;

const HEADER_BYTES: usize = 12;
const IPV4: u16 = 1;
const IPV6: u16 = 28;
const NO_SUCH_NAME: u8 = 3;
/// So many fit an answer of the classic size.
const MOST_ADDRESSES: usize = 8;

/// Until the other end of `socket` is closed.
pub fn serve(socket: OwnedFd, gate: &Gate) {
    let socket = UnixDatagram::from(socket);
    let mut buffer = [0; 1500];
    while let Ok(length @ 1..) = socket.recv(&mut buffer) {
        let answer = answer(&buffer[..length], |name| {
            gate.addresses_of(&Host::new(name, None))
                .unwrap_or_default()
        });
        if answer.is_none_or(|answer| socket.send(&answer).is_err()) {
            return;
        }
    }
}

fn answer(query: &[u8], look_up: impl FnOnce(&str) -> Vec<IpAddr>) -> Option<Vec<u8>> {
    let mut labels = Vec::new();
    let mut end = HEADER_BYTES;
    while let length @ 1.. = usize::from(*query.get(end)?) {
        labels.push(str::from_utf8(query.get(end + 1..=end + length)?).ok()?);
        end += 1 + length;
    }
    // After the name come its type and its class.
    let question = query.get(HEADER_BYTES..end + 5)?;
    let kind = u16::from_be_bytes([query[end + 1], query[end + 2]]);
    let addresses = look_up(&labels.join("."));
    let of_kind = addresses
        .iter()
        .filter_map(|address| match (address, kind) {
            (IpAddr::V4(address), IPV4) => Some(address.octets().to_vec()),
            (IpAddr::V6(address), IPV6) => Some(address.octets().to_vec()),
            _ => None,
        });
    let records: Vec<_> = of_kind.take(MOST_ADDRESSES).collect();

    let code = if addresses.is_empty() {
        NO_SUCH_NAME
    } else {
        0
    };
    let mut answer = vec![
        query[0],
        query[1],
        0x85,
        0x80 | code,
        0,
        1,
        0,
        records.len() as u8,
        0,
        0,
        0,
        0,
    ];
    answer.extend(question);
    for record in records {
        // The question's name, the type, the Internet class, a minute to live, and the length.
        answer.extend([
            0xc0,
            HEADER_BYTES as u8,
            0,
            kind as u8,
            0,
            1,
            0,
            0,
            0,
            60,
            0,
            record.len() as u8,
        ]);
        answer.extend(record);
    }
    Some(answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUERY: &[u8] = b"\x12\x34\x01\0\0\x01\0\0\0\0\0\0\x02db\x07example\0\0\x01\0\x01";

    #[test]
    fn a_name_gets_its_addresses_of_the_kind_asked_for_or_does_not_exist() {
        let found = answer(QUERY, |name| {
            assert_eq!(name, "db.example");
            vec!["::1".parse().unwrap(), "192.0.2.7".parse().unwrap()]
        });
        let found = found.unwrap();
        assert_eq!((&found[..2], found[3], found[7]), (&QUERY[..2], 0x80, 1));
        assert!(found.ends_with(&[0, 4, 192, 0, 2, 7]));
        assert_eq!(
            answer(QUERY, |_| Vec::new()).unwrap()[3],
            0x80 | NO_SUCH_NAME
        );
    }

    #[test]
    fn a_query_that_is_cut_short_gets_no_answer() {
        assert!((0..QUERY.len()).all(|length| answer(&QUERY[..length], |_| Vec::new()).is_none()));
    }
}
