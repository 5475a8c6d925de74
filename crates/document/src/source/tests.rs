use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Part, Source};
use crate::passages::tidy;

fn part(text: &str, part: Part) -> String {
    tidy(&Source::new(text).text_of(part))
}

fn shown(text: &str) -> String {
    Source::new(text).text_of(Part::Message).trim().to_owned()
}

/// What the original has where the plain text has `words`.
fn written(original: &str, words: &str) -> String {
    let source = Source::new(original);
    let start = source.text.find(words).unwrap();
    original[source.origin(start).start..source.origin(start + words.len() - 1).end].to_owned()
}

#[test]
fn how_a_text_was_saved_changes_nothing() {
    let typed = "# Notes\n\n- **Tea** is late\n\nYours sincerely,\nIda Brandt\nGreen Lane Ltd";
    let saved = format!("\u{feff}{}", typed.replace(' ', "\u{a0}").replace('\n', "\r\n"));
    let [typed, saved] = [typed, &saved].map(Source::new);
    assert_eq!((saved.text, saved.parts), (typed.text, typed.parts));
}

#[test]
fn ordinary_texts_stay_as_they_are() {
    for text in [
        "If a<b and c>d then 2*3*4 is 24, and x < 5.",
        "Write to Ida <ida@example.com> or <your name here>.",
        "The <br> tag and the <table> tag are both ignored.",
        "Why does `<b>bold</b>` not work?",
        "<order><title>Lamp</title><sum>4</sum><city>Oslo</city></order>",
        "Postage\n< 2 kg: $4\n> 2 kg: $9\n>= 20 kg: ask",
        ">>> print(1)\n1",
        "*** PAID ***\nCard ****1234****\n* milk\n* eggs*",
        "Sum 4\n# ITEMS SOLD 2\n# of guests: 4\n# Item   Qty\n\
            1 Lamp   2\nC:\\temp\\*.txt and __init__",
        "R&D; Q&A; fish &notes; chips",
        "Thanks,\nbut the lamp is still broken.\nCan you send another?",
        "The lamp is broken.\n\nThanks,\nIda",
        "INVOICE 7\nFrom: Acme <pay@acme.example>\nTo: Ida\nDate: 3 May 2026\nSubject: Lamps\nTwo",
        "Lamp 4.00\n--\nTotal 4.00\nThank you,\nAcme Ltd\nBalance $4.00",
        "On 4 July 1851, the captain wrote:\nWe saw land today.",
        "On 1 May at 9:00, Ida wrote:\nIt leaks.\n\nOn 2 May at 9:00, Tom wrote:\nIt is mended.",
        "Hello,\nplease send it to:\n\nIda Brandt\n4 Mill Lane\n555-0142",
        "This email is confidential, so why did I get it in error?",
    ] {
        assert_eq!(Source::new(text).text_of(Part::Message), text);
        assert_eq!(Source::new(text).text, text);
    }
}

#[test]
fn html_reads_as_a_browser_shows_it() {
    let page = "<!DOCTYPE html><html><head><style>p{margin:0 auto}</style></head><body>\n\
        <h1>Smith &amp;\n Sons</h1><p>One<br>T<b>w</b>o<p>10<sup>3</sup> <a@b.example>\
        <ol start=3><li><p>Tea<li>Milk</ol><dl><dt>Due<dd>May<dt>Paid?<dd>No</dl>\
        <div><span>Sum</span><span>&euro;4</span></div><input type=checkbox checked>Fast \
        <input type=radio>Slow <select><option>Red<option selected>Blue</select></body></html>";
    let expected = "Smith & Sons\n\nOne\nTwo\n\n10^3 <a@b.example>\n\n3. Tea\n\n4. Milk\n\n\
        Due: May\nPaid? No\n\nSum €4\n[x] Fast [ ] Slow Blue";
    assert_eq!(shown(page), expected);
    assert_eq!(part(page, Part::Hidden), "Red");
    assert_eq!(written(page, "Smith & Sons"), "Smith &amp;\n Sons");
    assert_eq!(shown("Total: <b>4</b>\nDue:   May"), "Total: 4\nDue:   May");
}

#[test]
fn a_table_keeps_each_value_in_its_column() {
    let table = "<table><tr><td><table><tr><td>From<br>Acme<td>To<br>Ida</table><tr><td>\
        <table><caption>Items</caption><tr><th>Day<th><th>Item<th>Sum\
        <tr><td rowspan=2>Mon<td>&nbsp;<td>Lamp<br>red|blue<td>4<tr><td><td><td>5\
        <tr><td colspan=3>Total<td>9<tr><td>Note</table></table>";
    let expected = "From\nAcme\n\nTo\nIda\n\nItems\n\n| Day | Item | Sum |\n\
        | Mon | Lamp red blue | 4 |\n| Mon | | 5 |\n| Total | | 9 |\n| Note | | |";
    assert_eq!(shown(table), expected);
}

#[test]
fn what_is_not_shown_comes_last() {
    let page = "<div style='color:red; display: none'>one<p>two</div><p title=\"th&#114;ee &amp;\" \
        class='four words are writing'>Seen <del>five</del><!-- six --><script>a<b</script>\
        <img alt=seven></p eight is here too>";
    assert_eq!(shown(page), "Seen");
    let hidden = part(page, Part::Hidden);
    for words in ["one\ntwo", "three &", "four words", "five", "six", "a<b", "seven", "eight is"] {
        assert!(hidden.contains(words), "{words} in {hidden}");
    }
}

#[test]
fn markdown_loses_only_its_marks() {
    let text = "## Bill 7\n**Total:** \\$4 ~~\\$5~~ for *2* of `A_1`, 2*3*4\n\
        [Pay **now**](https://pay.example)\n\n| a | b |\n|---|---|\n| x\\|y | |";
    let expected =
        "Bill 7\nTotal: $4  for 2 of A_1, 2*3*4\nPay now\n\n| a | b |\n|---|---|\n| x y | |";
    assert_eq!(shown(text), expected);
    assert_eq!(part(text, Part::Hidden), "\\$5\nhttps://pay.example");
}

#[test]
fn history_is_told_from_the_message() {
    for history in [
        "> Old words.\n>> Older.",
        "On Tue, 3 Mar 2026 at 10:12, Tom Reed <\ntom@example.com> wrote:\n\n> Old words.",
        "On 3 Mar 2026, at 10:12, Tom wrote:\nOld words.",
        "Am 3.3.2026 um 10:12 schrieb Tom <tom@example.com>:\n> Old words.",
        "-----Original Message-----\nOld words.",
        "From: Tom\nSent: 3 March 2026\nTo: Ida;\n Jo\nSubject: Lamp\n\nOld words.",
        "*From:* tom@example.com\n*Date:* 3 March, 10:12\n*Subject:* Lamp\n\nOld words.",
        "<div class=gmail_quote>On 3 May, Tom wrote:<br><blockquote>Old words.</blockquote></div>",
    ] {
        let mail = format!("It works now.\n\n{history}");
        assert_eq!(part(&mail, Part::Message), "It works now.", "{mail}");
        assert!(part(&mail, Part::Quote).lines().any(|line| line == "Old words."), "{mail}");
    }
}

#[test]
fn a_reply_may_stand_below_or_between_its_quotes() {
    let mail = "Subject: Re: lamps\n\nTom wrote:\n> How many?\nTwelve.\n\n> When?\n\nIn May.";
    assert_eq!(tidy(&Source::new(mail).new_words()), "Twelve.\nIn May.");
    assert_eq!(shown("It says:\n> Disk full\nWhy?"), "It says:\nDisk full\nWhy?");
}

#[test]
fn a_mail_in_a_record_ends_with_its_value() {
    let record = "body: It works.\n--\nIda\n-----Original Message-----\nIt broke.\nplan: gold.";
    assert_eq!(part(record, Part::Message), "body: It works.\nplan: gold.");
}

#[test]
fn a_thread_on_one_line_is_still_a_thread() {
    for opening in ["On 3 May 2026 at 10:12, Tom wrote: >", "-----Original Message-----"] {
        assert_eq!(shown(&format!("It works now. {opening} It broke.")), "It works now.");
    }
}

#[test]
fn a_bare_forward_is_its_content() {
    let mail = "Subject: Fwd: lamp\n\nFYI\n\nSent from my iPhone\n\nBegin forwarded message:\n\n\
        > From: tom@example.com\n> Subject: lamp\n>\n> It broke again.\n>> Is it mended?";
    assert!(part(mail, Part::Message).ends_with("It broke again."));
    assert_eq!(part(mail, Part::Quote), "Is it mended?");
}

#[test]
fn a_signature_ends_at_a_postscript() {
    let card = "Billing Manager\n+44 20 7946 0000";
    for (foot, signature) in [
        (format!("-- \nIda Brandt\n{card}"), format!("--\nIda Brandt\n{card}")),
        (format!("Kind regards,\n\nIda\n{card}\n\nP.S. It is urgent."), card.to_owned()),
        (format!("Thanks, Ida\n{card}"), card.to_owned()),
        (format!("Ida Brandt\n{card}"), card.to_owned()),
        ("Sent from my iPhone".to_owned(), "Sent from my iPhone".to_owned()),
        ("This email is\nconfidential.".to_owned(), "This email is\nconfidential.".to_owned()),
    ] {
        assert_eq!(part(&format!("Hi,\nthe lamp broke.\n\n{foot}"), Part::Signature), signature);
    }
}

#[test]
fn a_raw_mail_is_decoded() {
    let mail = "Received: from a.example\r\nFrom: =?utf-8?Q?J=C3=B6rg?= <j@example.com>\r\n\
        Subject: Two\r\n lamps\r\nContent-Type: multipart/mixed; boundary=a\r\n\r\n\
        --a\r\nContent-Type: multipart/alternative; boundary=b\r\n\r\n\
        --b\r\nContent-Transfer-Encoding: base64\r\n\r\nUGxhaW4gd29y\r\nZHM=\r\n\
        --b\r\nContent-Type: text/html; charset=iso-8859-1\r\n\
        Content-Transfer-Encoding: quoted-printable\r\n\
        \r\n<p id=3D\"a\">Pay =A34 to=\r\nday</p>\r\n\
        --b--\r\n--a\r\nContent-Type: image/png; name=a.png\r\n\
        Content-Transfer-Encoding: base64\r\n\r\nAAAA\r\n--a--\r\n";
    assert_eq!(shown(mail), "From: Jörg <j@example.com>\nSubject: Two lamps\n\nPay £4 today");
    let hidden = "Received: from a.example\nPlain words\nContent-Type: image/png; name=a.png";
    assert_eq!(part(mail, Part::Hidden), hidden);
    assert_eq!(written(mail, "£4 today"), "=A34 to=\r\nday");
    assert_eq!(written(mail, "words"), "d29y\r\nZHM");
}

/// Each would take minutes, or gigabytes, if its cost grew with the square of its length.
#[test]
fn repetition_costs_no_more_than_its_length() {
    for (opening, unit) in [
        ("<p>a</p>", "<blockquote>a<br>"),
        ("<p>a</p>", "<table><tr><th>a<th>b<tr><td>c"),
        ("<table><tr>", "<td colspan=999 rowspan=999>words<tr>"),
        ("**a** ", "[*a "),
        ("", "> a\nb\n"),
        ("", ">\n\n"),
        ("", "From: a\n"),
        (": >", ". On 3 May 2026 at 10:12, "),
        ("Hi\n", "Thanks,\nIda\n"),
        ("MIME-Version: 1.0\n", "Content-Type: message/rfc822\n\n"),
    ] {
        let text = opening.to_owned() + &unit.repeat(40_000 / unit.len());
        assert!(Source::new(&text).text.len() < 5 * text.len(), "{unit}");
    }
}

/// A word takes the place of each `@`.
const PIECES: [&str; 44] = [
    " @ ",
    " @ ",
    " é@🙂 ",
    "\n",
    "\r\n\r\n",
    "<p>",
    "</p>",
    "<br>",
    "<table>",
    "</table>",
    "<tr>",
    "<td>",
    "<th rowspan=2>",
    "<td colspan=2>",
    "<ul><li>",
    "<dl><dt>",
    "<dd>",
    "<blockquote>",
    "<div hidden>",
    "</div>",
    "<!-- @ -->",
    "<img alt=\"@\">",
    "<input value='@'>",
    "<select>",
    "<option>",
    "<script>",
    "</script>",
    "<pre>",
    "<sup>",
    "&amp;",
    " < ",
    "**",
    "`",
    "\n```",
    "~~",
    " [@](/@) ",
    "\n## ",
    "\\",
    "\n> ",
    "\n--\n",
    "\nThanks,\nIda\n",
    "=C3=A9",
    "|",
    "\nOn 1 May, 9:00, Ida wrote:\n",
];
const OPENINGS: [&str; 3] =
    ["", "<html>", "Content-Transfer-Encoding: quoted-printable\nSubject: @\n\n"];

fn jumble() -> impl Strategy<Value = (String, Vec<String>)> {
    let pieces = prop::collection::vec(prop::sample::select(&PIECES[..]), 0..30);
    (prop::sample::select(&OPENINGS[..]), pieces).prop_map(|(opening, pieces)| {
        let mut text = opening.to_owned() + &pieces.concat();
        let words: Vec<String> = (0..text.matches('@').count()).map(|n| format!("w{n}x")).collect();
        words.iter().for_each(|word| text = text.replacen('@', word, 1));
        (text, words)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        cases: 1_000,
        ..Default::default()
    })]

    #[test]
    fn no_word_is_lost_and_each_knows_its_place((text, words) in jumble()) {
        super::assert_sound(&text);
        let source = Source::new(&text);
        for word in words {
            let start = source.text.find(&word);
            prop_assert!(start.is_some(), "{word} in {:?}", source.text);
            let [first, last] = [0, word.len() - 1].map(|at| source.origin(start.unwrap() + at));
            prop_assert_eq!(&text[first.start..last.end], word);
        }
    }
}
