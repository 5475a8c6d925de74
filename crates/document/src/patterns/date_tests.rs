use jiff::ToSpan;
use jiff::civil::date;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Kind;
use crate::dates::*;
use crate::patterns::values;

fn spans(text: &str) -> Vec<&str> {
    let moments = values(text).into_iter().filter(|it| matches!(it.0, Kind::Date | Kind::Time));
    moments.map(|(_, range)| &text[range]).collect()
}

/// The first day or clock that is found in `text`, as `extract` reads it.
fn first(text: &str, format: Format) -> Option<(String, Certainty)> {
    let (_, range) = values(text).into_iter().find(|it| matches!(it.0, Kind::Date | Kind::Time))?;
    iso_at(text, range, format, DayOrder::of(text)).map(|iso| (iso.text, iso.certainty))
}

fn assert_read(format: Format, texts: &[(&str, &str)]) {
    let read = |text| first(text, format).map(|(iso, _)| iso).unwrap_or_default();
    let wrong = texts.iter().filter(|(text, iso)| read(text) != *iso);
    let wrong: Vec<String> = wrong.map(|(text, _)| format!("{text}: {}", read(text))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_day_is_found_whole_in_each_spelling() {
    for written in [
        "21st day of June, 2027",
        "twenty-first of June 2027",
        "June the twenty-first, 2027",
        "21-Jun-27",
        "21JUN2027",
        "21JUN27",
        "21 Jun '27",
        "21. June 2027",
        "Jun. 21st 2027",
        "Jun-21-2027",
        "2027-Jun-21",
        "2027/6/21",
        "2027年6月21日",
        "21 / 06 / 2027",
        "٢١/٠٦/٢٠٢٧",
        "21st of June, two thousand and twenty-seven",
        "21 June\n2027",
        "June 21,2027",
        "21.6.27",
    ] {
        let text = format!("Signed on Monday, the {written} by both.");
        assert_eq!(spans(&text), [written]);
        assert_read(Format::Date, &[(&text, "2027-06-21")]);
    }
}

#[test]
fn what_is_missing_or_impossible_is_not_invented() {
    for text in ["21 June", "June 2027", "30/02/2027", "3-5 June 2027", "June 3 to 5, 2027"] {
        assert_eq!((spans(text), first(text, Format::Date)), (vec![text], None));
    }
    assert_eq!(first("21 June 2027", Format::DateTime), None);
    let both = "1 June 2027 or 2 June 2027";
    assert_eq!(iso_at(both, 0..both.len(), Format::Date, DayOrder::default()), None);
}

#[test]
fn what_only_looks_like_a_date_is_none() {
    for text in ["these 3 may fail", "10.1.12.40", "sort code 20-45-67", "25:61", "4.30 each"] {
        assert_eq!(spans(text), [""; 0], "{text}");
    }
    assert_eq!(spans("due 3 March, 1500 EUR"), ["3 March"]);
    assert_eq!(spans("Qty 2 March 3, 2027"), ["March 3, 2027"]);
    assert_eq!(spans("on 12 Mar 26 people came"), ["12 Mar"]);
    assert_eq!(spans("13/01/27-14/01/27"), ["13/01/27", "14/01/27"]);
}

#[test]
fn the_document_settles_day_and_month() {
    use Certainty::{Ambiguous, Hinted, Settled};
    for (text, iso, certainty) in [
        ("03/04/2027, due 28/04/2027", "2027-04-03", Settled),
        ("03/04/2027, due 04/28/2027", "2027-03-04", Settled),
        ("Date (DD/MM/YYYY): 03/04/2027", "2027-04-03", Settled),
        ("Sat 03/04/2027", "2027-04-03", Settled),
        ("03.04.2027", "2027-04-03", Settled),
        ("04/04/2027", "2027-04-04", Settled),
        ("26-03-14", "2014-03-26", Hinted),
        ("03/04/2027, £12", "2027-04-03", Hinted),
        ("03/04/2027, Boise, ID 83702", "2027-03-04", Hinted),
        ("03/04/2027", "2027-03-04", Ambiguous),
        ("03/04/2027, 28/04/2027, 04/28/2027", "2027-03-04", Ambiguous),
    ] {
        assert_eq!(first(text, Format::Date), Some((iso.into(), certainty)), "{text}");
    }
}

#[test]
fn a_timestamp_has_an_offset_only_if_it_is_written() {
    assert_read(
        Format::DateTime,
        &[
            ("Mon, 21 Jun 2027 14:05:09 -0700", "2027-06-21T14:05:09-07:00"),
            ("2027-06-21T14:05:09.25Z", "2027-06-21T14:05:09.25Z"),
            ("2027-06-21 14:05 -05:00", "2027-06-21T14:05:00-05:00"),
            ("20270621T140509Z", "2027-06-21T14:05:09Z"),
            ("[21/Jun/2027:14:05:09 +0530]", "2027-06-21T14:05:09+05:30"),
            ("Mon Jun 21 14:05:09 UTC 2027", "2027-06-21T14:05:09Z"),
            ("June 21, 2027 at 2:05 p.m. ET", "2027-06-21T14:05:00-04:00"),
            ("21 June 2027, 14:05 GMT+2", "2027-06-21T14:05:00+02:00"),
            ("noon on Monday 21 June 2027", "2027-06-21T12:00:00"),
            ("21 June 2027 at 14.05", "2027-06-21T14:05:00"),
            ("Date: 21/06/2027\nTime: 9am", "2027-06-21T09:00:00"),
            ("21 June 2027 9:00-11:00", "2027-06-21T09:00:00"),
            ("21 June 2027 24:00", "2027-06-22T00:00:00"),
            ("21 June 2027 14.05", ""),
        ],
    );
    let meeting = "21 June 2027, 9:00 to 11:00";
    let end = iso_at(meeting, 22..27, Format::DateTime, DayOrder::default()).unwrap();
    assert_eq!(end.text, "2027-06-21T11:00:00");
}

#[test]
fn a_clock_is_read_with_its_half_of_the_day() {
    assert_read(
        Format::Time,
        &[
            ("12:15 AM", "00:15:00"),
            ("12 pm", "12:00:00"),
            ("midnight", "00:00:00"),
            ("7.45pm", "19:45:00"),
            ("14h30", "14:30:00"),
            ("2:00-4:00 pm", "14:00:00"),
            ("11-1pm", "11:00:00"),
            ("half past six in the evening", "18:30:00"),
            ("09:30 CET", "09:30:00+01:00"),
            ("09:30 West Wing", "09:30:00"),
        ],
    );
    assert_eq!(first("three o'clock", Format::Time).unwrap().1, Certainty::Ambiguous);
}

#[test]
fn spellings_of_one_moment_agree() {
    let agree = |value, text: &str| agreement(value, text, 0..text.len(), DayOrder::of(text));
    for (value, text, is_same) in [
        ("2027-12-14", "Dec. 14th, 2027", true),
        ("14/12/27", "12/14/2027", true),
        ("2027-12-14", "14-Dec-2027 18:20", true),
        ("2027-12-14T18:20:00", "14 December 2027 at 6:20 pm", true),
        ("2027-12-14T17:20:00Z", "14 December 2027 18:20 CET", true),
        ("2027-12-14T00:00:00", "14 December 2027", true),
        ("1985-03-14", "14/03/85", true),
        ("18:20", "6:20 PM", true),
        ("06:20", "6:20 PM", false),
        ("2027-12-14T18:20:00Z", "14 December 2027 18:20 CET", false),
        ("2027-12-14T18:20:00", "14 December 2027", false),
        ("03/04/2027", "04/03/2027", false),
        ("2027-03-04", "03.04.2027", false),
        ("2027-12-14", "14 December", false),
        ("1985-03-14", "14/03/2085", false),
        ("2027-12-14", "soon", false),
    ] {
        assert_eq!(agree(value, text).is_some(), is_same, "{value} and {text}");
    }
    assert_eq!(agree("2027-04-03", "03/04/2027"), Some(Certainty::Ambiguous));
}

const DAYS: &[&str] = &[
    "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%-d %B %Y", "%B %-d, %Y", "%b. %d %Y", "%d-%b-%y",
    "%d%^b%Y", "%d %b %y", "%-dth day of %B, %Y", "%d/%m/%Y", "%-m/%-d/%y",
];
const CLOCKS: &[&str] = &["%H:%M", "%H:%M:00", "%-I:%M %p", "%I:%M:00 %p", "%-I:%M%P", "%-I.%M%P"];
const SENTENCES: &[&str] = &["_", "Due: _\nPaid", "It was signed _.", "Desk | _ | 4", "(_) or so"];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        cases: 1_000,
        ..Default::default()
    })]

    #[test]
    fn a_printed_moment_is_read_back(
        minutes in 0..70 * 365 * 24 * 60_i64,
        day_form in prop::sample::select(DAYS),
        clock_form in prop::sample::select(CLOCKS),
        weekday in prop::sample::select(&["", "%A, ", "%a "][..]),
        joint in prop::sample::select(&[" ", ", ", " at ", " - "][..]),
        (zone, offset) in prop::sample::select(
            &[("", ""), (" UTC", "Z"), (" +05:30", "+05:30"), (" -0800", "-08:00")][..]
        ),
        sentence in prop::sample::select(SENTENCES),
    ) {
        let moment = date(1970, 1, 1).at(0, 0, 0, 0) + minutes.minutes();
        let print = |form: &str| moment.strftime(form).to_string();
        let (day, clock) = (print(day_form), print(clock_form) + zone);
        let written = format!("{}{day}{joint}{clock}", print(weekday));
        // Another date of the document shows the order of day and month.
        let other = date(2001, 1, 31).strftime(day_form).to_string();
        let text = format!("{}\nFiled {other}", sentence.replace('_', &written));
        prop_assert_eq!(spans(&text), [&day, &clock, &other]);
        let read = |format| first(&text, format).map(|(iso, _)| iso);
        prop_assert_eq!(read(Format::Date), Some(moment.date().to_string()));
        prop_assert_eq!(read(Format::DateTime), Some(format!("{moment}{offset}")));
        prop_assert_eq!(read(Format::Time), Some(format!("{}{offset}", moment.time())));
    }
}
