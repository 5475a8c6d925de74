//! The capabilities in the API description.

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::{
    ANY_LENGTH, BATCH_ITEMS, Capability, LEVELS, MODEL, PHRASE, PHRASE_OR_EMPTY, TEXT_LENGTH,
    answer, classify, entities, extract, image, rate, tree, verify, yes_no,
};
use crate::openapi::schemas::{any_of, array, list, map, object, of_type, string, written};
use crate::openapi::{Group, Operation};

type Fields = Vec<(&'static str, Value, &'static str)>;

fn tree_reference() -> Value {
    json!({ "$ref": "#/components/schemas/Tree" })
}

pub fn tree() -> Value {
    map(any_of([
        string(PHRASE_OR_EMPTY),
        object([("description?", string(PHRASE_OR_EMPTY), ""), ("labels?", tree_reference(), "")]),
    ]))
}

/// Its summary, its own fields, and one result.
fn parts(capability: Capability) -> (&'static str, Fields, Value) {
    let (phrase, any_text) = (|| string(PHRASE), || string(PHRASE_OR_EMPTY));
    let labels = |name, listed| {
        (
            name,
            any_of([array(phrase(), listed), map(any_text())]),
            "Names, or a map from names to descriptions.",
        )
    };
    let one_or_many = |one, many| {
        vec![(one, phrase(), "Send this or its plural."), (many, array(phrase(), BATCH_ITEMS), "")]
    };
    match capability {
        Capability::YesNo => {
            let hints = vec![
                ("when_true?", any_text(), "What counts as yes."),
                ("when_false?", any_text(), "What counts as no."),
            ];
            (
                "Is a statement true of the text?",
                [one_or_many("statement?", "statements?"), hints].concat(),
                written::<yes_no::Verdict>(),
            )
        }
        Capability::Classify => (
            "Which label fits?",
            vec![labels("labels", classify::LISTED_LABELS)],
            written::<classify::Choice>(),
        ),
        Capability::ClassifyTree => {
            let meaning =
                "A map from names to descriptions, or to objects with `description` and `labels`.";
            (
                "Which leaf of a tree fits?",
                vec![("tree", tree_reference(), meaning)],
                written::<tree::Walk>(),
            )
        }
        Capability::Rate => (
            "Where does it stand on a scale?",
            vec![("scale", array(phrase(), LEVELS), "From low to high.")],
            written::<rate::Rating>(),
        ),
        Capability::Answer => (
            "Which words answer a question?",
            one_or_many("question?", "questions?"),
            written::<answer::Answered>(),
        ),
        Capability::Entities => (
            "Which words name things of these types?",
            vec![labels("types", entities::LISTED_TYPES)],
            written::<entities::Mentions>(),
        ),
        Capability::Extract => {
            let schema = object([("properties", map(of_type("object")), "")]);
            let fields = vec![
                ("schema", schema, "A JSON Schema of an object."),
                ("evidence?", of_type("boolean"), "Adds each field's probability and place."),
            ];
            ("Fill a schema", fields, written::<extract::Extracted>())
        }
        Capability::Verify => {
            let field = object([("name", phrase(), ""), ("description?", any_text(), "")]);
            (
                "Does a field have this value?",
                vec![
                    ("field", field, ""),
                    ("value", any_of(["string", "number"].map(of_type)), ""),
                ],
                written::<verify::Verified>(),
            )
        }
    }
}

fn example(capability: Capability) -> Value {
    let mut body = match capability {
        Capability::YesNo => json!({ "statements": ["Someone has paid.", "A parcel is late."] }),
        Capability::Classify => json!({ "labels": ["billing", "shipping"] }),
        Capability::ClassifyTree => {
            json!({ "tree": { "billing": { "labels": { "payment": "", "refund": "" } }, "shipping": "" } })
        }
        Capability::Rate => json!({ "scale": ["unhappy", "neutral", "happy"] }),
        Capability::Answer => json!({ "questions": ["Who paid?", "Where is the office?"] }),
        Capability::Entities => json!({ "types": ["person", "amount"] }),
        Capability::Extract => {
            json!({ "schema": { "properties": { "amount": { "type": "number" } } }, "evidence": true })
        }
        Capability::Verify => json!({ "field": { "name": "amount" }, "value": 129.6 }),
    };
    body["text"] = "Ida Brandt paid $129.60 on 14 March.".into();
    body
}

pub fn operations() -> Vec<Operation> {
    let shared: Fields = vec![
        (
            "text?",
            string(TEXT_LENGTH),
            "Send `text`, `texts` or `image`. An image may have a text beside it.",
        ),
        ("texts?", array(string(TEXT_LENGTH), BATCH_ITEMS), ""),
        ("image?", string(ANY_LENGTH), "JPEG, PNG or WebP, as base64 or a data URL."),
        (
            "detail?",
            json!({ "enum": image::DETAILS }),
            "Sets an image's price, and the size at which a vision model sees it.",
        ),
    ];
    let operation = |capability| {
        let (summary, fields, result) = parts(capability);
        let batch = |result: &Value| object([("results", list(result.clone()), "")]);
        let reply = any_of([result.clone(), batch(&any_of([result.clone(), batch(&result)]))]);
        Operation::new(Group::Decisions, &format!("POST /v1/{MODEL}/{capability}"), summary, reply)
            .noting("A plural field puts the replies under `results`, in order.")
            .body(object([shared.clone(), fields].concat()))
            .example(example(capability))
    };
    Capability::iter().map(operation).collect()
}
