//! An admin reply as a table for people.

use comfy_table::{Table, presets};
use serde_json::Value;

/// A list or a report gets a row for each item, and anything else a row for each field.
pub fn render(reply: &Value, columns: &[&str]) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    match reply.get("data").or(reply.get("rows")).and_then(Value::as_array) {
        Some(rows) if rows.is_empty() => return "Nothing to show.\n".to_owned(),
        Some(rows) => {
            let all_columns = fields(&rows[0]).map(|(name, _)| name.as_str());
            let columns: Vec<&str> =
                if columns.is_empty() { all_columns.collect() } else { columns.to_vec() };
            table.set_header(columns.iter().map(|name| name.to_uppercase()));
            table.add_rows(rows.iter().map(|row| columns.iter().map(|name| cell(&row[name]))));
            if let Some(totals) = reply.get("totals") {
                let total = |(index, name): (usize, &&str)| match totals.get(name) {
                    Some(sum) => cell(sum),
                    None if index == 0 => "total".to_owned(),
                    None => String::new(),
                };
                table.add_row(columns.iter().enumerate().map(total));
            }
        }
        None => {
            table.add_rows(fields(reply).map(|(name, value)| [name.clone(), cell(value)]));
        }
    }
    table.trim_fmt() + "\n"
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.to_owned(),
        Value::String(text) => text.clone(),
        Value::Object(_) => fields(value)
            .map(|(name, it)| format!("{name}: {}", cell(it)))
            .collect::<Vec<_>>()
            .join("\n"),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().map(cell).collect::<Vec<_>>().join("\n\n")
        }
        other => other.to_string(),
    }
}
