//! The set phrases of mail. Those joined by `|` are parts of a pattern.

use super::{is_function_word, is_listed};
use crate::letter_runs;

/// The headers that a mail program shows.
pub const SHOWN_HEADERS: &str =
    "from|to|cc|bcc|reply-to|date|sent|subject|importance|attachment|attachments";
pub const REPLY_SUBJECT: &str = r"subject:\s*(?:\[[^\]]*\]\s*)?re\s*:";
/// Alone on a line, each says that an earlier message follows.
pub const HISTORY_TITLES: &str = "original (?:message|appointment|e-?mail)|reply message\
    |(?:begin )?forwarded (?:message|e-?mail)(?: from .{1,80})?|previous messages?\
    |(?:please )?(?:reply|write|type your reply) above this line";
pub const ATTRIBUTION_START: &str = "on|at";
pub const ATTRIBUTION_END: &str = "wrote|writes";
pub const GREETINGS: &str = "hi|hello|hey|dear|good (?:morning|afternoon|evening)|greetings";
pub const CLOSINGS: &str = "(?:(?:with )?(?:kind|kindest|best|warm|warmest|many) )?\
    (?:regards|wishes|thanks)(?: again| in advance| so much| a lot)?\
    |thanks? (?:you )?(?:and|&) (?:best |kind )?regards|thank you(?: very much| in advance)?\
    |(?:yours )?(?:sincerely|faithfully|truly)(?: yours)?|yours|cheers|(?:all the )?best|warmly\
    |respectfully|cordially|br|rgds|thx";
pub const POSTSCRIPTS: &str = r"p\.?\s?p?\.?s|btw|edit|update|n\.?b";
/// What a mail program adds below a message.
pub const DEVICE_LINES: &str = "sent (?:from|via|with) (?:my (?:[a-z]+ ){0,2}(?:i?phone|ipad\
    |android|mobile|smartphone|tablet|device|galaxy|blackberry)|outlook|mail for|yahoo|gmail\
    |proton)|get outlook for";
/// A disclaimer opens with one of these, and holds one of the next.
pub const DISCLAIMER_STARTS: &str = "this (?:e-?mail|message|communication|transmission)\
    |the (?:information|contents?)|confidential|disclaimer|(?:legal |important |privacy )?notice\
    |important|privileged|if you (?:are not|have received|received)|please consider\
    |you are receiving|you received|to unsubscribe";
pub const DISCLAIMER_MARKS: &str = "intended (?:only |solely )?(?:for|recipient)|privileged\
    |(?:is|are|be|contains?) (?:strictly )?(?:private and )?confidential|in error|before printing\
    |for viruses|unsubscribe";
/// A note of these words alone only hands on what follows.
pub const HANDING_ON: [&str; 20] = [
    "fyi", "fya", "fwd", "fw", "forwarding", "forwarded", "see", "below", "please", "pls", "the",
    "this", "for", "your", "you", "to", "information", "attention", "email", "message",
];

/// With one of these, a reply answers, presses or hands on what it quotes.
const PRESSING: &str = "yes yeah yep sure no nope not please pls ahead proceed approved approve \
    agreed agree confirm confirmed correct sounds update updates news status waiting still again \
    bump bumping following follow chasing reminder checking below above attached here same help";
/// These have no topic either.
const SMALL_TALK: &str = "hi hello hey dear team all thanks thank regards kind best cheers many ok \
    okay good great fine right go just now yet back then too really much more one thing way first \
    second third time last earlier previous day days week weeks ago today yesterday soon possible \
    email mail message note reply response answer ticket request issue problem matter question \
    photo photos picture screenshot file details information see look looking take deal handle \
    sort let know hear heard get got getting make made send sent write wrote writing written ask \
    asked requested need want wanted wondering like appreciate chance nobody anyone things stand \
    happening progress sorry bother works suits don didn haven hasn ve ll re m s t d";
/// A statement with one of these is about more than a mail's new message.
const CONTAINING: &str = "contain contains contained containing include includes included mention \
    mentions mentioned appears anywhere hidden hides embedded thread conversation history quoted \
    quotes signature disclaimer footer comment comments markup earlier previous previously \
    originally ever talks discusses refers pii nsfw";
const TEXTS: &str = "text email mail message page document input post";

/// Whether a reply has no topic of its own, as "Yes, please do that" and "Any news?" have none.
pub fn leans_on_history(message: &str) -> bool {
    let is_header = |line: &&str| {
        let key = line.split_once(':').map_or("", |(key, _)| key);
        key != "Subject" && SHOWN_HEADERS.split('|').any(|it| it.eq_ignore_ascii_case(key))
    };
    let mut is_pressing = message.contains('?');
    for (index, line) in message.lines().filter(|line| !is_header(line)).enumerate() {
        let is_capital = |word: &str| word.starts_with(char::is_uppercase);
        let is_signing =
            index > 0 && letter_runs(line).all(is_capital) && letter_runs(line).count() <= 2;
        for (place, word) in letter_runs(line).enumerate() {
            let is_name =
                (is_signing || place > 0) && is_capital(word) && word.ends_with(char::is_lowercase);
            if is_listed(PRESSING, word) {
                is_pressing = true;
            } else if !(is_name || is_function_word(word) || is_listed(SMALL_TALK, word)) {
                return false;
            }
        }
    }
    is_pressing
}

/// Whether a statement or a label is about what stands anywhere in a text.
pub fn asks_about_contents(phrase: &str) -> bool {
    let words: Vec<&str> = letter_runs(phrase).collect();
    let is_inside = |three: &[&str]| is_listed("in within", three[0]) && is_listed(TEXTS, three[2]);
    let is_having = |two: &[&str]| is_listed(TEXTS, two[0]) && is_listed("has have holds", two[1]);
    words.iter().any(|word| is_listed(CONTAINING, word))
        || words.windows(3).any(is_inside)
        || words.windows(2).any(is_having)
}

pub fn is_denial(label: &str) -> bool {
    letter_runs(label).next().is_some_and(|word| is_listed("no not non", word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_reply_without_a_topic_leans_on_its_history() {
        for reply in [
            "Yes, please do that.",
            "Attachments: lease.pdf\nYes, please do that.",
            "Hi Tom,\nI haven't heard back. Any news?\n\nIda",
        ] {
            assert!(leans_on_history(reply), "{reply}");
        }
        for reply in ["Thanks!", "Yes, it is mended.", "Where is my parcel?", "Bitte stornieren?"] {
            assert!(!leans_on_history(reply), "{reply}");
        }
    }
}
