//! Currencies, by their signs, codes and names.

use crate::cursor::{Cursor, is_letter, scan};
use crate::english::amounts::{CURRENCY_NAMES, DOLLARS, RUPEES};
use crate::is_among;

/// With the ISO codes that each may mean. Their case matters.
const SIGNS: [(&str, &str); 50] = [
    ("$", DOLLARS),
    ("＄", DOLLARS),
    ("€", "EUR"),
    ("£", "GBP"),
    ("¥", "JPY CNY"),
    ("￥", "JPY CNY"),
    ("円", "JPY"),
    ("元", "CNY TWD"),
    ("₹", "INR"),
    ("₨", RUPEES),
    ("₩", "KRW"),
    ("₽", "RUB"),
    ("₺", "TRY"),
    ("₪", "ILS"),
    ("₫", "VND"),
    ("₦", "NGN"),
    ("₱", "PHP"),
    ("₴", "UAH"),
    ("฿", "THB"),
    ("৳", "BDT"),
    ("US$", "USD"),
    ("US $", "USD"),
    ("U$", "USD"),
    ("CA$", "CAD"),
    ("C$", "CAD"),
    ("AU$", "AUD"),
    ("A$", "AUD"),
    ("NZ$", "NZD"),
    ("SG$", "SGD"),
    ("S$", "SGD"),
    ("HK$", "HKD"),
    ("NT$", "TWD"),
    ("MX$", "MXN"),
    ("R$", "BRL"),
    ("RMB", "CNY"),
    ("RM", "MYR"),
    ("Rs", RUPEES),
    ("RS", RUPEES),
    ("Rp", "IDR"),
    ("kr", "SEK NOK DKK ISK"),
    ("Kr", "SEK NOK DKK ISK"),
    ("zł", "PLN"),
    ("Kč", "CZK"),
    ("Ft", "HUF"),
    ("SFr", "CHF"),
    ("Fr.", "CHF"),
    ("KSh", "KES"),
    ("Ksh", "KES"),
    ("Dhs", "AED"),
    ("lei", "RON"),
];
const CODES: [&str; 49] = [
    "USD", "EUR", "GBP", "CHF", "CAD", "AUD", "NZD", "JPY", "CNY", "INR", "SEK", "NOK", "DKK",
    "ISK", "PLN", "CZK", "HUF", "BGN", "UAH", "BRL", "MXN", "ARS", "CLP", "ZAR", "NGN", "KES",
    "GHS", "EGP", "SGD", "HKD", "TWD", "KRW", "MYR", "THB", "IDR", "VND", "PKR", "LKR", "NPR",
    "BDT", "AED", "SAR", "QAR", "KWD", "OMR", "ILS", "BTC", "XOF", "XAF",
];
/// These are also words, so they count only beside a number that looks like money.
const WORDLIKE_CODES: [&str; 7] = ["TRY", "PHP", "COP", "RUB", "RON", "BHD", "Ft"];
/// People write these in any case.
const COMMON_CODES: [&str; 8] = ["USD", "EUR", "GBP", "CHF", "AUD", "INR", "JPY", "SGD"];

/// The ISO codes that a spelling may mean, with spaces between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Currency(pub(super) &'static str);

impl Currency {
    /// Whether the two can be the same, as `$` and `USD` can.
    pub fn agrees_with(self, other: Self) -> bool {
        self.0.split(' ').any(|code| other.0.contains(code))
    }

    /// Whether it leaves fewer currencies open than `other`.
    pub fn is_narrower_than(self, other: Self) -> bool {
        self.agrees_with(other) && self.0.len() < other.0.len()
    }

    /// Whether its countries group thousands with a point.
    pub(super) fn groups_with_point(self) -> bool {
        self.0.split(' ').all(|code| "BRL IDR VND CLP COP ARS TRY SEK NOK DKK ISK".contains(code))
    }
}

#[derive(Clone, Copy)]
pub struct Written {
    pub currency: Currency,
    pub is_symbol: bool,
    pub is_wordlike: bool,
}

pub fn sign_or_code(cursor: &mut Cursor) -> Option<Written> {
    let (rest, start) = (cursor.rest(), cursor.at);
    let first = *rest.as_bytes().first()?;
    let sign = SIGNS.iter().find(|(sign, _)| {
        sign.as_bytes()[0] == first
            && rest
                .strip_prefix(sign)
                .is_some_and(|after| !(sign.ends_with(is_letter) && after.starts_with(is_letter)))
    });
    let codes = match sign {
        Some((sign, codes)) => cursor.take(sign).map(|()| *codes)?,
        None => cursor.attempt(|cursor| {
            let word = cursor.word(3).filter(|word| word.len() == 3)?;
            let common = COMMON_CODES.iter().find(|code| code.eq_ignore_ascii_case(word));
            common.or(CODES.iter().chain(&WORDLIKE_CODES).find(|code| **code == word)).copied()
        })?,
    };
    let spelling = &cursor.text[start..cursor.at];
    Some(Written {
        currency: Currency(codes),
        is_symbol: !spelling.trim_end_matches('.').ends_with(is_letter),
        is_wordlike: is_among(spelling, &WORDLIKE_CODES),
    })
}

pub fn name(cursor: &mut Cursor) -> Option<Currency> {
    cursor.meaning(&CURRENCY_NAMES).map(Currency)
}

/// The currencies whose signs or codes stand anywhere in `text`.
pub fn currencies(text: &str) -> Vec<Currency> {
    let found = scan(text, 0..text.len(), sign_or_code).into_iter().map(|(_, written)| written);
    found.filter(|written| !written.is_wordlike).map(|written| written.currency).collect()
}
