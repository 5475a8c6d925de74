//! Separates ink from paper, whatever the light, the paper's colour and the ink's strength.

use super::level_at_share;
use super::plane::Plane;

/// Out of 255. A darkening of less than this is never print.
const MIN_DARKNESS: u8 = 20;
/// Print is at least this many times as dark as the paper's grain.
const GRAIN_MULTIPLE: f32 = 4.0;
/// What is fainter than this share of the page's strong ink is not made fully black: it may be
/// the other side of the sheet, showing through.
const FAINT_SHARE: f32 = 0.3;
/// No paper is taken for darker than this, since noise would be all that is left of it.
const MIN_PAPER_LEVEL: u8 = 48;

/// 255 is ink and 0 is paper. A dark patch counts as paper if it is more than twice
/// `stroke_reach` across. The strongest ink within that reach is black, however faint it was.
pub fn ink_of(grey: &Plane, stroke_reach: usize) -> Plane {
    let reach = [stroke_reach; 2];
    // Filling in the thin dark shapes leaves the edge of a shadow or a highlight where it is.
    let paper = grey.clone().spread(reach, u8::max).spread(reach, u8::min);
    let darkness = paper.merged(grey, |paper, level| {
        let drop = f32::from(paper.saturating_sub(level));
        (255.0 * drop / f32::from(paper.max(MIN_PAPER_LEVEL))) as u8
    });
    let mut counts = darkness.histogram();
    // The paper is the lightest of its grain, so the usual darkness is the grain's depth.
    let grain = level_at_share(&counts, 0.5);
    let least = MIN_DARKNESS.max((GRAIN_MULTIPLE * f32::from(grain)) as u8);
    counts[..usize::from(least / 2)].fill(0);
    let strong = level_at_share(&counts, 0.9);
    let least = least.min(strong).max((FAINT_SHARE * f32::from(strong)) as u8).max(MIN_DARKNESS);
    let strongest = darkness.clone().spread(reach, u8::max);
    darkness.merged(&strongest, |darkness, strongest| {
        let black = f32::from(strongest.max(least).saturating_sub(grain).max(1));
        (255.0 * f32::from(darkness.saturating_sub(grain)) / black) as u8
    })
}
