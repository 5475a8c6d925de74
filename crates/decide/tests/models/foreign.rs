//! Bills in other languages. The documents are model-labelled.

use serde_json::json;
use weirgate_decide::*;

use crate::{inquiry, labels};

const BILL: &str = "Holzwerk Brandner OHG\nAm Sägebach 14\n83022 Rosenheim\n\n\
    Rechnungs-Nr.: RE-0418\nKunden-Nr.: 55102\nRechnungsdatum: 4. März 2027\n\n\
    Summe netto       278,00 €\nMwSt. 19 %         52,82 €\nRechnungsbetrag   330,82 €";

#[tokio::test]
async fn a_schema_in_either_language_gets_the_documents_own_words() {
    for names in [
        ["vendor", "invoice_number", "invoice_date", "total"],
        ["lieferant", "rechnungsnummer", "rechnungsdatum", "gesamtbetrag"],
    ] {
        let shapes = [Shape::Text, Shape::Text, Shape::Text, Shape::Number];
        let field =
            |(name, shape): (&str, _)| Field { name: name.into(), description: "".into(), shape };
        let fields: Vec<Field> = names.into_iter().zip(shapes).map(field).collect();
        let data = inquiry().await.extract(&BILL.into(), &fields).await.unwrap().data;
        assert_eq!(
            json!(names.map(|name| &data[name])),
            json!(["Holzwerk Brandner OHG", "RE-0418", "4. März 2027", 330.82])
        );
    }
}

#[tokio::test]
async fn a_date_verifies_in_the_documents_language_and_in_numbers() {
    let field = &labels(&["invoice date"])[0];
    for (value, is_right) in [("4. März 2027", true), ("2027-03-04", true), ("4. Mai 2027", false)]
    {
        let verified = inquiry().await.verify(&BILL.into(), field, value).await.unwrap();
        assert_eq!(verified.probability > 0.5, is_right, "{value}");
        assert_eq!(verified.found, ["4. März 2027"]);
    }
}
