//! What a page draws: each glyph with its text and place, and where its pictures are.

use hayro::hayro_interpret::font::{Glyph, GlyphRun, PositionedGlyph};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use hayro::hayro_syntax::object::{self, Dict};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, Point, Rect, Vec2};

/// Stands for a glyph whose font does not say which letter it is.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;
const UNITS_PER_EM: f64 = 1_000.0;
/// Directions are rounded to this, so that the slightly skewed lines of a scan count as level.
const TURN_DEGREES: f64 = 15.0;
/// A replacement text for more glyphs than this is a paragraph's, and would lose their places.
const MAX_REPLACED_GLYPHS: usize = 8;
/// Letters that are spaced wider than this share of their size are words of their own.
const MAX_TRACKING_SIZES: f64 = 0.6;

/// A glyph, or a row of them. Lengths are in points.
#[derive(Clone, Debug)]
pub struct Mark {
    pub text: String,
    /// Where its baseline starts, from the top left of the page as it is shown.
    pub origin: Point,
    /// The direction in which it is written, in whole degrees.
    pub turn: i32,
    pub width: f64,
    pub size: f64,
    /// It is not painted, as in the text layer of a scan.
    pub is_invisible: bool,
}

#[derive(Default)]
pub struct Drawing {
    pub bounds: Rect,
    pub marks: Vec<Mark>,
    pub pictures: Vec<Rect>,
    pub path_segments: usize,
    /// For each open span of marked content, its first mark and the text that replaces its glyphs.
    spans: Vec<(usize, Option<String>)>,
}

impl Mark {
    /// Its origin, on a page that is turned until the mark reads from left to right.
    pub fn upright(&self) -> Point {
        match self.turn {
            0 => self.origin,
            turn => Affine::rotate(-f64::from(turn).to_radians()) * self.origin,
        }
    }

    fn of_glyph(glyph: &PositionedGlyph, to_page: Affine, is_invisible: bool) -> Self {
        let transform = to_page * glyph.transform();
        let [a, b, _, _, x, y] = transform.as_coeffs();
        let along = Vec2::new(a, b);
        let advance = match &**glyph {
            Glyph::Outline(glyph) => glyph.advance_width(),
            Glyph::Type3(glyph) => glyph.advance_width(),
        };
        let text = match glyph.as_unicode() {
            Some(BfString::Char(letter)) => legible([letter]),
            Some(BfString::String(letters)) => legible(letters.chars()),
            None => UNKNOWN.into(),
        };
        let turn = (along.atan2().to_degrees() / TURN_DEGREES).round() * TURN_DEGREES;
        Self {
            text,
            origin: Point::new(x, y),
            turn: (turn as i32).rem_euclid(360),
            width: along.length() * advance.map_or(0.0, f64::from),
            size: transform.determinant().abs() / along.length() * UNITS_PER_EM,
            is_invisible,
        }
    }
}

/// Plain letters for ligatures and for the boxes of symbol fonts, and no control characters.
fn legible(letters: impl IntoIterator<Item = char>) -> String {
    let mut text = String::new();
    for letter in letters {
        match letter {
            'ﬀ'..='ﬆ' => {
                text += ["ff", "fi", "fl", "ffi", "ffl", "st", "st"][letter as usize - 'ﬀ' as usize]
            }
            '\u{ad}' => text.push('-'),
            '\u{f0a8}' => text.push('☐'),
            '\u{f0fd}' | '\u{f0fe}' => text.push('☒'),
            '\u{200b}' | '\u{feff}' | '\u{f020}' => text.push(' '),
            _ if letter.is_whitespace() => text.push(' '),
            '\u{e000}'..='\u{f8ff}' => text.push(UNKNOWN),
            _ if letter.is_control() => text.push(UNKNOWN),
            _ => text.push(letter),
        }
    }
    text
}

/// The lines of a string that stands outside a page's content, such as a form field's value.
pub fn lines_of_string(bytes: &[u8]) -> Vec<String> {
    // The characters of PDFDocEncoding from 0x80 on. Its others are those of Latin-1.
    const UPPER: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";
    let of_byte = |byte: &u8| {
        let upper = byte.checked_sub(0x80).and_then(|index| UPPER.chars().nth(index.into()));
        upper.unwrap_or(char::from(*byte))
    };
    let text: String = match bytes {
        [0xFE, 0xFF, rest @ ..] => {
            let units = rest.as_chunks().0.iter().map(|pair| u16::from_be_bytes(*pair));
            char::decode_utf16(units).map(|letter| letter.unwrap_or(UNKNOWN)).collect()
        }
        [0xEF, 0xBB, 0xBF, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => bytes.iter().map(of_byte).collect(),
    };
    let lines = text.split(['\r', '\n']).filter(|line| !line.is_empty());
    lines.map(|line| legible(line.chars())).collect()
}

/// Widens the letters of a spaced-out heading until they touch.
fn close_tracking(run: &mut [Mark]) {
    let gap = |pair: &[Mark]| pair[0].origin.distance(pair[1].origin) - pair[0].width;
    let mut gaps: Vec<f64> = run.windows(2).map(gap).collect();
    gaps.sort_by(f64::total_cmp);
    // Most gaps of a run lie inside words, so the lower ones tell how its letters are spaced.
    let Some(&usual) = gaps.get(gaps.len() / 4).filter(|_| gaps.len() >= 3) else { return };
    if (0.0..MAX_TRACKING_SIZES * run[0].size).contains(&usual) {
        run.iter_mut().for_each(|mark| mark.width += usual);
    }
}

impl Drawing {
    /// With the appearances of its annotations and form fields.
    pub fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Self {
        let (width, height) = page.render_dimensions();
        let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
        let to_page = page.initial_transform(true).to_kurbo();
        let settings = InterpreterSettings::default();
        let mut context = Context::new(to_page, bounds, cache, page.xref(), settings);
        let mut drawing = Self { bounds, ..Self::default() };
        interpret_page(page, &mut context, &mut drawing);
        let is_shown = |mark: &Mark| {
            mark.size > 0.0 && bounds.inflate(mark.size, mark.size).contains(mark.origin)
        };
        drawing.marks.retain(is_shown);
        drawing
    }
}

impl<'a> Device<'a> for Drawing {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let is_invisible = matches!(mode, DrawMode::Invisible);
        let first = self.marks.len();
        let mark = |glyph| Mark::of_glyph(glyph, props.transform, is_invisible);
        self.marks.extend(run.glyphs().iter().map(mark));
        let marks = &mut self.marks[first..];
        // A drawn font has a scale of its own, so only its widths tell its size.
        if run.glyphs().first().is_some_and(|glyph| matches!(**glyph, Glyph::Type3(_))) {
            let size = 2.0 * marks.iter().map(|mark| mark.width).sum::<f64>() / marks.len() as f64;
            let is_off = |mark: &&mut Mark| !(0.3..3.0).contains(&(size / mark.size));
            marks.iter_mut().filter(is_off).for_each(|mark| mark.size = size);
        }
        close_tracking(marks);
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        self.pictures.push(props.transform.transform_rect_bbox(pixels).intersect(self.bounds));
    }

    fn draw_path(&mut self, path: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.path_segments += path.elements().len();
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let text = properties.and_then(|span| span.get::<object::String>(b"ActualText"));
        self.spans.push((self.marks.len(), text.map(|text| lines_of_string(&text).join(" "))));
    }

    fn end_marked_content(&mut self) {
        let Some((first, Some(mut text))) = self.spans.pop() else { return };
        if self.marks.len() - first <= MAX_REPLACED_GLYPHS {
            self.marks[first..].iter_mut().for_each(|mark| mark.text = std::mem::take(&mut text));
        }
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }

    fn pop_transparency_group(&mut self) {}
}
