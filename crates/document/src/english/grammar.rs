//! Just enough English to turn callers' words into plain statements, which entailment models judge
//! better than questions or identifiers. The models forgive a clumsy result.

use super::is_listed;
use crate::{is_among, letter_runs, one_line, words_of_name};

const BE: &[&str] = &["is", "are", "was", "were", "am"];
const DO: &[&str] = &["do", "does", "did"];
const HAVE: &[&str] = &["has", "have", "had"];
const MODALS: &[&str] =
    &["can", "could", "will", "would", "should", "shall", "may", "might", "must"];
const ARTICLES: &[&str] = &["a", "an", "the"];
const DEMONSTRATIVES: &[&str] = &["this", "that", "these", "those"];
const DETERMINERS: &[&str] =
    &["my", "your", "his", "her", "our", "their", "any", "all", "some", "each", "every"];
const PRONOUNS: &[&str] = &[
    "i", "you", "he", "she", "it", "we", "they", "there", "anyone", "anybody", "anything",
    "someone", "somebody", "something", "everyone", "everybody", "everything",
];
const PREPOSITIONS: &[&str] =
    &["about", "in", "on", "at", "from", "for", "to", "with", "by", "as", "than"];

fn is_in(word: &str, lists: &[&[&str]]) -> bool {
    lists.iter().any(|list| is_among(word, list))
}

/// "Is the parcel late?" becomes "The parcel is late."; a statement stays as it is.
pub fn as_statement(phrase: &str) -> String {
    let phrase = one_line(phrase);
    let words: Vec<&str> = phrase.trim_end_matches(['?', ' ']).split(' ').collect();
    let [verb, rest @ ..] = &words[..] else { return phrase };
    let is_unmarked_question = !phrase.ends_with(['.', '!'])
        && rest.first().is_some_and(|word| !word.starts_with(char::is_uppercase));
    if !is_in(verb, &[BE, DO, HAVE, MODALS])
        || rest.is_empty()
        || !(phrase.ends_with('?') || is_unmarked_question)
    {
        return phrase;
    }
    let verb = verb.to_lowercase();
    let (subject, predicate) = rest.split_at(subject_length(&verb, rest));
    let subject = match subject.join(" ") {
        none if none.is_empty() => "this".to_owned(),
        anyone if anyone.len() > 3 && is_in(&anyone, &[PRONOUNS]) => anyone.replace("any", "some"),
        subject => subject,
    };
    let predicate = match (verb.as_str(), predicate) {
        ("do", _) => predicate.join(" "),
        ("does", [main, rest @ ..]) => format!("{} {}", third_person(main), rest.join(" ")),
        _ => format!("{verb} {}", predicate.join(" ")),
    };
    recase_first(&format!("{subject} {}.", predicate.trim_end()), str::to_uppercase)
}

/// A field's name, such as "has pool access", is said of the thing that the text is about.
pub fn as_property(name: &str) -> String {
    match name.split_once(' ') {
        Some((verb, _)) if is_in(verb, &[BE, HAVE, MODALS]) => format!("This {name}."),
        _ => as_statement(name),
    }
}

/// How many of the words after a question's verb are its subject.
fn subject_length(verb: &str, words: &[&str]) -> usize {
    let starts_predicate = |word: &&str| {
        is_in(word, &[ARTICLES, PREPOSITIONS]) || (word.len() > 5 && word.ends_with("ing"))
    };
    match words {
        [_] => return 0,
        [first, _] if is_in(first, &[ARTICLES]) => return 0,
        [first, ..] if is_in(first, &[PREPOSITIONS]) => return 0,
        [first, ..] if is_in(first, &[PRONOUNS]) => return 1,
        [_, _] => return 1,
        [first, next, ..] if is_in(first, &[DEMONSTRATIVES]) && starts_predicate(next) => return 1,
        _ => {}
    }
    let mut length = 1 + usize::from(is_in(words[0], &[ARTICLES, DEMONSTRATIVES, DETERMINERS]));
    while length + 1 < words.len() {
        let last = words[length - 1];
        let next = words[length];
        let continues_name =
            last.starts_with(char::is_uppercase) && next.starts_with(char::is_uppercase);
        let is_open = last.ends_with("'s") || is_in(last, &[ARTICLES, &["of", "and"]]);
        if !(continues_name || is_open || is_in(next, &[&["of", "and"]])) {
            break;
        }
        length += 1;
    }
    // In "Is the delivery address wrong?" only the last word is left for the predicate.
    let is_compound = is_in(verb, &[BE])
        && words.len() == length + 2
        && !starts_predicate(&words[length])
        && !words[length].ends_with("ly")
        && !is_in(words[length], &[&["not", "very", "too", "still", "being"]]);
    length + usize::from(is_compound)
}

fn third_person(verb: &str) -> String {
    let before_y = verb.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']));
    match before_y {
        _ if verb == "have" => "has".to_owned(),
        _ if verb.ends_with("ly") && !verb.ends_with("ply")
            || is_in(verb, &[&["not", "still", "also", "ever"]]) =>
        {
            format!("does {verb}")
        }
        Some(stem) => format!("{stem}ies"),
        None if ["s", "sh", "ch", "x", "o"].iter().any(|end| verb.ends_with(end)) => {
            format!("{verb}es")
        }
        None => format!("{verb}s"),
    }
}

/// The opposite of a statement.
pub fn negated(statement: &str) -> String {
    let mut words: Vec<&str> = statement.split(' ').collect();
    for index in 0..words.len() {
        let contracted = words[index].strip_suffix("n't").or(words[index].strip_suffix("n’t"));
        if let Some(stem) =
            contracted.or(words[index].strip_suffix("not").filter(|stem| *stem == "can"))
        {
            words[index] = match stem {
                "ca" => "can",
                "wo" => "will",
                stem => stem,
            };
        } else if !is_in(words[index], &[BE, DO, MODALS])
            || index == 0
            || matches!(words[index], "May" | "Will")
        {
            continue;
        } else if words.get(index + 1).is_some_and(|next| ["not", "no", "never"].contains(next)) {
            words.remove(index + 1);
        } else if index <= 4 {
            words.insert(index + 1, "not");
        } else {
            // This far in, the verb likely belongs to a subordinate clause.
            break;
        }
        return words.join(" ");
    }
    format!("It is not true that {}", recase_first(statement, str::to_lowercase))
}

pub fn lower_first(text: &str) -> String {
    let is_abbreviation = text.chars().take(2).all(char::is_uppercase);
    if is_abbreviation { text.to_owned() } else { recase_first(text, str::to_lowercase) }
}

pub fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
}

/// Whether the next word is a verb, as after "she" or "will".
pub fn precedes_verb(word: &str) -> bool {
    is_in(word, &[&["i", "he", "she", "we", "they"], MODALS])
}

/// The commonest verbs that take an object, in their usual forms.
pub fn is_common_verb(word: &str) -> bool {
    const VERBS: &str = "take takes took taken taking get gets got getting give gives gave given \
        buy buys bought buying sell sells sold use uses used using need needs needed want wants \
        wanted make makes made send sends sent bring brings brought pay pays paid try tries tried \
        receive receives received keep keeps kept find finds found say says said see sees saw";
    is_listed(VERBS, word)
}

/// Whether a word is an adverb or a joining word that a noun phrase never ends in.
pub fn ends_no_noun_phrase(word: &str) -> bool {
    const WORDS: &str = "again already just still then too ever even only quite rather really \
        almost perhaps maybe however instead anyway yet here else together otherwise therefore \
        thus indeed soon later now afterwards meanwhile actually probably certainly finally \
        because although though while whereas unless whether nor either neither without within \
        through throughout between among against toward towards upon onto across along despite \
        via under itself himself herself myself yourself themselves ourselves";
    is_listed(WORDS, word)
}

pub fn is_function_word(word: &str) -> bool {
    const OTHERS: &[&str] = &[
        "of", "and", "or", "but", "if", "so", "not", "be", "been", "being", "its", "me", "us",
        "him", "them", "who", "what", "which", "when", "where", "how", "why", "into", "over",
        "after", "before", "since", "during", "until", "up", "out", "also", "very", "such", "both",
        "other", "including", "like", "please", "per",
    ];
    is_in(
        word,
        &[
            BE, DO, HAVE, MODALS, ARTICLES, DEMONSTRATIVES, DETERMINERS, PRONOUNS, PREPOSITIONS,
            OTHERS,
        ],
    )
}

/// The words that carry meaning, in one spelling each: no plural, and no usual abbreviation.
pub fn content_words(text: &str) -> Vec<String> {
    let stem = |word: &str| match word {
        "no" | "nr" | "num" | "id" => "number".to_owned(),
        "qty" => "quantity".to_owned(),
        "ref" => "reference".to_owned(),
        "tel" | "telephone" => "phone".to_owned(),
        "amt" => "amount".to_owned(),
        _ => word
            .strip_suffix('s')
            .filter(|stem| stem.len() > 2 && !stem.ends_with('s'))
            .unwrap_or(word)
            .to_owned(),
    };
    let text = text.to_lowercase();
    let words: Vec<&str> = letter_runs(&text).filter(|word| word.len() > 1).collect();
    // "To" and "From" are keys of their own, and "before tax" is not "tax".
    words
        .iter()
        .filter(|word| {
            words.len() == 1 || ["before", "after", "not"].contains(word) || !is_function_word(word)
        })
        .map(|word| stem(word))
        .collect()
}

fn recase_first(text: &str, recase: fn(&str) -> String) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    recase(first) + rest
}

/// Beside a list of offences these mean "none of them". Beside one opposite they are its equal.
const ALL_CLEAR: &[&str] =
    &["ok", "okay", "safe", "clean", "acceptable", "benign", "harmless", "allowed", "no violation"];

/// Whether a label says that nothing is wrong with a text.
pub fn is_all_clear(name: &str) -> bool {
    const OTHERS: &[&str] = &["allow", "pass", "ham", "legitimate", "appropriate", "compliant"];
    is_in(&words_of_name(name), &[ALL_CLEAR, OTHERS])
}

/// Whether a label stands for "none of the others", which no text is ever about.
pub fn is_catch_all(name: &str, label_count: usize) -> bool {
    const NAMES: &[&str] = &[
        "other", "others", "misc", "miscellaneous", "general", "none", "neither", "unknown", "n/a",
        "not applicable", "unrelated", "irrelevant", "uncategorized", "uncategorised",
        "unclassified", "fallback", "out of scope", "off topic", "no match",
    ];
    // "General ledger" and "other income" are topics of their own.
    const ANY_MESSAGE: &[&str] = &[
        "inquir", "enquir", "question", "quer", "request", "issue", "problem", "topic", "categor",
        "reason", "matter", "support", "help", "feedback", "info", "intent", "type",
    ];
    let name = words_of_name(name).to_lowercase();
    let qualified = name.strip_prefix("other ").or(name.strip_prefix("general "));
    NAMES.contains(&name.as_str())
        || (label_count > 2 && ALL_CLEAR.contains(&name.as_str()))
        || name.starts_with("none of ")
        || qualified.is_some_and(|rest| ANY_MESSAGE.iter().any(|stem| rest.starts_with(stem)))
        || name.ends_with(" else")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn questions_become_statements() {
        for (question, statement) in [
            ("Is the parcel late?", "The parcel is late."),
            ("is this spam", "This is spam."),
            ("Is this a complaint about noise?", "This is a complaint about noise."),
            ("Is the delivery address wrong?", "The delivery address is wrong."),
            ("Does the writer's manager reply?", "The writer's manager replies."),
            ("Does the message have a date?", "The message has a date."),
            ("Did anyone get hurt?", "Someone did get hurt."),
            ("Can the owner of the flat sell it?", "The owner of the flat can sell it."),
            ("Was Ida Brandt at home?", "Ida Brandt was at home."),
            ("is urgent", "This is urgent."),
            ("is a complaint", "This is a complaint."),
            ("Will Brandt signed it", "Will Brandt signed it"),
            ("The boiler is broken.", "The boiler is broken."),
            ("Is?", "Is?"),
            (" ", ""),
        ] {
            assert_eq!(as_statement(question), statement);
        }
    }

    #[test]
    fn statements_are_negated_both_ways() {
        for (statement, opposite) in [
            ("The item is damaged.", "The item is not damaged."),
            ("The item is not damaged.", "The item is damaged."),
            ("The user cannot log in.", "The user can log in."),
            ("The bill for May is paid.", "The bill for May is not paid."),
            ("They won't pay.", "They will pay."),
            ("The tenant reports a leak.", "It is not true that the tenant reports a leak."),
            ("", "It is not true that "),
        ] {
            assert_eq!(negated(statement), opposite);
        }
    }

    #[test]
    fn a_fields_name_is_said_of_the_text() {
        assert_eq!(as_property("has pool access"), "This has pool access.");
    }

    #[test]
    fn a_catch_all_is_about_nothing_of_its_own() {
        let names = ["general_inquiry", "Other issues", "general_ledger", "default"];
        assert_eq!(names.map(|name| is_catch_all(name, 3)), [true, true, false, false]);
    }
}
