//! A JSON Schema as the fields to extract, with its references and unions resolved.

mod containers;
mod keywords;
mod scalars;
#[cfg(test)]
mod tests;
mod unions;

use std::collections::HashMap;

use serde_json::Value;
use weirgate_decide::{Field, Pattern, Rules, Shape};

use self::keywords::{check_support, holds_nothing, rules_of, types_of};
use crate::json::utf16_length;
use crate::limits::MAX_PHRASE_LENGTH;
use crate::{ApiError, Limits};

const MAX_DEPTH: usize = 64;
const STEPS_PER_FIELD: usize = 32;
/// A name or an enum member counts once more for each this many bytes.
const BYTES_PER_COUNT: usize = 1_000;
/// What the schemas of one request may grow to, once their references are resolved.
const MAX_RESOLVED_BYTES: usize = 16 << 20;

/// What a request's schemas have taken so far.
#[derive(Default)]
pub struct Resolved {
    bytes: usize,
    /// Each is compiled once. `None` for one that is not supported.
    patterns: HashMap<String, Option<Pattern>>,
}

/// One of the schemas that a value must keep together, as `allOf` and `$ref` bring them in.
#[derive(Clone)]
struct Part<'schema> {
    schema: &'schema Value,
    /// The references that led to it.
    open: Vec<&'schema str>,
    /// Its unions of which a branch is already among the parts.
    chosen_unions: Vec<&'static str>,
}

/// The nearest words that say what a field is.
#[derive(Default)]
struct Wording<'schema> {
    description: Option<&'schema str>,
    format: Option<&'schema str>,
}

struct Resolver<'schema> {
    root: &'schema Value,
    limits: &'schema Limits,
    field_count: usize,
    member_count: usize,
    /// Unions of references can multiply without adding a field.
    steps: usize,
    resolved: &'schema mut Resolved,
}

fn invalid(message: impl Into<String>) -> ApiError {
    ApiError::InvalidSchema(message.into())
}

fn no_object() -> ApiError {
    invalid("schema must be an object with properties")
}

/// A name, a description or an enum member.
fn phrase(text: &str) -> Result<&str, ApiError> {
    if utf16_length(text) <= MAX_PHRASE_LENGTH {
        return Ok(text);
    }
    Err(invalid(format!(
        "\"{text:.40}…\" is too long: expected at most {MAX_PHRASE_LENGTH} characters"
    )))
}

pub fn fields(schema: &Value, limits: &Limits) -> Result<Vec<Field>, ApiError> {
    fields_among_others(schema, limits, &mut Resolved::default())
}

pub fn fields_among_others(
    schema: &Value,
    limits: &Limits,
    resolved: &mut Resolved,
) -> Result<Vec<Field>, ApiError> {
    let mut resolver =
        Resolver { root: schema, limits, field_count: 0, member_count: 0, steps: 0, resolved };
    let says_what_it_holds = (["properties", "$ref", "allOf", "anyOf", "oneOf"].iter())
        .chain(&["patternProperties", "propertyNames"])
        .any(|key| schema.get(key).is_some())
        || schema.get("additionalProperties").is_some_and(|other| *other != false);
    if !says_what_it_holds {
        return Err(no_object());
    }
    let root = Part { schema, open: Vec::new(), chosen_unions: Vec::new() };
    let shape = resolver.shape(vec![root], &mut Wording::default(), 0)?.ok_or_else(no_object)?;
    match shape {
        Shape::Object(fields) => Ok(fields),
        _ if is_object(&shape) || matches!(shape.without_rules(), Shape::Dictionary(_)) => {
            Ok(vec![Field::spread(shape)])
        }
        _ => Err(no_object()),
    }
}

/// Whether it has fields, in one form or in several.
fn is_object(shape: &Shape) -> bool {
    match shape.without_rules() {
        Shape::Union { sought, .. } => is_object(sought),
        other => matches!(other, Shape::Object(_)),
    }
}

impl<'schema> Part<'schema> {
    fn inner(&self, schema: &'schema Value) -> Self {
        Self { schema, open: self.open.clone(), chosen_unions: Vec::new() }
    }
}

/// What each part has under `keyword`.
fn each<'schema>(parts: &[Part<'schema>], keyword: &str) -> Vec<Part<'schema>> {
    parts.iter().filter_map(|part| Some(part.inner(part.schema.get(keyword)?))).collect()
}

impl<'schema> Resolver<'schema> {
    fn grow(&mut self, bytes: usize) -> Result<(), ApiError> {
        self.resolved.bytes += bytes;
        if self.resolved.bytes > MAX_RESOLVED_BYTES {
            let mebibytes = MAX_RESOLVED_BYTES >> 20;
            return Err(invalid(format!(
                "schema is too big: expected at most {mebibytes} MiB in all, after resolving $ref"
            )));
        }
        Ok(())
    }

    fn step(&mut self, count: usize, depth: usize) -> Result<(), ApiError> {
        let most_fields = self.limits.schema_fields.get();
        self.steps += count;
        if depth > MAX_DEPTH
            || self.steps > most_fields.saturating_mul(STEPS_PER_FIELD)
            || self.field_count > most_fields
        {
            return Err(invalid(format!(
                "schema is too big: expected at most {most_fields} fields, {MAX_DEPTH} deep, \
                 after resolving $ref"
            )));
        }
        Ok(())
    }

    /// Adds `part` to `parts`, with all that its `$ref` and its `allOf` bring in.
    fn gather(
        &mut self,
        part: Part<'schema>,
        parts: &mut Vec<Part<'schema>>,
        depth: usize,
    ) -> Result<(), ApiError> {
        self.step(1, depth)?;
        check_support(part.schema)?;
        parts.push(part.clone());
        if let Some(reference) = part.schema["$ref"].as_str() {
            let target = self.follow(&part, reference)?;
            self.gather(target, parts, depth + 1)?;
        }
        let mut others = part.schema["allOf"].as_array().into_iter().flatten();
        others.try_for_each(|other| self.gather(part.inner(other), parts, depth + 1))
    }

    fn follow(
        &mut self,
        from: &Part<'schema>,
        reference: &'schema str,
    ) -> Result<Part<'schema>, ApiError> {
        self.grow(reference.len())?;
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let target = target.ok_or_else(|| {
            invalid(format!(
                "$ref \"{reference:.100}\" is not a place in this schema; nothing is fetched"
            ))
        })?;
        if from.open.contains(&reference) {
            return Err(invalid(format!("$ref \"{reference:.100}\" is cyclic")));
        }
        self.step(0, from.open.len())?;
        let mut target = from.inner(target);
        target.open.push(reference);
        Ok(target)
    }

    /// The shape of a value that keeps all of `schemas`. `None` if only null does.
    fn shape(
        &mut self,
        schemas: Vec<Part<'schema>>,
        wording: &mut Wording<'schema>,
        depth: usize,
    ) -> Result<Option<Shape>, ApiError> {
        let mut parts = Vec::new();
        schemas.into_iter().try_for_each(|schema| self.gather(schema, &mut parts, depth))?;
        self.shape_of_parts(&parts, wording, depth)
    }

    fn shape_of_parts(
        &mut self,
        parts: &[Part<'schema>],
        wording: &mut Wording<'schema>,
        depth: usize,
    ) -> Result<Option<Shape>, ApiError> {
        self.step(parts.len(), depth)?;
        let first = |keyword: &str| parts.iter().find_map(|part| part.schema[keyword].as_str());
        wording.description = wording.description.or(first("description"));
        wording.format = wording.format.or(first("format"));
        if parts.iter().any(|part| holds_nothing(part.schema)) {
            return Ok(None);
        }
        if let Some(union) = unions::first_open(parts) {
            return self.union(parts, union, wording, depth);
        }
        if parts.iter().any(|part| scalars::members_of(part.schema).is_some()) {
            return self.members(parts);
        }
        let mut branches = Vec::new();
        for name in types_of(parts)? {
            let mut rules = rules_of(parts, name);
            self.grow(rules.excluded.iter().map(scalars::bytes_of).sum())?;
            let shape = match name {
                "string" => self.text(parts, &mut rules)?,
                "number" => Shape::Number,
                "integer" => Shape::Integer,
                "boolean" => Shape::Boolean,
                "array" => self.array(parts, &mut rules, depth + 1)?,
                _ => self.object(parts, &mut rules, depth + 1)?,
            };
            let has_rules = rules != Rules::default();
            branches.push(if has_rules { Shape::Ruled(shape.into(), rules.into()) } else { shape });
        }
        unions::one_of(branches)
    }
}
