//! The keywords that need no resolving: types, constraints, and those that are refused.

use std::ops::Bound;

use serde_json::Value;
use weirgate_decide::Rules;

use super::{Part, invalid};
use crate::ApiError;

const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
const OF_OBJECTS: [&str; 4] =
    ["properties", "additionalProperties", "patternProperties", "propertyNames"];
const OF_ARRAYS: [&str; 2] = ["items", "prefixItems"];
/// Each would change what a value is, in a way that extraction cannot follow.
const UNSUPPORTED: [&str; 7] =
    ["if", "then", "else", "dependentSchemas", "contains", "$dynamicRef", "$recursiveRef"];
/// These are harmless only while they say nothing about a value.
const SUPPORTED_IF_BARE: [&str; 3] = ["unevaluatedProperties", "unevaluatedItems", "contentSchema"];
const MAX_EXCLUDED: usize = 64;

pub fn unsupported(construct: impl std::fmt::Display) -> ApiError {
    invalid(format!("{construct} is not supported in a schema"))
}

/// `true`, `false` or `{}`.
pub fn is_bare(schema: &Value) -> bool {
    schema.is_boolean() || schema.as_object().is_some_and(|keywords| keywords.is_empty())
}

/// The scalars that a `not` rules out, if that is all that it does.
fn excluded_by(not: &Value) -> Option<&[Value]> {
    let (keyword, value) = not.as_object().filter(|it| it.len() == 1)?.iter().next()?;
    let excluded = match keyword.as_str() {
        "const" => std::slice::from_ref(value),
        "enum" => value.as_array()?,
        "type" if value == "null" => &[],
        _ => return None,
    };
    let is_small = |value: &Value| match value {
        Value::String(text) => text.len() <= super::BYTES_PER_COUNT,
        other => !other.is_array() && !other.is_object(),
    };
    (excluded.len() <= MAX_EXCLUDED && excluded.iter().all(is_small)).then_some(excluded)
}

pub fn check_support(schema: &Value) -> Result<(), ApiError> {
    let Some(keywords) = schema.as_object() else {
        let problem =
            || invalid("a field's schema must be an object, such as {\"type\": \"string\"}");
        return schema.as_bool().map(drop).ok_or_else(problem);
    };
    let has = |keyword: &str, is_refused: fn(&Value) -> bool| {
        keywords.get(keyword).is_some_and(is_refused).then(|| format!("\"{keyword}\""))
    };
    let holds_schemas = |by_name: &Value| {
        by_name.as_object().is_some_and(|all| all.values().take(MAX_EXCLUDED).any(Value::is_object))
    };
    let refused = (UNSUPPORTED.iter().find_map(|keyword| has(keyword, |_| true)))
        .or_else(|| SUPPORTED_IF_BARE.iter().find_map(|keyword| has(keyword, |it| !is_bare(it))))
        .or_else(|| has("not", |not| !is_bare(not) && excluded_by(not).is_none()))
        .or_else(|| has("dependencies", holds_schemas));
    refused.map_or(Ok(()), |keyword| Err(unsupported(keyword)))
}

/// Whether nothing but null keeps the schema.
pub fn holds_nothing(schema: &Value) -> bool {
    *schema == false
        || schema["type"] == "null"
        || schema.get("not").is_some_and(|not| is_bare(not) && *not != false)
}

/// The types that all parts allow, less null, in the order of the first to name any.
pub fn types_of(parts: &[Part]) -> Result<Vec<&'static str>, ApiError> {
    let mut common: Option<Vec<&'static str>> = None;
    for named in parts.iter().map(|part| &part.schema["type"]).filter(|named| !named.is_null()) {
        let names = named.as_array().map_or(std::slice::from_ref(named), Vec::as_slice);
        if names.len() > TYPES.len() {
            return Err(invalid("\"type\" names a type twice"));
        }
        let known = |name: &Value| {
            let unknown = || unsupported(format!("the type {:.40}", name.to_string()));
            TYPES.into_iter().find(|known| name == known).ok_or_else(unknown)
        };
        let own = names.iter().map(known).collect::<Result<Vec<_>, _>>()?;
        let shared = |name: &'static str| match name {
            _ if own.contains(&name) => Some(name),
            "number" | "integer" if own.contains(&"number") || own.contains(&"integer") => {
                Some("integer")
            }
            _ => None,
        };
        common = Some(common.map_or(own.clone(), |it| it.into_iter().filter_map(shared).collect()));
    }
    let has_any = |keywords: &[&str]| {
        parts.iter().any(|part| keywords.iter().any(|key| part.schema.get(key).is_some()))
    };
    match common {
        Some(types) if types.is_empty() => Err(invalid("a field's schemas share no \"type\"")),
        Some(types) => Ok(types.into_iter().filter(|name| *name != "null").collect()),
        None if has_any(&OF_OBJECTS) => Ok(vec!["object"]),
        None if has_any(&OF_ARRAYS) => Ok(vec!["array"]),
        None => Ok(vec!["string"]),
    }
}

/// The constraints on a value of one type, less its patterns.
pub fn rules_of(parts: &[Part], type_name: &str) -> Rules {
    let mut rules = Rules::default();
    let counted = match type_name {
        "string" => Some(["minLength", "maxLength"]),
        "array" => Some(["minItems", "maxItems"]),
        "object" => Some(["minProperties", "maxProperties"]),
        _ => None,
    };
    for Part { schema, .. } in parts {
        rules.excluded.extend_from_slice(excluded_by(&schema["not"]).unwrap_or_default());
        rules.is_set |= schema["uniqueItems"] == true;
        let Some(keywords) = counted else {
            add_number_rules(schema, &mut rules);
            continue;
        };
        let [least, most] = keywords.map(|key| schema[key].as_f64().map(|count| count as usize));
        rules
            .counts
            .extend(least.or(most).map(|_| least.unwrap_or(0)..=most.unwrap_or(usize::MAX)));
    }
    rules
}

fn add_number_rules(schema: &Value, rules: &mut Rules) {
    // Older drafts mark a bound as exclusive with `true`, and newer ones give that bound itself.
    let bounds = |inclusive: &str, exclusive: &str| {
        let marked = if schema[exclusive] == true { Bound::Excluded } else { Bound::Included };
        let own = schema[inclusive].as_f64().map(marked);
        own.into_iter().chain(schema[exclusive].as_f64().map(Bound::Excluded))
    };
    rules.ranges.extend(bounds("minimum", "exclusiveMinimum").map(|it| (it, Bound::Unbounded)));
    rules.ranges.extend(bounds("maximum", "exclusiveMaximum").map(|it| (Bound::Unbounded, it)));
    rules.multiples_of.extend(schema["multipleOf"].as_f64().filter(|step| *step > 0.0));
}
