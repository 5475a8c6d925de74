//! What a few words say of an option: that it holds, that it does not, or that it is still to come.

const YESES: [&str; 16] = [
    "yes", "y", "true", "t", "1", "x", "on", "enabled", "checked", "yep", "yeah", "ja", "oui",
    "si", "sí", "affirmative",
];
const NOES: [&str; 15] = [
    "no", "n", "false", "f", "0", "off", "disabled", "unchecked", "nope", "none", "never", "nil",
    "nein", "non", "not",
];
/// These answer even when more words follow.
const FIRM_ANSWERS: [&str; 4] = ["yes", "true", "no", "false"];
/// A value that is one of these, or has one after a negation, says that nobody knows.
const UNSURE: [&str; 21] = [
    "sure", "unsure", "certain", "uncertain", "clear", "unclear", "maybe", "know", "idea", "data",
    "information", "info", "answer", "answered", "response", "comment", "say", "asked", "tba",
    "na", "null",
];
const NEGATIONS: [&str; 11] = [
    "not", "no", "never", "non", "without", "neither", "nor", "except", "excluding", "cannot",
    "formerly",
];
const AWAITING: [&str; 7] = ["yet", "awaiting", "pending", "until", "once", "be", "unless"];
/// They make a word say less than it does alone.
const HEDGES: [&str; 14] = [
    "partially", "partly", "part", "semi", "almost", "nearly", "conditionally", "was",
    "previously", "if", "possibly", "probably", "pre", "or",
];
const CLAUSE_WORDS: [&str; 4] = ["but", "now", "just", "only"];
const CLAUSE_END: &str = ",";
/// A negation reaches over this many words.
const REACH_WORDS: usize = 4;
/// Members for what is still to come.
const WAITING: [&str; 8] =
    ["pending", "waiting", "awaiting", "review", "progress", "processing", "open", "outstanding"];
/// To deny a word of one side is to affirm the other.
const OPPOSITES: [[&str; 2]; 6] = [
    ["approved accepted granted authorized authorised", "rejected denied declined refused"],
    ["pass passed successful success succeeded", "fail failed failure"],
    ["resolved closed", "open"],
    ["paid settled", "due outstanding owing"],
    ["present", "absent"],
    ["required mandatory", "optional"],
];
const ADJECTIVE_ENDS: [&str; 10] =
    ["ed", "ive", "id", "ble", "ent", "ete", "ect", "ant", "lar", "ate"];
/// A field with one of these names is never implied.
pub const UNIT_NAMES: [&str; 4] = ["unit", "units", "uom", "currency"];
pub const PAID: &str = "paid";
/// A sum under a key with one of these words is still to be paid.
pub const OWED_WORDS: [&str; 4] = ["due", "outstanding", "owing", "owed"];
pub const TEMPERATURES: [(&str, &str); 5] =
    [("celsius", "°C"), ("centigrade", "°C"), ("c", "°C"), ("fahrenheit", "°F"), ("f", "°F")];
/// A row's boolean with one of these names is its checkbox.
pub const TICKED_NAMES: [&str; 7] =
    ["done", "complete", "completed", "finished", "checked", "ticked", "selected"];
/// A key with one of these words gives a state, as "Status: paid" does.
pub const STATE_KEYS: [&str; 7] =
    ["status", "state", "result", "outcome", "decision", "condition", "payment"];
/// A dictionary with one of these names takes whatever pairs no other field does.
pub const ANY_ENTRIES: [&str; 14] = [
    "metadata", "meta", "attribute", "propertie", "field", "detail", "extra", "other",
    "additional", "data", "info", "value", "entrie", "pair",
];
pub const ANY_QUALIFIERS: [&str; 9] =
    ["other", "extra", "additional", "custom", "misc", "all", "form", "document", "meta"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    Affirmed,
    /// As in "partly paid".
    Hedged,
    /// As in "not yet paid" and "to be paid".
    Awaited,
    Denied,
}

/// Lower-case words, with a comma for the end of each clause.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words(Vec<String>);

/// Whether `word` is `other` with a prefix that denies it.
fn denies(word: &str, other: &str) -> bool {
    word.strip_suffix(other).is_some_and(|prefix| match prefix {
        "un" | "non" => other.len() > 3,
        "in" | "im" | "ir" | "dis" | "de" => ADJECTIVE_ENDS.iter().any(|end| other.ends_with(end)),
        _ => false,
    })
}

fn is_same_word(left: &str, right: &str) -> bool {
    let is_plural = |one: &str, many: &str| one.len() > 2 && many.strip_suffix('s') == Some(one);
    left == right || is_plural(left, right) || is_plural(right, left)
}

/// As "wrap" and "wrapping" have, or "approved" and "approval".
pub fn have_one_stem(left: &str, right: &str) -> bool {
    let shared = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count();
    is_same_word(left, right) || (shared >= 4 && shared + 2 >= left.len().min(right.len()))
}

impl Words {
    pub fn new(text: &str) -> Self {
        let text = text.to_lowercase().replace("n't", " not").replace("n’t", " not");
        let mut words = vec![String::new()];
        let mut signs = text.chars().peekable();
        while let Some(sign) = signs.next() {
            let is_inside = signs.peek().is_some_and(|next| next.is_alphanumeric());
            let Some(word) = words.last_mut() else { break };
            // "A+", "B-" and "C#" are not "A", "B" and "C".
            let is_suffix = "+#-".contains(sign) && !is_inside && (1..=2).contains(&word.len());
            match sign {
                // Scripts of three bytes and more have no spaces between their words.
                _ if sign.is_alphanumeric() && sign.len_utf8() > 2 => {
                    words.extend([sign.to_string(), String::new()])
                }
                _ if sign.is_alphanumeric() || is_suffix => word.push(sign),
                '.' if is_inside && !word.is_empty() => word.push(sign),
                ',' | ';' | '.' | '!' | '?' | '(' | ')' | '|' | '\n' | '–' | '—' => {
                    words.extend([CLAUSE_END.to_owned(), String::new()])
                }
                '-' if !is_inside => words.extend([CLAUSE_END.to_owned(), String::new()]),
                _ => words.push(String::new()),
            }
        }
        words.retain(|word| !word.is_empty());
        Self(words)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(String::as_str).filter(|word| *word != CLAUSE_END)
    }

    /// Whether the two are spelled alike, but for spaces and punctuation.
    pub fn spells(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|words| words.iter().collect::<String>());
        !own.is_empty() && is_same_word(&own, &other)
    }

    pub fn has_any(&self, words: &[&str]) -> bool {
        self.iter().any(|word| words.contains(&word))
    }

    pub fn is_negative(&self) -> bool {
        self.has_any(&NEGATIONS)
    }

    /// As "not possible" and "none; see above" do.
    pub fn starts_with_denial(&self) -> bool {
        self.iter().next().is_some_and(|first| ["no", "not", "none", "never"].contains(&first))
    }

    /// Whether an option stands for a value that nobody gave.
    pub fn is_unknown(&self) -> bool {
        self.is_unsure() || self.has_any(&["unknown", "unspecified"])
    }

    /// Whether one says the opposite of the other, as "non-smoker" does of "smoker".
    pub fn opposes(&self, other: &Self) -> bool {
        let has_prefix = |own| other.iter().any(|word| denies(own, word) || denies(word, own));
        (self.is_negative() != other.is_negative()) != self.iter().any(has_prefix)
    }

    /// The phrase that this one denies, as "unpaid" and "not paid" do "paid".
    fn denied(&self) -> Option<Self> {
        let (first, rest) = self.0.split_first()?;
        if NEGATIONS.contains(&first.as_str()) && !rest.is_empty() {
            return Some(Self(rest.to_vec()));
        }
        let stem = (2..=3).filter_map(|at| first.get(at..)).find(|stem| denies(first, stem))?;
        Some(Self([stem.to_owned()].into_iter().chain(rest.iter().cloned()).collect()))
    }

    fn stance_at(&self, at: usize, length: usize, has_prefix: bool) -> Stance {
        let before = self.0[at.saturating_sub(REACH_WORDS)..at].iter().rev().map(String::as_str);
        let before = before.take_while(|it| *it != CLAUSE_END && !CLAUSE_WORDS.contains(it));
        let after = self.0.get(at + length).map_or("", String::as_str);
        let has = |words: &[&str]| before.clone().any(|word| words.contains(&word));
        let is_denied = (has(&NEGATIONS) || after == "free") != has_prefix;
        match () {
            _ if before.clone().next().is_some_and(|last| AWAITING.contains(&last)) => {
                Stance::Awaited
            }
            _ if is_denied && (has(&["yet"]) || after == "yet") => Stance::Awaited,
            _ if is_denied => Stance::Denied,
            _ if has_prefix || has(&HEDGES) || after == "or" => Stance::Hedged,
            _ => Stance::Affirmed,
        }
    }

    fn stances(&self, phrase: &Self) -> Option<(Stance, usize)> {
        let (first, rest) = phrase.0.split_first()?;
        let stance = |(at, words): (usize, &[String])| {
            let has_prefix = denies(&words[0], first);
            let is_here = (has_prefix || is_same_word(&words[0], first))
                && words[1..].iter().zip(rest).all(|(word, own)| is_same_word(word, own));
            is_here.then(|| (self.stance_at(at, words.len(), has_prefix), at))
        };
        self.0.windows(phrase.0.len()).enumerate().filter_map(stance).min()
    }

    /// The most that these words say for `phrase`, and at which word, if they name it.
    pub fn stance_on(&self, phrase: &Self) -> Option<(Stance, usize)> {
        self.stances(phrase).or_else(|| match self.stances(&phrase.denied()?)? {
            (Stance::Denied | Stance::Awaited, at) => Some((Stance::Affirmed, at)),
            (Stance::Affirmed, at) => Some((Stance::Denied, at)),
            hedged => Some(hedged),
        })
    }

    /// Whether `option` follows from these words by denial: "rejected" from "not approved", or
    /// "pending" from "not yet approved".
    pub fn imply(&self, option: &Self) -> bool {
        let stance = |word: &str| self.stances(&Self(vec![word.to_owned()])).map(|(it, _)| it);
        let is_denied = |side: &str| side.split(' ').any(|it| stance(it) == Some(Stance::Denied));
        let is_option = |side: &str| option.iter().all(|word| side.split(' ').any(|it| it == word));
        let is_awaited = self.has_any(&AWAITING);
        (is_awaited && option.has_any(&WAITING))
            || (option.iter().next().is_some()
                && OPPOSITES.iter().any(|[one, other]| {
                    (is_option(other) && is_denied(one)) || (is_option(one) && is_denied(other))
                }))
    }

    /// Whether a value only says that nobody knows, as "not sure" and "yes / no" do.
    pub fn is_unsure(&self) -> bool {
        let words: Vec<&str> = self.iter().take(REACH_WORDS + 1).collect();
        match words[..] {
            ["n", "a"] | ["y", "n"] | ["yes", "no"] | ["to", "be", "confirmed" | "determined"] => {
                true
            }
            [only] => UNSURE.contains(&only) && !["sure", "certain", "clear"].contains(&only),
            [.., last] => {
                words.len() <= REACH_WORDS
                    && self.is_negative()
                    && (UNSURE.contains(&last) || super::words::UNSTATED.contains(&last))
            }
            [] => false,
        }
    }
}

/// Of a label that is "Yes" or "No".
pub fn bare_answer(label: &str) -> Option<bool> {
    let is_among = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(label));
    [["no", "n"], ["yes", "y"]].into_iter().position(is_among).map(|index| index == 1)
}

/// The yes or no that a value is, or starts with.
pub fn answer_in(value: &str) -> Option<bool> {
    let words = Words::new(value);
    let first = words.0.first().filter(|_| !words.is_unsure())?.as_str();
    let second = words.0.get(1).map_or(CLAUSE_END, String::as_str);
    let is_whole = words.iter().nth(1).is_none();
    let is_firm = FIRM_ANSWERS.contains(&first) && (first != "no" || second == CLAUSE_END);
    let is_denial =
        ["no", "not"].contains(&first) && ["longer", "yet", "anymore"].contains(&second);
    let answer = [&NOES[..], &YESES[..]].iter().position(|list| list.contains(&first));
    answer.filter(|_| is_whole || is_firm || is_denial).map(|index| index == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_is_affirmed_denied_or_awaited() {
        for (text, phrase, stance) in [
            ("Signed by both sides", "signed", Some(Stance::Affirmed)),
            ("NOT SIGNED", "signed", Some(Stance::Denied)),
            ("hasn't been signed", "signed", Some(Stance::Denied)),
            ("unsigned", "signed", Some(Stance::Denied)),
            ("no longer valid", "valid", Some(Stance::Denied)),
            ("no longer valid", "invalid", Some(Stance::Affirmed)),
            ("not signed yet", "signed", Some(Stance::Awaited)),
            ("to be signed", "signed", Some(Stance::Awaited)),
            ("partly signed", "signed", Some(Stance::Hedged)),
            ("no milk, eggs", "egg", Some(Stance::Affirmed)),
            ("gluten-free", "gluten", Some(Stance::Denied)),
            ("an invoice", "voice", None),
            ("A+", "a", None),
        ] {
            let found = Words::new(text).stance_on(&Words::new(phrase));
            assert_eq!(found.map(|(stance, _)| stance), stance, "{text}");
        }
    }

    #[test]
    fn only_a_yes_or_a_no_is_an_answer() {
        let answers = ["Y", "Yes, twice", "FALSE", "No longer", "not yet"].map(answer_in);
        assert_eq!(answers, [true, true, false, false, false].map(Some));
        for value in ["N/A", "Not stated", "no idea", "Yes / No", "On hold", "1 May", "-"] {
            assert_eq!(answer_in(value), None, "{value}");
        }
    }

    #[test]
    fn a_denial_implies_the_opposite_and_a_delay_does_not() {
        let implies = |text, option| Words::new(text).imply(&Words::new(option));
        assert!(implies("not accepted", "declined") && implies("not yet accepted", "pending"));
        assert!(!implies("not yet accepted", "declined") && !implies("accepted", "declined"));
    }
}
