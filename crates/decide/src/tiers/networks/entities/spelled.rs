//! Mentions that their spelling gives away: personal data, addresses, and values such as dates.

use std::ops::Range;

use weirgate_document::personal::{self, Certainty, Cues, Finding, Form};
use weirgate_document::{Kind, patterns};

use super::types::Type;
use super::{JUDGED_TYPES, Mention, Source};
use crate::tiers::networks::names::claim;
use crate::tiers::networks::primitives::Primitives;
use crate::tiers::networks::search::Searchable;

const LONGEST_CODE_BYTES: usize = 40;

/// A stretch of text with the types that may take it. With none, it only keeps others off.
struct Reading {
    range: Range<usize>,
    certainty: Certainty,
    types: Vec<usize>,
}

struct Reader<'a> {
    text: &'a str,
    cues: Cues<'a>,
    types: &'a [Type],
}

impl Reader<'_> {
    fn types_where(&self, fits: impl Fn(&Type) -> bool) -> Vec<usize> {
        (0..self.types.len()).filter(|&index| fits(&self.types[index])).collect()
    }

    /// "SSN" is preferred to "national id".
    fn narrowest(&self, form: Form) -> Option<usize> {
        let types = self.types_where(|kind| kind.forms.contains(&form));
        types.into_iter().min_by_key(|&index| self.types[index].forms.len())
    }

    /// The types of identifier whose own word stands before `range`.
    fn labelled(&self, range: &Range<usize>) -> Vec<usize> {
        self.types_where(|kind| {
            kind.patterns.contains(&Kind::Identifier)
                && personal::is_labelled_as(&kind.name, self.text, range.start)
        })
    }

    /// `findings` are readings of the same characters, the best first.
    fn of_findings(&self, findings: &[Finding]) -> Option<Reading> {
        let Finding { form, ref range, certainty, .. } = findings[0];
        let asked = findings.iter().find_map(|it| Some((self.narrowest(it.form)?, it.certainty)));
        let labelled = self.labelled(range);
        let (types, certainty) = match asked {
            Some((index, certainty)) if labelled.is_empty() || certainty == Certainty::Certain => {
                (vec![index], certainty)
            }
            _ if !labelled.is_empty() => (labelled, Certainty::Certain),
            _ if matches!(form, Form::CardExpiry | Form::Username) => return None,
            _ => {
                let takes_any = |kind: &Type| {
                    kind.patterns.contains(&form.kind()) && personal::is_any_identifier(&kind.name)
                };
                (self.types_where(takes_any), certainty)
            }
        };
        Some(Reading { range: range.clone(), certainty, types })
    }

    fn of_value(&self, kind: Kind, range: Range<usize>) -> Option<Reading> {
        let written = &self.text[range.clone()];
        let is_long_number = kind == Kind::Number
            && written.len() >= 4
            && written.bytes().all(|byte| byte.is_ascii_digit());
        // A phone's number has been taken by now, so what is only grouped like one is a code.
        let is_code = is_long_number || matches!(kind, Kind::Identifier | Kind::Phone);
        let range = if is_code { range.start..end_of_code(self.text, range.end) } else { range };
        let is_birth =
            (kind == Kind::Date || is_long_number) && self.cues.announces(&range, Form::BirthDate);
        let mut types = match self.narrowest(Form::BirthDate) {
            Some(index) if is_birth => vec![index],
            _ if is_code => self.labelled(&range),
            _ => Vec::new(),
        };
        let mut certainty = Certainty::Certain;
        if types.is_empty() {
            types = self.types_where(|it| {
                it.patterns.contains(&kind) || (is_code && it.patterns.contains(&Kind::Identifier))
            });
            // Its spelling says that it is a code, and not what of.
            let is_narrow = |&index: &usize| {
                let Type { patterns, name, .. } = &self.types[index];
                patterns.contains(&Kind::Identifier) && !personal::is_any_identifier(name)
            };
            if types.iter().all(is_narrow) {
                certainty = Certainty::Doubtful;
            }
        }
        let is_no_name = matches!(kind, Kind::Email | Kind::Url | Kind::Money | Kind::Date);
        (is_no_name || !types.is_empty()).then_some(Reading { range, certainty, types })
    }

    /// Of two readings that overlap, the earlier stands.
    fn readings(&self, readable: &str) -> Vec<Reading> {
        let values = patterns::values(self.text).into_iter();
        let values = values.filter_map(|(kind, range)| Some((kind, self.of_value(kind, range)?)));
        // A link that nobody asked for may hold personal data.
        let (wholes, values): (Vec<_>, Vec<_>) = values.partition(|(kind, reading)| {
            // In "app@10.0.0.1", the host is an IP address.
            (*kind == Kind::Email
                && self.text[reading.range.clone()].ends_with(char::is_alphabetic))
                || (*kind == Kind::Url && !reading.types.is_empty())
        });
        let (postcodes, findings): (Vec<_>, Vec<_>) = personal::find(self.text, &self.cues)
            .into_iter()
            .partition(|finding| finding.form == Form::Postcode);
        let of_findings = |findings: &[Finding]| -> Vec<Reading> {
            let alike = findings.chunk_by(|left, right| left.range == right.range);
            alike.filter_map(|findings| self.of_findings(findings)).collect()
        };
        let mut addresses = Vec::new();
        if self.types.iter().any(|kind| kind.patterns.contains(&Kind::Address)) {
            let phrases = patterns::phrases(readable).filter(|(kind, _)| *kind == Kind::Address);
            addresses = personal::street_addresses(self.text);
            addresses.extend(phrases.map(|(_, range)| range));
            addresses.sort_by_key(|range| std::cmp::Reverse(range.len()));
        }
        let mut readings: Vec<Reading> = wholes.into_iter().map(|(_, it)| it).collect();
        readings.extend(of_findings(&findings));
        readings.extend(addresses.into_iter().filter_map(|it| self.of_value(Kind::Address, it)));
        readings.extend(of_findings(&postcodes));
        readings.extend(values.into_iter().map(|(_, reading)| reading));
        readings
    }
}

/// A code goes on through its hyphens.
fn end_of_code(text: &str, end: usize) -> usize {
    let rest = text[end..].bytes().take(LONGEST_CODE_BYTES);
    let length = rest.take_while(|byte| byte.is_ascii_digit() || *byte == b'-').count();
    end + text[end..end + length].trim_end_matches('-').len()
}

pub(super) async fn propose(
    primitives: &Primitives<'_>,
    text: &Searchable,
    types: &[Type],
    is_taken: &mut [bool],
) -> Vec<Mention> {
    let written = &text.document.text;
    let reader = Reader { text: written, cues: Cues::new(written), types };
    let score = primitives.profile.entities.pattern_score;
    let mut mentions = Vec::new();
    for Reading { range, certainty, types } in reader.readings(&text.readable) {
        primitives.turns.pause().await;
        if claim(is_taken, &range) {
            let scores = types.into_iter().take(JUDGED_TYPES).map(|index| (index, score)).collect();
            mentions.push(Mention { range, source: Source::Pattern(certainty), scores });
        }
    }
    mentions
}
