//! Documents in other languages, read with their known words in English.

use crate::dates::{Certainty, DayOrder, Format, iso_at};
use crate::{Document, Kind, patterns};

fn glossed(text: &str) -> Document {
    Document::glossed(&text.into())
}

#[test]
fn keys_are_read_as_their_english_terms() {
    for (text, english) in [
        ("Rechnungs-Nr.: 12\nVertragsnummer: 7", "Invoice number: 12\nContract number: 7"),
        ("GESAMTBETRAG inkl. MwSt.   9,50", "TOTAL AMOUNT incl VAT | 9,50"),
        ("N° de facture : 12\nDate d’échéance :", "Invoice number : 12\nDue date :"),
        ("Rechnung    Nr. 5\nnicht bezahlt: ja", "Invoice | Invoice number 5\nnot paid: yes"),
        ("Factuurdatum: 2 mei 2027", "Invoice date: 2 May 2027"),
        ("Numero de pedido: 4\nBase imponible: 9", "Order number: 4\nTaxable amount: 9"),
        ("Fattura n.12 del 3/4/2027\nTotale: 9", "Invoice number 12 dated 3/4/2027\nTotal: 9"),
        ("請求書番号：12\n合計金額：900円", "invoice number: 12\ntotal amount: 900円"),
    ] {
        assert_eq!(glossed(text).text, english);
    }
}

#[test]
fn names_codes_and_addresses_keep_their_words() {
    let rest = "Lieferant GmbH\nrechnung@kunde.de\nAUFTRAG-12\nMai Lindner";
    let document = glossed(&format!("Rechnungsdatum:\n{rest}"));
    assert_eq!(document.text, format!("Invoice date:\n{rest}"));
}

#[test]
fn an_english_text_is_left_alone() {
    for text in [
        "Invoice no: 12\nVendor: Banco de la Nación\nDate: 3 May 2027\nTotal: $4",
        "Please pay the Rechnung that we sent to you from our office.",
        "Die cast van, red. Data sheet per item.",
        "To do: notes, articles, commission",
    ] {
        assert!(glossed(text).language().is_none(), "{text}");
    }
}

#[test]
fn values_and_excerpts_are_the_originals() {
    let document =
        glossed("<p>Empfänger: Bäckerei Konto &amp; Söhne OHG</p><p>Fällig: 3. März</p>");
    let name = document.text.find("Bäckerei").unwrap()..document.text.find('\n').unwrap();
    assert_eq!(document.written(name.clone()), "Bäckerei Konto & Söhne OHG");
    let excerpt = document.excerpt(name).unwrap();
    assert_eq!((excerpt.text.as_str(), excerpt.start), ("Bäckerei Konto &amp; Söhne OHG", 14));

    let document = glossed("請求書番号：12\n山田電話商会");
    let name = document.text.find('山').unwrap()..document.text.len();
    assert_eq!(document.written(name), "山田電話商会");
}

#[test]
fn dates_are_read_in_each_language() {
    for text in [
        "Rechnungsdatum: 1. März 2027",
        "Date de facture : 1er mars 2027, merci",
        "Factuurdatum: 01-mrt-2027",
        "Fecha de emisión: 1 de marzo del 2027",
        "Data fattura: 1° marzo 2027",
        "Data de vencimento: 1º de março de 2027",
        "Data wystawienia: 1 marca 2027",
        "Fakturadatum: 1 mars 2027",
        "Fecha de emisión: 01/03/2027\nTotal: $4.00",
    ] {
        let document = glossed(text);
        let mut values = patterns::values(&document.text).into_iter();
        let (_, range) = values.find(|(kind, _)| *kind == Kind::Date).expect(text);
        let iso = iso_at(&document.text, range, Format::Date, document.day_order()).expect(text);
        assert_eq!((&*iso.text, iso.certainty), ("2027-03-01", Certainty::Settled), "{text}");
    }
    let text = "01/03/2027 es la fecha de emisión";
    assert_eq!(iso_at(text, 0..10, Format::Date, DayOrder::of(text)).unwrap().text, "2027-03-01");
}

#[test]
fn a_heading_stays_over_its_column_whatever_its_english_length() {
    let text = "Omschrijving   Hoeveelheid   Prijs\nBand                     2\n\
        Bel                      1    4,00";
    assert_eq!(glossed(text).text, "Description | Quantity | Price\nBand | 2 | ∅\nBel | 1 | 4,00");
}

#[test]
fn only_a_foreign_field_is_put_into_english() {
    let document = glossed("Fecha de emisión: 01/03/2027");
    assert_eq!(document.in_own_terms("número de factura"), "invoice number");
    assert_eq!(document.in_own_terms("date of the base imponible"), "date of the base imponible");
}
