//! Tells which markup a text has, if any, and takes it off.

use super::traced::{Traced, Unwrapped};
use super::{html, markdown};

pub fn unwrap(text: Traced) -> Unwrapped {
    let Unwrapped { shown, hidden } = match html::unwrap_if_marked_up(&text) {
        Some((page, html::Layout::ByTags)) => return page,
        Some((mixed, html::Layout::ByLines)) => mixed,
        None => Unwrapped { shown: html::with_references_read(text), hidden: Traced::default() },
    };
    let mut plain = markdown::unwrap(shown);
    plain.hidden.add_paragraph(&hidden);
    plain
}
