//! What a whole document says of each of its candidates: its label's meaning, whose it is, and
//! how it adds up.

use std::collections::HashMap;
use std::ops::Range;

use weirgate_document::english::term_phrases::{CORRECTIONS, JOINERS, NEWER, OLDER, PLUS_TAX};
use weirgate_document::english::{has_phrase, meanings};
use weirgate_document::labels::Label;
use weirgate_document::letterhead::Letterhead;
use weirgate_document::parties::{self, PartyBlock};
use weirgate_document::sums::Sums;
use weirgate_document::terms::{Family, Meaning, Term};
use weirgate_document::{Document, Kind, Part, range_of};

use super::candidate::{Candidate, Standing};

const RATE_REACH_BYTES: usize = 80;
const RATE_SLACK_PERCENT: f64 = 0.1;
const KEPT_DOMAINS: usize = 16;

/// What holds for the whole document.
pub struct Survey {
    pub letterhead: Letterhead,
    /// It is a reply that speaks of changing something.
    pub is_corrected: bool,
    /// It calls itself an invoice or the like, or states a total.
    pub is_bill: bool,
    /// The first names of its links and mail addresses, in lower case.
    pub domains: Vec<String>,
    /// From the first to the last line that its sender wrote now, and those of all other lines.
    pub own: Option<Range<usize>>,
    pub quoted: Option<Range<usize>>,
}

pub fn is_quoted(part: Part) -> bool {
    matches!(part, Part::Quote | Part::Hidden)
}

pub fn letters_and_digits(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// Remembers labels, since a table repeats them on every row.
#[derive(Default)]
pub struct Reader<'text> {
    known: HashMap<&'text str, Vec<Meaning>>,
}

impl<'text> Reader<'text> {
    pub fn meanings(&mut self, label: &'text str) -> &[Meaning] {
        self.known.entry(label).or_insert_with(|| meanings(label))
    }

    pub fn standing(&mut self, text: &'text str, label: &Label) -> Standing {
        let before = label.before.clone().map_or("", |words| &text[words]);
        let mut found = self.meanings(before).to_vec();
        let after = label.after.clone().map_or("", |words| &text[words]);
        let joins_on = JOINERS.contains(&after.split(' ').next().unwrap_or_default());
        // In "the total of $9 has $1 of tax" the words after an amount say the most.
        let trailing = match has_phrase(after, PLUS_TAX) {
            true => Some(Meaning::plain(Family::Amount, Term::Subtotal)),
            false if joins_on => None,
            false => self.meanings(after).iter().copied().find(|it| it.family == Family::Amount),
        };
        if let Some(trailing) = trailing {
            found.insert(if trailing.is_plain { 0 } else { found.len() }, trailing);
        }
        // "New Delhi" replaces nothing.
        let is_in_name =
            found.is_empty() && before.split(' ').all(|word| !word.starts_with(char::is_lowercase));
        let is_called_old = !is_in_name && has_phrase(before, OLDER);
        Standing {
            meanings: found,
            is_called_new: !is_in_name && !is_called_old && has_phrase(before, NEWER),
            is_called_old,
            ..Standing::default()
        }
    }
}

fn domain(link: &str) -> Option<String> {
    let host = link.rsplit('@').next()?.rsplit("//").next()?.to_lowercase();
    host.split('.').find(|name| *name != "www").map(letters_and_digits)
}

fn extent(document: &Document, is_wanted: impl Fn(Part) -> bool) -> Option<Range<usize>> {
    let lines = document.text.split('\n').filter(|line| !line.is_empty());
    (lines.map(|line| range_of(&document.text, line)))
        .filter(|line| is_wanted(document.part_at(line.start)))
        .reduce(|first, last| first.start..last.end)
}

/// The letterhead, and the blocks of the parties, before the first of which it ends.
pub fn read_parties(text: &str, address_start: Option<usize>) -> (Letterhead, Vec<PartyBlock>) {
    let is_mail = parties::mail_head_end(text).is_some();
    let sides = Letterhead::sides(text);
    let blocks = parties::blocks(text, Some(sides).filter(|_| !is_mail));
    let first = blocks.iter().find(|block| block.term != Term::Staff);
    let end = if is_mail { 0 } else { first.map_or(text.len(), |block| block.range.start) };
    (Letterhead::of(&text[..end], address_start, sides[0]), blocks)
}

/// Completes the standing of `candidates`, which are in order.
pub fn survey(
    document: &Document,
    candidates: &mut [Candidate],
    (letterhead, blocks): (Letterhead, Vec<PartyBlock>),
) -> Survey {
    let text = &document.text;
    if candidates.iter().all(|candidate| candidate.amount(text).is_none()) {
        // Where nothing has a currency or cents, only its label makes a number an amount.
        let is_money =
            |it: &Meaning| it.family == Family::Amount && it.is_plain && it.term != Term::Count;
        for candidate in candidates.iter_mut().filter(|it| it.kind == Some(Kind::Number)) {
            if candidate.standing.meanings.iter().any(is_money) {
                candidate.kind = Some(Kind::Money);
            }
        }
    }
    let sums = Sums::of(candidates.iter().filter_map(|candidate| candidate.amount(text)));
    let mail_head_end = parties::mail_head_end(text).unwrap_or(0);
    let mut rate = None;
    for candidate in candidates.iter_mut() {
        let start = candidate.range.start;
        let block = blocks[..blocks.partition_point(|block| block.range.start <= start)].last();
        candidate.standing.side = block.filter(|it| it.range.contains(&start)).map(|it| it.term);
        candidate.standing.role =
            candidate.amount(text).map(|amount| sums.role_of(amount)).unwrap_or_default();
        if candidate.kind == Some(Kind::Percent) {
            rate = candidate.number.map(|percent| (percent, candidate.range.end));
        }
        candidate.standing.is_at_its_rate = rate.is_some_and(|(percent, end)| {
            candidate.standing.role.is_extra
                && (candidate.standing.role.share_percent - percent).abs() < RATE_SLACK_PERCENT
                && text
                    .get(end..start)
                    .is_some_and(|it| it.len() < RATE_REACH_BYTES && !it.contains('\n'))
        });
        let of_the_mail = |it: &&mut Meaning| start < mail_head_end && it.term == Term::AnyDate;
        for meaning in candidate.standing.meanings.iter_mut().filter(of_the_mail) {
            meaning.term = Term::MailDate;
        }
    }
    let is_total =
        |it: &Meaning| it.term.is_total() || matches!(it.term, Term::Due | Term::Subtotal);
    let links = candidates.iter().filter(|it| matches!(it.kind, Some(Kind::Email | Kind::Url)));
    let (own, quoted) = (extent(document, |part| !is_quoted(part)), extent(document, is_quoted));
    Survey {
        letterhead,
        is_corrected: own.clone().is_some_and(|own| {
            quoted.is_some()
                && (has_phrase(&text[own.clone()], NEWER) || has_phrase(&text[own], CORRECTIONS))
        }),
        is_bill: Letterhead::is_of_a_bill(text)
            || (candidates.iter().filter(|candidate| candidate.number.is_some()))
                .any(|it| it.standing.is_at_its_rate || it.standing.meanings.iter().any(is_total)),
        domains: links
            .filter_map(|it| domain(&text[it.range.clone()]))
            .take(KEPT_DOMAINS)
            .collect(),
        own,
        quoted,
    }
}
