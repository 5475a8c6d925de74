//! Rubs out what Tesseract would read as letters: rules, dashed lines and specks.

use super::lettering::letters_among;
use super::marks::{Chart, Mark, marks_in};
use super::plane::Plane;

/// A rule may be fainter than print.
const RULE_LEVEL: u8 = 70;
/// A mark that is lower than this share of a letter is a dot or a dash.
const SMALL_SHARE: f32 = 0.45;
/// Nothing lower can be read.
const MIN_PRINT_PIXELS: f32 = 9.0;

/// A rule is straight, and far longer than any stroke of the tallest letter.
pub fn without_rules(ink: Plane, usual_height: f32, tallest_height: f32) -> Plane {
    let along = |reach: [usize; 2], aside: [usize; 2]| {
        // A rule that is not quite level wanders from one row of pixels to the next.
        ink.clone().spread(aside, u8::max).spread(reach, u8::min).spread(reach, u8::max)
    };
    let level = along([(3.0 * usual_height).max(tallest_height) as usize, 0], [0, 1]);
    let upright = along([0, (1.2 * usual_height).max(0.75 * tallest_height) as usize], [1, 0]);
    let rules = level.merged(&upright, u8::max).spread([1, 1], u8::max);
    ink.merged(&rules, |ink, rule| if rule >= RULE_LEVEL { 0 } else { ink })
}

/// A dot stays if it is beside a letter, and so does a lone dash,
/// which may be a sign. Small print stays, since its marks are letters.
pub fn rub_out_specks(ink: &mut Plane, height: f32) {
    // The faint and the broken parts of a letter belong to it.
    let marks = marks_in(&ink.clone().map(|level| level.saturating_mul(2)).spread([0, 1], u8::max));
    let letters = letters_among(&marks);
    let is_small = |mark: &Mark| mark.height() < SMALL_SHARE * height;
    let is_flat = |mark: &Mark| mark.width() > 1.2 * mark.height();
    let small_print = letters.iter().map(|letter| letter.mark).filter(is_small);
    let small_print =
        small_print.filter(|mark| !is_flat(mark) && mark.height() >= MIN_PRINT_PIXELS);
    let large = marks.iter().copied().filter(|mark| !is_small(mark));
    let print = Chart::new(large.chain(small_print).collect());
    let all = Chart::new(marks);
    let is_kept = |mark: &Mark| {
        let row = all.within(mark.grown(2.5 * height, 0.0));
        let row_length = row.filter(|other| is_small(other)).take(4).count();
        // A comma hangs below its letters, but so does a dashed line.
        let slack = if row_length == 4 { 0.0 } else { 0.3 * height };
        let is_beside = |other: &Mark| other.grown(1.2 * height, slack).holds(mark.centre());
        let is_sign = is_flat(mark) && (0.3..1.5).contains(&(mark.width() / height));
        (is_sign && row_length == 1)
            || print.within(mark.grown(4.0 * height, 2.0 * height)).any(is_beside)
    };
    for speck in all
        .marks
        .iter()
        .filter(|mark| is_small(mark) && !is_kept(mark))
        .map(|speck| speck.grown(1.0, 1.0))
    {
        let (width, rows) = (ink.width, speck.rows());
        for y in rows.start..rows.end.min(ink.height) {
            ink.row_mut(y)[speck.columns().start..speck.columns().end.min(width)].fill(0);
        }
    }
}
