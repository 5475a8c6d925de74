//! Fills a schema from a text.

mod branches;
mod entries;
mod reader;
mod rows;
mod spans;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};
use weirgate_document::english::content_words;
use weirgate_document::layout::Group;
use weirgate_document::{COLUMN_GAP, Kind, range_of};

use self::entries::{Filling, Taken};
use self::reader::Reader;
use self::rows::fill_rows;
use super::fields::{
    Choice, Fits, Form, Ranked, Sheet, Wanted, choose_columns, key_fits, rank_candidates,
    read_sheet,
};
use super::primitives::Primitives;
use crate::tasks::schema::{conform, plain};
use crate::{DecideError, Evidence, Extraction, Field, Shape};

/// A leaf's value, and evidence whose paths continue the leaf's own.
type Filled = (Value, Vec<Evidence>);

/// A field that is not an object, with the names that lead to it.
struct Leaf<'schema> {
    path: Vec<&'schema str>,
    field: &'schema Field,
    wanted: Wanted,
}

/// A leaf that is not a span, and what is known of it in every scope.
struct Decided<'a> {
    leaf: &'a Leaf<'a>,
    fits: &'a Fits,
    column: Option<usize>,
    choice: Option<Choice<'a>>,
}

/// The page, or one row of it.
struct Scope<'a> {
    range: &'a Range<usize>,
    form: Form,
    taken: Taken,
}

impl Leaf<'_> {
    fn is_span(&self) -> bool {
        let shape = &self.field.shape;
        let item = shape.item();
        item.is_span()
            || matches!((shape, item), (Shape::Tuple { .. }, _) | (Shape::Array(_), Shape::Boolean))
    }

    fn put(&self, (value, evidence): Filled, object: &mut Extraction) {
        *self.path.iter().fold(&mut object.data, |parent, name| &mut parent[name]) = value;
        let placed = |own: Evidence| Evidence { path: self.path.join(".") + &own.path, ..own };
        object.evidence.extend(evidence.into_iter().map(placed));
    }
}

/// Returns the object with every leaf null, and adds its leaves to `leaves`.
fn flatten<'schema>(
    sheet: &Sheet,
    fields: &'schema [Field],
    path: &[&'schema str],
    leaves: &mut Vec<Leaf<'schema>>,
) -> Value {
    let mut object = Map::new();
    for field in fields {
        let own_path = [path, &[field.name.as_str()]].concat();
        let value = if let Shape::Object(children) = &field.shape {
            flatten(sheet, children, &own_path, leaves)
        } else {
            let parent = path.last().unwrap_or(&"");
            let wanted = match field.shape {
                // A tuple is written as a list is.
                Shape::Tuple { .. } => sheet.wanted(
                    &Field { shape: Shape::Array(Shape::Text.into()), ..field.clone() },
                    parent,
                ),
                _ => sheet.wanted(field, parent),
            };
            leaves.push(Leaf { wanted, path: own_path, field });
            Value::Null
        };
        object.insert(field.name.clone(), value);
    }
    object.into()
}

fn wants_names(fields: &[Field], parent: &str) -> bool {
    fields.iter().any(|field| match &field.shape {
        Shape::Object(children) => wants_names(children, &field.name),
        Shape::Array(item) | Shape::Dictionary(item) => {
            matches!(&**item, Shape::Object(children) if wants_names(children, ""))
        }
        Shape::Text if Wanted::new(field, "").kind.is_none_or(Kind::is_name) => true,
        Shape::Text | Shape::Formatted(_) => Wanted::new(field, parent).owner().is_some(),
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
}

pub async fn extract(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    fields: &[Field],
) -> Result<Extraction, DecideError> {
    let sought = plain(fields);
    let sheet = read_sheet(primitives, text, wants_names(&sought, "")).await?;
    let all = [sheet.text.all()];
    let mut filled = fill(primitives, &sheet, (&[], &sought), &all, None).await?.remove(0);
    if sought == fields {
        return Ok(filled);
    }
    let (text, profile) = (&sheet.text.document.text, &primitives.profile.shapes);
    let first = conform(filled.clone(), fields, text, profile);
    let again = branches::to_seek_again(&sought, &first.data, &filled.data);
    if again.is_empty() {
        return Ok(first);
    }
    let second = fill(primitives, &sheet, (&[], &again), &all, None).await?.remove(0);
    branches::add_found(&mut filled, second);
    Ok(conform(filled, fields, text, profile))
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
    let empty = flatten(sheet, fields, &[], &mut leaves);
    for leaf in leaves.iter_mut().filter(|leaf| matches!(leaf.field.shape, Shape::Text)) {
        leaf.wanted = leaf.wanted.clone().suited_to(sheet);
    }
    let (spans, others): (Vec<&Leaf>, Vec<&Leaf>) = leaves.iter().partition(|leaf| leaf.is_span());
    let sought: Vec<&Wanted> = spans.iter().map(|leaf| &leaf.wanted).collect();
    let fits = key_fits(primitives, sheet, &sought).await?;
    let mut own_fits = Vec::new();
    for leaf in &others {
        own_fits.push(key_fits(primitives, sheet, &[&leaf.wanted]).await?.remove(0));
    }
    let decided: Vec<Decided> = others
        .iter()
        .zip(&own_fits)
        .map(|(leaf, fits)| Decided::new(sheet, leaf, fits, table))
        .collect();
    let columns = match table {
        Some(table) => Some(choose_columns(primitives, sheet, (&sought, &fits), table).await?),
        None => None,
    };
    let reader = &Reader { sheet, order: OnceLock::new(), is_whole_page: above.is_empty() };
    let names = leaves.iter().map(|leaf| content_words(&leaf.wanted.name)).collect();
    let has_choices = decided.iter().any(|own| own.choice.is_some());
    let mut taken = Taken { names, places: Vec::new() };
    let mut objects = Vec::new();
    for range in scopes {
        let rankings = match &columns {
            Some(columns) => columns.read(sheet, (&sought, &fits), range),
            None => rank_candidates(primitives, sheet, (&sought, &fits), range).await?,
        };
        let mut object =
            Extraction { data: empty.clone(), evidence: Vec::with_capacity(leaves.len()) };
        taken.places.clear();
        for (leaf, ranking) in spans.iter().zip(rankings) {
            primitives.turns.pause().await;
            primitives.observe(|| reader.observation(above, leaf, &ranking));
            taken.places.extend(Ranked::best(&ranking).map(|best| best.range.clone()));
            leaf.put(fill_span(primitives, reader, leaf, &ranking, range).await?, &mut object);
        }
        let form =
            if has_choices { Form::read(primitives, sheet, range).await? } else { Form::default() };
        let scope = Scope { range, form, taken };
        for own in &decided {
            primitives.turns.pause().await;
            own.leaf.put(own.fill(primitives, reader, &scope).await?, &mut object);
        }
        taken = scope.taken;
        objects.push(object);
    }
    Ok(objects)
}

/// A tuple whose places have names may stand apart, as an object's fields do.
async fn fill_span(
    primitives: &Primitives<'_>,
    reader: &Reader<'_>,
    leaf: &Leaf<'_>,
    ranking: &[Ranked],
    scope: &Range<usize>,
) -> Result<Filled, DecideError> {
    let (value, evidence) = reader.span_value(leaf, ranking);
    if let (Value::Null, Shape::Tuple { places, .. }) = (&value, &leaf.field.shape)
        && reader.is_whole_page
        && places.iter().all(|place| !place.name.is_empty())
    {
        let scopes = std::slice::from_ref(scope);
        let apart = Box::pin(fill(primitives, reader.sheet, (&leaf.path, places), scopes, None));
        let Extraction { data, evidence } = apart.await?.remove(0);
        let items: Vec<Value> = places.iter().map(|place| data[&place.name].clone()).collect();
        if items.iter().any(|item| !item.is_null()) {
            let probability = evidence.iter().map(|own| own.probability as f32).product();
            return Ok((items.into(), vec![reader.sheet.evidence(probability, None)]));
        }
    }
    Ok((value, vec![evidence]))
}

impl<'a> Decided<'a> {
    fn new(sheet: &'a Sheet, leaf: &'a Leaf, fits: &'a Fits, table: Option<&Group>) -> Self {
        let column = table.and_then(|table| sheet.headed_column(&leaf.wanted, fits, table));
        let choice = Choice::new(sheet, (&leaf.wanted, fits), &leaf.field.shape);
        Self { leaf, fits, column, choice }
    }

    async fn fill(
        &self,
        primitives: &Primitives<'_>,
        reader: &Reader<'_>,
        scope: &Scope<'_>,
    ) -> Result<Filled, DecideError> {
        let (Self { leaf, fits, .. }, sheet) = (self, reader.sheet);
        if self.column.is_some_and(|column| sheet.is_empty_at(scope.range, column)) {
            let probability = sheet.profile.choice.stated_probability;
            return Ok((Value::Null, vec![sheet.evidence(probability, None)]));
        }
        if let Some(choice) = &self.choice {
            let chosen = choice.choose(primitives, scope.range, &scope.form).await?;
            let value = choice.value_of(&chosen);
            let place = chosen.range.filter(|_| !value.is_null());
            return Ok((value, vec![sheet.evidence(chosen.probability, place)]));
        }
        match &leaf.field.shape {
            Shape::Array(element) | Shape::Dictionary(element) if reader.is_whole_page => {
                match (&leaf.field.shape, &**element) {
                    (Shape::Array(_), Shape::Object(fields)) => {
                        Box::pin(fill_rows(primitives, sheet, leaf, fields)).await
                    }
                    _ => {
                        Filling { primitives, reader, leaf, fits, element }.fill(&scope.taken).await
                    }
                }
            }
            _ => Ok(self.within_a_row(reader, scope.range)),
        }
    }

    /// A collection inside a row is read from one cell. Objects there are beyond these models,
    /// which the probability of their null says.
    fn within_a_row(&self, reader: &Reader, row: &Range<usize>) -> Filled {
        let (sheet, shape) = (reader.sheet, &self.leaf.field.shape);
        let is_readable = matches!(shape, Shape::Dictionary(value) if value.is_scalar());
        let cells = reader.text()[row.clone()].split(COLUMN_GAP).enumerate();
        let own = cells.filter(|(index, _)| self.column.is_none_or(|column| column == *index));
        let mut own = own.filter(|(_, cell)| self.column.is_some() || cell.contains(['=', ':']));
        let read = |(_, cell): (usize, &str)| reader.read(shape, range_of(reader.text(), cell));
        let profile = &sheet.profile.choice;
        let most = self.column.map_or(profile.doubtful_probability, |_| profile.named_probability);
        match is_readable.then(|| own.find_map(read)).flatten() {
            Some(read) => (read.value, vec![sheet.evidence(most * read.share, Some(read.range))]),
            None => {
                let probability = sheet.profile.shapes.broken_rule_share as f32;
                (Value::Null, vec![sheet.evidence(probability, None)])
            }
        }
    }
}
