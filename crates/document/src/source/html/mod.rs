//! HTML as the text that it shows, and the words that it does not show.

mod grid;
mod page;
mod tags;
mod tree;
mod writer;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use self::page::Page;
use self::tags::{BLOCKS, Kind, Tag, decoded};
use super::traced::{Traced, Unwrapped};
use crate::english::is_listed;
use crate::pattern;

/// Their values are settings. Those of any other attribute may be words.
const SETTINGS: &str = "align background bgcolor border cellpadding cellspacing charset checked \
    class clear color cols colspan dir disabled face for height hidden http-equiv id lang link \
    media method name nowrap rel role rows rowspan scope selected size span start style target \
    type valign vlink width";

static CODE: LazyLock<Regex> = LazyLock::new(|| pattern("(?s:```.*?```)|`[^`\n]+`"));

/// What parts the lines of a text.
#[derive(Clone, Copy)]
pub enum Layout {
    ByTags,
    /// Its own line ends too, as in a plain text or Markdown with a few tags.
    ByLines,
}

/// For a text that is known to be HTML.
pub fn unwrap_page(source: &Traced) -> Unwrapped {
    unwrap(source, tags::tags(&source.text), Layout::ByTags)
}

/// `None` for a text that at most speaks of tags.
pub fn unwrap_if_marked_up(source: &Traced) -> Option<(Unwrapped, Layout)> {
    let text = source.text.as_str();
    if !text.contains('<') {
        return None;
    }
    let mut tags = tags::tags(text);
    let start = text.len() - text.trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}']).len();
    let is_block = |tag: &Tag| is_listed(BLOCKS, &tag.name) || tag.name == "br";
    let is_page = tags.first().is_some_and(|tag| tag.range.start == start && tag.is_markup())
        && tags.last().is_some_and(|tag| tag.range.end == text.trim_end().len())
        && tags.iter().any(is_block);
    if !is_page {
        let code: Vec<Range<usize>> = CODE.find_iter(text).map(|it| it.range()).collect();
        tags.retain(|tag| {
            let next = code.get(code.partition_point(|it| it.end <= tag.range.start));
            next.is_none_or(|it| it.start > tag.range.start)
        });
    }
    let layout = if is_page { Layout::ByTags } else { Layout::ByLines };
    is_marked_up(text, &tags).then(|| (unwrap(source, tags, layout), layout))
}

pub fn with_references_read(source: Traced) -> Traced {
    if tags::has_reference(&source.text) { decoded(&source, source.all()) } else { source }
}

/// A sign of HTML is an element that ends, a comment, or a tag that touches the words beside it as
/// no mention of one does. XML has more elements of its own than of HTML's.
fn is_marked_up(text: &str, tags: &[Tag]) -> bool {
    let mut started = HashSet::new();
    let (mut signs, mut foreign) = (0, 0);
    for tag in tags {
        let (before, after) = (&text[..tag.range.start], &text[tag.range.end..]);
        match tag.kind {
            Kind::Comment => signs += usize::from(text[tag.range.clone()].starts_with("<!--")),
            Kind::End if !tag.is_markup() => foreign += 1,
            Kind::End => signs += usize::from(tag.is_standard() && started.contains(&tag.name)),
            Kind::Start => {
                started.insert(&tag.name);
                let is_mention = (before.is_empty() || before.ends_with([' ', '(', '"', '\'']))
                    && after.starts_with([' ', '.', ',', '?', ')', '"', '\'']);
                let is_break = is_listed("br p li tr td", &tag.name) && tag.attributes.is_empty();
                signs += usize::from(is_break && !is_mention);
            }
        }
    }
    signs > foreign
}

fn unwrap(source: &Traced, mut tags: Vec<Tag>, layout: Layout) -> Unwrapped {
    tags.retain(Tag::is_markup);
    let root = Tag::default();
    let mut plain = Page::read(source, &tree::nest(&root, &tags, source.text.len()), layout);
    tags.iter().for_each(|tag| hide_words_of(tag, source, &mut plain));
    plain
}

fn hide_words_of(tag: &Tag, source: &Traced, plain: &mut Unwrapped) {
    let written = &source.text[tag.range.clone()];
    // Outlook's conditional comments hold only layout.
    let is_comment = written.starts_with("<!--") && !written.starts_with("<!--[if ");
    let is_active = is_listed("script iframe object embed", &tag.name)
        || tag.attributes.iter().any(|(name, _)| name.starts_with("on"));
    // That such a tag is there may itself be what a caller looks for.
    if is_comment || is_active {
        return plain.hidden.add_paragraph(&decoded(source, tag.range.clone()));
    }
    let mut done = tag.range.start;
    for (name, value) in &tag.attributes {
        let is_setting = is_listed(SETTINGS, name) || name.starts_with("xmlns");
        if is_setting || value.start < done || value.end > tag.range.end {
            continue;
        }
        plain.hide_writing(source, done..value.start);
        done = value.end;
        let is_file = source.text[value.clone()].starts_with("data:image/");
        if is_file {
            plain.hide_writing(source, value.clone());
        } else if tag.name != "input" || name != "value" {
            // A page's own attributes are named for what they hold.
            let mut line = Traced::default();
            if let Some(key) = name.strip_prefix("data-") {
                let start = source.origin(value.start).start;
                line.put(&format!("{key}: "), start..start);
            }
            let words = decoded(source, value.clone());
            line.copy(&words, words.all());
            plain.hidden.add_paragraph(&line);
        }
    }
    plain.hide_writing(source, done..tag.range.end);
}
