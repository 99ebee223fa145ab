//! The one place where bytes become text.
//!
//! Bytes are UTF-8, unless a byte order mark says that they are UTF-16. Nothing is guessed.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8};

use super::text;

pub struct Decoded {
    pub text: String,
    /// Whether some bytes were not text, and became `�`.
    pub is_lossy: bool,
}

pub fn decode(bytes: &[u8]) -> Decoded {
    let (text, _, is_lossy) = UTF_8.decode(bytes);
    Decoded { text: text.into_owned(), is_lossy }
}

/// For text that is only searched, or that git wrote itself, so that a `�` harms nobody.
pub fn lossy(bytes: &[u8]) -> String {
    decode(bytes).text
}

/// For a reader that works on bytes: UTF-8 with no byte order mark. Invalid UTF-8 is left for that
/// reader to find, so that it can name the line.
pub fn as_utf8(mut bytes: Vec<u8>) -> Vec<u8> {
    match Encoding::for_bom(&bytes) {
        Some((encoding, _)) if encoding != UTF_8 => lossy(&bytes).into_bytes(),
        Some((_, mark)) => bytes.split_off(mark),
        None => bytes,
    }
}

/// Decodes a command's inputs, and remembers those that lost bytes. Clones share one list.
#[derive(Clone, Default)]
pub struct Decoder(Rc<RefCell<BTreeSet<String>>>);

impl Decoder {
    /// The text of the input called `name`, with `\n` line ends.
    pub fn text(&self, name: impl Display, bytes: &[u8]) -> String {
        let decoded = decode(bytes);
        if decoded.is_lossy {
            self.0.borrow_mut().insert(name.to_string());
        }
        text::with_lf(decoded.text)
    }

    pub fn warnings(&self) -> Vec<String> {
        let warning =
            |name| format!("{name} is not UTF-8, so some of it was read as �; save it as UTF-8");
        self.0.borrow().iter().map(warning).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_chooses_the_encoding() {
        for bytes in
            [&b"\xc3\xa9"[..], b"\xef\xbb\xbf\xc3\xa9", b"\xff\xfe\xe9\0", b"\xfe\xff\0\xe9"]
        {
            assert_eq!(lossy(bytes), "é");
            assert_eq!(as_utf8(bytes.to_vec()), "é".as_bytes());
        }
    }

    #[test]
    fn loss_is_reported_once_and_nothing_is_guessed() {
        let decoder = Decoder::default();
        assert_eq!(decoder.text("clean.md", b"a\r\nb\r"), "a\nb\n");
        assert_eq!(decoder.text("latin.md", b"caf\xe9"), "caf�");
        decoder.clone().text("latin.md", b"caf\xe9");
        assert!(
            matches!(&decoder.warnings()[..], [only] if only.starts_with("latin.md is not UTF-8"))
        );
    }
}
