//! Arrays of objects, from tables as they are printed.

use serde_json::{Value, json};
use weirgate_decide::*;

use crate::inquiry;

async fn rows(text: &str, array: &str, fields: &[(&str, Shape)]) -> (Value, Vec<Evidence>) {
    let field =
        |name: &str, shape| Field { name: name.to_owned(), description: String::new(), shape };
    let row = fields.iter().map(|(name, shape)| field(name, shape.clone())).collect();
    let schema = [field(array, Shape::Array(Shape::Object(row).into()))];
    let Extraction { data, evidence } =
        inquiry().await.extract(&text.into(), &schema).await.unwrap();
    (data[array].clone(), evidence)
}

fn line() -> [(&'static str, Shape); 4] {
    [
        ("description", Shape::Text),
        ("quantity", Shape::Number),
        ("unit_price", Shape::Number),
        ("amount", Shape::Number),
    ]
}

fn probability(evidence: &[Evidence], path: &str) -> f64 {
    evidence.iter().find(|one| one.path == path).unwrap().probability
}

#[tokio::test]
async fn one_order_gives_the_same_rows_however_it_is_printed() {
    let expected = json!([
        { "description": "Fern", "quantity": 2, "unit_price": 4, "amount": 8 },
        { "description": "Red maple in a pot", "quantity": 3, "unit_price": 15.5, "amount": 46.5 },
    ]);
    for text in [
        "Item       Qty    Rate    Total\nFern         2    4.00     8.00\n\nPage 1 of 2\n\u{c}\
         Item       Qty    Rate    Total\nRed maple    3   15.50    46.50\nin a pot\n\n\
             Subtotal   54.50",
        "GREEN LANE\n2 x Fern @ 4.00   8.00\nRed maple in a pot\n  3 @ 15.50   46.50\n\
         TOTAL   54.50\nCASH   60.00",
        "Ware                 Preis   Zahl   Betrag\nFern                  4,00      2     8,00\n\
         Red maple in a pot   15,50      3    46,50\n\nSumme   54,50",
    ] {
        let (rows, evidence) = rows(text, "line_items", &line()).await;
        assert_eq!(rows, expected, "{text}");
        assert!(probability(&evidence, "line_items") > 0.9, "{text}");
    }
}

#[tokio::test]
async fn a_field_without_a_column_takes_no_other() {
    let text = "Service      Amount\nPruning       80.00\nMulching      35.00";
    let (rows, _) = rows(text, "line_items", &line()).await;
    let row = |name: &str, amount: u32| json!({ "description": name, "quantity": null, "unit_price": null, "amount": amount });
    assert_eq!(rows, json!([row("Pruning", 80), row("Mulching", 35)]));
}

#[tokio::test]
async fn rows_that_do_not_add_up_are_doubted() {
    let text = "Item    Qty   Price   Amount\nFern      2    4.00     8.00\n\
        Ivy       3    2.00    60.00\n\n\
        Subtotal   14.00";
    let (_, evidence) = rows(text, "line_items", &line()).await;
    let [whole, sound, odd] = ["line_items", "line_items.0.amount", "line_items.1.amount"]
        .map(|path| probability(&evidence, path));
    assert!(whole < 0.8 && sound > 0.9 && odd < 0.8, "{whole} {sound} {odd}");
}

#[tokio::test]
async fn an_array_takes_the_table_under_its_own_caption() {
    let text = "Earnings\nDescription     Amount\nWages           900.00\nBonus            50.00\n\
        \n\
        Deductions\nDescription     Amount\nPension          45.00\nUnion dues        5.00";
    let fields = [("description", Shape::Text), ("amount", Shape::Number)];
    let amounts = async |array: &str| {
        let (rows, _) = rows(text, array, &fields).await;
        rows.as_array().unwrap().iter().map(|row| row["amount"].clone()).collect::<Value>()
    };
    assert_eq!(amounts("deductions").await, json!([45, 5]));
    assert_eq!(amounts("entries").await, json!([900, 50, 45, 5]));
}

#[tokio::test]
async fn a_heading_may_be_a_part_of_the_fields_name() {
    let text = "Part      Ordered   Shipped\nBolt M8       100        80\nNut M8         50";
    let fields = [("part", Shape::Text), ("quantity_shipped", Shape::Integer)];
    let expected = json!([
        { "part": "Bolt M8", "quantity_shipped": 80 },
        { "part": "Nut M8", "quantity_shipped": null },
    ]);
    assert_eq!(rows(text, "lines", &fields).await.0, expected);
}
