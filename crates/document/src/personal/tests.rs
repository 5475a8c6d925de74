use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Form::*;
use super::*;
use crate::{Document, range_of};

fn read(text: &str) -> Vec<(Form, String, Certainty)> {
    let text = Document::new(&text.into()).text;
    let found = find(&text, &Cues::new(&text)).into_iter();
    found.map(|it| (it.form, text[it.range].to_owned(), it.certainty)).collect()
}

/// Each case marks its values of `form` with «», and has no others.
fn check(form: Form, cases: &[&str]) {
    let wrong = cases.iter().filter_map(|case| {
        let expected: Vec<&str> = case.split(['«', '»']).skip(1).step_by(2).collect();
        let found = read(&case.replace(['«', '»'], ""));
        let own = found.iter().filter(|it| it.0 == form).map(|it| it.1.as_str());
        (!own.eq(expected)).then(|| format!("{case}: {found:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn cards_are_whole_and_other_long_numbers_are_none() {
    let cases = [
        "Pay with «5555-5555-5555-4444» 09/29 123",
        "«3782 822463 10005», or «4242424242424242» «4012888888881881»",
        "«4242 4242 4242 4242» «5555 5555 5555 4444»",
        "it is «4242 4242\n4242 4242», thanks",
        "Charged «XXXX-XXXX-XXXX-4242» and «4242 42•• •••• 4242»",
        "card «**** **** **** 4242», or «424242******4242»",
        "Tracking number 4242424242424242",
        "1234 5678 9012 3456 and 0.4242424242424242",
    ];
    check(Card, &cases);
    let mistyped = "4242 4242 4242 4243";
    assert_eq!(
        read(&format!("My card is {mistyped} 0929")),
        [(Card, mistyped.to_owned(), Certainty::Doubtful)]
    );
}

#[test]
fn phones_are_whole_and_dates_orders_and_amounts_are_none() {
    let cases = [
        "«+44 (0)20 7946 0958» 24 hours, «(415) 555-0132 ext. 12» or «1-800-555-0199x4»",
        "«+1 415 555 0132» 2027-03-02",
        "Ida («415.555.0132»), «06 12 34 56 78», «030/12345678», «0412 345 678»",
        "«(+49) 30 1234567» «+919876543210» «0044 20 7946 0958»",
        "call me back on «4155550132» or «4155550133»",
        "«4155550132» (mobile), «1-800-FLOWERS»",
        "id,phone,total\n4155550100,«4155550132»,9\n4155550101,«612 34 56 78»,12",
        "Order 415-555-0132, called on 02.03.2027 10:15, call at 1712345678.25",
        "ZIP 02134-1234, 078-05-1120, +1200.50, 1 200 300 400, ISBN 0-306-40615-2",
        "NHS number 943 476 5919",
    ];
    check(Phone, &cases);
}

#[test]
fn addresses_of_devices_are_no_versions_or_times() {
    let cases = [
        "from «203.0.113.9»:443, «10.0.0.1»-«10.0.0.9», http://«8.8.8.8»/x and «10.1.0.0»/16.",
        "upgraded from 2.4.1.7 to 2.5.0.1, v1.2.3.4, Chrome/120.0.0.0, 1.3.6.1.4.1, 300.1.2.3",
    ];
    check(Ipv4, &cases);
    check(Ipv6, &["[«2001:db8::1»]:80, addr:«fe80::1c2:3»: down, «::ffff:192.0.2.1», «::1»"]);
    check(Ipv6, &["at 10:15:30, std::vec, Face::add, x[1::2], 00:1a:2b:3c:4d:5e"]);
    check(
        Mac,
        &["«00:1a:2b:3c:4d:5e», «00-1A-2B-3C-4D-5E», «001a.2b3c.4d5e», 1a:2b:3c:4d:5e:6f:70"],
    );
}

#[test]
fn each_id_is_known_by_its_checksum_and_doubted_without_it() {
    for (form, label, value) in [
        (Iban, "IBAN", "de89 3704 0044 0532 0130 00"),
        (Routing, "routing no.", "021000021"),
        (Nhs, "NHS number", "943 476 5919"),
        (CanadianSin, "SIN", "046 454 286"),
        (Aadhaar, "Aadhaar", "2341 2341 2346"),
        (Cpf, "CPF", "529.982.247-25"),
        (Cnpj, "CNPJ", "11.222.333/0001-81"),
        (Dni, "DNI", "12345678Z"),
        (Dni, "NIE", "X1234567L"),
        (AustralianTfn, "TFN", "123 456 782"),
        (DutchBsn, "BSN", "111222333"),
        (Pesel, "PESEL", "44051401359"),
        (Personnummer, "personnummer", "811218-9876"),
        (CodiceFiscale, "codice fiscale", "RSSMRA85T10A562S"),
        (FrenchNir, "NIR", "2 55 08 14 168 025 38"),
        (GermanTaxId, "Steuer-ID", "86095742719"),
        (Nric, "NRIC", "S1234567D"),
    ] {
        let at = value.rfind(char::is_numeric).unwrap();
        let mut mistyped = value.to_owned();
        mistyped.replace_range(at..=at, if &value[at..=at] == "4" { "5" } else { "4" });
        for (value, certainty) in [(value, Certainty::Certain), (&mistyped, Certainty::Doubtful)] {
            assert_eq!(read(&format!("{label}: {value} ok")), [(form, value.into(), certainty)]);
        }
    }
}

#[test]
fn loose_forms_need_their_cue() {
    check(Ssn, &["«219-09-9999», ssn=«219099999», «XXX-XX-9999», SSN «987-65-4321»"]);
    check(Ssn, &["219099999, INV-219-09-9999, part no. 219-09-9999, 4242 4242 4242 4242"]);
    check(Nino, &["«AB 12 34 56 C» and NI number «qq123456c»"]);
    check(ChineseId, &["«11010519491231002X»"]);
    check(Passport, &["Passport no. «C01X00T47» expires 2031. My passport is lost, see 123456"]);
    check(DrivingLicence, &["driver's license: «D123-4567-8901», license expired 2021"]);
    check(Account, &["sort code 20-00-00, account «55779911». The account was opened in 2019"]);
    check(SortCode, &["s/c «20-45-77»"]);
    check(Password, &["my password is «Tr0ub4dor&3». pwd=«swordfish»&x=1 The password is wrong."]);
}

#[test]
fn a_type_asks_for_the_form_at_its_head() {
    for (name, description, forms) in [
        ("CREDIT_CARD", "", &[Card][..]),
        ("credit or debit card numbers", "", &[Card]),
        ("customerPhoneNo", "", &[Phone]),
        ("mobile phone number", "", &[Phone]),
        ("US_SSN", "", &[Ssn]),
        ("IP addresses", "", &[Ipv4, Ipv6]),
        ("IPv6", "", &[Ipv6]),
        ("date of birth", "", &[BirthDate]),
        ("driver's license number", "", &[DrivingLicence]),
        ("A", "The number of a payment card, such as a Visa", &[Card]),
        ("order number", "not a phone number", &[]),
        ("name on card", "", &[]),
        ("card holder", "", &[]),
        ("phone model", "", &[]),
        ("account manager", "", &[]),
    ] {
        assert_eq!(forms_asked_by(name, description), forms, "{name}");
    }
}

#[test]
fn a_street_address_is_whole_in_any_case() {
    for case in [
        "im at «9 birch road flat 2a, leeds». come over",
        "Ship to:\n«120 N. 5th Ave, Suite 40\nReno, NV 89501»\nThanks",
        "«Flat 2, 4 Mill Lane, Bath BA1 1AA» or «PO Box 12, Dayton», please",
        "a 20 minute drive, 3 cars on the road",
    ] {
        let text = case.replace(['«', '»'], "");
        let found: Vec<&str> = street_addresses(&text).into_iter().map(|it| &text[it]).collect();
        assert_eq!(found, case.split(['«', '»']).skip(1).step_by(2).collect::<Vec<_>>());
    }
}

#[test]
fn names_get_the_capitals_of_prose() {
    let is_known =
        |word: &str| "ask about the hall sent it IBM Smith".split(' ').any(|it| it == word);
    for (text, expected) in [
        ("Ask JOSÉ ÁLVAREZ about IBM", "Ask José Álvarez about IBM"),
        ("ask tom hall about the hall", "ask Tom Hall about the hall"),
        ("smith sent it", "Smith sent it"),
    ] {
        assert_eq!(recased(text, is_known), expected);
    }
}

#[test]
fn tagged_names_are_completed_parted_and_found_again() {
    use Class::{Person, Place};
    let cases: [(&str, &[(&str, Class)]); 9] = [
        ("See «Nwosu, Peter» today", &[("Nwosu", Person), ("Peter", Person)]),
        ("«Anna», «Tom» and «Eva»", &[("Anna", Person), ("Tom", Person), ("Eva", Person)]),
        ("In «Lyon», «Peter» slept", &[("Lyon", Place), ("Peter", Person)]),
        ("Dr. «J. Piet van der Berg» left", &[("Piet", Person)]),
        ("«New York» «Oslo» «Rome»", &[("New York Oslo Rome", Place)]),
        ("«Ida Hall» is in the hall. «HALL» and «ida hall» too", &[("Ida Hall", Person)]),
        ("first_name | plan | id\n«Will» | Gold | 1\n«rose» | Basic | 2", &[]),
        ("id | last_name\n1 | «Stone»\n2 | «de Wit»", &[]),
        ("To: \"«Roe, Kai»\" <kai.roe@example.com>, Help Desk <help@example.com>", &[]),
    ];
    for (case, tagged) in cases {
        let text = case.replace(['«', '»'], "");
        let name = |&(words, class): &(&str, Class)| Name {
            range: range_of(&text, text.matches(words).next().unwrap()),
            class,
        };
        let names = whole_names(&text, tagged.iter().map(name).collect());
        let found: Vec<&str> = names.into_iter().map(|name| &text[name.range]).collect();
        assert_eq!(found, case.split(['«', '»']).skip(1).step_by(2).collect::<Vec<_>>());
    }
}

#[test]
fn a_name_has_a_given_and_a_family_part() {
    for (name, expected) in [
        ("Ida M. Brandt", ["Ida M.", "Brandt"]),
        ("Piet van der Berg", ["Piet", "van der Berg"]),
        ("Nwosu, Peter", ["Peter", "Nwosu"]),
        ("Ida", ["Ida", ""]),
    ] {
        let parts = name_parts(name, 0..name.len());
        assert_eq!(parts.map(|part| &name[part.unwrap_or(0..0)]), expected);
    }
}

fn grouped(signs: &str, size: usize, gap: &str) -> String {
    let groups = signs.as_bytes().chunks(size).map(|group| std::str::from_utf8(group).unwrap());
    groups.collect::<Vec<_>>().join(gap)
}

fn is_found_alone(form: Form, value: &str, frame: &str) -> bool {
    read(&frame.replace('_', value)).iter().map(|it| (it.0, it.1.as_str())).eq([(form, value)])
}

const FRAME: &str = "(_|Use _\\.|\\(_\\)|x=_&y|a\n_\nb|\"_\", 12 May|我的_是)";

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        cases: 64,
        ..Default::default()
    })]

    #[test]
    fn a_card_is_read_back_in_any_grouping(
        body in "(4[0-9]{14}|5[1-5][0-9]{13}|3[47][0-9]{12}|6011[0-9]{11})",
        gap in "[ -]?",
        frame in FRAME,
    ) {
        let doubled = body.bytes().rev().zip([2, 1].into_iter().cycle());
        let terms = doubled.map(|(digit, factor)| u32::from(digit - b'0') * factor);
        let sum: u32 = terms.map(|term| term / 10 + term % 10).sum();
        let card = grouped(&format!("{body}{}", (10 - sum % 10) % 10), 4, &gap);
        prop_assert!(is_found_alone(Card, &card, &frame), "{card}");
    }

    #[test]
    fn an_iban_is_read_back_in_any_case(
        account in "(DE[0-9]{18}|GB[A-Z]{4}[0-9]{14}|NL[A-Z]{4}[0-9]{10}|FR[0-9]{23})",
        gap in " ?",
        is_lower: bool,
        frame in FRAME,
    ) {
        let (country, rest) = account.split_at(2);
        let spelled: String = format!("{rest}{country}00")
            .chars()
            .map(|sign| sign.to_digit(36).unwrap().to_string())
            .collect();
        let check = 98 - spelled.parse::<u128>().unwrap() % 97;
        let iban = grouped(&format!("{country}{check:02}{rest}"), 4, &gap);
        let iban = if is_lower { iban.to_lowercase() } else { iban };
        prop_assert!(is_found_alone(Iban, &iban, &frame), "{iban}");
    }

    #[test]
    fn an_ip_address_is_read_back(short: [u8; 4], long: [u16; 6], frame in FRAME) {
        let [a, b, c, d, e, f] = long;
        let long = std::net::Ipv6Addr::new(0x2001, a, b % 2, c % 2, 0, d, e, f).to_string();
        prop_assert!(is_found_alone(Ipv6, &long, &frame), "{long}");
        let short = std::net::Ipv4Addr::from(short).to_string();
        prop_assert!(is_found_alone(Ipv4, &short, &frame), "{short}");
    }

    #[test]
    fn a_phone_is_read_back(
        phone in "(\\+1 |1-)?([2-9][0-9]{2}-|\\([2-9][0-9]{2}\\) )[0-9]{3}-[0-9]{4}( x[0-9]{2})?",
        frame in FRAME,
    ) {
        prop_assert!(is_found_alone(Phone, &phone, &frame), "{phone}");
    }
}
