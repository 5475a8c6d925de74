//! The evidence that comes from weighing a candidate against the rest of its document: whether
//! its label means the field, whose it is, and what arithmetic says.

use std::collections::HashSet;

use weirgate_document::english::is_function_word;
use weirgate_document::letterhead::{has_trade_word, is_title};
use weirgate_document::terms::{Relation, Term};
use weirgate_document::{Kind, Part, numbers, overlaps};

use super::candidate::Candidate;
use super::candidates::Sheet;
use super::key_fit::{KeyFit, is_named_exactly};
use super::owners::Ownership;
use super::survey::letters_and_digits;
use super::{Wanted, flag};
use crate::profile::Features;

/// A shorter domain is the start of too many names.
const LEAST_DOMAIN_BYTES: usize = 4;

/// One field's candidates, taken together.
pub struct Rivals<'a> {
    sheet: &'a Sheet<'a>,
    wanted: &'a Wanted,
    /// Of those whose label means the field.
    has_plain_label: bool,
    largest_labelled: Option<f64>,
    last_labelled_start: Option<usize>,
    /// Numbers and names that are something else's, wherever else they stand.
    claimed: HashSet<String>,
    has_own_side: bool,
    ownership: Option<Ownership<'a>>,
    has_newer: bool,
    /// The new message has a value of the field's kind.
    is_message_of_kind: bool,
    /// What a quote that the reply corrects gave for the field.
    quoted_values: HashSet<String>,
    first_date_start: Option<usize>,
    /// Of the first number under a marked key, if no other thing is known by that key.
    first_code_start: Option<usize>,
    first_address_start: Option<usize>,
    first_address_end: usize,
    /// The field has a key in the document, with nothing after it.
    is_key_blank: bool,
}

impl<'a> Rivals<'a> {
    pub fn new(
        sheet: &'a Sheet<'a>,
        wanted: &'a Wanted,
        candidates: &[&Candidate],
        fits: &[KeyFit],
    ) -> Self {
        let (sought, document) = (&wanted.sought, &sheet.text.document);
        let is_named = |it: &Candidate| is_named_exactly(it, fits);
        let is_in_prose = |it: &Candidate| {
            let before = document.text[..it.range.start].strip_suffix(' ').unwrap_or_default();
            let mut word = before.rsplit([' ', '\n']).take(1);
            word.any(|word| word.starts_with(char::is_lowercase) && is_function_word(word))
        };
        let of_kind = || candidates.iter().filter(|it| wanted.is_kind_of(it, &document.text));
        let related = |relation| {
            of_kind().filter(move |it| sought.relation(&it.standing.meanings) == Some(relation))
        };
        let is_plain =
            |it: &&&Candidate| sought.among(&it.standing.meanings).is_some_and(|it| it.is_plain);
        let sided = |relation| {
            let is_so =
                move |side: Term| sought.side.is_some_and(|it| it.relation(side) == relation);
            candidates.iter().filter(move |it| it.standing.side.is_some_and(is_so))
        };
        let others = related(Relation::Other).filter(is_plain);
        let others = others.filter(|_| wanted.kind == Some(Kind::Identifier));
        let value = |it: &&Candidate| letters_and_digits(&document.text[it.range.clone()]);
        let is_said_now = |it: &Candidate| {
            wanted.is_kind_of(it, &document.text)
                && document.part_at(it.range.start) == Part::Message
                && sought.relation(&it.standing.meanings) != Some(Relation::Other)
        };
        let quoted = sheet.candidates.iter().filter(|it| {
            sheet.survey.is_corrected
                && document.part_at(it.range.start) == Part::Quote
                && wanted.is_kind_of(it, &document.text)
                && (is_named(it) || sought.relation(&it.standing.meanings) == Some(Relation::Same))
        });
        let mut rivals = Self {
            sheet,
            wanted,
            has_plain_label: related(Relation::Same).any(|it| is_plain(&it)),
            largest_labelled: (related(Relation::Same).filter_map(|it| it.number))
                .map(f64::abs)
                .reduce(f64::max),
            last_labelled_start: related(Relation::Same).map(|it| it.range.start).max(),
            claimed: others.chain(sided(Relation::Other)).map(value).collect(),
            has_own_side: sided(Relation::Same)
                .any(|it| wanted.could_be_partys(it, &document.text)),
            ownership: None,
            has_newer: of_kind().any(|it| it.standing.is_called_new),
            is_message_of_kind: sheet.candidates.iter().any(is_said_now),
            quoted_values: quoted.map(|it| value(&it)).collect(),
            first_code_start: (of_kind().find(|it| it.is_whole && !it.explicit_keys.is_empty()))
                .filter(|it| sought.among(&it.standing.meanings).is_none())
                .map(|it| it.range.start),
            first_date_start: (of_kind().filter(|it| {
                it.kind == Some(Kind::Date) && it.has_digit(&document.text) && !is_in_prose(it)
            }))
            .find(|it| sought.relation(&it.standing.meanings) != Some(Relation::Other))
            .map(|it| it.range.start),
            first_address_start: (candidates.iter().find(|it| it.kind == Some(Kind::Address)))
                .map(|it| it.range.start),
            first_address_end: (sheet.candidates.iter().find(|it| it.kind == Some(Kind::Address)))
                .map_or(usize::MAX, |it| it.range.end),
            is_key_blank: sheet.blank_keys.iter().any(|&key| fits[key].is_exact())
                && !candidates.iter().any(|it| is_named(it)),
        };
        // Any letter is taken for a seller's, but only a bill or an order says so.
        let is_trade = sheet.survey.is_bill || sheet.survey.letterhead.writer == Term::Buyer;
        let is_writers = rivals.is_writers().filter(|_| is_trade);
        rivals.ownership = wanted.owner().map(|owner| Ownership::new(sheet, owner, is_writers));
        rivals
    }

    /// If the field asks for someone's contact, whether anything says that this one is theirs.
    pub fn is_owners(&self, candidate: &Candidate, features: &Features) -> Option<bool> {
        self.ownership.as_ref().map(|ownership| {
            features.same_side > 0.0
                || ownership.relation(candidate) == Some(Relation::Near)
                || ownership.is_named_near(candidate)
        })
    }

    /// `has_names_words` is set if the candidate's key has every word of the field's name.
    pub fn weigh(&self, candidate: &Candidate, has_names_words: bool, features: &mut Features) {
        self.weigh_label(candidate, has_names_words, features);
        self.weigh_sums(candidate, features);
        self.weigh_side(candidate, features);
        self.weigh_name(candidate, features);
        self.weigh_age(candidate, features);
    }

    fn weigh_label(&self, candidate: &Candidate, has_names_words: bool, features: &mut Features) {
        let (sought, text) = (&self.wanted.sought, &self.sheet.text.document.text);
        let found = sought.among(&candidate.standing.meanings);
        let relation = sought.relation(&candidate.standing.meanings);
        let is_plain = found.is_some_and(|found| found.is_plain);
        let term = sought.plain_term();
        let is_of_kind = self.wanted.is_kind_of(candidate, text);
        let is_same = relation == Some(Relation::Same) && is_of_kind;
        let is_other = relation == Some(Relation::Other) && (term.is_some() || !has_names_words);
        let is_total = is_same && term.is_some_and(|it| it.is_total() || it == Term::Due);
        features.same_term = flag(is_same && term.is_some());
        features.same_plain_term = flag(is_same && term.is_some() && is_plain);
        features.same_loose_term = flag(is_same && term.is_none());
        features.near_term = flag(relation == Some(Relation::Near) && is_of_kind);
        features.other_term = flag(is_other);
        features.other_plain_term = flag(is_other && is_plain && term.is_some());
        features.term_elsewhere = flag(term.is_some() && self.has_plain_label && !is_same);
        // A bill's own date often has no label, while a due date or a tax always has one.
        let is_own_date = term.is_some_and(Term::dates_a_bill);
        features.bills_first_number = flag(
            term == Some(Term::InvoiceNumber)
                && self.sheet.survey.is_bill
                && !self.has_plain_label
                && Some(candidate.range.start) == self.first_code_start,
        );
        features.no_term = flag(term.is_some() && found.is_none() && !is_own_date);
        features.bills_first_date = flag(
            is_own_date
                && self.sheet.survey.is_bill
                && Some(candidate.range.start) == self.first_date_start,
        );
        features.term_for_a_field_without =
            flag(sought.meaning.is_none() && is_plain && !has_names_words);
        features.final_total = flag(is_total && is_plain && found.is_some_and(|it| it.is_final));
        features.largest_total =
            flag(is_total && candidate.number.map(f64::abs) == self.largest_labelled);
        features.last_total =
            flag(is_total && Some(candidate.range.start) == self.last_labelled_start);
        features.claimed_elsewhere = flag(
            !is_same
                && !is_other
                && candidate.standing.side.is_none()
                && self.claimed.contains(&letters_and_digits(&text[candidate.range.clone()])),
        );
        features.one_of_a_column =
            flag(candidate.standing.is_in_column && !is_same && !self.wanted.is_list);
        features.own_key_is_blank = flag(self.is_key_blank);
        let end =
            candidate.number.and_then(|_| numbers::end_of_range(text, candidate.range.clone()));
        features.end_of_a_range = flag(end.is_some() && end != sought.end);
        features.own_end_of_a_range = flag(end.is_some() && end == sought.end);
    }

    fn weigh_sums(&self, candidate: &Candidate, features: &mut Features) {
        let role = candidate.standing.role;
        let Some(term) = self.wanted.sought.plain_term() else { return };
        if term.is_total() {
            features.total_is_a_sum = flag(role.is_sum);
            features.total_is_a_part = flag(role.is_base || role.is_extra);
            features.total_is_settled = flag(role.is_settled);
            features.total_is_tendered = flag(role.is_tendered);
            features.total_is_unrounded = flag(role.is_unrounded);
        }
        features.subtotal_is_a_base = flag(term == Term::Subtotal && role.is_base);
        features.tax_is_an_extra = flag(term == Term::Tax && role.is_extra);
        features.tax_at_its_rate = flag(term == Term::Tax && candidate.standing.is_at_its_rate);
        features.extra_is_a_sum = flag(term.is_extra() && (role.is_sum || role.is_base));
    }

    /// Whether the field is of the party that wrote the document, if it is of any party.
    fn is_writers(&self) -> Option<bool> {
        let (sought, survey) = (&self.wanted.sought, &self.sheet.survey);
        match sought.side {
            Some(Term::Recipient) if survey.letterhead.writer == Term::Buyer => None,
            Some(Term::Seller | Term::Buyer | Term::Recipient) => {
                let is_writers = sought.side == Some(survey.letterhead.writer);
                // A customer's own letter has the customer at its head.
                (is_writers || survey.is_bill).then_some(is_writers)
            }
            _ => (sought.is_of_a_business && survey.is_bill).then_some(true),
        }
    }

    fn weigh_side(&self, candidate: &Candidate, features: &mut Features) {
        let letterhead = &self.sheet.survey.letterhead;
        let is_writers = self.is_writers();
        let own = self.wanted.sought.side.or(is_writers.map(|_| letterhead.writer));
        let relation = own.zip(candidate.standing.side).map(|(own, side)| own.relation(side));
        // An addressee without a heading stands under the writer's own address.
        let is_on_top = candidate.range.start < letterhead.end.min(self.first_address_end);
        let is_fit = self.wanted.could_be_partys(candidate, &self.sheet.text.document.text);
        let ownership = self.ownership.as_ref().filter(|it| !it.is_named_near(candidate));
        let laid_out = ownership.and_then(|it| it.relation(candidate));
        let relation = relation.or(laid_out.filter(|it| *it != Relation::Near));
        // The models do not see in whose part of a page a contact stands, so that counts twice.
        let weight = 1.0 + flag(relation.is_some() && relation == laid_out);
        features.same_side = weight * flag(relation == Some(Relation::Same) && is_fit);
        features.other_side = weight * flag(relation == Some(Relation::Other));
        features.side_elsewhere = flag(self.has_own_side && relation != Some(Relation::Same));
        // The first name in a letterhead is the writer's beyond doubt, so it counts twice.
        let mut first = letterhead.headings.iter().filter(|it| it.is_first);
        let is_first = first.any(|it| overlaps(&it.range, &candidate.range));
        features.letterhead_for_another_side =
            flag(is_writers == Some(false)) * (flag(is_on_top) + flag(is_first));
        features.contact_of_no_side =
            flag(is_writers == Some(false) && relation.is_none() && !self.wanted.seeks_a_name());
        if self.wanted.kind == Some(Kind::Address) {
            features.likeliest_address = flag(candidate.is_likeliest_address);
            features.writers_first_address = flag(
                is_writers == Some(true)
                    && candidate.standing.side.is_none()
                    && Some(candidate.range.start) == self.first_address_start,
            );
        }
    }

    fn weigh_name(&self, candidate: &Candidate, features: &mut Features) {
        if !self.wanted.seeks_a_name() {
            return;
        }
        let value = &self.sheet.text.document.text[candidate.range.clone()];
        features.title_for_a_name = flag(is_title(value));
        features.figure_for_a_name = flag(candidate.kind.is_some_and(|kind| !kind.is_name()));
        let heading = candidate.heading.as_ref();
        match self.is_writers() {
            Some(true) => {
                let plain = letters_and_digits(value);
                let is_alike = |domain: &String| {
                    domain.len().min(plain.len()) >= LEAST_DOMAIN_BYTES
                        && (plain.starts_with(domain) || domain.starts_with(&plain))
                };
                features.writer_in_letterhead = flag(heading.is_some());
                features.writer_first = flag(heading.is_some_and(|it| it.is_first));
                features.writer_above_address = flag(heading.is_some_and(|it| it.is_above_address));
                features.writer_on_several_lines = flag(heading.is_some() && value.contains('\n'));
                features.writer_with_legal_form = flag(candidate.has_legal_form);
                features.writer_with_trade_word = flag(has_trade_word(value));
                features.writer_like_a_domain =
                    flag(self.sheet.survey.domains.iter().any(is_alike));
                features.writer_cut_short =
                    flag(candidate.is_cut_name || heading.is_some_and(|it| it.is_cut));
            }
            Some(false) => (features.company_on_top, features.name_on_top) = (0.0, 0.0),
            None => features.party_in_letterhead = flag(heading.is_some_and(|it| it.is_first)),
        }
    }

    fn weigh_age(&self, candidate: &Candidate, features: &mut Features) {
        let document = &self.sheet.text.document;
        let part = document.part_at(candidate.range.start);
        let standing = &candidate.standing;
        let is_outbid = part != Part::Message && self.is_message_of_kind;
        let value = letters_and_digits(&document.text[candidate.range.clone()]);
        features.signature_beside_a_message =
            flag(is_outbid && part == Part::Signature && !self.wanted.sought.is_signers);
        features.quote_beside_a_message = flag(is_outbid && part != Part::Signature);
        features.corrects_a_quote = flag(
            part == Part::Message
                && !self.quoted_values.is_empty()
                && !self.quoted_values.contains(&value)
                && self.wanted.is_kind_of(candidate, &document.text),
        );
        features.hidden = flag(part == Part::Hidden);
        if !self.wanted.sought.speaks_of_change && self.wanted.is_kind_of(candidate, &document.text)
        {
            features.called_new = flag(standing.is_called_new);
            features.called_old = flag(standing.is_called_old);
            features.newer_elsewhere = flag(self.has_newer && !standing.is_called_new);
        }
    }
}
