//! A second look for a union's chosen branch. In the first, all branches' fields were rivals, and
//! `total` may have taken the value that `amount` was to have.

use std::collections::HashSet;

use serde_json::Value;

use crate::{Extraction, Field, Shape};

/// The spans of each object in which a field is missing while one that was dropped had a value.
/// `kept` is what became of `filled`.
pub fn to_seek_again(sought: &[Field], kept: &Value, filled: &Value) -> Vec<Field> {
    let has_lost = |it: &Field| kept.get(&it.name).is_none() && !filled[&it.name].is_null();
    let is_missing =
        |it: &Field| it.shape.is_span() && kept.get(&it.name).is_some_and(Value::is_null);
    let is_in_doubt = sought.iter().any(has_lost) && sought.iter().any(is_missing);
    let again = |field: &Field| {
        let own = kept.get(&field.name)?;
        let Shape::Object(children) = &field.shape else {
            return (is_in_doubt && field.shape.is_span()).then(|| field.clone());
        };
        let children = to_seek_again(children, own, &filled[&field.name]);
        (!children.is_empty()).then(|| Field { shape: Shape::Object(children), ..field.clone() })
    };
    sought.iter().filter_map(again).collect()
}

/// Puts the values of `second` where `filled` has none.
pub fn add_found(filled: &mut Extraction, second: Extraction) {
    fn add(own: &mut Value, found: Value, path: &str, added: &mut HashSet<String>) {
        let Value::Object(found) = found else { return };
        for (name, value) in found {
            let path = format!("{path}{name}");
            if value.is_object() {
                add(&mut own[&name], value, &format!("{path}."), added);
            } else if own[&name].is_null() {
                own[&name] = value;
                added.insert(path);
            }
        }
    }
    let mut added = HashSet::new();
    add(&mut filled.data, second.data, "", &mut added);
    filled.evidence.retain(|own| !added.contains(&own.path));
    filled.evidence.extend(second.evidence.into_iter().filter(|own| added.contains(&own.path)));
}
