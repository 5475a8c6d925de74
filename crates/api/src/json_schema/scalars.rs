//! Enums, constants, and texts with their formats and patterns.

use serde_json::Value;
use weirgate_decide::{Format, Pattern, Rules, Shape};

use super::keywords::{rules_of, unsupported};
use super::{BYTES_PER_COUNT, Part, Resolver, invalid, phrase};
use crate::ApiError;

const MAX_PATTERNS: usize = 64;
/// How pydantic's pattern for a `Decimal` starts.
const DECIMAL_LEAD: &str = "^(?!^[-+.]*$)";

pub fn members_of(schema: &Value) -> Option<&[Value]> {
    schema["enum"].as_array().map(Vec::as_slice).or(schema.get("const").map(std::slice::from_ref))
}

pub fn bytes_of(member: &Value) -> usize {
    size_of_val(member) + member.as_str().map_or(0, str::len)
}

/// Any other format only describes its field.
fn format_named(name: &str) -> Option<Format> {
    Some(match name {
        "date" => Format::Date,
        "date-time" => Format::DateTime,
        "time" => Format::Time,
        "duration" | "time-delta" => Format::Duration,
        "email" | "idn-email" => Format::Email,
        "uri" | "url" | "iri" => Format::Url,
        "ipv4" | "ipv6" | "ipvanyaddress" => Format::IpAddress,
        "decimal" => Format::Decimal,
        _ if name.starts_with("uuid") || name == "guid" => Format::Uuid,
        _ => return None,
    })
}

impl<'schema> Resolver<'schema> {
    fn count_members(&mut self, members: &[Value]) -> Result<(), ApiError> {
        let length = |member: &Value| member.as_str().map_or(0, str::len);
        self.member_count +=
            members.iter().map(|it| 1 + length(it) / BYTES_PER_COUNT).sum::<usize>();
        if self.member_count > self.limits.labels.get() {
            return Err(invalid(format!(
                "schema is too big: expected at most {} enum members",
                self.limits.labels
            )));
        }
        members.iter().filter_map(Value::as_str).try_for_each(|member| phrase(member).map(drop))?;
        if members.iter().any(|member| member.is_array() || member.is_object()) {
            return Err(unsupported("an array or an object in \"enum\" or \"const\""));
        }
        self.grow(members.iter().map(bytes_of).sum())
    }

    /// Those that all parts allow.
    pub(super) fn members(&mut self, parts: &[Part]) -> Result<Option<Shape>, ApiError> {
        let lists: Vec<&[Value]> = parts.iter().filter_map(|it| members_of(it.schema)).collect();
        lists.iter().try_for_each(|members| self.count_members(members))?;
        let excluded = rules_of(parts, "string").excluded;
        let is_allowed = |member: &&Value| {
            !excluded.contains(member) && lists[1..].iter().all(|list| list.contains(member))
        };
        let allowed: Vec<&Value> = lists[0].iter().filter(is_allowed).collect();
        let is_constant = parts.iter().any(|part| part.schema.get("const").is_some())
            && parts.iter().all(|part| part.schema["nullable"] != true);
        Ok(match allowed[..] {
            [] => return Err(invalid("an \"enum\" must allow some value")),
            [Value::Null] => None,
            // A schema that demands `true` does not make it so.
            [only] if is_constant && !only.is_boolean() => Some(Shape::Constant(only.clone())),
            _ => {
                Some(Shape::Enum(allowed.into_iter().filter(|it| !it.is_null()).cloned().collect()))
            }
        })
    }

    pub(super) fn pattern(&mut self, source: &str) -> Result<Option<Pattern>, ApiError> {
        self.grow(phrase(source)?.len())?;
        let patterns = &mut self.resolved.patterns;
        if !patterns.contains_key(source) && patterns.len() == MAX_PATTERNS {
            return Err(invalid(format!(
                "schema is too big: expected at most {MAX_PATTERNS} different patterns"
            )));
        }
        Ok(patterns.entry(source.to_owned()).or_insert_with(|| Pattern::new(source).ok()).clone())
    }

    pub(super) fn text(&mut self, parts: &[Part], rules: &mut Rules) -> Result<Shape, ApiError> {
        let each = |keyword: &'static str| {
            parts.iter().filter_map(move |part| part.schema[keyword].as_str())
        };
        let is_decimal = each("pattern").any(|source| source.starts_with(DECIMAL_LEAD));
        let named = each("format").find_map(format_named).or(is_decimal.then_some(Format::Decimal));
        for source in each("pattern") {
            match self.pattern(source)? {
                Some(pattern) => rules.patterns.push(pattern),
                // zod spells each format out as a pattern, which the format's own reader keeps.
                None if named.is_some() => {}
                None => return Err(unsupported_pattern(source)),
            }
        }
        let format = named.or_else(|| rules.patterns.first().cloned().map(Format::of_pattern));
        Ok(format.map_or(Shape::Text, Shape::Formatted))
    }
}

pub fn unsupported_pattern(source: &str) -> ApiError {
    invalid(format!(
        "the \"pattern\" {source:.100} is not supported: it is malformed or too big, looks around \
         or refers back"
    ))
}
