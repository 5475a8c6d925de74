//! The stretches of a document that are about one party, such as what follows "Bill to".

use std::ops::Range;

use crate::english::meanings;
use crate::english::term_phrases::{MAIL_KEYS, READER, SUBJECT, WRITER};
use crate::patterns::values;
use crate::terms::{Family, Term};
use crate::{COLUMN_GAP, Kind, has_digit, range_of};

const MAX_BLOCK_LINES: usize = 6;
const MAX_KEY_BYTES: usize = 40;
const MAX_HEADER_LINES: usize = 8;

pub struct PartyBlock {
    pub term: Term,
    /// From its key on.
    pub range: Range<usize>,
}

/// Where the header lines end, if `text` starts as a mail does.
pub fn mail_head_end(text: &str) -> Option<usize> {
    let key = |line: &str| line.split_once(':').map(|(key, _)| key.trim().to_lowercase());
    let is_header = |line: &&str| key(line).is_some_and(|key| MAIL_KEYS.contains(&key.as_str()));
    let head: Vec<&str> = text.split('\n').take(MAX_HEADER_LINES).take_while(is_header).collect();
    let is_mail = head.iter().any(|line| key(line).is_some_and(|key| key == SUBJECT));
    head.last().filter(|_| is_mail).map(|line| range_of(text, line).end)
}

/// The party that a line brings in, and what the line says of it.
fn introduced(line: &str, sides: Option<[Term; 2]>) -> Option<(Term, &str)> {
    let (key, rest) = line.split_once([':', '|']).unwrap_or((line, ""));
    let (key, rest) = (key.trim(), rest.trim());
    if key.len() > MAX_KEY_BYTES || has_digit(key) {
        return None;
    }
    let term = match sides {
        Some([writer, _]) if key.eq_ignore_ascii_case(WRITER) => writer,
        Some([_, reader]) if key.eq_ignore_ascii_case(READER) => reader,
        _ => meanings(key).iter().find(|it| it.family == Family::Party && it.is_plain)?.term,
    };
    Some((term, rest))
}

/// "Shipping" over an amount, or "Issued" before a date, brings in nobody.
fn is_figure(cell: &str) -> bool {
    values(cell).first().is_some_and(|(kind, range)| {
        !matches!(kind, Kind::Email | Kind::Phone | Kind::Url) && 2 * range.len() > cell.len()
    })
}

/// `sides` are the document's writer and its reader, if they are a buyer and a seller.
pub fn blocks(text: &str, sides: Option<[Term; 2]>) -> Vec<PartyBlock> {
    let lines: Vec<&str> = text.split('\n').collect();
    let mut blocks = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let Some((term, rest)) = introduced(line, sides) else { continue };
        let below = &lines[index + 1..];
        let below = below.strip_prefix(&[""]).filter(|_| rest.is_empty()).unwrap_or(below);
        let value = rest.split(COLUMN_GAP).next().unwrap_or_default();
        let first =
            if value.is_empty() { below.first().copied().unwrap_or_default() } else { value };
        if first.is_empty() || is_figure(first) || introduced(value, None).is_some() {
            continue;
        }
        // A heading stands over a form's keys too, while a key with its value ends at the next.
        let belongs = |line: &&&str| {
            !line.is_empty()
                && !line.contains(COLUMN_GAP)
                && (rest.is_empty() || !line.contains(':'))
                && introduced(line, sides).is_none()
        };
        let has_address = matches!(term, Term::Seller | Term::Buyer | Term::Recipient);
        let most = if has_address { MAX_BLOCK_LINES } else { usize::from(rest.is_empty()) };
        let last = below.iter().take(most).take_while(belongs).last().unwrap_or(&first);
        let range = range_of(text, line).start..range_of(text, last).end;
        blocks.push(PartyBlock { term, range });
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_runs_from_its_key_to_the_next() {
        let text = "From\nOtter Tools\nPhone: 555-0100\nBill to: Ida Brandt\n4 Mill Lane\n\
            Issued: 3 May 2027\nShipping | $4.00";
        let found = blocks(text, Some([Term::Seller, Term::Buyer]));
        let found: Vec<_> = found.into_iter().map(|it| (it.term, &text[it.range])).collect();
        assert_eq!(
            found,
            [
                (Term::Seller, "From\nOtter Tools\nPhone: 555-0100"),
                (Term::Buyer, "Bill to: Ida Brandt\n4 Mill Lane"),
            ]
        );
    }

    #[test]
    fn a_mail_has_a_subject_among_its_first_lines() {
        assert_eq!(mail_head_end("To: Ida\nSubject: Hi\nTotal: 4"), Some(19));
        assert_eq!(mail_head_end("From: Otter Tools\nDate: 3 May"), None);
    }
}
