//! Is a text English?
//!
//! Letter trigrams alone are often wrong on a few words, so `whatlang`'s verdict is weighed with
//! what an English lexicon makes of each word. Names, codes and a record's keys are left out.

use weirgate_document::english::is_function_word;
use whatlang::{Detector, Lang};

use crate::models::Lexicon;
use crate::profile::languages::Detection;

const SAMPLE_WORDS: usize = 64;
/// Evidence grows with the root of the count of words, up to this count.
const TELLING_WORDS: usize = 16;
/// From this many words, a text that is mostly capitalized is a form or a title, and no name.
const LEAST_FORM_WORDS: usize = 8;
const LEAST_PHRASE_WORDS: usize = 3;
/// Up to this many long words with no particle among them are keywords, such as a dish or a drug.
const MOST_KEYWORDS: usize = 5;
const PARTICLE_LETTERS: usize = 3;
const KEY_BYTES: usize = 100;
const SLIP_BYTES: std::ops::RangeInclusive<usize> = 4..=16;
const SHORT_COMMON_RANKS: usize = 1_500;
const COMMON_RANKS: usize = 3_000;
const SLIP_RANKS: usize = 6_000;

pub(super) fn is_latin(letter: char) -> bool {
    letter < '\u{370}' || ('\u{1e00}'..='\u{1eff}').contains(&letter)
}

/// The value of a line such as `customer note: …`, as a structured state is written.
fn value_of(line: &str) -> Option<&str> {
    let is_key = |key: &str| {
        key.len() <= KEY_BYTES
            && key.split(' ').count() <= 4
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_.".contains(&byte))
    };
    line.split_once(": ").filter(|(key, _)| is_key(key)).map(|(_, value)| value)
}

/// What a record says in words: its phrases without their keys. Any other text is all matter.
pub fn matter(text: &str) -> Vec<&str> {
    if text.lines().next().and_then(value_of).is_none() {
        return vec![text];
    }
    let values = || text.lines().map(|line| value_of(line).unwrap_or(line));
    let is_phrase = |value: &&str| {
        let words = value.split(' ').filter(|word| word.starts_with(char::is_alphabetic));
        words.count() >= LEAST_PHRASE_WORDS
            || value.contains(|c: char| c.is_alphabetic() && !is_latin(c))
    };
    let phrases: Vec<&str> = values().filter(is_phrase).collect();
    if phrases.is_empty() { values().collect() } else { phrases }
}

/// Words from all over the text, in lower case.
fn sample(text: &str) -> Vec<String> {
    let is_word =
        |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_alphabetic() || "'’-".contains(c));
    let trimmed = text.split_whitespace().map(|it| it.trim_matches(|c: char| !c.is_alphanumeric()));
    let all: Vec<&str> = trimmed.filter(is_word).collect();
    let is_plain = |(at, word): &(usize, &&str)| *at == 0 || !word.starts_with(char::is_uppercase);
    let plain: Vec<&str> = all.iter().enumerate().filter(is_plain).map(|(_, it)| *it).collect();
    let is_list_of_names = plain.iter().filter(|word| is_function_word(word)).count() > 1;
    let is_form =
        all.len() >= LEAST_FORM_WORDS && !is_list_of_names || !text.contains(char::is_lowercase);
    let words = match plain[..] {
        _ if is_form && 3 * plain.len() < all.len() => all,
        // Among nothing but names, the first word is one too.
        [first] if all.len() > 2 && first.starts_with(char::is_uppercase) => Vec::new(),
        _ => plain,
    };
    let step = words.len().div_ceil(SAMPLE_WORDS).max(1);
    words.into_iter().step_by(step).map(str::to_lowercase).collect()
}

/// Whether one slip of the fingers makes it of a common word. Another last letter is no slip, since
/// that is how many Romance words differ from the English ones.
fn is_slip(word: &str, lexicon: &Lexicon) -> bool {
    let is_common =
        |parts: &[&str]| lexicon.rank(&parts.concat()).is_some_and(|rank| rank < SLIP_RANKS);
    let letters = "abcdefghijklmnopqrstuvwxyz";
    let is_at = |at: usize| {
        let (before, after) = word.split_at(at);
        let with = |rest| (0..26).any(|it| is_common(&[before, &letters[it..=it], rest]));
        with(after)
            || after.len() > 1
                && (with(&after[1..])
                    || is_common(&[before, &after[1..]])
                    || is_common(&[before, &after[1..2], &after[..1], &after[2..]]))
    };
    SLIP_BYTES.contains(&word.len()) && (0..=word.len()).any(is_at)
}

fn word_odds(word: &str, lexicon: &Lexicon, profile: &Detection) -> f32 {
    if word.ends_with("'s") || word.ends_with("’s") {
        return profile.short_function_word;
    }
    let word = word
        .split(['\'', '’', '-'])
        .fold("", |longest, part| if part.len() > longest.len() { part } else { longest });
    match (word.len(), lexicon.rank(word)) {
        _ if !word.is_ascii() => profile.accented_word,
        (..=2, _) if is_function_word(word) => profile.short_function_word,
        _ if is_function_word(word) => profile.function_word,
        (3, Some(..SHORT_COMMON_RANKS)) | (4.., Some(..COMMON_RANKS)) => profile.common_word,
        (..=3, _) => profile.other_short_word,
        (_, Some(_)) => profile.rare_word,
        _ if is_slip(word, lexicon) => profile.mistyped_word,
        _ => profile.unknown_word,
    }
}

/// From -1 for surely English to 1 for surely not.
fn trigram_verdict(text: &str) -> f32 {
    let against_english = |best: whatlang::Info| match best.lang() {
        Lang::Eng => Some(best),
        other => Detector::with_allowlist(vec![other, Lang::Eng]).detect(text),
    };
    whatlang::detect(text).and_then(against_english).map_or(0.0, |verdict| {
        verdict.confidence() as f32 * if verdict.lang() == Lang::Eng { -1.0 } else { 1.0 }
    })
}

/// Whether the lexicon settles it. Trigrams say little of words that make no sentence.
fn are_plainly_english(words: &[String], lexicon: &Lexicon) -> bool {
    let long = || words.iter().filter(|word| word.chars().count() > PARTICLE_LETTERS);
    let mut known = long().filter(|word| lexicon.rank(word).is_some());
    let has_contraction = words.iter().any(|word| word.ends_with("n't") || word.ends_with("n’t"));
    has_contraction
        || match long().count() {
            count if count > MOST_KEYWORDS => 5 * known.count() > 3 * count,
            // Many languages have a word of four letters in common with English.
            count => count == words.len() && known.any(|word| word.len() > PARTICLE_LETTERS + 1),
        }
}

fn is_foreign(text: &str, lexicon: &Lexicon, profile: &Detection) -> bool {
    let words = sample(text);
    // Counting bytes makes a letter of another script weigh two or three times as much.
    let letters = || text.chars().filter(|c| c.is_alphabetic());
    let other_script: usize = letters().filter(|c| !is_latin(*c)).map(char::len_utf8).sum();
    let share = other_script as f32 / letters().map(char::len_utf8).sum::<usize>().max(1) as f32;
    let [some, most] = profile.other_script_shares;
    if share > most || (share > some && !words.iter().any(|word| is_function_word(word))) {
        return true;
    }
    if are_plainly_english(&words, lexicon) {
        return false;
    }
    let sum: f32 = words.iter().map(|word| word_odds(word, lexicon, profile)).sum();
    let mean = sum / words.len().max(1) as f32;
    let odds = profile.bias + mean * (words.len().min(TELLING_WORDS) as f32).sqrt();
    let mut spoken = text.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
    let is_phrase = words.len() > 1 && spoken.nth(LEAST_PHRASE_WORDS - 1).is_some();
    let least = if is_phrase { profile.least_odds } else { profile.least_odds_of_few_words };
    // Most English is settled by its words, and is spared the trigrams.
    odds + profile.trigram_weight > least
        && odds + profile.trigram_weight * trigram_verdict(&words.join(" ")) > least
}

/// A text in doubt counts as English. A record is not English if its longest phrase is not.
pub fn is_english(text: &str, lexicon: &Lexicon, profile: &Detection) -> bool {
    let phrases = matter(text);
    let whole = phrases.join("\n");
    let is_much = |it: &&&str| it.len() < whole.len() && 3 * it.len() > whole.len();
    let longest = phrases.iter().max_by_key(|phrase| phrase.len()).filter(is_much);
    !is_foreign(&whole, lexicon, profile)
        && !longest.is_some_and(|phrase| is_foreign(phrase, lexicon, profile))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_records_matter_is_its_phrases_and_prose_is_all_matter() {
        let record = "channel: web.\nticket body: Wo ist mein Paket?\nnote: 还没到.";
        assert_eq!(super::matter(record), ["Wo ist mein Paket?", "还没到."]);
        assert_eq!(super::matter("Hallo!\nBetrag: 4"), ["Hallo!\nBetrag: 4"]);
    }
}
