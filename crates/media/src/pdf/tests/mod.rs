mod writer;

use self::writer::{FIRST_OBJECT, file, pages, stream, text};
use super::layer::{open, text_layers};
use super::*;

fn layers(bytes: Vec<u8>) -> Result<Vec<TextLayer>, PdfError> {
    PdfFile::inspect(bytes.clone())?;
    text_layers(&open(bytes)?)
}

fn whole(bytes: Vec<u8>) -> Printed {
    match layers(bytes).unwrap().remove(0) {
        TextLayer::Whole(page) => page,
        partial => panic!("{partial:?}"),
    }
}

fn read(content: &str) -> String {
    whole(pages(&[content])).text
}

/// The text, with one mark for each gap between columns.
fn cells(text: &str) -> Vec<String> {
    let of_line = |line: &str| {
        let cells = line.split("   ").map(str::trim).filter(|cell| !cell.is_empty());
        cells.collect::<Vec<_>>().join("|")
    };
    text.lines().filter(|line| !line.is_empty()).map(of_line).collect()
}

fn picture(bottom: u32, height: u32) -> String {
    format!("q 600 0 0 {height} 0 {bottom} cm BI /W 1/H 1/BPC 8/CS/G ID z EI Q\n")
}

#[test]
fn a_table_that_is_drawn_by_columns_is_read_by_rows() {
    let places =
        [(300, 700, "Price"), (305, 686, "4.20"), (50, 700, "Item"), (50, 686, "Rye loaf")];
    let content = places.map(|(x, y, words)| text(x, y, words)).concat();
    assert_eq!(cells(&read(&content)), ["Item|Price", "Rye loaf|4.20"]);
}

#[test]
fn a_turned_page_reads_as_an_upright_one_and_a_watermark_stays_out_of_its_lines() {
    let content = text(50, 700, "Amount due") + &text(50, 686, "within ten days");
    let stamped = format!("{content} q .7 .7 -.7 .7 70 690 cm {} Q", text(0, 0, "COPY"));
    for degrees in [0, 90, 180, 270] {
        let page = whole(file(&[(&format!("/Rotate {degrees}"), &stamped)], &[], ""));
        assert_eq!(page.text, "Amount due\nwithin ten days\n\nCOPY");
    }
}

#[test]
fn words_are_whole_however_they_are_drawn() {
    let shown = |operators: &str| format!("BT /F 10 Tf 50 700 Td {operators} ET");
    for (content, expected) in [
        (shown("[(T) 110 (otal) -280 (1) -20 (1.50)] TJ"), "Total 11.50"),
        (shown(r"(of\001ce) Tj"), "office"),
        (shown("3 Tc (TAX INVOICE) Tj"), "TAX INVOICE"),
        (shown("2 Tr (Bill) Tj ( 1100) Tj"), "Bill 1100"),
        (shown("3 Tr (an earlier scan) Tj"), "an earlier scan"),
        (shown(r"(A) Tj /Span<</ActualText(-)>> BDC (\002) Tj EMC (7) Tj"), "A-7"),
        (text(50, 700, "Bill 1100") + &text(50.3, 700.2, "Bill 1100"), "Bill 1100"),
        (text(50, 700, "Paid") + "3 Tr " + &text(51, 699.5, "Pa1d"), "Paid"),
        (text(55.56, 700, "2") + &text(50, 700, "4"), "42"),
        (text(50, 700, "Name: __________") + &text(84, 701, "Ida"), "Name: Ida"),
        (text(50, 700, "shown") + &text(900, 700, "cropped"), "shown"),
    ] {
        assert_eq!(read(&content), expected, "{content}");
    }
}

#[test]
fn a_glyph_with_no_known_letter_makes_its_word_doubtful() {
    let page = whole(pages(&[&text(50, 700, r"Order 41\00260")]));
    assert_eq!(page.text, "Order 41\u{fffd}60");
    assert_eq!(page.doubts, [crate::Doubt { code_points: 6..11, confidence: 0.5 }]);
}

#[test]
fn a_filled_form_gives_its_values_beside_their_labels() {
    let widget = |y: u32, entries: &str| {
        format!("<</Subtype/Widget/Rect[200 {} 300 {}]{entries}>>", y - 3, y + 10)
    };
    let widgets = [
        widget(700, &format!("/FT/Tx/V(Ida Brandt)/AP<</N {FIRST_OBJECT} 0 R>>")),
        widget(680, "/Parent<</FT/Tx/V<FEFF004B00F6006C006E>>>"),
        widget(660, "/FT/Btn/AS/Yes"),
        widget(640, "/FT/Btn/AS/Off"),
        widget(620, "/FT/Tx/F 2/V(hidden)"),
    ];
    let labels = [(700, "Name"), (680, "City"), (660, "Insured"), (640, "Smoker")];
    let content = labels.map(|(y, label)| text(50, y, label)).concat();
    let appearance = stream("/Subtype/Form/BBox[0 0 100 13]", &text(1, 3, "Ida Brandt"));
    let page =
        whole(file(&[(&format!("/Annots[{}]", widgets.concat()), &content)], &[appearance], ""));
    assert_eq!(cells(&page.text), ["Name|Ida Brandt", "City|Köln", "Insured|☒", "Smoker|☐"]);
}

#[test]
fn only_what_the_text_layer_lacks_is_left_to_ocr() {
    let line = |y| text(50, y, "These terms apply to every order that is placed with us.");
    let letter = [780, 760, 740, 720, 700, 680].map(line).concat();
    let outlines = "1 1 m 2 2 3 3 4 4 c f\n".repeat(1_500);
    for (content, expected) in [
        (picture(0, 800), Some((0.0, 800.0))),
        (picture(0, 800) + &text(50, 20, "Scanned with an app"), Some((0.0, 800.0))),
        (picture(100, 400) + &letter, Some((300.0, 700.0))),
        (outlines + &text(50, 20, "Page 1"), Some((0.0, 800.0))),
        (letter.clone() + &text(50, 400, r"\002\002\002\002"), Some((390.0, 403.0))),
        (picture(0, 800) + &letter, None),
        (picture(700, 60) + &text(50, 20, "A logo is no scan"), None),
        (String::new(), None),
    ] {
        let band = layers(pages(&[&content])).unwrap()[0].scanned_band();
        let band = band.map(|band| (band.top.round(), band.bottom.round()));
        assert_eq!(band, expected, "{content:.200}");
    }
}

#[test]
fn a_scan_takes_its_place_among_the_text_unless_it_adds_nothing() {
    let words = text(50, 700, "Claim") + &text(50, 300, "PAID") + &text(50, 50, "Page 1");
    let layer = layers(pages(&[&(picture(100, 400) + &words)])).unwrap().remove(0);
    let with = |scan: &str| layer.clone().with_scan(Printed { text: scan.into(), doubts: vec![] });
    assert_eq!(with("PAID Taxi 18.00").text, "Claim\n\nPAID Taxi 18.00\n\nPage 1");
    assert_eq!(with("PA1D").text, "Claim\n\nPAID\n\nPage 1");
}

#[test]
fn a_file_that_cannot_be_read_whole_says_why() {
    let page = text(50, 700, "Hello");
    let sound = pages(&[&page, &page]);
    let hash = "ab".repeat(32);
    let lock = format!("<</Filter/Standard/V 1/R 2/P -4/O<{hash}>/U<{hash}>>>");
    let locked = file(&[("", &page)], &[lock], "/Encrypt 3 0 R/ID[<01><01>]");
    let lost_page = String::from_utf8_lossy(&sound).replace("Contents 6", "Contents 9");
    for (bytes, expected) in [
        (b"Dear Ida".to_vec(), PdfError::UnknownFormat),
        (sound[..sound.len() * 2 / 3].to_vec(), PdfError::Damaged),
        (b"%PDF-1.4 and nothing else %%EOF".to_vec(), PdfError::Damaged),
        (lost_page.into_bytes(), PdfError::Damaged),
        (locked, PdfError::NeedsPassword),
        (pages(&[""; 101]), PdfError::TooManyPages(101)),
        ([sound, vec![b' '; MAX_PDF_BYTES]].concat(), PdfError::TooManyBytes),
    ] {
        assert_eq!(layers(bytes), Err(expected));
    }
    assert_eq!(layers(pages(&[""; 100])).unwrap().len(), 100);
}
