use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Kind;
use crate::english::amounts::{NUMBER_WORDS, TENS_WORDS};
use crate::numbers::*;
use crate::patterns::{phrases, values};

/// Each numeric value of `text`, as it is written and as it is read.
fn found(text: &str) -> Vec<(&str, Option<f64>)> {
    let decimal_comma = uses_decimal_comma(text);
    let amounts = values(text).into_iter().filter(|(kind, _)| kind.is_numeric());
    amounts.map(|(_, range)| (&text[range.clone()], read_at(text, range, decimal_comma))).collect()
}

fn numbers(text: &str) -> Vec<Option<f64>> {
    found(text).into_iter().map(|(_, number)| number).collect()
}

/// Reports every spelling that fails, and not only the first.
fn assert_found_whole(spellings: &[(&str, f64)]) {
    let wrong = |&(written, number): &(&str, f64)| {
        let texts = [format!("Sum: {written}\nThanks"), format!("We agreed it was {written}.")];
        let text = texts.iter().find(|text| found(text) != [(written, Some(number))])?;
        Some(format!("{text:?} gave {:?}", found(text)))
    };
    let wrong: Vec<String> = spellings.iter().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn assert_numbers(texts: &[(&str, &[Option<f64>])]) {
    let wrong = texts.iter().filter(|(text, expected)| numbers(text) != *expected);
    let wrong: Vec<String> = wrong.map(|(text, _)| format!("{text}: {:?}", found(text))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_worlds_spellings_read_correctly() {
    for written in [
        "1,150.00",
        "1.150,00",
        "1 150,00",
        "CHF 1'150.00",
        "£1,150",
        "1150",
        "1.15k",
        "Rs. 1,150",
        "Rs.1,150/-",
        "1.150,-",
        "1.150 €",
        "€1.150",
        "Rp 1.150",
        "١١٥٠",
        "१,१५०",
        "１，１５０",
        "US$1,150",
        "$1,150 USD",
        "USD $1,150",
        "1150 eur",
        "1,150.00 DR",
        "1.15E3",
        "+1,150.00",
        "1.15 × 10³",
        "eleven hundred fifty",
        "one thousand, one hundred and fifty dollars",
    ] {
        assert_found_whole(&[(written, 1_150.0)]);
    }
    assert_eq!([false, true].map(|comma| read("1.150", comma)), [Some(1.15), Some(1_150.0)]);
    assert_eq!([read("1.2.3", false), read("none", false), read("3 or 4", false)], [None; 3]);
    assert_eq!([read("(12.50)", false), read("about 7 pcs", false)], [Some(-12.5), Some(7.0)]);
}

#[test]
fn small_parts_and_multipliers_are_read() {
    assert_found_whole(&[
        ("$.40", 0.4),
        ("-.25", -0.25),
        ("0,125", 0.125),
        ("35¢", 0.35),
        ("60p", 0.6),
        ("99 cents", 0.99),
        ("12€50", 12.5),
        ("3/4", 0.75),
        ("2 1/2", 2.5),
        ("1¾ hours", 1.75),
        ("$92K", 92e3),
        ("$7 Million", 7e6),
        ("1.2bn", 1.2e9),
        ("£3.5m", 3.5e6),
        ("$2.4B", 2.4e9),
        ("EUR 4 mn", 4e6),
        ("40 k€", 4e4),
        ("8m dollars", 8e6),
        ("1,2 Mio. €", 1.2e6),
        ("₹2.5 Cr", 2.5e7),
        ("Rs 12L", 1.2e6),
        ("3 lakh 20 thousand", 3.2e5),
        ("1,50,000", 1.5e5),
        ("1.5 lakh crore", 1.5e12),
        ("3万5000円", 35e3),
        ("1.20E+12", 1.2e12),
        ("4e-3", 0.004),
        ("-1,00E-05", -0.000_01),
        ("1 000 000 000", 1e9),
        ("100.000.000", 1e8),
        ("two dozen", 24.0),
        ("half a million", 5e5),
        ("two and a half million", 2.5e6),
        ("one point two five", 1.25),
        ("two million five hundred and six thousand", 2_506_000.0),
        ("twenty-four months", 24.0),
        ("twenty-four (24) months", 24.0),
        ("six dollars and five cents", 6.05),
        ("Forty-Two and 10/100 Dollars", 42.1),
        ("a hundred euros", 100.0),
        ("five percent", 5.0),
    ]);
}

#[test]
fn a_sign_is_read_wherever_it_stands() {
    for written in [
        "-42.10", "−42.10", "–42.10", "-$42.10", "$-42.10", "$ -42.10", "42.10-", "$42.10-",
        "42,10- EUR", "42,10 €-", "42.10 CR", "£42.10CR", "$(42.10)", "minus 42.10", "-42.1%",
    ] {
        assert_found_whole(&[(written, -42.1)]);
    }
    assert_numbers(&[
        ("Discount: - $5.00", &[Some(-5.0)]),
        ("- $5.00 a head\nLunch - $9.00", &[Some(5.0), Some(9.0)]),
        ("Refund: 80.00 -\nWages 95.00 -", &[Some(-80.0), Some(95.0)]),
        ("Fee:- 500", &[Some(500.0)]),
        ("a 2- or 3-day stay", &[Some(2.0), Some(3.0)]),
    ]);
}

#[test]
fn parentheses_are_a_sign_only_around_an_amount() {
    assert_numbers(&[
        ("Credit (12.50)", &[Some(-12.5)]),
        ("Net loss | (1,200) | (75) | ($40)", &[Some(-1_200.0), Some(-75.0), Some(-40.0)]),
        ("within (30) days", &[Some(30.0)]),
        ("Levy (4.75%)", &[Some(4.75)]),
        ("Flour (2.50 kg)", &[Some(2.5)]),
        ("the deposit ($500.00) is due", &[Some(500.0)]),
        ("twelve dollars ($12.00)", &[Some(12.0), Some(12.0)]),
        ("Price: €10.00 ($11.00)", &[Some(10.0), Some(11.0)]),
    ]);
}

#[test]
fn a_letter_multiplies_only_where_it_can() {
    assert_numbers(&[
        ("a gap of 5 m", &[Some(5.0)]),
        ("Salary: 50 K\nMelts at 300 K", &[Some(5e4), Some(300.0)]),
        ("Length: 5m", &[Some(5.0)]),
        ("Revenue: 5m", &[Some(5e6)]),
        ("Milk $4.99 B\nSoap $250.00T", &[Some(4.99), Some(250.0)]),
        ("a $20 T-shirt", &[Some(20.0)]),
        ("$5.00 Grand Total", &[Some(5.0)]),
        ("Bulb 2700K", &[Some(2_700.0)]),
        ("Balance: ₹2,500.00 Cr", &[Some(-2_500.0)]),
    ]);
}

#[test]
fn what_is_partly_understood_has_no_value() {
    for text in [
        "a 4K display", "Figure: 5m", "5 ft 11 in", "5'11\"", "2 hours 30 minutes", "1h 30m",
        "$4l8.60", "$1,2OO", "Total: $418. 60", "1,23,4", "2^10", "nineteen eighty-four",
        "the twenty-first", "12345678901234567", "1e999", "RM.50", "3 mil",
    ] {
        assert_numbers(&[(text, &[None])]);
    }
}

#[test]
fn neighbours_stay_apart() {
    assert_numbers(&[
        ("Pens 2 $5.00 $10.00", &[Some(2.0), Some(5.0), Some(10.0)]),
        ("Desk 2 250.00 500.00", &[Some(2.0), Some(250.0), Some(500.0)]),
        ("12:41 250.00", &[Some(250.0)]),
        ("between one hundred and two hundred", &[Some(100.0), Some(200.0)]),
        ("Page 1/2, rated 4/5, part 12E45, SKU AB-12V, EW-100-1L, reg. 725-V", &[]),
        ("at 151.209296, call (415) 555.0134", &[Some(151.209_296)]),
        ("No.75", &[Some(75.0)]),
    ]);
    let spans = |text| found(text).into_iter().map(|(span, _)| span).collect::<Vec<_>>();
    assert_eq!(spans("2 EUR 5.00 EUR 10.00"), ["2", "EUR 5.00", "EUR 10.00"]);
    assert_eq!(spans("2 5,00 € 10,00 € 19 %"), ["2", "5,00 €", "10,00 €", "19 %"]);
    assert_eq!(spans("A-7 250.00"), ["250.00"]);
}

#[test]
fn a_range_shares_its_multiplier_and_has_no_one_number() {
    assert_numbers(&[
        ("$50-70K", &[Some(5e4), Some(7e4)]),
        ("between 2 and 3 million", &[Some(2e6), Some(3e6)]),
        ("$500 to $1K", &[Some(500.0), Some(1e3)]),
    ]);
    let text = "Pay: $50-70K, Room 2 - $80";
    assert_eq!(phrases(text).collect::<Vec<_>>(), [(Kind::Money, 5..12)]);
    assert_eq!(read_at(text, 5..12, false), None);
    assert_eq!(
        [5..8, 9..12, 23..26].map(|at| end_of_range(text, at)),
        [Some(End::Low), Some(End::High), None]
    );
}

#[test]
fn one_quantity_has_one_measure_in_any_units() {
    let measure = |text: &str| amount_at(text, 0..text.len(), false).unwrap().measure.unwrap();
    for minutes in 1..60 {
        let whole = format!("{} minutes", 60 + minutes);
        assert_eq!(measure(&format!("1 hour {minutes} minutes")), measure(&whole));
    }
    assert_eq!(measure("5 ft 7 in"), measure("67 inches"));
}

#[test]
fn a_piece_of_a_number_is_read_whole() {
    assert_eq!(read_at("only $.75 now", 7..9, false), Some(0.75));
    assert_eq!(read_at("$4 million", 0..2, false), Some(4e6));
}

#[test]
fn the_document_settles_a_lone_mark() {
    assert_eq!(numbers("Net 12,50\nGross 1.150")[1], Some(1_150.0));
    assert_eq!(numbers("Flour 1,5 kg\nSugar 1,250 kg")[1], Some(1.25));
    assert_eq!(numbers("Rooms 1,2\nRent 1,500")[1], Some(1_500.0));
    assert_eq!(numbers("Net 12.50\nRate 1.150")[1], Some(1.15));
}

fn grouped(whole: u64, mark: &str, is_indian: bool) -> String {
    let digits = whole.to_string();
    let marked = digits.chars().enumerate().map(|(index, digit)| {
        let left = digits.len() - index;
        let starts_group =
            if is_indian { left >= 3 && left % 2 == 1 } else { left.is_multiple_of(3) };
        format!("{}{digit}", if index > 0 && starts_group { mark } else { "" })
    });
    marked.collect()
}

fn in_words(number: usize) -> String {
    let scales = [(1_000_000, "million"), (1_000, "thousand"), (100, "hundred")];
    let (head, rest, joint) = match scales.iter().find(|(size, _)| number >= *size) {
        Some((size, name)) => {
            let joint = if number % size < 100 { " and " } else { " " };
            (format!("{} {name}", in_words(number / size)), number % size, joint)
        }
        None if number <= 20 => return NUMBER_WORDS[number].into(),
        None if number < 30 => (NUMBER_WORDS[20].into(), number - 20, "-"),
        None => (TENS_WORDS[number / 10 - 3].into(), number % 10, "-"),
    };
    if rest == 0 { head } else { format!("{head}{joint}{}", in_words(rest)) }
}

fn one_of<T: Clone + std::fmt::Debug + 'static>(items: &'static [T]) -> impl Strategy<Value = T> {
    prop::sample::select(items)
}

fn sentence() -> impl Strategy<Value = &'static str> {
    one_of(&[
        "_", "Total: _\nPaid", "They paid _ for it.", "It came to _.", "Desk | _ | blue", "_, net",
    ])
}

/// Whole numbers of every length.
fn whole() -> impl Strategy<Value = u64> {
    (1..12_u32).prop_flat_map(|digits| 0..10_u64.pow(digits))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        cases: 1_000,
        ..Default::default()
    })]

    #[test]
    fn money_is_read_back(
        whole in whole(),
        cents in 0..100_u32,
        (group, point, is_indian) in one_of(&[
            (",", ".", false), (".", ",", false), (" ", ",", false), ("\u{202f}", ",", false),
            ("'", ".", false), ("’", ".", false), ("", ".", false), ("", ",", false),
            (",", ".", true),
        ]),
        currency in one_of(&["_", "$_", "€ _", "_ €", "_ EUR", "CHF _", "Rs. _", "R$ _", "_ kr"]),
        sign in one_of(&["_", "-_", "−_", "_-", "_ CR"]),
        zero in one_of(&['0', '0', '\u{660}', '\u{966}', '\u{ff10}']),
        sentence in sentence(),
    ) {
        let in_script = |c: char| c.to_digit(10).and_then(|n| char::from_u32(zero as u32 + n));
        let digits = format!("{}{point}{cents:02}", grouped(whole, group, is_indian));
        let digits: String = digits.chars().map(|c| in_script(c).unwrap_or(c)).collect();
        let written = sign.replace('_', &currency.replace('_', &digits));
        let size: f64 = format!("{whole}.{cents:02}").parse().unwrap();
        let number = if sign == "_" { size } else { -size };
        let text = sentence.replace('_', &written);
        prop_assert_eq!(found(&text), [(written.as_str(), Some(number))]);
    }

    #[test]
    fn a_multiplied_amount_is_read_back(
        tenths in 1..9_999_u32,
        (form, power) in one_of(&[
            ("$_k", 3), ("_K", 3), ("_ thousand", 3), ("€_m", 6), ("_ Million dollars", 6),
            ("USD _ M", 6), ("£_bn", 9), ("$_B", 9), ("Rs _ lakhs", 5), ("_ crore", 7),
            ("_e6", 6), ("_E-02", -2), ("_%", 0), ("_ kg", 0), ("_ m", 0), ("_¢", -2),
        ]),
        sentence in sentence(),
    ) {
        let figure = format!("{}.{}", tenths / 10, tenths % 10);
        // A pension plan has that name.
        prop_assume!(figure != "401.0");
        let (written, number) = (form.replace('_', &figure), format!("{figure}e{power}").parse());
        let text = sentence.replace('_', &written);
        prop_assert_eq!(found(&text), [(written.as_str(), number.ok())]);
    }

    #[test]
    fn words_are_read_back(whole in whole(), sentence in sentence()) {
        let number = whole as usize % 1_000_000_000;
        let written = in_words(number);
        let text = sentence.replace('_', &written);
        prop_assert_eq!(found(&text), [(written.as_str(), Some(number as f64))]);
    }
}
