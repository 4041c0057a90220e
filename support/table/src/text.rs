//! Bytes to text.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// How much of a stream its encoding is guessed from.
const HEAD_BYTES: u64 = 64 << 10;

/// Decodes a whole file, whatever its encoding, and drops its byte-order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    guess(bytes, true).decode(bytes).0
}

/// Like [`decode`], for a file of any size. UTF-8 passes through unchecked.
pub fn decode_stream<R: Read>(mut input: R) -> io::Result<impl Read> {
    let mut head = Vec::new();
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(Some(guess(&head, false)).filter(|&encoding| encoding != UTF_8))
        .bom_override(true)
        .strip_bom(true)
        .utf8_passthru(true)
        .build(Cursor::new(head).chain(input)))
}

fn guess(bytes: &[u8], whole: bool) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, whole);
    detector.guess(None, Utf8Detection::Allow)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_encodings_give_the_same_text() {
        let utf16 = |text: &str| -> Vec<u8> {
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
        };
        let (german, japanese) = ("Größe prüfen, überall", "機能名,登録,参照,更新,削除");
        for (bytes, text) in [
            (german.into(), german),
            (format!("\u{feff}{german}").into(), german),
            (utf16(german), german),
            (encoding_rs::WINDOWS_1252.encode(german).0.into(), german),
            (encoding_rs::SHIFT_JIS.encode(japanese).0.into(), japanese),
        ] {
            assert_eq!(decode(&bytes), text);
            assert_eq!(io::read_to_string(decode_stream(&bytes[..]).unwrap()).unwrap(), text);
        }
    }
}
