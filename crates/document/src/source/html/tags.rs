//! HTML's tags and comments, with their places. Whatever lies between them is text.

use std::ops::Range;
use std::sync::LazyLock;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Token, Tokenizer};
use regex::Regex;

use crate::english::is_listed;
use crate::pattern;
use crate::source::traced::Traced;

pub const BLOCKS: &str = "address article aside blockquote body caption center dd details dialog \
    div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr html legend li \
    main nav ol p pre section summary table tbody td tfoot th thead tr ul";
pub const VOIDS: &str = "area base br col embed hr img input link meta source track wbr";
const OTHERS: &str = "a abbr audio b bdi big button canvas cite code colgroup del em font head i \
    iframe ins kbd label mark noscript object optgroup option path picture q s samp script select \
    small span strike strong style sub sup svg template textarea time title tt u var video xml";

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern("&(?:#?[0-9A-Za-z]{1,32};|nbsp)"));

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    #[default]
    Start,
    End,
    /// Also a doctype.
    Comment,
}

#[derive(Default)]
pub struct Tag {
    pub kind: Kind,
    pub name: String,
    pub range: Range<usize>,
    /// Each one's name, and the place of its value.
    pub attributes: Vec<(String, Range<usize>)>,
    pub closes_itself: bool,
}

impl Tag {
    pub fn attribute(&self, name: &str) -> Option<Range<usize>> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone())
    }

    pub fn is_standard(&self) -> bool {
        [BLOCKS, VOIDS, OTHERS].iter().any(|names| is_listed(names, &self.name))
    }

    /// Word's `<o:p>` and `<my-widget>` are markup. `<ida@example.com>` and `<name>` are text.
    pub fn is_markup(&self) -> bool {
        let is_own = |mark| {
            let is_word = |it: &str| !it.is_empty() && it.bytes().all(|b| b.is_ascii_lowercase());
            self.name.contains(mark) && self.name.split(mark).all(is_word)
        };
        self.kind == Kind::Comment || self.is_standard() || is_own(':') || is_own('-')
    }
}

/// In their order, and none overlapping.
pub fn tags(text: &str) -> Vec<Tag> {
    let mut open = Tag::default();
    let lossy = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
        let range =
            text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end.max(span.start));
        match event {
            CallbackEvent::OpenStartTag { name } => {
                open = Tag { name: lossy(name), range, ..Tag::default() }
            }
            CallbackEvent::AttributeName { name } => open.attributes.push((lossy(name), 0..0)),
            CallbackEvent::AttributeValue { .. } => open.attributes.last_mut()?.1 = range,
            CallbackEvent::CloseStartTag { self_closing } => {
                (open.range.end, open.closes_itself) = (range.end, self_closing);
                return Some(std::mem::take(&mut open));
            }
            CallbackEvent::EndTag { name } => {
                return Some(Tag { kind: Kind::End, name: lossy(name), range, ..Tag::default() });
            }
            CallbackEvent::Comment { .. }
            | CallbackEvent::Doctype { .. }
            | CallbackEvent::ProcessingInstruction { .. } => {
                return Some(Tag { kind: Kind::Comment, range, ..Tag::default() });
            }
            CallbackEvent::String { .. } | CallbackEvent::Error(_) => {}
        }
        None
    });
    emitter.naively_switch_states(true);
    let mut end = 0;
    let is_next = |tag: &Tag| {
        let written = text.get(tag.range.clone()).unwrap_or_default();
        let is_next = tag.range.start >= end && written.starts_with('<') && written.ends_with('>');
        end = if is_next { tag.range.end } else { end };
        is_next
    };
    Tokenizer::new_with_emitter(text, emitter).flatten().filter(is_next).collect()
}

pub fn has_reference(text: &str) -> bool {
    REFERENCE.is_match(text)
}

/// `range`, with each reference such as `&amp;` as its character.
pub fn decoded(source: &Traced, range: Range<usize>) -> Traced {
    let mut text = Traced::default();
    let mut done = range.start;
    for found in REFERENCE.find_iter(&source.text[range.clone()]) {
        let place = range.start + found.start()..range.start + found.end();
        let read = Tokenizer::new(found.as_str()).flatten().find_map(|token| match token {
            Token::String(read) => Some(String::from_utf8_lossy(&read).into_owned()),
            _ => None,
        });
        // The start of an unknown name is no reference: "&notes;" is not "¬es;".
        if let Some(read) = read.filter(|read| read.chars().count() <= 2) {
            text.copy(source, done..place.start);
            text.put(&read, source.origin_of(&place));
            done = place.end;
        }
    }
    text.copy(source, done..range.end);
    text
}
