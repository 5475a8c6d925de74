//! A raw mail as its reader sees it: the usual headers, then the body.

use std::ops::Range;
use std::sync::LazyLock;

use mailparse::body::Body;
use mailparse::{MailHeader, ParsedMail, parse_header, parse_mail};
use regex::Regex;

use super::traced::{Traced, Unwrapped};
use super::{html, markup, transfer};
use crate::english::mail::SHOWN_HEADERS;
use crate::pattern;

/// A mail that is attached more deeply than this is read as it stands.
const MAX_ATTACHED_DEPTH: usize = 4;
const ENCODED_WORD: &str = r"=\?[\w*-]+\?[bBqQ]\?[^?\s]*\?=";

static HEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\A\s*(?:From \S+ .*\n)?((?:[A-Za-z][\w.-]*:.*\n(?:[ \t].*\S.*\n)*)+)\r?\n")
});
/// Only a mail has these. A memo or a form has none, and stays as it is.
static TRANSPORT: LazyLock<Regex> = LazyLock::new(|| {
    let headers = "mime-version:|content-transfer-encoding:|message-id: *<|received: from\
        |content-type: *(?:multipart/|text/html)";
    pattern(&format!("(?im)^(?:{headers})|{ENCODED_WORD}"))
});
static SHOWN: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i)^(?:{SHOWN_HEADERS})$")));
static MECHANICAL: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)^(?:content-|mime-|arc-|x-ms-|x-microsoft-|x-gm-)|signature$"));
static FOLD_OR_WORDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"{ENCODED_WORD}(?:\s+{ENCODED_WORD})*|\s*\n\s*")));

/// `None` if the text is no raw mail.
pub fn unwrap(original: &str) -> Option<Unwrapped> {
    let head = HEAD.captures(original)?.get(1).filter(|it| TRANSPORT.is_match(it.as_str()))?;
    let raw = Traced::original(original);
    let mail = parse_mail(&raw.text.as_bytes()[head.start()..]).ok()?;
    let mut reader = Reader { raw: &raw, plain: Unwrapped::default(), depth: 0 };
    reader.plain.hide(&raw, 0..head.start());
    reader.part(&mail);
    Some(reader.plain)
}

struct Reader<'a> {
    raw: &'a Traced,
    plain: Unwrapped,
    depth: usize,
}

impl Reader<'_> {
    /// Where a slice that the parser gave stands in the mail.
    fn range_of(&self, bytes: &[u8]) -> Range<usize> {
        let text = &self.raw.text;
        let start = bytes.as_ptr().addr().saturating_sub(text.as_ptr().addr());
        text.floor_char_boundary(start)..text.floor_char_boundary(start + bytes.len())
    }

    fn part(&mut self, part: &ParsedMail) {
        self.headers(&part.headers);
        let Some(last) = part.subparts.last() else { return self.body(part) };
        self.plain.hide_writing(self.raw, self.range_of(encoded_body(part)));
        // Of alternatives, a mail program shows the last that it can.
        let is_readable = |it: &&ParsedMail| {
            let kind = it.ctype.mimetype.as_str();
            let is_text = matches!(kind, "text/plain" | "text/html") || !it.subparts.is_empty();
            is_text && !it.raw_bytes.is_empty()
        };
        let chosen = part.subparts.iter().rfind(is_readable);
        let chosen = chosen.filter(|_| part.ctype.mimetype == "multipart/alternative");
        for subpart in &part.subparts {
            if chosen.is_none_or(|chosen| std::ptr::eq(chosen, subpart)) {
                self.part(subpart);
            } else {
                let shown = std::mem::take(&mut self.plain.shown);
                self.part(subpart);
                let unseen = std::mem::replace(&mut self.plain.shown, shown);
                self.plain.hidden.add_paragraph(&unseen);
            }
        }
        let end = self.range_of(part.raw_bytes).end;
        self.plain.hide_writing(self.raw, self.range_of(last.raw_bytes).end.min(end)..end);
    }

    fn headers(&mut self, headers: &[MailHeader]) {
        let mut shown = Traced::default();
        for header in headers {
            let key = self.range_of(header.get_key_raw());
            let value = self.range_of(header.get_value_raw());
            let line = self.unfolded(key.start..value.end.max(key.end));
            if SHOWN.is_match(&header.get_key_ref()) {
                shown.add(if shown.text.is_empty() { "" } else { "\n" });
                shown.copy(&line, line.all());
            } else if MECHANICAL.is_match(&header.get_key_ref()) && !line.text.contains("name=") {
                self.plain.hide_writing(&line, line.all());
            } else {
                self.plain.hidden.add_paragraph(&line);
            }
        }
        self.plain.shown.add_paragraph(&shown);
    }

    /// A header on one line, with its encoded words read.
    fn unfolded(&self, range: Range<usize>) -> Traced {
        let mut line = Traced::default();
        let mut done = range.start;
        for found in FOLD_OR_WORDS.find_iter(&self.raw.text[range.clone()]) {
            let place = range.start + found.start()..range.start + found.end();
            line.copy(self.raw, done..place.start);
            let alone = format!("x: {}", found.as_str());
            match parse_header(alone.as_bytes()).ok().filter(|_| found.as_str().starts_with('=')) {
                Some((words, _)) => line.put(&words.get_value(), self.raw.origin_of(&place)),
                None => line.add(" "),
            }
            done = place.end;
        }
        line.copy(self.raw, done..range.end);
        line
    }

    fn body(&mut self, part: &ParsedMail) {
        let kind = part.ctype.mimetype.as_str();
        let encoded = self.raw.slice(self.range_of(encoded_body(part)));
        let charset = &part.ctype.charset;
        let text = match part.get_body_encoded() {
            Body::QuotedPrintable(_) => transfer::quoted_printable(&encoded, charset),
            Body::Base64(body) => match body.get_decoded() {
                Ok(bytes) if is_text(kind, &bytes) => transfer::base64(&encoded, bytes, charset),
                // The file's name is among the hidden headers.
                Ok(_) => return,
                Err(_) => encoded,
            },
            _ => encoded,
        };
        let is_attached_mail = kind == "message/rfc822" && self.depth < MAX_ATTACHED_DEPTH;
        let plain = match is_attached_mail.then(|| parse_mail(text.text.as_bytes())) {
            Some(Ok(mail)) => {
                let plain = Unwrapped::default();
                let mut reader = Reader { raw: &text, plain, depth: self.depth + 1 };
                reader.part(&mail);
                reader.plain
            }
            _ if kind == "text/html" => html::unwrap_page(&text),
            _ => markup::unwrap(text.clone()),
        };
        self.plain.shown.add_paragraph(&plain.shown);
        self.plain.hidden.add_paragraph(&plain.hidden);
    }
}

/// A file of another type may be text as well, such as JSON or a misnamed CSV.
fn is_text(kind: &str, bytes: &[u8]) -> bool {
    kind.starts_with("text/")
        || kind.starts_with("message/")
        || (!bytes.starts_with(b"%PDF") && !bytes.contains(&0) && str::from_utf8(bytes).is_ok())
}

fn encoded_body<'a>(part: &'a ParsedMail<'a>) -> &'a [u8] {
    match part.get_body_encoded() {
        Body::Base64(body) | Body::QuotedPrintable(body) => body.get_raw(),
        Body::SevenBit(body) | Body::EightBit(body) => body.get_raw(),
        Body::Binary(body) => body.get_raw(),
    }
}
