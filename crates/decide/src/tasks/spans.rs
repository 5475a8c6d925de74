//! What answer and entities find.

use weirgate_document::Excerpt;

#[derive(Clone, Debug)]
pub struct Answer {
    pub excerpt: Excerpt,
    pub probability: f64,
}

#[derive(Clone, Debug)]
pub struct Entity {
    /// The index of its type.
    pub label: usize,
    pub excerpt: Excerpt,
    pub probability: f64,
}
