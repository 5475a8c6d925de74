//! Takes Markdown's marks off a text. Its lines, lists and tables stay as they were written.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag};
use regex::Regex;

use super::traced::{Traced, Unwrapped};
use crate::pattern;

/// Any text is valid Markdown, so only one with a mark that plain text seldom has is read as such.
static SURE_MARK: LazyLock<Regex> = LazyLock::new(|| {
    let marks = [
        r"\A# \p{Lu}|^# \p{Lu}[^\n|]*\n\r?\n|^#{2,6} \S|^```|^ *\|? *:?-{3,}:? *\|",
        r"(?:^|[^*\w])\*{2,3}(?:[\p{L}\p{Sc}]|\d[^*\n]*[^*\d\n])[^*\n]*\*{2,3}(?:[^*]|$)",
        r"\]\((?:https?:|mailto:|tel:|[/#])|(?:^| )~~[^~\s][^~\n]*~~",
    ];
    pattern(&format!("(?m){}", marks.join("|")))
});

/// What becomes of a stretch of the text.
enum Edit {
    Drop,
    Hide,
    Space,
}

type Edits = Vec<(Range<usize>, Edit)>;

pub fn unwrap(source: Traced) -> Unwrapped {
    let mut edits = if SURE_MARK.is_match(&source.text) { edits(&source.text) } else { Vec::new() };
    if edits.is_empty() {
        return Unwrapped { shown: source, hidden: Traced::default() };
    }
    edits.sort_by_key(|(range, _)| range.start);
    let mut plain = Unwrapped::default();
    let mut done = 0;
    for (range, edit) in edits {
        if range.start < done || source.text.get(range.clone()).is_none() {
            continue;
        }
        plain.shown.copy(&source, done..range.start);
        done = range.end;
        match edit {
            Edit::Drop => {}
            Edit::Hide => plain.hide(&source, range),
            Edit::Space => plain.shown.add(" "),
        }
    }
    plain.shown.copy(&source, done..source.text.len());
    plain
}

fn edits(text: &str) -> Edits {
    let mut edits = Edits::new();
    // Where the last event ended, which at a link's end is where its words do.
    let mut last_end = 0;
    let mut links = Vec::new();
    for (event, range) in Parser::new_ext(text, Options::ENABLE_STRIKETHROUGH).into_offset_iter() {
        let Some(written) = text.get(range.clone()) else { continue };
        match event {
            Event::Start(Tag::Emphasis) if is_emphasis(text, &range) => {
                drop_ends(&mut edits, &range, 1)
            }
            Event::Start(Tag::Strong) if is_emphasis(text, &range) => {
                drop_ends(&mut edits, &range, 2)
            }
            Event::Start(Tag::Strikethrough) if written.starts_with("~~") => {
                drop_ends(&mut edits, &range, 2);
                edits.push((range.start + 2..range.end - 2, Edit::Hide));
            }
            Event::Start(Tag::Heading { .. }) => heading(&mut edits, written, range.start),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                fences(&mut edits, written, range.start)
            }
            Event::Start(Tag::Link { link_type, .. } | Tag::Image { link_type, .. }) => {
                last_end = range.start + written.find('[').map_or(0, |at| at + 1);
                links.push((link_type == LinkType::Inline).then_some(range.start..last_end));
            }
            Event::End(pulldown_cmark::TagEnd::Link | pulldown_cmark::TagEnd::Image) => {
                let target = text.get(last_end..range.end).and_then(|rest| rest.find("]("));
                if let Some((opening, at)) = links.pop().flatten().zip(target) {
                    let at = last_end + at;
                    edits.extend([(opening, Edit::Drop), (at..at + 2, Edit::Drop)]);
                    edits.push((at + 2..range.end - 1, Edit::Hide));
                    edits.push((range.end - 1..range.end, Edit::Drop));
                }
                last_end = range.end;
            }
            Event::Code(_) => {
                drop_ends(&mut edits, &range, written.bytes().take_while(|it| *it == b'`').count());
                last_end = range.end;
            }
            Event::Text(_) => {
                if range.start > last_end && text[..range.start].ends_with('\\') {
                    // An escaped bar must not end its cell.
                    edits.push(match written.starts_with('|') {
                        true => (range.start - 1..range.start + 1, Edit::Space),
                        false => (range.start - 1..range.start, Edit::Drop),
                    });
                }
                last_end = range.end;
            }
            _ => {}
        }
    }
    edits
}

fn drop_ends(edits: &mut Edits, range: &Range<usize>, bytes: usize) {
    edits.push((range.start..range.start + bytes, Edit::Drop));
    edits.push((range.end - bytes..range.end, Edit::Drop));
}

/// Markdown also sees emphasis in `2*3*4`, in `__init__` and around a masked card's digits.
fn is_emphasis(text: &str, range: &Range<usize>) -> bool {
    let written = &text[range.clone()];
    let before = &text[..range.start];
    let marks_before = before.bytes().rev().take(4).take_while(|it| *it == b'*').count();
    let marks = marks_before + written.bytes().take(4).take_while(|it| *it == b'*').count();
    let is_in_word = before.ends_with(char::is_alphanumeric)
        || (text[range.end..].starts_with(char::is_alphanumeric) && !written.ends_with(":**"));
    let is_name = written.starts_with("__") && written[2..].starts_with(char::is_lowercase);
    marks <= 3 && !is_in_word && !is_name
}

/// One `#` may also stand for "number", as in "# of guests" or above a table's first column.
fn heading(edits: &mut Edits, written: &str, start: usize) {
    let title = written.trim_start_matches('#');
    let marks = written.len() - title.len();
    let words = title.trim();
    let is_number_sign = marks == 1
        && (words.starts_with(|it: char| it.is_lowercase() || it.is_numeric())
            || words.contains(['|', '\t'])
            || words.contains("  "));
    if marks > 0 && title.starts_with(' ') && !is_number_sign {
        edits.push((start..start + marks + 1, Edit::Drop));
    }
}

/// The name of a block's language stays, since any words can stand in its place.
fn fences(edits: &mut Edits, written: &str, start: usize) {
    let opening = written.len() - written.trim_start_matches('`').len();
    edits.push((start..start + opening, Edit::Drop));
    let block = written.trim_end();
    edits.push((start + block.trim_end_matches('`').len()..start + block.len(), Edit::Drop));
}
