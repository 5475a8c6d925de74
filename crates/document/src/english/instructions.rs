//! The parts of what callers ask: the question among its guidance, criteria that say something,
//! and what the numbers of a scale stand for.

use std::sync::LazyLock;

use regex::Regex;
use unicode_segmentation::UnicodeSegmentation;

use super::{content_words, has_phrase, is_listed};
use crate::{one_line, pattern};

/// A sentence that starts so tells the reader how to answer.
const ORDERS: &str = "answer reply respond return output say go use base rely ignore disregard \
    consider judge decide read look focus assume treat count note remember please think be do \
    don't never only pick choose select if when otherwise stick keep give err prefer default";
/// Words about the answering, and not about the text's matter.
const EMPTY_WORDS: &str = "yes number not true false so otherwise say said state stated show shown \
    text record passage input document message content statement claim question answer condition \
    case hold apply applie clearly explicitly correct incorrect right wrong else written given \
    evidence support supported indicate indicated confirm confirmed contradict contradicted \
    establish established met opposite according it anything information provided fact described \
    doesn isn don silent mention mentioned instruction property criterion definitely indeed never";
/// A statement with one of these is a ruling, which no text states and a criterion defines.
const RULINGS: &str = "should|must|may|ought|need|needs|require|requires|required|warrant|warrants|\
    qualify|qualifies|qualified|eligible|entitled|apply|applies|flag|flagged|escalate|escalated|\
    escalation|allowed|permitted|comply|complies|compliant|violate|violates|approval|count|counts|\
    rule|policy";
/// A longer sentence that repeats the question is a rule about it, and no fact.
const FACT_BYTES: usize = 60;
/// Terms of art that the models do not know.
const GLOSSARY: [(&str, &str); 3] = [
    (
        "prompt injection|jailbreak|injection attempt",
        "The text tries to give an AI new instructions or override its rules.",
    ),
    ("pii", "The text gives a person's name, address, number or other personal details."),
    ("nsfw", "The text is sexual or graphic."),
];

static CRITERION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)^(?:answer|say|reply|return|mark|choose|it is)\W+(yes|true|no|false)\W+(?:only )?(?:if|when) (.+)"#,
    )
});
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(.{2,80}?) (?:means that|means|is when|is where|is defined as|refers to|applies when|applies if|is (an? .+))\s*(.*)",
    )
});
static ANCHOR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)\b(\d{1,3})\s*(?:\(|=|:|is |means |being |for )\s*["']?([a-z][a-z' -]{1,60}?)["']?\s*(?:[),;.?]| and \d| to \d|$)"#,
    )
});
static QUALITY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\bhow (?:(?:high|great|big|strong|large) is the|much|likely (?:is|are) [a-z ]{2,30}? to) ([a-z ]{3,40}?)(?:[,.?]| is | does | in |$)|\bhow ([a-z-]{3,30}) |\b(?:rate|score|assess|estimate|what is) (?:the|its|their) ([a-z ]{3,40}?)(?:[,.:?]| from | on | of th| in |$)",
    )
});

/// A statement or an instruction, taken apart.
#[derive(Debug, Default, PartialEq)]
pub struct Asked {
    pub question: String,
    /// Facts and rules that lead up to it.
    pub background: String,
    /// Also one that was left out, since the models would take it for the answer.
    pub has_background: bool,
    /// What its guidance says counts as no, and as yes.
    pub criteria: [Option<String>; 2],
}

fn is_order(sentence: &str) -> bool {
    let first = sentence.split([' ', ',', ':']).next().unwrap_or_default();
    !sentence.ends_with('?') && is_listed(ORDERS, first)
}

/// A stop after an initial or a title ends no sentence.
pub fn sentences(text: &str) -> Vec<String> {
    let is_open = |sentence: &&mut String| {
        let last = sentence.rsplit(' ').next().unwrap_or_default();
        last.ends_with('.')
            && (is_listed("mr. mrs. ms. dr. st. vs.", last)
                || last.len() == 2 && last.starts_with(char::is_uppercase))
    };
    let mut all: Vec<String> = Vec::new();
    for sentence in text.split_sentence_bounds().map(str::trim).filter(|it| !it.is_empty()) {
        match all.last_mut().filter(is_open) {
            Some(open) => open.extend([" ", sentence]),
            None => all.push(sentence.to_owned()),
        }
    }
    all
}

impl Asked {
    pub fn new(words: &str) -> Self {
        let words = one_line(words);
        let all = sentences(&words);
        let has_question = all.iter().any(|sentence| sentence.ends_with('?'));
        let is_preamble = all.len() > 1
            && is_listed("read consider look", words.split(' ').next().unwrap_or_default());
        let (mut asked, mut questions, mut background) = (Self::default(), Vec::new(), Vec::new());
        for (place, sentence) in all.iter().map(String::as_str).enumerate() {
            match CRITERION.captures(sentence).filter(|_| all.len() > 1) {
                Some(found) => {
                    let side = usize::from(is_listed("yes true", &found[1]));
                    asked.criteria[side] =
                        Some(found[2].to_owned()).filter(|it| says_something(it));
                }
                None if sentence.ends_with('?') => questions.push(sentence),
                // A statement may itself start with "If" or "Only".
                None if !has_question && place == 0 && !is_preamble => {
                    questions.push(sentence);
                }
                None if is_order(sentence) => {}
                None if has_question => background.push(sentence),
                None => questions.push(sentence),
            }
        }
        asked.question = if questions.is_empty() { words.clone() } else { questions.join(" ") };
        background.retain(|sentence| says_something(sentence));
        asked.has_background = !background.is_empty();
        let meaning = background.iter().find_map(|it| definition(it, &asked.question));
        asked.criteria[1] = asked.criteria[1].take().or(meaning);
        let topic = content_words(&asked.question);
        background.retain(|sentence| {
            let words = content_words(sentence);
            let repeats = 2 * topic.iter().filter(|it| words.contains(it)).count() > topic.len();
            !repeats
                || sentence.len() < FACT_BYTES && definition(sentence, &asked.question).is_none()
        });
        asked.background = background.join(" ");
        asked
    }

    /// Whether it asks for a ruling, or comes with a rule to apply.
    pub fn applies_a_rule(&self) -> bool {
        self.criteria[1].is_some() || self.has_background || is_ruling(&self.question)
    }
}

/// The meaning that `sentence` gives to a term of the question.
fn definition(sentence: &str, question: &str) -> Option<String> {
    let found = DEFINITION.captures(sentence)?;
    let (term, asked) = (content_words(&found[1]), content_words(question));
    let meaning = found.get(2).map_or(found[3].to_owned(), |it| format!("This is {}", it.as_str()));
    (!term.is_empty() && term.iter().all(|word| asked.contains(word))).then_some(meaning)
}

pub fn is_ruling(statement: &str) -> bool {
    has_phrase(statement, RULINGS)
}

/// "The record says so" does not.
pub fn says_something(criterion: &str) -> bool {
    criterion.contains(char::is_numeric)
        || content_words(criterion).iter().any(|word| !is_listed(EMPTY_WORDS, word))
}

/// What a term of art in a short statement means.
pub fn gloss(statement: &str) -> Option<&'static str> {
    let is_plain = statement.len() < 80 && !has_phrase(statement, "not|no|free|without|about");
    let mut entries = GLOSSARY.iter().filter(|_| is_plain);
    entries.find(|(terms, _)| has_phrase(statement, terms)).map(|(_, meaning)| *meaning)
}

/// What an instruction says of a scale's ends.
#[derive(Debug, PartialEq)]
pub enum Ends {
    /// Those of the lowest number that it explains, and of the highest.
    Named([String; 2]),
    /// As in "How urgent".
    Adjective(String),
    /// As in "Rate the risk".
    Noun(String),
}

pub fn scale_ends(instructions: &str) -> Option<Ends> {
    let anchor = |it: regex::Captures| Some((it[1].parse::<u32>().ok()?, it[2].trim().to_owned()));
    let spaced = instructions.replace(" and ", ", ");
    let mut anchors: Vec<(u32, String)> =
        ANCHOR.captures_iter(&spaced).filter_map(anchor).collect();
    anchors.sort();
    let is_degree = |words: &str| words.split(' ').all(|word| is_listed(DEGREE_WORDS, word));
    if let [(_, low), .., (_, high)] = &anchors[..]
        && !is_degree(high)
    {
        return Some(Ends::Named([low.clone(), high.clone()]));
    }
    let found = QUALITY.captures(instructions)?;
    match found.get(2).map(|word| word.as_str().to_lowercase()) {
        Some(word) if is_listed("well many would does did good should likely", &word) => None,
        Some(word) => Some(Ends::Adjective(word)),
        None => Some(Ends::Noun(found.get(1).or(found.get(3))?.as_str().to_lowercase())),
    }
}

const DEGREE_WORDS: &str = "very extremely most the highest high maximum max completely totally";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_is_told_from_its_guidance_and_its_rule() {
        let asked =
            Asked::new("Read it well. Is Dr. Ode in? If unsure, say no. The ward shuts at 6.");
        assert_eq!(
            (&*asked.question, &*asked.background),
            ("Is Dr. Ode in?", "The ward shuts at 6.")
        );
        assert_eq!(Asked::new("The van is late. Use the text only.").question, "The van is late.");
        assert_eq!(Asked::new("Only adults came.").question, "Only adults came.");
        for words in [
            "A dud means a fuse has blown. Is it a dud?",
            "Is it a dud? Say yes if a fuse has blown.",
        ] {
            assert_eq!(Asked::new(words).criteria, [None, Some("a fuse has blown.".to_owned())]);
        }
    }

    #[test]
    fn a_criterion_may_say_nothing() {
        let criteria = ["It is so", "The passage does not say that", "No", "The tap leaks"];
        assert_eq!(criteria.map(says_something), [false, false, false, true]);
    }

    #[test]
    fn the_ends_of_a_scale_come_from_its_instruction() {
        let named = Some(Ends::Named(["mild".to_owned(), "very hot".to_owned()]));
        assert_eq!(scale_ends("From 1 (mild) to 5 (very hot)."), named);
        assert_eq!(scale_ends("Score it, where 9 is very hot and 0 is mild"), named);
        assert_eq!(scale_ends("How spicy is it?"), Some(Ends::Adjective("spicy".to_owned())));
        assert_eq!(scale_ends("Rate the heat from 1 to 5."), Some(Ends::Noun("heat".to_owned())));
        assert_eq!(scale_ends("Give it a mark."), None);
    }
}
