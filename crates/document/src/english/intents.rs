//! Words that name an intent without having it, and labels that say what they leave out.

use std::sync::LazyLock;

use regex::Regex;

use super::{content_words, has_phrase};
use crate::pattern;

/// "I can't" and "I haven't" tell of a problem. These turn something down, or only suppose it.
static DISCLAIMER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)(?: (?:^|[.,;!?\n]|please|but|and)\s*(?:don['’]?t|do\ not|never\ mind|forget)\b
        | \b(?:don['’]?t|do\ not|no\ longer|doesn['’]?t)\ (?:\w+\ )?(?:want|need|wish|intend)\b
        | (?:\bnot|n['’]t)\ (?:trying|asking|looking|calling|writing|going|planning|here|after|about|interested)\b
        | \bno\ (?:need|wish|plans?|intention)\b | \bno\ \w+\ (?:needed|required|necessary)\b
        | \b(?:instead\ of|rather\ than|if\ someone|if\ i\ ever|in\ case) \b
        | \blast\ thing\ (?:i|we)\ (?:want|need)\b | \b(?:was|were)\ (?:going|about|planning)\ to\b
        ) [^.,;!?\n]*?(?:[.,;!?\n]|\ but\ |\ just\ |\ -\ |$)",
    )
});
static EXCLUSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:[,;.(]\s*(?:but )?not|[,;.(]?\s*\b(?:except|excluding|but not))\b:?\s+([^.;:)]+)",
    )
});
static REQUIREMENTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:requires|needs|required(?: (?:param|arg|input|field)\w*)?):\s*(.*?)(?:\.\s|\.?$|[)\n])",
    )
});
/// The verb that such words turn down.
static REFUSED_VERB: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (?: (?:^|[.,;!?\n]|please|but|and)\s*(?:don['’]?t|do\ not)
        | \b(?:(?:don['’]?t|do\ not|no)\ (?:want|need|wish)|not\ (?:trying|asking|looking))\ to
        | \blast\ thing\ (?:i|we)\ want\ (?:is\ to|to\ do\ is)
        ) \ (\w+)",
    )
});
const REQUESTS: &str = "asks for|ask for|asking for|requests|request a|requesting|wants|want a|\
    want to|demands|demanding|would like";
const ENQUIRIES: &str = "know|information|info|details|advice|help|explanation|learn|understand|\
    clarification|answer|directions|instructions|status|update|price|quote|recommendation";
/// The writer means to do the thing, and asks only for the way.
const OWN_DOINGS: &str = "how do i|how can i|how do we|how can we|where do i|where can i";
const ASKINGS: &str = "please|pls|plz|kindly|can you|could you|would you";
const ABUSE: &str = "hate|hateful|harassment|harass|violence|violent|threat|threats|threatening|\
    insult|insults|abuse|abusive|bullying|racism|racist";

/// The text without its disclaimers, if it has any.
pub fn without_disclaimers(text: &str) -> Option<String> {
    DISCLAIMER.is_match(text).then(|| crate::one_line(&DISCLAIMER.replace_all(text, " ")))
}

/// Whether a text turns down the action that a label or a tool is named for, and does not then ask
/// for it after all.
pub fn refuses(text: &str, name: &str) -> bool {
    let name = crate::words_of_name(name).to_lowercase();
    let verb = name.split(' ').next().unwrap_or_default();
    REFUSED_VERB.captures_iter(text).any(|found| found[1].eq_ignore_ascii_case(verb))
        && without_disclaimers(text).is_some_and(|rest| !has_phrase(&rest, verb))
}

/// Whether a statement says that someone wants a thing done, and not just explained.
pub fn is_about_a_request(statement: &str) -> bool {
    has_phrase(statement, REQUESTS)
        && !has_phrase(statement, ENQUIRIES)
        && !has_phrase(statement, "not|no")
}

/// Whether a text may only ask how such things go.
pub fn may_be_an_enquiry(text: &str) -> bool {
    text.contains('?') && !has_phrase(text, OWN_DOINGS)
}

/// Whether a text asks for something or other.
pub fn makes_a_request(text: &str) -> bool {
    has_phrase(text, ASKINGS)
}

/// The inputs that a tool's description lists: "Books a room. Requires: city, nights."
pub fn required_inputs(description: &str) -> Option<Vec<String>> {
    let listed = REQUIREMENTS.captures(description)?.get(1)?.as_str();
    let names = listed.split([',', ';']).flat_map(|it| it.split(" and "));
    let names = names.map(|name| crate::words_of_name(name.trim()).to_lowercase());
    Some(names.filter(|name| !["", "nothing", "none"].contains(&name.as_str())).collect())
}

pub fn asks_for_a_tool(question: &str) -> bool {
    has_phrase(question, "tool|tools|function|functions|api|endpoint")
}

/// Whether a label is for harm to people, whose words are also used in jest and in condemnation.
pub fn is_abuse(label: &str) -> bool {
    has_phrase(label, ABUSE) && !has_phrase(label, "self|no|not|non")
}

/// What a label leaves out, as "Bugs, except on tablets" does. The models read it as included.
pub struct Exclusion(Vec<Vec<String>>);

impl Exclusion {
    /// Also the phrase up to it.
    pub fn of(phrase: &str) -> Option<(&str, Self)> {
        let found = EXCLUSION.captures(phrase)?;
        let included = &phrase[..found.get(0)?.start()];
        let alternatives = found[1].split(',').flat_map(|it| it.split(" or "));
        let alternatives: Vec<_> =
            alternatives.map(content_words).filter(|it| !it.is_empty()).collect();
        // "Cross, but not rude" and "Sent, not yet delivered" describe a state.
        let is_state = |word: &String| ["ed", "ing", "yet"].iter().any(|end| word.ends_with(end));
        let names_things = !alternatives.iter().filter_map(|it| it.first()).any(is_state)
            || has_phrase(&found[0], "except|excluding");
        (included.contains(": ") && names_things).then_some((included, Self(alternatives)))
    }

    /// `words` are a text's content words.
    pub fn covers(&self, words: &[String]) -> bool {
        let has = |own: &String| words.iter().any(|word| super::answers::have_one_stem(own, word));
        self.0.iter().any(|alternative| alternative.iter().all(has))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disclaimer_is_taken_out_and_a_problem_is_not() {
        let rest = without_disclaimers("I'm not asking for a swap, mend it.");
        assert_eq!(rest.as_deref(), Some("I'm mend it."));
        assert_eq!(without_disclaimers("Please don't close it").as_deref(), Some(""));
        assert_eq!(without_disclaimers("I can't close it, and I don't see why."), None);
    }

    #[test]
    fn an_action_is_refused_unless_it_is_then_asked_for() {
        assert!(refuses("Don't ship parcel 4, I am away", "ship_parcel"));
        assert!(!refuses("Don't ship parcel 4, ship parcel 5", "ship_parcel"));
        assert!(!refuses("They don't ship here", "ship_parcel"));
    }

    #[test]
    fn a_tools_inputs_are_read_from_its_description() {
        let inputs =
            required_inputs("Books a cabin (required args: checkIn, guest_count and lake)");
        assert_eq!(inputs.unwrap(), ["check in", "guest count", "lake"]);
        assert_eq!(required_inputs("Lists cabins. Requires: nothing."), Some(Vec::new()));
        assert_eq!(required_inputs("Lists what a cabin requires."), None);
    }

    #[test]
    fn a_label_leaves_out_what_it_says() {
        let (included, excluded) =
            Exclusion::of("pets: Animals, except anything about fish").unwrap();
        assert_eq!(included, "pets: Animals");
        assert!(
            excluded.covers(&content_words("My fish is ill"))
                && !excluded.covers(&content_words("A cat"))
        );
        assert!(Exclusion::of("late: Sent, but not delivered").is_none());
    }
}
