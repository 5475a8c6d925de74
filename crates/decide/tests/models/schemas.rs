//! Formats, dictionaries, tuples, enums and booleans.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use weirgate_decide::*;

use crate::{cascade_without_tiers, inquiry};

fn field(name: &str, shape: Shape) -> Field {
    Field { name: name.to_owned(), description: String::new(), shape }
}

fn members(names: &[&str]) -> Shape {
    Shape::Enum(names.iter().map(|name| json!(name)).collect())
}

fn pair(shape: Shape) -> Shape {
    Shape::Tuple { places: vec![field("", shape); 2], rest: None }
}

async fn extract(text: &str, fields: &[Field]) -> Extraction {
    inquiry().await.extract(&text.into(), fields).await.unwrap()
}

#[tokio::test]
async fn a_sign_tells_a_dictionarys_members_apart() {
    let grades = field("grades", Shape::Dictionary(members(&["A-", "A"]).into()));
    let filled = extract("Grades:\nMath: A\nArt: A-", &[grades]).await;
    assert_eq!(filled.data, json!({ "grades": { "Math": "A", "Art": "A-" } }));
}

#[tokio::test]
async fn a_denial_or_a_placeholder_is_not_taken_for_its_word() {
    let fields = [
        field("decision", members(&["accepted", "declined", "pending"])),
        field("is_signed", Shape::Boolean),
        field("fragile", Shape::Boolean),
        field("currency", members(&["EUR", "USD"])),
    ];
    let text = "Decision: not accepted\nStatus: unsigned\nFragile: not stated\nFee: 30";
    assert_eq!(
        extract(text, &fields).await.data,
        json!({ "decision": "declined", "is_signed": false, "fragile": null, "currency": null })
    );
}

#[tokio::test]
async fn a_bills_sums_say_whether_it_is_paid() {
    let fields = [field("status", members(&["unpaid", "partly_paid", "paid"]))];
    for (paid, owed, status) in [(0, 90, "unpaid"), (30, 60, "partly_paid"), (90, 0, "paid")] {
        let text = format!("Total: £90\nPaid to date: £{paid}\nOutstanding: £{owed}");
        assert_eq!(extract(&text, &fields).await.data["status"], status);
    }
}

#[tokio::test]
async fn a_form_gives_what_is_ticked() {
    let fields = [
        field("cabin", members(&["inside", "balcony", "suite"])),
        field("meals", Shape::Array(members(&["breakfast", "lunch", "dinner"]).into())),
        field("brings_a_car", Shape::Boolean),
        field("has_pets", Shape::Boolean),
    ];
    let text = "Cabin: Inside ☐ Balcony ☒ Suite ☐\nMeals\n[x] Breakfast\n[ ] Lunch\n[x] Dinner\n\
        Will you bring a car? ( ) Yes (•) No\nAny pets? ( ) Yes ( ) No";
    let expected = json!({
        "cabin": "balcony", "meals": ["breakfast", "dinner"],
        "brings_a_car": false, "has_pets": null,
    });
    assert_eq!(extract(text, &fields).await.data, expected);
}

#[tokio::test]
async fn an_unsettled_day_and_a_guessed_member_are_in_doubt() {
    let fields = [
        field("signed", Shape::Formatted(Format::Date)),
        field("seating", members(&["indoor", "outdoor"])),
    ];
    let probability = async |text: &str, path: &str| {
        let evidence = extract(text, &fields).await.evidence;
        evidence.iter().find(|own| own.path == path).unwrap().probability
    };
    assert!(probability("Signed: 05/06/2027", "signed").await <= 0.5);
    assert!(probability("Signed: 05/06/2027\nEnds: 30/06/2027", "signed").await > 0.9);
    assert!(probability("We would like a table in the garden.", "seating").await < 0.9);
}

const SURVEY: &str = "Visited: 7 July 2027\nCorner: 48.2, -1.7\nBird counts:\nHeron: 3\nCoot: 12";

fn survey() -> ([Field; 3], Value) {
    let fields = [
        field("visited", Shape::Formatted(Format::Date)),
        field("corner", pair(Shape::Number)),
        field("bird_counts", Shape::Dictionary(Shape::Integer.into())),
    ];
    let counts = json!({ "Heron": 3, "Coot": 12 });
    (fields, json!({ "visited": "2027-07-07", "corner": [48.2, -1.7], "bird_counts": counts }))
}

#[tokio::test]
async fn a_date_a_tuple_and_a_dictionary_have_their_shapes() {
    let (fields, expected) = survey();
    assert_eq!(extract(SURVEY, &fields).await.data, expected);
}

/// An engine that always writes this.
struct Scripted(Value);

#[async_trait::async_trait]
impl ChatEngine for Scripted {
    async fn complete(&self, _: u64, _: Value) -> Result<Value, DecideError> {
        let content = self.0.to_string();
        let logprobs = json!({ "content": [{ "token": content, "logprob": -0.01 }] });
        Ok(json!({ "choices": [{ "message": { "content": content }, "logprobs": logprobs }] }))
    }
}

#[tokio::test]
async fn an_engines_answer_takes_the_same_shapes_and_invents_no_key() {
    let entry = |key: &str, value: u8| json!({ "key": key, "value": value });
    let counts = [entry("Heron", 3), entry("Swan", 1), entry("Coot", 12)];
    let calibration = Calibration::in_use(&ModelNames::default(), None);
    let (fields, expected) = survey();
    for day in ["7 July 2027", "2027-07-07"] {
        let written =
            json!({ "visited": day, "corner": { "1": 48.2, "2": -1.7 }, "bird_counts": counts });
        let engine = Arc::new(Scripted(written));
        let tier = EngineTier { engine, has_vision: false, timeout: Duration::from_hours(1) };
        let cascade = cascade_without_tiers(None, &calibration).then(tier, 0.0);
        let filled = Inquiry::new(&cascade, 1).extract(&SURVEY.into(), &fields).await.unwrap();
        assert_eq!(filled.data, expected);
    }
}
