//! The evidence that a candidate is a field's value. The profile has the weight of each piece.

use weirgate_document::english::has_phrase;
use weirgate_document::english::term_phrases::DIRECTIONS;
use weirgate_document::terms::Relation;
use weirgate_document::{Kind, layout, overlaps};

use super::candidate::Candidate;
use super::candidates::Sheet;
use super::key_fit::{KeyFit, best_fit};
use super::rivals::Rivals;
use super::{Wanted, flag};
use crate::models::Span;
use crate::profile::Features;
use crate::tiers::networks::primitives::similarity;

const COUNTED_ADDRESS_LINES: usize = 6;

/// What is known of one field in one part of a document.
pub struct Context<'a> {
    pub sheet: &'a Sheet<'a>,
    pub wanted: &'a Wanted,
    pub vector: &'a [f32],
    pub fits: &'a [KeyFit],
    /// The span model's answers.
    pub spans: &'a [Span],
    pub best_strength: f32,
    /// `None` within a row, which has no totals and no parties.
    pub rivals: Option<Rivals<'a>>,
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
        let [same, touching] = self.answer_shares(candidate);
        let mut features = Features {
            any_candidate: 1.0,
            in_a_row: flag(self.rivals.is_none()),
            answer: same,
            touches_answer: touching,
            log_answer: (same + 1e-3).ln() / 7.0 + 1.0,
            log_touches_answer: (touching + 1e-4).ln() / 9.0 + 1.0,
            ..Features::default()
        };
        self.weigh_keys(candidate, &mut features);
        self.weigh_kind(candidate, &mut features);
        self.weigh_shape(candidate, &mut features);
        if let Some(rivals) = &self.rivals {
            rivals.weigh(candidate, best_fit(candidate, self.fits).0.recall == 1.0, &mut features);
        }
        features
    }

    /// Whether a marked key of the candidate `is_so`, and nothing says that it is the field's.
    pub fn is_marked(&self, candidate: &Candidate, is_so: impl Fn(&KeyFit) -> bool) -> bool {
        let (fit, is_explicit) = best_fit(candidate, self.fits);
        let sought = &self.wanted.sought;
        let relation = sought.relation(&candidate.standing.meanings);
        let is_synonym =
            sought.plain_term().is_some() && relation.is_some_and(|it| it != Relation::Other);
        let is_own = is_synonym || (is_explicit && fit.is_exact());
        !is_own && candidate.explicit_keys.iter().any(|&key| is_so(&self.fits[key]))
    }

    fn weigh_keys(&self, candidate: &Candidate, features: &mut Features) {
        let (fit, is_explicit) = best_fit(candidate, self.fits);
        let is_of_kind = self.wanted.is_kind_of(candidate, &self.sheet.text.document.text);
        features.key_like_name = fit.to_name;
        features.key_like_description = fit.to_phrase;
        features.key_like_parent =
            candidate.keys.iter().map(|&key| self.fits[key].to_parent).fold(0.0, f32::max);
        features.names_words_in_key = fit.recall;
        features.keys_words_in_field = fit.precision;
        features.key_is_name = flag(fit.is_exact());
        features.marked_key = flag(is_explicit) * fit.strength();
        features.no_key = flag(candidate.keys.is_empty());
        features.key_suits_a_rival = fit.rivalry;
        features.better_key_elsewhere = (self.best_strength - fit.strength()).max(0.0);
        features.follows_a_key_of_the_field =
            flag(fit.recall == 1.0 && is_of_kind && self.wanted.kind.is_some());
        if self.rivals.is_some() {
            features.sibling_key =
                flag(self.is_marked(candidate, |fit| fit.is_sibling && !fit.is_unlike_sibling));
            features.unlike_sibling_key =
                flag(self.is_marked(candidate, |fit| fit.is_unlike_sibling));
            features.foreign_key = flag(fit.recall == 0.0 && self.is_marked(candidate, |_| true));
        }
    }

    fn weigh_kind(&self, candidate: &Candidate, features: &mut Features) {
        let Self { sheet, wanted, .. } = self;
        let kind = candidate.kind;
        let is_of_kind =
            wanted.kind.is_some() && wanted.is_kind_of(candidate, &sheet.text.document.text);
        let is_name = |kind: Option<Kind>| kind.is_some_and(Kind::is_name);
        let is_strict = wanted.kind.is_some() && !is_name(wanted.kind);
        let wants = |kind| wanted.kind == Some(kind);
        let is_first = is_of_kind && candidate.ordinal == 0;
        let is_total = match wanted.sought.meaning {
            Some(meaning) => meaning.term.is_total(),
            None => wanted.has_word("total"),
        };
        let usual_similarity = sheet.profile.extract.usual_value_similarity;
        features.value_like_field = (candidate.vector.as_ref())
            .map_or(0.0, |vector| similarity(vector, self.vector) - usual_similarity);
        features.of_the_kind = flag(is_of_kind && is_strict);
        features.not_of_the_kind = flag(!is_of_kind && is_strict);
        features.name_of_the_kind = flag(is_of_kind && !is_strict);
        features.name_of_another_kind = flag(is_name(wanted.kind) && kind.is_some() && !is_of_kind);
        features.name_for_a_text = flag(wanted.kind.is_none() && is_name(kind));
        features.number_for_a_number = flag(wanted.is_number && wanted.kind.is_none());
        features.first_of_its_kind = flag(is_first);
        features.plain_field_first_value = flag(is_first && wanted.name_words.len() == 1);
        features.only_one_of_its_kind = flag(is_of_kind && candidate.is_only_of_kind);
        features.legal_form = flag(candidate.has_legal_form && !is_strict);
        features.address_block = flag(wants(Kind::Address) && is_of_kind);
        features.someone_for_a_party =
            flag(wanted.is_party && matches!(kind, Some(Kind::Person | Kind::Organization)));
        features.a_contact = flag(is_of_kind && (wants(Kind::Email) || wants(Kind::Phone)));
        features.a_date_or_time = flag(is_of_kind && (wants(Kind::Date) || wants(Kind::Time)));
        features.repeated_amount =
            flag(wants(Kind::Money)) * (candidate.repeats.max(1) as f32).ln();
        features.largest_amount = flag(is_total && candidate.is_largest);
        features.zero = flag(candidate.number == Some(0.0));
    }

    fn weigh_shape(&self, candidate: &Candidate, features: &mut Features) {
        let (wanted, range) = (self.wanted, &candidate.range);
        let text = &self.sheet.text.document.text;
        let value = &text[range.clone()];
        let wants = |kind| wanted.kind == Some(kind);
        let is_strict = wanted.kind.is_some_and(|kind| !kind.is_name());
        let is_short = !wanted.is_list && !wants(Kind::Address);
        let is_list = layout::items(value).len() > 1;
        let digit_count = value.bytes().filter(u8::is_ascii_digit).count();
        let ends_line = text[range.end..].chars().next().is_none_or(|next| next == '\n');
        if self.rivals.is_some() && !wanted.is_list {
            let is_figure = wants(Kind::Date) || wants(Kind::Identifier) || wants(Kind::Phone);
            let is_of_kind = wanted.is_kind_of(candidate, text);
            let is_dated = matches!(candidate.kind, Some(Kind::Date | Kind::Time | Kind::Money));
            features.figure_without_digits =
                flag(is_figure && digit_count == 0 && (!is_of_kind || self.sheet.survey.is_bill));
            features.date_or_sum_for_a_code = flag(wants(Kind::Identifier) && is_dated);
            features.holds_a_key = flag(value.contains(": ") && candidate.explicit_keys.is_empty());
        }
        let follows = |(words, lead): &(&str, &str)| {
            text[..range.start].ends_with(lead) && has_phrase(&wanted.name, words)
        };
        features.after_its_preposition =
            flag(candidate.kind == Some(Kind::Place) && DIRECTIONS.iter().any(follows));
        features.whole_value = flag(candidate.is_whole);
        features.company_on_top =
            flag(wants(Kind::Organization) && range.start == 0 && candidate.heading.is_some());
        features.name_on_top = flag(!is_strict && wanted.has_word("name") && range.start == 0);
        features.company_with_digits = flag(wants(Kind::Organization) && digit_count > 2);
        features.ends_in_a_comma = flag(value.ends_with(','));
        features.ends_its_line = flag(!wanted.is_number && ends_line);
        features.holds_a_separator = flag(!wanted.is_list && value.contains(['|', ':', '<', '(']));
        features.lines_of_a_text = flag(is_short && value.contains('\n'));
        features.lines_of_an_address =
            flag(
                wants(Kind::Address)
                    && !wanted.is_list
                    && (candidate.kind == wanted.kind || !candidate.explicit_keys.is_empty()),
            ) * (value.lines().take(COUNTED_ADDRESS_LINES).count() as f32).ln();
        features.long = flag(is_short) * (value.split(' ').count() as f32).ln();
        features.list_for_a_list = flag(wanted.is_list && is_list);
        features.list_for_a_text =
            flag(!wanted.is_list && !is_strict && is_list && candidate.heading.is_none());
        features.part_of_a_value = flag(candidate.is_part && !wanted.is_number);
        features.count_in_a_text = flag(
            !is_strict
                && !wanted.is_number
                && !wanted.is_list
                && value.starts_with(|c: char| c.is_ascii_digit()),
        );
    }
}
