//! Pages of block letters, spoiled in one way or another, come out as the clean page does.

use super::*;

const LINES: usize = 4;
const LETTERS_PER_LINE: usize = 16;
const SIDE: usize = 420;

/// Rings stand for small letters, and every third is taller, as an `h` is.
fn is_inked(x: f32, y: f32) -> bool {
    let (x, y) = (x - 80.0, y - 130.0);
    let (letter, line) = ((x / 16.0).floor() as i32, (y / 40.0).floor() as i32);
    let (x, y) = (x.rem_euclid(16.0), y.rem_euclid(40.0));
    let top = if (letter + line) % 3 == 0 { 0.0 } else { 6.0 };
    let is_hollow = (3.0..9.0).contains(&x) && (top + 3.0..17.0).contains(&y);
    (0..LETTERS_PER_LINE as i32).contains(&letter)
        && (0..LINES as i32).contains(&line)
        && x < 12.0
        && (top..20.0).contains(&y)
        && !is_hollow
}

/// `level` gives a pixel's grey from whether it is inked, and from its row.
fn page(degrees: f32, level: impl Fn(bool, usize) -> u8) -> Plane {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    let middle = SIDE as f32 / 2.0;
    let pixel = |at: usize| {
        let [x, y] = [at % SIDE, at / SIDE].map(|place| place as f32 + 0.5 - middle);
        level(is_inked(middle + x * cosine + y * sine, middle + y * cosine - x * sine), at / SIDE)
    };
    Plane { width: SIDE, height: SIDE, levels: (0..SIDE * SIDE).map(pixel).collect() }
}

fn black_on_white(is_inked: bool, _: usize) -> u8 {
    if is_inked { 0 } else { 255 }
}

/// Upright and level letters share their feet, so this is the count of each line.
fn letters_by_foot(sheet: &Sheet) -> Vec<usize> {
    let mut feet: Vec<f32> = sheet.marks.marks.iter().map(|mark| mark.bottom).collect();
    feet.sort_by(f32::total_cmp);
    feet.chunk_by(|a, b| b - a <= 2.0).map(<[f32]>::len).collect()
}

#[test]
fn a_page_at_any_angle_comes_out_upright_and_level() {
    for degrees in [0.0, 3.0, -12.0, 35.0, 90.0, 180.0, 184.0, 270.0] {
        let sheet = Sheet::new(page(degrees, black_on_white));
        assert_eq!(letters_by_foot(&sheet), [LETTERS_PER_LINE; LINES], "{degrees}");
    }
}

#[test]
fn no_line_is_lost_to_the_light_or_to_its_colours() {
    let second_line = 162..200;
    for (name, [paper, ink], [other_paper, other_ink]) in [
        ("highlighted", [255, 0], [90, 0]),
        ("faint", [255, 0], [255, 200]),
        ("all faint", [220, 190], [220, 190]),
        ("dark", [30, 210], [30, 210]),
        ("banner", [255, 0], [50, 255]),
    ] {
        let sheet = Sheet::new(page(0.0, |is_inked, y| match second_line.contains(&y) {
            true => [other_paper, other_ink][usize::from(is_inked)],
            false => [paper, ink][usize::from(is_inked)],
        }));
        assert_eq!(letters_by_foot(&sheet), [LETTERS_PER_LINE; LINES], "{name}");
    }
}

#[test]
fn a_rule_is_rubbed_out() {
    let sheet = Sheet::new(page(0.0, |is_inked, y| black_on_white(is_inked || y / 2 == 80, y)));
    assert_eq!(letters_by_foot(&sheet), [LETTERS_PER_LINE; LINES]);
}

#[test]
fn noise_of_any_shape_has_no_lettering() {
    let mut state = 7_u32;
    let mut next = |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8
    };
    for (width, height) in [(0, 0), (1, 1), (1, 900), (900, 1), (2, 3), (300, 300), (40_000, 2)] {
        let levels = (0..width * height).map(&mut next).collect();
        let sheet = Sheet::new(Plane { width, height, levels });
        assert!(!sheet.has_lettering() && sheet.ink.width <= 32_000, "{width} by {height}");
    }
}
