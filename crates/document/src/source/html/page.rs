//! Writes HTML's elements as the text that a browser would show.

use std::sync::LazyLock;

use regex::Regex;

use super::Layout;
use super::grid::{Cell, Grid};
use super::tags::{BLOCKS, Tag, decoded};
use super::tree::{Element, Node};
use super::writer::{Gap, Writer};
use crate::english::is_listed;
use crate::pattern;
use crate::source::traced::{Traced, Unwrapped};

const PARAGRAPHS: &str = "blockquote dl h1 h2 h3 h4 h5 h6 hr ol p pre table ul";
/// What is struck out is seen, but no longer meant.
const UNSEEN: &str = "del iframe noscript s script strike template title xml";

static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    let rules = r"display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*0(?:\.0+)?\s*(?:[;!]|$)";
    pattern(&format!(r"(?i-u)(?:^|[;\s])(?:{rules})"))
});
/// Layouts give an outer element no size, and the inner ones their own.
static SIZELESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)font-size\s*:\s*[01](?:px|pt)?\s*(?:[;!]|$)"));

pub struct Page<'a> {
    source: &'a Traced,
    layout: Layout,
    writer: Writer,
    hidden: Traced,
    /// What spans may still add to tables.
    spare_bytes: usize,
}

impl<'a> Page<'a> {
    pub fn read(source: &'a Traced, nodes: &[Node], layout: Layout) -> Unwrapped {
        let (writer, hidden) = Default::default();
        let mut page = Self { source, layout, writer, hidden, spare_bytes: source.text.len() };
        page.nodes(nodes);
        Unwrapped { shown: page.writer.written, hidden: page.hidden }
    }

    fn value(&self, tag: &Tag, attribute: &str) -> &'a str {
        tag.attribute(attribute).map_or("", |value| &self.source.text[value])
    }

    fn nodes(&mut self, nodes: &[Node]) {
        let mut is_after_element = false;
        for node in nodes {
            match node {
                Node::Text(range) => {
                    let text = decoded(self.source, range.clone());
                    match self.layout {
                        Layout::ByTags => self.writer.flow(&text),
                        Layout::ByLines => self.writer.keep(&text),
                    }
                }
                Node::Element(element) => {
                    self.writer.part(if is_after_element { Gap::Seam } else { Gap::None });
                    self.element(element);
                }
            }
            is_after_element = matches!(node, Node::Element(_));
        }
    }

    fn nodes_by(&mut self, layout: Layout, nodes: &[Node]) {
        let outer = std::mem::replace(&mut self.layout, layout);
        self.nodes(nodes);
        self.layout = outer;
    }

    fn apart(&mut self, nodes: &[Node]) -> Traced {
        let outer = std::mem::take(&mut self.writer);
        self.nodes_by(Layout::ByTags, nodes);
        std::mem::replace(&mut self.writer, outer).written
    }

    fn hide(&mut self, element: &Element) {
        let text = self.apart(&element.children);
        self.hidden.add_paragraph(&text);
    }

    fn is_unseen(&self, element: &Element) -> bool {
        let style = self.value(element.tag, "style");
        is_listed(UNSEEN, element.name())
            || element.tag.attribute("hidden").is_some()
            || INVISIBLE.is_match(style)
            || (SIZELESS.is_match(style) && element.elements().next().is_none())
    }

    fn element(&mut self, element: &Element) {
        if self.is_unseen(element) {
            return self.hide(element);
        }
        let (tag, name) = (element.tag, element.name());
        let gap = match name {
            // Word writes each line as a paragraph without margins.
            "p" if self.value(tag, "class").contains("Mso") => Gap::Line,
            _ if is_listed(PARAGRAPHS, name) => Gap::Paragraph,
            _ if is_listed(BLOCKS, name) => Gap::Line,
            "button" | "label" | "select" | "textarea" | "input" | "img" => Gap::Space,
            _ => Gap::None,
        };
        self.writer.part(gap);
        let length = self.writer.written.text.len();
        self.content(element);
        if gap >= Gap::Line && name != "dt" {
            self.writer.release_line();
        }
        let is_blank_line = name == "p" && self.writer.written.text.len() == length;
        self.writer.part(if is_blank_line { Gap::Paragraph } else { gap });
    }

    fn content(&mut self, element: &Element) {
        let Element { tag, children, .. } = element;
        let origin = self.source.origin_of(&tag.range);
        let place = origin.start..origin.start;
        match element.name() {
            "br" => self.writer.break_line(),
            "input" => self.input(tag),
            "select" => self.select(element),
            "table" => self.table(element),
            "pre" | "textarea" => self.nodes_by(Layout::ByLines, children),
            "ol" | "ul" | "dl" => self.list(element),
            "style" => {
                let rules = self.apart(children);
                let writing = rules.writing_in(rules.all());
                writing.for_each(|range| self.hidden.add_paragraph(&rules.slice(range)));
            }
            "blockquote" => {
                self.writer.quote_depth += 1;
                self.nodes(children);
                self.writer.quote_depth -= 1;
            }
            "sup" => {
                let raised = self.apart(children);
                // Raised digits must not lengthen the number before them.
                let is_digit = |it: char| it.is_ascii_digit();
                if self.writer.written.text.ends_with(is_digit) && raised.text.starts_with(is_digit)
                {
                    self.writer.mark("^", place);
                }
                self.writer.flow(&raised);
            }
            "div" if self.is_signature(tag) && !element.holds_structure => {
                self.writer.mark("--", place);
                self.writer.part(Gap::Line);
                self.nodes(children);
            }
            _ => self.nodes(children),
        }
    }

    /// Outlook's element of that name is left out, since people type their message into it.
    fn is_signature(&self, tag: &Tag) -> bool {
        let mut classes = self.value(tag, "class").split(' ');
        let is_marked = self.writer.written.text.ends_with("--");
        !is_marked && classes.any(|class| matches!(class, "gmail_signature" | "moz-signature"))
    }

    fn list(&mut self, list: &Element) {
        let mut number = self.value(list.tag, "start").parse::<u32>().map_or(1, u64::from);
        let outer = std::mem::replace(&mut self.layout, Layout::ByTags);
        self.list_items(list, list.name() == "ol", &mut number);
        self.layout = outer;
    }

    fn list_items(&mut self, parent: &Element, is_numbered: bool, number: &mut u64) {
        for node in &parent.children {
            let item = match node {
                Node::Element(item) if !self.is_unseen(item) => item,
                _ => {
                    self.nodes(std::slice::from_ref(node));
                    continue;
                }
            };
            match item.name() {
                "li" => {
                    let bullet = if is_numbered { format!("{number}.") } else { "-".to_owned() };
                    let start = self.source.origin(item.tag.range.start).start;
                    *number += 1;
                    self.writer.part(Gap::Line);
                    self.writer.mark(&bullet, start..start);
                    self.writer.hold_line();
                    self.element(item);
                }
                "dt" => {
                    self.writer.release_line();
                    self.element(item);
                    let is_marked = self.writer.written.text.ends_with([':', '?']);
                    self.writer.written.add(if is_marked { "" } else { ":" });
                    self.writer.hold_line();
                }
                "div" if parent.name() == "dl" => self.list_items(item, is_numbered, number),
                _ => self.element(item),
            }
        }
    }

    fn input(&mut self, tag: &Tag) {
        let kind = self.value(tag, "type").to_ascii_lowercase();
        let value = decoded(self.source, tag.attribute("value").unwrap_or_default());
        match kind.as_str() {
            "checkbox" | "radio" => {
                let mark = if tag.attribute("checked").is_some() { "[x]" } else { "[ ]" };
                self.writer.mark(mark, self.source.origin_of(&tag.range));
                self.hidden.add_paragraph(&value);
            }
            "hidden" | "password" => self.hidden.add_paragraph(&value),
            _ => self.writer.flow(&value),
        }
    }

    /// Only the options that were chosen are shown.
    fn select(&mut self, select: &Element) {
        for node in &select.children {
            match node {
                Node::Element(group) if group.name() == "optgroup" => self.select(group),
                Node::Element(it)
                    if it.name() == "option" && it.tag.attribute("selected").is_none() =>
                {
                    self.hide(it)
                }
                _ => self.nodes(std::slice::from_ref(node)),
            }
            self.writer.part(Gap::Space);
        }
    }

    fn table(&mut self, table: &Element) {
        let outer = std::mem::replace(&mut self.layout, Layout::ByTags);
        let mut rows = Vec::new();
        self.gather_rows(table, &mut rows);
        let mut grid = Grid::default();
        let mut has_header = false;
        for cells in &rows {
            let holds_structure = cells.iter().any(|cell| cell.holds_structure);
            if holds_structure && !has_header {
                grid.write(&mut self.writer, &mut self.spare_bytes);
                cells.iter().for_each(|cell| self.element(cell));
                continue;
            }
            has_header |= cells.len() > 1 && cells.iter().all(|cell| cell.name() == "th");
            let cells: Vec<Cell> = cells.iter().map(|cell| self.cell(cell)).collect();
            if !has_header && are_blocks(&cells, rows.len()) {
                grid.write(&mut self.writer, &mut self.spare_bytes);
                for cell in &cells {
                    self.writer.part(Gap::Paragraph);
                    self.writer.keep(&cell.text);
                    self.writer.part(Gap::Paragraph);
                }
            } else {
                grid.add_row(cells, &mut self.spare_bytes);
            }
        }
        grid.write(&mut self.writer, &mut self.spare_bytes);
        self.layout = outer;
    }

    /// What stands in a table but in no cell is written at once, above it.
    fn gather_rows<'t>(&mut self, parent: &'t Element<'t>, rows: &mut Vec<Vec<&'t Element<'t>>>) {
        let mut cells = Vec::new();
        for node in &parent.children {
            match node {
                Node::Element(it) if self.is_unseen(it) => self.hide(it),
                Node::Element(it) if matches!(it.name(), "td" | "th") => cells.push(it),
                Node::Element(it) if is_listed("tr thead tbody tfoot form", it.name()) => {
                    rows.extend((!cells.is_empty()).then(|| std::mem::take(&mut cells)));
                    self.gather_rows(it, rows);
                }
                _ => self.nodes(std::slice::from_ref(node)),
            }
        }
        rows.extend((!cells.is_empty()).then_some(cells));
    }

    fn cell(&mut self, cell: &Element) -> Cell {
        let [columns, rows] =
            ["colspan", "rowspan"].map(|it| self.value(cell.tag, it).trim().parse().unwrap_or(1));
        Cell { text: self.apart(&cell.children), columns, rows }
    }
}

/// Whether a row only sets blocks of text side by side, such as two addresses.
fn are_blocks(cells: &[Cell], row_count: usize) -> bool {
    let filled = || cells.iter().filter(|cell| !cell.text.text.is_empty());
    let blocks = filled().filter(|cell| cell.text.text.contains('\n')).count();
    blocks > 0 && (blocks == filled().count() || (row_count == 1 && filled().count() == 2))
}
