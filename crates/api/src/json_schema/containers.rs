//! Objects, dictionaries, lists and tuples.

use std::collections::HashMap;

use serde_json::Value;
use weirgate_decide::{Field, Rules, Shape};

use super::keywords::{is_bare, unsupported};
use super::scalars::unsupported_pattern;
use super::{BYTES_PER_COUNT, Part, Resolver, Wording, each, is_object, no_object, phrase};
use crate::ApiError;
use crate::scoring::words_of;

/// The parts that say something about a value.
fn telling<'schema>(parts: &[Part<'schema>], keyword: &str) -> Vec<Part<'schema>> {
    each(parts, keyword).into_iter().filter(|part| !is_bare(part.schema)).collect()
}

/// What a line of a document can hold: a scalar, or a few of them.
fn fits_a_line(shape: &Shape) -> bool {
    match shape.without_rules() {
        Shape::Array(item) => item.is_scalar(),
        other => other.is_scalar() || matches!(other, Shape::Tuple { .. }),
    }
}

/// What a row of a table can hold.
fn fits_a_row(shape: &Shape) -> bool {
    match shape.without_rules() {
        Shape::Dictionary(value) => value.is_scalar(),
        other => is_object(other) || fits_a_line(other),
    }
}

impl<'schema> Resolver<'schema> {
    fn field(
        &mut self,
        name: &str,
        schemas: Vec<Part<'schema>>,
        depth: usize,
    ) -> Result<Option<Field>, ApiError> {
        self.field_count += 1 + name.len() / BYTES_PER_COUNT;
        let title = schemas.iter().find_map(|part| part.schema["title"].as_str());
        let mut wording = Wording::default();
        let Some(shape) = self.shape(schemas, &mut wording, depth)? else { return Ok(None) };
        // pydantic gives every field a title that only repeats its name.
        let title = (title.map(phrase).transpose()?)
            .filter(|title| !title.replace(' ', "").eq_ignore_ascii_case(&name.replace('_', "")));
        let format = (wording.format.map(phrase).transpose()?)
            .map(|format| format.replace("uri", "url").replace("date-time", "date"))
            .filter(|format| !name.to_lowercase().contains(format))
            .map(|format| format!("{name} {format}"));
        let description = wording.description.or(title).or(format.as_deref()).unwrap_or_default();
        let description = phrase(description)?.to_owned();
        self.grow(size_of::<Field>() + name.len() + description.len())?;
        Ok(Some(Field { name: phrase(name)?.to_owned(), description, shape }))
    }

    /// That of a list's items or a dictionary's values.
    fn element(&mut self, schemas: Vec<Part<'schema>>, depth: usize) -> Result<Shape, ApiError> {
        let shape = self.shape(schemas, &mut Wording::default(), depth)?.unwrap_or(Shape::Text);
        let too_deep = || {
            unsupported("a list of lists, or a dictionary of them, that holds more than scalars")
        };
        fits_a_row(&shape).then_some(shape).ok_or_else(too_deep)
    }

    fn properties(
        &mut self,
        parts: &[Part<'schema>],
        depth: usize,
    ) -> Result<Vec<Field>, ApiError> {
        let mut names = Vec::new();
        let mut schemas = HashMap::<&str, Vec<Part>>::new();
        for part in each(parts, "properties").iter().filter(|part| !part.schema.is_null()) {
            for (name, schema) in part.schema.as_object().ok_or_else(no_object)? {
                self.step(1, depth)?;
                let own = schemas.entry(name).or_default();
                names.extend(own.is_empty().then_some(name));
                own.push(part.inner(schema));
            }
        }
        let field = |name: &String| {
            self.field(name, schemas.remove(name.as_str()).unwrap_or_default(), depth).transpose()
        };
        names.into_iter().filter_map(field).collect()
    }

    pub(super) fn object(
        &mut self,
        parts: &[Part<'schema>],
        rules: &mut Rules,
        depth: usize,
    ) -> Result<Shape, ApiError> {
        let mut fields = self.properties(parts, depth)?;
        let has_more = !telling(parts, "additionalProperties").is_empty()
            || !telling(parts, "patternProperties").is_empty();
        let is_closed = parts.iter().any(|part| {
            part.schema.get("properties").is_some() || part.schema["additionalProperties"] == false
        });
        if fields.is_empty() && (has_more || !is_closed) {
            return self.dictionary(parts, rules, depth);
        }
        if has_more {
            let mut own = Rules::default();
            let dictionary = self.dictionary(parts, &mut own, depth)?;
            fields.push(Field::spread(Shape::Ruled(dictionary.into(), own.into())));
        }
        Ok(Shape::Object(fields))
    }

    fn dictionary(
        &mut self,
        parts: &[Part<'schema>],
        rules: &mut Rules,
        depth: usize,
    ) -> Result<Shape, ApiError> {
        let mut values = telling(parts, "additionalProperties");
        let names = self.shape(each(parts, "propertyNames"), &mut Wording::default(), depth)?;
        let (names, mut keys) = match names {
            Some(Shape::Ruled(names, keys)) => (Some(*names), *keys),
            names => (names, Rules::default()),
        };
        for by_pattern in telling(parts, "patternProperties") {
            for (source, schema) in by_pattern.schema.as_object().into_iter().flatten() {
                if !values.is_empty() {
                    return Err(unsupported(
                        "more than one kind of entry in \"patternProperties\"",
                    ));
                }
                values.push(by_pattern.inner(schema));
                keys.patterns
                    .push(self.pattern(source)?.ok_or_else(|| unsupported_pattern(source))?);
            }
        }
        if let Some(Shape::Enum(names)) = names {
            // Keys that are known beforehand are sought as fields are.
            rules.omits_nulls = each(parts, "required").is_empty();
            let field =
                |name: &Value| self.field(&words_of(name), values.clone(), depth).transpose();
            return names.iter().filter_map(field).collect::<Result<_, _>>().map(Shape::Object);
        }
        rules.keys = (keys != Rules::default()).then(|| keys.into());
        Ok(Shape::Dictionary(self.element(values, depth)?.into()))
    }

    pub(super) fn array(
        &mut self,
        parts: &[Part<'schema>],
        rules: &mut Rules,
        depth: usize,
    ) -> Result<Shape, ApiError> {
        let listed = |(places, rest): (&str, &'static str)| {
            Some((each(parts, places).into_iter().find(|part| part.schema.is_array())?, rest))
        };
        let drafts = [("prefixItems", "items"), ("items", "additionalItems")];
        let Some((listed, rest)) = drafts.into_iter().find_map(listed) else {
            return Ok(Shape::Array(self.element(each(parts, "items"), depth)?.into()));
        };
        let not_scalar = || unsupported("a tuple (\"prefixItems\") of anything but scalars");
        let mut places = Vec::new();
        for schema in listed.schema.as_array().into_iter().flatten() {
            let name = schema["title"].as_str().unwrap_or_default();
            let place = self.field(name, vec![listed.inner(schema)], depth)?;
            places.push(place.filter(|place| place.shape.is_scalar()).ok_or_else(not_scalar)?);
        }
        // OpenAI's strict mode and OpenAPI want `items` even where the count leaves it no room.
        let is_full = rules.counts.iter().any(|counts| *counts.end() <= places.len());
        let rest = Some(telling(parts, rest)).filter(|rest| !rest.is_empty() && !is_full);
        let rest = rest.map(|rest| self.element(rest, depth)).transpose()?;
        if rest.as_ref().is_some_and(|rest| !rest.is_scalar()) {
            return Err(not_scalar());
        }
        Ok(Shape::Tuple { places, rest: rest.map(Box::new) })
    }
}
