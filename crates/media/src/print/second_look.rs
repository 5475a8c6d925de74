//! Doubtful lines are cut out and read again, in lighter and heavier type, and the readings vote.

use std::ops::Range;

use super::lines::{Line, unread};
use super::words::{SURE_SCORE, Word};
use crate::scan::{Mark, Plane, Sheet, View};

/// The longest line that is read again, in letters' heights, times their count. That is all of a
/// long receipt.
const MAX_AREA_HEIGHTS: f32 = 3_000.0;
const MAX_LINES: usize = 100;
const MAX_LINE_HEIGHTS: f32 = 250.0;
/// Of a longer line, only the doubtful words are read again, with those between and beside them.
const WHOLE_LINE_HEIGHTS: f32 = 60.0;
const MIN_HEIGHT_PIXELS: f32 = 8.0;
const LETTER_PIXELS: f32 = 26.0;
/// Type that is narrower or wider than this, for its height, is stretched or squeezed.
const BREADTHS: Range<f32> = 0.5..0.8;
/// Each cutting has a band of this height, and a margin to its left.
const BAND_PIXELS: usize = 72;
const MARGIN_PIXELS: usize = 16;

/// One way to print a line again.
struct Impression {
    widening: f32,
    /// Ink of this level and over is black.
    black: u8,
    softenings: usize,
}

const IMPRESSIONS: [Impression; 2] = [
    Impression { widening: 0.9, black: 255, softenings: 0 },
    Impression { widening: 1.15, black: 130, softenings: 2 },
];

pub struct SecondLook {
    /// Indexes of lines with the columns that are cut out, in the order of their cuttings.
    chosen: Vec<(usize, Range<f32>)>,
}

impl Impression {
    /// The pixels of the sheet, across and down, to one of the cutting.
    fn steps(&self, line: &Line) -> [f32; 2] {
        let usual = line.breadth.clamp(BREADTHS.start, BREADTHS.end);
        let widening = self.widening * (usual / line.breadth.max(0.1)).clamp(0.6, 1.4);
        [widening, 1.0].map(|stretch| line.height / LETTER_PIXELS / stretch)
    }

    fn of(&self, line: &Line, columns: &Range<f32>, ink: &Plane) -> Plane {
        let [across, down] = self.steps(line);
        let size = [(columns.end - columns.start) / across, line.area.height() / down];
        let mut cutting = ink.viewed(&View {
            size: size.map(|side| side as usize),
            origin: [columns.start, line.area.top],
            across: [across, 0.0],
            down: [0.0, down],
        });
        for _ in 0..self.softenings {
            cutting = cutting.softened();
        }
        cutting.toned(self.black)
    }
}

fn columns_to_cut(line: &Line, has_unread: bool) -> Range<f32> {
    let whole = line.area.left - 0.5 * line.height..line.area.right + 0.5 * line.height;
    let is_doubtful = |word: &Word| word.score < SURE_SCORE;
    let ends =
        line.words.iter().position(is_doubtful).zip(line.words.iter().rposition(is_doubtful));
    let is_long = line.area.width() > WHOLE_LINE_HEIGHTS * line.height;
    let Some((first, last)) = ends.filter(|_| is_long && !has_unread) else { return whole };
    let gap_before = |word: usize| {
        let pair = line.words.get(word.checked_sub(1)?..=word)?;
        Some(pair[0].area.right.midpoint(pair[1].area.left))
    };
    let start = gap_before(first.saturating_sub(1)).unwrap_or(whole.start);
    let end = gap_before(last + 2).unwrap_or(whole.end);
    if end - start > line.height { start..end } else { whole }
}

impl SecondLook {
    /// Lines that were passed over come first, and then those with a doubtful number.
    pub fn new(lines: &[Line], sheet: &Sheet) -> Option<Self> {
        let unread = unread(lines, &sheet.marks);
        let has_unread =
            |line: &Line| !line.marks_between(&unread, line.area.left, line.area.right).is_empty();
        let rank = |line: &Line| {
            let doubtful = || line.words.iter().filter(|word| word.score < SURE_SCORE);
            let has_word = doubtful().any(|word| word.letter_count() > 0);
            let reasons = [
                line.words.is_empty(),
                doubtful().any(Word::has_digit),
                has_unread(line),
                has_word,
            ];
            reasons.iter().position(|is_so| *is_so)
        };
        let length = |line: &Line| line.area.width() / line.height;
        let can_be_cut = |line: &Line| {
            line.is_level && line.height >= MIN_HEIGHT_PIXELS && length(line) < MAX_LINE_HEIGHTS
        };
        let mut ranked: Vec<(usize, usize)> = (lines.iter().enumerate())
            .filter(|(_, line)| can_be_cut(line))
            .filter_map(|(index, line)| Some((rank(line)?, index)))
            .collect();
        ranked.sort_unstable();
        let (mut longest, mut count) = (0.0_f32, 0.0);
        let cut =
            |(_, at): (usize, usize)| (at, columns_to_cut(&lines[at], has_unread(&lines[at])));
        let fits = |(index, columns): &(usize, Range<f32>)| {
            // Less the margins.
            let length = (columns.end - columns.start) / lines[*index].height - 1.0;
            (longest, count) = (longest.max(length), count + 1.0);
            longest * count <= MAX_AREA_HEIGHTS
        };
        let chosen = ranked.into_iter().map(cut).take(MAX_LINES).take_while(fits);
        Some(Self { chosen: chosen.collect() }).filter(|look| !look.chosen.is_empty())
    }

    /// The cuttings, one under another.
    pub fn proof(&self, lines: &[Line], sheet: &Sheet) -> Plane {
        let cut = |(index, columns): &(usize, Range<f32>)| {
            IMPRESSIONS.map(|it| it.of(&lines[*index], columns, &sheet.ink))
        };
        let cuttings: Vec<Plane> = self.chosen.iter().flat_map(cut).collect();
        let width = cuttings.iter().map(|it| it.width).max().unwrap_or(0) + 2 * MARGIN_PIXELS;
        let height = cuttings.len() * BAND_PIXELS;
        let mut proof = Plane { width, height, levels: vec![0; width * height] };
        for (band, cutting) in cuttings.iter().enumerate() {
            let top = band * BAND_PIXELS + (BAND_PIXELS - cutting.height) / 2;
            for (y, row) in cutting.rows().enumerate() {
                proof.row_mut(top + y)[MARGIN_PIXELS..][..row.len()].copy_from_slice(row);
            }
        }
        proof
    }

    /// Takes the words that were read in the proof.
    pub fn settle(&self, lines: &mut [Line], words: impl Iterator<Item = Word>) {
        let mut bands = vec![Vec::new(); self.chosen.len() * IMPRESSIONS.len()];
        for word in words {
            let Some(band) = bands.get_mut(word.area.centre()[1] as usize / BAND_PIXELS) else {
                continue;
            };
            band.push(word);
        }
        for ((index, columns), bands) in self.chosen.iter().zip(bands.chunks_mut(IMPRESSIONS.len()))
        {
            let line = &mut lines[*index];
            let mut readings = vec![std::mem::take(&mut line.words)];
            for (words, impression) in bands.iter_mut().zip(&IMPRESSIONS) {
                let [step, _] = impression.steps(line);
                let place = |x: f32| columns.start + (x - MARGIN_PIXELS as f32) * step;
                for word in words.iter_mut() {
                    let rows = [line.baseline - line.height, line.baseline];
                    word.area = Mark::area([word.area.left, word.area.right].map(place), rows);
                }
                readings.push(std::mem::take(words));
            }
            line.words = voted(&readings, line.height);
        }
    }
}

/// Cuts the line wherever all readings have a space, and chooses a reading for each part.
fn voted(readings: &[Vec<Word>], height: f32) -> Vec<Word> {
    let mut all: Vec<(usize, &Word)> = (readings.iter().enumerate())
        .flat_map(|(reading, words)| words.iter().map(move |word| (reading, word)))
        .collect();
    all.sort_by(|a, b| a.1.area.left.total_cmp(&b.1.area.left));
    let mut right = f32::MIN;
    let overlaps = |a: &(usize, &Word), b: &(usize, &Word)| {
        right = right.max(a.1.area.right);
        b.1.area.left < right + 0.1 * height
    };
    let choose = |part: &[(usize, &Word)]| {
        let of = |reading| part.iter().filter(move |it| it.0 == reading).map(|it| it.1.clone());
        chosen((0..readings.len()).map(|reading| of(reading).collect()).collect())
    };
    all.chunk_by(overlaps).flat_map(choose).collect()
}

/// For comparing. A comma before the cents says what a point does.
fn spelling(words: &[Word]) -> String {
    let pointed = |word: &Word| match word.text.rsplit_once(',') {
        Some((whole, cents)) if cents.len() == 2 && cents.parse::<u8>().is_ok() => {
            format!("{whole}.{cents}")
        }
        _ => word.text.clone(),
    };
    words.iter().map(pointed).collect()
}

fn mean_score(words: &[Word]) -> f32 {
    let length = |word: &Word| word.text.chars().count() as f32;
    let sum: f32 = words.iter().map(|word| word.score * length(word)).sum();
    sum / words.iter().map(length).sum::<f32>().max(1.0)
}

/// Out of 100. Any reading counts for this much, and for its score besides.
const VOTE: f32 = 30.0;

/// Readings that agree bear each other out, and a number that was also read otherwise is in doubt.
fn chosen(readings: Vec<Vec<Word>>) -> Vec<Word> {
    let essence = |words: &[Word]| {
        let text = spelling(words).to_lowercase();
        let is_kept = |c: char| c.is_alphanumeric() || "$£€".contains(c);
        text.trim_matches(|c| !is_kept(c)).to_owned()
    };
    let weight = |words: &Vec<Word>| if words.is_empty() { 0.0 } else { VOTE + mean_score(words) };
    let support = |words: &[Word]| -> f32 {
        readings.iter().filter(|other| essence(other) == essence(words)).map(weight).sum()
    };
    // Of readings with the same letters, the spacing that most of them have is taken.
    let spacings = |words: &[Word]| readings.iter().filter(|it| it.len() == words.len()).count();
    let merit =
        |words: &&Vec<Word>| support(words) + spacings(words) as f32 + weight(words) / 200.0;
    let read = || readings.iter().filter(|words| !words.is_empty());
    let Some(best) = read().max_by(|a, b| merit(a).total_cmp(&merit(b))) else { return Vec::new() };
    let agreeing = read().filter(|other| essence(other) == essence(best)).count();
    let share = support(best) / readings.iter().map(weight).sum::<f32>();
    let digits = |words: &[Word]| spelling(words).replace(|c: char| !c.is_ascii_digit(), "");
    let are_digits_disputed = read().any(|other| digits(other) != digits(best));
    let rescored = |word: &Word| {
        let doubt = (100.0 - word.score) / agreeing as f32;
        let own = spelling(std::slice::from_ref(word));
        let is_undisputed = read().all(|other| spelling(other).contains(&own));
        let most = match is_undisputed {
            _ if word.has_digit() && are_digits_disputed => 10.0 + 70.0 * share,
            true => 100.0,
            false => 20.0 + 80.0 * share,
        };
        Word { score: (100.0 - doubt).min(most), ..word.clone() }
    };
    best.iter().map(rescored).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(words: [(&str, f32); 2]) -> Vec<Word> {
        let place = |((text, score), left): ((&str, f32), f32)| Word {
            text: text.into(),
            area: Mark::area([left, left + 60.0], [0.0, 20.0]),
            score,
        };
        words.into_iter().zip([0.0, 100.0]).map(place).collect()
    }

    #[test]
    fn of_a_long_line_only_the_doubtful_words_and_their_neighbours_are_cut_out() {
        let line = |word_count: usize| {
            let word = |at: usize| Word {
                text: "word".into(),
                area: Mark::area([0.0, 80.0].map(|edge| 100.0 * at as f32 + edge), [0.0, 20.0]),
                score: if at == 4 { 40.0 } else { 99.0 },
            };
            let area = Mark::area([0.0, 100.0 * word_count as f32 - 20.0], [0.0, 20.0]);
            let words = (0..word_count).map(word).collect();
            Line { words, baseline: 20.0, height: 20.0, breadth: 0.6, area, is_level: true }
        };
        assert_eq!(columns_to_cut(&line(20), false), 290.0..590.0);
        assert_eq!(columns_to_cut(&line(20), true), -10.0..1_990.0);
        assert_eq!(columns_to_cut(&line(10), false), -10.0..990.0);
    }

    #[test]
    fn agreement_settles_a_word_and_a_dispute_leaves_it_in_doubt() {
        let readings = [
            reading([("Total", 70.0), ("93.60", 96.0)]),
            reading([("Total", 65.0), ("9.60", 90.0)]),
            reading([("Total", 60.0), ("9.60", 92.0)]),
        ];
        let words = voted(&readings, 20.0);
        let words: Vec<_> = words.iter().map(|it| (&it.text[..], it.score >= SURE_SCORE)).collect();
        assert_eq!(words, [("Total", true), ("9.60", false)]);
    }

    #[test]
    fn a_comma_disputes_a_point_only_where_it_could_part_thousands() {
        let readings = [["14,00", "1,400"], ["14.00", "1.400"], ["14.00", "1.400"]]
            .map(|words| reading(words.map(|text| (text, 90.0))));
        let words = voted(&readings, 20.0);
        assert_eq!([0, 1].map(|at| words[at].score >= SURE_SCORE), [true, false]);
    }
}
