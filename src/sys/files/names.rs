//! File names as text, without loss. To git a name is any bytes, so a byte that is not UTF-8 stands as a character of
//! Unicode's last private-use block.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

const STAND_INS: u32 = 0x10_fe00;

fn stand_in(byte: u8) -> char {
    char::from_u32(STAND_INS + u32::from(byte)).expect("the whole block is made of characters")
}

fn stood_for(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(STAND_INS)?)
        .ok()
        .filter(|byte| !byte.is_ascii())
}

pub fn text(name: &[u8]) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        for character in chunk.valid().chars() {
            match stood_for(character) {
                Some(_) => text.extend(character.to_string().bytes().map(stand_in)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    text
}

pub fn bytes(text: &str) -> Vec<u8> {
    let mut name = Vec::with_capacity(text.len());
    for character in text.chars() {
        match stood_for(character) {
            Some(byte) => name.push(byte),
            None => name.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    name
}

pub fn path(text: &str) -> PathBuf {
    OsString::from_vec(bytes(text)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_comes_back_as_it_was() {
        assert_eq!(text("a b/日本語".as_bytes()), "a b/日本語");
        for name in [
            b"caf\xe9",
            &b"\xff\xc3/\xc3\xa9"[..],
            "\u{10fee9}\u{10fe2f}".as_bytes(),
        ] {
            assert_eq!(bytes(&text(name)), name);
        }
    }
}
