//! Reads a label, or a field's name, as a term.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::is_function_word;
use super::term_phrases::{
    AMOUNTS, ANY_AMOUNT, DATES, EXTRAS, FINAL, NUMBERS, PARTIES, TAXES, Vocabulary, WITH, WITHOUT,
};
use crate::misreadings::{is_slip_of, silhouette};
use crate::terms::{Family, Meaning, Term};

const MAX_PHRASE_WORDS: usize = 3;
/// A label ends with what matters, so a longer one is read from its end.
const MAX_LABEL_WORDS: usize = 12;
/// Shorter words have too many look-alikes.
const LEAST_MENDED_LETTERS: usize = 4;

struct Index {
    family: Family,
    vocabulary: &'static Vocabulary,
    /// Each phrase's place in the vocabulary's terms.
    places: HashMap<&'static str, usize>,
    fillers: HashSet<&'static str>,
}

static INDEXES: LazyLock<[Index; 4]> = LazyLock::new(|| {
    let index = |(family, vocabulary): (Family, &'static Vocabulary)| {
        let terms = vocabulary.terms.iter().enumerate();
        let places = terms.flat_map(|(at, (_, all))| all.split('|').map(move |one| (one, at)));
        let fillers = vocabulary.fillers.split(' ').collect();
        Index { family, vocabulary, places: places.collect(), fillers }
    };
    use Family::*;
    [(Amount, &AMOUNTS), (Date, &DATES), (Number, &NUMBERS), (Party, &PARTIES)].map(index)
});

/// Every word of the vocabularies, with its silhouette, in a fixed order.
static KNOWN_WORDS: LazyLock<Vec<(String, &'static str)>> = LazyLock::new(|| {
    let phrases = INDEXES.iter().flat_map(|index| index.places.keys().chain(&index.fillers));
    let words = phrases.chain(&[WITH, WITHOUT]).flat_map(|phrase| phrase.split([' ', '|']));
    let mut known: Vec<_> = words.map(|word| (silhouette(word), word)).collect();
    known.sort_unstable();
    known.dedup();
    known
});

fn is_among(word: &str, list: &str) -> bool {
    list.split('|').any(|known| known == word)
}

fn mended(word: &str) -> &str {
    if word.len() < LEAST_MENDED_LETTERS {
        return word;
    }
    let outline = silhouette(word);
    match KNOWN_WORDS.binary_search_by(|(known, _)| known.cmp(&outline)) {
        Ok(at) => KNOWN_WORDS[at].1,
        Err(_) => {
            let mut known = KNOWN_WORDS.iter().map(|(_, known)| *known);
            known.find(|known| is_slip_of(word, known)).unwrap_or(word)
        }
    }
}

/// In lower case and mended, with initials joined: "P.O. #" is "po" and "no".
fn words_of(label: &str) -> Vec<String> {
    let label = label.to_lowercase().replace("(s)", "").replace("'s", "").replace('#', " no ");
    let mut words: Vec<String> = Vec::new();
    let mut follows_initial = false;
    for word in label.split(|c: char| !c.is_alphanumeric()) {
        if !word.contains(char::is_alphabetic) {
            continue;
        }
        match words.last_mut().filter(|_| follows_initial && word.len() == 1) {
            Some(initials) => initials.push_str(word),
            None => words.push(mended(word).to_owned()),
        }
        follows_initial = word.len() == 1;
    }
    words.split_off(words.len().saturating_sub(MAX_LABEL_WORDS))
}

/// "Total with tax" is no tax, but the gross total, and "total before tax" the untaxed one. `None`
/// for a bare "incl. tax", which heads a total as often as a tax.
fn with_extras_folded(words: &[String]) -> Option<Vec<String>> {
    let has = |list: &str| words.iter().any(|word| is_among(word, list));
    let is_extra = |word: &str| is_among(word, TAXES) || is_among(word, EXTRAS);
    let is_share = words.windows(2).any(|pair| is_among(&pair[0], WITH) && pair[1] == "in");
    if is_share || !words.iter().any(|word| is_extra(word)) || !(has(WITH) || has(WITHOUT)) {
        return Some(words.to_vec());
    }
    let folded = match (has(WITHOUT), has(ANY_AMOUNT)) {
        (true, _) => "untaxed",
        (false, true) => "gross",
        (false, false) => return None,
    };
    let is_folded = |word: &str| is_extra(word) || is_among(word, WITH) || is_among(word, WITHOUT);
    let kept = words.iter().filter(|word| !is_folded(word)).cloned();
    Some(kept.chain([folded.to_owned()]).collect())
}

impl Index {
    fn meaning(&self, words: &[String]) -> Option<Meaning> {
        let phrases = (1..=MAX_PHRASE_WORDS).flat_map(|count| words.windows(count));
        let place = phrases.filter_map(|phrase| self.places.get(phrase.join(" ").as_str())).min();
        let (term, own) = self.vocabulary.terms[*place?];
        let is_idle = |word: &String| {
            self.fillers.contains(word.as_str())
                || is_function_word(word)
                || own.split([' ', '|']).any(|known| known == word)
        };
        Some(Meaning {
            family: self.family,
            term,
            is_plain: words.iter().all(is_idle),
            is_final: term == Term::Payable || words.iter().any(|word| is_among(word, FINAL)),
        })
    }
}

/// What `label` means in each family in which it means something.
pub fn meanings(label: &str) -> Vec<Meaning> {
    let words = words_of(label);
    let meaning = |index: &Index| match index.family {
        Family::Amount => index.meaning(&with_extras_folded(&words)?),
        _ => index.meaning(&words),
    };
    INDEXES.iter().filter_map(meaning).collect()
}

/// Whether one of `phrases`, which are parted by `|`, stands in `text` as whole words.
pub fn has_phrase(text: &str, phrases: &str) -> bool {
    let text = text.to_lowercase();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphabetic()).collect();
    let starts_at = |phrase: &str, at: usize| {
        let mut rest = words[at..].iter();
        phrase.starts_with(words[at]) && phrase.split(' ').all(|word| rest.next() == Some(&word))
    };
    let mut starts = (0..words.len()).filter(|at| !words[*at].is_empty());
    starts.any(|at| phrases.contains(words[at]) && phrases.split('|').any(|it| starts_at(it, at)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(label: &str, family: Family) -> Option<(Term, bool)> {
        let found = meanings(label).into_iter().find(|meaning| meaning.family == family);
        found.map(|meaning| (meaning.term, meaning.is_plain))
    }

    #[test]
    fn a_qualifier_decides_what_a_total_is() {
        for (label, term) in [
            ("Grand Total (USD)", Term::Total),
            ("Total incl. VAT", Term::Total),
            ("total amount, tax included", Term::Total),
            ("Total after rounding", Term::Total),
            ("Total (excluding GST)", Term::Subtotal),
            ("Sub-total", Term::Subtotal),
            ("Total tax", Term::Tax),
            ("Change due", Term::Change),
            ("Previous balance", Term::PreviousBalance),
            ("Minimum payment due", Term::Minimum),
            ("Total amount due", Term::Payable),
            ("T0TAI", Term::Total),
            ("Subtotl", Term::Subtotal),
        ] {
            assert_eq!(read(label, Family::Amount), Some((term, true)), "{label}");
        }
        assert_eq!(read("Total for room 4", Family::Amount), Some((Term::Total, false)));
        assert_eq!(read("VAT included in total", Family::Amount), Some((Term::Tax, false)));
        assert_eq!(read("incl. VAT", Family::Amount), None);
    }

    #[test]
    fn a_label_has_a_meaning_in_each_family() {
        for (label, family, term) in [
            ("Tax Invoice #", Family::Number, Term::InvoiceNumber),
            ("Your P.O. no.", Family::Number, Term::PurchaseOrder),
            ("P.O. Box", Family::Number, Term::PostBox),
            ("VAT Reg No", Family::Number, Term::TaxNumber),
            ("Payment due", Family::Date, Term::DueDate),
            ("Date of issue", Family::Date, Term::IssueDate),
            ("SOLD TO", Family::Party, Term::Buyer),
            ("Sold by", Family::Party, Term::Seller),
        ] {
            assert_eq!(read(label, family), Some((term, true)), "{label}");
        }
    }
}
