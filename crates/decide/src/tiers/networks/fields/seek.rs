//! Which candidates a field may take, and which needs no model because its key names it.

use std::ops::Range;

use weirgate_document::terms::Relation;
use weirgate_document::{Kind, Part, numbers, overlaps};

use super::Wanted;
use super::candidate::Candidate;
use super::candidates::Sheet;
use super::key_fit::{KeyFit, is_named_exactly};
use super::survey::{is_quoted, letters_and_digits};
use crate::models::Span;

const PROPOSED_ANSWERS: usize = 3;

/// One field, and where to look for it.
pub struct Seek<'a> {
    pub wanted: &'a Wanted,
    pub scope: Range<usize>,
}

/// Which of a scope's candidates are ranked.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Row,
    /// What a document's sender wrote now.
    Own,
    Quoted,
}

impl Wanted {
    pub(super) fn accepts(&self, candidate: &Candidate) -> bool {
        match self.kind {
            _ if candidate.is_placeholder => false,
            _ if self.is_list => true,
            Some(Kind::Percent) if candidate.kind == Some(Kind::Money) => false,
            _ if self.is_number => {
                candidate.number.is_some_and(|number| !self.is_integer || number.fract() == 0.0)
            }
            Some(Kind::Email | Kind::Url) => candidate.kind == self.kind,
            Some(Kind::Person | Kind::Date | Kind::Phone) => candidate.kind.is_none_or(|kind| {
                Some(kind) == self.kind
                    || kind == Kind::Number
                    // The tagger often takes a tenant or a sender for a company, and may be right.
                    || (self.kind == Some(Kind::Person) && kind.is_name() && candidate.is_whole)
                    || (kind, self.kind) == (Kind::Identifier, Some(Kind::Phone))
            }),
            Some(Kind::Address) => !matches!(candidate.kind, Some(Kind::Email | Kind::Phone)),
            Some(Kind::Organization | Kind::Place) => !candidate.kind.is_some_and(Kind::is_numeric),
            _ => true,
        }
    }
}

impl Sheet<'_> {
    pub fn starting_in(&self, scope: &Range<usize>) -> &[Candidate] {
        let before = |at: usize| self.candidates.partition_point(|it| it.range.start < at);
        &self.candidates[before(scope.start)..before(scope.end)]
    }

    pub(super) fn within(&self, seek: &Seek) -> impl Iterator<Item = &Candidate> {
        let seeks_a_quantity = seek.wanted.is_number && !seek.wanted.has_word("number");
        self.starting_in(&seek.scope).iter().filter(move |candidate| {
            candidate.range.end <= seek.scope.end
                && seek.wanted.accepts(candidate)
                && !(seeks_a_quantity && candidate.is_enumerator(&self.text.document.text))
        })
    }

    pub(super) fn reaches(&self, reach: Reach, candidate: &Candidate) -> bool {
        let part = self.text.document.part_at(candidate.range.start);
        reach == Reach::Row || is_quoted(part) == (reach == Reach::Quoted)
    }

    /// Whether a value under the field's own key is all that the field asks for, and no more.
    fn is_plain(&self, wanted: &Wanted, candidate: &Candidate) -> bool {
        let text = &self.text.document.text;
        let value = &text[candidate.range.clone()];
        match wanted.kind.filter(|kind| kind.is_spelled_out()) {
            _ if wanted.is_number => {
                (candidate.kind != Some(Kind::Percent) || wanted.kind == candidate.kind)
                    && numbers::end_of_range(text, candidate.range.clone()).is_none()
            }
            Some(Kind::Identifier) => {
                candidate.is_code(text)
                    && (candidate.is_whole || (candidate.kind == wanted.kind && !candidate.is_part))
            }
            Some(kind) => candidate.kind == Some(kind),
            None => {
                candidate.is_whole
                    && value.len() < 60
                    && !value.contains(['\n', '<', '('])
                    && (!value.contains(',') || (wanted.seeks_a_name() && is_inverted_name(value)))
                    && !value.contains(": ")
                    && wanted.kind != Some(Kind::Address)
            }
        }
    }

    fn only_named<'c>(
        &self,
        wanted: &Wanted,
        fits: &[KeyFit],
        candidates: impl Iterator<Item = &'c Candidate>,
    ) -> Option<&'c Candidate> {
        let mut named = candidates.filter(|candidate| {
            is_named_exactly(candidate, fits) && self.is_plain(wanted, candidate)
        });
        named.next().filter(|first| {
            !wanted.is_list && named.all(|it| it.number.is_some() && it.number == first.number)
        })
    }

    /// The one value of a row whose marked key is the field's very name, if there is just one.
    pub(super) fn certain(&self, seek: &Seek, fits: &[KeyFit]) -> Option<&Candidate> {
        self.only_named(seek.wanted, fits, self.within(seek))
    }

    /// The same for a whole document, in which nothing may speak for another value.
    pub(super) fn undisputed(
        &self,
        seek: &Seek,
        fits: &[KeyFit],
        reach: Reach,
    ) -> Option<&Candidate> {
        let (wanted, document) = (seek.wanted, &self.text.document);
        let reached = || self.within(seek).filter(|it| self.reaches(reach, it));
        if let Some(end) = wanted.sought.end.filter(|_| wanted.is_number && reach == Reach::Own) {
            // "Pay: $40-55K" has the "min pay", though its key has only a part of that name.
            let mut ends = reached().filter(|it| {
                it.keys.iter().any(|&key| fits[key].recall >= 0.5)
                    && numbers::end_of_range(&document.text, it.range.clone()) == Some(end)
            });
            if let (Some(only), None) = (ends.next(), ends.next()) {
                return Some(only);
            }
        }
        let found = self.only_named(wanted, fits, reached())?;
        let term = wanted.sought.plain_term();
        let relation = |it: &Candidate| term.and(wanted.sought.relation(&it.standing.meanings));
        let is_in_message = |it: &Candidate| document.part_at(it.range.start) == Part::Message;
        let disputes = |other: &Candidate| {
            wanted.is_kind_of(other, &document.text)
                && !overlaps(&other.range, &found.range)
                && self.value_key(wanted, other) != self.value_key(wanted, found)
                && (relation(other) == Some(Relation::Same)
                    || (other.standing.is_called_new && relation(other) != Some(Relation::Other))
                    || (is_in_message(other) && !is_in_message(found)))
        };
        let role = found.standing.role;
        let is_no_total = role.is_base || role.is_unrounded || role.is_tendered;
        let is_disputed = !wanted.parent.is_empty()
            || reach == Reach::Quoted
            || relation(found) == Some(Relation::Other)
            || (is_no_total && term.is_some_and(|term| term.is_total()))
            || reached().any(disputes);
        (!is_disputed).then_some(found)
    }

    /// Whether the field's own key stands before something, which a null has then failed to read.
    pub fn is_stated(&self, wanted: &Wanted) -> bool {
        let is_named = |it: &Candidate| {
            let meaning = wanted.sought.among(&it.standing.meanings).filter(|it| it.is_plain);
            let term = wanted.sought.plain_term().zip(meaning);
            it.explicit_keys.iter().any(|&key| self.keys[key].words == wanted.name_words)
                || term.is_some_and(|(term, found)| term.relation(found.term) == Relation::Same)
        };
        let text = &self.text.document.text;
        let mut values = self.candidates.iter().filter(|it| it.is_whole && !it.is_placeholder);
        values.any(|it| is_named(it) && (!wanted.is_number || it.has_digit(text)))
    }

    /// The same for two spellings of one value.
    pub(super) fn value_key(&self, wanted: &Wanted, candidate: &Candidate) -> String {
        match candidate.number.filter(|_| wanted.is_number) {
            Some(number) => number.to_string(),
            None if candidate.number.is_some() => self.text.document.words(candidate.range.clone()),
            None => letters_and_digits(&self.text.document.text[candidate.range.clone()]),
        }
    }

    /// The span model's best answers as candidates, unless they already are.
    pub(super) fn proposed(&self, seek: &Seek, spans: &[Span]) -> Vec<Candidate> {
        let text = &self.text.document.text;
        let mut proposed = Vec::<Candidate>::new();
        for span in spans.iter().take(PROPOSED_ANSWERS) {
            let answer = text[span.range.clone()].trim_end_matches([',', '.', ';']);
            let mut range = span.range.start..span.range.start + answer.len();
            if seek.wanted.is_list && text[range.end..].starts_with(", ") {
                // A list goes on to the end of its sentence.
                let rest = text[range.end..seek.scope.end.max(range.end)]
                    .split(['\n', ';'])
                    .next()
                    .unwrap_or_default();
                range.end +=
                    rest.split(". ").next().unwrap_or_default().trim_end_matches('.').len();
            }
            if !range.is_empty()
                && !self.candidates.iter().chain(&proposed).any(|known| known.range == range)
            {
                let around = || {
                    self.candidates.iter().filter(|known| {
                        overlaps(&known.range, &range) && known.range.start <= range.start + 1
                    })
                };
                let holds = |known: &Candidate| known.range.end >= range.end;
                let standing = around().find(|known| known.kind.is_some()).or(around().next());
                proposed.push(Candidate {
                    keys: around().flat_map(|known| known.keys.clone()).collect(),
                    standing: standing.map(|known| known.standing.clone()).unwrap_or_default(),
                    is_cut_name: around().any(|known| known.heading.is_some() && holds(known)),
                    is_placeholder: around()
                        .any(|known| known.is_placeholder && known.range.start == range.start),
                    range: range.clone(),
                    ..Candidate::default()
                });
            }
        }
        proposed.retain(|candidate| seek.wanted.accepts(candidate));
        proposed
    }
}

/// As "Brandt, Ida M." is.
fn is_inverted_name(value: &str) -> bool {
    value.split_once(", ").is_some_and(|(last, given)| {
        let is_name = |word: &str| word.starts_with(char::is_uppercase) && !word.contains(',');
        !last.contains(' ') && given.split(' ').count() <= 2 && given.split(' ').all(is_name)
    })
}
