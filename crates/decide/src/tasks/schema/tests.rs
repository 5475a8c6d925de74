use std::ops::Bound;

use serde_json::{Value, json};

use super::*;
use crate::{Calibration, ModelNames};

const FOUND: f64 = 0.99;

fn field(name: &str, shape: Shape) -> Field {
    Field { name: name.to_owned(), description: String::new(), shape }
}

fn ruled(shape: Shape, rules: Rules) -> Shape {
    Shape::Ruled(shape.into(), rules.into())
}

/// The data, and each path's probability, where a tier was sure of all of `data`'s fields.
fn conformed(fields: &[Field], data: Value) -> (Value, Value) {
    let sure = |path: &String| Evidence { path: path.clone(), probability: FOUND, place: None };
    let evidence = data.as_object().unwrap().keys().map(sure).collect();
    let profile = Calibration::in_use(&ModelNames::default(), None).profile.shapes;
    let Extraction { data, evidence } =
        conform(Extraction { data, evidence }, fields, "", &profile);
    (data, evidence.into_iter().map(|own| (own.path, own.probability)).collect())
}

fn is_low(probability: &Value) -> bool {
    probability.as_f64().unwrap() < 0.3
}

#[test]
fn a_scalar_that_breaks_a_rule_is_a_doubtful_null_and_a_list_is_kept_whole() {
    let positive =
        Rules { ranges: vec![(Bound::Excluded(0.0), Bound::Unbounded)], ..Rules::default() };
    let cents = Rules { multiples_of: vec![0.01], ..Rules::default() };
    let one = Rules { counts: vec![0..=1], is_set: true, ..Rules::default() };
    let fields = [
        field("seats", ruled(Shape::Integer, positive)),
        field("price", ruled(Shape::Number, cents)),
        field("tags", ruled(Shape::Array(Shape::Text.into()), one)),
    ];
    let (data, evidence) =
        conformed(&fields, json!({ "seats": 0, "price": 19.99, "tags": ["a", "b", "a"] }));
    assert_eq!(data, json!({ "seats": null, "price": 19.99, "tags": ["a", "b"] }));
    assert!(is_low(&evidence["seats"]) && is_low(&evidence["tags"]), "{evidence}");
    assert_eq!(evidence["price"], FOUND);
}

#[test]
fn a_moment_is_respelled_for_its_pattern_but_gets_no_zone() {
    let in_utc = Rules { patterns: vec![Pattern::new("Z$").unwrap()], ..Rules::default() };
    let shape = ruled(Shape::Formatted(Format::DateTime), in_utc);
    let fields = [field("zoned", shape.clone()), field("local", shape)];
    let filled = json!({ "zoned": "2027-01-05T09:00:00+02:00", "local": "2027-01-05T09:00:00" });
    let (data, evidence) = conformed(&fields, filled);
    assert_eq!(data, json!({ "zoned": "2027-01-05T07:00:00Z", "local": "2027-01-05T09:00:00" }));
    assert!(evidence["zoned"] == FOUND && is_low(&evidence["local"]), "{evidence}");
}

#[test]
fn a_branch_is_chosen_by_its_tag_or_else_by_its_fields() {
    let branch = |tag: &str, own: &str| {
        Shape::Object(vec![field("by", Shape::Constant(tag.into())), field(own, Shape::Text)])
    };
    let union = Shape::union(vec![branch("post", "street"), branch("mail", "inbox")]).unwrap();
    let fields = [Field::spread(union)];
    let (data, evidence) = conformed(&fields, json!({ "by": null, "street": null, "inbox": "a" }));
    assert_eq!(data, json!({ "by": "mail", "inbox": "a" }));
    assert!(evidence.get("street").is_none() && evidence["by"].as_f64() > Some(0.9), "{evidence}");
    let (data, _) = conformed(&fields, json!({ "by": "post", "street": null, "inbox": "a" }));
    assert_eq!(data, json!({ "by": "post", "street": null }));
    let (_, evidence) = conformed(&fields, json!({ "by": null, "street": null, "inbox": null }));
    assert_eq!(evidence["by"], 0.5);
}

#[test]
fn a_scalar_takes_the_first_type_of_its_union_that_fits() {
    let either = Shape::union(vec![Shape::Integer, Shape::Text]).unwrap();
    let fields = [field("gate", either.clone()), field("row", either)];
    let (data, _) = conformed(&fields, json!({ "gate": "B-12", "row": "7" }));
    assert_eq!(data, json!({ "gate": "B-12", "row": 7 }));
}

#[test]
fn a_short_member_keeps_its_sign() {
    let members = [json!("A-"), json!("A"), json!("in-progress"), json!(7)];
    assert_eq!(members.each_ref().map(words_of_member), ["A-", "A", "in progress", "7"]);
}
