//! What `fuzz/` feeds: all that is done with a page's glyphs once the library has placed them.

use hayro::kurbo::Point;

use super::marks::{Mark, lines_of_string};
use super::{PdfFile, words};
use crate::PAGE_BREAK;

/// Reads each eight bytes as a glyph, and holds the page's text to its doubts.
pub fn glyphs(bytes: &[u8]) {
    let _ = PdfFile::inspect(bytes.to_vec());
    assert!(!lines_of_string(bytes).concat().contains(char::is_control));
    let mark = |&[letter, x, y, width, size, turn, hidden, scale]: &[u8; 8]| {
        let length = |byte: u8| f64::from(byte) * 10_f64.powi(i32::from(scale / 16).pow(2) / 5 - 1);
        Mark {
            text: lines_of_string(&[letter]).concat(),
            origin: Point::new(length(x), length(y)),
            turn: i32::from(turn / 64) * 90,
            width: length(width) - 1.0,
            size: length(size),
            is_invisible: hidden > 200,
        }
    };
    let marks: Vec<Mark> = bytes.as_chunks().0.iter().map(mark).collect();
    let page = words::typeset(words::words_of(marks));
    let letters: Vec<char> = page.text.chars().collect();
    assert!(letters.len() <= 50 * bytes.len() && !letters.contains(&PAGE_BREAK));
    let is_doubted = |at: &usize| page.doubts.iter().any(|doubt| doubt.code_points.contains(at));
    let mut unknown = (0..letters.len()).filter(|at| letters[*at] == char::REPLACEMENT_CHARACTER);
    assert!(unknown.all(|at| is_doubted(&at)));
    assert!(page.doubts.iter().all(|doubt| doubt.code_points.end <= letters.len()));
}

#[test]
fn the_seeds_pass() {
    let seeds = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fuzz/seeds/glyphs"));
    let run = |seed: std::io::Result<std::fs::DirEntry>| {
        glyphs(&std::fs::read(seed.unwrap().path()).unwrap());
    };
    assert!(seeds.unwrap().map(run).count() > 0);
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_glyphs_are_set(bytes in proptest::collection::vec(0..=u8::MAX, 0..1_024)) {
        glyphs(&bytes);
    }
}
