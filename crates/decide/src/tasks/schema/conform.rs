//! Holds a tier's answer to what the plain form of its schema left out.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value};
use weirgate_document::dates::DayOrder;
use weirgate_document::english::answers::answer_in;
use weirgate_document::{Kind, numbers, words_of_name};

use super::plain::plain_shape;
use super::{Evidence, Extraction, Field, Format, Rules, Shape, number_value};
use crate::profile::sections::Shapes;
use crate::scores::tempered;
use crate::tasks::verification::whole_kind;

struct Conforming<'a> {
    text: &'a str,
    profile: &'a Shapes,
    order: OnceCell<DayOrder>,
    /// Evidence moves to `by_path` when some is first looked up, which most answers never need.
    listed: Vec<Evidence>,
    by_path: BTreeMap<String, Evidence>,
    /// Inside a union, a value may have been sought as another type than its branch's.
    is_in_union: bool,
}

/// `filled` is an answer to the plain form of `fields`.
pub fn conform(filled: Extraction, fields: &[Field], text: &str, profile: &Shapes) -> Extraction {
    let mut conforming = Conforming {
        text,
        profile,
        order: OnceCell::new(),
        listed: filled.evidence,
        by_path: BTreeMap::new(),
        is_in_union: false,
    };
    let data = conforming.object(fields, filled.data, "");
    conforming.listed.extend(conforming.by_path.into_values());
    Extraction { data, evidence: conforming.listed }
}

fn below(path: &str, name: impl std::fmt::Display) -> String {
    if path.is_empty() { name.to_string() } else { format!("{path}.{name}") }
}

/// Those of a union's branch.
fn fields_of(branch: &Shape) -> &[Field] {
    if let Shape::Object(fields) = branch.without_rules() { fields } else { &[] }
}

/// The values that a field may have, if it is one that could name its branch.
fn tags_of(shape: &Shape) -> Option<&[Value]> {
    match shape {
        Shape::Constant(tag) => Some(std::slice::from_ref(tag)),
        Shape::Enum(tags) => Some(tags),
        _ => None,
    }
}

impl Conforming<'_> {
    fn evidence(&mut self) -> &mut BTreeMap<String, Evidence> {
        self.by_path.extend(self.listed.drain(..).map(|own| (own.path.clone(), own)));
        &mut self.by_path
    }

    /// Removes the evidence at `path` and below it.
    fn take(&mut self, path: &str) -> Vec<Evidence> {
        let evidence = self.evidence();
        let inner = evidence.range(format!("{path}.")..format!("{path}/"));
        let paths: Vec<String> = inner.map(|(path, _)| path.clone()).collect();
        paths
            .iter()
            .map(String::as_str)
            .chain([path])
            .filter_map(|it| evidence.remove(it))
            .collect()
    }

    fn scale(&mut self, path: &str, share: f64) {
        let scaled = |own: Evidence| Evidence { probability: own.probability * share, ..own };
        let taken = self.take(path);
        self.listed.extend(taken.into_iter().map(scaled));
    }

    /// Leaves one piece of evidence at `path`, no surer than `most` or than any that it replaces.
    fn sum_up(&mut self, path: &str, most: f64) {
        let probability = self.take(path).iter().map(|own| own.probability).fold(most, f64::min);
        self.listed.push(Evidence { path: path.to_owned(), probability, place: None });
    }

    /// The document has a value that the schema does not take, so the null is a doubtful one.
    fn refuse(&mut self, path: &str) -> Value {
        self.sum_up(path, self.profile.broken_rule_share);
        Value::Null
    }

    fn value(&mut self, shape: &Shape, value: Value, path: &str) -> Value {
        match (shape, value) {
            (Shape::Constant(constant), _) => {
                self.sum_up(path, 1.0);
                constant.clone()
            }
            (_, Value::Null) => Value::Null,
            (Shape::Ruled(shape, rules), value) => self.ruled(shape, rules, value, path),
            (Shape::Object(fields), value) => self.object(fields, value, path),
            (Shape::Union { branches, .. }, value @ Value::Object(_)) => {
                self.branch(branches, value, path)
            }
            (Shape::Array(item), Value::Array(items)) => {
                let mut items = self.items(std::iter::repeat(&**item), items, path);
                if items.contains(&Value::Null) {
                    items.retain(|item| !item.is_null());
                    self.refuse(path);
                }
                Some(items).filter(|items| !items.is_empty()).into()
            }
            (Shape::Tuple { places, rest }, Value::Array(items)) => {
                let rest = std::iter::repeat(rest.as_deref()).map_while(|rest| rest);
                self.items(places.iter().map(|place| &place.shape).chain(rest), items, path).into()
            }
            (Shape::Dictionary(shape), Value::Object(mut entries)) => {
                entries.retain(|key, value| {
                    *value = self.value(shape, value.take(), &below(path, key));
                    !value.is_null()
                });
                entries.into()
            }
            (Shape::Union { .. } | Shape::Enum(_), value) => self.converted(shape, value, path),
            (_, value) if self.is_in_union => self.converted(shape, value, path),
            (_, value) => value,
        }
    }

    fn items<'shape>(
        &mut self,
        shapes: impl Iterator<Item = &'shape Shape>,
        items: Vec<Value>,
        path: &str,
    ) -> Vec<Value> {
        let item = |(index, (shape, item))| self.value(shape, item, &below(path, index));
        shapes.zip(items).enumerate().map(item).collect()
    }

    fn object(&mut self, fields: &[Field], mut filled: Value, path: &str) -> Value {
        let mut object = Map::new();
        for Field { name, shape, .. } in fields {
            let own_path = below(path, name);
            let own = filled.get_mut(name).map(Value::take).unwrap_or_default();
            let Shape::Spread(shape) = shape else {
                object.insert(name.clone(), self.value(shape, own, &own_path));
                continue;
            };
            let spread = match plain_shape(shape) {
                Shape::Object(_) => self.value(shape, filled.clone(), path),
                _ => self.value(shape, own, &own_path),
            };
            for own in self.take(&own_path) {
                let moved = own.path.get(own_path.len() + 1..).map(|key| below(path, key));
                self.listed.extend(moved.map(|path| Evidence { path, ..own }));
            }
            for (key, value) in spread.as_object().into_iter().flatten() {
                object.entry(key).or_insert_with(|| value.clone());
            }
        }
        object.into()
    }

    fn ruled(&mut self, shape: &Shape, rules: &Rules, mut value: Value, path: &str) -> Value {
        if let Value::Object(entries) = &mut value {
            entries.retain(|key, value| {
                let is_kept = !(rules.omits_nulls && value.is_null())
                    && rules.keys.as_ref().is_none_or(|keys| keys.allow(&key.as_str().into()));
                if !is_kept && !value.is_null() {
                    self.take(&below(path, key));
                }
                is_kept
            });
        }
        let mut value = self.value(shape, value, path);
        match &mut value {
            Value::Array(items) if rules.is_set => {
                let (count, mut seen) = (items.len(), HashSet::new());
                items.retain(|item| seen.insert(item.clone()));
                if items.len() < count {
                    self.sum_up(path, 1.0);
                }
            }
            Value::Object(entries) if rules.omits_nulls || rules.keys.is_some() => {
                entries.retain(|_, value| !value.is_null());
                if entries.is_empty() && !path.is_empty() {
                    self.sum_up(path, 1.0);
                    return Value::Null;
                }
            }
            _ => {}
        }
        if rules.allow(&value) {
            return value;
        }
        let respellings = match (shape, value.as_str()) {
            (Shape::Formatted(format), Some(iso)) => format.respellings(iso),
            _ => None,
        };
        if respellings.is_none() && shape.is_scalar() {
            return self.refuse(path);
        }
        // No list is cut to size, and no time gets a zone that the document does not give.
        let mut respellings = respellings.into_iter().flatten().map(Value::from);
        respellings.find(|other| rules.allow(other)).unwrap_or_else(|| {
            self.scale(path, self.profile.broken_rule_share);
            value
        })
    }

    fn converted(&mut self, shape: &Shape, value: Value, path: &str) -> Value {
        let Some((value, share)) = self.as_scalar(shape, &value) else { return self.refuse(path) };
        if share < 1.0 {
            self.scale(path, share);
        }
        value
    }

    /// `value` as one of `shape`, with the share of its probability that it keeps.
    fn as_scalar(&self, shape: &Shape, value: &Value) -> Option<(Value, f64)> {
        let words = value.as_str();
        let number = || {
            let written = words.filter(|words| whole_kind(words).is_some_and(Kind::is_numeric));
            value.as_f64().or_else(|| numbers::read(written?, false))
        };
        let converted = match shape {
            Shape::Ruled(shape, rules) => {
                return self.as_scalar(shape, value).filter(|(value, _)| rules.allow(value));
            }
            Shape::Union { branches, .. } => {
                // A timestamp is not cut to its day if it need not be.
                let is_day = |it: &&Shape| *it.without_rules() == Shape::Formatted(Format::Date);
                let moment = Shape::Formatted(Format::DateTime);
                let finer = branches.iter().filter(|it| *it.without_rules() == moment);
                let finer = finer.filter(|_| branches.iter().any(|it| is_day(&it)));
                return finer.chain(branches).find_map(|branch| self.as_scalar(branch, value));
            }
            Shape::Formatted(format) => {
                let order = *self.order.get_or_init(|| DayOrder::of(self.text));
                let reading = format.read(words?, 0..words?.len(), order)?;
                return Some((reading.text.into(), self.profile.share(reading.certainty).into()));
            }
            Shape::Number => number_value(number()?),
            Shape::Integer => number_value(number().filter(|number| number.fract() == 0.0)?),
            Shape::Boolean => value.as_bool().or_else(|| answer_in(words?))?.into(),
            Shape::Enum(_) | Shape::Constant(_) => {
                let tags = tags_of(shape)?;
                let spelled = |tag: &Value| {
                    words_of_name(&tag.as_str().map_or_else(|| tag.to_string(), str::to_owned))
                };
                let is_alike = |tag: &&Value| spelled(tag).eq_ignore_ascii_case(&spelled(value));
                tags.iter()
                    .find(|tag| *tag == value)
                    .or_else(|| tags.iter().find(is_alike))?
                    .clone()
            }
            _ => value.clone(),
        };
        Some((converted, 1.0))
    }

    /// How many values were found at `path`, each counted by its probability.
    fn found(&mut self, value: &Value, path: &str) -> f64 {
        match value {
            Value::Null => 0.0,
            Value::Object(entries) => {
                entries.iter().map(|(key, value)| self.found(value, &below(path, key))).sum()
            }
            _ => self.evidence().get(path).map_or(1.0, |own| own.probability),
        }
    }

    fn branch_score(&mut self, branch: &Shape, filled: &Value, path: &str) -> f32 {
        let profile = self.profile;
        let score = |Field { name, shape, .. }: &Field| {
            let found = self.found(&filled[name], &below(path, name)) as f32;
            match tags_of(shape) {
                _ if found == 0.0 => -profile.missing_field_odds,
                Some(tags) => {
                    let odds = -profile.tag_weight * (1.0 - found).max(1e-3).ln();
                    if tags.contains(&filled[name]) { odds } else { -odds }
                }
                None => profile.found_field_odds * found,
            }
        };
        fields_of(branch).iter().map(score).sum()
    }

    /// The object of the branch that the document fills best, and whose tag it bears.
    fn branch(&mut self, branches: &[Shape], mut filled: Value, path: &str) -> Value {
        if !path.is_empty() && self.found(&filled, path) == 0.0 {
            self.sum_up(path, 1.0);
            return Value::Null;
        }
        let scores: Vec<f32> =
            branches.iter().map(|branch| self.branch_score(branch, &filled, path)).collect();
        let shares = tempered(&scores, 1.0);
        let chosen = &branches[shares.winner()];
        let names: Vec<String> =
            filled.as_object().into_iter().flat_map(Map::keys).cloned().collect();
        for name in names {
            let own_path = below(path, &name);
            let Some(field) = fields_of(chosen).iter().find(|field| field.name == name) else {
                self.take(&own_path);
                continue;
            };
            // A field that several branches share does not hang on the choice between them.
            let agrees = |(branch, _): &(&Shape, &f64)| {
                fields_of(branch).iter().any(|it| it.name == name && it.shape == field.shape)
            };
            let each = branches.iter().zip(shares.probabilities());
            let share: f64 = each.filter(agrees).map(|(_, share)| share).sum();
            match tags_of(&field.shape) {
                Some([tag]) if filled[&name] != *tag => {
                    filled[&name] = tag.clone();
                    self.take(&own_path);
                    self.sum_up(&own_path, share);
                }
                _ => self.scale(&own_path, share.min(1.0)),
            }
        }
        let was_in_union = std::mem::replace(&mut self.is_in_union, true);
        let object = self.value(chosen, filled, path);
        self.is_in_union = was_in_union;
        object
    }
}
