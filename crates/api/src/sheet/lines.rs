//! A file's bytes as numbered lines of text.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::error::{MAX_ROW_BYTES, SheetError};

const SIGNATURES: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a workbook (.xlsx, .ods) or another ZIP archive"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook (.xls)"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"%PDF-", "a PDF"),
];

#[derive(Clone)]
pub struct Line {
    /// From 1.
    pub number: usize,
    /// Without its line end.
    pub text: String,
}

/// A byte-order mark says whether the bytes are UTF-8 or UTF-16, and is taken off.
pub fn decoded<Source: Read>(source: Source) -> DecodeReaderBytes<Source, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

pub struct Lines<Source> {
    source: BufReader<DecodeReaderBytes<Source, Vec<u8>>>,
    number: usize,
    follows_return: bool,
}

impl<Source: Read> Lines<Source> {
    pub fn new(source: Source) -> Self {
        Self { source: BufReader::new(decoded(source)), number: 0, follows_return: false }
    }

    /// A line ends at LF, CRLF or CR.
    fn read_bytes(&mut self) -> Result<Option<Vec<u8>>, SheetError> {
        if std::mem::take(&mut self.follows_return) && self.source.fill_buf()?.starts_with(b"\n") {
            self.source.consume(1);
        }
        let mut bytes = Vec::new();
        while bytes.len() <= MAX_ROW_BYTES {
            let buffer = self.source.fill_buf()?;
            if buffer.is_empty() {
                return Ok((!bytes.is_empty()).then_some(bytes));
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            bytes.extend_from_slice(&buffer[..length]);
            self.follows_return = buffer.get(length) == Some(&b'\r');
            self.source.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some(bytes));
            }
        }
        Err(SheetError::TooLarge { line: self.number })
    }

    fn read(&mut self) -> Result<Option<Line>, SheetError> {
        self.number += 1;
        let number = self.number;
        let Some(bytes) = self.read_bytes()? else { return Ok(None) };
        if number == 1 {
            if let Some((_, format)) = SIGNATURES.iter().find(|(it, _)| bytes.starts_with(it)) {
                return Err(SheetError::OtherFormat(format));
            } else if bytes.iter().take(2).any(|byte| *byte == 0) {
                // So starts UTF-16 without its mark.
                return Err(SheetError::NotUtf8 { line: number });
            }
        }
        let text = String::from_utf8(bytes).map_err(|_| SheetError::NotUtf8 { line: number })?;
        Ok(Some(Line { number, text }))
    }
}

impl<Source: Read> Iterator for Lines<Source> {
    type Item = Result<Line, SheetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
