//! `anyOf`, `oneOf`, and a list of types.

use serde_json::Value;
use weirgate_decide::Shape;

use super::keywords::unsupported;
use super::{Part, Resolver, Wording, is_object};
use crate::ApiError;

/// A union: the index of its part, and its keyword.
pub type Union = (usize, &'static str);

/// A branch that only says which fields are required changes nothing of what is extracted.
fn only_requires(branch: &Value) -> bool {
    branch.as_object().is_some_and(|it| it.len() == 1 && it.contains_key("required"))
}

/// The first union of which no branch is among the parts yet.
pub fn first_open(parts: &[Part]) -> Option<Union> {
    let mut all = (0..parts.len()).flat_map(|index| [(index, "anyOf"), (index, "oneOf")]);
    all.find(|(index, keyword)| {
        let Part { schema, chosen_unions, .. } = &parts[*index];
        !chosen_unions.contains(keyword) && schema[keyword].is_array()
    })
}

/// pydantic's `Decimal` is a number or the text of one, and the number is all that is needed.
fn is_number_as_text(branch: &Value, earlier: &[Shape]) -> bool {
    earlier.first().is_some_and(|first| *first.without_rules() == Shape::Number)
        && branch["type"] == "string"
        && ["enum", "const", "format"].iter().all(|keyword| branch.get(keyword).is_none())
}

impl<'schema> Resolver<'schema> {
    /// Each branch is resolved together with all that stands beside the union.
    pub(super) fn union(
        &mut self,
        parts: &[Part<'schema>],
        (index, keyword): Union,
        wording: &mut Wording<'schema>,
        depth: usize,
    ) -> Result<Option<Shape>, ApiError> {
        let listed = parts[index].schema[keyword].as_array().map_or(&[][..], Vec::as_slice);
        self.step(listed.len(), depth)?;
        let mut beside = parts.to_vec();
        beside[index].chosen_unions.push(keyword);
        if listed.iter().all(only_requires) {
            return self.shape_of_parts(&beside, wording, depth + 1);
        }
        let mut branches = Vec::new();
        for branch in listed {
            if is_number_as_text(branch, &branches) {
                continue;
            }
            let mut own = beside.clone();
            self.gather(parts[index].inner(branch), &mut own, depth + 1)?;
            match self.shape_of_parts(&own, wording, depth + 1)? {
                // Beside another branch, even null, the text must speak for it.
                Some(Shape::Constant(value)) if listed.len() > 1 => {
                    branches.push(Shape::Enum(vec![value]))
                }
                Some(Shape::Union { branches: inner, .. }) => branches.extend(inner),
                other => branches.extend(other),
            }
        }
        one_of(branches)
    }
}

/// Objects are chosen among, and so are scalars. Of unlike branches, the first sets the build.
pub fn one_of(mut branches: Vec<Shape>) -> Result<Option<Shape>, ApiError> {
    match branches.first() {
        Some(first) if is_object(first) => branches.retain(is_object),
        Some(first) if first.is_scalar() => branches.retain(Shape::is_scalar),
        _ => branches.truncate(1),
    }
    branches.dedup();
    if branches.len() < 2 {
        return Ok(branches.pop());
    }
    let are_enums = branches.iter().all(|branch| matches!(branch, Shape::Enum(_)));
    match Shape::union(branches) {
        Some(Shape::Union { sought, .. }) if are_enums && matches!(*sought, Shape::Enum(_)) => {
            Ok(Some(*sought))
        }
        None => Err(unsupported(
            "a \"oneOf\" or \"anyOf\" in which one name is a list or an object in only some \
             branches",
        )),
        union => Ok(union),
    }
}
