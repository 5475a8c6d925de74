use serde_json::{Value, json};
use weirgate_decide::{Format, Shape, plain};

use super::fields;
use crate::{ApiError, Limits};

fn resolved(property: Value) -> Result<Vec<weirgate_decide::Field>, ApiError> {
    let definitions = json!({
        "Day": { "type": "string", "format": "date", "description": "A day" },
        "Size": { "enum": ["small", "large"], "type": "string" },
        "Base": { "type": "object", "properties": { "id": { "type": "integer" } } },
    });
    fields(&json!({ "properties": { "a": property }, "$defs": definitions }), &Limits::default())
}

/// What a tier is asked for.
fn sought(property: Value) -> Shape {
    plain(&resolved(property).unwrap()).remove(0).shape
}

fn names(shape: Shape) -> Vec<String> {
    let Shape::Object(fields) = shape else { panic!("{shape:?}") };
    fields.into_iter().map(|field| field.name).collect()
}

#[test]
fn formats_are_found_behind_unions_references_and_patterns() {
    let clock = r"^(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d)?$";
    for (schema, format) in [
        (json!({ "anyOf": [{ "$ref": "#/$defs/Day" }, { "type": "null" }] }), Format::Date),
        (json!({ "type": ["string", "null"], "format": "date-time" }), Format::DateTime),
        (json!({ "type": "string", "pattern": clock }), Format::Time),
        (json!({ "type": "string", "pattern": r"^\d{4}-\d{2}-\d{2}$" }), Format::Date),
        (json!({ "format": "email", "pattern": r"^(?!\.)\S+@\S+$" }), Format::Email),
    ] {
        assert_eq!(sought(schema), Shape::Formatted(format));
    }
    let loose = sought(json!({ "pattern": r"^[\d-]+$" }));
    assert!(matches!(loose, Shape::Formatted(Format::Pattern(_))));
}

#[test]
fn a_decimal_is_a_number() {
    let text = json!({ "type": "string", "pattern": r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$" });
    let decimal = json!({ "anyOf": [{ "type": "number" }, text, { "type": "null" }] });
    assert_eq!(sought(decimal), Shape::Number);
    assert_eq!(sought(text), Shape::Formatted(Format::Decimal));
}

#[test]
fn what_stands_beside_a_reference_or_a_union_counts_too() {
    let own = json!({ "note": { "type": "string" } });
    let base = json!({ "$ref": "#/$defs/Base" });
    assert_eq!(names(sought(json!({ "allOf": [base], "properties": own }))), ["note", "id"]);
    assert_eq!(names(sought(json!({ "$ref": "#/$defs/Base", "properties": own }))), ["note", "id"]);
    let other = json!({ "properties": { "code": {} } });
    let either = json!({ "properties": own, "oneOf": [base, other] });
    assert_eq!(names(sought(either)), ["note", "id", "code"]);
    // A definition may be both extended and held without being cyclic.
    assert!(resolved(json!({ "allOf": [base], "properties": { "parent": base } })).is_ok());
    let described = resolved(json!({ "$ref": "#/$defs/Day", "description": "When" })).unwrap();
    assert_eq!(described[0].description, "When");
}

#[test]
fn dictionaries_and_tuples_are_read_in_each_spelling() {
    let number = json!({ "type": "number" });
    for schema in [
        json!({ "type": "object", "additionalProperties": number }),
        json!({ "propertyNames": { "type": "string" }, "additionalProperties": number }),
        json!({ "type": "object", "patternProperties": { "^q": number } }),
    ] {
        assert_eq!(sought(schema), Shape::Dictionary(Shape::Number.into()));
    }
    let by_size = json!({ "propertyNames": { "$ref": "#/$defs/Size" } });
    assert_eq!(names(sought(by_size)), ["small", "large"]);
    for schema in [
        json!({ "type": "array", "prefixItems": [number, number], "items": false }),
        json!({ "type": "array", "items": [number, number] }),
    ] {
        assert!(matches!(sought(schema), Shape::Tuple { places, rest: None } if places.len() == 2));
    }
}

#[test]
fn a_constant_is_given_unless_it_may_be_null() {
    assert!(plain(&resolved(json!({ "const": "bill" })).unwrap()).is_empty());
    let nullable = json!({ "anyOf": [{ "const": "bill" }, { "type": "null" }] });
    assert_eq!(sought(nullable), Shape::Enum(vec![json!("bill")]));
    assert_eq!(sought(json!({ "const": true })), Shape::Boolean);
}

#[test]
fn what_is_not_supported_is_refused_by_its_name() {
    let object = json!({ "$ref": "#/$defs/Base" });
    let of = |shape: Value| json!({ "properties": { "id": shape } });
    for (schema, name) in [
        (json!({ "if": {}, "then": {} }), "\"if\""),
        (json!({ "not": { "minimum": 3 } }), "\"not\""),
        (json!({ "type": "array", "contains": {} }), "\"contains\""),
        (json!({ "type": "float" }), "\"float\""),
        (json!({ "pattern": "^(?=a)" }), "\"pattern\""),
        (json!({ "enum": [[1]] }), "\"enum\""),
        (json!({ "prefixItems": [object] }), "\"prefixItems\""),
        (json!({ "patternProperties": { "a": {}, "b": {} } }), "\"patternProperties\""),
        (json!({ "oneOf": [object, of(json!({ "type": "array" }))] }), "\"oneOf\""),
    ] {
        let refusal = resolved(schema).unwrap_err();
        assert!(matches!(&refusal, ApiError::InvalidSchema(it) if it.contains(name)), "{refusal}");
    }
}
