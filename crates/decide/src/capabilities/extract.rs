//! Fills a schema from a text.

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::decider::similarity;
use crate::document::layout::{self, Group, Layout};
use crate::document::patterns::Kind;
use crate::document::{numbers, range_of};
use crate::fields::{Field, Fits, Ranked, Shape, Sheet, Wanted};
use crate::{DecideError, Encoder, Session};

/// Below this, no table or list of the document is the array's.
const MIN_GROUP_FIT: f32 = 0.45;

/// Why a field has its value, for a person to review.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// Such as `landlord.name` or `items.0.price`.
    pub path: String,
    /// For a null, the probability that the field is absent.
    pub probability: f64,
    /// In code points. `None` for a null, and for what is decided from the text as a whole.
    pub place: Option<Range<usize>>,
}

#[derive(Debug)]
pub struct Extraction {
    pub data: Value,
    pub evidence: Vec<Evidence>,
}

/// A field that is not an object, with the names that lead to it.
struct Leaf<'schema> {
    path: Vec<&'schema str>,
    field: &'schema Field,
    wanted: Wanted,
}

impl Leaf<'_> {
    fn is_span(&self) -> bool {
        let is_scalar =
            |shape: &Shape| matches!(shape, Shape::Text | Shape::Number | Shape::Integer);
        is_scalar(&self.field.shape)
            || matches!(&self.field.shape, Shape::Array(item) if is_scalar(item))
    }
}

/// Returns the object with every leaf null, and adds its leaves to `leaves`.
fn flatten<'schema>(
    fields: &'schema [Field],
    path: &[&'schema str],
    leaves: &mut Vec<Leaf<'schema>>,
) -> Value {
    let mut object = Map::new();
    for field in fields {
        let own_path = [path, &[field.name.as_str()]].concat();
        let value = if let Shape::Object(children) = &field.shape {
            flatten(children, &own_path, leaves)
        } else {
            leaves.push(Leaf {
                wanted: Wanted::new(field, path.last().unwrap_or(&"")),
                path: own_path,
                field,
            });
            Value::Null
        };
        object.insert(field.name.clone(), value);
    }
    object.into()
}

fn wants_names(fields: &[Field]) -> bool {
    fields.iter().any(|field| match &field.shape {
        Shape::Object(children) => wants_names(children),
        Shape::Array(item) => matches!(&**item, Shape::Object(children) if wants_names(children)),
        Shape::Text => Wanted::new(field, "").kind.is_none_or(Kind::is_name),
        _ => false,
    })
}

pub fn number_value(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 9e15 { json!(number as i64) } else { json!(number) }
}

impl Sheet {
    fn evidence(&self, probability: f32, range: Option<Range<usize>>) -> Evidence {
        let place = range
            .and_then(|range| self.text.document.excerpt(range))
            .map(|excerpt| excerpt.start..excerpt.end);
        Evidence { path: String::new(), probability: probability.into(), place }
    }

    fn span_value(&self, wanted: &Wanted, ranking: &[Ranked]) -> (Value, Evidence) {
        let Some(best) = Ranked::best(ranking) else {
            return (
                Value::Null,
                self.evidence(
                    1.0 - ranking.iter().map(|ranked| ranked.probability).sum::<f32>(),
                    None,
                ),
            );
        };
        let Some(range) = wanted.narrow(&self.text.document.text, best.range.clone()) else {
            return (Value::Null, self.evidence(best.probability, None));
        };
        let value = match best.number.filter(|_| wanted.is_number) {
            _ if wanted.is_list => {
                Some(self.list_items(wanted, &best.range)).filter(|items| !items.is_empty()).into()
            }
            Some(number) => number_value(number),
            None => self.text.document.words(range.clone()).into(),
        };
        (value, self.evidence(best.probability, Some(range)))
    }

    fn list_items(&self, wanted: &Wanted, list: &Range<usize>) -> Vec<Value> {
        let document = &self.text.document;
        let typed = self
            .candidates
            .iter()
            .filter(|candidate| wanted.kind.is_some() && candidate.kind == wanted.kind);
        let listed: Vec<Range<usize>> = layout::items(&document.text[list.clone()])
            .iter()
            .map(|item| range_of(&document.text, item))
            .collect();
        let is_spelled_out = wanted.kind.is_some_and(|kind| {
            kind.is_spelled_out() && !matches!(kind, Kind::Quantity | Kind::Number)
        });
        let ranges = match (is_spelled_out, listed.len()) {
            // Values of one kind that stand apart in prose are all of the list.
            (true, 0..=1) => typed.map(|candidate| candidate.range.clone()).collect(),
            (true, _) => typed
                .map(|candidate| candidate.range.clone())
                .filter(|range| list.contains(&range.start))
                .collect(),
            (false, _) => Vec::new(),
        };
        let value = |range: Range<usize>| match wanted.is_number {
            true => numbers::read_at(&document.text, range, self.decimal_comma)
                .filter(|n| !wanted.is_integer || n.fract() == 0.0)
                .map(number_value),
            false => Some(document.words(range).into()),
        };
        if ranges.is_empty() { listed } else { ranges }.into_iter().filter_map(value).collect()
    }
}

impl Session<'_> {
    pub async fn extract(
        &self,
        text: &Arc<str>,
        fields: &[Field],
    ) -> Result<Extraction, DecideError> {
        let sheet = self.sheet(text, wants_names(fields)).await?;
        Ok(self.fill(&sheet, fields, &[sheet.text.all()], false).await?.remove(0))
    }

    /// One object for each scope.
    async fn fill(
        &self,
        sheet: &Sheet,
        fields: &[Field],
        scopes: &[Range<usize>],
        has_columns: bool,
    ) -> Result<Vec<Extraction>, DecideError> {
        let mut leaves = Vec::new();
        let empty = flatten(fields, &[], &mut leaves);
        for leaf in leaves.iter_mut().filter(|leaf| matches!(leaf.field.shape, Shape::Text)) {
            leaf.wanted = leaf.wanted.clone().suited_to(sheet);
        }
        let sought: Vec<&Wanted> =
            leaves.iter().filter(|leaf| leaf.is_span()).map(|leaf| &leaf.wanted).collect();
        let (fits, mut own_fits) = (self.key_fits(sheet, &sought).await?, Vec::new());
        for leaf in leaves.iter().filter(|leaf| !leaf.is_span()) {
            own_fits.extend(self.key_fits(sheet, &[&leaf.wanted]).await?);
        }
        let columns = match has_columns {
            true => Some(self.choose_columns(sheet, (&sought, &fits), scopes).await?),
            false => None,
        };
        let mut objects = Vec::new();
        for scope in scopes {
            let rankings = match &columns {
                Some(columns) => columns.read(sheet, (&sought, &fits), scope),
                None => self.rank(sheet, (&sought, &fits), scope).await?,
            };
            let (mut rankings, mut own_fits) = (rankings.into_iter(), own_fits.iter());
            let evidence = Vec::with_capacity(leaves.len());
            let mut object = Extraction { data: empty.clone(), evidence };
            for leaf in &leaves {
                self.turns.pause().await;
                let (value, evidence) = match (!leaf.is_span()).then(|| own_fits.next()).flatten() {
                    None => {
                        let (value, evidence) =
                            sheet.span_value(&leaf.wanted, &rankings.next().unwrap_or_default());
                        (value, vec![evidence])
                    }
                    Some(fits) => self.decide_leaf(sheet, (leaf, fits), scope).await?,
                };
                *leaf.path.iter().fold(&mut object.data, |parent, name| &mut parent[name]) = value;
                let placed = |evidence: Evidence| Evidence {
                    path: leaf.path.join(".") + &evidence.path,
                    ..evidence
                };
                object.evidence.extend(evidence.into_iter().map(placed));
            }
            objects.push(object);
        }
        Ok(objects)
    }

    /// A leaf that is not a span. The paths of its evidence continue its own.
    async fn decide_leaf(
        &self,
        sheet: &Sheet,
        (leaf, fits): (&Leaf<'_>, &Fits),
        scope: &Range<usize>,
    ) -> Result<(Value, Vec<Evidence>), DecideError> {
        let wanted = (&leaf.wanted, fits);
        let (chosen, options) = match &leaf.field.shape {
            Shape::Boolean => {
                (self.choose_boolean(sheet, wanted, scope).await?, &[json!(false), json!(true)][..])
            }
            Shape::Enum(members) => {
                (self.choose_member(sheet, wanted, scope, members).await?, &members[..])
            }
            Shape::Array(item) => match &**item {
                Shape::Object(fields) if *scope == sheet.text.all() => {
                    return Box::pin(self.fill_rows(sheet, &leaf.wanted, fields)).await;
                }
                Shape::Enum(members) => {
                    let held = self.choose_members(sheet, wanted, scope, members).await?;
                    return Ok((
                        Some(held).filter(|held| !held.is_empty()).into(),
                        vec![sheet.evidence(0.5, None)],
                    ));
                }
                _ => (None, &[][..]),
            },
            _ => (None, &[][..]),
        };
        Ok(match chosen {
            Some(chosen) => (
                options[chosen.index].clone(),
                vec![sheet.evidence(chosen.probability, chosen.range)],
            ),
            None => (Value::Null, vec![sheet.evidence(0.5, None)]),
        })
    }

    /// An array of objects: one for each row of the table or the list that fits it best.
    async fn fill_rows(
        &self,
        sheet: &Sheet,
        array: &Wanted,
        fields: &[Field],
    ) -> Result<(Value, Vec<Evidence>), DecideError> {
        let children: Vec<Wanted> = fields.iter().map(|field| Wanted::new(field, "")).collect();
        let number_count = children
            .iter()
            .filter(|child| child.is_number || child.kind == Some(Kind::Date))
            .count();
        let group = match self.best_group(sheet, array, &children, number_count).await? {
            Some(group) if group.is_table || group.rows.len() > 1 || group.is_list => group,
            _ => Group::of_prose(&sheet.text.document.text, number_count.max(1)),
        };
        let (mut rows, mut evidence) = (Vec::new(), Vec::new());
        let has_columns = group.has_columns(&sheet.text.document.text);
        for row in self.fill(sheet, fields, &group.rows, has_columns).await? {
            self.turns.pause().await;
            // A total under a table, or a stray line, fills too little to be a row.
            let filled = row
                .data
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, value)| !value.is_null())
                .count();
            if 2 * filled > fields.len() || (filled > 0 && group.is_table) {
                evidence.extend(
                    row.evidence.into_iter().map(|own| Evidence {
                        path: format!(".{}.{}", rows.len(), own.path),
                        ..own
                    }),
                );
                rows.push(row.data);
            }
        }
        Ok((Some(rows).filter(|rows| !rows.is_empty()).into(), evidence))
    }

    async fn best_group(
        &self,
        sheet: &Sheet,
        array: &Wanted,
        children: &[Wanted],
        number_count: usize,
    ) -> Result<Option<Group>, DecideError> {
        let text = &sheet.text.document.text;
        let groups = Layout::new(text).groups();
        let child_names: Vec<&str> = children.iter().map(|child| &*child.name).collect();
        let topics = self
            .embed_cached(Encoder::Fast, &[array.phrase.clone(), child_names.join(", ").into()])
            .await?;
        let titles = groups
            .iter()
            .map(|group| crate::grammar::one_line(&text[group.title.clone()]).into())
            .collect();
        let titles = self.embed(Encoder::Fast, titles).await?;
        let fit = |(group, title): (Group, crate::decider::Vector)| {
            let has_numbers =
                |row: &&Range<usize>| layout::count_numbers(&text[(*row).clone()]) >= number_count;
            let full_share =
                group.rows.iter().filter(has_numbers).count() as f32 / group.rows.len() as f32;
            let is_form =
                group.rows.iter().all(|row| text[row.clone()].contains(": ")) && !group.is_list;
            let shape = 0.25 * f32::from(group.is_table) + 0.15 * f32::from(group.rows.len() > 1)
                - 0.3 * f32::from(is_form);
            (
                similarity(&title, &topics[0]).max(similarity(&title, &topics[1]))
                    + 0.4 * full_share
                    + shape
                    - 0.2,
                group,
            )
        };
        let best = groups.into_iter().zip(titles).map(fit).max_by(|a, b| a.0.total_cmp(&b.0));
        Ok(best.filter(|(fit, _)| *fit >= MIN_GROUP_FIT).map(|(_, group)| group))
    }
}
