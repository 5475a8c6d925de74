//! What a form's fields hold and its glyphs do not say: ticks, and values with no appearance.

use hayro::hayro_interpret::{RectExt, TransformExt};
use hayro::hayro_syntax::object::dict::keys::{ANNOTS, AS, F, FF, FT, PARENT, RECT, V};
use hayro::hayro_syntax::object::{self, Array, Dict, Name};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Point, Rect};

use super::marks::{Mark, lines_of_string};

/// The flags Hidden and NoView of an annotation.
const UNSEEN: u32 = 1 << 1 | 1 << 5;
/// The flags Password and Pushbutton of a field.
const VALUELESS: u32 = 1 << 13 | 1 << 16;
/// Ends a chain of parents that runs in a circle.
const MAX_ANCESTORS: usize = 16;
const TYPE_POINTS: f64 = 10.0;

fn inherited<'a, T>(widget: &Dict<'a>, get: impl Fn(&Dict<'a>) -> Option<T>) -> Option<T> {
    let fields = std::iter::successors(Some(widget.clone()), |field| field.get(PARENT));
    fields.take(MAX_ANCESTORS).find_map(|field| get(&field))
}

/// One line is centred in its box, and several start at the top.
fn write_in(frame: Rect, lines: Vec<String>, marks: &mut Vec<Mark>) {
    let pitch = (frame.height() / lines.len() as f64).min(3.0 * TYPE_POINTS);
    for (index, text) in lines.into_iter().enumerate() {
        let baseline = frame.y0 + pitch * (index as f64 + 0.5) + 0.3 * TYPE_POINTS;
        marks.push(Mark {
            width: frame.width().min(text.chars().count() as f64 * TYPE_POINTS / 2.0),
            text: format!("{text} "),
            origin: Point::new(frame.x0, baseline),
            turn: 0,
            size: TYPE_POINTS,
            is_invisible: false,
        });
    }
}

pub fn add_fields(page: &Page, marks: &mut Vec<Mark>) {
    let to_page = page.initial_transform(true).to_kurbo();
    for widget in page.raw().get::<Array>(ANNOTS).unwrap_or_default().filter_iter::<Dict>() {
        let kind = inherited(&widget, |field| field.get::<Name>(FT));
        let Some((kind, frame)) = kind.zip(widget.get::<object::Rect>(RECT)) else { continue };
        let flags = inherited(&widget, |field| field.get::<u32>(FF)).unwrap_or(0);
        if widget.get::<u32>(F).unwrap_or(0) & UNSEEN != 0 || flags & VALUELESS != 0 {
            continue;
        }
        let frame = to_page.transform_rect_bbox(frame.to_kurbo());
        let is_inside = |mark: &Mark| frame.contains(mark.origin + (mark.width / 2.0, -1.0));
        if kind.as_str() == "Btn" {
            let state = widget.get::<Name>(AS).or_else(|| widget.get(V));
            let is_ticked = state.is_some_and(|state| !["Off", ""].contains(&state.as_str()));
            marks.retain(|mark| !is_inside(mark));
            write_in(frame, vec![if is_ticked { "☒" } else { "☐" }.into()], marks);
        } else if let Some(value) = inherited(&widget, |field| field.get::<object::String>(V))
            && !marks
                .iter()
                .any(|mark| is_inside(mark) && mark.text.contains(char::is_alphanumeric))
        {
            write_in(frame, lines_of_string(&value), marks);
        }
    }
}
