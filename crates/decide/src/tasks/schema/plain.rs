//! A schema without its unions, rules and constants: what a tier seeks.

use super::{Field, Shape};

pub fn plain(fields: &[Field]) -> Vec<Field> {
    plain_fields(fields, false)
}

/// In a union's branch a constant is sought too, since it tells the branches apart.
fn plain_fields(fields: &[Field], is_branch: bool) -> Vec<Field> {
    let mut sought = Vec::new();
    for Field { name, description, shape } in fields {
        match (shape, plain_shape(shape)) {
            (Shape::Constant(_), _) if !is_branch => {}
            (Shape::Spread(_), Shape::Object(spread)) => sought.extend(spread),
            (_, shape) => {
                sought.push(Field { name: name.clone(), description: description.clone(), shape })
            }
        }
    }
    sought
}

pub(super) fn plain_shape(shape: &Shape) -> Shape {
    let boxed = |shape: &Shape| Box::new(plain_shape(shape));
    match shape {
        Shape::Enum(members) if members.iter().all(|member| member.is_boolean()) => Shape::Boolean,
        Shape::Constant(value) => Shape::Enum(vec![value.clone()]),
        Shape::Ruled(shape, _) | Shape::Spread(shape) => plain_shape(shape),
        Shape::Union { sought, .. } => (**sought).clone(),
        Shape::Array(item) => Shape::Array(boxed(item)),
        Shape::Dictionary(value) => Shape::Dictionary(boxed(value)),
        Shape::Object(fields) => Shape::Object(plain(fields)),
        Shape::Tuple { places, rest } => {
            Shape::Tuple { places: plain_fields(places, true), rest: rest.as_deref().map(boxed) }
        }
        scalar => scalar.clone(),
    }
}

/// A shape from whose value that of either can be read, if there is one.
fn covering(left: Shape, right: Shape) -> Option<Shape> {
    Some(match (left, right) {
        (left, right) if left == right => left,
        (Shape::Enum(mut members), Shape::Enum(mut more)) => {
            more.retain(|member| !members.contains(member));
            members.append(&mut more);
            Shape::Enum(members)
        }
        (Shape::Number | Shape::Integer, Shape::Number | Shape::Integer) => Shape::Number,
        (Shape::Array(left), Shape::Array(right)) => Shape::Array(covering(*left, *right)?.into()),
        (Shape::Dictionary(left), Shape::Dictionary(right)) => {
            Shape::Dictionary(covering(*left, *right)?.into())
        }
        (Shape::Object(mut fields), Shape::Object(more)) => {
            for field in more {
                let Some(known) = fields.iter_mut().find(|known| known.name == field.name) else {
                    fields.push(field);
                    continue;
                };
                let shape = std::mem::replace(&mut known.shape, Shape::Text);
                known.shape = covering(shape, field.shape)?;
            }
            Shape::Object(fields)
        }
        (left, right) if left.is_scalar() && right.is_scalar() => Shape::Text,
        _ => return None,
    })
}

impl Shape {
    /// `None` if the branches give one name to things of different builds, such as a list and a
    /// number.
    pub fn union(branches: Vec<Self>) -> Option<Self> {
        let mut each = branches.iter().map(|branch| match branch.without_rules() {
            Self::Object(fields) => Self::Object(plain_fields(fields, true)),
            other => plain_shape(other),
        });
        let first = each.next()?;
        let sought = each.try_fold(first, covering)?.into();
        Some(Self::Union { branches, sought })
    }
}
