//! The evidence that a candidate is a field's value, and the weight of each piece.
//!
//! A score is the log-odds against the field being absent. The weights are a logistic regression,
//! fitted on receipts of the SROIE set and on model-labelled business documents other than those
//! in `eval/`.

use super::Wanted;
use super::candidates::{Candidate, Sheet};
use crate::decider::{Vector, similarity};
use crate::document::patterns::Kind;
use crate::document::{layout, overlaps};
use crate::readers::Span;

/// "Client ID" is closer than this to "customer ID", and "invoice number" to "order number" is not.
const SYNONYM_SIMILARITY: f32 = 0.7;

/// How well one key of the document names one field.
#[derive(Clone, Copy, Default)]
pub struct KeyFit {
    pub to_name: f32,
    pub to_phrase: f32,
    to_parent: f32,
    /// The share of the name's words that the key has.
    recall: f32,
    /// The share of the key's words that the field has.
    precision: f32,
    /// How much better the key names some other field.
    pub rivalry: f32,
    /// It has the field's head noun under another qualifier, as "order date" has for "ship date".
    pub is_sibling: bool,
    /// It plainly names something else, however alike the two are.
    pub is_other_thing: bool,
}

/// As "subtotal" is of "total".
fn is_part_of(part: &[String], whole: &[String]) -> bool {
    let (part, is_sub) = (part.concat(), whole.iter().any(|word| word.starts_with("sub")));
    !is_sub && part.strip_prefix("sub").is_some_and(|rest| whole.iter().any(|word| word == rest))
}

fn speaks_of_end(words: &[String]) -> bool {
    const ENDS: [&str; 9] =
        ["due", "end", "expiry", "expiration", "closing", "deadline", "final", "last", "payment"];
    words.iter().any(|word| ENDS.contains(&word.as_str()))
}

impl KeyFit {
    /// `vectors` are those of the field's name, phrase and parent.
    pub fn new(words: &[String], key: &[f32], wanted: &Wanted, vectors: &[Vector]) -> Self {
        let share = |of: &[String], among: &[String]| {
            of.iter().filter(|word| among.contains(word)).count() as f32 / of.len().max(1) as f32
        };
        let (to_name, to_phrase) = (similarity(key, &vectors[0]), similarity(key, &vectors[1]));
        let (is_sibling, is_initials) = match (words, &wanted.name_words[..]) {
            ([own @ .., head], [first, .., name]) if head == name => (
                share(own, &wanted.phrase_words) == 0.0,
                own.iter().filter_map(|word| word.chars().next()).eq(first.chars()),
            ),
            _ => (false, false),
        };
        let is_other_thing = match wanted.kind {
            Some(Kind::Date) => {
                is_sibling && speaks_of_end(words) != speaks_of_end(&wanted.name_words)
            }
            Some(Kind::Identifier) => {
                is_sibling
                    && words.len() > 1
                    && !is_initials
                    && to_name.max(to_phrase) < SYNONYM_SIMILARITY
            }
            _ => is_part_of(words, &wanted.phrase_words) || is_part_of(&wanted.name_words, words),
        };
        Self {
            is_sibling,
            is_other_thing,
            to_name,
            to_phrase,
            to_parent: if wanted.parent.is_empty() { 0.0 } else { similarity(key, &vectors[2]) },
            recall: share(&wanted.name_words, words),
            precision: share(words, &wanted.phrase_words),
            rivalry: 0.0,
        }
    }

    pub fn is_exact(&self) -> bool {
        self.recall == 1.0 && self.precision == 1.0
    }

    pub fn strength(&self) -> f32 {
        self.to_name.max(self.to_phrase) + 0.2 * (self.recall + self.precision)
    }
}

/// What is known of one field in one part of a document.
pub struct Context<'a> {
    pub sheet: &'a Sheet,
    pub wanted: &'a Wanted,
    pub vector: &'a [f32],
    pub fits: &'a [KeyFit],
    /// The span model's answers.
    pub spans: &'a [Span],
    pub best_strength: f32,
    pub is_in_row: bool,
}

pub fn best_fit(candidate: &Candidate, fits: &[KeyFit]) -> (KeyFit, bool) {
    let best =
        candidate.keys.iter().max_by(|&&a, &&b| fits[a].strength().total_cmp(&fits[b].strength()));
    best.map(|key| (fits[*key], candidate.explicit_keys.contains(key))).unwrap_or_default()
}

impl Context<'_> {
    /// The span model's probability for this very span, and for any that touches it.
    fn answer_shares(&self, candidate: &Candidate) -> [f32; 2] {
        let most = self.spans.first().map_or(0.0, |span| span.odds.max(0.0));
        let mass = |is_counted: &dyn Fn(&Span) -> bool| {
            self.spans
                .iter()
                .filter(|span| is_counted(span))
                .map(|span| (span.odds - most).exp())
                .sum::<f32>()
        };
        let is_same = |span: &Span| {
            span.range.start.abs_diff(candidate.range.start)
                + span.range.end.abs_diff(candidate.range.end)
                <= 1
        };
        let any = mass(&|_| true);
        [mass(&is_same), mass(&|span| overlaps(&span.range, &candidate.range))]
            .map(|share| share / (any + (-most).exp()))
    }

    pub fn score(&self, candidate: &Candidate) -> f32 {
        let Self { sheet, wanted, .. } = self;
        let (text, range) = (&sheet.text.document.text, &candidate.range);
        let (value, (fit, is_explicit)) = (&text[range.clone()], best_fit(candidate, self.fits));
        let [same, touching] = self.answer_shares(candidate);
        let flag = |holds: bool| f32::from(u8::from(holds));
        let has_cents = candidate.number.is_some()
            && value.rsplit_once(['.', ',']).is_some_and(|(_, cents)| cents.len() == 2);
        let kind = if has_cents { Some(Kind::Money) } else { candidate.kind };
        let is_of_kind = wanted.kind.is_some()
            && (kind == wanted.kind
                || (wanted.kind, kind) == (Some(Kind::Identifier), Some(Kind::Number)));
        let is_name = |kind: Option<Kind>| kind.is_some_and(Kind::is_name);
        let (wants, item_count) = (|kind| wanted.kind == Some(kind), layout::items(value).len());
        let (is_strict, next) =
            (wanted.kind.is_some() && !is_name(wanted.kind), text[range.end..].chars().next());
        let parent_fit =
            candidate.keys.iter().map(|&key| self.fits[key].to_parent).fold(0.0, f32::max);
        // Each row is a name, the evidence, and its weight.
        #[rustfmt::skip]
        let features = [
            ("any candidate", 1.0, -4.5),
            ("in a row", flag(self.is_in_row), 3.5),
            ("key like name", fit.to_name, 1.5),
            ("key like description", fit.to_phrase, 2.0),
            ("key like parent", parent_fit, -0.7),
            ("name's words in key", fit.recall, 1.2),
            ("key's words in field", fit.precision, 1.1),
            ("key is name", flag(fit.is_exact()), 0.9),
            ("marked key", flag(is_explicit) * fit.strength(), 1.4),
            ("no key", flag(candidate.keys.is_empty()), 0.4),
            ("key suits a rival", fit.rivalry, -2.6),
            ("better key elsewhere", (self.best_strength - fit.strength()).max(0.0), 0.8),
            ("value like field", candidate.vector.as_ref().map_or(0.0, |vector| similarity(vector, self.vector) - 0.2), -1.0),
            ("answer", same, 1.3),
            ("touches answer", touching, -1.7),
            ("log answer", (same + 1e-3).ln() / 7.0 + 1.0, 1.8),
            ("log touches answer", (touching + 1e-4).ln() / 9.0 + 1.0, 1.3),
            ("of the kind", flag(is_of_kind && is_strict), 1.0),
            ("not of the kind", flag(!is_of_kind && is_strict), -2.5),
            ("name of the kind", flag(is_of_kind && !is_strict), 2.3),
            ("name of another kind", flag(is_name(wanted.kind) && kind.is_some() && !is_of_kind), -0.3),
            ("name for a text", flag(wanted.kind.is_none() && is_name(kind)), 1.5),
            ("number for a number", flag(wanted.is_number && wanted.kind.is_none()), 0.9),
            ("first of its kind", flag(is_of_kind && candidate.ordinal == 0), -1.0),
            ("whole value", flag(candidate.is_whole), -0.2),
            ("legal form", flag(candidate.has_legal_form && !is_strict), 2.3),
            ("company on top", flag(wants(Kind::Organization) && range.start == 0 && candidate.is_whole), 3.2),
            ("name on top", flag(!is_strict && wanted.phrase_words.iter().any(|word| word == "name") && range.start == 0), 1.3),
            ("company with digits", flag(wants(Kind::Organization) && value.bytes().filter(u8::is_ascii_digit).count() > 2), -1.7),
            ("address block", flag(wants(Kind::Address) && is_of_kind), 1.3),
            ("ends in a comma", flag(value.ends_with(',')), -1.7),
            ("ends its line", flag(!wanted.is_number && next.is_none_or(|next| next == '\n')), 0.4),
            ("holds a separator", flag(!wanted.is_list && value.contains(['|', ':', '<', '('])), -0.3),
            ("lines of a text", flag(!wanted.is_list && !wants(Kind::Address) && value.contains('\n')), 0.8),
            ("lines of an address", flag(wants(Kind::Address)) * (value.lines().count() as f32).ln(), 1.2),
            ("long", flag(!wanted.is_list && !wants(Kind::Address)) * (value.split(' ').count() as f32).ln(), -0.3),
            ("list for a list", flag(wanted.is_list && item_count > 1), 0.6),
            ("list for a text", flag(!wanted.is_list && !is_strict && item_count > 1), -1.0),
            ("repeated amount", flag(wants(Kind::Money)) * (candidate.repeats.max(1) as f32).ln(), -0.3),
            ("someone for a party", flag(wanted.is_party && matches!(kind, Some(Kind::Person | Kind::Organization))), 1.5),
            ("a contact", flag(is_of_kind && (wants(Kind::Email) || wants(Kind::Phone))), 1.2),
            ("a date or time", flag(is_of_kind && (wants(Kind::Date) || wants(Kind::Time))), 0.9),
            ("only one of its kind", flag(is_of_kind && candidate.is_only_of_kind), 0.6),
            ("plain field, first value", flag(is_of_kind && candidate.ordinal == 0 && wanted.name_words.len() == 1), 2.0),
            ("largest amount", flag(wanted.phrase_words.iter().any(|word| word == "total") && candidate.is_largest), 2.6),
            ("follows a key of the field", flag(fit.recall == 1.0 && is_of_kind), -1.7),
            ("part of a value", flag(candidate.is_part && !wanted.is_number), -1.2),
            ("count in a text", flag(!is_strict && !wanted.is_number && !wanted.is_list && value.starts_with(|c: char| c.is_ascii_digit())), -0.7),
            ("zero", flag(candidate.number == Some(0.0)), -0.4),
        ];
        features.iter().map(|(_, evidence, weight)| evidence * weight).sum()
    }
}
