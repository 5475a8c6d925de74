//! Whether a phone, a mail address or a postal address is that of the party whom a field names.

use std::ops::Range;

use weirgate_document::english::term_phrases::{SELF_DESCRIBERS, THIRD_PARTIES, WRITERS};
use weirgate_document::english::{
    content_words, has_phrase, is_role, kind_asked_by, role_before_name, role_of_heading,
};
use weirgate_document::letterhead::has_trade_word;
use weirgate_document::terms::Relation;
use weirgate_document::{Kind, overlaps, range_of};

use super::candidate::Candidate;
use super::candidates::Sheet;
use super::survey::letters_and_digits;

/// A party's contacts stand within so many lines of where it is brought in.
const SECTION_LINES: usize = 6;
/// Between a page's first name and its first contact, as a profession may be.
const LINES_UNDER_A_NAME: usize = 2;
const NEAR_BYTES: usize = 120;

/// What follows a heading such as "Referrer details", or a name such as "your landlord, Ms Voss".
struct Section {
    role: String,
    range: Range<usize>,
}

pub struct Ownership<'a> {
    text: &'a str,
    /// A word such as "patient".
    owner: String,
    /// The writer's name and contacts, if the page shows whether that is the owner.
    head: Option<(Range<usize>, Relation)>,
    sections: Vec<Section>,
    has_own_section: bool,
}

impl<'a> Ownership<'a> {
    /// `is_writers` is set if the kind of document shows whether the owner wrote it.
    pub fn new(sheet: &'a Sheet, owner: String, is_writers: Option<bool>) -> Self {
        let text = &sheet.text.document.text;
        let sections = sections(sheet, &owner);
        let head = head(sheet, sections.first()).or_else(|| is_writers.and_then(|_| foot(sheet)));
        let head = head.and_then(|head| {
            let is_in_head = |name: &Candidate| overlaps(&name.range, &head);
            let mut names = sheet.candidates.iter().filter(|it| is_in_head(it));
            let is_a_business = has_trade_word(text[head.clone()].lines().next()?)
                || names.clone().any(|it| it.has_legal_form);
            let is_a_persons = !is_a_business && names.any(|it| it.kind == Some(Kind::Person));
            let section = sections.iter().find(|it| it.role == owner);
            let is_owners = is_writers.or(match section {
                _ if has_phrase(&text[head.clone()], &owner) => Some(true),
                _ if has_phrase(&owner, WRITERS) => Some(true),
                Some(section) => Some(repeats_a_name(sheet, &section.range, &head)),
                None if has_phrase(&owner, SELF_DESCRIBERS) => (!is_a_business).then_some(true),
                None if has_phrase(&owner, THIRD_PARTIES) => Some(false),
                None => (is_a_persons && kind_asked_by(&owner) == Some(Kind::Organization))
                    .then_some(false),
            })?;
            Some((head, if is_owners { Relation::Same } else { Relation::Other }))
        });
        let has_own_section = sections.iter().any(|it| it.role == owner);
        Self { text, owner, head, sections, has_own_section }
    }

    /// `None` if the page's layout does not show it.
    pub fn relation(&self, contact: &Candidate) -> Option<Relation> {
        let start = contact.range.start;
        if let Some((_, relation)) = self.head.as_ref().filter(|(it, _)| it.contains(&start)) {
            return Some(*relation);
        }
        let before = &self.sections[..self.sections.partition_point(|it| it.range.start <= start)];
        let section = before.last().filter(|it| it.range.contains(&start))?;
        // Without a section of its own, the owner may be this party under another word.
        match section.role == self.owner {
            true => Some(Relation::Near),
            false => self.has_own_section.then_some(Relation::Other),
        }
    }

    pub fn is_named_near(&self, contact: &Candidate) -> bool {
        let from = self.text.ceil_char_boundary(contact.range.start.saturating_sub(NEAR_BYTES));
        let own_lines = self.text[from..contact.range.end].rsplit('\n').take(2);
        own_lines.flat_map(content_words).any(|word| word == self.owner)
    }
}

fn sections(sheet: &Sheet, owner: &str) -> Vec<Section> {
    let text = &sheet.text.document.text;
    let people = sheet.candidates.iter().filter(|it| it.kind == Some(Kind::Person));
    let named = people.map(|it| (it.range.start, role_before_name(&text[..it.range.start])));
    // The first name and the profession under it bring in no second party.
    let first_name = sheet.survey.letterhead.headings.first().map(|it| it.range.end);
    let is_of_the_name = |line: &str| {
        let Range { start, end } = range_of(text, line);
        first_name.is_some_and(|name| name == end || name + 1 == start)
            && line.rsplit(' ').next().is_some_and(|last| is_role(&last.to_lowercase()))
    };
    let lines = text.split('\n').filter(|line| !is_of_the_name(line));
    let headed = lines.map(|line| (range_of(text, line).start, role_of_heading(line)));
    let mut starts: Vec<(usize, String)> = (named.chain(headed))
        .filter_map(|(start, role)| Some((start, role.filter(|it| it == owner || is_role(it))?)))
        .collect();
    starts.sort();
    let ends: Vec<usize> = starts.iter().skip(1).map(|(start, _)| *start).collect();
    let section = |((start, role), next): ((usize, String), usize)| {
        let lines = text[start..next].split_inclusive('\n').take(SECTION_LINES);
        let own = lines.take_while(|line| *line != "\n");
        Section { role, range: start..start + own.map(str::len).sum::<usize>() }
    };
    starts.into_iter().zip(ends.into_iter().chain([text.len()])).map(section).collect()
}

/// From the page's first name to the last of the lines of contacts that follow it.
fn head(sheet: &Sheet, first_section: Option<&Section>) -> Option<Range<usize>> {
    let (text, letterhead) = (&sheet.text.document.text, &sheet.survey.letterhead);
    let start = letterhead.headings.first()?.range.start;
    let limit = first_section.map_or(letterhead.end, |it| it.range.start.min(letterhead.end));
    let has_contact = |line: &&str| {
        let (line, before) = (range_of(text, line), sheet.starting_in(&(start..limit)));
        before.iter().any(|it| it.kind.is_some_and(Kind::is_contact) && overlaps(&it.range, &line))
    };
    let lines = text.get(start..limit)?.split('\n').filter(|line| !line.is_empty());
    let first = lines.clone().take(LINES_UNDER_A_NAME + 2).position(|line| has_contact(&line))?;
    Some(start..range_of(text, lines.skip(first).take_while(has_contact).last()?).end)
}

/// The last line, if it has several kinds of contact, as on a bill without a letterhead.
fn foot(sheet: &Sheet) -> Option<Range<usize>> {
    let text = &sheet.text.document.text;
    let line = range_of(text, text.trim_end().rsplit('\n').next()?);
    let kinds = sheet.starting_in(&line).iter().filter_map(|it| it.kind);
    let mut contacts = kinds.filter(|kind| kind.is_contact());
    let first = contacts.next()?;
    contacts.any(|kind| kind != first).then_some(line)
}

/// Whether the first name in `section` is the one that heads the page.
fn repeats_a_name(sheet: &Sheet, section: &Range<usize>, head: &Range<usize>) -> bool {
    let text = &sheet.text.document.text;
    let is_party = |it: &&Candidate| matches!(it.kind, Some(Kind::Person | Kind::Organization));
    sheet.starting_in(section).iter().find(is_party).is_some_and(|name| {
        letters_and_digits(&text[head.clone()])
            .contains(&letters_and_digits(&text[name.range.clone()]))
    })
}
