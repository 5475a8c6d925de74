//! A scan or a photograph of print into what Tesseract reads best: level lines of black letters
//! of one size, on white.

mod clutter;
mod ink;
mod lettering;
mod marks;
mod plane;
mod polarity;

use self::lettering::{Lettering, letters_among, seem_upside_down};
use self::marks::marks_in;
pub use self::marks::{Chart, Mark, runs};
pub use self::plane::{Plane, View};

/// Tesseract takes no larger edge.
const MAX_EDGE_PIXELS: f32 = 32_000.0;
const MAX_PIXELS: f32 = 25_000_000.0;
/// The usual letter is scaled to this height, unless small print beside it would be lost.
const LETTER_PIXELS: f32 = 24.0;
const SMALL_LETTER_PIXELS: f32 = 14.0;
/// Letters of this height are sharp enough as they are, and enlarging them only costs time.
const AMPLE_LETTER_PIXELS: f32 = 18.0;
/// Narrow type is widened until its letters are this share of their height apart.
const MIN_PITCH_SHARE: f32 = 0.75;
const MAX_WIDENING: f32 = 1.5;
/// Blurring joins the dots of thermal print. Letters are blurred once for each such height.
const SOFT_PIXELS: f32 = 12.0;
/// As multiples of the usual letter.
const HEADLINE_HEIGHTS: std::ops::Range<f32> = 3.0..12.0;
/// Print on a screen is too small for Tesseract, so a picture with fewer pixels is doubled.
const SMALL_PIXELS: usize = 2_500_000;

pub struct Sheet {
    /// 255 is black.
    pub ink: Plane,
    /// Its letters, punctuation and smudges. A picture without rows of letters has none.
    pub marks: Chart,
    /// The marks that stand between two others like them.
    pub letters: Chart,
}

/// The level that this share of the counted pixels do not pass.
fn level_at_share(counts: &[usize; 256], share: f32) -> u8 {
    let mut left = (f64::from(share) * counts.iter().sum::<usize>() as f64) as usize;
    let is_reached = |count: &usize| left.checked_sub(*count).map(|rest| left = rest).is_none();
    counts.iter().position(is_reached).unwrap_or(0) as u8
}

/// The most that a plane of this size may be scaled by.
fn most_scale(width: f32, height: f32) -> f32 {
    (MAX_PIXELS / (width * height)).sqrt().min(MAX_EDGE_PIXELS / width.max(height))
}

impl Sheet {
    pub fn new(grey: Plane) -> Self {
        if grey.levels.is_empty() {
            return Self::of_picture(Plane { width: 1, height: 1, levels: vec![u8::MAX] });
        }
        let shrinking = most_scale(grey.width as f32, grey.height as f32).recip().ceil();
        let grey = polarity::dark_on_light(grey.shrunk(shrinking as usize));
        // The print's size is not known yet, so the first look allows for large type.
        let reach = (grey.width.min(grey.height) / 50).clamp(12, 60);
        let marks = marks_in(&ink::ink_of(&grey, reach));
        match Lettering::find(&marks) {
            Some(lettering) => Self::of_print(grey, &marks, &lettering),
            None => Self::of_picture(grey),
        }
    }

    /// Raising a photograph's contrast would only make letters of its textures.
    fn of_picture(grey: Plane) -> Self {
        let mut ink = grey.map(|level| !level);
        let (width, height) = (ink.width, ink.height);
        if width * height < SMALL_PIXELS && most_scale(width as f32, height as f32) >= 2.0 {
            let size = [2 * width, 2 * height];
            ink =
                ink.viewed(&View { size, origin: [0.0; 2], across: [0.5, 0.0], down: [0.0, 0.5] });
        }
        Self { ink, marks: Chart::default(), letters: Chart::default() }
    }

    fn of_print(grey: Plane, marks: &[Mark], lettering: &Lettering) -> Self {
        let [small, usual] = [0.05, 0.6].map(|share| lettering.height_at_share(share));
        let tallest = lettering.height_at_share(1.0).max(headline_height(&grey, usual));
        let is_ample = (AMPLE_LETTER_PIXELS..LETTER_PIXELS).contains(&usual);
        let scale = if is_ample { 1.0 } else { LETTER_PIXELS / usual };
        let scale = scale.max((SMALL_LETTER_PIXELS / small).min(1.0).min(2.0 * scale));
        let widening = (MIN_PITCH_SHARE * usual / lettering.pitch()).clamp(1.0, MAX_WIDENING);
        let shrinking = (scale.recip() as usize).max(1);
        let mut view = view_of(marks, lettering, [scale * widening, scale], usual);
        let scale = view.down[0].hypot(view.down[1]).recip();
        for place in [&mut view.origin, &mut view.across, &mut view.down] {
            *place = place.map(|length| length / shrinking as f32);
        }
        let pixels = |length: f32| (length / shrinking as f32).ceil() as usize;
        let mut grey = grey.shrunk(shrinking);
        for _ in 0..(usual / shrinking as f32 / SOFT_PIXELS) as usize {
            grey = grey.softened();
        }
        let ink = ink::ink_of(&grey, pixels((0.5 * usual).max(0.2 * tallest)));
        drop(grey);
        let mut ink = clutter::without_rules(ink.viewed(&view), usual * scale, tallest * scale);
        clutter::rub_out_specks(&mut ink, usual * scale);
        let marks = marks_in(&ink);
        let letters = letters_among(&marks);
        let chart = Chart::new(letters.iter().map(|letter| letter.mark).collect());
        let sheet = Self { ink, marks: Chart::new(marks), letters: chart };
        if seem_upside_down(&letters) { sheet.upside_down() } else { sheet }
    }

    pub fn has_lettering(&self) -> bool {
        !self.letters.marks.is_empty()
    }

    pub fn upside_down(&self) -> Self {
        let (width, height) = (self.ink.width as f32, self.ink.height as f32);
        let turned = |mark: &Mark| Mark {
            left: width - mark.right,
            right: width - mark.left,
            top: height - mark.bottom,
            bottom: height - mark.top,
            ..*mark
        };
        Self {
            ink: Plane { levels: self.ink.levels.iter().rev().copied().collect(), ..self.ink },
            marks: Chart::new(self.marks.marks.iter().map(turned).collect()),
            letters: Chart::new(self.letters.marks.iter().map(turned).collect()),
        }
    }
}

/// Levels the lines, scales them across and down, and leaves out the blank margins.
fn view_of(marks: &[Mark], lettering: &Lettering, scales: [f32; 2], letter_height: f32) -> View {
    let (sine, cosine) = lettering.angle.sin_cos();
    let (mut least, mut most) = ([f32::MAX; 2], [f32::MIN; 2]);
    let letters = lettering.letters.iter().map(|letter| &letter.mark);
    for mark in marks.iter().filter(|mark| mark.size() >= 0.3 * letter_height).chain(letters) {
        for (x, y) in
            [mark.left, mark.right].into_iter().flat_map(|x| [(x, mark.top), (x, mark.bottom)])
        {
            let place = [x * cosine + y * sine, y * cosine - x * sine];
            least = [0, 1].map(|axis| least[axis].min((place[axis] - letter_height).floor()));
            most = [0, 1].map(|axis| most[axis].max(place[axis] + letter_height));
        }
    }
    let size = [0, 1].map(|axis| (most[axis] - least[axis]) * scales[axis]);
    let fit = most_scale(size[0], size[1]).min(1.0);
    View {
        size: size.map(|side| ((side * fit) as usize).max(1)),
        origin: [least[0] * cosine - least[1] * sine, least[0] * sine + least[1] * cosine],
        across: [cosine, sine].map(|length| length / (scales[0] * fit)),
        down: [-sine, cosine].map(|length| length / (scales[1] * fit)),
    }
}

/// The strokes of a headline can be so thick that the first look took them for dark paper.
fn headline_height(grey: &Plane, usual_height: f32) -> f32 {
    let shrinking = (usual_height / 5.0).max(1.0) as usize;
    let reach = (2.0 * usual_height) as usize / shrinking;
    let marks = marks_in(&ink::ink_of(&grey.clone().shrunk(shrinking), reach));
    let heights = letters_among(&marks).into_iter().map(|it| it.mark.size() * shrinking as f32);
    let is_headline = |height: &f32| HEADLINE_HEIGHTS.contains(&(height / usual_height));
    heights.filter(is_headline).fold(0.0, f32::max)
}

#[cfg(test)]
mod tests;
