//! Makes all print dark on light: a dark screen as a whole, and each dark banner or button.

use std::ops::Range;

use super::level_at_share;
use super::marks::{Mark, marks_in, runs};
use super::plane::Plane;

const TILE_PIXELS: usize = 48;
/// A ground that is darker than this may carry light print.
const DARK_LEVEL: u8 = 176;
/// Light print stands out from its ground by this many levels.
const MIN_CONTRAST: u8 = 60;
const MIN_BANNER_PIXELS: f32 = 12.0;
const MIN_MARGIN_PIXELS: usize = 4;
/// The shortest word has this many strokes side by side, and no one letter encloses as many.
const MIN_ROW_STROKES: usize = 4;
/// A table's rules are thinner than this share of the page's longest edge.
const RULE_SHARE: usize = 300;

pub fn dark_on_light(grey: Plane) -> Plane {
    let mut grey = if is_light_on_dark(&grey) { grey.map(|level| !level) } else { grey };
    let dark = grey.clone().map(|level| if level < DARK_LEVEL { 255 } else { 0 });
    // Without its upright rules a table's head is apart from its body.
    let reach = [(grey.width.max(grey.height) / RULE_SHARE / 2).max(2), 0];
    for patch in marks_in(&dark.clone().spread(reach, u8::min).spread(reach, u8::max)) {
        let is_solid = patch.ink_pixels as f32 >= 0.3 * patch.width() * patch.height();
        if is_solid && patch.height() >= MIN_BANNER_PIXELS {
            invert_if_banner(&mut grey, &dark, &patch);
        }
    }
    grey
}

fn is_light_on_dark(grey: &Plane) -> bool {
    let (mut lean, mut tile) = (0, Vec::new());
    for band in grey.levels.chunks(TILE_PIXELS * grey.width) {
        for left in (0..grey.width).step_by(TILE_PIXELS) {
            tile.clear();
            for row in band.chunks_exact(grey.width) {
                tile.extend_from_slice(&row[left..(left + TILE_PIXELS).min(grey.width)]);
            }
            lean += lean_to_dark(&tile);
        }
    }
    lean > 0
}

/// In a tile of print most pixels are ground, near one extreme. A texture has no such ground, and
/// says nothing. The more edges a tile has, the more it counts.
fn lean_to_dark(tile: &[u8]) -> i64 {
    let least = tile.iter().copied().fold(u8::MAX, u8::min);
    let most = tile.iter().copied().fold(least, u8::max);
    let contrast = most - least;
    let is_ground = |extreme: u8| {
        let near = tile.iter().map(|level| u32::from(level.abs_diff(extreme) <= contrast / 5));
        i64::from(5 * near.sum::<u32>() as usize > 3 * tile.len())
    };
    let is_light = |level: &u8| *level > least + contrast / 2;
    let edges = tile.iter().zip(&tile[1..]).map(|(a, b)| u32::from(is_light(a) != is_light(b)));
    (is_ground(least) - is_ground(most)) * i64::from(contrast) * i64::from(edges.sum::<u32>())
}

/// A banner is dark for long stretches, which a bold word is not, and encloses many thin light
/// strokes, which a shadow, a highlight and a desk around a page do not.
fn invert_if_banner(grey: &mut Plane, dark: &Plane, patch: &Mark) {
    let long = (2.0 * patch.height()).min(0.8 * patch.width()).max(24.0) as usize;
    let (mut spans, mut long_pixels, mut counts) = (Vec::new(), 0, [0; 256]);
    for y in patch.rows() {
        let start = y * grey.width + patch.left as usize;
        let runs: Vec<_> = runs(&dark.levels[start..][..patch.columns().len()]).collect();
        long_pixels += runs.iter().map(|run| run.len()).filter(|it| *it >= long).sum::<usize>();
        if let Some(span) = main_stretch(&runs, patch.rows().len().min(60) * 2 / 3) {
            let span = start + span.start..start + span.end;
            grey.levels[span.clone()].iter().for_each(|level| counts[usize::from(*level)] += 1);
            spans.push(span);
        }
    }
    let dark_pixels: usize = counts[..usize::from(DARK_LEVEL)].iter().sum();
    let ground = level_at_share(&counts, 0.5);
    let light = ground.saturating_add(MIN_CONTRAST).max(DARK_LEVEL);
    let strokes_by_row = |is_print: &dyn Fn(u8) -> bool| -> Vec<usize> {
        spans.iter().map(|span| strokes_in(&grey.levels[span.clone()], ground, is_print)).collect()
    };
    let light_rows = strokes_by_row(&|level| level >= light);
    let dark_rows = strokes_by_row(&|level| level < ground.saturating_sub(MIN_CONTRAST));
    let strokes: usize = light_rows.iter().sum();
    let light_pixels: usize = counts[usize::from(light)..].iter().sum();
    let is_banner = ground < DARK_LEVEL
        && 10 * dark_pixels >= 9 * patch.ink_pixels as usize
        && 3 * long_pixels >= patch.ink_pixels as usize
        && light_rows.iter().filter(|strokes| **strokes >= MIN_ROW_STROKES).count() >= 3
        && 3 * strokes > dark_rows.iter().sum()
        && light_pixels <= strokes * (spans.len() / 5).clamp(4, 24);
    if is_banner {
        let range = usize::from(!ground);
        for span in spans {
            for level in &mut grey.levels[span] {
                *level = (usize::from(!*level) * 255 / range).min(255) as u8;
            }
        }
    }
}

/// The banner's part of a row, from one of its margins to the other. Where it slopes, other ink
/// lies in the same rectangle.
fn main_stretch(runs: &[Range<usize>], widest_stroke: usize) -> Option<Range<usize>> {
    let stretches = runs.chunk_by(|a, b| b.start - a.end <= widest_stroke);
    let runs = stretches.max_by_key(|runs| runs.iter().map(Range::len).sum::<usize>())?;
    let mut margins = runs.iter().filter(|run| run.len() >= MIN_MARGIN_PIXELS);
    let first = margins.next()?;
    Some(first.start..margins.next_back().unwrap_or(first).end)
}

/// How often a row goes from its ground to print.
fn strokes_in(row: &[u8], ground: u8, is_print: &dyn Fn(u8) -> bool) -> usize {
    let mut is_on_ground = false;
    let starts_stroke = |level: &&u8| {
        is_on_ground |= level.abs_diff(ground) < MIN_CONTRAST / 2;
        is_print(**level) && std::mem::take(&mut is_on_ground)
    };
    row.iter().filter(starts_stroke).count()
}
