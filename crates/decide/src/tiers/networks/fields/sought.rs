//! What a field means, in the terms of business documents.

use weirgate_document::Kind;
use weirgate_document::english::term_phrases::{
    BUSINESS, HIGH_ENDS, LOW_ENDS, NEWER, OLDER, SIGNERS, VAGUE_AMOUNTS,
};
use weirgate_document::english::{has_phrase, meanings};
use weirgate_document::numbers::End;
use weirgate_document::terms::{Family, Meaning, Relation, Term};

#[derive(Clone, Copy, Default)]
pub struct Sought {
    /// The sort of label that could name it.
    pub family: Option<Family>,
    pub meaning: Option<Meaning>,
    /// Whose name, address or contact it is.
    pub side: Option<Term>,
    /// It is some business's name or address, and says no more of which.
    pub is_of_a_business: bool,
    /// It asks for an old or a new value in so many words.
    pub speaks_of_change: bool,
    /// It is of whoever signs a mail.
    pub is_signers: bool,
    /// Set if it asks for an end of a range.
    pub end: Option<End>,
}

fn meaning_in(family: Family, phrase: &str) -> Option<Meaning> {
    let found = meanings(phrase).into_iter().find(|meaning| meaning.family == family);
    // A "renewal date" is not just any date.
    found.filter(|meaning| meaning.is_plain || meaning.term != Term::AnyDate)
}

/// A name such as "date" or "total" leaves the rest to its description.
fn meaning_of(family: Family, name: &str, description: &str) -> Option<Meaning> {
    let (named, described) = (meaning_in(family, name), meaning_in(family, description));
    let is_vague_amount = family == Family::Amount && VAGUE_AMOUNTS.contains(&name);
    match (named, described) {
        (Some(named), Some(described))
            if described.is_plain
                && matches!(
                    (named.term, described.term),
                    (Term::AnyDate, _) | (Term::Total, Term::Subtotal | Term::Due)
                ) =>
        {
            Some(described)
        }
        (None, None) if is_vague_amount => {
            Some(Meaning { family, term: Term::Total, is_plain: false, is_final: false })
        }
        _ => named.or(described.filter(|described| described.is_plain || is_vague_amount)),
    }
}

impl Sought {
    /// `name` starts with that of the field's parent.
    pub fn new(name: &str, description: &str, kind: Option<Kind>, is_number: bool) -> Self {
        let family = match kind {
            Some(Kind::Money | Kind::Percent) => Some(Family::Amount),
            Some(Kind::Date) => Some(Family::Date),
            Some(Kind::Identifier | Kind::Phone) => Some(Family::Number),
            None if is_number => Some(Family::Amount),
            _ => None,
        };
        let is_of_a_party = kind.is_some_and(|kind| kind.is_name() || kind.is_contact());
        let side = meaning_of(Family::Party, name, description)
            .filter(|side| !is_number && (is_of_a_party || (kind.is_none() && side.is_plain)));
        let both = format!("{name} {description}");
        let is_bare = name.split(' ').all(|word| has_phrase(word, BUSINESS) || word == "name");
        Self {
            family,
            meaning: family.and_then(|family| meaning_of(family, name, description)),
            side: side.map(|side| side.term),
            is_of_a_business: side.is_none()
                && is_of_a_party
                && (is_bare || name.split(' ').count() == 1)
                && (has_phrase(&both, BUSINESS) || kind == Some(Kind::Address)),
            end: [(LOW_ENDS, End::Low), (HIGH_ENDS, End::High)]
                .into_iter()
                .find_map(|(words, end)| has_phrase(name, words).then_some(end)),
            is_signers: has_phrase(name, SIGNERS),
            speaks_of_change: has_phrase(name, NEWER) || has_phrase(name, OLDER),
        }
    }

    /// Its term, if nothing else qualifies it.
    pub fn plain_term(&self) -> Option<Term> {
        self.meaning.filter(|meaning| meaning.is_plain).map(|meaning| meaning.term)
    }

    /// The one of a value's meanings that bears on this field.
    pub fn among(&self, meanings: &[Meaning]) -> Option<Meaning> {
        meanings.iter().copied().find(|meaning| Some(meaning.family) == self.family)
    }

    pub fn relation(&self, meanings: &[Meaning]) -> Option<Relation> {
        Some(self.meaning?.term.relation(self.among(meanings)?.term))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_settles_only_what_the_name_leaves_open() {
        for (name, description, term) in [
            ("amount", "total amount before tax", Some(Term::Subtotal)),
            ("total", "what was paid", Some(Term::Total)),
            ("penalty", "charged when a payment is late", None),
        ] {
            let sought = Sought::new(name, description, Some(Kind::Money), true);
            assert_eq!(sought.plain_term(), term, "{name}");
        }
    }
}
