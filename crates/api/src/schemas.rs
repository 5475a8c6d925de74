//! JSON Schemas: of the types that serde reads and writes, and pieces for what is parsed by hand.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

/// A name, a schema and a meaning, as [`object`] takes them.
pub type Property = (&'static str, Value, &'static str);

fn generated<T: JsonSchema>(settings: SchemaSettings) -> Value {
    let settings =
        settings.with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.into()
}

pub fn read<T: JsonSchema>() -> Value {
    generated::<T>(SchemaSettings::draft2020_12().for_deserialize())
}

pub fn written<T: JsonSchema>() -> Value {
    generated::<T>(SchemaSettings::draft2020_12().for_serialize())
}

fn bounded(mut schema: Value, [least, most]: [&str; 2], size: RangeInclusive<usize>) -> Value {
    if *size.start() > 0 {
        schema[least] = (*size.start()).into();
    }
    if *size.end() < usize::MAX {
        schema[most] = (*size.end()).into();
    }
    schema
}

pub fn of_type(name: &str) -> Value {
    json!({ "type": name })
}

pub fn string(length: RangeInclusive<usize>) -> Value {
    bounded(of_type("string"), ["minLength", "maxLength"], length)
}

pub fn array(item: Value, count: RangeInclusive<usize>) -> Value {
    bounded(json!({ "type": "array", "items": item }), ["minItems", "maxItems"], count)
}

pub fn list(item: Value) -> Value {
    array(item, 0..=usize::MAX)
}

pub fn map(value: Value) -> Value {
    json!({ "type": "object", "additionalProperties": value })
}

pub fn entries(value: Value, count: RangeInclusive<usize>) -> Value {
    bounded(map(value), ["minProperties", "maxProperties"], count)
}

pub fn any_of(schemas: impl IntoIterator<Item = Value>) -> Value {
    json!({ "anyOf": schemas.into_iter().collect::<Value>() })
}

/// Each field has a name, a schema and a meaning. A name that ends in `?` is optional.
pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value, &'a str)>) -> Value {
    let mut object = json!({ "type": "object", "properties": {} });
    let mut required = Vec::new();
    for (name, mut schema, meaning) in fields {
        if !meaning.is_empty() {
            schema["description"] = meaning.into();
        }
        object["properties"][name.trim_end_matches('?')] = schema;
        required.extend((!name.ends_with('?')).then_some(name));
    }
    object["required"] = required.into();
    object
}
