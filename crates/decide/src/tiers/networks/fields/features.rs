//! The evidence that a candidate is a field's value. The profile has the weight of each piece.

use weirgate_document::english::words::ENDS;
use weirgate_document::{Kind, layout, overlaps};

use super::Wanted;
use super::candidates::{Candidate, Sheet};
use crate::models::Span;
use crate::profile::{Features, sections};
use crate::tiers::networks::primitives::{Vector, similarity};

/// How well one key of the document names one field.
#[derive(Clone, Copy, Default)]
pub struct KeyFit {
    pub to_name: f32,
    pub to_phrase: f32,
    to_parent: f32,
    strength: f32,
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
    let part = part.concat();
    let is_sub = whole.iter().any(|word| word.starts_with("sub"));
    !is_sub && part.strip_prefix("sub").is_some_and(|rest| whole.iter().any(|word| word == rest))
}

fn speaks_of_end(words: &[String]) -> bool {
    words.iter().any(|word| ENDS.contains(&word.as_str()))
}

impl KeyFit {
    /// `vectors` are those of the field's name, phrase and parent.
    pub fn new(
        words: &[String],
        key: &[f32],
        wanted: &Wanted,
        vectors: &[Vector],
        profile: &sections::Extract,
    ) -> Self {
        let share = |of: &[String], among: &[String]| {
            of.iter().filter(|word| among.contains(word)).count() as f32 / of.len().max(1) as f32
        };
        let to_name = similarity(key, &vectors[0]);
        let to_phrase = similarity(key, &vectors[1]);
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
                    && to_name.max(to_phrase) < profile.synonym_similarity
            }
            _ => is_part_of(words, &wanted.phrase_words) || is_part_of(&wanted.name_words, words),
        };
        let recall = share(&wanted.name_words, words);
        let precision = share(words, &wanted.phrase_words);
        Self {
            strength: to_name.max(to_phrase) + profile.key_words_weight * (recall + precision),
            is_sibling,
            is_other_thing,
            to_name,
            to_phrase,
            to_parent: if wanted.parent.is_empty() { 0.0 } else { similarity(key, &vectors[2]) },
            recall,
            precision,
            rivalry: 0.0,
        }
    }

    pub fn is_exact(&self) -> bool {
        self.recall == 1.0 && self.precision == 1.0
    }

    pub fn strength(&self) -> f32 {
        self.strength
    }
}

/// What is known of one field in one part of a document.
pub struct Context<'a> {
    pub sheet: &'a Sheet<'a>,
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

    pub fn features(&self, candidate: &Candidate) -> Features {
        let Self { sheet, wanted, .. } = self;
        let text = &sheet.text.document.text;
        let range = &candidate.range;
        let value = &text[range.clone()];
        let (fit, is_explicit) = best_fit(candidate, self.fits);
        let [same, touching] = self.answer_shares(candidate);
        let flag = |holds: bool| f32::from(u8::from(holds));
        let has_cents = candidate.number.is_some()
            && value.rsplit_once(['.', ',']).is_some_and(|(_, cents)| cents.len() == 2);
        let kind = if has_cents { Some(Kind::Money) } else { candidate.kind };
        let is_of_kind = wanted.kind.is_some()
            && (kind == wanted.kind
                || (wanted.kind, kind) == (Some(Kind::Identifier), Some(Kind::Number)));
        let is_name = |kind: Option<Kind>| kind.is_some_and(Kind::is_name);
        let wants = |kind| wanted.kind == Some(kind);
        let item_count = layout::items(value).len();
        let is_strict = wanted.kind.is_some() && !is_name(wanted.kind);
        let next = text[range.end..].chars().next();
        let parent_fit =
            candidate.keys.iter().map(|&key| self.fits[key].to_parent).fold(0.0, f32::max);
        let has_word = |word: &str| wanted.phrase_words.iter().any(|own| own == word);
        let usual_similarity = sheet.profile.extract.usual_value_similarity;
        Features {
            any_candidate: 1.0,
            in_a_row: flag(self.is_in_row),
            key_like_name: fit.to_name,
            key_like_description: fit.to_phrase,
            key_like_parent: parent_fit,
            names_words_in_key: fit.recall,
            keys_words_in_field: fit.precision,
            key_is_name: flag(fit.is_exact()),
            marked_key: flag(is_explicit) * fit.strength(),
            no_key: flag(candidate.keys.is_empty()),
            key_suits_a_rival: fit.rivalry,
            better_key_elsewhere: (self.best_strength - fit.strength()).max(0.0),
            value_like_field: candidate
                .vector
                .as_ref()
                .map_or(0.0, |vector| similarity(vector, self.vector) - usual_similarity),
            answer: same,
            touches_answer: touching,
            log_answer: (same + 1e-3).ln() / 7.0 + 1.0,
            log_touches_answer: (touching + 1e-4).ln() / 9.0 + 1.0,
            of_the_kind: flag(is_of_kind && is_strict),
            not_of_the_kind: flag(!is_of_kind && is_strict),
            name_of_the_kind: flag(is_of_kind && !is_strict),
            name_of_another_kind: flag(is_name(wanted.kind) && kind.is_some() && !is_of_kind),
            name_for_a_text: flag(wanted.kind.is_none() && is_name(kind)),
            number_for_a_number: flag(wanted.is_number && wanted.kind.is_none()),
            first_of_its_kind: flag(is_of_kind && candidate.ordinal == 0),
            whole_value: flag(candidate.is_whole),
            legal_form: flag(candidate.has_legal_form && !is_strict),
            company_on_top: flag(
                wants(Kind::Organization) && range.start == 0 && candidate.is_whole,
            ),
            name_on_top: flag(!is_strict && has_word("name") && range.start == 0),
            company_with_digits: flag(
                wants(Kind::Organization) && value.bytes().filter(u8::is_ascii_digit).count() > 2,
            ),
            address_block: flag(wants(Kind::Address) && is_of_kind),
            ends_in_a_comma: flag(value.ends_with(',')),
            ends_its_line: flag(!wanted.is_number && next.is_none_or(|next| next == '\n')),
            holds_a_separator: flag(!wanted.is_list && value.contains(['|', ':', '<', '('])),
            lines_of_a_text: flag(!wanted.is_list && !wants(Kind::Address) && value.contains('\n')),
            lines_of_an_address: flag(wants(Kind::Address)) * (value.lines().count() as f32).ln(),
            long: flag(!wanted.is_list && !wants(Kind::Address))
                * (value.split(' ').count() as f32).ln(),
            list_for_a_list: flag(wanted.is_list && item_count > 1),
            list_for_a_text: flag(!wanted.is_list && !is_strict && item_count > 1),
            repeated_amount: flag(wants(Kind::Money)) * (candidate.repeats.max(1) as f32).ln(),
            someone_for_a_party: flag(
                wanted.is_party && matches!(kind, Some(Kind::Person | Kind::Organization)),
            ),
            a_contact: flag(is_of_kind && (wants(Kind::Email) || wants(Kind::Phone))),
            a_date_or_time: flag(is_of_kind && (wants(Kind::Date) || wants(Kind::Time))),
            only_one_of_its_kind: flag(is_of_kind && candidate.is_only_of_kind),
            plain_field_first_value: flag(
                is_of_kind && candidate.ordinal == 0 && wanted.name_words.len() == 1,
            ),
            largest_amount: flag(has_word("total") && candidate.is_largest),
            follows_a_key_of_the_field: flag(fit.recall == 1.0 && is_of_kind),
            part_of_a_value: flag(candidate.is_part && !wanted.is_number),
            count_in_a_text: flag(
                !is_strict
                    && !wanted.is_number
                    && !wanted.is_list
                    && value.starts_with(|c: char| c.is_ascii_digit()),
            ),
            zero: flag(candidate.number == Some(0.0)),
        }
    }
}
