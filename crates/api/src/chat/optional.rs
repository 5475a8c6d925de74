//! Leaves out the optional arguments that have no value. A required one stays, as null.

use std::collections::HashSet;

use serde_json::Value;

/// `schemas`, and all that their references and unions bring in, each once.
fn expanded<'schema>(
    mut schemas: Vec<&'schema Value>,
    root: &'schema Value,
) -> Vec<&'schema Value> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    while let Some(schema) = schemas.pop() {
        if !seen.insert(std::ptr::from_ref(schema)) {
            continue;
        }
        let reference = schema["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
        schemas.extend(reference.and_then(|pointer| root.pointer(pointer)));
        let unions = ["allOf", "anyOf", "oneOf"].map(|keyword| schema[keyword].as_array());
        schemas.extend(unions.into_iter().flatten().flatten());
        all.push(schema);
    }
    all
}

/// Whether nothing was found for it.
pub fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(|entries| entries.values().all(is_blank))
}

pub fn leave_out_blanks(arguments: &mut Value, schema: &Value) {
    prune(vec![arguments], vec![schema], schema);
}

/// The rows of a list are pruned together, so that each schema is read once.
fn prune(mut values: Vec<&mut Value>, schemas: Vec<&Value>, root: &Value) {
    values.retain(|value| value.is_object() || value.is_array());
    if values.is_empty() {
        return;
    }
    let schemas = expanded(schemas, root);
    let lists = schemas.iter().filter_map(|schema| schema["required"].as_array());
    let required: HashSet<&str> = lists.flatten().filter_map(Value::as_str).collect();
    let (mut items, mut by_name) = (Vec::new(), indexmap::IndexMap::<_, Vec<_>>::new());
    for value in values {
        match value {
            Value::Array(own) => items.extend(own),
            Value::Object(entries) => {
                entries.retain(|name, value| required.contains(&**name) || !is_blank(value));
                for (name, value) in entries {
                    by_name.entry(name.as_str()).or_default().push(value);
                }
            }
            _ => {}
        }
    }
    prune(items, schemas.iter().filter_map(|schema| schema.get("items")).collect(), root);
    for (name, values) in by_name {
        prune(values, schemas.iter().filter_map(|it| it["properties"].get(name)).collect(), root);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_required_blanks_stay_at_every_depth() {
        let schema = json!({
            "required": ["to"],
            "properties": { "rows": { "items": { "anyOf": [{ "$ref": "#/$defs/row" }] } } },
            "$defs": { "row": { "required": ["sku"] } },
        });
        let mut arguments = json!({
            "to": null,
            "cc": null,
            "address": { "city": null },
            "rows": [{ "sku": null, "size": null, "count": 2 }],
        });
        leave_out_blanks(&mut arguments, &schema);
        assert_eq!(arguments, json!({ "to": null, "rows": [{ "sku": null, "count": 2 }] }));
    }
}
