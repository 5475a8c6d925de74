//! Personal data, found by its spelling, its checksum and the words that announce it.

mod casing;
mod cells;
mod checksums;
mod cues;
mod devices;
mod form;
mod mentions;
mod names;
mod numbered;
mod people;
mod phones;
mod rules;
mod secrets;
mod streets;
mod subjects;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::ops::Range;

pub use casing::{recased, title_case};
pub use cues::Cues;
pub use form::Form;
pub use mentions::whole_names;
pub use names::{Class, Name};
pub use people::name_parts;
pub use streets::street_addresses;
pub use subjects::{
    bearer_of_name, forms_asked_by, is_any_identifier, is_any_personal, is_labelled_as,
    names_people,
};

use crate::english::personal::LIST_JOINTS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The evidence disagrees, as when a card fails its checksum.
    Doubtful,
    /// Other things are sometimes spelled so.
    Likely,
    Certain,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub form: Form,
    pub range: Range<usize>,
    pub certainty: Certainty,
    /// The words around it speak of its form.
    is_cued: bool,
}

/// Whether two values with this between them are items of one list.
fn continues_list(gap: &str) -> bool {
    gap.len() < 8 && LIST_JOINTS.contains(&gap.trim_matches([' ', ',', ';', '/', '\n', '-', '>']))
}

/// The personal data of a `Document`'s text, in order. Two findings overlap only if they are
/// readings of the very same characters, and then the better comes first.
pub fn find(text: &str, cues: &Cues) -> Vec<Finding> {
    let finders = [numbered::find, devices::find, secrets::find, streets::zip_codes];
    let mut all: Vec<Finding> = finders.iter().flat_map(|find| find(text, cues)).collect();
    // A checksum says where a number ends, and a loose pattern may run on past that.
    let is_checked = |it: &Finding| {
        it.certainty == Certainty::Certain && matches!(it.form, Form::Card | Form::Iban)
    };
    all.sort_by_key(|it| {
        let rank = (is_checked(it), it.range.len());
        (Reverse(rank), it.range.start, Reverse((it.is_cued, it.certainty)))
    });
    // For each byte, the best finding that covers it.
    let mut owners: Vec<Option<u32>> = vec![None; text.len()];
    let mut kept: Vec<Finding> = Vec::new();
    for finding in all {
        match owners[finding.range.clone()].iter().find_map(|owner| *owner) {
            None => owners[finding.range.clone()].fill(Some(kept.len() as u32)),
            Some(owner) => {
                let best = &kept[owner as usize];
                let is_as_good = finding.certainty == Certainty::Certain
                    || (finding.is_cued, finding.certainty) >= (best.is_cued, best.certainty);
                if best.range != finding.range || !is_as_good {
                    continue;
                }
            }
        }
        kept.push(finding);
    }
    kept.sort_by_key(|finding| finding.range.start);
    kept.dedup_by(|later, first| later.range == first.range && later.form == first.form);
    kept
}
