//! answer, entities, extract and verify.

use serde_json::{Value, json};
use weirgate_decide::*;

use crate::{filler, inquiry, labels};

const INVOICE: &str = "Harbour Tools Ltd\nInvoice no: HT-2041\nInvoice date: 3 March 2027\n\n\
    Item         Qty   Price\nClaw hammer  2     $600.00\nHand saw     3     $400.00\n\n\
    Subtotal: $2,400.00\nTax: $120.00\nTotal: $2,520.00\n\n\
    We received your bank transfer, so nothing is owed.";

fn field(name: &str, shape: Shape) -> Field {
    Field { name: name.to_owned(), description: String::new(), shape }
}

async fn extract(text: &str, fields: &[Field]) -> Value {
    inquiry().await.extract(&text.into(), fields).await.unwrap().data
}

fn slice(text: &str, start: usize, end: usize) -> String {
    text.chars().take(end).skip(start).collect()
}

#[tokio::test]
async fn offsets_survive_emoji_accents_and_line_ends() {
    let text =
        "\u{feff}🙂🙂 Cafe\u{301} notes\r\n\r\nIda\u{a0}Brandt called from Oslo about the boiler.";
    let questions = ["Who called?".to_owned(), "What colour is the car?".to_owned()];
    let answers = inquiry().await.answer(&text.into(), &questions).await.unwrap();
    let Excerpt { text: found, start, end } = answers[0].clone().unwrap().excerpt;
    assert_eq!((found.as_str(), slice(text, start, end)), ("Ida\u{a0}Brandt", found.clone()));
    assert!(answers[1].is_none());

    let entities =
        inquiry().await.entities(&text.into(), &labels(&["person", "city"])).await.unwrap();
    let found: Vec<_> = entities
        .iter()
        .map(|entity| (entity.label, slice(text, entity.excerpt.start, entity.excerpt.end)))
        .collect();
    assert_eq!(found, [(0, "Ida\u{a0}Brandt".to_owned()), (1, "Oslo".to_owned())]);
}

#[tokio::test]
async fn the_last_sentence_of_a_long_text_is_read() {
    let text = filler(19_000) + "The spare key is kept by Ida Brandt, who paid a deposit of $450.";
    let answer = inquiry()
        .await
        .answer(&text.as_str().into(), &["Who keeps the spare key?".to_owned()])
        .await
        .unwrap();
    assert_eq!(answer[0].as_ref().unwrap().excerpt.text, "Ida Brandt");
    assert_eq!(extract(&text, &[field("deposit", Shape::Number)]).await, json!({ "deposit": 450 }));
}

#[tokio::test]
async fn a_script_without_spaces_is_never_split_inside_a_character() {
    let around: String =
        "我的包裹到现在还没有送到请帮我查一下".chars().cycle().take(2_500).collect();
    let text = format!("{around}。The parcel is in Oslo.{around}");
    let questions = ["Where is the parcel?".to_owned()];
    let answers = inquiry().await.answer(&text.as_str().into(), &questions).await.unwrap();
    let Excerpt { text: found, start, end } = answers[0].clone().unwrap().excerpt;
    assert_eq!([found, slice(&text, start, end)], ["Oslo"; 2]);
    assert_eq!(extract(&text, &[field("total", Shape::Number)]).await, json!({ "total": null }));
}

#[tokio::test]
async fn a_broad_type_yields_only_to_a_narrower_one_that_holds() {
    let text = "The novelist Ida Brandt wrote her first book in 1998.";
    for (types, expected) in [
        (["person", "writer", "year"], [(1, "Ida Brandt"), (2, "1998")]),
        (["person", "vehicle", "year"], [(0, "Ida Brandt"), (2, "1998")]),
    ] {
        let entities = inquiry().await.entities(&text.into(), &labels(&types)).await.unwrap();
        let found: Vec<_> =
            entities.iter().map(|entity| (entity.label, entity.excerpt.text.as_str())).collect();
        assert_eq!(found, expected);
    }
}

#[tokio::test]
async fn entities_are_of_any_type_and_repeats_count() {
    let text =
        "On 4 May she took ibuprofen, paid $12.50 for order A-7731, and took ibuprofen again.";
    let entities = inquiry()
        .await
        .entities(&text.into(), &labels(&["date", "drug", "amount", "order number"]))
        .await
        .unwrap();
    let found: Vec<_> =
        entities.iter().map(|entity| (entity.label, entity.excerpt.text.as_str())).collect();
    assert_eq!(
        found,
        [(0, "4 May"), (1, "ibuprofen"), (2, "$12.50"), (3, "A-7731"), (1, "ibuprofen")]
    );
}

#[tokio::test]
async fn numbers_read_correctly_and_an_integer_is_never_a_cut_fraction() {
    for (written, number) in [
        ("1,150.00", json!(1150)),
        ("1.150,00", json!(1150)),
        ("1 150,00", json!(1150)),
        ("(12.50)", json!(-12.5)),
        ("-3", json!(-3)),
        ("1,204.10 DR", json!(1204.1)),
    ] {
        let fields = [field("balance", Shape::Number)];
        assert_eq!(extract(&format!("Balance: {written}"), &fields).await["balance"], number);
    }
    assert_eq!(
        extract("Rooms: 2.5", &[field("rooms", Shape::Integer)]).await["rooms"],
        Value::Null
    );
}

#[tokio::test]
async fn an_invoice_is_filled_and_an_absent_field_takes_no_neighbours_value() {
    let item = Shape::Object(vec![
        field("item", Shape::Text),
        field("quantity", Shape::Integer),
        field("price", Shape::Number),
    ]);
    let fields = [
        field("invoice_number", Shape::Text),
        field(
            "vendor",
            Shape::Object(vec![field("name", Shape::Text), field("phone", Shape::Text)]),
        ),
        field("items", Shape::Array(item.into())),
        field("total", Shape::Number),
        field("shipping_cost", Shape::Number),
        field("due_date", Shape::Text),
        field("delivery_date", Shape::Text),
        field("is_paid", Shape::Boolean),
        field("payment_method", Shape::Enum(vec![json!("card"), json!("bank_transfer")])),
        field("colour", Shape::Enum(vec![json!("red"), json!("blue")])),
    ];
    let Extraction { data, evidence } =
        inquiry().await.extract(&INVOICE.into(), &fields).await.unwrap();
    let expected = json!({
        "invoice_number": "HT-2041",
        "vendor": { "name": "Harbour Tools Ltd", "phone": null },
        "items": [
            { "item": "Claw hammer", "quantity": 2, "price": 600 },
            { "item": "Hand saw", "quantity": 3, "price": 400 },
        ],
        "total": 2520, "shipping_cost": null, "due_date": null, "delivery_date": null,
        "is_paid": true, "payment_method": "bank_transfer", "colour": null,
    });
    assert_eq!(data, expected);
    let place = |path: &str| {
        evidence
            .iter()
            .find(|one| one.path == path)
            .unwrap()
            .place
            .clone()
            .map(|at| slice(INVOICE, at.start, at.end))
    };
    assert_eq!(
        [place("total"), place("items.1.item"), place("vendor.phone")],
        [Some("$2,520.00".into()), Some("Hand saw".into()), None]
    );
}

#[tokio::test]
async fn arrays_have_their_declared_type_and_the_texts_order() {
    let fields = [
        field("skills", Shape::Array(Shape::Text.into())),
        field("scores", Shape::Array(Shape::Integer.into())),
    ];
    let data = extract("Skills: welding, forklift and first aid\nScores: 9, 4, 7", &fields).await;
    assert_eq!(
        data,
        json!({ "skills": ["welding", "forklift", "first aid"], "scores": [9, 4, 7] })
    );
}

#[tokio::test]
async fn only_the_fields_own_whole_value_verifies() {
    let verify = async |text: &str, name: &str, value: &str| {
        inquiry().await.verify(&text.into(), &labels(&[name])[0], value).await.unwrap()
    };
    let right = verify(INVOICE, "total", "2520").await;
    assert!(right.probability > 0.9 && right.found == ["$2,520.00"]);
    for wrong in ["2400", "252", "25.20"] {
        assert_eq!(verify(INVOICE, "total", wrong).await.probability, 0.0);
    }
    assert!(verify(INVOICE, "invoice date", "2027-03-03").await.probability > 0.5);
    assert!(
        verify("Ida Brandt has rented the flat since May.", "tenant", "ida brandt")
            .await
            .probability
            > 0.5
    );
}

#[tokio::test]
async fn a_key_that_names_a_like_thing_fills_nothing() {
    let text = "Invoice number: INV-2041\nDate: 2025-03-04\nSubtotal: $25.85\nClient ID: C-17";
    let fields = [
        field("due_date", Shape::Text),
        field("order_number", Shape::Text),
        field("total", Shape::Number),
        field("invoice_date", Shape::Text),
        field("customer_id", Shape::Text),
    ];
    assert_eq!(
        extract(text, &fields).await,
        json!({
            "due_date": null, "order_number": null, "total": null,
            "invoice_date": "2025-03-04", "customer_id": "C-17",
        })
    );
}

#[tokio::test]
async fn a_long_number_keeps_every_digit() {
    let (text, account) = ("Account: 12345678901234567890", &labels(&["account"])[0]);
    for (value, matches) in [("12345678901234567890", true), ("12345678901234567891", false)] {
        let verified = inquiry().await.verify(&text.into(), account, value).await.unwrap();
        assert_eq!(verified.probability > 0.5, matches);
    }
    assert_eq!(extract(text, &[field("account", Shape::Integer)]).await["account"], Value::Null);
}

#[tokio::test]
async fn a_csv_file_gives_its_rows() {
    let row = Shape::Object(vec![
        field("name", Shape::Text),
        field("city", Shape::Text),
        field("amount", Shape::Number),
    ]);
    let fields = [field("rows", Shape::Array(row.into()))];
    let rows = json!([
        { "name": "Ida Brandt", "city": "Berlin", "amount": 1150 },
        { "name": "Tom Reed", "city": null, "amount": 90 },
    ]);
    for delimiter in [",", ";", "\t"] {
        let text = "\u{feff}name,city,amount\r\n\"Ida Brandt\",Berlin,1150\r\nTom Reed,,90\r\n";
        assert_eq!(extract(&text.replace(',', delimiter), &fields).await["rows"], rows);
    }
}

#[tokio::test]
async fn a_spreadsheets_wrapped_empty_and_scientific_cells_are_read_as_they_are() {
    let row = Shape::Object(vec![
        field("name", Shape::Text),
        field("amount", Shape::Number),
        field("paid", Shape::Boolean),
    ]);
    let text = "Name,Q1 units,Amount,Paid\r\nIda,1,1.50,TRUE\r\n\"Acme\n\nNorth\",7,1.20E+12,FALSE\r\n\
        ,,,\r\n\r\nTom,2,1.00E-05,FALSE\r\nAnn,3,4.00,\r\n";
    let rows = json!([
        { "name": "Ida", "amount": 1.5, "paid": true },
        { "name": "Acme North", "amount": 1_200_000_000_000_u64, "paid": false },
        { "name": "Tom", "amount": 0.000_01, "paid": false },
        { "name": "Ann", "amount": 4, "paid": null },
    ]);
    assert_eq!(extract(text, &[field("rows", Shape::Array(row.into()))]).await["rows"], rows);
}

#[tokio::test]
async fn enums_come_from_the_text_and_in_its_order() {
    let members = |names: &[&str]| Shape::Enum(names.iter().map(|name| json!(name)).collect());
    let fields = [
        field("tags", Shape::Array(members(&["blue", "green", "red"]).into())),
        field("blood_type", members(&["A", "B", "O"])),
    ];
    assert_eq!(
        extract("Tags: red, blue", &fields).await,
        json!({ "tags": ["red", "blue"], "blood_type": null })
    );
}

#[tokio::test]
async fn an_address_is_read_in_parts() {
    let parts = ["street", "city", "postcode"].map(|name| field(name, Shape::Text));
    let fields = [field("address", Shape::Object(parts.into()))];
    assert_eq!(
        extract("Ida lives at 4 Mill Lane, Bath BA1 1AA.", &fields).await["address"],
        json!({ "street": "4 Mill Lane", "city": "Bath", "postcode": "BA1 1AA" })
    );
    assert_eq!(extract("Ida lives in Berlin.", &fields).await["address"]["city"], "Berlin");
}

#[tokio::test]
async fn every_row_of_a_long_table_is_read_from_the_columns_of_its_first_rows() {
    let row = Shape::Object(vec![field("product", Shape::Text), field("units", Shape::Integer)]);
    let note = |number: usize| if number.is_multiple_of(7) { "" } else { "ok" };
    let lines = (1..=600).map(|number| format!("Lamp {number},{},{}\n", 3 * number, note(number)));
    let text = "product name,units sold,note\n".to_owned() + &lines.collect::<String>();
    let rows: Value = (1..=600)
        .map(|number| json!({ "product": format!("Lamp {number}"), "units": 3 * number }))
        .collect();
    assert_eq!(extract(&text, &[field("rows", Shape::Array(row.into()))]).await["rows"], rows);
}

#[tokio::test]
async fn a_name_counts_where_it_stands_again_in_a_long_text() {
    let text = format!(
        "Odalys Wrenfield opened the meeting. {}Tobias Ekwueme read the minutes. {}\
         The members then elected Odalys Wrenfield as their treasurer. {}",
        filler(1_200),
        filler(900),
        filler(600)
    );
    let filled = extract(&text, &[field("treasurer_name", Shape::Text)]).await;
    assert_eq!(filled, json!({ "treasurer_name": "Odalys Wrenfield" }));
}

#[tokio::test]
async fn a_long_list_keeps_every_item() {
    let parts: Vec<String> = (1..=80).map(|number| format!("brass hinge size {number}")).collect();
    let text = format!("Parts:\n- {}", parts.join("\n- "));
    let data = extract(&text, &[field("parts", Shape::Array(Shape::Text.into()))]).await;
    assert_eq!(data["parts"], json!(parts));
}

#[tokio::test]
async fn the_end_of_a_long_question_is_read() {
    let questions = [filler(1_100) + "Who called about the boiler?"];
    let text = "Ida Brandt called about the boiler on Monday.".into();
    let answers = inquiry().await.answer(&text, &questions).await.unwrap();
    assert_eq!(answers[0].as_ref().unwrap().excerpt.text, "Ida Brandt");
}

#[tokio::test]
async fn a_range_gives_its_ends_and_a_customers_number_is_not_the_customer() {
    let fields = [field("min_pay", Shape::Number), field("max_pay", Shape::Number)];
    let ends = extract("Post: Cook\nPay: $40-55K", &fields).await;
    assert_eq!(ends, json!({ "min_pay": 40_000, "max_pay": 55_000 }));
    let text = "Harbour Tools Ltd\nInvoice no: 77\nCustomer no: C-17\nTotal: $40.00";
    assert_eq!(extract(text, &[field("customer", Shape::Text)]).await["customer"], Value::Null);
}

#[tokio::test]
async fn a_clauses_number_is_no_quantity() {
    let text = "6. Access. The Owner may enter on notice.\n\
        7. Cleaning fee. The Hirer shall pay £85 towards the cleaning of the hall.";
    assert_eq!(extract(text, &[field("cleaning_fee", Shape::Number)]).await["cleaning_fee"], 85);
}

#[tokio::test]
async fn a_code_is_surely_of_a_type_only_after_its_label() {
    let text = "Order A-7731 was for the model K90.";
    let found = inquiry().await.entities(&text.into(), &labels(&["order number"])).await.unwrap();
    let sure = found.iter().filter(|it| it.probability >= 0.85).map(|it| it.excerpt.text.as_str());
    assert_eq!(sure.collect::<Vec<_>>(), ["A-7731"]);
}

#[tokio::test]
async fn a_signers_title_names_the_signer_and_not_the_small_print() {
    let text = "Dear Mr Roe,\n\nYour loan is approved.\n\nYours sincerely,\n\nIda Brandt\n\
        Branch Manager\n\nHarbour Bank plc is registered in Scotland.";
    let data = extract(text, &[field("branch_manager", Shape::Text)]).await;
    assert_eq!(data["branch_manager"], "Ida Brandt");
}

#[tokio::test]
async fn a_value_that_is_called_an_earlier_one_is_never_sure() {
    let text = "This ticket has nothing to do with your earlier ticket TK-88120, which is closed.";
    let fields = [field("ticket_number", Shape::Text)];
    let Extraction { data, evidence, .. } =
        inquiry().await.extract(&text.into(), &fields).await.unwrap();
    assert!(data["ticket_number"].is_null() || evidence[0].probability < 0.85, "{data}");
}
