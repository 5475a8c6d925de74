//! Which of a document's values a field gets, and that it gets none of another field's.

use serde_json::{Value, json};
use weirgate_decide::*;

use crate::inquiry;

/// Asks for each key of `expected`. `numbers` names those that are null and numeric.
async fn assert_read(text: &str, expected: Value, numbers: &[&str]) {
    let field = |(name, value): (&String, &Value)| {
        let is_number = value.is_number() || numbers.contains(&name.as_str());
        let shape = if is_number { Shape::Number } else { Shape::Text };
        Field { name: name.clone(), description: String::new(), shape }
    };
    let fields: Vec<Field> = expected.as_object().unwrap().iter().map(field).collect();
    assert_eq!(inquiry().await.extract(&text.into(), &fields).await.unwrap().data, expected);
}

#[tokio::test]
async fn an_absent_field_takes_nothing_from_a_key_that_means_something_else() {
    let text = "Otter Tools Ltd\n4 Mill Lane, Bath BA1 1AA\n\nP.O. no: 55120\n\
        Issued: 3 March 2027\nSub-total: £80.00\nTo pay: £80.00";
    let expected = json!({
        "vendor": "Otter Tools Ltd", "customer": null, "invoice_number": null,
        "po_number": "55120", "due_date": null, "tax": null, "total": 80,
    });
    assert_read(text, expected, &["tax"]).await;
}

#[tokio::test]
async fn a_receipt_read_column_by_column_gives_its_total_and_not_the_cash() {
    let text = "OTTER CAFE\nSUBT0TAL\nTAX\nT0TAL\nCASH\nCHANGE\n12.00\n0.96\n12.96\n20.00\n7.04";
    assert_read(text, json!({ "total": 12.96, "tax": 0.96 }), &[]).await;
}

#[tokio::test]
async fn a_quote_only_fills_in_what_the_new_message_leaves_open() {
    let text =
        "Sorry, the total is now $610.00.\n\nIda\n\n> Order number: A-7731\n> Total: $680.00";
    assert_read(text, json!({ "total": 610, "order_number": "A-7731" }), &[]).await;
}

#[tokio::test]
async fn a_rate_and_its_amount_go_to_their_own_fields() {
    let text = "Goods: $200.00\nState tax (6.5%): $13.00";
    assert_read(text, json!({ "tax": 13, "tax_rate": 6.5 }), &[]).await;
}

#[tokio::test]
async fn the_contacts_at_the_head_of_a_page_are_its_writers() {
    let note = "Otter Haulage Ltd\nTel 020 7946 0100\n\nDelivery note\nDriver: Ida Brandt";
    assert_read(note, json!({ "driver_phone": null }), &[]).await;
    assert_read(note, json!({ "carrier_phone": "020 7946 0100" }), &[]).await;
    let cv = "Ida Brandt\nida@example.com | 020 7946 0100\n\nExperience\nAnalyst, 2021-2024";
    assert_read(cv, json!({ "candidate_phone": "020 7946 0100" }), &[]).await;
}

#[tokio::test]
async fn a_contact_under_one_partys_heading_is_not_anothers() {
    let text = "Pupil details\nName: Ida Brandt\nPhone:\nParent details\nPhone: 020 7946 0100";
    assert_read(text, json!({ "pupil_phone": null, "parent_phone": "020 7946 0100" }), &[]).await;
}

#[tokio::test]
async fn a_contact_that_nothing_ties_to_its_party_is_not_sure() {
    let text = "The boiler is leaking again. Please ring 020 7946 0100.".into();
    let probability = async |name: &str| {
        let field = Field { name: name.into(), description: String::new(), shape: Shape::Text };
        let extraction = inquiry().await.extract(&text, &[field]).await.unwrap();
        assert_eq!(extraction.data[name], "020 7946 0100");
        extraction.evidence[0].probability
    };
    assert!(probability("customer_phone").await < 0.85 && probability("phone").await > 0.85);
}

#[tokio::test]
async fn a_blank_on_a_form_is_not_filled_from_its_neighbour() {
    let text = "Name: Ida Brandt\nWork phone:\nHome phone: 020 7946 0100";
    assert_read(text, json!({ "work_phone": null, "home_phone": "020 7946 0100" }), &[]).await;
}
