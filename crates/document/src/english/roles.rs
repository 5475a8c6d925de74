//! The words that say in which role someone appears, such as "patient" or "landlord".

use super::names::TITLES;
use super::term_phrases::THIRD_PARTIES;
use super::{content_words, has_phrase, is_listed, is_party, kind_asked_by};
use crate::{Kind, has_digit};

const MAX_HEADING_WORDS: usize = 3;
const WORDS_BEFORE_A_NAME: usize = 5;
/// These say which of someone's details is meant, and not whose.
const OF_ANYONE: &str = "contact detail information info name number home work office personal \
    primary secondary main preferred cell callback landline whatsapp daytime postal mailing \
    street full current";

/// Whose details a phrase is about: "patient" in "patient home phone number".
pub fn owner_in(phrase: &str) -> Option<String> {
    let is_detail = |word: &String| {
        is_listed(OF_ANYONE, word) || kind_asked_by(word).is_some_and(Kind::is_contact)
    };
    content_words(phrase).into_iter().rfind(|word| !is_detail(word))
}

pub fn is_role(word: &str) -> bool {
    is_party(word)
        || has_phrase(word, THIRD_PARTIES)
        || is_listed("referrer parent guardian", word)
        || matches!(kind_asked_by(word), Some(Kind::Person | Kind::Organization))
}

/// What a short line such as "Referrer details" or "Supplier:" is about.
pub fn role_of_heading(line: &str) -> Option<String> {
    let line = line.trim_end_matches(':');
    let is_short = line.split(' ').nth(MAX_HEADING_WORDS).is_none();
    (is_short && !has_digit(line) && !line.contains([':', '@', ',', '.']))
        .then(|| owner_in(line))?
}

/// What the name that follows `text` is called: "patient" in "Patient name: ", and "landlord" in
/// "your landlord, Ms ".
pub fn role_before_name(text: &str) -> Option<String> {
    let words = text.rsplit(' ').take(WORDS_BEFORE_A_NAME);
    for word in words.map(|word| word.trim_matches([':', ',', '|', '('])) {
        let own = word.rsplit('\n').next().unwrap_or(word);
        let is_idle = is_listed(TITLES, own.trim_end_matches('.'))
            || is_listed(OF_ANYONE, own)
            || matches!(own, "" | "is");
        if !is_idle {
            return owner_in(own).filter(|_| !own.ends_with(['.', '!', '?']));
        }
        if own.len() < word.len() {
            break;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_is_the_word_that_leads_up_to_a_name_in_its_line() {
        for (before, role) in [
            ("Patient name: ", Some("patient")),
            ("Your landlord, Ms. ", Some("landlord")),
            ("Practice manager | ", Some("manager")),
            ("Welcome to the clinic. Dr ", None),
            ("Thank you, driver\nName: ", None),
        ] {
            assert_eq!(role_before_name(before).as_deref(), role, "{before}");
        }
    }

    #[test]
    fn a_heading_and_a_field_name_their_party_before_the_detail() {
        assert_eq!(role_of_heading("REFERRER DETAILS").as_deref(), Some("referrer"));
        assert_eq!(role_of_heading("Please ring the driver"), None);
        assert_eq!(owner_in("patient home phone number").as_deref(), Some("patient"));
        assert_eq!(owner_in("work email address"), None);
    }
}
