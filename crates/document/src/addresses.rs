//! The parts of a postal address.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::english::words::FLAT_LEADS;
use crate::{AddressPart, has_digit, pattern, range_of};

/// ZIP codes, British, Canadian and Dutch postcodes, and those of four to six digits.
static POSTCODE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = "[0-9]{5}-[0-9]{4}|[0-9]{4} [A-Z]{2}|[0-9]{4,6}\
        |[A-Z]{1,2}[0-9][0-9A-Z]? [0-9][A-Z][A-Z0-9]";
    pattern(&format!(r"(?-u:\b)(?:{forms})(?-u:\b)"))
});

pub fn postcodes(text: &str) -> impl Iterator<Item = Range<usize>> {
    POSTCODE.find_iter(text).map(|found| found.range())
}

impl AddressPart {
    /// Where this part stands in `address`, if it has one.
    pub fn find(self, address: &str) -> Option<Range<usize>> {
        let pieces: Vec<&str> = address.split([',', '\n', '·']).map(str::trim).collect();
        let is_flat = |piece: &&str| FLAT_LEADS.iter().any(|word| piece.starts_with(word));
        let street = pieces.iter().position(|piece| has_digit(piece) && !is_flat(piece))?;
        let mut rest = pieces[street + 1..].iter().copied().filter(|piece| !is_flat(piece));
        let found = match self {
            Self::Street => pieces[street],
            Self::Postcode => rest.find_map(|piece| Some(&piece[postcodes(piece).next()?]))?,
            Self::City => rest.find_map(town)?,
        };
        Some(range_of(address, found))
    }
}

/// What is left of a piece without its postcode and the abbreviation of its state.
fn town(piece: &str) -> Option<&str> {
    let code = postcodes(piece).next().unwrap_or(0..0);
    let name = if code.start == 0 { &piece[code.end..] } else { &piece[..code.start] }.trim();
    let is_state = |word: &str| word.len() <= 3 && word.bytes().all(|b| b.is_ascii_uppercase());
    let name = name.rsplit_once(' ').filter(|(_, last)| is_state(last)).map_or(name, |(it, _)| it);
    (!is_state(name)).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_split_as_its_country_writes_it() {
        for (address, expected) in [
            ("1200 Elm Street\nReno, NV 89501", ["1200 Elm Street", "Reno", "89501"]),
            ("Flat 2, 4 Mill Lane, Bath BA1 1AA", ["4 Mill Lane", "Bath", "BA1 1AA"]),
            ("Ringweg 3, 10115 Berlin", ["Ringweg 3", "Berlin", "10115"]),
            ("4 Mill Lane, Bath", ["4 Mill Lane", "Bath", ""]),
        ] {
            let parts = [AddressPart::Street, AddressPart::City, AddressPart::Postcode];
            assert_eq!(parts.map(|part| &address[part.find(address).unwrap_or(0..0)]), expected);
        }
    }
}
