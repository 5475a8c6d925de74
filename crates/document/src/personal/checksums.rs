//! Whether a number could have been issued. Each check takes the value as it was written.

pub fn digits(value: &str) -> Vec<u32> {
    value.chars().filter_map(|c| c.to_digit(10)).collect()
}

fn compact(value: &str) -> Vec<u8> {
    value.bytes().filter(u8::is_ascii_alphanumeric).map(|b| b.to_ascii_uppercase()).collect()
}

fn number(digits: &[u32]) -> u64 {
    digits.iter().fold(0, |number, digit| number * 10 + u64::from(*digit))
}

fn weighted(digits: &[u32], weights: impl IntoIterator<Item = u32>) -> u32 {
    digits.iter().zip(weights).map(|(digit, weight)| digit * weight).sum()
}

/// Whether there is a digit for each weight, and their weighted sum divides by `modulus`.
fn balances(value: &str, weights: &[u32], modulus: u32) -> bool {
    let digits = digits(value);
    digits.len() == weights.len()
        && digits.iter().any(|digit| *digit != 0)
        && weighted(&digits, weights.iter().copied()).is_multiple_of(modulus)
}

fn luhn(digits: &[u32]) -> bool {
    let term = |(at, digit): (usize, &u32)| match at % 2 {
        0 => *digit,
        _ => digit * 2 % 10 + digit / 5,
    };
    digits.iter().rev().enumerate().map(term).sum::<u32>().is_multiple_of(10)
}

pub fn card(value: &str) -> bool {
    let digits = digits(value);
    let has_brand = match (digits.get(..4).map_or(0, number), digits.len()) {
        (4000..=4999, 13 | 16 | 19) => true,
        // Mastercard and Mir, American Express, Diners Club, JCB.
        (5100..=5599 | 2200..=2720, 16) | (3400..=3499 | 3700..=3799, 15) => true,
        (3000..=3059 | 3600..=3699 | 3800..=3999, 14 | 16) | (3528..=3589, 16 | 19) => true,
        // Maestro, Discover, UnionPay and RuPay.
        (5018 | 5020 | 5038 | 5893 | 6304 | 6759..=6763, 13..=19) => true,
        (5000..=5099 | 5600..=6999 | 8100..=8299, 16 | 19) => true,
        _ => false,
    };
    has_brand && luhn(&digits)
}

/// The countries that have IBANs, by their length.
const IBAN_LENGTHS: [(usize, &str); 18] = [
    (15, "NO"),
    (16, "BE"),
    (18, "DK FI FO GL NL SD FK"),
    (19, "MK SI"),
    (20, "AT BA EE KZ LT LU XK MN"),
    (21, "CH HR LI LV"),
    (22, "BG BH CR DE GB GE IE ME RS VA"),
    (23, "AE GI IL IQ TL OM SO"),
    (24, "AD CZ ES MD PK RO SA SE SK TN VG"),
    (25, "PT ST LY"),
    (26, "IS TR"),
    (27, "FR GR IT MC MR SM BI DJ"),
    (28, "AL AZ BY CY DO GT HU LB PL SV NI HN"),
    (29, "BR EG PS QA UA"),
    (30, "JO KW MU YE"),
    (31, "MT SC"),
    (32, "LC"),
    (33, "RU"),
];

pub fn has_iban_length(value: &str) -> bool {
    let value = compact(value);
    let has_it = |countries: &str| countries.split(' ').any(|it| value.starts_with(it.as_bytes()));
    IBAN_LENGTHS.iter().any(|(length, countries)| *length == value.len() && has_it(countries))
}

pub fn iban(value: &str) -> bool {
    let signs = compact(value);
    let turned = signs.iter().cycle().skip(4).take(signs.len());
    let values = turned.filter_map(|sign| char::from(*sign).to_digit(36));
    has_iban_length(value)
        && values.fold(0, |rest, it| (rest * if it < 10 { 10 } else { 100 } + it) % 97) == 1
}

pub fn routing(value: &str) -> bool {
    balances(value, &[3, 7, 1, 3, 7, 1, 3, 7, 1], 10)
}

fn ssn_parts(value: &str) -> Option<[u64; 3]> {
    let digits = digits(value);
    (digits.len() == 9).then(|| [&digits[..3], &digits[3..5], &digits[5..]].map(number))
}

pub fn ssn(value: &str) -> bool {
    matches!(ssn_parts(value), Some([1..=665 | 667..=899, 1..=99, 1..=9999]))
}

pub fn itin(value: &str) -> bool {
    matches!(ssn_parts(value), Some([900..=999, 50..=65 | 70..=88 | 90..=92 | 94..=99, _]))
}

pub fn nino(value: &str) -> bool {
    let signs = compact(value);
    let [first, second, ..] = signs[..] else { return false };
    !b"DFIQUV".contains(&first)
        && !b"DFIOQUV".contains(&second)
        && ![b"BG", b"GB", b"KN", b"NK", b"NT", b"TN", b"ZZ"].contains(&&[first, second])
}

pub fn nhs(value: &str) -> bool {
    balances(value, &[10, 9, 8, 7, 6, 5, 4, 3, 2, 1], 11)
}

pub fn canadian_sin(value: &str) -> bool {
    let digits = digits(value);
    digits.len() == 9 && luhn(&digits)
}

/// Verhoeff's check: a product in the symmetries of a pentagon.
pub fn aadhaar(value: &str) -> bool {
    const STEP: [u32; 10] = [1, 5, 7, 6, 2, 8, 3, 0, 9, 4];
    let times = |left: u32, right: u32| {
        let turn = if left < 5 { left + right } else { left + 10 - right } % 5;
        turn + if (left < 5) == (right < 5) { 0 } else { 5 }
    };
    let moved = |(at, digit): (usize, &u32)| (0..at % 8).fold(*digit, |it, _| STEP[it as usize]);
    let digits = digits(value);
    digits.len() == 12
        && digits[0] > 1
        && digits.iter().rev().enumerate().map(moved).fold(0, times) == 0
}

/// Brazil's two check digits, with weights that rise from the right up to `most_weight`.
fn brazilian(value: &str, count: usize, most_weight: u32) -> bool {
    let digits = digits(value);
    let holds = |at: usize| {
        let body: Vec<u32> = digits[..at].iter().rev().copied().collect();
        weighted(&body, (2..=most_weight).cycle()) * 10 % 11 % 10 == digits[at]
    };
    digits.len() == count && holds(count - 2) && holds(count - 1)
}

pub fn cpf(value: &str) -> bool {
    brazilian(value, 11, 11)
}

pub fn cnpj(value: &str) -> bool {
    brazilian(value, 14, 9)
}

pub fn dni(value: &str) -> bool {
    let signs = compact(value);
    let lead = b"XYZ".iter().position(|lead| signs.first() == Some(lead)).unwrap_or(0) as u64;
    let rest = (lead * 10_000_000 + number(&digits(value))) % 23;
    signs.last() == Some(&b"TRWAGMYFPDXBNJZSQVHLCKE"[rest as usize])
}

pub fn australian_tfn(value: &str) -> bool {
    balances(value, &[1, 4, 3, 7, 5, 8, 6, 9, 10], 11)
}

pub fn dutch_bsn(value: &str) -> bool {
    balances(value, &[9, 8, 7, 6, 5, 4, 3, 2, 10], 11)
}

pub fn pesel(value: &str) -> bool {
    balances(value, &[1, 3, 7, 9, 1, 3, 7, 9, 1, 3, 1], 10)
}

pub fn personnummer(value: &str) -> bool {
    let digits = digits(value);
    digits.last_chunk::<10>().is_some_and(|it| (1..=12).contains(&number(&it[2..4])) && luhn(it))
}

pub fn codice_fiscale(value: &str) -> bool {
    const AT_ODD_PLACES: [u8; 26] = [
        1, 0, 5, 7, 9, 13, 15, 17, 19, 21, 2, 4, 18, 20, 11, 3, 6, 8, 12, 14, 16, 10, 22, 25, 24,
        23,
    ];
    let signs = compact(value);
    let term = |(at, sign): (usize, &u8)| {
        let index = sign - if sign.is_ascii_digit() { b'0' } else { b'A' };
        u32::from(if at % 2 == 0 { AT_ODD_PLACES[usize::from(index)] } else { index })
    };
    let sum: u32 = signs.iter().take(15).enumerate().map(term).sum();
    signs.get(15) == Some(&(b'A' + (sum % 26) as u8))
}

pub fn french_nir(value: &str) -> bool {
    let digits = digits(value);
    digits.len() == 15 && 97 - number(&digits[..13]) % 97 == number(&digits[13..])
}

/// ISO 7064, MOD 11,10.
pub fn german_tax_id(value: &str) -> bool {
    let digits = digits(value);
    let step = |product: u32, digit: &u32| ((digit + product + 9) % 10 + 1) * 2 % 11;
    digits.len() == 11 && (digits[..10].iter().fold(10, step) + digits[10]) % 10 == 1
}

pub fn nric(value: &str) -> bool {
    let signs = compact(value);
    let (offset, letters) = match signs.first() {
        Some(b'S') => (0, b"JZIHGFEDCBA"),
        Some(b'T') => (4, b"JZIHGFEDCBA"),
        Some(b'F') => (0, b"XWUTRQPNMLK"),
        Some(b'G') => (4, b"XWUTRQPNMLK"),
        _ => (3, b"XWUTRQPNJLK"),
    };
    let sum = offset + weighted(&digits(value), [2, 7, 6, 5, 4, 3, 2]);
    signs.last() == Some(&letters[sum as usize % 11])
}

/// ISO 7064, MOD 11-2.
pub fn chinese_id(value: &str) -> bool {
    value.chars().fold(0, |rest, sign| (rest * 2 + sign.to_digit(10).unwrap_or(10)) % 11) == 1
}
