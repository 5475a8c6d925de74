//! The tools that a request offers.

use serde_json::Value;
use weirgate_decide::{Field, Label};

use super::wire::Wire;
use crate::checker::{Checker, Path};
use crate::limits::PHRASE;
use crate::{ApiError, Limits, json_schema};

pub const MAX_TOOLS: usize = 128;

pub struct Tool {
    pub label: Label,
    pub fields: Vec<Field>,
    /// The JSON Schema, which says what is required.
    pub parameters: Value,
}

/// Only those that `tool_choice` leaves.
pub fn parse(checker: &mut Checker, wire: Wire, limits: &Limits) -> Result<Vec<Tool>, ApiError> {
    let choice = checker.field("tool_choice").unwrap_or(&Value::Null);
    if choice == "none" {
        return Ok(Vec::new());
    }
    let path = Path::Field("tools");
    let mut tools = Vec::new();
    let mut resolved = json_schema::Resolved::default();
    let chosen = wire.inside(choice, "function")["name"].as_str();
    let listed = checker.field("tools").map(|all| checker.array(path, Some(all), 0..=MAX_TOOLS));
    for (index, tool) in listed.unwrap_or_default().iter().enumerate() {
        let (function, own) = (wire.inside(tool, "function"), path.index(index));
        if wire == Wire::Responses && tool["type"] != "function" {
            checker.problem(own.key("type"), "only tools of type \"function\" can be called");
            continue;
        }
        let own = if wire == Wire::Responses { own } else { own.key("function") };
        let name = checker.string(own.key("name"), function.get("name"), PHRASE);
        if chosen.is_some_and(|chosen| chosen != name) {
            continue;
        }
        let parameters = &function["parameters"];
        let has_parameters =
            parameters.as_object().is_some_and(|schema| schema.keys().any(|key| key != "type"));
        let fields = match has_parameters {
            true => json_schema::fields_among_others(parameters, limits, &mut resolved)?,
            false => Vec::new(),
        };
        let description = function["description"].as_str().unwrap_or_default();
        checker.phrase(own.key("description"), description);
        let label = Label { name: name.to_owned(), description: description.to_owned() };
        tools.push(Tool { label, fields, parameters: parameters.clone() });
    }
    if chosen.is_some() && tools.is_empty() {
        checker.problem(Path::Field("tool_choice"), "it names a tool that is not in tools");
    }
    Ok(tools)
}
