//! Separates ink from paper, whatever the light, the paper's colour and the ink's strength.

use super::level_at_share;
use super::plane::Plane;

/// Out of 255. A darkening of less than this is never print.
const MIN_DARKNESS: u8 = 20;
/// Print is at least this many times as dark as the paper's grain.
const GRAIN_MULTIPLE: f32 = 3.0;
/// Grain is measured over this many cells to either side, which is more than a stroke is wide.
const GRAIN_CELLS: usize = 4;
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
    let noise = level_at_share(&counts, 0.5).saturating_mul(2).max(MIN_DARKNESS / 2);
    counts[..usize::from(noise)].fill(0);
    let least = FAINT_SHARE * f32::from(level_at_share(&counts, 0.9));
    let least = least.max(f32::from(MIN_DARKNESS));
    // Grain and texture darken every part of a patch, while print leaves clean paper between.
    let cell = stroke_reach.div_ceil(3);
    let grains = darkness.clone().shrunk(cell).spread([GRAIN_CELLS; 2], u8::min);
    let grains = grains.spread([GRAIN_CELLS; 2], u8::max);
    let strongest = darkness.clone().spread(reach, u8::max);
    let mut ink = darkness;
    let mut grain_row = vec![0; ink.width];
    for (y, strongest) in strongest.rows().enumerate() {
        if y % cell == 0 {
            let cells = &grains.levels[y / cell * grains.width..];
            grain_row.chunks_mut(cell).zip(cells).for_each(|(part, grain)| part.fill(*grain));
        }
        for ((level, strongest), grain) in ink.row_mut(y).iter_mut().zip(strongest).zip(&grain_row)
        {
            // The grain reaches about twice as deep as its cleanest cell.
            let grain = 2.0 * f32::from(*grain);
            let black = f32::from(*strongest).max(least).max(GRAIN_MULTIPLE * grain);
            *level = (255.0 * (f32::from(*level) - grain) / (black - grain)) as u8;
        }
    }
    ink
}
