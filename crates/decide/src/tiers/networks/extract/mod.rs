//! Fills a schema from a text.

mod rows;

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use weirgate_document::layout::{self, Group};
use weirgate_document::{Kind, numbers, range_of};

use self::rows::fill_rows;
use super::fields::{
    Fits, Ranked, Sheet, Wanted, choose_boolean, choose_columns, choose_member, choose_members,
    key_fits, rank_candidates, read_sheet,
};
use super::primitives::Primitives;
use crate::scores::{Observation, Proposal, Scores};
use crate::tasks::number_value;
use crate::{DecideError, Evidence, Extraction, Field, Shape};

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

impl Sheet<'_> {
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
        self.value_of(wanted, best)
    }

    /// `None` for a value that was certain, and so was not weighed.
    fn observation(&self, above: &[&str], leaf: &Leaf, ranking: &[Ranked]) -> Option<Observation> {
        ranking.first().filter(|best| !best.scores.places.is_empty())?;
        let path: Vec<String> = above.iter().chain(&leaf.path).map(|it| it.to_string()).collect();
        let values = ranking.iter().map(|ranked| self.value_of(&leaf.wanted, ranked).0);
        let proposal = |value| Proposal::Value { path: path.clone(), value };
        Some(Observation {
            scores: Scores::Field(ranking.iter().map(|ranked| ranked.scores.clone()).collect()),
            proposals: values.chain([Value::Null]).map(proposal).collect(),
        })
    }

    fn value_of(&self, wanted: &Wanted, best: &Ranked) -> (Value, Evidence) {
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

pub async fn extract(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    fields: &[Field],
) -> Result<Extraction, DecideError> {
    let sheet = read_sheet(primitives, text, wants_names(fields)).await?;
    Ok(fill(primitives, &sheet, (&[], fields), &[sheet.text.all()], None).await?.remove(0))
}

/// One object for each scope. `above` is the path of the array whose rows they are, if any, and
/// `table` is set if they have columns.
async fn fill(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    (above, fields): (&[&str], &[Field]),
    scopes: &[Range<usize>],
    table: Option<&Group>,
) -> Result<Vec<Extraction>, DecideError> {
    let mut leaves = Vec::new();
    let empty = flatten(fields, &[], &mut leaves);
    for leaf in leaves.iter_mut().filter(|leaf| matches!(leaf.field.shape, Shape::Text)) {
        leaf.wanted = leaf.wanted.clone().suited_to(sheet);
    }
    let sought: Vec<&Wanted> =
        leaves.iter().filter(|leaf| leaf.is_span()).map(|leaf| &leaf.wanted).collect();
    let fits = key_fits(primitives, sheet, &sought).await?;
    let mut own_fits = Vec::new();
    for leaf in leaves.iter().filter(|leaf| !leaf.is_span()) {
        let fits = key_fits(primitives, sheet, &[&leaf.wanted]).await?.remove(0);
        let column = table.and_then(|table| sheet.headed_column(&leaf.wanted, &fits, table));
        own_fits.push((fits, column));
    }
    let columns = match table.is_some() {
        true => Some(choose_columns(primitives, sheet, (&sought, &fits), scopes).await?),
        false => None,
    };
    let mut objects = Vec::new();
    for scope in scopes {
        let rankings = match &columns {
            Some(columns) => columns.read(sheet, (&sought, &fits), scope),
            None => rank_candidates(primitives, sheet, (&sought, &fits), scope).await?,
        };
        let mut rankings = rankings.into_iter();
        let mut own_fits = own_fits.iter();
        let evidence = Vec::with_capacity(leaves.len());
        let mut object = Extraction { data: empty.clone(), evidence };
        for leaf in &leaves {
            primitives.turns.pause().await;
            let (value, evidence) = match (!leaf.is_span()).then(|| own_fits.next()).flatten() {
                None => {
                    let ranking = rankings.next().unwrap_or_default();
                    primitives.observe(|| sheet.observation(above, leaf, &ranking));
                    let (value, evidence) = sheet.span_value(&leaf.wanted, &ranking);
                    (value, vec![evidence])
                }
                Some((_, Some(column))) if sheet.is_empty_at(scope, *column) => {
                    (Value::Null, vec![sheet.evidence(1.0, None)])
                }
                Some((fits, _)) => decide_leaf(primitives, sheet, (leaf, fits), scope).await?,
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
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    (leaf, fits): (&Leaf<'_>, &Fits),
    scope: &Range<usize>,
) -> Result<(Value, Vec<Evidence>), DecideError> {
    let wanted = (&leaf.wanted, fits);
    let (chosen, options) = match &leaf.field.shape {
        Shape::Boolean => (
            choose_boolean(primitives, sheet, wanted, scope).await?,
            &[json!(false), json!(true)][..],
        ),
        Shape::Enum(members) => {
            (choose_member(primitives, sheet, wanted, scope, members).await?, &members[..])
        }
        Shape::Array(item) => match &**item {
            Shape::Object(fields) if *scope == sheet.text.all() => {
                return Box::pin(fill_rows(primitives, sheet, leaf, fields)).await;
            }
            Shape::Enum(members) => {
                let held = choose_members(primitives, sheet, wanted, scope, members).await?;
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
        Some(chosen) => {
            (options[chosen.index].clone(), vec![sheet.evidence(chosen.probability, chosen.range)])
        }
        None => (Value::Null, vec![sheet.evidence(0.5, None)]),
    })
}
