//! A JSON Schema as the fields to extract, with its references and unions resolved.

use serde_json::Value;
use weirgate_decide::{Field, Shape};

use crate::json::utf16_length;
use crate::limits::MAX_PHRASE_LENGTH;
use crate::{ApiError, Limits};

const MAX_DEPTH: usize = 64;
/// A name or an enum member counts once more for each this many bytes.
const BYTES_PER_COUNT: usize = 1_000;
/// What the schemas of one request may grow to, once their references are resolved.
const MAX_RESOLVED_BYTES: usize = 16 << 20;

/// What a request's schemas have taken so far.
#[derive(Default)]
pub struct ResolvedBytes(usize);

struct Resolver<'schema> {
    root: &'schema Value,
    /// The references that are being followed.
    open: Vec<&'schema str>,
    limits: &'schema Limits,
    field_count: usize,
    member_count: usize,
    /// Unions of references can multiply without adding a field.
    steps: usize,
    resolved: &'schema mut ResolvedBytes,
}

fn invalid(message: impl Into<String>) -> ApiError {
    ApiError::InvalidSchema(message.into())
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
    fields_among_others(schema, limits, &mut ResolvedBytes::default())
}

pub fn fields_among_others(
    schema: &Value,
    limits: &Limits,
    resolved: &mut ResolvedBytes,
) -> Result<Vec<Field>, ApiError> {
    let mut resolver = Resolver {
        root: schema,
        open: Vec::new(),
        limits,
        field_count: 0,
        member_count: 0,
        steps: 0,
        resolved,
    };
    let has_properties =
        ["properties", "$ref", "allOf", "anyOf"].iter().any(|key| schema.get(key).is_some());
    match resolver.shape(schema, &mut None, 0)? {
        Some(Shape::Object(fields)) if has_properties => Ok(fields),
        _ => Err(invalid("schema must be an object with properties")),
    }
}

impl<'schema> Resolver<'schema> {
    fn grow(&mut self, bytes: usize) -> Result<(), ApiError> {
        self.resolved.0 += bytes;
        if self.resolved.0 > MAX_RESOLVED_BYTES {
            let mebibytes = MAX_RESOLVED_BYTES >> 20;
            return Err(invalid(format!(
                "schema is too big: expected at most {mebibytes} MiB in all, after resolving $ref"
            )));
        }
        Ok(())
    }

    /// `None` for a type that holds nothing. `description` becomes the nearest one.
    fn shape(
        &mut self,
        schema: &'schema Value,
        description: &mut Option<&'schema str>,
        depth: usize,
    ) -> Result<Option<Shape>, ApiError> {
        let most_fields = self.limits.schema_fields.get();
        self.steps += 1;
        if depth > MAX_DEPTH
            || self.steps > most_fields.saturating_mul(16)
            || self.field_count > most_fields
        {
            return Err(invalid(format!(
                "schema is too big: expected at most {most_fields} fields, {MAX_DEPTH} deep, \
                 after resolving $ref"
            )));
        }
        *description = description.or(schema["description"].as_str());
        if let Some(reference) = schema["$ref"].as_str() {
            return self.follow(reference, description, depth);
        }
        if let Some(members) = schema["enum"]
            .as_array()
            .map(Vec::as_slice)
            .or(schema.get("const").map(std::slice::from_ref))
        {
            return self.members(members);
        }
        if let Some(parts) = ["anyOf", "oneOf", "allOf"]
            .iter()
            .find_map(|key| schema[key].as_array())
            .filter(|_| schema.get("properties").is_none())
        {
            return self.combine(parts, schema.get("allOf").is_some(), description, depth);
        }
        let named = schema["type"]
            .as_array()
            .and_then(|types| types.iter().find(|name| *name != "null"))
            .unwrap_or(&schema["type"]);
        let implied = || if schema.get("properties").is_some() { "object" } else { "string" };
        Ok(Some(match named.as_str().unwrap_or_else(implied) {
            "string" => Shape::Text,
            "number" => Shape::Number,
            "integer" => Shape::Integer,
            "boolean" => Shape::Boolean,
            "array" => Shape::Array(
                self.shape(&schema["items"], &mut None, depth + 1)?.unwrap_or(Shape::Text).into(),
            ),
            "object" => Shape::Object(self.properties(&schema["properties"], depth)?),
            _ => return Ok(None),
        }))
    }

    fn follow(
        &mut self,
        reference: &'schema str,
        description: &mut Option<&'schema str>,
        depth: usize,
    ) -> Result<Option<Shape>, ApiError> {
        self.grow(reference.len())?;
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let target = target.ok_or_else(|| {
            invalid(format!(
                "$ref \"{reference:.100}\" is not a place in this schema; nothing is fetched"
            ))
        })?;
        if self.open.contains(&reference) {
            return Err(invalid(format!("$ref \"{reference:.100}\" is cyclic")));
        }
        self.open.push(reference);
        let shape = self.shape(target, description, depth + 1);
        self.open.pop();
        shape
    }

    fn members(&mut self, members: &[Value]) -> Result<Option<Shape>, ApiError> {
        self.member_count += members
            .iter()
            .map(|member| 1 + member.as_str().map_or(0, str::len) / BYTES_PER_COUNT)
            .sum::<usize>();
        if self.member_count > self.limits.labels.get() {
            return Err(invalid(format!(
                "schema is too big: expected at most {} enum members",
                self.limits.labels
            )));
        }
        members.iter().filter_map(Value::as_str).try_for_each(|member| phrase(member).map(drop))?;
        let bytes = |member: &Value| size_of_val(member) + member.as_str().map_or(0, str::len);
        self.grow(members.iter().map(bytes).sum())?;
        let scalars: Vec<Value> = members
            .iter()
            .filter(|member| member.is_string() || member.is_number() || member.is_boolean())
            .cloned()
            .collect();
        Ok((!scalars.is_empty()).then_some(Shape::Enum(scalars)))
    }

    /// A union is its first part that is not null; enums in a union, and objects in `allOf`, merge.
    fn combine(
        &mut self,
        parts: &'schema [Value],
        is_all: bool,
        description: &mut Option<&'schema str>,
        depth: usize,
    ) -> Result<Option<Shape>, ApiError> {
        let mut combined = None;
        for part in parts {
            match (&mut combined, self.shape(part, description, depth + 1)?) {
                (None, shape) => combined = shape,
                (Some(Shape::Enum(members)), Some(Shape::Enum(more))) => members.extend(more),
                (Some(Shape::Object(fields)), Some(Shape::Object(more))) if is_all => {
                    fields.retain(|field| more.iter().all(|other| other.name != field.name));
                    fields.extend(more);
                }
                _ => {}
            }
        }
        Ok(combined)
    }

    fn properties(
        &mut self,
        properties: &'schema Value,
        depth: usize,
    ) -> Result<Vec<Field>, ApiError> {
        if !properties.is_object() && !properties.is_null() {
            return Err(invalid("schema must be an object with properties"));
        }
        let mut fields = Vec::new();
        for (name, schema) in properties.as_object().into_iter().flatten() {
            self.field_count += 1 + name.len() / BYTES_PER_COUNT;
            let mut description = None;
            let Some(shape) = self.shape(schema, &mut description, depth + 1)? else { continue };
            // pydantic gives every field a title that only repeats its name.
            let title = schema["title"].as_str().map(phrase).transpose()?.filter(|title| {
                !title.replace(' ', "").eq_ignore_ascii_case(&name.replace('_', ""))
            });
            let format = schema["format"].as_str().map(phrase).transpose()?.map(|format| {
                format!("{name} {}", format.replace("uri", "url").replace("date-time", "date"))
            });
            let description = description.or(title).or(format.as_deref()).unwrap_or_default();
            let description = phrase(description)?.to_owned();
            self.grow(size_of::<Field>() + name.len() + description.len())?;
            fields.push(Field { name: phrase(name)?.to_owned(), description, shape });
        }
        Ok(fields)
    }
}
