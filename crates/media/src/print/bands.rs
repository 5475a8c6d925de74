//! A page is read in bands, side by side. That uses every core, and Tesseract's time grows faster
//! than the words that it is given at once.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::LazyLock;

use futures_util::{StreamExt, TryFutureExt, TryStreamExt, stream};
use tokio::sync::Semaphore;

use super::words::{Word, lines_in};
use super::{OcrError, tesseract};
use crate::scan::{Plane, runs};

/// A page with less ink, such as a receipt, is read whole.
const BAND_INK_PIXELS: usize = 450_000;
const MAX_BANDS: usize = 16;
/// A narrower gap may be that under an accent.
const LEAST_GAP_PIXELS: usize = 5;
/// Tesseract misreads print that touches the edge.
const MARGIN_PIXELS: usize = 16;

/// Each page has one process of its own, and all pages share these.
static FURTHER_PROCESSES: LazyLock<Semaphore> = LazyLock::new(|| {
    Semaphore::new(std::thread::available_parallelism().map_or(1, NonZeroUsize::get) - 1)
});

struct Band {
    rows: Range<usize>,
    ink_pixels: usize,
}

/// They depend on the page alone, so the machine does not change its text.
fn bands_of(ink: &Plane) -> Vec<Band> {
    let inked: Vec<usize> = ink.rows().map(|row| runs(row).map(|it| it.len()).sum()).collect();
    let total: usize = inked.iter().sum();
    let count = match total {
        ..BAND_INK_PIXELS => 1,
        _ => total.div_ceil(BAND_INK_PIXELS).next_multiple_of(2).min(MAX_BANDS),
    };
    // For each cut, the widest gap within a quarter of a band of its place.
    let (mut gaps, mut row, mut ink_above) = (vec![0..0; count], 0, 0);
    for run in inked.chunk_by(|above, below| (*above == 0) == (*below == 0)) {
        let place = (ink_above * count) as f32 / total.max(1) as f32;
        let is_near = run[0] == 0 && (place - place.round()).abs() < 0.25;
        let widest = gaps.get_mut(place.round() as usize).filter(|_| is_near);
        if let Some(widest) = widest.filter(|it| run.len() > it.len()) {
            *widest = row..row + run.len();
        }
        (row, ink_above) = (row + run.len(), ink_above + run.iter().sum::<usize>());
    }
    let wide = gaps[1..].iter().filter(|gap| gap.len() >= LEAST_GAP_PIXELS);
    let cuts: Vec<usize> =
        [0].into_iter().chain(wide.map(|it| it.start.midpoint(it.end))).chain([row]).collect();
    let band = |rows: Range<usize>| Band { ink_pixels: inked[rows.clone()].iter().sum(), rows };
    cuts.windows(2).map(|ends| band(ends[0]..ends[1])).collect()
}

async fn read_band(ink: &Plane, rows: Range<usize>, black: u8) -> Result<Vec<Vec<Word>>, OcrError> {
    let margin_rows = if rows.len() < ink.height { MARGIN_PIXELS } else { 0 };
    let margin = vec![0; margin_rows * ink.width];
    let own = &ink.levels[rows.start * ink.width..rows.end * ink.width];
    let (height, levels) = (rows.len() + 2 * margin_rows, [&margin, own, &margin].concat());
    let pgm = Plane { width: ink.width, height, levels }.into_pgm(black);
    let mut lines = lines_in(&tesseract::table_of(pgm).await?);
    let shift = rows.start as f32 - margin_rows as f32;
    for Word { area, .. } in lines.iter_mut().flatten() {
        (area.top, area.bottom) = ((area.top + shift).max(0.0), area.bottom + shift);
    }
    Ok(lines)
}

/// The words of each line. Ink of the level `black` and over counts as black.
pub async fn read_lines(ink: &Plane, black: u8) -> Result<Vec<Vec<Word>>, OcrError> {
    let mut bands = bands_of(ink);
    // With the fullest first, the processes end at about the same time.
    bands.sort_by_key(|band| Reverse(band.ink_pixels));
    let further: Vec<_> = (1..bands.len()).flat_map(|_| FURTHER_PROCESSES.try_acquire()).collect();
    let read = |Band { rows, .. }| {
        let top = rows.start;
        read_band(ink, rows, black).map_ok(move |lines| (top, lines))
    };
    let readings: Vec<_> = bands.into_iter().map(read).collect();
    let by_top: BTreeMap<_, _> =
        stream::iter(readings).buffer_unordered(1 + further.len()).try_collect().await?;
    Ok(by_top.into_values().flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(is_inked: impl Fn(usize) -> bool) -> Plane {
        let levels = (0..1_000).flat_map(|y| [255 * u8::from(is_inked(y)); 1_500]).collect();
        Plane { width: 1_500, height: 1_000, levels }
    }

    #[test]
    fn bands_cover_the_page_and_end_between_its_lines() {
        let bands: Vec<_> =
            bands_of(&page(|y| y % 40 < 30)).into_iter().map(|it| it.rows).collect();
        assert_eq!((bands.len(), bands[0].start, bands[3].end), (4, 0, 1_000));
        assert!(bands.windows(2).all(|it| it[0].end == it[1].start && it[0].end % 40 == 35));
    }

    #[test]
    fn a_page_with_little_print_or_no_clear_gap_is_read_whole() {
        for is_inked in [|y| y % 400 < 30, |y| y % 40 < 37, |_| false] {
            assert_eq!(bands_of(&page(is_inked)).iter().map(|it| it.rows.len()).max(), Some(1_000));
        }
    }
}
