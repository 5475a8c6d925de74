//! A text with its known words in English, which remembers what each of them stands for.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::glossary::{Found, Glossary, Sense, Sort};
use super::tokens::{stands_alone, tokens};
use crate::english::glosses::{HEADS, MODIFIERS, NUMBER, OF, TITLES};
use crate::english::is_listed;
use crate::english::words::LEGAL_FORMS;
use crate::spelling::pattern;

/// A shorter word in capitals is an abbreviation, and not shouted.
const LEAST_SHOUTED_LETTERS: usize = 5;

/// Words of the source, and the English that stands for them.
struct Swap {
    source: Range<usize>,
    glossed: Range<usize>,
}

pub struct Glossed {
    pub text: String,
    swaps: Vec<Swap>,
}

struct Piece {
    range: Range<usize>,
    sort: Sort,
    english: String,
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

/// One phrase among those of its text.
struct Place<'a> {
    text: &'a str,
    found: &'a Found,
    previous: Option<&'a Found>,
    later: &'a [Found],
    /// Where the last term ends.
    term_end: Option<usize>,
}

impl Place<'_> {
    fn before(&self) -> &str {
        &self.text[..self.found.range.start]
    }

    /// Without the point or the space that follows at once.
    fn after(&self) -> &str {
        let rest = &self.text[self.found.range.end..];
        let rest = rest.strip_prefix(['.', '\'', '’']).unwrap_or(rest);
        rest.strip_prefix([' ', '-']).unwrap_or(rest)
    }

    /// The phrase that starts `rest`, which is a tail of the text.
    fn phrase_at(&self, rest: &str) -> Option<&Found> {
        self.later.iter().take(2).find(|it| it.range.start == self.text.len() - rest.len())
    }

    fn is_next(&self, sort: Sort) -> bool {
        self.phrase_at(self.after()).is_some_and(|next| next.sense(sort).is_some())
    }

    fn follows_a_day(&self) -> bool {
        let is_small = |it: &&Found| {
            it.sense(Sort::Link).or(it.sense(Sort::OrdinalEnding)).is_some()
                && it.range.end + 1 == self.found.range.start
        };
        let end =
            self.previous.filter(is_small).map_or(self.found.range.start, |it| it.range.start);
        self.text[..end].trim_end_matches([' ', '.', '-', '/', 'º', '°']).ends_with(is_digit)
    }

    fn precedes_a_year(&self) -> bool {
        self.after().bytes().take(4).filter(u8::is_ascii_digit).count() == 4
    }

    fn precedes_a_date(&self) -> bool {
        let rest = self.after().trim_start_matches([' ', ':']);
        let past_day = rest.trim_start_matches(is_digit);
        let past_mark = past_day.trim_start_matches(['.', '/', '-']);
        let past_month = past_mark.trim_start_matches(is_digit);
        let is_named =
            |it: &Found| it.sense(Sort::Month).or(it.sense(Sort::OrdinalEnding)).is_some();
        past_day.len() < rest.len()
            && ((past_month.len() < past_mark.len() && past_month.starts_with(['.', '/', '-']))
                || self.phrase_at(past_mark.trim_start_matches(' ')).is_some_and(is_named))
    }

    /// As "Lieferant" is in "Lieferant GmbH".
    fn is_in_a_name(&self) -> bool {
        static LEGAL_FORM: LazyLock<Regex> =
            LazyLock::new(|| pattern(&format!(r"^(?:{LEGAL_FORMS})(?:\P{{Alphabetic}}|$)")));
        self.is_next(Sort::LegalForm) || LEGAL_FORM.is_match(self.after())
    }

    fn allows(&self, sort: Sort) -> bool {
        let written = &self.text[self.found.range.clone()];
        let is_in_code = !written.starts_with(stands_alone)
            && !written.ends_with('°')
            && (self.before().ends_with(is_digit)
                || self.text[self.found.range.end..].starts_with(is_digit));
        let ends_word = |c: char| c.is_alphanumeric() || ".,".contains(c);
        match sort {
            Sort::OrdinalEnding => {
                self.before().trim_end_matches('.').ends_with(is_digit)
                    && (self.is_next(Sort::Month) || self.is_next(Sort::Link))
            }
            Sort::Month => self.follows_a_day() || self.precedes_a_year(),
            _ if is_in_code => false,
            Sort::LegalForm => {
                written.contains(char::is_uppercase)
                    && self.before().strip_suffix(' ').is_some_and(|it| it.ends_with(ends_word))
            }
            Sort::Dated => self.precedes_a_date(),
            Sort::Answer => !self.after().starts_with(char::is_alphabetic),
            Sort::Term => !self.is_in_a_name(),
            Sort::Link => {
                let follows_a_term =
                    self.term_end.is_some_and(|end| end + 1 == self.before().len());
                [Sort::Term, Sort::Month].into_iter().any(|sort| self.is_next(sort))
                    || self.after().starts_with(|c: char| is_digit(c) || "€$£".contains(c))
                    || (follows_a_term && written.starts_with(char::is_lowercase))
            }
            Sort::Common => false,
        }
    }

    fn piece(&self) -> Option<Piece> {
        use Sort::*;
        let senses = [OrdinalEnding, Month, LegalForm, Dated, Answer, Term, Link].into_iter();
        let Sense { sort, english, is_abbreviation } =
            senses.filter_map(|sort| self.found.sense(sort)).find(|it| self.allows(it.sort))?;
        let Range { start, end } = self.found.range;
        let has_mark = self.text[end..].starts_with(['\'', '’'])
            || (is_abbreviation && self.text[end..].starts_with('.'));
        let mark_bytes = self.text[end..].chars().next().filter(|_| has_mark).map(char::len_utf8);
        let english = match &self.found.modifier {
            Some(modifier) => format!("{modifier} {english}"),
            None => english.to_owned(),
        };
        Some(Piece { range: start..end + mark_bytes.unwrap_or(0), sort, english })
    }
}

/// Makes "number of the invoice" into "invoice number", and returns how many pieces that takes.
fn turned(pieces: &[Piece], text: &str, is_head_first: bool) -> Option<(Piece, usize)> {
    let head = pieces.first().filter(|head| is_listed(HEADS, &head.english))?;
    let link_count = pieces[1..].iter().take_while(|it| is_listed(OF, &it.english)).count();
    let run = pieces.get(..link_count + 2).filter(|_| link_count > 0 || is_head_first)?;
    let modifier = run.last().filter(|last| is_listed(MODIFIERS, &last.english))?;
    let is_close =
        |pair: &[Piece]| matches!(&text[pair[0].range.end..pair[1].range.start], "" | " ");
    let english = format!("{} {}", modifier.english, head.english);
    let piece = Piece { range: head.range.start..modifier.range.end, sort: Sort::Term, english };
    run.windows(2).all(is_close).then_some((piece, run.len()))
}

impl Piece {
    /// A bare "number" that stands apart after a document's title is that document's. A code in
    /// brackets between them is something else, so the title is not left to name it.
    fn add_to(mut self, pieces: &mut Vec<Self>, text: &str) {
        let is_title = |it: &&Self| self.english == NUMBER && is_listed(TITLES, &it.english);
        if let Some(title) = pieces.last().filter(is_title) {
            let between = &text[title.range.end..self.range.start];
            let is_apart = between.contains(['\n', '\t', '|']) || between.contains("  ");
            let is_bracketed = between.trim_start().starts_with('(');
            let is_alone = is_bracketed || !between.contains(is_digit);
            if is_apart && is_alone && !between.contains(char::is_alphabetic) {
                self.english = format!("{} {NUMBER}", title.english);
                pieces.truncate(pieces.len() - usize::from(is_bracketed));
            }
        }
        pieces.push(self);
    }

    fn cased_like(&self, written: &str) -> String {
        let capitals = written.chars().filter(|c| c.is_uppercase()).count();
        let is_shouted = capitals >= LEAST_SHOUTED_LETTERS && !written.contains(char::is_lowercase);
        let mut english = self.english.clone();
        if is_shouted {
            english.make_ascii_uppercase();
        } else if self.sort == Sort::Month || written.starts_with(char::is_uppercase) {
            english.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        }
        english
    }
}

impl Glossed {
    pub(super) fn new(glossary: &Glossary, source: &str) -> Self {
        let all = glossary.find(source, &tokens(source));
        let mut pieces: Vec<Piece> = Vec::new();
        for (index, found) in all.iter().enumerate() {
            let term_end = pieces.last().filter(|it| it.sort == Sort::Term).map(|it| it.range.end);
            let (previous, later) = (all[..index].last(), &all[index + 1..]);
            if let Some(piece) = (Place { text: source, found, previous, later, term_end }).piece()
            {
                piece.add_to(&mut pieces, source);
            }
        }
        let mut glossed = Self { text: String::with_capacity(source.len()), swaps: Vec::new() };
        let mut rest = &pieces[..];
        while let Some(first) = rest.first() {
            let whole = turned(rest, source, glossary.words.is_head_first);
            let (piece, count) = whole.as_ref().map_or((first, 1), |(it, count)| (it, *count));
            glossed.put(source, piece);
            rest = &rest[count..];
        }
        glossed.text.push_str(&source[glossed.copied_bytes()..]);
        glossed
    }

    fn copied_bytes(&self) -> usize {
        self.swaps.last().map_or(0, |swap| swap.source.end)
    }

    /// English needs spaces where the source may have none, as in "Nr.12".
    fn put(&mut self, source: &str, piece: &Piece) {
        self.text.push_str(&source[self.copied_bytes()..piece.range.start]);
        let start = self.text.len();
        let is_apart = piece.sort != Sort::OrdinalEnding && piece.english != ":";
        if is_apart && self.text.ends_with(char::is_alphanumeric) {
            self.text.push(' ');
        }
        self.text.push_str(&piece.cased_like(&source[piece.range.clone()]));
        if source[piece.range.end..].starts_with(|c: char| c.is_alphanumeric() || "¥￥".contains(c))
        {
            self.text.push(' ');
        }
        self.swaps.push(Swap { source: piece.range.clone(), glossed: start..self.text.len() });
    }

    /// What stands for the bytes `range` of the source.
    pub fn of_source(&self, range: Range<usize>) -> &str {
        let place = |at: usize, is_end: bool| {
            let started = &self.swaps[..self.swaps.partition_point(|swap| swap.source.start < at)];
            match started.last() {
                None => at,
                Some(swap) if at >= swap.source.end => swap.glossed.end + at - swap.source.end,
                Some(swap) if is_end => swap.glossed.end,
                Some(swap) => swap.glossed.start,
            }
        };
        &self.text[place(range.start, false)..place(range.end, true)]
    }

    /// The bytes of the source that the character at `at` stands for.
    pub fn origin(&self, at: usize) -> Range<usize> {
        let length = self.text.ceil_char_boundary(at + 1) - at;
        let started = &self.swaps[..self.swaps.partition_point(|swap| swap.glossed.start <= at)];
        let start = match started.last() {
            None => at,
            Some(swap) if at < swap.glossed.end => return swap.source.clone(),
            Some(swap) => swap.source.end + at - swap.glossed.end,
        };
        start..start + length
    }
}
