//! Each page's text layer, and whether it tells all that the page shows.

use hayro::hayro_interpret::InterpreterCache;
use hayro::hayro_syntax::object::dict::keys::CONTENTS;
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use super::fields::add_fields;
use super::marks::{Drawing, Mark, UNKNOWN};
use super::words::{typeset, words_of};
use super::{Band, MAX_PAGES, PdfError, TextLayer, letter_count};

/// Fewer letters than this are a stamp, a footer or a form's entries, and not a page's print.
const FEW_LETTERS: usize = 250;
/// Pictures may be a scan if each is this share of the page's width, and all of its area.
const SCAN_WIDTH_SHARE: f64 = 0.25;
const SCAN_AREA_SHARE: f64 = 0.15;
/// About a hundred letters that were turned into outlines.
const OUTLINED_SEGMENTS: usize = 2_000;
/// A font that does not name its letters leaves words with at least this many unknown ones.
const UNKNOWN_LETTERS: usize = 3;

/// An encrypted file is tried with the empty password.
pub fn open(bytes: Vec<u8>) -> Result<Pdf, PdfError> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::InvalidEncryption) | LoadPdfError::Invalid => {
            PdfError::Damaged
        }
        LoadPdfError::Decryption(_) => PdfError::NeedsPassword,
    })?;
    match pdf.pages().len() {
        0 => Err(PdfError::Damaged),
        1..=MAX_PAGES => Ok(pdf),
        count => Err(PdfError::TooManyPages(count)),
    }
}

pub fn text_layers(pdf: &Pdf) -> Result<Vec<TextLayer>, PdfError> {
    let cache = InterpreterCache::new();
    pdf.pages().iter().map(|page| text_layer(page, &cache)).collect()
}

fn text_layer<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Result<TextLayer, PdfError> {
    if page.raw().contains_key(CONTENTS) && page.page_stream().is_none() {
        return Err(PdfError::Damaged);
    }
    let mut drawing = Drawing::of(page, cache);
    let mut marks = std::mem::take(&mut drawing.marks);
    add_fields(page, &mut marks);
    let words = words_of(marks);
    let Some(band) = scanned_band(&drawing, &words) else {
        return Ok(TextLayer::Whole(typeset(words)));
    };
    let (within, outside): (Vec<_>, Vec<_>) = words.into_iter().partition(|it| band.holds(it));
    let (above, below) = outside.into_iter().partition(|word| word.origin.y < band.top);
    let [above, within, below] = [above, within, below].map(typeset);
    Ok(TextLayer::Partial { band, above, within, below })
}

impl Band {
    fn holds(self, word: &Mark) -> bool {
        (self.top..=self.bottom).contains(&word.origin.y)
    }
}

fn letters_in<'a>(words: impl IntoIterator<Item = &'a Mark>) -> usize {
    words.into_iter().map(|word| letter_count(&word.text)).sum()
}

fn scanned_band(drawing: &Drawing, words: &[Mark]) -> Option<Band> {
    let page = drawing.bounds;
    let is_unknown = |word: &Mark| word.text.matches(UNKNOWN).count() >= UNKNOWN_LETTERS;
    let is_all_drawn = match letters_in(words) {
        0 => drawing.path_segments + drawing.pictures.len() > 0,
        1..FEW_LETTERS => drawing.path_segments > OUTLINED_SEGMENTS,
        _ => false,
    };
    if is_all_drawn {
        return Some(Band { top: page.y0, bottom: page.y1 });
    }
    let wide = drawing.pictures.iter().filter(|it| it.width() >= SCAN_WIDTH_SHARE * page.width());
    let area: f64 = wide.clone().map(|picture| picture.area()).sum();
    let scan = wide.copied().reduce(|all, picture| all.union(picture)).filter(|scan| {
        area >= SCAN_AREA_SHARE * page.area()
            && letters_in(words.iter().filter(|word| scan.contains(word.origin))) < FEW_LETTERS
    });
    let unknown = words.iter().filter(|word| is_unknown(word)).map(|word| match word.turn {
        0 => (word.origin.y - word.size, word.origin.y + 0.3 * word.size),
        _ => (page.y0, page.y1),
    });
    let strips = unknown.chain(scan.map(|scan| (scan.y0, scan.y1)));
    let (top, bottom) = strips.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    Some(Band { top: top.max(page.y0), bottom: bottom.min(page.y1) })
}
