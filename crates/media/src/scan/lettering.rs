//! Finds the marks that stand in rows, and from them the print's direction and size.

use std::collections::HashMap;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use super::marks::{Chart, Mark};

const SIZES_PIXELS: std::ops::Range<f32> = 4.5..500.0;
/// Letters and their nearest neighbours lie this near to their line's direction, in radians.
const DIRECTION_SPREAD: f32 = 0.3;
/// In a texture, a fifth of the rows that chance makes lie that near to any one direction.
const MIN_AGREEING_SHARE: f32 = 0.45;
/// A fifth of a degree moves the end of a long line by a quarter of a letter.
const MIN_SKEW: f32 = 0.0035;
/// Fewer letters than this do not show a slight slope.
const MIN_LETTERS_FOR_SKEW: usize = 6;
/// A few words may happen to have more tails than heads.
const MIN_INVERTED_PAIRS: usize = 16;

/// A mark between two others of about its size.
pub struct Letter {
    pub mark: Mark,
    pub neighbours: [Mark; 2],
    direction: f32,
}

pub struct Lettering {
    pub letters: Vec<Letter>,
    /// How far the lines are turned clockwise, in radians, give or take half a turn.
    pub angle: f32,
}

fn may_be_letter(mark: &Mark) -> bool {
    let size = mark.size();
    SIZES_PIXELS.contains(&size) && mark.ink_pixels as f32 >= 0.05 * size * size
}

/// How far apart two directions of a line are.
fn turn_between(a: f32, b: f32) -> f32 {
    ((a - b + FRAC_PI_2).rem_euclid(PI) - FRAC_PI_2).abs()
}

impl Letter {
    fn find(mark: &Mark, chart: &Chart) -> Option<Self> {
        let ([x, y], size) = (mark.centre(), mark.size());
        let offset = |other: &Mark| [other.centre()[0] - x, other.centre()[1] - y];
        let is_alike =
            |other: &&Mark| *other != mark && (0.55..1.8).contains(&(other.size() / size));
        let near: Vec<&Mark> = chart.within(mark.grown(size, size)).filter(is_alike).collect();
        let distance = |other: &&Mark| offset(other).map(|side| side * side).iter().sum::<f32>();
        let nearer = |a: &&Mark, b: &&Mark| distance(a).total_cmp(&distance(b));
        let first = near.iter().copied().min_by(nearer)?;
        let ahead = offset(first);
        let is_opposite = |other: &&Mark| {
            let along = ahead[0] * offset(other)[0] + ahead[1] * offset(other)[1];
            along < -0.85 * (distance(&first) * distance(other)).sqrt()
        };
        let second = near.iter().copied().filter(is_opposite).min_by(nearer)?;
        let [across, down] = [0, 1].map(|axis| ahead[axis] - offset(second)[axis]);
        let breadth = if across.abs() > down.abs() { mark.height() } else { mark.width() };
        let letter =
            Self { mark: *mark, neighbours: [*first, *second], direction: down.atan2(across) };
        // A dashed rule and a bar code are rows of marks too, but of thin ones.
        let is_thin = mark.width().min(mark.height()) < 0.25 * size;
        (!is_thin && breadth >= (0.4 * size).max(SIZES_PIXELS.start)).then_some(letter)
    }
}

/// In any direction.
pub fn letters_among(marks: &[Mark]) -> Vec<Letter> {
    let chart = Chart::new(marks.iter().copied().filter(may_be_letter).collect());
    chart.marks.iter().filter_map(|mark| Letter::find(mark, &chart)).collect()
}

/// Three marks fall in a row by chance. A texture seldom goes on to make four.
fn in_longer_rows(mut letters: Vec<Letter>) -> Vec<Letter> {
    let corner = |mark: &Mark| [mark.left, mark.top].map(|side| side as u32);
    let directions: HashMap<_, _> =
        letters.iter().map(|letter| (corner(&letter.mark), letter.direction)).collect();
    letters.retain(|letter| {
        let agrees = |other: &f32| turn_between(*other, letter.direction) < DIRECTION_SPREAD;
        letter.neighbours.iter().any(|mark| directions.get(&corner(mark)).is_some_and(agrees))
    });
    letters
}

impl Lettering {
    /// `None` if the marks form no rows, or their rows go every way.
    pub fn find(marks: &[Mark]) -> Option<Self> {
        let mut letters = in_longer_rows(letters_among(marks));
        let all = letters.len();
        let agrees =
            |letter: &Letter, angle| turn_between(letter.direction, angle) < DIRECTION_SPREAD;
        let support = |angle: f32| {
            let nearness = |it: &Letter| DIRECTION_SPREAD - turn_between(it.direction, angle);
            letters.iter().map(|letter| nearness(letter).max(0.0)).sum::<f32>()
        };
        let rough = best_angle(FRAC_PI_4, PI / 60.0, 30, support);
        letters.retain(|letter| agrees(letter, rough));
        if letters.len() < 2 || (letters.len() as f32) < MIN_AGREEING_SHARE * all as f32 {
            return None;
        }
        let square = (rough / FRAC_PI_2).round() * FRAC_PI_2;
        let mut lettering = Self { letters, angle: square };
        if lettering.letters.len() >= MIN_LETTERS_FOR_SKEW {
            let height = lettering.height_at_share(0.5);
            let sharpness = |angle| lettering.sharpness(angle, height);
            let angle = best_angle(best_angle(rough, 0.004, 40, sharpness), 0.0005, 8, sharpness);
            if (angle - square).abs() > MIN_SKEW && sharpness(angle) > 1.05 * sharpness(square) {
                lettering.angle = angle;
            }
        }
        Some(lettering)
    }

    fn is_sideways(&self) -> bool {
        self.angle.sin().abs() > self.angle.cos().abs()
    }

    /// The letters' height that this share of them do not pass.
    pub fn height_at_share(&self, share: f32) -> f32 {
        let height = if self.is_sideways() { Mark::width } else { Mark::height };
        let mut heights: Vec<f32> = self.letters.iter().map(|it| height(&it.mark)).collect();
        let at = (share * (heights.len() - 1) as f32) as usize;
        *heights.select_nth_unstable_by(at, f32::total_cmp).1
    }

    /// The usual distance from one letter to the next.
    pub fn pitch(&self) -> f32 {
        let pitch = |letter: &Letter| {
            let [a, b] = letter.neighbours.map(|mark| mark.centre());
            (a[0] - b[0]).hypot(a[1] - b[1]) / 2.0
        };
        let mut pitches: Vec<f32> = self.letters.iter().map(pitch).collect();
        *pitches.select_nth_unstable_by(self.letters.len() / 2, f32::total_cmp).1
    }

    /// How tightly the letters gather in lines, when they are seen from this angle.
    fn sharpness(&self, angle: f32, height: f32) -> f32 {
        let (sine, cosine) = angle.sin_cos();
        let depth = |letter: &Letter| {
            let [x, y] = letter.mark.centre();
            (y * cosine - x * sine) / (height / 8.0)
        };
        let least = self.letters.iter().map(depth).fold(f32::MAX, f32::min);
        let mut counts = Vec::new();
        for depth in self.letters.iter().map(|letter| depth(letter) - least) {
            let (at, past) = (depth as usize, depth.fract());
            counts.resize(counts.len().max(at + 4), 0.0);
            // Spreading each over four bins keeps the result from depending on where bins begin.
            for (count, share) in
                counts[at..].iter_mut().zip([1.0 - past, 2.0 - past, 1.0 + past, past])
            {
                *count += share;
            }
        }
        counts.iter().map(|count| count * count).sum()
    }
}

fn best_angle(middle: f32, step: f32, steps_each_way: i16, merit: impl Fn(f32) -> f32) -> f32 {
    let angles = (-steps_each_way..=steps_each_way).map(|at| middle + f32::from(at) * step);
    let rated = angles.map(|angle| (merit(angle), angle));
    rated.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(middle, |(_, angle)| angle)
}

/// For level lines. Latin letters share their feet more often than their heads, since more of
/// them rise than descend. Capitals and digits say nothing, and then it is taken as upright.
pub fn seem_upside_down(letters: &[Letter]) -> bool {
    let (mut upright, mut inverted) = (0, 0);
    for Letter { mark, neighbours, .. } in letters {
        for other in neighbours {
            let height = mark.height().max(other.height());
            let heads = (mark.top - other.top).abs() / height;
            let feet = (mark.bottom - other.bottom).abs() / height;
            upright += usize::from(feet < 0.08 && heads > 0.18);
            inverted += usize::from(heads < 0.08 && feet > 0.18);
        }
    }
    inverted > 2 * upright + MIN_INVERTED_PAIRS + letters.len() / 16
}
