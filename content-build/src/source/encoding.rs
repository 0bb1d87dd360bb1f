//! Bytes to text.

use std::sync::Arc;

use crate::diagnostics::{Code, Fault};
use crate::text::{Source, Span};

const SAVE_AS: &str = "save the file as UTF-8";

/// The text, as far as it can be read, and the fault if that is not all of it.
pub(super) fn decode(name: &str, mut bytes: Vec<u8>) -> (Arc<Source>, Option<Box<Fault>>) {
    let marked = matches!(bytes.first(), Some(0xef | 0xfe | 0xff));
    let (text, flaw) = match bytes[..] {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            (String::new(), Some((0, "this file is UTF-32")))
        }
        [0xff, 0xfe, ..] => utf16(&bytes[2..], u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(&bytes[2..], u16::from_be_bytes),
        [0, 1..=0x7f, ..] | [1..=0x7f, 0, ..] => {
            (String::new(), Some((0, "this file looks like UTF-16 with no byte-order mark")))
        }
        [0xef, 0xbb, 0xbf, ..] => {
            bytes.drain(..3);
            utf8(bytes)
        }
        _ => utf8(bytes),
    };
    let source = Arc::new(Source { name: name.to_owned(), text, marked, origins: None });
    let fault = flaw.map(|(at, message)| {
        let span = Span::new(at, source.text.ceil_char_boundary(at + 1));
        Box::new(Fault::new(Code::Encoding, source.place(span), message).help(SAVE_AS))
    });
    (source, fault)
}

type Decoded = (String, Option<(usize, &'static str)>);

fn utf8(bytes: Vec<u8>) -> Decoded {
    let error = match String::from_utf8(bytes) {
        Ok(text) => return (text, None),
        Err(error) => error,
    };
    let valid = error.utf8_error().valid_up_to();
    let bytes = error.as_bytes();
    // Replacement can triple the length, so it is kept from passing what a span can hold.
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(valid + (64 << 20))]).into_owned();
    (text, Some((valid, "this byte is not UTF-8; the file may be in a Windows code page")))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Decoded {
    let (units, odd) = bytes.as_chunks();
    let mut text = String::with_capacity(units.len());
    let mut flaw = None;
    for decoded in char::decode_utf16(units.iter().map(|&pair| unit(pair))) {
        if decoded.is_err() {
            flaw.get_or_insert((text.len(), "this is half of a UTF-16 character"));
        }
        text.push(decoded.unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    let cut = (!odd.is_empty())
        .then_some((text.len(), "the file ends in the middle of a UTF-16 character"));
    (text, flaw.or(cut))
}
