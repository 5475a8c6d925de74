//! A result for the eye: scores as bars, and spans marked in their text.

use maud::{Markup, html};
use serde_json::Value;
use weirgate_api::words_of;

use super::layout::{bar, table};

const LIKELIEST_LABELS: usize = 5;

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn entries(value: &Value) -> impl Iterator<Item = (String, &Value)> {
    value.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value))
}

fn bars<'a>(scores: impl IntoIterator<Item = (String, &'a Value)>) -> Markup {
    html! { div.bars { @for (name,
        score) in scores.into_iter().filter_map(|(name, score)| Some((name, score.as_f64()?))) {
        span { (name) } (bar(&name, score)) span.number { (format!("{:.1}%", score * 100.0)) }
    } } }
}

/// Each span has `start` and `end`, and a name for its mark.
fn marked<'a>(text: &str, spans: impl IntoIterator<Item = (String, &'a Value)>) -> Markup {
    let place = |(name, span): (String, &Value)| {
        Some((span["start"].as_u64()? as usize, span["end"].as_u64()? as usize, name))
    };
    let mut spans = spans.into_iter().filter_map(place).collect::<Vec<_>>();
    let mut rest = text.chars();
    let mut shown = 0;
    spans.sort();
    spans.dedup_by(|later, kept| later.0 < kept.1);
    let mut until = |end: usize| {
        rest.by_ref().take(end - std::mem::replace(&mut shown, end)).collect::<String>()
    };
    html! { @if !spans.is_empty() { p.marked {
        @for (start, end, name) in spans {
            (until(start)) mark { (until(end)) @if !name.is_empty() { small { (name) } } }
        }
        (until(usize::MAX))
    } } }
}

/// The result in a few words, and what its probability is of.
fn verdict(result: &Value) -> Option<(String, Option<&'static str>)> {
    let (said, of) = match (result.get("answer"), result["matches"].as_bool()) {
        (Some(Value::Bool(is_yes)), _) => (if *is_yes { "Yes" } else { "No" }, "yes"),
        (Some(answer), _) => (answer.as_str().unwrap_or("The text does not say"), "probability"),
        (None, Some(true)) => ("It matches", "match"),
        (None, Some(false)) => ("It does not match", "match"),
        (None, None) if result["path"].is_array() => {
            return Some((
                items(&result["path"]).map(words_of).collect::<Vec<_>>().join(" › "),
                None,
            ));
        }
        (None, None) => return Some((words_of(result.get("label")?), None)),
    };
    Some((said.to_owned(), Some(of)))
}

/// A choice among labels that may be too many to show.
pub fn likeliest(result: &Value) -> Markup {
    let mut scores: Vec<_> = entries(&result["scores"]).collect();
    let share = |score: &Value| score.as_f64().unwrap_or(0.0);
    scores.sort_by(|(_, a), (_, b)| share(b).total_cmp(&share(a)));
    scores.truncate(LIKELIEST_LABELS);
    html! { p.verdict { (words_of(&result["label"])) } (bars(scores)) }
}

/// It goes by the result's fields, so it shows any capability's.
pub fn of(request: &Value, result: &Value) -> Markup {
    let text = request["text"].as_str().unwrap_or_default();
    let entities = || items(&result["entities"]).map(|entity| (words_of(&entity["type"]), entity));
    let spans = entities().chain(entries(&result["evidence"])).chain([(String::new(), result)]);
    let row = |(name, value): (String, &Value)| html! { td { (name) } td { (words_of(value)) } };
    let segment = |segment: &Value| {
        html! { td.number { (segment["start"]) " s" } td { (words_of(&segment["text"])) } }
    };
    html! {
        @if let Some((said, probability_of)) = verdict(result) {
            p.verdict { (said) }
            @if let Some(name) = probability_of { (bars([(name.into(), &result["probability"])])) }
        }
        @for level in items(&result["levels"]).chain([result]) { @match &level["scores"] {
            Value::Array(scores) => (bars(items(&request["scale"]).map(words_of).zip(scores))),
            scores @ Value::Object(_) => (bars(entries(scores))),
            _ => {}
        } }
        @for found in items(&result["found"]) { p { "Found " mark { (words_of(found)) } } }
        @if let Some(data) = result.get("data") {
            (table(&["Field", "Value"], "", entries(data).map(row)))
        }
        (marked(text, spans))
        @if result.get("entities").is_some() {
            @let rows = entities().map(|(kind, entity)| row((kind, &entity["text"])));
            (table(&["Type", "Text"], "None found.", rows))
        }
        @if let Some(segments) = result.get("segments") {
            (table(&[">From", "Words"], "No speech.", items(segments).map(segment)))
        }
    }
}
