//! Makes all print dark on light: a dark screen as a whole, and each dark banner or button.

use super::marks::{Mark, marks_in, runs};
use super::plane::Plane;

const TILE_PIXELS: usize = 48;
/// A ground that is darker than this may carry light print.
const DARK_LEVEL: u8 = 176;
/// Light print stands out from its ground by this many levels.
const MIN_CONTRAST: u8 = 60;
const MIN_BANNER_PIXELS: f32 = 12.0;
/// A table's rules are thinner than this share of the page's longest edge.
const RULE_SHARE: usize = 400;

pub fn dark_on_light(grey: Plane) -> Plane {
    let mut grey = if is_light_on_dark(&grey) { grey.map(|level| !level) } else { grey };
    let mut dark = grey.clone().map(|level| if level < DARK_LEVEL { 255 } else { 0 });
    // Without its upright rules a table's head is apart from its body.
    let reach = [(grey.width.max(grey.height) / RULE_SHARE / 2).max(1), 0];
    dark = dark.spread(reach, u8::min).spread(reach, u8::max);
    for patch in marks_in(&dark) {
        let is_solid = patch.ink_pixels as f32 >= 0.3 * patch.width() * patch.height();
        if is_solid && patch.height() >= MIN_BANNER_PIXELS {
            invert_if_banner(&mut grey, &dark, &patch);
        }
    }
    grey
}

/// Print covers less than its ground, so a tile's mean lies nearer to the ground's extreme.
fn is_light_on_dark(grey: &Plane) -> bool {
    let mut lean = 0.0;
    for band in grey.levels.chunks(TILE_PIXELS * grey.width) {
        for left in (0..grey.width).step_by(TILE_PIXELS) {
            let (mut least, mut most, mut sum, mut count) = (u8::MAX, 0, 0, 0);
            for row in band.chunks_exact(grey.width) {
                let part = &row[left..(left + TILE_PIXELS).min(grey.width)];
                least = part.iter().copied().fold(least, u8::min);
                most = part.iter().copied().fold(most, u8::max);
                sum += part.iter().map(|level| u32::from(*level)).sum::<u32>();
                count += part.len() as u32;
            }
            let (least, most) = (f64::from(least), f64::from(most));
            // Tiles of print count for more than tiles of grain.
            lean += (most - least) * (least + most - 2.0 * f64::from(sum) / f64::from(count));
        }
    }
    lean > 0.0
}

/// A banner is dark for long stretches, which a bold word is not, and encloses many thin light
/// strokes, which a shadow, a highlight and a desk around a page do not.
fn invert_if_banner(grey: &mut Plane, dark: &Plane, patch: &Mark) {
    let long = (2.0 * patch.height()).min(0.8 * patch.width()).clamp(24.0, 100.0) as usize;
    let (mut spans, mut long_pixels, mut counts) = (Vec::new(), 0, [0; 256]);
    for y in patch.rows() {
        let start = y * grey.width + patch.left as usize;
        let runs: Vec<_> = runs(&dark.levels[start..][..patch.columns().len()]).collect();
        long_pixels += runs.iter().map(|run| run.len()).filter(|it| *it >= long).sum::<usize>();
        if let (Some(first), Some(last)) = (runs.first(), runs.last()) {
            let span = start + first.start..start + last.end;
            grey.levels[span.clone()].iter().for_each(|level| counts[usize::from(*level)] += 1);
            spans.push(span);
        }
    }
    let ground = super::level_at_share(&counts, 0.5);
    let light = ground.saturating_add(MIN_CONTRAST).max(DARK_LEVEL);
    let light_pixels: usize = counts[usize::from(light)..].iter().sum();
    let darker_pixels: usize =
        counts[..usize::from(ground.saturating_sub(MIN_CONTRAST))].iter().sum();
    let is_stroke_start = |pair: &&[u8]| pair[0] < light && pair[1] >= light;
    let strokes_in = |span: &std::ops::Range<usize>| {
        grey.levels[span.clone()].windows(2).filter(is_stroke_start).count()
    };
    let strokes: usize = spans.iter().map(strokes_in).sum();
    let is_banner = ground < DARK_LEVEL
        && 3 * long_pixels >= patch.ink_pixels as usize
        && strokes >= 24
        && light_pixels > darker_pixels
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
