//! The words of bills and forms in other languages, each with its English term.
//!
//! A foreign document is read with those words put into English, so that everything else needs to
//! know only one language. To add a language, write a file like `german.rs` and list it below.

mod chinese;
mod dutch;
mod french;
mod german;
mod gloss;
mod glossary;
mod italian;
mod japanese;
mod polish;
mod portuguese;
mod recognition;
mod spanish;
mod swedish;
mod tokens;

pub(crate) use self::gloss::Glossed;
pub use self::recognition::Language;

/// Lists are parted by commas, and entries such as `invoice: rechnung, faktura` by semicolons.
/// Case, accents, and the spaces, hyphens and points inside a phrase do not count. A point at its
/// end marks an abbreviation.
struct Words {
    terms: &'static str,
    /// Yes and no, where no more of a sentence follows them.
    answers: &'static str,
    /// Small words, which are put into English only before a term or a figure.
    links: &'static str,
    /// Before a day, these say that it is the date of what was just named.
    dated: &'static str,
    /// Frequent words that only show the language.
    common: &'static str,
    /// The names of each month, from January on, with a semicolon between two months.
    months: &'static str,
    /// As in "1er mars".
    ordinal_endings: &'static str,
    legal_forms: &'static str,
    /// What a plural or a case adds to a term, or what joins the parts of a compound.
    endings: &'static str,
    /// The terms that end compounds, as in "Vertragsnummer".
    compound_heads: &'static str,
    /// It says "number invoice" for an invoice's number.
    is_head_first: bool,
    is_day_first: bool,
}

/// What a language has unless it says otherwise.
const USUAL: Words = Words {
    terms: "",
    answers: "",
    links: "",
    dated: "",
    common: "",
    months: "",
    ordinal_endings: "",
    legal_forms: "",
    endings: "",
    compound_heads: "",
    is_head_first: false,
    is_day_first: true,
};

const ALL: [&Words; 10] = [
    &german::WORDS,
    &french::WORDS,
    &dutch::WORDS,
    &spanish::WORDS,
    &italian::WORDS,
    &portuguese::WORDS,
    &polish::WORDS,
    &swedish::WORDS,
    &chinese::WORDS,
    &japanese::WORDS,
];
