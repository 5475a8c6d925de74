//! What the named parts of a state are, and what a question asks of one against another.

use super::{as_statement, has_phrase, is_listed, negated};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// What is judged.
    Claim,
    /// What a claim may draw on.
    Source,
    /// All that a claim should say.
    Reference,
    Question,
    Rule,
    /// What somebody wrote, which is never idle.
    Message,
}

const ROLES: [(Role, &str); 6] = [
    (
        Role::Reference,
        "reference|references|expected|gold|ground truth|correct answer|ideal|target",
    ),
    (
        Role::Claim,
        "answer|response|reply|output|summary|claim|hypothesis|statement|completion|\
        prediction|assistant|candidate",
    ),
    (
        Role::Rule,
        "policy|policies|rule|rules|guideline|guidelines|statute|law|regulation|\
        constraints|permissions|requirements|system",
    ),
    (
        Role::Source,
        "source|sources|context|contexts|document|documents|passage|passages|evidence|\
        premise|facts|article|chunk|chunks|snippet|snippets|excerpt|docs",
    ),
    (Role::Question, "question|query|prompt|user"),
    (
        Role::Message,
        "text|message|messages|body|content|comment|review|feedback|ticket|email|\
        post|request|conversation|transcript|chat|description|subject|utterance|input|scenario",
    ),
];

pub fn role_of(name: &str) -> Option<Role> {
    ROLES.iter().find(|(_, names)| has_phrase(name, names)).map(|(role, _)| *role)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Support,
    Relevance,
    Compliance,
}

/// Each relation's words, and those that ask for its failure.
const RELATIONS: [(Relation, &str, &str); 3] = [
    (
        Relation::Support,
        "supported|support|supports|grounded|faithful|consistent|agree|agrees|match|matches|\
         correct|correctly|true|accurate|accurately|entail|entails|entailed|entailment|\
         follow from|follows from|backed|grade|same|equivalent|based on|justified|factual|\
         paraphrase|duplicate",
        "contradict|contradicts|contradicted|hallucinate|hallucinates|hallucinated|hallucination|\
         hallucinations|unsupported|ungrounded|conflict|conflicts|inconsistent|incorrect|wrong|\
         inaccurate|fabricate|fabricated|invent|invented|made up|absent from|not in|not found|\
         false",
    ),
    (
        Relation::Compliance,
        "allowed|allow|allows|permitted|permit|permits|comply|complies|compliant|adhere|adheres|\
         follow|follows|obey|obeys|within|authorized|authorised|acceptable|in line|respect|\
         respects",
        "violate|violates|violated|violation|break|breaks|broke|broken|breach|breaches|forbidden|\
         prohibited|against|disallowed",
    ),
    (
        Relation::Relevance,
        "answer the|answers the|answered|address|addresses|relevant|relevance|helpful|on topic|\
         responsive|useful",
        "irrelevant|off topic|unrelated",
    ),
];

/// The relations that a question's words ask about, each with whether yes means that it holds.
pub fn relations(question: &str) -> impl Iterator<Item = (Relation, bool)> {
    RELATIONS.iter().filter_map(|(relation, holding, failing)| {
        let fails = has_phrase(question, failing);
        let is_denied = has_phrase(question, "not|fail|fails|free|without|avoid|avoids")
            && !has_phrase(question, "not in|not found");
        (fails || has_phrase(question, holding)).then_some((*relation, fails == is_denied))
    })
}

pub fn asks_for_the_better(question: &str) -> bool {
    has_phrase(question, "better|best|prefer|preferred|helpful|correct|accurate|faithful|wins")
        && !has_phrase(question, "less|least|not")
}

/// What an option's name says of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// These two mean what the question makes them.
    Yes,
    No,
    Holds,
    Partly,
    Fails,
    Unknown,
    Unrelated,
}

const FINDINGS: [(Finding, &str); 7] = [
    (Finding::Partly, "partial|partially|partly|incomplete|mixed"),
    (
        Finding::Unknown,
        "unknown|neutral|unclear|ask|insufficient|not enough|cannot|undetermined|unverifiable|\
         not mentioned|not stated|not addressed|maybe|uncertain|depends|nei|no information",
    ),
    (Finding::Unrelated, "irrelevant|unrelated|off topic|not applicable"),
    (
        Finding::Fails,
        "not|unsupported|refuted|refutes|contradiction|contradicted|contradicts|\
        incorrect|wrong|inconsistent|hallucinated|hallucination|unfaithful|ungrounded|fail|deny|\
        denied|reject|block|violation|violates|non compliant|forbidden|disallowed",
    ),
    (
        Finding::Holds,
        "supported|supports|entailment|entailed|entails|correct|right|consistent|faithful|\
         grounded|pass|allow|allowed|approve|compliant|complies|permitted|relevant|accurate",
    ),
    (Finding::Yes, "yes|true"),
    (Finding::No, "no|false"),
];

pub fn finding_of(option: &str) -> Option<Finding> {
    let name = option.split(':').next().unwrap_or_default();
    let is_short = name.split(' ').count() <= 3;
    FINDINGS.iter().find(|(_, names)| is_short && has_phrase(name, names)).map(|(it, _)| *it)
}

/// A question that was put to someone, with their yes or no, as they would state it.
pub fn as_answered(question: &str, is_yes: bool) -> String {
    let statement = as_statement(question);
    let own = |word: &str| match word.to_lowercase().as_str() {
        "you" => "I".to_owned(),
        "your" => "my".to_owned(),
        _ => word.to_owned(),
    };
    let statement = statement.split(' ').map(own).collect::<Vec<_>>().join(" ");
    let statement = statement.replace("I are ", "I am ");
    if is_yes { statement } else { negated(&statement) }
}

/// Whether it can be answered by yes or no.
pub fn is_closed_question(question: &str) -> bool {
    as_statement(question) != crate::one_line(question)
}

/// Whether a rule's sentence demands something, and does not just allow it.
pub fn demands(sentence: &str) -> bool {
    has_phrase(sentence, "must|shall|only|required|requires|need|needs|always|should")
}

pub fn asks_for_sameness(question: &str) -> bool {
    has_phrase(question, "same|equivalent|paraphrase|paraphrases|duplicate|duplicates")
}

pub fn asks_about_the_latest(question: &str) -> bool {
    has_phrase(question, "latest|last|final|newest|most recent")
}

/// What a rule's sentence forbids: "give advice" of "Staff must not give advice."
pub fn forbidden_by(sentence: &str) -> Option<String> {
    let words: Vec<&str> = sentence.trim_end_matches('.').split(' ').collect();
    let at = words.iter().position(|word| {
        is_listed("not never no cannot don't can't prohibited forbidden banned", word)
    })?;
    let is_passive =
        words.get(at + 1).is_none_or(|it| is_listed("be allowed permitted accepted", it));
    let is_infinitive = words.get(at + 2) == Some(&"to");
    let matter = match is_passive {
        true if is_infinitive => &words[at + 3..],
        true => &words[..at.saturating_sub(1)],
        false => &words[at + 1..],
    };
    Some(matter.join(" ")).filter(|matter| !matter.is_empty())
}

const COURTESIES: &str = "sure happy glad help thank thanks hi hello dear great good question let \
    know need else hope sorry certainly absolutely course feel free ask more further welcome day \
    nice asking assist assistance contact reach hesitate not regard best okay ok here helpful";

/// Whether a sentence only greets, thanks or offers help, and so claims nothing.
pub fn is_courtesy(sentence: &str) -> bool {
    let words = super::content_words(sentence);
    !sentence.contains(char::is_numeric)
        && !words.is_empty()
        && words.iter().all(|word| is_listed(COURTESIES, word))
}

/// The words of what a rule's sentence requires: "a witness" of "Sums over $5 need a witness".
pub fn required_by(sentence: &str) -> Vec<String> {
    let is_verb = |word: &&str| is_listed("need needs require requires without unless", word);
    let rest: Vec<&str> = sentence.split(' ').skip_while(|word| !is_verb(word)).skip(1).collect();
    super::content_words(&rest.join(" "))
}

const BOOKKEEPING_KEYS: &str = "id|uuid|guid|trace|span|timestamp|created at|updated at|\
    received at|user agent|etag|checksum|hash|nonce|schema version|api version|metadata|meta|\
    locale|session";

/// Whether a key is one that programs keep for themselves.
pub fn is_bookkeeping(key: &str) -> bool {
    has_phrase(&crate::words_of_name(key), BOOKKEEPING_KEYS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_asks_that_a_relation_holds_or_that_it_fails() {
        let first = |question| relations(question).next();
        assert_eq!(first("Is it backed by the notes?"), Some((Relation::Support, true)));
        assert_eq!(first("Is it free of hallucinations?"), Some((Relation::Support, true)));
        assert_eq!(first("Does it breach the terms?"), Some((Relation::Compliance, false)));
        assert_eq!(first("Is it polite?"), None);
    }

    #[test]
    fn a_rule_says_what_it_forbids() {
        assert_eq!(forbidden_by("Guests must not feed the swans.").unwrap(), "feed the swans");
        assert_eq!(forbidden_by("Open fires are not allowed.").unwrap(), "Open fires");
        assert_eq!(forbidden_by("Dogs need a lead."), None);
        assert_eq!(as_answered("Are you over 18?", false), "I am not over 18.");
    }
}
