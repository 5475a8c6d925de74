//! Nests HTML's elements, and ends those whose end tags were left out.
//!
//! The libraries that build a tree keep no offsets.

use std::ops::Range;

use super::tags::{BLOCKS, Kind, Tag, VOIDS};
use crate::english::is_listed;

/// An element that stands deeper has no content of its own, which goes to its parent instead.
const MAX_DEPTH: usize = 96;

pub enum Node<'a> {
    Text(Range<usize>),
    Element(Element<'a>),
}

pub struct Element<'a> {
    pub tag: &'a Tag,
    pub children: Vec<Node<'a>>,
    /// A table or a quotation stands somewhere inside it.
    pub holds_structure: bool,
}

impl<'a> Element<'a> {
    fn new(tag: &'a Tag) -> Self {
        Self { tag, children: Vec::new(), holds_structure: false }
    }

    pub fn name(&self) -> &str {
        &self.tag.name
    }

    pub fn elements(&self) -> impl Iterator<Item = &Element<'a>> {
        self.children.iter().filter_map(|node| match node {
            Node::Element(element) => Some(element),
            Node::Text(_) => None,
        })
    }
}

/// The elements that a start tag ends, and those beyond which it does not look for them.
fn ended_by(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "td" | "th" => ("td th caption", "table"),
        "tr" => ("tr td th caption", "table"),
        "tbody" | "thead" | "tfoot" => ("tbody thead tfoot tr td th caption colgroup", "table"),
        "li" => ("li", "ul ol table"),
        "dt" | "dd" => ("dt dd", "dl table"),
        "option" => ("option", "select"),
        "body" => ("head", ""),
        _ if is_listed(BLOCKS, name) => ("p", "table"),
        _ => return None,
    })
}

/// The open elements, from the root down.
struct Open<'a>(Vec<Element<'a>>);

impl<'a> Open<'a> {
    fn add(&mut self, node: Node<'a>) {
        let Some(parent) = self.0.last_mut() else { return };
        if let Node::Element(child) = &node {
            parent.holds_structure |=
                child.holds_structure || matches!(child.name(), "table" | "blockquote");
        }
        parent.children.push(node);
    }

    fn close_to(&mut self, depth: usize) {
        while self.0.len() > depth.max(1) {
            if let Some(element) = self.0.pop() {
                self.add(Node::Element(element));
            }
        }
    }

    /// The depths of the elements with one of `names`, up to one of `limits`, the innermost first.
    fn find(&self, names: &str, limits: &str) -> impl Iterator<Item = usize> {
        let inner = self.0.iter().enumerate().skip(1).rev();
        let near = inner.take_while(move |(_, it)| !is_listed(limits, it.name()));
        near.filter(move |(_, it)| is_listed(names, it.name())).map(|(depth, _)| depth)
    }

    fn start(&mut self, tag: &'a Tag) {
        let ended = ended_by(&tag.name).and_then(|(names, limits)| self.find(names, limits).last());
        self.close_to(ended.unwrap_or(usize::MAX));
        if tag.closes_itself || is_listed(VOIDS, &tag.name) || self.0.len() >= MAX_DEPTH {
            self.add(Node::Element(Element::new(tag)));
        } else {
            self.0.push(Element::new(tag));
        }
    }

    fn end(&mut self, tag: &Tag) {
        let depth = self.find(&tag.name, if tag.name == "table" { "" } else { "table" }).next();
        self.close_to(depth.unwrap_or(usize::MAX));
    }
}

pub fn nest<'a>(root: &'a Tag, tags: &'a [Tag], text_bytes: usize) -> Vec<Node<'a>> {
    let mut open = Open(vec![Element::new(root)]);
    let mut done = 0;
    for tag in tags {
        if done < tag.range.start {
            open.add(Node::Text(done..tag.range.start));
        }
        done = tag.range.end;
        match tag.kind {
            Kind::Start => open.start(tag),
            Kind::End if tag.name == "br" => open.start(tag),
            Kind::End => open.end(tag),
            Kind::Comment => {}
        }
    }
    open.add(Node::Text(done..text_bytes));
    open.close_to(1);
    open.0.pop().map_or_else(Vec::new, |root| root.children)
}
