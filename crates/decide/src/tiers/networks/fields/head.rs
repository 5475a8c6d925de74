//! Whether the contacts at the head of a page are those of the person whom a field asks about.

use weirgate_document::english::term_phrases::{SELF_DESCRIBERS, SIGNERS};
use weirgate_document::english::{has_phrase, role_before_name};
use weirgate_document::{Kind, overlaps};

use super::candidate::Candidate;
use super::candidates::Sheet;
use super::survey::letters_and_digits;

#[derive(Clone, Copy)]
pub struct Head {
    /// Of the paragraph that holds the page's first name.
    pub end: usize,
    pub is_owners: bool,
}

impl Head {
    /// `None` if the page does not show it. `owner` is a word such as "patient".
    pub fn of(sheet: &Sheet, owner: &str) -> Option<Self> {
        let text = &sheet.text.document.text;
        let name = &sheet.survey.letterhead.headings.first()?.range;
        let end = name.end + text[name.end..].find("\n\n")?;
        if has_phrase(&text[..end], owner) {
            return None;
        }
        let people = || sheet.candidates.iter().filter(|it| it.kind == Some(Kind::Person));
        let is_called_so = |person: &&Candidate| {
            role_before_name(&text[..person.range.start]).is_some_and(|role| role == owner)
        };
        let is_owners = match people().find(is_called_so) {
            // Whoever signs a letter is reached through its head.
            Some(_) if has_phrase(owner, SIGNERS) => return None,
            Some(person) => letters_and_digits(&text[..end])
                .contains(&letters_and_digits(&text[person.range.clone()])),
            None => (has_phrase(owner, SELF_DESCRIBERS)
                && people().any(|person| overlaps(&person.range, name)))
            .then_some(true)?,
        };
        Some(Self { end, is_owners })
    }
}
